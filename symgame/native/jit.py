"""Running kernels: as plain Python for small jobs, as machine code for large ones.

A kernel is a function, of any module, in the part of Python that `translator` knows. It takes
integers, contiguous arrays, and `Pack`s or named tuples of arrays, and returns an integer or
nothing. It may call other such functions and read constants, but it never allocates or raises.
As plain Python it gets memoryviews, so it indexes every axis at once: `a[i, j]`, not `a[i][j]`.
"""

from __future__ import annotations

import ctypes
import operator
import os
import warnings
from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from symgame.native.machine_code import Kernel, machine_code

if TYPE_CHECKING:
    from symgame.native.translator import Layout

LOAD_FROM = 15_000  # edges that take plain Python as long as loading machine code does

_failures: dict[Kernel, str] = {}


class Pack:
    """Some arrays that a kernel gets as one tuple, converted once for all the calls."""

    def __init__(self, *arrays: Any) -> None:
        self.arrays = arrays

    @classmethod
    def of(cls, arrays: tuple[Any, ...]) -> Pack:
        """Return a pack that a kernel gets as this named tuple."""
        pack = cls()
        pack.arrays = arrays
        return pack

    @cached_property
    def views(self) -> Any:
        """The arrays as plain Python takes them."""
        return _views(self.arrays)

    @cached_property
    def flat(self) -> tuple[Layout, list[int]]:
        """The arrays as machine code takes them."""
        return _flatten(self.arrays)


class Runner:
    """Runs kernels in the way that suits a job of so many edges; by default, a large one."""

    def __init__(self, edges: int | None = None) -> None:
        self._is_large = edges is None or edges >= LOAD_FROM
        self._compiled = cache(self._find)

    def run(self, kernel: Kernel, *arguments: Any) -> int:
        """Return what a kernel returns. Machine code releases the GIL."""
        return int(self.bind(kernel, *arguments)() or 0)

    def bind(self, kernel: Kernel, *arguments: Any) -> Callable[[], int]:
        """Return what runs a kernel on these arguments, for calls that are many and short."""
        if self._is_large:
            layout, words = _flatten(arguments)
            if compiled := self._compiled(kernel, layout):
                return partial(compiled, (ctypes.c_int64 * len(words))(*words), 0)
        return partial(kernel, *map(_views, arguments))

    def c_function(self, kernel: Kernel) -> Kernel | None:
        """Return a kernel of an address and an integer as a ctypes function, if it is compiled."""
        return self._compiled(kernel, None) if self._is_large else None

    def _find(self, kernel: Kernel, layout: Layout) -> Kernel | None:
        if kernel in _failures or os.environ.get("SYMGAME_JIT", "").strip() == "0":
            return None
        try:
            return machine_code(kernel, layout)
        except Exception as error:  # a broken installation can raise anything
            is_first = not _failures
            _failures[kernel] = f"{type(error).__name__}: {error}".splitlines()[0]
        if is_first:
            warnings.warn(
                f"symgame cannot use machine code ({_failures[kernel]}). It runs plain Python "
                "instead, which gives the same results but is much slower for large games. "
                "Machine code needs llvmlite.",
                RuntimeWarning,
                stacklevel=1,
            )
        return None


def in_plain_python(twin: Kernel) -> Callable[[Kernel], Kernel]:
    """Decorate a kernel so that plain Python runs a twin, which may use all of numpy, instead."""

    def pair(kernel: Kernel) -> Kernel:
        vars(twin)["to_compile"] = kernel
        return twin

    return pair


def _views(argument: Any) -> Any:
    """Replace arrays by memoryviews, whose items Python reads and writes fastest."""
    if isinstance(argument, Pack):
        return argument.views
    if isinstance(argument, tuple):
        return getattr(argument, "_make", tuple)(map(_views, argument))
    return argument.data if isinstance(argument, np.ndarray) else argument


def _flatten(argument: Any) -> tuple[Layout, list[int]]:
    """Return an argument's layout, and its words: integers, and arrays' addresses and shapes."""
    if isinstance(argument, Pack):
        return argument.flat
    if isinstance(argument, np.ndarray):
        if not (argument.flags.c_contiguous and argument.dtype.isnative):
            raise ValueError("A kernel takes contiguous arrays in the machine's byte order.")
        return (argument.dtype.type, argument.ndim), [argument.ctypes.data, *argument.shape]
    if isinstance(argument, tuple):
        parts = [_flatten(part) for part in argument]
        layout = getattr(argument, "_fields", ()), tuple([layout for layout, _ in parts])
        return layout, [word for _, words in parts for word in words]
    return None, [operator.index(argument)]
