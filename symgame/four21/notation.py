"""Reading combinations, sizes and switches as people write them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import TypeAlias

from symgame import RulesError
from symgame.numbers.counts import as_whole
from symgame.numbers.reading import canonical, show

Combination: TypeAlias = tuple[int, ...]

_SEPARATOR = re.compile(r"[\s,;]+|(?<=\d)-(?=\d)")
_HOW = "Write it as '421', '4 2 1' or (4, 2, 1); faces from 10 up need the spaces."
_PLAYERS = {"first": "first", "p1": "first", "next": "next", "p2": "next"}


def read_player(player: object) -> str:
    """Return "first" or "next"."""
    name = player.strip().lower() if isinstance(player, str) else ""
    if name not in _PLAYERS:
        raise RulesError(
            f"{show(player)} is not a player.",
            "Use 'first', who may stop early, or 'next', who must use every cast.",
        )
    return _PLAYERS[name]


def read_switch(value: object, what: str, off: str = "no", on: str = "yes") -> bool:
    """Return a truth value. Words are read, since any word at all would count as true."""
    word = value.strip().lower() if isinstance(value, str) else canonical(value)
    if word in (True, "true", "yes", on):
        return True
    if word in (False, "false", "no", off):
        return False
    raise RulesError(f"{what} must be False or True ({off!r} or {on!r}), not {show(value)}.")


def read_combination(
    given: object, what: str = "combination", dice: int | None = None, faces: int | None = None
) -> Combination:
    """Return faces in ascending order, checked against `dice` and `faces` if those are known."""
    items = given
    if isinstance(given, Integral) and not isinstance(given, bool):
        items = show(int(given))
    if isinstance(items, str):
        items = _words(items, what, dice, faces)
    if not isinstance(items, Iterable) or isinstance(items, Mapping | bytes):
        raise RulesError(f"{show(given)} is not a {what}.", _HOW)
    found = []
    for item in items:
        face = item if type(item) is int else as_whole(item)
        if face is None or isinstance(canonical(item), bool):
            raise RulesError(f"{show(given)} is not a {what}: {show(item)} is no face.", _HOW)
        if face < 1 or (faces is not None and face > faces):
            span = "start at 1" if faces is None else f"go from 1 to {faces}"
            raise RulesError(
                f"The {what} {show(given)} has the face {show(face)}, but faces {span}.", _HOW
            )
        found.append(face)
    if dice is not None and len(found) != dice:
        count = "1 die" if len(found) == 1 else f"{len(found)} dice"
        raise RulesError(f"The {what} {show(given)} has {count}, but needs {dice}.", _HOW)
    return tuple(sorted(found))


def _words(text: str, what: str, dice: int | None, faces: int | None) -> list[str]:
    words = _SEPARATOR.split(text.strip().strip("()[]").strip())
    if len(words) > 1 or not words[0].isdecimal():
        return [word for word in words if word]
    digits = words[0]
    may_be_one_face = faces is not None and 10 <= (as_whole(digits) or 0) <= faces
    if may_be_one_face and (dice == 1 or (dice is None and "0" in digits)):
        return words
    if may_be_one_face and dice is None:
        raise RulesError(
            f"The {what} {text!r} may be one die or several.",
            f"Write ({digits},) or ({', '.join(digits)}).",
        )
    return list(digits)
