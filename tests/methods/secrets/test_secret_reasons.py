"""`explain` and `mistakes` with secrets, against sums by hand and against `evaluate`."""

from fractions import Fraction

import pytest
import secret_games as known
from sympy import Rational, Symbol, cancel

from symgame import (
    MAX,
    MIN,
    NOBODY,
    Decision,
    SymgameError,
    choose,
    evaluate,
    flip,
    game,
    load,
    roll,
    save,
    solve,
    together,
    uniform,
)
from symgame.games import goofspiel, kuhn_poker, liars_dice

KUHN = kuhn_poker()


@game
def duel(left=2):
    """Seats change, rewards are discounted, and a public roll follows a pair of moves."""
    if not left:
        return 0
    a, b = together([1, 2], [1, 2])
    luck = roll([0, 1, 3])
    card = flip(Fraction(1, 3), seen_by=MAX)
    stake = choose([1, 2])
    if choose(["fold", "call"], by=MIN) == "fold":
        return 1 - duel(left - 1) / 2
    return (a == b) * a + luck + stake * (3 if card else -2) + duel(left - 1)


GAMES = [KUHN, -KUHN, goofspiel(3), liars_dice(2), known.tiger(), duel(), 1 - duel()]
each_game = pytest.mark.parametrize("start", GAMES, ids=str)


def last(decision):
    return decision.options[-1]


def test_a_caller_with_the_middle_card_meets_a_bluff_one_time_in_four():
    rows = solve(KUHN).explain(KUHN, 2, "bet", player=1).rows
    assert {(move, chance, value) for move, _, chance, _, value in rows} == {
        ("fold", 1, 1),
        ("call", Rational(1, 4), -2),
        ("call", Rational(3, 4), 2),
    }


def test_the_deal_is_explained_to_either_player():
    best = solve(KUHN)
    first, second = best.explain(KUHN), best.explain(KUHN, player=1)
    assert first["outcome"] == (1, 2, 3) and set(first["chance"]) == {Rational(1, 3)}
    assert second["leads_to"][0].player == 1 and len(second["outcome"][0]) == 2
    for table in first, second:
        assert sum(row[2] * row[4] for row in table) == Rational(-1, 18)


@each_game
@pytest.mark.parametrize("how", ["best", "floats", "reply", "given"])
def test_the_reasons_of_each_move_add_up_to_its_value(start, how):
    options = {"floats": {"exact": False}, "reply": {"opponent": last}}.get(how, {})
    solution = evaluate(start, uniform, last) if how == "given" else solve(start, **options)
    for decision in solution.decisions()[::3][:8]:
        is_swapped = decision.player != (decision.by is MIN)
        at = (-decision.state if is_swapped else decision.state, *decision.seen)
        rows = solution.explain(*at, player=decision.player).rows
        for move, value in solution.moves(*at, player=decision.player).items():
            own = [row for row in rows if row[0] == move]
            assert float(sum(row[2] for row in own)) == pytest.approx(1)
            total = sum(row[2] * row[4] for row in own)
            assert total == value or float(total) == pytest.approx(value * (how == "floats"))


def test_a_row_leads_to_what_the_player_sees_next():
    rows = solve(duel(1)).explain(duel(1), player=0).rows
    assert rows[0][:2] == (1, ((1, 1), 0)) and rows[0][3] == "duel(left=1) after (1, 1), 0"
    *_, (_, outcome, _, target, _) = solve(KUHN).explain(KUHN, 2).rows[:2]
    assert outcome == "bet" and target == Decision(KUHN, (2, "check", "bet"), ("fold", "call"), 0)


def test_reasons_may_be_formulas():
    p = Symbol("p")
    given = evaluate(KUHN, lambda d: dict(zip(d.options, (p, 1 - p), strict=True)))
    bets = [row for row in given.explain(KUHN, 3) if row[0] == "bet"]
    assert cancel(sum(row[2] * row[4] for row in bets) - (p + 2 * (1 - p))) == 0


@each_game
@pytest.mark.parametrize("strategy", [uniform, last])
def test_the_costs_add_up_to_what_is_lost_against_the_equilibrium(start, strategy):
    best, floats = solve(start), solve(start, exact=False)
    for solution in best, floats:
        lost = [
            solution.value - evaluate(start, strategy, solution.strategy, exact=False).value,
            evaluate(start, solution.strategy, strategy, exact=False).value - solution.value,
        ]
        for player in 0, 1:
            costs = solution.mistakes(strategy, player)["cost"]
            assert float(sum(costs)) == pytest.approx(float(lost[player]), abs=1e-7)
    assert not floats.mistakes(floats.strategy).rows and not best.mistakes(best.strategy, 1).rows


def test_mistakes_against_a_given_opponent_and_in_a_file(tmp_path):
    reply = solve(KUHN, opponent=uniform)
    assert sum(reply.mistakes(uniform)["cost"]) == Rational(1, 2) - Rational(1, 8)
    with pytest.raises(SymgameError, match="only player 0"):
        reply.mistakes(uniform, 1)
    with pytest.raises(SymgameError, match="a given strategy"):
        evaluate(KUHN, uniform).mistakes(uniform)
    save(solve(KUHN), tmp_path / "file")
    by_card = load(tmp_path / "file").mistakes(last, lambda decision: decision.seen[0])
    assert by_card.rows == ((2, Rational(1, 3), Rational(1, 18)),)  # to bet the 2 loses 1/6


def test_the_only_chooser_is_judged_and_is_shown_no_secret():
    @game
    def guess():
        coin = flip(Fraction(1, 4), seen_by=NOBODY)
        return choose([False, True], by=MIN) != coin

    ((decision, played, best, *_, cost),) = solve(guess()).mistakes(last).rows
    assert (decision.seen, played, best, cost) == ((), True, (False,), Rational(1, 2))
