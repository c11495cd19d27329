"""Scores, pictures and experiments."""
