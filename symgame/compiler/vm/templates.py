"""Expanding a call from a template: the graph of an earlier call that must go on in the same way.

A phase's templates are a tree of steps in `CODE`, which `compiler/templates.py` records. A step
runs one instruction on integers that follow from the position. It keeps the result in a slot, or
else is a guard, which wants the result that was recorded. If it fails, its sibling is tried. A
branch ends in a body: the call's graph, and its calls of the rules, with slots for some arguments.
"""

from __future__ import annotations

from symgame.compiler.vm import layout as L
from symgame.compiler.vm.heap import has_room
from symgame.compiler.vm.interpreter import call_length, operate
from symgame.compiler.vm.numbering import digest_of, first_slot
from symgame.compiler.vm.operations import boolean
from symgame.native.foreign import Integers, int32s, int64s, outlined, prefetch

# A step's words. Each operand is two more: its slot, or -1 and a code. `MOVE` tests an argument,
# `JUMP_IF` the truth of an integer, and `RETURN` marks a body.
CHILD, SIBLING, OPCODE, PC, SLOT, WANTED, COUNT, OPERANDS = range(8)
# A body's words. Its four columns follow, then its calls, then pairs of an offset there and a slot.
IS_TRIED, NODES, EDGES, CALL_WORDS, HOLES, COLUMNS = range(3, 9)


@outlined
def find_body(vm: Integers, at: int) -> int:
    """Return the body whose guards hold for the arguments in the registers, or else 0."""
    code, registers, slots = int64s(vm[L.CODE]), int64s(vm[L.REGISTERS]), int64s(vm[L.STACK])
    for i in range(vm[L.WIDTH] - 1):
        slots[i] = registers[i]
    while at and code[at + OPCODE] != L.RETURN and vm[L.FULL] < 0:
        step = int64s(vm[L.CODE] + 8 * at)
        opcode, pc, result = step[OPCODE], step[PC], L.NOTHING
        if opcode == L.MOVE:
            result = slots[step[OPERANDS]]
        elif opcode == L.JUMP_IF:
            result = boolean(slots[step[OPERANDS]] != 0)
        elif code[pc + L.OPCODE] == opcode:
            for i in range(step[COUNT]):
                slot = step[OPERANDS + 2 * i]
                operand = slots[slot] if slot >= 0 else step[OPERANDS + 2 * i + 1]
                registers[code[pc + L.OPERANDS + i]] = operand
            result = operate(vm, pc, opcode, registers[code[pc + L.OPERANDS]])
        if step[SLOT] >= 0 and not result & 1:
            slots[step[SLOT]], at = result, step[CHILD]
        else:
            at = step[CHILD] if step[SLOT] < 0 and result == step[WANTED] else step[SIBLING]
    return at if vm[L.FULL] < 0 else 0


@outlined
def fill_in(vm: Integers, body: Integers) -> bool:
    """Write a body as the search would have, up to numbering its targets, if there is room."""
    nodes, edges, words = body[NODES], body[EDGES], body[CALL_WORDS]
    has_columns = has_room(vm, L.SPECS, nodes) and has_room(vm, L.INDPTR, nodes)
    has_columns = has_columns and has_room(vm, L.INDICES, edges) and has_room(vm, L.AFFINES, edges)
    if not (has_columns and has_room(vm, L.CURRENT, words)):
        return False
    at = _append(vm, L.SPECS, body, COLUMNS, nodes)
    at = _append(vm, L.INDPTR, body, at, nodes)
    at = _append(vm, L.INDICES, body, at, edges)
    at = _append(vm, L.AFFINES, body, at, edges)
    calls, slots = int64s(vm[L.CURRENT]), int64s(vm[L.STACK])
    for i in range(words):
        calls[i] = body[at + i]
    for i in range(body[HOLES]):
        calls[body[at + words + 2 * i]] = slots[body[at + words + 2 * i + 1]]
    at = 0
    while at < words:
        call = int64s(vm[L.CURRENT] + 8 * at)
        call[L.CALL_DIGEST] = digest_of(vm, int64s(vm[L.CURRENT] + 8 * (at + L.CALL_PHASE)))
        prefetch(first_slot(vm, call[L.CALL_DIGEST]))
        at += call_length(call)
    vm[L.CURRENT + L.USED], vm[L.NODE_COUNT] = words, nodes
    vm[L.EDGE_COUNT] += edges
    return True


def _append(vm: Integers, array: int, body: Integers, at: int, count: int) -> int:
    column = int32s(vm[array] + 4 * vm[array + L.USED])
    for i in range(count):
        column[i] = body[at + i]
    vm[array + L.USED] += count
    return at + count
