"""Chances in a form that is quick to compute with, whether they are fractions or formulas."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

import flint
import sympy

from symgame.numbers.reading import Number, is_symbolic, read_result, to_mpq, to_sympy, whole


def as_elements(
    numbers: Iterable[Number], divides: bool
) -> tuple[dict[Number, Any], Callable[[Any], Number]]:
    """Return each number, 0 and 1 as an element of one ring, and the way back to a number.

    The ring is a field if it `divides`. Formulas in it stay in lowest terms.

    >>> p = sympy.Symbol("p")
    >>> element, back = as_elements([p, 1 - p**2], divides=True)
    >>> back(element[1 - p**2] / (element[1] - element[p]))
    p + 1
    """
    distinct = list(dict.fromkeys([0, 1, *numbers]))
    if not any(map(is_symbolic, distinct)):
        return {x: to_mpq(x) for x in distinct}, _fraction
    ring, elements = sympy.construct_domain(
        list(map(to_sympy, distinct)), field=divides or None, extension=True
    )
    return dict(zip(distinct, elements, strict=True)), lambda x: read_result(ring.to_sympy(x))


def _fraction(element: Any) -> Number:
    return whole(Fraction(int(element.numerator), int(element.denominator)))


def to_fmpq(ratio: Any) -> flint.fmpq:
    """Return a rational number of Python's, gmpy2's or sympy's as FLINT's."""
    return flint.fmpq(int(ratio.numerator), int(ratio.denominator))
