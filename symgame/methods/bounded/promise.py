"""Reading `within`: the user's promise of a range for the value of each position."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import sympy

from symgame.errors import RulesError, SymgameError
from symgame.numbers.floats import FLOATS
from symgame.numbers.reading import as_number, is_symbolic, show, to_mpq

Within: TypeAlias = Sequence[Any] | Callable[[Any], Sequence[Any]]
Range: TypeAlias = tuple[Any, Any]  # gmpy2 fractions; an infinity is a float

# A float end is moved outwards by this share, which covers the rounding in `(2 / 3) ** 500`.
_ROUNDING = 2.0**-44
_FORMS = (
    "Write within=(0, 1), or a function such as within=lambda position: (0, position.stake). "
    "An end may be oo or -oo."
)


class Promise:
    """Gives the range of a position as two exact numbers, which may be infinite."""

    def __init__(self, within: Any) -> None:
        self.given = within = _listed(within)
        self.constant = None if callable(within) else _read(within, "within is", is_typed=True)
        if self.constant and self.constant[0] == self.constant[1]:
            raise RulesError(
                f"within is {show(within)}, which leaves no room between its ends.", _FORMS
            )

    def __str__(self) -> str:
        if self.constant is None:
            name = getattr(self.given, "__name__", "")
            return f"within {name if name.isidentifier() else 'the given function'}'s range"
        return f"within {show(self.given)}"

    def __call__(self, position: Any) -> Range:
        if self.constant:
            return self.constant
        try:
            answer = self.given(position)
        except Exception as error:
            raise RulesError(
                f"within raised {type(error).__name__} for {show(position)}: {error}",
                "It is given each position that play can reach, whose arguments are its "
                "attributes, as in within=lambda position: (0, position.stake).",
            ) from error
        try:
            return _read(_listed(answer), "within returned", is_typed=False)
        except SymgameError as error:
            error.place = f"For {show(position)}."
            raise


def _listed(pair: Any) -> Any:
    return tuple(pair) if isinstance(pair, list | np.ndarray) and np.iterable(pair) else pair


def _read(pair: Any, role: str, is_typed: bool) -> Range:
    if not isinstance(pair, tuple) or len(pair) != 2 or not all(map(_is_real, pair)):
        raise RulesError(f"{role} {show(pair)}, which is not a pair of numbers.", _FORMS)
    low, high = _outwards(pair[0], -1, is_typed), _outwards(pair[1], 1, is_typed)
    if low > high:
        raise RulesError(f"{role} {show(pair)}, which is an empty range.", "The low end is first.")
    return low, high


def _is_real(end: Any) -> bool:
    if isinstance(end, FLOATS):
        return not math.isnan(end)
    number = as_number(end)
    return number is not None and not (is_symbolic(number) and number.free_symbols)


def _outwards(end: Any, side: int, is_typed: bool) -> Any:
    """Return an end exactly. A whole float may have been rounded too, unless it was typed."""
    if not isinstance(end, (*FLOATS, sympy.Float)) and not is_symbolic(exact := as_number(end)):
        return to_mpq(exact)
    near = float(end)
    if not is_typed or not near.is_integer():
        near = math.nextafter(near + side * _ROUNDING * min(abs(near), 1e308), side * math.inf)
    return to_mpq(near)
