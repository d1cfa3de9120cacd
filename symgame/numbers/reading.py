"""Reading numbers, and converting them between Python, gmpy2 and sympy.

Every conversion goes through Python ints: with python-flint installed, sympy silently turns
a `gmpy2.mpq` into a `Float`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from numbers import Rational, Real
from typing import Any, TypeAlias, TypeGuard

import gmpy2
import numpy as np
import sympy
from sympy.core.sympify import converter
from sympy.logic.boolalg import BooleanAtom

from symgame.errors import RulesError
from symgame.numbers.floats import FLOATS, ExactFloat, reading_of
from symgame.numbers.huge import printable

# A number that has been read. It is a float only if it has no exact reading.
Number: TypeAlias = int | Fraction | float | sympy.Expr


class Noise(float):
    """A float with no exact reading. Whatever is computed from it is never read again."""


def refuse_noise(value: float) -> RulesError:
    """Return the error for a float that exact mode cannot use."""
    if math.isclose(abs(value), 1, rel_tol=1e-12):
        return RulesError(
            f"The float {float(value)!r} is almost {round(value)}, and the gap may matter.",
            "Write it exactly, as in 1 - Fraction(1, 10**14), or pass exact=False.",
        )
    return RulesError(
        f"The float {float(value)!r} is near no simple fraction; it may be rounding noise.",
        "Compute with fractions.Fraction, such as Fraction(7, 10), or pass exact=False.",
    )


@lru_cache(maxsize=4096, typed=True)
def _read_float(value: Any) -> Number:
    if math.isnan(value):
        raise RulesError("nan is not a number.", "Look for 0/0 or oo - oo in the rules.")
    if math.isinf(value):
        return sympy.oo if value > 0 else -sympy.oo
    reading = reading_of(value)
    return Noise(value) if reading is None else whole(reading)


@lru_cache(maxsize=4096, typed=True)
def _float_as_key(value: Any) -> Number:
    """Return a float as rules get it: exact, and still equal to the float that was given."""
    if math.isinf(value):  # sympy's would answer comparisons with booleans of its own
        return float(value)
    number = _read_float(value)
    is_kept = type(number) is Fraction or (type(number) is int and number != value)
    return ExactFloat.given_as(float(value), Fraction(number)) if is_kept else number


def _read_sympy(value: Any) -> Number:
    if value.is_Rational:
        return int(value.p) if value.q == 1 else Fraction(int(value.p), int(value.q))
    if value.is_Float:
        # Digits beyond a float's were typed on purpose, and a size beyond it is no 0 or oo.
        fits = value._prec <= 53 and 0 < abs(float(value)) < math.inf
        return _read_float(float(value)) if fits else whole(Fraction(str(value)))
    if value.has(sympy.nan, sympy.zoo) or (value.is_number and not value.is_extended_real):
        raise RulesError(f"{value} is not a real number.")
    floats = {x: require_exact(_read_sympy(x)) for x in value.atoms(sympy.Float)}
    if not floats:
        return value
    return _read_sympy(value.xreplace({x: to_sympy(exact) for x, exact in floats.items()}))


def whole(value: Number) -> Number:
    """Return a `Fraction` that is whole as an `int`, and anything else as it is."""
    return value.numerator if type(value) is Fraction and value.denominator == 1 else value


def as_number(value: object) -> Number | None:
    """Return what the author of a number meant, or `None` if `value` is not a number.

    >>> as_number(1 - 0.9), as_number(sympy.Integer(3)), as_number("3")
    (Fraction(1, 10), 3, None)
    """
    if type(value) is int or isinstance(value, Noise):
        return value
    if type(value) is Fraction:
        return whole(value)
    if type(value) is ExactFloat:
        return whole(Fraction(*value.as_integer_ratio()))
    if isinstance(value, bool | np.bool_ | BooleanAtom):
        return int(bool(value))
    if isinstance(value, FLOATS):
        return _read_float(value)
    if isinstance(value, sympy.Expr):
        return _read_sympy(value)
    if isinstance(value, Rational):
        return whole(Fraction(int(value.numerator), int(value.denominator)))
    if isinstance(value, Decimal):
        return whole(Fraction(value)) if value.is_finite() else _read_float(float(value))
    if isinstance(value, Real):
        return _read_float(float(value))
    return None


def read_number(value: object, role: str = "A number") -> Number:
    """Return what the author of a number meant, and refuse anything else."""
    number = as_number(value)
    if number is None:
        raise RulesError(
            f"{role} is needed, not {show(value)}.", "Give an int, a Fraction or a sympy number."
        )
    return number


def require_exact(number: Number) -> Number:
    """Return a number that has been read, unless it is a float with no exact reading."""
    if isinstance(number, float):
        raise refuse_noise(number)
    return number


def read_result(result: Number) -> Number:
    """Read the result of arithmetic on numbers that have been read. A float stays `Noise`."""
    is_bare = isinstance(result, float | sympy.Float) and not isinstance(result, Noise)
    return Noise(result) if is_bare else read_number(result)


def canonical(value: Any) -> Any:
    """Return `value` with its numbers read, so that it can be a key and is given to rules.

    >>> canonical((sympy.Rational(1, 2), 2.0, True, "x"))
    (Fraction(1, 2), 2, True, 'x')
    """
    kind = type(value)
    if kind is tuple:
        for item in value:
            if type(item) is not int:
                return tuple([canonical(item) for item in value])
        return value
    if kind is int or kind is str or kind is bool or value is None or isinstance(value, Enum):
        return value
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(canonical, value))
    if kind is frozenset:
        return frozenset(map(canonical, value))
    if hasattr(kind, "__dataclass_fields__") and not isinstance(value, Real):
        return value  # as it would be below, after many slow tests for kinds of number
    if isinstance(value, np.bool_ | BooleanAtom):
        return bool(value)
    if kind is np.str_:
        return str(value)
    if kind is ExactFloat:
        return int(value) if value.denominator == 1 and value._face() == int(value) else value
    if isinstance(value, FLOATS) and kind is not Noise:
        return _float_as_key(value)
    if callable(value):  # the private copy of a function that `max` of calls needs is no new value
        value = getattr(value, "_original", value)
    number = as_number(value)
    return value if number is None else number


def find_floats(values: Iterable[Any]) -> Iterator[Noise | ExactFloat]:
    """Yield what was given as floats among canonical values, looking inside their containers."""
    for value in values:
        if type(value) is Noise or type(value) is ExactFloat:
            yield value
        elif isinstance(value, (tuple, frozenset, list)):
            yield from find_floats(value)
        elif isinstance(value, dict):
            yield from find_floats(value.items())


def is_infinite(number: object) -> bool:
    """Tell whether a number of any kind is `oo` or `-oo`."""
    if isinstance(number, float):
        return math.isinf(number)
    return number is sympy.S.Infinity or number is sympy.S.NegativeInfinity


def is_symbolic(number: object) -> TypeGuard[sympy.Expr]:
    """Tell whether a number that has been read is a formula or an irrational constant."""
    return isinstance(number, sympy.Expr) and not is_infinite(number)


# Unless sympy itself computes with gmpy2, it would turn such a fraction in a formula into a float.
converter.setdefault(gmpy2.mpq, lambda x: sympy.Rational(int(x.numerator), int(x.denominator)))


def to_mpq(number: Number) -> gmpy2.mpq:
    """Return a rational number as a `gmpy2.mpq`, and an infinity as a float."""
    if is_infinite(number):
        return float(number)
    return gmpy2.mpq(*number.as_integer_ratio())


def to_float(number: Number) -> float:
    """Return the float nearest to a rational number, or `nan` if it is out of range."""
    try:
        return float(number)
    except OverflowError:
        return math.nan


def to_sympy(number: Number) -> sympy.Expr:
    """Return an exact number as a sympy object that can always be printed.

    >>> to_sympy(gmpy2.mpq(1, 3))
    1/3
    """
    if isinstance(number, float):
        return sympy.sympify(number)
    if isinstance(number, sympy.Basic) and not number.is_Rational:
        return number
    return printable(int(number.numerator), int(number.denominator))


def show(value: object, width: int = 200) -> str:
    """Return a value as messages quote it: fractions as `1/3`, and never very long."""
    if type(value) in (int, Fraction, ExactFloat) or (type(value) is float and math.isinf(value)):
        text = str(to_sympy(value))
    elif width < 20:
        text = "..."
    elif type(value) is tuple:
        items = [show(item, width - 2) for item in value[:width]]
        text = f"({', '.join(items)}{',' if len(items) == 1 else ''})"
    elif type(value) is frozenset and value:  # whose own order changes from run to run
        items = sorted((show(item, width) for item in value), key=lambda item: (len(item), item))
        text = f"frozenset({{{', '.join(items)}}})"
    else:
        try:
            text = repr(value)
        except ValueError:  # Python refuses to print an integer inside it
            text = f"<{type(value).__name__} with a very long number>"
    return text if len(text) <= width else f"{text[: width - 15]} ... {text[-10:]}"
