"""Reading and printing numbers, distributions and tables."""
