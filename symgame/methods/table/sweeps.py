"""The two kinds of sweep over a component: over all its edges, and over its rows."""

from __future__ import annotations

import math
from typing import Any

from symgame.methods.table import layout
from symgame.methods.table.layout import BEGIN, ENDS, NODES
from symgame.methods.total.kernels import TINY, ULP
from symgame.native.foreign import outlined, prefetch_item, unsigned
from symgame.rules.specs import NATURE

LARGEST = 1e150  # no factor is larger either, so no product overflows
_AHEAD = 96  # words that are read in about the time of a wait for memory
_MERGED_FROM = 64  # words of a call in whose row each slot gets only one term


def look_ahead(held: Any, edge: int, by_target: Any) -> None:
    """Start to load what a later edge will need. Its target is one of two words."""
    later = unsigned(min(edge + _AHEAD, len(held) - 2))
    prefetch_item(by_target, held[later])
    prefetch_item(by_target, held[later + 1])


@outlined
def sweep(state: Any, numbers: Any, part: Any) -> bool:
    """Back up every member's value or error, as the stage says, and write its row.

    Errors are left as they are, and the result tells whether they all hold strictly. A lone
    position on no cycle is simply valued and bounded.
    """
    at, gauges, _, _, _, members, held = state
    value, error, mark, pick, mass, row_end, constant, scale, _, column, weight = part
    owners, widths, offsets, chance, reward, factor, _ = numbers
    first, base, count = at[layout.FIRST], at[layout.WIDEST], at[layout.WAITING] - at[layout.FIRST]
    bounding = at[layout.STAGE] == layout.BOUNDING
    unknown = error if bounding else value
    floor = max(1e-40 * gauges[layout.LARGEST_SIZE], TINY)  # lets a value converge to 0
    terms, holds, change, distance, largest = 0, True, 0.0, 0.0, 0.0
    for i in range(count):
        begin, nodes = members[first + i, BEGIN], members[first + i, NODES]
        edge = begin + nodes
        for node in range(nodes):
            spec = unsigned(held[begin + node])
            owner, offset, end = owners[spec], offsets[spec], edge + 2 * widths[spec]
            total = 0.0
            if owner == NATURE:
                for e in range(edge, end, 2):
                    to, by = unsigned(held[unsigned(e)]), unsigned(held[unsigned(e + 1)])
                    look_ahead(held, e, value)
                    total += chance[unsigned(offset)] * (reward[by] + factor[by] * value[to])
                    offset += 1
            elif owner == ENDS:
                total = chance[offset]
            else:
                total, best, check = -math.inf, edge, 0.0
                for e in range(edge, end, 2):
                    to, by = unsigned(held[unsigned(e)]), unsigned(held[unsigned(e + 1)])
                    look_ahead(held, e, value)
                    worth = owner * (reward[by] + factor[by] * value[to])
                    best = e if worth > total else best
                    total = worth if worth > total else total
                    check += abs(worth)
                total, pick[node] = owner * total if check == check else math.nan, best
            value[node] = total
            if bounding:
                error[node] = bound_node(numbers, held, value, error, pick, node, spec, edge)
            edge = end
        result = value[nodes - 1]
        if at[layout.LEFT] < 0:
            value[base], error[base] = result, error[nodes - 1]
            is_sound = abs(result) + error[base] < LARGEST or abs(result) == math.inf
            at[layout.STAGE] = layout.PROVED if is_sound else layout.UNPROVED
            gauges[layout.DISTANCE] = math.inf
            return False
        if bounding:
            result = (error[nodes - 1] + abs(result - value[base + i])) * (1 + 4 * ULP)
            holds = holds and 0 < result < error[base + i]

        # Pass the member's weight down its call, to the members that it leads to.
        row, merges = terms, edge - begin >= _MERGED_FROM
        for node in range(nodes):
            mass[node] = 0.0
        mass[nodes - 1] = 1.0
        for node in range(nodes - 1, -1, -1):
            spec, end = unsigned(held[begin + node]), edge
            edge -= 2 * widths[spec]
            if mass[node] == 0 or edge == end:
                continue
            rolls = owners[spec] == NATURE
            for e in range(edge if rolls else pick[node], end if rolls else pick[node] + 2, 2):
                slot = held[unsigned(e)]
                if slot >= base + count:
                    continue
                share = mass[node] * factor[unsigned(held[unsigned(e + 1)])]
                if rolls:
                    share *= chance[unsigned(offsets[spec] + ((e - edge) >> 1))]
                if bounding:
                    share = abs(share)
                if slot < base:
                    mass[slot] += share
                elif merges and row <= mark[slot] < terms and column[mark[slot]] == slot:
                    weight[mark[slot]] += share
                else:
                    column[terms], weight[terms] = slot, share
                    if merges:
                        mark[slot] = terms
                    terms += 1
        row_end[i], rest, size = terms, result, abs(value[base + i] if bounding else result)
        for term in range(row, terms):
            rest -= weight[term] * unknown[column[term]]
            size += abs(weight[term] * value[column[term]])
        largest = max(largest, size)
        if bounding:
            slack = 16 * ULP * size + 1e-9 * result + TINY  # which makes the bound strict
            constant[i], scale[i] = rest + slack, 1 / slack
            distance += abs(result + slack - error[base + i])
        else:
            constant[i], scale[i] = rest, 1 / (size + floor)
            distance += abs(result - value[base + i])
            change = max(change, abs(result - value[base + i]) * scale[i])
            value[base + i] = result
    gauges[layout.CHANGE], gauges[layout.LARGEST_SIZE] = change, largest
    gauges[layout.DISTANCE] = distance if largest < LARGEST else math.inf
    return holds and largest < LARGEST


def bound_node(
    numbers: Any, held: Any, value: Any, error: Any, pick: Any, node: int, spec: int, edge: int
) -> Any:
    """Return the error of a value just backed up. A choice picks its widest move that may be best.

    Rounding is counted some three times over, which leaves room for the checker's own.
    """
    owners, widths, offsets, chance, reward, factor, _ = numbers
    owner, top, end = owners[spec], value[node], edge + 2 * widths[spec]
    if abs(top) == math.inf:
        return TINY
    if owner == ENDS:
        return 4 * ULP * abs(top) + TINY
    bound = 0.0
    if owner == NATURE:
        size, offset = 0.0, offsets[spec]
        for e in range(edge, end, 2):
            to, by = unsigned(held[e]), unsigned(held[e + 1])
            bound += chance[offset] * (abs(factor[by]) * error[to])
            size += chance[offset] * (abs(reward[by]) + abs(factor[by] * value[to]))
            offset += 1
        return bound + (3 * widths[spec] + 16) * ULP * (size + bound) + TINY
    least, best = math.inf, pick[node]  # how far below `top` the best move's lower bound lies
    for turn in range(edge - 2, end, 2):
        e = best if turn < edge else turn
        to, by = unsigned(held[e]), unsigned(held[e + 1])
        look_ahead(held, e, error)
        gap = owner * (top - (reward[by] + factor[by] * value[to]))
        own = abs(factor[by]) * error[to]
        own += 16 * ULP * (abs(reward[by]) + abs(factor[by] * value[to]) + own) + TINY
        if turn < edge:
            least = bound = own
        elif own > bound and gap < math.inf and gap <= (own + least) * (1 + 4 * ULP):
            bound, pick[node] = own, e
    return bound


@outlined
def relax(state: Any, part: Any) -> None:
    """Sweep over the rows once; if the changes shrink at one rate, jump to their limit."""
    at, gauges = state.at, state.gauges
    _, _, _, _, _, row_end, constant, scale, step, column, weight = part
    unknown = part.error if at[layout.STAGE] == layout.BOUNDING else part.value
    base, count = at[layout.WIDEST], at[layout.WAITING] - at[layout.FIRST]
    row, change, norm, product = 0, 0.0, 0.0, 0.0
    for i in range(count):
        total = constant[i]
        for term in range(row, row_end[i]):
            prefetch_item(unknown, column[unsigned(min(term + _AHEAD // 2, len(column) - 1))])
            total += weight[unsigned(term)] * unknown[column[unsigned(term)]]
        row = row_end[i]
        moved = total - unknown[unsigned(base + i)]
        change = max(change, abs(moved) * scale[i])
        norm += moved * moved
        product += moved * step[i]
        unknown[unsigned(base + i)], step[i] = total, moved
    before = gauges[layout.NORM]
    gauges[layout.CHANGE], gauges[layout.NORM] = change, norm
    if before > 0 and change > gauges[layout.TARGET]:
        rate = product / before
        # What the jump leaves is the part of the changes that has another rate, over `1 - rate`.
        if rate < 1 - 1e-7 and norm - rate * product < 0.25 * (1 - rate) * (1 - rate) * norm:
            for i in range(count):
                unknown[base + i] += step[i] * (rate / (1 - rate))
            gauges[layout.NORM] = 0.0
