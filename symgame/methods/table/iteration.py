"""Solving one component by modified policy iteration, and proving its errors.

A sweep over all moves (Gauss-Seidel) writes each member's equation under its best moves as one
short row. Cheap sweeps over those rows follow, sped up by Aitken's extrapolation. The errors
`e = rounding + |P| e` are found in the same way. None of that need be trusted: the proof is one
last sweep, in which the equations map every `value ± error` strictly into itself.
"""

from __future__ import annotations

import math
from typing import Any

from symgame.methods.table import layout
from symgame.methods.table.layout import BEGIN, NODES, POSITION, STAGE, WORK
from symgame.methods.table.sweeps import LARGEST, look_ahead, relax, sweep
from symgame.methods.total.kernels import NOISE, ULP, WIDE
from symgame.rules.specs import HIGH, LOW, NATURE

_ROUND = 40  # the most cheap sweeps after a full one
_PATIENCE = 200  # sweeps in which the distance to a solution must shrink
_HUGE = 10_000_000  # words of a component that is worth slow progress, as other methods are dear


def iterate(state: Any, numbers: Any, part: Any, until: int) -> int:
    """Work on the component until it is solved, which changes the stage; or return why not."""
    at, gauges, table, _, _, members, _ = state
    first, count, base = at[layout.FIRST], at[layout.WAITING] - at[layout.FIRST], at[layout.WIDEST]
    words = at[layout.HELD_TOP] - members[first, BEGIN]
    while at[STAGE] < layout.PROVED:
        if at[WORK] >= until:
            return layout.PAUSED
        at[WORK] += words
        if at[STAGE] == layout.GATHERING:
            if base + count + words // 2 > len(part.value):
                at[layout.ROOM] = base + count + words // 2
                return layout.COMPONENT
            gather(state, numbers, part)
        elif at[STAGE] == layout.SCREENING:
            screen(state, numbers, part)
        elif at[layout.RELAXED] >= 0:
            relax(state, part)
            at[layout.SWEEPS] += 1
            at[layout.RELAXED] += 1
            if at[layout.RELAXED] == _ROUND or not gauges[layout.CHANGE] > gauges[layout.TARGET]:
                at[layout.RELAXED] = -1
        else:
            previous = gauges[layout.LEAST]
            holds = sweep(state, numbers, part)
            if at[STAGE] == layout.BOUNDING and holds:
                at[STAGE] = layout.UNPROVED if is_ill_conditioned(state, part) else layout.PROVED
            elif at[STAGE] != layout.PROVED:
                plan(at, gauges, previous, 0.3 if words < _HUGE else 0.95)
    if at[STAGE] == layout.UNPROVED:
        return layout.NEEDS_HELP
    for i in range(count):
        position = members[first + i, POSITION]
        table[position, 0], table[position, 1] = part.value[base + i], part.error[base + i]
    at[layout.WAITING], at[layout.HELD_TOP] = first, members[first, BEGIN]
    at[STAGE] = layout.SEARCHING
    return layout.PAUSED


def plan(at: Any, gauges: Any, least: float, shrinkage: float) -> None:
    """Decide what follows a full sweep; `least` is the shortest distance found before it."""
    change, distance = gauges[layout.CHANGE], gauges[layout.DISTANCE]
    at[layout.SWEEPS] += 1
    if at[layout.SWEEPS] >= at[layout.DUE]:
        if not min(distance, least) < shrinkage * gauges[layout.MILESTONE]:
            distance = math.inf
        at[layout.DUE] = at[layout.SWEEPS] + _PATIENCE
        gauges[layout.MILESTONE] = min(distance, least)
    gauges[layout.LEAST], gauges[layout.NORM] = min(distance, least), 0.0
    if not distance < LARGEST:
        at[STAGE] = layout.UNPROVED
    elif at[STAGE] == layout.BOUNDING:
        at[layout.RELAXED], gauges[layout.TARGET] = 0, 0.1
    elif change <= NOISE or (change <= 1000 * NOISE and distance > least / 2):
        begin_stage(at, gauges, layout.BOUNDING)
    elif distance < least or at[layout.SWEEPS] < _PATIENCE:
        # Two players' policies can chase each other for ever, which plain sweeps never do.
        at[layout.RELAXED] = 0
        gauges[layout.TARGET] = max(NOISE / 4, min(0.03, 0.03 * change, change * math.sqrt(change)))


def begin_stage(at: Any, gauges: Any, stage: int) -> None:
    """Start to iterate on values or on errors."""
    at[STAGE], at[layout.SWEEPS], at[layout.RELAXED], at[layout.DUE] = stage, 0, -1, _PATIENCE // 2
    gauges[layout.LEAST] = gauges[layout.MILESTONE] = math.inf


def gather(state: Any, numbers: Any, part: Any) -> None:
    """Point the component's edges at slots, and choose its first stage."""
    at, gauges, table, _, _, members, held = state
    value, error, mark = part.value, part.error, part.mark
    first, last, base = at[layout.FIRST], at[layout.WAITING], at[layout.WIDEST]
    slots, traits, is_cycle, inherited = base + last - first, 0, False, 0.0
    for member in range(first, last):
        slot, begin = base + member - first, members[member, BEGIN]
        value[slot], error[slot], mark[slot] = 0.0, 0.0, 0
        for node in range(begin, begin + members[member, NODES]):
            owner = numbers.owner[held[node]]
            traits |= layout.BY_HIGH if owner == HIGH else layout.BY_LOW if owner == LOW else 0
        for e in range(begin + members[member, NODES], members[member + 1, BEGIN], 2):
            look_ahead(held, e, table)
            target = held[e]
            if target < 0:
                held[e] = ~target
            elif table[target, 1] < 0:
                held[e], is_cycle = base + int(table[target, 0]) - first, True
                traits |= numbers.traits[held[e + 1]]
            else:
                value[slots], error[slots] = table[target, 0], table[target, 1]
                inherited = max(inherited, error[slots])
                held[e] = slots
                slots += 1
    at[layout.SLOTS], at[layout.LEFT] = slots, last - first if is_cycle else -1
    gauges[layout.INHERITED], gauges[layout.LARGEST_SIZE] = inherited, 0.0
    begin_stage(at, gauges, layout.VALUING if is_cycle else layout.BOUNDING)
    gains, loses = traits & layout.GAINS != 0, traits & layout.LOSES != 0
    contested = traits & layout.BY_HIGH != 0 and traits & layout.BY_LOW != 0
    swings = (gains or loses) if traits & layout.TURNS else (gains and loses and contested)
    if traits & layout.GROWS:
        at[STAGE] = layout.UNPROVED
    elif swings or traits & layout.UNCLEAR:
        at[STAGE] = layout.SCREENING


def screen(state: Any, numbers: Any, part: Any) -> None:
    """Mark members from which play may leave whatever is chosen; all must be, in the end.

    Otherwise endless play may have to be refused, however well the floats converge.
    """
    at, gauges, _, _, _, members, held = state
    mark, first, base, before = part.mark, at[layout.FIRST], at[layout.WIDEST], at[layout.LEFT]
    count = at[layout.WAITING] - first
    for turn in range(count):
        i = count - 1 - turn if at[layout.SWEEPS] % 2 else turn
        if mark[base + i]:
            continue
        begin, nodes = members[first + i, BEGIN], members[first + i, NODES]
        edge = begin + nodes
        for node in range(nodes):
            spec, leaving = held[begin + node], 0
            for _ in range(numbers.width[spec]):
                slot, traits = held[edge], numbers.traits[held[edge + 1]]
                if slot >= base + count or mark[slot] or traits & layout.SHRINKS:
                    leaving += 1
                edge += 2
            needed = 1 if numbers.owner[spec] == NATURE else numbers.width[spec]
            mark[node] = 1 if leaving >= needed else 0
        mark[base + i] = mark[nodes - 1]
        at[layout.LEFT] -= mark[base + i]
    at[layout.SWEEPS] += 1
    if at[layout.LEFT] == 0:
        begin_stage(at, gauges, layout.VALUING)
    elif at[layout.LEFT] == before:
        at[STAGE] = layout.UNPROVED


def is_ill_conditioned(state: Any, part: Any) -> bool:
    """Tell whether the component's errors are wide, and mostly made by going round it."""
    at, gauges = state.at, state.gauges
    allowed = 2 * gauges[layout.INHERITED] + 1e4 * ULP * gauges[layout.LARGEST_SIZE]
    for slot in range(at[layout.WIDEST], at[layout.WIDEST] + at[layout.WAITING] - at[layout.FIRST]):
        if part.error[slot] > max(allowed, WIDE, WIDE * abs(part.value[slot])):
            return True
    return False
