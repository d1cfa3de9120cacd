"""`Round`: all that can be asked about one round."""

from __future__ import annotations

from dataclasses import dataclass

import sympy

from symgame import Distribution, GameGraph, Position, RulesError
from symgame.four21 import fate_trees
from symgame.four21.combinations import every, how_many, plus, text_of
from symgame.four21.constant_goals import check_goal, constant_goals
from symgame.four21.goals import Goals, as_result
from symgame.four21.judging import judge_of
from symgame.four21.notation import Combination, read_combination, read_switch
from symgame.four21.payoffs import greatest, read_payoffs
from symgame.four21.policies import POLICIES, GoalDriven, check_policy, playable
from symgame.four21.sizes import Size, check_work, end_dates
from symgame.four21.utility_functions import Utility
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import to_sympy
from symgame.rules.strategies import Strategy

_MAX_ENDINGS = 1_000_000


@dataclass(frozen=True)
class Round(Size):
    """One player's round: at most `casts` casts of `dice` dice, each with `faces` faces.

    The "first" player may stop early; a "next" player must use every cast.

    >>> Round("next", dice=2, faces=3)
    Round(player='next', dice=2, faces=3, casts=3)
    """

    def fate_tree(self, utility: Utility, pruned: bool = False) -> GameGraph:
        """Return the round's graph, with a utility's payoffs.

        Positions have `date` and `kept`, `seen` is the cast, and a move is the tuple of dice
        newly put aside. `pruned` forbids the least useful early stops of each date, as the paper
        does; unlike `prune`, that can lower the value if the utility depends on the date.

        >>> from symgame import four21, mean_max
        >>> mean_max(Round().fate_tree(four21.transfer(3, 6))).value
        349621/93312
        """
        return fate_trees.fate_tree(self, utility, read_switch(pruned, "pruned"))

    def position(self, date: int = 0, kept: object = ()) -> Position:
        """Return a position, to look up in any of the round's fate trees or their solutions.

        >>> from symgame import four21, mean_max
        >>> best = mean_max(Round().fate_tree(four21.delta("421")))
        >>> best[Round().position(date=1, kept="21")]
        11/36
        """
        return fate_trees.position(self, *self._node(date, kept))

    def ratchet(self, goal: object) -> Strategy:
        """Return the strategy that puts aside every die that the goal still lacks.

        Where that would be a forbidden stop it gives one die back, each distinct face alike.

        >>> from symgame import four21, mean_mean
        >>> mean_mean(Round().fate_tree(four21.delta("111")), Round().ratchet("111")).value
        753571/10077696
        """
        return fate_trees.ratchet(read_combination(goal, "goal", self.dice, self.faces))

    def probability(self, goal: object, date: int, final: object) -> sympy.Expr:
        """Return the chance that best play for a goal ends on `final` at `date`.

        >>> Round("next", casts=2).probability("211", 2, "111")
        437/23328
        """
        wanted = self._goal(goal)
        end = read_whole(date, "The date", 1, self.casts)
        reached = read_combination(final, "final combination", self.dice, self.faces)
        pursuit = constant_goals(self.player, self.faces)
        return to_sympy(pursuit.probability(wanted, self.casts, end, reached))

    def cast_numbers(self, goal: object) -> Distribution:
        """Return the distribution of the number of casts, under best play for a goal.

        >>> Round(dice=1).cast_numbers("6")
        Distribution({1: 1/6, 2: 5/36, 3: 25/36})
        """
        wanted = self._goal(goal)
        check_goal(wanted, self.casts, dates=self.casts)
        early = {date: self.probability(wanted, date, wanted) for date in range(1, self.casts)}
        return Distribution({**early, self.casts: 1 - sum(early.values())})

    def goal_utility(
        self, utility: Utility, goal: object, serendipity: bool, *, date: int = 0, kept: object = ()
    ) -> sympy.Expr:
        """Return what pursuing a goal is worth; without serendipity a miss counts as 0.

        The goal is a combination of the dice that are not yet `kept`.

        >>> from symgame import four21
        >>> Round("next", 2, 3).goal_utility(four21.transfer(2, 3), "21", serendipity=False)
        484/243
        """
        date, held = self._node(date, kept)
        wanted = self._goal(goal, held)
        check_goal(wanted, self.casts - date, dates=self.casts - date)
        serendipity = read_switch(serendipity, "serendipity")
        dates = [end for end in end_dates(self) if end > date] if wanted else [date]
        endings = [(end, plus(held, wanted)) for end in dates]
        if serendipity and wanted:
            count = how_many(len(wanted), self.faces)
            check_work(count, _MAX_ENDINGS, f"Serendipity in {self}", "final combinations")
            endings += [(self.casts, plus(held, rest)) for rest in every(len(wanted), self.faces)]
        goals = Goals(self, read_payoffs(self, utility, endings))
        return as_result(goals.worth(date, held, wanted, serendipity))

    def play(self, policy: GoalDriven, utility: Utility, pruned: bool = False) -> Position:
        """Return a policy as a game without choices. Positions have `date`, `kept` and `goal`.

        >>> from symgame import evaluate, four21
        >>> evaluate(Round().play(GoalDriven(False, 0, False), four21.transfer(3, 6))).value
        952727/279936
        """
        check_policy(policy)
        return playable(judge_of(self, utility).goals, policy, read_switch(pruned, "pruned"))

    def judge(self, policy: GoalDriven, utility: Utility, pruned: bool = False) -> sympy.Expr:
        """Return a policy's expected utility: the value of `play`, without playing it out.

        >>> from symgame import four21
        >>> Round().judge(GoalDriven(True, 1, True), four21.transfer(3, 6))
        58057/15552
        """
        check_policy(policy)
        return as_result(judge_of(self, utility).value(policy, read_switch(pruned, "pruned")))

    def policy_utility(
        self, policy: GoalDriven, utility: Utility, pruned: bool = False
    ) -> sympy.Expr:
        """Return a policy's value on the scale from random play (0) to best play (1).

        Both ends of the scale are those of the unpruned tree.

        >>> from symgame import four21
        >>> Round().policy_utility(GoalDriven(False, 0, True), four21.utilities()["max"])
        1773036/2625295
        """
        check_policy(policy)
        judge = judge_of(self, utility)
        scaled = judge.policy_utility(policy, read_switch(pruned, "pruned"))
        if scaled is None:
            raise RulesError(
                f"The policy utility is 0/0: in {self}, random play and best play "
                f"are both worth {as_result(judge.best)}.",
                "No choice matters under this utility. judge gives the value itself.",
            )
        return scaled

    def is_fuzzy(self, utility: Utility, pruned: bool = False) -> bool:
        """Tell whether serendipity makes each of the four policies without it strictly better.

        >>> from symgame import four21
        >>> [Round().is_fuzzy(four21.utilities()[name]) for name in ("max", "delta:321")]
        [True, False]
        """
        return judge_of(self, utility).is_fuzzy(read_switch(pruned, "pruned"))

    def best_policies(self, utility: Utility, pruned: bool = False) -> tuple[GoalDriven, ...]:
        """Return all the policies that tie for the greatest value: the meta-policy.

        >>> from symgame import four21
        >>> Round().best_policies(four21.transfer(3, 6))
        (GoalDriven(serendipity=True, horizon=1, dynamism=True),)
        """
        judge, pruned = judge_of(self, utility), read_switch(pruned, "pruned")
        return tuple(greatest({policy: judge.value(policy, pruned) for policy in POLICIES}))

    def _goal(self, goal: object, kept: Combination = ()) -> Combination:
        what = "remaining goal" if kept else "goal"
        wanted = read_combination(goal, what, self.dice - len(kept), self.faces)
        check_goal(wanted, self.casts)
        return wanted

    def _node(self, date: object, kept: object) -> tuple[int, Combination]:
        when = read_whole(date, "The date", 0, self.casts)
        held = read_combination(kept, "kept combination", faces=self.faces)
        if len(held) > self.dice:
            reason = f"It has only {self.dice} dice."
        elif when == 0 and held:
            reason = "Nothing is kept before the first cast: give the date too."
        elif when == self.casts and len(held) < self.dice:
            reason = "After the last cast every die is kept."
        elif len(held) == self.dice and when not in end_dates(self):
            reason = "A next player cannot keep every die before the last cast."
        else:
            return when, held
        raise RulesError(
            f"{self} never has {text_of(held) or 'nothing'} kept at date {when}.", reason
        )
