"""A direction of arrival (DOA) for each time-frequency bin."""
