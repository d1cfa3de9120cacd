"""Formulas, and solutions over a range, in files."""

import enum
import json
from dataclasses import dataclass

import networkx as nx
import problems
import pytest
import sympy
from sympy import CRootOf, Rational, Symbol, cancel, exp, log, oo, pi, sqrt

from symgame import (
    FormatError,
    SymgameError,
    choose,
    evaluate,
    explore,
    flip,
    game,
    load,
    save,
    solve,
    uniform,
)
from symgame.games import coins

p, q = Symbol("p"), Symbol("q", positive=True)


@pytest.fixture
def reload(tmp_path):
    def through_a_file(thing):
        save(thing, tmp_path / "file")
        return load(tmp_path / "file")

    return through_a_file


@game
def prize(amount):
    return amount if flip() else 0


FORMULAS = [
    *(p, q, 1 - p**2 / 3, (1 + q) ** -2, sympy.factor(2 * p + 2), p * 10**5000),
    *(sqrt(2) / 2, pi, sympy.E, exp(-p) + log(q), 2**p, sympy.Max(p, 1), abs(p)),
    *(Symbol("u(1, (4, 2, 1))"), Symbol("__import__('os').abort()"), Symbol("n", even=False)),
    *(sympy.Function("u")(1, p), sympy.IndexedBase("u")[2, 3], CRootOf(p**5 - p - 1, 0)),
]


@pytest.mark.parametrize("formula", FORMULAS, ids=range(len(FORMULAS)))
def test_a_formula_comes_back_as_a_state_a_payoff_and_a_value(reload, formula):
    solution = solve(prize(formula))
    loaded = reload(solution)
    assert loaded.value == loaded[prize(formula)] == solution.value
    assert loaded.verify()
    assert nx.utils.graphs_equal(reload(solution.graph), solution.graph)


def test_a_formula_that_files_do_not_know_is_refused(tmp_path):
    with pytest.raises(FormatError, match=r"gamma\(p\) cannot be saved"):
        save(explore(prize(sympy.gamma(p))), tmp_path / "file")


def test_tennis(reload):
    loaded = reload(solve(problems.tennis_game(p=p)))
    formula = p**4 * (3 - 2 * p) * (4 * p**2 - 8 * p + 5) / (2 * p**2 - 2 * p + 1)
    assert cancel(loaded.value - formula) == 0 and loaded.verify()
    assert (
        cancel(loaded[1 - problems.tennis_game(3, 3)] - (1 - p) ** 2 / (2 * p**2 - 2 * p + 1)) == 0
    )


def test_given_play_with_symbols(reload):
    solution = evaluate(coins(2, goal=2, heads=p), lambda decision: 1)
    loaded = reload(solution)
    assert loaded.verify() and loaded.value == solution.value
    assert loaded.moves(coins(2)) == solution.moves(coins(2))


@game
def root_or_prize():
    return p**5 + p if choose(["gamble", "settle"]) == "gamble" else 1


@game
def wait():
    return 0 if flip(p) else 1 + wait()


RANGES = {
    "two states": (problems.two_states(discount=p), (p, 0, Rational(99, 100)), None),
    "coins": (coins(4, goal=6, heads=p), (p, 0, 1), None),
    "two players": (problems.piglet(goal=3, heads=p), (p, Rational(1, 10), 1), None),
    "a known opponent": (problems.piglet(goal=3, heads=p), (p, Rational(1, 10), 1), uniform),
    "a quintic break": (root_or_prize(), (p, 0, sqrt(2)), None),
    "an infinite point": (wait(), (p, 0, 1), None),
}


@pytest.mark.parametrize("name", RANGES)
def test_regions_come_back(reload, name):
    start, over, opponent = RANGES[name]
    solution = solve(start, over=over, opponent=opponent)
    loaded = reload(solution)
    assert loaded.verify()
    assert (loaded.value, loaded.over) == (solution.value, solution.over)
    assert loaded.regions == solution.regions
    for region in loaded.regions:
        if region.low < region.high:
            played = evaluate(start, region.strategy, opponent)
            assert cancel(played.value - region.value) == 0


def test_known_breaks_come_back(reload):
    start, over, _ = RANGES["two states"]
    assert reload(solve(start, over=over)).regions[0].high == Rational(10, 11)
    assert reload(solve(wait(), over=(p, 0, 1))).regions[0].value == oo


class Side(enum.Enum):
    LEFT = 1


@dataclass(frozen=True)
class Offer:
    side: Side
    chance: object


@game
def bet(offer):
    return flip(offer.chance) if choose(["gamble", "settle"]) == "gamble" else Rational(1, 3)


def test_a_loaded_region_plays_the_game_with_a_number_put_in(reload):
    low, high = reload(solve(bet(Offer(Side.LEFT, p)), over=(p, 0, 1))).regions
    numeric = bet(Offer(Side.LEFT, Rational(1, 2)))
    assert evaluate(numeric, low.strategy).value == Rational(1, 3)
    assert evaluate(numeric, high.strategy).value == Rational(1, 2)


def changed_numbers(item):
    """Yield copies of some JSON data, each with one of its coefficients changed."""
    if isinstance(item, str) and item[-1].isdigit():
        yield str(Rational(item) + 1)
    elif isinstance(item, list):
        for place, part in enumerate(item):
            for changed in changed_numbers(part):
                yield [*item[:place], changed, *item[place + 1 :]]


@pytest.mark.parametrize("over", [None, (p, 0, Rational(99, 100))])
def test_any_changed_coefficient_fails(tmp_path, over):
    path = tmp_path / "file"
    start = problems.two_states(discount=p)
    save(solve(start, over=over) if over else evaluate(start, uniform), path)
    lines, tried = path.read_text().splitlines(), 0
    for number, line in enumerate(lines):
        if line.startswith(('["value"', '["pieces"', '["point"')):
            for changed in changed_numbers(json.loads(line)):
                path.write_text(
                    "\n".join([*lines[:number], json.dumps(changed), *lines[number + 1 :]])
                )
                tried += 1
                with pytest.raises(SymgameError):
                    load(path).verify()
    assert tried > 10


@pytest.mark.parametrize(
    "tree",
    [
        "__import__('os').abort()",
        ["exp", "p"],
        ["eval", "1"],
        ["^", "10", ["^", "10", "10"]],
        ["^", "0", "-1"],
        ["symbol", "p", {"positive": True, "negative": True}],
        ["root", ["1", "0", "1"], 5],
    ],
    ids=str,
)
def test_a_formula_is_built_and_never_run(tmp_path, tree):
    path = tmp_path / "file"
    save(explore(prize(p)), path)
    path.write_text(path.read_text().replace('["symbol","p"]', json.dumps(tree)))
    with pytest.raises(FormatError, match="file, line 5: "):
        load(path)
