"""Solving a game while it is explored, keeping a value for each position and no edges."""
