"""The Markov chain that a policy induces on a solved game.

chance of an edge = its probability at a roll, and policy(node)[move] at a choice
"""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, Self, TypeAlias

import sympy

from symgame.algorithms.scc import components_of
from symgame.errors import SymgameError
from symgame.methods.result import Element, Result
from symgame.numbers.reading import Number, as_number
from symgame.rules.specs import CHOICE, END, PLAYERS, TURN_BASED
from symgame.runtime.memory import sparing_collector

ChainEdge: TypeAlias = tuple[Element, int, int]  # the chance, the affine's number and the target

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

    def edges(self, node: int, moves: Mapping[int, Element] | None = None) -> list[ChainEdge]:
        """Return the edges that are played at a node, or those of other `moves` with chances."""
        low, affine, target = self._indptr[node], self._affine, self._indices
        if self.kind[node] != CHOICE:
            high, chances = self._indptr[node + 1], self._chances[self._spec[node]]
            return list(zip(chances, affine[low:high], target[low:high], strict=True))
        if moves is None:
            moves = {move: self._read(p) for move, p in self._policy(node).items()}
        return [(chance, affine[low + i], target[low + i]) for i, chance in moves.items()]


class Chain:
    """All that play reaches from `starts`, numbered from 0. `nodes` holds the original keys.

    `one` is a sure chance. The search stops short if it finds more than `most` nodes.
    """

    def __init__(
        self,
        starts: Iterable[Any],
        edges_at: Callable[[Any], list[tuple[Element, int, Any]]],
        one: Element,
        most: float = math.inf,
    ) -> None:
        self.nodes = nodes = list(starts)
        self.edges: list[list[ChainEdge]] = []
        self.one, index = one, {node: node_id for node_id, node in enumerate(nodes)}
        with sparing_collector():
            for node in nodes:  # which grows meanwhile
                row = []
                for chance, affine, target in edges_at(node):
                    node_id = index.setdefault(target, len(nodes))
                    if node_id == len(nodes):
                        nodes.append(target)
                    row.append((chance, affine, node_id))
                self.edges.append(row)
                if len(nodes) > most:
                    break

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def components(self) -> list[list[int]]:
        """The strongly connected components, each before all that it leads to."""
        return components_of([[to for _, _, to in out] for out in self.edges])

    def is_cycle(self, members: Sequence[int]) -> bool:
        """Tell whether play can go round in a component."""
        return len(members) > 1 or members[0] in map(_TARGET, self.edges[members[0]])

    def with_affines(self, affines: Sequence[int]) -> Self:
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


class PlayedChain(Chain):
    """All that a solved game's policy reaches from the start. Its keys are nodes of `game`."""

    def __init__(self, result: Result) -> None:
        self.game, self.express = result.game, result.arithmetic.express
        self.policy = policy = PolicyEdges(result)
        super().__init__([0], policy.edges, policy.one)
        self.ends = [node_id for node_id, node in enumerate(self.nodes) if policy.kind[node] == END]

    @cached_property
    def begins(self) -> list[bool]:
        """Whether a call of the rules begins at each node."""
        nodes, is_position = self.game.nodes, self.game.model.is_position
        return [is_position(nodes[node]) for node in self.nodes]

    def state(self, node_id: int) -> Any:
        """Return the position that a node belongs to."""
        return self.game.model.state(self.game.nodes[self.nodes[node_id]])

    def payoffs(self) -> dict[int, Number]:
        """Return what each end pays."""
        return {end: self.game.spec_of(self.nodes[end]).payoff for end in self.ends}

    def chance(self, mass: Element) -> Number:
        """Return a mass as a `Distribution` holds it."""
        shown = self.express(mass)
        return shown if isinstance(shown, float) else as_number(shown)

    def blame(self, error: SymgameError, node_id: int) -> SymgameError:
        """Return `error`, completed with where a node is."""
        error.place = f"At {self.game.describe(self.nodes[node_id])}."
        return self.game.blame(error, self.nodes[node_id])
