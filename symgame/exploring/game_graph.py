"""The game graph as a networkx graph, and the ways to get one."""

from __future__ import annotations

from collections import Counter
from functools import cache
from typing import Any

import networkx as nx

from symgame.errors import RulesError
from symgame.exploring.explorer import explore_played, explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.tested_symbols import refuse_symbol_tests
from symgame.models.any_game import model_of
from symgame.models.graph_model import GraphModel
from symgame.models.model import Game, OtherSeat
from symgame.models.played import Played
from symgame.numbers.reading import Number, show, to_sympy
from symgame.rules.payoffs import share, split_factor
from symgame.rules.positions import AffineMap
from symgame.rules.specs import END, PLAYER, REVEAL, SECRET_KINDS
from symgame.rules.strategies import Strategy
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import MAX_STATES, Options
from symgame.runtime.tracebacks import short_traceback
from symgame.runtime.viewable import Viewable


class GameGraph(nx.MultiDiGraph, Viewable):  # type: ignore[misc]
    """A game as a frozen `networkx.MultiDiGraph`, whose `copy()` can be edited.

    `graph.graph["start"]` is the first node. Nodes have `kind`, `state`, `seen`, `endless`
    and, at ends, `payoff`. An edge's key is its outcome or move; it has `reward`, `factor`,
    `order` and, out of chance, `probability`. A sum, `max` or `min` that is only part of a
    returned expression has `inner`; such a `max` or `min` is worth `scale` times what was written.
    With `players=`, the graph has `players`, a choice its `player`, and an edge the `steps` of
    `next_player`; payoffs and rewards are tuples.

    >>> from symgame.games import pig
    >>> graph = explore(pig(goal=3))
    >>> graph.nodes[graph.find(pig(0, 0, 2))]["kind"]
    'max'
    """

    def find(self, position: Any, *seen: Any, **context: Any) -> Any:
        """Return the node of a position, after the outcomes and moves `seen` in its call."""
        return GraphModel(self, exact=False).locate(position, seen, **context)[1]


def graph_of(game: SparseGame) -> GameGraph:
    """Return the networkx graph of an explored game."""
    model, graph = game.model, GameGraph()
    number = cache(to_sympy)

    @cache
    def amount(given: Number) -> Any:
        if not model.players:
            return number(given)
        return tuple(number(share(given, player)) for player in range(model.players))

    def edge_data(affine: AffineMap, weight: Number = 1) -> dict[str, Any]:
        scale, steps = split_factor(affine[1])
        turn = {"steps": steps} if model.players else {}
        return {"reward": amount(weight * affine[0]), "factor": number(weight * scale), **turn}

    affines = [edge_data(affine) for affine in game.affines]
    rolls = [
        [{"probability": number(p)} for p in spec.chances if spec.name not in ("sum", "reveal")]
        for spec in game.specs
    ]
    target, affine, first = game.indices.tolist(), game.affine.tolist(), game.indptr.tolist()
    with sparing_collector():
        keys = [model.name(node) for node in game.nodes]
        # A node that only the other seat faces keeps its plain key.
        taken = set(keys)
        keys = [
            k.key if type(k) is OtherSeat and not k.steps and k.key not in taken else k
            for k in keys
        ]
        if len(set(keys)) < len(keys):
            twin = next(key for key, count in Counter(keys).items() if count > 1)
            raise RulesError(
                f"Two positions of this game would both be the node {show(twin)}.",
                "Spell equal settings alike: dicts in one order, and lists as lists. "
                "Rules that test types must also keep to one of True and 1.",
            )
        for key, node, spec_index in zip(keys, game.nodes, game.spec.tolist(), strict=True):
            spec = game.specs[spec_index]
            graph.add_node(
                key,
                kind=spec.name,
                state=model.state(node),
                seen=model.seen(node),
                endless=amount(spec.endless),
                **({"player": spec.owner - PLAYER} if spec.owner >= PLAYER else {}),
                **({"payoff": amount(spec.payoff)} if spec.kind == END else {}),
                **({"inner": True} if spec.inner else {}),
                **({"scale": number(spec.scale)} if spec.inner and spec.is_decision else {}),
                **({"seen_by": spec.seen_by} if spec.kind in SECRET_KINDS else {}),
                **({"value": spec.labels[0]} if spec.kind == REVEAL else {}),
            )
        for key, spec_index, low in zip(keys, game.spec.tolist(), first, strict=False):
            spec = game.specs[spec_index]
            for order, label in enumerate(spec.labels):
                edge, data = low + order, affines[affine[low + order]]
                if spec.is_sum:  # one that is solved as a roll has its coefficients as chances
                    data = edge_data(game.affines[affine[edge]], spec.chances[order])
                chance = rolls[spec_index][order] if rolls[spec_index] else {}
                graph.add_edge(key, keys[target[edge]], label, order=order, **data, **chance)
    graph.graph["start"] = keys[0]
    if model.players:
        graph.graph["players"] = model.players
    nx.freeze(graph)
    return graph


@short_traceback
def explore(game: Game, *, max_states: int | None = MAX_STATES, progress: bool = True) -> GameGraph:
    """Return the graph of all that can happen in a game.

    >>> from symgame.games import coins
    >>> graph = explore(coins(1, goal=1))
    >>> [data["kind"] for _, data in graph.nodes(data=True)]
    ['max', 'chance', 'end', 'end']
    """
    explored = explore_sparse(model_of(game), Options.read(max_states, progress))
    refuse_symbol_tests(explored)
    return graph_of(explored)


@short_traceback
def force(
    game: Game,
    strategy: Strategy | None = None,
    opponent: Strategy | None = None,
    *,
    max_states: int | None = MAX_STATES,
    progress: bool = True,
) -> GameGraph:
    """Return the graph cut down to the moves that the strategies may make.

    `strategy` makes every choice, or only player 0's if there is an `opponent`. A player with
    no strategy stays free.

    >>> from symgame import games, solve
    >>> solve(force(games.coins(2, goal=2), lambda decision: 1)).value
    1/2
    """
    played = Played.of(model_of(game), strategy, opponent, cut=True)
    return graph_of(explore_played(played, Options.read(max_states, progress), "force"))
