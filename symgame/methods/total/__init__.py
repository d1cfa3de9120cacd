"""The expected total of a game played face up: floats bound it, and fractions settle it."""
