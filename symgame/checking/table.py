"""The proof of a table of positions, by plain replay and interval arithmetic.

If each position's call maps the bounds of its successors strictly inside its own, each player can
secure their end of the bounds: the other only loses by keeping play going. If the errors, carried
back along the moves that may be best, shrink at each position, then any play by those moves ends.
Neither argument holds round a cycle with a factor above 1, or through infinite values.

A call is tried in floats, with a bound on their rounding. If that settles nothing, fractions do.
"""

from __future__ import annotations

import math
import random
from array import array
from collections.abc import Callable, Container, Iterator, Sequence
from functools import lru_cache
from operator import mul
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from symgame.checking.exact import fails
from symgame.exploring.calls import Call
from symgame.models.model import Model, Node, Unfolded
from symgame.numbers.reading import is_symbolic, to_float, to_mpq
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHANCE, END, HIGH, NodeSpec, require_kind

_ROUNDING = 2.0**-53  # the most that one operation in floats is off, relative to its result
_ROOM, _UNDERFLOW = 1 + 2.0**-30, 1e-305  # for the rounding of the radii themselves
_LARGEST = 1e150  # past this, a product may overflow; below its inverse, underflow
_REMEMBERED, _BATCH = 200_000, 32  # positions

_Moves: TypeAlias = dict[int, list[int]]  # those that may be best, by the index of a call's node


class TableClaim(NamedTuple):
    """A value and an error in each row, and the moves that are played in a call, given the rows."""

    model: Model
    find: Callable[[Node], int | None]
    rows: Any
    stalling: Container[int]  # rows whose bounds and moves are not said to prove themselves
    moves: Callable[[Call, Callable[[int], Sequence[float]]], _Moves]


class _Range(NamedTuple):
    low: Any
    high: Any
    error: Any  # the most that play by the moves which may be best carries back


def check_table(claim: TableClaim, advance: Callable[[], None]) -> bool:
    """Raise if the table is wrong. Return whether it is proved; if not, exact values must tell."""
    walk = _TableWalk(claim)
    for _ in walk:
        advance()
        if walk.suspects and walk.edges is None:
            break
    else:
        return walk.is_proved()
    walk = _TableWalk(claim, keep_edges=True)
    for _ in walk:
        advance()
    return walk.is_proved()


def spot_check(claim: TableClaim, positions: int, edges: float = np.inf) -> None:
    """Check the start and other positions of random plays, up to either count; raise if wrong."""
    walk = _TableWalk(claim, batch=1)
    for count, position in enumerate(walk, 1):
        if not walk.holds and walk.row not in claim.stalling:
            raise fails(claim.model, position, "is not within its bounds")
        if count >= positions or walk.replayed >= edges:
            return


def reached_positions(claim: TableClaim) -> Iterator[Node]:
    """Yield each position that the rules reach."""
    return iter(_TableWalk(claim))


class _TableWalk:
    """Checks each position that the rules reach, a batch at a time, as random plays do."""

    def __init__(self, claim: TableClaim, keep_edges: bool = False, batch: int = _BATCH) -> None:
        claim.model.forget()
        self._claim, self._model, self._batch = claim, claim.model, batch
        self._rows: dict[Node, int] = {}  # of positions that have been met lately
        self._table = np.ascontiguousarray(claim.rows, float).reshape(-1).data
        self.edges = array("q") if keep_edges else None  # pairs of rows
        self.suspects: list[tuple[int, int]] = []  # the edges that may not be on a cycle
        self.holds = self._all_hold = True  # strictly: at the last position, and at each
        self.replayed = 0
        self._met = bytearray(len(claim.rows))
        self._pending: list[tuple[Node, int]] = []
        self.row = 0  # of the position that is being checked

    def __iter__(self) -> Iterator[Node]:
        pending, rng = self._pending, random.Random(0)
        self._meet(self._model.start)
        newest = 0
        while pending:
            first = newest if newest < len(pending) else 0
            pick = first + int(rng.random() * (len(pending) - first))
            pending[pick], pending[-1] = pending[-1], pending[pick]
            batch, pending[-self._batch :] = pending[-self._batch :], []
            newest = len(pending)
            known = self._model.unfold([position for position, _ in batch])
            for position, self.row in batch:
                self._check(position, known)
                yield position

    def is_proved(self) -> bool:
        """Tell, after the whole walk, whether the bounds have proved themselves."""
        if 0 in self._met:
            raise fails(self._model, self._model.start, "never leads to some rows of the table")
        if self.edges is None or not self._all_hold:
            return self._all_hold
        from scipy.sparse import csgraph, csr_matrix

        pairs = np.frombuffer(self.edges, np.int64).reshape(-1, 2).T
        graph = csr_matrix((np.ones(pairs.shape[1], bool), tuple(pairs)), (len(self._met),) * 2)
        component = csgraph.connected_components(graph, connection="strong")[1]
        return all(component[source] != component[target] for source, target in self.suspects)

    def _meet(self, position: Node) -> int:
        """Return the row of a position that the rules reach, which waits its turn if it is new."""
        row = self._claim.find(position)
        if row is None:
            raise fails(self._model, position, "is reached by the rules, but is not in the table")
        if not self._met[row]:
            self._met[row] = True
            self._pending.append((position, row))
            value, error = self._bounds(row)
            if value != value or not 0 <= error < math.inf:
                raise fails(self._model, position, "has no bounds")
        if len(self._rows) > _REMEMBERED:
            self._rows.clear()
        self._rows[position] = row
        return row

    def _bounds(self, row: int) -> tuple[float, float]:
        return self._table[2 * row], self._table[2 * row + 1]

    def _worth(self, row: int) -> _Range:
        value, error = map(to_mpq, self._bounds(row))
        if type(value) is float:
            return _Range(value, value, 0)
        return _Range(value - error, value + error, error)

    def _check(self, position: Node, known: Unfolded) -> None:
        call, nodes = self._replay(position, known)
        self.holds = True
        if (moves := self._in_floats(call)) is None or self.edges is not None:
            moves = self._in_fractions(call, nodes)
        if self.row in self._claim.stalling:
            self._all_hold = False
            return
        self._all_hold = self._all_hold and self.holds
        if moves and (played := self._claim.moves(call, self._bounds)) != moves:
            node = nodes[min(n for n in moves | played if moves.get(n) != played.get(n))]
            raise fails(self._model, node, "is not played by just the moves that may be best")

    def _replay(self, position: Node, known: Unfolded) -> tuple[Call, list[Node]]:
        """Return a position's call, which leads to rows, and its nodes."""
        model, call, nodes = self._model, Call([], [], []), [position]
        for node in nodes:  # which grows meanwhile
            spec, affines, children = known.get(node) or (model.spec(node), (), ())
            if _chances(spec) is None:
                raise fails(self._model, node, "has a number that is no fraction")
            if spec.labels and not children:
                affines, children = model.expand(node, spec)
            targets: list[Any] = [*map(self._rows.get, children)]
            for move, child in enumerate(children) if None in targets else ():
                if targets[move] is not None:
                    continue
                if not model.seen(child):
                    targets[move] = self._meet(child)
                elif affines[move] == IDENTITY:
                    targets[move] = ~len(nodes)
                    nodes.append(child)
                else:
                    raise fails(self._model, node, "has a reward or a factor within its call")
            self.replayed += len(targets)
            call.add(spec, affines, targets)
        return call, nodes

    def _in_floats(self, call: Call) -> _Moves | None:
        """Return the one best move at each choice, if floats show that and all else to be proved.

        Each node gets a centre, and a radius round it that holds all of its interval.
        """
        (specs, affines, targets), table, moves = call, self._table, {}
        node = len(specs)
        centres, radii = [0.0] * node, [0.0] * node
        while node:
            node -= 1
            spec, maps, worths, spreads = specs[node], iter(affines[node]), [], []
            for to in targets[node]:
                affine = next(maps)
                if to < 0:
                    worth, spread = centres[~to], radii[~to]
                else:
                    worth, spread = table[2 * to], table[2 * to + 1]
                    if affine is not IDENTITY:
                        reward, factor, rounds = _affine(affine)
                        after = factor * worth
                        worth = reward + after
                        size = abs(reward) + 2 * abs(after) if rounds else 0.0
                        spread = abs(factor) * spread + _ROUNDING * (abs(worth) + size)
                if not -_LARGEST < worth < _LARGEST:
                    return None
                worths.append(worth)
                spreads.append(spread)
            if spec.kind == CHANCE:
                chances: Any = _chances(spec)
                terms = [*map(mul, chances, worths)]
                centre = math.fsum(terms)
                rounding = _ROUNDING * (2 * sum(map(abs, terms)) + abs(centre))
                radius = sum(map(mul, chances, spreads)) + rounding
            elif spec.kind == END:
                centre = to_float(spec.payoff)
                radius = _ROUNDING * abs(centre)
            else:
                centre = max(worths) if spec.owner == HIGH else min(worths)
                moves[node] = [best := worths.index(centre)]
                radius = spreads[best]
                for move, worth in enumerate(worths):
                    reach = (radius + spreads[move]) * _ROOM + _UNDERFLOW
                    if move != best and abs(centre - worth) <= reach:
                        return None
            centres[node], radii[node] = centre, radius * _ROOM + _UNDERFLOW
        value, error = table[2 * self.row], table[2 * self.row + 1]
        return moves if (abs(centres[0] - value) + radii[0]) * _ROOM < error else None

    def _in_fractions(self, call: Call, nodes: list[Node]) -> _Moves:
        """Set `holds`, note the edges that are suspect, and return the moves that may be best."""
        own, found, moves = self._worth(self.row), dict[int, _Range](), dict[int, list[int]]()
        is_infinite = type(own.low) is float
        for index in reversed(range(len(nodes))):
            worths = []
            for affine, to in zip(call.affines[index], call.targets[index], strict=True):
                if to < 0:
                    worths.append(found[~to])
                    continue
                if any(map(is_symbolic, affine)):
                    raise fails(self._model, nodes[index], "has a number that is no fraction")
                worths.append(_apply(affine, self._worth(to)))
                if not -1 <= affine[1] <= 1 or (is_infinite and type(worths[-1].low) is float):
                    self.suspects.append((self.row, to))
                if self.edges is not None:
                    self.edges.extend((self.row, to))
            found[index], live = self._combine(nodes[index], call.specs[index], worths)
            moves |= {index: live} if live else {}
        low, high, error = found[0]
        if high < own.low or own.high < low:
            raise fails(self._model, nodes[0], "is not within its bounds")
        self.holds = is_infinite or (own.low < low and high < own.high and error < own.error)
        return moves

    def _combine(
        self, node: Node, spec: NodeSpec, worths: list[_Range]
    ) -> tuple[_Range, list[int]]:
        """Return what a node is worth, and at a choice the moves that may be best."""
        if spec.kind == END:
            return _Range(to_mpq(spec.payoff), to_mpq(spec.payoff), 0), []
        if spec.kind == CHANCE:
            infinities = {worth.low for worth in worths if type(worth.low) is float}
            if len(infinities) > 1:
                raise fails(self._model, node, "has no mean")
            if infinities:
                return _Range(min(infinities), max(infinities), 0), []
            chances = list(map(to_mpq, spec.chances))
            return _Range(*(sum(map(mul, chances, x)) for x in zip(*worths, strict=True))), []
        pick = max if spec.owner == HIGH else min
        low, high = pick(worth.low for worth in worths), pick(worth.high for worth in worths)
        live = [i for i, worth in enumerate(worths) if low <= worth.high and worth.low <= high]
        return _Range(low, high, max(worths[i].error for i in live)), live


def _float(number: Any) -> float:
    """Return a float that is off by one rounding at most, or else `nan`, which proves nothing."""
    is_usual = not is_symbolic(number) and (number == 0 or 1 / _LARGEST < abs(number) < _LARGEST)
    return to_float(number) if is_usual else math.nan


@lru_cache(4096)
def _chances(spec: NodeSpec) -> list[float] | None:
    """Return a node's chances as floats, unless it has a symbol."""
    require_kind(spec, "verify")
    has_symbol = any(map(is_symbolic, (spec.payoff, *spec.chances)))
    return None if has_symbol else list(map(_float, spec.chances))


@lru_cache(4096)
def _affine(affine: AffineMap) -> tuple[float, float, bool]:
    """Return a reward and a factor, and whether they or the product round. Growth is suspect."""
    reward, factor = map(_float, affine)
    is_exact = reward == affine[0] and affine[1] in (1, -1)
    return reward, factor if abs(factor) <= 1 and -1 <= affine[1] <= 1 else math.nan, not is_exact


def _apply(affine: Any, worth: _Range) -> _Range:
    if affine[0] == 0 and affine[1] == 1:
        return worth
    reward, factor = to_mpq(affine[0]), to_mpq(affine[1])
    if type(worth.low) is float:
        return worth if factor > 0 else _Range(-worth.low, -worth.low, 0)
    ends = reward + factor * worth.low, reward + factor * worth.high
    return _Range(min(ends), max(ends), abs(factor) * worth.error)
