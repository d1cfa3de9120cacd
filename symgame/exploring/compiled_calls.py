"""A `CallSource` of compiled rules. A call that they cannot follow is replayed."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import cast

import numpy as np

from symgame.compiler.machine import Machine
from symgame.compiler.source import Unsupported
from symgame.compiler.templates import Templates
from symgame.compiler.vm import layout as L
from symgame.exploring.calls import Arguments, CallBuffer
from symgame.exploring.limits import long_call
from symgame.exploring.replayed_calls import ReplayedCalls, columns_of
from symgame.models.model import Node
from symgame.models.phases import RulesNode
from symgame.rules.positions import AffineMap
from symgame.rules.specs import NodeSpec

# In compiled calls: what a replayed one adds to the debt, and how much of that is put up with.
_COST, _PATIENCE = 4, 400


class CompiledCalls:
    """The calls of one machine's rules."""

    def __init__(self, machine: Machine, max_nodes: int) -> None:
        self.machine, self.model = machine, machine.model
        self.specs: Sequence[NodeSpec] = machine.specs
        self.affines: Sequence[AffineMap] = machine.affines
        address = ctypes.cast(machine.memory.serve, ctypes.c_void_p).value or 0  # type: ignore[arg-type]
        self.native = address, machine.memory.address
        self._max_nodes, machine.takes_sums = max_nodes, False
        machine.limit(max_nodes)
        self._templates = Templates(machine)
        self.replayed = 0  # calls
        self._debt = self._calls = 0  # each compiled call pays off 1
        self._successor: ReplayedCalls | None = None  # which takes over if it would be faster
        self.buffer = self._buffer()

    def _buffer(self) -> CallBuffer:
        memory = self.machine.memory
        counts = memory.state[L.NODE_COUNT : L.POSITION_COUNT + 1]
        return CallBuffer(counts, *(memory.arrays[name] for name in L.COLUMNS))

    def expand(self, position: int) -> None:
        """Put a position's call in `buffer`, or raise `Mismatch` or what replay raises."""
        machine = self.machine
        if not self._successor:
            self._expand(position)
            if machine.needs_replay or self._debt > _PATIENCE + machine.memory.vm[L.EPOCH] // 8:
                known = machine.nodes(), self.specs, self.affines
                self._successor = ReplayedCalls(self.model, self._max_nodes, *known)
                self.specs, self.affines = self._successor.specs, self._successor.affines
                self.native = 0, 0
        if self._successor:
            self.replayed += 1
            self._successor.expand(position)
            self.buffer = self._successor.buffer

    def _expand(self, position: int) -> None:
        machine, fills = self.machine, self.machine.fills
        try:
            try:
                status = machine.run(position, L.RESUME_CALL)
            except Unsupported:
                machine.comparison.abandon()
            else:
                if status == L.TOO_LARGE:  # replay, which shares no nodes, would meet even more
                    nodes, node = machine.memory.vm[L.NODE_COUNT], machine.node(position)
                    raise long_call(self.model, node, nodes, self._max_nodes, self.specs)
                machine.comparison.settle(machine)
                if status == L.WIDE and machine.fills == fills:  # else its code may yet change
                    self._templates.record(position)
                return
            self.replayed += 1
            calls = machine.memory.vm[L.EPOCH]
            self._debt, self._calls = max(0, self._debt - (calls - self._calls)) + _COST, calls
            self._replay(position)
        finally:
            arrays = machine.memory.arrays
            if any(arrays[x] is not y for x, y in zip(L.COLUMNS, self.buffer[1:], strict=True)):
                self.buffer = self._buffer()

    def _replay(self, position: int) -> None:
        """Replay one call, with no audit: rules that may be impure go to the successor."""
        machine = self.machine
        alone = ReplayedCalls(self.model, self._max_nodes, [machine.node(position)])
        spec, indptr, indices, affine = columns_of(alone.run(0))
        machine.needs_replay |= machine.vetting.has_changed(is_urgent=False)
        specs = [*map(machine.spec_number, alone.specs)]
        affines = [*map(machine.affine_number, alone.affines)]
        try:
            numbers = [position, *(machine.number(cast(RulesNode, x)) for x in alone.positions[1:])]
        except Unsupported:  # a position that no row can hold
            machine.needs_replay = True
            return
        spec, affine = [specs[x] for x in spec], [affines[x] for x in affine]
        indices = [x if x < 0 else numbers[x] for x in indices]
        for name, column in zip(L.COLUMNS, (spec, indptr, indices, affine), strict=True):
            machine.memory.replace(name, column)
        machine.memory.vm[L.NODE_COUNT] = len(spec)

    def node(self, position: int) -> Node:
        """Return the model's node of a position."""
        return (self._successor or self.machine).node(int(position))

    def find(self, node: Node) -> int | None:
        """Return the number of the position at a node, if it has one."""
        return (self._successor or self.machine).find(cast(RulesNode, node))

    def arguments(self, start: int, stop: int) -> Arguments:
        """Return a range of positions in bulk."""
        if self._successor:
            return self._successor.arguments(start, stop)
        machine, rows = self.machine, self.machine.memory.rows()[start:stop]
        codes = rows[:, 1:].astype(np.int64)
        return Arguments(machine.phases, machine.codes.decode, rows[:, 0].copy(), codes)

    @property
    def nbytes(self) -> int:
        """About how much memory the positions take."""
        return (self._successor or self.machine.memory).nbytes
