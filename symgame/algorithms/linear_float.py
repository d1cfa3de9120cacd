"""Approximate solutions of x = right + weights * x, in floats.

The methods are LU factorisation and, for large systems, BiCGSTAB with a Gauss-Seidel
preconditioner. Nothing here is a proof.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symgame.native.jit import LOAD_FROM, Runner

_DENSE, _FACTORED = 60, 3_000  # the most unknowns for a dense and for a sparse LU factorisation
_LONGEST_STAY = 1e7  # floats lose about as many digits as this has
_STEP = 1e-9  # the accuracy of a step of Newton's method, which the next one corrects


def _substitute(starts: Any, columns: Any, entries: Any, x: Any) -> None:
    """A kernel: solve in place by the part of a matrix, with sorted rows, below its diagonal."""
    for i in range(len(x)):
        total = x[i]
        for k in range(starts[i], starts[i + 1]):
            if columns[k] >= i:
                break
            total -= entries[k] * x[columns[k]]
        x[i] = total


class FloatSystem:
    """The system x = right + weights * x, for any right-hand side.

    Iteration is quick on tangled games, and factoring on grids and lines, so both are tried.
    It is quickest if most unknowns rest on earlier ones.
    """

    def __init__(
        self, size: int, rows: NDArray[Any], columns: NDArray[Any], weights: NDArray[Any]
    ) -> None:
        from scipy import sparse
        from scipy.sparse.csgraph import connected_components

        steps = sparse.csr_matrix((weights, (rows, columns)), (size, size))
        # Where play never ends there is no solution. A discount gives a large one instead.
        # scipy is loaded anyway, and its search is quicker than `scc` run as plain Python.
        _, part = connected_components(steps, connection="strong")
        kept = np.bincount(rows, np.abs(weights) * (part[rows] == part[columns]), size)
        closed = np.bincount(part, kept < 1 - 1e-13)[part] == 0
        self._matrix = (sparse.diags(1 + closed / 1000) - steps).tocsr()
        self._matrix.sort_indices()
        self._factors: Any = None
        self._runner, self._is_large = Runner(len(rows)), len(rows) >= LOAD_FROM
        self.stalls = bool(closed.any())

    def _precondition(self, right: NDArray[np.float64]) -> NDArray[np.float64]:
        matrix, x = self._matrix, right.astype(float)
        if self._is_large:  # in a small system it costs more than the iterations that it saves
            self._runner.run(_substitute, matrix.indptr, matrix.indices, matrix.data, x)
        return x

    def solve(self, right: NDArray[np.float64], accuracy: float = 1e-13) -> NDArray[np.float64]:
        """Return the solution, or `nan` if floats cannot find one. `accuracy` is relative."""
        from scipy.sparse import linalg

        size = float(np.abs(right).max()) or 1.0
        with np.errstate(all="ignore"):
            if self._factors is None:
                # From zeros, the method breaks down when `right` is nearly all zeros too.
                start = np.cos(np.arange(len(right), dtype=np.int64))
                helper = linalg.LinearOperator(self._matrix.shape, self._precondition, dtype=float)
                guess, _ = linalg.bicgstab(
                    self._matrix, right / size, start, rtol=accuracy, maxiter=200, M=helper
                )
                if np.abs(self._matrix @ guess - right / size).max() < accuracy * 1e4:
                    return guess * size  # type: ignore[no-any-return]
                try:
                    self._factors = linalg.splu(self._matrix.tocsc())
                except RuntimeError:
                    return np.full(len(right), np.nan, float)
            return self._factors.solve(right)  # type: ignore[no-any-return]


def solve_nonnegative(
    entries: Sequence[tuple[int, int, float]], right: Sequence[float]
) -> list[float] | None:
    """Solve a system with no negative number, or return `None` if floats would be inaccurate.

    Each entry is a row, a column and a weight. A second right-hand side of ones counts how long
    a walk stays in the system, which is its condition number.
    """
    rows, columns, weights = map(np.array, zip(*entries, strict=True), (np.int64, np.int64, float))
    both = np.array([right, [1.0] * len(right)], float).T
    solution, stays = solve_columns(rows, columns, weights, both).T
    residual = stays - 1 - np.bincount(rows, weights * stays[columns], len(right))
    if stays.min() > 0.5 and stays.max() < _LONGEST_STAY and np.abs(residual).max() < 1e-6:
        return np.maximum(solution, 0).tolist()  # type: ignore[no-any-return]
    return None


def solve_columns(
    rows: NDArray[Any], columns: NDArray[Any], weights: NDArray[Any], right: NDArray[Any]
) -> NDArray[Any]:
    """Solve for each column of `right`. If the system is singular, all is `nan`."""
    size = len(right)
    if size > _FACTORED:
        system = FloatSystem(size, rows, columns, weights)
        return np.array([system.solve(column) for column in right.T], float).T
    try:
        if size <= _DENSE:
            matrix = np.identity(size)
            np.subtract.at(matrix, (rows, columns), weights)
            return np.linalg.solve(matrix, right)
        from scipy.sparse import csc_matrix, linalg

        diagonal = np.arange(size, dtype=np.int64)
        cells = np.concatenate([rows, diagonal]), np.concatenate([columns, diagonal])
        factors = linalg.splu(csc_matrix((np.concatenate([-weights, np.ones(size)]), cells)))
        return np.asarray(factors.solve(right), float)
    except (np.linalg.LinAlgError, RuntimeError):
        return np.full(right.shape, np.nan, float)


class FeedbackSolver(NamedTuple):
    """`stalls` tells that some play never ends, so that `solve` only points the way."""

    solve: Callable[[NDArray[np.float64]], NDArray[np.float64]]
    stalls: bool


def feedback_solver(
    is_feedback: NDArray[Any], rows: NDArray[Any], columns: NDArray[Any], weights: NDArray[Any]
) -> FeedbackSolver:
    """Return a solver whose right-hand sides and solutions are at the feedback nodes alone.

    Most other nodes are choices, which have one successor, or follow a move that is not made.
    The first are skipped over, and the second left out.
    """
    from scipy import sparse
    from scipy.sparse.csgraph import dijkstra

    size = len(is_feedback)
    steps = sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), (size, size))
    reached = dijkstra(steps, indices=np.flatnonzero(is_feedback), min_only=True) < np.inf
    rows, columns, weights = (part[reached[rows]] for part in (rows, columns, weights))
    kept = is_feedback | reached & (np.bincount(rows, minlength=size) != 1)
    passing = ~kept[rows]
    onward, factor = np.arange(size, dtype=np.int64), np.ones(size)
    onward[rows[passing]], factor[rows[passing]] = columns[passing], weights[passing]
    while not kept[onward[reached]].all():
        onward, factor = onward[onward], factor * factor[onward]
    local = np.cumsum(kept, dtype=np.int64) - 1
    rows, columns, weights = rows[~passing], columns[~passing], weights[~passing]
    count, feedback_nodes = int(kept.sum()), local[is_feedback]
    system = FloatSystem(count, local[rows], local[onward[columns]], weights * factor[columns])

    def solve(residuals: NDArray[np.float64]) -> NDArray[np.float64]:
        right = np.zeros(count)
        right[feedback_nodes] = residuals
        return np.asarray(system.solve(right, _STEP)[feedback_nodes], float)

    return FeedbackSolver(solve, system.stalls)
