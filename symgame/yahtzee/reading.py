"""Reading names and dice as people type them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TypeAlias

from symgame import RulesError
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import canonical

Dice: TypeAlias = tuple[int, ...]

DICE = 5
FACES = range(1, 7)
REROLLS = 2


def _words(text: object) -> list[str]:
    """Return the words and numbers of a name, whatever its case and separators."""
    return re.findall(r"\d+|[^\W\d_]+", str(text).casefold())


def spelling(text: object) -> str:
    """Return a name as it is looked up: "Full-House" is "fullhouse"."""
    return "".join(_words(text))


def unknown(text: object, role: str, names: Iterable[str]) -> RulesError:
    """Return the error for a name that is not among `names`."""
    listed = list(names)
    near = get_close_matches("_".join(_words(text)), listed, n=1)
    guess = f"Did you mean {near[0]}? " if near else ""
    return RulesError(f"{text!r} is not {role}.", f"{guess}Choose from {', '.join(listed)}.")


def read_dice(dice: object) -> Dice:
    """Return the five dice on the table as an ascending tuple.

    >>> read_dice("43424"), read_dice("2, 3, 4, 4, 4"), read_dice([4, 4, 4, 3, 2])
    ((2, 3, 4, 4, 4), (2, 3, 4, 4, 4), (2, 3, 4, 4, 4))
    """
    advice = 'Give five faces, as in "23444" or [2, 3, 4, 4, 4].'
    if isinstance(dice, str | int):
        dice = re.findall(r"[^\s,;/|()\[\]-]", str(dice))
    if not isinstance(dice, Iterable) or isinstance(dice, Mapping):
        raise RulesError(f"{dice!r} is not a roll.", advice)
    faces = sorted(map(_read_face, dice))
    if len(faces) != DICE:
        raise RulesError(f"A roll has {DICE} dice, not {len(faces)}.", advice)
    return tuple(faces)


def _read_face(face: object) -> int:
    if isinstance(canonical(face), bool):  # more likely a mask of the dice to keep than ones
        raise RulesError(f"A die must be a whole number from 1 to {FACES[-1]}, not {face}.")
    return read_whole(face, "A die", FACES[0], FACES[-1])


def read_rerolls(rerolls: object) -> int:
    """Return how many rerolls are left in a turn."""
    return read_whole(rerolls, "The number of rerolls left", 0, REROLLS)
