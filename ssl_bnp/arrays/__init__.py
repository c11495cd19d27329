"""Microphone arrays: their geometry, the presets, and one module for each file format."""
