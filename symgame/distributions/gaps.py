"""The part of a distribution that is not listed: past a limit, or never ending.

A gap is taken as one more outcome, of which only a range is known. Interval arithmetic maps ranges
to ranges.
"""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import sympy
from sympy import nan, oo

from symgame.distributions.convolution import Operation, divide
from symgame.errors import OperationError, SymgameError
from symgame.numbers.reading import Number, as_number, is_infinite, read_result, show

CAP = "Cap it first, as in lowest(d, 50), or let it explode only so many times."
WITHOUT_TAIL = (
    "Cap it first, as in lowest(d, 20), or compare it, as in d >= 10. "
    "A game can also be cut off with with_horizon, or capped by with_utility."
)


class Gap(NamedTuple):
    """Some probability that is not listed, and what is known of its outcomes.

    They lie between `low` and `high`, ends included only if `closed`. `None` is no bound.
    """

    chance: Number
    why: str
    advice: str
    low: Any = None
    high: Any = None
    closed: bool = True
    ends: bool = True  # play that never ends has a worth, but is no outcome to look up

    def above(self, x: Any) -> bool:
        """Tell whether every outcome is above `x`."""
        return self.low is not None and bool(self.low > x if self.closed else self.low >= x)

    def below(self, x: Any) -> bool:
        """Tell whether every outcome is below `x`."""
        return self.high is not None and bool(self.high < x if self.closed else self.high <= x)

    def hides(self, what: str) -> SymgameError:
        """Return the error for a question that the gap leaves open."""
        return SymgameError(f"{what} is not known: {self.why}.", self.advice)


def past(chance: Number, limit: Number, side: int, whole_numbers: bool) -> Gap:
    """Return the gap past `up_to` (side 1) or `down_to` (side -1)."""
    name, advice = ("up_to", "Raise up_to.") if side > 0 else ("down_to", "Lower down_to.")
    why = f"the list stops at {name}={show(limit)}"
    nearest = limit
    whole_numbers = whole_numbers and not isinstance(limit, sympy.Expr)
    if whole_numbers:
        nearest = side * (int(side * limit // 1) + 1)
    low, high = (nearest, None) if side > 0 else (None, nearest)
    return Gap(chance, why, advice, low, high, closed=whole_numbers)


def ends_of(piece: Any) -> tuple[Any, Any]:
    """Return the least and the greatest that an outcome or a gap can be."""
    if type(piece) is not Gap:
        return (as_number(piece),) * 2
    return -oo if piece.low is None else piece.low, oo if piece.high is None else piece.high


def between(gap: Gap, low: Any, high: Any, closed: bool, chance: Number = 0) -> Gap:
    """Return a gap with the same cause and another range."""
    low = None if low is nan or (low == -oo and high != low) else read_result(low)
    high = None if high is nan or (high == oo and high != low) else read_result(high)
    return gap._replace(chance=chance, low=low, high=high, closed=closed)


def range_of(operation: Operation, x: Any, y: Any) -> Gap:
    """Return the gap in which `operation(x, y)` lies, where one or both are gaps."""
    gaps = [piece for piece in (x, y) if type(piece) is Gap]
    gap, closed = min(gaps, key=lambda gap: gap.ends), all(gap.closed for gap in gaps)
    (a, b), (c, d) = ends_of(x), ends_of(y)
    if operation in (operator.add, operator.sub):
        c, d = (c, d) if operation is operator.add else (-d, -c)
        return between(gap, a + c, b + d, closed)
    if operation is not operator.mul and c != d:
        return between(gap, -oo, oo, True)
    if operation is operator.mod:
        return between(gap, min(c, 0), max(c, 0), True)
    if operation is not operator.mul:
        c = d = divide(1, c)
    corners = [0 if 0 in (p, q) else p * q for p in (a, b) for q in (c, d)]
    if operation is operator.floordiv:
        corners, closed = [p if is_infinite(p) else p // 1 for p in corners], True
    return between(gap, min(corners), max(corners), closed or len(gaps) > 1 or 0 in corners)


def holds(operation: Operation, x: Any, y: Any) -> bool:
    """Return a comparison in which one side or both are gaps, unless they leave it open."""
    gap = range_of(operator.sub, *((x, y) if operation in (operator.lt, operator.ge) else (y, x)))
    if not gap.below(0) and (gap.low is None or gap.low < 0):
        problem = f"The chance that the comparison holds is not known: {gap.why}."
        raise OperationError(problem, CAP if type(x) is type(y) else gap.advice)
    return gap.below(0) == (operation in (operator.lt, operator.gt))
