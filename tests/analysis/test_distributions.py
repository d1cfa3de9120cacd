"""Distributions and visits of known games, and what their limits hide."""

import pickle
from collections import Counter
from fractions import Fraction

import problems
import pytest
import sympy
from sympy import Rational, oo

from symgame import (
    Distribution,
    RulesError,
    SymbolicError,
    SymgameError,
    TooLargeError,
    choose,
    dice,
    evaluate,
    explore,
    flip,
    game,
    roll,
    solve,
    uniform,
)
from symgame.games import pig, solitaire_pig


@game
def tosses(*, p=Fraction(1, 2)):
    return 1 if flip(p) else 1 + tosses()


@game(endless=Fraction(1, 2))
def drawn():
    return 1 - drawn()


@game
def match():
    result = roll(["win", "win", "lose", "draw"])
    return drawn() if result == "draw" else result == "win"


def test_hold_at_20_has_nellers_distribution():
    score = solve(problems.hold_at_20()).distribution()
    assert list(score) == [0, 20, 21, 22, 23, 24, 25]
    assert (score[0], score[20]) == (Rational(9440899, 15116544), Rational(6029263, 60466176))
    assert (score.mean, score.tail) == (Rational(492303203, 60466176), 0)


def test_chutes_and_ladders_matches_stepping_the_board_by_hand():
    board, lengths = {0: Fraction(1)}, {}
    for rolls in range(1, 31):
        after = Counter()
        for square, mass in board.items():
            for landing in range(square + 1, square + 7):
                after[square if landing > 100 else problems.JUMPS.get(landing, landing)] += mass / 6
        if finished := after.pop(100, 0):
            lengths[rolls] = finished
        board = after
    solution = solve(problems.chutes_and_ladders())
    mean = Rational(
        225837582538403273407117496273279920181931269186581786048583,
        5757472998140039232950575874628786131130999406013041613400,
    )
    payoff, steps = (solution.distribution(of, up_to=30) for of in ("payoff", "steps"))
    for length in (payoff, steps):
        assert length == lengths
        assert (min(length), length.mean, length.tail) == (7, mean, sum(board.values()))
    assert payoff.variance == steps.variance


def test_paid_rerolls_are_listed_down_to_a_limit():
    payout = solve(problems.paid_rerolls()).distribution(down_to=99)
    assert payout == {100: Rational(1, 100), 99: Rational(1, 100) + Rational(86, 100**2)}
    # A uniform face from 87 up, less a geometric number of fees.
    keep = Rational(14, 100)
    assert payout.mean == Rational(1223, 14)
    assert payout.variance == Rational(14**2 - 1, 12) + (1 - keep) / keep**2


@pytest.mark.parametrize("exact", [True, False])
def test_two_ladders_take_their_published_number_of_steps(exact):
    solution = solve(problems.two_ladders(), exact=exact)
    found = solution.distribution("steps", up_to=100).mean, solution.distribution()[1]
    expected = 1901475900342344102245054808062, Rational(7, 10)
    assert found == (expected if exact else pytest.approx(tuple(map(float, expected)), rel=1e-9))


def test_seat_changes_are_undone_and_an_opening_expression_is_no_step():
    assert solve(pig(goal=2)).distribution() == {0: Rational(1, 7), 1: Rational(6, 7)}
    second = solve(1 - pig(goal=2))
    assert second.distribution() == {0: Rational(6, 7), 1: Rational(1, 7)}
    for solution in (second, solve(explore(1 - pig(goal=2)))):
        assert solution.distribution("steps", up_to=2) == {1: Rational(5, 6), 2: Rational(5, 36)}
        assert all(hasattr(position, "pot") for position in solution.visits())


def test_a_large_game_of_win_or_lose_agrees_with_its_floats():
    games = (evaluate(pig(goal=20), uniform, exact=exact) for exact in (True, False))
    sharp, near = (solution.distribution() for solution in games)
    assert list(sharp) == list(near) == [0, 1]
    assert [float(p) for p in sharp.values()] == pytest.approx(list(near.values()), abs=1e-12)


def test_the_steps_of_a_large_game_in_floats_agree_with_its_fractions():
    games = (evaluate(1 - pig(goal=20), uniform, exact=exact) for exact in (True, False))
    sharp, near = (solution.distribution("steps", up_to=7, down_to=5) for solution in games)
    assert list(sharp) == list(near) == [5, 6, 7]
    assert [near[6], near.at_most(4), near.at_least(8)] == pytest.approx(
        [float(x) for x in (sharp[6], sharp.at_most(4), sharp.at_least(8))], rel=1e-12
    )


def test_a_known_opponent_is_part_of_the_play():
    reply = solve(pig(goal=5), opponent=lambda d: "hold")
    assert reply.distribution()[1] == reply.value > solve(pig(goal=5)).value
    assert sum(x for position, x in reply.visits().items() if position.me + position.pot >= 5) == 1


def test_look_ups_of_positions_fill_open_settings():
    solution = solve(pig(goal=2))
    visits, ends = solution.visits(), solution.distribution("end")
    assert (visits[pig()], visits[pig(1, 1)], pig() in visits) == (Rational(6, 5), 0, True)
    assert ends[pig(0, 0, 6)] == ends[pig(0, 0, 6, goal=2)] == Rational(1, 5)
    assert pickle.loads(pickle.dumps(visits))[pig()] == Rational(6, 5)


def test_endless_play_is_in_the_tail_and_counts_at_its_worth():
    solution = solve(match())
    result = solution.distribution()
    assert (result, result.tail) == ({0: Rational(1, 4), 1: Rational(1, 2)}, Rational(1, 4))
    assert (result.mean, result.variance) == (Rational(5, 8), Rational(11, 64))
    assert (result.at_least(1), result.at_least(0.5)) == (Rational(1, 2), Rational(3, 4))
    assert result.quantile(0.5) == Rational(1, 2)
    steps = solution.distribution("steps")
    assert (steps, steps.mean, steps.at_least(1000)) == ({1: Rational(3, 4)}, oo, Rational(1, 4))
    assert (solution.visits()[drawn()], solution.distribution("end").tail) == (oo, Rational(1, 4))


def test_discounted_play_that_never_ends_has_only_moments():
    @game
    def annuity():
        return roll([0, 2]) + annuity() / 2

    payoff = solve(annuity()).distribution()  # uniform from 0 to 4
    assert (len(payoff), payoff.tail, payoff.mean, payoff.variance) == (0, 1, 2, Rational(4, 3))
    with pytest.raises(SymgameError, match="never ends"):
        payoff.at_least(1)


def test_a_discount_on_a_sure_total_leaves_the_list_finite():
    @game
    def patient():
        return 4 if flip() else 2 + patient() / 2

    assert solve(patient()).distribution() == {4: 1}


def test_a_total_past_the_limit_may_still_become_infinite():
    @game
    def minefield():
        step = roll(["on", "on", "home", "mine"])
        return 1 + minefield() if step == "on" else 0 if step == "home" else -oo

    payoff = solve(minefield()).distribution(up_to=1)
    assert payoff == {-oo: Rational(1, 2), 0: Rational(1, 4), 1: Rational(1, 8)}
    assert (payoff.mean, payoff.tail) == (-oo, Rational(1, 8))


def test_a_total_past_the_limit_may_come_back():
    @game
    def taxed(left=6):
        return taxed(left - 1) + flip() if left else -roll([0, 5])

    whole, cut = solve(taxed()).distribution(), solve(taxed()).distribution(up_to=1, down_to=0)
    assert cut == {0: whole[0], 1: whole[1]}
    assert (cut.at_least(2), cut.at_most(-1)) == (whole.at_least(2), whole.at_most(-1))


def test_distributions_carry_symbols():
    p, prize = sympy.symbols("p prize")
    solution = evaluate(tosses(p=p))
    count = solution.distribution(up_to=3)
    expected = [p * (1 - p) ** 2, (1 - p) ** 3, 1 / p, (1 - p) / p**2, 1 / p]
    found = [count[3], count.tail, count.mean, count.variance, solution.visits()[tosses()]]
    assert [sympy.cancel(a - b) for a, b in zip(found, expected, strict=True)] == [0] * 5

    @game
    def bet(left=2):
        return 0 if not left else (prize if flip() else 0) + bet(left - 1)

    quarter = Rational(1, 4)
    assert solve(bet()).distribution() == {0: quarter, prize: 2 * quarter, 2 * prize: quarter}
    with pytest.raises(SymbolicError):
        solve(bet()).distribution(up_to=1)


def test_a_cut_list_answers_what_is_certain():
    count = solve(tosses()).distribution(down_to=2, up_to=4)
    assert (count[2.5], count.at_most(1), count.at_least(5)) == (0, Rational(1, 2), Rational(1, 16))
    assert (count.quantile(0.6), count.quantile(Fraction(15, 16))) == (2, 4)
    assert (count.mean, count.variance, count.std) == (2, 2, sympy.sqrt(2))
    assert repr(count) == "Distribution({2: 1/4, 3: 1/8, 4: 1/16}, tail=9/16)"
    copy = pickle.loads(pickle.dumps(solve(tosses()).distribution(up_to=2)))
    assert (copy.variance, copy.tail) == (2, Rational(1, 4))


@pytest.mark.parametrize(
    "question",
    [
        lambda d: d[5],
        lambda d: d[1],
        lambda d: 5 in d,
        lambda d: d.get(5),
        lambda d: d.at_least(6),
        lambda d: d.at_most(5),
        lambda d: d.at_most(0),
        lambda d: d.quantile(0.99),
        lambda d: d.quantile(0.25),
        lambda d: d.quantile(1),
        lambda d: d.map(lambda n: n % 2)[0],
        lambda d: d.map(lambda n: n % 2).mean,
    ],
)
def test_a_cut_list_refuses_what_the_limits_hide(question):
    with pytest.raises(SymgameError, match=r"is not known.*(up_to=4|down_to=2)"):
        question(solve(tosses()).distribution(down_to=2, up_to=4))


def test_a_limit_that_hides_nothing_leaves_a_plain_distribution():
    score = solve(problems.hold_at_20()).distribution(up_to=25, down_to=-oo)
    assert (type(score), score[30], score.quantile(1)) == (Distribution, 0, 25)


@pytest.mark.parametrize("make", [lambda cut: cut, lambda cut: dice(2, cut).map(sum)])
def test_a_tail_cannot_be_rolled(make):
    cut = solve(tosses()).distribution(up_to=3)
    with pytest.raises(RulesError, match="tail of 1/8"):
        solve(game(lambda: roll(make(cut)))())


@game
def wander():
    return 0 if flip() else roll([1, -1]) + wander()


@game
def fading():
    return 1 if flip() else fading() / 2


@pytest.mark.parametrize(
    ("start", "options", "message"),
    [
        (wander(), {}, "up_to"),
        (fading(), {}, "infinite"),
        (tosses(), {"down_to": 3}, "Give up_to"),
        (problems.paid_rerolls(), {"up_to": 90}, "Give down_to"),
        (wander(), {"down_to": -2, "up_to": 2}, "both up and down"),
        (fading(), {"up_to": 0.5}, "infinite"),
    ],
)
def test_an_infinite_list_is_refused_at_once(start, options, message):
    with pytest.raises(TooLargeError, match=message) as raised:
        solve(start).distribution(**options)
    assert "Reached" in str(raised.value)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(("scale", "of"), [(1, "payoff"), (-0.125, "payoff"), (1, "steps")])
def test_with_no_limit_an_endless_list_stops_where_the_tail_is_negligible(scale, of, exact):
    # 2**-50 is the first power of 2 below 1e-15.
    found = solve(scale * tosses(), exact=exact).distribution(of)
    assert {float(x): p for x, p in found.items()} == {
        scale * n: 2**-n if not exact else Rational(1, 2**n) for n in range(1, 51)
    }
    assert float(found.tail) == 2**-50 and float(found.mean) == pytest.approx(2 * scale)


def test_a_tail_that_falls_too_slowly_asks_for_a_limit():
    with pytest.raises(TooLargeError, match="up_to"):
        solve(tosses(p=Fraction(1, 200))).distribution()


def test_too_many_totals_are_refused():
    with pytest.raises(TooLargeError, match="max_states"):
        solve(tosses(), max_states=50).distribution(up_to=1000)


@pytest.mark.parametrize(
    "options",
    [
        {"of": "length"},
        {"of": 30},
        {"up_to": "9"},
        {"up_to": 1, "down_to": 2},
        {"of": "end", "up_to": 1},
    ],
)
def test_bad_requests_are_refused(options):
    with pytest.raises(RulesError):
        solve(solitaire_pig(goal=4)).distribution(**options)


def test_tied_moves_share_the_chance_equally():
    @game
    def sure_or_not():
        return 1 if choose(["sure", "toss"]) == "sure" else roll([0, 2])

    expected = {0: Rational(1, 4), 1: Rational(1, 2), 2: Rational(1, 4)}
    assert solve(sure_or_not()).distribution(" Payoff ") == expected
    assert evaluate(sure_or_not(), uniform).distribution() == expected
