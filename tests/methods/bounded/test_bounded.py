"""Games with no last position, against closed forms and the same games with a wall."""

import math
import pickle
import re
from fractions import Fraction
from pathlib import Path

import pytest
from sympy import Rational, Symbol, oo, sqrt

from symgame import (
    MIN,
    RulesError,
    SymbolicError,
    SymgameError,
    TooLargeError,
    assume,
    choose,
    evaluate,
    flip,
    game,
    load,
    roll,
    save,
    simulate,
    solve,
    sweep,
    together,
    weighted,
    with_horizon,
)
from symgame.display.diagram.select import select_nodes
from symgame.methods.bounded import answers, search

QUEUE = Rational(2813782181000, 138556478341)


@game
def ruin(purse, *, p=Fraction(2, 5)):
    return 1 if purse == 0 else ruin(purse + 1 if flip(p) else purse - 1)


LUCKY = ruin(3, p=Fraction(3, 5))


@game
def tennis(me=0, you=0):
    if max(me, you) >= 4 and abs(me - you) >= 2:
        return int(me > you)
    return 0.6 * tennis(me + 1, you) + 0.4 * tennis(me, you + 1)


@game
def queue(x=0, *, room=math.inf):
    event = roll(weighted({"comes": 4, "leaves": 5, "neither": 1}))
    if event == "comes" and x < room and choose(["admit", "refuse"]) == "admit":
        return 8 - x + 0.9 * queue(x + 1)
    return -x + 0.9 * queue(max(0, x - (event == "leaves")))


def queue_range(position):
    return -10 * position.x, 32


@game
def duel(me=0, you=0, *, wall=math.inf):
    """Whoever first leads by three wins; the raw scores are kept, up to the wall."""
    if abs(me - you) >= 3:
        return int(me > you)
    gain, p = choose([(1, Fraction(2, 3)), (2, Fraction(1, 3))])
    me += gain * flip(p)
    shift = min(me, you) if min(me, you) >= wall else 0
    return 1 - duel(you - shift, me - shift)


@game
def streak(n=0):
    return n % 2 if flip(0.75) else 1 - streak(n + choose([1, 2]))


@pytest.fixture(scope="module")
def best():
    return solve(queue(), within=queue_range)


def encloses(solution, value, tolerance=1e-12):
    low, high = map(Fraction, solution.bounds)
    return low <= value <= high and high - low <= tolerance * max(1, abs(value))


@pytest.mark.parametrize(
    ("start", "within", "value"),
    [
        (ruin(3), (0, 1), 1),
        (LUCKY, lambda position: (0, (3 / 4) ** position.purse), Fraction(8, 27)),
        (LUCKY, lambda position: [0.0, (2 / 3) ** position.purse], Fraction(8, 27)),
        pytest.param(
            5 - 2 * LUCKY,
            lambda position: (0, sqrt(2) ** -position.purse),
            Fraction(119, 27),
            marks=pytest.mark.slow,
        ),
        (tennis(), (0.0, 1.0), Fraction(29889, 40625)),
    ],
)
def test_bounds_close_round_the_known_value(start, within, value):
    solution = solve(start, within=within)
    assert type(solution.value) is float and encloses(solution, value) and solution.verify()


def test_two_players_are_bounded_from_each_seat():
    solution, walled = solve(duel(), within=(0, 1), tolerance=1e-2), solve(duel(wall=1))
    assert encloses(solution, walled.value, 1e-2) and solution.verify()
    assert solution[1 - duel(90, 91)] == pytest.approx(float(1 - walled[duel(0, 1)]), abs=1e-2)
    assert solution.best(duel(50, 52)) == walled.best(duel(0, 2))


@pytest.mark.slow
def test_given_strategies_are_bounded_too():
    def bold(decision):
        return decision.options[decision.player]

    for call in (
        lambda x, **k: evaluate(x, bold, **k),
        lambda x, **k: solve(x, opponent=bold, **k),
    ):
        solution = call(duel(), within=(0, 1), tolerance=1e-6)
        assert encloses(solution, call(duel(wall=1)).value, 1e-6) and solution.verify()


def test_a_tolerance_below_floats_gives_fractions_as_bounds():
    solution = solve(ruin(3), within=(0, 1), tolerance=1e-30)
    assert 1 - Rational(1, 10**30) <= solution.bounds[0] < 1 == solution.bounds[1]
    assert solution.verify()


def test_a_finite_game_that_is_too_large_is_bounded():
    @game
    def climb(height=0):
        return 0 if height == 10**12 else 1 + 0.5 * climb(height + 1)

    assert solve(climb(), within=(0, 5)).value == pytest.approx(2, abs=2e-12)


def test_bounds_that_meet_give_a_fraction(best):
    assert best.value == QUEUE and best.bounds == (QUEUE, QUEUE) and best.verify()
    assert solve(queue(), within=queue_range, exact=False).value == pytest.approx(float(QUEUE))


def test_look_ups_explore_past_the_frontier(best):
    walled = solve(queue(room=99))
    for x in (5, 6, 16, 60):
        assert best.moves(queue(x), "comes") == walled.moves(queue(x), "comes")
        assert best.best(queue(x), "comes") == ("admit" if x <= 5 else "refuse",)
    assert best.explain(queue(70))["value"] == walled.explain(queue(70))["value"]
    assert solve(ruin(3), within=(0, 1))[1000 * ruin(127)] == pytest.approx(1000, abs=1e-9)


@pytest.mark.slow
def test_tables_list_what_where_bounds(best):
    card = best.card("x", where=lambda decision: decision.state.x < 40)
    assert card.rows == tuple((x, ("admit" if x <= 5 else "refuse",)) for x in range(40))
    assert best.values(lambda position: position.x == 0)["value"] == (QUEUE,)
    for call in (
        best.table,
        best.values,
        best.decisions,
        lambda: best.table(lambda d: d.state.x > 3),
    ):
        with pytest.raises(TooLargeError, match="where="):
            call()
    with pytest.raises(TooLargeError, match="where="):
        best.table(lambda decision: decision.state.x == 10**6)
    small = queue(room=3)
    assert solve(small, within=queue_range).table().rows == solve(small).table().rows


def test_the_strategy_earns_the_value(best):
    assert evaluate(queue(), best.strategy).value == QUEUE
    plays = (x.play(rng=1, max_steps=30)["total"] for x in (best, solve(queue(room=9))))
    assert next(plays) == next(plays)
    assert simulate(with_horizon(queue(), 5), best.strategy, plays=20, rng=1).mean > 0


@pytest.mark.parametrize(
    "within", [(0, 1), lambda position: (1 - Fraction(1, 2**position.n), 1)], ids=["plain", "tight"]
)
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.slow
def test_the_strategy_does_not_wait_for_ever(within, sign):
    @game
    def wait(n=1):
        return 1 - Fraction(1, 2**n) if choose(["wait", "take"]) == "take" else wait(n + 1)

    solution = solve(sign * wait(), within=within)
    earned = sign * evaluate(sign * wait(), solution.strategy, max_states=2_000).value
    assert earned >= min(sign * Fraction(x) for x in solution.bounds) >= 1 - 1e-12


def test_the_strategy_does_not_lean_on_an_infinite_promise(monkeypatch):
    @game(endless=oo)
    def loop(at="start"):
        if at == "start":
            return loop(choose(["risk", "stay"]))
        return 1 if at == "risk" and flip() else loop()

    monkeypatch.setattr(search, "_FIRST_ROUND", 1)
    solution = solve(loop(), within=lambda at: (oo if at.at == "risk" else 0, oo))
    assert solution.value == evaluate(loop(), solution.strategy).value == oo


@pytest.mark.slow
def test_best_keeps_a_move_that_is_not_proved_worse():
    @game
    def offer():
        return [1, LUCKY, 0.5 * LUCKY][choose(range(3))]

    solution = solve(offer(), within=(0, 1), max_states=60)
    assert solution.value == 1 and solution.best(offer()) == (0, 1)
    assert solution.mix(offer())[0] == 1
    with pytest.raises(TooLargeError):
        solution.moves(offer())


def test_an_infinite_end_is_no_bar_to_one_who_can_avoid_it():
    @game
    def shop(price=3):
        return (
            price if choose(["buy", "look"], by=MIN) == "buy" else 1 + shop(price + roll([-1, 1]))
        )

    assert solve(shop(), within=lambda position: (position.price, oo)).value == 3


@pytest.mark.parametrize("limit", [200, pytest.param(2_000_000, marks=pytest.mark.slow)])
def test_bounds_that_stay_apart_are_refused(limit):
    with pytest.raises(TooLargeError, match=r"0\.296296\d* and 1\.0") as caught:
        solve(LUCKY, within=(0, 1), max_states=limit)
    low, high = pickle.loads(pickle.dumps(caught.value)).bounds
    assert 8 / 27 - 1e-9 < low <= Fraction(8, 27) and high == 1


def test_st_petersburg_has_no_upper_bound():
    @game
    def pot(size=2):
        return pot(2 * size) if flip() else size

    with pytest.raises(TooLargeError, match="no upper bound") as caught:
        solve(pot(), within=(0, oo), max_states=100)
    assert caught.value.bounds[0] > 30 and caught.value.bounds[1] == math.inf


@pytest.mark.parametrize(
    ("within", "message"),
    [
        (lambda position: (0, (1 / 2) ** position.purse), r"false: it puts ruin\(purse=3"),
        ((0.5, 0.9), r"false: it puts ruin\(purse=0"),
        ((1, 0), "empty range"),
        ((1, 1), "no room"),
        ((oo, oo), "no room"),
        *((x, "not a pair") for x in [(), 1, (0, 1, 2), "01", range(2), (0, math.nan), (0, None)]),
        ((0, Symbol("h")), "not a pair"),
        (lambda position: 1, r"(?s)returned 1, which is not a pair.*ruin\(purse="),
        (lambda position: (position.purse, 0), "empty range"),
        (lambda position: (0, position.stake), r"raised AttributeError for ruin\(purse="),
    ],
)
def test_a_bad_promise_is_named(within, message):
    with pytest.raises(RulesError, match=message):
        solve(LUCKY, within=within)


def test_a_fault_of_the_rules_is_told_with_its_route():
    @game
    def faulty(x=0):
        return Fraction(1, 30 - x) if flip() else faulty(x + 1)

    with pytest.raises(ZeroDivisionError) as caught:
        solve(faulty(), within=(-1, 1))
    assert "rolled False" in caught.value.__notes__[-1]


def test_what_a_range_does_not_bound_is_refused():
    @game
    def far_evidence(x=0):
        assume(x < 10**6)
        return x % 2 if flip() else far_evidence(x + 1)

    @game
    def hidden():
        return together([0, 1], [0, 1])[0]

    @game(players=2)
    def shared():
        return 0, 1

    for start, options, message in [
        (far_evidence(), {}, "assume"),
        (hidden(), {}, "secrets"),
        (shared(), {}, "players="),
        (ruin(3), {"average": True}, "average=True"),
        (ruin(3), {"over": (Symbol("p"), 0, 1)}, "over"),
        (ruin(3, p=Symbol("p")), {}, "symbols"),
        (ruin(3), {"tolerance": -1}, "tolerance"),
    ]:
        with pytest.raises(SymgameError, match=message):
            solve(start, within=(0, 1), **options)
    with pytest.raises(SymbolicError):
        solve(ruin(3), within=(0, 1))[ruin(Symbol("n"))]


def test_what_needs_the_whole_game_is_refused(best):
    walk = solve(ruin(3), within=(0, 1), tolerance=1e-3)
    calls = [walk.visits, walk.distribution, walk.transitions, walk.long_run, best.rule_of_thumb]
    calls += [lambda: best.mistakes(lambda _: "admit"), lambda: best.graph]
    for call in [*calls, lambda: best.card("x", single=True), lambda: best.differences(best)]:
        with pytest.raises(SymgameError, match="within"):
            call()


def up_to_three(decision):
    return "admit" if decision.state.x < 3 else "refuse"


@pytest.mark.slow
def test_play_that_has_a_bound_is_analysed(best):
    walled = solve(queue(room=9))
    assert list(best.long_run().values()) == list(walled.long_run().values())
    assert best.transitions()[1] == walled.transitions()[1]
    assert sum(best.mistakes(up_to_three)["cost"]) == QUEUE - evaluate(queue(), up_to_three).value
    equation = best.equations(lambda position: position.x == 7)[queue(7)]
    assert (
        equation.rhs.subs({x: best[queue(int(x.name[6]))] for x in equation.rhs.free_symbols})
        == best[queue(7)]
    )


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.slow
def test_mistakes_are_priced_by_values_that_are_only_bounded(sign):
    @game
    def offer():
        return 0.25 if choose(["settle", "walk"]) == "settle" else LUCKY

    found = solve(sign * offer(), within=lambda at: (0, 0.75 ** getattr(at, "purse", 0)))
    assert found.mistakes(lambda _: "settle")["cost"] == pytest.approx([8 / 27 - 1 / 4], abs=1e-11)


def test_an_infinite_value_waits_for_the_opposite_end_to_be_explored_away():
    @game
    def far(steps=0):
        return oo if not steps and flip() else -1 if steps == 40 else far(steps + 1)

    found = solve(far(), within=(-oo, oo))
    assert found.value == oo and found.verify()
    with pytest.raises(TooLargeError, match="both oo and -oo"):
        solve(far(), within=(-oo, oo), max_states=20)


@pytest.mark.parametrize(
    "make",
    [
        lambda: solve(1 - streak(), within=(0, 1), tolerance=1e-6, exact=False),
        lambda: solve(streak(), within=lambda at: (0, 1 + at.n % 3), opponent=lambda _: 2),
        lambda: evaluate(streak(), lambda decision: 1 + decision.player, within=(0, 1)),
    ],
)
@pytest.mark.slow
def test_a_file_holds_what_was_explored_and_no_more(make, tmp_path, monkeypatch):
    monkeypatch.setattr(answers, "_LISTED", 100)
    found, path = make(), tmp_path / "streak"
    near = found[streak(3)]
    save(found, path)
    loaded = load(path, game=found._answers.start)
    assert loaded.bounds == found.bounds and loaded[streak(3)] == near and loaded.verify()
    last = max(map(int, re.findall(r'"n":(\d+)', path.read_text())))
    for call in loaded.decisions, lambda: loaded[streak(last)], lambda: loaded[streak(last + 9)]:
        with pytest.raises(SymgameError, match=r"file has no|where="):
            call()


def test_the_sample_of_version_3(tmp_path):
    sample = Path(__file__).parents[2] / "formats" / "version_3" / "bounds.symgame"
    loaded = load(sample, game=LUCKY)
    assert encloses(loaded, Fraction(8, 27), 1e-3) and loaded.verify()
    (tmp_path / "changed").write_text(sample.read_text().replace('"worth","', '"worth","9'))
    with pytest.raises(SymgameError, match="is worth"):
        load(tmp_path / "changed")


@pytest.mark.slow
def test_a_diagram_has_closed_values_at_its_rim():
    found = select_nodes(solve(ruin(3), within=(0, 1)), ruin(127), 1)
    assert [box.value for box in found.boxes] == pytest.approx([1, 1, 1])


@pytest.mark.slow
def test_it_prints_pickles_and_sweeps(best):
    assert "within queue_range" in repr(best) and "within queue_range" in best._repr_html_()
    assert "within (0, 1)" in repr(solve(ruin(3), within=(0, 1)))
    copy = pickle.loads(pickle.dumps(best))
    assert copy.verify() and copy[queue(200)] == best[queue(200)]
    assert sweep(ruin, {"purse": [1, 2]}, within=(0, 1))["value"] == pytest.approx((1, 1))


@pytest.mark.parametrize("call", [solve, evaluate])
def test_a_symbol_as_a_goal_points_to_guess_formula(call):
    with pytest.raises(SymbolicError, match="guess_formula"):
        call(ruin(Symbol("n")), max_states=2_000)
