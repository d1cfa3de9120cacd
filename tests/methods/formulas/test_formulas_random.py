"""Tiny random games with loops, ties, discounts and infinities, against solving with numbers."""

import random
import re

import pytest
from biased_games import assert_agrees_with_numbers, p, probes
from random_games import EXAMPLES, FAMILIES, random_game
from sympy import Rational, sympify

from symgame import EndlessPlayError, SymbolicError, solve

CHANCES = [p, 1 - p, p**2, p / 2, 4 * p * (1 - p), (2 * p - 1) ** 2, 1 / (1 + p)]
FACTORS = [p, -p, 1 - p, (1 + p) / 2, 2 * p - 1, 4 * p * (1 - p)]
AMOUNTS = [p, 2 * p - 1, 1 - 3 * p, p**2 - Rational(1, 2), 1 / (1 + p)]
GRID = [Rational(k, 12) for k in range(13)]


def with_symbol(seed, family):
    rng = random.Random(seed)
    graph = random_game(seed, family)
    for node, data in graph.nodes(data=True):
        edges = [edge for _, _, edge in graph.out_edges(node, data=True)]
        if data["kind"] == "end" and rng.random() < 0.4:
            data["payoff"] = rng.choice(AMOUNTS)
        if data["kind"] == "chance" and len(edges) > 1:
            total, share = edges[0]["probability"] + edges[1]["probability"], rng.choice(CHANCES)
            edges[0]["probability"], edges[1]["probability"] = total * share, total * (1 - share)
        for edge in edges:
            if rng.random() < 0.15:
                edge["factor"] = rng.choice(FACTORS)
            if edge["reward"] and rng.random() < 0.3:
                edge["reward"] = rng.choice(AMOUNTS)
    return graph


def with_number(graph, number):
    copy = graph.copy()
    for *_, data in (*copy.nodes(data=True), *copy.edges(data=True)):
        for name in data.keys() & {"payoff", "probability", "reward", "factor"}:
            data[name] = sympify(data[name]).subs(p, number)
    return copy


def is_unclear(graph):
    try:
        solve(graph)
    except EndlessPlayError:
        return True
    return False


def check_range(seed, family):
    """Return whether the game has a value on all of [0, 1]."""
    graph = with_symbol(seed, family)
    try:
        best = solve(graph, over=(p, 0, 1))
    except EndlessPlayError as error:
        where = error.problem.removeprefix("For ").partition(":")[0]
        ends = [
            sympify(end) for end in re.split("[<=]+", where.replace("...", "")) if "p" not in end
        ]
        middle = sum(ends) / len(ends)
        if len(ends) == 2 or middle.is_Rational:
            number = middle if middle.is_Rational else Rational(middle.evalf())
            assert is_unclear(with_number(graph, number)), where
        return False
    assert best.verify()
    numbers = sorted({*probes(best, 1), *GRID[::3]})
    assert_agrees_with_numbers(lambda number: with_number(graph, number), best, numbers=numbers)
    return True


def check_formula(seed, family):
    """Return whether the game has one formula; it must hold where the symbol is small."""
    graph = with_symbol(seed, family)
    try:
        best = solve(graph)
    except (SymbolicError, EndlessPlayError):
        return False
    assert best.verify()
    for number in Rational(1, 101), Rational(3, 7):
        assert best.value.subs(p, number) == solve(with_number(graph, number)).value
    return True


@pytest.mark.parametrize("family", ["seats", "draws", "infinite"])
@pytest.mark.slow
def test_regions_of_tiny_games_match_numbers(family):
    assert sum(check_range(seed, family) for seed in range(4)) >= 2


@pytest.mark.parametrize("family", FAMILIES)
def test_formulas_of_tiny_games_match_numbers(family):
    assert sum(check_formula(seed, family) for seed in range(15)) >= 3


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_many_tiny_games_match_numbers(family):
    assert sum(check_range(seed, family) for seed in range(12 * EXAMPLES)) >= 3
    assert sum(check_formula(seed, family) for seed in range(15, 15 + 25 * EXAMPLES)) >= 3
