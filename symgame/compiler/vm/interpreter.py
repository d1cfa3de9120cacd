"""Running register code along one edge: up to the next roll, choice or return.

An instruction that needs Python has no effect, so that it can simply be run again.
"""

from __future__ import annotations

from symgame.compiler.vm import layout as L
from symgame.compiler.vm.heap import (
    find,
    flags_of,
    has_room,
    kind_of,
    make,
    mix,
    record,
)
from symgame.compiler.vm.numbering import digest_of
from symgame.compiler.vm.operations import (
    arithmetic,
    boolean,
    compare,
    compare_integers,
    derive,
    integer,
    read,
)
from symgame.native.foreign import Integers, inlined, int64s, outlined, prefetch

_PATIENCE = 200_000_000  # instructions along one edge; a loop with no end is left to replay
_TRIAL = 4096  # misses between two looks at whether a cache pays
_BACK_OFF = 64  # a cache with too few hits is bypassed `misses**2 / _BACK_OFF` times, then retried
_ALLOWANCE = 2**17  # by which the misses of an instruction in `RECENT` may outnumber its hits
_CODE_WORDS = 2**31  # more than any address of an instruction


@outlined
def run(vm: Integers) -> int:
    """Run from `PC`, leave it at the instruction that stops the run, and return the reason."""
    code, registers, scratch = int64s(vm[L.CODE]), int64s(vm[L.REGISTERS]), int64s(vm[L.SCRATCH])
    following = vm[L.PC]
    if vm[L.EDGE_COUNT] >= vm[L.SAMPLE_AT]:
        return untried(vm, L.NOTHING)
    for _ in range(_PATIENCE):
        pc = following
        vm[L.PC] = pc
        opcode, following = code[pc + L.OPCODE], code[pc + L.NEXT]
        operands = pc + L.OPERANDS
        a = registers[code[operands]]
        result = L.NOTHING
        if opcode == L.MOVE:
            result = a
        elif opcode == L.JUMP_IF or opcode == L.JUMP_UNLESS:
            truth = flags_of(vm, a) & (L.TRUTHY | L.FALSY)
            if not truth:
                return L.UNUSUAL
            if (truth == L.TRUTHY) == (opcode == L.JUMP_IF):
                if not code[pc + L.HITS]:
                    return untried(vm, pc + L.HITS)
                following = code[pc + L.TARGET]
            elif not code[pc + L.MISSES]:
                return untried(vm, pc + L.MISSES)
            continue
        elif opcode == L.STEP:
            b = registers[code[operands + 1]]
            if b >> 1 == record(vm, a)[L.LENGTH]:
                if not code[pc + L.HITS]:
                    return untried(vm, pc + L.HITS)
                following = code[pc + L.TARGET]
                continue
            if not code[pc + L.MISSES]:
                return untried(vm, pc + L.MISSES)
            result = record(vm, a)[b >> 1]
            registers[code[operands + 1]] = b + 2
        elif opcode == L.JUMP:
            following = code[pc + L.TARGET]
            continue
        elif opcode == L.BYPASS:
            code[pc + L.SKIPS] -= 1
            if code[pc + L.SKIPS] <= 0:
                code[pc + L.OPCODE] = L.CACHE
            following = code[pc + L.TARGET]
            continue
        elif opcode == L.ASK:
            return L.ASKED if code[pc + L.MISSES] else untried(vm, pc + L.MISSES)
        elif opcode == L.RETURN:
            return L.LEFT if code[pc + L.MISSES] else untried(vm, pc + L.MISSES)
        elif opcode == L.CALL:
            result = _call(vm, pc)
        elif opcode == L.REPEATS:
            result = _repeats(vm) if a & 1 and record(vm, a)[L.FLAGS] & L.COMPOUND else 0
        elif opcode == L.IS_COMPOUND:
            result = boolean(a & 1 != 0 and record(vm, a)[L.FLAGS] & L.COMPOUND != 0)
        elif opcode == L.CHECK:
            if not flags_of(vm, a) & L.KNOWN:
                return L.UNUSUAL
            continue
        elif opcode == L.GUARD:  # `a` is about to change in place; the other says if it is owned
            if not (registers[code[operands + 1]] or flags_of(vm, a) & L.FROZEN):
                return L.UNUSUAL
            continue
        elif opcode == L.DISOWN:
            result = registers[code[operands + 1]] if flags_of(vm, a) & L.FROZEN else 0
        elif opcode == L.BEGIN:
            result = 2 * vm[L.STACK + L.USED]
        elif opcode == L.PUSH:
            if not has_room(vm, L.STACK, 1):
                return L.NEEDS_ROOM
            int64s(vm[L.STACK])[vm[L.STACK + L.USED]] = a
            vm[L.STACK + L.USED] += 1
            continue
        elif opcode == L.COLLECT:
            count = vm[L.STACK + L.USED] - (a >> 1)
            if count > L.LONGEST:
                return L.UNUSUAL
            for i in range(count):
                scratch[i] = int64s(vm[L.STACK])[(a >> 1) + i]
            result = make(vm, L.LIST, scratch, count)
            if result != L.NOTHING:
                vm[L.STACK + L.USED] = a >> 1
        elif opcode == L.STORE:
            if not code[pc + L.MISSES]:
                return untried(vm, pc + L.MISSES)
            site = code[pc + L.TARGET]
            if code[site + L.OPCODE] == L.CACHE and _remember(vm, site, a) == L.NOTHING:
                return L.NEEDS_ROOM
            continue
        elif opcode == L.STOP:
            return L.UNUSUAL
        else:
            result = _at_once(vm, opcode, a, registers[code[operands + 1]])
            if result == L.NOTHING:
                result = operate(vm, pc, opcode, a)
            if result == L.NOTHING:
                if vm[L.FULL] >= 0:
                    return L.NEEDS_ROOM
                if opcode != L.CACHE:
                    return L.MISSED
                misses = code[pc + L.MISSES] = code[pc + L.MISSES] + 1
                # The larger a cache, the more it must save.
                if misses % _TRIAL == 0 and code[pc + L.HITS] < misses * (2 + (misses >> 14)):
                    # A useful cache also misses at first, so retry it, with quadratic back-off.
                    code[pc + L.OPCODE] = L.BYPASS
                    code[pc + L.SKIPS] = misses * misses // _BACK_OFF
                following = code[pc + L.TARGET]
                continue
        if result == L.NOTHING:
            return L.NEEDS_ROOM if vm[L.FULL] >= 0 else L.UNUSUAL
        registers[code[pc + L.RESULT]] = result
    return L.UNUSUAL


def untried(vm: Integers, word: int) -> int:
    """Stop so that replay may confirm the edge in hand: see `L.UNTRIED`."""
    vm[L.WANTED] = word
    return L.UNTRIED


@inlined
def _at_once(vm: Integers, opcode: int, a: int, b: int) -> int:
    """Return the result of one of the commonest operations, if it needs no search."""
    if opcode == L.READ:
        return a if flags_of(vm, a) & L.CANONICAL else L.NOTHING
    if (a | b) & 1:
        return L.NOTHING
    if opcode == L.ADD or opcode == L.SUBTRACT:
        return arithmetic(L.ADD, a, b if opcode == L.ADD else -b)
    return compare_integers(opcode, a, b) if L.LESS <= opcode <= L.UNEQUAL else L.NOTHING


@outlined
def operate(vm: Integers, pc: int, opcode: int, a: int) -> int:
    """Return the result of an operation or a memo table, or `NOTHING`.

    The heap soon outgrows the processor's cache, so results that take a search of it are also kept
    in `RECENT`, a small direct-mapped table. Its key is the instruction and all its operands.
    """
    code, registers = int64s(vm[L.CODE]), int64s(vm[L.REGISTERS])
    b, slot, key = registers[code[pc + L.OPERANDS + 1]], 0, 0
    if opcode >= L.ITEMS or code[pc + L.LAST]:
        count = code[pc + L.COUNT]
        first, second = a if count else 0, b if count > 1 else 0
        pays = code[pc + L.MISSES] < code[pc + L.HITS] + _ALLOWANCE
        if count <= 2 and pays and abs(first) | abs(second) < 2**31:
            key = first * 2**32 + second
            slot = vm[L.RECENT] + 16 * _recent_index(pc, first, second)
            if int64s(slot)[0] == key and int64s(slot)[1] % _CODE_WORDS == pc:
                code[pc + L.HITS] += 1
                result = int64s(slot)[1] // _CODE_WORDS
                prefetch(vm[L.HEAP] + 4 * (result - 1) + 8 * L.FLAGS)  # if it is a record
                return result
            code[pc + L.MISSES] += opcode != L.CACHE
    result = L.NOTHING
    if opcode == L.BUILD:
        scratch = int64s(vm[L.SCRATCH])
        for i in range(1, code[pc + L.COUNT]):
            scratch[i - 1] = registers[code[pc + L.OPERANDS + i]]
        result = make(vm, a >> 1, scratch, code[pc + L.COUNT] - 1)
    elif opcode >= L.ADD:
        result = _apply(vm, opcode, a, b, registers[code[pc + L.OPERANDS + 2]])
    if result == L.NOTHING and vm[L.FULL] < 0:
        result = _remember(vm, pc, vm[L.ANSWER])
        if result != L.NOTHING:
            vm[L.ANSWER] = L.NOTHING
            code[pc + L.HITS] += 1
    if slot and result != L.NOTHING and abs(result) < 2**31:
        int64s(slot)[0], int64s(slot)[1] = key, result * _CODE_WORDS + pc
    return result


def _recent_index(pc: int, first: int, second: int) -> int:
    """Hash two operands so that near integers beside one container share their cache lines."""
    small, other = (second, first) if first & 1 else (first, second)
    start = mix(pc * 2**24, other * 2**32 + (small >> 5)) >> 63 - L.RECENT_BITS
    return (start + (small >> 1 & 15)) % (1 << L.RECENT_BITS)


@inlined
def _apply(vm: Integers, opcode: int, a: int, b: int, c: int) -> int:
    if opcode <= L.SHIFT_RIGHT:
        if opcode < L.AND:  # whereas `True & True` is no integer
            a, b = integer(a), integer(b)
        if not (a | b) & 1:
            return arithmetic(opcode, a, b)
        return derive(vm, opcode, a, b, c) if opcode == L.ADD else L.NOTHING
    if opcode <= L.UNEQUAL or opcode == L.MAX_OF_TWO or opcode == L.MIN_OF_TWO:
        return compare(vm, opcode, a, b) if (a | b) & 1 else compare_integers(opcode, a, b)
    if opcode >= L.ITEM:
        return derive(vm, opcode, a, b, c) if opcode >= L.ITEMS else read(vm, opcode, a, b, c)
    if opcode == L.FIELD:
        return record(vm, a)[b >> 1]
    if opcode == L.KIND_OF:
        return 2 * kind_of(vm, a)
    if opcode == L.IS:
        return boolean(a == b)
    if opcode == L.NOT and flags_of(vm, a) & (L.TRUTHY | L.FALSY):
        return boolean(flags_of(vm, a) & L.FALSY != 0)
    if (opcode == L.NEGATE or opcode == L.ABS) and not a & 1:
        return -a if opcode == L.NEGATE else abs(a)
    return L.NOTHING


def _remember(vm: Integers, pc: int, answer: int) -> int:
    """Return what an instruction's memo table has for its operands, after entering any answer."""
    code, registers, scratch = int64s(vm[L.CODE]), int64s(vm[L.REGISTERS]), int64s(vm[L.SCRATCH])
    count = code[pc + L.COUNT]
    entry = code[pc + L.LAST]
    for i in range(count):
        scratch[i] = registers[code[pc + L.OPERANDS + i]]
        if entry and record(vm, entry)[i] != scratch[i]:
            entry = 0
    if not entry:
        entry = find(vm, -1 - pc, scratch, count, answer != L.NOTHING)
    if entry == L.NOTHING:
        return entry
    code[pc + L.LAST] = entry
    if answer != L.NOTHING:
        record(vm, entry)[L.SAME] = answer
    return record(vm, entry)[L.SAME]


@outlined
def _call(vm: Integers, pc: int) -> int:
    """Note a call of the rules in `CALLS`, and return the atom that stands for it.

    The first operand is `2 * (MAX_PHASES * settings + phase)`, plus 1 if the settings are plain.
    For each argument there follow two: itself, and its canonical form. The call's last word is
    its number along the path.
    """
    code, registers = int64s(vm[L.CODE]), int64s(vm[L.REGISTERS])
    count, used = code[pc + L.COUNT] // 2, vm[L.CALLS + L.USED]
    if not has_room(vm, L.CALLS, L.CALL_ARGUMENTS + count + 1):
        return L.NOTHING
    call, first = int64s(vm[L.CALLS] + 8 * used), pc + L.OPERANDS + 1
    callee = registers[code[first - 1]] >> 1
    flags = L.PLAIN if callee & 1 else 0
    for i in range(count):
        flags &= flags_of(vm, registers[code[first + 2 * i]])
    call[L.CALL_SETTINGS], call[L.CALL_PHASE] = callee >> 1, (callee >> 1) % L.MAX_PHASES
    call[L.CALL_COUNT] = count
    for i in range(count):
        argument = call[L.CALL_ARGUMENTS + i] = registers[code[first + 2 * i + (flags == 0)]]
        if argument & 1 and record(vm, argument)[L.LENGTH] > vm[L.MAX_LENGTH]:
            return L.NOTHING
        if not flags_of(vm, argument) & L.KNOWN:
            return L.NOTHING
    earlier = call[-1] + 1 if used else 0
    if earlier == L.MAX_CALLS:
        return L.NOTHING
    call[L.CALL_DIGEST], call[L.CALL_ARGUMENTS + count] = (
        digest_of(vm, int64s(vm[L.CALLS] + 8 * (used + L.CALL_PHASE))),
        earlier,
    )
    vm[L.CALLS + L.USED] = used + call_length(call)
    return vm[L.FIRST_CALL] + earlier * L.ATOM_STEP


def call_length(call: Integers) -> int:
    """Return how many words of `CALLS` a call takes."""
    return L.CALL_ARGUMENTS + call[L.CALL_COUNT] + 1


@outlined
def _repeats(vm: Integers) -> int:
    """Return a tuple with the number of each repeated call and of its first, or 0 if none is.

    Calls that may be equal, but are not the very same, give `NOTHING`.
    """
    out, size, at = int64s(vm[L.SCRATCH]), 0, 0
    while at < vm[L.CALLS + L.USED]:
        call, before = int64s(vm[L.CALLS] + 8 * at), 0
        length = call_length(call)
        while before < at:
            other = int64s(vm[L.CALLS] + 8 * before)
            if (
                other[L.CALL_DIGEST] == call[L.CALL_DIGEST]
                and other[L.CALL_SETTINGS] == call[L.CALL_SETTINGS]
            ):
                for i in range(length - 1):
                    if other[i] != call[i]:
                        return L.NOTHING
                out[size], out[size + 1] = 2 * call[length - 1], 2 * other[length - 1]
                size += 2
                break
            before += call_length(other)
        at += length
    return make(vm, L.TUPLE, out, size) if size else 0
