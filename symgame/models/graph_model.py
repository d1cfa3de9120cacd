"""A networkx graph as a model. Nothing is trusted: anybody may have built or edited it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any

from symgame.distributions.outcomes import check_sum, read_outcome, read_weight
from symgame.errors import RulesError
from symgame.models.model import (
    Edges,
    Midway,
    Model,
    Node,
    OtherSeat,
    changes_seats,
    layers,
    some_edges,
)
from symgame.models.transformed import faces_other_seat, resolve_lookup, with_plain
from symgame.models.written import sum_of
from symgame.numbers.counts import read_whole
from symgame.numbers.frozen import is_hashable
from symgame.numbers.lookalikes import loosely
from symgame.numbers.reading import Number, canonical, is_infinite, is_symbolic, read_number, show
from symgame.rules.offers import interners_by_endless
from symgame.rules.payoffs import MAX_PLAYERS, read_payoffs, rotation
from symgame.rules.positions import IDENTITY, AffineMap, Expression, Position
from symgame.rules.secrecy import from_pairs, revelation, with_audience
from symgame.rules.specs import (
    BOTH,
    CHANCE,
    CHOICE,
    END,
    NAMES,
    REVEAL,
    SUM,
    TOGETHER,
    NodeSpec,
    read_aim,
)

_BY_NAME = {name: kind_and_owner for kind_and_owner, name in NAMES.items()}
_ATTRIBUTES = frozenset(
    [
        "kind",
        "state",
        "seen",
        "seen_by",
        "payoff",
        "endless",
        "probability",
        "reward",
        "factor",
        "order",
        "player",
        "steps",
    ]
)


@dataclass(frozen=True, slots=True)
class _Nowhere:
    """Where an edge of factor 0 leads: whatever follows is worth nothing."""

    source: Node
    move: Any


class GraphModel(Model):
    """The game that a `DiGraph` or a `MultiDiGraph` describes."""

    def __init__(self, graph: Any, exact: bool) -> None:
        if not graph.is_directed():
            raise RulesError(
                "A game's graph must be directed.", "Build a networkx DiGraph or MultiDiGraph."
            )
        start = graph.graph.get("start")
        if start not in graph:
            raise RulesError(
                "The graph has no start."
                if start is None
                else f"The graph's start, {show(start)}, is not one of its nodes.",
                "Set graph.graph['start'] to the first node.",
            )
        self.graph = graph
        self.start = start
        self.exact = exact
        if (players := graph.graph.get("players")) is not None:
            self.players = read_whole(players, "players", 1, MAX_PLAYERS)
        self._interner = interners_by_endless(exact, self.players)
        self._read: dict[Node, tuple[NodeSpec, list[AffineMap], list[Node]]] = {}

    def spec(self, node: Node) -> NodeSpec:
        if node not in self._read:
            self._read[node] = self._read_node(node)
        return self._read[node][0]

    def expand(self, node: Node, spec: NodeSpec, move_ids: Sequence[int] | None = None) -> Edges:
        self.spec(node)
        return some_edges(self._read[node][1:], move_ids)

    def _read_node(self, node: Node) -> tuple[NodeSpec, list[AffineMap], list[Node]]:
        if type(node) is _Nowhere:
            return self._interner(0).end(0), [], []
        data = self.graph.nodes[node]
        name = str(data.get("kind")).strip().lower()
        if name not in _BY_NAME:
            found = f"the kind {show(data['kind'])}" if "kind" in data else "no kind"
            raise RulesError(
                f"A node has {found}.", "Set kind to 'chance', 'max', 'min', 'sum' or 'end'."
            )
        interner = self._interner(self._amount(data.get("endless", 0), "For endless, a number"))
        (kind, owner), edges = _BY_NAME[name], self._edges(node)
        if self.players and type(node) is OtherSeat:
            raise RulesError(
                "A graph with players cannot be solved if it has a node for each seat.",
                "Give the strategies to solve or evaluate, with the rules themselves.",
            )
        if kind == CHOICE and self.players:
            owner = read_aim(data.get("player", 0) if name == "max" else name, self.players)
        if (kind == END) == bool(edges):
            raise RulesError(
                f"A node of kind {name!r} has {'' if edges else 'no '}edges out.",
                "Play stops at nodes of kind 'end', and only there.",
            )
        _refuse_misspelt(data, ("payoff", "endless", "seen_by", *["player"] * bool(self.players)))
        for _, _, edge in edges:
            _refuse_misspelt(edge, ("reward", "factor", *["steps"] * bool(self.players)))
        if kind == END and "value" in data and "payoff" not in data:
            raise RulesError("An end has a value, but no payoff.", "Name that attribute payoff.")
        if kind == END:
            return interner.end(self._amount(data.get("payoff", 0), "A payoff")), [], []
        chances = self._chances(edges) if kind == CHANCE else []
        if chances:
            edges = [edge for edge, chance in zip(edges, chances, strict=True) if chance != 0]
        labels = tuple(read_outcome(label) for label, _, _ in edges)
        if kind == CHOICE and len(set(labels)) < len(labels):
            raise RulesError(
                f"Two moves have the same name, among {show(list(labels))}.",
                "Give each edge out of a choice a key of its own.",
            )
        affines, targets = [], []
        for label, target, edge in edges:
            factor = _finite(edge.get("factor", 1), "factor")
            reward = edge.get("reward", 0)
            turn: Number = 1
            if self.players:
                turn = rotation(self.players, read_whole(edge.get("steps", 0), "steps"))
            else:
                reward = _finite(reward, "reward")
            affine = interner.affine((reward, turn * (factor or 1)))
            affines.append(IDENTITY if affine == IDENTITY else affine)
            targets.append(target if factor != 0 else _Nowhere(node, label))
        if kind == SUM:
            spec, affines = sum_of(interner, affines, bool(data.get("inner")))
            return spec, affines, targets
        if kind == CHOICE and data.get("inner"):
            scale = _finite(data["scale"], "scale") if "scale" in data else None
            if scale is not None and (is_symbolic(scale) or scale <= 0):
                raise RulesError(f"A scale is a number above 0, not {show(scale)}.")
            return interner.extreme(owner, labels, True, scale), affines, targets
        seen_by = data.get("seen_by", BOTH)
        if kind == TOGETHER:
            return from_pairs(interner, labels, seen_by), affines, targets
        if kind == REVEAL:
            if len(labels) > 1:
                raise RulesError("A node of kind 'reveal' has one edge out, and no more.")
            return revelation(interner, data.get("value", labels[0]), seen_by), affines, targets
        spec = interner.intern(kind, labels, tuple(x for x in chances if x != 0), owner=owner)
        return spec if seen_by is BOTH else with_audience(interner, spec, seen_by), affines, targets

    def _amount(self, given: object, role: str) -> Number:
        return read_payoffs(given, self.players) if self.players else read_number(given, role)

    def _edges(self, node: Node) -> list[tuple[Any, Node, Mapping[str, Any]]]:
        """Return the label, target and attributes of each edge out of a node, in order."""
        out = self.graph.succ[node]
        if not self.graph.is_multigraph():
            edges = [(target, target, data) for target, data in out.items()]
        else:
            edges = [(key, to, data) for to, keyed in out.items() for key, data in keyed.items()]
            if len(edges) > 1 and all(type(key) is int and key == 0 for key, _, _ in edges):
                edges = [(to, to, data) for _, to, data in edges]  # networkx made up those keys
        try:
            return sorted(edges, key=lambda edge: edge[2].get("order", float("inf")))
        except TypeError:
            raise RulesError("The order of an edge must be a number.") from None

    @staticmethod
    def _chances(edges: list[tuple[Any, Node, Mapping[str, Any]]]) -> list[Number]:
        for _, target, data in edges:
            if "probability" not in data:
                raise RulesError(
                    f"The edge to {show(target)} has no probability.",
                    "Every edge out of a chance node needs one.",
                )
        chances = [read_weight(data["probability"]) for _, _, data in edges]
        check_sum(chances, "Correct the probability of its edges.")
        return chances

    def state(self, node: Node) -> Any:
        if type(node) is _Nowhere:
            return self.state(node.source)
        return self.graph.nodes[node].get("state", node)

    def seen(self, node: Node) -> tuple[Any, ...]:
        if type(node) is _Nowhere:
            return (*self.seen(node.source), node.move)
        return tuple(self.graph.nodes[node].get("seen", ()))

    def name(self, node: Node) -> Any:
        return node

    def twin(self, node: Node) -> Node | None:
        other = node.key if type(node) is OtherSeat else OtherSeat(node)
        return other if other in self.graph else None

    def settings(self, node: Node) -> Mapping[str, Any]:
        return {**_settings(self.state(self.start)), **_settings(self.state(node))}

    def locate(self, game: Any, seen: Sequence[Any] = (), **context: Any) -> tuple[AffineMap, Node]:
        affine, node, state = self._search(game, seen, context)
        if node is None:
            raise RulesError(
                f"The graph has no position {show(state)}.",
                f"Look up the state of one of its nodes, such as {show(self.state(self.start))}.",
            )
        return affine, node

    def _search(
        self, game: Any, seen: Sequence[Any], context: dict[str, Any]
    ) -> tuple[AffineMap, Node | None, Any]:
        """Return what `locate` does, with `None` for a missing node; and the state looked for."""
        affine, game = resolve_lookup(game, self.state(self.start), context)
        affine = self._interner(0).affine(affine)
        plain, seen = layers(game)[1], self.read_seen(seen)
        if isinstance(plain, Position):
            filled = plain._rule.fill(plain._settings, self.settings(self.start))
            plain = Position(plain._rule, plain._state, filled)
        state = with_plain(game, canonical(plain))
        key = Midway(state, seen) if seen else state
        other = changes_seats(affine[1]) != faces_other_seat(game)
        for node in (OtherSeat(key), key) if other else (key, OtherSeat(key)):
            if node in self.graph and (self.state(node), self.seen(node)) == (state, seen):
                return affine, node, state
        # The keys are not ours: go by the attributes.
        for wanted in (state, game):
            nodes = self._by_state.get(loosely((wanted, seen))) if is_hashable(wanted) else None
            if nodes:
                return (
                    affine,
                    max(nodes, key=lambda node: isinstance(node, OtherSeat) == other),
                    state,
                )
        if game in self.graph and not seen:
            return affine, game, state
        return affine, self.follow(self.locate(game)[1], seen) if seen else None, state

    @cached_property
    def _by_state(self) -> dict[tuple[Any, ...], list[Node]]:
        nodes: dict[tuple[Any, ...], list[Node]] = {}
        for node in self.graph:
            key = canonical((self.state(node), self.seen(node)))
            if is_hashable(key):
                nodes.setdefault(loosely(key), []).append(node)
        return nodes


def _refuse_misspelt(attributes: Mapping[Any, Any], optional: Sequence[str]) -> None:
    """Refuse what is nearly the name of an attribute that is left out, and so has its default."""
    for name in attributes.keys() - _ATTRIBUTES:
        if (meant := _nearly(str(name))) in optional and meant not in attributes:
            raise RulesError(
                f"The attribute {show(name)} means nothing, so {meant} would have its default.",
                f"Name it {meant}, or give a {meant} beside it.",
            )


@lru_cache(maxsize=256)
def _nearly(name: str) -> str | None:
    return next(iter(get_close_matches(name.strip().lower(), _ATTRIBUTES, 1, 0.85)), None)


def _finite(value: object, name: str) -> Number:
    number = read_number(value, f"A {name}")
    if is_infinite(number):
        raise RulesError(f"A {name} cannot be {number}.", "Only a payoff can be infinite.")
    return number


def _settings(state: Any) -> dict[str, Any]:
    state = layers(state)[1]
    if not isinstance(state, Expression):
        return {}
    position = state._parts()[1]
    return position._rule.at_start(position._settings)
