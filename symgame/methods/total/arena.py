"""One strongly connected component as a small game of its own: an arena.

A node is worth the mean, the highest or the lowest of `reward + factor * value(target)` over its
edges. Numbers belong to any ordered field, usually `gmpy2.mpq`. The only floats are infinities.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

from symgame.algorithms.attractors import OUT, Moves, OwnedGraph
from symgame.rules.specs import HIGH, LOW, NATURE
from symgame.runtime.late import nx

PLAYERS = (HIGH, LOW)

# A number of the ordered field, or an infinite float.
Value: TypeAlias = Any
# Probability (1 at a choice), reward, factor, target. An edge to `OUT` is worth just its reward.
Edge: TypeAlias = tuple[Value, Value, Value, int]


class Unclear(Exception):
    """The arena has no clear value; `loop` lists nodes that show why."""

    def __init__(self, problem: str, advice: str, loop: Sequence[int]) -> None:
        self.problem, self.advice, self.loop = problem, advice, loop


class Arena(OwnedGraph):
    """Nodes numbered from 0, with their owners, their edges and the worth of endless play."""

    def __init__(self, owners: list[int], edges: list[list[Edge]], endless: list[Value]) -> None:
        self.owners, self.edges, self.endless = owners, edges, endless

    @cached_property
    def successors(self) -> Sequence[Sequence[int]]:  # type: ignore[override]
        """The targets of each node's edges."""
        return [[to for _, _, _, to in edges] for edges in self.edges]

    def move_values(self, node: int, values: Sequence[Value]) -> list[Value]:
        """Return what each edge of a node is worth."""
        return [
            a if to == OUT else apply_affine(a, b, values[to]) for _, a, b, to in self.edges[node]
        ]

    def stays(self, node: int, move: int, region: Container[int]) -> bool:
        """Tell whether an edge keeps play in a region. A discount counts as a way out."""
        _, _, factor, to = self.edges[node][move]
        return to in region and (factor == 1 or factor == -1)


def apply_affine(reward: Value, factor: Value, value: Value) -> Value:
    """Return `reward + factor * value`."""
    if type(value) is float:
        return value if factor > 0 else -value if factor else reward
    return reward + (value if factor == 1 else factor * value)


def restricted(arena: Arena, moves: Moves, local: Mapping[int, int]) -> list[list[Edge]]:
    """Return the edges of a subgraph, with their targets renumbered by `local`."""
    return [
        [(p, a, b, local[to]) for p, a, b, to in (arena.edges[node][k] for k in allowed)]
        for node, allowed in moves.items()
    ]


def under(arena: Arena, policy: Sequence[int]) -> dict[int, Sequence[int]]:
    """Return the edges that are played when each choice follows `policy`."""
    return {
        node: range(len(arena.edges[node])) if owner == NATURE else (policy[node],)
        for node, owner in enumerate(arena.owners)
    }


def loop_through(arena: Arena, moves: Moves, node: int, move: int) -> list[int]:
    """Return a shortest loop that starts with one edge of an end component."""
    graph = nx.DiGraph({n: [arena.successors[n][k] for k in moves[n]] for n in moves})
    return [node, *nx.shortest_path(graph, arena.successors[node][move], node)]
