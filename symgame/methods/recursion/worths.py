"""The numbers that a private copy of the rules computes with, in GMP's fractions.

A `Worth` stands for a call. It takes just the operations that a position takes, and reads their
other operands in the same way, so no rule can learn its number. A `RulesFraction` stands for a
`Fraction`, and takes only exact arithmetic and comparisons. Anything else raises. So for as long as
nothing is raised, the rules take the same path as in replay.

An infinity is an `mpfr`, and a sum with no clear value is its `nan`. Each operator is written out,
since one more call would cost as much as the arithmetic.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NoReturn

from gmpy2 import mpfr, mpq

from symgame.numbers.reading import as_number, is_infinite
from symgame.rules.positions import Expression


class NeedsGraph(BaseException):
    """The rules do something that is left to the explorer, which also words any error."""


def give_up(*_: object) -> NoReturn:
    """Be an operator that a stand-in does not have."""
    raise NeedsGraph


def exactly(operand: Any) -> Any:
    """Return the value of a `Worth`, or of a number as replay reads it."""
    kind = type(operand)
    if kind is Worth or kind is RulesFraction:
        value = operand._value
        return value if type(value) is mpq or value == value else give_up()
    if kind is int:
        return mpq(operand)
    number: Any = operand if kind is Fraction else as_number(operand)
    if type(number) is Fraction or type(number) is int:
        return mpq(*number.as_integer_ratio())
    return mpfr(float(number)) if is_infinite(number) else give_up()


def finite(operand: Any) -> Any:
    """Do as `exactly` does, for what must be a fraction and no `Worth`."""
    if type(operand) is RulesFraction:
        return operand._value
    return x if type(operand) is not Worth and type(x := exactly(operand)) is mpq else give_up()


class Worth(Expression):
    """The value of a call, or of an expression in calls."""

    __slots__ = ("_value",)
    _value: Any

    def __add__(self, other: Any) -> Worth:
        made, kind = Worth(), type(other)
        made._value = self._value + (
            other._value if kind is Worth else other if kind is int else exactly(other)
        )
        return made

    def __sub__(self, other: Any) -> Worth:
        made = Worth()
        made._value = self._value - (other if type(other) is int else exactly(other))
        return made

    def __rsub__(self, other: Any) -> Worth:
        made = Worth()
        made._value = (other if type(other) is int else exactly(other)) - self._value
        return made

    def __mul__(self, other: Any) -> Worth:
        made = Worth()
        made._value = self._value * (other if type(other) is int else finite(other))
        return made

    def __truediv__(self, other: Any) -> Worth:
        divisor = other if type(other) is int else finite(other)
        if not divisor or (type(other) is float and abs(divisor) == 1):
            raise NeedsGraph
        made = Worth()
        made._value = self._value / divisor
        return made

    def __neg__(self) -> Worth:
        return self * -1

    __radd__, __rmul__ = __add__, __mul__
    # The operators that a position refuses show it in their message, and so end here too.
    __eq__ = __hash__ = __repr__ = __reduce__ = give_up


def _rational(operand: Any) -> Any:
    """Return an operand with which a `Fraction` computes exactly."""
    kind = type(operand)
    if kind is int or kind is bool:
        return operand
    return exactly(operand) if kind is RulesFraction or kind is Fraction else give_up()


def _arithmetic(apply: Callable[[Any, Any], Any], takes_worths: bool) -> tuple[Any, Any]:
    def forward(self: RulesFraction, other: Any) -> Any:
        kind = type(other)
        made: Any = Worth() if kind is Worth and takes_worths else RulesFraction()
        made._value = apply(self._value, other._value if kind is type(made) else _rational(other))
        return made

    def reflected(self: RulesFraction, other: Any) -> RulesFraction:
        made = RulesFraction()
        made._value = apply(other if type(other) is int else _rational(other), self._value)
        return made

    return forward, reflected


def _comparison(compare: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: compare(self._value, _rational(other))


class RulesFraction:
    """A `Fraction` that the rules have made, or hold as a constant."""

    __slots__ = ("_value",)
    __array_ufunc__ = None
    _value: Any

    def __bool__(self) -> bool:
        return bool(self._value)

    def __neg__(self) -> Any:
        return self * -1

    def __pow__(self, exponent: Any) -> RulesFraction:
        made = RulesFraction()
        made._value = self._value**exponent if type(exponent) is int else give_up()
        return made

    __add__, __radd__ = _arithmetic(operator.add, True)
    __sub__, __rsub__ = _arithmetic(operator.sub, True)
    __mul__, __rmul__ = _arithmetic(operator.mul, True)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv, False)
    __eq__, __lt__, __le__ = map(_comparison, (operator.eq, operator.lt, operator.le))
    __gt__, __ge__ = map(_comparison, (operator.gt, operator.ge))
    __hash__ = __repr__ = __reduce__ = give_up


def ratio(numerator: Any = 0, denominator: Any = None) -> RulesFraction:
    """Stand in for `Fraction`."""
    made = RulesFraction()
    if type(numerator) is int and type(denominator) is int:
        made._value = mpq(numerator, denominator)
    else:
        made._value = mpq(*Fraction(numerator, denominator).as_integer_ratio())
    return made


def extreme(built_in: Callable[..., Any]) -> Callable[..., Any]:
    """Return the `max` or `min` that takes a `Worth` wherever replay's takes a call."""

    def pick(*given: Any, **named: Any) -> Any:
        if not named or named.get("key") is None:
            options = given
            if len(given) == 1:
                given = (options := tuple(given[0]),)
            for option in options:
                if type(option) is Worth:
                    made = Worth()
                    made._value = built_in(map(exactly, options))
                    return made
        return built_in(*given, **named) if named else built_in(*given)

    return pick
