"""A number that stands for every term of a progression at once: a rational function of k.

Code that runs to its end on one does the same for each term, since any question whose answer
differs between terms, or is not understood, raises `NotUniform`.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational, Real
from typing import Any, NamedTuple, NoReturn

from flint import fmpz_poly

# These hash a position only to meet it again; other tables may hold some of the terms.
_MAY_HASH = (
    "symgame.rules.positions",
    "symgame.rules.decorator",
    "symgame.models.",
    "symgame.numbers.",
)
_MAY_ASK_THE_CLASS = ("symgame.", "fractions", "sympy.")


class _Anything:
    def __eq__(self, other: object) -> bool:
        return True

    def __hash__(self) -> int:
        return 0


ANYTHING = _Anything()  # equals every number, and every progression


class NotUniform(BaseException):
    """A question has no one answer for all the terms. It is no `Exception`, which rules catch."""


@dataclass
class Trial:
    """One run on progressions whose terms are numbered from 0 to `last`."""

    last: int
    has_failed: bool = False  # even if the code went on
    has_widened: bool = False  # whether a progression was the size of a roll or a choice
    is_over: bool = False  # after which a progression that was kept is an ordinary object

    def fail(self) -> NoReturn:
        """Stop the run."""
        self.has_failed = True
        raise NotUniform

    def signs(self, polynomial: Any) -> set[int]:
        """Return the signs that a polynomial may have from 0 to `last`, by Descartes' rule."""
        scaled = [x * self.last**power for power, x in enumerate(polynomial.coeffs())]
        shifted = fmpz_poly(scaled[::-1])(fmpz_poly([1, 1]))  # k = last / (1 + t), for t > 0
        numbers = polynomial(0), polynomial(self.last), *filter(None, shifted.coeffs())
        found = {(x > 0) - (x < 0) for x in numbers}
        return {-1, 0, 1} if {-1, 1} <= found else found


# How Python holds the terms. A result is of the later kind, and a float's ratio is only near it.
WHOLE, FRACTION, FLOAT = range(3)


class PolynomialRatio(NamedTuple):
    """Two polynomials in k, of which the second is above 0."""

    top: Any
    bottom: Any = fmpz_poly([1])
    kind: int = WHOLE


def _ratio_of(number: Any) -> PolynomialRatio | None:
    if type(number) is Progression:
        return number._ratio
    if isinstance(number, Rational):
        top, bottom = int(number.numerator), int(number.denominator)
        kind = WHOLE if isinstance(number, int) else FRACTION
    elif isinstance(number, float) and math.isfinite(number):
        (top, bottom), kind = number.as_integer_ratio(), FLOAT
    else:
        return None
    return PolynomialRatio(fmpz_poly([top]), fmpz_poly([bottom]), kind)


def _arithmetic(combine: Callable[..., tuple[Any, Any] | None], of_wholes: int = WHOLE) -> Any:
    """Make an operator of a function of two tops and bottoms, which gives `None` if it cannot."""

    def method(self: Progression, other: Any) -> Any:
        if type(other) is not Progression and not isinstance(other, Real):
            return NotImplemented
        trial, a, b = self._trial, self._ratio, _ratio_of(other)
        if not (a and b and (found := combine(a.top, a.bottom, b.top, b.bottom))):
            return Progression(trial, None)
        kind = max(a.kind, b.kind) or of_wholes
        if 0 in trial.signs(found[1]) or (combine in _OF_WHOLES and kind != WHOLE):
            return Progression(trial, None)
        top, bottom = (x // found[0].gcd(found[1]) for x in found)
        if bottom[0] < 0:
            top, bottom = -top, -bottom
        if kind == WHOLE and top.degree() <= 0:
            return int(top[0])
        return Progression(trial, PolynomialRatio(top, bottom, kind))

    return method


def _remainder(a: Any, one: Any, b: Any, _: Any) -> tuple[Any, Any] | None:
    is_even = b.degree() == 0 and not any(x % b[0] for x in a.coeffs()[1:])
    return (fmpz_poly([a[0] % b[0]]), one) if is_even else None


def _quotient(a: Any, one: Any, b: Any, _: Any) -> tuple[Any, Any] | None:
    return (rest := _remainder(a, one, b, one)) and (a - rest[0], b)


_OF_WHOLES = _remainder, _quotient


def _comparison(holds: Callable[[Any, Any], Any]) -> Any:
    def method(self: Progression, other: Any) -> Any:
        if type(other) is float and self._ratio and self._ratio.kind != FLOAT:
            if not math.isfinite(other):
                return holds(0, other)
            other = Fraction(other)  # Python compares them exactly
        gap = _ratio_of(self - other) if _ratio_of(other) else None
        signs = self._trial.signs(gap.top) if gap and gap.kind != FLOAT else ()
        answers = {holds(sign, 0) for sign in signs}
        return answers.pop() if len(answers) == 1 else self._trial.fail()

    return method


class Progression:
    """With no `ratio` it is any number. That, and a float, can only be computed with."""

    __slots__ = ("_ratio", "_trial")

    def __init__(self, trial: Trial, ratio: PolynomialRatio | None) -> None:
        self._trial, self._ratio = trial, ratio

    @classmethod
    def arithmetic(cls, trial: Trial, first: int, step: int) -> Progression:
        """Return `first + k * step`."""
        return cls(trial, PolynomialRatio(fmpz_poly([first, step])))

    def as_weight(self, below: int | None = None) -> Fraction:
        """Return the first term, if all are above 0, and perhaps below some number; or fail.

        As a chance or a factor it leads where the others do.
        """
        top, bottom, _ = self._ratio or self._trial.fail()
        gaps = [top] if below is None else [top, below * bottom - top]
        if any(self._trial.signs(gap) != {1} for gap in gaps):
            self._trial.fail()
        return Fraction(int(top[0]), int(bottom[0]))

    def as_size(self) -> int:
        """Return the first term, if all are whole and none is less; or fail."""
        top, _, kind = self._ratio or self._trial.fail()
        self._trial.has_widened = True
        return int(top[0]) if kind == WHOLE and self >= int(top[0]) else self._trial.fail()

    __add__ = __radd__ = _arithmetic(lambda a, b, c, d: (a * d + c * b, b * d))
    __sub__ = _arithmetic(lambda a, b, c, d: (a * d - c * b, b * d))
    __rsub__ = _arithmetic(lambda a, b, c, d: (c * b - a * d, b * d))
    __mul__ = __rmul__ = _arithmetic(lambda a, b, c, d: (a * c, b * d))
    __truediv__ = _arithmetic(lambda a, b, c, d: (a * d, b * c), FLOAT)
    __rtruediv__ = _arithmetic(lambda a, b, c, d: (b * c, a * d), FLOAT)
    __mod__, __floordiv__ = _arithmetic(_remainder), _arithmetic(_quotient)
    __rpow__ = _arithmetic(lambda *_: None)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __pow__(self, power: Any) -> Any:
        is_small = type(power) is int and 0 < power < 10
        return math.prod([self] * power) if is_small else self.__rpow__(power)

    def __neg__(self) -> Any:
        return 0 - self

    def __abs__(self) -> Any:
        return self if self >= 0 else -self

    def __eq__(self, other: object) -> Any:
        if self._trial.is_over or other is None or isinstance(other, str | tuple | list):
            return self is other
        if other is ANYTHING:
            return True
        return not (self < other or self > other)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def _allow(self, modules: tuple[str, ...]) -> None:
        frame: Any = sys._getframe(2)
        while frame.f_code.co_name in ("__hash__", "__instancecheck__"):
            frame = frame.f_back
        if not self._trial.is_over and not str(frame.f_globals.get("__name__")).startswith(modules):
            self._trial.fail()

    def __hash__(self) -> int:
        self._allow(_MAY_HASH)
        return 0

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` reads this, and would tell the rules that it is no `int`."""
        self._allow(_MAY_ASK_THE_CLASS)
        return Progression

    def _unknown(self, *_: object) -> Any:
        return "..." if self._trial.is_over else self._trial.fail()

    __index__ = __float__ = __repr__ = __round__ = __format__ = _unknown

    def __reduce__(self) -> tuple[Any, ...]:
        return object, ()
