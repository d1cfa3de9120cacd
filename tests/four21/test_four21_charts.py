"""The utilities, the charts and the command."""

import csv
from collections import Counter
from fractions import Fraction
from itertools import combinations_with_replacement, product

import pytest
import sympy
from four21_figures import NORMAL, SMALL, figures, fitted
from four21_oracle import endings, goal_value

from symgame import as_text, four21
from symgame.cli import main
from symgame.four21 import POLICIES, GoalDriven, Round

OTHER_SIZES = [(1, 6, 2), (4, 3, 4), (2, 1, 2), (3, 2, 1), (2, 11, 2)]


def records(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table]


def test_transfer_pays_by_the_rules_of_the_real_game():
    pays = {"421": 10, "111": 7, **dict.fromkeys(["321", "432", "543", "654"], 2)}
    pays |= {f"{x}{y}{y}": x for x in range(2, 7) for y in (1, x)}
    for final in combinations_with_replacement(range(1, 7), 3):
        assert four21.transfer(3, 6)(2, final) == pays.get(four21.written(final), 1)


def test_transfer_carries_over_to_other_sizes():
    pays = {"8421": 13, "1111": 9, "5111": 5, "7777": 7, "6543": 3, "4421": 1}
    assert {final: four21.transfer(4, 8)(1, final) for final in pays} == pays
    assert [four21.transfer(1, 3)(1, face) for face in (1, 2, 3)] == [5, 2, 3]


@pytest.mark.parametrize(("size", "count"), [(SMALL, 15), (NORMAL, 17)])
def test_the_utilities_are_the_papers_and_six_tables_of_our_own(size, count):
    rows = [row for row in figures("policy_utilities") if row["dice"] == str(size[0])]
    printed = {row["utility"] for row in rows if row["status"] == "reproduced"}
    ours = {f"random_own:{seed}" for seed in (280865, 28086, 2808, 280, 28, 2)}
    assert set(four21.utilities(*size)) == printed | ours
    assert len(four21.utilities(*size)) == count


def test_a_random_utility_depends_on_its_seed_and_the_date():
    finals = list(combinations_with_replacement(range(1, 7), 3))
    rows = [
        tuple(four21.random_utility(*NORMAL, seed)(date, final) for final in finals)
        for seed, date in product((1, 2), (1, 2, 3))
    ]
    assert len(set(rows)) == 6
    assert all(0 <= min(row) < 0.2 and 0.8 < max(row) < 1 for row in rows)


@pytest.mark.parametrize("size", [SMALL, NORMAL], ids=str)
def test_the_success_chart_has_the_papers_cells_and_no_others(size):
    chart = four21.success_chart(*size)
    assert chart.columns == ("goal", "casts", "first", "first_total", "next")
    cells = {(row["goal"], row["casts"], name): row[name] for row in records(chart) for name in row}
    printed = {
        (row["goal"], int(row["casts"]), column or row["player"]): Fraction(row["value"])
        for name, column in (("success", None), ("all_time_success", "first_total"))
        for row in figures(name)
        if row["faces"] == str(size[1])
    }
    assert {key: cells[key] for key in printed} == printed
    assert list(dict.fromkeys(key[:2] for key in printed)) == [row[:2] for row in chart]


@pytest.mark.parametrize("size", OTHER_SIZES, ids=str)
def test_the_probability_charts_agree_with_a_plain_recursion(size):
    dice, faces, casts = size
    for text, k, first, total, second in four21.success_chart(*size):
        goal = four21.combination(text)
        assert first == endings("first", faces, k, goal)[k, goal]
        assert total == goal_value("first", faces, k, goal, ())
        assert second == goal_value("next", faces, k, goal, ())
    expected = {}
    for player, n in product(("first", "next"), range(1, dice + 1)):
        finals = list(combinations_with_replacement(range(1, faces + 1), n))
        for a, b in {four21.birepresentative(a, b) for a in finals for b in finals if a != b}:
            for k in range(1, casts + (n == dice)):
                names = map(four21.written, (a, four21.representative(b), b))
                expected[player, *names, k] = endings(player, faces, k, a)[k, b]
    chart = four21.failure_chart(*size)
    assert len(chart) == len(expected)
    assert {row[:-1]: row[-1] for row in chart} == expected


def test_the_failure_chart_is_grouped_by_goal_and_shape():
    chart = four21.failure_chart(*SMALL, player="next")
    assert chart.columns == ("player", "goal", "shape", "final", "casts", "probability")
    groups = ["1 1 2", "11 11 22", "11 21 21", "11 21 32", "21 11 11", "21 11 33", "21 21 31"]
    assert list(dict.fromkeys(" ".join(row[1:4]) for row in chart)) == groups


@pytest.mark.parametrize("size", [SMALL, (1, 6, 2), (4, 2, 3)], ids=str)
def test_the_policy_and_serendipity_charts_hold_what_a_round_says(size):
    named = four21.utilities(*size)
    rows = {row[:2]: row for row in four21.policy_chart(*size, pruned=True)}
    assert list(rows) == list(product(("first", "next"), named))
    for (player, name), row in rows.items():
        if "undefined" not in row:
            r = Round(player, *size)
            assert row[2:] == tuple(r.policy_utility(p, named[name], True) for p in POLICIES)
    chart = four21.serendipity_chart(*size, pruned=True)
    assert set(Counter(row[1:3] for row in chart).values()) == {4}
    gains = [gain for gain in chart["gain"] if gain != "undefined"]
    assert list(chart["gain"][: len(gains)]) == sorted(gains)
    for gain, player, name, horizon, dynamism, fuzzy in chart.rows[: len(gains)]:
        without = 2 + POLICIES.index(GoalDriven(False, horizon, dynamism))
        assert gain == rows[player, name][without + 4] - rows[player, name][without]
        assert fuzzy is Round(player, *size).is_fuzzy(named[name], True)
        assert isinstance(gain, sympy.Rational)


def test_a_chart_marks_a_scale_of_zero_and_goes_on():
    named = {"flat": lambda date, final: 1, "fitted": fitted}
    flat, other = four21.policy_chart(*SMALL, player="first", utilities=named)
    assert flat == ("first", "flat", *["undefined"] * 8)
    assert as_text(other[2], "decimal", 3) == "0.439"
    gains = four21.serendipity_chart(*SMALL, player="first", utilities=named)["gain"]
    assert as_text(gains[0], "decimal", 3) == "-0.004"
    assert gains[4:] == ("undefined",) * 4


def run(capsys, line):
    status = main(["421", *line.split()])
    return status, *capsys.readouterr()


def test_the_command_shows_a_fraction_with_its_decimal(capsys):
    status, out, err = run(capsys, "success")
    assert (status, err) == (0, "")
    assert "753571/10077696 ≈ 0.0748" in out


@pytest.mark.parametrize(
    ("word", "chart"),
    [
        ("success", four21.success_chart),
        ("failure", four21.failure_chart),
        ("Policies", four21.policy_chart),
        ("serendipity", four21.serendipity_chart),
    ],
)
def test_the_command_prints_each_chart_at_the_size_asked_for(capsys, word, chart):
    options = "--dice 2 --faces 4 --casts 2 --player Next --format csv --numbers fraction"
    status, out, _ = run(capsys, f"{word} {options}")
    assert (status, out) == (0, chart(2, 4, 2, player="next").text("csv"))


@pytest.mark.parametrize(("option", "cell"), [("", "0.315"), ("--pruned", "0.355")])
def test_the_command_prunes_on_request_and_says_whose_tables_it_uses(capsys, option, cell):
    _, out, err = run(capsys, f"policies --dice 2 --faces 3 --digits 3 --format csv {option}")
    rows = {(row["player"], row["utility"]): row for row in csv.DictReader(out.splitlines())}
    assert rows["first", "max"]["dynamic1"] == cell
    assert "not the paper's" in err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("success --casts 0", "number of casts must be a whole number from 1 up"),
        ("success --dice three", "number of dice must be a whole number"),
        ("failure --faces -6", "number of faces must be a whole number"),
        ("policies --player third", "'third' is not a player"),
        ("success --pruned", "no pruned form"),
        ("policies --format excel", "not a table format"),
        ("policies --numbers roman", "no way to show numbers"),
        ("policies --dice 12", "Use fewer dice"),
        ("failure --dice 40", "Use fewer dice"),
    ],
)
def test_the_command_refuses_bad_options(capsys, line, message):
    status, out, err = run(capsys, line)
    assert (status, out) == (1, "")
    assert message in err


def test_the_command_lists_the_charts_for_an_unknown_one(capsys):
    with pytest.raises(SystemExit):
        main(["421", "luck"])
    assert "serendipity" in capsys.readouterr().err
