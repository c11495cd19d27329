"""A direction for each time-frequency bin."""
