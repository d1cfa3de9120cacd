"""Solving explored games, one strongly connected component at a time, and checking the result."""
