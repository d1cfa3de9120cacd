"""A game that ends early at some nodes, such as those whose values are known already."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from symgame.models.model import Model, Node, Wrapper
from symgame.rules.specs import NodeSpec


class Truncated(Wrapper):
    """`end_at` gives the end that stands in for a node, or `None` where play goes on.

    Rules that `were_audited`, when more of the game was explored, are not audited again.
    """

    def __init__(
        self, inner: Model, end_at: Callable[[Node], NodeSpec | None], were_audited: bool = False
    ) -> None:
        super().__init__(inner)
        self._end_at, self._were_audited = end_at, were_audited
        self._ends: dict[Node, NodeSpec] = {}

    def spec(self, node: Node) -> NodeSpec:
        if (end := self._ends.get(node) or self._end_at(node)) is None:
            return self.inner.spec(node)
        return self._ends.setdefault(node, end)

    def audit(self, node: Node, move_ids: Sequence[int]) -> None:
        if not self._were_audited:
            super().audit(node, move_ids)
