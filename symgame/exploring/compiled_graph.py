"""Exploring a whole game with compiled rules, into the very arrays that replay would fill."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.compiler.machine import Machine
from symgame.compiler.nodes import Index, Nodes, Positions
from symgame.compiler.playing import Chooser
from symgame.compiler.returns import InnerPart
from symgame.compiler.source import Unsupported
from symgame.compiler.vm import layout as L
from symgame.exploring.sparse_game import SparseGame
from symgame.models.purity import random_state
from symgame.runtime import memory
from symgame.runtime.progress import Progress

_STRETCH = 200_000  # edges between two looks at the memory
_BYTES = 200  # that a node will need as it is solved
_SHORT_CALL = 3  # replay looks ahead in longer calls, and so may meet another error first


def stretches(machine: Machine, max_states: int, edges: int) -> Iterator[int]:
    """Search breadth first, and yield the status after about every so many edges."""
    vm, status = machine.memory.vm, L.PAUSED
    machine.limit(max_states)
    machine.memory.extend(L.ORIGINS, [0, -1, 0, 0])
    machine.memory.extend(L.NODE_NUMBERS, [0])
    choose = Chooser(machine, machine.played).play if machine.played else None
    while status == L.PAUSED:
        vm[L.PAUSE_AT] = vm[L.EDGE_COUNT] + edges
        yield (status := machine.run(L.RESUME_SEARCH, L.RESUME_SEARCH, choose))


def explore_compiled(machine: Machine, max_states: int, bar: Progress) -> SparseGame:
    """Return the game, with any strategies applied; or raise `Unsupported` or `Mismatch`.

    It has fewer specs than nodes if its last node has passed a limit.
    """
    vm, played, shown, generators = machine.memory.vm, machine.played, 0, random_state()
    is_seated = played is not None and played.is_seated
    for status in stretches(machine, max_states, _STRETCH):
        if status == L.TOO_LARGE and vm[L.LONGEST_CALL] > _SHORT_CALL:
            raise Unsupported("is too large, and has long calls")
        if is_seated and vm[L.HAS_LOOKALIKES]:  # replay keeps the first spelling for each seat
            raise Unsupported("spells one position in two ways")
        memory.require(_BYTES * vm[L.NODE_COUNT], f"{vm[L.NODE_COUNT]:,} nodes")
        bar.advance(vm[L.NODE_COUNT] - shown)
        shown = vm[L.NODE_COUNT]
    if machine.vetting.has_changed() or (played and random_state() != generators):
        raise Unsupported("changes a global, or has a strategy that draws random numbers")
    machine.comparison.settle(machine)
    return _game(machine, is_seated)


def _game(machine: Machine, is_seated: bool) -> SparseGame:
    used, model = machine.memory.used, machine.played or machine.model
    indptr, indices = used(L.INDPTR).astype(np.int64), used(L.INDICES)
    columns = used(L.ORIGINS).reshape(-1, L.ORIGIN_WORDS), indptr, indices, used(L.SPECS)
    nodes = Nodes(Positions(machine), machine.specs, *columns, is_seated)
    plain = [x.spec if isinstance(x, InnerPart) else x for x in machine.specs]
    specs, spec = _in_order_met(plain, used(L.SPECS), [])
    affines, affine = _in_order_met(machine.affines, used(L.AFFINES), machine.affines[:1])
    index = Index(nodes, used(L.NODE_NUMBERS))
    return SparseGame(model, nodes, index, specs, affines, spec, indptr, indices, affine)


def _in_order_met(
    items: Sequence[Any], column: NDArray[np.int32], first: list[Any]
) -> tuple[list[Any], NDArray[np.int32]]:
    """Return the distinct items that a column picks, after those that come `first`; renumber it."""
    runs = np.flatnonzero(np.append(True, column[1:] != column[:-1])[: len(column)])
    earliest = np.full(len(items), len(column), np.int64)
    np.minimum.at(earliest, column[runs], runs)
    met = np.argsort(earliest)[: np.count_nonzero(earliest < len(column))]
    listed = {item: number for number, item in enumerate(first)}
    numbers = np.zeros(len(items), np.int32)
    numbers[met] = [listed.setdefault(items[n], len(listed)) for n in met.tolist()]
    return list(listed), column if np.array_equal(numbers[met], met) else numbers.take(column)
