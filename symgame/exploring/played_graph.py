"""Exploring given play with compiled rules, into the very arrays that replay would fill.

The machine expands just the calls that play reaches. Their nodes are then numbered breadth first,
a batch at a time, and Python runs only to ask a strategy.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symgame.compiler.comparing import Mismatch
from symgame.compiler.nodes import Index, Nodes, Positions
from symgame.compiler.source import Unsupported
from symgame.compiler.vm import layout as L
from symgame.exploring.calls import NODES, POSITIONS, fits_a_call, grown
from symgame.exploring.compiled_calls import CompiledCalls
from symgame.exploring.compiled_graph import in_order_met
from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Node, changes_seats
from symgame.models.played import Played
from symgame.models.purity import random_state
from symgame.models.replay import RulesNode
from symgame.native.foreign import call_function
from symgame.native.jit import Runner
from symgame.rules.specs import NodeSpec
from symgame.runtime import memory
from symgame.runtime.options import EDGES_PER_STATE
from symgame.runtime.progress import Progress

_BATCH = 4096  # nodes
_WEIGHED = 200_000  # edges between two looks at the memory
_BYTES = 200  # that a node will need as it is solved
# Replay is faster if batches have fewer nodes than this, or calls so many edges for one played.
_NARROW, _UNPLAYED = 12, 12
_PATIENCE, _FREE_EDGES = 200, 100_000  # batches and edges before either is judged

# Entries of `_Kept.at`, and why `keep_calls` returns.
DONE, LOADED, KEPT_NODES, KEPT_EDGES = range(4)
FINISHED, NEEDS_CALL, NEEDS_ROOM = range(3)


class _StoredCalls(NamedTuple):
    """Calls, one after another. A target is a position's number, or `~n` for the node n here."""

    at: Any
    spec: Any
    first: Any  # edge of each node
    target: Any
    affine: Any


def keep_calls(positions: Any, roots: Any, kept: Any, call: Any, address: int, context: int) -> int:
    """A kernel: append the calls of some positions, and set `roots` to their first nodes."""
    at, spec, first, target, affine = kept
    counts, specs, indptr, indices, affines = call
    while at[DONE] < len(positions):
        if not at[LOADED] and call_function(address, context, positions[at[DONE]]):
            return NEEDS_CALL
        at[LOADED] = 1
        nodes, base, top = counts[NODES], at[KEPT_NODES], at[KEPT_EDGES]
        if base + nodes > len(spec) or top + indptr[nodes] > len(target):
            return NEEDS_ROOM
        for node in range(nodes):
            spec[base + node], first[base + node] = specs[node], top + indptr[node]
        for edge in range(indptr[nodes]):
            to = indices[edge]
            target[top + edge], affine[top + edge] = to if to >= 0 else to - base, affines[edge]
        roots[at[DONE]] = base + nodes - 1
        at[KEPT_NODES], at[KEPT_EDGES] = base + nodes, top + indptr[nodes]
        at[DONE], at[LOADED] = at[DONE] + 1, 0
    return FINISHED


def _with_room(array: NDArray[Any], length: int) -> NDArray[Any]:
    return array if length <= len(array) else grown(array, 2 * length, len(array))


@contextmanager
def _faults_left_to_replay() -> Iterator[None]:
    """Run the user's code. If play does meet a fault of it, replay tells where and how."""
    try:
        yield
    except (Mismatch, MemoryError):
        raise
    except Exception as error:
        raise Unsupported(f"raises {type(error).__name__}") from error


def explore_given(model: Played, source: CompiledCalls, limit: int, bar: Progress) -> SparseGame:
    """Return the game, or raise if replay must do it. Past `limit`, some nodes have no spec."""
    search, generators, machine = _Search(model, source), random_state(), source.machine
    batches = weighed = 0
    while search.done < search.count <= limit and search.edges <= EDGES_PER_STATE * limit:
        bar.advance(search.advance())
        batches, kept = batches + 1, search.kept.at[KEPT_EDGES]
        if batches > _PATIENCE + search.done // _NARROW:
            raise Unsupported("is played along a narrow way")
        if kept > _FREE_EDGES + _UNPLAYED * search.edges:
            raise Unsupported("has calls of which little is played")
        if machine.memory.vm[L.HAS_LOOKALIKES]:  # the first may follow a move that is not made
            raise Unsupported("spells one position in two ways")
        if kept + search.edges > weighed + _WEIGHED:
            weighed = kept + search.edges
            memory.require(_BYTES * search.count, f"{search.count:,} nodes")
    if machine.vetting.has_changed() or random_state() != generators:
        raise Unsupported("changes a global, or has a strategy that draws random numbers")
    return search.game()


class _Search:
    """A position and a seat are one key: twice the position's number, plus 1 for the other seat."""

    def __init__(self, model: Played, source: CompiledCalls) -> None:
        self._model, self._source, self._runner = model, source, Runner()
        columns = (np.zeros(1024, kind) for kind in (np.int32, np.int64, np.int32, np.int32))
        self.kept = _StoredCalls(np.zeros(4, np.int64), *columns)
        self.count, self.done, self.edges = 1, 0, 0  # nodes met, nodes with edges, and those edges
        self._numbers = np.array([1, 0], np.int32)  # by key, 1 + the number of its node, or 0
        self._origins = np.array([[0, -1, 0]], np.int32)  # as `Nodes` has them
        self._twin = np.zeros(1, np.int32)  # of a node inside a call, its index in `kept`
        self._is_turned = np.zeros(1, bool)  # whether a node is faced from the other seat
        self._spec, self._indptr = np.zeros(1, np.int32), np.zeros(2, np.int64)
        self._indices: list[NDArray[np.int32]] = []
        self._affine: list[NDArray[np.int32]] = []
        # All specs, offered or played. For each, where `moves` lists those that it keeps.
        self._specs: dict[NodeSpec, int] = {}
        self._offers: list[NodeSpec] = []
        self._starts, self._moves = [0], list[int]()
        self._own: list[int] = []  # of each of the source's specs, its index here
        self._is_given: list[tuple[bool, bool]] = []  # whether a strategy makes it, by seat
        self._turns: list[bool] = []  # of each of the source's affine maps
        self._arrays: dict[str, NDArray[Any]] = {}
        self._audit_at = 0  # the next node whose answer is asked for again

    def _number(self, spec: NodeSpec) -> int:
        if spec not in self._specs:
            self._specs[spec] = len(self._offers)
            self._offers.append(spec)
            self._moves += self._model.moves_of(spec)
            self._starts.append(len(self._moves))
        return self._specs[spec]

    def _read_source(self) -> None:
        source, model = self._source, self._model
        for spec in source.specs[len(self._own) :]:
            if not fits_a_call(spec):
                raise Unsupported("has a node that does not fit a call")
            self._own.append(self._number(spec))
            self._is_given.append((model.is_given(spec, 1), model.is_given(spec, -1)))
        for _, factor in source.affines[len(self._turns) :]:
            self._turns.append(model.is_seated and changes_seats(factor))

    def _array(self, name: str, kind: type) -> NDArray[Any]:
        """Return one of the lists that only grow, as an array."""
        items, made = getattr(self, name), self._arrays.get(name)
        if made is None or len(made) < len(items):
            new: NDArray[Any] = np.array(items[0 if made is None else len(made) :], kind)
            made = self._arrays[name] = new if made is None else np.concatenate([made, new])
        return made

    def _roots(self, positions: NDArray[np.int32]) -> NDArray[np.int32]:
        """Keep the calls of some positions, and return where each begins in `kept`."""
        source, at, roots = self._source, self.kept.at, np.zeros(len(positions), np.int32)
        at[DONE] = 0
        while why := self._runner.run(
            keep_calls, positions, roots, self.kept, source.buffer, *source.native
        ):
            if why == NEEDS_ROOM:
                nodes = source.buffer.counts[NODES]
                ends = at[KEPT_NODES] + nodes, at[KEPT_EDGES] + source.buffer.indptr[nodes]
                lengths = np.repeat(ends, 2).tolist()
                self.kept = _StoredCalls(at, *map(_with_room, self.kept[1:], lengths))
                continue
            with _faults_left_to_replay():  # a call may fail only after a move that is not made
                source.expand(int(positions[at[DONE]]))
            at[LOADED] = 1
            if source.native == (0, 0):
                raise Unsupported("has too many calls that only replay can run")
        self._numbers = _with_room(self._numbers, 2 * source.buffer.counts[POSITIONS])
        self._read_source()
        return roots

    def advance(self) -> int:
        """Find the edges of the next nodes, and return how many of those there were."""
        low, high = self.done, min(self.count, self.done + _BATCH)
        twin, origins = self._twin[low:high], self._origins[low:high]
        is_position, is_turned = origins[:, L.PARENT] < 0, self._is_turned[low:high]
        twin[is_position] = self._roots(origins[is_position, 0])
        offered = self.kept.spec[twin]
        self._spec = _with_room(self._spec, high)
        spec = self._spec[low:high]
        spec[:] = self._array("_own", np.int32)[offered]
        asked = np.flatnonzero(self._array("_is_given", bool)[offered, is_turned.astype(np.int8)])
        if len(asked):
            with _faults_left_to_replay():
                spec[asked] = self._ask(low + asked)

        starts = self._array("_starts", np.int64)
        widths = starts[spec + 1] - starts[spec]
        ends = np.cumsum(widths, dtype=np.int64)
        parent = np.repeat(np.arange(high - low, dtype=np.int64), widths)
        move = np.arange(len(parent), dtype=np.int64) - (ends - widths)[parent]
        edges = self.kept.first[twin][parent]
        edges += self._array("_moves", np.int64)[starts[spec][parent] + move]
        self._add(low + parent, move, self.kept.target[edges], self.kept.affine[edges])
        self._indptr = _with_room(self._indptr, high + 1)
        self._indptr[low + 1 : high + 1] = self.edges + ends
        self.done, self.edges = high, self.edges + len(edges)
        return high - low

    def _ask(self, numbers: NDArray[np.int64]) -> list[int]:
        """Return the specs that strategies make of some choices."""
        model, offers, origins, firsts = self._model, self._offers, self._origins, numbers.copy()
        while (is_inner := origins[firsts, L.PARENT] >= 0).any():
            firsts[is_inner] = origins[firsts[is_inner], L.PARENT]
        columns = numbers, firsts, self._is_turned[numbers], self._spec[numbers]
        positions, found = self._source.machine.nodes(origins[firsts, 0]), []
        for node, number, first, is_turned, spec in zip(
            positions, *(column.tolist() for column in columns), strict=True
        ):
            node = node if number == first else self._within(node, number)
            node = (node, -1 if is_turned else 1) if model.is_seated else node
            found.append(self._number(model.applied(node, offers[spec])))
            if model.is_abandoned:
                raise Unsupported("has a strategy that asks who is playing")
            if number >= self._audit_at:
                self._audit_at = number + min(number, _BATCH // 2)
                model.audit(node, ())
                if model.spec(node) is not offers[found[-1]]:
                    raise Unsupported("has a strategy that answers differently when asked again")
        return found

    def _within(self, position: RulesNode, number: int) -> RulesNode:
        """Return a node that lies inside the call of a position."""
        way, node, offers = [], position, self._offers
        while (origin := self._origins[number].tolist())[L.PARENT] >= 0:
            way.append(origin)
            number = origin[L.PARENT]
        for own, parent, move in reversed(way):
            node = self._source.model.child(node, offers[self._spec[parent]], move, offers[own])
        return node

    def _add(
        self, parent: NDArray[Any], move: NDArray[Any], target: NDArray[Any], affine: NDArray[Any]
    ) -> None:
        """Append some edges, and number their targets. Each edge within a call has a new one."""
        is_turned = self._is_turned[parent] ^ self._array("_turns", bool)[affine]
        leaving = np.flatnonzero(target >= 0)
        keys = 2 * target[leaving].astype(np.int64) + is_turned[leaving]
        unmet = np.flatnonzero(self._numbers[keys] == 0)
        firsts = unmet[np.unique(keys[unmet], return_index=True)[1]]
        is_new = target < 0
        is_new[leaving[firsts]] = True
        indices = (self.count - 1 + np.cumsum(is_new, dtype=np.int64)).astype(np.int32)
        self._numbers[keys[firsts]] = indices[leaving[firsts]] + 1
        indices[leaving] = self._numbers[keys] - 1
        self._indices.append(indices)
        self._affine.append(affine)

        target, count = target[is_new], self.count + int(is_new.sum())
        self._origins, self._twin, self._is_turned = (
            _with_room(column, count) for column in (self._origins, self._twin, self._is_turned)
        )
        new, is_inner, twin = slice(self.count, count), target < 0, np.maximum(~target, 0)
        own = self._array("_own", np.int32)[self.kept.spec[twin]]
        self._origins[new, 0] = np.where(is_inner, own, target)
        self._origins[new, L.PARENT] = np.where(is_inner, parent[is_new], -1)
        self._origins[new, 2] = move[is_new]
        self._twin[new], self._is_turned[new], self.count = twin, is_turned[is_new], count

    def game(self) -> SparseGame:
        """Return what has been found."""
        indices, source = np.concatenate(self._indices), self._source
        specs, spec = in_order_met(self._offers, self._spec[: self.done], [])
        affines, affine = in_order_met(
            source.affines, np.concatenate(self._affine), [*source.affines[:1]]
        )
        origins, indptr = self._origins[: self.count], self._indptr[: self.done + 1]
        plain = Nodes(Positions(source.machine), self._offers, origins, indptr, indices, self._spec)
        nodes = _SeatedNodes(plain, self._is_turned) if self._model.is_seated else plain
        numbers = self._numbers[: len(self._numbers) // 2 * 2].reshape(-1, 2).T - 1
        by_seat = [Index(plain, each) for each in numbers]
        index = _SeatedIndex(nodes, *by_seat) if self._model.is_seated else by_seat[0]
        columns = spec, indptr, indices, affine
        return SparseGame(self._model, nodes, index, specs, affines, *columns)


@dataclass(frozen=True, eq=False, repr=False)
class _SeatedNodes(Sequence[Node]):
    plain: Nodes
    is_turned: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.plain)

    def __getitem__(self, number: Any) -> Any:
        number = range(len(self))[number]
        if isinstance(number, range):
            return [self[each] for each in number]
        return self.plain[number], -1 if self.is_turned[number] else 1

    def __iter__(self) -> Iterator[Node]:
        return zip(self.plain, np.where(self.is_turned, -1, 1).tolist(), strict=False)


@dataclass(frozen=True, eq=False, repr=False)
class _SeatedIndex(Mapping[Any, int]):
    nodes: Sequence[Node]
    first: Index
    other: Index

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)

    def __getitem__(self, node: tuple[RulesNode, int]) -> int:
        return (self.first if node[1] > 0 else self.other)[node[0]]
