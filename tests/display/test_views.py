"""What notebooks show."""

import csv
import io
import pickle
from fractions import Fraction
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
from awkward_games import NAMES, named, offer, p, prize
from by_positions import as_table
from sympy import Symbol, oo, sqrt

from symgame import (
    Distribution,
    GameGraph,
    RulesError,
    Table,
    binomial,
    choose,
    dice,
    evaluate,
    explore,
    flip,
    game,
    roll,
    solve,
    uniform,
    weighted,
)
from symgame.display.notebook.views import view_of
from symgame.games import coins, pig, solitaire_pig
from symgame.runtime.viewable import Viewable


def page(result):
    return ElementTree.fromstring(result._repr_html_())


def words(element):
    """Return what is read when a viewer strips the styles."""
    return "".join(element.itertext())


def rows(result):
    return [[words(cell) for cell in row] for row in page(result).iter("tr")]


def test_a_fraction_is_typeset_with_its_decimal():
    best = solve(pig(goal=10))
    assert "value: 7776/10961 ≈ 0.7094" in words(page(best))
    assert r"\frac{7776}{10961} \approx \text{0.7094}" in best._repr_latex_()


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (Fraction(-1, 6), "-1/6 ≈ -0.1667"),
        (Fraction(1, 6**9), "1/10077696 ≈ 9.923e-08"),
        (Fraction(5**40, 6**40), "≈ 6.804e-04"),
        (-3, "-3"),
        (-oo, "-∞"),
        (float("inf"), "∞"),
        (-19.9999999, "-20.0000"),
        (sqrt(2), "√2 ≈ 1.4142"),
        ((1 - p) / (2 * p), "(1 - p)/(2·p)"),
        (True, "True"),
        (None, ""),
    ],
)
def test_each_kind_of_cell(cell, text):
    assert rows(Table(["x"], [(cell,)])) == [["x"], [text]]


def test_twenty_thousand_digits_are_shown_in_short():
    huge = Fraction(10**19_999 + 1, 3 * 10**19_999)
    best = solve(huge * prize(1))
    assert "0.333333333333333 (a fraction of 20,000 over 20,000 digits)" in words(page(best))
    table = Table(["x"], [(huge,), (huge.numerator,), (best.value * p,), ((huge, 1),)])
    assert rows(table)[1:3] == [["≈ 0.3333"], ["≈ 1.000e+19999"]]
    for result in (best, best.graph, table, Distribution({huge: huge, 1: 1 - huge})):
        assert len(result._repr_html_()) < 4000 and len(result._repr_latex_()) < 4000


def test_a_large_table_keeps_its_ends_and_gives_its_size():
    table = Table(range(100), [[100 * i + j for j in range(100)] for i in range(1000)])
    shown = rows(table)
    assert (shown[1][0], shown[-1][-1]) == ("0", "99999") and len(shown) < 30 > len(shown[0])
    assert "1,000 rows of 100 columns" in words(page(table))


def test_a_long_distribution_keeps_its_likeliest_outcomes():
    heads = binomial(99)
    assert [row[0] for row in rows(heads)[1:]] == [str(n) for n in range(40, 60)]
    assert "mean: 99/2" in words(page(heads)) and "of 100 outcomes" in words(page(heads))


def test_distributions_of_every_kind():
    assert "tail: 1/36" in words(page(solve(solitaire_pig(goal=2)).distribution(up_to=2)))
    assert rows(dice(2))[2][:2] == ["1, 2", "1/18 ≈ 0.0556"]
    assert rows(binomial(1, p))[1:] == [["0", "1 - p"], ["1", "p"]]
    assert len(rows(weighted({oo: 1, -oo: 1}))) == 3


def test_a_solution_says_what_was_solved():
    assert "best first move: 1 or 3" in words(page(solve(coins(3, goal=3))))
    assert "Given play of coins(left=2" in words(page(evaluate(coins(2, goal=2), uniform)))
    rounded = solve(pig(goal=2), exact=False)
    assert "proved bounds: {} to {}".format(*rounded.bounds) in words(page(rounded))


def test_regions_are_a_table():
    best = solve(offer(), over=(p, 0, 1))
    table = [
        ["region", "best move", "value"],
        ["0 ≤ p ≤ 1/3", "settle", "1/3 ≈ 0.3333"],
        ["1/3 < p ≤ 1", "gamble", "p"],
    ]
    assert rows(best) == rows(best.regions) == table
    assert rows(best.regions[1]) == table[::2]


def test_regions_name_a_later_move_if_that_is_the_one_that_changes():
    @game
    def later():
        return offer() if flip() else 0

    assert [row[1] for row in rows(solve(later(), over=(p, 0, 1)))[1:]] == [
        "settle at offer()",
        "gamble at offer()",
    ]


def test_a_table_is_shown_sorted_and_without_its_constant_columns():
    table = solve(pig(goal=3)).table()
    head, *shown = rows(table)
    assert head == ["you", "value", "best", "margin"] and "goal" in table.columns
    assert [row[0] for row in shown] == ["0", "2"]
    assert "In every row, me = 0, pot = 2, goal = 3." in words(page(table))
    table = solve(coins(3, goal=3)).table()
    pairs = [row[:2] for row in table]
    assert [(int(a), int(b)) for a, b, *_ in rows(table)[1:]] == sorted(pairs) != pairs
    assert rows(table[:1])[0][:2] == ["left", "points"] and len(rows(table[:0])) == 1


def test_moves_and_visits_are_dicts_that_show_decimals():
    best = solve(coins(2, goal=2))
    moves = best.moves(coins(2))
    assert rows(moves)[1:] == [["1", "1/2 ≈ 0.5000", "best"], ["2", "3/8 ≈ 0.3750", ""]]
    assert repr(moves) == "{1: 1/2, 2: 3/8}" and pickle.loads(pickle.dumps(moves)) == moves
    assert rows(best.moves(1 - coins(2)))[1][2] == "best"
    assert rows(solve(offer(), over=(p, 0, 1)).moves(offer()))[0] == ["move", "value"]
    assert rows(solve(pig(goal=2)).visits())[:2] == [["pot", "visits"], ["0", "6/5 ≈ 1.2000"]]


def test_a_long_list_of_moves_keeps_the_best():
    @game
    def guess():
        return choose(range(100)) == 77

    assert ["77", "1", "best"] in rows(solve(guess()).moves(guess()))


def test_a_play_says_who_won():
    best, winners = solve(pig(goal=2)), set()
    for seed in range(20):
        play = best.play(rng=seed)
        winners.add(winner := play["outcome"].count(1) % 2)  # each 1 passes the die
        assert f"Player {winner} wins" in words(page(play)) and "total" not in rows(play)[0]
    assert winners == {0, 1}
    large = as_table(pig(goal=10))
    assert "Player" in words(page(large.play(rng=2))) and rows(large.moves(pig(0, 0, 2)))[1][2]
    alone = solve(solitaire_pig(goal=2)).play(rng=1)
    assert "wins" not in words(page(alone)) + words(page(play[:1])) and "total" in rows(alone)[0]


def test_a_card_takes_dotted_names_and_shows_the_names_of_its_axes():
    class Hand(NamedTuple):
        total: int

    @game
    def deal(hand, left=2):
        if not left or choose(["hit", "stand"]) == "stand":
            return hand.total % 3
        return deal(Hand(hand.total + roll([1, 2])), left - 1)

    def cards_left(decision):
        return decision.state.left

    best = solve(deal(Hand(0)))
    card = best.card("hand.total", cards_left)
    assert card.rows == best.card(lambda d: d.state.hand.total, "left").rows
    assert "by hand.total (down) and cards_left (across)" in words(page(card))
    for name, why in (("hand.totl", "no hand has"), ("hand.count", "method"), ("a.b", "argument")):
        with pytest.raises(RulesError, match=why):
            best.card(name)


def test_a_graph_gives_its_size_and_first_edges():
    graph = explore(pig(goal=2))
    assert "1 chance, 5 end" in words(page(graph))
    assert rows(graph)[2] == [
        "pig(0, 0, 0)",
        "chance",
        "2",
        "1/6 ≈ 0.1667",
        "0",
        "1",
        "pig(0, 0, 2)",
    ]
    assert "edges: 0" in words(page(GameGraph()))


@pytest.mark.parametrize(
    "result",
    [
        weighted(dict.fromkeys(NAMES, 1)),
        Table(NAMES, []),
        Table(["symbol"], [(Symbol(name),) for name in NAMES]),
        solve(named()).table(),
        solve(named()).moves(named()),
        explore(named()),
    ],
)
def test_names_stay_text(result):
    root, latex = page(result), result._repr_latex_()
    assert all(name in words(root) for name in NAMES) and not list(root.iter("b"))
    assert set(root.get("class").split()) == {"tex2jax_ignore", "mathjax_ignore"}
    assert r"\text{\$5 or \$}{\_}" in latex and r"{<}\text{b}{>}{\&}" in latex
    assert latex.replace(r"\$", "").count("$") == 2


def test_names_stay_text_and_negative_numbers_stay_numbers_in_files():
    table = Table(["move", "value"], zip(NAMES, (-1, Fraction(-1, 2), -0.5), strict=True))
    cells = list(csv.reader(io.StringIO(table.text("csv"))))[1:]
    assert cells == [["<b>&", "-1"], ["$5 or $_", "-1/2"], ["'=1+1", "-0.5"]]
    assert "&lt;b&gt;&amp;" in table.text("html") and r"\$5 or \$\_" in table.text("latex")


def test_views_name_no_colour_that_a_theme_could_clash_with():
    for result in (solve(pig(goal=2)), dice(1), explore(pig(goal=2))):
        assert "color" not in result._repr_html_()


def test_every_viewable_class_has_a_view():
    kinds = Viewable.__subclasses__()
    assert kinds and [x for x in kinds if view_of.dispatch(x) is view_of.dispatch(object)] == []
