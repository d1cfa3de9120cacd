"""Exploring with continuations, so that no part of a call is run twice.

At a roll or a choice, all that the rest of the call can read is saved as a frame, and each edge
starts from a copy of it. A frame's offer is a tuple: its spec's number, and then the labels. A
payoff is a frame with no labels. A sum, `max` or `min` of calls is a frame at a `RETURN`, each of
whose labels is an operand for that again.

Either search can stop for Python at any point and be resumed.
"""

from __future__ import annotations

from collections.abc import Mapping

from symgame.compiler.vm import layout as L
from symgame.compiler.vm.heap import LOW_HALF, has_room, make, mix, record, rehash
from symgame.compiler.vm.interpreter import call_length, run, untried
from symgame.compiler.vm.numbering import (
    digest_of,
    first_slot,
    number,
    prefetch_row,
    row_of,
    unboxed,
)
from symgame.compiler.vm.templates import EDGES, IS_TRIED, fill_in, find_body
from symgame.native.foreign import Integers, int32s, int64s, prefetch

# A frame's words. From `_LENGTH` on, equal words mean that the rules go on alike.
_NODE, _PARENT, _FIRST_EDGE, _ASKS, _LENGTH, _ASK, OFFER, _STACKED, _CALLED, _SAVED = range(10)
_MAX_ASKS = 900  # short of replay's limit
_PROBES, _FEW = 16, 256
_NUMBERING = -2  # the `FRAME` of a call whose edges are all known


def _phase(vm: Integers) -> Integers:
    return int64s(vm[L.PHASES] + 8 * L.PHASE_WORDS * row_of(vm, vm[L.POSITION])[0])


def _enter(vm: Integers) -> None:
    """Get ready to run the call of `POSITION`."""
    row, registers = row_of(vm, vm[L.POSITION]), int64s(vm[L.REGISTERS])
    for i in range(vm[L.WIDTH] - 1):
        registers[i] = unboxed(vm, row[1 + i])
    vm[L.STACK + L.USED] = vm[L.CALLS + L.USED] = 0
    vm[L.PC] = _phase(vm)[L.START]


def _width(vm: Integers, frame: Integers) -> int:
    return record(vm, frame[OFFER])[L.LENGTH] - 1


def _head(vm: Integers, frame: Integers) -> int:
    return record(vm, frame[OFFER])[0] >> 1


def _resume(vm: Integers, frame: Integers, edge: int) -> None:
    """Get ready to run on from a frame, along one of its edges."""
    ask, registers = int64s(vm[L.CODE] + 8 * frame[_ASK]), int64s(vm[L.REGISTERS])
    at = _SAVED
    for i in range(1, ask[L.COUNT]):
        registers[ask[L.OPERANDS + i]] = frame[at]
        at += 1
    for i in range(frame[_STACKED]):
        int64s(vm[L.STACK])[i] = frame[at + i]
    for i in range(frame[_CALLED]):
        int64s(vm[L.CALLS])[i] = frame[at + frame[_STACKED] + i]
    vm[L.STACK + L.USED], vm[L.CALLS + L.USED] = frame[_STACKED], frame[_CALLED]
    registers[ask[L.RESULT]] = record(vm, frame[OFFER])[1 + edge]
    vm[L.PC] = ask[L.NEXT]


def _new_frame(vm: Integers) -> Integers:
    return int64s(vm[L.FRAMES] + 8 * vm[L.FRAMES + L.USED])


def _advance(vm: Integers) -> int:
    """Run to the end of an edge, and return `ASKED`, `LEFT`, or why Python is needed.

    `ASKED` leaves a frame just past the used ones. `LEFT` sets `AFFINE`, and `CALLED` to the
    address of the call that is next. The operand of a `RETURN` is an offer, or else the
    integer `MAX_CALLS * affine + call`.
    """
    status = run(vm)
    if status != L.ASKED and status != L.LEFT:
        return status
    last, registers = int64s(vm[L.CODE] + 8 * vm[L.PC]), int64s(vm[L.REGISTERS])
    offer = registers[last[L.OPERANDS]]
    if not offer & 1:
        at = 0
        for _ in range((offer >> 1) % L.MAX_CALLS):
            at += call_length(int64s(vm[L.CALLS] + 8 * at))
        vm[L.AFFINE] = (offer >> 1) // L.MAX_CALLS
        vm[L.CALLED] = vm[L.CALLS] + 8 * at
        return L.LEFT
    goes_on = record(vm, offer)[L.LENGTH] > 1
    stacked, called = goes_on * vm[L.STACK + L.USED], goes_on * vm[L.CALLS + L.USED]
    at = _SAVED + last[L.COUNT] - 1
    length = at + stacked + called
    if not (has_room(vm, L.FRAMES, length) and has_room(vm, L.CURRENT, length)):
        return L.NEEDS_ROOM
    frame = _new_frame(vm)
    frame[_LENGTH], frame[_ASK], frame[OFFER] = length, goes_on * vm[L.PC], offer
    frame[_STACKED], frame[_CALLED], frame[_ASKS] = stacked, called, 0
    for i in range(1, last[L.COUNT]):
        frame[_SAVED + i - 1] = registers[last[L.OPERANDS + i]]
    for i in range(stacked):
        frame[at + i] = int64s(vm[L.STACK])[i]
    for i in range(called):
        frame[at + stacked + i] = int64s(vm[L.CALLS])[i]
    return L.ASKED


def _number(vm: Integers, address: int) -> int:
    return number(vm, int64s(address + 8 * L.CALL_PHASE), int64s(address)[L.CALL_DIGEST], True)


def _put_off(vm: Integers) -> int:
    """Copy `CALLED` to the end of `CURRENT`, and return its offset there, or `NOTHING`.

    A call's targets are numbered together, so that their waits for memory overlap.
    """
    call, offset = int64s(vm[L.CALLED]), vm[L.CURRENT + L.USED]
    if not has_room(vm, L.CURRENT, call_length(call)):
        return L.NOTHING
    prefetch(first_slot(vm, call[L.CALL_DIGEST]))
    for i in range(call_length(call)):
        int64s(vm[L.CURRENT])[offset + i] = call[i]
    vm[L.CURRENT + L.USED] += call_length(call)
    return offset


def _number_targets(vm: Integers) -> int:
    """Replace each offset that `_put_off` has given by the number of its position."""
    if vm[L.IS_RECORDING]:
        return L.DONE
    vm[L.FRAME] = _NUMBERING
    for is_ready in range(2):
        at = 0
        while at < vm[L.CURRENT + L.USED]:
            call = int64s(vm[L.CURRENT] + 8 * at)
            if is_ready:
                call[L.CALL_SETTINGS] = _number(vm, vm[L.CURRENT] + 8 * at)
                if call[L.CALL_SETTINGS] == L.NOTHING:
                    return L.NEEDS_ROOM
            else:
                prefetch_row(vm, call[L.CALL_DIGEST])
            at += call_length(call)
    indices = int32s(vm[L.INDICES])
    for edge in range(vm[L.INDICES + L.USED]):
        if indices[edge] >= 0:
            indices[edge] = int64s(vm[L.CURRENT])[indices[edge] + L.CALL_SETTINGS]
    return L.DONE


def _put(vm: Integers, array: int, value: int) -> None:
    int32s(vm[array])[vm[array + L.USED]] = value
    vm[array + L.USED] += 1


def _has_room_for_node(vm: Integers, edges: int) -> bool:
    return (
        has_room(vm, L.SPECS, 1)
        and has_room(vm, L.INDPTR, 1)
        and has_room(vm, L.INDICES, edges)
        and has_room(vm, L.AFFINES, edges)
    )


def _end_node(vm: Integers, spec: int) -> None:
    _put(vm, L.SPECS, spec)
    _put(vm, L.INDPTR, vm[L.INDICES + L.USED])
    vm[L.NODE_COUNT] += 1


def _go_on(vm: Integers) -> int:
    """Return the spec of `POSITION`, given that it neither rolls nor chooses."""
    return _phase(vm)[L.GO_ON]


def _twin(vm: Integers) -> int:
    """Return the offset of this call's first frame that equals the new one, perhaps itself."""
    frame, digest, own = _new_frame(vm), 0, vm[L.FRAMES + L.USED]
    for i in range(_LENGTH, frame[_LENGTH]):
        digest = mix(digest, frame[i])
    slots, size = int64s(vm[L.FRAME_TABLE]), vm[L.FRAME_TABLE + L.SIZE] - _PROBES
    digest = mix(digest, 0) >> 32
    for probe in range(_PROBES):
        # Most calls have few frames, and so use only a part that stays in the processor's cache.
        at = probe + (digest * (_FEW if probe < _PROBES // 4 else size) >> 31)
        if slots[at] >> 32 != vm[L.EPOCH]:  # which saves clearing the table for each call
            slots[at] = vm[L.EPOCH] << 32 | own
            break
        other, i = int64s(vm[L.FRAMES] + 8 * (slots[at] & LOW_HALF)), _LENGTH
        while i < frame[_LENGTH] and frame[i] == other[i]:
            i += 1
        if i == frame[_LENGTH]:
            return slots[at] & LOW_HALF
    return own


def _start_call(vm: Integers, position: int) -> None:
    vm[L.POSITION], vm[L.FRAME], vm[L.PC], vm[L.ANSWER] = position, -1, -1, L.NOTHING
    vm[L.FRAMES + L.USED] = vm[L.EDGES + L.USED] = vm[L.NODE_COUNT] = vm[L.SPECS + L.USED] = 0
    vm[L.INDICES + L.USED] = vm[L.AFFINES + L.USED] = vm[L.CURRENT + L.USED] = 0
    vm[L.INDPTR + L.USED] = 1
    vm[L.EPOCH] = vm[L.EPOCH] % (2**31 - 1) + 1
    if vm[L.EPOCH] == 1:
        for at in range(vm[L.FRAME_TABLE + L.SIZE]):
            int64s(vm[L.FRAME_TABLE])[at] = 0


def _from_template(vm: Integers, at: int) -> int:
    body, vm[L.PC] = int64s(vm[L.CODE] + 8 * at), -1
    if vm[L.FULL] < 0 and (not body[IS_TRIED] or vm[L.EDGE_COUNT] >= vm[L.SAMPLE_AT]):
        return untried(vm, L.NOTHING if body[IS_TRIED] else at + IS_TRIED)
    if vm[L.FULL] >= 0 or not fill_in(vm, body):
        return L.NEEDS_ROOM
    vm[L.CREDIT] += body[EDGES] // 2
    return _number_targets(vm)


def _search_call(vm: Integers) -> int:
    """Explore one call depth first. `EDGES` holds the targets and affine maps of open nodes."""
    if vm[L.FRAME] == _NUMBERING:
        return _number_targets(vm)
    while has_room(vm, L.EDGES, 2) and _has_room_for_node(vm, 1):
        frame, edges = int64s(vm[L.FRAMES] + 8 * vm[L.FRAME]), int32s(vm[L.EDGES])
        if vm[L.PC] < 0 and vm[L.FRAME] < 0:
            _enter(vm)
            if vm[L.IS_RECORDING]:
                return L.PAUSED
            if _phase(vm)[L.TEMPLATES]:
                body = find_body(vm, _phase(vm)[L.TEMPLATES])
                if body or vm[L.FULL] >= 0:
                    return _from_template(vm, body)
                _enter(vm)
        elif vm[L.PC] < 0:
            first = frame[_FIRST_EDGE]
            count = (vm[L.EDGES + L.USED] - first) // 2
            if count == _width(vm, frame):
                edge_count = vm[L.INDICES + L.USED] + count
                if vm[L.NODE_COUNT] > vm[L.MAX_NODES] or edge_count > vm[L.MAX_EDGES]:
                    return L.TOO_LARGE
                if not _has_room_for_node(vm, count):
                    break
                for i in range(count):
                    _put(vm, L.INDICES, edges[first + 2 * i])
                    _put(vm, L.AFFINES, edges[first + 2 * i + 1])
                frame[_NODE], vm[L.FRAME] = vm[L.NODE_COUNT], frame[_PARENT]
                _end_node(vm, _head(vm, frame))
                if frame[_PARENT] < 0:
                    return _number_targets(vm)
                edges[first], edges[first + 1] = ~frame[_NODE], 0
                vm[L.EDGES + L.USED] = first + 2
                continue
            _resume(vm, frame, count)
        status = _advance(vm)
        target = _put_off(vm) if status == L.LEFT else 0
        if target == L.NOTHING:
            break
        if status == L.LEFT and vm[L.FRAME] < 0:
            _put(vm, L.INDICES, target)
            _put(vm, L.AFFINES, vm[L.AFFINE])
            _end_node(vm, _go_on(vm))
            vm[L.EDGE_COUNT] += 1
            return _number_targets(vm)
        if status == L.LEFT:
            _put(vm, L.EDGES, target)
            _put(vm, L.EDGES, vm[L.AFFINE])
        elif status == L.ASKED:
            offset = _twin(vm)
            found = int64s(vm[L.FRAMES] + 8 * offset)
            if offset == vm[L.FRAMES + L.USED]:
                found[_NODE], found[_PARENT] = -1, vm[L.FRAME]
                found[_FIRST_EDGE] = vm[L.EDGES + L.USED]
                found[_ASKS] = frame[_ASKS] + 1 if vm[L.FRAME] >= 0 else 0
                vm[L.FRAME] = offset
                vm[L.FRAMES + L.USED] += found[_LENGTH]
                if found[_ASKS] > _MAX_ASKS:
                    return L.UNUSUAL
            elif found[_NODE] < 0:  # a loop that may go on for ever
                return L.UNUSUAL
            else:
                _put(vm, L.EDGES, ~found[_NODE])
                _put(vm, L.EDGES, 0)
        else:
            return status
        vm[L.PC] = -1
        vm[L.EDGE_COUNT] += 1
    return L.NEEDS_ROOM


def path_in_call(vm: Integers, views: Mapping[int, Integers]) -> tuple[int, ...]:
    """Return the moves by which `_search_call` has come to the edge in hand. Python runs this."""
    frames, at, end, moves = views[L.FRAMES], vm[L.FRAME], vm[L.EDGES + L.USED], []
    while at >= 0:
        moves.append((end - frames[at + _FIRST_EDGE]) // 2)
        at, end = frames[at + _PARENT], frames[at + _FIRST_EDGE]
    return tuple(reversed(moves))


def path_in_game(vm: Integers, views: Mapping[int, Integers]) -> tuple[int, tuple[int, ...]]:
    """Do the same for `_search_game`, and first give the node of the position."""
    node, origins, moves = vm[L.NODE_COUNT], views[L.ORIGINS], []
    if vm[L.CURRENT + L.USED]:
        moves.append(vm[L.INDICES + L.USED] - views[L.INDPTR][node])
    while (parent := origins[L.ORIGIN_WORDS * node + L.PARENT]) >= 0:
        moves.append(origins[L.ORIGIN_WORDS * node + L.MOVE_THERE])
        node = parent
    return node, tuple(reversed(moves))


def _origin(vm: Integers) -> Integers:
    """Return the row of the node in hand."""
    return int32s(vm[L.ORIGINS] + 4 * L.ORIGIN_WORDS * vm[L.NODE_COUNT])


def _add_node(vm: Integers, own: int, parent: int, seat: int) -> int:
    """Return a new node, for the edge that is about to be added."""
    _put(vm, L.ORIGINS, own)
    _put(vm, L.ORIGINS, parent)
    _put(vm, L.ORIGINS, vm[L.INDICES + L.USED] - int32s(vm[L.INDPTR])[vm[L.NODE_COUNT]])
    _put(vm, L.ORIGINS, seat)
    return vm[L.ORIGINS + L.USED] // L.ORIGIN_WORDS - 1


def _add_edge(vm: Integers, status: int, asks: int) -> None:
    head = _head(vm, _new_frame(vm)) if status == L.ASKED else 0
    affine = head // L.AFFINE_UNIT if status == L.ASKED else vm[L.AFFINE]
    seat = _origin(vm)[L.SEAT] ^ int64s(vm[L.TURNS])[affine]
    if status == L.ASKED:
        _put(vm, L.INDICES, _add_node(vm, head % L.INNER, vm[L.NODE_COUNT], seat))
        _new_frame(vm)[_ASKS] = asks + 1
        vm[L.LONGEST_CALL] = max(vm[L.LONGEST_CALL], asks + 1)
        vm[L.FRAMES + L.USED] += _new_frame(vm)[_LENGTH]
    else:
        numbers, at = int32s(vm[L.NODE_NUMBERS]), 2 * vm[L.CALLED] + seat
        while at >= vm[L.NODE_NUMBERS + L.USED]:
            _put(vm, L.NODE_NUMBERS, -1)
        if numbers[at] < 0:
            numbers[at] = _add_node(vm, vm[L.CALLED], -1, seat)
        _put(vm, L.INDICES, numbers[at])
    _put(vm, L.AFFINES, affine)
    vm[L.EDGE_COUNT] += 1


def _search_game(vm: Integers) -> int:
    """Explore breadth first, in replay's order.

    `FRAMES` is a queue whose head is `FRAME`. `CURRENT` has the frame of the node in hand, if its
    `USED` is 1. At a choice that a strategy makes, Python cuts its offer down to the moves played.
    """
    while (
        _has_room_for_node(vm, 1)
        and has_room(vm, L.ORIGINS, L.ORIGIN_WORDS)
        and has_room(vm, L.NODE_NUMBERS, 3)
    ):
        node, frames, current = vm[L.NODE_COUNT], int64s(vm[L.FRAMES]), int64s(vm[L.CURRENT])
        is_open = vm[L.CURRENT + L.USED]
        if vm[L.PC] < 0 and is_open:
            edge = vm[L.INDICES + L.USED] - int32s(vm[L.INDPTR])[node]
            spec = _head(vm, current) % L.INNER
            if edge == 0 and int64s(vm[L.GIVEN_SEATS])[spec] >> _origin(vm)[L.SEAT] & 1:
                return L.NEEDS_MOVES
            if edge == _width(vm, current):
                _end_node(vm, spec)
                vm[L.CURRENT + L.USED] = 0
                continue
            _resume(vm, current, edge)
        elif vm[L.PC] < 0:
            nodes, head = vm[L.ORIGINS + L.USED] // L.ORIGIN_WORDS, vm[L.FRAME]
            if nodes > vm[L.MAX_NODES] or vm[L.EDGE_COUNT] > vm[L.MAX_EDGES]:
                return L.TOO_LARGE
            if vm[L.LONGEST_CALL] > _MAX_ASKS:
                return L.UNUSUAL
            if node == nodes or vm[L.EDGE_COUNT] > vm[L.PAUSE_AT]:
                return L.DONE if node == nodes else L.PAUSED
            if 2 * head > vm[L.FRAMES + L.USED] + 4096:
                vm[L.FRAMES + L.USED] -= head
                for i in range(vm[L.FRAMES + L.USED]):
                    frames[i] = frames[head + i]
                head = vm[L.FRAME] = 0
            vm[L.POSITION] = _origin(vm)[0]
            if _origin(vm)[L.PARENT] >= 0:
                for i in range(frames[head + _LENGTH]):
                    current[i] = frames[head + i]
                vm[L.FRAME], vm[L.CURRENT + L.USED] = head + current[_LENGTH], 1
                continue
            _enter(vm)
        status = _advance(vm)
        if status != L.ASKED and status != L.LEFT:
            return status
        if status == L.LEFT:
            vm[L.CALLED] = _number(vm, vm[L.CALLED])
            if vm[L.CALLED] == L.NOTHING:
                break
        vm[L.PC] = -1
        if is_open or status == L.LEFT or _head(vm, _new_frame(vm)) & L.INNER:
            _add_edge(vm, status, current[_ASKS] if is_open else 0)
            if not is_open:
                _end_node(vm, _go_on(vm))
        else:
            for i in range(_new_frame(vm)[_LENGTH]):
                current[i] = _new_frame(vm)[i]
            vm[L.CURRENT + L.USED] = 1
    return L.NEEDS_ROOM


def serve(address: int, request: int) -> int:
    """Expand a position or serve a request. Return 0 if that is done, and else 1: see `STATUS`."""
    vm, status = int64s(address), L.DONE
    first, second, third = vm[L.GIVEN], vm[L.GIVEN + 1], vm[L.GIVEN + 2]
    vm[L.FULL] = -1
    if request >= 0:
        _start_call(vm, request)
    if request >= L.RESUME_CALL:
        status = _search_call(vm)
        is_searched = status == L.DONE and vm[L.FRAMES + L.USED] > 0 and not vm[L.IS_RECORDING]
        if is_searched and 0 < vm[L.WIDE_FROM] <= vm[L.INDICES + L.USED]:
            vm[L.CREDIT] += vm[L.INDICES + L.USED] // 32
            status = L.WIDE if vm[L.CREDIT] > 0 else status
    elif request == L.RESUME_SEARCH:
        status = _search_game(vm)
    elif request == L.REHASH:
        rehash(vm, first, second, third)
    elif request == L.MAKE:
        vm[L.GIVEN + 3] = make(vm, first, int64s(second), third)
    else:
        vm[L.GIVEN + 3] = number(
            vm, int64s(second), digest_of(vm, int64s(second)), request == L.NUMBER
        )
    vm[L.STATUS] = L.NEEDS_ROOM if vm[L.FULL] >= 0 else status
    return int(vm[L.STATUS] != L.DONE)
