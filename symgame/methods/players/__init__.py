"""Any number of players: a subgame-perfect equilibrium, found and proved by one-player games."""
