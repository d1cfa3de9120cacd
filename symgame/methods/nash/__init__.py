"""One or two players with payoffs of their own, and with secrets or simultaneous moves."""
