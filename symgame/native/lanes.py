"""Several floats that a kernel treats as one, so that it solves that many problems at once.

LLVM vectorises only long loops, not thousands of short steps. Lanes have `+`, `-`, `*` and `/`.
In plain Python they are numpy arrays; `operations` has their machine code.
"""

from __future__ import annotations

from typing import Any

import numpy as np

LANES = 8


def zeros(count: int) -> Any:
    """Return a flat array for `count` sets of lanes, each within one cache line. Not in kernels."""
    array = np.zeros((count + 1) * LANES, np.float64)
    start = -(array.ctypes.data // array.itemsize) % LANES
    return array[start : start + count * LANES]


def load(array: Any, start: int) -> Any:
    """Return the lanes at some index of a flat float64 array."""
    return np.array(array[start : start + LANES], np.float64)


def store(array: Any, start: int, lanes: Any) -> None:
    """Write lanes at some index of a flat float64 array."""
    array[start : start + LANES] = lanes


def every(number: float) -> Any:
    """Return that number in every lane."""
    return np.full(LANES, number, np.float64)


def larger(a: Any, b: Any) -> Any:
    """Return the larger number in each lane. Neither may be `nan`."""
    return np.maximum(a, b)


def at_least(a: Any, b: Any) -> Any:
    """Return 1.0 in the lanes where `a >= b`, and 0.0 in the others."""
    return (a >= b).astype(np.float64)
