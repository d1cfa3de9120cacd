"""What kernels need and Python has no words for; `operations` gives their machine code."""

from __future__ import annotations

from collections.abc import Callable, MutableSequence
from typing import Any, TypeAlias, TypeVar

Integers: TypeAlias = MutableSequence[int]  # raw memory
_Kernel = TypeVar("_Kernel", bound=Callable[..., Any])


def inlined(kernel: _Kernel) -> _Kernel:
    """Decorate a kernel so that machine code has a copy of it in each caller."""
    vars(kernel)["inlining"] = "alwaysinline"
    return kernel


def outlined(kernel: _Kernel) -> _Kernel:
    """Decorate a kernel so that it is never copied, and leaves the registers to a caller's loop."""
    vars(kernel)["inlining"] = "noinline"
    return kernel


def call_function(address: int, context: int, argument: int) -> int:
    """Call the C function `int64 f(void *context, int64 argument)` at an address."""
    import ctypes  # here, since all globals that a kernel reaches must compile

    kind = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64)
    return int(kind(address)(context, argument))


def unsigned(index: int) -> int:
    """Return an index that is not negative, sparing machine code the test for one that is."""
    return index


def wrapping_product(first: int, second: int) -> int:
    """Return a product modulo 2**64, with a sign. In a kernel, `*` must never overflow."""
    return (first * second + 2**63) % 2**64 - 2**63


def prefetch(address: int) -> None:
    """Have the processor start to load some memory that is needed soon."""


def prefetch_item(array: Any, index: int) -> None:
    """Do the same for a place on an array's first axis, which need not exist."""


def int64s(address: int) -> Integers:
    """Return the 64-bit integers at an address. Nothing checks an index, which may be negative."""
    import ctypes

    return ctypes.cast(address, ctypes.POINTER(ctypes.c_int64))  # type: ignore[return-value]


def int32s(address: int) -> Integers:
    """Return the 32-bit integers at an address."""
    import ctypes

    return ctypes.cast(address, ctypes.POINTER(ctypes.c_int32))  # type: ignore[return-value]
