"""Play as a Markov chain on positions: its matrix, and its long-run shares (the Cesàro limit).

    share(position) = the sum, over closed classes, of
                      the chance of entering the class * the position's stationary share in it

An end is a closed class of its own. Nodes in the middle of a call take no time.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy

from symgame.algorithms.scc import components_of
from symgame.algorithms.stationary import stationary
from symgame.analysis.chain import Chain, PlayedChain
from symgame.analysis.flows import expected_visits
from symgame.analysis.positions import sorted_states
from symgame.distributions.distribution import Distribution
from symgame.distributions.outcomes import read_outcome
from symgame.errors import SymgameError
from symgame.exploring.steps import step_flags
from symgame.methods.result import Element, Result
from symgame.models.transformed import Completer
from symgame.numbers.reading import show
from symgame.rules.specs import PLAYERS, TURN_BASED
from symgame.runtime.memory import sparing_collector

_ENDED = -1  # the last column, to which a call leads when it returns a number


def long_run_visits(
    chain: Chain, steps: Sequence[bool]
) -> tuple[list[Element], dict[int, Element]]:
    """Return the visits to the nodes that play leaves for good, and those per step to the others.

    `steps` tells where a step begins. The first list means nothing at a key of the second.
    """
    zero, rates = 0 * chain.one, {}
    with sparing_collector():
        visits, closed = expected_visits(chain)
        for members in closed:
            shares = dict(zip(members, stationary(chain.edges, members), strict=True))
            entering = sum((visits[node_id] for node_id in members), zero)
            scale = entering / sum((x for node_id, x in shares.items() if steps[node_id]), zero)
            rates.update({node_id: scale * share for node_id, share in shares.items()})
    return visits, rates


class PositionChain(PlayedChain):
    """Play by steps, for a `task` that refuses a game in which time can stand still."""

    def __init__(self, result: Result, task: str) -> None:
        result.game.require_kinds(task, TURN_BASED | {PLAYERS})
        self._steps = step_flags(result.game, task)
        super().__init__(result)

    def long_run(self) -> Distribution:
        """Return the long-run share of steps at each position."""
        steps = [self._steps[node] for node in self.nodes]
        visits, rates = long_run_visits(self, steps)
        rates = {node_id: rate for node_id, rate in rates.items() if steps[node_id]}
        shares: dict[Any, Element] = {}
        for node_id, share in ({end: visits[end] for end in self.ends} | rates).items():
            state = read_outcome(self.state(node_id))
            shares[state] = shares.get(state, 0 * self.one) + share
        made = Distribution._of((x, self.chance(shares[x])) for x in sorted_states(shares))
        made._complete = Completer(self.state(0))
        return made

    def transitions(self) -> tuple[list[Any], sympy.Matrix]:
        """Return the positions in order, and the chance that one step leads from each to each."""
        states = {node_id: self.state(node_id) for node_id, flag in enumerate(self.begins) if flag}
        positions = sorted_states(states.values())
        index = {state: i for i, state in enumerate(positions)}
        column = {node_id: index[state] for node_id, state in states.items()}
        exits = self._exits(column)
        rows: dict[int, dict[int, Element]] = {}
        for node_id, i in column.items():
            row = {i: self.one} if exits[node_id].keys() == {_ENDED} else exits[node_id]
            if rows.setdefault(i, row) != row:
                raise SymgameError(
                    f"The two players go on differently from {show(positions[i])}, so "
                    "transitions has no one row for it.",
                    "Put whose turn it is in the position, or let one strategy play both seats.",
                )
        if any(_ENDED in row for row in rows.values()):
            rows[len(positions)] = {_ENDED: self.one}
            positions.append(None)
        matrix = sympy.zeros(len(positions))  # which stores only the cells that are set
        for i, row in rows.items():
            for j, chance in row.items():
                matrix[i, j] = self.express(chance)
        return positions, matrix

    def _exits(self, column: dict[int, int]) -> dict[int, dict[int, Element]]:
        """Return for each node the chance of each next position's column, or of `_ENDED`."""
        edges, exits = self.edges, dict[int, dict[int, Element]]()
        within = [[to for _, _, to in out if to not in column] for out in edges]
        for (node_id,) in reversed(components_of(within)):
            exits[node_id] = row = {} if edges[node_id] else {_ENDED: self.one}
            for chance, _, to in edges[node_id]:
                for j, p in [(column[to], self.one)] if to in column else exits[to].items():
                    row[j] = row[j] + chance * p if j in row else chance * p
        return exits
