"""`over=`: best play along a range of one symbol, as a formula for each region."""
