"""Cards as an article would print them: as lines, side by side, and with their gaps."""

from fractions import Fraction

import pytest
from figure_checks import assert_labelled, assert_legible, key, texts, ticks
from matplotlib import pyplot
from sympy import Rational, Symbol

from symgame import FormatError, RulesError, choose, flip, game, plot, roll, solve, sweep
from symgame.games import coins, kuhn_poker


@game
def secretary(number=1, *, n=6):
    if flip(Fraction(1, number)) and choose(["pass", "hire"]) == "hire":
        return Fraction(number, n)
    return secretary(number + 1) if number < n else 0


def test_the_secretary_problem_is_two_crossing_lines():
    card = solve(secretary()).card("number", show="moves")
    waiting = [Rational(t, 6) * sum(Rational(1, k) for k in range(t, 6)) for t in range(2, 7)]
    assert card["hire"] == tuple(Rational(t, 6) for t in range(1, 7))
    assert card["pass"] == (waiting[0], *waiting)
    ax = plot(card)
    assert (key(ax), ax.get_xlabel(), ax.get_ylabel()) == (["hire", "pass"], "number", "value")
    assert list(ax.lines[1].get_ydata()) == [float(x) for x in card["pass"]]
    both = plot({"six": card, "four": solve(secretary(n=4)).card("number", show="moves")})
    assert key(both) == ["six: hire", "six: pass", "four: hire", "four: pass"]
    with pytest.raises(RulesError, match="one axis"):
        solve(secretary()).card("number", "n", show="moves")


@game
def sale(price=None, day=0, *, prices, floor):
    if price is None:
        return sale(roll(prices), roll([1, 2]))
    return price if choose(["sell", "keep"]) == "sell" else floor


def card_of(prices, floor, **options):
    return solve(sale(prices=prices, floor=floor)).card("price", "day", **options)


def test_cards_side_by_side_share_their_sides_their_colours_and_one_key():
    ax = plot({"cheap": card_of((1, 2), 0), "$dear$": card_of((2, 3), 2.5)}, title="Sales")
    first, second = ax.figure.axes
    assert ax is first and first.get_legend() is None and key(second) == ["keep", "sell"]
    assert (first.get_title(), ax.figure.get_suptitle()) == ("cheap", "Sales")
    assert first.collections[0].get_array()[:, 0].tolist() == [1, 1, None]
    assert second.collections[0].get_array()[:, 0].tolist() == [None, 0, 1]
    assert texts(second) == ["keep", "keep", "sell", "sell"]
    assert_labelled(ax.figure)
    assert_legible(ax.figure)


def test_values_side_by_side_have_one_scale_even_on_axes_that_are_given():
    figure, (_, ax) = pyplot.subplots(2, layout="constrained")
    plot({n: card_of((n, n + 1), 0, show="value") for n in (1, 5)}, ax=ax)
    assert [x.collections[0].get_clim() for x in figure.axes[1:3]] == [(1, 6), (1, 6)]


def test_mixes_go_side_by_side_too():
    card = solve(kuhn_poker()).card(lambda d: d.seen[0], lambda d: d.seen[1:])
    first, second = plot({"one": card, "two": card[:1]}).figure.axes
    assert texts(second) == texts(first)[:4]


def test_unlike_cards_are_refused():
    with pytest.raises(FormatError, match="best by price and day; value by price and day"):
        plot({"a": card_of((1, 2), 0), "b": card_of((1, 2), 0, show="value")})


@pytest.mark.parametrize(
    ("prices", "labels"),
    [
        ((40, 41, 45), "40 41 42 43 44 45"),
        ((50, 100, 200), "50 100 150 200"),
        ((0.25, 0.5, 1.0), "1/4 1/2 3/4 1"),
        ((1, 2, 1000), "1 2 … 1000"),
    ],
)
def test_a_numeric_axis_keeps_its_gaps(prices, labels):
    ax = plot(card_of(prices, 0))
    assert ticks(ax.yaxis) == labels.split() and len(ax.texts) == 6
    assert not ax.yaxis_inverted()


def test_a_fallback_is_short_in_its_cell_and_whole_in_the_key():
    @game
    def hand(total=None, fresh=True):
        if total is None:
            return hand(roll([1, 2]), flip())
        move = choose(["stand", "split"] if fresh else ["stand"])
        return (move == "split") == (total == 1)

    ax = plot(solve(hand()).card("total", single=True))
    assert (texts(ax), key(ax)) == (["Sp/St", "St"], ["split, or failing that stand", "stand"])


def test_a_parameter_with_few_values_gets_a_line_for_each():
    ax = plot(sweep(coins, {"left": [1, 2, 3], "goal": range(1, 5)}))
    assert (ax.get_xlabel(), key(ax)) == ("goal", ["1", "2", "3"])
    assert not plot(sweep(coins, {"left": range(1, 5), "goal": range(1, 5)})).lines


def test_regions_whose_moves_do_not_fit_get_letters_and_a_key():
    p = Symbol("p")

    @game
    def bet():
        return p if choose(["take the long odds", "keep what is there"])[0] == "t" else 0.05

    ax = plot(solve(bet(), over=(p, 0, 1)))
    assert texts(ax) == ["A", "B"] and key(ax) == ["A: keep what is there", "B: take the long odds"]
    assert_legible(ax.figure)
