"""Noticing that rules have taken a call for its value, where Python gives no operator to refuse.

A set or a dict looks at a key's hash first, so `0 in {f(1), f(2)}` is false without any `==`. But
calls are fair keys of a dict of chances. So a call that the rules have hashed must then be rolled,
chosen or returned.
"""

from __future__ import annotations

import dis
import inspect
from collections.abc import Iterator, Mapping
from functools import lru_cache
from types import CodeType
from typing import Any

from symgame.errors import RulesError
from symgame.numbers.lookalikes import parts_of
from symgame.numbers.reading import show
from symgame.rules.positions import BY_ARITHMETIC, Expression, Linear
from symgame.rules.reach import contents_of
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


def refuse_identity_tests(function: Any) -> None:
    """Refuse `f(...) is True`, which no object can notice, by reading the rules' instructions."""
    function = inspect.unwrap(function)
    if not inspect.isfunction(function) or not (names := _tested(function.__code__)):
        return
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    around = {name: value for name, cell in cells for value in contents_of(cell)}
    for name, line in names:
        if hasattr(around.get(name, function.__globals__.get(name)), "_rule"):
            raise RulesError(
                f"On line {line}, {name}(...) has no value yet, so it cannot be tested with `is`.",
                BY_ARITHMETIC,
            )


@lru_cache(maxsize=256)
def _tested(code: CodeType) -> list[tuple[str, int | None]]:
    """Return the name and the line of each function whose result `is` compared with a boolean."""
    inner = (x for x in code.co_consts if isinstance(x, CodeType))
    has_booleans = any(type(x) is bool for x in code.co_consts)
    return [
        *(_tests_in(code) if has_booleans else ()),
        *(x for each in inner for x in _tested(each)),
    ]


def _tests_in(code: CodeType) -> Iterator[tuple[str, int | None]]:
    starts: dict[Any, str] = {}  # a call begins, in the source, where its function's name does
    held: dict[Any, str | None] = {}  # by local variable
    results: list[str | bool | None] = [None, None]  # what each instruction gives, if of interest
    for step in dis.get_instructions(code):
        where = step.positions and (step.positions.lineno, step.positions.col_offset)
        result: str | bool | None = None
        names = step.argval if type(step.argval) is tuple else (step.argval,)  # in a fused step
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            starts[where] = step.argval
        elif step.opname.startswith("CALL"):
            result = starts.get(where)
        elif step.opname.startswith("STORE_FAST"):
            held[names[0]] = results[-1] if type(results[-1]) is str else None
        elif step.opname == "LOAD_CONST" and type(step.argval) is bool:
            result = True
        elif step.opname == "IS_OP" and results[-1] is True and type(results[-2]) is str:
            yield results[-2], where and where[0]
        if "LOAD_FAST" in step.opname:
            result = held.get(names[-1])
        results.append(result)
