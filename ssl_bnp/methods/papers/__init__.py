"""What the two papers' methods share once every bin has a DOA."""
