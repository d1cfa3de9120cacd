"""`within=`: proved bounds for a game with no last position, from a promised range of values."""
