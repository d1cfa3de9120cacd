"""Dice and cards, against listing every case."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from symgame import RulesError, binomial, dice, die, draw, pool, subsets, weighted

faces = st.lists(st.integers(0, 4), min_size=1, max_size=4)


def tally(cases):
    counts = Counter(cases)
    return {case: Fraction(count, counts.total()) for case, count in counts.items()}


@given(st.integers(0, 4), faces)
def test_dice_are_every_ordered_throw_sorted(n, values):
    assert dice(n, values) == tally(tuple(sorted(x)) for x in product(values, repeat=n))


@given(st.lists(faces, max_size=4))
def test_a_pool_is_every_ordered_throw_sorted(unlike):
    assert pool(*map(die, unlike)) == tally(tuple(sorted(x)) for x in product(*unlike))


@given(st.lists(st.integers(0, 3), max_size=8), st.data())
def test_a_draw_is_every_hand(deck, data):
    n = data.draw(st.integers(0, len(deck)))
    hands = tally(combinations(sorted(deck), n))
    assert draw(deck, n) == hands == draw(Counter(deck), n)


@given(st.integers(0, 5), st.integers(0, 3))
def test_binomial_counts_successes(n, good):
    coin = [1] * good + [0] * (3 - good)
    assert binomial(n, good / 3) == tally(map(sum, product(coin, repeat=n)))


@given(st.lists(st.integers(0, 3), max_size=6))
def test_subsets_come_by_size_and_then_in_order(combination):
    sizes = range(len(combination) + 1)
    expected = [x for n in sizes for x in sorted(set(combinations(sorted(combination), n)))]
    subsets(combination).clear()
    assert subsets(combination) == expected


def test_weights_are_scaled_and_map_merges():
    assert weighted({"a": 0.1, "b": 0.3, "c": 0}) == {"a": 0.25, "b": 0.75}
    assert dice(2).map(sum) == tally(map(sum, product(range(1, 7), repeat=2)))


def test_the_cache_tells_booleans_from_numbers():
    assert [type(next(iter(die([x])))) for x in (1, True, 1.0)] == [int, bool, int]


@pytest.mark.parametrize(
    "make",
    [
        lambda: die(0),
        lambda: die(2.5),
        lambda: dice(-1),
        lambda: draw([1], 2),
        lambda: binomial(2, 2),
        lambda: weighted({1: 0}),
        lambda: weighted([1, 2]),
    ],
)
def test_impossible_dice_are_refused(make):
    with pytest.raises(RulesError):
        make()
