"""Keeping and tallying, against published answers, every roll, and icepool."""

import math
import pickle
import subprocess
import sys
from collections import Counter
from enum import Enum
from fractions import Fraction
from itertools import combinations, product

import icepool
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, Symbol, cancel, oo, sqrt

from symgame import (
    Distribution,
    RulesError,
    TooLargeError,
    chance,
    dice,
    die,
    draw,
    game,
    highest,
    lowest,
    pool,
    roll,
    solve,
    sweep,
    tally,
    weighted,
)

p = Symbol("p")
numbers = st.integers(-3, 6) | st.fractions(-1, 1, max_denominator=3) | st.just(10**20)
faces = st.lists(numbers, min_size=1, max_size=3)


def counted(outcomes):
    counts = Counter(outcomes)
    return {x: Fraction(count, counts.total()) for x, count in counts.items()}


@st.composite
def pools(take):
    """Return a pool, its equally likely rolls, and its faces."""
    kind, sides = take(st.integers(0, 4)), take(faces)
    if kind == 0:
        return sides[0], [sides[:1]], sides[:1]
    if kind == 1:
        unlike = [sides, *take(st.lists(faces, max_size=2))]
        return pool(*unlike), list(product(*unlike)), [x for one in unlike for x in one]
    n = take(st.integers(0, 3))
    if kind == 2:
        return dice(n, sides), list(product(sides, repeat=n)), sides
    deck = sides + take(faces) + sides[:1]
    if kind == 3:
        return draw(deck, n), list(combinations(deck, n)), deck
    hands = [hand for hand in combinations(deck, n) if sum(hand) >= sum(deck[:n])]
    listed = draw(deck, n).given(lambda hand: sum(hand) >= sum(deck[:n]))
    return listed, hands, [x for hand in hands for x in hand]


@given(st.lists(pools(), min_size=1, max_size=3))
def test_keeping_takes_every_roll(some):
    things, rolls, _ = zip(*some, strict=True)
    hands = [sorted(x for hand in each for x in hand) for each in product(*rolls)]
    for keep in range(1, len(hands[0]) + 1):
        found = highest(*things, keep=keep)
        assert found == counted(sum(hand[-keep:]) for hand in hands)
        assert lowest(*things, keep=keep) == counted(sum(hand[:keep]) for hand in hands)
        assert list(found) == sorted(found)


@given(st.lists(pools(), min_size=1, max_size=2), st.booleans())
def test_a_tally_sees_every_face_of_every_roll(some, descending):
    things, rolls, sides = zip(*some, strict=True)
    order = sorted({x for each in sides for x in each}, reverse=descending)
    assert tally(lambda seen, *new: (*seen, new), (), *things, descending=descending) == counted(
        tuple((face, *(hand.count(face) for hand in each)) for face in order)
        for each in product(*rolls)
    )


def as_icepool_has_it(found):
    return {x: Fraction(count, found.denominator()) for x, count in found.items()}


@given(st.lists(st.integers(1, 12), min_size=1, max_size=7), st.integers(1, 7), st.booleans())
def test_icepool_agrees(sizes, keep, descending):
    keep, theirs = min(keep, len(sizes)), icepool.Pool([icepool.d(n) for n in sizes])
    cards = [*sizes, *range(5)]
    for ours, other in (pool(*sizes), theirs), (draw(cards, keep + 2), deal(cards, keep + 2)):
        assert highest(ours, keep=keep) == as_icepool_has_it(other.highest(keep).sum())
        assert lowest(other, keep=keep) == as_icepool_has_it(other.lowest(keep).sum())
        most = tally(lambda most, _, count: max(most, count), 0, ours, descending=descending)
        assert most == as_icepool_has_it(other.largest_count())
    one, other = die(sizes[0] + 2), icepool.d(sizes[0] + 2)
    assert one.explode([1, 2], keep) == as_icepool_has_it(other.explode({1, 2}, depth=keep))
    assert one.reroll([1], keep) == as_icepool_has_it(other.reroll([1], depth=keep))


def deal(cards, size):
    return icepool.Deck(cards).deal(size)


def straight(state, face, count):
    run = state[1] + 1 if count else 0
    return max(state[0], run), run


def pairs_won(state, face, attackers, defenders):
    won, lead = state
    return won + max(0, min(attackers, lead + attackers - defenders)), lead + attackers - defenders


def test_answers_found_by_other_means():
    assert highest(die(20), die(20)).mean == Rational(553, 40)
    assert highest(dice(20, 10), keep=2).mean == Rational(969847735709367726697, 5 * 10**19)
    assert float(highest(dice(100, 10), keep=50).mean) == pytest.approx(397.93197294585, abs=1e-10)
    mixed = highest(pool(*[4, 6, 8, 10, 12] * 4), keep=10)
    assert mixed.mean == Rational(784704356633115361, 11741366845440000)
    kept = highest(dice(10, die(10).explode(times=3)), keep=5)
    assert kept.at_least(50) == Rational(45751531017, 156250000000)
    longest = tally(straight, (0, 0), dice(30, 12)).map(lambda state: state[0])
    assert float(longest.mean) == pytest.approx(9.29877176947, abs=1e-10)
    hand = draw({0: 36, 1: 4, 2: 4, 3: 4, 4: 4}, 13)
    points = tally(lambda total, card, count: total + card * count, 0, hand)
    assert points.at_least(20) == Rational(134948017, 9338434700)
    assert highest(hand, keep=13) == points
    battle = tally(pairs_won, (0, 0), dice(10), dice(10), descending=True)
    assert battle.map(lambda state: state[0]).mean == Rational(2648703698315075, 914039610015744)


@pytest.mark.parametrize(
    "one",
    [
        Distribution({1: p, 2: p**2, 5: 1 - p - p**2}),
        weighted({-1: 1, 0: p, 2: 2}),
        Distribution({1: sqrt(2) / 2, 2: 1 - sqrt(2) / 2}),
        die([1, sqrt(2), 2]),
        die([1, 2, oo]),
        die([0.1, 0.2, 0.7]),
    ],
)
def test_chances_may_be_formulas_and_faces_any_numbers(one):
    three = dice(3, one)
    for found, expected in [
        (highest(three), three.map(max)),
        (highest(three, keep=2), three.map(lambda x: sum(x[1:]))),
        (lowest(one, dice(2, one), keep=2), three.map(lambda x: sum(x[:2]))),
        (tally(lambda n, _, count: n + (count > 0), 0, three), three.map(lambda x: len({*x}))),
    ]:
        assert list(found) == list(expected)
        assert [cancel(found[x] - expected[x]) for x in found] == [0] * len(found)


def test_floats_with_no_reading_stay_floats():
    bent = Distribution({1: 1 / math.pi, math.e: 1 - 1 / math.pi})
    found = highest(dice(40, bent), keep=3)
    assert len(found) == 4 and found[3] == pytest.approx(math.pi**-40, rel=1e-12, abs=0)
    assert tally(lambda n, face, count: count, 0, dice(9, bent)).mean == pytest.approx(
        9 - 9 / math.pi
    )


def test_faces_that_are_not_numbers():
    suit = Enum("suit", "SPADES HEARTS")
    assert highest(die(["a", "c"]), die(["b"])) == {"b": 0.5, "c": 0.5}
    assert tally(lambda seen, face, _: (*seen, face), (), dice(2, suit)) == {tuple(suit): 1}
    assert tally(lambda n, *_: n + 1, 0, draw({1: 0, 2: 3}, 1)) == {2: 1}
    assert highest((6, 1), [die(2)], keep=2) == {7: 0.5, 8: 0.5}


def test_a_pool_is_listed_only_if_need_be():
    huge = dice(200, 20)

    @game
    def best_of(*, some):
        return roll(highest(some)) < 20

    @chance
    def worst_of(some):
        return lowest(some)

    assert solve(best_of(some=huge)).value == worst_of(huge).at_least(2) == Rational(19, 20) ** 200
    assert pickle.loads(pickle.dumps(huge)) == pool(*[20] * 200) != dice(200, [1, *range(1, 21)])
    assert "dice(200, 20)" in repr(huge) and "dice(200, 20)" in huge._repr_html_()
    with pytest.raises(TooLargeError, match=r"highest.*tally"):
        len(huge)
    listed = Distribution({(1, 1): 0.25, (1, 2): 0.5, (2, 2): 0.25})
    assert len({dice(2, 2), pool(2, [2, 1]), listed}) == len({dice(1, 2), draw([1, 2], 1)}) == 1


def test_icepools_things_are_taken():
    @game
    def total():
        hands = roll(icepool.d6.pool(3)[-1:]) + roll(deal([1, 2, 6], 2))
        return roll(icepool.d6) + roll(icepool.Deck([0, 0, 3])) + sum(hands)

    assert solve(total()).value == Rational(7, 2) + 1 + Rational(119, 24) + 6
    assert die(icepool.d6) == weighted(icepool.d6) == die(6) + icepool.Die([0]) == die(6)
    assert dice(2, icepool.d6) == pool(icepool.d6, 6) == die(icepool.d6.pool(2)) == dice(2)
    assert draw(icepool.Deck([1, 1, 2]), 2) == die(deal([1, 1, 2], 2)) == draw([1, 1, 2], 2)
    assert die(2).map(icepool.d) == die([icepool.d(1), icepool.d(2)]) == {1: 0.75, 2: 0.25}
    assert highest(icepool.d20.pool(200))[1] == Rational(1, 20**200)


@pytest.mark.slow
def test_icepool_is_not_imported():
    code = (
        "import sys, symgame; symgame.highest(symgame.die(6)); sys.exit('icepool' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_sweep_of_distributions():
    measures = {"six": lambda found: found[6]}
    table = sweep(lambda n: highest(dice(n)), {"n": [1, 2]}, measures=measures)
    assert table.rows == (
        (1, Rational(7, 2), Rational(1, 6)),
        (2, Rational(161, 36), Rational(11, 36)),
    )
    assert sweep(dice, {"n": [2]}, measures={"kinds": len}).rows == ((2, None, 21),)
    with pytest.warns(RuntimeWarning, match="not a number"):
        sweep(dice, {"n": [2]})


def add(total, face, count):
    return total + face * count


BAD = {
    "keep must be a whole number from 1 up, not 0": lambda: highest(dice(3), keep=0),
    "cannot keep 4 of 3": lambda: lowest(dice(3), keep=4),
    "cannot keep 1 of 0": highest,
    r"\(1, 'a'\) cannot be put in order": lambda: highest(die([1, "a"])),
    r"\(p, 1\) cannot be put in order": lambda: tally(add, 0, dice(2, [p, 1])),
    "frozenset.* cannot be put": lambda: highest(die([frozenset("a"), frozenset("b")])),
    "'b' is not a number": lambda: highest(dice(3, ["a", "b"]), keep=2),
    "takes numbers, dice and pools, not '2d6'": lambda: highest("2d6"),
    r"returned \[1\], which can change.*\n.*tuple": lambda: tally(lambda _, x, n: [x], 0, dice(2)),
    r"starts from \[\]": lambda: tally(add, [], dice(2)),
    "takes a function": lambda: tally(0, add, dice(2)),
    "one or more pools": lambda: tally(add, 0),
    "tally needs every outcome": lambda: tally(add, 0, dice(2, die(6).explode())),
    "highest and lowest take such a pool": lambda: list(dice(2, die(6).explode())),
    r"highest\(dice\(2\)\)": lambda: dice(200, 20) >= 7,
    "not one hand": lambda: die(icepool.Deck([1, 2]).deal((1, 1))),
    "is empty": lambda: die(icepool.Die([])),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_gets_advice(message):
    with pytest.raises(RulesError, match=message):
        BAD[message]()


@pytest.mark.parametrize(
    "make",
    [
        lambda: tally(lambda seen, face, count: seen + (face,) * count, (), dice(30, 12)),
        lambda: tally(lambda seen, *_: seen + seen, "x", dice(1, 100)),
        lambda: tally(add, 0, dice(10**9)),
        lambda: highest(dice(10**12), keep=2),
        lambda: highest(dice(3000, 100), keep=2000),
    ],
)
def test_too_much_is_refused(make):
    with pytest.raises(TooLargeError):
        make()


def test_draws_are_equal_just_if_their_hands_are():
    decks = [{"a": a, "b": b} for a in range(4) for b in range(2, 5)]
    draws = [draw(deck, size) for deck in decks for size in range(3)]
    for first in draws:
        assert [first == x for x in draws] == [dict(first) == dict(x) for x in draws]
