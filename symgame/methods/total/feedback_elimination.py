"""Gaussian elimination onto a feedback vertex set, for a cycle in which every move is decided.

This is the commonest kind of cycle: a few turns that lead to each other. The positions that start
the turns are the feedback nodes, and every cycle passes through one. Only they are valued:

    value(here) = reward + sum over feedback nodes and exits of chance(here -> there) * value(there)

Those chances are short fractions, so the long values of the exits are touched once each.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import gmpy2

from symgame.algorithms.linear_exact import FEW_FEEDBACK_NODES, Row, eliminate, flow
from symgame.methods.total.bellman import BellmanOperator, common_scale
from symgame.rules.specs import NATURE


class FeedbackElimination:
    """Solves such cycles straight from the sparse game, without building an arena."""

    def __init__(self, bellman: BellmanOperator) -> None:
        self._bellman = bellman
        rational = type(bellman.one) is gmpy2.mpq
        self._applies = rational and all(abs(factor) <= 1 for _, factor in bellman.affines)
        self._rolls: dict[tuple[int, bytes], tuple[Any, list[Any]]] = {}

    def solve(
        self, nodes: Sequence[int], feedback_nodes: Sequence[int], live: Any, known: Any
    ) -> dict[int, Any] | None:
        """Return the feedback nodes' values, or `None` if the component is of another kind."""
        rows = (
            self._rows(nodes, live)
            if self._applies and len(feedback_nodes) <= FEW_FEEDBACK_NODES
            else None
        )
        if rows is None:
            return None
        starts = set(feedback_nodes)
        flows = {origin: flow(rows, nodes, starts, origin) for origin in feedback_nodes}
        exits = {to: known[to] for _, mass in flows.values() for to in mass if to not in starts}
        if not exits or float in map(type, exits.values()):
            return None  # play may never end, or is infinite
        scale = common_scale(exits.values())
        exits = {to: value * scale for to, value in exits.items()}
        for origin, (constant, mass) in flows.items():
            beyond = sum(mass.pop(to) * exits[to] for to in mass.keys() - starts)
            flows[origin] = constant * scale + beyond, mass
        values: dict[int, Any] = {}
        eliminate(flows, values)
        return {origin: value / scale for origin, value in values.items()}

    def _rows(self, nodes: Sequence[int], live: Any) -> dict[int, Row] | None:
        bellman, rolls = self._bellman, self._rolls
        owner, first, target, affine = (
            bellman.owner,
            bellman.indptr,
            bellman.indices,
            bellman.affine,
        )
        rows: dict[int, Row] = {}
        for node in nodes:
            low, high = first[node], first[node + 1]
            if owner[node] == NATURE:
                key = bellman.spec[node], affine[low:high].tobytes()
                if key not in rolls:
                    terms = list(zip(bellman.chances[key[0]], affine[low:high], strict=True))
                    mean = sum(p * bellman.affines[each][0] for p, each in terms)
                    rolls[key] = mean, [p * bellman.affines[each][1] for p, each in terms]
                constant, weights = rolls[key]
                rows[node] = constant, list(zip(weights, target[low:high], strict=True))
            else:
                moves = live[low:high].tobytes()
                if moves.count(1) > 1:
                    return None
                edge = low + moves.index(1)
                reward, factor = bellman.affines[affine[edge]]
                rows[node] = reward, ((factor, target[edge]),)
        return rows
