"""Kernels that solve turns exactly, in long integers stored as limbs of 48 bits, lowest first."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from symgame.native.lanes import LANES
from symgame.yahtzee.float_kernels import (
    FEWER,
    FIRST_ROLL,
    N_FEWER,
    N_KEEPS,
    N_ROLLS,
    WAYS,
    list_options,
)
from symgame.yahtzee.reading import REROLLS
from symgame.yahtzee.turns import KEEPS, ONE_MORE

if TYPE_CHECKING:
    from symgame.yahtzee.anchors import AnchorGraph
    from symgame.yahtzee.float_kernels import Scratch

# A limb has room to grow 2**15 times before it must be carried: more than one throw's 6**5,
# and more than the points of one entry.
BITS = 48
_MASK = 2**BITS - 1
_ONE_MORE = ONE_MORE.astype(np.uint32)
_FEWER = FEWER.astype(np.int64) // LANES
# A sum over the dice thrown lacks a factor of 6 for each die kept.
_SCALE = np.array([6 ** len(keep) for keep in KEEPS], dtype=np.int64)


def _throw(work: np.ndarray) -> None:
    """Give every keep and roll its value times 6**5, from the values of the rolls."""
    limbs = work.shape[1]
    for step in range(FIRST_ROLL):
        keep = FIRST_ROLL - 1 - step
        a, b, c = _ONE_MORE[keep, 0], _ONE_MORE[keep, 1], _ONE_MORE[keep, 2]
        d, e, f = _ONE_MORE[keep, 3], _ONE_MORE[keep, 4], _ONE_MORE[keep, 5]
        for limb in range(limbs):
            low = work[a, limb] + work[b, limb] + work[c, limb]
            work[keep, limb] = low + work[d, limb] + work[e, limb] + work[f, limb]
    for keep in range(N_KEEPS):
        carry = 0
        for limb in range(limbs):
            carry += work[keep, limb] * _SCALE[keep]
            work[keep, limb] = carry & _MASK
            carry >>= BITS


def _larger(numbers: np.ndarray, one: int, other: int) -> int:
    """Return the row that holds the larger number."""
    if one != other:
        for limb in range(numbers.shape[1] - 1, -1, -1):
            if numbers[one, limb] != numbers[other, limb]:
                return one if numbers[one, limb] > numbers[other, limb] else other
    return one


def exact_points(
    groups: np.ndarray,
    graph: AnchorGraph,
    scratch: Scratch,
    rank: np.ndarray,
    point: np.ndarray,
    following: np.ndarray,
    values: np.ndarray,
) -> None:
    """Fill in the `values` of some groups of anchors, by rank, from those of the next stage.

    `point` is one point on the scale of `following`; that of `values` is 6**15 times finer.
    """
    n_uppers, limbs = len(graph.gain), len(point)
    work, worth, best = scratch.exact_work, scratch.exact_worth, scratch.best_keep
    counts, options = scratch.counts, scratch.options
    best[0] = 0
    for group in range(len(groups)):
        lower, first, end = groups[group, 0], groups[group, 1], groups[group, 2]
        used, _ = list_options(graph, scratch, lower, first)
        for upper in range(first, end):
            for slot in range(len(used)):
                entry, carry = used[slot], 0
                target = graph.next_lower[lower, entry] * n_uppers + graph.next_upper[upper, entry]
                for limb in range(limbs):
                    carry += graph.gain[upper, entry] * point[limb]
                    if limb < following.shape[1]:
                        carry += following[rank[target], limb]
                    worth[slot, limb] = carry & _MASK
                    carry >>= BITS
            for roll in range(N_ROLLS):
                box = options[roll, 0] // LANES
                for option in range(1, counts[roll]):
                    box = _larger(worth, box, options[roll, option] // LANES)
                for limb in range(limbs):
                    work[FIRST_ROLL + roll, limb] = worth[box, limb]
            for _ in range(REROLLS):
                _throw(work)
                for row in range(N_KEEPS - 1):
                    choice = _FEWER[row, 0]
                    for column in range(1, N_FEWER[row]):
                        choice = _larger(work, choice, best[_FEWER[row, column]])
                    best[_FEWER[row, 0]] = choice
                for roll in range(FIRST_ROLL, N_KEEPS):
                    for limb in range(limbs):
                        work[roll, limb] = work[best[roll], limb]
            carry = 0
            for limb in range(limbs):
                for roll in range(N_ROLLS):
                    carry += WAYS[roll] * work[FIRST_ROLL + roll, limb]
                values[rank[lower * n_uppers + upper], limb] = carry & _MASK
                carry >>= BITS
