"""What a pure strategy loses per step, in a game that was solved with `average=True`.

Prices are long-run losses, as `mistakes` adds them up. What a change would cost is only a guide
for the search, so it comes from a discount near 1, at which visits and losses are finite.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.linear_float import FloatSystem
from symgame.analysis.chain import Chain
from symgame.analysis.long_run import long_run_visits
from symgame.analysis.thumb.pricing import Price, Pricer
from symgame.exploring.steps import step_flags
from symgame.methods.average.multichain import BIAS, GAIN
from symgame.methods.average.solver import AverageResult, solve_gains
from symgame.methods.result import Result
from symgame.numbers.reading import to_float
from symgame.rules.specs import CHOICE

_LEAK = 1e-7  # the share that each step discounts
_ROUNDS = 100  # of policy iteration, which rounding could keep going


class GainPricer(Pricer):
    """A move loses gain once, or else bias at each visit; `_penalty` has both, as totals."""

    def _measure(self, result: Result, played: NDArray[Any], factor: NDArray[Any]) -> Any:
        assert isinstance(result, AverageResult)
        game, gains, biases = result.game, result.terms[GAIN], result.terms[BIAS]
        self._steps = np.array(step_flags(game, "rule_of_thumb"), bool)
        self._gain_lost, bias_lost = np.zeros((2, len(played)))
        for node in np.flatnonzero(game.kind == CHOICE).tolist():
            top = biases[node] + gains[node] * int(self._steps[node])
            for move, edge in enumerate(game.edges(node)):
                (reward, _), to = game.step(node, move)
                if gains[to] != gains[node]:
                    self._gain_lost[edge] = abs(to_float(gains[node] - gains[to]))
                else:
                    bias_lost[edge] = abs(to_float(top - result.exact.read(reward) - biases[to]))
        return bias_lost, bias_lost + self._gain_lost / _LEAK

    def _discounted(self) -> tuple[NDArray[Any], ...]:
        """Return the source, the target and the discounted weight of each edge that has one."""
        edges = np.flatnonzero(weight := self._weight)
        sources = self._sources[edges]
        return sources, self.game.indices[edges], weight[edges] * (1 - _LEAK * self._steps[sources])

    def _visits(self) -> tuple[NDArray[Any], bool]:
        sources, targets, weights = self._discounted()
        start = np.zeros(len(self.game))
        start[0] = 1
        visits = FloatSystem(len(start), targets, sources, weights).solve(start)
        return _LEAK * np.maximum(visits[self.nodes], 0), False

    def _losses(self, costs: NDArray[Any], everywhere: bool = False) -> NDArray[Any]:
        size, weight = len(self.game), self._weight
        due = np.bincount(self._sources, weight * costs, size).astype(float)
        return FloatSystem(size, *self._discounted()).solve(due)

    def price(self, moves: NDArray[Any]) -> Price:
        self._allow(self._first + moves)
        indptr, indices, weight = self.game.indptr.data, self.game.indices.data, self._weight.data

        def edges_at(node: int) -> list[tuple[float, int, int]]:
            edges = range(indptr[node], indptr[node + 1])
            return [(weight[edge], 0, indices[edge]) for edge in edges if weight[edge]]

        chain = Chain([0], edges_at, 1.0)
        visits, rates = long_run_visits(chain, self._steps[chain.nodes].tolist())
        once, per_step = np.zeros((2, len(self.game)))
        once[chain.nodes] = visits
        per_step[[chain.nodes[node_id] for node_id in rates]] = list(rates.values())
        chosen = self._first + moves
        loss = once[self.nodes] @ self._gain_lost[chosen]
        loss = float(loss + per_step[self.nodes] @ self._regret[chosen])
        return Price(loss, loss)

    def value(self, moves: NDArray[Any]) -> Any:
        return solve_gains(self._chain(moves)).lookup(0)

    def least_loss(self, allowed: NDArray[Any]) -> float:
        """Return the price of the allowed moves that are best at the discount."""
        starts, barred = self.starts, np.where(allowed, 0, np.inf)
        penalty, targets = self._penalty[self.edges] + barred, self.game.indices[self.edges]
        picked = np.lexsort((penalty, self.rows))[starts]
        for _ in range(_ROUNDS):
            self._allow(self.edges[picked])
            later = self._losses(self._penalty)
            worth = penalty + (1 - _LEAK * self._steps[self.nodes])[self.rows] * later[targets]
            best = np.lexsort((worth, self.rows))[starts]
            if not (better := worth[best] < worth[picked] * (1 - 1e-13)).any():
                break
            picked = np.where(better, best, picked)
        return self.price(self.moves[picked]).loss
