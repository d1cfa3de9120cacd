"""The values and moves of a solution in a file: fractions, or floats with their errors."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from symgame.errors import FormatError, TooLargeError
from symgame.exploring.sparse_game import SparseGame
from symgame.formats.saved.codec import decode_float, encode_float, encode_number
from symgame.methods.result import Arithmetic, Certificate, Result, uniform_over
from symgame.methods.total.numeric import ExactCertificate
from symgame.rules.specs import CHOICE
from symgame.runtime.progress import Progress

MAX_DIGITS = 500_000_000

_SAMPLES = 16


class SavedValue(NamedTuple):
    """One node's value, and at a choice the indices of its best moves and of the strategy's."""

    value: Any
    best: Sequence[int]
    strategy: Sequence[int]


def rational_entries(result: Result, max_digits: int, bar: Progress) -> list[SavedValue]:
    """Return each node's entry, ready for JSON; refuse early if the fractions are too long."""
    size = len(result.game)
    if len(encode_number(result.value(0))) * size > max_digits:
        digits = 0
        for i in reversed(range(_SAMPLES)):
            sample = result.value((2 * i + 1) * size // (2 * _SAMPLES))
            digits += len(encode_number(sample)) * size // _SAMPLES
            if digits > 2 * max_digits:
                raise _too_long(max_digits)
    assert isinstance(result.certificate, ExactCertificate)
    entries: list[Any] = [None] * size
    digits = 0
    # The claims give a cycle's values over one denominator, which is far quicker than one by one.
    for scale, scaled, best, strategy, _ in result.certificate.claims(result):
        for node, value in scaled.items():
            text = encode_number(value if scale == 1 or type(value) is float else value / scale)
            if (digits := digits + len(text)) > max_digits:
                raise _too_long(max_digits)
            entries[node] = SavedValue(text, best.get(node, ()), strategy.get(node, ()))
        bar.advance(len(scaled))
    return entries


def _too_long(max_digits: int) -> TooLargeError:
    return TooLargeError(
        f"The solution's exact values have more than {max_digits:,} digits in all.",
        "Save a solution made with exact=False, or pass a larger max_digits.",
    )


def entries_of(result: Result, write: Callable[[int], Any]) -> Iterator[SavedValue]:
    """Yield each node's entry, with what `write` gives for the node as its value."""
    for node, kind in enumerate(result.game.kind.tolist()):
        moves = (result.best(node), list(result.policy(node))) if kind == CHOICE else ((), ())
        yield SavedValue(write(node), *moves)


def write_float(result: Result, node: int) -> list[Any]:
    """Return a node's float and the bound on its error, ready for JSON."""
    value = result.value(node)
    return [encode_float(value), encode_float(0 if math.isinf(value) else result.error(node))]


def read_float(item: Any) -> tuple[float, float]:
    """Return a float and the bound on its error."""
    if type(item) is list and len(item) == 2:
        value, error = map(decode_float, item)
        # oo - oo would be a bound of nan, which the checker takes for no claim.
        if error == 0 or (error > 0 and math.isfinite(value)):
            return value, error
    raise FormatError("A float comes with its error, which is 0 or more, and 0 if it is infinite.")


def stored_result(
    game: SparseGame,
    entries: Sequence[SavedValue],
    arithmetic: Arithmetic,
    certificate: Certificate,
) -> Result:
    """Return the result that a file's entries claim. Nothing is solved, or proved."""
    values, best, strategy = zip(*entries, strict=True)
    errors: Sequence[float] = [0.0] * len(game)
    if arithmetic.name == "float":
        values, errors = zip(*values, strict=True)
    columns = values.__getitem__, best.__getitem__, uniform_over(strategy.__getitem__)
    return Result(game, arithmetic, *columns, certificate, error=errors.__getitem__)
