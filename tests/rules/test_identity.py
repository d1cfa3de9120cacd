"""Rules that look past `==` mean what they mean in plain Python, or are refused."""

from dataclasses import dataclass
from fractions import Fraction

import pytest

from symgame import (
    FormatError,
    RulesError,
    chance,
    choose,
    die,
    explore,
    flip,
    game,
    load,
    roll,
    save,
    solve,
)


@dataclass(frozen=True)
class Box:
    inside: object


def by_pattern(x):
    match x:
        case True:
            return 1
    return 0


def rules(wrap, odd, even, tell):
    @wrap
    def leaf(x):
        return 10 * tell(x)

    @wrap
    def summed(n):
        return summed(n - 1) + leaf(even) + leaf(odd) if n else 0

    @wrap
    def tossed(n, x):
        return tell(x) + tossed(n - 1, odd if flip() else even) if n else 0

    return leaf, summed, tossed


@pytest.mark.parametrize(
    ("odd", "even", "tell"),
    [
        (True, 1, lambda x: x is True),
        (True, 1, by_pattern),
        (False, 0, lambda x: isinstance(x, bool)),
        ((0, True), (False, 1), lambda x: type(x[0]) is int),
        (frozenset([True, 2]), frozenset([2, 1]), lambda x: bool in map(type, x)),
        (Box(2.0), Box(2), lambda x: isinstance(x.inside, float)),
    ],
)
def test_equal_arguments_that_the_rules_tell_apart_have_a_value_each(odd, even, tell):
    leaf, summed, tossed = rules(game, odd, even, tell)
    plain = rules(lambda function: function, odd, even, tell)[1]
    for n in 2, 320:
        assert solve(summed(n)).value == plain(n) == 10 * n
    best = solve(tossed(5, even))
    assert best.value == 2 and best.verify()
    assert (best[leaf(odd)], best[leaf(even)]) == (10, 0) and leaf(odd) == leaf(even)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("exact", [True, False])
def test_compiled_rules_tell_them_apart_too(exact):
    @game
    def walk(n, x):
        if not n:
            return 0
        face = roll(range(40))
        return (x is True) + walk(n - 1, 1 if face % 4 else True)

    assert solve(walk(201, 1), exact=exact).value == pytest.approx(50)


def test_they_stay_apart_as_settings():
    @game
    def paid(*, bonus=None):
        if bonus is None:
            return paid(bonus=1) if flip() else paid(bonus=True)
        return bonus is True

    assert solve(paid()).value == Fraction(1, 2)


def test_other_rules_have_one_position_for_both():
    @game
    def turn(side):
        if isinstance(side, str):
            raise TypeError(f"{side} is a {type(side)}")
        return bool(side) if flip() else turn(not Box(side).inside)

    assert len(solve(turn(0)).values().rows) == 2 and explore(turn(0))


@game
def labelled(n, side=0):
    return choose([f"{n} for {side}"]) and labelled(n - flip(), not side) if n else side


@game
def undecided(n, side=None):
    return undecided(n - flip(), side is not True) if n else side


@pytest.mark.parametrize("table", [False, True])
@pytest.mark.parametrize("rules", [labelled, undecided])
def test_rules_that_make_text_or_keep_to_one_type_are_saved(rules, table, tmp_path):
    save(solve(rules(1), exact=False), tmp_path / "file", table=table)
    # The side is true after an odd number of tosses.
    assert load(tmp_path / "file", rules(1)).value == pytest.approx(2 / 3) and explore(rules(1))


@pytest.mark.parametrize("table", [False, True])
def test_a_file_that_would_merge_them_is_not_written(table, tmp_path):
    tossed = rules(game, True, 1, lambda x: x is True)[2]
    with pytest.raises(FormatError, match="keep to one of True and 1"):
        save(solve(tossed(3, 1), exact=False), tmp_path / "file", table=table)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("ask", [roll, choose])
def test_equal_outcomes_that_the_rules_tell_apart_are_refused(ask):
    with pytest.raises(RulesError, match="True and 1 are equal"):
        solve(game(lambda: ask([True, 1]) is True)())
    assert solve(game(lambda: ask([True, 1]) + 1)()).value == 2


def is_lost(worth):
    return worth is False


@pytest.mark.parametrize(
    "test",
    [
        lambda wins, n: is_lost(wins(n)),
        lambda wins, n: wins(n) is False,
        lambda wins, n: (lambda calls: calls[0] is False)([wins(n)]),
        lambda wins, n: (lambda calls, i: calls["next"][i] is False)({"next": (wins(n),)}, 0),
        lambda wins, n: any(x is not True for x in [wins(n)]),
    ],
)
def test_a_call_is_not_tested_with_is_by_a_helper(test):
    @game
    def wins(n):
        return n > 0 and test(wins, n - 1) + wins(n - 1)

    with pytest.raises(RulesError, match="cannot be tested with `is`"):
        solve(wins(400))


def test_an_outcome_may_be_tested_with_is_beside_a_call():
    @game
    def heads(n):
        rest, seen = heads(n - 1) if n else 0, {"toss": flip()}
        return rest + is_lost(seen["toss"]) + (seen.get("toss") is False)

    assert solve(heads(2)).value == 3


def crit_or_damage():
    return True if flip() else roll(die(6))


@pytest.mark.parametrize(
    "outcomes",
    [
        lambda: die([1, True]),
        lambda: die([Box(1), Box(True)]),
        lambda: die(6).map(lambda face: (face == 6 or face,)),
        chance(crit_or_damage),
        chance(lambda: 1 if flip() else True),
    ],
)
def test_a_distribution_that_has_lost_one_of_them_is_refused_too(outcomes):
    made = outcomes()
    with pytest.raises(RulesError, match="are equal, so they would count as one"):
        solve(game(lambda: roll(made) is True)())
    assert solve(game(lambda: roll(made) != 7)()).value == 1


class Card:
    type = "spell"

    def copy(self):
        return type(self)() and self.__class__()


@pytest.mark.parametrize(
    "work",
    [
        lambda n: isinstance(n, (int, float)),
        lambda n: isinstance(n, int | float),
        lambda n: [*filter(bool, map(float, [n]))],
        lambda n: Card().copy().type,
    ],
)
def test_naming_a_type_is_no_test_of_it(work):
    @game
    def turn(side):
        work(1)
        return side if flip() else turn(not side)

    assert len(solve(turn(0)).values().rows) == 2 and explore(turn(0))
