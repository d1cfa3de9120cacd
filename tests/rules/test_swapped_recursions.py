"""Swapping `@cache` for `@game` gives the same value, or an error that says how to rewrite."""

import builtins
import functools
import math
import pickle
import sys
import threading
import types
from collections import Counter
from fractions import Fraction
from functools import cache

import pytest
from sympy import Rational, oo

from symgame import RulesError, chance, choose, die, flip, game, roll, solve, weighted


def coin_change(memo):
    @memo
    def fewest(amount):
        if amount <= 0:
            return 0 if amount == 0 else math.inf
        return 1 + min(fewest(amount - coin) for coin in (1, 5, 6, 9))

    return fewest(24)


def edit_distance(memo):
    @memo
    def edits(a, b):
        if not a or not b:
            return len(a) + len(b)
        return min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0]))

    return edits("kitten", "sitting")


def egg_drop(memo):
    @memo
    def drops(eggs, floors):
        if eggs == 1 or floors < 2:
            return floors
        best = float("inf")
        for k in range(1, floors + 1):
            best = min(best, 1 + max(drops(eggs - 1, k - 1), drops(eggs, floors - k)))
        return best

    return drops(2, 10)


def red_and_black(memo):
    @memo
    def worth(red, black):
        if not red or not black:
            return red
        p = Fraction(red, red + black)
        return max(0, p * (1 + worth(red - 1, black)) + (1 - p) * (worth(red, black - 1) - 1))

    return worth(5, 5)


def minimax(memo):
    @memo
    def play(coins, is_mine):
        if not coins:
            return 0
        pick, sign = (max, 1) if is_mine else (min, -1)
        ends = (coins[0], coins[1:]), (coins[-1], coins[:-1])
        return pick(sign * coin + play(rest, not is_mine) for coin, rest in ends)

    return play((3, 9, 1, 2, 7), True)


def partitions(memo):
    @memo
    def ways(n, largest):
        return 1 if n == 0 else sum(ways(n - k, k) for k in range(1, min(n, largest) + 1))

    return ways(12, 12)


def nim_by_arithmetic(memo):
    @memo
    def wins(n):
        return max((1 - wins(n - k) for k in (1, 2) if k <= n), default=0)

    return wins(4)


def tallied(memo):
    @memo
    def turns(n):
        if n <= 0:
            return 0
        calls = Counter(turns(n - k) for k in (1, 1, 2))
        return 1 + sum(call * Fraction(count, 3) for call, count in calls.items())

    return turns(6)


SAME = [coin_change, edit_distance, egg_drop, red_and_black, minimax, partitions]


@pytest.mark.parametrize("recursion", [*SAME, nim_by_arithmetic, tallied])
def test_the_swap_gives_the_same_value(recursion):
    best = solve(recursion(game))
    assert best.value == recursion(cache) and best.verify()


def mex(seen):
    return next(m for m in range(9) if m not in seen)


def swallowing(f, n):
    try:
        return f(n - 1) == 0
    except Exception:
        return 0


@pytest.mark.parametrize(
    "step",
    [
        lambda f, n: any(f(n - k) == 0 for k in (1, 2) if k <= n),
        lambda f, n: not all(f(n - k) != 0 for k in (1, 2) if k <= n),
        lambda f, n: 0 in [f(n - k) for k in (1, 2) if k <= n],
        lambda f, n: [f(n - 1), f(0)].count(0),
        lambda f, n: f(n - 1) == f(n // 4),
        lambda f, n: 1 - f(n - 1) == 1,
        lambda f, n: f(n - 1) + f(0) == 0,
        lambda f, n: max(f(n - 1), 0) == 0,
        lambda f, n: (f(n - 1), 1) == (0, 1),
        lambda f, n: not f(n - 1),
        lambda f, n: f(n - 1) ^ 1,
        lambda f, n: mex({f(n - k) for k in (1, 2) if k <= n}),
        lambda f, n: mex(frozenset(f(n - k) for k in (1, 2) if k <= n)),
        lambda f, n: {0: 1}.get(f(n - 1), 0),
        lambda f, n: len({f(n - 1), f(0)}),
        lambda f, n: 1 + sum({f(n - 1), f(n // 4)}),
        lambda f, n: len(Counter([f(n - 1), f(0)])) + flip(),
        swallowing,
    ],
)
def test_a_use_of_a_calls_value_is_refused_with_the_rewriting(step):
    @game
    def wins(n):
        return step(wins, n) if n else 0

    with pytest.raises(RulesError, match=r"(?s)has no value yet.*max\(1 - wins"):
        solve(wins(4))


def test_is_true_and_is_false_are_refused():
    @game
    def wins(n):
        return any(wins(n - k) is False for k in (1, 2) if k <= n)

    @game
    def kept(n):
        result = kept(n - 1)
        return result is not True

    for start in wins(4), kept(1):
        with pytest.raises(RulesError, match="tested with `is`"):
            solve(start)


@game
def leaf(x):
    return x


@game
def doing(*, it):
    return it()


@pytest.mark.parametrize(
    ("it", "value"),
    [
        (lambda: roll({leaf(2): 0.5, leaf(3): 0.5}), Rational(5, 2)),
        (lambda: roll({leaf(-1): 0.5, leaf(-2): 0.5}), Rational(-3, 2)),  # which hash alike
        (lambda: roll({1 - leaf(2): 1, leaf(3): 0}), -1),
        (lambda: roll(Counter({leaf(2): 0.5}) + Counter({leaf(2): 0.5})), 2),
        (lambda: roll(weighted({leaf(2): 1, leaf(3): 0})) + flip(), Rational(5, 2)),
        (lambda: sum(roll({(leaf(2), 1): 0.5, (leaf(3), 1): 0.5})), Rational(7, 2)),
        (lambda: choose({leaf(2), leaf(3)}), 3),
        (lambda: max({leaf(2), leaf(3)}) + leaf(1), 4),
        (lambda: (leaf(1) == leaf(1)) + (leaf(1) != None), 2),  # noqa: E711
        (lambda: max(-math.inf + 0.9 * leaf(5), leaf(1)), 1),
        (lambda: -math.inf + 0.9 * leaf(5), -oo),
        (lambda: 1 - (leaf(1) / 2 + max(leaf(2), 0) - math.inf) / 2, oo),
    ],
)
def test_what_has_a_meaning_is_accepted(it, value):
    best = solve(doing(it=it))
    assert best.value == value and best.verify()


def test_outside_the_rules_calls_compare_as_positions():
    assert leaf(1) != leaf(2) and leaf(0) != 0 and len({leaf(1), leaf(1), 1 - leaf(1)}) == 2


hits = chance(lambda: flip(0.25))


@pytest.mark.parametrize(
    "it",
    [
        lambda: 1 if hits() else 0,
        lambda: flip(die(20) == 20),
        lambda: flip(die(20) != 20),
        lambda: flip(die(6) == die(6)),
        lambda: die(["heads", "tails"]) == "heads",
        lambda: die(6) in (1, 2),
        lambda: roll(chance(lambda: die(6) == die(6))()),
    ],
)
def test_a_distribution_is_not_an_outcome(it):
    with pytest.raises(RulesError, match=r"(?s)is a distribution.*roll\("):
        solve(doing(it=it))


def test_outside_the_rules_distributions_compare_with_each_other():
    assert die(2) == {1: 0.5, 2: 0.5} and die(6) != die(4)
    for misuse in lambda: die(6) == 6, lambda: bool(die(6)):
        with pytest.raises(RulesError, match="is a distribution"):
            misuse()


def better(*options):
    return max(options)


def picker(is_mine):
    return max if is_mine else min


@cache
def cached_best(n):
    return max(leaf(n), leaf(1))


HELPERS = {"best": functools.partial(better, 0)}


@pytest.mark.parametrize(
    "it",
    [
        lambda: better(leaf(1), leaf(3)),
        lambda: picker(True)(leaf(1), leaf(3)),
        lambda: HELPERS["best"](leaf(3)),
        lambda: cached_best(3),
        lambda: functools.reduce(max, [leaf(1), leaf(3), leaf(2)]),
        lambda: choose([min, max])(leaf(1), leaf(3)),
    ],
)
def test_max_of_calls_may_be_reached_in_any_usual_way(it):
    assert solve(doing(it=it)).value == 3


def test_a_helper_may_be_in_another_module():
    other = types.ModuleType("other")
    exec("def best(a, b):\n    return max(a, b)", vars(other))
    rules = eval("lambda: other.best(leaf(1), leaf(3))", {"other": other, "leaf": leaf})
    assert solve(game(rules)()).value == 3 and "max" not in vars(other)


def test_max_of_calls_in_a_method_is_refused_with_the_cure():
    class Player:
        def best(self):
            return max(leaf(1), leaf(3))

    with pytest.raises(RulesError, match="not a method"):
        solve(doing(it=lambda: Player().best()))


def test_the_stand_ins_cannot_be_seen():
    @game
    def keeping(held=max, *, keep=max):
        same = keep == max, keep is max, held is max, {max: 1}[keep], max.__name__ == "max"
        return sum(same) + (choose([better]) is better) + keep(leaf(10), leaf(0))

    best = solve(keeping())
    assert best.value == 16 and best.best(keeping()) == (better,)


def test_nothing_is_written_into_the_module_while_rules_run():
    seen = []

    def look():
        space = vars(sys.modules[__name__])
        seen.append(("max" in space, pickle.loads(pickle.dumps(builtins.max)) is builtins.max))

    class Watch:
        def __call__(self):
            thread = threading.Thread(target=look)
            thread.start()
            thread.join()

    watch = Watch()
    assert solve(game(lambda: watch() or max(leaf(1), 2))()).value == 2
    assert set(seen) == {(False, True)}


def test_is_false_is_refused_in_a_helper_too():
    def loses(n):
        return wins(n) is False

    @game
    def wins(n):
        return any(loses(n - k) for k in (1, 2) if k <= n)

    with pytest.raises(RulesError, match="tested with `is`"):
        solve(wins(4))


SCRATCH = CALLS = 0


class Scratch:
    def read(self):
        return SCRATCH

    def write(self, value):
        global SCRATCH
        SCRATCH = value


def test_rules_and_methods_share_the_globals_that_they_set(monkeypatch):
    def writing():
        global SCRATCH
        SCRATCH = 5
        return max(Scratch().read(), 0)

    def reading():
        Scratch().write(7)
        return max(SCRATCH, 0)

    def counting():
        global CALLS
        CALLS += 1
        return max(leaf(3), 0)

    monkeypatch.setitem(globals(), "SCRATCH", 0)
    assert [solve(game(rules)()).value for rules in (writing, reading, counting)] == [5, 7, 3]
