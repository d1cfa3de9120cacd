"""The lines that describe a solved game, and the answers of any strategies given for it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, cast

from symgame.errors import FormatError
from symgame.exploring.sparse_game import SparseGame
from symgame.formats.saved.codec import encode, encode_amount, encode_number, to_json
from symgame.formats.saved.envelope import framed, refuse_twins
from symgame.models.model import Midway, Model, Node, SeatedNode
from symgame.models.played import NeedsSeats, Played, Seated, player_at
from symgame.numbers.reading import show
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import (
    CHANCE,
    END,
    FAILED,
    HIGH,
    PLAYER,
    SECRET_KINDS,
    SECRET_ROLL,
    NodeSpec,
)

MIN_DETOURS = 20_000
DETOURS_PER_NODE = 3

# A node's spec, and each edge's affine map and target number; `None` for an edge that is not held.
Row = tuple[NodeSpec, list[AffineMap | None], list[int | None]]


class GameWriter:
    """Numbers a game's nodes and yields its lines.

    If strategies were given, the game is written without them and their moves follow as "answer"
    lines. Nodes that only other moves reach, the detours, are included if they are few enough.
    """

    def __init__(self, game: SparseGame) -> None:
        self._solved = game
        if game.evidence is not None:  # loading conditions it again, and `verify()` proves that
            game = game.evidence.prior
        self._game = game
        model = Played(game.model, (None, None)) if isinstance(game.model, Seated) else game.model
        self._played = played = model if isinstance(model, Played) else None
        self._seated = played is not None and played.is_seated
        self._model: Model = game.model
        self._numbers = game.index
        self._specs: dict[Node, NodeSpec] = {}
        self._edges: dict[Node, dict[int, tuple[AffineMap, Node]]] = {}
        self._answers: dict[tuple[Node, int | None], NodeSpec] = {}
        if played is not None:
            self._model = played.inner.inner if self._seated else played.inner  # type: ignore[attr-defined]
            room = max(MIN_DETOURS, DETOURS_PER_NODE * len(game))
            self._collect(played, min(room, game.options.max_states - len(game)))
            self._numbers = {node: number for number, node in enumerate(self._specs)}

    def lines(
        self, holds: str, values: Iterable[Any], numbers: str | None = None, **more: Any
    ) -> Iterator[str]:
        """Return a whole file: this game, and then the lines of its `values`.

        `numbers` is their kind, by default that of the rules. `more` goes into the header.
        """
        model, strategies = self._model, self._played.strategies if self._played else ()
        header = {
            "holds": holds,
            "numbers": numbers or ("exact" if model.exact else "float"),
            "nodes": len(self._numbers),
            "given": [player for player, given in enumerate(strategies) if given is not None],
            "seats": self._seated,
            **({"players": model.players} if model.players else {}),
        }
        return framed(header | more, self._records(), values)

    def address(self, node_id: int) -> tuple[int, int]:
        """Return the number and the seat of a solved node: which player is its call's first."""
        if self._played is None and self._solved is self._game:
            return node_id, 0
        node, first = self._solved.nodes[node_id], PLAYER if self._model.players else HIGH
        return self._numbers[self._plain(node)], player_at(first, node[1]) if self._seated else 0

    def _plain(self, node: Node) -> Node:
        return cast(SeatedNode, node)[0] if self._seated else node

    def _collect(self, played: Played, room: int) -> None:
        """Note the solved nodes; and if there is room, how play goes on after any other move."""
        game, beyond = self._game, []
        for node_id, node in enumerate(game.nodes):
            spec = game.spec_of(node_id)
            edges = game.edges(node_id)
            found = [(game.affines[game.affine[e]], game.nodes[game.indices[e]]) for e in edges]
            self._note(node, spec, found)
            for move, label in enumerate(spec.offered.labels if spec.offered else ()):
                if label not in spec.labels and spec.offered:
                    try:
                        (affine,), (to,) = played.inner.expand(node, spec.offered, [move])
                    except Exception:
                        continue  # the rules need not work where nobody plays
                    self._edges[self._plain(node)][move] = affine, self._plain(to)
                    beyond.append(to)
        detours: dict[Node, tuple[NodeSpec, list[tuple[AffineMap, Node]]]] = {}
        for node in beyond:
            if node not in game.index and node not in detours:
                try:
                    spec = played.spec(node)
                    if len(detours) >= room or len(spec.labels) > room:
                        return
                    affines, targets = ((), ()) if spec.kind == END else played.expand(node, spec)
                except (Exception, NeedsSeats):
                    continue  # nor need the strategy
                detours[node] = spec, list(zip(affines, targets, strict=True))
                beyond += targets
        for node, (spec, found) in detours.items():
            self._note(node, spec, found)

    def _note(self, node: Node, spec: NodeSpec, found: list[tuple[AffineMap, Node]]) -> None:
        plain, offered = self._plain(node), spec.offered or spec
        self._specs[plain] = offered
        edges = self._edges.setdefault(plain, {})
        for move_index, (affine, to) in zip(_move_indices(spec), found, strict=True):
            edges[move_index] = affine, self._plain(to)
        if spec.offered is not None:
            player = player_at(offered.owner, cast(SeatedNode, node)[1]) if self._seated else None
            self._answers[plain, player] = spec

    def _rows(self) -> Iterator[tuple[Node, Row]]:
        game = self._game
        if self._played is None:
            first, affine, target = game.indptr.data, game.affine.data, game.indices.data
            for node_id, node in enumerate(game.nodes):
                out = slice(first[node_id], first[node_id + 1])
                affines: list[AffineMap | None] = [game.affines[number] for number in affine[out]]
                yield node, (game.spec_of(node_id), affines, list(target[out]))
        for node, spec in self._specs.items():
            edges = [self._edges[node].get(index) for index in range(len(spec.labels))]
            targets = [edge and self._numbers.get(edge[1]) for edge in edges]
            yield node, (spec, [edge and edge[0] for edge in edges], targets)

    def _records(self) -> Iterator[Any]:
        """Yield the lines; each state, spec and affine map comes before its first use."""
        model = self._model
        states: dict[Any, int] = {}
        texts: set[str] = set()
        begun: set[int] = set()  # the states whose call has its first node
        specs: dict[NodeSpec, int] = {}
        affines: dict[AffineMap | None, int] = {IDENTITY: 0, None: 0}
        for node, (spec, out, targets) in self._rows():
            state, seen, key = model.state(node), model.seen(node), model.name(node)
            if (number := _number_of(state, states)) is None:
                data = encode(state)
                if (text := to_json(data)) in texts:
                    raise refuse_twins(state)
                texts.add(text)
                number = states[state] = len(states)
                yield ["state", data]
            if spec not in specs:
                specs[spec] = len(specs)
                yield _spec_record(spec)
            for affine in out:
                if affine is not IDENTITY and affine is not None and affine not in affines:
                    affines[affine] = len(affines) - 1
                    yield ["link", *map(encode_amount, affine)]
            numbers = [0 if affine is IDENTITY else affines[affine] for affine in out]
            record = ["node", number, encode(seen), specs[spec], targets, numbers]
            usual = type(key) is Midway and key == Midway(state, seen) if seen else key == state
            if usual and not seen:
                if number in begun:
                    raise refuse_twins(state)
                begun.add(number)
            yield record if usual else [*record, encode(key)]
        for (node, player), spec in self._answers.items():
            chances = list(map(encode_number, spec.chances))
            yield ["answer", self._numbers[node], player, _move_indices(spec), chances]


def _number_of(state: Any, states: dict[Any, int]) -> int | None:
    try:
        return states.get(state)
    except TypeError:  # a hand-built state may be anything
        raise FormatError(
            f"{show(state)}, of type {type(state).__name__}, can change, so it cannot be saved.",
            "Use a tuple for a list, a frozenset for a set, and frozen=True for a dataclass.",
        ) from None


def _move_indices(spec: NodeSpec) -> list[int]:
    """Return where a spec's edges stand among those that the rules offer."""
    if spec.offered is None:
        return list(range(len(spec.labels)))
    kept = set(spec.labels)
    return [move_index for move_index, label in enumerate(spec.offered.labels) if label in kept]


def _spec_record(spec: NodeSpec) -> list[Any]:
    endless = encode_amount(spec.endless)
    if spec.kind == FAILED:
        return ["menu", "failed", endless]
    unordered = ["unordered"] * spec.unordered
    if spec.kind in SECRET_KINDS:
        chances = [list(map(encode_number, spec.chances))] if spec.kind == SECRET_ROLL else []
        seen = [str(spec.seen_by), spec.name, encode(spec.labels), *chances, *unordered]
        return ["menu", "secret", endless, *seen]
    record = ["menu", spec.name, endless]
    if spec.kind == END:
        return [*record, encode_amount(spec.payoff)]
    if spec.is_sum or spec.inner:
        record += ["inner" if spec.inner else "whole", list(spec.labels)]
        if spec.kind == CHANCE:
            return [*record, list(map(encode_number, spec.chances))]
        return [*record, encode_number(spec.scale)] if spec.is_decision else record
    chances = [list(map(encode_number, spec.chances))] if spec.kind == CHANCE else []
    chooser = [spec.owner - PLAYER] * (spec.owner >= PLAYER)
    return [*record, encode(spec.labels), *chances, *unordered, *chooser]
