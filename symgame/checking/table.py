"""The proof of a table of positions, by plain replay and interval arithmetic in fractions.

If each position's call maps the bounds of its successors strictly inside its own, each player can
secure their end of the bounds: the other only loses by keeping play going. If the errors, carried
back along the moves that may be best, shrink at each position, then any play by those moves ends.
Neither argument holds round a cycle with a factor above 1, or through infinite values.
"""

from __future__ import annotations

import random
from array import array
from collections.abc import Callable, Container, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from symgame.errors import SymgameError
from symgame.models.model import Model, Node
from symgame.numbers.reading import is_symbolic, to_mpq
from symgame.rules.specs import CHANCE, END, HIGH, NodeSpec, require_kind


class TableClaim(NamedTuple):
    """A value and an error in each row, and the moves that are played at each choice."""

    model: Model
    find: Callable[[Node], int | None]
    rows: Any
    stalling: Container[int]  # rows whose bounds and moves are not said to prove themselves
    moves: Callable[[Node], Sequence[int]]


class _Worth(NamedTuple):
    low: Any
    high: Any
    error: Any  # the most that play by the moves which may be best carries back


def check_table(claim: TableClaim, advance: Callable[[], None]) -> bool:
    """Raise if the table is wrong. Return whether it is proved; if not, exact values must tell."""
    walk = _Walk(claim)
    for _ in walk:
        advance()
        if walk.suspects and walk.edges is None:
            break
    else:
        return walk.is_proved()
    walk = _Walk(claim, keep_edges=True)
    for _ in walk:
        advance()
    return walk.is_proved()


def spot_check(claim: TableClaim, positions: int, edges: float = np.inf) -> None:
    """Check the start and other positions of random plays, up to either count; raise if wrong."""
    walk = _Walk(claim)
    for count, position in enumerate(walk, 1):
        if not walk.holds and walk.find(position) not in claim.stalling:
            raise walk.refusal(position, "is not within its bounds")
        if count >= positions or walk.replayed >= edges:
            return


def reached_positions(claim: TableClaim) -> Iterator[Node]:
    """Yield each position that the rules reach."""
    return iter(_Walk(claim))


class _Walk:
    """Checks each position that the rules reach, in the order of random plays."""

    def __init__(self, claim: TableClaim, keep_edges: bool = False) -> None:
        claim.model.forget()
        self._claim = claim
        self.find = lru_cache(100_000)(claim.find)
        self.edges = array("q") if keep_edges else None  # pairs of rows
        self.suspects: list[tuple[int, int]] = []  # the edges that may not be on a cycle
        self.holds = self._all_hold = True  # strictly: at the last position, and at each
        self.replayed = 0
        self._met = np.zeros(len(claim.rows), bool)
        self._pending: list[Node] = []
        self._row, self._is_infinite = 0, False  # of the position that is being checked

    def __iter__(self) -> Iterator[Node]:
        pending, rng = self._pending, random.Random(0)
        self._bounds(self._claim.model.start)
        newest = 0
        while pending:
            pick = rng.randrange(newest if newest < len(pending) else 0, len(pending))
            pending[pick], pending[-1] = pending[-1], pending[pick]
            position = pending.pop()
            newest = len(pending)
            self._check(position)
            yield position

    def refusal(self, node: Node, fault: str) -> SymgameError:
        """Return the error for a proof that fails at a node."""
        return SymgameError(f"The proof fails: {self._claim.model.describe(node)} {fault}.")

    def is_proved(self) -> bool:
        """Tell, after the whole walk, whether the bounds have proved themselves."""
        if not self._met.all():
            raise self.refusal(self._claim.model.start, "never leads to some rows of the table")
        if self.edges is None or not self._all_hold:
            return self._all_hold
        from scipy.sparse import csgraph, csr_matrix

        pairs = np.frombuffer(self.edges, np.int64).reshape(-1, 2).T
        graph = csr_matrix((np.ones(pairs.shape[1], bool), tuple(pairs)), (len(self._met),) * 2)
        component = csgraph.connected_components(graph, connection="strong")[1]
        return all(component[source] != component[target] for source, target in self.suspects)

    def _bounds(self, position: Node) -> tuple[int, _Worth]:
        row = self.find(position)
        if row is None:
            raise self.refusal(position, "is reached by the rules, but is not in the table")
        if not self._met[row]:
            self._met[row] = True
            self._pending.append(position)
        value, error = self._claim.rows[row].tolist()
        if value != value or not 0 <= error < np.inf:
            raise self.refusal(position, "has no bounds")
        if abs(value) == np.inf:
            return row, _Worth(value, value, 0)
        value, error = to_mpq(value), to_mpq(error)
        return row, _Worth(value - error, value + error, error)

    def _check(self, position: Node) -> None:
        self._row, own = self._bounds(position)
        self._is_infinite = type(own.low) is float
        found = self._replay(position)
        if found.high < own.low or own.high < found.low:
            raise self.refusal(position, "is not within its bounds")
        is_inside = own.low < found.low and found.high < own.high and found.error < own.error
        self.holds = self._is_infinite or is_inside
        self._all_hold = self._all_hold and self.holds and self._row not in self._claim.stalling

    def _replay(self, position: Node) -> _Worth:
        """Return what a position's call is worth, given the bounds of those that it leads to."""
        stack = [self._open(position)]
        while True:
            node, spec, affines, targets, worths = stack[-1]
            if len(worths) < len(targets):
                target = targets[len(worths)]
                if len(target) > 2:
                    stack.append(self._open(target))
                else:
                    worths.append(self._follow(affines[len(worths)], target))
                continue
            worth = self._combine(node, spec, worths)
            stack.pop()
            if not stack:
                return worth
            _, _, affines, _, worths = stack[-1]
            worths.append(_apply(affines[len(worths)], worth))

    def _open(self, node: Node) -> tuple[Node, NodeSpec, Any, Any, list[_Worth]]:
        spec = self._claim.model.spec(node)
        require_kind(spec, "verify")
        affines, targets = ((), ()) if spec.kind == END else self._claim.model.expand(node, spec)
        if any(map(is_symbolic, (spec.payoff, *spec.chances, *(x for a in affines for x in a)))):
            raise self.refusal(node, "has a number that is no fraction")
        self.replayed += len(targets)
        return node, spec, affines, targets, []

    def _follow(self, affine: Any, position: Node) -> _Worth:
        row, worth = self._bounds(position)
        if abs(affine[1]) > 1 or (self._is_infinite and type(worth.low) is float):
            self.suspects.append((self._row, row))
        if self.edges is not None:
            self.edges.extend((self._row, row))
        return _apply(affine, worth)

    def _combine(self, node: Node, spec: NodeSpec, worths: list[_Worth]) -> _Worth:
        if spec.kind == END:
            return _Worth(to_mpq(spec.payoff), to_mpq(spec.payoff), 0)
        if spec.kind == CHANCE:
            infinities = {worth.low for worth in worths if type(worth.low) is float}
            if len(infinities) > 1:
                raise self.refusal(node, "has no mean")
            if infinities:
                return _Worth(min(infinities), max(infinities), 0)
            low = high = error = to_mpq(0)
            for chance, worth in zip(map(to_mpq, spec.chances), worths, strict=True):
                low += chance * worth.low
                high += chance * worth.high
                error += chance * worth.error
            return _Worth(low, high, error)
        pick = max if spec.owner == HIGH else min
        low, high = pick(worth.low for worth in worths), pick(worth.high for worth in worths)
        live = [i for i, worth in enumerate(worths) if low <= worth.high and worth.low <= high]
        if self._row not in self._claim.stalling and list(self._claim.moves(node)) != live:
            raise self.refusal(node, "is not played by just the moves that may be best")
        return _Worth(low, high, max(worths[i].error for i in live))


def _apply(affine: Any, worth: _Worth) -> _Worth:
    if affine[0] == 0 and affine[1] == 1:
        return worth
    reward, factor = to_mpq(affine[0]), to_mpq(affine[1])
    if type(worth.low) is float:
        return worth if factor > 0 else _Worth(-worth.low, -worth.low, 0)
    ends = reward + factor * worth.low, reward + factor * worth.high
    return _Worth(min(ends), max(ends), abs(factor) * worth.error)
