"""Formulas in one symbol, ordered as they are at one place on the real line.

A place is a point, or the numbers just above it. The field can note each formula whose sign it
gives: whatever was computed then holds up to the first root of any of them.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

from flint import fmpq_poly

from symgame.methods.formulas.rational_functions import Field, Formula, Polynomial
from symgame.methods.ranges.algebraic import AlgebraicNumber, roots_within

T = TypeVar("T")


class Cut(NamedTuple):
    """A place on the line. Ranges run from one cut up to, and not including, another."""

    point: AlgebraicNumber
    above: bool

    def sign(self, formula: Formula) -> int:
        """Return the sign of a formula here."""
        sign = self.point.sign_above if self.above else self.point.sign
        return sign(formula.top.numer()) * sign(formula.bottom.numer())

    def next_root(self, polynomial: Polynomial, limit: Cut) -> Cut:
        """Return the first root of a polynomial after here, or `limit` if that comes first."""
        roots = roots_within(polynomial.numer(), self.point, limit.point)
        return min(limit, Cut(min(roots), False)) if roots else limit


class LineField(Field):
    """The rational functions of one symbol, compared at `cut`."""

    def __init__(self, symbol: Any, cut: Cut) -> None:
        super().__init__([symbol], [fmpq_poly([0, 1])], fmpq_poly([1]))
        self.symbol = symbol
        self.cut = cut
        self.watched: list[Polynomial] | None = None

    def terms(self, polynomial: Polynomial) -> Iterable[tuple[tuple[int, ...], Any]]:
        return [((power,), x) for power, x in enumerate(polynomial.coeffs()) if x]

    def sign(self, formula: Formula) -> int:
        if self.watched is not None:
            self.watched.append(formula.top)
        return self.cut.sign(formula)

    def vanishes(self, formula: Formula) -> bool:
        if self.watched is not None:
            self.watched.append(formula.top)
        return not self.cut.above and self.cut.point.is_root_of(formula.top)

    def move(self, cut: Cut, watching: bool) -> None:
        """Compare at another place from now on, and forget what was watched."""
        self.cut, self.watched = cut, [] if watching and cut.above else None

    def next_breakpoint(self, limit: Cut) -> Cut:
        """Return the first cut, up to `limit`, at which a comparison could come out otherwise."""
        cut, watched, self.watched = self.cut, self.watched, None
        if not cut.above:
            return Cut(cut.point, True)
        done: dict[Any, list[Polynomial]] = {}
        for polynomial in watched or ():
            if polynomial.degree() > 0:
                monic = polynomial / polynomial.leading_coefficient()
                alike = done.setdefault((monic.degree(), monic(2)), [])
                if monic not in alike:
                    alike.append(monic)
                    limit = cut.next_root(monic, limit)
        return limit

    def at(self, formula: Formula, point: AlgebraicNumber) -> Formula:
        """Return the simplest formula that has the same value at a point: a number if it can."""
        modulus = fmpq_poly(point.polynomial)
        _, inverse, _ = (formula.bottom % modulus).xgcd(modulus)
        return Formula(formula.top * inverse % modulus, self.one, self)

    def where(self, start: Cut, end: Cut) -> str:
        """Return a range as messages name it."""
        if start.point == end.point:
            return f"{self.symbol} = {start.point}"
        above, below = "<" if start.above else "<=", "<=" if end.above else "<"
        return f"{start.point} {above} {self.symbol} {below} {end.point}"


def is_same(first: Any, second: Any) -> bool:
    """Tell whether two values, which may be infinite or errors, are written alike."""
    return first.is_same(second) if isinstance(first, Formula) else first == second


def agree(first: Any, second: Any, point: AlgebraicNumber) -> bool:
    """Tell whether two values are defined and equal at a point."""
    if not isinstance(first, Formula) or not isinstance(second, Formula):
        return is_same(first, second)
    if any(point.is_root_of(formula.bottom) for formula in (first, second)):
        return False
    return point.is_root_of(first.top * second.bottom - second.top * first.bottom)


class StepFunction(Generic[T]):
    """Something that changes along the line: `items[i]` holds from `starts[i]` to the next."""

    __slots__ = ("items", "starts")

    def __init__(self) -> None:
        self.starts: list[Cut] = []
        self.items: list[T] = []

    def append(self, cut: Cut, item: T) -> None:
        """Begin a piece."""
        self.starts.append(cut)
        self.items.append(item)

    def at(self, cut: Cut, limit: Cut) -> tuple[T, Cut]:
        """Return what holds at a cut, and where it stops holding if that is before `limit`."""
        place = bisect_right(self.starts, cut)
        end = min(limit, self.starts[place]) if place < len(self.starts) else limit
        return self.items[place - 1], end

    def pieces(self, start: Cut, end: Cut) -> Iterator[tuple[Cut, Cut, T]]:
        """Yield each part of a range, with what holds in it."""
        while start < end:
            item, stop = self.at(start, end)
            yield start, stop, item
            start = stop


def add_value(track: StepFunction[Any], cut: Cut, value: Any) -> None:
    """Extend a track of values. A point joins a neighbour whose formula is right there too."""
    if not track.items:
        track.append(cut, value)
    elif not cut.above:
        if not agree(track.items[-1], value, cut.point):
            track.append(cut, value)
    elif track.starts[-1] == (cut.point, False) and agree(track.items[-1], value, cut.point):
        track.items[-1] = value
    elif not is_same(track.items[-1], value):
        track.append(cut, value)
