"""icepool's dice, decks, pools and deals as distributions. icepool is never imported."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from symgame.distributions.mass_function import MassFunction
from symgame.distributions.outcomes import read_outcome
from symgame.distributions.pools import Pool
from symgame.errors import RulesError

Die = TypeVar("Die", bound=MassFunction)


def icepool_classes(kind: type) -> frozenset[str]:
    """Return the names of icepool's classes that a class is or inherits from."""
    if "icepool" not in sys.modules:
        return frozenset()
    return frozenset(x.__name__ for x in kind.__mro__ if str(x.__module__).startswith("icepool."))


def read_icepool(thing: Any, die: Callable[[dict[Any, int]], Die]) -> Die | Pool:
    """Return one of icepool's random things; `die` makes a die from the count of each face."""
    if isinstance(thing, Mapping):
        return die(_counts(thing))
    kinds = icepool_classes(type(thing))
    name = f"icepool's {type(thing).__name__}"
    if kinds & {"Pool", "Deal"} and {*thing.keep_tuple()} <= {1}:
        if "Deal" in kinds:
            return Pool(name, deck=_counts(thing.deck()), size=thing.hand_size())
        if dice := getattr(thing, "_dice", None):  # no public name has the count of each die
            return Pool(name, [(die(_counts(one)), count) for one, count in dice])
    if (
        "MultisetExpression" not in kinds
        or min(getattr(thing, "keep_tuple", tuple)(), default=0) < 0
    ):
        raise RulesError(
            f"{name} is not one hand of dice or cards.", "Have icepool make a Die of it first."
        )
    return read_icepool(thing.expand(), die)


def _counts(population: Mapping[Any, int]) -> dict[Any, int]:
    if len(population) == 0:
        raise RulesError("This die or deck of icepool's is empty.", "Give it an outcome.")
    return {read_outcome(_plain(outcome)): int(count) for outcome, count in population.items()}


def _plain(outcome: Any) -> Any:
    is_tuple = type(outcome) is tuple or "Vector" in icepool_classes(type(outcome))
    return tuple(map(_plain, outcome)) if is_tuple else outcome
