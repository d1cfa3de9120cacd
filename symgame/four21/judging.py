"""The exact values of the goal-driven policies, from goal utilities and compiled chances.

Playing a policy out gives the same values, but visits every pair of a node and a goal.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from typing import TypeAlias

from symgame.four21.combinations import every, plus
from symgame.four21.goals import Goals, Worth, as_result, choices, expectation, one_cast
from symgame.four21.notation import Combination
from symgame.four21.payoffs import Ending, greatest, read_payoffs
from symgame.four21.policies import POLICIES, GoalDriven
from symgame.four21.sizes import Size, check_policies
from symgame.four21.utility_functions import Utility
from symgame.numbers.reading import Number

Values: TypeAlias = Mapping[Combination, Worth]  # of the states at one date
# The value of a node, from its date, its state, and the values at the next date.
Step: TypeAlias = Callable[[int, Combination, Values], Worth]
# The states that are drawn from, given a step's arguments and the cast.
Pick: TypeAlias = Callable[[int, Combination, Values, Combination], list[Combination]]


def judge_of(size: Size, utility: Utility) -> Judge:
    """Return the judge of a round under a utility."""
    check_policies(size)
    # Remembered by what the utility pays, since a function can change its answers.
    return _judge_of(size, tuple(read_payoffs(size, utility).items()))


@lru_cache(maxsize=4)
def _judge_of(size: Size, payoffs: tuple[tuple[Ending, Number], ...]) -> Judge:
    return Judge(Goals(size, dict(payoffs)))


def _mean(worths: list[Worth]) -> Worth:
    return sum(worths) / len(worths)


class Judge:
    """The policies of one round under one utility."""

    def __init__(self, goals: Goals) -> None:
        self.goals = goals
        self._size = goals.size
        self.value = cache(self._value)

    def _value(self, policy: GoalDriven, pruned: bool) -> Worth:
        """Return the expected utility of playing a policy."""
        goals, serendipity = self.goals, policy.serendipity
        if self._size.casts == 1:
            return self.goals.last_cast(())
        if policy.horizon == 0:
            if policy.dynamism:
                return self._from_the_end(self._for_one_cast(serendipity))
            return self._to_the_end(0, (), serendipity)
        look_ahead = self._after_the_cast(
            lambda date, kept, _, cast: goals.best_states(date, kept, cast, serendipity, pruned)
        )
        if policy.dynamism:
            return self._from_the_end(look_ahead)
        later = {kept: self._to_the_end(1, kept, serendipity) for kept in self.goals.open_states(1)}
        return look_ahead(0, (), later | self.goals.stops(1))

    @cached_property
    def random(self) -> Worth:
        """The value of the completely random strategy, on the unpruned tree."""
        player = self._size.player
        return self._from_the_end(
            self._after_the_cast(lambda _, kept, later, cast: list(choices(player, kept, cast)))
        )

    @cached_property
    def best(self) -> Worth:
        """The mean-max value, on the unpruned tree."""

        def pick(_: int, kept: Combination, later: Values, cast: Combination) -> list[Combination]:
            return greatest(later, choices(self._size.player, kept, cast))[:1]

        return self._from_the_end(self._after_the_cast(pick))

    def policy_utility(self, policy: GoalDriven, pruned: bool) -> Worth | None:
        """Return a policy's value on the scale from random to best, unless that is 0/0."""
        return self._scaled(self.value(policy, pruned) - self.random)

    def gains(self, pruned: bool) -> dict[GoalDriven, Worth | None]:
        """Return the policy utility that serendipity adds to each policy without it."""
        return {p: self._scaled(self._gain(p, pruned)) for p in POLICIES if not p.serendipity}

    def is_fuzzy(self, pruned: bool) -> bool:
        """Tell whether serendipity makes every policy strictly better."""
        values = {policy: self.value(policy, pruned) for policy in POLICIES}
        pairs = [(p, replace(p, serendipity=True)) for p in POLICIES if not p.serendipity]
        return all(greatest(values, pair) == [pair[1]] for pair in pairs)

    def _gain(self, policy: GoalDriven, pruned: bool) -> Worth:
        return self.value(replace(policy, serendipity=True), pruned) - self.value(policy, pruned)

    def _scaled(self, gap: Worth) -> Worth | None:
        if len(greatest({"best": self.best, "random": self.random})) == 2:
            return None
        scaled = as_result(gap) / as_result(self.best - self.random)
        return scaled if scaled.is_Rational else scaled.cancel()

    def _to_the_end(self, date: int, kept: Combination, serendipity: bool) -> Worth:
        """Return the value, misses included, of pursuing one of the best goals to the end."""
        if date + 1 == self._size.casts:
            return self.goals.last_cast(kept)
        drive = self.goals.drive(date, kept, serendipity)
        if serendipity:
            return drive.worth
        return _mean([self.goals.worth(date, kept, goal, True) for goal in drive.goals])

    def _from_the_end(self, step: Step) -> Worth:
        """Return the root's value by backward induction, for play that depends only on the node."""
        last = self._size.casts - 1
        values = {kept: self.goals.last_cast(kept) for kept in self.goals.open_states(last)}
        for date in reversed(range(last)):
            later = values | self.goals.stops(date + 1)
            values = {kept: step(date, kept, later) for kept in self.goals.open_states(date)}
        return values[()]

    def _after_the_cast(self, pick: Pick) -> Step:
        """Return the step that casts, and then draws one of the states that `pick` gives."""

        def step(date: int, kept: Combination, later: Values) -> Worth:
            throw = self._size.dice - len(kept), self._size.faces
            picks = (pick(date, kept, later, cast) for cast in every(*throw))
            worths = (later[p[0]] if len(p) == 1 else _mean([later[s] for s in p]) for p in picks)
            return expectation(one_cast(*throw), worths)

        return step

    def _for_one_cast(self, serendipity: bool) -> Step:
        """Return the step that draws a driving goal, and follows it for one cast."""

        def step(date: int, kept: Combination, later: Values) -> Worth:
            pursuit, casts, worths = self.goals.pursuit, self._size.casts - date, []
            for goal in self.goals.drive(date, kept, serendipity).goals:
                states = (later[plus(kept, move)] for move in pursuit.first_move(goal, casts))
                worths.append(expectation(pursuit.first_weights(goal, casts), states))
            return _mean(worths)

        return step
