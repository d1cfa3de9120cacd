"""Rules that test with `is`, or otherwise look past `==`. No object can notice that by itself.

Such rules can tell `True` from 1, so the two must not share a position. And `f(...) is True` is
false whatever the call is worth, so it must be refused.
"""

from __future__ import annotations

import dis
import inspect
from collections import defaultdict
from contextlib import AbstractContextManager
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any, NamedTuple

from symgame.errors import RulesError
from symgame.numbers.reading import show
from symgame.rules.positions import BY_ARITHMETIC, Expression
from symgame.rules.reach import contents_of, within_reach
from symgame.runtime.frames import current, tracing
from symgame.runtime.source import codes_in

_CONTAINERS = tuple, list, dict
_CLASS_TESTS = frozenset(["isinstance", "issubclass", "MATCH_CLASS"])
# These run only for `==`, or for code that asks for text; or else `dataclass` has written them.
_ON_REQUEST = ("__eq__", "__repr__", "__str__", "__format__", "__create_fn__")


@lru_cache(maxsize=1024)
def may_tell_types(code: CodeType) -> bool:
    """Tell whether some code tests for what sets `True` or 1.0 apart from 1.

    Making text is no such test: rules label moves so, and mean `f(0)` and `f(not 1)` as one.
    """
    if any(name in code.co_qualname for name in _ON_REQUEST):
        return False
    return tests_identity(code) or any(map(_tests_types, codes_in(code)))


def _tests_types(code: CodeType) -> bool:
    """Tell whether some code takes a value's class, or tests for `bool`, or for `float` alone.

    The class of `self`, and one in an error's message, do not count.
    """
    steps = [*dis.get_instructions(code)]
    raising = {line for x in steps if x.opname == "RAISE_VARARGS" for line in _lines_of(x)}
    passed: dict[str, set[int]] = defaultdict(set)  # the lines that name a global, but call none
    for before, step, after in zip(steps, steps[1:], steps[2:], strict=False):
        if not raising.isdisjoint(lines := _lines_of(step)):
            continue
        is_global = step.opname == "LOAD_GLOBAL"
        if is_global and step.argval == "type" and after.argval != "self":
            return True
        if step.opname == "LOAD_ATTR" and step.argval == "__class__" and before.argval != "self":
            return True
        if is_global and not (step.arg or 0) & 1:
            passed[step.argval].update(lines)
    has_test = not _CLASS_TESTS.isdisjoint([*code.co_names, *(x.opname for x in steps)])
    return has_test and bool(passed["bool"] or passed["float"] - passed["int"])


def _lines_of(step: dis.Instruction) -> range:
    first, last = step.positions[:2] if step.positions else (None, None)
    return range(first or 0, (last or first or 0) + 1)


def tests_identity(code: CodeType) -> bool:
    """Tell whether some code compares anything with a boolean by `is`."""
    return any(map(_tests_in, codes_in(code)))


class _IdentityTest(NamedTuple):
    """What is known of the `x` in `x is True`."""

    variable: str | None  # that it is
    function: str | None  # that gave it
    container: str | None  # the variable that it is an item of
    line: int | None


@lru_cache(maxsize=1024)
def _tests_in(code: CodeType) -> dict[int, _IdentityTest]:
    """Find each `x is True` or `x is False`, by the offset at which `x` has just been computed."""
    found = {}
    starts: dict[Any, str] = {}  # a call begins, in the source, where its function's name does
    held: dict[str, str | None] = {}  # the function that gave each local variable
    variables: dict[Any, str] = {}  # likewise `a[i]` begins where `a` does
    variable: str | None = None  # these three are of what the last instruction gave
    function: str | None = None
    container: str | None = None
    has_booleans = any(type(x) is bool for x in code.co_consts)
    steps = [x for x in dis.get_instructions(code) if x.opname != "COPY"] if has_booleans else []
    for step, following in zip(steps, steps[1:], strict=False):  # noqa: RUF007
        where = step.positions[::2] if step.positions else (None, None)
        names = step.argval if type(step.argval) is tuple else (step.argval,)  # in a fused step
        if step.opname == "LOAD_CONST" and type(step.argval) is bool:
            if following.opname == "IS_OP":
                found[step.offset] = _IdentityTest(variable, function, container, where[0])
        elif step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            starts[where] = step.argval
        elif step.opname.startswith("STORE_FAST"):
            held[names[0]] = function
        variable = names[-1] if "LOAD_FAST" in step.opname or step.opname == "LOAD_DEREF" else None
        function = starts.get(where) if step.opname.startswith("CALL") else held.get(variable or "")
        if variable:
            variables[where] = names[0]
        is_item = step.opname == "BINARY_SUBSCR" or step.argrepr == "[]"  # the latter from 3.14 on
        container = variables.get(where) if is_item else None
    return found


def refuse_identity_tests(function: Any) -> None:
    """Refuse `f(...) is True` wherever the rules' instructions show it."""
    function = inspect.unwrap(function)
    if not inspect.isfunction(function) or not tests_identity(function.__code__):
        return
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    around = {name: value for name, cell in cells for value in contents_of(cell)}
    for code in codes_in(function.__code__):
        for _, name, _, line in _tests_in(code).values():
            if name and hasattr(around.get(name, function.__globals__.get(name)), "_rule"):
                raise _untestable(f"{name}(...)", line)


def _untestable(call: str, line: int | None) -> RulesError:
    return RulesError(
        f"On line {line}, {call} has no value yet, so it cannot be tested with `is`.", BY_ARITHMETIC
    )


def watching_identity_tests() -> AbstractContextManager[None]:
    """Trace the rules, and refuse the same test of a call that a variable or a helper gives."""
    returned: object = None  # by a function, to the instruction that is about to run

    def on_step(frame: FrameType, event: str, result: object) -> Any:
        nonlocal returned
        if event == "call":
            frame.f_trace = on_step  # Python 3.12 needs it before the next line
            frame.f_trace_lines, frame.f_trace_opcodes = False, bool(_tests_in(frame.f_code))
        elif event == "opcode" and (test := _tests_in(frame.f_code).get(frame.f_lasti)):
            if test.container:  # a tracer cannot see which item it is, so all of them count
                held = frame.f_locals.get(test.container)
                tested = [*within_reach([held], stop=lambda x: not isinstance(x, _CONTAINERS))]
            else:
                tested = [frame.f_locals.get(test.variable) if test.variable else returned]
            calls = [x for x in tested if isinstance(x, Expression)]
            if calls and (run := current.get()).interner is not None:
                run.refusal = run.refusal or _untestable(show(calls[0]), test.line)
        returned = result if event == "return" else None
        return on_step

    return tracing(on_step)
