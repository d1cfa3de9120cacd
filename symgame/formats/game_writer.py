"""The lines that describe a solved game, and the answers of any strategies given for it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from symgame.errors import FormatError
from symgame.formats.codec import encode, encode_number, to_json
from symgame.formats.records import refuse_twins
from symgame.graphs.arrays import Arrays
from symgame.graphs.model import Midway, Model, Node
from symgame.graphs.played import NeedsSeats, Played, player_at
from symgame.rules.menus import CHANCE, END, KIND_NAMES, Menu
from symgame.rules.positions import PLAIN, Link
from symgame.values.numbers import show

MIN_DETOURS = 20_000
DETOURS_PER_NODE = 3

# A node's menu, and each edge's link and target number; `None` for an edge that is not held.
Row = tuple[Menu, list[Link | None], list[int | None]]


class GameWriter:
    """Numbers the nodes of a game as it is before strategies play it and seats are told apart."""

    def __init__(self, arrays: Arrays, max_states: int) -> None:
        self._arrays = arrays
        self._played = played = arrays.model if isinstance(arrays.model, Played) else None
        self._seated = played is not None and played.is_seated
        self._model: Model = arrays.model
        self._numbers = arrays.index
        self._menus: dict[Node, Menu] = {}
        self._edges: dict[Node, dict[int, tuple[Link, Node]]] = {}
        self._answers: dict[tuple[Node, int | None], Menu] = {}
        if played is not None:
            self._model = played.inner.inner if self._seated else played.inner  # type: ignore[attr-defined]
            room = max(MIN_DETOURS, DETOURS_PER_NODE * len(arrays))
            self._survey(played, min(room, max_states - len(arrays)))
            self._numbers = {node: number for number, node in enumerate(self._menus)}

    def header(self) -> dict[str, Any]:
        """Return the size of the game, and who follows a given strategy."""
        given: list[int] = []
        if self._played is not None:
            given = [player for player in (0, 1) if self._played.strategies[player] is not None]
        return {"nodes": len(self._numbers), "given": given, "seats": self._seated}

    def address(self, place: int) -> tuple[int, int]:
        """Return the number and the seat (0, or 1 for the other) of a solved node."""
        if self._played is None:
            return place, 0
        node = self._arrays.nodes[place]
        return self._numbers[self._plain(node)], int(self._seated and node[1] < 0)

    def _plain(self, node: Node) -> Node:
        return node[0] if self._seated else node

    def _survey(self, played: Played, room: int) -> None:
        """Note the solved nodes; and if there is room, how play goes on after any other move."""
        arrays, beyond = self._arrays, []
        for place, node in enumerate(arrays.nodes):
            menu = arrays.menu_of(place)
            edges = arrays.edges(place)
            found = [(arrays.links[arrays.link[e]], arrays.nodes[arrays.target[e]]) for e in edges]
            self._note(node, menu, found)
            for move, label in enumerate(menu.offered.labels if menu.offered else ()):
                if label not in menu.labels and menu.offered:
                    try:
                        (link,), (to,) = played.inner.expand(node, menu.offered, [move])
                    except Exception:
                        continue  # the rules need not work where nobody plays
                    self._edges[self._plain(node)][move] = link, self._plain(to)
                    beyond.append(to)
        detours: dict[Node, tuple[Menu, list[tuple[Link, Node]]]] = {}
        for node in beyond:
            if node not in arrays.index and node not in detours:
                try:
                    menu = played.menu(node)
                    if len(detours) >= room or len(menu.labels) > room:
                        return
                    links, targets = ((), ()) if menu.kind == END else played.expand(node, menu)
                except (Exception, NeedsSeats):
                    continue  # nor need the strategy
                detours[node] = menu, list(zip(links, targets, strict=True))
                beyond += targets
        for node, (menu, found) in detours.items():
            self._note(node, menu, found)

    def _note(self, node: Node, menu: Menu, found: list[tuple[Link, Node]]) -> None:
        plain, offered = self._plain(node), menu.offered or menu
        self._menus[plain] = offered
        edges = self._edges.setdefault(plain, {})
        for place, (link, to) in zip(_places(menu), found, strict=True):
            edges[place] = link, self._plain(to)
        if menu.offered is not None:
            player = player_at(offered.kind, node[1]) if self._seated else None
            self._answers[plain, player] = menu

    def _rows(self) -> Iterator[tuple[Node, Row]]:
        arrays = self._arrays
        if self._played is None:
            first, link, target = arrays.first.data, arrays.link.data, arrays.target.data
            for place, node in enumerate(arrays.nodes):
                out = slice(first[place], first[place + 1])
                links: list[Link | None] = [arrays.links[number] for number in link[out]]
                yield node, (arrays.menu_of(place), links, list(target[out]))
        for node, menu in self._menus.items():
            edges = [self._edges[node].get(place) for place in range(len(menu.labels))]
            targets = [edge and self._numbers.get(edge[1]) for edge in edges]
            yield node, (menu, [edge and edge[0] for edge in edges], targets)

    def records(self) -> Iterator[Any]:
        """Yield the lines; each state, menu and link comes before the first node that has it."""
        model = self._model
        states: dict[Any, int] = {}
        texts: set[str] = set()
        menus: dict[Menu, int] = {}
        links: dict[Link | None, int] = {PLAIN: 0, None: 0}
        for node, (menu, out, targets) in self._rows():
            state, seen, key = model.state(node), model.seen(node), model.name(node)
            if (number := _number_of(state, states)) is None:
                data = encode(state)
                if (text := to_json(data)) in texts:
                    raise refuse_twins(state)
                texts.add(text)
                number = states[state] = len(states)
                yield ["state", data]
            if menu not in menus:
                menus[menu] = len(menus)
                yield _menu_record(menu)
            for link in out:
                if link is not PLAIN and link is not None and link not in links:
                    links[link] = len(links) - 1
                    yield ["link", *map(encode_number, link)]
            numbers = [0 if link is PLAIN else links[link] for link in out]
            record = ["node", number, encode(seen), menus[menu], targets, numbers]
            usual = type(key) is Midway and key == Midway(state, seen) if seen else key == state
            yield record if usual else [*record, encode(key)]
        for (node, player), menu in self._answers.items():
            chances = list(map(encode_number, menu.chances))
            yield ["answer", self._numbers[node], player, _places(menu), chances]


def _number_of(state: Any, states: dict[Any, int]) -> int | None:
    try:
        return states.get(state)
    except TypeError:  # a hand-built state may be anything
        raise FormatError(
            f"{show(state)}, of type {type(state).__name__}, can change, so it cannot be saved.",
            "Use a tuple for a list, a frozenset for a set, and frozen=True for a dataclass.",
        ) from None


def _places(menu: Menu) -> list[int]:
    """Return where a menu's edges stand among those that the rules offer."""
    if menu.offered is None:
        return list(range(len(menu.labels)))
    kept = set(menu.labels)
    return [place for place, label in enumerate(menu.offered.labels) if label in kept]


def _menu_record(menu: Menu) -> list[Any]:
    record = ["menu", KIND_NAMES[menu.kind], encode_number(menu.endless)]
    if menu.kind == END:
        return [*record, encode_number(menu.payoff)]
    chances = [list(map(encode_number, menu.chances))] if menu.kind == CHANCE else []
    return [*record, encode(menu.labels), *chances]
