"""Putting a result into the forms that the checkers read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from symgame.algorithms.scc import all_components
from symgame.checking.bounds import Bounds
from symgame.checking.exact import Claim, Side, Ways, check, refusal
from symgame.checking.replay import check_replay
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.result import Result
from symgame.methods.total.arena import Arena, Unclear
from symgame.methods.total.bellman import common_scale
from symgame.methods.total.mean_payoff import best_drift
from symgame.numbers.reading import to_mpq
from symgame.rules.specs import CHOICE, LOW, NATURE
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import Options


def prove_graph(game: SparseGame, sample: int | None, options: Options) -> None:
    """Have the checker replay the rules along every edge, or from a `sample` of the positions."""
    total = len(game) if sample is None else None
    with options.bar("replaying", total) as bar, sparing_collector():
        check_replay(game, sample, bar.advance)


def prove(game: SparseGame, claims: Iterable[Claim], live: Any = None) -> None:
    """Have the checker prove exact claims about all edges, or only those flagged `live`."""
    total = len(game) if live is None else None
    with game.options.bar("verifying", total) as bar, sparing_collector():

        def counted() -> Iterator[Claim]:
            for claim in claims:
                yield claim
                bar.advance(len(claim.values))

        check(game, counted(), suggest_potentials, to_mpq, live)


def played_moves(result: Result) -> Callable[[int], list[int]]:
    """Return what lists the moves of a result's policy, whose chances must sum to 1."""

    def moves(node: int) -> list[int]:
        policy = result.policy(node)
        if sum(policy.values()) != 1:
            raise refusal(result.game, node, "lists a move twice, or none, in its strategy")
        return list(policy)

    return moves


def claims_of(result: Result) -> Iterator[Claim]:
    """Yield an exact result's values and moves, one component at a time, from the end back."""
    kind, played = result.game.kind.data, played_moves(result)
    for nodes, _ in all_components(result.game, [0]).each():
        values = {node: result.value(node) for node in nodes}
        scale = common_scale(values.values()) if len(nodes) > 1 else 1
        if scale != 1:
            values = {n: x if type(x) is float else x * scale for n, x in values.items()}
        best = {node: result.best(node) for node in nodes if kind[node] == CHOICE}
        yield Claim(scale, values, best, {node: played(node) for node in best})


def bounds_of(result: Result) -> Bounds:
    """Return a float result's bounds, and the moves that it has not ruled out."""
    game, nodes = result.game, range(len(result.game))
    live = np.repeat(game.kind != CHOICE, np.diff(game.indptr)).astype(np.uint8)
    first, edges = game.indptr.tolist(), []
    for node in np.flatnonzero(game.kind == CHOICE).tolist():
        best = list(result.best(node))
        if best != sorted(set(best)):
            raise refusal(game, node, "lists its best moves out of order, or twice")
        edges += [first[node] + move for move in best]
    live[edges] = 1
    values, errors = (np.fromiter(map(f, nodes), float) for f in (result.value, result.error))
    with np.errstate(over="ignore"):
        low, high = values - errors, values + errors
    return Bounds(
        low, high, all_components(game, [0]).ranks(len(game)), np.zeros(len(game), bool), live
    )


def suggest_potentials(loop: Ways) -> dict[Side, Any]:
    """Suggest how to show that every way round an end component gains."""
    local = {side: place for place, side in enumerate(loop)}
    owners = [NATURE if len(ways) == 1 else LOW for ways in loop.values()]
    edges = [
        [(p, a, p / p, local[to]) for way in ways for p, a, to in way if to]
        for ways in loop.values()
    ]
    arena = Arena(owners, edges, [0] * len(owners))
    try:
        _, potentials = best_drift(arena, arena.all_moves(), LOW)
    except Unclear:
        potentials = {}
    return {side: potentials.get(place, 0) for side, place in local.items()}
