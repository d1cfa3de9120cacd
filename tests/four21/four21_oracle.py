"""421 by plain recursion on its definitions: no symgame, no renaming, no compiled tables."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations, combinations_with_replacement, product


def mean(values):
    values = list(values)
    return sum(values) / Fraction(len(values))


def best(options, key):
    top = max(map(key, options))
    return [option for option in options if key(option) == top]


def join(a, b):
    return tuple(sorted(a + b))


@cache
def casts_of(dice, faces):
    counts = Counter(tuple(sorted(cast)) for cast in product(range(1, faces + 1), repeat=dice))
    return {cast: Fraction(count, faces**dice) for cast, count in counts.items()}


def allowed(player, cast, last):
    if last:
        return [cast]
    most = len(cast) if player == "first" else len(cast) - 1
    return sorted({move for size in range(most + 1) for move in combinations(cast, size)})


@cache
def goal_value(player, faces, left, goal, kept):
    if len(kept) == len(goal):
        return int(kept == goal)
    return sum(
        p
        * goal_value(
            player, faces, left - 1, goal, goal_states(player, faces, left, goal, kept, e)[0]
        )
        for e, p in casts_of(len(goal) - len(kept), faces).items()
    )


@cache
def goal_states(player, faces, left, goal, kept, cast):
    states = [join(kept, move) for move in allowed(player, cast, left == 1)]
    return best(states, lambda state: goal_value(player, faces, left - 1, goal, state))


@cache
def endings(player, faces, left, goal, kept=()):
    """Return {(casts made, final): chance} under the constant-goal strategy."""
    if len(kept) == len(goal):
        return {(0, kept): 1}
    chances = Counter()
    for cast, p in casts_of(len(goal) - len(kept), faces).items():
        states = goal_states(player, faces, left, goal, kept, cast)
        for state in states:
            for (date, final), q in endings(player, faces, left - 1, goal, state).items():
                chances[date + 1, final] += p * q / len(states)
    return chances


class Oracle:
    def __init__(self, player, dice, faces, casts, utility, pruned=False):
        self.player, self.dice, self.faces, self.casts = player, dice, faces, casts
        self.u = lambda date, final: Fraction(str(utility(date, final)))
        self.pruned = pruned
        for name in ("goal_utility", "driving", "markov", "value", "forbidden"):
            setattr(self, name, cache(getattr(self, name)))

    def all_of(self, dice):
        return list(combinations_with_replacement(range(1, self.faces + 1), dice))

    def goal_utility(self, date, kept, goal, serendipity):
        chances = endings(self.player, self.faces, self.casts - date, goal)
        return sum(
            p * self.u(date + later, join(kept, final))
            for (later, final), p in chances.items()
            if serendipity or final == goal
        )

    def driving(self, date, kept, serendipity):
        goals = self.all_of(self.dice - len(kept))
        return best(goals, lambda goal: self.goal_utility(date, kept, goal, serendipity))

    def forbidden(self, date, state):
        if not self.pruned or len(state) < self.dice or date == self.casts:
            return False
        return self.u(date, state) == min(self.u(date, c) for c in self.all_of(self.dice))

    def states(self, date, kept, cast):
        return [join(kept, move) for move in allowed(self.player, cast, date + 1 == self.casts)]

    def markov(self, combine, date=0, kept=()):
        """`combine` is `max` for best play, and `mean` for random play."""
        if len(kept) == self.dice:
            return self.u(date, kept)
        return sum(
            p * combine(self.markov(combine, date + 1, s) for s in self.states(date, kept, cast))
            for cast, p in casts_of(self.dice - len(kept), self.faces).items()
        )

    def value(self, serendipity, horizon, dynamism, date=0, kept=()):
        if len(kept) == self.dice:
            return self.u(date, kept)
        goals = self.driving(date, kept, serendipity)
        if not dynamism and date == horizon:
            return mean(self.goal_utility(date, kept, goal, True) for goal in goals)

        def then(state):
            return self.value(serendipity, horizon, dynamism, date + 1, state)

        def promise(state):
            goal = self.driving(date + 1, state, serendipity)[0]
            return self.goal_utility(date + 1, state, goal, serendipity)

        def after(cast):
            if horizon == 1:
                states = [
                    s for s in self.states(date, kept, cast) if not self.forbidden(date + 1, s)
                ]
                return mean(map(then, best(states, promise)))
            left = self.casts - date
            return mean(
                mean(
                    then(join(kept, k))
                    for k in goal_states(self.player, self.faces, left, g, (), cast)
                )
                for g in goals
            )

        return sum(p * after(e) for e, p in casts_of(self.dice - len(kept), self.faces).items())
