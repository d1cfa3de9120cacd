"""Equilibria of zero-sum games with secrets and simultaneous moves.

The way in is `equilibrium` for best play, and `given` for given strategies.
"""
