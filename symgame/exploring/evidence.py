"""`assume` for what reads a game node by node, and so may stop short of a failure."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Edges, Model, Node, Wrapper, layers
from symgame.rules.asking import assume
from symgame.rules.reach import is_users_function, names_in, within_reach
from symgame.rules.specs import NodeSpec


class Conditioned(Wrapper):
    """A model with the chances of a conditioned game. `find` gives the game that has a node."""

    def __init__(self, inner: Model, find: Callable[[Node], SparseGame]) -> None:
        super().__init__(inner)
        self._find = find

    def spec(self, node: Node) -> NodeSpec:
        game = self._find(node)
        return self.inner.spec(node) if game.evidence is None else game.spec_of(game.index[node])

    def expand(self, node: Node, spec: NodeSpec, move_ids: Sequence[int] | None = None) -> Edges:
        game = self._find(node)
        if game.evidence is None:
            return self.inner.expand(node, spec, move_ids)
        return game.expand(game.index[node], move_ids)

    def audit(self, node: Node, move_ids: Sequence[int]) -> None:
        """Exploring has audited the rules."""


def may_assume(game: Any) -> bool:
    """Tell whether the rules, or a helper that they reach, name `assume` outside `@chance`."""
    return any(
        thing is assume or (is_users_function(thing) and "assume" in names_in(thing.__code__))
        for thing in within_reach([layers(game)[1]], stop=_is_chance)
    )


def _is_chance(thing: Any) -> bool:
    return type(thing) is FunctionType and hasattr(thing, "_chance")
