"""Numbers as files spell them. Decimals mean exactly what they say."""

from __future__ import annotations

import re
from fractions import Fraction

import gmpy2

from symgame.errors import FormatError, TooLargeError
from symgame.numbers.reading import show

MAX_EXPONENT = 10_000
_ROUNDED_DIGITS, _FLOAT_DIGITS = 9, 17

_FRACTION = re.compile(r"([-+]?[0-9]+)(?:\s*/\s*([0-9]+))?")
_DECIMAL = re.compile(r"([-+]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]+))?")


def read_rational(text: str) -> gmpy2.mpq:
    """Return a fraction or a decimal of any length as a `gmpy2.mpq`.

    >>> [str(read_rational(text)) for text in ("2/4", "0.5", "5E-1", "-3")]
    ['1/2', '1/2', '1/2', '-3']
    """
    text = text.strip()
    if match := _FRACTION.fullmatch(text):
        if denominator := gmpy2.mpz(match[2] or 1):
            return gmpy2.mpq(gmpy2.mpz(match[1]), denominator)
    elif match := _DECIMAL.fullmatch(text):
        sign, units, places, exponent = match.groups("")
        power = gmpy2.mpz(exponent or 0)
        if abs(power) > MAX_EXPONENT:
            raise TooLargeError(f"The exponent of {show(text, 60)} is past {MAX_EXPONENT:,}.")
        return gmpy2.mpz(sign + units + places) * gmpy2.mpq(10) ** int(power - len(places))
    raise FormatError(f"{show(text, 60)} is not a number.", "Write it as in 3, 1/2 or 0.5.")


def before_rounding(text: str) -> Fraction | None:
    """Return the simplest fraction that rounds to a decimal of nine digits or more; else `None`.

    >>> before_rounding("0.1666666667"), before_rounding("0.167")
    (Fraction(1, 6), None)
    """
    if not (match := _DECIMAL.fullmatch(text)):
        return None
    _, units, places, exponent = match.groups("")
    digits, number = len((units + places).lstrip("0")), read_rational(text)
    if max(digits, len(places)) < _ROUNDED_DIGITS or number <= 0:
        return None
    error = gmpy2.mpq(10) ** int(gmpy2.mpz(exponent or 0) - len(places)) / 2
    if digits <= _FLOAT_DIGITS:  # it was rounded to a float first
        error += number / 2**53
    return _simplest(number - error, number + error)


def _simplest(low: gmpy2.mpq, high: gmpy2.mpq) -> Fraction:
    """Return the fraction with the least denominator in a range, by continued fractions."""
    top, bottom, last_top, last_bottom = 1, 0, 0, 1
    while (term := -int(-low // 1)) > high:
        term -= 1
        top, last_top = term * top + last_top, top
        bottom, last_bottom = term * bottom + last_bottom, bottom
        low, high = 1 / (high - term), 1 / (low - term)
    return Fraction(term * top + last_top, term * bottom + last_bottom)
