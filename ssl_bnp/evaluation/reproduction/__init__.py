"""The two papers' simulated experiments."""
