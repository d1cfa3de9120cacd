"""Rules that count a hand's faces, and leaves that work out their move."""

import pickle
from enum import Enum
from fractions import Fraction

import pytest

from symgame import RulesError, choose, dice, die, draw, evaluate, game, roll, solve


class Kind(Enum):
    LAND = 1
    SPELL = 2


@game
def mulligan(left=2, *, land, spell):
    hand = roll(draw({land: 17, spell: 23}, 7))
    if left and choose(["keep", "mulligan"]) == "mulligan":
        return Fraction(9, 10) * mulligan(left - 1)
    return 2 <= hand.count(land) <= 4


@pytest.mark.parametrize(
    ("land", "spell", "name"), [("land", "spell", "land"), (1, 0, "1"), (*Kind, "LAND")]
)
def test_a_mulligan_keeps_two_to_four_lands(land, spell, name):
    start = mulligan(land=land, spell=spell)
    rule = solve(start).rule_of_thumb(size=3)
    assert str(rule).splitlines() == [
        f"if count of {name} in seen[0] >= 5:",
        "    mulligan",
        f"elif count of {name} in seen[0] >= 2:",
        "    keep",
        "else:",
        "    mulligan",
    ]
    assert evaluate(start, rule).value == solve(start).value


@pytest.mark.parametrize(
    ("score", "test"), [(sum, "sum(seen[0]) >= 11"), (max, "max(seen[0]) >= 5")]
)
def test_dice_are_read_by_their_sum_or_their_highest(score, test):
    @game
    def again():
        cast = roll(dice(3))
        return score(cast if choose(["keep", "roll"]) == "keep" else roll(dice(3)))

    assert str(solve(again()).rule_of_thumb(size=2)).startswith(f"if {test}:\n    keep")


def test_a_tuple_whose_places_differ_is_still_read_by_place():
    @game
    def second(pair=None):
        if pair is None:
            return second((roll(die(4)), roll(die(4))))
        return pair[1] if choose(["take", "leave"]) == "take" else 2.5

    assert str(solve(second()).rule_of_thumb(size=2)).startswith("if pair[1] >= 3:")


@game
def shop(stock=0, *, fee=0, unit=1):
    order = choose([n * unit for n in range(int(9 - stock / unit))])
    sold = min(stock + order, roll(die(6)) * unit)
    left = stock + order - sold
    return 5 * sold - 2 * order - fee * (order > 0) - left + Fraction(9, 10) * shop(left)


@pytest.mark.parametrize("unit", [1, Fraction(1, 2)])
def test_a_shop_orders_up_to_the_newsvendors_quantile(unit):
    # A lost sale costs 3 and a spare item 1.2, so cover 3 / 4.2 of the demand: up to 5.
    rule = solve(shop(unit=unit)).rule_of_thumb()
    assert (str(rule), rule.loss) == (f"{5 * unit} - stock, or failing that 0", 0)


def test_a_fee_gives_scarfs_two_levels():
    start = shop(fee=3)
    rule = solve(start).rule_of_thumb(size=2)
    values = {
        (low, high): evaluate(
            start, lambda d, s=low, top=high: top - d.state.stock if d.state.stock < s else 0
        ).value
        for high in range(4, 8)
        for low in range(2, 5)
    }
    low, high = max(values, key=values.get)
    assert str(rule) == f"if stock >= {low}:\n    0\nelse:\n    {high} - stock"
    assert rule.value == values[low, high] == solve(start).value


def test_a_named_move_falls_back_where_it_is_not_on_offer():
    moves = {f"order up to {n}": lambda d, n=n: n - d.state.stock for n in (4, 5, 99)}
    best = solve(shop())
    rule = pickle.loads(pickle.dumps(best.rule_of_thumb(moves=moves)))
    assert str(rule) == "order up to 5, or failing that 0"
    assert evaluate(shop(7), rule).value == best[shop(7)]
    assert "stock," not in str(best.rule_of_thumb(size=1, moves={}))


def test_an_argument_that_some_positions_lack_is_guarded():
    @game
    def lobby():
        return choose([0, -1]) + fill(roll(die(4)))

    @game
    def fill(level):
        return -abs(level + choose(range(6)) - 5)

    rule = solve(lobby()).rule_of_thumb(size=1)
    assert str(rule) == "5 - level, or failing that 0" and evaluate(lobby(), rule).value == 0


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        (["order"], "must map names"),
        ({"five": 5}, "must map names"),
        ({"some": lambda d: [1]}, "can never be an option"),
    ],
)
def test_bad_moves_are_refused(moves, message):
    with pytest.raises(RulesError, match=message):
        solve(shop()).rule_of_thumb(moves=moves)
