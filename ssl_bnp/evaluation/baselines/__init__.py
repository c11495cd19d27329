"""The methods that the papers compare theirs with. Each gives azimuths in radians."""
