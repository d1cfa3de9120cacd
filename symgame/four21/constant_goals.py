"""The constant-goal strategy: every best move for the chance of ending on one goal.

It never puts aside a die that the goal lacks. So what follows a move is a fresh round, with the
rest of the goal and one cast fewer (dynamic self-similarity):

    P(casts, goal, date, final) = sum over moves k of
        P(k is put aside) * P(casts - 1, goal - k, date - 1, final - k)

Renaming faces changes nothing, so each chance is computed once for each birepresentative.
"""

from __future__ import annotations

import math
from collections import Counter
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

from gmpy2 import mpq

from symgame import dice, subsets
from symgame.four21.combinations import common, every, minus, renamed, text_of, ways
from symgame.four21.notation import Combination
from symgame.four21.sizes import check_work
from symgame.numbers.reading import as_number, to_mpq

Chance: TypeAlias = Any  # a gmpy2.mpq

MAX_STEPS = 10_000_000


class WholeChances(NamedTuple):
    """Chances as whole numbers over one total, so that they can weigh symbols as well."""

    weights: tuple[int, ...]
    total: int

    @classmethod
    def of(cls, chances: list[Chance]) -> WholeChances:
        """Put chances over their least common denominator."""
        total = math.lcm(*{int(chance.denominator) for chance in chances})
        return cls(tuple(int(chance * total) for chance in chances), total)


def steps_for(goal: Combination, casts: int, dates: int = 1) -> int:
    """Return a measure of the work of finding a goal's chances at some number of dates."""
    choices = math.prod(math.comb(count + 2, 2) for count in Counter(goal).values())
    return casts * len(goal) * (choices + 4 * dates * len(goal))


def check_goal(goal: Combination, casts: int, dates: int = 1) -> None:
    """Refuse a goal that takes too long to plan for."""
    what = f"Planning {casts} casts for the goal {text_of(goal)}"
    check_work(steps_for(goal, casts, dates), MAX_STEPS, what, "steps")


class ConstantGoals:
    """One player's constant-goal strategies with dice of one kind, compiled as they are needed."""

    def __init__(self, player: str, faces: int) -> None:
        self._may_stop = player == "first"
        self._faces = faces
        # Filled from one cast upwards, so that recursion is only as deep as there are dice.
        self._successes: dict[Combination, dict[int, Chance]] = {}
        self._endings: dict[tuple[Combination, Combination, int], dict[int, Chance]] = {}
        self.moves = cache(self._moves)
        self.first_move = cache(self._first_move)
        self.first_weights = cache(self._first_weights)
        self.successes = cache(self._success_weights)
        self.failures = cache(self._failure_weights)

    def success(self, goal: Combination, casts: int) -> Chance:
        """Return the best chance of ending on a goal, at any date."""
        if not goal:
            return mpq(1)
        goal = _representative(goal)
        known = self._successes.setdefault(goal, {1: self._one_cast(goal)})
        for limit in range(len(known) + 1, casts + 1):
            moves = self.first_move(goal, limit).items()
            known[limit] = sum(p * self.success(minus(goal, move), limit - 1) for move, p in moves)
        return known[casts]

    def _one_cast(self, final: Combination) -> Chance:
        return mpq(ways(final), self._faces ** len(final))

    def _moves(self, goal: Combination, casts: int) -> dict[Combination, list[Combination]]:
        """Return the best moves after a first cast, by the dice that it shares with the goal."""
        worth = {
            move: self.success(minus(goal, move), casts - 1)
            for move in subsets(goal)
            if self._may_stop or move != goal
        }
        best = {}
        for hits in _hits(goal, self._faces):
            offered = [move for move in subsets(hits) if move in worth]
            top = max(worth[move] for move in offered)
            best[hits] = [move for move in offered if worth[move] == top]
        return best

    def _first_move(self, goal: Combination, casts: int) -> dict[Combination, Chance]:
        """Return the chance of each move after the first of two casts or more."""
        chances: dict[Combination, Chance] = {}
        best = self.moves(goal, casts)
        for hits, chance in _hits(goal, self._faces).items():
            for move in best[hits]:
                chances[move] = chances.get(move, 0) + chance / len(best[hits])
        return chances

    def probability(self, goal: Combination, casts: int, date: int, final: Combination) -> Chance:
        """Return the chance that pursuing a goal ends on `final` at `date`."""
        spare = casts - date
        if spare and not (self._may_stop and final == goal):
            return mpq(0)
        goal, final = _birepresentative(goal, final)
        known = self._endings.setdefault((goal, final, spare), {})
        for end in range(len(known) + 1, date + 1):
            known[end] = self._ending(goal, end + spare, end, final)
        return known[date]

    def _ending(self, goal: Combination, casts: int, date: int, final: Combination) -> Chance:
        if casts == 1:
            return self._one_cast(final)
        moves = self.first_move(goal, casts)
        if date == 1:
            return moves[goal]
        return sum(
            moves[move]
            * self.probability(minus(goal, move), casts - 1, date - 1, minus(final, move))
            for move in subsets(common(goal, final))
            if move in moves and move != goal
        )

    def _first_weights(self, goal: Combination, casts: int) -> WholeChances:
        """Return the chances of `first_move`, in its order."""
        return WholeChances.of(list(self.first_move(goal, casts).values()))

    def _success_weights(self, goal: Combination, casts: int) -> WholeChances:
        """Return the chances of ending on a goal, by date."""
        return WholeChances.of(
            [self.probability(goal, casts, t, goal) for t in range(1, casts + 1)]
        )

    def _failure_weights(self, goal: Combination, casts: int) -> WholeChances:
        """Return the chances of missing a goal, by final combination; that takes every cast."""
        return WholeChances.of(
            [
                mpq(0) if final == goal else self.probability(goal, casts, casts, final)
                for final in every(len(goal), self._faces)
            ]
        )


constant_goals = lru_cache(maxsize=8)(ConstantGoals)
_birepresentative = lru_cache(maxsize=2**16)(renamed)


def _representative(goal: Combination) -> Combination:
    return _birepresentative(goal)[0]


@lru_cache(maxsize=4096)
def _hits(goal: Combination, faces: int) -> dict[Combination, Chance]:
    """Return the chance of each part of a goal that one cast can match."""
    die = [face if face in goal else 0 for face in range(1, faces + 1)]  # all misses are alike
    hits = dice(len(goal), die).map(lambda cast: common(goal, cast))
    return {part: to_mpq(as_number(chance)) for part, chance in hits.items()}
