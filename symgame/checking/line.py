"""Proving a statement at every number of an interval, by a decomposition into sign-invariant cells.

Let a test use its symbol only by asking for the signs of polynomials. Run it at one fraction inside
an open interval. If no polynomial that it asked about has a root in the interval, it would get the
same answers, and so pass, at every number there. Otherwise cut the interval at those roots, and
run it at each root and in each part.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

import sympy
from flint import fmpq, fmpq_poly

from symgame.checking.ratios import Order, Ratio, Undecided
from symgame.checking.roots import Root, rational_between, roots_between
from symgame.errors import SymgameError

T = TypeVar("T")


class LineCut(NamedTuple):
    """The gap just below a number, or just `after` it. An interval lies between two gaps."""

    root: Root
    after: bool


class Interval(NamedTuple):
    """An interval, each of whose ends may be open or closed."""

    start: LineCut
    end: LineCut

    @classmethod
    def between(cls, low: Root, high: Root, has_low: bool, has_high: bool) -> Interval:
        """Return the interval from `low` to `high`."""
        return cls(LineCut(low, not has_low), LineCut(high, has_high))

    def cut_at(self, gaps: Iterable[LineCut]) -> Iterator[Interval]:
        """Yield the parts into which some gaps cut the interval."""
        inside = sorted({gap for gap in gaps if self.start < gap < self.end})
        return (Interval(*pair) for pair in pairwise([self.start, *inside, self.end]))

    def cut_out(self, roots: Iterable[Root]) -> Iterator[Interval]:
        """Yield the interval as single numbers, its ends and some `roots`, and open intervals."""
        every = [self.start.root, self.end.root, *roots]
        return self.cut_at(LineCut(root, after) for root in every for after in (False, True))


class Steps(Generic[T]):
    """A step function on an interval: each item holds from its gap up to the next one."""

    def __init__(self, whole: Interval, steps: Sequence[tuple[LineCut, T]]) -> None:
        self.starts = [start for start, _ in steps]
        self.items = [item for _, item in steps]
        gaps = [*self.starts, whole.end]
        if not steps or gaps[0] != whole.start or not all(a < b for a, b in pairwise(gaps)):
            raise Undecided("has pieces that do not cover the range in order")

    def at(self, gap: LineCut) -> T:
        """Return the item that holds just past a gap."""
        return self.items[bisect_right(self.starts, gap) - 1]

    def within(self, interval: Interval) -> list[T]:
        """Return the items that hold somewhere in an interval."""
        return [self.at(part.start) for part in interval.cut_at(self.starts)]


class Line(Order):
    """The order of the rational functions of one symbol, at the number that is being tested."""

    def __init__(self, symbol: sympy.Symbol) -> None:
        super().__init__({symbol: fmpq_poly([0, 1])}, fmpq_poly([1]))
        self.symbol = symbol
        self._place: Root | fmpq = fmpq(0)
        self._asked: list[fmpq_poly] = []

    def sign(self, ratio: Ratio) -> int:
        return self._sign(ratio.top) * self._sign(ratio.bottom)

    def is_zero(self, polynomial: fmpq_poly) -> bool:
        if isinstance(self._place, Root):
            return self._place.is_root_of(polynomial)
        return self._sign(polynomial) == 0

    def _sign(self, polynomial: fmpq_poly) -> int:
        if isinstance(self._place, Root):
            return self._place.sign_of(polynomial)
        if polynomial.degree() > 0:
            self._asked.append(polynomial)
        value = polynomial(self._place)
        return 1 if value > 0 else -1 if value < 0 else 0

    def cells(self, interval: Interval, test: Callable[[], T]) -> list[tuple[Interval, T]]:
        """Cut an interval into cells in which `test` runs alike, and return each with its result.

        An error that it raises is told at which number.
        """
        cells, pending = [], list(interval.cut_out(()))
        while pending:
            cell = pending.pop()
            low, high = cell.start.root, cell.end.root
            self._place, self._asked = low if low == high else rational_between(low, high), []
            try:
                result = test()
            except SymgameError as error:
                error.place = f"At {self.symbol} = {self._place}."
                raise
            distinct = {str(x / x.leading_coefficient()): x for x in self._asked}.values()
            if roots := [root for x in distinct for root in roots_between(x, low, high)]:
                pending += cell.cut_out(roots)
            else:
                cells.append((cell, result))
        return sorted(cells, key=lambda pair: pair[0])


def joint_steps(
    interval: Interval, functions: Mapping[int, Steps[T]]
) -> Iterator[tuple[Interval, dict[int, T]]]:
    """Yield the parts of an interval on which none of some step functions changes."""
    for part in interval.cut_at(gap for steps in functions.values() for gap in steps.starts):
        yield part, {key: steps.at(part.start) for key, steps in functions.items()}
