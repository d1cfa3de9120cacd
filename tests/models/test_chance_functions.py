"""`@chance`: its distributions, its cache, and what it refuses."""

import functools
import itertools
import math
import pickle
import random
from fractions import Fraction

import cloudpickle
import pytest
from sympy import Rational, Symbol, cancel

from symgame import (
    RulesError,
    SymgameError,
    TooLargeError,
    assume,
    chance,
    choose,
    die,
    flip,
    game,
    roll,
    solve,
    weighted,
)

p = Symbol("p")


@chance
def heads(n, bias=Fraction(1, 2)):
    return 0 if n == 0 else roll(heads(n - 1, bias)) + flip(bias)


@chance
def battle(attackers, defenders):
    """The armies that the attacker loses in one round of Risk."""
    ours, theirs = (sorted(roll(die(6)) for _ in range(n))[::-1] for n in (attackers, defenders))
    return sum(a <= b for a, b in zip(ours, theirs, strict=False))


def test_risk_has_its_published_odds():
    assert [7776 * x for x in battle(3, 2).values()] == [2890, 2611, 2275]


def test_recursion_may_be_deep():
    @chance
    def parity(n):
        return False if n == 0 else roll(parity(n - 1)) != flip(1 / 3)

    assert parity(1500)[True] == (1 - Rational(1, 3) ** 1500) / 2
    assert heads(12)[5] == Rational(math.comb(12, 5), 2**12)


def test_chances_may_be_formulas_or_floats():
    @chance
    def both(bias):
        a, b = flip(bias), flip(bias)
        assume(a or b)
        return a and b

    assert cancel(both(p)[True] - p / (2 - p)) == 0
    assert both(0.1)[True] == Rational(1, 19)
    assert both(1 / math.pi)[True] == pytest.approx(1 / (2 * math.pi - 1))


def test_the_cache_goes_by_what_the_function_can_tell_apart():
    @chance
    def told(x, *, extra=()):
        return repr((x, extra))

    assert told(1) is told(x=1) is told(1.0, extra=())
    assert [*told(1), *told(True), *told((1,)), *told([True])] == [
        *("(1, ())", "(True, ())", "((1,), ())", "([True], ())")
    ]
    assert [*told(0, extra={"a": 1}), *told(0, extra={"a": True})] == [
        *("(0, {'a': 1})", "(0, {'a': True})")
    ]


def test_an_assume_conditions_only_its_own_call():
    @chance
    def at_most(limit):
        assume((face := roll(die(6))) <= limit)
        return face

    @game
    def pick():
        limit = roll([1, 6])
        return limit + roll(at_most(limit)) * choose([0, 1])

    assert solve(pick()).value == Rational(7, 2) + (1 + Rational(7, 2)) / 2


def test_verify_runs_the_function_again():
    prize = [1]

    @chance
    def gain():
        return prize[0] * flip()

    @game
    def play():
        return roll(gain())

    solution = solve(play())
    assert solution.verify()
    prize[0] = 2
    with pytest.raises(SymgameError, match="run again"):
        solution.verify()


def test_it_is_pickled_by_name_or_by_value():
    @chance
    def local(n):
        return n and roll(local(n - 1)) + roll(heads(2))

    @game
    def play(n):
        return roll(local(n))

    assert pickle.loads(pickle.dumps(heads)) is heads
    assert pickle.loads(cloudpickle.dumps(local))(3) == heads(6)
    copy = pickle.loads(pickle.dumps(solve(play(1))))
    assert copy[play(4)] == 4
    assert copy.verify()


class Plain:
    pass


def forever():
    while flip():
        pass
    return 0


COUNTER = itertools.count()
BAD = {
    "nobody chooses.*\n.*pass the move": lambda f, n: choose([1, 2]),
    "returned None": lambda f, n: None,
    "Use a tuple for a list": lambda f, n: [1],
    "cannot hold": lambda f, n: assume(roll(die(6)) > 6),
    r"needs its own distribution.*\n.*@game": lambda f, n: flip() and roll(f(n)),
    "not pure": lambda f, n: flip() and random.random() < 1e-9,
    "answers differently": lambda f, n: next(COUNTER),
    "compare by identity": lambda f, n: Plain(),
    "argument that can change": lambda f, n: f(bytearray()),
    "iterator.* can change": lambda f, n: f(iter([1])),
    "Call it, to give": lambda f, n: roll(f),
}
TOO_LARGE = {
    "calls deep": lambda f, n: roll(f(n + 1)),
    "rolls more than 1,000 times": lambda f, n: forever(),
    "20 @ die": lambda f, n: sum(roll(die(6)) for _ in range(12)),
}


@pytest.mark.parametrize("message", BAD | TOO_LARGE)
def test_bad_functions_get_advice(message):
    @chance
    def f(n):
        return (BAD | TOO_LARGE)[message](f, n)

    with pytest.raises(RulesError if message in BAD else TooLargeError, match=message):
        f(0)


def test_a_distribution_that_is_returned_is_rolled():
    assert chance(lambda: die(6))() == die(6)
    assert chance(lambda: die(6) if roll(die(6)) == 1 else 6)()[6] == Rational(31, 36)


def test_calls_past_the_audited_ones_run_on_past_their_rolls():
    @chance
    def urn(draws, red, blue):
        if not draws:
            return red
        is_red = roll(weighted({0: blue, 2: 0, 1: red}))
        assume(flip(Fraction(1, 3)) or roll([1, 2]) == 1)
        return roll(urn(draws - 1, red + is_red, blue + 1 - is_red))

    assert urn(40, 1, 1) == {red: Fraction(1, 41) for red in range(1, 42)}


def test_a_late_call_of_a_cached_helper_that_rolls_is_refused():
    @functools.cache
    def once():
        return roll([1, 2])

    @chance
    def inner(n):
        return once() if n == 299 else n

    @chance
    def outer():
        return roll(inner(roll(range(300))))

    with pytest.raises(RulesError, match="its cache would repeat"):
        outer()


def test_urns_that_are_equal_but_spelt_otherwise_stay_apart():
    urns = {1: 1, 0: 2}, {0: 2, 1: 1}, {True: 1, False: 2}, {"1": 1, "0": 2}
    for urn in urns * 2:
        assert repr([*weighted(urn)]) == repr([*urn])
