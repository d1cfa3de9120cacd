"""Python's operations on small integers and plain containers.

Each returns `NOTHING` unless it is sure of Python's answer, so always where Python would raise.
"""

from __future__ import annotations

from symgame.compiler.vm import layout as L
from symgame.compiler.vm.heap import flags_of, kind_of, make, record, same
from symgame.native.foreign import Integers, inlined, int64s

_SHORT = 32  # a longer search is slower than a memo table
_ABSENT = -2
_UNORDERED = 2


def integer(code: int) -> int:
    """Return a code, with `True` and `False` read as 1 and 0."""
    return 2 if code == L.TRUE else 0 if code == L.FALSE else code


def boolean(fact: bool) -> int:
    """Return the code of `True` or `False`."""
    return L.TRUE if fact else L.FALSE


@inlined
def arithmetic(opcode: int, a: int, b: int) -> int:
    """Apply a binary operator to the codes of two small integers."""
    result = L.NOTHING
    if opcode == L.ADD:
        result = a + b
    elif opcode == L.SUBTRACT:
        result = a - b
    elif opcode == L.MULTIPLY:
        if abs(float(a) * float(b)) < L.LARGEST:
            result = (a >> 1) * b
    elif opcode == L.AND:
        result = a & b
    elif opcode == L.OR:
        result = a | b
    elif opcode == L.XOR:
        result = a ^ b
    elif opcode == L.DIVIDE or opcode == L.MODULO:
        if b:
            result = 2 * (a // b) if opcode == L.DIVIDE else a % b
    elif 0 <= b < 120:
        if opcode == L.SHIFT_RIGHT:
            result = a >> (b >> 1) & -2
        elif abs(a) < L.LARGEST >> (b >> 1):
            result = a << (b >> 1)
    return result if abs(result) < L.LARGEST else L.NOTHING


def is_sequence(vm: Integers, code: int) -> bool:
    """Tell whether a value is a list or a tuple, named or not."""
    kind = kind_of(vm, code)
    return kind % L.FORMS == L.TUPLE or kind == L.LIST


def order(vm: Integers, a: int, b: int) -> int:
    """Return the sign of a - b for integers and nested tuples of them, or else `_UNORDERED`."""
    while True:
        a, b = integer(a), integer(b)
        if not (a | b) & 1:
            return (a > b) - (a < b)
        if kind_of(vm, a) % L.FORMS != L.TUPLE or kind_of(vm, b) % L.FORMS != L.TUPLE:
            return _UNORDERED
        left, right = record(vm, a), record(vm, b)
        if not left[L.FLAGS] & right[L.FLAGS] & L.COMPARABLE:
            return _UNORDERED
        i, count = 0, min(left[L.LENGTH], right[L.LENGTH])
        while i < count and same(vm, left[i]) == same(vm, right[i]):
            i += 1
        a, b = (left[i], right[i]) if i < count else (2 * left[L.LENGTH], 2 * right[L.LENGTH])


def search(vm: Integers, items: Integers, count: int, step: int, item: int, needs: int) -> int:
    """Return the first index of an item, `_ABSENT`, or `NOTHING` if one lacks a flag it `needs`."""
    if flags_of(vm, item) & needs != needs:
        return L.NOTHING
    wanted, i = same(vm, item), 0
    while i < count:
        if same(vm, items[i]) == wanted:
            return i if flags_of(vm, items[i]) & needs == needs else L.NOTHING
        if flags_of(vm, items[i]) & needs != needs:
            return L.NOTHING
        i += step
    return _ABSENT


def locate(vm: Integers, container: int, item: int) -> int:
    """Do as `search` does, among the members or the keys of a container."""
    form = kind_of(vm, container) % L.FORMS
    if form == L.ATOM or form >= L.DATACLASS or record(vm, container)[L.LENGTH] > 2 * _SHORT:
        return L.NOTHING
    items = record(vm, container)
    needs = L.COMPARABLE if form == L.TUPLE or form == L.LIST else L.KEY
    return search(vm, items, items[L.LENGTH], 1 + (form == L.DICT), item, needs)


def compare(vm: Integers, opcode: int, a: int, b: int) -> int:
    """Apply a comparison, or `max` or `min` of two values."""
    if opcode == L.EQUAL or opcode == L.UNEQUAL:
        if flags_of(vm, a) & flags_of(vm, b) & L.COMPARABLE:
            return boolean((same(vm, a) == same(vm, b)) == (opcode == L.EQUAL))
        if kind_of(vm, a) != L.DICT or kind_of(vm, b) != L.DICT:
            return L.NOTHING
        left, right = record(vm, a), record(vm, b)
        is_equal, i = left[L.LENGTH] == right[L.LENGTH], 0
        while is_equal and i < left[L.LENGTH]:
            at = locate(vm, b, left[i])
            if at == _ABSENT:
                return boolean(opcode == L.UNEQUAL)
            if at < 0 or not flags_of(vm, left[i + 1]) & flags_of(vm, right[at + 1]) & L.COMPARABLE:
                return L.NOTHING
            is_equal = same(vm, left[i + 1]) == same(vm, right[at + 1])
            i += 2
        return boolean(is_equal == (opcode == L.EQUAL))
    sign = order(vm, a, b)
    if sign == _UNORDERED:
        return L.NOTHING
    if opcode == L.MAX_OF_TWO or opcode == L.MIN_OF_TWO:
        return b if sign == (-1 if opcode == L.MAX_OF_TWO else 1) else a
    return compare_integers(opcode, sign, 0)


@inlined
def compare_integers(opcode: int, a: int, b: int) -> int:
    """Do as `compare` does, for the codes of two small integers."""
    if opcode == L.MAX_OF_TWO or opcode == L.MIN_OF_TWO:
        return max(a, b) if opcode == L.MAX_OF_TWO else min(a, b)
    if opcode == L.EQUAL or opcode == L.UNEQUAL:
        return boolean((a == b) == (opcode == L.EQUAL))
    if opcode == L.LESS or opcode == L.AT_LEAST:
        return boolean((a < b) == (opcode == L.LESS))
    return boolean((a > b) == (opcode == L.MORE))


def read(vm: Integers, opcode: int, a: int, b: int, c: int) -> int:
    """Apply an operation that makes no container to the container `a`."""
    kind = kind_of(vm, a)
    form = kind % L.FORMS
    if form == L.ATOM or form == L.DATACLASS:
        return L.NOTHING
    items, is_listed = record(vm, a), form == L.TUPLE or form == L.LIST or form == L.TEXT
    count = items[L.LENGTH]
    if opcode == L.LEN:
        return count if form == L.DICT else 2 * count
    if opcode == L.ITEM and is_listed:
        b = integer(b)
        if b & 1 or not -count <= b >> 1 < count:
            return L.NOTHING
        item = items[(b >> 1) + count * (b < 0)]
        return _character(vm, item) if form == L.TEXT else item
    if form == L.TEXT:
        return L.NOTHING
    if opcode <= L.INDEX:
        at = locate(vm, a, b)
        if at == L.NOTHING:
            return at
        if opcode == L.IN:
            return boolean(at >= 0)
        if opcode == L.INDEX:
            return 2 * at if is_listed and at >= 0 else L.NOTHING
        if form != L.DICT:
            return L.NOTHING
        if at >= 0:
            return items[at + 1]
        return c if opcode == L.GET else 0 if kind == L.COUNTER else L.NOTHING
    if form == L.DICT:  # whereas a set's order cannot matter here
        return L.NOTHING
    total = 0
    if opcode == L.TALLY:
        for i in range(count):
            total += 2 * (same(vm, items[i]) == same(vm, b))
        return total if items[L.FLAGS] & flags_of(vm, b) & L.COMPARABLE else L.NOTHING
    if opcode == L.SUM:
        for i in range(count):
            total += integer(items[i])
            if total & 1 or abs(total) >= L.LARGEST:
                return L.NOTHING
        return total
    best, keys = 0, record(vm, b)  # of `max` or `min`
    for i in range(1, count):
        sign = order(vm, keys[i], keys[best])
        if sign == _UNORDERED:
            return L.NOTHING
        if sign == (1 if opcode == L.MAX else -1):
            best = i
    return items[best] if count and items[L.FLAGS] & L.SETTLED else L.NOTHING


def _convert(vm: Integers, a: int, kind: int, out: Integers) -> int:
    """Put the items of `list(a)`, `dict(a)` or their like in `out`, and return how many."""
    items, form, size = record(vm, a), kind_of(vm, a) % L.FORMS, 0
    count = items[L.LENGTH]
    if form == L.DICT and kind % L.FORMS == L.DICT:
        for i in range(count):
            out[i] = items[i]
        return count
    is_listed = kind == L.TUPLE or kind == L.LIST
    # The order of a set's members depends on how it was made, which only Python knows.
    if form == L.SET or not (is_listed or is_sequence(vm, a)):
        return L.NOTHING
    for i in range(count >> (form == L.DICT)):
        key, value = items[i << (form == L.DICT)], 2
        if kind == L.DICT:
            if not is_sequence(vm, key) or record(vm, key)[L.LENGTH] != 2:
                return L.NOTHING
            key, value = record(vm, key)[0], record(vm, key)[1]
        step = 2 if kind % L.FORMS == L.DICT else 1
        at = _ABSENT if is_listed else search(vm, out, size, step, key, L.KEY)
        if at == L.NOTHING:
            return at
        if at == _ABSENT:
            out[size], out[size + 1] = key, value
            size += step
        elif step == 2:
            out[at + 1] = value if kind == L.DICT else out[at + 1] + 2
    return size


def _sort(vm: Integers, items: Integers, keys: Integers, descending: bool, out: Integers) -> bool:
    """Put items in `out` in the stable order of their keys, by insertion."""
    for i in range(items[L.LENGTH]):
        j = i
        while j:
            sign = order(vm, keys[i], keys[out[j - 1]])
            if sign == _UNORDERED:
                return False
            if sign != (1 if descending else -1):
                break
            out[j] = out[j - 1]
            j -= 1
        out[j] = i
    for i in range(items[L.LENGTH]):
        out[i] = items[out[i]]
    return True


def _bound(code: int, count: int) -> int:
    index = code >> 1
    return max(0, index + count) if index < 0 else min(index, count)


def derive(vm: Integers, opcode: int, a: int, b: int, c: int) -> int:
    """Apply an operation that makes a container out of the container `a`."""
    kind = kind_of(vm, a)
    form = kind % L.FORMS
    if form == L.ATOM or form == L.DATACLASS or record(vm, a)[L.LENGTH] >= L.LONGEST // 2:
        return L.NOTHING
    items, out = record(vm, a), int64s(vm[L.SCRATCH])
    count, is_listed = items[L.LENGTH], form == L.TUPLE or form == L.LIST
    if opcode == L.ITEMS and (is_listed or form == L.FROZEN_SET):
        return a
    size = count
    for i in range(count):
        out[i] = items[i]
    if form == L.TEXT and (opcode == L.ITEMS or opcode == L.CONVERT):
        kind = L.LIST if opcode == L.ITEMS else b >> 1
        if kind != L.LIST and kind != L.TUPLE:
            return L.NOTHING
        for i in range(count):
            out[i] = _character(vm, items[i])
    elif form == L.TEXT and opcode != L.ADD and opcode != L.SLICE:
        return L.NOTHING
    elif opcode == L.ITEMS or opcode == L.CONVERT:
        kind = L.LIST if opcode == L.ITEMS else b >> 1
        size = _convert(vm, a, kind, out)
    elif opcode == L.PUT and kind == L.LIST:
        if b & 1 or not -count <= b >> 1 < count:
            return L.NOTHING
        out[(b >> 1) + count * (b < 0)] = c
    elif (opcode == L.PUT and form == L.DICT) or (opcode == L.INCLUDE and kind == L.SET):
        at = locate(vm, a, b)
        if at == L.NOTHING:
            return at
        if at == _ABSENT:
            at, out[count] = count, b
            size += 1 + (form == L.DICT)
        if form == L.DICT:
            out[at + 1] = c
    elif opcode == L.APPEND and kind == L.LIST:
        out[count], size = b, count + 1
    elif (opcode == L.REMOVE and kind == L.LIST) or (opcode == L.DISCARD and kind == L.SET):
        at, size = locate(vm, a, b), count - 1
        if at < 0:
            return a if at == _ABSENT and opcode == L.DISCARD else L.NOTHING
        for i in range(at, size):
            out[i] = items[i + 1]
    elif opcode == L.VALUES and form == L.DICT:
        kind, size = L.LIST, count // 2
        for i in range(size):
            out[i] = items[2 * i + 1]
    elif opcode == L.PAIRS and form == L.DICT:
        kind, size = L.LIST, count // 2
        for i in range(size):
            out[i] = _pair(vm, items[2 * i], items[2 * i + 1])
    elif opcode == L.SORT and form != L.DICT and count <= 2 * _SHORT:
        kind, c = L.LIST, integer(c)
        if c & 1 or not _sort(vm, items, record(vm, b), c != 0, out):
            return L.NOTHING
    elif not is_listed and form != L.TEXT:
        return L.NOTHING
    elif opcode == L.ENUMERATE and not b & 1 and abs(b) < L.LARGEST // 2:
        kind = L.LIST
        for i in range(count):
            out[i] = _pair(vm, b + 2 * i, items[i])
    elif opcode == L.ZIP and is_sequence(vm, b):
        kind, size = L.LIST, min(count, record(vm, b)[L.LENGTH])
        for i in range(size):
            out[i] = _pair(vm, items[i], record(vm, b)[i])
    elif opcode == L.ADD and kind_of(vm, b) % L.FORMS == form:
        kind, size = form, count + record(vm, b)[L.LENGTH]
        for i in range(count, min(size, L.LONGEST)):
            out[i] = record(vm, b)[i - count]
    elif opcode == L.SLICE and not (b | c) & 1:
        first = _bound(b, count)
        kind, size = form, max(0, _bound(c, count) - first)
        for i in range(size):
            out[i] = items[first + i]
    elif opcode == L.REVERSE:
        kind = form
        for i in range(count):
            out[i] = items[count - 1 - i]
    else:
        return L.NOTHING
    if not 0 <= size <= L.LONGEST or vm[L.FULL] >= 0:
        return L.NOTHING
    return make(vm, kind, out, size)


def _character(vm: Integers, point: int) -> int:
    text = int64s(vm[L.SCRATCH] + 8 * L.LONGEST)
    text[0] = point
    return make(vm, L.TEXT, text, 1)


def _pair(vm: Integers, first: int, second: int) -> int:
    pair = int64s(vm[L.SCRATCH] + 8 * L.LONGEST)
    pair[0], pair[1] = first, second
    return make(vm, L.TUPLE, pair, 2)
