"""Reading the game in a solution's file as a `Model`, checking every line.

The file's tags are older than the code's names: a "menu" is a `NodeSpec`, a "link" an `AffineMap`.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import networkx as nx

from symgame.distributions.outcomes import check_sum, read_weight
from symgame.errors import FormatError, RulesError, StrategyError
from symgame.exploring.sparse_game import SparseGame
from symgame.formats.numerals import read_rational
from symgame.formats.saved.codec import decode, decode_amount, decode_number, encode, players_in
from symgame.formats.saved.envelope import RecordReader, misplaced, pick
from symgame.formats.saved.loaded_types import saved_position
from symgame.models.graph_model import GraphModel
from symgame.models.model import Edges, Midway, Model, Node, layers, some_edges
from symgame.models.played import Played, Seated
from symgame.models.transformed import with_plain
from symgame.numbers.reading import Number, is_infinite, show, to_sympy
from symgame.rules.offers import interners_by_endless
from symgame.rules.payoffs import rotation
from symgame.rules.positions import IDENTITY, Affine, AffineMap, Expression, Position
from symgame.rules.secrecy import from_pairs, revelation, with_audience
from symgame.rules.specs import CHANCE, CHOICE, MIN, NodeSpec, read_aim
from symgame.rules.strategies import Decision

_BEYOND = "A loaded solution knows only what its file holds. Solve the game itself to go beyond it."


class _Row(NamedTuple):
    state: Any
    seen: tuple[Any, ...]
    spec: NodeSpec
    affines: list[AffineMap]
    targets: list[int | None]


class SavedModel(GraphModel):
    """A file's nodes, under the keys that `explore` would give them, so look-ups work the same."""

    def __init__(self, records: RecordReader) -> None:
        self.exact = records.header["numbers"] != "float"
        self.graph: dict[Node, _Row] = {}
        self.keys: list[Node] = []
        self.players = players_in(records.header)
        self._interner = interners_by_endless(self.exact, self.players)
        self._answers: dict[tuple[Decision, int | None], dict[Any, Any]] = {}
        self._rules: dict[tuple[str, frozenset[str]], Any] = {}
        match records.header:
            case {"given": [] as given, "seats": bool(seats)} if self.players or not seats:
                pass
            case {"given": [0, 1] as given, "seats": bool(seats)}:
                pass
            case {"given": [1] as given, "seats": True as seats}:
                pass
            case _:
                raise FormatError("The header does not say who follows a given strategy.")
        self._given, self._seats = given, seats
        self._read_game(records)
        self.start = self.keys[0]

    def _read_game(self, records: RecordReader) -> None:
        states: list[Any] = []
        specs: list[NodeSpec] = []
        affines, size = [IDENTITY], records.nodes
        for record in records.game():
            match record:
                case ["node", state, list(seen), spec, list(targets), list(out), *key]:
                    row = _Row(
                        pick(states, state, "state"),
                        decode(seen),
                        pick(specs, spec, "menu"),
                        [pick(affines, affine, "link") for affine in out],
                        targets,
                    )
                    if not len(targets) == len(out) == len(row.spec.labels) or len(key) > 1:
                        raise FormatError("The node's edges are not those of its menu.")
                    for to in targets:
                        if (type(to) is not int or not 0 <= to < size) and to is not None:
                            raise FormatError(f"There is no node number {show(to, 60)}.")
                    self._add(decode(key[0]) if key else _usual_key(row), row, size)
                case ["state", data]:
                    states.append(decode(data))
                    if isinstance(state := layers(states[-1])[1], Position):
                        rule = state._rule
                        self._rules[rule.name, frozenset((*rule.parameters, *rule.defaults))] = rule
                case ["menu", kind, endless, *rest]:
                    specs.append(self._read_spec(kind, decode_amount(endless, self.players), rest))
                case ["link", reward, factor]:
                    affine = (
                        decode_amount(reward, self.players),
                        decode_amount(factor, self.players),
                    )
                    if affine[1] == 0 or any(map(is_infinite, affine)):
                        raise FormatError("A reward and a factor are finite, and no factor is 0.")
                    affines.append(self._interner(0).affine(affine))
                case ["answer", node, None | int() as player, list(move_indices), list(chances)]:
                    self._read_answer(pick(self.keys, node, "node"), player, move_indices, chances)
                case _:
                    raise misplaced(record)
        records.require_nodes(len(self.keys))

    def _add(self, key: Node, row: _Row, size: int) -> None:
        if len(self.keys) == size:
            raise FormatError(f"The file has more nodes than the {size:,} that its header says.")
        if key is None or self.graph.setdefault(key, row) is not row:
            raise FormatError(f"The node {show(key)} comes twice, or has no name.")
        self.keys.append(key)

    def _read_spec(self, kind: Any, endless: Number, rest: list[Any]) -> NodeSpec:
        interner = self._interner(endless)
        match kind, rest:
            case "failed", []:
                return interner.failed
            case "secret", [str(seen_by), "together", [_, *_] as pairs]:
                return from_pairs(interner, decode(pairs), seen_by)
            case "secret", [str(seen_by), "reveal", [value]]:
                return revelation(interner, decode(value), seen_by)
            case "secret", [str(seen_by), "chance" | "max" | "min" as plain, *offer]:
                offer += [int(seen_by == MIN)] * (bool(self.players) and plain != "chance")
                return with_audience(interner, self._read_spec(plain, endless, offer), seen_by)
            case "end", [payoff]:
                return interner.end(decode_amount(payoff, self.players))
            case "chance", [list(outcomes), list(chances)]:
                return interner.intern(CHANCE, decode(outcomes), _chances(chances, len(outcomes)))
            case "chance", [list(outcomes), list(chances), "unordered"]:
                spec = self._read_spec(kind, endless, [outcomes, chances])
                spec.unordered = all(isinstance(outcome, tuple) for outcome in spec.labels)
                return spec
            case "sum", ["whole" | "inner" as part, [_, *_] as terms]:
                return interner.sum(len(terms), part == "inner")
            case "sum", ["whole" | "inner" as part, [_, *_] as terms, list(chances)]:
                return interner.sum(len(terms), part == "inner", _chances(chances, len(terms)))
            case "max" | "min", ["inner", [_, *_] as moves]:
                return interner.extreme(read_aim(kind), range(len(moves)), True, None)
            case "max" | "min", ["inner", [_, *_] as moves, str(scale)] if read_rational(scale) > 0:
                return interner.extreme(read_aim(kind), decode(moves), True, decode_number(scale))
            case "max" | "min", [[_, *_] as moves, *by] if len(by) == bool(self.players):
                if len(set(decode(moves))) == len(moves):
                    owner = read_aim(by[0] if by else kind, self.players)
                    return interner.intern(CHOICE, decode(moves), owner=owner)
        raise misplaced(["menu", kind, *rest])

    def _read_answer(
        self, node: Node, player: Any, move_indices: list[Any], chances: list[Any]
    ) -> None:
        labels = self.spec(node).labels
        moves = dict.fromkeys(pick(labels, index, "move") for index in move_indices)
        answer = zip(moves, map(to_sympy, _chances(chances, len(moves))), strict=True)
        self._answers[self._decision(node), player] = dict(answer)

    def _decision(self, node: Node) -> Decision:
        return Decision(self.state(node), self.seen(node), self.spec(node).labels, 0)

    def played(self) -> Model:
        """Return the model that was solved, in which any given strategies make their choices."""
        if not self._given:
            return Seated(self) if self._seats else self
        strategy = self._answer
        players = (strategy if 0 in self._given else None, strategy)
        return Played(Seated(self) if self._seats else self, players)

    def solved_node(self, game: SparseGame, number: Any, seat: Any) -> int:
        """Return the node of `played()`'s game that a line means, by `GameWriter.address`."""
        node, seats = pick(self.keys, number, "node"), (self.players or 2) if self._seats else 1
        if type(seat) is int and 0 <= seat < seats:
            turn = rotation(seats, seat) if self.players else 1 - 2 * seat
            if (index := game.index.get((node, turn) if self._seats else node)) is not None:
                return index
        raise FormatError(f"Play never comes to node {number} from this seat.")

    def _answer(self, decision: Decision) -> dict[Any, Any]:
        player = decision.player if self._seats else None
        known = decision
        if (known, player) not in self._answers:
            known = self._decision(self.locate(decision.state, decision.seen)[1])
        if (known, player) not in self._answers:
            raise StrategyError(f"The file does not say what is played at {decision}.", _BEYOND)
        return dict(self._answers[known, player])

    def spec(self, node: Node) -> NodeSpec:
        return self.graph[node].spec

    def expand(self, node: Node, spec: NodeSpec, move_ids: Sequence[int] | None = None) -> Edges:
        row, keys = self.graph[node], self.keys
        affines, targets = some_edges((row.affines, row.targets), move_ids)
        if None in targets:
            label = next(
                row.spec.labels[i]
                for i in move_ids or range(len(affines))
                if row.targets[i] is None
            )
            raise RulesError(
                f"The file does not say what follows {show(label)} at {self.describe(node)}.",
                _BEYOND,
            )
        return affines, [keys[to] for to in targets]  # type: ignore[index]

    def state(self, node: Node) -> Any:
        return self.graph[node].state

    def seen(self, node: Node) -> tuple[Any, ...]:
        return self.graph[node].seen

    def locate(self, game: Any, seen: Sequence[Any] = (), **context: Any) -> tuple[AffineMap, Node]:
        with suppress(FormatError):  # what cannot be saved is not in the file
            plain = layers(game)[1]
            if isinstance(plain, Expression):
                affine, position = plain._parts()
                position = self._as_loaded(position)
                plain = position if affine == IDENTITY else Affine(affine, position)
            elif not isinstance(plain, nx.Graph):  # which stands for its start
                plain = _as_loaded(plain)
            affine, node, _ = self._search(with_plain(game, plain), self.read_seen(seen), context)
            if node is not None:
                return affine, node
        raise RulesError(f"The file has no position {Decision(game, seen, (), 0)}.", _BEYOND)

    def read_seen(self, seen: Sequence[Any]) -> tuple[Any, ...]:
        found = super().read_seen(seen)
        with suppress(FormatError):  # what cannot be saved is not in the file
            found = _as_loaded(found)
        return found

    def _as_loaded(self, position: Position) -> Position:
        """Return a position as the file has it, whatever the order of its arguments now."""
        rule = position._rule
        settings = rule.fill(position._settings, self.settings(self.start))
        arguments = Position(rule, position._state, settings)._arguments()
        saved = self._rules.get((rule.name, frozenset(arguments)))
        if saved is None:
            return position
        state, chosen = (
            {name: _as_loaded(arguments[name]) for name in names}
            for names in (saved.parameters, saved.defaults)
        )
        return saved_position(rule.name, state, chosen, saved.players)


def _as_loaded(value: Any) -> Any:
    """Return a value as it would be loaded, since a user's class may hash in its own way."""
    return decode(encode(value))


def _usual_key(row: _Row) -> Node:
    return Midway(row.state, row.seen) if row.seen else row.state


def _chances(items: list[Any], count: int) -> tuple[Number, ...]:
    chances = tuple(read_weight(decode_number(item)) for item in items)
    if len(chances) != count or 0 in chances:
        raise FormatError("Each outcome or move needs one chance, which is not 0.")
    check_sum(chances, "If they were rounded, write fractions such as 1/3.")
    return chances
