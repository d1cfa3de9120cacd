"""Real algebraic numbers, and the exact isolation of a polynomial's roots.

Roots are counted by Descartes' rule of signs, with bisection (Collins and Akritas), and narrowed
by quadratic interval refinement (Abbott). Every test is made in rational numbers.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property, total_ordering
from itertools import pairwise
from typing import Any

import sympy
from flint import fmpq, fmpq_poly, fmpz, fmpz_poly

from symgame.methods.formulas.rational_functions import sign_of
from symgame.numbers.reading import to_sympy

_SHIFT = fmpz_poly([1, 1])
_X = sympy.Symbol("x", algebraic=True)  # so that replacing a user's x leaves roots alone


@total_ordering
class AlgebraicNumber:
    """The only root of an irreducible polynomial in `span`, which is one number if rational."""

    def __init__(self, polynomial: Any, low: Any, high: Any) -> None:
        self.polynomial = polynomial  # an `fmpz_poly` with no content, its lead positive
        self.span = low, high
        self.is_rational = polynomial.degree() == 1
        self._cells = 4
        self.narrow(64)
        self._floats = _float(self.span[0], -math.inf), _float(self.span[1], math.inf)

    @classmethod
    def at(cls, number: Any) -> AlgebraicNumber:
        """Return a rational number as a point."""
        ratio = fmpq(int(number.numerator), int(number.denominator))
        return cls(fmpz_poly([-ratio.p, ratio.q]), ratio, ratio)

    @classmethod
    def of(cls, number: Any) -> AlgebraicNumber:
        """Return a real algebraic sympy number as a point."""
        if number.is_Rational:
            return cls.at(number)
        minimal = sympy.minimal_polynomial(number, _X, polys=True).clear_denoms()[1]
        roots = real_roots(fmpz_poly([int(x) for x in reversed(minimal.all_coeffs())]))
        for point, following in pairwise(roots):
            if number < to_sympy(point.between(following)):
                return point
        return roots[-1]

    def narrow(self, bits: int) -> None:
        """Shrink the span to a width of at most 2**-bits."""
        polynomial, (low, high) = self.polynomial, self.span
        width = fmpq(1, fmpz(1) << bits)
        if high - low <= width:
            return
        left, right = polynomial(low), polynomial(high)
        while high - low > width:
            # The secant picks a cell of a grid, which grows finer as long as it picks well.
            cells = min(self._cells, 2 << ((high - low) / width).floor().bit_length())
            step = (high - low) / cells
            guess = low + step * (cells * left / (left - right)).round()
            there = polynomial(guess)
            onward = guess + step if (there > 0) == (left > 0) else guess - step
            beyond = polynomial(onward)
            if (there > 0) != (beyond > 0):
                (low, left), (high, right) = sorted([(guess, there), (onward, beyond)])
                self._cells = cells * cells
            else:
                if (beyond > 0) == (left > 0):
                    low, left = onward, beyond
                else:
                    high, right = onward, beyond
                self._cells = max(2, 1 << (cells.bit_length() - 1) // 2)
        self.span = low, high

    def _sharpen(self) -> None:
        if not self.is_rational:
            self.narrow(2 * (self.span[1] - self.span[0]).q.bit_length())

    def between(self, greater: AlgebraicNumber) -> Any:
        """Return a rational number that is strictly between this point and a greater one."""
        while self.span[1] >= greater.span[0]:
            self._sharpen()
            greater._sharpen()
        return (self.span[1] + greater.span[0]) / 2

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, AlgebraicNumber):
            return NotImplemented
        if self._floats[1] < other._floats[0] or other._floats[1] < self._floats[0]:
            return False
        if self is other or self.polynomial != other.polynomial or self.is_rational:
            return bool(self.polynomial == other.polynomial)
        low, high = max(self.span[0], other.span[0]), min(self.span[1], other.span[1])
        return bool(low < high and (self.polynomial(low) > 0) != (self.polynomial(high) > 0))

    def __hash__(self) -> int:
        return hash(self.polynomial[0])

    def __lt__(self, other: AlgebraicNumber) -> bool:
        if self._floats[1] < other._floats[0]:
            return True
        if other._floats[1] < self._floats[0] or self == other:
            return False
        while self.span[1] >= other.span[0] and other.span[1] >= self.span[0]:
            self._sharpen()
            other._sharpen()
        return bool(self.span[0] < other.span[0])

    def is_root_of(self, polynomial: Any) -> bool:
        """Tell whether a polynomial is 0 here."""
        return bool((fmpq_poly(polynomial) % self.polynomial).is_zero())

    def sign(self, polynomial: Any) -> int:
        """Return the sign of an `fmpz_poly` here."""
        if self.is_rational or polynomial.degree() < 1:
            return sign_of(polynomial(self.span[0]))
        degree, tested = polynomial.degree(), False
        while True:
            low, high = self.span
            value = polynomial(low)
            reach = max(1, abs(low).ceil(), abs(high).ceil())
            slope = (degree * degree * reach**degree) << polynomial.height_bits()
            if abs(value) > slope * (high - low):
                return sign_of(value)
            if not tested and self.is_root_of(polynomial):
                return 0
            tested = True
            self._sharpen()

    def sign_above(self, polynomial: Any) -> int:
        """Return the sign of an `fmpz_poly` just above here."""
        while not (sign := self.sign(polynomial)) and not polynomial.is_zero():
            polynomial = polynomial.derivative()
        return sign

    @cached_property
    def index(self) -> int:
        """How many real roots of its polynomial are less."""
        if self.is_rational:
            return 0
        start = min(-_root_bound(self.polynomial), self.span[0] - 1)
        return sum(1 for _ in _isolate(self.polynomial, start, self.span[0]))

    def record(self) -> tuple[list[int], int]:
        """Return its polynomial's coefficients, lowest power first, and its `index`."""
        return [int(x) for x in self.polynomial.coeffs()], self.index

    @cached_property
    def number(self) -> Any:
        """The point as a sympy number: a fraction, a quadratic surd or a `CRootOf`."""
        if self.is_rational:
            return to_sympy(self.span[0])
        coefficients, index = self.record()
        polynomial = sympy.Poly(coefficients[::-1], _X)
        return sympy.rootof(polynomial, index, radicals=len(coefficients) == 3)

    def __str__(self) -> str:
        if self.polynomial.degree() <= 2:
            return str(self.number)
        return f"{to_sympy(self.span[0]).evalf(12)}..."


def roots_between(polynomial: Any, low: Any, high: Any) -> list[AlgebraicNumber]:
    """Return the distinct roots of an `fmpz_poly` strictly between two rational numbers."""
    if polynomial.degree() < 1 or not _variations(polynomial, low, high):
        return []
    roots = []
    for factor, _ in polynomial.factor()[1]:
        if factor.degree() > 1:
            roots += [AlgebraicNumber(factor, *span) for span in _isolate(factor, low, high)]
        elif low < (root := fmpq(-factor[0], factor[1])) < high:
            roots.append(AlgebraicNumber.at(root))
    return roots


def real_roots(polynomial: Any) -> list[AlgebraicNumber]:
    """Return the distinct real roots of an `fmpz_poly`, from the least."""
    bound = _root_bound(polynomial)
    return sorted(roots_between(polynomial, -bound, bound))


def roots_within(
    polynomial: Any, low: AlgebraicNumber, high: AlgebraicNumber
) -> list[AlgebraicNumber]:
    """Return the distinct roots of an `fmpz_poly` above `low`, up to and including `high`."""
    if polynomial.degree() < 1 or low == high:
        return []
    start, end = low.span[0], high.span[1]
    # Short ends keep the numbers in the test small.
    grid = fmpz(1) << (32 / (end - start)).ceil().bit_length()
    start, end = fmpq((start * grid).floor(), grid), fmpq((end * grid).ceil(), grid)
    roots = roots_between(polynomial, start, end)
    if end == high.span[0] and polynomial(end) == 0:
        roots.append(high)
    return [root for root in roots if low < root and not high < root]


def _isolate(polynomial: Any, low: Any, high: Any) -> Iterator[tuple[Any, Any]]:
    """Yield a span for each root of a polynomial whose roots are simple and irrational."""
    pending = [(low, high)]
    while pending:
        low, high = pending.pop()
        count = _variations(polynomial, low, high)
        if count == 1:
            yield low, high
        elif count:
            middle = (low + high) / 2
            pending += [(middle, high), (low, middle)]


def _variations(polynomial: Any, low: Any, high: Any) -> int:
    """Return a bound on the number of roots strictly between two numbers; 0 and 1 are exact."""
    unit = fmpq_poly(polynomial)(fmpq_poly([low, high - low])).numer()
    signs = [x > 0 for x in fmpz_poly(unit.coeffs()[::-1])(_SHIFT).coeffs() if x]
    return sum(a is not b for a, b in pairwise(signs))


def _root_bound(polynomial: Any) -> Any:
    """Return a power of 2 that is greater than the size of every root (Fujiwara)."""
    *rest, lead = (abs(x).bit_length() for x in polynomial.coeffs())
    bits = [-((lead - 1 - size) // gap) for gap, size in enumerate(reversed(rest), 1) if size]
    return fmpq(fmpz(4) << max([0, *bits]))


def _float(number: Any, outward: float) -> float:
    """Return a float on one side of a rational number."""
    try:
        return math.nextafter(int(number.p) / int(number.q), outward)
    except OverflowError:
        return outward
