"""Ready-made games, each a few lines on the public names."""

from symgame.games.coin_game import coins
from symgame.games.pig_games import pig, solitaire_pig, timed_pig

__all__ = ["coins", "pig", "solitaire_pig", "timed_pig"]
