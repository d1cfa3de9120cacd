"""A fault planted in the exact solver gives a wrong answer, and `verify()` refuses it."""

from fractions import Fraction

import pytest
from sympy import oo

from symgame import SymgameError, choose, evaluate, flip, game, roll, solve
from symgame.algorithms import linear_dense, linear_exact
from symgame.games import pig
from symgame.methods.total import endless, exact, feedback_elimination, strategy_iteration

TINY = Fraction(1, 10**40)


@game
def ruin(cash=2):
    if cash in (0, 5):
        return cash == 5
    return ruin(cash + 1) if flip() else ruin(cash - 1)


@game
def tangle(room=0):
    """Each of 30 rooms leads to every other. Room `n` pays `n` to those who leave from it."""
    door = roll(range(31))
    return room if door == 30 else tangle(door)


@game
def near_tie():
    """The second move is better, by less than floats can see."""
    prize = 1 + TINY * choose([0, 1])
    return prize if flip() else near_tie()


@game
def linger(*, prize, wage=0):
    return prize if choose(["leave", "stay"]) == "leave" else wage + linger()


@pytest.fixture(autouse=True)
def no_shortcut(monkeypatch):
    """Send every cycle to the general solver."""
    monkeypatch.setattr(feedback_elimination.FeedbackElimination, "solve", lambda *_: None)


def assert_refused(solution, why):
    with pytest.raises(SymgameError, match=f"The proof fails: .*{why}"):
        solution.verify()


@pytest.mark.parametrize(
    ("start", "value"),
    [
        (ruin(), Fraction(2, 5)),
        (tangle(), Fraction(435, 31)),
        (near_tie(), 1 + TINY),
        (linger(prize=-1), 0),
        (linger(prize=1, wage=1), oo),
    ],
)
def test_without_a_fault_these_games_verify(start, value):
    best = solve(start)
    assert best.value == value and best.verify()


def test_weights_that_are_not_added_up(monkeypatch):
    monkeypatch.setattr(linear_exact, "_merged", lambda weights: {to: w for w, to in weights[:1]})
    wrong = solve(ruin())
    assert wrong.value != Fraction(2, 5)
    assert_refused(wrong, "is not worth what follows")


def test_a_dense_solution_that_is_off_in_its_last_digit(monkeypatch):
    def by_flint(matrix, right, solve=linear_dense._by_flint):
        numerators, denominator = solve(matrix, right)
        return [x * 10**30 + 1 for x in numerators], denominator * 10**30

    monkeypatch.setattr(linear_dense, "_by_flint", by_flint)
    wrong = solve(tangle())
    assert 0 < abs(wrong.value - Fraction(435, 31)) < 1e-20
    assert_refused(wrong, "is not worth what follows")


def test_strategy_iteration_that_stops_at_once(monkeypatch):
    monkeypatch.setattr(strategy_iteration, "switch", lambda *_: False)
    wrong = solve(near_tie())
    assert wrong.value == 1
    assert_refused(wrong, "is not worth what follows")


def test_a_gain_from_stalling_that_is_missed(monkeypatch):
    def unguided(arena, guess, cautious):  # floats would guess the right move
        return strategy_iteration.solve_finite(arena, [0] * len(arena), cautious)

    monkeypatch.setattr(endless, "solve_finite", unguided)
    assert solve(linger(prize=-1)).value == 0
    monkeypatch.setattr(strategy_iteration, "_stall", lambda *_: False)
    wrong = solve(linger(prize=-1))
    assert wrong.value == -1
    assert_refused(wrong, "can be stalled for ever")


def test_a_strategy_that_may_stall(monkeypatch):
    monkeypatch.setattr(endless, "_progressing", lambda *_: {})
    wrong = solve(linger(prize=1))
    (decision,) = wrong.decisions()
    assert "stay" in wrong.strategy(decision)
    assert evaluate(linger(prize=1), lambda _: "stay").value == 0 != wrong.value
    assert_refused(wrong, "can be stalled for ever")


def test_an_infinity_that_is_not_earned(monkeypatch):
    def infinite_for(arena, player, gains):
        return ({node: [0] for node in range(len(arena))} if player > 0 else {}), {}

    @game
    def drain():
        return drain() - 1

    monkeypatch.setattr(endless, "infinite_for", infinite_for)
    wrong = solve(drain())
    assert wrong.value == oo
    assert_refused(wrong, "lies on a loop that may not gain")


def test_a_value_that_is_spoilt_when_it_is_kept(monkeypatch):
    def settle(self, nodes, flags, original=exact.ExactValues._compute_cycle):
        original(self, nodes, flags)
        self.known[0] += TINY

    monkeypatch.setattr(exact.ExactValues, "_compute_cycle", settle)
    wrong = solve(pig(goal=2))
    assert wrong.value == Fraction(6, 7) + TINY
    assert_refused(wrong, "is not worth what follows")


def test_a_tied_move_that_is_left_out(monkeypatch):
    original = exact.ExactValues.best
    monkeypatch.setattr(exact.ExactValues, "best", lambda *args: original(*args)[:1])
    wrong = solve(linger(prize=0))
    assert wrong.best(linger()) == ("leave",)
    assert_refused(wrong, "has other best moves")
