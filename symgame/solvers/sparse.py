"""Approximate solutions of large sparse systems; whoever uses them checks the result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


class FloatSystem:
    """The system x = right + weights * x, for any right-hand side.

    Iteration is quick on tangled games, and factoring on grids and lines, so both are tried.
    """

    def __init__(
        self,
        size: int,
        rows: Sequence[int] | NDArray[Any],
        columns: Sequence[int] | NDArray[Any],
        weights: Sequence[float] | NDArray[Any],
    ) -> None:
        from scipy import sparse

        self._identity = sparse.identity(size, format="csr")
        self._matrix = self._identity - sparse.csr_matrix((weights, (rows, columns)), (size, size))
        self._factors: Any = None

    def solve(self, right: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the solution, which is only huge if play never ends."""
        from scipy.sparse import linalg

        size = float(np.abs(right).max()) or 1.0
        with np.errstate(all="ignore"):
            if self._factors is None:
                for method in (self._bicgstab, self._gmres):
                    guess = method(linalg, right / size)
                    if np.abs(self._matrix @ guess - right / size).max() < 1e-9:
                        return guess * size  # type: ignore[no-any-return]
                nudged = self._matrix + 2.0**-48 * self._identity  # never exactly singular
                self._factors = linalg.splu(nudged.tocsc())
            return self._factors.solve(right)  # type: ignore[no-any-return]

    def _bicgstab(self, linalg: Any, right: NDArray[np.float64]) -> Any:
        return linalg.bicgstab(self._matrix, right, rtol=1e-12, maxiter=150)[0]

    def _gmres(self, linalg: Any, right: NDArray[np.float64]) -> Any:
        """Slower, but it does not break down when `right` is nearly all zeros."""
        return linalg.gmres(self._matrix, right, rtol=1e-12, restart=40, maxiter=4)[0]
