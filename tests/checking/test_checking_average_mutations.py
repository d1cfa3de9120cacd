"""A fault planted in the solver of long-run averages, or in its answer, fails the proof."""

import dataclasses
from fractions import Fraction

import pytest
from sympy import Symbol

from symgame import MIN, SymgameError, choose, evaluate, flip, game, solve, uniform
from symgame.methods.average import multichain
from symgame.methods.average import solver as average
from symgame.methods.average.multichain import BIAS, DELAY, GAIN, PolicyIteration


@game
def job(pay, *, steady=Fraction(1, 3)):
    return pay + job(pay if flip(steady) else 4 - pay)


@game
def career(*, steady=Fraction(1, 3)):
    move = choose(["retire", "plain", "dither", "bonus"])
    if move == "dither":
        return 2 + career()
    return 1000 if move == "retire" else 5 * (move == "bonus") + job(1)


def fails(solution):
    with pytest.raises(SymgameError, match="The proof fails"):
        solution.verify()


@pytest.mark.parametrize("level", [GAIN, BIAS, DELAY])
@pytest.mark.parametrize("symbolic", [False, True])
def test_any_one_wrong_term_is_caught(level, symbolic):
    if symbolic:
        solution = evaluate(career(steady=Symbol("p")), uniform, average=True)
    else:
        solution = solve(career(), average=True)
    term = solution._answers.main.terms[level]
    for node, right in enumerate(term):
        assert solution.verify()
        term[node] = right + 1
        fails(solution)
        term[node] = right


@pytest.mark.parametrize("last", [-1, GAIN, BIAS])
def test_iteration_that_stops_early_is_caught(monkeypatch, last):
    @game
    def debt():
        move = choose(["drain", "pay twice", "pay", "dither"])
        return {"drain": -1 + debt(), "pay twice": -2, "pay": -1, "dither": debt()}[move]

    assert solve(debt(), average=True).best(debt()) == ("dither",)
    switch = PolicyIteration._switch
    monkeypatch.setattr(
        PolicyIteration, "_switch", lambda self, policy, k: k <= last and switch(self, policy, k)
    )
    fails(solve(debt(), average=True))


def test_counting_nodes_for_steps_is_caught(monkeypatch):
    monkeypatch.setattr(average, "step_flags", lambda game, _: (game.kind != 2).tolist())

    @game
    def toss():
        return flip() + flip() + toss()

    fails(solve(toss(), average=True))


def test_wrong_stationary_shares_are_caught(monkeypatch):
    right = multichain.stationary
    monkeypatch.setattr(multichain, "stationary", lambda *x: [2 * (y := right(*x))[0], *y[1:]])
    fails(solve(job(1), average=True))


@pytest.mark.parametrize(
    "change",
    [
        {"best": lambda _: [3]},
        {"best": lambda _: [1, 2, 3]},
        {"policy": lambda _: {2: 1}},  # a best move, but it puts the bonus off for ever
        {"policy": lambda _: {3: Fraction(1, 2)}},
        {"value": lambda _: 2},
    ],
)
def test_a_wrong_column_is_caught(change):
    solution = solve(career(), average=True)
    assert solution.best(career()) == ("dither", "bonus") and solution.verify()
    solution._answers.main = dataclasses.replace(solution._answers.main, **change)
    fails(solution)


@game
def shrinking():
    return 1 + shrinking() / 2


@game
def contested():
    return choose([1, 2]) + choose([1, 2], by=MIN) + contested()


@pytest.mark.parametrize("rules", [shrinking, contested])
def test_a_game_that_the_solver_should_have_refused_is_caught(monkeypatch, rules):
    monkeypatch.setattr(average, "_refuse_factors", lambda _: None)
    monkeypatch.setattr(average, "_refuse_two_choosers", lambda _: None)
    fails(solve(rules(), average=True))
