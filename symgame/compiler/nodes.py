"""The nodes that compiled rules have found, in replay's form. Each is made when it is asked for."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.compiler.machine import Machine
from symgame.compiler.returns import InnerPart
from symgame.compiler.vm import layout as L
from symgame.models.replay import RulesNode
from symgame.rules.specs import NodeSpec

_BATCH = 2**12


class Positions:
    """A machine's positions, for any thread. A pickled copy has them as a list."""

    def __init__(self, source: Machine | list[RulesNode]) -> None:
        self._lock = threading.Lock()
        self._source = source
        self._numbers = {x: n for n, x in enumerate(source)} if isinstance(source, list) else {}

    def __getitem__(self, number: int) -> RulesNode:
        with self._lock:
            source = self._source
            return source[number] if isinstance(source, list) else source.node(number)

    def find(self, node: RulesNode) -> int | None:
        """Return a position's number, if it has one."""
        with self._lock:
            source = self._source
            return self._numbers.get(node) if isinstance(source, list) else source.find(node)

    def listed(self) -> list[RulesNode]:
        """Return all the positions, by number."""
        with self._lock:
            source = self._source
            return source if isinstance(source, list) else source.nodes()

    def __reduce__(self) -> tuple[Any, ...]:
        return Positions, (self.listed(),)


@dataclass(frozen=True, eq=False, repr=False)
class Nodes(Sequence[RulesNode]):
    """The node that has each number."""

    positions: Positions
    offers: Sequence[NodeSpec | InnerPart]
    origins: NDArray[np.int32]  # a row for each node: see `L.ORIGINS`
    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    spec: NDArray[np.int32]  # of each node that has had its turn, as an index in `offers`

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, number: Any) -> Any:
        number = range(len(self))[number]
        if isinstance(number, range):
            return [self[each] for each in number]
        way = []
        while (origin := self.origins[number].tolist())[L.PARENT] >= 0:
            way.append(origin)
            number = origin[L.PARENT]
        node = self.positions[origin[0]]
        for offer, parent, move in reversed(way):
            node = self._child(node, self.spec.item(parent), move, offer)
        return node

    def __iter__(self) -> Iterator[RulesNode]:
        nodes: list[RulesNode] = []
        positions, spec, child = self.positions.listed(), self.spec.data, self._child
        for low in range(0, len(self), _BATCH):
            for own, parent, move in zip(*self.origins[low : low + _BATCH].T.tolist(), strict=True):
                is_position = parent < 0
                nodes.append(
                    positions[own] if is_position else child(nodes[parent], spec[parent], move, own)
                )
            yield from nodes[low:]

    def _child(self, parent: RulesNode, offered: int, move: int, own: int) -> RulesNode:
        offer, before = self.offers[own], self.offers[offered]
        seen = parent[2] if len(parent) > 2 else ()
        if isinstance(before, InnerPart):
            seen = seen[:-1]
        elif not before.written and before is not parent[0].interner.go_on:
            seen = (*seen, before.labels[move])
        if isinstance(offer, InnerPart):
            return parent[0], parent[1], (*seen, offer.label), offer.spec, offer.place
        return parent[0], parent[1], seen, offer

    def children(self, number: int) -> list[int]:
        """Return the nodes of the same call that a node leads to."""
        targets = self.indices[self.indptr[number] : self.indptr[number + 1]]
        return targets[self.origins[targets, L.PARENT] == number].tolist()  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False, repr=False)
class Index(Mapping[RulesNode, int]):
    """The number of each node, in a game that has been explored to the end.

    It gives a number only after comparing that node with the one asked for.
    """

    nodes: Nodes
    numbers: NDArray[np.int32]  # of each position's node, or -1 if play does not reach it

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[RulesNode]:
        return iter(self.nodes)

    def __getitem__(self, node: RulesNode) -> int:
        nodes = self.nodes
        position = nodes.positions.find(node[:2])
        if position is None or position >= len(self.numbers) or self.numbers[position] < 0:
            raise KeyError(node)
        number = int(self.numbers[position])
        for label in node[2][: -1 if len(node) == 5 else None] if len(node) > 2 else ():
            offer = nodes.offers[nodes.spec[number]]
            if isinstance(offer, InnerPart) or label not in offer.labels:
                raise KeyError(node)
            number = int(nodes.indices[nodes.indptr[number] + offer.labels.index(label)])
        pending = [number]
        for number in pending:  # which grows, by the parts of an expression
            if nodes[number] == node:
                return number
            pending += nodes.children(number) if len(node) == 5 else ()
        raise KeyError(node)
