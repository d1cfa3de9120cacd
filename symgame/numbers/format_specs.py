"""Format specs for sympy's numbers, as in `f"{value:.1%}"`.

sympy itself takes only `.2f` and the like. A subclass with its own `__format__` would not do:
sympy tells 0, 1, 1/2 and oo by identity, and `1 - value` is a plain sympy number again. So
`Expr.__format__` is extended, but only by the specs that sympy refuses. For those, rounding is
exact, with halves to even, as for a `Fraction`.
"""

from __future__ import annotations

import decimal
import re
from decimal import Decimal
from typing import Any

import gmpy2
import sympy

_SPEC = re.compile(
    r"(?P<align>.?[<>=^])?(?P<flags>[-+ ]?z?#?0?)(?P<width>\d*)(?P<grouping>[,_]?)"
    r"(?:\.(?P<precision>\d+))?(?P<type>[a-zA-Z%]?)",
    re.DOTALL,
)
_FLOAT_DIGITS = 15  # so many survive a trip through a float
_sympy_format = sympy.Expr.__format__


def extend_sympy() -> None:
    """Make sympy's real numbers take the format specs of floats, and its formulas take a width.

    >>> f"{sympy.Rational(1, 6):.1%} {sympy.sqrt(2):.3e} {sympy.Rational(1, 6):>5}"
    '16.7% 1.414e+00   1/6'
    """
    sympy.Expr.__format__ = _format


def _format(value: Any, spec: str) -> str:
    try:
        return str(_sympy_format(value, spec))
    except (TypeError, ValueError, OverflowError):
        parts = _SPEC.fullmatch(spec)
        if not spec or parts is None or (text := _added_format(value, parts)) is None:
            raise
        return text


def _added_format(value: Any, parts: re.Match[str]) -> str | None:
    spec, kind = parts[0], parts["type"]
    if kind == "s" or not (kind or parts["precision"] or parts["flags"] or parts["grouping"]):
        return format(str(value), spec if parts["align"] or kind else f">{spec}")
    if not (value.is_number and value.is_extended_real):
        return None
    if value.is_infinite:
        return format(float(value), spec)
    if kind in ("d", "") and not parts["precision"] and value.is_Integer:
        return _by_decimal(_exactly(value.p), parts, ".0f")  # `int` refuses very many digits
    if not kind and not parts["precision"] and value.is_Rational:
        top = _by_decimal(_exactly(value.p), parts, ".0f", padded=False)
        bottom = _format(sympy.Integer(value.q), f"{parts['grouping']}d")
        return format(f"{top}/{bottom}", f"{parts['align'] or '>'}{parts['width']}")
    if kind not in "eEfFgGn%":
        return format(int(value) if value.is_Integer else 0.0, spec)  # which may be refused
    precision = int(parts["precision"] or 6)
    if kind in ("f", "F", "%"):
        size = max(_rounded(value, 1).adjusted(), 0)
        # ROUND_05UP marks the last digit of an inexact result, so a second rounding is right.
        near = _rounded(value, size + precision + 6, decimal.ROUND_05UP)
        return _by_decimal(near, parts, f".{precision}{kind}")
    digits = precision + 1 if kind in ("e", "E") else max(precision, 1)
    near = _rounded(value, digits)
    if not near or (digits <= _FLOAT_DIGITS and abs(near.adjusted()) < 300):
        return format(float(near), spec)
    return _by_decimal(near, parts, f".{precision}{kind or 'g'}")


def _exactly(number: int) -> Decimal:
    return Decimal(str(gmpy2.mpz(number)))  # far quicker than Decimal's own conversion


def _context(digits: int, rounding: str = decimal.ROUND_HALF_EVEN) -> decimal.Context:
    return decimal.Context(digits, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX, traps=[])


def _rounded(value: Any, digits: int, rounding: str = decimal.ROUND_HALF_EVEN) -> Decimal:
    """Return a real constant to so many significant digits."""
    ratio = value if value.is_Rational else sympy.Rational(value.evalf(digits + 30, chop=False))
    return _context(digits, rounding).divide(_exactly(ratio.p), _exactly(ratio.q))


def _by_decimal(number: Decimal, parts: re.Match[str], ending: str, padded: bool = True) -> str:
    """Format a `Decimal`, which knows neither `#` nor `_` and rounds as its context says."""
    flags, grouping = parts["flags"].replace("#", ""), parts["grouping"]
    start = f"{parts['align'] or ''}{flags}{parts['width']}"
    if not (padded and parts["width"]):
        start = flags.rstrip("0")
    with decimal.localcontext(_context(1)):
        text = format(number, f"{start}{',' if grouping else ''}{ending}")
    return re.sub(r"(?<=\d),(?=\d)", "_", text) if grouping == "_" else text
