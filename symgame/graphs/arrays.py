"""An explored game as flat arrays, which is what the solvers read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from symgame.errors import SymgameError
from symgame.graphs.model import Model, Node, changes_seats, narrate
from symgame.rules.menus import HIGH, LOW, Menu
from symgame.rules.positions import Link
from symgame.values.numbers import is_symbolic

Error = TypeVar("Error", bound=SymgameError)

_TOLD = 12  # how many rolls and moves of a route a message tells


@dataclass(frozen=True, eq=False)
class Arrays:
    """Nodes are numbered from the start, 0, in the order in which edges first lead to them.

    The edges of node `n` are `first[n]` up to `first[n + 1]`, in the order of its menu.
    """

    model: Model
    nodes: Sequence[Node]
    index: Mapping[Node, int]
    menus: Sequence[Menu]
    links: Sequence[Link]
    menu: NDArray[np.int32]  # of each node, as a place in `menus`
    first: NDArray[np.int64]
    target: NDArray[np.int32]
    link: NDArray[np.int32]  # of each edge, as a place in `links`

    def __len__(self) -> int:
        return len(self.menu)

    @cached_property
    def kind(self) -> NDArray[np.int8]:
        """The kind of each node."""
        return np.array([menu.kind for menu in self.menus], np.int8)[self.menu]

    @cached_property
    def has_choices(self) -> bool:
        """Whether anybody ever has more than one move."""
        return any(menu.kind in (HIGH, LOW) and len(menu.labels) > 1 for menu in self.menus)

    @cached_property
    def is_symbolic(self) -> bool:
        """Whether any number is a formula or an irrational constant."""
        numbers = [x for menu in self.menus for x in (*menu.chances, menu.payoff, menu.endless)]
        return any(map(is_symbolic, numbers + [x for link in self.links for x in link]))

    def menu_of(self, node: int) -> Menu:
        """Return what a node offers."""
        return self.menus[int(self.menu[node])]

    def edges(self, node: int) -> range:
        """Return the numbers of a node's edges."""
        return range(self.first[node], self.first[node + 1])

    def edges_of(self, nodes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return all edges of some nodes, and for each the place of its source among them."""
        widths = self.first[nodes + 1] - self.first[nodes]
        sources = np.repeat(np.arange(len(nodes)), widths)
        shifts = self.first[nodes] - (np.cumsum(widths) - widths)
        return np.arange(len(sources)) + shifts[sources], sources

    @cached_property
    def _arrivals(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """For each node but the start, the first edge into it and that edge's source."""
        edge = np.searchsorted(np.maximum.accumulate(self.target), np.arange(len(self.nodes)))
        return edge, np.searchsorted(self.first, edge, side="right") - 1

    @cached_property
    def seats(self) -> list[int]:
        """For each node, -1 if the first route to it changes seats an odd number of times."""
        seats = [1] * len(self)
        signs = np.array([-1 if changes_seats(factor) else 1 for _, factor in self.links])
        if (signs < 0).any():
            edge, source = self._arrivals
            steps = zip(source.tolist()[1:], signs[self.link[edge]].tolist()[1:], strict=True)
            for node, (parent, sign) in enumerate(steps, 1):
                seats[node] = seats[parent] * sign
        return seats

    def describe(self, node: int) -> str:
        """Return a node as messages name it."""
        return self.model.describe(self.nodes[node])

    def route(self, node: int) -> str:
        """Return how play gets to a node."""
        edge, source = self._arrivals
        told: list[str] = []
        while node and len(told) < _TOLD:
            place, node = int(edge[node]), int(source[node])
            menu = self.menu_of(node)
            told += filter(None, [narrate(menu, menu.labels[place - self.first[node]])])
        steps = ", ".join(reversed(told))
        if node:
            return f"Reached by: play up to {self.describe(node)}; then {steps or 'no choice'}."
        return f"Reached by: {steps}." if steps else "Reached at the start, with no roll or choice."

    def blame(self, error: Error, node: int) -> Error:
        """Return `error`, completed with the route to a node."""
        error.route = self.route(node)
        return error
