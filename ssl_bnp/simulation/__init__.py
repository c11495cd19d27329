"""Simulated rooms and scenes."""
