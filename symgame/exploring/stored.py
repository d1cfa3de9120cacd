"""An explored game as a model again, so that the rules are run only where it has no answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Edges, Node, Wrapper
from symgame.rules.positions import AffineMap
from symgame.rules.specs import NodeSpec


class Stored(Wrapper):
    """The model of a sparse game, with the same nodes."""

    def __init__(self, game: SparseGame) -> None:
        super().__init__(game.model)
        self.game = game

    def spec(self, node: Node) -> NodeSpec:
        number = self.game.index.get(node)
        return self.inner.spec(node) if number is None else self.game.spec_of(number)

    def expand(self, node: Node, spec: NodeSpec, move_ids: Sequence[int] | None = None) -> Edges:
        game, number = self.game, self.game.index.get(node)
        if number is None:
            return self.inner.expand(node, spec, move_ids)
        first = int(game.indptr[number])
        edges: Any = slice(first, first + len(spec.labels))
        if move_ids is not None:
            edges = [first + i for i in move_ids]
        affines = [game.affines[i] for i in game.affine[edges].tolist()]
        return affines, [game.nodes[i] for i in game.indices[edges].tolist()]

    def locate(self, game: Any, seen: Sequence[Any] = (), **context: Any) -> tuple[AffineMap, Node]:
        affine, node = self.inner.locate(game, **context)
        return affine, self.follow(node, seen)
