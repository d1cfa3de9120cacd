"""Running the kernels: as plain Python for small games, as machine code for large ones."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from symgame.graphs.explorer import sparing_collector
from symgame.solvers.native import Kernel, machine_code, tables

# In edges. Compiling takes seconds, once; loading its result takes as long as interpreting these.
COMPILE_FROM, LOAD_FROM = 150_000, 15_000


class Pack:
    """Some numpy arrays, which a kernel gets as one tuple."""

    def __init__(self, *arrays: Any) -> None:
        self.arrays = arrays

    @cached_property
    def views(self) -> tuple[memoryview, ...]:
        """The arrays as Python reads and writes them fastest."""
        return tuple(map(memoryview, self.arrays))

    @cached_property
    def tables(self) -> tuple[Any, Any]:
        """The arrays as machine code takes them."""
        return tables(self.arrays)


class Runner:
    """Runs kernels in the way that suits one game's size. A kernel's types must never vary."""

    def __init__(self, edges: int) -> None:
        self._edges = edges
        self._compiled: dict[Kernel, Kernel | None] = {}

    def run(self, kernel: Kernel, *arguments: Pack | int) -> int:
        """Return what a kernel returns."""
        if kernel not in self._compiled:
            self._compiled[kernel] = self._choose(kernel, arguments)
        compiled = self._compiled[kernel]
        if compiled is None:
            return kernel(*[x.views if isinstance(x, Pack) else x for x in arguments])
        return compiled(*[y for x in arguments for y in (x.tables if isinstance(x, Pack) else [x])])

    def _choose(self, kernel: Kernel, arguments: tuple[Pack | int, ...]) -> Kernel | None:
        if self._edges < min(LOAD_FROM, COMPILE_FROM):
            return None
        packs = (x.arrays if isinstance(x, Pack) else () for x in arguments)
        signature = tuple(tuple(array.dtype.name for array in pack) for pack in packs)
        with sparing_collector():  # a compiler makes many objects
            return machine_code(kernel, signature, self._edges >= COMPILE_FROM)
