"""The exact total of a game whose calls have too many paths to list."""
