"""A game with `players=` as one of MAX and MIN, which the solvers of secrets take."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from symgame.models.model import Edges, Model, Node, Wrapper
from symgame.numbers.reading import Number, read_result
from symgame.rules.payoffs import share, split_factor
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import HIGH, LOW, NATURE, PLAYER, NodeSpec

_OWNERS = {NATURE: NATURE, PLAYER: HIGH, PLAYER + 1: LOW}


def opposed(model: Model) -> Scored:
    """Return the game of half the payoffs' difference, or of a lone player's payoff.

    With a constant sum, a player gains in it just what they gain in their own payoff.
    """
    weights = (Fraction(1, 2), Fraction(-1, 2)) if model.players == 2 else (1, 0)
    return Scored(model, *weights)


class Scored(Wrapper[tuple[Node, bool]]):
    """The value is a weighted sum of the two payoffs. A call's player 0 is its MAX.

    `next_player` becomes a negative factor, after which the weights are swapped and negated. So a
    node is an inner one and whether that has happened, if it makes a difference.
    """

    def __init__(self, inner: Model, first: Number, second: Number) -> None:
        super().__init__(inner)
        self.players, self.start = None, (inner.start, False)
        self._weights = (first, second), (-second, -first)
        self._specs: dict[tuple[NodeSpec, bool], NodeSpec] = {}
        self._originals: dict[NodeSpec, NodeSpec] = {}

    def unwrap(self, node: tuple[Node, bool]) -> Node:
        return node[0]

    def _score(self, amount: Number, swapped: bool) -> Number:
        weights = enumerate(self._weights[swapped])
        return read_result(sum(weight * share(amount, p) for p, weight in weights if weight))

    def _scored(self, spec: NodeSpec, swapped: bool) -> NodeSpec:
        if (spec, swapped) not in self._specs:
            made = self._specs[spec, swapped] = replace(
                spec,
                owner=_OWNERS[spec.owner],
                payoff=self._score(spec.payoff, swapped),
                endless=self._score(spec.endless, swapped),
                sides=tuple(self._scored(side, swapped) for side in spec.sides),
            )
            self._originals[made] = spec
        return self._specs[spec, swapped]

    def _edge(
        self, affine: AffineMap, to: tuple[Node, bool], swapped: bool
    ) -> tuple[AffineMap, tuple[Node, bool]]:
        if affine is IDENTITY:
            return affine, (to, swapped)
        reward, (scale, steps) = self._score(affine[0], swapped), split_factor(affine[1])
        swapped ^= steps == 1 and self._weights[0] != self._weights[1]
        return (reward, -scale if steps else scale), (to, swapped)

    def spec(self, node: tuple[Node, bool]) -> NodeSpec:
        return self._scored(self.inner.spec(node[0]), node[1])

    def expand(
        self, node: tuple[Node, bool], spec: NodeSpec, move_ids: Sequence[int] | None = None
    ) -> Edges[tuple[Node, bool]]:
        found = self.inner.expand(node[0], self._originals[spec], move_ids)
        edges = [self._edge(affine, to, node[1]) for affine, to in zip(*found, strict=True)]
        return [affine for affine, _ in edges], [to for _, to in edges]

    def locate(
        self, game: Any, seen: Sequence[Any] = (), **context: Any
    ) -> tuple[AffineMap, tuple[Node, bool]]:
        return self._edge(*self.inner.locate(game, seen, **context), False)
