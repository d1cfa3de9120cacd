"""icepool's dice, decks, pools and deals as distributions. icepool is never imported."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from symgame.distributions.distribution import Distribution, icepool_classes
from symgame.distributions.outcomes import read_outcome
from symgame.distributions.pools import Pool
from symgame.errors import RulesError


def adopted(thing: Any) -> Any:
    """Return one of icepool's random things as a `Distribution`, and anything else as it is."""
    kinds = icepool_classes(type(thing))
    if not kinds:
        return thing
    if isinstance(thing, Mapping):
        if len(thing) == 0:
            raise RulesError("This die or deck of icepool's is empty.", "Give it an outcome.")
        return Distribution._scaled(_counts(thing))
    name = f"icepool's {type(thing).__name__}"
    if kinds & {"Pool", "Deal"} and {*thing.keep_tuple()} <= {1}:
        if "Deal" in kinds:
            return Pool(name, deck=_counts(thing.deck()), size=thing.hand_size()).distribution()
        if dice := getattr(thing, "_dice", None):  # no public name has the count of each die
            return Pool(name, [(adopted(one), count) for one, count in dice]).distribution()
    if (
        "MultisetExpression" not in kinds
        or min(getattr(thing, "keep_tuple", tuple)(), default=0) < 0
    ):
        raise RulesError(
            f"{name} is not one hand of dice or cards.", "Have icepool make a Die of it first."
        )
    return adopted(thing.expand())


def _counts(population: Mapping[Any, int]) -> dict[Any, int]:
    return {read_outcome(_plain(outcome)): int(count) for outcome, count in population.items()}


def _plain(outcome: Any) -> Any:
    is_tuple = type(outcome) is tuple or "Vector" in icepool_classes(type(outcome))
    return tuple(map(_plain, outcome)) if is_tuple else outcome
