"""Public records: where play may be, given only what both players have seen.

This is the subset construction of automata, with public events for its letters and unseen ones for
its empty moves. It also finds where subgames begin: at the one call, if there is one, that every
history with the same record comes to unless it ends first.

A subgame is read from its root, where MAX is side 0 and MIN is side 1. Play moves on the product
of nodes and seats. A vertex of that is twice the node's number, plus 1 after an odd number of seat
changes since the root.
With `players=`, the sides are the root's players 0 and 1, and `next_player` changes the seats.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, TypeAlias

from symgame.errors import SymgameError, TooLargeError
from symgame.models.model import Model, Node, sign_of
from symgame.models.played import player_at
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import (
    BOTH,
    CHANCE,
    END,
    MAX,
    MIN,
    NATURE,
    PLAYERS,
    REVEAL,
    TOGETHER,
    WITH_SECRETS,
    NodeSpec,
    require_kind,
)
from symgame.runtime.options import Options

# What happened ("roll", "reveal", "together", or the side that moved), whether both saw it, and
# the outcome or the move. The pair of a `together` is side 0's move and then side 1's.
Event: TypeAlias = tuple[str | int, bool, Any]

_KINDS = WITH_SECRETS | {PLAYERS}


class Edge(NamedTuple):
    """An edge from a vertex, and what it tells both sides or each alone."""

    affine: AffineMap
    to: int
    public: Event | None
    private: tuple[Event | None, Event | None]


class Record(NamedTuple):
    """What can follow one public event, up to the next."""

    vertices: list[int]  # where play goes on, each before all that it leads to
    meeting: int | None  # the call at which a subgame begins
    after: dict[Event, tuple[frozenset[int], Any]]  # the next vertices, and the label for `seen`


class Records:
    """Expands each node of a model once, and each set of vertices once."""

    def __init__(self, model: Model, options: Options) -> None:
        self.model, self.options = model, options
        self.histories = 0  # in the subgames that are kept
        self._numbers: dict[Node, int] = {}
        self._nodes: list[Node] = []
        self._specs: list[NodeSpec | None] = []
        self._expanded: dict[int, Any] = {}
        self._edges: dict[int, list[Edge]] = {}
        self._records: dict[frozenset[int] | int, Record] = {}

    def vertex(self, node: Node) -> int:
        """Return a node's vertex, from its own seat."""
        number = self._numbers.setdefault(node, len(self._nodes))
        if number == len(self._nodes):
            self._nodes.append(node)
            self._specs.append(None)
        return 2 * number

    def node(self, vertex: int) -> Node:
        """Return the model's node at a vertex."""
        return self._nodes[vertex >> 1]

    def spec(self, vertex: int) -> NodeSpec:
        """Return what a vertex offers."""
        spec = self._specs[vertex >> 1]
        if spec is None:
            spec = self.model.spec(self.node(vertex))
            require_kind(spec, "A game with secrets", _KINDS)
            self._specs[vertex >> 1] = refuse_inner(spec)
        return spec

    def edges(self, vertex: int) -> list[Edge]:
        """Return the edges from a vertex that is no end."""
        if vertex not in self._edges:
            spec, seat = self.spec(vertex), vertex & 1
            if vertex >> 1 not in self._expanded:
                affines, targets = self.model.expand(self.node(vertex), spec)
                self._expanded[vertex >> 1] = [
                    (affine, self.vertex(to) + (affine is not IDENTITY and sign_of(affine[1]) != 1))
                    for affine, to in zip(affines, targets, strict=True)
                ]
            found = self._expanded[vertex >> 1]
            is_bare = spec.kind == CHANCE and spec.labels == ((),)  # `return position` is no event
            is_bare = is_bare and self._is_call(vertex) and self._is_call(found[0][1])
            self._edges[vertex] = [
                Edge(
                    affine, to ^ seat, *((None, (None, None)) if is_bare else _told(spec, x, seat))
                )
                for x, (affine, to) in zip(spec.labels, found, strict=True)
            ]
        return self._edges[vertex]

    def _is_call(self, vertex: int) -> bool:
        return not self.model.seen(self.node(vertex))

    def record(self, vertices: frozenset[int] | int) -> Record:
        """Return what follows the vertices that a public event leads to, or a root's one vertex."""
        if vertices not in self._records:
            if isinstance(vertices, int):
                first, meeting = [vertices], self._meeting(x.to for x in self.edges(vertices))
            else:
                meeting = self._meeting(vertices)
                first = [x for x in sorted(vertices) if x != meeting and self.spec(x).kind != END]
            self._records[vertices] = self._close(first, meeting)
        return self._records[vertices]

    def _unseen_steps(self, vertex: int) -> list[int]:
        """Return where play goes on from a vertex with no public event."""
        edges = self.edges(vertex)
        return [] if edges[0].public else [e.to for e in edges if self.spec(e.to).kind != END]

    def _meeting(self, vertices: Iterable[int]) -> int | None:
        calls = self._next_calls(x for x in vertices if self.spec(x).kind != END)
        tried: set[frozenset[int]] = set()
        while calls and len(calls) > 1 and calls not in tried:
            tried.add(calls)
            # A history waits at a call that another may yet come to.
            later: set[int] = set()
            for vertex in (pending := list(calls)):
                self.check_size(len(later), vertex)
                new = set(self._unseen_steps(vertex)) - later
                later |= new
                pending += new
            behind = calls - later
            if any(self.edges(vertex)[0].public for vertex in behind):
                return None
            steps = (to for vertex in behind for to in self._unseen_steps(vertex))
            calls = self._next_calls([*steps, *(calls & later)])
        return next(iter(calls)) if calls and len(calls) == 1 else None

    def _next_calls(self, vertices: Iterable[int]) -> frozenset[int] | None:
        """Return the first calls from some vertices on; `None` if a public event may come first."""
        calls, pending = set(), list(vertices)
        while pending:
            vertex = pending.pop()
            if self._is_call(vertex):
                calls.add(vertex)
            elif self.edges(vertex)[0].public:
                return None
            else:
                pending += self._unseen_steps(vertex)
        return frozenset(calls)

    def _close(self, first: list[int], meeting: int | None) -> Record:
        sources: dict[int, list[int]] = {vertex: [] for vertex in first}
        for vertex in (pending := list(first)):
            for to in self._unseen_steps(vertex):
                if to != meeting:
                    pending += [to] * (to not in sources)
                    sources.setdefault(to, []).append(vertex)
            self.check_size(len(sources), vertex)
        try:
            vertices = list(TopologicalSorter(sources).static_order())
        except CycleError as cycle:
            raise self.carried(cycle.args[1][0]) from None
        targets: dict[Event, list[int]] = {}
        labels: dict[Event, Any] = {}
        # A pair is spelt as from the root's seat if it can be, so that it gives no seat away.
        for vertex in sorted(vertices, key=lambda vertex: vertex & 1):
            for edge, label in zip(self.edges(vertex), self.spec(vertex).labels, strict=True):
                if edge.public:
                    targets.setdefault(edge.public, []).append(edge.to)
                    labels.setdefault(edge.public, label)
        return Record(
            vertices, meeting, {e: (frozenset(to), labels[e]) for e, to in targets.items()}
        )

    def passed(self) -> set[Node]:
        """Return the nodes that have been met with a secret pending."""
        return {
            self.node(vertex)
            for key, record in self._records.items()
            for vertex in record.vertices
            if vertex != key
        }

    def nodes_run(self) -> Iterator[Node]:
        """Yield the nodes at which the rules have been run."""
        for number, spec in enumerate(self._specs):
            if spec is not None and (number in self._expanded or not spec.labels):
                yield self._nodes[number]

    def check_size(self, count: int, vertex: int) -> None:
        """Refuse so many more histories if they pass `max_states`."""
        if self.histories + count > self.options.max_states:
            raise TooLargeError(
                f"The game has more than {self.options.max_states:,} histories with a secret "
                f"pending, such as at {self.model.describe(self.node(vertex))}.",
                "Reveal secrets as soon as they no longer matter, merge outcomes with map, "
                "cut the game off with with_horizon, or pass a larger max_states.",
            )

    def carried(self, vertex: int) -> TooLargeError:
        """Return the error for a secret that is still pending when play comes back to a vertex."""
        return TooLargeError(
            f"A secret is carried round a cycle through {self.model.describe(self.node(vertex))}, "
            "so there is no end to what the players must remember.",
            "Cut the game off with with_horizon, or reveal the secret before play comes round.",
        )


def refuse_inner(spec: NodeSpec) -> NodeSpec:
    """Return a spec, unless it is a `max` or a `min` that no player could be asked about."""
    if spec.inner:
        raise SymgameError(
            "A game with secrets or simultaneous moves cannot take a max or min of calls inside a "
            "larger expression: it would be chosen as if all lay face up.",
            "Make it a move, with choose.",
        )
    return spec


def _told(
    spec: NodeSpec, label: Any, seat: int
) -> tuple[Event | None, tuple[Event | None, Event | None]]:
    """Return the public event of an edge, and each side's private one."""
    if spec.kind == TOGETHER:
        pair = label[::-1] if seat else label
        if spec.seen_by is BOTH:
            return ("together", True, pair), (None, None)
        return None, ((0, False, pair[0]), (1, False, pair[1]))
    source: str | int = "reveal" if spec.kind == REVEAL else "roll"
    if spec.owner != NATURE:
        source = seat ^ player_at(spec.owner, 1)
    if spec.seen_by is BOTH:
        return (source, True, label), (None, None)
    event, sides = (source, False, label), (MIN, MAX) if seat else (MAX, MIN)
    return None, (
        event if spec.seen_by is sides[0] else None,
        event if spec.seen_by is sides[1] else None,
    )
