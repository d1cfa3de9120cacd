"""Rational functions on FLINT's polynomials, as numbers that the exact solvers can use.

Arithmetic is the same everywhere. What `<` and `==` mean is up to the field.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import flint
import sympy

from symgame.errors import SymbolicError
from symgame.numbers.fields import to_fmpq
from symgame.numbers.reading import Number, is_infinite, show, to_sympy

# A `flint.fmpq_poly` or `flint.fmpq_mpoly`.
Polynomial: TypeAlias = Any


class Foreign(SymbolicError):
    """A number has a symbol that the game has not."""

    def __init__(self, atom: Any) -> None:
        super().__init__(
            f"The game that was solved has no {show(atom)} in it, so that cannot be used here.",
            "Put a number in its place, or use evaluate, which takes any symbols.",
        )


class Formula:
    """`top / bottom`, in lowest terms, with a monic `bottom`."""

    __slots__ = ("bottom", "field", "top")

    def __init__(self, top: Polynomial, bottom: Polynomial, field: Field) -> None:
        self.top = top
        self.bottom = bottom
        self.field = field

    def __add__(self, other: Formula | int) -> Formula:
        if isinstance(other, int):
            return Formula(self.top + other * self.bottom, self.bottom, self.field)
        return self._plus(other.top, other.bottom)

    def __sub__(self, other: Formula | int) -> Formula:
        if isinstance(other, int):
            return self + -other
        return self._plus(-other.top, other.bottom)

    def _plus(self, top: Polynomial, bottom: Polynomial) -> Formula:
        field, mine = self.field, self.bottom
        if mine is field.one and bottom is mine:
            return Formula(self.top + top, mine, field)
        if mine is field.one or bottom is field.one:
            return Formula(self.top * bottom + top * mine, mine * bottom, field)
        # Only a factor that the two denominators share can cancel.
        shared = mine if mine == bottom else mine.gcd(bottom)
        mine, theirs = mine / shared, bottom / shared
        top = self.top * theirs + top * mine
        cancelled = top.gcd(shared)
        return field.formula(top / cancelled, mine * (bottom / cancelled))

    def __mul__(self, other: Formula | int) -> Formula:
        field = self.field
        if isinstance(other, int):
            return Formula(self.top * other, self.bottom if other else field.one, field)
        if self.bottom is field.one and other.bottom is field.one:
            return Formula(self.top * other.top, field.one, field)
        for scalar, rest in (self, other), (other, self):
            if scalar.is_constant():
                return field.formula(scalar.top * rest.top, rest.bottom)
        left, right = self.top.gcd(other.bottom), other.top.gcd(self.bottom)
        top = (self.top / left) * (other.top / right)
        return field.formula(top, (self.bottom / right) * (other.bottom / left))

    def __truediv__(self, other: Formula | int) -> Formula:
        if isinstance(other, int):
            return Formula(self.top / other, self.bottom, self.field)
        return self * other**-1

    def __pow__(self, exponent: int) -> Formula:
        top, bottom = (self.top, self.bottom) if exponent >= 0 else (self.bottom, self.top)
        if bottom.is_zero():
            raise ZeroDivisionError("a formula is divided by 0")
        lead = bottom.leading_coefficient()
        return self.field.formula((top / lead) ** abs(exponent), (bottom / lead) ** abs(exponent))

    def __neg__(self) -> Formula:
        return Formula(-self.top, self.bottom, self.field)

    def __rsub__(self, other: int) -> Formula:
        return -self + other

    def __rtruediv__(self, other: int) -> Formula:
        return self**-1 * other

    __radd__ = __add__
    __rmul__ = __mul__

    def is_constant(self) -> bool:
        """Tell whether the formula is a rational number."""
        return self.bottom is self.field.one and self.top.is_constant()

    def is_same(self, other: object) -> bool:
        """Tell whether two formulas are written alike, whatever the field makes of them."""
        return isinstance(other, Formula) and self.top == other.top and self.bottom == other.bottom

    def __bool__(self) -> bool:
        return not self.top.is_zero() and (self.is_constant() or not self.field.vanishes(self))

    def __eq__(self, other: object) -> bool:
        if isinstance(other, int):
            return bool(self.top == other) if self.is_constant() else not self - other
        return isinstance(other, Formula) and (self.is_same(other) or not self - other)

    def __hash__(self) -> int:
        return 0  # formulas that look nothing alike may be equal at a point

    def _against(self, other: Formula | int | float) -> int:
        if isinstance(other, float):
            return -1 if other > 0 else 1
        difference = self - other
        if difference.top.is_zero():
            return 0
        if difference.is_constant():
            return sign_of(difference.top.leading_coefficient())
        return self.field.sign(difference)

    def __lt__(self, other: Formula | int | float) -> bool:
        if isinstance(other, Formula):
            return self.field.beats(other, self)
        return self._against(other) < 0

    def __gt__(self, other: Formula | int | float) -> bool:
        if isinstance(other, Formula):
            return self.field.beats(self, other)
        return self._against(other) > 0

    def __le__(self, other: Formula | int | float) -> bool:
        return self._against(other) <= 0

    def __ge__(self, other: Formula | int | float) -> bool:
        return self._against(other) >= 0

    def __repr__(self) -> str:
        return show(self.field.express(self))


class Field(ABC):
    """The rational functions of some atoms, which are symbols or irrational constants."""

    def __init__(self, atoms: Sequence[Any], generators: Sequence[Polynomial], one: Polynomial):
        self.atoms = atoms
        self.one = one  # every denominator that is 1 is this very object
        pairs = zip(atoms, generators, strict=True)
        self._read = {atom: Formula(generator, one, self) for atom, generator in pairs}

    @abstractmethod
    def sign(self, formula: Formula) -> int:
        """Return -1, 0 or 1."""

    @abstractmethod
    def vanishes(self, formula: Formula) -> bool:
        """Tell whether a formula that is not written as 0 is 0 all the same."""

    @abstractmethod
    def terms(self, polynomial: Polynomial) -> Iterable[tuple[tuple[int, ...], Any]]:
        """Return the exponents and the coefficient of each term."""

    def beats(self, first: Formula, second: Formula) -> bool:
        """Tell whether one formula is greater than another: this is what `max` asks."""
        return first._against(second) > 0

    def formula(self, top: Polynomial, bottom: Polynomial) -> Formula:
        """Return the quotient of a polynomial by a monic one that shares no factor with it."""
        return Formula(top, self.one if bottom.is_one() or top.is_zero() else bottom, self)

    def read(self, number: Number) -> Any:
        """Return one of a game's numbers as a `Formula`, and an infinity as a float."""
        if isinstance(number, Formula):
            return number
        if is_infinite(number):
            return float(number)
        if not isinstance(number, sympy.Expr) or number.is_Rational:
            ratio = to_fmpq(number)
            return Formula(self.one * ratio, self.one, self)
        if number not in self._read:
            self._read[number] = self._assemble(number)
        return self._read[number]

    def _assemble(self, expression: Any) -> Any:
        if expression.is_Add or expression.is_Mul:
            result, *rest = map(self.read, expression.args)
            for part in rest:
                result = result + part if expression.is_Add else result * part
            return result
        if expression.is_Pow and expression.exp.is_Integer:
            return self.read(expression.base) ** int(expression.exp)
        raise Foreign(expression)

    def express(self, formula: Formula | float) -> Any:
        """Return a formula as a quotient of sympy polynomials with whole coefficients."""
        if isinstance(formula, float):
            return to_sympy(formula)
        if formula.bottom is self.one:
            return self.expand(formula.top)
        scale = flint.fmpz(1)
        for coefficient in (*formula.top.coeffs(), *formula.bottom.coeffs()):
            scale = scale.lcm(coefficient.q)
        return self.expand(formula.top * scale) / self.expand(formula.bottom * scale)

    def expand(self, polynomial: Polynomial) -> Any:
        """Return a polynomial as a sympy sum."""
        return sympy.Add(
            *(
                sympy.Mul(
                    to_sympy(coefficient),
                    *(atom ** int(n) for atom, n in zip(self.atoms, powers, strict=True) if n),
                )
                for powers, coefficient in self.terms(polynomial)
            )
        )


def atoms_of(expression: Any) -> set[Any]:
    """Return the parts of a sympy expression that it is a rational function of."""
    found, seen, pending = set(), set(), [expression]
    while pending:
        part = pending.pop()
        if part.is_Rational or part in seen:
            continue
        seen.add(part)
        if part.is_Add or part.is_Mul:
            pending += part.args
        elif part.is_Pow and part.exp.is_Integer:
            pending.append(part.base)
        else:
            found.add(part)
    return found


def sign_of(number: Any) -> int:
    """Return the sign of a FLINT number."""
    return 1 if number > 0 else -1 if number else 0
