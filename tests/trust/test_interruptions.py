"""Solves that overlap, nest or are interrupted still give the right answers."""

import gc
import itertools
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import problems
import pytest
from sympy import Rational, Symbol

from symgame import RulesError, choose, die, evaluate, flip, game, load, roll, save, solve
from symgame.games import pig

PIG_TO_10 = Rational(7776, 10961)
p = Symbol("p")


@pytest.fixture
def eager_switching():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def at_once(*works):
    barrier = threading.Barrier(len(works))

    def run(work):
        barrier.wait()
        return work()

    with ThreadPoolExecutor(len(works)) as pool:
        return list(pool.map(run, works))


def test_threads_solve_different_games_at_once(eager_switching):
    found = at_once(
        lambda: solve(pig(goal=10)).value,
        lambda: solve(pig(goal=10)).value,
        lambda: solve(problems.frozen_lake()).value,
        lambda: evaluate(pig(goal=3), lambda decision: "roll").value,
        lambda: solve(problems.two_states(discount=p), over=(p, 0, 0.99)).regions[0].high,
    )
    assert found == [PIG_TO_10, PIG_TO_10, Rational(14, 17), Rational(36, 43), Rational(10, 11)]
    assert gc.isenabled()


def test_threads_share_one_solution(eager_switching, tmp_path):
    best = solve(pig(goal=3))

    def through_a_file():
        save(best, tmp_path / "file")
        return load(tmp_path / "file").value

    found = at_once(
        *[lambda: best[pig(goal=10)]] * 2,
        *[through_a_file] * 2,
        lambda: evaluate(pig(goal=10), best.strategy).value,
        best.verify,
    )
    assert found == [PIG_TO_10, PIG_TO_10, Rational(36, 43), Rational(36, 43), PIG_TO_10, True]


def test_a_solve_inside_rules_inherits_nothing():
    @game
    def race(*, goal=2):
        return 1 if roll(die(6)) >= goal else 0

    @game
    def side_bet(*, goal):
        stake = roll([1, 3])
        chance = solve(race()).value  # with its own goal of 2
        return stake * chance if flip() else race()

    assert solve(side_bet(goal=6)).value == (2 * Rational(5, 6) + Rational(1, 6)) / 2


def test_a_solve_inside_a_strategy():
    def think(decision):
        return solve(decision.state).best(decision.state)[0]

    # Rolling on wins a turn with chance w = 1/2 + 1/3 * 5/6, and v = w + (1 - w)(1 - v).
    assert evaluate(pig(goal=4), think).value == Rational(9, 11)


def test_a_failed_solve_inside_rules_leaves_the_outer_one_sound():
    @game
    def broken():
        roll(die(2))

    @game
    def outer():
        first = choose([1, 2])
        with pytest.raises(RulesError):
            solve(broken())
        return first + roll(die(6))

    assert solve(outer()).value == Rational(11, 2)


def interrupted(work, after):
    """Run `work`, with Ctrl-C at one of its calls into symgame; tell whether it got that far."""
    calls = itertools.count()

    def trace(frame, event, argument):
        if "symgame" in frame.f_code.co_filename and next(calls) == after:
            raise KeyboardInterrupt

    before, dropped = (sys.gettrace(), sys.unraisablehook), []
    # Python itself drops a Ctrl-C that lands in a finalizer, such as the closing of a generator.
    sys.unraisablehook = lambda unraisable: dropped.append(unraisable.exc_type)
    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before[0])
        sys.unraisablehook = before[1]
    is_sent = next(calls) > after
    assert dropped == [KeyboardInterrupt] * is_sent, "symgame swallowed the Ctrl-C"
    return is_sent


def moments(growth):
    after = 0
    while True:
        yield after
        after = int(after * growth) + 1


GROWTH = [1.6, pytest.param(1.03, marks=pytest.mark.slow)]


@pytest.mark.parametrize("growth", GROWTH)
def test_a_solve_after_ctrl_c_at_any_moment(growth):
    for after in moments(growth):
        if not interrupted(lambda: solve(pig(goal=3)).verify(), after):
            break
        with pytest.raises(RulesError, match="outside a game"):
            roll(die(6))
        assert solve(pig(goal=3)).value == Rational(36, 43)
    assert after > 500


@pytest.mark.parametrize("growth", GROWTH)
def test_a_solution_survives_ctrl_c_in_a_look_up_a_proof_or_a_save(growth, tmp_path):
    right = solve(pig(goal=5)).table()
    save(solve(pig(goal=5)), tmp_path / "file")
    whole = (tmp_path / "file").read_text()
    for after in moments(growth):
        best = solve(pig(goal=5))
        works = (best.table, best.verify, lambda: save(best, tmp_path / "file"))  # noqa: B023
        works += (lambda: best[pig(goal=3)],)  # noqa: B023
        if not any([interrupted(work, after) for work in works]):  # noqa: C419
            break
        assert best[pig(goal=3)] == Rational(36, 43)
        assert best.table() == right and best.verify()
        assert (tmp_path / "file").read_text() == whole
    assert after > 500


@pytest.mark.skipif(sys.platform == "win32", reason="a process cannot signal itself so")
def test_a_real_ctrl_c():
    @game
    def count(n=0):
        if n == 500:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(5)
        return count(n + 1) if flip() else n

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            solve(count())
    finally:
        signal.signal(signal.SIGINT, before)
    assert gc.isenabled()
    assert solve(pig(goal=10)).value == PIG_TO_10
