"""The extreme Nash equilibria of a bimatrix game, in integers; it may be degenerate.

A mix x of the rows has a slack for each column: how much less it pays the column player than a
best reply does. The pairs (x, slacks) are a cone, and so are the columns' (y, slacks). An
equilibrium is a point of each in which every strategy has no weight or no slack, and it is extreme
if both lie on extreme rays. As in lrsNash (Avis, Rosenberg, Savani and von Stengel, 2010), only the
cone of the player with fewer strategies is listed whole; each of its rays leaves one face of the
other. Rays are found by double description (Motzkin et al., 1953), which needs no perturbation.

Where that cone has many rays, the search splits on whether some strategy is played. Each such
assumption lets dominance rule more out, as in Porter, Nudelman and Shoham (2008).
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import compress
from typing import Any, NamedTuple, TypeAlias

import flint
import numpy as np
from numpy.typing import NDArray

from symgame.errors import TooLargeError

Matrix: TypeAlias = Sequence[Sequence[int]]
Weights: TypeAlias = dict[int, Fraction]  # by strategy; none is 0

MAX_STEPS = 300_000  # a step is a ray that is found, or other work that takes about as long
_SMALL = 400  # cells; a larger game gets a quarter of the steps, so that it is refused quickly
_SPLIT = 200  # rays of a cone at which it is quicker to split the search
_WIDE = 50  # coordinates of a ray that count as one step
_PAIRS_PER_STEP, _ENTRIES_PER_STEP = 20, 50_000
_BLOCK = 256


class Supports(NamedTuple):
    """Flags for each player's strategies that `may` have weight, and for those that `must`."""

    may: list[NDArray[np.bool_]]
    must: list[NDArray[np.bool_]]

    def copy(self) -> Supports:
        return Supports(*([flags.copy() for flags in both] for both in self))


class _Effort:
    """Counts steps, so that the search gives up at the same point on every machine."""

    def __init__(self, cells: int) -> None:
        self._steps, self._most = 0.0, MAX_STEPS if cells <= _SMALL else MAX_STEPS // 4

    def spend(self, steps: float) -> None:
        self._steps += steps
        if self._steps > self._most:
            raise TooLargeError(f"The search for equilibria takes more than {self._most:,} steps.")


def extreme_equilibria(
    first: Sequence[Sequence[Fraction]], second: Sequence[Sequence[Fraction]]
) -> Iterator[tuple[Weights, Weights]]:
    """Yield both players' mixes. Each matrix has a row for each of its own player's strategies.

    >>> chicken = [[0, -1], [1, -10]]
    >>> sorted(str(x.get(0, 0)) for x, y in extreme_equilibria(chicken, chicken))
    ['0', '1', '9/10']
    """
    payoffs = [_in_integers(first), _in_integers(second)]
    # Ranks order the entries as they are ordered, and fit in an array however long those are.
    ranks = [
        np.unique(np.array(x, object), return_inverse=True)[1].reshape(len(x), -1) for x in payoffs
    ]
    every = [np.ones(len(x), bool) for x in payoffs]
    pending, effort = [Supports(every, [~flags for flags in every])], _Effort(ranks[0].size)
    while pending:
        may, must = supports = pending.pop()
        if (splits := _rule_out(ranks, supports, effort)) is None:
            continue
        few = int(may[1].sum() - must[0].sum() < may[0].sum() - must[1].sum())
        own = np.flatnonzero(may[few]).tolist()
        most = _SPLIT if splits else math.inf
        rays = _best_reply_rays(payoffs[1 - few], own, must[1 - few].tolist(), effort, most)
        if rays is None:
            _, player, strategy = max(splits, key=lambda x: (x[0], x[1] == few))
            pending += [supports, played := supports.copy()]
            may[player][strategy], played.must[player][strategy] = False, True
            continue
        needed = [set(np.flatnonzero(flags).tolist()) for flags in must]
        for x, replies in rays:
            if needed[few] <= x.keys() and (replies := [j for j in replies if may[1 - few][j]]):
                is_played = [i in x for i in range(len(payoffs[few]))]
                for y, _ in _best_reply_rays(payoffs[few], replies, is_played, effort) or ():
                    if needed[1 - few] <= y.keys():
                        yield (_shares(y), _shares(x)) if few else (_shares(x), _shares(y))


def _in_integers(matrix: Sequence[Sequence[Fraction]]) -> Matrix:
    unit = math.lcm(*(x.denominator for row in matrix for x in row))
    return [[int(x * unit) for x in row] for row in matrix]


def _rule_out(
    ranks: Sequence[NDArray[Any]], supports: Supports, effort: _Effort
) -> list[tuple[int, int, int]] | None:
    """Clear the flags of what dominance rules out; return `None` if no equilibrium is left.

    Otherwise list each strategy whose play would rule out more: how many, its player, its index.
    """
    may, must = supports
    splits: list[list[tuple[int, int, int]]] = [[], []]
    player, steady = 0, 0
    while steady < 2:
        own, others = (np.flatnonzero(may[p]) for p in (player, 1 - player))
        if not (len(own) and len(others)) or any((must[p] & ~may[p]).any() for p in (0, 1)):
            return None
        rows = ranks[player][:, others]
        effort.spend(1 + len(own) * (0.25 + rows.size / _ENTRIES_PER_STEP))
        # A strategy is no best reply to one against which a rival that is never worse is better.
        clashes = np.array([(rows[(rows >= x).all(1)] > x).any(0) for x in rows[own]], bool)
        is_out = clashes.all(1) | clashes[:, must[1 - player][others]].any(1)
        is_barred = clashes[must[player][own]].any(0)
        may[player][own[is_out]] = may[1 - player][others[is_barred]] = False
        counts = zip(clashes.sum(0).tolist(), others.tolist(), strict=True)
        splits[player] = [(n, 1 - player, j) for n, j in counts if n]
        player, steady = 1 - player, 0 if is_out.any() or is_barred.any() else steady + 1
    return splits[0] + splits[1]


def _shares(weights: dict[int, int]) -> Weights:
    total = sum(weights.values())
    return {strategy: Fraction(x, total) for strategy, x in sorted(weights.items())}


def _best_reply_rays(
    payoffs: Matrix, mixed: list[int], is_best: list[bool], effort: _Effort, most: float = math.inf
) -> list[tuple[dict[int, int], list[int]]] | None:
    """Return the extreme mixes of some columns to which certain rows are best replies.

    Each comes with all its best replies. If it takes more than `most` rays, return `None`.
    """
    height, tight = len(mixed), sum(is_best)
    order = sorted(range(len(is_best)), key=lambda j: not is_best[j])
    span = [[-payoffs[j][i] for j in order] for i in mixed] + [[1] * len(order)]
    for i, row in enumerate(span):
        row[tight:tight] = [int(i == k) for k in range(height)]
    effort.spend(1 + len(span) * len(span[0]) / _WIDE)
    # With the slacks that must be 0 in front, the last rows of the echelon form span the face.
    echelon, divisor, rank = flint.fmpz_mat(span).rref()
    sign, rows = 1 if divisor > 0 else -1, echelon.tolist()[:rank]
    rays = [[sign * int(x) for x in row[tight:]] for row in rows if not any(row[:tight])]
    cuts = [next(k for k, x in enumerate(ray) if x) for ray in rays]
    dimension = len(rays)
    for k in sorted(set(range(len(span[0]) - tight)).difference(cuts)) if rays else ():
        kept = [ray for ray in rays if ray[k] >= 0]
        if len(kept) < len(rays):  # a plane that cuts nothing off is not needed
            rays = kept and [*kept, *_crossings(rays, k, cuts, dimension, effort)]
            cuts.append(k)
            if len(rays) > most:
                return None
    return [
        (
            {i: weight for i, weight in zip(mixed, ray, strict=False) if weight},
            order[:tight] + [j for j, x in zip(order[tight:], ray[height:], strict=True) if not x],
        )
        for ray in rays
        if any(ray[:height])
    ]


def _crossings(
    rays: Matrix, k: int, cuts: Sequence[int], dimension: int, effort: _Effort
) -> Iterator[list[int]]:
    """Yield where the edges of a cone cross the plane on which coordinate `k` is 0.

    Two rays span an edge if no third lies on all the planes, among `cuts`, that both lie on.
    """
    is_on = np.array([[not ray[c] for c in cuts] for ray in rays], bool)
    members = [int.from_bytes(np.packbits(plane).tobytes()) for plane in is_on.T]
    planes, counted = is_on.tolist(), is_on.astype(np.float32)
    above = [i for i, ray in enumerate(rays) if ray[k] > 0]
    below = [i for i, ray in enumerate(rays) if ray[k] < 0]
    lower = counted[below].T
    for start in range(0, len(above), _BLOCK):
        shared = counted[above[start : start + _BLOCK]] @ lower
        pairs = np.argwhere(shared >= dimension - 2)
        tested = 10 * shared.size + len(pairs) * len(rays) / 4  # a pair's test reads every ray
        effort.spend(3 + len(pairs) / _PAIRS_PER_STEP + tested / _ENTRIES_PER_STEP)
        for a, b in pairs.tolist():
            i, j, common = above[start + a], below[b], -1
            for plane in compress(compress(members, planes[i]), compress(planes[j], planes[i])):
                common &= plane
            if dimension == 2 or common.bit_count() == 2:
                up, down = rays[i][k], rays[j][k]
                ray = [up * y - down * x for x, y in zip(rays[i], rays[j], strict=True)]
                divisor = math.gcd(*ray)
                effort.spend(max(1, len(ray) / _WIDE))
                yield [x // divisor for x in ray]
