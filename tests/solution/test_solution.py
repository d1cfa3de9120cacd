"""What a solution answers."""

import pytest
from sympy import Rational

from symgame import (
    MIN,
    RulesError,
    choose,
    die,
    evaluate,
    game,
    mean_max,
    mean_mean,
    purify,
    roll,
    solve,
    uniform,
)
from symgame.games import coins, pig


def hold(decision):
    return "hold"


@game
def reroll(left=1):
    face = roll(die(3))
    return reroll(left - 1) if left and choose(["keep", "again"]) == "again" else face


def test_moves_and_best_follow_what_was_seen():
    best = solve(reroll())
    assert best.moves(reroll(), 1) == {"keep": 1, "again": 2}
    assert best.moves(10 - 2 * reroll(), 1.0) == {"keep": 8, "again": 6}
    assert [best.best(reroll(), face) for face in (1, 2, 3)] == [
        ("again",),
        ("keep", "again"),
        ("keep",),
    ]
    assert [purify(best.strategy)(d) for d in best.decisions()] == ["again", "keep", "keep"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((reroll(),), "give the outcome too"),
        ((reroll(), 7), "7 is not offered"),
        ((reroll(), 1, "keep"), "Play ends there"),
        ((reroll(), 1, "again"), r"gone on .* to reroll\(left=0\)"),
        (("reroll",), "not a position"),
    ],
)
def test_a_look_up_that_is_no_choice_says_so(arguments, message):
    with pytest.raises(RulesError, match=message):
        solve(reroll()).moves(*arguments)


def test_the_table_has_a_row_for_each_decision():
    table = solve(reroll()).table(where=lambda d: d.seen != (3,))
    assert table.columns == ("left", "seen", "value", "best", "margin")
    assert table.rows == ((1, (1,), 2, ("again",), 1), (1, (2,), 2, ("keep", "again"), 0))


@pytest.mark.parametrize("exact", [True, False])
def test_a_position_never_reached_is_solved_on_demand(exact):
    best = solve(pig(goal=8), exact=exact)
    for position, fresh in [(pig(1, 1), pig(1, 1, goal=8)), (pig(goal=5), pig(goal=5))]:
        assert best[position] == pytest.approx(solve(fresh).value, abs=0 if exact else 1e-12)


def test_evaluate_explores_only_what_is_played():
    @game
    def safe(n=0):
        return 5 if choose(["stop", "crash"]) == "stop" else 1 // n

    assert evaluate(safe(), lambda d: "stop").value == 5


def test_a_judged_strategy_still_values_the_moves_it_leaves():
    judged = evaluate(reroll(2), lambda d: "keep")
    assert judged.moves(reroll(2), 1) == {"keep": 1, "again": 2}
    assert judged.best(reroll(2), 1) == ("again",)
    assert judged.strategy(judged.decisions()[0]) == "keep"


def test_the_best_reply_beats_both_best_play_and_the_opponent():
    best, reply = solve(pig(goal=8)), solve(pig(goal=8), opponent=hold)
    assert reply.value >= evaluate(pig(goal=8), best.strategy, hold).value > best.value
    assert evaluate(pig(goal=8), purify(reply.strategy), hold).value == reply.value
    assert reply[1 - pig()] == solve(1 - pig(goal=8), opponent=hold).value
    assert len(set(reply.decisions())) == len(reply.decisions()) and reply.verify()


def test_one_strategy_may_treat_the_players_differently():
    def both(decision):
        return uniform(decision) if decision.player == 0 else "hold"

    assert evaluate(pig(goal=8), both).value == evaluate(pig(goal=8), uniform, hold).value


def test_a_strategy_may_first_ask_who_plays_in_a_later_look_up():
    def both(decision):
        return "roll" if decision.state.me == 1 and decision.player == 0 else "hold"

    judged = evaluate(pig(goal=8), both)
    assert judged[pig(1, 1)] == evaluate(pig(1, 1, goal=8), both, both).value
    assert judged.table()["value"] == evaluate(pig(goal=8), hold).table()["value"]


def test_min_is_player_1_and_seat_changes_swap_the_players():
    @game
    def cost():
        return choose([1, 2], by=MIN)

    assert [solve(start).decisions()[0].player for start in (cost(), 5 - cost())] == [1, 0]
    assert solve(cost(), opponent=uniform).value == Rational(3, 2)
    assert solve(5 - cost(), opponent=uniform).value == 4


def test_the_papers_names():
    assert (
        mean_mean(coins(3, goal=4), mean_max(coins(3, goal=4)).strategy).value
        == solve(coins(3, goal=4)).value
    )
