"""What every method needs first: the STFT, channel health and the noise floor."""
