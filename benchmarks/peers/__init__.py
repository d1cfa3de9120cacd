"""The two sides of the races. Only `ours` imports symgame."""
