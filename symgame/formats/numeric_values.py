"""The values and moves of a solution in a file: fractions, or floats with their errors."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from symgame.errors import FormatError, TooLargeError
from symgame.formats.codec import decode_float, decode_rational, encode_float, encode_number
from symgame.graphs.arrays import Arrays
from symgame.rules.menus import HIGH, LOW
from symgame.solvers.checker import Claim
from symgame.solvers.components import ComponentFinder
from symgame.solvers.equations import common_scale
from symgame.solvers.exact import ExactValues
from symgame.solvers.solving import RationalValues, RoundedValues
from symgame.values.numbers import to_mpq

MAX_DIGITS = 500_000_000

_SAMPLES = 16


class Entry(NamedTuple):
    """One node's value, and at a choice the places of its best moves and of the strategy's."""

    value: Any
    best: Sequence[int]
    strategy: Sequence[int]


def rational_entries(values: RationalValues, max_digits: int) -> Iterator[tuple[int, Entry]]:
    """Yield each node's entry, ready for JSON; refuse early if the fractions are too long."""
    size = len(values.arrays)
    if len(encode_number(values.value(0))) * size > max_digits:
        sample = [(2 * i + 1) * size // (2 * _SAMPLES) for i in range(_SAMPLES)]
        digits = 0
        for node in reversed(sample):
            digits += len(encode_number(values.value(node))) * size // _SAMPLES
            if digits > 2 * max_digits:
                raise _too_long(max_digits)
    digits = 0
    for scale, scaled, best, strategy in values.claims():
        for node, value in scaled.items():
            text = encode_number(value if scale == 1 or type(value) is float else value / scale)
            digits += len(text)
            if digits > max_digits:
                raise _too_long(max_digits)
            yield node, Entry(text, best.get(node, ()), strategy.get(node, ()))


def _too_long(max_digits: int) -> TooLargeError:
    return TooLargeError(
        f"The solution's exact values have more than {max_digits:,} digits in all.",
        "Save a solution made with exact=False, or pass a larger max_digits.",
    )


def float_entries(values: RoundedValues) -> Iterator[tuple[int, Entry]]:
    """Yield each node's entry, ready for JSON: its value is a float and a bound on its error."""
    for node, kind in enumerate(values.arrays.kind.tolist()):
        pair = [encode_float(values.value(node)), encode_float(values.errors[node])]
        moves = (values.best(node), values.safe(node)) if kind in (HIGH, LOW) else ((), ())
        yield node, Entry(pair, *moves)


def read_float(item: Any) -> tuple[float, float]:
    """Return a float and the bound on its error."""
    if type(item) is not list or len(item) != 2 or not (error := decode_float(item[1])) >= 0:
        raise FormatError("A float value comes with its error, which is 0 or more.")
    return decode_float(item[0]), error


def claims_of(
    arrays: Arrays, entries: Sequence[Entry], scaling: Callable[..., Any] = common_scale
) -> Iterator[Claim]:
    """Yield the entries for the checker, one component at a time from the end."""
    live, settled = np.ones(len(arrays.target), np.uint8), np.zeros(len(arrays), np.uint8)
    for nodes, _ in ComponentFinder(arrays).find([0], live, settled).each():
        values = {node: entries[node].value for node in nodes}
        scale = scaling(values.values()) if len(nodes) > 1 else 1
        if scale != 1:
            values = {n: x if type(x) is float else x * scale for n, x in values.items()}
        best = {node: entries[node].best for node in nodes if entries[node].best}
        yield Claim(scale, values, best, {node: entries[node].strategy for node in best})


class SavedMoves:
    """The moves of stored entries. It comes before a solver's class, whose solving it skips."""

    def __init__(self, arrays: Arrays, entries: Sequence[Entry], progress: bool) -> None:
        self.arrays, self.entries, self.progress = arrays, entries, progress

    def best(self, node: int) -> list[int]:
        return list(self.entries[node].best)

    def safe(self, node: int) -> list[int]:
        return list(self.entries[node].strategy)


class SavedRationals(SavedMoves, RationalValues):
    """Stored fractions. `verify()` hands them, and nothing computed, to the checker."""

    read = staticmethod(decode_rational)

    def value(self, node: int) -> Any:
        return self.entries[node].value

    def claims(self) -> Iterator[Claim]:
        return claims_of(self.arrays, self.entries)


class SavedFloats(SavedMoves, RoundedValues):
    """Stored floats. `verify()` proves exact values, and that the stored bounds hold them."""

    read = staticmethod(read_float)

    def __init__(self, arrays: Arrays, entries: Sequence[Entry], progress: bool) -> None:
        super().__init__(arrays, entries, progress)
        self.values, self.errors = np.array([entry.value for entry in entries]).T
        self.exact = ExactValues(arrays, to_mpq, progress)
