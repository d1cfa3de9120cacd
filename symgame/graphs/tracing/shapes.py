"""Positions as rows of integers: the number of a shape, then the integers that fill it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from itertools import islice, repeat
from typing import Any

from symgame.graphs.replay import Phase
from symgame.graphs.tracing.records import (
    assemble,
    fields_of,
    has_fields,
    is_record,
    mirrors,
    real_class,
)
from symgame.graphs.tracing.sealing import pin, seal
from symgame.graphs.tracing.standins import MAX_VALUE, Log, Terms, Untraceable, Whole
from symgame.rules.positions import Affine
from symgame.values.numbers import canonical

_SLOT, _OF_CLASS = object(), object()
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
    if has_fields(value):  # unlike a named tuple, a dataclass equals only its own kind
        return *outline(fields_of(value), integers), (_OF_CLASS, type(value))
    return value


def count_integers(value: Any) -> int:
    """Return how many integers and booleans a state holds."""
    if has_fields(value):
        return sum(map(count_integers, fields_of(value)))
    return isinstance(value, int)


def _types(value: Any) -> Any:
    kind = type(value)
    if kind is int or kind is bool or value is None or kind is Affine:
        return kind
    if kind is tuple or is_record(kind):
        if len(fields := fields_of(value)) <= _MAX_LENGTH:
            return kind, *map(_types, fields)
    elif kind is str:
        if len(value) <= _MAX_TEXT:
            return kind
    elif kind is Fraction:
        if abs(value.numerator) < MAX_VALUE and 1 < value.denominator < MAX_VALUE:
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
        return _fill(self.outline, self.types, iter(row[1:]), False)  # type: ignore[no-any-return]

    def standins(self, row: Sequence[int], log: Log, units: Sequence[Terms]) -> Sequence[Any]:
        """Return the state in a row for traced code. Its booleans are real, and so are logged."""
        wholes = [Whole(log, units[i], row[i]) for i in range(1, self.size + 1)]
        return wholes if self.is_flat else _fill(self.outline, self.types, iter(wholes), True)


def _fill(form: Any, types: Any, integers: Iterator[Any], traced: bool) -> Any:
    if form is _SLOT:
        return next(integers) if types is int else next(integers) > 0
    if type(form) is not tuple:
        return seal(form) if traced else form
    kind, *inner = types
    items: Iterable[Any] = islice(integers, len(inner))
    if inner.count(int) < len(inner):
        items = map(_fill, form, inner, repeat(integers), repeat(traced))
    return assemble(mirrors.get().of(kind) if traced and kind is not tuple else kind, items)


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
    elif has_fields(traced):
        same = type(real) is real_class(traced) and len(fields_of(real)) == len(fields_of(traced))
        for pair in zip(fields_of(traced), fields_of(real), strict=True) if same else ():
            match(*pair, slots)
    else:
        same = canonical(pin(traced)) == real
        slots += [None] * count_integers(real)
    if not same:
        raise Untraceable("the traced run differs from replay")
