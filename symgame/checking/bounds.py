"""The proof that float bounds hold, and that the moves which they rule out are worse.

Like `exact`, it shares no code with the solvers. If, at every node of a component, the bounds
of the successors give bounds strictly inside the node's own, then each player can secure their
end of the bounds: the other only loses by keeping play going. If the moves that are left lead to
ever narrower bounds within the component, then any play by them leaves it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symgame.checking.exact import Claim, Rough, refusal
from symgame.exploring.sparse_game import SparseGame
from symgame.numbers.reading import to_float, to_mpq
from symgame.rules.specs import CHOICE, END, NATURE, WITH_SUMS

_ULP = 2.0**-52
_UNDERFLOW = 1e-305
_CHUNK = 4_000  # nodes, whose edges' columns then stay in the processor's cache


class Bounds(NamedTuple):
    """What is claimed of each node, and in `live` of each edge."""

    low: NDArray[np.float64]
    high: NDArray[np.float64]
    rank: NDArray[np.int32]  # never rises along an edge
    solved: NDArray[np.bool_]  # whose bounds rest on an exact value instead
    live: NDArray[np.uint8]  # 0 for a move that is ruled out


def check_bounds(game: SparseGame, bounds: Bounds) -> None:
    """Prove the bounds, given those of the `solved` nodes, or raise `SymgameError`."""
    low, high, rank, solved, _ = bounds
    game.require_kinds("verify", WITH_SUMS)
    inner = game.kind != END
    mixed = np.isin(rank, rank[solved & inner]) & ~solved & inner
    _require(game, np.arange(len(game), dtype=np.int64), ~mixed, "shares a loop with exact values")
    ends = np.flatnonzero(~inner)
    payoffs = np.array([to_float(spec.payoff) for spec in game.specs], float)[game.spec[ends]]
    least, most = low[ends], high[ends]
    unknown = np.isnan(least) & np.isnan(most)
    inside = (least < payoffs) & (payoffs < most) | np.isinf(least) & (least == payoffs)
    _require(game, ends, inside & (least <= most) | unknown, "pays otherwise")
    tables = _Tables(game)
    nodes = np.flatnonzero(inner)
    with np.errstate(all="ignore"):
        for begin in range(0, len(nodes), _CHUNK):
            _check_nodes(game, bounds, tables, nodes[begin : begin + _CHUNK])


class _Tables:
    def __init__(self, game: SparseGame) -> None:
        self.reward = _floats(reward for reward, _ in game.affines)
        self.factor = _floats(factor for _, factor in game.affines)
        self.grows = np.array([not -1 <= factor <= 1 for _, factor in game.affines], bool)
        rows = [spec.chances or (1,) * len(spec.labels) for spec in game.specs]
        self.chance = _floats(chance for row in rows for chance in row)
        self.row = np.cumsum([0, *map(len, rows)], dtype=np.int64)


def _floats(numbers: Iterable[Any]) -> NDArray[np.float64]:
    """Return floats good to half a unit in the last place, or else `nan`, which proves nothing."""
    return np.array(
        [to_float(x) if x == 0 or abs(x) > 1e-200 else math.nan for x in numbers], float
    )


class _Backup:
    """Interval arithmetic on the edges of some nodes. Side -1 is the lower bound, 1 the upper."""

    def __init__(
        self, game: SparseGame, bounds: Bounds, tables: _Tables, nodes: NDArray[Any]
    ) -> None:
        self.edges, self.owner = edges, owner = game.edges_of(nodes)
        starts = np.searchsorted(owner, np.arange(len(nodes), dtype=np.int64))
        self.source, self.target = source, target = nodes[owner], game.indices[edges]
        reward, factor = tables.reward[game.affine[edges]], tables.factor[game.affine[edges]]
        chance = tables.chance[tables.row[game.spec[source]] + edges - game.indptr[source]]
        sign, width = game.owner[nodes], np.diff(starts, append=len(edges))
        self.sign, self.factor = sign[owner], factor
        worths, self.results = {}, {}
        for side in (-1, 1):
            after = factor * np.where(factor * side > 0, bounds.high[target], bounds.low[target])
            rounding = 3 * _ULP * (abs(reward) + abs(after)) + _UNDERFLOW
            worth = worths[side] = reward + after + np.where(np.isinf(after), 0, side * rounding)
            size = np.add.reduceat(abs(chance * worth), starts)
            mean = np.add.reduceat(chance * worth, starts)
            mean += side * ((width + 2) * _ULP * size + _UNDERFLOW)
            picked = sign * np.maximum.reduceat(self.sign * worth, starts)
            self.results[side] = np.where(sign == NATURE, mean, picked)
        # By how much the best that a move can be worth is below what its chooser is sure of.
        self.shortfall = np.where(
            self.sign > 0, self.results[-1][owner] - worths[1], worths[-1] - self.results[1][owner]
        )
        sizes = abs(reward) + abs(factor) * (abs(bounds.low[target]) + abs(bounds.high[target]))
        self.size = np.maximum.reduceat(np.where(np.isfinite(sizes), sizes, 0), starts)[owner]


def _check_nodes(game: SparseGame, bounds: Bounds, tables: _Tables, nodes: NDArray[Any]) -> None:
    low, high, rank, solved, live = bounds
    backup = _Backup(game, bounds, tables, nodes)
    source, target, is_live = backup.source, backup.target, live[backup.edges] > 0
    drop = rank[source] - rank[target]
    grows = tables.grows[game.affine[backup.edges]]
    _require(game, source, drop >= grows, "is out of order, or grows in a loop")
    inside = (low[nodes] < backup.results[-1]) & (backup.results[1] < high[nodes])
    _require(game, nodes, inside | solved[nodes], "is not within its bounds")
    may_drop = (backup.shortfall > 0) & (backup.sign != NATURE)
    _require(game, source, is_live | may_drop, "rules out a move that may be best")
    after = abs(backup.factor) * (high[target] - low[target]) * (1 + 4 * _ULP)
    narrows = (after < high[source] - low[source]) | (drop > 0) | solved[source]
    _require(game, source, narrows | ~is_live | (backup.sign == NATURE), "may be stalled")


def check_moves(game: SparseGame, bounds: Bounds, strategy: Callable[[int], Sequence[int]]) -> None:
    """Prove that no live move is provably worse, and that the strategy plays only live ones."""
    choices = np.flatnonzero(game.kind == CHOICE)
    tables, first, live = _Tables(game), game.indptr.data, bounds.live.data
    for begin in range(0, len(choices), _CHUNK):
        with np.errstate(all="ignore"):
            backup = _Backup(game, bounds, tables, choices[begin : begin + _CHUNK])
        # Whoever ruled moves out had rounding of their own to allow for.
        worse = backup.shortfall > 128 * _ULP * backup.size + 1e-290
        holds = ~worse | (bounds.live[backup.edges] == 0)
        _require(game, backup.source, holds, "counts a move as best that the bounds prove worse")
    for node in choices.tolist():
        moves, edges = strategy(node), live[first[node] : first[node + 1]]
        if not moves or not all(0 <= move < len(edges) and edges[move] for move in moves):
            raise refusal(game, node, "is not played by a best move")
        if len(set(moves)) < len(moves):
            raise refusal(game, node, "has a strategy that lists a move twice")


def _require(game: SparseGame, nodes: NDArray[Any], holds: NDArray[Any], otherwise: str) -> None:
    if not holds.all():
        raise refusal(game, int(nodes[np.argmin(holds)]), otherwise)


def within_bounds(
    game: SparseGame,
    claims: Iterable[Claim],
    bounds: Bounds,
    strategy: Callable[[int], Sequence[int]] | None = None,
) -> Iterator[Claim]:
    """Pass on exact claims, refusing bounds that they contradict or that they leave unproved.

    A float solution's `strategy` is added to them, so that it too is proved not to stall.
    """

    def secures(node: int, seat: int) -> Any:
        return seat * to_mpq(float((bounds.low if seat > 0 else bounds.high)[node]))

    unproved = bounds.solved.copy()
    for claim in claims:
        for node, value in claim.values.items():
            if not unproved[node]:
                continue
            low, high = float(bounds.low[node]), float(bounds.high[node])
            if math.isinf(low) or type(value) is float:
                holds = low == value == high
            else:  # `nan` claims nothing
                scaled = (to_mpq(bound) * claim.scale for bound in (low, high))
                unknown = math.isnan(low) and math.isnan(high)
                holds = unknown or next(scaled) <= value <= next(scaled)
            live = bounds.live[game.indptr[node] :]
            if not holds or not all(live[place] for place in claim.best.get(node, ())):
                raise refusal(game, node, "is not within its bounds")
            unproved[node] = False
        if strategy is not None:
            claim = claim._replace(rough=Rough({n: strategy(n) for n in claim.best}, secures))
        yield claim
    _require(game, np.arange(len(game), dtype=np.int64), ~unproved, "has no exact value")
