"""Enums, dataclasses and mixed faces in dice and cards; lists, sets and dicts as settings."""

import enum
import pickle
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

from symgame import (
    RulesError,
    choose,
    dice,
    die,
    draw,
    explore,
    flip,
    game,
    load,
    pool,
    roll,
    save,
    solve,
    subsets,
    sweep,
)


class Face(enum.Enum):
    SKULL, BRAIN, FEET = range(3)


@dataclass(frozen=True)
class Card:
    rank: int


mixed = st.lists(st.sampled_from([*Face, Card(2), Card(1), 3, "x"]), max_size=3).flatmap(
    lambda items: st.permutations([*items, Face.FEET, 3])
)


def counted(hands, order):
    counts = Counter(tuple(sorted(hand, key=order.index)) for hand in hands)
    return {hand: Fraction(count, counts.total()) for hand, count in counts.items()}


@given(mixed, mixed)
def test_what_cannot_be_sorted_keeps_its_given_order(a, b):
    assert dice(2, a) == counted(product(a, a), a)
    assert pool(a, b) == counted(product(a, b), a + b)
    assert draw(a, 2) == counted(combinations(a, 2), a)
    every = counted((x for size in range(6) for x in combinations(a, size)), a)
    assert subsets(a) == sorted(every, key=lambda x: (len(x), [*map(a.index, x)]))


def test_a_set_goes_by_type_name_and_repr():
    items, ordered = (
        {"a", 2, Face.SKULL, Face.FEET, Card(1)},
        (Card(1), Face.FEET, Face.SKULL, 2, "a"),
    )

    @game
    def pick():
        return choose(items) == 2

    assert tuple(solve(pick()).moves(pick())) == subsets(items)[-1] == ordered
    assert list(draw(items, 5)) == [ordered]
    assert list(dice(1, items)) == list(pool(items)) == list(zip(ordered))
    assert dice(2, Face)[Face.SKULL, Face.FEET] == Rational(2, 9)


@game
def race(square=0, *, jumps={1: 3}, faces=[1, 2], stops=set()):  # noqa: B006
    if square >= 4 or square in stops:
        return 0
    square += roll(faces)
    return 1 + race(jumps.get(square, square))


def test_settings_are_frozen_at_any_depth():
    position = race(jumps={1: [2, {3}], 2: {"p": 0.1}}, faces=[1], stops={2})
    assert position.jumps == {1: (2, frozenset([3])), 2: {"p": Fraction(1, 10)}}
    assert (position.faces, type(position.stops)) == ((1,), frozenset)
    assert race(jumps={1: 2, 3: 4}) == race(jumps={3: 4, 1: 2}) != race(jumps={1: 2})
    with pytest.raises(TypeError, match="frozen"):
        position.jumps[5] = 6


def test_a_later_change_does_not_reach_the_position():
    jumps = {1: 3}
    position = race(jumps=jumps)
    jumps[2] = 4
    assert solve(position).value == Rational(9, 4)


def test_frozen_settings_in_look_ups_sweeps_pickles_and_files(tmp_path):
    solution = solve(race(jumps={2: 4, 1: 3}, faces=[1, 2]))
    save(solution, tmp_path / "race")
    for each in solution, pickle.loads(pickle.dumps(solution)), load(tmp_path / "race"):
        assert each[race(jumps={1: 3, 2: 4})] == each[race()] == Rational(3, 2)
        assert each.verify()
    save(explore(race()), tmp_path / "graph")
    assert solve(load(tmp_path / "graph")).value == Rational(9, 4)
    table = sweep(race, {"jumps": [{}, {1: 4}], "faces": [[1], [2]]})
    assert table["value"] == (4, 2, 1, 2)


def test_floats_inside_a_dict_are_read_like_any_other():
    @game
    def wait(*, odds):
        return 1 + wait() if flip(odds["stay"] * odds["stay"]) else 0

    with pytest.raises(RulesError, match="near no simple fraction"):
        solve(wait(odds={"stay": 1 - 0.7 - 0.3}))
    assert solve(wait(odds={"stay": 1 - 1e-14}), exact=False).value == pytest.approx(5e13, rel=0.01)


def test_a_released_roll_of_a_mixed_set_keeps_its_order():
    assert list(die({1, "a"})) == ["a", 1]
