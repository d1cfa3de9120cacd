"""Positions, settings, results and endless play."""

import pickle
from decimal import Decimal
from fractions import Fraction

import cloudpickle
import gmpy2
import numpy as np
import pytest
import sympy
from sympy import Rational, oo

from symgame import (
    MIN,
    EndlessPlayError,
    RulesError,
    choose,
    die,
    evaluate,
    flip,
    game,
    roll,
    solve,
    uniform,
)
from symgame.games import coins, pig


@game
def echo(x):
    return x


def test_a_position_is_an_immutable_call():
    position = pig(1, pot=3)
    assert position == pig(1, 0, 3) and hash(position) == hash(pig(me=1.0, pot=np.int8(3)))
    assert repr(position) == "pig(me=1, you=0, pot=3)"
    assert dir(position) == ["goal", "me", "pot", "you"]
    assert position != (1, 0, 3) and position != 1
    with pytest.raises(AttributeError):
        position.pot = 4
    with pytest.raises(TypeError, match="unexpected keyword argument 'colour'"):
        pig(colour=1)


def test_positions_survive_pickling():
    @game
    def local(n=2, *, prize=5):
        return local(n - 1) if n else prize

    assert pickle.loads(pickle.dumps(1 - pig(3))) == 1 - pig(3)
    assert solve(pickle.loads(cloudpickle.dumps(local(prize=7)))).value == 7


HALVES = [0.5, Decimal("0.5"), np.float32(0.5), gmpy2.mpq(1, 2), Rational(1, 2), sympy.Float(0.5)]


@pytest.mark.parametrize("half", HALVES)
def test_equal_numbers_are_one_key(half):
    assert {echo((1, (half,))), echo((1, (Fraction(1, 2),)))} == {echo((1.0, (0.5,)))}
    assert isinstance(echo(half).x, Fraction) and type(echo(2 * half).x) is int
    assert solve(half - half * echo(half) / half + half).value == Rational(1, 2)
    assert die([half, Fraction(1, 2), 3])[0.5] == Rational(2, 3)


def test_booleans_stay_booleans():
    @game
    def kinds():
        return [type(x) for x in (choose([1]), choose([True]), roll([sympy.true]), flip())] == [
            int,
            *[bool] * 3,
        ]

    assert solve(kinds()).value == 1 and echo(np.True_).x is True


def test_booleans_stay_booleans_inside_tuples():
    @game
    def kinds():
        return (choose([(1,)])[0] is not True) + (choose([(True,)])[0] is True)

    assert solve(kinds()).value == 2


def test_an_omitted_setting_stays_open():
    assert pig() != pig(goal=100) and pig().goal == 100
    with pytest.raises(RulesError, match="needs its setting goal"):
        solve(coins(3))


def test_settings_come_from_the_caller_then_the_start_then_the_default():
    @game
    def first(*, a=1, b=2):
        return second(a=5)

    @game
    def second(*, a):
        return third()

    @game
    def third(*, a=0, b=0, c=3):
        return 100 * a + 10 * b + c

    best = solve(first(b=4))
    assert best.value == 543 and best[third()] == 143 and best[third(c=9)] == 149


def test_calls_in_a_strategy_are_filled_and_a_nested_solve_inherits_nothing():
    @game
    def inner(*, size=1):
        return size

    @game
    def outer(*, size=7):
        return choose([0, 10]) + solve(inner()).value

    assert evaluate(outer(size=3), lambda d: 10 if d.state == outer() else 0).value == 11


def test_an_expression_is_a_game():
    assert solve(1 - pig(goal=2)).value == Rational(1, 7)
    assert solve(3 * (pig(goal=2) - 1) / 2).value == Rational(-3, 14)
    assert solve(5 + 0 * echo(oo)).value == 5
    assert repr(0.5 - 2 * echo(1)) == "1/2 - 2 * echo(x=1)"


def test_outcomes_of_probability_0_are_never_run():
    @game
    def safe():
        return Fraction(1, roll({0: 0, 2: 1})) if flip(1) else None

    assert solve(safe()).value == Rational(1, 2)


def test_sets_are_sorted_and_repeated_options_merged():
    @game
    def pick():
        return len(choose({"bb", "a", "c"})) + choose([2, 1, 2.0])

    assert [d.options for d in solve(pick()).decisions()[:2]] == [("a", "bb", "c"), (2, 1)]


def test_a_bare_except_in_the_rules_changes_nothing():
    @game
    def careless():
        try:
            face = roll(die(6))
        except:  # noqa: E722
            face = None
        return face + roll([0, 1])

    assert solve(careless()).value == 4


def test_unreadable_floats_are_refused_only_in_exact_mode():
    @game
    def noisy(*, p=0.5):
        return flip(p)

    noise = 0.1234567890123456
    for start in (noisy(p=noise), echo((noise,)), noise * echo(1), noise + echo(1)):
        with pytest.raises(RulesError, match=r"0\.1234567890123456(.|\n)*Fraction"):
            solve(start)
    assert solve(noisy(p=noise), exact=False).value == pytest.approx(noise)


def test_endless_play_is_worth_what_it_collects():
    @game
    def loop(n=0, *, gain):
        return 5 + loop(1) if n == 0 else gain + loop(1)

    assert [solve(loop(gain=gain)).value for gain in (-1, 0, 1)] == [-oo, 5, oo]


def test_endless_sets_the_worth_of_a_draw():
    def passing():
        return 0.25 if choose(["pass", "resign"]) == "resign" else 1 - rules()

    rules = game(endless=1 / 2)(passing)
    assert solve(rules()).value == Rational(1, 2)
    rules = game(passing)
    with pytest.raises(EndlessPlayError, match=r"The loop: passing\(\) -> passing\(\)"):
        solve(rules())


def test_a_total_that_swings_is_refused():
    @game
    def fair_bets():
        return roll([-1, 1]) + fair_bets()

    with pytest.raises(EndlessPlayError, match="swing"):
        solve(fair_bets())


def test_with_one_chooser_the_drift_decides():
    @game
    def bets(*, win):
        return 0 if choose(["bet", "leave"]) == "leave" else roll([-1, win]) + bets()

    assert solve(bets(win=1.001)).value == oo
    assert solve(bets(win=0.999)).value == 0
    assert evaluate(bets(win=1), uniform).value == 0


def test_two_choosers_who_can_circle_with_both_signs_are_refused():
    @game
    def haggle():
        if choose(["go on", "stop"]) == "stop" or choose(["go on", "stop"], by=MIN) == "stop":
            return 0
        return roll([3, -1]) + haggle()

    for exact in (True, False):
        with pytest.raises(EndlessPlayError, match="two players"):
            solve(haggle(), exact=exact)


def test_a_roll_between_the_infinities_matters_only_if_it_is_played():
    @game
    def wager():
        return roll([oo, -oo]) if choose(["dare", "decline"]) == "dare" else 1

    assert evaluate(wager(), lambda d: "decline").value == 1
    with pytest.raises(EndlessPlayError, match="both oo and -oo"):
        evaluate(wager(), uniform)


def test_a_factor_above_1_is_allowed_only_outside_loops():
    @game
    def doubling():
        return 2 * doubling() if choose([0, 1]) and flip(0.1) else 1

    assert solve(2 * echo(3)).value == 6
    for exact in (True, False):
        with pytest.raises(RulesError, match="only outside loops"):
            solve(doubling(), exact=exact)
