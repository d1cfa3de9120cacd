"""The equilibrium of one subgame, by the linear programme of its sequence form.

With payoffs A between sequences, and constraints E x = e and F y = f that make x and y plans:

    maximise q[0]  subject to  F' q <= A' x,  E x = e,  x >= 0.

q holds what the second side can hold each of its information sets to, and the duals are its plan.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import gmpy2
import numpy as np

from symgame.algorithms.linear_programmes import (
    FREE,
    NONNEGATIVE,
    ZERO,
    Programme,
    estimate_programme,
    solve_programme,
)
from symgame.algorithms.matrix_games import as_weights, solve_matrix
from symgame.models.model import Node
from symgame.models.secrets.subgames import ONE, Mix, Subgame

# For each side, the mix at each information set, or `None` where its own play never comes.
Mixes: TypeAlias = tuple[list[Mix | None], list[Mix | None]]

SMALL_MATRIX = 900  # entries; past that the integers of the simplex method grow too long
_NOTHING = 0 * ONE
_TREMBLE = 1e-5


def leaf_payoffs(subgame: Subgame, worth: Callable[[Node, Any], Any]) -> list[Any]:
    """Return each leaf's chance times its payoff; `worth` gets an exit and its factor."""
    return [
        chance * (reward if to is None else reward + factor * worth(to, factor))
        for _, _, chance, reward, factor, to in subgame.leaves
    ]


def best_reply(
    subgame: Subgame, payoffs: Sequence[Any], side: int, other: Sequence[Mix | None]
) -> tuple[Any, list[Mix | None]]:
    """Return the most that a side can get against the other's mixes, and moves that get it."""
    plan, values = subgame.plan(1 - side, other.__getitem__), [_NOTHING] * subgame.sizes[side]
    for leaf, payoff in zip(subgame.leaves, payoffs, strict=True):
        if weight := plan[leaf[1 - side]]:
            values[leaf[side]] += weight * payoff
    mixes: list[Mix | None] = []
    for infoset in reversed(subgame.sets[side]):
        move = (min if side else max)(infoset.moves, key=values.__getitem__)
        values[infoset.parent] += values[move]
        mixes.append([ONE * (sequence == move) for sequence in infoset.moves])
    return values[0], mixes[::-1]


def solve_subgame(
    subgame: Subgame, payoffs: Sequence[Any], exact: bool = True
) -> tuple[Any, Mixes]:
    """Return the value and optimal mixes. Unless `exact`, both may be estimates."""
    for side in (0, 1):
        if subgame.sizes[1 - side] == len(subgame.sets[1 - side]) + 1:  # the other has no say
            forced: list[Mix | None] = [[ONE] for _ in subgame.sets[1 - side]]
            value, mixes = best_reply(subgame, payoffs, side, forced)
            return value, (forced, mixes) if side else (mixes, forced)
    cells: list[dict[int, Any]] = [{} for _ in range(subgame.sizes[0])]
    for (first, second, *_), payoff in zip(subgame.leaves, payoffs, strict=True):
        cells[first][second] = cells[first].get(second, 0) + payoff
    height, width = subgame.sizes
    if all(len(sets) == 1 for sets in subgame.sets) and height * width <= SMALL_MATRIX:
        # A leaf that comes before a side's choice counts for each of its moves.
        value, x, y = solve_matrix(
            [
                [
                    sum((cells[a].get(b, 0) for a in (0, i) for b in (0, j)), _NOTHING)
                    for j in range(1, width)
                ]
                for i in range(1, height)
            ]
        )
        return value, ([x], [y])
    return _by_programme(subgame, cells, exact)


def _by_programme(subgame: Subgame, cells: list[dict[int, Any]], exact: bool) -> tuple[Any, Mixes]:
    """The rows are the second side's sequences, and then the constraints of the first's plan."""
    (height, width), (mine, theirs) = subgame.sizes, subgame.sets
    unit = max(abs(a) for row in cells for a in row.values()) or ONE
    columns = [{j: -a / unit for j, a in row.items() if a} for row in cells]
    tremble = _trembling(subgame, columns)
    columns[0][width] = ONE
    for row, infoset in enumerate(mine, width + 1):
        columns[infoset.parent][row] = -ONE
        for sequence in infoset.moves:
            columns[sequence][row] = ONE
    columns.append({0: ONE})
    columns += [{s.parent: -ONE} | dict.fromkeys(s.moves, ONE) for s in theirs]
    right = [_NOTHING] * width + [ONE] + [_NOTHING] * len(mine)
    columns += [{row: ONE} for row in range(len(right))]
    signs = [NONNEGATIVE] * height + [FREE] * (len(theirs) + 1)
    signs += [NONNEGATIVE] * width + [ZERO] * (len(mine) + 1)
    costs = [-ONE * (j == height) for j in range(len(columns))]
    programme = Programme(columns, costs, signs, right, tremble)
    estimate = None if exact else estimate_programme(programme)
    variables, duals = estimate or solve_programme(programme)
    plans = variables, [-dual for dual in duals]
    first, second = (_mixes(subgame, side, plans[side], estimate is None) for side in (0, 1))
    return gmpy2.mpq(variables[height]) * unit, (first, second)


def _trembling(subgame: Subgame, columns: list[dict[int, Any]]) -> tuple[list[float], list[float]]:
    """Return how the costs and the right side change if each side seldom plays at random.

    Of the optimal strategies, that favours those that also punish a mistake.
    """
    x, y = (
        subgame.plan(side, lambda i, sets=sets: [1 / len(sets[i].options)] * len(sets[i].options))  # type: ignore[misc]
        for side, sets in enumerate(subgame.sets)
    )
    x, y = [_TREMBLE * float(p) for p in x], [_TREMBLE * float(p) for p in y]
    costs, right = [0.0] * len(x), [0.0] * len(y)
    for i, column in enumerate(columns):
        for j, entry in zip(column, map(float, column.values()), strict=True):
            costs[i] += entry * y[j]
            right[j] -= entry * x[i]
    return costs, right


def _mixes(subgame: Subgame, side: int, plan: Sequence[Any], exact: bool) -> list[Mix | None]:
    mixes: list[Mix | None] = []
    played = {0}
    for infoset in subgame.sets[side]:
        weights = plan[infoset.first : infoset.moves.stop]
        if infoset.parent not in played:
            mixes.append(None)
            continue
        if exact:
            mix = [weight / plan[infoset.parent] for weight in weights]
        else:
            mix = list(map(gmpy2.mpq, as_weights(np.array([weights], float))[0].tolist()))
        mixes.append(mix)
        played.update(move for move, weight in zip(infoset.moves, mix, strict=True) if weight)
    return mixes
