"""`mistakes`, `card` and `play`."""

import random
from fractions import Fraction

import problems
import pytest
from sympy import Rational, oo

from symgame import (
    RulesError,
    StrategyError,
    SymgameError,
    choose,
    evaluate,
    game,
    purify,
    solve,
    uniform,
)
from symgame.games import pig, solitaire_pig


def hold_at_4(decision):
    return "hold" if decision.state.pot >= 4 else "roll"


@pytest.fixture(scope="module")
def best():
    return solve(pig(goal=12))


def test_taking_any_first_roll_loses_what_arithmetic_says():
    found = solve(problems.paid_rerolls()).mistakes(lambda d: "take")
    assert found.columns == ("decision", "played", "best", "loss", "visits", "cost")
    assert [decision.seen for decision in found["decision"]] == [(face,) for face in range(1, 87)]
    loss = Rational(1223, 14) - 2
    assert found.rows[0][1:] == ("take", ("again",), loss, Rational(1, 100), loss / 100)
    assert sum(found["cost"]) == Rational(1223, 14) - Rational(101, 2)


def test_each_player_of_pig_pays_for_their_own_mistakes(best):
    first = evaluate(pig(goal=12), hold_at_4, best.strategy).value
    second = evaluate(pig(goal=12), best.strategy, hold_at_4).value
    assert sum(best.mistakes(hold_at_4)["cost"]) == best.value - first > 0
    assert sum(best.mistakes(hold_at_4, player=1)["cost"]) == second - best.value > 0
    assert len(best.mistakes(best.strategy)) == 0
    near = solve(pig(goal=12), exact=False).mistakes(hold_at_4)
    assert sum(near["cost"]) == pytest.approx(float(best.value - first), abs=1e-12)


@pytest.mark.parametrize("start", [solitaire_pig(goal=12), 5 - 2 * problems.red_and_black(3, 3)])
def test_the_only_chooser_is_judged_by_default(start):
    found = solve(start).mistakes(uniform)
    assert sum(found["cost"]) == evaluate(start, uniform).value - solve(start).value > 0
    assert {decision.player for decision in found["decision"]} == {1}
    assert set(found["played"][0].values()) == {Rational(1, 2)}


def test_mistakes_against_a_known_opponent():
    reply = solve(pig(goal=8), opponent=uniform)
    lost = reply.value - evaluate(pig(goal=8), hold_at_4, uniform).value
    assert sum(reply.mistakes(hold_at_4)["cost"]) == lost
    with pytest.raises(SymgameError, match="only player 0"):
        reply.mistakes(hold_at_4, player=1)


def test_stalling_and_endless_losses_are_mistakes_too():
    ((_, *row),) = solve(problems.gambler(2, goal=4)).mistakes(lambda d: 0)
    assert row == [0, (0, 2), 0, oo, Rational(2, 5)]
    assert solve(problems.endless_grid()).mistakes(lambda d: "up")["cost"][0] == oo


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        (lambda d: {"roll": 0.5, "hold": 0.4}, "9/10"),
        (lambda d: "fold", "legal moves"),
        (lambda d: random.choice(d.options), "random"),
        ("hold", "not a strategy"),
    ],
)
def test_a_bad_strategy_is_refused(best, strategy, message):
    with pytest.raises(StrategyError, match=message):
        best.mistakes(strategy)


def test_mistakes_need_best_play_and_a_player(best):
    with pytest.raises(SymgameError, match="solve"):
        evaluate(pig(goal=4), uniform).mistakes(uniform)
    with pytest.raises(RulesError, match="no player 2"):
        best.mistakes(uniform, player=2)


def test_a_card_shows_the_threshold_of_paid_rerolls():
    card = solve(problems.paid_rerolls()).card(lambda d: d.seen[0])
    assert card.columns == ("row", "best")
    assert card.rows == tuple((x, ("take" if x >= 87 else "again",)) for x in range(1, 101))


def test_a_card_has_labels_in_order_and_empty_cells():
    solution = solve(problems.red_and_black(2, 2))
    card = solution.card("red", "black", show="value")
    assert card.columns == ("red", 0, 1, 2)
    assert card.rows == (
        (0, None, 0, 0),
        (1, 1, Fraction(1, 2), 0),
        (2, 2, Fraction(4, 3), Fraction(2, 3)),
    )
    only = solution.card("red", show=purify(solution.strategy), where=lambda d: d.state.black == 1)
    assert only.rows == ((0, "stop"), (1, "draw"), (2, "draw"))


def test_a_cell_whose_decisions_disagree_says_so():
    solution = solve(problems.red_and_black(2, 2))
    assert solution.card("black").rows[1] == (1, "varies: draw or stop")
    assert solution.card("red", show="value").rows[1] == (1, "varies: 0 or 1/2 or 1")
    # With one red card left, drawing is best or tied for best whatever the black ones.
    assert solution.card("red").rows[1] == (1, ("draw",))


def test_calls_in_a_cards_functions_inherit_the_settings(best):
    assert len(best.card("pot", where=lambda d: d.state == pig(0, 0, 4))) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": "score"}, "me, you, pot, goal"),
        ({"rows": "me", "columns": "Pot"}, "me, you, pot, goal"),
        ({"rows": "score", "where": lambda d: False}, "'score'"),
        ({"rows": ["me"]}, "function of a decision"),
        ({"rows": lambda d: [d.state.me]}, "tuple"),
        ({"rows": "me", "show": "margin"}, "'best'"),
        ({"rows": "me", "where": "pot > 3"}, "function"),
    ],
)
def test_a_bad_card_is_refused(best, options, message):
    with pytest.raises(SymgameError, match=message):
        best.card(**options)


def test_a_sample_play_obeys_the_rules_and_repeats_with_its_seed(best):
    for seed in range(10):
        play = best.play(seed)
        assert play == best.play(rng=seed)
        seat = 0
        for _, position, by, outcome, _ in play.rows[:-1]:
            if by != "chance":
                assert by == f"player {seat}" and outcome in best.best(position)
            seat ^= outcome in (1, "hold")
        _, last, by, _, total = play.rows[-1]
        assert (by, total) == ("end", 1 - seat) and last.me + last.pot >= 12


def test_a_sample_play_that_does_not_end_says_so():
    @game
    def rent():
        return choose([1, 2]) + rent() / 2

    play = solve(rent()).play(max_steps=3)
    assert play["total"] == (2, 3, Rational(7, 2), None)
    assert play["by"][-1] == "stopped by max_steps"
