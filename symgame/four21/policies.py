"""The eight goal-driven policies, each of which is a game without choices."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import Any

from symgame import Position, RulesError, dice, game, roll
from symgame.four21.combinations import common, minus, plus
from symgame.four21.goals import Goals
from symgame.four21.notation import Combination, read_switch
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import show


@dataclass(frozen=True)
class GoalDriven:
    """A policy that plays for the most useful goal.

    With `serendipity` a goal is also worth what missing it brings. With `horizon` 1 the goal is
    picked after the cast is seen, and with 0 before. With `dynamism` it is picked anew at every
    cast, and otherwise once.

    >>> policy = GoalDriven(serendipity=True, horizon=1, dynamism="static")
    >>> policy, policy.name
    (GoalDriven(serendipity=True, horizon=1, dynamism=False), 'static1+s')
    """

    serendipity: bool
    horizon: int
    dynamism: bool

    def __post_init__(self) -> None:
        read = {
            "serendipity": read_switch(self.serendipity, "serendipity"),
            "horizon": read_whole(self.horizon, "The horizon", 0, 1),
            "dynamism": read_switch(self.dynamism, "dynamism", "static", "dynamic"),
        }
        for name, value in read.items():
            object.__setattr__(self, name, value)

    @property
    def name(self) -> str:
        """Its column in the charts: the dynamism, the horizon, and "+s" with serendipity."""
        return f"{'dynamic' if self.dynamism else 'static'}{self.horizon}{'+s' * self.serendipity}"


POLICIES = tuple(GoalDriven(*traits) for traits in product((False, True), (0, 1), (False, True)))


def check_policy(policy: object) -> None:
    """Refuse anything but a goal-driven policy."""
    if not isinstance(policy, GoalDriven):
        raise RulesError(
            f"{show(policy)} is not a goal-driven policy.",
            "Give GoalDriven(serendipity, horizon, dynamism), and then the utility. "
            "mean_mean(tree, strategy) judges any other strategy.",
        )


def playable(goals: Goals, policy: GoalDriven, pruned: bool) -> Position:
    """Return the start of a round in which a policy draws every goal and move."""
    size = goals.size

    @game
    def play(date: int, kept: Combination, goal: Combination) -> Any:
        """`goal` holds the dice that a static policy still wants; it is () if none is held."""
        if len(kept) == size.dice:
            return goals.payoffs[date, kept]
        throw = dice(size.dice - len(kept), size.faces)
        if date + 1 == size.casts:
            return play(date + 1, plus(kept, roll(throw)), ())
        if policy.horizon == 1 and (policy.dynamism or date == 0):
            states = goals.best_states(date, kept, roll(throw), policy.serendipity, pruned)
            return play(date + 1, roll(states), ())
        goal = goal or roll(goals.drive(date, kept, policy.serendipity).goals)
        move = roll(goals.pursuit.moves(goal, size.casts - date)[common(goal, roll(throw))])
        return play(date + 1, plus(kept, move), () if policy.dynamism else minus(goal, move))

    return play(0, (), ())
