"""The fraction that a float probably means, and the number that rules get in its place."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, Self

import numpy as np

_SIGNIFICANT_DIGITS = 12
_ROUNDING_OF_ONE = 4 * 2.0**-52
FLOATS = (float, np.floating)


@lru_cache(maxsize=4096, typed=True)
def reading_of(value: Any) -> Fraction | None:
    """Return the fraction that a float probably means, or `None` if it is near no simple one.

    >>> reading_of(1 - 0.9), reading_of(1 - 1e-14)
    (Fraction(1, 10), None)
    """
    if not math.isfinite(value):
        return None
    printed = Decimal(str(value))
    if len("".join(map(str, printed.as_tuple().digits)).strip("0")) <= _SIGNIFICANT_DIGITS:
        return Fraction(printed)
    binary = Fraction(float(value))
    if abs(binary.numerator) < 2**30 and binary.denominator <= 2**40:
        return binary
    size = abs(binary)
    top, bottom = size.numerator, size.denominator
    p, q, previous_p, previous_q = 1, 0, 0, 1
    while bottom:
        quotient, top, bottom = top // bottom, bottom, top % bottom
        p, q, previous_p, previous_q = quotient * p + previous_p, quotient * q + previous_q, p, q
        if p * q > 10**11:
            break
        if abs(Fraction(p, q) - size) * 10**14 <= size:
            # What a chance lacks of 1 is the chance of the contrary, which may decide the value.
            is_meant = p != q or 1 - size <= _ROUNDING_OF_ONE
            return Fraction(p if value > 0 else -p, q) if is_meant else None
    return None


def _arithmetic(name: str) -> Callable[..., Any]:
    exactly = getattr(Fraction, name)

    def method(self: ExactFloat, *operands: Any) -> Any:
        if operands and isinstance(operands[0], FLOATS):
            reading = reading_of(operands[0])
            operands = (operands[0] if reading is None else reading,)
        result = exactly(self, *operands)
        return tuple(map(self.like, result)) if type(result) is tuple else self.like(result)

    return method


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], Any]:
    exactly = getattr(Fraction, f"__{compare.__name__}__")

    def method(self: ExactFloat, other: Any) -> Any:
        if isinstance(other, FLOATS):
            reading = reading_of(other)
            other = self if other == self._face() else other if reading is None else reading
        return exactly(self, other)

    return method


class ExactFloat(Fraction):
    """A number that was given as a float: it computes as a fraction, and compares as the float.

    >>> tenth = ExactFloat(1, 10)
    >>> sum([tenth] * 10) == 1, 2 * tenth == 0.2, {0.1: "found"}[tenth]
    (True, True, 'found')
    """

    __slots__ = ("_given",)
    _given: float | Fraction

    @classmethod
    def given_as(cls, face: float | Fraction, reading: Fraction) -> Self:
        """Return one that hashes as `face`, which may be a float as far off as `3 * 0.1`."""
        made = cls(reading)
        made._given = face
        return made

    def like(self, result: Any) -> Any:
        """Return what has been computed from this number, as one that compares in the same way."""
        if type(result) is not Fraction:
            return result
        is_total = type(getattr(self, "_given", None)) is Fraction
        return comparable_with_floats(result) if is_total else ExactFloat(result)

    def _face(self) -> float | Fraction:
        if not hasattr(self, "_given"):
            try:
                self._given = float(self)
            except OverflowError:
                self._given = Fraction(self)
        return self._given

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self._face())

    def __repr__(self) -> str:
        return repr(Fraction(self))

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return ExactFloat.given_as, (self._face(), Fraction(self))

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    __eq__ = _comparison(operator.eq)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __add__, __radd__ = _arithmetic("__add__"), _arithmetic("__radd__")
    __sub__, __rsub__ = _arithmetic("__sub__"), _arithmetic("__rsub__")
    __mul__, __rmul__ = _arithmetic("__mul__"), _arithmetic("__rmul__")
    __truediv__, __rtruediv__ = _arithmetic("__truediv__"), _arithmetic("__rtruediv__")
    __floordiv__, __rfloordiv__ = _arithmetic("__floordiv__"), _arithmetic("__rfloordiv__")
    __mod__, __rmod__ = _arithmetic("__mod__"), _arithmetic("__rmod__")
    __divmod__, __rdivmod__ = _arithmetic("__divmod__"), _arithmetic("__rdivmod__")
    __pow__, __round__ = _arithmetic("__pow__"), _arithmetic("__round__")
    __neg__, __pos__, __abs__ = (_arithmetic(f"__{name}__") for name in ("neg", "pos", "abs"))


def comparable_with_floats(number: Any) -> Any:
    """Return a total for the user's code: it hashes as a `Fraction`, and equals its float too.

    A total does not remember whether its rewards were floats, and `total >= 0.1` must hold at 1/10.
    """
    return ExactFloat.given_as(number, number) if type(number) is Fraction else number
