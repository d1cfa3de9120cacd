"""Many rolls, choices and matrix games at once, in floats with proved bounds.

If L <= A <= U entry by entry, then for any weights x and y

    the least entry of x L  <=  the value of A  <=  the greatest entry of U y.

A choice is a matrix of one row or one column, and a roll is a column whose weights are given.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import gmpy2
import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.matrix_games import estimate_matrices
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.secrets.sequence_form import SMALL_MATRIX, Mixes
from symgame.numbers.reading import to_float
from symgame.rules.specs import HIGH, LOW, NodeSpec

# Numbers up to _HUGE cannot overflow, and what underflows among them comes to less than _DUST.
_HUGE, _DUST = 1e100, 1e-150
_ENTRIES = 200_000  # in one stack, so that it stays in the cache
_LOSS = 1e-13  # of accuracy at one node, relative to its payoffs


def shape_of(spec: NodeSpec) -> tuple[int, int]:
    """Return the size of a node's matrix."""
    if spec.sides:
        return len(spec.sides[0].labels), len(spec.sides[1].labels)
    return (1, len(spec.labels)) if spec.owner == LOW else (len(spec.labels), 1)


class Batches:
    """Fills in `low` and `high` at nodes where both players see what happens."""

    def __init__(self, game: SparseGame, low: NDArray[Any], high: NDArray[Any]) -> None:
        self._game, self._low, self._high = game, low, high
        self._affines = np.array([list(map(to_float, affine)) for affine in game.affines], float)
        shapes = [(*shape_of(spec), bool(spec.chances)) for spec in game.specs]
        self._shapes, kinds = np.unique(np.array(shapes, np.int64), axis=0, return_inverse=True)
        self._shape = kinds.ravel()[game.spec]
        sizes = self._shapes[:, :2].sum(1)[self._shape]
        self._first = np.cumsum(sizes, dtype=np.int64) - sizes
        self._weights = np.zeros(int(sizes.sum()))  # each node's rows' and then its columns'

    def solve(self, nodes: list[int]) -> Iterator[int]:
        """Solve nodes whose successors are solved, and yield those that floats cannot."""
        every = np.array(nodes, np.int64)
        for shape in np.unique(self._shape[every]).tolist():
            height, width, is_roll = self._shapes[shape].tolist()
            alike = every[self._shape[every] == shape]
            if min(height, width) > 1 and height * width > SMALL_MATRIX:
                yield from alike.tolist()
                continue
            for stack in np.array_split(
                alike, min(len(alike), len(alike) * height * width // _ENTRIES + 1)
            ):
                with np.errstate(all="ignore"):
                    solved = self._solve_stack(stack, height, width, is_roll)
                yield from stack[~solved].tolist()

    def _solve_stack(self, nodes: NDArray[Any], height: int, width: int, is_roll: bool) -> Any:
        game, size = self._game, (-1, height, width)
        edges = (game.indptr[nodes, None] + np.arange(height * width, dtype=np.int64)).reshape(size)
        reward, factor = np.moveaxis(self._affines[game.affine[edges]], -1, 0)
        below, above = self._low[game.indices[edges]], self._high[game.indices[edges]]
        largest = np.maximum(np.abs(below), np.abs(above))
        sizes = np.abs(reward) + np.abs(factor) * largest
        # This covers reading the numbers, computing an entry, and its share in a weighted sum.
        slack = (max(height, width) + 8) * 2.0**-52 * sizes + _DUST
        lows = reward + factor * np.where(factor > 0, below, above) - slack
        highs = reward + factor * np.where(factor > 0, above, below) + slack
        if is_roll:
            specs, which = np.unique(game.spec[nodes], return_inverse=True)
            x = np.array([list(map(float, game.specs[i].chances)) for i in specs], float)[which]
            low, high = (x * lows[:, :, 0]).sum(1), (x * highs[:, :, 0]).sum(1)
        else:
            x, y = _weights((lows + highs) / 2)
            low = np.einsum("ni,nij->nj", x, lows).min(1)
            high = np.einsum("nj,nij->ni", y, highs).max(1)
            slots = self._first[nodes, None] + np.arange(height + width, dtype=np.int64)
            self._weights[slots] = np.hstack([x, y])
        self._low[nodes], self._high[nodes] = low, high
        allowed = (highs - lows + _LOSS * sizes).max((1, 2))
        return ((sizes + largest + np.abs(factor)).max((1, 2)) < _HUGE) & (high - low <= allowed)

    def mixes(self, node: int) -> Mixes:
        """Return the weights that were found at a node."""
        spec, first = self._game.spec_of(node), self._first[node]
        height, width = shape_of(spec)
        weights = list(map(gmpy2.mpq, self._weights[first : first + height + width].tolist()))
        return as_mixes(spec, weights[:height], weights[height:])


def as_mixes(spec: NodeSpec, x: list[Any], y: list[Any]) -> Mixes:
    """Return the weights of a node's rows and columns as the mixes of those who choose there."""
    return [x] * bool(spec.sides or spec.owner == HIGH), [y] * bool(spec.sides or spec.owner == LOW)


def _weights(payoffs: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    count, height, width = payoffs.shape
    if min(height, width) > 1:
        return estimate_matrices(payoffs)
    x, y, each = (
        np.zeros((count, height)),
        np.zeros((count, width)),
        np.arange(count, dtype=np.int64),
    )
    x[each, payoffs[:, :, 0].argmax(1)] = y[each, payoffs[:, 0].argmin(1)] = 1
    return x, y
