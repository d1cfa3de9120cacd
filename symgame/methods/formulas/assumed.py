"""Formulas in any number of symbols, ordered as far as what is assumed of them goes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, TypeAlias

import flint
import sympy
from sympy.core.evalf import PrecisionExhausted
from sympy.core.function import AppliedUndef
from sympy.polys.polyutils import parallel_dict_from_expr

from symgame.errors import RulesError, SymbolicError
from symgame.methods.formulas.rational_functions import (
    Field,
    Formula,
    Polynomial,
    atoms_of,
    sign_of,
)
from symgame.models.model import changes_seats
from symgame.numbers.reading import Number, is_infinite, is_symbolic, show, to_sympy
from symgame.rules.positions import IDENTITY, AffineMap

Factors: TypeAlias = list[tuple[Polynomial, int]]

_UNKNOWNS = sympy.Symbol, sympy.Indexed, AppliedUndef  # x, u[1] and u(1) obey no relations
_MAX_DIGITS = 2_000  # of working precision, to tell an irrational constant from 0


class Unsettled(SymbolicError):
    """Nothing that is assumed tells the sign of a formula."""

    def __init__(self, formula: Formula) -> None:
        super().__init__(
            f"The answer depends on the sign of {formula}, which is not known.",
            "Put numbers in for the symbols, or declare them positive=True.",
        )
        self.formula = formula

    @property
    def symbols(self) -> set[Any]:
        """The symbols that the formula has."""
        return set(self.formula.field.express(self.formula).free_symbols)


class AssumedField(Field):
    """The field of some numbers. Two formulas are equal only if they are so identically."""

    def __init__(self, numbers: Iterable[Number]) -> None:
        atoms = set().union(*(atoms_of(number) for number in numbers if is_symbolic(number)))
        symbols = [atom for atom in atoms if isinstance(atom, _UNKNOWNS)]
        # In sympy's order, so that results are written as sympy.cancel writes them.
        ordered = parallel_dict_from_expr(list(sympy.ordered(symbols)))[1] if symbols else ()
        self._others = list(sympy.ordered(atoms.difference(symbols)))
        for atom in self._others:
            if is_infinite(atom):
                raise RulesError(f"A formula cannot have {atom} in it.", "Return oo on its own.")
        ring = flint.fmpq_mpoly_ctx.get(("x", max(len(atoms), 1)), "lex")
        super().__init__([*ordered, *self._others], ring.gens()[: len(atoms)], ring.constant(1))
        self.positives: list[Formula] = []  # known before the first comparison
        self.lenient = False  # whether `max` passes over what it cannot compare
        self.borderline: Formula | None = None  # was given a sign, though it may be 0

    def terms(self, polynomial: Polynomial) -> Iterable[tuple[tuple[int, ...], Any]]:
        return [(powers[: len(self.atoms)], x) for powers, x in polynomial.terms()]

    def express(self, formula: Formula | float) -> Any:
        expression = super().express(formula)
        if not self._others or isinstance(formula, float):
            return expression
        # Roots obey relations, such as sqrt(2)**2 = 2, that may let more cancel.
        if not formula:
            return sympy.S.Zero
        if expression.is_number and all(atom.is_Pow for atom in self._others):
            return sympy.expand(sympy.radsimp(expression))
        return sympy.cancel(expression)

    def vanishes(self, formula: Formula) -> bool:
        degrees = formula.top.degrees()[len(self.atoms) - len(self._others) :]
        if not self._others or not any(degrees):
            return False
        top = sympy.expand(self.expand(formula.top))
        if top == 0:
            return True
        if any(_size(top.xreplace(point)) for point in _trials(top.free_symbols)):
            return False
        if top.equals(0):
            return True
        # Printing the formula itself would ask this question again.
        raise SymbolicError(
            f"It cannot be told whether {show(top)} is 0.",
            "Use a symbol for the irrational part, and substitute it in the result.",
        )

    def beats(self, first: Formula, second: Formula) -> bool:
        try:
            return super().beats(first, second)
        except Unsettled:
            if self.lenient:
                return False
            raise

    def sign(self, formula: Formula) -> int:
        if not formula:
            return 0
        sign = sign_of(formula.top.leading_coefficient())
        if (known := self._stated.get(_shape(formula))) is not None:
            return sign * known
        sign, above, below = _factored(formula)
        # Moves are ranked by sympy's assumptions. Denominators, which only say that play ends,
        # and a lenient `max` may also use what follows from the ranges of chances and factors.
        signs = [(self._implied(f), f, n) for f, n in below]
        signs += [((self._implied if self.lenient else self._assumed)(f), f, n) for f, n in above]
        for known, factor, power in signs:
            if known is None:
                known = self._assumed(factor, weakly=True) if power % 2 else 1
                self.borderline = formula
            if known is None:
                raise Unsettled(formula)
            sign *= known ** int(power)
        return sign

    @cached_property
    def _stated(self) -> dict[tuple[str, str], int]:
        """The signs of the `positives`, once each is scaled to be monic."""
        return {
            _shape(formula): self._assumed_of(formula) * sign_of(formula.top.leading_coefficient())
            for formula in self.positives
        }

    def _assumed_of(self, positive: Formula) -> int:
        """Return 1, unless sympy knows better than the convention: 1 + r is no discount."""
        return -1 if self.express(positive).is_negative else 1

    def _assumed(self, polynomial: Polynomial, weakly: bool = False) -> int | None:
        """Return the sign that sympy finds, if any."""
        expression = self.expand(polynomial)
        if expression.is_number:
            size = _size(expression)
            return (1 if size > 0 else -1) if size and size.is_real else None
        if weakly:
            return 1 if expression.is_nonnegative else -1 if expression.is_nonpositive else None
        return 1 if expression.is_positive else -1 if expression.is_negative else None

    def _implied(self, polynomial: Polynomial) -> int | None:
        """Return the sign that follows from the assumptions and the `positives`, if any."""
        if known := self._assumed(polynomial) or self._deduced.get(str(polynomial)):
            return known
        ring = self.one.context()
        for place, (x, degree) in enumerate(zip(ring.gens(), polynomial.degrees(), strict=True)):
            if degree > 0 and self._deduced.get(str(x)) != 1:
                return None
            if degree > 0 and self._deduced.get(str(x - 1)) == -1:
                # x / (1 + x) runs from 0 to 1 as x runs over the positive numbers.
                polynomial = sum(
                    ring.from_dict({powers: c}) * (1 + x) ** (degree - powers[place])
                    for powers, c in polynomial.terms()
                )
        signs = set(map(sign_of, polynomial.coeffs()))
        return signs.pop() if len(signs) == 1 else None

    @cached_property
    def _deduced(self) -> dict[str, int]:
        """The signs of irreducible polynomials that follow from the `positives`."""
        signs: dict[str, int] = {}
        products = [
            (sign, [(str(f), self._assumed(f)) for f, power in (*above, *below) if power % 2])
            for sign, above, below in map(_factored, self.positives)
        ]
        count = -1
        while count < len(signs):
            count = len(signs)
            for sign, factors in products:
                unknown = [name for name, known in factors if not known and name not in signs]
                if len(unknown) == 1:
                    for name, known in factors:
                        sign *= known or signs.get(name, 1)
                    signs[unknown[0]] = sign
        return signs


def _shape(formula: Formula) -> tuple[str, str]:
    """Return a key that a formula shares with its constant multiples."""
    return str(formula.top / formula.top.leading_coefficient()), str(formula.bottom)


def _factored(formula: Formula) -> tuple[int, Factors, Factors]:
    """Return the sign of a formula's constant, and its irreducible factors above and below."""
    (top, above), (bottom, below) = formula.top.factor(), formula.bottom.factor()
    return sign_of(top * bottom), above, below


def _trials(symbols: Iterable[Any]) -> Iterator[dict[Any, Any]]:
    """Yield numbers to put in for symbols: small, then far out, as Max(0, x - 1) needs."""
    listed = list(enumerate(sympy.ordered(symbols)))
    yield {symbol: sympy.Rational(7, 23 + 6 * i) for i, symbol in listed}
    for sign in (1, -1):
        point = {symbol: sympy.Integer(sign * (1009 + 6 * i)) for i, symbol in listed}
        if all(sympy.check_assumptions(x, symbol) for symbol, x in point.items()):
            yield point


def _size(constant: Any) -> Any:
    """Return a constant to a few sure digits, or `None` if it cannot be told from 0."""
    try:
        size = constant.evalf(5, strict=True, maxn=_MAX_DIGITS)
    except PrecisionExhausted:
        return None
    return size if size != 0 else None


def tidy(expression: Any) -> Any:
    """Return a sympy expression as a cancelled rational function."""
    field = AssumedField([expression])
    return field.express(field.read(expression))


def apply_to_expression(affine: AffineMap, value: Any) -> Any:
    """Return `reward + factor * value` for a sympy value, whatever symbols they have."""
    reward, factor = map(to_sympy, affine)
    if affine == IDENTITY:
        return value
    if is_infinite(value):
        return reward if tidy(factor) == 0 else -value if changes_seats(factor) else value
    return tidy(reward + factor * value)
