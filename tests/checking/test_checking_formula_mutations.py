"""A fault planted in the symbolic solver gives a wrong answer, and `verify()` refuses it."""

from dataclasses import replace

import pytest
import sympy
from sympy import Rational, oo, sqrt

from symgame import MIN, SymbolicError, SymgameError, choose, evaluate, flip, game, solve, solving
from symgame.methods.formulas import assumed, rational_functions
from symgame.methods.ranges import algebraic, line, parametric, piecewise, plans, support
from symgame.methods.ranges import answers as regions
from symgame.methods.total import symbolic

p = sympy.Symbol("p")
a, b = sympy.symbols("a b", positive=True)
UNIT = (p, 0, 1)
THIRD, HALF = Rational(1, 3), Rational(1, 2)


@game
def pick(*, prizes):
    return prizes[choose(range(len(prizes)))]


@game
def wait(*, chance, cost=0):
    """Worth 1 if the chance ever comes, less a cost for each try that fails."""
    return 1 if flip(chance) else wait() - cost


@game
def later(stage=0, *, prizes):
    """The choice comes after a roll, so it is not the start's."""
    if stage == 0:
        return later(1) if flip() else 0
    return pick(prizes=prizes)


def wrap(monkeypatch, owner, name, change):
    """Pass what a function returns through `change`."""
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **kw: change(original(*args, **kw)))


def assert_refused(solution, why=""):
    with pytest.raises(SymgameError, match=f"The proof fails: .*{why}"):
        solution.verify()


# One formula


def test_a_move_that_is_never_compared(monkeypatch):
    monkeypatch.setattr(symbolic, "_is_best", lambda *_: True)
    wrong = solve(pick(prizes=(p, 1 - p)))
    assert wrong.value == p
    assert_refused(wrong, "rests on the sign of")


def test_a_wrong_sign_from_the_assumptions(monkeypatch):
    wrap(monkeypatch, assumed.AssumedField, "sign", lambda sign: -sign)
    wrong = solve(pick(prizes=(a, a + b)))
    assert wrong.value == a
    assert_refused(wrong, "is not worth what follows")


def test_constants_that_are_taken_to_be_equal(monkeypatch):
    monkeypatch.setattr(assumed.AssumedField, "vanishes", lambda _, x: len(x.top) > 1)
    wrong = solve(pick(prizes=(sqrt(2), sqrt(3))))
    assert wrong.value == sqrt(2)
    assert_refused(wrong, "is not worth what follows")


def test_wrong_arithmetic_on_formulas(monkeypatch):
    monkeypatch.setattr(rational_functions.Formula, "__pow__", lambda self, n: self)
    wrong = solve(pick(prizes=(a**2,)))
    assert wrong.value == a
    assert_refused(wrong)


def test_a_formula_that_is_shown_wrongly(monkeypatch):
    wrap(monkeypatch, rational_functions.Field, "expand", lambda shown: shown.subs(p, 1 - p))
    wrong = solve(wait(chance=p, cost=1))
    assert wrong.value.subs(p, THIRD) == HALF  # 1 - (1 - p) / p is -1
    assert_refused(wrong, "is shown with another value")


def test_a_move_that_is_shown_without_its_reward(monkeypatch):
    @game
    def fee():
        return pick(prizes=(a,)) - b if choose(["pay", "take"]) == "pay" else a

    monkeypatch.setattr(symbolic, "apply_affine", lambda reward, factor, value: factor * value)
    wrong = solve(fee())
    assert (wrong.value, wrong.moves(fee())["pay"]) == (a, a)
    assert_refused(wrong, "is shown with another value")


cost = sympy.Symbol("cost", nonnegative=True)


@game
def dawdle(*, fine):
    """If the cost is 0, then playing for ever is free."""
    return fine if choose(["pay", "wait"], by=MIN) == "pay" else cost + dawdle()


def test_a_tie_at_the_edge_of_an_assumption_is_refused_only_if_it_matters():
    with pytest.raises(SymbolicError, match="endless play"):
        solve(dawdle(fine=1))
    best = solve(dawdle(fine=-1))
    assert best.value == -1 and best.verify()


def test_a_tie_at_the_edge_of_an_assumption_that_is_overlooked(monkeypatch):
    monkeypatch.setattr(symbolic, "_endless_play_may_change", lambda *_: False)
    wrong = solve(dawdle(fine=1))
    assert wrong.value == 1
    assert_refused(wrong, "can be stalled where moves come to tie")


def test_an_infinity_from_a_gain_that_may_be_0(monkeypatch):
    monkeypatch.setattr(symbolic, "_endless_play_may_change", lambda *_: False)
    wrong = solve(wait(chance=0, cost=cost))
    assert wrong.value == -oo
    assert_refused(wrong, "a gain that may be 0")


# Over a range


@pytest.fixture
def blind_horizon(monkeypatch):
    def next_breakpoint(self, limit):
        return limit if self.cut.above else line.Cut(self.cut.point, True)

    monkeypatch.setattr(line.LineField, "next_breakpoint", next_breakpoint)


@pytest.fixture(autouse=True)
def only_the_checker(monkeypatch):
    """`solve` itself tries the ends of a range, which would catch some planted faults first."""
    monkeypatch.setattr(solving, "check_ends", lambda *_: None)


def test_roots_that_are_ignored(blind_horizon):
    wrong = solve(pick(prizes=(p, THIRD)), over=UNIT)
    assert wrong.value.subs(p, HALF) == THIRD
    assert_refused(wrong)


@pytest.mark.parametrize("centre", [Rational(1, 7), sqrt(2) / 2])
def test_a_missed_region_too_narrow_to_sample(blind_horizon, centre):
    bump = Rational(1, 10**60) - (p**2 - centre**2) ** 2
    wrong = solve(pick(prizes=(0, bump)), over=UNIT)
    assert bump.subs(p, centre) > 0 == wrong.value.subs(p, centre)
    assert_refused(wrong)


def test_a_missed_tie_at_one_irrational_point(blind_horizon):
    wrong = solve(pick(prizes=(0, -((2 * p**2 - 1) ** 2))), over=UNIT)
    assert [moves.best for moves in wrong._answers.whole.pieces.moves[0].items] == [(0,)]
    assert_refused(wrong, "has other best moves")


def test_irrational_roots_that_are_not_isolated(monkeypatch):
    monkeypatch.setattr(algebraic, "_isolate", lambda *_: iter(()))
    wrong = solve(pick(prizes=(HALF, p**3)), over=UNIT)
    assert wrong.value.subs(p, 1) == HALF
    assert_refused(wrong)


def test_a_wrong_sign_on_the_line(monkeypatch):
    wrap(monkeypatch, line.Cut, "sign", lambda sign: -sign)
    wrong = solve(pick(prizes=(p, THIRD)), over=UNIT)
    assert wrong.value.subs(p, 1) == THIRD
    assert_refused(wrong, "is not worth what follows")


def test_a_jump_at_one_point_that_is_smoothed_over(monkeypatch):
    monkeypatch.setattr(line, "agree", lambda *_: True)
    wrong = solve(wait(chance=(2 * p**2 - 1) ** 2), over=UNIT)
    assert wrong.value.subs(p, sqrt(2) / 2) == 1  # the chance never comes there
    assert_refused(wrong, "can be stalled")


def test_a_pole_that_is_left_inside_a_piece(monkeypatch):
    monkeypatch.setattr(line, "agree", lambda *_: True)
    wrong = solve(wait(chance=p, cost=1), over=UNIT)
    assert wrong.value.subs(p, 0) is sympy.zoo
    assert_refused(wrong, "divides by 0")


def test_a_negative_chance_that_is_let_through(monkeypatch):
    monkeypatch.setattr(support.SupportInterval, "_fault", lambda *_: None)

    @game
    def bet():
        return 1 if flip(p) else 0

    wrong = solve(bet(), over=(p, 0, 2))
    assert wrong.value.subs(p, 2) == 2
    assert_refused(wrong, "has a negative chance")


def test_a_wrong_best_move(monkeypatch):
    swapped = parametric.Moves((1,), (1,))
    wrap(
        monkeypatch,
        parametric._IntervalSweep,
        "_moves",
        lambda moves: dict.fromkeys(moves, swapped),
    )
    wrong = solve(pick(prizes=(2, p)), over=UNIT)
    assert wrong.regions[0].best(pick()) == (1,)
    assert_refused(wrong, "has other best moves")


def test_a_break_that_is_shown_as_another_root(monkeypatch):
    monkeypatch.setattr(algebraic.AlgebraicNumber, "index", 0)
    wrong = solve(pick(prizes=(0, p**3 - 4 * p + 1)), over=UNIT)
    assert wrong.regions[0].high < 0
    assert_refused(wrong)


def test_a_condition_that_is_shown_wrongly(monkeypatch):
    wrap(monkeypatch, piecewise.PiecewiseValues, "_condition", lambda x: x.subs(THIRD, HALF))
    wrong = solve(pick(prizes=(p, THIRD)), over=UNIT)
    assert wrong.value.subs(p, Rational(2, 5)) == THIRD
    assert_refused(wrong, "has pieces that are not of the proved values")


# Regions


def test_regions_that_are_merged(monkeypatch):
    monkeypatch.setattr(plans._Planner, "extent", lambda self, *_: self.supports[-1].end)
    wrong = solve(pick(prizes=(p, THIRD)), over=UNIT)
    assert [region.value for region in wrong.regions] == [THIRD]
    assert_refused(wrong, "has regions that are not of the proved values")


def test_a_region_that_is_dropped(monkeypatch):
    wrap(monkeypatch, regions, "plans_of", lambda found: found[1:])
    wrong = solve(wait(chance=p), over=UNIT)
    assert [0 in region.interval for region in wrong.regions] == [False]
    assert_refused(wrong, "do not cover the range")


def test_an_end_that_is_given_to_both_regions(monkeypatch):
    wrap(monkeypatch, regions, "Region", lambda region: replace(region, includes_low=True))
    wrong = solve(wait(chance=p), over=UNIT)
    assert [region.value for region in wrong.regions if 0 in region.interval] == [0, 1]
    assert_refused(wrong, "do not cover the range")


def test_a_wrong_value_in_a_region_of_one_point(monkeypatch):
    def spoil(region):
        return replace(region, value=HALF) if region.low == region.high else region

    wrap(monkeypatch, regions, "Region", spoil)
    wrong = solve(wait(chance=(2 * p**2 - 1) ** 2), over=UNIT)
    assert [region.value for region in wrong.regions] == [1, HALF, 1]
    assert_refused(wrong, "has regions that are not of the proved values")


def test_a_region_with_its_neighbours_strategy(monkeypatch):
    wrap(monkeypatch, regions, "plans_of", lambda x: [y._replace(moves=x[0].moves) for y in x])
    wrong = solve(later(prizes=(p, THIRD)), over=UNIT)
    last = wrong.regions[-1]
    assert (last.value, evaluate(later(prizes=(p, THIRD)), last.strategy).value) == (
        p / 2,
        THIRD / 2,
    )
    assert_refused(wrong, "is misplayed by one of the regions")


def test_best_moves_that_hold_in_only_part_of_a_region(monkeypatch):
    monkeypatch.setattr(regions, "_shared", lambda sets: tuple(sorted(set().union(*sets))))
    wrong = solve(pick(prizes=(p, THIRD)), over=UNIT)
    assert wrong.regions[0].best(pick()) == (0, 1)
    assert_refused(wrong, "has other best moves in one of the regions")
