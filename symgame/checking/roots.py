"""Real algebraic numbers for the checker, isolated by sympy's continued-fraction method.

A number is an irreducible polynomial and an index among its real roots, so equality is read off.
Unequal numbers are ordered by bisecting their isolating intervals until those are apart.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from itertools import pairwise

import sympy
from flint import fmpq, fmpq_poly

from symgame.checking.ratios import Undecided
from symgame.numbers.fields import to_fmpq
from symgame.numbers.reading import to_sympy

_BISECTIONS = 16  # in one step of refinement


@functools.total_ordering
class Root:
    """A real root of a monic irreducible polynomial: the only one in `interval`."""

    def __init__(self, polynomial: fmpq_poly, index: int, low: fmpq, high: fmpq) -> None:
        self.polynomial, self.interval = polynomial, (low, high)
        self._name = str(polynomial), index
        self.refine()

    def refine(self) -> None:
        """Narrow the interval, unless the root is rational and so is both of its ends."""
        low, high = self.interval
        if low != high:
            rising = self.polynomial(low) < 0
            for _ in range(_BISECTIONS):
                middle = (low + high) / 2
                below = (self.polynomial(middle) < 0) == rising
                low, high = (middle, high) if below else (low, middle)
            self.interval = low, high

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Root) and self._name == other._name

    def __hash__(self) -> int:
        return hash(self._name)

    def __lt__(self, other: Root) -> bool:
        if self._name == other._name:
            return False
        while not self.interval[1] < other.interval[0]:
            if other.interval[1] < self.interval[0]:
                return False
            self.refine()
            other.refine()
        return True

    def __str__(self) -> str:
        low, high = self.interval
        return str(low) if low == high else f"about {to_sympy((low + high) / 2).evalf(5)}"

    def is_root_of(self, polynomial: fmpq_poly) -> bool:
        """Tell whether a polynomial is 0 here."""
        return bool((polynomial % self.polynomial).is_zero())

    def sign_of(self, polynomial: fmpq_poly) -> int:
        """Return the sign of a polynomial here."""
        remainder = polynomial % self.polynomial
        low, high = self.interval
        while remainder.degree() > 0 and not _plainly_has_no_root(remainder, low, high):
            self.refine()
            low, high = self.interval
        value = remainder((low + high) / 2)
        return 1 if value > 0 else -1 if value < 0 else 0


def rational_between(low: Root, high: Root) -> fmpq:
    """Return a short fraction that is strictly between two numbers."""
    if not low < high:
        raise ValueError("the interval is empty")
    while (start := low.interval[1]) >= (end := high.interval[0]):
        low.refine()
        high.refine()
    scale = 2 * (1 / (end - start)).ceil()
    return fmpq((start * scale).floor() + 1, scale)


def roots_between(polynomial: fmpq_poly, low: Root, high: Root) -> Iterator[Root]:
    """Yield the distinct roots of a polynomial that are strictly between two numbers."""
    start, end = low.interval[0], high.interval[1]
    if polynomial.degree() > 0 and not _plainly_has_no_root(polynomial, start, end):
        for factor, _ in polynomial.factor()[1]:
            if not _plainly_has_no_root(factor, start, end):
                yield from (root for root in _real_roots(factor) if low < root < high)


def indexed_root(polynomial: fmpq_poly, index: int) -> Root:
    """Return a real root of an irreducible polynomial, counting from 0 at the least."""
    roots = _real_roots(polynomial)
    if not 0 <= index < len(roots):
        raise Undecided("has a break that is no real number")
    return roots[index]


def read_root(number: sympy.Expr) -> Root:
    """Return a real algebraic sympy number."""
    if number.is_Rational:
        return indexed_root(fmpq_poly([-to_fmpq(number), 1]), 0)
    scale, rest = number.as_coeff_Mul()
    if isinstance(rest, sympy.CRootOf) and scale > 0:
        scaled = _from_sympy(rest.poly)(fmpq_poly([0, 1 / to_fmpq(scale)]))
        return indexed_root(scaled, rest.index)
    roots = _real_roots(_from_sympy(sympy.minimal_polynomial(number, polys=True)))
    for root, following in pairwise(roots):
        if number < to_sympy(rational_between(root, following)):
            return root
    return roots[-1]


def _real_roots(irreducible: fmpq_poly) -> list[Root]:
    monic = irreducible / irreducible.leading_coefficient()
    return _isolate(tuple(int(c) for c in monic.numer().coeffs()))


@functools.lru_cache(maxsize=1 << 14)
def _isolate(coefficients: tuple[int, ...]) -> list[Root]:
    monic = fmpq_poly(list(coefficients)) / coefficients[-1]
    if monic.factor()[1][0][0].degree() != monic.degree():
        raise Undecided("has a break whose polynomial is not irreducible")
    if monic.degree() == 1:
        return [Root(monic, 0, -monic[0], -monic[0])]
    intervals = sympy.Poly(coefficients[::-1], sympy.Dummy()).intervals(fast=True, sqf=True)
    return [
        Root(monic, index, to_fmpq(low), to_fmpq(high))
        for index, (low, high) in enumerate(sorted(intervals))
    ]


def _plainly_has_no_root(polynomial: fmpq_poly, low: fmpq, high: fmpq) -> bool:
    """Tell whether the Bernstein coefficients share a sign, so no root is strictly between."""
    on_unit_interval = polynomial(fmpq_poly([low, high - low])).numer()
    reflected = fmpq_poly(on_unit_interval.coeffs()[::-1])
    scaled = reflected(fmpq_poly([1, 1])).numer().coeffs()
    return bool(min(scaled) >= 0 or max(scaled) <= 0)


def _from_sympy(polynomial: sympy.Poly) -> fmpq_poly:
    return fmpq_poly([to_fmpq(c) for c in reversed(polynomial.all_coeffs())])
