"""Ready-made games, each a few lines on the public names."""

from symgame.games.coin_game import coins
from symgame.games.farkle_game import farkle
from symgame.games.pig_games import pig, pig_for, solitaire_pig, timed_pig
from symgame.games.secret_games import goofspiel, kuhn_poker, leduc_poker, liars_dice
from symgame.games.truel_game import truel
from symgame.games.ur_game import ur

__all__ = [
    "coins",
    "farkle",
    "goofspiel",
    "kuhn_poker",
    "leduc_poker",
    "liars_dice",
    "pig",
    "pig_for",
    "solitaire_pig",
    "timed_pig",
    "truel",
    "ur",
]
