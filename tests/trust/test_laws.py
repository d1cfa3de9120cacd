"""Laws that tie the library together, on seeded tiny games with cycles, ties and two players."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from random_games import EXAMPLES, FAMILIES, random_game
from sympy import Rational, Symbol, oo

from symgame import (
    MAX,
    MIN,
    EndlessPlayError,
    SymbolicError,
    choose,
    evaluate,
    explore,
    force,
    game,
    load,
    prune,
    purify,
    roll,
    save,
    solve,
    uniform,
)

each_family = pytest.mark.parametrize("family", FAMILIES)
p = Symbol("p")


def value_of(work, *arguments, **options):
    """Return a game's value, or `None` if endless play makes it unclear."""
    try:
        return work(*arguments, **options).value
    except EndlessPlayError:
        return None


def solved(family, count):
    """Yield seeds, their games, and the solutions, for the games that have a value."""
    found = 0
    for seed in range(count * EXAMPLES):
        graph = random_game(seed, family)
        try:
            solution = solve(graph)
        except EndlessPlayError:
            continue
        found += 1
        yield seed, graph, solution
    assert found


def as_rules(graph):
    """Return the same game, written as a function."""

    @game(endless=graph.nodes[0]["endless"])
    def play(node):
        data = graph.nodes[node]
        if data["kind"] == "end":
            return data["payoff"]
        out = {key: (to, edge) for _, to, key, edge in graph.out_edges(node, True, keys=True)}
        if data["kind"] == "chance":
            key = roll({key: edge["probability"] for key, (_, edge) in out.items()})
        else:
            key = choose(list(out), by=MAX if data["kind"] == "max" else MIN)
        to, edge = out[key]
        return edge["reward"] + edge["factor"] * play(to)

    return play(0)


@each_family
def test_prune_keeps_the_value_and_the_best_moves(family):
    for seed, graph, solution in solved(family, 6):
        pruned = solve(prune(graph))
        assert pruned.value == solution.value, seed
        for decision in pruned.decisions():
            assert pruned.best(decision.state) == solution.best(decision.state), seed


@each_family
def test_force_keeps_the_value_of_the_play(family):
    first = purify(uniform)
    for seed, graph, solution in solved(family, 3):
        assert solve(force(graph, solution.strategy)).value == solution.value, seed
        assert solve(force(graph, purify(solution.strategy))).value == solution.value, seed
        assert value_of(solve, force(graph, first)) == value_of(evaluate, graph, first), seed
        reply = value_of(solve, graph, opponent=first)
        assert value_of(solve, force(graph, opponent=first)) == reply, seed


@each_family
def test_a_game_its_graph_the_copy_and_the_files_agree(family, tmp_path):
    def reloaded(thing):
        save(thing, tmp_path / "file")
        return load(tmp_path / "file")

    for seed, graph, solution in solved(family, 2):
        rules = as_rules(graph)
        explored = explore(rules)
        for same in (rules, explored, explored.copy(), reloaded(explored), reloaded(graph)):
            assert solve(same).value == solution.value, seed
        loaded = reloaded(solution)
        assert loaded.verify() and loaded.table() == solution.table(), seed
        assert evaluate(graph, loaded.strategy).value == solution.value, seed
        if value_of(solve, rules, opponent=uniform) is not None:
            reply = solve(rules, opponent=uniform)
            loaded = reloaded(reply)
            assert loaded.verify() and loaded.value == reply.value, seed
            assert evaluate(rules, loaded.strategy, uniform).value == reply.value, seed


@each_family
def test_float_bounds_contain_the_exact_value(family, tmp_path):
    for seed, graph, solution in solved(family, 3):
        rounded = solve(graph, exact=False)
        low, high = rounded.bounds
        if solution.value in (oo, -oo):
            assert low == high == solution.value, seed
        else:
            assert Rational(low) <= solution.value <= Rational(high) < low + 1e-9, seed
        for decision in solution.decisions():
            assert set(solution.best(decision.state)) <= set(rounded.best(decision.state)), seed
        save(rounded, tmp_path / "file")
        loaded = load(tmp_path / "file")
        assert loaded.bounds == rounded.bounds and loaded.verify(), seed


def biased(graph, chance):
    """Return the game with each roll's first outcome given `chance`, and the rest scaled."""
    graph = graph.copy()
    for node, kind in graph.nodes(data="kind"):
        edges = [edge for _, _, edge in graph.out_edges(node, data=True)]
        if kind == "chance" and len(edges) > 1:
            rest = 1 - edges[0]["probability"]
            edges[0]["probability"] = chance
            for edge in edges[1:]:
                edge["probability"] = (1 - chance) * Rational(edge["probability"] / rest)
    return graph


POINTS = [Rational(1, 7), Rational(1, 2), Rational(9, 10)]


@each_family
def test_a_formula_with_a_number_put_in_is_the_numeric_value(family, tmp_path):
    compared = 0
    for seed in range(3 * EXAMPLES):
        graph = random_game(seed, family)
        try:
            played = evaluate(biased(graph, p), uniform)
        except (EndlessPlayError, SymbolicError):
            continue  # which way endless play drifts may depend on p
        save(played, tmp_path / "file")
        loaded = load(tmp_path / "file")
        assert loaded.verify() and loaded.value == played.value, seed
        for point in POINTS:
            numeric = evaluate(biased(graph, point), uniform)
            assert played.value.subs(p, point) == numeric.value, seed
            compared += 1
    assert compared


@each_family
def test_best_play_over_a_range_is_the_numeric_best_play(family, tmp_path):
    compared = 0
    for seed in range(2 * EXAMPLES):
        graph = random_game(seed, family)
        try:
            best = solve(biased(graph, p), over=(p, 0, 1))
        except EndlessPlayError:
            continue
        save(best, tmp_path / "file")
        loaded = load(tmp_path / "file")
        assert loaded.verify() and loaded.regions == best.regions, seed
        for point in (0, *POINTS, 1):
            numeric = biased(graph, point)
            (region,) = (region for region in loaded.regions if point in region.interval)
            value = value_of(solve, numeric)
            if value is not None:
                assert best.value.subs(p, point) == value, (seed, point)
                assert evaluate(numeric, region.strategy).value == value, (seed, point)
                compared += 1
    assert compared


REPORT = """
import hashlib, pathlib, sys
import problems
from random_games import EXAMPLES, FAMILIES, random_game
from sympy import Symbol
from symgame import *

@game
def words(left=frozenset(["ant", "bee", "cat", "dog"])):
    if not left:
        return 0
    word = choose(left) if flip(1 / 3) else roll(left)
    return (word < "c") * len(left) + words(left - {word})

p, q, path = Symbol("p"), Symbol("q"), pathlib.Path(sys.argv[1])
works = [
    lambda: solve(words()),
    lambda: solve(problems.frozen_lake(), exact=False),
    lambda: solve(problems.penney(heads=p * q)),
    lambda: solve(problems.piglet(goal=3, heads=p), over=(p, 0.1, 1)),
]
works += [
    lambda seed=seed, family=family: solve(random_game(seed, family))
    for family in FAMILIES
    for seed in range(5 * EXAMPLES)
]
for work in works:
    try:
        solution = work()
    except EndlessPlayError as error:
        print(error)
        continue
    print(repr(solution.value), type(solution.value).__name__)
    print([(decision.seen, decision.options) for decision in solution.decisions()])
    for thing in (solution, solution.graph):
        save(thing, path)
        print(hashlib.sha256(path.read_bytes()).hexdigest())
"""


@pytest.mark.slow
def test_results_do_not_depend_on_hash_seeds_or_ground_types(tmp_path):
    def report(seed, types):
        tests = str(Path(__file__).parents[1])
        settings = {"PYTHONHASHSEED": seed, "SYMPY_GROUND_TYPES": types, "PYTHONPATH": tests}
        command = [sys.executable, "-c", REPORT, tmp_path / "file"]
        return subprocess.check_output(command, env=os.environ | settings, text=True).splitlines()

    first = report("0", "flint")
    assert len(first) > 100
    assert report("1", "gmpy") == first
    assert report("2", "python") == first
