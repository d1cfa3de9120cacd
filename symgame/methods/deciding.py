"""Finding a decision in a solved game, even one that comes from a transform of that game."""

from __future__ import annotations

from typing import Any

from symgame.errors import StrategyError
from symgame.models.model import Model, Node, Transformed
from symgame.models.played import player_at
from symgame.models.transformed import strip_transforms
from symgame.rules.specs import MAX, MIN, Aim
from symgame.rules.strategies import Decision


class _Original(Decision):
    """A decision of a transformed game, as the original game has it."""

    __slots__ = ("_outer", "_swapped")

    def __init__(self, outer: Decision, state: Any, swapped: bool, by: Aim | None) -> None:
        super().__init__(state, outer.seen, outer.options, 0, by)
        self._outer, self._swapped = outer, swapped

    @property
    def player(self) -> int:
        return self._outer.player ^ self._swapped


def as_posed_in(start: Any, decision: Decision) -> Decision:
    """Return a decision as the game whose first state is `start` has it."""
    if not isinstance(decision.state, Transformed) and not isinstance(start, Transformed):
        return decision
    state, spare, missing = strip_transforms(decision.state, start)
    for layer in missing:
        name, keyword = layer._transform.name, layer._transform.keyword
        raise StrategyError(
            f"The strategy is for a game made by {name}, and {decision} has no {keyword}.",
            f"Play it in a game made by {name} too; for the plain total, use lambda t: t."
            if keyword == "total"
            else f"Play it in a game made by {name} too.",
        )
    swapped = sum(layer._transform.swaps_players for layer in spare) % 2 == 1
    by = decision._by
    if by and sum(layer._transform.changes_seats(layer._extra) for layer in spare) % 2 != swapped:
        by = MIN if by is MAX else MAX
    return _Original(decision, state, swapped, by)


def node_of(model: Model[Node], decision: Decision) -> Node:
    """Return a decision's node; where each seat has its own, that of the decision's player."""
    node = model.locate(decision.state, decision.seen)[1]
    twin = model.twin(node)
    if twin is not None and player_at(model.spec(node).owner, 1) != decision.player:
        return twin
    return node
