"""Quotients of polynomials, as numbers for the exact checker.

Arithmetic is that of rational functions. Every comparison goes to an `Order`, which says where the
symbols lie: at a point of a range, or anywhere that their assumptions allow. The solver has
rational functions of its own, so that one fault cannot both make an answer and pass it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeAlias

import sympy

from symgame.checking.exact import refusal
from symgame.exploring.sparse_game import SparseGame
from symgame.numbers.fields import to_fmpq
from symgame.numbers.reading import Number, is_infinite, is_symbolic

# A `flint.fmpq_poly` or `flint.fmpq_mpoly`; FLINT's classes have no common type.
Polynomial: TypeAlias = Any


class Undecided(Exception):
    """A step of the proof cannot be made. The message completes a sentence about a node."""


@contextmanager
def deciding(game: SparseGame, node: int = 0) -> Iterator[None]:
    """Make a step that is `Undecided` a failure of the proof at a node."""
    try:
        yield
    except Undecided as undecided:
        raise refusal(game, node, str(undecided)) from None


class Order(ABC):
    """Reads numbers as quotients of polynomials in some `variables`, and tells their signs."""

    def __init__(self, variables: Mapping[sympy.Expr, Polynomial], one: Polynomial) -> None:
        self.one = one
        self._read = {atom: Ratio(x, one, self) for atom, x in variables.items()}

    @abstractmethod
    def sign(self, ratio: Ratio) -> int:
        """Return -1, 0 or 1, or raise `Undecided`."""

    @abstractmethod
    def is_zero(self, polynomial: Polynomial) -> bool:
        """Tell whether a polynomial is 0, or raise `Undecided`."""

    def number(self, number: Number) -> Ratio | float:
        """Return a number in lowest terms, and an infinity as a float."""
        return float(number) if is_infinite(number) else self.finite(number)

    def finite(self, number: Number) -> Ratio:
        """Return a finite number in lowest terms; `ZeroDivisionError` if it divides by 0."""
        if not isinstance(number, sympy.Expr) or number.is_Rational:
            constant = to_fmpq(number)
            return Ratio(self.one * constant, self.one, self)
        if number not in self._read:
            self._read[number] = self._parse(number).reduced()
        return self._read[number]

    def _parse(self, expression: sympy.Expr) -> Ratio:
        if not _is_operation(expression):
            raise Undecided(f"has {expression} in it, which the game has not")
        if expression.is_Pow:
            base, power = self.finite(expression.base), int(expression.exp)
            if power < 0 and base.top.is_zero():
                raise ZeroDivisionError
            top, bottom = (base.top, base.bottom) if power > 0 else (base.bottom, base.top)
            return Ratio(top ** abs(power), bottom ** abs(power), self)
        result, *others = map(self.finite, expression.args)
        for other in others:
            result = result + other if expression.is_Add else result * other
        return result


class Ratio:
    """`top / bottom`. Sums are left unreduced: most are only compared with 0."""

    __slots__ = ("bottom", "order", "top")

    def __init__(self, top: Polynomial, bottom: Polynomial, order: Order) -> None:
        self.top, self.bottom, self.order = top, bottom, order

    def reduced(self) -> Ratio:
        """Return the same function in lowest terms."""
        if self.bottom.is_one():
            return self
        common = self.top.gcd(self.bottom)
        return Ratio(self.top / common, self.bottom / common, self.order)

    def __add__(self, other: Ratio | int) -> Ratio:
        if isinstance(other, int):
            return Ratio(self.top + self.bottom * other, self.bottom, self.order)
        if self.bottom == other.bottom:
            return Ratio(self.top + other.top, self.bottom, self.order)
        common = self.bottom.gcd(other.bottom)
        left, right = other.bottom / common, self.bottom / common
        return Ratio(self.top * left + other.top * right, self.bottom * left, self.order)

    def __mul__(self, other: Ratio | int) -> Ratio:
        if isinstance(other, int):
            return self if other == 1 else Ratio(self.top * other, self.bottom, self.order)
        product = Ratio(self.top * other.top, self.bottom * other.bottom, self.order)
        return product if self.bottom.is_one() or other.bottom.is_one() else product.reduced()

    def __truediv__(self, other: Ratio | int) -> Ratio:
        if isinstance(other, int):
            return self if other == 1 else Ratio(self.top / other, self.bottom, self.order)
        if not other:
            raise Undecided("has a proof that divides by 0")
        return Ratio(self.top * other.bottom, self.bottom * other.top, self.order).reduced()

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Ratio:
        return Ratio(-self.top, self.bottom, self.order)

    def __sub__(self, other: Ratio | int) -> Ratio:
        return self + -other

    def __rsub__(self, other: int) -> Ratio:
        return -self + other

    def __bool__(self) -> bool:
        return not self.order.is_zero(self.top)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ratio | int) and not self - other

    def _compare(self, other: Ratio | int | float) -> int:
        if isinstance(other, float):  # an infinity
            return -1 if other > 0 else 1
        return self.order.sign(self - other)

    def __lt__(self, other: Ratio | int | float) -> bool:
        return self._compare(other) < 0

    def __le__(self, other: Ratio | int | float) -> bool:
        return self._compare(other) <= 0

    def __gt__(self, other: Ratio | int | float) -> bool:
        return self._compare(other) > 0

    def __ge__(self, other: Ratio | int | float) -> bool:
        return self._compare(other) >= 0


def variables_of(game: SparseGame, others: Iterable[Number] = ()) -> list[sympy.Expr]:
    """Return the variables in a game's numbers and in some others, each once."""
    own = (x for spec in game.specs for x in (*spec.chances, spec.payoff, spec.endless))
    formulas = filter(is_symbolic, chain(own, *game.affines, others))
    return list(dict.fromkeys(x for formula in formulas for x in variables_in(formula)))


def variables_in(expression: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield the symbols, constants and functions that an expression is a rational function of."""
    walk = sympy.preorder_traversal(expression)
    for part in walk:
        if not _is_operation(part) and not part.is_Rational:
            walk.skip()
            yield part


def _is_operation(part: sympy.Expr) -> bool:
    return bool(part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer))
