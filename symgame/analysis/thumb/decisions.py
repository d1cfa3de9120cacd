"""The decisions that a rule of thumb or a single card is found for."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.analysis.cards import Query, ask_about, require_function
from symgame.analysis.mistakes import decision_at, judged_player
from symgame.analysis.thumb.gains import GainPricer
from symgame.analysis.thumb.pricing import Price, Pricer
from symgame.errors import RulesError, SymbolicError, SymgameError
from symgame.methods.average.solver import AverageResult
from symgame.methods.result import Result
from symgame.models.purity import evenly_spaced
from symgame.numbers.reading import is_infinite, to_sympy
from symgame.rules.specs import WITH_SUMS
from symgame.rules.strategies import Strategy
from symgame.runtime.memory import sparing_collector

_AUDITS = 500


class OwnDecisions:
    """The `decisions` of a `player`, in the order of the `pricer`'s nodes.

    Those that only the other's mistake leads to are left out, unless it `takes_all`.
    """

    def __init__(
        self, result: Result, player: object, where: object, task: str, takes_all: bool = False
    ) -> None:
        self._result, self._is_partial, game = result, where is not None, result.game
        self.player = judged_player(result, player)
        game.require_kinds(task, WITH_SUMS)
        require_function(where, "where", "d: 'hold' in d.options")
        if result.arithmetic.name not in ("exact", "float"):
            raise SymbolicError(
                f"{task} cannot rank rules whose values are formulas.",
                "Put fractions in for the symbols, and solve without over.",
            )
        if is_infinite(result.value(0)):
            raise SymgameError(
                f"The game's value is infinite, so {task} has no loss to measure.",
                "Discount the rewards, or cut the game off with with_horizon.",
            )
        kind = GainPricer if isinstance(result, AverageResult) else Pricer
        self.pricer = pricer = kind(result, self.player)
        pricer.decide(pricer.own if takes_all else pricer.reached)
        with sparing_collector():
            nodes = (pricer.nodes % len(game)).tolist()
            self.decisions = [decision_at(game, node, self.player) for node in nodes]

    def _ask(self, query: Query, row: int) -> Any:
        game = self._result.game
        node = game.nodes[int(self.pricer.nodes[row]) % len(game)]
        return ask_about(self.decisions[row], query, game.model.settings(node))

    def ask(self, query: Query) -> list[Any]:
        """Return what the user's function says of each decision."""
        with sparing_collector():
            return [self._ask(query, row) for row in range(len(self.decisions))]

    def keep(self, answers: Sequence[object]) -> None:
        """Leave to best play each decision whose answer is false."""
        self.decisions = list(compress(self.decisions, answers))
        self.pricer.decide(self.pricer.nodes[np.array(list(map(bool, answers)), bool)])

    def no_decision(self, kind: str) -> RulesError:
        """Return the error for a player who has nothing to be advised on."""
        return RulesError(
            f"Player {self.player} has no decision{' that where accepts' * self._is_partial}, "
            f"so there is no {kind} to find.",
            "decisions() lists those of the game.",
        )

    def worth(
        self, strategy: Strategy, moves: NDArray[Any], price: Price, culprit: str
    ) -> tuple[Any, Any]:
        """Return the value and the loss of a strategy, if it makes the `moves` that were priced."""
        for row in evenly_spaced(range(len(moves)), _AUDITS):
            if self._ask(strategy, row) != self.decisions[row].options[moves[row]]:
                raise RulesError(
                    f"{culprit} or where gave two answers at {self.decisions[row]}.",
                    "They must depend on the decision alone: no random numbers and no counters.",
                )
        top, value = self._result.lookup(0), self.pricer.value(moves)
        loss = value - top if self.player else top - value
        if isinstance(loss, float):
            return value, max(loss, 0.0) if price.loss else 0.0
        return value, to_sympy(loss)
