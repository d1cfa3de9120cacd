"""The ways to solve a game. `plan` picks one, and each returns `Answers`."""
