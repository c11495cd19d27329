"""Rebuilds the learned weights of the default method."""
