"""Reading outcomes and their chances as users give them, and putting outcomes in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import sympy

from symgame.errors import RulesError, SymgameError
from symgame.numbers.lookalikes import how_to_freeze
from symgame.numbers.reading import Number, canonical, is_infinite, is_symbolic, read_number, show

# Floats with no exact reading may miss a sum of 1 by this much.
_ROUNDING = 1e-9


def read_outcome(outcome: object) -> Any:
    """Return an outcome or a move as a key."""
    key = canonical(outcome)
    try:
        hash(key)
    except TypeError:
        raise RulesError(
            f"{show(outcome)} can change, so it cannot be an outcome or a move.",
            how_to_freeze(outcome),
        ) from None
    return key


def read_sought(outcome: object) -> Any:
    """Return an outcome or a move that is looked up, as a key. A list or an array is its tuple."""
    if isinstance(outcome, np.ndarray):
        outcome = outcome.tolist()
    if type(outcome) is list or type(outcome) is tuple:
        return tuple(map(read_sought, outcome))
    return read_outcome(frozenset(outcome) if type(outcome) is set else outcome)


def read_weight(weight: object, role: str = "probability") -> Number:
    """Return a probability or a weight, which is finite and not negative."""
    number = read_number(weight, f"A {role}")
    negative = number.is_negative if is_symbolic(number) else number < 0
    if negative or is_infinite(number):
        raise RulesError(f"{show(number)} cannot be a {role}.", "It must be finite, and 0 or more.")
    return number


def check_sum(probabilities: Iterable[Number], advice: str) -> None:
    """Refuse probabilities that do not sum to 1."""
    total = sum(probabilities)
    if isinstance(total, float | sympy.Float):
        good = abs(total - 1) <= _ROUNDING
    elif isinstance(total, sympy.Expr):
        good = sympy.cancel(total - 1) == 0 or sympy.simplify(total - 1) == 0
    else:
        good = total == 1
    if not good:
        raise RulesError(f"The probabilities sum to {show(total)}, not 1.", advice)


@contextmanager
def comparing() -> Iterator[None]:
    """Refuse outcomes that turn out to have no order."""
    try:
        yield
    except SymgameError:
        raise
    except TypeError as error:
        raise SymgameError(f"These outcomes cannot be compared: {error}.") from None


def in_order(outcomes: Iterable[Any]) -> list[Any]:
    """Return outcomes ascending if they can be compared, and otherwise as they come."""
    listed = list(outcomes)
    try:
        return sorted(listed)
    except (TypeError, SymgameError):
        return listed
