"""Yahtzee and Yatzy: best play for points, for a target, and against a rival.

>>> from symgame import yahtzee
>>> table = yahtzee.solitaire("official")
>>> round(table.value(), 4)
254.5877
>>> next(iter(table.moves(yahtzee.Card(), "11666", rerolls=2)))
(6, 6, 6)
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from symgame.yahtzee.cards import Card
from symgame.yahtzee.exact import exact_value
from symgame.yahtzee.rivals import chase, duel
from symgame.yahtzee.rules import Rules
from symgame.yahtzee.tables import solitaire

if TYPE_CHECKING:
    from symgame.yahtzee.endgames import endgame

__all__ = ["Card", "Rules", "chase", "duel", "endgame", "exact_value", "solitaire"]


def __getattr__(name: str) -> Any:
    # The exact engine takes longer to import than a table takes to open.
    if name != "endgame":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from symgame.yahtzee.endgames import endgame

    return endgame


def __dir__() -> list[str]:
    return __all__
