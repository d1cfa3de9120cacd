"""`return roll(d)` in a `@chance` function, which mixes `d` in whole, against every path."""

import itertools
from collections import Counter, namedtuple
from fractions import Fraction

import pytest

import symgame
from symgame import RulesError, chance, dice, die, flip, roll, weighted


def test_a_last_roll_is_run_once_for_all_its_outcomes():
    runs = Counter()

    @chance
    def inner(n):
        runs[n] += 1
        return symgame.roll(die(1_000) if n else die(500))

    assert inner(1) == die(1_000) and runs[1] <= 2


def nested(n):
    if n:
        return 1 + nested(n - 1)
    return roll(die(2))


@pytest.mark.parametrize(
    ("function", "chances"),
    [
        (lambda _: sum(map(roll, [die(2), die(2)])), {2: 1 / 4, 3: 1 / 2, 4: 1 / 4}),
        (lambda _: roll(die(roll(die(2)))), {1: 3 / 4, 2: 1 / 4}),
        (lambda _: roll(x + roll(die(2)) for x in (0, 1)), {1: 1 / 4, 2: 1 / 2, 3: 1 / 4}),
        (lambda _: roll(dice(2, 2)).count(1), {0: 1 / 4, 1: 1 / 2, 2: 1 / 4}),
        (lambda _: roll(die([abs, str]))(-1), {1: 1 / 2, "-1": 1 / 2}),
        (lambda _: roll(die(2)) if flip(1 / 3) else 7, {1: 1 / 6, 2: 1 / 6, 7: 2 / 3}),
        (nested, {3: 1 / 2, 4: 1 / 2}),
    ],
)
def test_a_roll_whose_outcome_is_used_is_not_the_last(function, chances):
    assert chance(function)(2) == chances


def test_outcomes_that_look_alike_are_still_refused():
    gain, loss = namedtuple("Gain", "size"), namedtuple("Loss", "size")
    with pytest.raises(RulesError, match="count as one"):
        chance(lambda: roll(die([gain(1)] if flip() else [loss(1)])))()


@chance
def total(left, draws, so_far):
    if not draws:
        return so_far
    card = roll(weighted(dict(enumerate(left))))
    left = tuple(count - (i == card) for i, count in enumerate(left))
    return roll(total(left, draws - 1, so_far + card))


def test_drawing_one_by_one_gives_every_hand_the_same_chance():
    deck = (2, 1, 3, 2, 1, 2, 1, 2)
    cards = [card for card, count in enumerate(deck) for _ in range(count)]
    hands = Counter(map(sum, itertools.combinations(cards, 6)))
    assert total(deck, 6, 0) == {x: Fraction(n, hands.total()) for x, n in hands.items()}
    assert len(total._chance.known) > 500  # so calls were also tried within their callers


def test_a_fault_deep_down_cannot_be_caught_by_the_caller():
    @chance
    def inverse(n):
        return 600 // (n - 501)

    @chance
    def outer():
        try:
            return roll(inverse(roll(die(600))))
        except ZeroDivisionError:
            return 0

    with pytest.raises(ZeroDivisionError):
        outer()
