"""Numbers as text, in full or exactly rounded."""

from __future__ import annotations

from numbers import Rational, Real
from typing import Any

import gmpy2
import sympy

from symgame.errors import FormatError
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import as_number, is_infinite, is_symbolic, show, to_mpq

STYLES = ("fraction", "decimal", "percent", "one_in", "both")
_EXACT_PLACES = 12


def read_style(numbers: object, digits: object) -> tuple[str, int]:
    """Return the standard spelling of a number style, and the digits as an `int`."""
    style = str(numbers).strip().lower().replace("-", "_").replace(" ", "_")
    if style not in STYLES:
        raise FormatError(f"{numbers!r} is no way to show numbers.", f"Use {', '.join(STYLES)}.")
    return style, read_whole(digits, "digits", error=FormatError)


def as_text(value: object, numbers: str = "fraction", digits: int = 4) -> str:
    """Return a number as text, however long it is.

    `numbers` is "fraction", "decimal", "percent", "one_in" or "both". Rounding to `digits`
    places is exact, with halves away from zero. A formula is always given as it is, and a
    float is never passed off as a fraction.

    >>> from fractions import Fraction
    >>> [as_text(Fraction(1, 6), style) for style in ("fraction", "percent", "one_in", "both")]
    ['1/6', '16.6667%', '1 in 6', '1/6 ≈ 0.1667']
    >>> as_text(Fraction(13, 16), "decimal", digits=3)
    '0.813'
    """
    style, digits = read_style(numbers, digits)
    if type(value) is tuple and value:  # a value for each player
        return f"({', '.join(as_text(entry, style, digits) for entry in value)})"
    is_float = isinstance(value, Real | sympy.Float) and not isinstance(value, Rational)
    if is_float and value != value:
        return "nan"
    number = as_number(value)
    if number is None:
        raise FormatError(f"{show(value)} is not a number.")
    if is_infinite(number):
        return str(number)
    if is_float:
        text = str(value)
        return text if style == "fraction" else _rounded(gmpy2.mpq(text), style, digits)
    if is_symbolic(number):
        full = _FullPrinter().doprint(number)
        if style == "fraction" or number.free_symbols:
            return str(full)
        exact = _near(number, digits)
    else:
        exact = to_mpq(number)
        if style == "fraction" or (style == "both" and exact.denominator == 1):
            return str(exact)
        full = str(exact) if style == "both" else ""
    rounded = _rounded(exact, style, digits)
    return f"{full} ≈ {rounded}" if style == "both" else rounded


def exact_decimal(value: object) -> str | None:
    """Return a fraction as a short decimal with no rounding, if it has one.

    >>> exact_decimal(sympy.Rational(3, 500)), exact_decimal(sympy.Rational(1, 3))
    ('0.006', None)
    """
    exact = to_mpq(as_number(value))
    places = (n for n in range(_EXACT_PLACES + 1) if 10**n % exact.denominator == 0)
    return next((_decimal(exact, n) for n in places), None)


def _near(constant: Any, digits: int) -> Any:
    """Return a fraction so close that it, and its reciprocal, round as a constant's do."""

    def fraction(significant: int) -> Any:
        near = sympy.Rational(constant.evalf(significant))
        return gmpy2.mpq(int(near.p), int(near.q))

    rough = fraction(5)
    magnitude = abs(rough.numerator.num_digits() - rough.denominator.num_digits())
    return fraction(digits + magnitude + 30)


def _rounded(value: Any, style: str, digits: int) -> str:
    if style == "percent":
        return f"{_decimal(100 * value, digits)}%"
    if style == "one_in" and 0 < value <= 1:
        odds = 1 / value
        return f"1 in {odds if odds.denominator == 1 else _decimal(odds, digits)}"
    # Only a chance has odds: any other number is shown as a decimal.
    return "0" if style == "one_in" and value == 0 else _decimal(value, digits)


def _decimal(value: Any, digits: int) -> str:
    scaled = abs(value) * gmpy2.mpz(10) ** digits
    units = (2 * scaled.numerator + scaled.denominator) // (2 * scaled.denominator)
    text = str(units).rjust(digits + 1, "0")
    sign = "-" if value < 0 and units else ""
    return f"{sign}{text[:-digits]}.{text[-digits:]}" if digits else f"{sign}{text}"


class _FullPrinter(sympy.StrPrinter):  # type: ignore[misc]
    """Prints through GMP, which has no limit on digits."""

    printmethod = None

    def _print_Rational(self, number: Any) -> str:
        return str(gmpy2.mpq(int(number.p), int(number.q)))

    _print_Integer = _print_Rational
