"""A game with `players=` as one of them has it, while strategies make the others' choices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from symgame.models.model import Edges, Model, SeatedNode, Wrapper
from symgame.models.played import Played, Seated
from symgame.rules.payoffs import rotation, share, split_factor
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import HIGH, PLAYER, NodeSpec
from symgame.rules.strategies import Decision, Strategy


class OnePlayer(Wrapper[SeatedNode]):
    """An ordinary game, whose payoffs are one player's. Its nodes are those of `Seated`."""

    def __init__(self, rules: Model, player: int, own: Strategy | None, others: Strategy) -> None:
        super().__init__(played := Played(Seated(rules), (own, others)))
        self._rules, self._count = rules, rules.players or 1
        self._player = played.first = player
        self.players = None
        self._specs: dict[tuple[NodeSpec, int], NodeSpec] = {}
        self._originals: dict[NodeSpec, NodeSpec] = {}

    def _number(self, node: SeatedNode) -> int:
        """Return the player's number in a node's call."""
        return (self._player - split_factor(node[1])[1]) % self._count

    def spec(self, node: SeatedNode) -> NodeSpec:
        key = spec, number = self.inner.spec(node), self._number(node)
        if key not in self._specs:
            payoff, endless = share(spec.payoff, number), share(spec.endless, number)
            self._specs[key] = replace(
                spec, payoff=payoff, endless=endless, owner=min(spec.owner, HIGH), offered=None
            )
            self._originals[self._specs[key]] = spec
        return self._specs[key]

    def expand(
        self, node: SeatedNode, spec: NodeSpec, move_ids: Sequence[int] | None = None
    ) -> Edges[SeatedNode]:
        affines, targets = self.inner.expand(node, self._originals[spec], move_ids)
        number = self._number(node)
        own = [(share(reward, number), split_factor(factor)[0]) for reward, factor in affines]
        return [IDENTITY if affine == IDENTITY else affine for affine in own], targets

    def decision(self, node: SeatedNode, spec: NodeSpec, player: int) -> Decision:
        return self.inner.decision(node, spec, self._player)

    def locate(
        self, game: Any, seen: Sequence[Any] = (), **context: Any
    ) -> tuple[AffineMap, SeatedNode]:
        """Find a choice from the seat in which this player makes it."""
        affine, node = self._rules.locate(game, seen, **context)
        chooser = max(self._rules.spec(node).owner - PLAYER, 0)
        return affine, (node, rotation(self._count, self._player - chooser))
