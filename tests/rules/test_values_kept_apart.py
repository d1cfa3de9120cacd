"""Arguments, settings and outcomes reach the rules as what they were."""

import functools
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pytest
from sympy import Rational

from symgame import (
    RulesError,
    StrategyError,
    assume,
    chance,
    choose,
    die,
    evaluate,
    explore,
    flip,
    game,
    load,
    roll,
    save,
    solve,
    weighted,
)


class Gain(NamedTuple):
    size: int


class Loss(NamedTuple):
    size: int


@dataclass(frozen=True)
class Box:
    inside: tuple


Suit, Rank = IntEnum("Suit", "HEARTS"), IntEnum("Rank", "ACE")


@game
def told(x=None, *, pair, test):
    return test(x) if x else told(pair[0]) if flip() else told(pair[1])


@pytest.mark.parametrize(
    ("pair", "test"),
    [
        ((Gain(3), Loss(3)), lambda x: isinstance(x, Gain)),
        (((3,), Gain(3)), lambda x: isinstance(x, Gain)),
        (((1, Gain(3)), (1, Loss(3))), lambda x: isinstance(x[1], Gain)),
        ((frozenset([Gain(3)]), frozenset([Loss(3)])), lambda x: isinstance(min(x), Gain)),
        ((Box(Gain(3)), Box(Loss(3))), lambda x: isinstance(x.inside, Gain)),
        ((Suit.HEARTS, Rank.ACE), lambda x: x is Rank.ACE),
    ],
)
def test_equal_arguments_of_two_classes_are_two_positions(pair, test):
    start = told(pair=pair, test=test)
    for best in solve(start), solve(explore(start)):
        assert best.value == Rational(1, 2) and best.verify()
        assert [best[told(x)] for x in pair] == [int(test(x)) for x in pair]
    assert solve(start, exact=False).value == 0.5


def test_they_stay_apart_as_settings_and_in_files(tmp_path):
    @game
    def settle(step=0, *, deal=None):
        if deal is None:
            return settle(deal=Gain(3)) if flip() else settle(deal=Loss(3))
        return deal.size if isinstance(deal, Gain) else -1

    save(solve(settle()), tmp_path / "deals.symgame")
    loaded = load(tmp_path / "deals.symgame", game=settle())
    assert (loaded.value, loaded[settle(deal=Gain(3))], loaded[settle(deal=Loss(3))]) == (1, 3, -1)


@game
def using(*, setting, it):
    return it(setting)


@pytest.mark.parametrize(
    ("setting", "it"),
    [
        ([1, 2], lambda x: x == [1, 2] and not x != [1, 2] and isinstance(x, list)),  # noqa: SIM202
        ([[1], [2]], lambda x: [2] in x and x[1:] == [[2]] and x[0] < [3]),
        ([], lambda x: x == []),
        ([1, 2], lambda x: x + [3] == [1, 2, 3] and [0] + x == [0, 1, 2]),  # noqa: RUF005
        ([1, 2], lambda x: x.copy().pop() + (x * 2).count(1)),
        ({"a": [1]}, lambda x: x == {"a": [1]}),
        ({1, 2}, lambda x: x == {1, 2}),
        (Counter(a=2), lambda x: x["b"] + x.total() + x.most_common(1)[0][1]),
        (Counter(a=2), lambda x: (x - Counter(a=1))["a"] + x.copy()["b"] + (x == Counter(a=2))),
        (defaultdict(lambda: 5, a=1), lambda x: x["a"] + x["b"]),
    ],
)
def test_a_setting_behaves_as_what_was_given(setting, it):
    assert solve(using(setting=setting, it=it)).value == int(it(setting)) > 0


def test_a_list_setting_still_serves_as_a_tuple_and_cannot_change():
    @game
    def spend(left=None, *, coins):
        left = coins if left is None else left
        return left[0] + spend(left[1:]) if left != () else len((0,) + left)  # noqa: RUF005

    assert solve(spend(coins=[1, 2])).value == 4
    with pytest.raises(RulesError, match="frozen"):
        solve(using(setting=[1], it=lambda x: x.append(2)))


def test_a_dict_setting_keeps_its_order():
    @game
    def first(*, prizes=None):
        if prizes:
            return next(iter(prizes.values()))
        return first(prizes={"a": 1, "b": 2}) if flip() else first(prizes={"b": 2, "a": 1})

    assert solve(first()).value == Rational(3, 2)
    with pytest.raises(RulesError, match="Spell equal settings alike"):
        explore(first())


def test_equal_outcomes_that_differ_are_refused():
    @dataclass(frozen=True)
    class Card:
        rank: int
        bonus: int = field(compare=False)

    for twins in [Card(1, 0), Card(1, 10)], [Suit.HEARTS, Rank.ACE]:
        with pytest.raises(RulesError, match="count as one"):
            die(twins)


def test_one_functions_default_is_not_passed_to_another():
    @game
    def damage(*, sides=6):
        return roll(die(sides))

    @game
    def relay(*, sides):
        return damage()

    @game
    def attack(*, sides=20, then):
        return then()

    for then in damage, relay:
        with pytest.raises(RulesError, match=r"(?s)20 in attack and 6 in damage.*Rename"):
            solve(attack(then=then))
    assert solve(attack(then=lambda: damage(sides=6))).value == Rational(7, 2)
    assert solve(attack(then=damage, sides=20)).value == Rational(21, 2)


def test_a_nested_distribution_is_rolled():
    assert die(6).map(lambda face: die(6) if face == 1 else face)[6] == Rational(7, 36)
    assert die([die(2), 5]) == {1: Rational(1, 4), 2: Rational(1, 4), 5: Rational(1, 2)}
    assert weighted({die(2): 2, die([die(1)]): 1})[1] == Rational(2, 3)
    picked = using(setting=0, it=lambda _: roll([die(2), die(4)]).mean)
    assert solve(picked).value == 2


def test_a_generator_that_rolls_runs_before_what_it_is_offered_to():
    best = solve(using(setting=0, it=lambda _: choose(k * roll(die(2)) for k in (2, 3))))
    assert best.value == Rational(9 + 4 + 6, 4)


SIDES = 6


@chance
def damage():
    return roll(die(SIDES))


def test_a_chance_function_sees_a_global_that_has_changed(monkeypatch):
    start = using(setting=0, it=lambda _: roll(damage()))
    assert solve(start).value == damage().mean == Rational(7, 2)
    monkeypatch.setitem(globals(), "SIDES", 20)
    assert solve(start).value == Rational(21, 2)
    monkeypatch.setitem(globals(), "SIDES", 4)
    assert damage().mean == Rational(5, 2)


class Table:
    @functools.cache  # noqa: B019
    def throw(self):
        return roll(die(6))

    @functools.cached_property
    def thrown(self):
        return roll(die(6))


@functools.cache
def throw():
    return roll(die(6))


pick, table = functools.lru_cache(maxsize=8)(lambda: choose([1, 2])), Table()


@pytest.mark.parametrize(
    "it",
    [
        lambda _: throw(),
        lambda _: pick(),
        lambda _: table.throw(),
        lambda _: table.thrown,
        lambda _: roll(chance(lambda: throw())()),
    ],
)
def test_a_cached_helper_that_rolls_is_refused_every_time(it):
    for exact in True, False:
        with pytest.raises(RulesError, match="Take the cache off"):
            solve(using(setting=0, it=it), exact=exact)


def test_a_cache_that_was_left_under_the_decorator_is_ignored():
    assert solve(game(functools.cache(lambda: roll(die(6))))()).value == Rational(7, 2)


PRIVATE, NUMPY = random.Random(1), np.random.default_rng(1)


@pytest.mark.parametrize(
    "draw", [lambda: PRIVATE.random(), lambda: NUMPY.random(), random.Random(2).random]
)
@pytest.mark.parametrize("exact", [True, False])
def test_a_generator_of_the_users_own_is_impure(draw, exact):
    @game
    def walk(steps=0, at=0):
        if steps == 12:
            return at == 3 and draw() < 0.999
        return walk(steps + 1, at + flip())

    with pytest.raises(RulesError, match="not pure"):
        solve(walk(), exact=exact)


def test_a_visited_set_is_impure():
    visited = set()

    @game
    def search(n):
        return 0 if n in visited else visited.add(n) or 1

    with pytest.raises(RulesError, match="not pure"):
        solve(search(1))


def test_assume_takes_no_generator():
    with pytest.raises(RulesError, match=r"all\("):
        solve(using(setting=0, it=lambda _: assume(x > 3 for x in (1, 2))))


def test_a_setting_may_hold_itself():
    @dataclass(eq=False)
    class Square:
        after: object = None

    loop = Square()
    loop.after = loop
    assert solve(using(setting=loop, it=lambda x: max(x.after is loop, 0))).value == 1


PRIZE, PRIZES = 1, [1]


@game
def ladder(n):
    return PRIZE * PRIZES[0] * choose([1, 2]) + (ladder(n - 1) if n else 0)


@pytest.mark.parametrize("change", [{"PRIZE": 10}, {"PRIZES": [10]}, {}])
def test_a_look_up_does_not_mix_two_games(change, monkeypatch):
    monkeypatch.setitem(globals(), "PRIZES", [1])
    best = solve(ladder(2))
    for name, value in change.items():
        monkeypatch.setitem(globals(), name, value)
    PRIZES[0] *= 1 if change else 10
    assert (best.value, best[ladder(1)], solve(ladder(2)).value) == (6, 4, 60)
    for look_up in lambda: best[ladder(3)], lambda: best.moves(ladder(1)):
        with pytest.raises(RulesError, match="not those that were solved"):
            look_up()


def test_a_memo_of_the_rules_own_is_no_change():
    memo = {}

    @game
    def square(n):
        return memo.setdefault(n, n * n)

    best = solve(square(2))
    assert (best[square(3)], solve(square(4)).value, best[square(5)]) == (9, 16, 25)


def test_a_strategy_may_not_draw_from_a_generator_of_its_own():
    with pytest.raises(StrategyError, match="draws random"):
        evaluate(ladder(0), lambda decision: 1 + (PRIVATE.random() < 0.999))
