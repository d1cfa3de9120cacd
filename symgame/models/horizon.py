"""`with_horizon`: a game cut off after so many steps, by unrolling it in time.

A node is an original node and the steps that are left. Each call of the rules takes one, and

    value(position, 0) = payoff
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from symgame.errors import RulesError
from symgame.models.any_game import model_of
from symgame.models.model import Edges, Game, Model
from symgame.models.transformed import (
    AugmentedModel,
    AugmentedNode,
    AugmentedPosition,
    Extra,
    Transform,
)
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import Number, read_number, show
from symgame.rules.offers import interners_by_endless
from symgame.rules.payoffs import read_payoffs
from symgame.rules.positions import AffineMap
from symgame.rules.specs import PLAYERS, WITH_SECRETS, WITH_SUMS, NodeSpec
from symgame.runtime.tracebacks import short_traceback


@short_traceback
def with_horizon(game: Game, steps: int, payoff: Number | None = None) -> AugmentedPosition:
    """Return the game, even an infinite one, cut off after so many steps.

    A call that would be one step too many returns `payoff`, by default its `endless`. A call
    that just returns a number is no step, and still returns it. Positions have `inner`, the
    original, and `steps_left`; look-ups take the original and that keyword.

    >>> from symgame import flip, game, solve
    >>> @game
    ... def streak(heads=0):
    ...     return streak(heads + 1) if flip() else heads
    >>> solve(with_horizon(streak(), 3)).value, solve(with_horizon(streak(), 3, payoff=3)).value
    (1/2, 7/8)
    """
    players = model_of(game, exact=False).players  # this refuses what is no game, and runs no rules
    worth = None
    if payoff is not None:
        worth = (
            read_payoffs(payoff, players)
            if players
            else read_number(payoff, "For payoff, a number")
        )
    return AugmentedPosition(
        Horizon(game, worth), game, (read_whole(steps, "steps"),), is_game=True
    )


@dataclass(frozen=True)
class Horizon(Transform):
    """Keeps the steps that are left when a call begins."""

    name = "with_horizon"
    keyword = "steps_left"
    kinds = WITH_SUMS | WITH_SECRETS | {PLAYERS}

    game: Game = field(compare=False)
    payoff: Number | None

    def model(self, start: AugmentedPosition, exact: bool) -> Model:
        return _Timed(model_of(self.game, exact), self, start._extra)

    def look_up(
        self, extra: Extra, affine: AffineMap, context: dict[str, Any]
    ) -> tuple[Extra, AffineMap]:
        return (read_whole(context.pop(self.keyword, extra[0]), self.keyword),), affine


class _Timed(AugmentedModel):
    def __init__(self, inner: Model, horizon: Horizon, extra: Extra) -> None:
        super().__init__(inner, horizon, extra)
        self._payoff = horizon.payoff
        self._interner = interners_by_endless(inner.exact, inner.players)(0)

    def spec(self, node: AugmentedNode) -> NodeSpec:
        original, left = node
        spec = self.original_spec(original)
        if left or not self.inner.is_step(original, spec):
            return spec
        payoff = self.inner.endless(original, spec) if self._payoff is None else self._payoff
        return self._interner.end(payoff)

    def expand(
        self, node: AugmentedNode, spec: NodeSpec, move_ids: Sequence[int] | None = None
    ) -> Edges[AugmentedNode]:
        original, left = node
        affines, targets = self.original_edges(original, move_ids)
        seen = self.inner.seen
        after = left - 1 if left and (seen(original) or self.inner.is_position(original)) else left
        return affines, [(target, left if seen(target) else after) for target in targets]

    def twin(self, node: AugmentedNode) -> AugmentedNode | None:
        other = self.inner.twin(node[0])
        return None if other is None else (other, node[1])

    def locate(
        self, game: Any, seen: Sequence[Any] = (), **context: Any
    ) -> tuple[AffineMap, AugmentedNode]:
        affine, node = super().locate(game, seen, **context)
        if seen and not node[1]:
            raise RulesError(f"Play ends at {show(self.state(node))}, since no step is left.")
        return affine, node
