"""The Markov chain that a policy induces on a solved game.

chance of an edge = its probability at a roll, and policy(node)[move] at a choice
"""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, TypeAlias

import sympy

from symgame.algorithms.scc import components_of
from symgame.methods.result import Element, Result
from symgame.rules.specs import CHOICE, PLAYERS, TURN_BASED
from symgame.runtime.memory import sparing_collector

Edge: TypeAlias = tuple[Element, int, int]  # the chance, the affine map's number and the target
Edges: TypeAlias = list[list[Edge]]

_TARGET = itemgetter(-1)


class PolicyEdges:
    """Reads a solved game one node at a time, in the numbers that it was solved in."""

    def __init__(self, result: Result, kinds: Collection[int] = TURN_BASED) -> None:
        game, read = result.game, result.arithmetic.read
        game.require_kinds("An analysis of play", {*kinds, PLAYERS})
        self._policy, self._read = result.policy, read
        self.one: Element = read(1)
        self.infinity = math.inf if isinstance(self.one, float) else sympy.oo  # as users get it
        self.affines = [(read(reward), read(factor)) for reward, factor in game.affines]
        self._chances = [[read(p) for p in spec.chances] for spec in game.specs]
        self.owner = game.owner.data
        self.kind, self._spec, self._indptr, self._indices, self._affine = (
            memoryview(array)  # type: ignore[arg-type]
            for array in (game.kind, game.spec, game.indptr, game.indices, game.affine)
        )

    def edges(self, node: int, moves: Mapping[int, Element] | None = None) -> list[Edge]:
        """Return the edges that are played at a node, or those of other `moves` with chances."""
        low, affine, target = self._indptr[node], self._affine, self._indices
        if self.kind[node] != CHOICE:
            high, chances = self._indptr[node + 1], self._chances[self._spec[node]]
            return list(zip(chances, affine[low:high], target[low:high], strict=True))
        if moves is None:
            moves = {move: self._read(p) for move, p in self._policy(node).items()}
        return [(chance, affine[low + i], target[low + i]) for i, chance in moves.items()]


class Chain:
    """All that play reaches from `start`, numbered from 0. `nodes` holds the original keys."""

    def __init__(
        self, start: Any, edges_at: Callable[[Any], list[tuple[Element, int, Any]]]
    ) -> None:
        self.nodes = nodes = [start]
        self.edges: Edges = []
        index = {start: 0}
        with sparing_collector():
            for node in nodes:
                row = []
                for chance, affine, target in edges_at(node):
                    node_id = index.setdefault(target, len(nodes))
                    if node_id == len(nodes):
                        nodes.append(target)
                    row.append((chance, affine, node_id))
                self.edges.append(row)

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def components(self) -> list[list[int]]:
        """The strongly connected components, each before all that it leads to."""
        return components_along(self.edges)

    def with_affines(self, affines: Sequence[int]) -> Chain:
        """Return the same chain, with one given affine map on all the edges of each node."""
        chain = copy.copy(self)
        chain.components = self.components
        pairs = zip(self.edges, affines, strict=True)
        chain.edges = [[(chance, affine, to) for chance, _, to in out] for out, affine in pairs]
        return chain

    def reaching(self, goals: Iterable[int]) -> list[bool]:
        """Tell for each node whether play from it can come to one of the `goals`."""
        reaches = [False] * len(self)
        for goal in goals:
            reaches[goal] = True
        if any(reaches):
            for members in reversed(self.components):
                edges = (edge for node in members for edge in self.edges[node])
                if any(reaches[n] for n in members) or any(reaches[edge[2]] for edge in edges):
                    for node in members:
                        reaches[node] = True
        return reaches


def is_cycle(edges: Sequence[Sequence[Any]], members: Sequence[int]) -> bool:
    """Tell whether play can go round in a component."""
    return len(members) > 1 or members[0] in map(_TARGET, edges[members[0]])


def components_along(edges: Sequence[Sequence[tuple[Any, ...]]]) -> list[list[int]]:
    """Return the components in topological order. An edge's last item is its target."""
    return components_of([[edge[-1] for edge in out] for out in edges])
