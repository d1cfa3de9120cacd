"""Distributions of outcomes, and arithmetic on them."""
