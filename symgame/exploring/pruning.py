"""`prune`: dropping the moves that lose to another however the rest of play goes.

This is dominance by intervals. A move goes if the best total that any play can reach after it is
below the worst total after some other move. Chances and the opponent's aims play no part.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import networkx as nx

from symgame.algorithms.attractors import OUT, can_stay
from symgame.algorithms.path_totals import (
    Component,
    Step,
    Total,
    both_seats,
    highest_totals,
    total_after,
)
from symgame.errors import RulesError, SymbolicError
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.game_graph import GameGraph, graph_of
from symgame.exploring.sparse_game import SparseGame
from symgame.models.any_game import model_of
from symgame.models.model import Game
from symgame.numbers.reading import is_symbolic, to_mpq
from symgame.rules.specs import CHANCE, CHOICE, END
from symgame.runtime.options import MAX_STATES, Options
from symgame.runtime.tracebacks import short_traceback


@short_traceback
def prune(game: Game, *, max_states: int | None = MAX_STATES, progress: bool = True) -> GameGraph:
    """Return the graph without each move whose best possible total is below another's worst.

    The value and the best moves do not change.

    >>> from symgame import choose, die, game, roll
    >>> @game
    ... def offer():
    ...     move = choose(["take 0", "take 3", "roll"])
    ...     return roll(die(6)) if move == "roll" else int(move[-1])
    >>> graph = prune(offer())
    >>> [move for _, _, move in graph.out_edges(offer(), keys=True)]
    ['take 3', 'roll']
    """
    sparse = explore_sparse(model_of(game), Options.read(max_states, progress))
    sparse.require_kinds("prune")
    amounts = [x for affine in sparse.affines for x in affine]
    amounts += [x for spec in sparse.specs for x in (spec.payoff, spec.endless)]
    if any(map(is_symbolic, amounts)):
        raise SymbolicError(
            "prune compares totals, so payoffs, rewards and factors must be numbers.",
            "Put numbers in for their symbols.",
        )
    steps, payoffs = _unfolded(sparse)
    top = highest_totals(steps, payoffs, partial(_stalling_worths, sparse, steps))
    graph = graph_of(sparse).copy()
    keys = list(graph)
    for node in range(len(sparse)):
        spec = sparse.spec_of(node)
        if spec.kind == CHOICE:
            bests, worsts = (
                [total_after(step, top) for step in steps[node + len(sparse) * (seat < 0)]]
                for seat in (spec.owner, -spec.owner)
            )
            sure = -min(worsts)
            for move, best, edge in zip(spec.labels, bests, sparse.edges(node), strict=True):
                if best < sure:
                    graph.remove_edge(keys[node], keys[sparse.indices[edge]], move)
    graph.remove_nodes_from(set(keys) - nx.descendants(graph, keys[0]) - {keys[0]})
    nx.freeze(graph)
    return graph  # type: ignore[no-any-return]


def _unfolded(game: SparseGame) -> tuple[list[list[Step]], dict[int, Total]]:
    """Return the steps and the payoffs of the game, unfolded by seat."""
    affines = [(to_mpq(reward), to_mpq(factor)) for reward, factor in game.affines]
    nodes, affine, target = range(len(game)), game.affine.tolist(), game.indices.tolist()
    steps: list[list[Step]] = [
        [(*affines[affine[e]], target[e]) for e in game.edges(node)] for node in nodes
    ]
    payoffs = {node: to_mpq(game.spec_of(node).payoff) for node in nodes if game.kind[node] == END}
    return both_seats(steps, payoffs)


def _stalling_worths(
    game: SparseGame, steps: Sequence[Sequence[Step]], component: Component
) -> dict[int, Total]:
    """Return the worth of endless play wherever it can stay in a component, collecting nothing."""
    size = len(game)
    if any(factor > 1 for out in component.values() for _, factor, _ in out):
        node = max(n % size for n in component)
        error = RulesError(f"The loop through {game.describe(node)} has a factor above 1.")
        raise game.blame(error, node)
    local = {n: i for i, n in enumerate(component)}
    worth = {n: (1 if n < size else -1) * to_mpq(game.spec_of(n % size).endless) for n in component}

    def is_free(node: int, step: Step) -> bool:
        reward, factor, to = step
        if to not in component or factor != 1:
            return False
        return bool(abs(worth[node]) == math.inf or reward + worth[to] == worth[node])

    staying = can_stay(
        [[local[step[2]] if is_free(n, step) else OUT for step in steps[n]] for n in component],
        [bool(game.kind[n % size] == CHANCE) for n in component],
    )
    return {n: worth[n] for n in component if local[n] in staying}
