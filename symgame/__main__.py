"""`python -m symgame`."""

from symgame.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
