"""What goals are worth, and where they steer a policy.

The worth of a goal `g` at the node `(t, s)` is the sum of `P(t', c) * u(t + t', s + c)`, with
the chances `P` of pursuing `g` in a fresh round: over all endings with serendipity, and only
over `c = g` without.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache
from operator import mul
from typing import Any, NamedTuple, TypeAlias

import sympy

from symgame.four21.combinations import every, plus, ways
from symgame.four21.constant_goals import WholeChances, constant_goals
from symgame.four21.fate_trees import offered
from symgame.four21.notation import Combination
from symgame.four21.payoffs import Ending, check_exact, greatest, pruned_stops
from symgame.four21.sizes import Size, end_dates
from symgame.numbers.reading import Number, is_symbolic, to_mpq, to_sympy

# All gmpy2 rationals or all sympy expressions. The two must not mix, so weights are Python ints.
Worth: TypeAlias = Any


class Drive(NamedTuple):
    """The most useful goals at a node, and what each of them is worth."""

    goals: list[Combination]
    worth: Worth


def expectation(chances: WholeChances, worths: Iterable[Worth]) -> Worth:
    """Return the sum of some worths, each times its chance."""
    return sum(map(mul, chances.weights, worths)) / chances.total


def as_result(worth: Worth) -> sympy.Expr:
    """Return a worth as an expanded sympy expression."""
    return to_sympy(sympy.expand(worth) if isinstance(worth, sympy.Basic) else worth)


class Goals:
    """The goals of one round under one utility."""

    def __init__(self, size: Size, payoffs: Mapping[Ending, Number]) -> None:
        check_exact(payoffs)
        self.size = size
        self.payoffs = payoffs
        self.pursuit = constant_goals(size.player, size.faces)
        convert = to_sympy if any(map(is_symbolic, payoffs.values())) else to_mpq
        self.utility = {ending: convert(payoff) for ending, payoff in payoffs.items()}
        self.drive = cache(self._drive)
        self.last_cast = cache(self._last_cast)
        self._last_payoffs = cache(self._find_last_payoffs)
        self._successes = cache(self._weigh_successes)
        self._promises = cache(self._find_promises)

    def _find_last_payoffs(self, kept: Combination) -> list[Worth]:
        """Return the payoff, at the last date, of each way to complete `kept`."""
        return [self.utility[self.size.casts, final] for final in _finals(self.size, kept)]

    def _last_cast(self, kept: Combination) -> Worth:
        """Return the value of a state with one cast left, which falls the same for any goal."""
        chances = one_cast(self.size.dice - len(kept), self.size.faces)
        return expectation(chances, self._last_payoffs(kept))

    def worth(self, date: int, kept: Combination, goal: Combination, serendipity: bool) -> Worth:
        """Return the goal utility of a combination of the dice that are still to be cast."""
        if not goal:
            return self.utility[date, kept]
        success = self._success(date, goal, plus(kept, goal))
        return success + self._failure(date, kept, goal) if serendipity else success

    def _success(self, date: int, goal: Combination, final: Combination) -> Worth:
        weights, total = self.pursuit.successes(goal, self.size.casts - date)
        worth = 0
        for end, weight in enumerate(weights, date + 1):
            if weight:
                worth += weight * self.utility[end, final]
        return worth / total

    def _failure(self, date: int, kept: Combination, goal: Combination) -> Worth:
        chances = self.pursuit.failures(goal, self.size.casts - date)
        return expectation(chances, self._last_payoffs(kept))

    def _weigh_successes(self, date: int, kept: Combination) -> dict[Combination, Worth]:
        goals = every(self.size.dice - len(kept), self.size.faces)
        pairs = zip(goals, _finals(self.size, kept), strict=True)
        return {goal: self._success(date, goal, final) for goal, final in pairs}

    def _drive(self, date: int, kept: Combination, serendipity: bool) -> Drive:
        if serendipity and date + 1 == self.size.casts:
            goals = every(self.size.dice - len(kept), self.size.faces)
            return Drive(list(goals), self.last_cast(kept))
        worths = self._successes(date, kept)
        if serendipity:
            worths = {goal: x + self._failure(date, kept, goal) for goal, x in worths.items()}
        driving = greatest(worths)
        return Drive(driving, worths[driving[0]])

    def open_states(self, date: int) -> list[Combination]:
        """Return the states at a date that leave dice to cast."""
        held = range(self.size.dice if date else 1)
        return [kept for count in held for kept in every(count, self.size.faces)]

    def stops(self, date: int) -> dict[Combination, Worth]:
        """Return the final states at a date, with their payoffs."""
        finals = every(self.size.dice, self.size.faces) if date in end_dates(self.size) else ()
        return {final: self.utility[date, final] for final in finals}

    def _find_promises(self, date: int, serendipity: bool) -> dict[Combination, Worth]:
        """Return the worth of the driving goals of each state at a date."""
        going_on = {s: self.drive(date, s, serendipity).worth for s in self.open_states(date)}
        return going_on | self.stops(date)

    @cached_property
    def forbidden(self) -> frozenset[Ending]:
        """The early stops that the pruned tree lacks."""
        return pruned_stops(self.size, self.payoffs)

    def best_states(
        self, date: int, kept: Combination, cast: Combination, serendipity: bool, pruned: bool
    ) -> list[Combination]:
        """Return the states with the most useful goals, of those that a cast allows."""
        states = choices(self.size.player, kept, cast)
        if pruned and (date + 1, states[-1]) in self.forbidden:
            states = states[:-1]
        if len(states) == 1:
            return list(states)
        return greatest(self._promises(date + 1, serendipity), states)


@lru_cache(maxsize=2**12)
def _finals(size: Size, kept: Combination) -> list[Combination]:
    return [plus(kept, rest) for rest in every(size.dice - len(kept), size.faces)]


@lru_cache(maxsize=64)
def one_cast(dice: int, faces: int) -> WholeChances:
    """Return the chance of each combination, in order."""
    return WholeChances(tuple(map(ways, every(dice, faces))), faces**dice)


@lru_cache(maxsize=2**17)
def choices(player: str, kept: Combination, cast: Combination) -> tuple[Combination, ...]:
    """Return the states that may follow a cast before the last; an early stop comes last."""
    return tuple(plus(kept, move) for move in offered(player, cast))
