"""Games with symbols: the exact solvers, run on rational functions."""
