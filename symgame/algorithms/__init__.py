"""Standard algorithms: components, attractors, linear systems and programmes. No games."""
