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

from symgame.four21.combinations import every, plus
from symgame.four21.constant_goals import Weights, constant_goals
from symgame.four21.fate_trees import offered
from symgame.four21.payoffs import Ending, check_exact, greatest, has_formulas, pruned_stops
from symgame.four21.reading import Combination
from symgame.four21.sizes import Size
from symgame.values.numbers import Number, to_mpq, to_sympy

# All gmpy2 rationals or all sympy expressions. The two must not mix, so weights are Python ints.
Worth: TypeAlias = Any


class Drive(NamedTuple):
    """The most useful goals at a node, and what each of them is worth."""

    goals: list[Combination]
    worth: Worth


def expectation(chances: Weights, worths: Iterable[Worth]) -> Worth:
    """Return the sum of some worths, each times its chance."""
    return sum(map(mul, chances.weights, worths)) / chances.total


def result(worth: Worth) -> Any:
    """Return a worth as users get it."""
    return to_sympy(sympy.expand(worth) if isinstance(worth, sympy.Basic) else worth)


class Goals:
    """The goals of one round under one utility."""

    def __init__(self, size: Size, payoffs: Mapping[Ending, Number]) -> None:
        check_exact(payoffs)
        self.size = size
        self.payoffs = payoffs
        self.pursuit = constant_goals(size.player, size.faces)
        convert = to_sympy if has_formulas(payoffs) else to_mpq
        self.utility = {ending: convert(payoff) for ending, payoff in payoffs.items()}
        self.last_payoffs = cache(self._last_payoffs)
        self.drive = cache(self._drive)

    def _last_payoffs(self, kept: Combination) -> list[Worth]:
        """Return the payoff, at the last date, of each way to complete `kept`."""
        rests = every(self.size.dice - len(kept), self.size.faces)
        return [self.utility[self.size.casts, plus(kept, rest)] for rest in rests]

    def worth(self, date: int, kept: Combination, goal: Combination, serendipity: bool) -> Worth:
        """Return the goal utility of a combination of the dice that are still to be cast."""
        if not goal:
            return self.utility[date, kept]
        casts, final = self.size.casts - date, plus(kept, goal)
        successes = self.pursuit.successes(goal, casts)
        dated = enumerate(successes.weights, date + 1)
        worth = sum(w * self.utility[end, final] for end, w in dated if w) / successes.total
        if serendipity:
            worth += expectation(self.pursuit.failures(goal, casts), self.last_payoffs(kept))
        return worth

    def _drive(self, date: int, kept: Combination, serendipity: bool) -> Drive:
        goals = every(self.size.dice - len(kept), self.size.faces)
        if serendipity and date + 1 == self.size.casts:  # one cast falls the same for any goal
            return Drive(list(goals), self.worth(date, kept, goals[0], serendipity))
        worths = {goal: self.worth(date, kept, goal, serendipity) for goal in goals}
        driving = greatest(worths)
        return Drive(driving, worths[driving[0]])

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
        return greatest({s: self.drive(date + 1, s, serendipity).worth for s in states})


@lru_cache(maxsize=2**17)
def choices(player: str, kept: Combination, cast: Combination) -> tuple[Combination, ...]:
    """Return the states that may follow a cast before the last; an early stop comes last."""
    return tuple(plus(kept, move) for move in offered(player, cast))
