"""Noticing that rules have taken a call for its value, where Python gives no operator to refuse.

A set or a dict looks at a key's hash first, so `0 in {f(1), f(2)}` is false without any `==`. But
calls are fair keys of a dict of chances. So a call that the rules have hashed must then be rolled,
chosen or returned.
"""

from __future__ import annotations

import dis
from collections.abc import Mapping
from types import CodeType

from symgame.errors import RulesError
from symgame.numbers.lookalikes import parts_of
from symgame.numbers.reading import show
from symgame.rules.positions import BY_ARITHMETIC, Expression, Linear
from symgame.runtime.frames import Frame

_SET_OPERATIONS = frozenset(["BUILD_SET", "SET_ADD", "SET_UPDATE"])
_SET_NAMES = frozenset(["set", "frozenset", "add"])


def release(frame: Frame, offer: object) -> None:
    """Take the calls that are on offer, or are returned, off the frame's list of hashed ones."""
    pending, met = [(offer, False)], {}
    while pending and frame.hashed:
        thing, is_added = pending.pop()
        if id(thing) in met:
            continue
        met[id(thing)] = thing  # kept, so that its `id` is not used again
        if isinstance(thing, Expression):
            # Python's set would have merged calls of equal value before they were added up.
            if thing in frame.hashed and not (is_added and _makes_a_set(*frame.hashed[thing])):
                del frame.hashed[thing]
            is_sum = type(thing) is Linear and (is_added or len(thing._terms) > 1)
            pending += [(x, is_sum) for x in thing._operands()]
        elif isinstance(thing, Mapping | list | set) or type(thing) is type({}.keys()):
            pending += [(x, False) for x in thing]
        else:
            pending += [(x, False) for x in parts_of(thing)]


def _makes_a_set(code: CodeType, offset: int) -> bool:
    is_literal = dis.opname[code.co_code[offset]] in _SET_OPERATIONS
    return is_literal or not _SET_NAMES.isdisjoint(code.co_names)


def check_keys(frame: Frame, result: object) -> None:
    """At the end of a run, refuse a call that has served only as a member of a set or as a key."""
    if frame.asked is None:
        release(frame, result)
        for call in frame.hashed:
            raise RulesError(
                f"{show(call)} has no value yet, so it cannot be kept in a set or looked up.",
                f"Calls may be the keys of a dict that is rolled. {BY_ARITHMETIC}",
            )
    frame.hashed.clear()
