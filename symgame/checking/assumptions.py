"""Signs of formulas, as far as they follow from what is assumed of their symbols.

The symbols are real, and obey their sympy assumptions and some stated inequalities. A formula's
sign is the product of those of its irreducible factors, and those are found in three ways:

1. from sympy's assumptions, or for a constant by evaluating it to sure digits;
2. from the stated inequalities. Each fixes a product of signs, so together they are a linear
   system over GF(2), which is kept in echelon form;
3. from the coefficients, if they share a sign: in the Bernstein basis for variables between 0 and
   1, and the power basis for other positive ones.

If only a weak inequality follows, the sign is that of the strict one, and `weak` is set.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator

import flint
import sympy
from sympy.core.evalf import PrecisionExhausted
from sympy.core.function import AppliedUndef

from symgame.checking.ratios import Order, Polynomial, Ratio, Undecided
from symgame.numbers.reading import show, to_sympy

_FREE = sympy.Symbol, sympy.Indexed, AppliedUndef  # no algebraic relation holds among these
_WORKING_DIGITS = 4_000


class Assumptions(Order):
    """The order of the rational functions of some symbols, constants and functions."""

    def __init__(self, variables: Iterable[sympy.Expr]) -> None:
        self.variables = list(variables)
        self.ring = flint.fmpq_mpoly_ctx.get(("v", len(self.variables) + 1), "lex")
        generators = zip(self.variables, self.ring.gens(), strict=False)  # a ring needs one
        super().__init__(dict(generators), self.ring.constant(1))
        self.weak = False
        self._related = [i for i, x in enumerate(self.variables) if not isinstance(x, _FREE)]
        self._factors: dict[str, Polynomial] = {}  # by their text, since they do not hash
        self._products: list[tuple[str, set[str], int]] = []  # a pivot, factors, and their sign
        self._nonzero: set[str] = set()  # the factors of what is stated to be positive
        self._sympy_sign = functools.cache(self._ask_sympy)

    def expression(self, polynomial: Polynomial) -> sympy.Expr:
        """Return a polynomial as sympy has it."""
        return sympy.Add(
            *(
                to_sympy(c)
                * sympy.Mul(*(x ** int(n) for x, n in zip(self.variables, powers, strict=False)))
                for powers, c in polynomial.terms()
            )
        )

    def is_zero(self, polynomial: Polynomial) -> bool:
        """Tell whether a polynomial is identically 0, given such relations as sqrt(2)**2 = 2."""
        if polynomial.is_zero() or not any(polynomial.degrees()[i] for i in self._related):
            return bool(polynomial.is_zero())
        expression = sympy.expand(self.expression(polynomial))
        if expression == 0:
            return True
        if any(_digits(instance) is not None for instance in _instances(expression)):
            return False
        verdict = expression.equals(0)
        if verdict is None:
            raise Undecided(f"rests on whether {show(expression)} is 0, which sympy cannot tell")
        return bool(verdict)

    def assume_positive(self, ratio: Ratio) -> bool:
        """State that a formula is positive, unless it is known to be negative; tell which."""
        sign, unknown = self._split(ratio)
        sign, unknown = self._eliminate(sign, unknown)
        if unknown:
            self._products.append((min(unknown), unknown, sign))
        elif sign < 0:
            return False
        self._nonzero.update(str(factor) for factor, _ in ratio.top.factor()[1])
        return True

    def sign(self, ratio: Ratio) -> int:
        if not ratio:
            return 0
        sign, unknown = self._split(ratio)
        if self._eliminate(sign, unknown)[1]:
            for name in sorted(unknown):
                if known := self._strict_sign(name):
                    sign, unknown = sign * known, unknown - {name}
        deduced, left = self._eliminate(sign, unknown)
        squares = [str(f) for f, power in ratio.reduced().top.factor()[1] if power % 2 == 0]
        doubtful = {*squares, *(unknown if left else ())} - self._nonzero
        self.weak |= not all(map(self._strict_sign, doubtful))
        if not left:
            return deduced
        for name in unknown:
            factor = self.expression(self._factors[name])
            if not (factor.is_nonnegative or factor.is_nonpositive):
                raise Undecided(f"rests on the sign of {show(factor)}, which is not known")
            sign *= 1 if factor.is_nonnegative else -1
        return sign

    def _split(self, ratio: Ratio) -> tuple[int, set[str]]:
        """Return a sign, and the factors by whose signs it is still to be multiplied."""
        ratio = ratio.reduced()
        sign, unknown = 1, set()
        for constant, factors in ratio.top.factor(), ratio.bottom.factor():
            sign *= 1 if constant > 0 else -1
            for factor, power in factors:
                self._factors[name := str(factor)] = factor
                if power % 2 and (known := self._sympy_sign(name)):
                    sign *= known
                elif power % 2:
                    unknown.add(name)
        return sign, unknown

    def _eliminate(self, sign: int, unknown: set[str]) -> tuple[int, set[str]]:
        for pivot, factors, product in self._products:
            if pivot in unknown:
                sign, unknown = sign * product, unknown ^ factors
        return sign, unknown

    def _ask_sympy(self, name: str) -> int:
        expression = self.expression(self._factors[name])
        if expression.is_number:
            expression = _digits(expression) or sympy.S.Zero
        return 1 if expression.is_positive else -1 if expression.is_negative else 0

    def _stated_sign(self, polynomial: Polynomial) -> int:
        sign, unknown = self._eliminate(*self._split(Ratio(polynomial, self.one, self)))
        return 0 if unknown else sign

    def _strict_sign(self, name: str) -> int:
        """Return the sign of an irreducible polynomial, or 0 if none is proved."""
        polynomial = self._factors[name]
        if sign := self._stated_sign(polynomial):
            return sign
        for i, (x, degree) in enumerate(zip(self.ring.gens(), polynomial.degrees(), strict=True)):
            if degree and self._stated_sign(x) != 1:
                return 0
            if degree and self._stated_sign(1 - x) == 1:
                # Times (1 + x)**degree at x / (1 + x): the Bernstein coefficients, scaled.
                terms, polynomial = polynomial.terms(), 0 * self.one
                for powers, c in terms:
                    polynomial += self.ring.from_dict({powers: c}) * (1 + x) ** (degree - powers[i])
        coefficients = polynomial.coeffs()
        return 1 if min(coefficients) > 0 else -1 if max(coefficients) < 0 else 0


def _digits(constant: sympy.Expr) -> sympy.Expr | None:
    """Return a constant to a few sure digits, or `None` unless they show that it is not 0."""
    try:
        value = constant.evalf(3, strict=True, maxn=_WORKING_DIGITS)
    except PrecisionExhausted:
        return None
    return value if value.is_number and value.is_finite and value.is_zero is False else None


def _instances(expression: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield an expression at some numbers that its symbols' assumptions allow."""
    unknowns = list(sympy.ordered(expression.atoms(*_FREE)))
    sizes = [sympy.Rational(3, 11), sympy.Integer(2003), sympy.Integer(2004)]
    candidates = [*sizes, *(-size for size in sizes)]
    for first in range(len(candidates) if unknowns else 1):
        point = {}
        for i, unknown in enumerate(unknowns):
            numbers = (x + 2 * i if x.is_Integer else x / (i + 1) for x in candidates[first:])
            allowed = (x for x in numbers if sympy.check_assumptions(x, **unknown.assumptions0))
            point[unknown] = next(allowed, unknown)
        yield expression.xreplace(point)
