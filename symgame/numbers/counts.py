"""The readers of counts and limits. A whole number may have been typed as text."""

from __future__ import annotations

import re

from symgame.errors import RulesError, SymbolicError, SymgameError
from symgame.numbers.reading import Number, as_number, is_symbolic, show

FOR_ANY_N = "For a formula in a count or a goal n, try guess_formula(lambda n: game(..., n))."


def as_whole(value: object) -> int | None:
    """Return a whole number of any type, or its digits, as an `int`; else `None`.

    >>> as_whole(" 12"), as_whole(3.0), as_whole(True), as_whole(2.5)
    (12, 3, 1, None)
    """
    if isinstance(value, str):
        return int(value) if re.fullmatch(r"\s*-?\d{1,100}\s*", value) else None
    number = as_number(value)
    return number if type(number) is int else None


def read_whole(
    value: object,
    role: str,
    least: int = 0,
    most: int | None = None,
    error: type[SymgameError] = RulesError,
) -> int:
    """Return what `as_whole` does, and refuse anything else or a number that is out of range."""
    number = value if type(value) is int else as_whole(value)
    if number is None or number < least or (most is not None and number > most):
        span = "up" if most is None else f"to {most:,}"
        problem = f"{role} must be a whole number from {least} {span}, not {show(value)}."
        if error is RulesError and getattr(value, "free_symbols", None):
            raise SymbolicError(problem, FOR_ANY_N)
        raise error(problem)
    return number


def read_sample(sample: object) -> int | None:
    """Return how many positions `verify` runs again, or `None` for all."""
    if isinstance(sample, bool):  # `sample=True` reads as "take a sample", not as one position
        raise RulesError(f"sample must be a whole number from 1 up, not {sample}.")
    return None if sample is None else read_whole(sample, "sample", 1)


def read_tolerance(tolerance: object) -> Number | None:
    """Return a relative error that is allowed, or `None` for the method's own."""
    number = as_number(tolerance)
    if tolerance is not None and (number is None or is_symbolic(number) or number < 0):
        raise RulesError(f"tolerance must be a number from 0 up, not {show(tolerance)}.")
    return number
