"""Strongly connected components, by Tarjan's depth-first search.

    low(node) = the least discovery index that the node's subtree reaches in an open component

A node whose `low` is its own index closes a component. The search also marks the targets of its
back edges, the feedback nodes. Every cycle passes through one, so they are a feedback vertex set.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from symgame.native.jit import LOAD_FROM, Pack, Runner

FEEDBACK = 1  # a back edge leads here
ENTERED = 2  # an edge from another component leads here, or the search began here
_ON_PATH = 4
_DONE = 2**62  # the `low` of a node whose component is found


class CsrGraph(Protocol):
    """Compressed sparse rows: the successors of `n` are `indices[indptr[n]:indptr[n + 1]]`."""

    @property
    def indptr(self) -> NDArray[Any]: ...
    @property
    def indices(self) -> NDArray[Any]: ...


class _Csr(NamedTuple):
    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]


class Components(NamedTuple):
    """Component `c` is `order[starts[c]:starts[c + 1]]`; all that it leads to comes before it."""

    order: NDArray[np.int32]
    starts: NDArray[np.int32]
    flags: NDArray[np.uint8]  # `FEEDBACK` and `ENTERED`, beside `order`

    def each(self) -> Iterator[tuple[list[int], list[int]]]:
        """Yield the nodes of each component, with their flags."""
        order, flags = self.order.tolist(), self.flags.tolist()
        for begin, end in pairwise(self.starts.tolist()):
            yield order[begin:end], flags[begin:end]

    def ranks(self, size: int) -> NDArray[np.int32]:
        """Return the number of each of `size` nodes' component, or -1 if it is in none."""
        ranks = np.full(size, -1, np.int32)
        numbers = np.arange(len(self.starts) - 1, dtype=np.int32)
        ranks[self.order] = np.repeat(numbers, np.diff(self.starts))
        return ranks


class ComponentFinder:
    """Searches one graph again and again, each time at the cost of only what it visits."""

    def __init__(self, graph: CsrGraph, runner: Runner | None = None) -> None:
        indptr, indices = np.asarray(graph.indptr, np.int64), np.asarray(graph.indices, np.int32)
        size = len(indptr) - 1
        self._runner = runner or Runner(len(indices))
        self._graph = Pack(indptr, indices.view(np.uint32))
        kinds = (np.int64, np.int64, np.int64, np.int32, np.int32)
        self._work = Pack(*(np.zeros(size, kind) for kind in kinds))
        self._found = Pack(
            np.zeros(size, np.int32), np.zeros(size + 1, np.int32), np.zeros(size, np.uint8)
        )
        self._stamp = 0

    def find(self, roots: Sequence[int], live: NDArray[Any], settled: NDArray[Any]) -> Components:
        """Return the components of the unsettled nodes that live edges reach from `roots`."""
        search = Pack(np.array(roots, np.int32), live.view(np.uint8), settled.view(np.uint8))
        stamp, self._stamp = self._stamp, self._stamp + len(settled) + 1
        packs = self._graph, search, self._work, self._found
        count = self._runner.run(find_components, *packs, stamp)
        order, starts, flags = self._found.arrays
        order = order[: starts[count]].copy()
        return Components(order, starts[: count + 1].copy(), flags[order])


def all_components(graph: CsrGraph, roots: Sequence[int] | None = None) -> Components:
    """Return the components of a whole graph, or of all that `roots` lead to."""
    size = len(graph.indptr) - 1
    live, settled = np.ones(len(graph.indices), np.uint8), np.zeros(size, np.uint8)
    return ComponentFinder(graph).find(range(size) if roots is None else roots, live, settled)


def components_of(successors: Sequence[Sequence[int]]) -> list[list[int]]:
    """Return the components of a graph of lists, each before all that it leads to.

    A component ends with the node at which the search entered it.
    """
    size = len(successors)
    indptr, indices = [0, *accumulate(map(len, successors))], [*chain.from_iterable(successors)]
    if len(indices) >= LOAD_FROM:
        found = all_components(_Csr(np.array(indptr, np.int64), np.array(indices, np.int32)))
        order, starts = found.order.tolist(), found.starts.tolist()
    else:  # making arrays would take longer than searching most such graphs
        search = range(size), [1] * len(indices), [0] * size
        order, starts, flags, *work = ([0] * (size + 1) for _ in range(8))
        count = find_components((indptr, indices), search, work, (order, starts, flags), 0)
        del starts[count + 1 :]
    return [order[begin:end] for end, begin in pairwise(reversed(starts))]


def find_components(graph: Any, search: Any, work: Any, found: Any, stamp: int) -> int:
    """The kernel: search the live edges and unsettled nodes, and return how many components.

    Within a component each node follows its successors, feedback nodes aside. Discovery indices up
    to `stamp` are of earlier searches, and this one uses one more than there are nodes.
    """
    indptr, indices = graph
    roots, live, settled = search
    index, low, cursor, path, waiting = work
    order, starts, flags = found
    count = emitted = held = 0
    clock = stamp
    dealt_with = stamp + len(index) + 1  # the index of a node that further edges tell nothing new
    starts[0] = 0
    for root in roots:
        if settled[root]:
            continue
        if index[root] > stamp:
            flags[root] |= ENTERED
            continue
        depth, node = 0, root
        clock += 1
        index[node], low[node], cursor[node], flags[node] = clock, clock, indptr[node], _ON_PATH
        while True:
            child = -1
            for e in range(cursor[node], indptr[node + 1]):
                to = indices[e]
                if index[to] == dealt_with or not live[e]:
                    continue
                if settled[to]:
                    index[to] = dealt_with
                elif index[to] <= stamp:
                    cursor[node], child = e + 1, to
                    break
                elif low[to] == _DONE:
                    flags[to] |= ENTERED
                    index[to] = dealt_with
                else:
                    if flags[to] & _ON_PATH:
                        flags[to] |= FEEDBACK
                    if index[to] < low[node]:
                        low[node] = index[to]
            if child >= 0:
                path[depth] = node
                depth, node = depth + 1, child
                clock += 1
                index[node], low[node], cursor[node] = clock, clock, indptr[node]
                flags[node] = _ON_PATH
                continue
            flags[node] &= ~_ON_PATH
            waiting[held] = node
            held += 1
            if low[node] == index[node]:
                flags[node] |= ENTERED
                bottom = held - 1
                while bottom > 0 and index[waiting[bottom - 1]] > index[node]:
                    bottom -= 1
                for i in range(bottom, held):
                    order[emitted] = waiting[i]
                    low[waiting[i]] = _DONE
                    emitted += 1
                held, count = bottom, count + 1
                starts[count] = emitted
            if depth == 0:
                break
            depth -= 1
            if low[node] < low[path[depth]]:
                low[path[depth]] = low[node]
            node = path[depth]
    return count
