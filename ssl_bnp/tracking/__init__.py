"""Lasting ids, places and turns for the candidates of any method."""
