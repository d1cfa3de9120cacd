"""Attractors, traps and end components: where can play be forced to go, or be kept for ever?

The attractor of a set of goal edges is the least set A such that a node is in A when

    some edge of it is a goal or leads into A     (if its owner helps), or
    every edge of it is a goal or leads into A    (if its owner resists).

A maximal trap is the complement of the attractor of the edges that leave. Maximal end components
come from splitting traps into strongly connected components until nothing changes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.scc import components_of
from symgame.native.jit import Runner

OUT = -1  # the target of an edge that leaves the graph
IGNORED = -2  # for `trap_flags`, that of one which neither stays nor leaves
_SMALL = 12  # about the most nodes in a trap that is looked for by a local search

# A subgraph: some nodes, each with the indices of the edges that it may use.
Moves: TypeAlias = Mapping[int, Sequence[int]]
Subgraph: TypeAlias = dict[int, list[int]]


class OwnedGraph:
    """A directed graph on the nodes 0, 1, ..., at each of which an owner picks an edge."""

    def __init__(self, owners: list[int], successors: Sequence[Sequence[int]]) -> None:
        self.owners, self.successors = owners, successors

    def __len__(self) -> int:
        return len(self.owners)

    def all_moves(self) -> dict[int, Sequence[int]]:
        """Return every node with every edge."""
        return {node: range(len(targets)) for node, targets in enumerate(self.successors)}

    def stays(self, node: int, move: int, region: Container[int]) -> bool:
        """Tell whether an edge keeps play in a region."""
        return self.successors[node][move] in region


def attractor(
    graph: OwnedGraph, moves: Moves, against: Container[int], is_goal: Callable[[int, int], bool]
) -> Subgraph:
    """Return the nodes from which play can take a goal edge, whatever the owners `against` do.

    Each comes with the edges that bring a goal strictly nearer.
    """
    incoming: dict[int, list[tuple[int, int]]] = defaultdict(list)
    missing, ready = {}, []
    for node, allowed in moves.items():
        missing[node] = len(allowed) if graph.owners[node] in against else 1
        for move in allowed:
            if is_goal(node, move):
                ready.append((node, move))
            else:
                incoming[graph.successors[node][move]].append((node, move))
    found: Subgraph = {}
    while ready:
        layer: Subgraph = {}
        for node, move in ready:
            if node not in found:
                missing[node] -= 1
                if missing[node] <= 0:
                    layer.setdefault(node, []).append(move)
        found.update(layer)
        ready = [edge for node in layer for edge in incoming.pop(node, ())]
    return found


def forced_out(graph: OwnedGraph, moves: Moves, keepers: Container[int]) -> Subgraph:
    """Return the nodes at which the owners `keepers` cannot keep play within `moves`."""
    return attractor(graph, moves, keepers, lambda node, move: not graph.stays(node, move, moves))


def maximal_trap(graph: OwnedGraph, moves: Moves, keepers: Container[int]) -> Subgraph:
    """Return the largest part of `moves` in which the owners `keepers` can keep play for ever.

    Each node comes with the edges that stay in it.
    """
    kept = moves.keys() - forced_out(graph, moves, keepers).keys()
    return {
        node: [move for move in allowed if graph.stays(node, move, kept)]
        for node, allowed in moves.items()
        if node in kept
    }


def can_stay(successors: Sequence[Sequence[int]], is_chance: Sequence[bool]) -> Container[int]:
    """Return the nodes from which the choosers together can avoid `OUT` for ever."""
    graph = OwnedGraph(list(is_chance), successors)
    return maximal_trap(graph, graph.all_moves(), keepers=(False,))


def trap_flags(
    rank: NDArray[Any],
    starts: NDArray[Any],
    successors: NDArray[Any],
    chooses: NDArray[np.bool_],
    runner: Runner,
) -> NDArray[np.bool_]:
    """Do as `can_stay` does, on compressed sparse rows whose nodes are grouped by their `rank`."""
    bounds = np.flatnonzero(np.diff(rank, prepend=-1, append=-1)).astype(np.int64)
    kept = np.ones(len(rank), np.uint8)
    runner.run(drop_forced_out, bounds, starts, successors, chooses.view(np.uint8), kept)
    return kept > 0


def drop_forced_out(bounds: Any, starts: Any, successors: Any, chooses: Any, kept: Any) -> int:
    """A kernel: clear `kept` where play cannot stay for ever, in each span between `bounds`."""
    for c in range(len(bounds) - 1):
        begin, end, changed, forwards = bounds[c], bounds[c + 1], True, True
        while changed:
            changed = False
            for i in range(begin, end):
                node = i if forwards else begin + end - 1 - i
                if kept[node]:
                    staying = leaving = 0
                    for e in range(starts[node], starts[node + 1]):
                        if successors[e] >= 0 and kept[successors[e]]:
                            staying += 1
                        elif successors[e] != IGNORED:
                            leaving += 1
                    if staying == 0 or (leaving > 0 and not chooses[node]):
                        kept[node], changed = 0, True
            forwards = not forwards
    return 0


def end_components(graph: OwnedGraph, moves: Moves, keepers: Container[int]) -> Iterator[Subgraph]:
    """Yield the maximal end components: the strongly connected traps of the owners `keepers`."""
    pending = [moves]
    while pending:
        trap = maximal_trap(graph, pending.pop(), keepers)
        for part in filter(None, _split_off_small_traps(graph, trap, keepers)):
            nodes = list(part)
            local = {node: i for i, node in enumerate(nodes)}
            successors = [[local[graph.successors[n][move]] for move in part[n]] for n in nodes]
            components = components_of(successors)
            if len(components) == 1:
                yield part
                continue
            for members in reversed(components):
                if len(members) > 1 or members[0] in successors[members[0]]:
                    pending.append({node: part[node] for node in sorted(nodes[i] for i in members)})


def _split_off_small_traps(
    graph: OwnedGraph, trap: Moves, keepers: Container[int]
) -> list[Subgraph]:
    """Return what is left of a trap, and then the small closed sets that were cut out of it.

    An edge into a closed set lies in no end component, and dropping it may close another set.
    A gambler who may stake nothing has one at each purse, and each shows only when the last has
    gone: a search of the whole graph for each would take quadratic time.
    """
    kept = {node: set(allowed) for node, allowed in trap.items()}
    incoming: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for node, allowed in trap.items():
        for move in allowed:
            incoming[graph.successors[node][move]].append((node, move))
    small, suspects = [], list(kept)
    while suspects:
        closure = [suspects.pop()]
        for node in closure:
            if node not in kept or len(kept[node]) + len(closure) > _SMALL:
                break
            closure += {graph.successors[node][move] for move in kept[node]}.difference(closure)
        else:
            small.append({node: sorted(kept.pop(node)) for node in sorted(closure)})
            for gone in closure:
                for node, move in incoming[gone]:
                    if node in kept:
                        kept[node].discard(move)
                        suspects.append(node)
                        if graph.owners[node] not in keepers or not kept[node]:
                            del kept[node]
                            closure.append(node)
    return [{node: sorted(allowed) for node, allowed in kept.items()}, *small]
