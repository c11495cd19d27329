"""From weighted directions to talkers."""
