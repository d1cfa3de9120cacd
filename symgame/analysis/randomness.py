"""Drawing outcomes at random, without touching any global generator."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from symgame.errors import RulesError, SymbolicError
from symgame.numbers.counts import as_whole
from symgame.numbers.reading import Number, is_symbolic, show


def read_rng(rng: Any) -> Callable[[], float]:
    """Return a source of floats from 0 up to 1, given a seed, a generator or `None`."""
    if isinstance(rng, random.Random):
        return rng.random
    if isinstance(rng, np.random.Generator | np.random.RandomState):
        return random.Random(rng.bytes(32)).random  # numpy is slow at one number at a time
    if rng is None:
        return random.Random().random
    if (seed := as_whole(rng)) is not None:
        return random.Random(str(seed)).random
    raise RulesError(
        f"{show(rng)} is neither a seed nor a random generator.",
        "For rng, give a whole number, a random.Random or a numpy Generator.",
    )


def thresholds(chances: Sequence[Number]) -> list[float]:
    """Return the points at which a float from 0 up to 1 passes from one outcome to the next."""
    for chance in chances:
        if is_symbolic(chance) and chance.free_symbols:
            raise SymbolicError(
                f"An outcome cannot be drawn with probability {show(chance)}.",
                "Put numbers in for the symbols.",
            )
    return [float(total) for total in accumulate(chances[:-1])]
