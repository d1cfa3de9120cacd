"""A float value is accurate, or says that it is not."""

import re
import warnings
from fractions import Fraction

import pytest
from random_games import EXAMPLES, FAMILIES, random_game

from symgame import (
    MIN,
    EndlessPlayError,
    SymgameError,
    choose,
    evaluate,
    flip,
    game,
    load,
    roll,
    save,
    solve,
)
from symgame.games import pig
from symgame.methods.total import arithmetic, floats, kernels

pytestmark = pytest.mark.filterwarnings("error")


def assert_accurate(solution, value):
    low, high = solution.bounds
    assert low <= value <= high <= low + 1e-8 * max(1, abs(value))
    assert "only" not in repr(solution) and solution.verify()


@game
def wait(*, leak):
    return 1 if flip(leak) else wait()


@pytest.mark.parametrize("power", range(1, 20))
def test_a_loop_that_is_seldom_left(power):
    assert_accurate(solve(wait(leak=Fraction(1, 10**power)), exact=False), 1)


@game
def walk(k, *, n):
    return 1 + walk(k + roll([-1, 1])) if 0 < k < n else 0


def test_a_long_walk():
    assert_accurate(solve(walk(1500, n=3000), exact=False), 1500**2)


def test_a_chain_of_such_loops_with_choices():
    @game
    def ladder(rung=0):
        if rung == 40:
            return 0
        prize = choose([1, Fraction(1001, 1000)])
        return prize + ladder(rung + 1) if flip(Fraction(1, 10**11)) else ladder(rung)

    rough = solve(ladder(), exact=False)
    assert_accurate(rough, Fraction(4004, 100))
    assert evaluate(ladder(), rough.strategy).value == Fraction(4004, 100)


def test_a_small_bad_loop_in_a_game_too_large_to_solve_again(monkeypatch):
    monkeypatch.setattr(floats, "MAX_PRECISE_EDGES", 0)

    @game
    def lobby():
        return pig(goal=10) if flip(Fraction(1, 10**12)) else lobby()

    assert_accurate(solve(lobby(), exact=False), Fraction(7776, 10961))


@game
def loan(*, size, repaid=False):
    if repaid:
        return roll([0, 0, 1]) - size
    return size + loan(repaid=True) if choose(["borrow", "leave"]) == "borrow" else 0.3


@pytest.mark.parametrize("size", [10**9, 10**20, 10**250])
def test_large_amounts_that_cancel(size):
    rough = solve(loan(size=size), exact=False)
    assert_accurate(rough, Fraction(1, 3))
    assert rough.moves(loan()) == pytest.approx({"borrow": 1 / 3, "leave": 0.3}, abs=1e-9)
    assert rough.best(loan()) == ("borrow",)


def test_a_factor_that_magnifies_a_cycles_rounding():
    start = 10**12 * (pig(goal=10) - Fraction(7776, 10961))
    assert_accurate(solve(start, exact=False), 0)


def test_what_is_too_large_to_mend_warns_and_prints_its_bounds(monkeypatch, tmp_path):
    monkeypatch.setattr(floats, "MAX_PRECISE_FEEDBACK_NODES", 0)
    with pytest.warns(RuntimeWarning, match="cannot give this value accurately") as caught:
        rough = solve(wait(leak=Fraction(1, 10**13)), exact=False)
    assert caught[0].filename == __file__
    low, high = rough.bounds
    assert low <= 1 <= high and f"only to lie from {low!r} to {high!r}" in repr(rough)
    save(rough, tmp_path / "rough.symgame")
    with pytest.warns(RuntimeWarning, match="accurately"):
        load(tmp_path / "rough.symgame")


def test_a_look_up_that_magnifies_the_error_warns():
    rough = solve(pig(goal=10), exact=False)
    with pytest.warns(RuntimeWarning, match="accurately"):
        rough[10**12 * (pig() - Fraction(7776, 10961))]


@pytest.mark.parametrize("family", FAMILIES)
def test_solving_again_precisely_agrees_with_exact_values(family, monkeypatch):
    monkeypatch.setattr(arithmetic, "ACCURACY", 0)
    for seed in range(10 * EXAMPLES):
        start = random_game(seed, family, 7)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                rough = solve(start, exact=False)
            except EndlessPlayError:
                continue
            assert rough.bounds[0] <= solve(start).value <= rough.bounds[1] and rough.verify()


@game
def offer(*, wait_costs=None):
    if choose(["take", "leave"]) == "take":
        return 100
    return 0 if wait_costs is None else offer() - wait_costs


def tampered(start, tmp_path, *changes):
    path = tmp_path / "offer.symgame"
    save(solve(start, exact=False), path)
    assert load(path).verify()
    text = path.read_text()
    for old, new in changes:
        text, count = re.subn(old, new, text, count=1)
        assert count
    path.write_text(text)
    return load(path)


MOVES = r"\[0[,1]*\],\[0[,1]*\]\]"


@pytest.mark.parametrize(
    ("lists", "fault"),
    [
        ("[0,1],[1]", "bounds prove worse"),
        ("[0,1],[0]", "bounds prove worse"),
        ("[0],[1]", "not played by a best move"),
        ("[0],[0,0]", "twice"),
        ("[0,0],[0]", "twice"),
        ("[1],[1]", "bounds prove worse"),
    ],
)
def test_a_file_with_a_worse_strategy_is_refused(lists, fault, tmp_path):
    with pytest.raises(SymgameError, match=fault):
        tampered(offer(), tmp_path, (MOVES, lists + "]")).verify()


@pytest.mark.parametrize("cost", [0, Fraction(1, 10**11)])
def test_a_file_with_a_strategy_that_only_stalls_is_refused(cost, tmp_path):
    widened = r"\[100.0,[^]]*\]", "[100.0,1e-9]"
    loaded = tampered(offer(wait_costs=cost), tmp_path, (MOVES, "[0,1],[1]]"), widened)
    with pytest.raises(SymgameError, match="The proof fails"):
        loaded.verify()


@game
def duel(left=6):
    if not left:
        return 0
    stake = choose([1, 2]) - choose([0, 1], by=MIN)
    return stake + duel(left - 1) if flip(Fraction(stake + 1, 4)) else duel(left)


def wrong_values(sweep):
    def planted(game, parts, state, begin, end):
        changed = sweep(game, parts, state, begin, end)
        state[0][parts[0][begin]] *= 1.001
        return changed

    return planted


def no_errors(sweep):
    def planted(game, parts, state, begin, end):
        sweep(game, parts, state, begin, end)
        state[1][parts[0][begin]] = 0.0
        return 0

    return planted


def all_moves_live(sweep):
    def planted(game, parts, state, begin, end):
        sweep(game, parts, state, begin, end)
        state[-1][game[1][parts[0][end - 1]]] = 1
        return 0

    return planted


@pytest.mark.parametrize(
    ("owner", "name", "plant"),
    [
        (kernels, "sweep_values", wrong_values),
        (kernels, "sweep_errors", no_errors),
        (kernels, "sweep_errors", all_moves_live),
        (floats.FloatValues, "progressing", lambda safe: lambda self, node: [0]),
    ],
)
def test_a_fault_planted_in_the_float_solver_is_caught(owner, name, plant, monkeypatch):
    assert solve(duel(), exact=False).verify()
    monkeypatch.setattr(owner, name, plant(getattr(owner, name)))
    with pytest.raises(SymgameError, match="The proof fails"):
        solve(duel(), exact=False).verify()
