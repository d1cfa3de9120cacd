"""Every figure of Albarède's paper that follows from its definitions."""

import runpy
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from four21_figures import (
    DATA,
    NORMAL,
    SMALL,
    figures,
    fitted,
    hurried,
    is_pruned,
    policy_of,
    read,
    round_of,
    utility_of,
)
from sympy import Rational

from symgame import as_text, four21, mean_max, mean_mean, uniform
from symgame.four21 import GoalDriven, Round


def each(name):
    rows = figures(name)
    ids = ["-".join(filter(None, list(row.values())[2:])) for row in rows]
    return pytest.mark.parametrize("row", rows, ids=ids)


def as_printed(value, printed):
    places = len(printed.partition(".")[2])
    return as_text(value, "decimal", places) if places else str(value)


def gain(row):
    with_it, without = (
        round_of(row).policy_utility(policy_of(row, serendipity=s), utility_of(row), is_pruned(row))
        for s in (True, False)
    )
    return with_it - without


def test_no_figure_is_missing():
    rows = [row for path in (DATA / "published").glob("*.csv") for row in read(path)]
    counts = Counter(row["status"] for row in rows if "status" in row)
    assert counts == {"reproduced": 757, "fitted": 36, "left_open": 5}


@each("success")
def test_success(row):
    r = round_of(row)
    assert r.probability(row["goal"], r.casts, row["goal"]) == Rational(row["value"])


@each("all_time_success")
def test_all_time_success(row):
    r, goal = round_of(row), row["goal"]
    total = sum(r.probability(goal, date, goal) for date in range(1, r.casts + 1))
    assert total == Rational(row["value"])


@each("failure")
def test_failure(row):
    r = round_of(row)
    assert r.probability(row["goal"], r.casts, row["final"]) == Rational(row["value"])


@each("birepresentatives")
def test_birepresentatives(row):
    finals = list(product(range(1, int(row["faces"]) + 1), repeat=int(row["dice"])))
    classes = {four21.birepresentative(a, b) for a, b in product(finals, finals)}
    found = {f"{four21.written(a)}>{four21.written(b)}" for a, b in classes if a != b}
    assert found == set(row["value"].split())


@each("node_values")
def test_node_values(row):
    r = round_of(row)
    tree = r.fate_tree(utility_of(row))
    if row["strategy"] == "mean_max":
        solution = mean_max(tree)
    else:
        goal = four21.delta(row["strategy"].removeprefix("goal:"))
        solution = mean_mean(tree, mean_max(r.fate_tree(goal)).strategy)
    assert solution[r.position(row["date"], row["kept"])] == Rational(row["value"])


@each("transfer")
def test_transfer(row):
    assert four21.transfer(row["dice"], row["faces"])(1, row["final"]) == int(row["value"])


@each("goal_utilities")
def test_goal_utilities(row):
    worth = round_of(row).goal_utility(utility_of(row), row["goal"], row["serendipity"])
    assert worth == Rational(row["value"])


@each("goal_orderings")
def test_goal_orderings(row):
    r, goals = round_of(row), row["value"].split()
    worths = [r.goal_utility(utility_of(row), goal, row["serendipity"]) for goal in goals]
    assert worths == sorted(set(worths))


@each("max_utilities")
def test_max_utilities(row):
    tree = round_of(row).fate_tree(utility_of(row), is_pruned(row))
    assert mean_max(tree).value == Rational(row["value"])


@each("strategy_utilities")
def test_strategy_utilities(row):
    value = round_of(row).judge(policy_of(row), utility_of(row), is_pruned(row))
    assert value == Rational(row["value"])


@each("policy_utilities")
def test_policy_utilities(row):
    r, question = round_of(row), (policy_of(row), utility_of(row), is_pruned(row))
    assert as_printed(r.policy_utility(*question), row["value"]) == row["value"]
    if row["status"] == "left_open":
        assert r.policy_utility(*question) == Rational(row["exact"])
        assert r.judge(*question) == Rational(row["strategy_utility"])


@each("serendipity_gains")
def test_serendipity_gains(row):
    assert as_printed(gain(row), row["value"]) == row["value"]


@each("fuzzy")
def test_fuzzy(row):
    assert round_of(row).is_fuzzy(utility_of(row), is_pruned(row)) is (row["value"] == "True")


@each("decimals")
def test_decimals_of_harmful_serendipity(row):
    r, utility = round_of(row), utility_of(row)
    value = {
        "strategy": lambda: r.judge(policy_of(row), utility),
        "random": lambda: mean_mean(r.fate_tree(utility), uniform).value,
        "max": lambda: mean_max(r.fate_tree(utility)).value,
        "gain": lambda: gain(row),
    }[row["of"]]()
    assert as_printed(value, row["value"]) == row["value"]


def test_the_garbled_figures_have_the_values_that_the_manual_gives():
    named, first = four21.utilities(*NORMAL), Round("first", *NORMAL)
    cell = first.policy_utility(GoalDriven(True, 1, False), named["delta:321+543+651"], True)
    assert as_text(cell, "decimal", 3) == "0.950"
    assert first.policy_utility(GoalDriven(True, 1, True), named["max"], True) == 1
    values = {Round("next").judge(GoalDriven(s, 0, True), named["delta:321"]) for s in (0, 1)}
    assert len(values) == 1
    small = Round("first", *SMALL)
    assert mean_max(small.fate_tree(hurried))[small.position(2)] == -26
    assert first.probability("211", 3, "432") == Rational(839, 46656)
    chances = [Round(casts=k).probability("321", k, "654") for k in (1, 2, 3)]
    assert chances == [Rational(1, n) for n in (36, 288, 2304)]
    for goal, final in ("321", "441"), ("321", "544"), ("211", "332"), ("211", "433"):
        assert Round(casts=1).probability(goal, 1, final) == Rational(1, 72)


def test_the_fitted_utility_loses_the_two_stops_that_the_paper_prunes():
    r = Round("first", *SMALL)
    whole, pruned = (set(r.fate_tree(fitted, pruned)) for pruned in (False, True))
    assert whole - pruned == {r.position(1, "33"), r.position(2, "31")}


@pytest.mark.parametrize(
    ("size", "name", "dynamism", "unpruned", "pruned"),
    [
        (SMALL, "max", True, "0.315", "0.355"),
        (SMALL, "sum", True, "0.200", "0.211"),
        (NORMAL, "transfer", True, "0.757", "0.828"),
        (NORMAL, "max", True, "0.049", "0.050"),
        (NORMAL, "sum", True, "0.000", "0.004"),
        (NORMAL, "sum", False, "0.000", "0.004"),
    ],
)
def test_the_cells_that_depend_on_pruning(size, name, dynamism, unpruned, pruned):
    r, question = (
        Round("first", *size),
        (GoalDriven(False, 1, dynamism), four21.utilities(*size)[name]),
    )
    cells = [as_text(r.policy_utility(*question, cut), "decimal", 3) for cut in (False, True)]
    assert cells == [unpruned, pruned]


@pytest.fixture(scope="module")
def forty_rows():
    """The non-random rows of both sizes: policy utilities without and with serendipity."""
    rows = []
    for size in SMALL, NORMAL:
        named = {name: u for name, u in four21.utilities(*size).items() if "random" not in name}
        chart = four21.policy_chart(*size, pruned=size == NORMAL, utilities=named)
        rows += [(row[2:6], row[6:]) for row in chart]
    assert len(rows) == 40
    return rows


def is_fuzzy(row):
    return all(without < with_it for without, with_it in zip(*row, strict=True))


def harms(static0, dynamic0, static1, dynamic1):
    return bool(min(dynamic0, static1) < static0 or dynamic1 < max(dynamic0, static1))


def test_serendipity_never_harms_in_the_forty_rows(forty_rows):
    gains = [b - a for row in forty_rows for a, b in zip(*row, strict=True)]
    assert (sum(bool(g > 0) for g in gains), gains.count(0), len(gains)) == (86, 74, 160)
    assert sum(map(is_fuzzy, forty_rows)) == 12


def test_horizon_and_dynamism_harm_only_without_serendipity(forty_rows):
    assert not any(harms(*with_it) for _, with_it in forty_rows)
    assert Counter(is_fuzzy(row) for row in forty_rows if harms(*row[0])) == {True: 9, False: 9}


def test_horizon_and_dynamism_against_serendipity_alone(forty_rows):
    gaps = [(is_fuzzy(row), row[0][3] - row[1][0]) for row in forty_rows]
    counts = Counter((fuzzy, bool(gap > 0) - bool(gap < 0)) for fuzzy, gap in gaps)
    assert [counts[False, sign] for sign in (1, 0, -1)] == [11, 8, 9]
    assert [counts[True, sign] for sign in (1, 0, -1)] == [1, 0, 11]


def test_the_policy_with_all_three_features_is_always_among_the_best(forty_rows):
    for without, with_it in forty_rows:
        assert with_it[3] == max(without + with_it)
        assert float(as_text(with_it[3], "decimal", 3)) >= 0.950


def test_the_compiled_tables_are_current():
    tables = runpy.run_path(str(DATA / "regenerate.py"))["tables"]()
    stored = {path.name: path.read_text() for path in (DATA / "compiled").iterdir()}
    fresh = {name: table.text("csv") for name, table in tables.items()}
    assert stored == fresh, "Run python data/421/regenerate.py"


def test_the_compiled_probabilities_read_back_as_every_chance_of_a_round():
    stored = {
        (row["player"], row["goal"], int(row["date"]), row["final"]): Fraction(row["probability"])
        for row in read(DATA / "compiled" / "probabilities_normal.csv")
        if row["casts"] == "3"
    }
    finals = {four21.combination(cast) for cast in product(range(1, 7), repeat=3)}
    for player, goal in product(("first", "next"), ("555", "665", "421")):
        for date, final in product((1, 2, 3), finals):
            a, b = map(four21.written, four21.birepresentative(goal, final))
            chance = Round(player).probability(goal, date, final)
            assert stored.get((player, a, date, b), 0) == chance
