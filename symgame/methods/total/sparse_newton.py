"""Newton's method (that is, policy iteration) in floats, on a cycle with many feedback nodes.

It does what `kernels.bound_cycle` does, but each step solves a sparse linear system:

    (I - slopes under the current picks) step = backed-up values - assumed values

With one chooser, full steps converge. Two who switch at once can go round in circles, and rounding
may decide whether they do. So their later steps are shortened until the residuals shrink: the line
search of Filar and Tolwinski.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.linear_float import FeedbackSolver, feedback_solver
from symgame.algorithms.scc import FEEDBACK
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.total import kernels
from symgame.native.jit import Pack
from symgame.rules.specs import HIGH, LOW, NATURE

_FULL_STEPS, _HALVINGS = 20, 16


def bound_large_cycle(
    sparse: SparseGame,
    run: Callable[..., int],
    game_pack: Pack,
    parts_pack: Pack,
    state_pack: Pack,
    begin: int,
    end: int,
) -> bool:
    """Value `order[begin:end]` and prove the errors; tell whether that worked."""
    game, parts = kernels.Game(*game_pack.arrays), kernels.Parts(*parts_pack.arrays)
    value, error, fresh, needed, pick, widest, _ = state_pack.arrays
    sweep = (game_pack, parts_pack, state_pack, begin, end)
    nodes = parts.order[begin:end]
    is_feedback = parts.flags[nodes] & FEEDBACK > 0
    feedback = nodes[is_feedback]
    edges, rows = sparse.edges_of(nodes)
    sources, columns = nodes[rows], parts.rank[sparse.indices[edges]] - begin
    rolls = game.owner[sources] == NATURE
    slopes = game.factor[sparse.affine[edges]]
    slopes[rolls] *= game.chance[(game.offset[sources] + edges)[rolls]]
    last: tuple[NDArray[Any], FeedbackSolver] | None = None

    def linearised(taken: NDArray[Any], slopes: NDArray[Any]) -> FeedbackSolver:
        nonlocal last
        used = (rolls | (taken[sources] == edges)) & (columns >= 0)
        weights = slopes * used
        if last is None or not np.array_equal(last[0], weights):
            last = weights, feedback_solver(is_feedback, rows[used], columns[used], weights[used])
        return last[1]

    def search_along(step: NDArray[Any], residuals: NDArray[Any]) -> None:
        start, picks = value[feedback], pick[nodes]
        for halvings in range(_HALVINGS):
            value[feedback] = start + step / 2**halvings
            run(kernels.sweep_values, *sweep)
            pick[nodes] = picks  # those that the linear system is for
            if np.linalg.norm(fresh[feedback] - value[feedback]) < np.linalg.norm(residuals):
                return

    has_rivals = (slopes[columns >= 0] < 0).any() or np.isin([HIGH, LOW], game.owner[nodes]).all()
    previous, system = math.inf, None
    for count in range(100 + math.isqrt(len(nodes))):
        changed = run(kernels.sweep_values, *sweep)
        residuals = fresh[feedback] - value[feedback]
        residual, size = np.abs(residuals).max(), np.abs(value[feedback]).max()
        if not residual < kernels.LARGEST:
            return False
        # Among many near ties, rounding alone keeps some picks changing.
        switching = changed if residual > 100 * kernels.NOISE * size else 0
        if kernels.has_converged(residual, previous, size, switching):
            break
        if changed or system is None:
            system, _ = linearised(pick, slopes)
        if switching and has_rivals and count >= _FULL_STEPS:
            search_along(system(residuals), residuals)
        else:
            value[feedback] += system(residuals)
        previous = residual
    else:
        return False
    for _ in range(40):  # the widest moves are found by policy iteration too
        run(kernels.sweep_errors, *sweep)
        assumed = error[feedback]
        if (needed[feedback] < assumed).all():
            return bool((abs(value[nodes]) + error[nodes] < kernels.LARGEST).all())
        # The solver is accurate only relative to the largest entry.
        short = np.maximum(needed[feedback] * kernels.MARGIN - assumed, 0)
        system, stalls = linearised(widest, np.abs(slopes))
        if stalls:
            break
        error[feedback] += np.abs(system(short + short.max() / 1000))
        if not error[feedback].max() < 1e9 * (short.max() + assumed.max()):
            break
    return False
