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
from symgame.analysis.chain import Chain, PolicyEdges
from symgame.analysis.flows import expected_visits
from symgame.analysis.outcomes import PositionCompleter
from symgame.analysis.positions import sorted_states
from symgame.distributions.distribution import Distribution
from symgame.distributions.outcomes import read_outcome
from symgame.errors import SymgameError
from symgame.exploring.steps import step_flags
from symgame.methods.result import Element, Result
from symgame.numbers.reading import as_number, show
from symgame.rules.specs import PLAYERS, TURN_BASED
from symgame.runtime.memory import sparing_collector

_ENDED = -1  # the last column, to which a call leads when it returns a number


def long_run_visits(
    chain: Chain, steps: Sequence[bool], one: Element
) -> tuple[list[Element], dict[int, Element]]:
    """Return the visits to the nodes that play leaves for good, and those per step to the others.

    `steps` tells where a step begins. The first list means nothing at a key of the second.
    """
    zero, rates = 0 * one, {}
    with sparing_collector():
        visits, closed = expected_visits(chain.edges, chain.components, {0: one}, one)
        for members in closed:
            shares = dict(zip(members, stationary(chain.edges, members), strict=True))
            entering = sum((visits[node_id] for node_id in members), zero)
            scale = entering / sum((x for node_id, x in shares.items() if steps[node_id]), zero)
            rates.update({node_id: scale * share for node_id, share in shares.items()})
    return visits, rates


class PositionChain:
    """The chain of all that play reaches under a result's policy, with each node's position."""

    def __init__(self, result: Result, task: str) -> None:
        game = result.game
        game.require_kinds(task, TURN_BASED | {PLAYERS})
        policy, steps = PolicyEdges(result), step_flags(game, task)
        self._express, self._one = result.arithmetic.express, policy.one
        self._chain = chain = Chain(0, policy.edges)
        self._steps = [steps[node] for node in chain.nodes]
        self._model, self._nodes = game.model, [game.nodes[node] for node in chain.nodes]

    def _state(self, node_id: int) -> Any:
        return self._model.state(self._nodes[node_id])

    def long_run(self) -> Distribution:
        """Return the long-run share of steps at each position."""
        edges, zero = self._chain.edges, 0 * self._one
        visits, rates = long_run_visits(self._chain, self._steps, self._one)
        ends = {node_id: visits[node_id] for node_id, out in enumerate(edges) if not out}
        shares: dict[Any, Element] = {}
        for node_id, share in (ends | rates).items():
            if node_id in ends or self._steps[node_id]:
                state = read_outcome(self._state(node_id))
                shares[state] = shares.get(state, zero) + share
        shown = ((state, self._express(shares[state])) for state in sorted_states(shares))
        made = Distribution._of((x, p if type(p) is float else as_number(p)) for x, p in shown)
        made._complete = PositionCompleter(self._state(0))
        return made

    def transitions(self) -> tuple[list[Any], sympy.Matrix]:
        """Return the positions in order, and the chance that one step leads from each to each."""
        begins = list(map(self._model.is_position, self._nodes))
        states = {node_id: self._state(node_id) for node_id, flag in enumerate(begins) if flag}
        positions = sorted_states(states.values())
        index = {state: i for i, state in enumerate(positions)}
        column = {node_id: index[state] for node_id, state in states.items()}
        exits = self._exits(column)
        rows: dict[int, dict[int, Element]] = {}
        for node_id, i in column.items():
            row = {i: self._one} if exits[node_id].keys() == {_ENDED} else exits[node_id]
            if rows.setdefault(i, row) != row:
                raise SymgameError(
                    f"The two players go on differently from {show(positions[i])}, so "
                    "transitions has no one row for it.",
                    "Put whose turn it is in the position, or let one strategy play both seats.",
                )
        if any(_ENDED in row for row in rows.values()):
            rows[len(positions)] = {_ENDED: self._one}
            positions.append(None)
        matrix = sympy.zeros(len(positions))  # which stores only the cells that are set
        for i, row in rows.items():
            for j, chance in row.items():
                matrix[i, j] = self._express(chance)
        return positions, matrix

    def _exits(self, column: dict[int, int]) -> dict[int, dict[int, Element]]:
        """Return for each node the chance of each next position's column, or of `_ENDED`."""
        edges, exits = self._chain.edges, dict[int, dict[int, Element]]()
        within = [[to for _, _, to in out if to not in column] for out in edges]
        for (node_id,) in reversed(components_of(within)):
            exits[node_id] = row = {} if edges[node_id] else {_ENDED: self._one}
            for chance, _, to in edges[node_id]:
                for j, p in [(column[to], self._one)] if to in column else exits[to].items():
                    row[j] = row[j] + chance * p if j in row else chance * p
        return exits
