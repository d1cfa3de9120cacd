"""Asking a utility for its values, and comparing values that may be formulas."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

import sympy
from sympy import PrecisionExhausted

from symgame import RulesError, SymbolicError
from symgame.four21.combinations import every, text_of
from symgame.four21.notation import Combination
from symgame.four21.sizes import Size, end_dates
from symgame.four21.utility_functions import SizedUtility, Utility
from symgame.numbers.reading import Number, as_number, is_infinite, show, to_sympy

Key = TypeVar("Key")
Ending: TypeAlias = tuple[int, Combination]  # a date and a final combination

_WHAT = "A utility is a function (date, combination) that returns a number, such as transfer(3, 6)."


def read_payoffs(
    size: Size, utility: Utility, endings: Iterable[Ending] | None = None
) -> dict[Ending, Number]:
    """Return what a utility pays for some endings; by default, for all that a round has."""
    if not callable(utility):
        raise RulesError(f"{show(utility)} is not a utility.", _WHAT)
    if isinstance(utility, SizedUtility) and not utility.fits(size):
        raise RulesError(
            f"{utility} does not fit {size}.",
            f"Make it for combinations of {size.dice} faces from 1 to {size.faces}, "
            f"and dates up to {size.casts}.",
        )
    if endings is None:
        finals = every(size.dice, size.faces)
        endings = ((date, final) for date in end_dates(size) for final in finals)
    return {ending: _ask(utility, ending) for ending in endings}


def _ask(utility: Utility, ending: Ending) -> Number:
    try:
        answer = utility(*ending)
        payoff = as_number(answer)
    except Exception as error:
        error.add_note(f"In the utility, for {_describe(ending)}. {_WHAT}")
        raise
    if payoff is None:
        raise RulesError(f"The utility returned {show(answer)} for {_describe(ending)}.", _WHAT)
    return payoff


def _describe(ending: Ending) -> str:
    return f"{text_of(ending[1])} at date {ending[0]}"


def check_exact(payoffs: Mapping[Ending, Number]) -> None:
    """Refuse payoffs with which goals cannot be weighed and ties found exactly."""
    for ending, payoff in payoffs.items():
        if isinstance(payoff, float) or is_infinite(payoff):
            raise RulesError(
                f"The utility pays {show(payoff)} for {_describe(ending)}, "
                "but goals are weighed with exact, finite numbers.",
                "Return an int, a Fraction or a sympy expression, such as sympy.sqrt(2).",
            )


def greatest(values: Mapping[Key, Any], among: Sequence[Key] | None = None) -> list[Key]:
    """Return all the keys, or those `among` some, that tie for the greatest value."""
    keys = list(values) if among is None else among
    top = values[keys[0]]
    if not isinstance(top, sympy.Basic):
        worths = [values[key] for key in keys]
        top = max(worths)
        if worths.count(top) == 1:
            return [keys[worths.index(top)]]
        return [key for key, worth in zip(keys, worths, strict=True) if worth == top]
    for key in keys:
        if _sign(values[key], top) == 1:
            top = values[key]
    signs = {key: _sign(values[key], top) for key in keys}
    for key, sign in signs.items():
        if sign is None or sign > 0:
            raise SymbolicError(
                f"{show(values[key], 80)} and {show(top, 80)} cannot be compared, "
                "and goal-driven policies and pruning must compare utilities.",
                "Put numbers in for the symbols. goal_utility takes them as they are, "
                "and so does mean_mean on the unpruned fate tree.",
            )
    return [key for key, sign in signs.items() if sign == 0]


def _sign(a: Any, b: Any) -> int | None:
    """Return the sign of `a - b`, or `None` if sympy's assumptions do not settle it."""
    if a == b:
        return 0
    x, y = _approximately(a), _approximately(b)
    if abs(x - y) > 1e-9 * (abs(x) + abs(y)) + 1e-300:  # asking sympy takes far longer
        return 1 if x > y else -1
    gap = sympy.expand(a - b)
    if gap.is_zero:
        return 0
    return 1 if gap.is_extended_positive else -1 if gap.is_extended_negative else None


@lru_cache(maxsize=2**14)
def _approximately(value: Any) -> float:
    """Return a constant to 15 digits, or `nan` if it has symbols or cannot be told from 0."""
    try:
        return float(value.evalf(strict=True)) if value.is_number else math.nan
    except PrecisionExhausted:
        return math.nan


def pruned_stops(size: Size, payoffs: Mapping[Ending, Number]) -> frozenset[Ending]:
    """Return the early stops that the paper's pruning forbids: the least useful of their date."""
    stops = []
    for date in end_dates(size)[:-1]:
        losses = {(date, final): -payoffs[date, final] for final in every(size.dice, size.faces)}
        if any(isinstance(loss, sympy.Basic) for loss in losses.values()):
            losses = {ending: to_sympy(loss) for ending, loss in losses.items()}
        stops += greatest(losses)
    return frozenset(stops)
