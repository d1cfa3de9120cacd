"""Finding each `return roll(...)` in a function, whose outcomes need not be run one by one."""

from __future__ import annotations

import dis
from itertools import pairwise
from types import FunctionType, ModuleType
from typing import Any

from symgame.rules.asking import roll


def tail_rolls(function: Any) -> set[int]:
    """Return the offsets of the instructions that call `roll` itself, and return what it gives.

    In the source, a call starts where its function's name does, and the shortest is of that name.
    """
    offsets: set[int] = set()
    callees: dict[Any, Any] = {}
    ends: dict[Any, Any] = {}
    steps = dis.get_instructions(function) if type(function) is FunctionType else ()
    for step, following in pairwise(steps):
        if step.positions is None or step.positions.col_offset is None:
            continue
        start, end = step.positions[::2], step.positions[1::2]
        if step.opname == "LOAD_GLOBAL":
            callees[start] = function.__globals__.get(step.argval)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            owner = callees.get(start)
            callees[start] = vars(owner).get(step.argval) if type(owner) is ModuleType else None
        elif step.opname == "CALL" and callees.get(start) is roll:  # noqa: SIM102
            if ends.setdefault(start, end) == end and following.opname == "RETURN_VALUE":
                offsets.update(range(step.offset, following.offset))
    return offsets
