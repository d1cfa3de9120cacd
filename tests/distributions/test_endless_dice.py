"""Rerolls, explosions and tails. What is listed must be true however the tail turns out."""

import math
import operator
import pickle
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_games import EXAMPLES
from sympy import Rational, Symbol, cancel

from symgame import (
    Distribution,
    SymgameError,
    chance,
    dice,
    die,
    flip,
    game,
    highest,
    lowest,
    roll,
    solve,
    weighted,
)

p = Symbol("p")
e = die(6).explode()


def test_answers_found_by_other_means():
    assert (e.mean, e.variance) == (Rational(21, 5), Rational(266, 25))
    assert e.at_least(20) == (e >= 20)[True] == Rational(5, 1296)
    assert e.tail < 1e-15 <= e.tail + e[max(e)]
    assert (highest(die(8).explode(), e) >= 10)[True] == Rational(47, 256)
    assert die(6).reroll([1])[6] == Rational(7, 36)
    assert die(6).reroll(lambda face: face < 3, times=None) == die([3, 4, 5, 6])
    assert die(1).explode(times=3) == {4: 1}
    assert die([-1, 0]).explode([-1], times=1) == {-2: 0.25, -1: 0.25, 0: 0.5}


def by_hand(faces, bursts, times):
    """Return an exploding die that stops, made without `explode`."""
    made = die(faces)
    for _ in range(times):
        made = die(faces).map(lambda x, rest=made: rest + x if x in bursts else x)
    return made


OPERATIONS = [
    *(operator.add, operator.sub, operator.mul, operator.floordiv, operator.truediv, operator.mod),
    *(operator.lt, operator.le, operator.gt, operator.ge, operator.matmul, highest, lowest),
    lambda a, b: abs(a - b),
    lambda a, b: 3 @ a + b,
    lambda a, b: highest(a, b, die(3), keep=2),
    lambda a, b: lowest(a, b, die(3), keep=2),
    lambda a, b: highest(dice(3, a + 0 * die(1) * b), keep=2),
    lambda a, b: die([a, b, 2]),
    lambda a, b: (a + b).reroll([2, 3], times=2),
]


@st.composite
def operands(take):
    """Return a die, and one that is the same but for totals that are far out in its tail."""
    faces, sign = take(st.lists(st.integers(-2, 3), min_size=2, max_size=3)), 1
    if take(st.integers(0, 2)) == 0:
        return die(faces), die(faces)
    faces, sign = [*faces, *faces, 4], take(st.sampled_from([1, 1, -1, Fraction(1, 2)]))
    return sign * die(faces).explode(up_to=take(st.integers(4, 12))), sign * by_hand(faces, [4], 14)


@pytest.mark.parametrize("operation", OPERATIONS)
@settings(max_examples=10 * EXAMPLES)
@given(operands(), operands())
def test_all_that_is_said_of_a_tail_is_true(operation, a, b):
    try:
        found = operation(a[0], b[0])
    except SymgameError:
        return
    whole = operation(a[1], b[1])
    assert dict(found.items()) == {x: whole[x] for x in found}
    assert sum(found.values()) + found.tail == 1
    for ask in (lambda d, x: d[x], lambda d, x: d.at_least(x), lambda d, x: d.at_most(x)):
        for x in range(-12, 16, 3):
            assert answer(ask, found, x) in (None, ask(whole, x))
    for name in ("mean", "variance"):
        if (moment := answer(getattr, found, name)) is not None:
            assert float(moment) == pytest.approx(float(getattr(whole, name)), rel=1e-4, abs=1e-4)


def answer(ask, *arguments):
    try:
        return ask(*arguments)
    except SymgameError:
        return None


def test_what_is_certain_is_kept():
    short = die(6).explode(up_to=11)
    assert (max(short + die(6)), max(2 @ short), min(10 - short), max(short / 2)) == (
        13,
        13,
        -1,
        5.5,
    )
    assert (3 @ e + 2).mean == Rational(73, 5) and (-2 * e).variance == Rational(1064, 25)
    assert (die(4) @ e).mean == (e @ die(4)).mean == Rational(21, 2)
    assert ((die(20) > 10) * e).mean == die([0, e]).mean == Rational(21, 10)
    assert lowest(e).mean == Rational(21, 5)
    assert highest(e, 2).mean == Rational(21, 5) + Rational(1, 6)
    assert abs(e - 2).mean == Rational(11, 5) + Rational(1, 3)
    assert [d.tail for d in (lowest(e, 20), e >= 10, e > die(20), 0 * e, lowest(e, e, 9))] == [
        0
    ] * 5
    assert lowest(short, 13)[13] == Rational(1, 36)
    assert highest(dice(10, die(10).explode()), keep=5)[5] == Rational(1, 10**10)
    assert die(6).explode(times=1, up_to=5).mean == Rational(49, 12)
    assert pickle.loads(pickle.dumps(sum([die(2).explode(up_to=3)] * 400))).mean == 1200


def test_chances_may_be_formulas_or_floats():
    coin = Distribution({1: 1 - p, 2: p})
    both = 2 @ coin.explode(up_to=5)
    assert cancel(both.mean - 2 * (1 + p) / (1 - p)) == cancel(both[4] - 2 * p * (1 - p) ** 2) == 0
    assert cancel(lowest(coin.explode(up_to=5), 4)[4] - p**2) == 0
    assert cancel(weighted({1: 1, 2: p}).reroll([1])[1] - 1 / (1 + p) ** 2) == 0
    bent = Distribution({1: 1 - 1 / math.pi, 2: 1 / math.pi}).explode()
    assert (bent + 100 @ die(6)).mean == pytest.approx(350 + (math.pi + 1) / (math.pi - 1))
    assert lowest(bent, 4)[4] == pytest.approx(math.pi**-2) and 0 < bent.tail < 1e-15
    assert die([0.1, 0.2]).explode([0.2])[0.3] == Rational(1, 4)


def test_the_tails_of_games():
    @game
    def flips():
        return 1 if flip() else 1 + flips()

    @game
    def stuck(again=False):
        return stuck(True) if again or flip() else 3

    cut, endless = solve(flips()).distribution(up_to=3), solve(stuck()).distribution()
    assert dict((2 @ cut).items()) == {2: Rational(1, 4), 3: Rational(1, 4), 4: Rational(3, 16)}
    assert ((2 @ cut).mean, (cut > 3)[True]) == (4, Rational(1, 8))
    assert (endless + 1)[4] == endless.map(str)["3"] == (endless + 1).tail == Rational(1, 2)
    assert (endless + 1).mean == Rational(5, 2)


def test_dice_that_differ_only_in_their_tails_are_kept_apart():
    @game
    def mean_of(one):
        return one.mean

    a, b = (die([1, top]).explode(up_to=2) for top in (2, 4))
    assert (die([a, b]).mean, solve(mean_of(a) + mean_of(b)).value) == (4, 8)


def test_dice_with_the_same_faces_may_be_keys_in_rules():
    @game
    def either():
        return roll(weighted({die(6): 1, die(6).reroll([1]): 1}))

    assert solve(either()).value == (Rational(7, 2) + Rational(47, 12)) / 2


@chance
def by_recursion():
    return 6 + roll(by_recursion()) if (face := roll(die(6))) == 6 else face


@game
def rolled():
    return roll(e)


BAD = {
    "explodes on every face": lambda: die(1).explode(),
    "only on faces above 0": lambda: die([0, 1]).explode([0]),
    "not Distribution": lambda: die(6).explode(die(6) >= 5),
    r"not 1.\nWrite reroll\(\[5, 6\]\)": lambda: die(6).reroll(1),
    "To reroll each die": lambda: dice(4).reroll([1]),
    "A pool cannot explode": lambda: dice(4).explode(),
    "Every face is rerolled": lambda: die(2).reroll([1, 2], times=None),
    "times must be a whole number": lambda: die(6).explode(times=-1),
    "up_to=20": lambda: weighted({1: 1, 2: p}).explode(),
    r"^No chance of the result is certain.*\n.*lowest": lambda: e - e,
    r"comparison holds is not known.*\n.*lowest": lambda: e > e,
    "larger up_to": lambda: e >= 500,
    r"map makes of the tail.*\n.*lowest": lambda: e.map(lambda x: x % 2),
    r"mean and the variance are not known.*\n.*lowest": lambda: highest(e, e).mean,
    r"cannot be rolled(.|\n)*lowest\(d, 20\)": lambda: solve(rolled()),
    r"use d.explode\(\)": by_recursion,
    "too long to list": lambda: die(6).explode(up_to=10**9),
    "cannot explode 1000000000 times": lambda: die(6).explode(times=10**9),
}


@pytest.mark.parametrize("message", BAD)
def test_what_is_not_certain_is_refused_with_the_cure(message):
    with pytest.raises(SymgameError, match=message):
        BAD[message]()
