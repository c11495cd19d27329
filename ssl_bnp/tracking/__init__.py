"""Lasting ids for the candidates of any method."""
