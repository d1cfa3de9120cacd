"""What the answers of players with secrets share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NoReturn

import sympy

from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.answers import FREE, Answers, Choice, Question, Survey
from symgame.methods.players.answers import solve_players
from symgame.methods.result import Result
from symgame.methods.secrets.answers import HiddenAnswers
from symgame.methods.secrets.induction import float_below
from symgame.methods.total.answers import NodeAnswers, solve_total
from symgame.methods.total.parts import SolvedParts
from symgame.models.played import Played
from symgame.models.secrets.histories import Histories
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

    @cached_property
    def played(self) -> NodeAnswers:
        """The answers of the Markov chain that the strategy makes of the histories."""
        question = Question(Histories(self.subgames), self.options, self.answer, self.answer)
        model = Played.of(question.model, *question.strategies)
        survey = Survey(explore_sparse(model, self.options))
        found = (solve_players if self.model.players else solve_total)(question, survey)
        assert isinstance(found, NodeAnswers)
        return found

    @property
    def histories(self) -> SolvedParts:
        return self.played.parts

    def chain(self) -> Result:
        return self.played.chain()

    def payoff_of(self, player: object) -> Answers:
        return self.played.payoff_of(player)

    def regret(self) -> Any:
        """Best replies lie within the bounds of best play."""
        if self.strategies != FREE:
            return super().regret()
        if self.model.exact:
            return sympy.S.Zero
        return math.nextafter(max(b - a for a, b in zip(*self.bounds(), strict=True)), math.inf)


def rounded_out(lows: Sequence[Any], highs: Sequence[Any]) -> tuple[Any, Any]:
    """Return floats that enclose each player's range of fractions."""
    return tuple(map(float_below, lows)), tuple(-float_below(-high) + 0.0 for high in highs)
