"""Finds what is wrong with an array from its audio, and works out its true layout."""
