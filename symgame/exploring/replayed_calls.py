"""A `CallSource` for rules, and for any model that wraps them: each path of a call is replayed.

Replay cannot see what the rules still remember, so it must run every path. Nodes that turn out to
offer the same and to lead to the same places are then stored once (hash consing).
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np

from symgame.exploring.calls import NODES, POSITIONS, Arguments, CallBuffer, fits_a_call
from symgame.exploring.limits import long_call
from symgame.models.model import Model, Node
from symgame.models.purity import audit_call, impure
from symgame.models.replay import Phase, RulesNode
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

_Call = list[tuple[int, tuple[int, ...], tuple[int, ...]]]  # each node's spec, targets and maps


class ReplayedCalls:
    """The calls of some rules. One call may have up to `max_nodes` rolls and choices.

    `known` lists positions that have their numbers already.
    """

    native = (0, 0)

    def __init__(
        self, model: Model, max_nodes: int = sys.maxsize, known: Sequence[Node] = ()
    ) -> None:
        self.model = model
        self._specs: list[NodeSpec] = []
        self._affines: list[AffineMap] = [IDENTITY]
        self.specs: Sequence[NodeSpec] = self._specs
        self.affines: Sequence[AffineMap] = self._affines
        self.buffer = _buffer(64)
        self._max_nodes = max_nodes
        self._nodes = list(known or [model.start])
        self._numbers = {node: number for number, node in enumerate(self._nodes)}
        self._spec_index: dict[NodeSpec, int] = {}
        self._affine_index = {IDENTITY: 0}
        self.audit_credit = _FREE_AUDIT * _AUDIT_SHARE
        self._calls_with: Counter[int] = Counter()  # of each spec
        self._phases: dict[Phase, int] = {}
        self._values: list[Any] = []
        self._codes: dict[tuple[type, Any], int] = {}

    def adopt(self, specs: Sequence[NodeSpec], affines: Sequence[AffineMap]) -> None:
        """Begin with the specs and affine maps of another source, each at the same index."""
        self._specs[:], self._affines[:] = specs, affines
        self._spec_index = {spec: index for index, spec in enumerate(specs)}
        self._affine_index = {affine: index for index, affine in enumerate(affines)}

    def expand(self, position: int) -> None:
        """Put a position's call in `buffer`, or raise what replay raises."""
        found = self._run(position)
        indptr, indices, affine = [0], list[int](), list[int]()
        for _, leading_to, by in found:
            indices += leading_to
            affine += by
            indptr.append(len(indices))
        self._audit(position, found, len(indices) + 1)
        if len(indices) + 2 > len(self.buffer.indices):
            self.buffer = _buffer(2 * len(indices) + 2)
        call = self.buffer
        call.counts[NODES], call.counts[POSITIONS] = len(found), len(self._nodes)
        call.spec[: len(found)], call.indptr[: len(indptr)] = [key[0] for key in found], indptr
        call.indices[: len(indices)], call.affine[: len(indices)] = indices, affine

    def _audit(self, position: int, found: _Call, edges: int) -> None:
        """Run a call again if it has a roll, choice or payoff that few have had so far.

        An even sample of positions would miss rules that draw a random number only at the end.
        """
        counts, rarest = self._calls_with, sys.maxsize
        for spec in {key[0] for key in found}:
            counts[spec] += 1
            rarest = min(rarest, counts[spec])
        self.audit_credit += edges
        for _ in range(_REPEATS // rarest if rarest <= _REPEATS else rarest.bit_count() == 1):
            if self.audit_credit < _AUDIT_SHARE * edges:
                return
            self.audit_credit -= _AUDIT_SHARE * edges
            if self._run(position) != found and not self.model.is_abandoned:
                audit_call(self.model, self._nodes[position])  # which may know why
                raise impure(self.model, self._nodes[position])

    def _run(self, position: int) -> _Call:
        nodes, number, seen = self._nodes, self._numbers.setdefault, self.model.seen
        shared: dict[tuple[int, tuple[int, ...], tuple[int, ...]], int] = {}
        stack, met, edges, weighed = [self._open(nodes[position])], 0, 0, 0
        max_nodes, max_edges = self._max_nodes, EDGES_PER_STATE * self._max_nodes
        while stack:
            spec, affines, children, targets = stack[-1]
            for child in children:
                if seen(child):
                    stack.append(self._open(child))
                    met += 1
                    break
                targets.append(found := number(child, len(nodes)))
                if found == len(nodes):
                    nodes.append(child)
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
        if spec not in self._spec_index:
            self._spec_index[spec] = len(self.specs)
            self._specs.append(spec)
        has_edges = spec.labels and fits_a_call(spec)
        affines, children = self.model.expand(node, spec) if has_edges else ((), ())
        indices = tuple([0 if each is IDENTITY else self._index(each) for each in affines])
        return self._spec_index[spec], indices, iter(children), []

    def _index(self, affine: AffineMap) -> int:
        index = self._affine_index.setdefault(affine, len(self.affines))
        if index == len(self.affines):
            self._affines.append(affine)
        return index

    def node(self, position: int) -> Node:
        """Return the model's node of a position."""
        return self._nodes[position]

    def find(self, node: Node) -> int | None:
        """Return the number of the position at a node, if it has one."""
        return self._numbers.get(node)

    def arguments(self, start: int, stop: int) -> Arguments:
        """Return a range of positions in bulk."""
        nodes, phases = cast(list[RulesNode], self._nodes[start:stop]), self._phases
        phase = np.array([phases.setdefault(node[0], len(phases)) for node in nodes], np.int32)
        width = max(len(known.rule.parameters) for known in phases)
        rows = [[*map(self._code, state), *[0] * (width - len(state))] for _, state in nodes]
        codes = np.array(rows, np.int64).reshape(len(nodes), width)
        return Arguments(list(phases), self._values, phase, codes)

    def _code(self, value: Any) -> int:
        if type(value) is int and abs(value) < 2**61:
            return 2 * value
        index = self._codes.setdefault((type(value), typed((value,))), len(self._values))
        if index == len(self._values):
            self._values.append(value)
        return 2 * index + 1

    @property
    def nbytes(self) -> int:
        """About how much memory the positions take, beside their arguments."""
        return _BYTES * len(self._nodes)


def _buffer(size: int) -> CallBuffer:
    return CallBuffer(np.array([0, 1], np.int64), *(np.zeros(size, np.int32) for _ in range(4)))
