"""How far each bin's direction can be trusted."""
