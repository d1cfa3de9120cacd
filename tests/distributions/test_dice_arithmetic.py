"""Arithmetic on distributions, against every tuple of outcomes and against closed forms."""

import math
import operator
import pickle
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, Symbol, expand, oo, sqrt

from symgame import (
    Distribution,
    RulesError,
    TooLargeError,
    binomial,
    dice,
    die,
    game,
    roll,
    solve,
    weighted,
)
from symgame.games import solitaire_pig

p = Symbol("p")
numbers = st.integers(-5, 9) | st.fractions(-2, 2, max_denominator=3) | st.just(10**20)
faces = st.lists(numbers, min_size=1, max_size=5)


def counted(outcomes):
    counts = Counter(outcomes)
    return {x: Fraction(count, counts.total()) for x, count in counts.items()}


@given(faces, faces, st.sampled_from([operator.add, operator.sub, operator.mul, operator.floordiv]))
def test_an_operator_takes_every_pair(a, b, operation):
    b = [y or 1 for y in b] if operation is operator.floordiv else b
    found = operation(die(a), die(b))
    assert found == counted(operation(x, y) for x in a for y in b)
    assert list(found) == sorted(found)
    assert operation(die(a), b[0]) == counted(operation(x, b[0]) for x in a)
    assert operation(a[0], die(b)) == counted(operation(a[0], y) for y in b)
    assert -die(a) == counted(-x for x in a)


@given(faces, faces)
def test_comparing_and_dividing_take_every_pair(a, b):
    b = [Fraction(y or 1) for y in b]
    for name in "lt", "le", "gt", "ge", "mod", "truediv":
        operation = getattr(operator, name)
        assert operation(die(a), die(b)) == counted(operation(x, y) for x in a for y in b)
        assert operation(die(a), b[0]) == counted(operation(x, b[0]) for x in a)
        assert operation(a[0], die(b)) == counted(operation(a[0], y) for y in b)
    assert abs(die(a)) == counted(map(abs, a))


@given(st.lists(st.integers(0, 4), min_size=1, max_size=4), faces)
def test_dice_may_count_dice(counts, a):
    rolls = [(n, hand) for n in counts for hand in product(a, repeat=max(counts))]
    assert die(counts) @ die(a) == counted(sum(hand[:n]) for n, hand in rolls)


def test_what_a_rulebook_asks_first():
    assert (die(20) + 5 >= 15)[True] == Rational(11, 20)
    assert (die(20) > die(20))[True] == Rational(19, 40)
    assert abs(die(6) - die(6)).mean == Rational(35, 18)
    assert expand((binomial(2, p) >= die(2))[True] - p) == 0
    assert expand((binomial(2, p) @ die(6)).mean - 7 * p) == 0
    assert (die([0.1, 0.3]) >= 0.1 + 0.2)[True] == Rational(1, 2)


@pytest.mark.slow
def test_project_euler_389():
    total = die(4) @ die(6) @ die(8) @ die(12) @ die(20)
    assert round(float(total.variance), 4) == 2406376.3623


@given(faces, st.integers(0, 4))
def test_copies_take_every_tuple(a, n):
    assert n @ die(a) == counted(map(sum, product(a, repeat=n)))


@pytest.mark.parametrize(("n", "sides"), [(500, 6), (7, 100)])
def test_many_dice_meet_de_moivres_formula(n, sides):
    total, found = n * (sides + 1) // 2, n @ die(sides)
    ways = sum(
        (-1) ** k * math.comb(n, k) * math.comb(total - sides * k - 1, n - 1)
        for k in range((total - n) // sides + 1)
    )
    assert (found[total], len(found)) == (Rational(ways, sides**n), n * (sides - 1) + 1)


def test_formulas_floats_and_infinities():
    coin = Distribution({1: p, 0: 1 - p})
    assert expand((20 @ coin)[3] - 1140 * p**3 * (1 - p) ** 17) == 0
    assert (weighted({0: 1, 1: p}) + die(2))[3] == (p / (2 * p + 2)).cancel()
    assert (2 @ Distribution({0: 1 - sqrt(2) / 2, 1: sqrt(2) / 2}))[2] == Rational(1, 2)
    assert (die(2) * p + die([p, 0]))[2 * p] == Rational(1, 2)
    assert die([1, oo]) + die(2) == {2: 0.25, 3: 0.25, oo: 0.5}
    noisy = (400 @ die(6)) * 0 + 30 @ binomial(1, 1 / math.pi)
    assert noisy.mean == pytest.approx(30 / math.pi)


def test_any_number_is_an_operand():
    assert np.int64(2) * die(2) == Rational(2) * die(2) == die(2) * 2.0 == die([2, 4])
    assert np.int64(2) @ die(2) == sum([die(2), die(2)]) == die([True, False]) + die(2) + 1
    assert die(2) * 0.1 == {Fraction(1, 10): 0.5, Fraction(1, 5): 0.5}


def test_given_is_bayes_rule():
    assert dice(2).given(lambda pair: 6 in pair)[6, 6] == Rational(1, 11)
    assert binomial(2, p).given(bool)[2] == (p / (2 - p)).cancel()


def test_results_roll_and_pickle():
    @game
    def attack():
        return roll(2 @ die(6) + 3) * roll(die(4) - 1)

    assert solve(attack()).value == 15
    assert pickle.loads(pickle.dumps(die(6) + 1)) + 1 == die(range(3, 9))


def tailed():
    return solve(solitaire_pig(goal=2)).distribution(up_to=2)


BAD = {
    r"outcome \(1, 1\).*\n.*2 @ die\(6\) or dice\(2\).map\(sum\)": lambda: dice(2) + 1,
    "outcome 'a'.*\n.*with map": lambda: 2 @ die(["a", "b"]),
    "combined with {1: 1}": lambda: die(6) + {1: 1},
    "take one outcome first": lambda: die(6) + solitaire_pig(),
    "Use roll to pick": lambda: solitaire_pig() + die(6),
    "given needs every outcome": lambda: tailed().given(bool),
    "divisor can be 0": lambda: 6 // die([0, 1]),
    "oo and -oo": lambda: die([0, oo]) + die([0, -oo]),
    "whole number from 0 up, not -1": lambda: -1 @ die(6),
    "not 1.5": lambda: 1.5 @ die(6),
    "count comes first": lambda: die(6) @ 3,
    "Each count of m @ d": lambda: die([-1, 1]) @ die(6),
    r"highest\(a, b\)": lambda: max(die(6), die(8)),
    "The divisor can be 0": lambda: die(6) % 0,
    "Use map": lambda: die(6) ** 2,
    "cannot hold": lambda: die(6).given(lambda face: face > 6),
    "function of the outcome": lambda: die(6).given(3),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_operands_get_advice(message):
    with pytest.raises(RulesError, match=message):
        BAD[message]()


@pytest.mark.parametrize("n", [10**5, 10**30])
def test_too_many_dice_are_refused_at_once(n):
    for one in die(6), binomial(1, p):
        with pytest.raises(TooLargeError):
            n @ one
