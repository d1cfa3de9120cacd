"""Running the kernels: as plain Python for small games, compiled by numba for large ones."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from symgame.solvers import kernels

# Loading compiled code takes as long as interpreting about this many edges.
COMPILE_FROM = 150_000


@cache
def _register() -> None:
    from numba.extending import register_jitable

    for _, function in inspect.getmembers(kernels, inspect.isfunction):
        register_jitable(function)


@cache
def _compiled(function: Callable[..., Any]) -> Any:
    import numba

    _register()
    return numba.njit(cache=True, nogil=True)(function)


class Runner:
    """Gives kernels and their arrays in the form that suits a game's size."""

    def __init__(self, edges: int) -> None:
        self._compiles = edges >= COMPILE_FROM

    def kernel(self, function: Callable[..., Any]) -> Any:
        """Return a kernel, ready to call."""
        return _compiled(function) if self._compiles else function

    def views(self, *arrays: Any) -> tuple[Any, ...]:
        """Return numpy arrays as a kernel reads and writes them fastest."""
        return arrays if self._compiles else tuple(map(memoryview, arrays))
