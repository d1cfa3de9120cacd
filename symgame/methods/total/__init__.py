"""The expected total of a game played face up: floats bound it, and fractions settle it.

The way in is `answers.solve_total`, then `dispatch`, then `numeric` or `symbolic`.
"""
