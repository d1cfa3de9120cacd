"""Tarjan's search over calls, which solves each component as it closes and drops its edges.

This is topological value iteration (Dai and Goldsmith, 2007), done on the fly. The search keeps
all its state in arrays, so it can return to Python at any step and be called again.
"""

from __future__ import annotations

from typing import Any

from symgame.exploring import calls
from symgame.methods.table import layout
from symgame.methods.table.iteration import iterate
from symgame.methods.table.layout import BEGIN, CURSOR, LOW_LINK, NODES, POSITION, ROOM, STAGE, WORK
from symgame.native.foreign import call_function, prefetch_item


def run_search(
    state: Any, numbers: Any, part: Any, call: Any, address: int, context: int, work: int
) -> int:
    """Go on for about so much `work`, and return why it stopped.

    `call` is a source's buffer, and `address` and `context` are its `native`.
    """
    at = state.at
    until = at[WORK] + work
    while at[WORK] < until:
        if at[STAGE] == layout.SEARCHING:
            why = find_component(state, call, address, context, until)
            if at[STAGE] == layout.SEARCHING:
                return why
        why = iterate(state, numbers, part, until)
        if at[STAGE] != layout.SEARCHING:
            return why
    return layout.PAUSED


def find_component(state: Any, call: Any, address: int, context: int, until: int) -> int:
    """Search until a component closes, which changes the stage; or return why it cannot."""
    at, _, table, frames, path, members, held = state
    counts, spec, indptr, indices, affine = call
    while at[WORK] < until:
        position, depth, top = at[layout.PENDING], at[layout.DEPTH], at[layout.PATH_TOP]
        if position >= 0:
            is_loaded = at[layout.LOADED]
            if not is_loaded and (address == 0 or call_function(address, context, position)):
                return layout.NEEDS_CALL
            at[layout.LOADED] = 1
            nodes = counts[calls.NODES]
            edges = indptr[nodes]
            if counts[calls.POSITIONS] > len(table):
                at[ROOM] = counts[calls.POSITIONS]
                return layout.TABLE
            if depth == len(frames):
                at[ROOM] = depth + 1
                return layout.FRAMES
            if top + nodes + 2 * edges > len(path):
                at[ROOM] = top + nodes + 2 * edges
                return layout.PATH
            at[layout.ENTERED] += 1
            table[position, 1] = -float(at[layout.ENTERED])
            frames[depth, POSITION], frames[depth, BEGIN] = position, top
            frames[depth, NODES], frames[depth, CURSOR] = nodes, top + nodes
            frames[depth, LOW_LINK] = at[layout.ENTERED]
            for node in range(nodes):
                path[top + node] = spec[node]
            top += nodes
            for e in range(edges):
                path[top + 2 * e], path[top + 2 * e + 1] = indices[e], affine[e]
                prefetch_item(table, indices[e])
            top += 2 * edges
            depth += 1
            at[layout.DEPTH], at[layout.PATH_TOP] = depth, top
            at[layout.PENDING], at[layout.LOADED] = -1, 0
            at[layout.WIDEST] = max(at[layout.WIDEST], nodes)
            at[layout.EDGES] += edges
            at[layout.NODES_MET] += nodes
            at[WORK] += 16 * (nodes + edges)
        if depth == 0:
            return layout.FINISHED
        depth -= 1
        low, cursor = frames[depth, LOW_LINK], frames[depth, CURSOR]
        while cursor < top and at[layout.PENDING] < 0:
            target = path[cursor]
            cursor += 2
            if target >= 0:
                status = table[target, 1]
                if status == 0:
                    at[layout.PENDING] = target
                elif status < 0:
                    low = min(low, int(-status))
        frames[depth, LOW_LINK], frames[depth, CURSOR] = low, cursor
        if at[layout.PENDING] >= 0:
            continue
        position, begin = frames[depth, POSITION], frames[depth, BEGIN]
        count, end = at[layout.WAITING], at[layout.HELD_TOP]
        if count + 2 > len(members):
            at[ROOM] = count + 2
            return layout.MEMBERS
        if end + top - begin > len(held):
            at[ROOM] = end + top - begin
            return layout.HELD
        for i in range(top - begin):
            held[end + i] = path[begin + i]
        members[count, POSITION], members[count, NODES] = position, frames[depth, NODES]
        members[count + 1, BEGIN] = at[layout.HELD_TOP] = end + top - begin
        table[position, 0] = float(count)
        at[layout.WAITING], at[layout.DEPTH], at[layout.PATH_TOP] = count + 1, depth, begin
        if low == -table[position, 1]:
            while count > 0 and -table[members[count - 1, POSITION], 1] > low:
                count -= 1
            at[layout.FIRST], at[STAGE] = count, layout.GATHERING
            break
        frames[depth - 1, LOW_LINK] = min(frames[depth - 1, LOW_LINK], low)
    return layout.PAUSED
