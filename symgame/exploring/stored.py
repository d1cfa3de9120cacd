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
        if (number := self.game.index.get(node)) is None:
            return self.inner.expand(node, spec, move_ids)
        return self.game.expand(number, move_ids)

    def locate(self, game: Any, seen: Sequence[Any] = (), **context: Any) -> tuple[AffineMap, Node]:
        affine, node = self.inner.locate(game, **context)
        return affine, self.follow(node, seen)
