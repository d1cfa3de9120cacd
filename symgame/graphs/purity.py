"""Catching user code that answers differently from one run to the next."""

from __future__ import annotations

import pickle
import random
import sys
from collections.abc import Callable

from symgame.errors import RulesError


def random_state() -> object:
    """Return something that changes whenever a global random generator is used."""
    numpy_random = sys.modules.get("numpy.random")
    if numpy_random is None:
        return random.getstate()
    return random.getstate(), pickle.dumps(numpy_random.get_state(legacy=False))


def is_pure(run: Callable[[], object]) -> bool:
    """Tell whether `run` answers the same twice, without drawing random numbers."""
    first = run()
    # Another thread may draw during one run, but hardly during each of five.
    for _ in range(5):
        before = random_state()
        if run() != first:
            return False
        if random_state() == before:
            return True
    return False


def impure(place: str) -> RulesError:
    """Return the error for rules that are not pure."""
    error = RulesError(
        f"{place} is not pure: run again, it draws random numbers or answers differently.",
        "Use roll or flip in place of random, and keep all that changes in the arguments.",
    )
    error.placed = True
    return error
