"""A relation as sympy writes it: a closed form, or a recurrence in a(n)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sympy
from sympy.polys.matrices import DomainMatrix

from symgame.conjectures.relations import Fitter, N, Relation, Terms
from symgame.numbers.reading import to_sympy

A = sympy.Function("a")

_PREDICTED = 40  # terms of a recurrence, to which closed forms are fitted


def _polynomials(relation: Relation) -> list[sympy.Expr]:
    return [
        sympy.Add(*(to_sympy(x) * N**k for k, x in enumerate(polynomial.coeffs())))
        for polynomial in relation.polynomials
    ]


def recurrence_of(relation: Relation) -> sympy.Eq:
    """Return a relation with earlier terms, solved for a(n)."""
    first, *others = _polynomials(relation)
    terms = (sympy.factor(-x / first) * A(N - lag) for lag, x in enumerate(others, 1))
    return sympy.Eq(A(N), sympy.Add(*terms))


def closed_forms(relation: Relation, terms: Terms) -> Iterator[sympy.Expr]:
    """Yield formulas for the consecutive `terms` that a relation holds for. None is checked."""
    if not relation.order:
        yield _quotient(relation)
        return
    first = min(terms)
    predicted = relation.extended(terms, first + _PREDICTED)
    if closed := Fitter(predicted).fit(range(first, first + len(predicted)), closed_only=True):
        yield _quotient(closed)
    polynomials = _polynomials(relation)
    if not any(x.has(N) for x in polynomials):
        yield from _sums_of_powers(polynomials, terms)
    elif relation.order == 1:
        k = sympy.Dummy(integer=True)
        product = sympy.product((-polynomials[1] / polynomials[0]).subs(N, k), (k, first + 1, N))
        if not (product := to_sympy(terms[first]) * product).has(sympy.Product):
            yield from (sympy.combsimp(product).rewrite(sympy.factorial), product)


def _quotient(relation: Relation) -> sympy.Expr:
    pairs = list(zip(relation.family, _polynomials(relation), strict=True))
    if len(weights := [x for column, x in pairs if column.lag == 0]) == 1:
        terms = (sympy.factor(-x / weights[0]) * f for (f, lag), x in pairs if lag is None)
        return sympy.Add(*terms)
    # It is rational in r**n, whose powers come in order. Written with 1/r, it may be shorter.
    base, power, forms = relation.family[2].factor.subs(N, 1), sympy.Dummy(), []
    for sign in 1, -1:
        top, bottom = (
            sum(x * power ** (sign * k) for k, (_, x) in enumerate(pairs[half::2]))
            for half in (0, 1)
        )
        quotient = sympy.cancel(-top / bottom)
        for form in sympy.factor(quotient), sympy.collect(quotient.expand(), power, sympy.factor):
            forms.append((sympy.count_ops(form), form.subs(power, (base**sign) ** N)))
    return min(forms, key=lambda form: form[0])[1]


def _sums_of_powers(coefficients: list[Any], terms: Terms) -> Iterator[sympy.Expr]:
    """Yield the solution of a recurrence, if its characteristic roots are real and quadratic."""
    polynomial = sympy.Poly(coefficients, N)
    if any(factor.degree() > 2 for factor, _ in polynomial.factor_list()[1]):
        return
    roots = sympy.roots(polynomial)
    if 0 in roots or not all(x.is_real for x in roots):
        return
    basis = [N**k * root**N for root, times in roots.items() for k in range(times)]
    rows = [
        [*(x.subs(N, n).expand() for x in basis), to_sympy(terms[n])]
        for n in sorted(terms)[-len(basis) :]
    ]
    solved = DomainMatrix.from_Matrix(sympy.Matrix(rows), extension=True).to_field().rref()[0]
    yield sympy.Add(*(x * y for x, y in zip(solved.to_Matrix()[:, -1], basis, strict=True)))
