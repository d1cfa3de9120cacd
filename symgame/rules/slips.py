"""Refusing offers that could be rolled as they stand, but almost surely mean something else."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from symgame.distributions.outcomes import check_sum, read_weight
from symgame.errors import RulesError
from symgame.numbers.reading import show

_DICE_NOTATION = re.compile(r"\s*\d*\s*d\s*(\d|%|f\s*$)", re.IGNORECASE)  # 2d6, D20+3, 4dF
_SEVERAL_WORDS = re.compile(r"\w[\s,;/|]+\w")


def check_text(text: str, caller: str) -> None:
    """Refuse text that is about to be split into characters, and looks like something else."""
    if _DICE_NOTATION.match(text):
        meant = "Dice are written as die(20), dice(2, 6) or dice(2, 6).map(sum)"
    elif _SEVERAL_WORDS.search(text):
        meant = "Put words in a list, as in ['roll', 'hold']"
    else:
        return
    raise RulesError(
        f"{caller} would take {show(text, 60)} as {len(text)} single characters.",
        f"{meant}; if the characters are meant, write list(...).",
    )


def check_outcomes(outcomes: Sequence[Any]) -> None:
    """Refuse equally likely outcomes that look like chances."""
    if len(outcomes) < 2:
        return
    if _are_chances(outcomes):
        what, meant = "numbers that sum to 1", "roll(dict(enumerate(chances)))"
    elif all(type(x) is tuple and len(x) == 2 for x in outcomes) and any(
        map(_are_chances, zip(*outcomes, strict=True))
    ):
        what, meant = "pairs of an outcome and a chance", "roll({outcome: chance})"
    else:
        return
    raise RulesError(
        f"roll would take {show(list(outcomes), 60)} as equally likely outcomes, "
        f"though they look like {what}.",
        f"For chances write {meant}; if they are the outcomes, write roll(die(...)).",
    )


def _are_chances(numbers: Sequence[Any]) -> bool:
    # A fair pick of 0 or 1 is common. An array of floats is not, even if they are whole.
    if all(hasattr(x, "__index__") for x in numbers):
        return False
    try:
        check_sum(map(read_weight, numbers), "")
    except RulesError:
        return False
    return True
