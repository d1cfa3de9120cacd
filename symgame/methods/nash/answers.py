"""What the answers of players with secrets share."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import starmap
from typing import Any, NoReturn

import sympy

from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.answers import FREE, Answers, Choice
from symgame.methods.secrets.answers import HiddenAnswers
from symgame.methods.total.arithmetic import rounded_outwards
from symgame.models.secrets.views import Views


class NashAnswers(HiddenAnswers):
    """The analyses go by the histories, so they work however the strategies were found."""

    def position_value(self, position: Choice) -> NoReturn:
        raise AssertionError("no position is listed")

    @cached_property
    def game(self) -> SparseGame:  # type: ignore[override]
        """The graph of the rules, with no strategy applied."""
        return explore_sparse(self.model, self.options)

    @cached_property
    def subgames(self) -> Views:  # type: ignore[override]
        """Who sees what, in the rules as they are."""
        return Views(self.model, self.options)

    def payoff_of(self, player: object) -> Answers:
        return self.played.payoff_of(player)

    def regret(self) -> Any:
        """Return the widest of the value's bounds: a best reply's worth lies within them too."""
        if self.strategies != FREE:
            return super().regret()
        if self.model.exact:
            return sympy.S.Zero
        return math.nextafter(max(b - a for a, b in zip(*self.bounds(), strict=True)), math.inf)


def player_bounds(ranges: Iterable[tuple[Any, Any]]) -> tuple[Any, Any]:
    """Return floats that enclose each player's range of fractions: the lows, and the highs."""
    lows, highs = zip(*starmap(rounded_outwards, ranges), strict=True)
    return lows, highs
