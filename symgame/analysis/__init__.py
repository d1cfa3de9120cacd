"""Questions beyond the value: distributions, visits, mistakes, cards and simulation."""
