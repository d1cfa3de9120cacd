"""The calls that solve and judge games, and what they return."""
