"""The nodes that compiled rules have found, in replay's form. Each is made when it is asked for."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.compiler.machine import Machine
from symgame.compiler.returns import InnerPart
from symgame.compiler.vm import layout as L
from symgame.models.model import Node
from symgame.models.phases import RulesNode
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


def node_at(
    number: int,
    origins: Sequence[int],
    spec: Sequence[int],
    offers: Sequence[NodeSpec | InnerPart],
    position: Callable[[int], RulesNode],
) -> RulesNode:
    """Return a node, by the moves that lead to it from its position."""
    row, way = L.ORIGIN_WORDS * number, []
    while (parent := origins[row + L.PARENT]) >= 0:
        way.append((offers[spec[parent]], origins[row + L.MOVE_THERE], offers[origins[row]]))
        row = L.ORIGIN_WORDS * parent
    node = position(origins[row])
    for step in reversed(way):
        node = _child(node, *step)
    return node


def _child(
    parent: RulesNode, before: NodeSpec | InnerPart, move: int, offer: NodeSpec | InnerPart
) -> RulesNode:
    seen = parent[2] if len(parent) > 2 else ()
    if isinstance(before, InnerPart):
        seen = seen[:-1]
    elif not before.written and before is not parent[0].interner.go_on:
        seen = (*seen, before.labels[move])
    if isinstance(offer, InnerPart):
        return parent[0], parent[1], (*seen, offer.label), offer.spec, offer.place
    return parent[0], parent[1], seen, offer


@dataclass(frozen=True, eq=False, repr=False)
class Nodes(Sequence[Node]):
    """The node that has each number. If `is_seated`, it is paired with its seat."""

    positions: Positions
    offers: Sequence[NodeSpec | InnerPart]
    origins: NDArray[np.int32]  # a row for each node: see `L.ORIGINS`
    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    spec: NDArray[np.int32]  # of each node that has had its turn, as an index in `offers`
    is_seated: bool

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, number: Any) -> Any:
        number = range(len(self))[number]
        if isinstance(number, range):
            return [self[each] for each in number]
        origins, position = self.origins.ravel().data, self.positions.__getitem__
        node = node_at(number, origins, self.spec.data, self.offers, position)
        return (node, 1 - 2 * self.origins.item(number, L.SEAT)) if self.is_seated else node

    def __iter__(self) -> Iterator[Node]:
        nodes: list[RulesNode] = []
        positions, spec, offers = self.positions.listed(), self.spec.data, self.offers
        for low in range(0, len(self), _BATCH):
            *origins, seats = self.origins[low : low + _BATCH].T
            for own, parent, move in zip(*(column.tolist() for column in origins), strict=True):
                if parent < 0:
                    nodes.append(positions[own])
                else:
                    nodes.append(_child(nodes[parent], offers[spec[parent]], move, offers[own]))
            batch = nodes[low:]
            yield from (
                zip(batch, (1 - 2 * seats).tolist(), strict=True) if self.is_seated else batch
            )

    def children(self, number: int) -> list[int]:
        """Return the nodes of the same call that a node leads to."""
        targets = self.indices[self.indptr[number] : self.indptr[number + 1]]
        return targets[self.origins[targets, L.PARENT] == number].tolist()  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False, repr=False)
class Index(Mapping[Node, int]):
    """The number of each node, in a game that has been explored to the end.

    It gives a number only after comparing that node with the one asked for.
    """

    nodes: Nodes
    numbers: NDArray[np.int32]  # see `L.NODE_NUMBERS`

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)

    def __getitem__(self, key: Any) -> int:
        nodes = self.nodes
        node, seat = key if nodes.is_seated else (key, 1)
        position = nodes.positions.find(node[:2])
        at = len(self.numbers) if position is None else 2 * position + (seat < 0)
        if at >= len(self.numbers) or (number := self.numbers.item(at)) < 0:
            raise KeyError(key)
        for label in node[2][: -1 if len(node) == 5 else None] if len(node) > 2 else ():
            offer = nodes.offers[nodes.spec[number]]
            if isinstance(offer, InnerPart) or label not in offer.labels:
                raise KeyError(key)
            number = int(nodes.indices[nodes.indptr[number] + offer.labels.index(label)])
        pending = [number]
        for number in pending:  # which grows, by the parts of an expression
            if nodes[number] == key:
                return number
            pending += nodes.children(number) if len(node) == 5 else ()
        raise KeyError(key)
