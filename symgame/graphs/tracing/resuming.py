"""All that the rest of a call can depend on, once a roll or choice has been answered.

Options built in a loop over `range(left)` pin `left`. If nothing made in that loop outlives the
choice, then all values of `left` can share the paths after it.
"""

from __future__ import annotations

import dis
import re
from functools import lru_cache, reduce
from types import CodeType, FrameType
from typing import Any, NamedTuple

from symgame.graphs.tracing.records import PLAIN_TYPES, fields_of, is_mirror
from symgame.graphs.tracing.sealing import Inside, Outside, Sealed
from symgame.graphs.tracing.standins import Untraceable, Whole

_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)
_LAST = re.compile(r"RETURN_(VALUE|CONST)|R(AISE_VARARGS|ERAISE)|JUMP_(FORWARD|BACKWARD\w*)")
_VARIABLE = re.compile("FAST|DEREF|CLOSURE")
_CALLEE = re.compile("LOAD_(ATTR|METHOD)|PUSH_NULL")


class _Pause(NamedTuple):
    """A call, by a global name, whose result will be alone on the interpreter's hidden stack."""

    begin: int
    end: int
    callee: list[str]  # such as ["symgame", "choose"]
    needed: list[str]  # the variables that later code may read


class Snapshot:
    """Equal for two runs of a function that will go on alike, given the same answer."""

    def __init__(self, frame: FrameType, pause: _Pause) -> None:
        self._held: list[Any] = []  # so that their identities stay in use
        variables = frame.f_locals
        names = [name for name in pause.needed if name in variables]
        self._key = pause.end, *((name, self._mark(variables[name])) for name in names)

    def _mark(self, value: Any) -> object:
        kind = type(value)
        if kind is Whole:
            return kind, value._terms, value._constant
        if kind in PLAIN_TYPES:
            return kind, repr(value) if kind is float else value
        if kind is tuple or is_mirror(kind):
            return kind, *map(self._mark, fields_of(value))
        if kind is Sealed or kind is Inside or kind is Outside:
            self._held.append(value._real)
            return kind, id(value._real)
        raise Untraceable(f"a {kind.__name__} may hold anything")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snapshot) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


def snapshot(frame: FrameType, askers: tuple[Any, ...]) -> Snapshot | None:
    """Return the state of a frame that has itself called one of `askers`, if all of it shows."""
    for pause in _pauses(frame.f_code):
        if pause.begin <= frame.f_lasti < pause.end:
            try:
                callee = reduce(getattr, pause.callee[1:], frame.f_globals[pause.callee[0]])
                if isinstance(callee, Sealed) and any(callee._real is x for x in askers):
                    return Snapshot(frame, pause)
            except Untraceable:
                pass
    return None


@lru_cache(maxsize=64)
def _pauses(code: CodeType) -> list[_Pause]:
    steps = list(dis.get_instructions(code))
    depths = _depths(steps)
    pauses = []
    for place, step in enumerate(steps):
        if step.opname not in ("CALL", "CALL_KW") or depths.get(place + 1) != 1:
            continue
        begin = place - (steps[place - 1].opname == "PRECALL")
        later = steps[place + 1 :]
        loops = any(x.opcode in _JUMPS and x.argval <= step.offset for x in later)
        if not loops and (callee := _callee(steps, depths, begin)):
            names = (x.argval for x in later if _VARIABLE.search(x.opname))
            needed = {name for x in names for name in ([x] if type(x) is str else x)}
            pauses.append(_Pause(steps[begin].offset, later[0].offset, callee, sorted(needed)))
    return pauses


def _depths(steps: list[dis.Instruction]) -> dict[int, int]:
    """Return how much is on the stack before each instruction that can be reached."""
    places = {step.offset: place for place, step in enumerate(steps)}
    depths: dict[int, int] = {}
    pending = [(0, 0)]
    while pending:
        place, depth = pending.pop()
        if place not in depths:
            depths[place], step = depth, steps[place]
            if step.opcode in _JUMPS:
                effect = dis.stack_effect(step.opcode, step.arg, jump=True)
                pending.append((places[step.argval], depth + effect))
            if not _LAST.fullmatch(step.opname):
                effect = dis.stack_effect(step.opcode, step.arg, jump=False)
                pending.append((place + 1, depth + effect))
    return depths


def _only_jumps(step: dis.Instruction) -> bool:
    return step.opcode in _JUMPS or step.opname in ("NOT_TAKEN", "EXTENDED_ARG")


def _callee(steps: list[dis.Instruction], depths: dict[int, int], call: int) -> list[str]:
    """Return the dotted name at the bottom of the stack, if nothing but arguments follows it."""
    first = max(place for place in range(call) if depths.get(place) == 0)
    rest = next(i for i in range(first + 1, call + 1) if not _CALLEE.fullmatch(steps[i].opname))
    # A callee takes two places on the stack; an instruction that leaves only two has replaced it.
    if (
        steps[first].opname == "LOAD_GLOBAL"
        and depths.get(rest) == 2
        and not any(step.is_jump_target for step in steps[first + 1 : rest + 1])
        and all(depths.get(i + 1, 0) > 2 or _only_jumps(steps[i]) for i in range(rest, call))
    ):
        return [step.argval for step in steps[first:rest] if step.opname != "PUSH_NULL"]
    return []
