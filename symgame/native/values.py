"""What a kernel's expressions stand for in LLVM's assembly: scalars, and compounds of them.

A compound exists only while a kernel is translated. In machine code each of its scalars is a
register or an argument of its own, so those that nothing reads cost nothing.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from symgame.native.lanes import LANES

# A truth value is an `INTEGER`, as in Python. A `BIT` is only ever the result of a test.
INTEGER, FLOAT, VECTOR, POINTER, BIT = "i64", "double", f"<{LANES} x double>", "ptr", "i1"


class Untranslatable(Exception):
    """A kernel leaves the part of Python that has machine code."""


@dataclass(frozen=True)
class Scalar:
    """A register or a literal. It prints as an operand, such as `i64 %v3`."""

    type: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    @property
    def known(self) -> int | None:
        """The number, if this is an integer literal."""
        return int(self.name) if self.type == INTEGER and self.name[0] != "%" else None


@dataclass(frozen=True)
class Tuple:
    """A tuple. It has `fields` if it is a named one."""

    parts: tuple[Value, ...]
    fields: tuple[str, ...] = ()


@dataclass(frozen=True)
class Array:
    """A contiguous array: its address and then its shape. Raw memory has no shape."""

    parts: tuple[Scalar, ...]
    dtype: str  # as NumPy names it


@dataclass(frozen=True)
class Range:
    """A range: its start and its stop."""

    parts: tuple[Scalar, ...]
    step: int


Value: TypeAlias = Scalar | Tuple | Array | Range
NONE = Tuple(())


def scalars(value: Value) -> Iterator[Scalar]:
    """Yield the scalars that a value consists of."""
    if isinstance(value, Scalar):
        yield value
    else:
        for part in value.parts:
            yield from scalars(part)


def mapped(value: Value, change: Callable[[Scalar], Scalar]) -> Value:
    """Return a value with each of its scalars changed, in the order of `scalars`."""
    if isinstance(value, Scalar):
        return change(value)
    parts = tuple([mapped(part, change) for part in value.parts])
    return replace(value, parts=parts)  # type: ignore[arg-type]


def type_of(value: Value) -> Value:
    """Return a value without the names of its scalars."""
    return mapped(value, lambda scalar: Scalar(scalar.type))


def literal(number: float) -> Scalar:
    """Return an integer or a float as a literal."""
    if isinstance(number, float):
        return Scalar(FLOAT, "0x" + struct.pack(">d", number).hex())
    if not -(2**63) <= number < 2**63:
        raise Untranslatable("has an integer of more than 64 bits")
    return Scalar(INTEGER, str(int(number)))


def require(value: Value, *types: str) -> Scalar:
    """Return a value that must be a scalar of one of some types."""
    if not (isinstance(value, Scalar) and value.type in types):
        raise Untranslatable(f"needs a value of the type {' or '.join(types)}")
    return value
