"""The textbook iterations, against published values and sweeps by hand."""

from fractions import Fraction
from itertools import islice

import problems
import pytest
import sympy
from random_games import random_game

from symgame import (
    RulesError,
    StrategyError,
    SymbolicError,
    SymgameError,
    TooLargeError,
    choose,
    evaluate,
    flip,
    game,
    solve,
    uniform,
    with_horizon,
)
from symgame.games import pig
from symgame.textbook import policy_evaluation, policy_iteration, value_iteration


def by_component(game, **options):
    return value_iteration(game, by_component=True, **options)


each_method = pytest.mark.parametrize("method", [value_iteration, by_component, policy_iteration])


def test_sweeps_are_in_place_and_stop_at_the_first_small_change():
    values, expected = [Fraction(0)] * 3, []
    while not expected or expected[-1][1] >= Fraction(1, 10):
        before = list(values)
        for age in range(3):
            waiting = 4 * (age == 2) + Fraction(9, 100) * (values[0] + 9 * values[min(age + 1, 2)])
            values[age] = max(waiting, age + Fraction(9, 10) * values[0])
        expected.append(
            (list(values), max(abs(a - b) for a, b in zip(values, before, strict=True)))
        )
    found = list(value_iteration(problems.forest(), tolerance=0.1))
    assert [(list(i.values.values()), i.change) for i in found] == expected


def test_the_random_walk_on_sutton_and_bartos_grid():
    *_, last = policy_evaluation(problems.endless_grid(), uniform, exact=False)
    row = [last.values[problems.endless_grid(3, column)] for column in range(4)]
    assert row == pytest.approx([-22, -20, -14, 0]) and last.strategy is uniform


@each_method
@pytest.mark.parametrize(
    ("start", "value"),
    [
        (problems.forest(), Fraction(6561, 250)),
        (problems.endless_grid(), -2),
        (problems.frozen_lake(), Fraction(14, 17)),
        (problems.piglet(), Fraction(4, 7)),
        (1 - pig(goal=10), Fraction(3185, 10961)),
        (with_horizon(problems.endless_grid(), 1), -1),
    ],
)
def test_each_method_comes_near_the_published_value(method, start, value):
    *_, last = method(start, exact=False)
    assert last.values[start] == pytest.approx(float(value), abs=1e-6) and last.change < 1e-9
    assert float(evaluate(start, last.strategy).value) == pytest.approx(float(value), abs=1e-6)


@each_method
def test_hand_built_games_for_two_agree_with_solve(method):
    for seed in range(10):
        graph = random_game(seed, "mixed")
        for *_, data in graph.edges(data=True):
            data["factor"] = Fraction(1, 2)
        *_, last = method(graph, exact=False)
        best = solve(graph)
        assert dict(last.values) == pytest.approx({n: float(best[n]) for n in graph}, abs=1e-7)


def test_by_component_finishes_the_end_of_the_game_first():
    iterates = list(by_component(problems.red_and_black(2, 2)))
    start = problems.red_and_black(2, 2)
    assert {i.values[start] for i in iterates[:-2]} == {0}
    assert iterates[-1].values[start] == Fraction(2, 3)


def test_value_iteration_stops_far_from_the_truth_on_the_two_ladders():
    *_, last = value_iteration(problems.two_ladders(), tolerance=1e-6, exact=False)
    assert last.change < 1e-6 and abs(last.values[problems.two_ladders()] - 0.7) > 0.15


def test_a_strategy_that_tells_the_players_apart():
    def rule(decision):
        return decision.options[decision.player]

    *_, last = policy_evaluation(pig(goal=6), rule, exact=False)
    assert last.values[pig()] == pytest.approx(float(evaluate(pig(goal=6), rule).value))


def test_a_position_that_both_seats_face_is_valued_as_if_it_were_the_start():
    @game
    def lap(n=0, *, last=2):
        if n == last:
            return choose([1, 5])
        return 1 - lap(last) if n == 0 and flip() else lap(n + 1)

    *_, found = policy_evaluation(lap(), lambda decision: decision.options[decision.player])
    assert found.values[lap(2)] == found.values[lap(2, last=2)] == 1
    assert found.values[1 - lap(2)] == 1 - 5


def test_an_iteration_that_never_settles_says_so():
    going = policy_evaluation(problems.endless_grid(), lambda d: "up", max_sweeps=20)
    assert [iterate.change for iterate in islice(going, 20)] == [1] * 20
    with pytest.raises(TooLargeError, match="max_sweeps=20"):
        next(going)


@each_method
def test_a_payoff_too_large_for_a_float_is_not_passed_over(method):
    @game
    def prize():
        return choose([1, 10**400])

    with pytest.raises(SymgameError, match="too large for a float"):
        list(method(prize(), exact=False))


def test_bad_input_is_refused_at_the_call():
    with pytest.raises(RulesError, match="above 0"):
        value_iteration(problems.forest(), tolerance=0)
    with pytest.raises(SymbolicError):
        policy_iteration(problems.tennis_game(p=sympy.Symbol("p")))
    with pytest.raises(StrategyError, match="sum"):
        policy_evaluation(problems.forest(), lambda d: {"cut": 0.5})
    with pytest.raises(KeyError):
        next(value_iteration(problems.forest())).values[problems.forest(9)]
