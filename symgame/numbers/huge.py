"""Fractions too long for Python to print: they show as a decimal and a digit count."""

from __future__ import annotations

import sys
from typing import Any

import gmpy2
import sympy


def digit_count(number: int) -> int:
    """Return how many decimal digits an integer has."""
    size = gmpy2.mpz(abs(number))
    estimate = int(size.num_digits())  # GMP may count one too many
    return estimate - 1 if estimate > 1 and size < gmpy2.mpz(10) ** (estimate - 1) else estimate


def printable(numerator: int, denominator: int) -> Any:
    """Return a fraction in lowest terms as a sympy number whose `str` never raises.

    >>> printable(10**5000 + 1, 3 * 10**5000)
    0.333333333333333... (a fraction of 5,001 over 5,001 digits)
    """
    limit = sys.get_int_max_str_digits() or sys.int_info.default_max_str_digits
    size = max(abs(numerator), denominator)
    if size.bit_length() <= 3 * limit or digit_count(size) <= limit:
        return sympy.Rational.from_coprime_ints(numerator, denominator)
    if denominator == 1:
        return _HugeInteger(numerator)
    return _HugeRational.from_coprime_ints(numerator, denominator)


class _Abridged:
    """Prints in short; in every other way it is the plain sympy number."""

    __slots__ = ()
    p: int
    q: int

    def _abridged(self) -> tuple[str, str, str]:
        near = gmpy2.mpfr(gmpy2.mpq(self.p, self.q), 80)
        mantissa, _, exponent = format(near, ".15g").partition("e")
        digits = f"{digit_count(self.p):,}"
        if self.q == 1:
            return mantissa, exponent, f"an integer of {digits} digits"
        return mantissa, exponent, f"a fraction of {digits} over {digit_count(self.q):,} digits"

    def _sympystr(self, printer: Any) -> str:
        mantissa, exponent, size = self._abridged()
        return f"{mantissa}...{'e' if exponent else ''}{exponent} ({size})"

    _sympyrepr = _sympystr

    def _pretty(self, printer: Any) -> Any:
        return printer.emptyPrinter(self)

    def _latex(self, printer: Any) -> str:
        mantissa, exponent, size = self._abridged()
        power = rf" \cdot 10^{{{int(exponent)}}}" if exponent else ""
        return rf"{mantissa}\ldots{power}\ \text{{({size})}}"

    def __hash__(self) -> int:
        return hash(sympy.Rational.from_coprime_ints(self.p, self.q))

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return printable, (self.p, self.q)


class _HugeRational(_Abridged, sympy.Rational):  # type: ignore[misc]
    __slots__ = ()


class _HugeInteger(_Abridged, sympy.Integer):  # type: ignore[misc]
    __slots__ = ()
