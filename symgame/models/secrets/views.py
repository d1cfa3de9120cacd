"""Each side's view of a subgame: the events that it has seen since the root, in order.

The histories that give a chooser one view are an information set. Since a view holds its side's own
moves, the game has perfect recall.
"""

from __future__ import annotations

from typing import Any

from symgame.errors import RulesError
from symgame.models.model import Model, Node
from symgame.models.played import player_at
from symgame.models.secrets.records import Event, Records
from symgame.numbers.reading import show
from symgame.rules.specs import MAX, MIN, NATURE, NodeSpec
from symgame.rules.strategies import Decision
from symgame.runtime.options import Options


class Views(Records):
    """Numbers the views of all subgames of a model."""

    def __init__(self, model: Model, options: Options) -> None:
        super().__init__(model, options)
        self.seen: list[tuple[Any, ...]] = []  # of each view, as a `Decision` has it
        self._origins: list[tuple[Node, int]] = []  # its root and its side
        self._views: dict[tuple[int, Any], int] = {}
        self._offers: dict[int, tuple[tuple[Any, ...], int]] = {}
        self._deciders: dict[tuple[Any, ...], int] = {}

    def at_root(self, root: Node) -> tuple[int, int]:
        """Return both sides' views where a subgame begins."""
        first = self._views.setdefault((self.vertex(root), None), len(self.seen))
        if first == len(self.seen):
            self.seen += [self.model.seen(root)] * 2
            self._origins += [(root, 0), (root, 1)]
        return first, first + 1

    def extend(self, view: int, event: Event, label: Any) -> int:
        """Return the view that one more event gives."""
        longer = self._views.setdefault((view, event), len(self.seen))
        if longer == len(self.seen):
            self.seen.append((*self.seen[view], label))
            self._origins.append(self._origins[view])
        return longer

    def choosers(self, vertex: int) -> list[tuple[int, NodeSpec]]:
        """Return each side that chooses at a vertex, with its choice; MAX comes first."""
        spec = self.spec(vertex)
        choices = spec.sides or ([] if spec.owner == NATURE else [spec])
        return [(vertex & 1 ^ player_at(choice.owner, 1), choice) for choice in choices]

    def offer(self, view: int, options: tuple[Any, ...], vertex: int) -> None:
        """Note a choice, and refuse one that would give a secret away or hide a difference."""
        known = self._offers.get(view)
        if known is None:
            other = self._deciders.setdefault((self._origins[view], self.seen[view], options), view)
            if other != view:
                raise RulesError(
                    f"{self._who(view)} can tell {self._at(self._offers[other][1])} from "
                    f"{self._at(vertex)}, but a strategy could not: both have seen="
                    f"{show(self.seen[view])} and the same options.",
                    "The same value has come from different events, such as a roll and a move. "
                    "Give them different names.",
                )
            self._offers[view] = options, vertex
        elif known[0] != options:
            is_order = set(known[0]) == set(options)
            raise RulesError(
                f"{self._who(view)} has seen {show(self.seen[view])} in two histories whose "
                f"options differ: {show(list(known[0]))} at {self._at(known[1])}, "
                f"and {show(list(options))} at {self._at(vertex)}.",
                "Their order would give a secret away, so sort them."
                if is_order
                else "Offer the same options in both, or reveal what they depend on.",
            )

    def _who(self, view: int) -> str:
        root, side = self._origins[view]
        name = f"player {side}" if self.model.players else "MIN" if side else "MAX"
        return f"Since {show(self.model.state(root))}, {name}"

    def _at(self, vertex: int) -> str:
        return self.model.describe(self.node(vertex))

    def root(self, view: int) -> Node:
        """Return the node from which a view is counted."""
        return self._origins[view][0]

    def decision(self, view: int, player: int) -> Decision:
        """Return the decision that was offered at a view."""
        root, side = self._origins[view]
        options, by = self._offers[view][0], MIN if side else MAX
        return Decision(self.model.state(root), self.seen[view], options, player, by)
