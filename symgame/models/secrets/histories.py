"""A game with secrets as a model of histories, for walking through it one step at a time.

It has only rolls, choices and ends, and `decision` gives a chooser no more than their view. So
`Played` can apply strategies to it. A solver must never get it with a choice left free, since it
would choose as if all lay face up.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from symgame.models.model import Edges, Node, Wrapper
from symgame.models.played import player_at
from symgame.models.secrets.records import Edge
from symgame.models.secrets.views import Views
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import BOTH, CHANCE, CHOICE, END, NATURE, TURN_BASED, NodeSpec
from symgame.rules.strategies import Decision


class History(NamedTuple):
    """Play since the root of a subgame."""

    vertex: int
    views: tuple[int, int]
    records: tuple[frozenset[int] | int, ...]  # the public ones so far; none with no secret pending
    half: int | None = None  # in a `together`, the index of MAX's move, which MIN has not seen


class Histories(Wrapper[History]):
    """A `together` is MAX's choice and then MIN's, and a `reveal` is a sure roll."""

    def __init__(self, views: Views) -> None:
        super().__init__(views.model)
        self.views = views
        self._specs: dict[NodeSpec, NodeSpec] = {}
        self.start = self.begin(views.model.start)

    def begin(self, node: Node) -> History:
        """Return the history at a node that both players know play to be at."""
        vertex = self.views.vertex(node)
        records = () if self.views.spec(vertex).seen_by is BOTH else (vertex,)
        return History(vertex, self.views.at_root(node), records)

    def unwrap(self, node: History) -> Node:
        return self.views.node(node.vertex)

    def spec(self, node: History) -> NodeSpec:
        spec = self.views.spec(node.vertex)
        if spec.kind in TURN_BASED:
            return spec
        if spec.sides:
            return spec.sides[node.half is not None]
        if spec not in self._specs:
            kind = CHANCE if spec.owner == NATURE else CHOICE
            self._specs[spec] = replace(spec, kind=kind, seen_by=BOTH)
        return self._specs[spec]

    def edge(self, node: History, move_index: int) -> Edge | None:
        """Return the edge of the rules that a move takes; half a `together` takes none."""
        if sides := self.views.spec(node.vertex).sides:
            if node.half is None:
                return None
            move_index += node.half * len(sides[1].labels)
        return self.views.edges(node.vertex)[move_index]

    def expand(
        self, node: History, spec: NodeSpec, move_ids: Sequence[int] | None = None
    ) -> Edges[History]:
        affines, targets = [], []
        for i in range(len(spec.labels)) if move_ids is None else move_ids:
            edge = self.edge(node, i)
            affines.append(edge.affine if edge else IDENTITY)
            targets.append(self._after(node, edge) if edge else node._replace(half=i))
        return affines, targets

    def _after(self, history: History, edge: Edge) -> History:
        views, records = self.views, history.records
        if not records or views.spec(edge.to).kind == END:
            return self.begin(views.node(edge.to))
        first, second = history.views
        if edge.public:
            vertices, label = views.record(records[-1]).after[edge.public]
            if vertices in records:
                raise views.carried(edge.to)
            records += (vertices,)
            first, second = (views.extend(view, edge.public, label) for view in history.views)
        elif any(edge.private):
            first, second = (
                views.extend(view, event, event[2]) if event else view
                for view, event in zip(history.views, edge.private, strict=True)
            )
        if edge.to == views.record(records[-1]).meeting:
            return self.begin(views.node(edge.to))
        return History(edge.to, (first, second), records)

    def decision(self, node: History, spec: NodeSpec, player: int) -> Decision:
        view = node.views[node.vertex & 1 ^ player_at(spec.owner, 1)]
        self.views.offer(view, spec.labels, node.vertex)
        return self.views.decision(view, player)

    def settings(self, node: History) -> Mapping[str, Any]:
        """Return those of the root, since a setting further on may hold a secret."""
        return self.inner.settings(self.views.root(node.views[0]))

    def seen(self, node: History) -> tuple[Any, ...]:
        """Return all that has happened in the call, whoever saw it."""
        half = (
            () if node.half is None else (self.views.spec(node.vertex).sides[0].labels[node.half],)
        )
        return (*super().seen(node), *half)

    def is_position(self, node: History) -> bool:
        return node.half is None and super().is_position(node)

    def locate(
        self, game: Any, seen: Sequence[Any] = (), **context: Any
    ) -> tuple[AffineMap, History]:
        affine, node = self.inner.locate(game, seen, **context)
        return affine, self.begin(node)
