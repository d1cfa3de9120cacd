"""Hash-consing: one record for each distinct kind and list of items.

A memo table's entry is a record too, whose kind is minus its instruction's address and whose
`SAME` is the answer. A slot of a hash table holds 31 bits of the hash above an index plus 1.
"""

from __future__ import annotations

from symgame.compiler.vm import layout as L
from symgame.native.foreign import Integers, int64s, wrapping_product

LOW_HALF = 2**32 - 1


def mix(digest: int, word: int) -> int:
    """Return a hash that has taken in one more word."""
    return wrapping_product(digest ^ (digest >> 29) ^ word, 0x5851F42D4C957F2D) & (2**63 - 1)


def has_room(vm: Integers, array: int, count: int) -> bool:
    """Tell whether an array can take so many more entries, and else leave word for Python."""
    if vm[array + L.USED] + count <= vm[array + L.SIZE]:
        return True
    vm[L.FULL] = array
    vm[L.WANTED] = vm[array + L.USED] + count
    return False


def has_slot(vm: Integers, table: int) -> bool:
    """Tell whether a hash table would stay a quarter empty with one more entry."""
    return has_room(vm, table, vm[table + L.SIZE] // 4 + 1)


def rehash(vm: Integers, table: int, old: int, count: int) -> None:
    """Enter the slots at the address `old` in an empty table. Both are read in order."""
    slots, size = int64s(vm[table]), vm[table + L.SIZE]
    for i in range(count):
        slot = int64s(old)[i]
        if slot:
            at = (slot >> 32) * size >> 31
            while slots[at]:
                at = at + 1 if at + 1 < size else 0
            slots[at] = slot


def record(vm: Integers, code: int) -> Integers:
    """Return the words of a code that is no small integer."""
    return int64s(vm[L.HEAP] + 4 * (code - 1))


def kind_of(vm: Integers, code: int) -> int:
    """Return a value's kind; an integer is an atom."""
    return record(vm, code)[L.KIND] if code & 1 else L.ATOM


def flags_of(vm: Integers, code: int) -> int:
    """Return a value's flags."""
    if code & 1:
        return record(vm, code)[L.FLAGS]
    return L.INHERITED | (L.TRUTHY if code else L.FALSY)


def same(vm: Integers, code: int) -> int:
    """Return the one code that stands for all values equal to this one."""
    return record(vm, code)[L.SAME] if code & 1 else code


def classes_of(vm: Integers, code: int) -> int:
    """Return what keeps apart the positions of equal values, such as `Gain(3)` and `Loss(3)`."""
    return flags_of(vm, code) // L.CLASSES


def find(vm: Integers, kind: int, items: Integers, count: int, may_add: bool) -> int:
    """Return the record of some items, or `NOTHING`. One that is added has no flags yet."""
    digest = mix(0, kind)
    for i in range(count):
        digest = mix(digest, items[i])
    tag = mix(digest, count) >> 32
    slots, size = int64s(vm[L.HEAP_TABLE]), vm[L.HEAP_TABLE + L.SIZE]
    at = tag * size >> 31
    while slots[at]:
        if slots[at] >> 32 == tag:
            code = 2 * (slots[at] & LOW_HALF) - 1
            found = record(vm, code)
            if found[L.KIND] == kind and found[L.LENGTH] == count:
                i = 0
                while i < count and found[i] == items[i]:
                    i += 1
                if i == count:
                    return code
        at = at + 1 if at + 1 < size else 0
    if not (may_add and has_slot(vm, L.HEAP_TABLE) and has_room(vm, L.HEAP, count + L.HEADER)):
        return L.NOTHING
    offset = vm[L.HEAP + L.USED] + L.HEADER
    vm[L.HEAP + L.USED] = offset + count
    vm[L.HEAP_TABLE + L.USED] += 1
    slots[at] = tag << 32 | offset + 1
    code = 2 * offset + 1
    made = record(vm, code)
    made[L.KIND], made[L.LENGTH], made[L.FLAGS], made[L.SAME] = kind, count, 0, code
    for i in range(count):
        made[i] = items[i]
    return code


def make(vm: Integers, kind: int, items: Integers, count: int) -> int:
    """Return the code of a container, or `NOTHING`. This may overwrite `items`."""
    for i in range(count if kind == L.SET else 0):
        j = i
        while j and items[j - 1] > items[j]:
            items[j - 1], items[j] = items[j], items[j - 1]
            j -= 1
    code = find(vm, kind, items, count, True)
    if code == L.NOTHING or record(vm, code)[L.FLAGS]:
        return code
    made, form = record(vm, code), kind % L.FORMS
    flags, depth, is_own = L.INHERITED, 0, form != L.TUPLE or kind == L.TUPLE
    for i in range(count):
        flags &= flags_of(vm, made[i])
        depth = max(depth, flags_of(vm, made[i]) % L.CLASSES // L.DEPTH)
        items[i] = same(vm, made[i])
        is_own = is_own and items[i] == made[i]
    if form == L.LIST:
        flags &= L.KNOWN | L.SETTLED | L.ORDERED | L.COMPARABLE
    elif form == L.DICT or form == L.SET:
        flags &= L.KNOWN | L.SETTLED | (L.ORDERED if form == L.DICT else 0)
        is_own = True
    elif kind != L.TUPLE and kind != L.TEXT:
        flags &= ~L.PLAIN
    if form == L.DATACLASS and flags & L.FROZEN and flags & L.SETTLED:
        flags |= L.CANONICAL
    if depth >= L.DEEPEST:
        flags &= ~L.KNOWN
    flags |= (L.TRUTHY if count or form == L.DATACLASS else L.FALSY) + min(
        depth + 1, L.DEEPEST + 1
    ) * L.DEPTH
    if not is_own:
        # Equal values may differ in their flags, so the twin gets its own once it is made.
        twin = find(vm, L.TUPLE if form == L.TUPLE else kind, items, count, True)
        if twin == L.NOTHING:
            return twin
        made[L.SAME] = twin
    has_classes = form == L.TUPLE and kind != L.TUPLE
    for i in range(count if flags & L.FROZEN else 0):
        items[i] = classes_of(vm, made[i])
        has_classes = has_classes or items[i] != 0
    if has_classes and flags & L.FROZEN:
        shape = find(vm, kind - form + L.SHAPE, items, count, True)
        if shape == L.NOTHING:
            return shape
        flags += shape * L.CLASSES
    made[L.FLAGS] = flags
    return code
