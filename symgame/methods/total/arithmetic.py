"""The arithmetics of games with no symbols: fractions, and floats with proved errors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from symgame.errors import SymgameError, warn
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.formulas.assumed import apply_to_expression
from symgame.methods.formulas.rational_functions import Foreign
from symgame.methods.result import Element, Result
from symgame.methods.total.arena import apply_affine
from symgame.numbers.reading import Number, is_symbolic, to_float, to_mpq, to_sympy
from symgame.rules.positions import AffineMap

ACCURACY = 1e-8  # the widest that bounds may be, relative to max(1, |value|)


def is_accurate(value: Any, error: Any) -> Any:
    """Tell whether floats are within `ACCURACY`, leaving room to round their bounds outwards."""
    return 2.001 * error <= ACCURACY * np.maximum(1, np.abs(value))


def rounded_outwards(low: Element, high: Element) -> tuple[float, float]:
    """Return the nearest floats that enclose two fractions; they may be infinite."""

    def rounded(end: Element, side: int) -> float:
        near = to_float(end)
        if math.isnan(near):
            near = math.inf if end > 0 else -math.inf
        is_inside = near > end if side < 0 else near < end
        return math.nextafter(near, side * math.inf) if is_inside else near

    return rounded(low, -1), rounded(high, 1)


def overflow(game: SparseGame, node: int) -> SymgameError:
    """Return the error for a value at a node that no float can hold."""
    error = SymgameError("A value is too large for a float.", "Solve with exact=True.")
    error.place = f"At {game.describe(node)}."
    return game.blame(error, node)


class Rationals:
    """Exact fractions."""

    name = "exact"
    express = staticmethod(to_sympy)

    def read(self, number: Number) -> Element:
        return _fraction(number)

    def lookup(self, result: Result, node: int, affine: AffineMap) -> Any:
        if any(map(is_symbolic, affine)):
            return apply_to_expression(affine, to_sympy(result.value(node)))
        reward, factor = map(_fraction, affine)
        return to_sympy(apply_affine(reward, factor, result.value(node)))


class Floats:
    """Doubles. A look-up is computed in fractions and rounded once, since its terms may cancel."""

    name = "float"
    express = staticmethod(to_float)

    def read(self, number: Number) -> float:
        return to_float(_fraction(number))

    def lookup(self, result: Result, node: int, affine: AffineMap) -> float:
        reward, factor = map(_fraction, affine)
        value, error = (
            result.enclosure(node)
            if result.enclosure
            else (to_mpq(result.value(node)), to_mpq(result.error(node)))
        )
        found = to_float(apply_affine(reward, factor, value))
        if math.isnan(found):
            raise overflow(result.game, node)
        if not is_accurate(found, reach := to_float(abs(factor) * error)):
            warn(
                f"Floats cannot give this value accurately: it is {found:.6g} give or take "
                f"{reach:.2g}, and rests on too much to solve more precisely. Pass exact=True."
            )
        return found


def _fraction(number: Number) -> Any:
    if is_symbolic(number) and not number.is_Rational:
        raise Foreign(number)
    return to_mpq(number)
