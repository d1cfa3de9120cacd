"""A `CallSource` for rules, and for any model that wraps them: each path of a call is replayed.

Replay cannot see what the rules still remember, so it must run every path. Nodes that turn out to
offer the same and to lead to the same places are then stored once (hash consing).
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, TypeVar, cast

import numpy as np

from symgame.exploring.calls import NODES, POSITIONS, Arguments, CallBuffer, fits_a_call
from symgame.exploring.limits import long_call
from symgame.models.model import Model, Node
from symgame.models.phases import Phase, RulesNode
from symgame.models.purity import audit_call, impure
from symgame.numbers.lookalikes import typed
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import NodeSpec
from symgame.runtime import memory
from symgame.runtime.options import EDGES_PER_STATE

_BYTES = 100  # of a position's entry in a dict, which is copied when it grows
_STRETCH = 100_000  # edges of one call between two looks at the memory
# Auditing may run so many edges at first, and then one for every so many that are expanded.
_FREE_AUDIT, _AUDIT_SHARE = 5_000, 16
_REPEATS = 16  # of a call that has a new kind of node

T = TypeVar("T")
# A node of a call: its spec's index, its targets, and the indices of their affine maps.
CallNode = tuple[int, tuple[int, ...], tuple[int, ...]]


def columns_of(call: Sequence[CallNode]) -> list[list[int]]:
    """Return a call's nodes as the columns of a `CallBuffer`."""
    specs, targets, affines = zip(*call, strict=True)
    return [[*specs], [0, *accumulate(map(len, targets))], [*chain(*targets)], [*chain(*affines)]]


class _Numbering(dict[T, int]):
    """Gives the next number to each new item that is looked up. `listed` has them in order."""

    def __init__(self, known: Iterable[T] = ()) -> None:
        self.listed = list(known)
        super().__init__((item, number) for number, item in enumerate(self.listed))

    def __missing__(self, item: T) -> int:
        self[item] = number = len(self.listed)
        self.listed.append(item)
        return number


class ReplayedCalls:
    """The calls of some rules. One call may have up to `max_nodes` rolls and choices.

    `known`, `specs` and `affines` list those that have their numbers already.
    """

    native = (0, 0)

    def __init__(
        self,
        model: Model,
        max_nodes: int = sys.maxsize,
        known: Sequence[Node] = (),
        specs: Sequence[NodeSpec] = (),
        affines: Sequence[AffineMap] = (IDENTITY,),
    ) -> None:
        self.model, self._max_nodes = model, max_nodes
        self._positions = _Numbering(known or [model.start])
        self._specs, self._affines = _Numbering(specs), _Numbering(affines)
        self.positions: Sequence[Node] = self._positions.listed
        self.specs: Sequence[NodeSpec] = self._specs.listed
        self.affines: Sequence[AffineMap] = self._affines.listed
        self.buffer = _buffer(64)
        self._audit_credit = _FREE_AUDIT * _AUDIT_SHARE
        self._calls_with: Counter[int] = Counter()  # of each spec
        self._phases = _Numbering[Phase]()
        self._values = _Numbering[tuple[type, tuple[Any]]]()  # keyed to keep lookalikes apart

    def expand(self, position: int) -> None:
        """Put a position's call in `buffer`, or raise what replay raises."""
        columns = columns_of(found := self.run(position))
        self._audit(position, found, (edges := len(columns[2])) + 1)
        if edges + 2 > len(self.buffer.indices):
            self.buffer = _buffer(2 * edges + 2)
        counts, *arrays = self.buffer
        counts[NODES], counts[POSITIONS] = len(found), len(self.positions)
        for array, column in zip(arrays, columns, strict=True):
            array[: len(column)] = column

    def _audit(self, position: int, found: list[CallNode], edges: int) -> None:
        """Run a call again if it has a roll, choice or payoff that few have had so far.

        An even sample of positions would miss rules that draw a random number only at the end.
        """
        counts, rarest = self._calls_with, sys.maxsize
        for spec in {key[0] for key in found}:
            counts[spec] += 1
            rarest = min(rarest, counts[spec])
        self._audit_credit += edges
        for _ in range(_REPEATS // rarest if rarest <= _REPEATS else rarest.bit_count() == 1):
            if self._audit_credit < _AUDIT_SHARE * edges:
                return
            self._audit_credit -= _AUDIT_SHARE * edges
            if self.run(position) != found and not self.model.is_abandoned:
                audit_call(self.model, self.positions[position])  # which may know why
                raise impure(self.model, self.positions[position])

    def run(self, position: int) -> list[CallNode]:
        """Return the nodes of a position's call, in the order of a `CallBuffer`."""
        nodes, numbers, seen = self.positions, self._positions, self.model.seen
        shared: dict[CallNode, int] = {}
        stack, met, edges, weighed = [self._open(nodes[position])], 0, 0, 0
        max_nodes, max_edges = self._max_nodes, EDGES_PER_STATE * self._max_nodes
        while stack:
            spec, affines, children, targets = stack[-1]
            for child in children:
                if seen(child):
                    stack.append(self._open(child))
                    met += 1
                    break
                targets.append(numbers[child])
            else:
                stack.pop()
                edges += len(targets)
                if met > max_nodes or edges > max_edges:
                    raise long_call(self.model, nodes[position], met, max_nodes, self.specs)
                if edges > weighed + _STRETCH:
                    memory.require(_BYTES * len(shared), f"{met:,} nodes of one call")
                    weighed = edges
                found = shared.setdefault((spec, tuple(targets), affines), len(shared))
                if stack:
                    stack[-1][3].append(~found)
        return list(shared)

    def _open(self, node: Node) -> tuple[int, tuple[int, ...], Iterator[Node], list[int]]:
        """Return a node's spec, its affine maps, its children, and a list for their numbers."""
        spec = self.model.spec(node)
        number = self._specs[spec]
        has_edges = spec.labels and fits_a_call(spec)
        affines, children = self.model.expand(node, spec) if has_edges else ((), ())
        indices = tuple([0 if each is IDENTITY else self._affines[each] for each in affines])
        return number, indices, iter(children), []

    def node(self, position: int) -> Node:
        """Return the model's node of a position."""
        return self.positions[position]

    def find(self, node: Node) -> int | None:
        """Return the number of the position at a node, if it has one."""
        return self._positions.get(node)

    def arguments(self, start: int, stop: int) -> Arguments:
        """Return a range of positions in bulk."""
        nodes, phases = cast(list[RulesNode], self.positions[start:stop]), self._phases
        phase = np.array([phases[node[0]] for node in nodes], np.int32)
        width = max(len(known.rule.parameters) for known in phases)
        rows = [[*map(self._code, state), *[0] * (width - len(state))] for _, state in nodes]
        codes = np.array(rows, np.int64).reshape(len(nodes), width)
        return Arguments(phases.listed, lambda x: self._values.listed[x // 2][1][0], phase, codes)

    def _code(self, value: Any) -> int:
        if type(value) is int and abs(value) < 2**61:
            return 2 * value
        return 2 * self._values[type(value), typed((value,))] + 1

    @property
    def nbytes(self) -> int:
        """About how much memory the positions take, beside their arguments."""
        return _BYTES * len(self.positions)


def _buffer(size: int) -> CallBuffer:
    return CallBuffer(np.array([0, 1], np.int64), *(np.zeros(size, np.int32) for _ in range(4)))
