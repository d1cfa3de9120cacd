"""Equilibria of zero-sum games with secrets and simultaneous moves."""
