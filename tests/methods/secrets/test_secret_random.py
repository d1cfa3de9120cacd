"""Seeded random games with secrets, against brute force over the normal form."""

import random
import warnings
from fractions import Fraction

import pytest
from normal_form import TINY, brute_force, matrix_value, random_table, rules_of
from random_games import EXAMPLES

from symgame import RulesError, evaluate, explore, flip, game, load, save, solve, together, uniform


def seeds(count):
    return range(count * EXAMPLES)


def solved(rules):
    """Return `None` if a move is secret in one history and open in another that looks the same."""
    try:
        return solve(rules)
    except RulesError as error:
        assert "a strategy could not" in error.problem
        return None


@pytest.mark.parametrize("near_ties", [False, True])
def test_a_random_game_has_the_value_of_its_normal_form(near_ties):
    compared = 0
    for seed in seeds(40):
        table = random_table(seed, near_ties)
        if (value := brute_force(table)) is not None and (best := solved(rules_of(table))):
            compared += 1
            assert best.value == value, seed
            assert best.verify()
    assert compared >= 20


@pytest.mark.parametrize("seed", seeds(6))
def test_every_route_agrees_where_calls_are_not_announced(seed, tmp_path):
    # Here the solver and the checker must each find where subgames begin.
    rules = rules_of(random_table(seed, near_ties=seed % 3 == 0), announced=False)
    if (best := solved(rules)) is None:
        pytest.skip("two views give equal decisions")
    assert best.verify()
    assert evaluate(rules, best.strategy).value == best.value
    assert solve(rules, opponent=best.strategy).value == best.value
    assert solve(-rules, opponent=best.strategy).value == -best.value
    assert best.distribution().mean == best.value
    assert solve(explore(rules)).value == best.value
    rough = solve(rules, exact=False)
    assert Fraction(rough.bounds[0]) <= best.value <= Fraction(rough.bounds[1]) and rough.verify()
    reply = solve(rules, opponent=uniform)
    assert evaluate(rules, reply.strategy, uniform).value == reply.value >= best.value
    for solution in (best, rough, reply):
        save(solution, tmp_path / "game.symgame")
        loaded = load(tmp_path / "game.symgame")
        assert loaded.value == solution.value and loaded.verify()


@pytest.mark.parametrize("secret", [False, True])
def test_a_random_matrix_has_the_value_of_the_textbook_simplex(secret):
    for seed in seeds(12):
        rng = random.Random(seed)
        height, width, unit = rng.randint(1, 6), rng.randint(1, 6), rng.choice([1, TINY])
        matrix = [
            [rng.randint(0, 2) + unit * rng.randint(-2, 2) for _ in range(width)]
            for _ in range(height)
        ]

        @game
        def once(*, matrix=matrix):
            row, column = together(range(len(matrix)), range(len(matrix[0])), secret)
            return matrix[row][column]

        best = solve(once())
        assert best.value == matrix_value(matrix) and best.verify(), seed
        assert [list(row[1:]) for row in best.payoffs(once()).rows] == matrix


def random_cycle(seed, discount):
    """Return up to four matrices, each entry a toss between two of `(reward, factor, matrix)`."""
    rng = random.Random(seed)
    count = rng.randint(1, 4)

    def step():
        if rng.random() < 0.4:
            return rng.randint(-2, 3), 0, 0
        reward = rng.randint(-2, 2) if discount < 1 else 0
        return reward, discount * rng.choice([1, 1, -1]), rng.randrange(count)

    def entry():
        return (step(),) * 2 if rng.random() < 0.6 else (step(), step())

    shapes = [(rng.randint(1, 3), rng.randint(1, 3)) for _ in range(count)]
    matrices = [[[entry() for _ in range(w)] for _ in range(h)] for h, w in shapes]

    @game
    def play(i=0):
        row, column = together(range(shapes[i][0]), range(shapes[i][1]))
        reward, factor, to = matrices[i][row][column][flip()]
        return reward + factor * play(to) if factor else reward

    return matrices, play()


@pytest.mark.parametrize("seed", seeds(6))
def test_a_discounted_cycle_agrees_with_shapleys_iteration(seed):
    matrices, rules = random_cycle(seed, Fraction(1, 4))
    values = [Fraction(0)] * len(matrices)
    for _ in range(20):
        values = [
            matrix_value([[sum(a + b * values[to] for a, b, to in x) / 2 for x in r] for r in rows])
            for rows in matrices
        ]
        values = [round(value, 15) for value in values]
    best = solve(rules, exact=False)
    assert best.value == pytest.approx(values[0], abs=1e-9) and best.verify()


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(20))
def test_an_undiscounted_cycle_gets_close_bounds(seed):
    with warnings.catch_warnings(action="ignore"):  # some have no optimal strategy
        best = solve(random_cycle(seed, 1)[1], exact=False)
    assert best.bounds[1] - best.bounds[0] < 0.01 and best.verify()
