"""The extreme Nash equilibria of a bimatrix game, in integers; it may be degenerate.

A mix x of the rows has a slack for each column: how much less it pays the column player than a
best reply does. The pairs (x, slacks) are a cone, and so are the columns' (y, slacks). An
equilibrium is a point of each in which every strategy has no weight or no slack, and it is extreme
if both lie on extreme rays. As in lrsNash (Avis, Rosenberg, Savani and von Stengel, 2010), only the
cone of the player with fewer strategies is listed whole; each of its rays leaves one face of the
other. Rays are found by double description (Motzkin et al., 1953), which needs no perturbation.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import compress
from typing import TypeAlias

import flint
import numpy as np

from symgame.errors import TooLargeError

Matrix: TypeAlias = Sequence[Sequence[int]]
Weights: TypeAlias = dict[int, Fraction]  # by strategy; none is 0

MAX_RAYS = 20_000
_WIDE = 100  # coordinates; a cone with more may have fewer rays, in proportion
_PAIRS_PER_RAY = 50  # that are tested for adjacency in one cut; only a degenerate cone has many
_BLOCK = 256


def extreme_equilibria(
    first: Sequence[Sequence[Fraction]], second: Sequence[Sequence[Fraction]]
) -> Iterator[tuple[Weights, Weights]]:
    """Yield both players' mixes. Each matrix has a row for each of its own player's strategies.

    >>> chicken = [[0, -1], [1, -10]]
    >>> sorted(str(x.get(0, 0)) for x, y in extreme_equilibria(chicken, chicken))
    ['0', '1', '9/10']
    """
    payoffs = [_in_integers(first), _in_integers(second)]
    kept = _undominated(payoffs)
    few, many = (0, 1) if len(kept[0]) <= len(kept[1]) else (1, 0)
    # For each of a player's strategies, what the other's strategies earn against it.
    against = [[[payoffs[1 - p][j][i] for j in kept[1 - p]] for i in kept[p]] for p in (0, 1)]
    size = len(kept[few])
    for ray in _best_reply_rays(against[few], [False] * len(kept[many])):
        is_reply = [slack == 0 for slack in ray[size:]]
        replies = list(compress(kept[many], is_reply))
        rows, is_played = list(compress(against[many], is_reply)), [x > 0 for x in ray[:size]]
        for other in _best_reply_rays(rows, is_played):
            x, y = _weights(kept[few], ray), _weights(replies, other)
            yield (y, x) if few else (x, y)


def _in_integers(matrix: Sequence[Sequence[Fraction]]) -> Matrix:
    unit = math.lcm(*(x.denominator for row in matrix for x in row))
    return [[int(x * unit) for x in row] for row in matrix]


def _undominated(payoffs: Sequence[Matrix]) -> list[list[int]]:
    """Return what is left by iterated strict dominance, which keeps every equilibrium."""
    # Ranks order the entries as they are ordered, and fit in an array however long those are.
    ranks = [np.unique(np.array(x, object), return_inverse=True)[1] for x in payoffs]
    kept, before = [list(range(len(matrix))) for matrix in payoffs], None
    while kept != before:
        before = kept.copy()
        for p in (0, 1):
            rows = ranks[p].reshape(len(payoffs[p]), -1)[np.ix_(kept[p], kept[1 - p])]
            kept[p] = list(compress(kept[p], (not (rows > x).all(1).any() for x in rows)))
    return kept


def _weights(strategies: Sequence[int], ray: Sequence[int]) -> Weights:
    total = sum(ray[: len(strategies)])
    return {s: Fraction(x, total) for s, x in zip(strategies, ray, strict=False) if x}


def _best_reply_rays(against: Matrix, is_best: Sequence[bool]) -> list[list[int]]:
    """Return the extreme mixes of some rows to which certain columns are best replies.

    Each is a list of the rows' weights, and then of the other columns' slacks.
    """
    height, tight = len(against), sum(is_best)
    order = sorted(range(len(is_best)), key=lambda j: not is_best[j])
    span = [[-row[j] for j in order] for row in against] + [[1] * len(order)]
    for i, row in enumerate(span):
        row[tight:tight] = [int(i == k) for k in range(height)]
    # With the slacks that must be 0 in front, the last rows of the echelon form span the face.
    echelon, divisor, rank = flint.fmpz_mat(span).rref()
    sign, rows = 1 if divisor > 0 else -1, echelon.tolist()[:rank]
    rays = [[sign * int(x) for x in row[tight:]] for row in rows if not any(row[:tight])]
    cuts = [next(k for k, x in enumerate(ray) if x) for ray in rays]
    dimension = len(rays)
    for k in sorted(set(range(len(span[0]) - tight)).difference(cuts)) if rays else ():
        kept = [ray for ray in rays if ray[k] >= 0]
        if len(kept) < len(rays):  # a plane that cuts nothing off is not needed
            rays = kept and kept + _crossings(rays, k, cuts, dimension)
            cuts.append(k)
    return [ray for ray in rays if any(ray[:height])]


def _crossings(rays: Matrix, k: int, cuts: Sequence[int], dimension: int) -> list[list[int]]:
    """Return where the edges of a cone cross the plane on which coordinate `k` is 0.

    Two rays span an edge if no third lies on all the planes, among `cuts`, that both lie on.
    """
    is_on = np.array([[not ray[c] for c in cuts] for ray in rays])
    members = [int.from_bytes(np.packbits(plane).tobytes()) for plane in is_on.T]
    planes, counted = is_on.tolist(), is_on.astype(np.float32)
    above = [i for i, ray in enumerate(rays) if ray[k] > 0]
    below = [i for i, ray in enumerate(rays) if ray[k] < 0]
    most = MAX_RAYS * _WIDE // max(_WIDE, len(rays[0]))
    found, patience, lower = [], _PAIRS_PER_RAY * MAX_RAYS, counted[below].T
    for start in range(0, len(above), _BLOCK):
        shared = counted[above[start : start + _BLOCK]] @ lower
        pairs = np.argwhere(shared >= dimension - 2)
        if (patience := patience - len(pairs)) < 0:
            raise _too_many(f"{_PAIRS_PER_RAY * MAX_RAYS:,} pairs of vertices to compare")
        for a, b in pairs.tolist():
            i, j, common = above[start + a], below[b], -1
            for plane in compress(compress(members, planes[i]), compress(planes[j], planes[i])):
                common &= plane
            if dimension == 2 or common.bit_count() == 2:
                up, down = rays[i][k], rays[j][k]
                ray = [up * y - down * x for x, y in zip(rays[i], rays[j], strict=True)]
                divisor = math.gcd(*ray)
                found.append([x // divisor for x in ray])
                if len(found) + len(rays) - len(below) > most:
                    raise _too_many(f"{most:,} vertices")
    return found


def _too_many(what: str) -> TooLargeError:
    return TooLargeError(f"The search for equilibria meets a polytope with more than {what}.")
