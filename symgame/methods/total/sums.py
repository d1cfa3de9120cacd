"""Refusing cycles through sums whose equations need not have one solution.

A call's weight is the size of its coefficient if it lies in the same strongly connected component,
and otherwise 0. Within one returned expression,

    weight(sum) = the total of its terms' weights,    weight(max or min) = the largest of them.

No expression may weigh more than 1. Weights then act as the chances of play going on, so it is
enough that no end component holds a sum: in that sense, play passes sums only finitely often. The
solvers rest on this, and treat a sum as a roll whose chances are all 1.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.attractors import IGNORED, OUT, OwnedGraph, end_components, trap_flags
from symgame.algorithms.scc import all_components
from symgame.errors import EndlessPlayError, RulesError
from symgame.exploring.sparse_game import SparseGame
from symgame.native.jit import Runner
from symgame.numbers.reading import to_mpq
from symgame.rules.specs import CHOICE, END, SUM


def check_sums(game: SparseGame, factors: Sequence[Any] | None = None) -> None:
    """Refuse a game with such a cycle. Formulas need its affine maps' `factors`, in their field."""
    if not has_sums(game):
        return
    components = all_components(game)
    if factors is None:
        factors = [to_mpq(factor) for _, factor in game.affines]
    order = components.order
    check_components(game, order[game.kind[order] != END], components.ranks(len(game)), factors)


def has_sums(game: SparseGame) -> bool:
    """Tell whether a game has anything that `check_sums` could refuse."""
    return any(spec.kind == SUM for spec in game.specs)


def check_components(
    game: SparseGame, nodes: NDArray[Any], rank: NDArray[Any], factors: Sequence[Any]
) -> None:
    """Do as `check_sums` does, for whole components. `rank` numbers each node's component."""
    if not len(nodes):
        return
    edges, source = game.edges_of(nodes)
    targets, affine = game.indices[edges], game.affine[edges]
    starts = np.searchsorted(source, np.arange(len(nodes) + 1, dtype=np.int64))
    inside = rank[targets] == rank[nodes][source]
    inner = np.array([spec.inner for spec in game.specs], bool)[game.spec]
    is_sum, to_inner = game.kind[nodes] == SUM, inside & inner[targets]
    sizes = np.array([-x if x < 0 else x for x in factors], object)
    is_scaled = to_inner & (sizes != 1)[affine]
    one, own = _as_integers(sizes, len(edges)) if not is_scaled.any() else (sizes[0], sizes)
    weights = own[affine]
    weights[~inside] = 0 * one

    # An inner node is weighed once all the inner nodes that it leads to have been.
    # Python's `max`, unlike numpy's, passes over formulas that cannot be compared.
    larger: Any = np.frompyfunc(max, 2, 1) if weights.dtype == object else np.maximum
    total, known = np.full(len(game), one, weights.dtype), ~inner
    waiting, left = np.flatnonzero(to_inner), np.flatnonzero(inner[nodes])
    while len(left):
        is_blocked = np.isin(left, source[waiting])
        ready, left = left[~is_blocked], left[is_blocked]
        if not len(ready):
            problem = f"{game.describe(nodes[left[0]])} is part of its own expression."
            raise RulesError(problem, "Every cycle must pass a node that is not inner.")
        for group, combine in (ready[is_sum[ready]], np.add), (ready[~is_sum[ready]], larger):
            counts = starts[group + 1] - starts[group]
            first = np.cumsum(counts, dtype=np.int64) - counts
            spans = np.repeat(starts[group] - first, counts)
            spans += np.arange(len(spans), dtype=np.int64)
            total[nodes[group]] = combine.reduceat(weights[spans], first)
        known[nodes[ready]] = True
        done, waiting = waiting[known[targets[waiting]]], waiting[~known[targets[waiting]]]
        weights[done] = total[targets[done]] * (weights[done] if is_scaled.any() else 1)

    # What an edge passes on counts together with the other terms of its sum.
    in_sum, full = is_sum[source], total[nodes][source]
    passed = np.where(in_sum, np.add.reduceat(weights, starts[:-1])[source], weights)
    checked = np.flatnonzero((in_sum | to_inner) & ~inner[nodes][source])  # solvers check the rest
    if len(heavy := checked[larger(full[checked], passed[checked]) != one]):
        raise _growing(game, int(nodes[source[heavy]].min()))

    # An edge keeps all its weight in play if it passes on all that its node may have.
    is_full = passed == full
    local = np.full(len(game), OUT, np.int32)
    local[nodes] = np.arange(len(nodes), dtype=np.int32)
    successors = np.where(inside & is_full, local[targets], OUT).astype(np.int32)
    successors[in_sum & ~inside & is_full] = IGNORED  # a term of a sum that does not lead back
    suspect = is_sum | np.logical_or.reduceat(is_scaled, starts[:-1])
    _refuse_end_components(game, nodes, rank[nodes], starts, successors, suspect)


def _as_integers(sizes: NDArray[Any], terms: int) -> tuple[Any, NDArray[Any]]:
    """Return 1 and some fractions as machine integers over one denominator, if their sums fit."""
    if all(hasattr(size, "denominator") for size in sizes):
        one = 1
        for size in sizes:
            if (one := math.lcm(one, int(size.denominator))) * terms >= 2**62:
                break
        if one * terms * sizes.max() < 2**62:
            return one, np.array([int(size * one) for size in sizes], np.int64)
    return sizes[0], sizes


def _growing(game: SparseGame, node: int) -> RulesError:
    error = RulesError(
        f"At {game.describe(node)}, the calls that can lead back there have coefficients "
        "whose sizes add up to more than 1.",
        "Such a sum grows round the cycle, so the equations do not fix its value. "
        "Check that the chances add up to 1, or keep in the state what bounds the recursion.",
    )
    return game.blame(error, node)


def _refuse_end_components(
    game: SparseGame,
    nodes: NDArray[Any],
    rank: NDArray[Any],
    starts: NDArray[Any],
    successors: NDArray[Any],
    suspect: NDArray[Any],
) -> None:
    chooses = game.kind[nodes] == CHOICE
    kept = trap_flags(rank, starts, successors, chooses, Runner(len(successors)))
    if not (suspect & kept).any():
        return
    rows = {
        i: successors[starts[i] : starts[i + 1]].tolist() for i in np.flatnonzero(kept).tolist()
    }
    moves = {i: [k for k, to in enumerate(row) if to != IGNORED] for i, row in rows.items()}
    graph = OwnedGraph(chooses.tolist(), [rows.get(i, ()) for i in range(len(nodes))])
    for loop in end_components(graph, moves, keepers=(True,)):
        if found := [int(nodes[i]) for i in loop if suspect[i]]:
            error = EndlessPlayError(
                f"The sum at {game.describe(min(found))} lies on a cycle that need neither end "
                "nor shrink, so the equations do not fix its value.",
                "Discount the calls, or rule out the moves that only put off the end. Or let "
                "roll or flip pick the next position: endless play then has a worth.",
            )
            raise game.blame(error, min(found))
