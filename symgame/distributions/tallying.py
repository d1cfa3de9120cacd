"""`tally`: a pass over the faces that keeps a weight for each state and each number of dice left.

The method is that of A. J. Liu, "Icepool: Efficient Computation of Dice Pool Probabilities" (2022).
A pool is a graph with a layer for each face. Its edges say how many dice show that face.
"""

from __future__ import annotations

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, TypeAlias

from symgame.distributions.convolution import check_size
from symgame.distributions.distribution import Distribution
from symgame.distributions.mass_function import refuse_tail
from symgame.distributions.outcomes import read_outcome
from symgame.distributions.parts import (
    DECK,
    DICE,
    HANDS,
    PoolPart,
    Ring,
    bits_in,
    in_rank,
    parts_in,
    ranked,
)
from symgame.errors import RulesError, TooLargeError
from symgame.numbers.lookalikes import how_to_freeze, refuse_lookalikes
from symgame.numbers.reading import show

Edge: TypeAlias = tuple[int, Any, Any]  # a count, the next node, and a weight
Layer: TypeAlias = dict[Any, list[Edge]]

# At one face: edges followed, weights held, and bytes of the distinct states.
_MAX_WORK, _MAX_HELD, _MAX_BYTES = 20_000_000, 2_000_000, 50_000_000


def tallied(step: Any, start: Any, things: Sequence[Any], descending: bool) -> Distribution:
    """Return the distribution of the last state."""
    if not callable(step) or not things:
        raise RulesError(
            "tally takes a function, a first state, and then one or more pools.",
            "Write it as in tally(lambda total, face, count: total + face * count, 0, dice(3)).",
        )
    pools = [_parts(thing) for thing in things]
    every = [part for pool in pools for part in pool]
    faces, ring = in_rank(every, descending, as_listed=True), Ring(every)
    check_size(sum(part.size for part in every), bits_in(map(ring.into, every)))
    graphs = [_layers(ranked(map(ring.into, pool), faces), len(faces)) for pool in pools]
    states = _States()
    first = tuple(next(iter(layers[0])) for layers in graphs if layers)
    held: dict[Any, dict[int, Any]] = {first: {states.number(start, "tally starts from"): 1}}
    for face, *layers in zip(faces, *graphs, strict=True):
        held, states = _advance(held, states.listed, step, face, layers)
    (weights,) = held.values()
    found, total = ring.back({states.listed[x]: weight for x, weight in weights.items()})
    return Distribution._ascending(dict(found), total)._flattened()


def _parts(thing: Any) -> list[PoolPart]:
    """A list or a tuple is one pool, of dice and of faces that are already known."""
    things = thing if isinstance(thing, list | tuple) else [thing]
    parts = [part for x in things for part in parts_in(x, "tally")]
    for part in parts:
        refuse_tail(part.source, "tally")
        if part.kind != DICE and len(parts) > 1:
            raise RulesError("A hand of cards is a pool of its own.", "Give it to tally apart.")
    return parts


class _States:
    """Numbers the states that one face leads to."""

    def __init__(self) -> None:
        self.listed: list[Any] = []
        self._numbers: dict[Any, int] = {}
        self._bytes = 0

    def number(self, state: Any, role: str = "The step of tally returned") -> int:
        try:
            number = self._numbers.get(state)
        except TypeError:
            raise RulesError(
                f"{role} {show(state)}, which can change, so it cannot be a state.",
                how_to_freeze(state),
            ) from None
        if number is None:
            read = read_outcome(state)
            number = self._numbers[state] = self._numbers.setdefault(read, len(self.listed))
            if number == len(self.listed):
                self.listed.append(read)
            self._bytes += (size := sys.getsizeof(state) + 100)
            if self._bytes > _MAX_BYTES or size > _MAX_BYTES // 1000:
                raise _swollen(self.listed)
        elif type(state) is not type(self.listed[number]):
            refuse_lookalikes([self.listed[number], state])
        return number


def _swollen(states: Sequence[Any]) -> TooLargeError:
    return TooLargeError(
        f"This tally grows too large: at one face it has {len(states):,} states, "
        f"such as {show(states[-1], 80)}.",
        "Keep in the state only what the result needs, or take fewer dice.",
    )


def _advance(
    held: dict[Any, dict[int, Any]], before: list[Any], step: Any, face: Any, layers: list[Layer]
) -> tuple[dict[Any, dict[int, Any]], _States]:
    """Take one face. `step` is called once for each state and counts that can come together."""
    ways = {nodes: [layer[x] for layer, x in zip(layers, nodes, strict=True)] for nodes in held}
    if sum(math.prod(map(len, ways[x])) * (len(held[x]) + 3) for x in held) > _MAX_WORK:
        raise _swollen(before)
    after: dict[Any, dict[int, Any]] = defaultdict(dict)
    moves: dict[Any, dict[int, int]] = defaultdict(dict)
    states, size = _States(), 0
    number = states.number
    for nodes, weights in held.items():
        pairs = list(weights.items())
        for edges in product(*ways[nodes]):
            counts, targets, factors = zip(*edges)  # noqa: B905 (a keyword slows the loop)
            factor, known, target = math.prod(factors), moves[counts], after[targets]
            for old, weight in pairs:
                if old in known:
                    new = known[old]
                else:
                    new = known[old] = number(step(before[old], face, *counts))
                if new in target:
                    target[new] += weight * factor
                else:
                    target[new] = weight * factor
                    size += 1
            if size > _MAX_HELD:
                raise _swollen(states.listed)
    return after, states


def _layers(parts: Sequence[PoolPart], faces: int) -> list[Layer]:
    """Return a pool's graph, which has one first node and one last."""
    if parts and parts[0].kind == DECK:
        return _explored(parts[0].size, _deal(parts[0], faces), range(faces))
    if parts and parts[0].kind == HANDS:
        return _explored(None, _split(parts[0]), range(faces))
    forwards, backwards = _cells(parts, range(faces)), _cells(parts, range(faces)[::-1])
    if len(forwards[1]) <= len(backwards[1]):
        return _explored(forwards[0], _throw(forwards[1]), range(faces))
    # A d8 that is below 7 is a d6, so such dice merge from the top. Paths weigh the same reversed.
    layers: list[Layer] = []
    for layer in reversed(_explored(backwards[0], _throw(backwards[1]), range(faces)[::-1])):
        layers.append({})
        for node, edges in layer.items():
            for count, target, weight in edges:
                layers[-1].setdefault(target, []).append((count, node, weight))
    return layers


def _explored(first: Any, take: Callable[[Any, int], Iterator[Edge]], ranks: range) -> list[Layer]:
    layers, nodes, size = [], {first: None}, 0
    for rank in ranks:
        layer: Layer = {}
        for node in nodes:
            edges = layer[node] = []
            for edge in take(node, rank):
                edges.append(edge)
                if (size := size + 1) > _MAX_HELD:
                    raise TooLargeError(
                        "This pool is too large for tally.", "Take fewer dice, or fewer kinds."
                    )
        layers.append(layer)
        nodes = {target: None for edges in layer.values() for _, target, _ in edges}
    return layers


def _deal(deck: PoolPart, faces: int) -> Callable[[Any, int], Iterator[Edge]]:
    """A node is the number of cards still to be drawn."""
    later = [0] * faces
    for rank in range(faces - 1, 0, -1):
        later[rank - 1] = later[rank] + deck.weights.get(rank, 0)

    def take(left: int, rank: int) -> Iterator[Edge]:
        copies = deck.weights.get(rank, 0)
        for count in range(max(0, left - later[rank]), min(copies, left) + 1):
            yield count, left - count, math.comb(copies, count)

    return take


def _split(hands: PoolPart) -> Callable[[Any, int], Iterator[Edge]]:
    """A node is what is left of a hand; the first edges pick the hand."""

    def take(left: Any, rank: int) -> Iterator[Edge]:
        for hand, weight in hands.weights.items() if left is None else [(left, 1)]:
            yield (count := hand.count(rank)), hand[count:], weight

    return take


def _cells(parts: Sequence[PoolPart], ranks: range) -> tuple[Any, list[tuple[int, Any, int]]]:
    """Return the first node, and what is left of each die as linked lists that share their ends.

    A cell is a rank, its weight, and the next cell or -1. A node has the dice left at each cell.
    """
    cells: dict[tuple[int, Any, int], int] = {}
    first: dict[int, int] = defaultdict(int)
    for part in parts:
        cell = -1
        for rank in sorted(part.weights, reverse=ranks.step > 0):
            cell = cells.setdefault((rank, part.weights[rank], cell), len(cells))
        first[cell] += part.size
    return tuple(sorted(pair for pair in first.items() if pair[1])), list(cells)


def _throw(cells: list[tuple[int, Any, int]]) -> Callable[[Any, int], Iterator[Edge]]:
    def take(node: Any, rank: int) -> Iterator[Edge]:
        if not node:
            yield 0, (), 1
            return
        (cell, left), (own, weight, following) = node[0], cells[node[0][0]]
        shown = [0] if own != rank else [left] if following < 0 else range(left + 1)
        cell = cell if own != rank else following
        for others, rest, factor in take(node[1:], rank):
            for count in shown:
                target: Any = ((cell, left - count),) if count < left else ()
                if rest:
                    more = dict(rest)
                    more[cell] = more.get(cell, 0) + left - count
                    target = tuple(sorted(pair for pair in more.items() if pair[1]))
                ways = math.comb(left, count) * weight**count * factor
                yield others + count, target, ways

    return take
