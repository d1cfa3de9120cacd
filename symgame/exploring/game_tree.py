"""The extensive form: a node for each history, and information sets by all that was seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, cast

from symgame.algorithms.scc import all_components
from symgame.errors import RulesError, SymbolicError, SymgameError, TooLargeError
from symgame.exploring.constant_sums import constant_sums
from symgame.exploring.explorer import explore_within
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.stored import Stored
from symgame.models.model import Model, Node, sign_of
from symgame.models.played import player_at
from symgame.models.secrets.histories import Histories, History
from symgame.models.secrets.views import Views
from symgame.numbers.reading import Number, is_infinite, show
from symgame.rules.payoffs import numbers_in
from symgame.rules.specs import (
    CHANCE,
    END,
    LOW,
    NATURE,
    PLAYERS,
    WITH_SECRETS,
    NodeSpec,
    require_kind,
)
from symgame.rules.strategies import Decision
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import Options

MAX_NODES, MAX_DEPTH = 1_000_000, 2_000

Amounts: TypeAlias = tuple[Number, ...]  # one for each player
# The events that a player sees on an edge, each with what it adds to `seen`.
_Sightings: TypeAlias = list[tuple[object, tuple[Any, ...]]]


@dataclass(eq=False, slots=True)
class Offer:
    """An information set, which its nodes share; or with no `player`, a roll."""

    player: int | None
    labels: tuple[Any, ...]
    chances: tuple[Number, ...] = ()
    seen: tuple[Any, ...] = ()  # since the start
    posed: set[Decision] = field(default_factory=set)  # as `evaluate` puts it to a strategy


class TreeNode(NamedTuple):
    """A leaf has no offer, and pays all that was earned on the way to it."""

    offer: Offer | None
    payoffs: Amounts
    children: list[int]


class GameTree(NamedTuple):
    """Each node is followed by its subtrees, in order."""

    players: int
    nodes: list[TreeNode]
    pools: Sequence[NodeSpec] = ()  # its rolls of `dice`, `pool` and `draw`

    @property
    def has_perfect_information(self) -> bool:
        """Whether each information set is one node."""
        sets = [offer for offer, *_ in self.nodes if offer and offer.player is not None]
        return len(set(sets)) == len(sets)


def unfold(model: Model, options: Options, task: str, limit: int = MAX_NODES) -> GameTree:
    """Return the tree of a game. Without `players=`, a second player is paid minus the value."""
    graph = explore_within(model, options, limit)
    if graph is None or _count_histories(graph, task, limit) > limit:
        raise TooLargeError(
            f"{task} takes a tree of at most {limit:,} nodes, and {MAX_DEPTH:,} steps deep.",
            "Each history is a node of its own, even where two lead to one position. "
            "Try a smaller game, or merge outcomes with map.",
        )
    if graph.is_symbolic:
        raise SymbolicError(f"{task} takes only fractions.", "Put numbers in for the symbols.")
    for spec in graph.specs:
        require_kind(spec, task, WITH_SECRETS | {PLAYERS})
    amounts = [spec.payoff for spec in graph.specs] + [reward for reward, _ in graph.affines]
    if any(is_infinite(x) for amount in amounts for x in numbers_in(amount)):
        raise SymgameError(f"{task} cannot take an infinite payoff.", "Pay a large number.")
    has_rival = any(spec.owner == LOW or spec.sides for spec in graph.specs) or -1 in graph.seats
    pools = [spec for spec in graph.specs if spec.unordered]
    with sparing_collector():
        return GameTree(model.players or 1 + has_rival, _nodes(graph), pools)


def _count_histories(graph: SparseGame, task: str, limit: int) -> int:
    """Return how many there are, or anything past `limit` if they are too many or too long."""
    counts, depths = [0] * len(graph), [0] * len(graph)
    indptr, indices = graph.indptr.tolist(), graph.indices.tolist()
    for node in all_components(graph).order.tolist():
        targets = indices[indptr[node] : indptr[node + 1]]
        if not all(counts[to] for to in targets):
            raise SymgameError(
                f"{task} cannot take a game with a cycle, such as at {graph.describe(node)}.",
                "Count the rounds in the state, and end play after the last.",
            )
        is_step = len(targets) != 1 or graph.spec_of(node).owner != NATURE
        counts[node] = min(limit + 1, is_step + sum(counts[to] for to in targets))
        depths[node] = max((is_step + depths[to] for to in targets), default=0)
    return counts[0] if depths[0] <= MAX_DEPTH else limit + 1


def _nodes(graph: SparseGame) -> list[TreeNode]:
    model: Model = Stored(graph)
    if graph.has_secrets:
        model = Histories(Views(model, graph.options))
    # Where the aims are opposite, `solve` tells both players when a subgame begins.
    tells = graph.has_secrets and (model.players != 2 or constant_sums(graph) is not None)
    nodes: list[TreeNode] = []
    offers: dict[object, Offer] = {}
    # A view is all the events that a player has seen. In an open game, all have the same.
    views: dict[tuple[int, object], int] = {}
    seen: list[tuple[Any, ...]] = [()]

    def extend(view: int, sightings: _Sightings, is_bare: bool) -> int:
        for event, labels in sightings:
            if (view, event) not in views:
                views[view, event] = len(seen)
                seen.append(seen[view] if is_bare else seen[view] + labels)
            view = views[view, event]
        return view

    pending: list[tuple[list[int], Node, Number, Number, list[int]]] = [
        ([], model.start, 0, 1, [0, 0])
    ]
    while pending:
        siblings, node, total, stake, known = pending.pop()
        spec, seat = model.spec(node), sign_of(stake)
        if spec.kind == END:
            total = total + stake * spec.payoff
            siblings.append(len(nodes))
            nodes.append(TreeNode(None, numbers_in(total) if spec.players else (total, -total), []))
            continue
        if spec.owner != NATURE or len(spec.labels) > 1:  # a sure roll needs no node
            player = None if spec.owner == NATURE else player_at(spec.owner, seat)
            view = known[player == 1]
            key = spec if player is None else (player, view)
            if key not in offers:
                offers[key] = Offer(player, spec.labels, spec.chances, seen[view])
            if player is not None:
                offers[key].posed.add(model.decision(node, spec, player))
                if offers[key].labels != spec.labels:
                    raise RulesError(
                        f"Player {player} has seen {show(seen[view])} in two histories whose "
                        f"options differ: {show(offers[key].labels)} and {show(spec.labels)}.",
                        "Offer the same options in both, or reveal what they depend on.",
                    )
            siblings.append(len(nodes))
            nodes.append(TreeNode(offers[key], (), siblings := []))
        edges = enumerate(zip(*model.expand(node, spec), strict=True))
        is_bare = spec.kind == CHANCE and spec.labels == ((),)  # as in `return position`
        for move, ((reward, factor), to) in reversed(list(edges)):
            told: list[_Sightings] = [[(move, (spec.labels[move],))]] * 2
            if isinstance(model, Histories):
                told = _sightings(model, cast(History, node), move, to, seat != 1, tells)
            after = [extend(*pair, is_bare) for pair in zip(known, told, strict=True)]
            earned = total + stake * reward if reward else total
            pending.append((siblings, to, earned, stake * factor, after))
    return nodes


def _sightings(
    model: Histories, at: History, move: int, to: History, swapped: bool, tells: bool
) -> list[_Sightings]:
    """Return what an edge tells player 0 and player 1; if `tells`, also that a subgame begins."""
    told: list[_Sightings] = [[], []]
    if edge := model.edge(at, move):
        step = (
            -1 if swapped != bool(at.vertex & 1) else 1
        )  # from the subgame's sides to the players
        for own, private in zip(told, edge.private[::step], strict=True):
            if event := edge.public or private:
                own.append((event, (event[2][::step] if event[0] == "together" else event[2],)))
            if tells and model.views.root(to.views[0]) != model.views.root(at.views[0]):
                own.append(("subgame", ()))
    return told
