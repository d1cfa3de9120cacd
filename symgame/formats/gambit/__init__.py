"""Gambit's files: trees as `.efg`, and tables of payoffs as `.nfg`."""
