"""Audio files, sound devices and bags."""
