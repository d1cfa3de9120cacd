"""Published answers. Each test names its source."""

from fractions import Fraction
from functools import cache
from math import comb

import problems
import pytest
from sympy import Rational, oo

from symgame import as_text, choose, evaluate, game, purify, solve, uniform
from symgame.games import coins, pig, solitaire_pig, timed_pig

CHUTES = Rational(
    225837582538403273407117496273279920181931269186581786048583,
    5757472998140039232950575874628786131130999406013041613400,
)

ANSWERS = {
    "red and black, OEIS A108884": (
        problems.red_and_black(),
        Rational(41984711742427, 15997372030584),
    ),
    "shut the box, hectorpefo.github.io": (
        problems.shut_the_box(),
        Rational(956177159, 9795520512),
    ),
    "shut the box with two dice, durangobill.com": (
        problems.shut_the_box(one_die=False),
        Rational(466473281, 6530347008),
    ),
    "paid rerolls": (problems.paid_rerolls(), Rational(1223, 14)),
    "toggle cards, Project Euler 640": (problems.toggle_cards(15, faces=2), Rational(8936, 1575)),
    "frozen lake, OpenAI Gym": (problems.frozen_lake(), Rational(14, 17)),
    "chutes and ladders, Futility Closet": (problems.chutes_and_ladders(), CHUTES),
    "Penney's game": (problems.penney(), Rational(7, 10)),
    "forest, pymdptoolbox": (problems.forest(), Rational(6561, 250)),
    "Piglet, Neller and Presser": (problems.piglet(), Rational(4, 7)),
    "hold at 20, Neller": (problems.hold_at_20(), Rational(492303203, 60466176)),
    "gambler, Sutton and Barto": (problems.gambler(50), Rational(2, 5)),
    "two ladders, Haddad and Monmege": (problems.two_ladders(), Rational(7, 10)),
    "steps on two ladders": (problems.two_ladders(step=1), 1901475900342344102245054808062),
    "grid, Sutton and Barto": (problems.endless_grid(), -2),
}


@pytest.mark.parametrize(("start", "answer"), ANSWERS.values(), ids=ANSWERS)
def test_the_value_is_the_published_one(start, answer):
    best = solve(start)
    assert best.value == answer and isinstance(best.value, Rational)
    assert best.verify()
    assert evaluate(start, purify(best.strategy)).value == answer


@pytest.mark.parametrize(("start", "answer"), ANSWERS.values(), ids=ANSWERS)
def test_float_bounds_are_tight_around_the_published_value(start, answer):
    rough = solve(start, exact=False)
    low, high = rough.bounds
    assert Rational(low) <= answer <= Rational(high) and low <= rough.value <= high
    assert high - low < 1e-10 * abs(answer)


def test_paid_rerolls_keep_87_or_more():
    best = solve(problems.paid_rerolls())
    assert [
        face for face in range(1, 101) if best.best(problems.paid_rerolls(), face) == ("take",)
    ] == list(range(87, 101))


def test_the_forest_at_each_age():
    best = solve(problems.forest())
    assert [250 * best[problems.forest(age)] for age in range(3)] == [6561, 7371, 8371]


def test_the_gambler_may_stall_but_the_strategy_does_not():
    best = solve(problems.gambler(50))
    assert best.best(problems.gambler(51)) == (0, 1, 49)
    (decision,) = (d for d in best.decisions() if d.state.purse == 51)
    assert best.strategy(decision) == {1: Rational(1, 2), 49: Rational(1, 2)}
    assert evaluate(problems.gambler(50), lambda d: best.best(d.state)[0]).value == 0


def test_the_grid_at_random_and_always_up():
    assert evaluate(problems.endless_grid(), uniform).value == -20
    assert evaluate(problems.endless_grid(), lambda d: "up").value == -oo


def test_the_frozen_lake_within_100_moves():
    @game
    def timed(moves, row=0, column=0):
        if (row, column) == (3, 3):
            return 1
        if moves == 0 or (row, column) in {(1, 1), (1, 3), (2, 3), (3, 0)}:
            return 0
        down, right = problems.WAYS[choose(problems.WAYS)]
        way = problems.roll([(down, right), (right, down), (-right, -down)])
        return timed(moves - 1, *problems.walk(row, column, way))

    assert float(solve(timed(100)).value) == pytest.approx(0.7441902878292673, abs=1e-14)


@pytest.mark.slow
def test_twelve_toggle_cards_are_one_tangled_component():
    best = solve(problems.toggle_cards(2**12 - 1, faces=6))
    assert as_text(best.value, "decimal", 6) == "50.317928"
    assert len(str(best.value.q)) == 2341


def test_pig_to_two_is_won_by_the_first_safe_roll():
    # Win now, or bust and change seats: v = 5/6 + (1 - v)/6.
    assert solve(pig(goal=2)).value == Rational(6, 7)


@pytest.mark.slow
def test_pig_to_100():
    best = solve(pig())
    assert as_text(best.value, "decimal", 15).startswith("0.5305927252737")
    assert len(as_text(best.value).partition("/")[2]) == 20855
    assert "20,855 digits" in repr(best)
    assert best.verify()


def test_coins_agrees_with_plain_recursion():
    @cache
    def chance(left, points):
        if points >= 12 or not left:
            return int(points >= 12)
        return max(
            sum(
                comb(n, up)
                * Fraction(1, 3) ** up
                * Fraction(2, 3) ** (n - up)
                * (chance(left, points + up) if 2 * up > n else chance(left - n + up, points))
                for up in range(n + 1)
            )
            for n in range(1, left + 1)
        )

    assert solve(coins(7, goal=12, heads=1 / 3)).value == chance(7, 0)


def test_timed_pig_agrees_with_plain_recursion():
    @cache
    def chance(turns, me, you, pot):
        if not turns or me + pot >= 12:
            return 1 if turns else Fraction(1, 2)
        rolls = sum(chance(turns, me, you, pot + face) for face in range(2, 7))
        rolling = Fraction(1 - chance(turns - 1, you, me, 0) + rolls, 6)
        return max(rolling, 1 - chance(turns - 1, you, me + pot, 0)) if pot else rolling

    assert solve(timed_pig(5, goal=12)).value == chance(5, 0, 0, 0)


def test_solitaire_pig_takes_the_published_number_of_turns():
    # Neller and Presser, Optimal Play of the Dice Game Pig.
    assert as_text(solve(solitaire_pig()).value, "decimal", 3) == "12.545"
