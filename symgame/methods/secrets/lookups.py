"""Finding a decision of a game with secrets, from what its chooser has seen."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from symgame.errors import RulesError
from symgame.models.model import Node, sign_of
from symgame.models.played import read_player
from symgame.models.secrets.subgames import Subgames
from symgame.numbers.reading import show
from symgame.rules.positions import AffineMap
from symgame.rules.specs import BOTH, END, LOW, NATURE, NodeSpec, as_rolled

_LISTED = 4  # views that an error suggests


class InformationSet(NamedTuple):
    """An information set, by its index among a side's in a subgame."""

    root: Node
    side: int
    number: int
    seen: tuple[Any, ...]
    options: tuple[Any, ...]


class Finder:
    """`roots` are the nodes that play has been found to reach with no secret pending."""

    def __init__(
        self, subgames: Subgames, roots: Collection[Node], specs: Sequence[NodeSpec] = ()
    ) -> None:
        self._pools = [spec for spec in specs if spec.unordered]
        self._subgames, self._model = subgames, subgames.model
        self._secret = {node for node in subgames.passed() if node not in roots}

    def position(self, position: Any, context: dict[str, Any]) -> tuple[AffineMap, Node]:
        """Return the node of a position, unless to know it would be to know a secret."""
        affine, node = self._model.locate(position, **context)
        if node in self._secret:
            raise RulesError(
                f"Play reaches {self._model.describe(node)} only with a secret in it, "
                "so no player can know that it is there.",
                "Look up the last position known to both, with what the player has seen since. "
                "For the game in which both know all of it, solve that position itself.",
            )
        return affine, node

    def choices(self, root: Node, seen: tuple[Any, ...] | None = None) -> list[InformationSet]:
        """Return the choices in a subgame: all of them, or those with some `seen`."""
        spec = self._model.spec(root)
        if spec.seen_by is BOTH:  # which is so common that it pays to build no subgame
            own = self._model.seen(root)
            sides = spec.sides or ([] if spec.owner == NATURE else [spec])
            found = [InformationSet(root, int(x.owner == LOW), 0, own, x.labels) for x in sides]
            return found if seen in (None, own) else []
        subgame = self._subgames.subgame(root)
        views = subgame.by_seen if seen is None else {seen: subgame.by_seen.get(seen, [])}
        return [
            InformationSet(root, side, number, view, subgame.sets[side][number].options)
            for view, pairs in views.items()
            for side, number in pairs
        ]

    def root_after(self, node: Node, seen: Sequence[Any]) -> Node:
        """Return how far both players know play to have come, by what one saw since a position."""
        root, count = node, 0
        while count < len(seen) and self._model.spec(root).seen_by is BOTH:
            count += 1
            root = self._model.follow(node, seen[:count])
        return root

    def after(self, node: Node, seen: Sequence[Any]) -> list[InformationSet]:
        """Return the choices that follow what was seen since a position; there is at least one."""
        model, seen = self._model, self._model.read_seen(seen)
        root = self.root_after(node, seen)
        if found := self.choices(root, seen) or self.choices(root, as_rolled(seen, self._pools)):
            return found
        spec, advice = model.spec(root), "Nobody has a choice before play ends or goes on."
        if views := [*dict.fromkeys(choice.seen for choice in self.choices(root))]:
            views.sort(key=lambda view: -sum(a == b for a, b in zip(view, seen, strict=False)))
            listed = "; ".join(map(show, views[:_LISTED]))
            advice = f"Give just what one player has seen, in the same order, such as: {listed}."
        elif spec.labels == ((),):
            advice = f"Play goes on to {model.describe(model.expand(root, spec)[1][0])}."
        elif spec.kind != END and spec.seen_by is BOTH:
            advice = f"Give the next outcome too, one of {show(list(spec.labels))}."
        raise RulesError(f"No player has a choice at {_named(model.state(node), seen)}.", advice)

    def one(
        self, position: Any, seen: Sequence[Any], player: object, context: dict[str, Any]
    ) -> tuple[AffineMap, InformationSet]:
        """Return the one choice that a look-up means."""
        affine, node = self.position(position, context)
        found, where = self.after(node, seen), _named(self._model.state(node), tuple(seen))
        if player is not None:
            side = read_player(player) ^ (sign_of(affine[1]) < 0)
            found = [choice for choice in found if choice.side == side]
            if not found:
                raise RulesError(f"The choice at {where} is not player {player}'s.")
        if len({choice.side for choice in found}) > 1:
            raise RulesError(f"Both players have a choice at {where}.", "Pass player=0 or 1.")
        if len(found) > 1:
            raise RulesError(
                f"The player has {len(found)} different choices at {where}, with the options "
                f"{' and '.join(show(list(choice.options)) for choice in found)}.",
                "Pick one from decisions(), and give it to strategy.",
            )
        return affine, found[0]


def _named(state: Any, seen: tuple[Any, ...]) -> str:
    return f"{show(state, 400)} after {', '.join(map(show, seen))}" if seen else show(state, 400)
