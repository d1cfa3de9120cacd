"""Float games that are solved position by position."""

import _thread
import copy
import pickle
import random
import signal
import threading
from fractions import Fraction

import pytest
from by_positions import as_table

from symgame import (
    MIN,
    RulesError,
    SymgameError,
    TooLargeError,
    choose,
    die,
    evaluate,
    explore,
    flip,
    four21,
    game,
    roll,
    solve,
)
from symgame.games import farkle, pig, ur
from symgame.methods.table import answers, numbers
from symgame.runtime import memory

PIG = pig(goal=14)


@pytest.fixture(scope="module")
def table():
    return solve(PIG, exact=False)


@pytest.fixture(scope="module")
def exact():
    return solve(PIG)


def holds(solution, truth):
    low, high = solution.bounds
    return low <= truth <= high and high - low <= 1e-8 * max(1, abs(truth))


def test_a_small_game_is_a_graph_and_a_larger_one_a_table(table, exact):
    assert solve(pig(goal=5), exact=False)._answers.method != "table"
    assert table._answers.method == "table"
    assert holds(table, exact.value) and table.verify()


def test_look_ups_and_plays_need_no_graph(exact):
    table = solve(PIG, exact=False, max_states=2_500)  # more than its positions, fewer than nodes
    for position in (pig(3, 9, 4), pig(0, 0, 13), pig(1, 1, 1)):  # play never reaches the last
        assert table[1 - position] == pytest.approx(float(exact[1 - position]), abs=1e-13)
        assert table.best(position) == exact.best(position)
        assert table.moves(position)["hold"] == pytest.approx(float(exact.moves(position)["hold"]))
    assert table.play(rng=5).rows == exact.play(rng=5).rows
    assert evaluate(PIG, table.strategy).value == exact.value
    assert "2,028 positions" in table._repr_html_()
    assert pickle.loads(pickle.dumps(table)).moves(pig(3, 9, 4)) == table.moves(pig(3, 9, 4))
    for listing in (table.rule_of_thumb, lambda: table.graph):
        with pytest.raises(TooLargeError, match="too large to list"):
            listing()


def test_lists_are_those_of_the_graph(table, exact):
    assert table.decisions() == exact.decisions()
    assert table.table()["best"] == exact.table()["best"]
    assert table.distribution()[1] == pytest.approx(float(exact.value))
    assert table.values().rows[0][-1] == table.value


def test_max_states_counts_positions():
    with pytest.raises(TooLargeError, match="more than 2,027 positions"):
        solve(PIG, exact=False, max_states=2_027)
    assert solve(PIG, exact=False, max_states=2_028).value > 0.5
    assert len(explore(pig(goal=2), max_states=None)) == len(explore(pig(goal=2)))


@game
def walk(at, *, end):
    return at == end if at in (0, end) else walk(at + roll([-1, 1]))


@game
def dawdle(left):
    if choose(["wait", "go"]) == "wait":
        return dawdle(left)
    return dawdle(left - 1) if left else flip(Fraction(1, 3))


def test_a_cycle_that_sweeps_cannot_settle_goes_to_the_general_solver():
    found = as_table(walk(30, end=120))
    assert holds(found, Fraction(1, 4)) and found.verify()


def test_a_tie_that_stalls_is_best_but_not_played():
    found = pickle.loads(pickle.dumps(as_table(dawdle(5))))
    assert holds(found, Fraction(1, 3)) and found.verify()
    assert found.best(dawdle(2)) == ("wait", "go")
    assert evaluate(dawdle(5), found.strategy).value == Fraction(1, 3)


def test_amounts_that_cancel_are_still_accurate():
    @game
    def loan(left=1_000):
        if left == 1_000:
            return 10**12 + loan(left - 1)
        return loan(max(0, left - roll(die(5)))) if left else Fraction(1, 3) - 10**12

    assert holds(solve(loan(), exact=False), Fraction(1, 3))


def test_a_sum_of_calls_is_left_to_the_graph():
    @game
    def paths(n):
        return 1 if n < 2 else (paths(n - 1) + paths(n - 2)) / 2

    assert holds(solve(paths(3_000), exact=False), 1)


@game
def trap(a=0, b=0):
    if a == 40 and b == 33:
        return {}[a]
    if a + b > 90:
        return 1
    return (
        trap(a + roll(die(3)), b)
        if choose(["a", "b"], by=MIN) == "a"
        else trap(a, b + roll(die(3)))
    )


def test_an_exception_has_the_position_and_route_of_replay():
    with pytest.raises(KeyError) as by_graph:
        explore(trap())
    with pytest.raises(KeyError) as by_table:
        solve(trap(), exact=False)
    assert by_table.value.__notes__ == by_graph.value.__notes__
    with pytest.raises(KeyError) as too_large_for_a_graph:
        as_table(trap())
    place, route = too_large_for_a_graph.value.__notes__
    assert place == "In trap(a=40, b=33)." and route.startswith("Reached by: play up to trap(")


@pytest.mark.slow
def test_a_state_that_grows_for_ever_is_named():
    @game
    def streak(heads=0):
        return streak(heads + 1) if flip() else heads

    @game
    def diary(days=(), page=0):
        return diary((), page + 1) if page < 5_000 else diary((*days, 0), page)

    with pytest.raises(TooLargeError, match="heads keeps growing"):
        solve(streak(), exact=False, max_states=8_000)
    with pytest.raises(TooLargeError, match=r"too large to keep.*days keeps growing"):
        solve(diary(), exact=False, max_states=None)


def test_rules_that_draw_random_numbers_late_are_refused():
    @game
    def fickle(n=0):
        return fickle(n + 1) if n < 5_000 else random.random()

    with pytest.raises(RulesError, match="not pure"):
        solve(fickle(), exact=False)


@pytest.mark.parametrize("exact", [True, False])
def test_a_game_that_outgrows_memory_is_refused(monkeypatch, exact):
    monkeypatch.setattr(memory, "available", lambda: memory.RESERVE)
    with pytest.raises(TooLargeError, match="outgrows the memory"):
        solve(pig(goal=200), exact=exact, max_states=None)


def test_an_interruption_stops_a_long_run(exact):
    timer = threading.Timer(0.3, _thread.interrupt_main)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            solve(ur(), exact=False, max_states=None)
    finally:
        signal.signal(signal.SIGINT, before)
    assert holds(solve(PIG, exact=False), exact.value)


def test_verify_runs_the_rules_again():
    prizes = [1]

    @game
    def race(n=0):
        return prizes[0] if n == 20 else race(n + 1) if flip() else 0 if n == 19 else race(n)

    found = as_table(race())
    prizes[0] = 2
    for sample in (None, 100):
        with pytest.raises(SymgameError, match=r"race\(n=20\) is not within its bounds"):
            found.verify(sample)
    with pytest.raises(SymgameError, match="not those that were solved"):
        copy.deepcopy(found).visits()  # which has lost the compiled rules


@pytest.mark.parametrize("column, change", [(0, 1e-11), (1, -1)])
def test_a_changed_row_fails_the_proof(column, change):
    found = as_table(pig(goal=6))
    found._answers.table.rows[40, column] += change
    with pytest.raises(SymgameError, match="The proof fails"):
        found.verify()


def test_faults_planted_in_the_solver_are_caught(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(numbers, "to_float", lambda number: float(number) * (1 - 1e-12))
        with pytest.raises(SymgameError, match="The proof fails"):
            as_table(pig(goal=6)).verify()
    monkeypatch.setattr(answers, "in_floats", lambda call, rows: ([], {0: [1]}))
    with pytest.raises(SymgameError, match="moves that may be best"):
        as_table(pig(goal=9)).verify()


# Each was found by a solver written for that game alone.
@pytest.mark.parametrize(
    "start, value",
    [
        pytest.param(ur(pieces=2), 0.518572907496, id="ur"),
        pytest.param(farkle(goal=1000), 0.602389681682, id="farkle", marks=pytest.mark.slow),
        pytest.param(four21.match(tokens=5), 0.579952109089, id="421", marks=pytest.mark.slow),
    ],
)
def test_real_games_have_their_known_values(start, value):
    found = solve(start, exact=False)
    assert found.value == pytest.approx(value, abs=1e-12) and found.verify(sample=20)
