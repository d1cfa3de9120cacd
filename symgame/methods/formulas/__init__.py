"""Rational functions and their signs, in which `total` and `ranges` solve games with symbols."""
