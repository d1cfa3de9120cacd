"""The eight goal-driven policies."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

from symgame import RulesError
from symgame.four21.notation import read_switch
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
