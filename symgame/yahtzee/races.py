"""The best chance of winning, by backward induction on two score cards and the lead between them.

Player 0 moves first and wants that chance high. Chasing a target is a race against a full card.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from symgame.native.lanes import LANES
from symgame.runtime.progress import Progress
from symgame.yahtzee.anchors import Anchors
from symgame.yahtzee.cards import Card


class Goal(NamedTuple):
    """Player 0's chance by final lead: 0 below `first`, then `chances`, and 1 beyond them."""

    first: int
    chances: np.ndarray


class _Stage(NamedTuple):
    """The position before a turn: who moves, and how many turns each player has left."""

    mover: int
    left: tuple[int, int]


class _LeadChances(NamedTuple):
    # For each pair of anchors (low, high, zero): a lead from low to high has its chance at
    # values[zero + lead]. Any lower lead that can arise is lost, and any higher one won.
    windows: np.ndarray
    values: np.ndarray


class Race:
    """Player 0's chance from every pair of anchors, with every lead that play can reach.

    Leads count only the points scored since the start.
    """

    def __init__(self, mine: Anchors, theirs: Anchors, goal: Goal) -> None:
        self._players, self._goal = (mine, theirs), goal
        self._stages = list(_stages(mine.turns, theirs.turns))
        self._solved: dict[tuple[int, int], _LeadChances] = {}
        self._movers = {stage.left: stage.mover for stage in self._stages}

    def reachable(self) -> int:
        """Count the pairs of anchors with a lead, without listing them."""
        total = 0
        for _, left in self._stages:
            mine, theirs = (
                (player.spans.most - player.spans.least)[player.stages[turns]]
                for player, turns in zip(self._players, left, strict=True)
            )
            total += len(theirs) * int((mine + 1).sum()) + len(mine) * int(theirs.sum())
        return total

    def undecided(self) -> int:
        """Count those that are neither won nor lost already: the floats that `solve` keeps."""
        return sum(self._windows(stage.left)[1] for stage in self._stages)

    def _windows(self, left: tuple[int, int]) -> tuple[np.ndarray, int]:
        (least, most, future), (their_least, their_most, their_future) = (
            [bound[player.stages[turns]] for bound in player.spans]
            for player, turns in zip(self._players, left, strict=True)
        )
        first, last = self._goal.first, self._goal.first + len(self._goal.chances) - 1
        low = np.maximum(np.subtract.outer(least, their_most), first - future[:, None])
        high = np.minimum(np.subtract.outer(most, their_least), last + their_future)
        widths = np.maximum(high - low + 1, 0)
        zero = np.cumsum(widths, dtype=np.int64).reshape(widths.shape) - widths - low
        return np.stack([low, high, zero], axis=-1), int(widths.sum())

    def solve(self, progress: bool) -> None:
        """Work back from the end of the game."""
        from symgame.yahtzee import cores, float_kernels

        def blank(left: tuple[int, int]) -> _LeadChances:
            windows, size = self._windows(left)
            # The kernel reads whole lanes, even at the end.
            self._solved[left] = _LeadChances(windows, np.zeros(size + LANES))
            return self._solved[left]

        following = blank((0, 0))
        for low, high, zero in following.windows.reshape(-1, 3):
            leads = np.arange(low, high + 1, dtype=np.int64)
            following.values[zero + leads] = self._goal.chances[leads - self._goal.first]
        turns = self._stages[-2::-1]
        total = sum(len(self._players[mover].stages[left[mover]]) for mover, left in turns)
        with Progress("playing to win", total, "cards", progress) as bar:
            for mover, left in turns:
                player, chances = self._players[mover], blank(left)
                cores.run(
                    float_kernels.race_turn,
                    player.groups(left[mover]),
                    *(player.graph, player.rank, -1 if mover else 1),
                    *_mover_first(chances, mover),
                    *_mover_first(following, mover),
                    bar=bar,
                )
                following = chances

    def moves_next(self, player: int, mine: Card, theirs: Card) -> bool:
        """Tell whether these cards can arise with `player` on turn."""
        left = (len(mine.open), len(theirs.open))
        if left not in self._movers or (self._movers[left] != player and left[1 - player]):
            return False
        for anchors, card in zip(self._players, (mine, theirs), strict=True):
            anchor, scored = anchors.find(card), card.score - anchors.card.score
            if (
                anchor is None
                or not anchors.spans.least[anchor] <= scored <= anchors.spans.most[anchor]
            ):
                return False
        return True

    def chance(self, mine: Card, theirs: Card) -> float:
        """Return player 0's chance with cards that can arise."""
        me, them = self._players
        windows, values = self._solved[len(mine.open), len(theirs.open)]
        low, high, zero = windows[me.rank[me.find(mine)], them.rank[them.find(theirs)]].tolist()
        lead = (mine.score - me.card.score) - (theirs.score - them.card.score)
        return 0.0 if lead < low else 1.0 if lead > high else float(values[zero + lead])


def _stages(mine: int, theirs: int) -> Iterator[_Stage]:
    """Yield the stages from the start to the end. The players alternate while both can move."""
    left, mover = [mine, theirs], 0
    while any(left):
        if left[mover]:
            yield _Stage(mover, (left[0], left[1]))
            left[mover] -= 1
        mover = 1 - mover
    yield _Stage(0, (0, 0))


def _mover_first(chances: _LeadChances, mover: int) -> _LeadChances:
    return _LeadChances(np.ascontiguousarray(chances.windows.swapaxes(0, mover)), chances.values)
