"""`guess_formula`: a formula in n, guessed from exact values."""
