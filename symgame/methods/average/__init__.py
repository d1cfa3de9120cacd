"""The long-run reward per step."""
