"""Finding a linear relation, with polynomials in n as coefficients, among some sequences.

    p_0(n) * column_0(n) + p_1(n) * column_1(n) + ... = 0

A column is a known sequence, perhaps times the unknown one, a(n - lag). The unknown coefficients
are ordered by degree, so the first dependent column of one matrix gives the simplest relation.
Matrices are screened modulo a prime, where nearly all of them turn out to have none.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import flint
import sympy

from symgame.numbers.fields import to_fmpq

N = sympy.Symbol("n")
FURTHER = 6  # terms that a relation must fit beyond those that fix it

Terms: TypeAlias = Mapping[int, Any]  # FLINT fractions, by n

_PRIME = 2**62 - 57
_MOST_UNKNOWNS = 28
_ONE = sympy.S.One


class Summand(NamedTuple):
    """`factor * a(n - lag)`, or the factor alone if there is no lag."""

    factor: sympy.Expr = _ONE
    lag: int | None = None


Family: TypeAlias = tuple[Summand, ...]


def _sums_of(*factors: sympy.Expr) -> Family:
    return Summand(), Summand(lag=0), *map(Summand, factors)


_H, _CENTRAL = sympy.harmonic(N), sympy.binomial(2 * N, N)
_SPECIAL = [
    _sums_of(_H),
    *(_sums_of((_CENTRAL / base**N) ** sign) for base in (4, 1, 2) for sign in (1, -1)),
    *(_sums_of(base**N) for base in (1 - 1 / N, 1 + 1 / N, N / (N + 1))),
    _sums_of(_CENTRAL**2 / 16**N),
    _sums_of(_H, sympy.harmonic(2 * N)),
    _sums_of(_H, sympy.harmonic(N, 2)),
    _sums_of(_H, sympy.harmonic(N, 2), _H**2),
]


@lru_cache(maxsize=8192)
def value_at(formula: sympy.Expr, n: int) -> Any:
    """Return a formula's value as a FLINT fraction, or `None` if it has no rational one."""
    value = formula.xreplace({N: sympy.Integer(n)})
    value = value if value.is_Rational else sympy.expand(value, func=True)
    return to_fmpq(value) if value.is_Rational else None


def _bits(number: Any) -> int:
    return int(number.p.bit_length() + number.q.bit_length())


class Relation(NamedTuple):
    """The polynomial of each column, and how many coefficients it took to find them."""

    family: Family
    polynomials: Sequence[Any]
    unknowns: int

    @property
    def order(self) -> int:
        """How many earlier terms it needs: none, if it is a closed form."""
        return max(lag or 0 for _, lag in self.family)

    def next_term(self, terms: Terms, n: int) -> Any:
        """Return the a(n) that follows from the earlier `terms`, or `None` if none does."""
        weight = rest = flint.fmpq(0)
        for (factor, lag), polynomial in zip(self.family, self.polynomials, strict=True):
            if (value := value_at(factor, n)) is None or (lag and n - lag not in terms):
                return None
            if lag == 0:
                weight += polynomial(n) * value
            else:
                rest += polynomial(n) * value * (terms[n - lag] if lag else 1)
        return -rest / weight if weight else None

    def extended(self, terms: Terms, last: int) -> dict[int, Any]:
        """Return some consecutive terms and those that follow, up to `last` or a pole."""
        found = dict(terms)
        for n in range(max(terms) + 1, last + 1):
            if (term := self.next_term(found, n)) is None:
                break
            found[n] = term
        return found


class Fitter:
    """Looks for relations among `terms`, to which more may be added between two looks."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._rows: dict[Family, dict[int, list[int] | None]] = {}

    def fit(self, window: range, closed_only: bool = False) -> Relation | None:
        """Return the simplest relation that holds for each n of a window; closed forms first."""
        for family in self._families(window, closed_only):
            if relation := self._fit(family, window):
                return relation
        return None

    def _families(self, window: range, closed_only: bool) -> Iterator[Family]:
        yield _sums_of()
        for degree in 1, 2, 3:
            width = 2 * degree + 2
            size = min(len(window) - FURTHER, 12) // width * width
            last = tuple((n, _residue(self._terms[n])) for n in window[-size - 1 :])
            if size > 0 and (base := _base(last, degree)) is not None:
                powers = [base ** (k * N) for k in range(degree + 1)]
                yield tuple(Summand(power, lag) for power in powers for lag in (None, 0))
        yield from _SPECIAL
        for order in () if closed_only else range(1, (len(window) - FURTHER) // 2 + 1):
            yield tuple(Summand(lag=lag) for lag in range(order + 1))

    def _row(self, family: Family, n: int) -> list[Any] | None:
        row = []
        for factor, lag in family:
            if (value := value_at(factor, n)) is None:
                return None
            row.append(value if lag is None else value * self._terms[n - lag])
        return row

    def _fit(self, family: Family, window: range) -> Relation | None:
        rows, width = self._rows.setdefault(family, {}), len(family)
        points = window[max(lag or 0 for _, lag in family) :]
        for n in points:
            if n not in rows:
                row = self._row(family, n)
                rows[n] = row and _by_degree([_residue(x) for x in row], n, _MOST_UNKNOWNS + 1)
        usable = {n: row for n in points if (row := rows[n])}
        if (size := min(len(usable) - FURTHER, _MOST_UNKNOWNS) + 1) < width:
            return None
        reduced, rank = flint.nmod_mat([row[:size] for row in usable.values()], _PRIME).rref()
        if rank == size:
            return None
        count = next(i for i in range(size) if not reduced[i, i])
        exact = [_by_degree(self._row(family, n) or [], n, count + 1) for n in usable]
        reduced, rank = flint.fmpq_mat(exact).rref()
        if rank != count:
            return None
        weights = [*(-reduced[i, count] for i in range(count)), flint.fmpq(1)]
        # Coefficients that are about as long as the data only restate it.
        data = sum(_bits(self._terms[n]) for n in window)
        if sum(_bits(x) for x in weights if x) > 64 + 0.75 * data:
            return None
        return Relation(family, [flint.fmpq_poly(weights[i::width]) for i in range(width)], count)


@lru_cache(maxsize=16)
def _base(terms: tuple[tuple[int, int], ...], degree: int) -> sympy.Rational | None:
    """Return an r for which terms modulo the prime may be rational in n and r**n, of some degree.

    The matrix of that family has polynomials in r as entries. With one more row than columns,
    Bareiss's elimination ends in two determinants, and r is a root of both.
    """
    rows, last = [], flint.nmod_poly([1], _PRIME)
    for index, (n, term) in enumerate(terms):
        shifts = [[0] * (k * index) for k in range(degree + 1)]
        row = [flint.nmod_poly([*zeros, x], _PRIME) for zeros in shifts for x in (1, term)]
        rows.append(_by_degree(row, n, len(terms) - 1))
    while rows and len(rows[0]) > 1:
        rows.sort(key=lambda row: row[0].is_zero())
        (pivot, *top), *rows = rows
        if pivot.is_zero():
            break
        rows = [
            [(pivot * x - row[0] * y) // last for x, y in zip(row[1:], top, strict=True)]
            for row in rows
        ]
        last = pivot
    if len(rows) != 2 or (common := rows[0][0].gcd(rows[1][0])).is_zero():
        return None
    bases = (_as_fraction(int(root)) for root, _ in common.roots())
    return next((base for base in bases if abs(base) > 1 and base.p**2 < 2**48), None)


def _residue(number: Any) -> int:
    return int(number.p % _PRIME) * pow(int(number.q % _PRIME), -1, _PRIME) % _PRIME


def _as_fraction(residue: int) -> sympy.Rational:
    """Return the short fraction with some residue, by rational reconstruction."""
    near = Fraction(residue, _PRIME).limit_denominator(math.isqrt(_PRIME // 2))
    return sympy.Rational(residue * near.denominator - _PRIME * near.numerator, near.denominator)


def _by_degree(row: Sequence[Any], n: int, size: int) -> list[Any]:
    """Return so many entries of a row, that row times n, times n**2, and so on."""
    return [row[i % len(row)] * n ** (i // len(row)) for i in range(size)]
