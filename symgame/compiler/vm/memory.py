"""The virtual machine's arrays, which Python owns and enlarges."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.compiler.vm import layout as L
from symgame.errors import TooLargeError
from symgame.runtime import memory

_TABLES = L.HEAP_TABLE, L.ROW_TABLE
_NARROW = L.ROWS, L.EDGES, L.SPECS, L.INDPTR, L.INDICES, L.AFFINES, L.ORIGINS, L.NODE_NUMBERS
_FIRST_SIZES = {L.SCRATCH: 2 * L.LONGEST, L.FRAME_TABLE: 2**15, L.RECENT: 2 << L.RECENT_BITS}
_FIRST_SIZE = 1024
_MOST = {L.HEAP: 2**30, L.ROWS: 2**40}  # a row has 31 bits for a code; by default 2**31 - 1


class Memory:
    """One machine's state, and its entry point `serve`."""

    def __init__(self, serve: Callable[[int, int], int]) -> None:
        self.state = np.zeros(L.STATE_WORDS, np.int64)
        self.address: int = self.state.ctypes.data
        self.vm: Any = self.state.data
        self.serve = serve
        self.arrays: dict[int, NDArray[Any]] = {}
        self.views: dict[int, Any] = {}  # whose items Python reads fastest
        for name in range(0, L.NODE_COUNT, 3):
            size = _FIRST_SIZES.get(name, _FIRST_SIZE)
            self._place(name, np.zeros(size, np.int32 if name in _NARROW else np.int64))
        self.vm[L.WIDTH] = self.vm[L.INDPTR + L.USED] = 1
        self.vm[L.PC] = self.vm[L.ANSWER] = L.NOTHING

    def _place(self, name: int, words: NDArray[Any]) -> None:
        self.arrays[name], self.views[name] = words, words.data
        self.vm[name], self.vm[name + L.SIZE] = words.ctypes.data, len(words)

    def used(self, name: int) -> NDArray[Any]:
        """Return the part of an array that is in use."""
        return self.arrays[name][: self.vm[name + L.USED]]

    def enlarge(self, name: int, wanted: int) -> None:
        """Give an array at least so many entries."""
        old, most = self.arrays[name], _MOST.get(name, 2**31 - 1)
        if wanted > most:
            raise TooLargeError("The game has more positions or values than can be numbered.")
        # Grow fourfold, or by half once large. A hash table counts as large sooner, since it
        # scatters its entries over all its pages, and so even its spare room takes memory.
        is_large = len(old) > (2**20 if name in _TABLES else 2**24)
        size = min(most, max(wanted, len(old) * (3 if is_large else 8) // 2))
        if size > 2**22:
            # The other arrays may yet fill their spare room, with no further look.
            spare = sum(x.nbytes for x in self.arrays.values()) - self.nbytes
            memory.require(size * old.itemsize + spare, f"{self.vm[L.POSITION_COUNT]:,} positions")
        # Fresh pages take no memory until they are written to.
        self._place(name, np.zeros(size, old.dtype))
        if name in _TABLES:
            self._request(L.REHASH, name, old.ctypes.data, len(old))
        else:
            kept = len(old) if name == L.CURRENT else self.vm[name + L.USED]
            self.arrays[name][:kept] = old[:kept]

    def make_room(self) -> None:
        """Enlarge the array that the machine has found full."""
        self.enlarge(self.vm[L.FULL], self.vm[L.WANTED])

    def extend(self, name: int, words: Sequence[int]) -> int:
        """Add some entries to an array, and return the index of the first."""
        first = self.vm[name + L.USED]
        end = first + len(words)
        if end > len(self.arrays[name]):
            self.enlarge(name, end)
        self.arrays[name][first:end] = words
        self.vm[name + L.USED] = end
        return first  # type: ignore[no-any-return]

    def replace(self, name: int, words: Any) -> None:
        """Make some entries all that an array has."""
        self.vm[name + L.USED] = 0
        self.extend(name, words)

    def widen(self, arguments: int) -> None:
        """Make rows long enough for so many arguments."""
        width, count = self.vm[L.WIDTH], self.vm[L.POSITION_COUNT]
        if arguments >= width:
            rows = np.zeros((count + _FIRST_SIZE, arguments + 1), np.int32)
            rows[:count, :width] = self.rows()
            self._place(L.ROWS, rows.reshape(-1))
            self.vm[L.WIDTH], self.vm[L.ROWS + L.USED] = arguments + 1, count * (arguments + 1)

    def rows(self) -> NDArray[np.int32]:
        """Return the row of each position."""
        return self.used(L.ROWS).reshape(-1, self.vm[L.WIDTH])

    def _request(self, request: int, first: int, second: int, third: int) -> bool:
        vm = self.vm
        vm[L.GIVEN], vm[L.GIVEN + 1], vm[L.GIVEN + 2] = first, second, third
        return not self.serve(self.address, request)

    def ask(self, request: int, kind: int, words: Sequence[int]) -> int:
        """Return the answer to `MAKE`, `NUMBER` or `FIND`."""
        while True:
            given = array("q", words)
            if self._request(request, kind, given.buffer_info()[0], len(given)):
                return self.vm[L.GIVEN + 3]  # type: ignore[no-any-return]
            self.make_room()

    @property
    def nbytes(self) -> int:
        """About how much memory is in use."""
        parts = (self.arrays[n] if n in _TABLES else self.used(n) for n in self.arrays)
        return sum(part.nbytes for part in parts)
