"""One turn: the sets of dice that can be kept, and the value of every move.

The 462 keeps are numbered by size, so the 252 rolls come last. A keep is worth the mean of the
six keeps with one more die. The best keep from some dice is the best of those dice themselves
and of the best keeps from one die fewer.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from itertools import combinations, combinations_with_replacement, pairwise
from typing import TypeAlias

import numpy as np

from symgame import subsets
from symgame.yahtzee.cards import Card, after, unfinished
from symgame.yahtzee.reading import DICE, FACES, Dice
from symgame.yahtzee.rules import Entry, Rules, entries

Move: TypeAlias = Dice | str

# Moves whose expected points are this close are tied.
TIE = 1e-10

KEEPS = [keep for size in range(DICE + 1) for keep in combinations_with_replacement(FACES, size)]
KEEP_INDEX = {keep: index for index, keep in enumerate(KEEPS)}
# The keeps of `size` dice are those from FIRST[size] up to FIRST[size + 1].
FIRST = [*(KEEP_INDEX[(1,) * size] for size in range(DICE + 1)), len(KEEPS)]
ROLLS = KEEPS[FIRST[DICE] :]
FIVES_ALIKE = [ROLLS.index((face,) * DICE) for face in FACES]
ONE_MORE = np.array(
    [[KEEP_INDEX[tuple(sorted((*keep, face)))] for face in FACES] for keep in KEEPS[: FIRST[DICE]]],
    np.int64,
)
# The keeps with one die fewer, by size of keep. A face that shows twice gives the same keep twice.
ONE_FEWER = [
    np.array(
        [[KEEP_INDEX[fewer] for fewer in combinations(keep, size - 1)] for keep in KEEPS[a:b]],
        np.int64,
    )
    for size, (a, b) in enumerate(pairwise(FIRST[1:]), start=1)
]


def keeps_from(dice: Dice) -> list[Dice]:
    """Return what can be kept before a reroll: everything but all five dice, smallest first."""
    return subsets(dice)[:-1]


def advise(
    rules: Rules,
    card: Card,
    roll: Dice,
    rerolls: int,
    worth: Callable[[Card], float],
    *,
    abs_tol: float = 0.0,
    rel_tol: float = 0.0,
) -> dict[Move, float]:
    """Return `{move: value}`, best first, given the `worth` of each card that the turn can leave.

    Moves within the tolerances get one value, and stay in the order offered: boxes, then keeps.
    """
    unfinished(card)

    @cache
    def written(entry: Entry) -> float:
        return worth(after(card, entry, rules))

    def boxes(dice: Dice) -> list[Entry]:
        return entries(rules, card.open, card.yahtzee_box, dice)

    moves: dict[Move, float] = {entry.box: written(entry) for entry in boxes(roll)}
    if rerolls:
        values = np.empty(len(KEEPS))
        values[FIRST[DICE] :] = [max(map(written, boxes(dice))) for dice in ROLLS]
        average(values)
        for _ in range(rerolls - 1):
            maximise(values)
            average(values)
        moves.update({keep: float(values[KEEP_INDEX[keep]]) for keep in keeps_from(roll)})
    best = math.inf
    for move in sorted(moves, key=lambda move: -moves[move]):
        if not math.isclose(moves[move], best, abs_tol=abs_tol, rel_tol=rel_tol):
            best = moves[move]
        moves[move] = best
    return dict(sorted(moves.items(), key=lambda item: -item[1]))


def average(values: np.ndarray) -> None:
    """Give each keep the mean value of the rolls that it leads to. A row may hold several turns."""
    for size in reversed(range(DICE)):
        keeps = slice(FIRST[size], FIRST[size + 1])
        a, b, c, d, e, f = values.take(ONE_MORE[keeps].T, axis=0)
        values[keeps] = ((a + b) + (c + d) + (e + f)) / 6  # as the kernels round


def maximise(values: np.ndarray) -> None:
    """Give each set of dice the value of the best keep from it."""
    for size, fewer in enumerate(ONE_FEWER, start=1):
        best = values[FIRST[size] : FIRST[size + 1]]
        np.maximum(best, values.take(fewer.T, axis=0).max(axis=0), out=best)
