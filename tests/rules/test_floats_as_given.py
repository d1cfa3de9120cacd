"""A float that the user hands in computes exactly, and is still equal to itself."""

import copy
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, oo

from symgame import (
    choose,
    dice,
    die,
    draw,
    evaluate,
    explore,
    flip,
    game,
    load,
    roll,
    save,
    solve,
    sweep,
    with_utility,
)


@game
def doing(x=0, *, it, risk=0.1):
    return it(x, risk)


@pytest.mark.parametrize(
    ("it", "value"),
    [
        (lambda x, risk: roll([0.1, 0.2, 0.3]) == 0.1, Rational(1, 3)),
        (lambda x, risk: roll({0.1: 0.25, 0.7: 0.75}) in (0.1, 0.2), Rational(1, 4)),
        (lambda x, risk: roll(dice(2, [0.1, 0.3])) == (0.1, 0.3), Rational(1, 2)),
        (lambda x, risk: roll(draw([0.1, 0.2, 0.4], 1))[0] in {0.1}, Rational(1, 3)),
        (lambda x, risk: roll(die([0.1, 0.2]) + die([0.1])) == 0.3, Rational(1, 2)),
        (lambda x, risk: roll(2 @ die([0.1, 0.2])) >= 0.4, Rational(1, 4)),
        (lambda x, risk: roll(die(3) * 0.1) <= 0.1, Rational(1, 3)),
        (lambda x, risk: {0.1: 5, 0.2: 7}.get(choose([0.1, 0.2]), 0), 7),
        (lambda x, risk: risk >= 0.1 and risk <= 0.1 and not risk != 0.1, 1),  # noqa: SIM202
        (lambda x, risk: 2 * risk == 0.2 and 1 - risk == 0.9 and risk**2 == 0.01, 1),
        (lambda x, risk: -risk == -0.1 and round(risk / 3, 2) == 0.03 and abs(risk) == 0.1, 1),
        (lambda x, risk: {0.2: 3}[2 * risk] + (f"{risk:.2f}" == "0.10"), 4),
        (lambda x, risk: Fraction(1, 10) in {risk}, 0),
        (lambda x, risk: x == 0.3 and np.float64(0.3) == x, 1),
        (lambda x, risk: roll([Fraction(1, 10), 5]) == 0.1, 0),
    ],
)
@pytest.mark.parametrize("exact", [True, False])
def test_it_compares_as_python_would(it, value, exact):
    best = solve(doing(0.3, it=it), exact=exact)
    assert best.value == (value if exact else pytest.approx(value)) and best.verify()


@given(st.integers(1, 400), st.sampled_from([0.1, 0.01, 0.05, 1 / 3, 0.7]))
def test_a_float_with_rounding_in_it_finds_itself(count, step):
    given = count * step
    rules = doing(given, it=lambda x, risk: x == given and given in {x} and not x < given)
    assert solve(rules).value == 1


def test_ten_steps_still_make_one_and_both_spellings_are_one_position():
    @game
    def walk(at=0.0, *, step=0.1):
        return 0 if at == 1 else 1 + walk(at + step)

    @game
    def fork(x=0):
        return x if x else fork(0.3) if flip() else fork(3 * 0.1)

    assert solve(walk()).value == 10
    assert solve(fork()).visits()[fork(0.3)] == 1
    assert die(3).map(lambda k: 0.3 if k == 1 else 3 * 0.1) == {Fraction(3, 10): 1}


def test_the_users_functions_see_it_too():
    assert die([0.1, 0.2, 0.3]).given(lambda x: x >= 0.2).mean == Rational(1, 4)
    pick = doing(it=lambda x, risk: choose([0.1, 0.2]))
    assert evaluate(pick, lambda d: d.options[d.options[1] == 0.2]).value == Rational(1, 5)
    prize = doing(it=lambda x, risk: roll([0.1, 0.2, 0.3]))
    assert solve(with_utility(prize, lambda total: total >= 0.2)).value == Rational(2, 3)
    assert solve(prize).distribution().map(lambda x: x >= 0.2)[True] == Rational(2, 3)
    swept = sweep(lambda risk: doing(it=lambda x, risk: risk == 0.1, risk=risk), {"risk": [0.1]})
    assert swept["value"] == (1,)


def test_infinity_stays_a_float():
    rules = doing(math.inf, it=lambda x, risk: (x in {math.inf}) + (x > 5) + math.isinf(x))
    assert solve(rules).value == 3
    assert die([1, math.inf])[oo] == Rational(1, 2)


@game
def bet(stake=0):
    return 10 * stake if stake else bet(choose([0.1, 0.3]))


@pytest.mark.parametrize("tenth", [0.1, Fraction(1, 10), Rational(1, 10)])
def test_look_ups_and_files_take_either_spelling(tenth, tmp_path):
    best = evaluate(bet(), lambda _: tenth)
    save(best, tmp_path / "bet.symgame")
    for each in best, load(tmp_path / "bet.symgame"), solve(explore(bet())):
        assert each[bet(tenth)] == 1 and each.moves(bet())[tenth] == 1
    assert best.visits()[bet(tenth)] == best.distribution("end")[bet(tenth)] == 1
    assert best.equations()[bet(tenth)].rhs == 1
    assert die([0.1, 2])[tenth] == die([Fraction(1, 10), 2])[tenth] == Rational(1, 2)


def test_copies_keep_it():
    number = bet(3 * 0.1).stake
    for twin in pickle.loads(pickle.dumps(number)), copy.deepcopy(number):
        assert twin in {3 * 0.1} and twin == Fraction(3, 10)
