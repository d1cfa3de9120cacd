"""Positions as rows of integers: the number of a shape, then the integers that fill it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import Any

from symgame.graphs.replay import Phase
from symgame.graphs.tracing.sealing import is_record, pin, seal
from symgame.graphs.tracing.standins import MAX_VALUE, Log, Terms, Untraceable, Whole
from symgame.rules.positions import Affine
from symgame.values.numbers import canonical

_SLOT = object()
_MAX_COLUMNS = 16
_MAX_LENGTH = 32  # so that a state that swells is left to replay's check on memory
_MAX_TEXT = 200


class NeedsColumns(Untraceable):
    """A position has more integers than a row holds; the argument is how long rows must be."""


def outline(value: Any, integers: list[int]) -> Any:
    """Return a state with its integers and booleans taken out, and put in `integers`."""
    if isinstance(value, tuple):
        return tuple([outline(item, integers) for item in value])
    if isinstance(value, int):
        integers.append(value)
        return _SLOT
    return value


def count_integers(value: Any) -> int:
    """Return how many integers and booleans a state holds."""
    return sum(map(count_integers, value)) if isinstance(value, tuple) else isinstance(value, int)


def _types(value: Any) -> Any:
    kind = type(value)
    if kind is int or kind is bool or value is None or kind is Affine:
        return kind
    if kind is tuple or is_record(kind):
        if len(value) <= _MAX_LENGTH:
            return kind, *map(_types, value)
    elif kind is str:
        if len(value) <= _MAX_TEXT:
            return kind
    elif kind is Fraction:
        if max(abs(value.numerator), value.denominator) < MAX_VALUE:
            return kind
    elif isinstance(value, Enum) and not isinstance(value, int | tuple):
        return kind
    raise Untraceable(f"a state holds a {kind.__name__} that rows cannot")


@dataclass(frozen=True)
class Shape:
    """All that some positions have in common: everything but their integers and booleans."""

    phase: Phase
    outline: tuple[Any, ...]
    types: tuple[Any, ...]
    size: int  # how many columns it fills
    is_flat: bool  # whether the state is just its integers

    def state(self, row: Sequence[int]) -> tuple[Any, ...]:
        """Return the state in a row."""
        if self.is_flat:
            return tuple(row[1 : self.size + 1])
        return _fill(self.outline, self.types, iter(row[1:]), lambda x: x)  # type: ignore[no-any-return]

    def standins(self, row: Sequence[int], log: Log, units: Sequence[Terms]) -> Sequence[Any]:
        """Return the state in a row for traced code. Its booleans are real, and so are logged."""
        wholes = [Whole(log, units[i], row[i]) for i in range(1, self.size + 1)]
        return wholes if self.is_flat else _fill(self.outline, self.types, iter(wholes), seal)


def _fill(form: Any, types: Any, integers: Iterator[Any], constant: Callable[[Any], Any]) -> Any:
    if form is _SLOT:
        return next(integers) if types is int else next(integers) > 0
    if type(form) is not tuple:
        return constant(form)
    items = [_fill(*pair, integers, constant) for pair in zip(form, types[1:], strict=True)]
    return tuple.__new__(types[0], items)


class Shapes:
    """The shapes met so far."""

    def __init__(self, columns: int) -> None:
        self.columns = columns
        self.all: list[Shape] = []
        self._numbers: dict[tuple[Phase, Any], int] = {}
        self._flat: dict[tuple[Any, ...], int] = {}  # a shortcut: by phase and types

    def find(self, phase: Phase, state: tuple[Any, ...]) -> list[int] | None:
        """Return the row of a position, if its shape is known."""
        row = [0]
        number = self._numbers.get((phase, outline(state, row)))
        return None if number is None else [number, *row[1:], *[0] * (self.columns - len(row))]

    def add(self, phase: Phase, state: tuple[Any, ...]) -> list[int]:
        """Return the row of a position."""
        number = self._flat.get((phase, *map(type, state)))
        row = self._read(phase, state) if number is None else [number, *state]
        if len(row) > _MAX_COLUMNS or max(map(abs, row)) >= MAX_VALUE:
            raise Untraceable("a state is too large")
        if len(row) > self.columns:
            raise NeedsColumns(len(row))
        return row + [0] * (self.columns - len(row))

    def _read(self, phase: Phase, state: tuple[Any, ...]) -> list[int]:
        types, row = _types(state), [0]
        form = outline(state, row)
        row[0] = self._numbers.setdefault((phase, form), len(self.all))
        if row[0] == len(self.all):
            is_flat = all(kind is int for kind in types[1:])
            self.all.append(Shape(phase, form, types, len(row) - 1, is_flat))
            if is_flat:
                self._flat[phase, *types[1:]] = row[0]
        if self.all[row[0]].types != types:
            raise Untraceable("equal states may differ in type, as 1 and True do")
        return row


def match(traced: Any, real: Any, slots: list[Whole | None]) -> None:
    """Check a traced argument against replay's, and list what stands in each of its slots."""
    if type(traced) is Whole:
        same = type(real) is int and real == traced._sum + traced._constant
        slots.append(traced)
    elif isinstance(traced, tuple):
        same = type(real) is type(traced) and len(real) == len(traced)
        for pair in zip(traced, real, strict=True) if same else ():
            match(*pair, slots)
    else:
        same = canonical(pin(traced)) == real
        slots += [None] * count_integers(real)
    if not same:
        raise Untraceable("the traced run differs from replay")
