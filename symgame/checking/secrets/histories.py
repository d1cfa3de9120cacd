"""The checker's own account of who sees what, and of where subgames begin.

It takes the manual at its word: all histories with the same public record are moved on together,
and each carries what both players have seen of it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import gmpy2

from symgame.checking.exact import fails
from symgame.models.model import Model, Node, changes_seats
from symgame.numbers.reading import Number, is_symbolic, to_mpq
from symgame.rules.specs import (
    BOTH,
    CHANCE,
    END,
    HIGH,
    MAX,
    MIN,
    NATURE,
    NOBODY,
    REVEAL,
    WITH_SECRETS,
    NodeSpec,
    require_kind,
)

# A player's view at their last decision and the index of their move there, if they have made one.
Last: TypeAlias = tuple[int, int] | None


class Past(NamedTuple):
    """What a history has behind it. The first of each pair is the player who is MAX at the root."""

    views: tuple[int, ...]
    lasts: tuple[Last, ...]
    reward: Any
    factor: Any


# By node and by whether the seats have changed, the chance of each past.
Group: TypeAlias = dict[tuple[Node, bool], dict[Past, Any]]


def exactly(number: Number) -> Any:
    """Return a number in the form that the checker computes with."""
    return number if type(number) is int or is_symbolic(number) else to_mpq(number)


class SubgameTree:
    """All play from a node that both players know, until it ends or they know a node again."""

    def __init__(self, model: Model, root: Node, limit: int) -> None:
        self._model, self._root, self._room = model, root, limit
        self._rows: dict[Node, tuple[NodeSpec, list[tuple[Any, Any, Node]]]] = {}
        self._views: dict[tuple[int, Any], int] = {}
        self.seen = [model.seen(root)] * 2  # by view
        # Of each player: by view, the options and the last move before them, in order of play.
        self.choices: tuple[dict[int, tuple[tuple[Any, ...], Last]], ...] = {}, {}
        # Each player, view and last move of the other's with which a choice is met, in order.
        self.meetings: dict[tuple[int, int, Last], None] = {}
        self.leaves: list[tuple[Past, Any, Node]] = []
        start: Group = {(root, False): {Past((0, 1), (None, None), 0, 1): gmpy2.mpq(1)}}
        self.has_secrets = self._row(root)[0].seen_by is not BOTH
        pending = list(self._step(start).values())
        while pending:
            if self.has_secrets:
                pending += self._until_public(pending.pop())
            else:
                self._leave(pending.pop())

    def _row(self, node: Node) -> tuple[NodeSpec, list[tuple[Any, Any, Node]]]:
        if node not in self._rows:
            spec = self._model.spec(node)
            require_kind(spec, "verify", WITH_SECRETS)
            edges = zip(*self._model.expand(node, spec), strict=True) if spec.kind != END else ()
            self._rows[node] = spec, [(exactly(a), exactly(b), to) for (a, b), to in edges]
        return self._rows[node]

    def _leave(self, group: Group) -> None:
        for (node, _), pasts in group.items():
            self.leaves += [(past, chance, node) for past, chance in pasts.items()]

    def _is_unseen(self, node: Node) -> bool:
        spec, edges = self._row(node)
        if spec.kind == CHANCE and spec.labels == ((),):  # a bare `return` is no event
            return not self._model.seen(node) and not self._model.seen(edges[0][2])
        return spec.seen_by is not BOTH

    def _until_public(self, moving: Group) -> list[Group]:
        """Move histories with one public record on, and return them by their next public event."""
        calls: Group = {}
        held: Group = {}
        while moving or calls:
            if not moving:
                if len(calls) == 1 and not held:
                    self._leave(calls)
                    return []
                ahead = set() if held else self._within_reach(calls)
                entering = [key for key in calls if key not in ahead] or list(calls)
                inside = {key: calls.pop(key) for key in entering}
            else:
                inside = {}
                for key, pasts in moving.items():
                    if self._row(key[0])[0].kind == END:
                        self._leave({key: pasts})
                    else:
                        _merge(inside if self._model.seen(key[0]) else calls, key, pasts)
            for key in [key for key in inside if not self._is_unseen(key[0])]:
                _merge(held, key, inside.pop(key))
            moving = self._step(inside).get(None, {})
        return list(self._step(held).values())

    def _within_reach(self, calls: Group) -> set[tuple[Node, bool]]:
        """Return all that some calls lead to before any public event."""
        found: set[tuple[Node, bool]] = set()
        for node, swapped in (pending := list(calls)):
            for _, factor, to in self._row(node)[1] if self._is_unseen(node) else ():
                if (key := (to, swapped != changes_seats(factor))) not in found:
                    found.add(key)
                    pending.append(key)
        return found

    def _step(self, group: Group) -> dict[Any, Group]:
        """Take every edge, and return the histories by what both players saw, if anything."""
        after: dict[Any, Group] = defaultdict(dict)
        spellings: dict[Any, Any] = {}
        # Histories in the root's seat come first, and so give a pair its spelling in `seen`.
        for (node, swapped), pasts in sorted(group.items(), key=lambda item: item[0][1]):
            spec, edges = self._row(node)
            choices = spec.sides or ((spec,) if spec.owner != NATURE else ())
            players = [int(swapped == (choice.owner == HIGH)) for choice in choices]
            for past, (player, choice) in product(pasts, zip(players, choices, strict=True)):
                self.meetings[player, past.views[player], past.lasts[1 - player]] = None
                offer = choice.labels, past.lasts[player]
                if self.choices[player].setdefault(past.views[player], offer) != offer:
                    raise fails(self._model, node, "offers what its chooser could not know")
            self._room -= len(pasts)
            if self._room < 0:
                raise fails(self._model, self._root, "has more histories than were solved")
            public, moves = not self._is_unseen(node), _indices(choices)
            for i, (label, (reward, factor, to)) in enumerate(zip(spec.labels, edges, strict=True)):
                events = _sightings(spec, label, players, swapped, public)
                into = after[events[0] if public else None]
                key, made = (to, swapped != changes_seats(factor)), next(moves, ())
                for past, chance in pasts.items():
                    lasts, views = list(past.lasts), list(past.views)
                    for player, move_index in zip(players, made, strict=True):
                        lasts[player] = past.views[player], move_index
                    for player, event in enumerate(events if self.has_secrets else ()):
                        if event:
                            shown = spellings.setdefault(event, label) if public else event[2]
                            views[player] = self._see(views[player], event, shown)
                    total = past.reward + past.factor * reward, past.factor * factor
                    share = chance * exactly(spec.chances[i]) if spec.chances else chance
                    _merge(into, key, {Past(tuple(views), tuple(lasts), *total): share})
        return after

    def _see(self, view: int, event: Any, shown: Any) -> int:
        if (view, event) not in self._views:
            self._views[view, event] = len(self.seen)
            self.seen.append((*self.seen[view], shown))
        return self._views[view, event]


def _indices(choices: tuple[NodeSpec, ...]) -> Iterator[tuple[int, ...]]:
    return product(*(range(len(choice.labels)) for choice in choices))


def _sightings(
    spec: NodeSpec, label: Any, players: list[int], swapped: bool, public: bool
) -> list[Any]:
    """Return what each player sees of an edge: who acted, whether openly, and with what result."""
    if spec.sides:
        moves = dict(zip(players, label, strict=True))
        if public:
            return [("both", True, (moves[0], moves[1]))] * 2
        return [(player, False, moves[player]) for player in (0, 1)]
    event = (players[0] if players else "told" if spec.kind == REVEAL else "chance", public, label)
    if public or spec.seen_by in (BOTH, NOBODY):
        return [event if public else None] * 2
    return [event if spec.seen_by is (MAX if p == swapped else MIN) else None for p in (0, 1)]


def _merge(group: Group, key: tuple[Node, bool], pasts: dict[Past, Any]) -> None:
    known = group.setdefault(key, pasts)
    if known is not pasts:
        for past, chance in pasts.items():
            known[past] = known.get(past, 0) + chance
