"""Numbering positions. Each is a row of 32-bit words: its phase, then its arguments.

Positions that replay takes for equal have one number, and the row of the first that was met.
"""

from __future__ import annotations

from symgame.compiler.vm import layout as L
from symgame.compiler.vm.heap import (
    LOW_HALF,
    classes_of,
    find,
    has_room,
    has_slot,
    kind_of,
    mix,
    record,
    same,
)
from symgame.native.foreign import Integers, inlined, int32s, int64s, prefetch


def row_of(vm: Integers, position: int) -> Integers:
    """Return a position's row."""
    return int32s(vm[L.ROWS] + 4 * position * vm[L.WIDTH])


def unboxed(vm: Integers, word: int) -> int:
    """Return the code that a word of a row stands for: a long integer is kept on the heap."""
    return record(vm, word)[0] if kind_of(vm, word) == L.BOX else word


@inlined
def digest_of(vm: Integers, call: Integers) -> int:
    """Return the hash of a phase, a count and so many arguments."""
    digest = mix(1, call[0])
    for i in range(call[1]):
        digest = mix(digest, same(vm, call[2 + i]))
    return mix(digest, call[1])


def first_slot(vm: Integers, digest: int) -> int:
    """Return the address at which `number` starts to look."""
    return vm[L.ROW_TABLE] + 8 * ((digest >> 32) * vm[L.ROW_TABLE + L.SIZE] >> 31)


def prefetch_row(vm: Integers, digest: int) -> None:
    """Start to load the row that `number` is likely to compare with."""
    slots = int64s(first_slot(vm, digest))
    for i in range(
        min(4, (vm[L.ROW_TABLE] - first_slot(vm, digest)) // 8 + vm[L.ROW_TABLE + L.SIZE])
    ):
        if slots[i] >> 32 == digest >> 32:
            prefetch(vm[L.ROWS] + 4 * ((slots[i] & LOW_HALF) - 1) * vm[L.WIDTH])
            break


def _is_alike(vm: Integers, a: int, b: int) -> bool:
    return same(vm, a) == same(vm, b) and classes_of(vm, a) == classes_of(vm, b)


def number(vm: Integers, call: Integers, digest: int, may_add: bool) -> int:
    """Return the number of a phase, a count and so many arguments, or else `NOTHING`."""
    count, tag = call[1], digest >> 32
    slots, size = int64s(vm[L.ROW_TABLE]), vm[L.ROW_TABLE + L.SIZE]
    at = tag * size >> 31
    while slots[at]:
        if slots[at] >> 32 == tag:
            position = (slots[at] & LOW_HALF) - 1
            row, i, is_respelt = row_of(vm, position), 0, False
            while i < count and (
                row[1 + i] == call[2 + i] or _is_alike(vm, unboxed(vm, row[1 + i]), call[2 + i])
            ):
                if row[1 + i] != call[2 + i] and unboxed(vm, row[1 + i]) != call[2 + i]:
                    is_respelt = True
                i += 1
            if i == count and row[0] == call[0]:
                if is_respelt and may_add:
                    vm[L.HAS_LOOKALIKES] = 1
                return position
        at = at + 1 if at + 1 < size else 0
    if not (may_add and has_slot(vm, L.ROW_TABLE) and has_room(vm, L.ROWS, vm[L.WIDTH])):
        return L.NOTHING
    position = vm[L.POSITION_COUNT]
    row, box = row_of(vm, position), int64s(vm[L.SCRATCH])
    row[0] = call[0]
    for i in range(count):
        word = box[0] = call[2 + i]
        if abs(word) >= 2**31:
            word = find(vm, L.BOX, box, 1, True)
            if word == L.NOTHING:
                return word
        row[1 + i] = word
    slots[at] = tag << 32 | position + 1
    vm[L.ROW_TABLE + L.USED] = vm[L.POSITION_COUNT] = position + 1
    vm[L.ROWS + L.USED] += vm[L.WIDTH]
    return position
