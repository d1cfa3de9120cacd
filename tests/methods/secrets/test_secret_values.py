"""Games with secrets have their published values, or those of a closed form."""

import warnings
from fractions import Fraction
from math import comb

import pytest
import secret_games as known
from secret_games import BEATS, LEDUC, sign
from sympy import Rational, Symbol, sqrt

from symgame import (
    MAX,
    MIN,
    NOBODY,
    SymgameError,
    choose,
    evaluate,
    flip,
    game,
    reveal,
    roll,
    solve,
    sweep,
    together,
    uniform,
    with_horizon,
)
from symgame.games import goofspiel, kuhn_poker, leduc_poker, liars_dice, pig

VALUES = [
    (known.no_rock(), "1/3"),
    (known.odd_or_even(), "1/12"),
    (known.blotto(), "14/9"),
    (goofspiel(3, (1, 2, 4), (1, 3, 4)), "-947/1140"),
    (known.oshi_zumo(8, 7, -1), "-19/81"),
    (kuhn_poker(), "-1/18"),
    (leduc_poker(), LEDUC),
    (liars_dice(4), "1/16"),
    (known.dice_match(), "191/256"),
    (known.le_her(), "11327/22100"),
    (known.monty_hall(hostile=False), "2/3"),
    (known.monty_hall(hostile=True), "2/3"),
    (known.tiger(), "68/25"),
    (known.big_match(), "5"),
]


def proved(rules, **options):
    solution = solve(rules, **options)
    assert solution.verify()
    return solution


@pytest.mark.parametrize(("rules", "value"), VALUES, ids=lambda x: str(x)[:24])
def test_a_known_value_is_found_exactly(rules, value):
    assert proved(rules).value == Rational(value)


@pytest.mark.slow
@pytest.mark.parametrize(("rules", "value"), VALUES, ids=lambda x: str(x)[:24])
def test_a_known_value_lies_in_narrow_bounds(rules, value):
    low, high = proved(rules, exact=False).bounds
    assert Fraction(low) <= Fraction(value) <= Fraction(high) and high - low < 1e-9


@pytest.mark.slow
def test_liars_dice_with_six_faces():
    assert proved(liars_dice(6)).value == Rational(-7, 258)


@pytest.mark.slow
@pytest.mark.parametrize("exact", [True, False])
def test_goofspiel_opens_as_rhoads_and_bartholdi_found(exact):
    best = proved(goofspiel(5), exact=exact)
    first = best.mix(goofspiel(5), 5, player=0)
    assert [round(float(first[bid]), 4) for bid in range(1, 6)] == [0.1123, 0.0241, 0, 0, 0.8636]
    assert best.bounds[0] <= 0 <= best.bounds[1]


def test_inspection_has_its_closed_form_at_every_position():
    best = proved(known.inspection(7, 3))
    for n in range(2, 9):
        for m in range(1, n):
            total = sum(comb(n, i) for i in range(m + 1))
            assert best[known.inspection(n, m)] == Rational(comb(n - 1, m), total)


def test_uniform_play_in_kuhn_poker():
    cases = [
        evaluate(kuhn_poker(), uniform),
        solve(kuhn_poker(), opponent=uniform),
        solve(-kuhn_poker(), opponent=uniform),
    ]
    assert [case.value for case in cases] == [Rational(1, 8), Rational(1, 2), Rational(5, 12)]
    assert all(case.verify() for case in cases)


def test_given_strategies_can_hold_a_symbol():
    p = Symbol("p")
    found = evaluate(known.odd_or_even(), lambda _: {1: p, 2: 1 - p})
    assert (found.value - (-2 * p**2 + 6 * p * (1 - p) - 4 * (1 - p) ** 2)).expand() == 0
    assert found.verify()


def test_a_sweep_solves_each_game():
    table = sweep(lambda days: known.inspection(days, 1), {"days": [2, 3, 4]})
    assert table["value"] == tuple(Rational(n - 1, n + 1) for n in (2, 3, 4))


@pytest.mark.parametrize("size", [5, 40])  # by the integer simplex, and by a linear programme
@pytest.mark.parametrize("unit", [1, Fraction(1, 10**400), 10**400], ids=["1", "tiny", "huge"])
def test_a_diagonal_matrix_is_worth_a_harmonic_mean(size, unit):
    @game
    def search():
        look, hide = together(range(1, size + 1), range(1, size + 1))
        return unit * look * (look == hide)

    assert proved(search()).value == unit / sum(Fraction(1, i) for i in range(1, size + 1))


@pytest.mark.parametrize("digits", [12, 20, 60, 400])
def test_a_tiny_prize_for_bluffing_is_collected(digits):
    # Kuhn's first player may bluff with any chance up to 1/3 at no cost, so the prize decides.
    prize = Fraction(1, 10**digits)

    @game
    def kuhn():
        a = roll([1, 2, 3], seen_by=MAX)
        high = sign(a - roll([c for c in (1, 2, 3) if c != a], seen_by=MIN))
        if choose(["check", "bet"]) == "bet":
            return prize * (a == 1) + (1 if choose(["fold", "call"], MIN) == "fold" else 2 * high)
        if choose(["check", "bet"], by=MIN) == "check":
            return high
        return -1 if choose(["fold", "call"]) == "fold" else 2 * high

    assert proved(kuhn()).value == Fraction(-1, 18) + prize / 9


def test_kuhn_poker_means_the_same_with_a_call_for_each_turn():
    @game
    def deal():
        return turn(a := roll([1, 2, 3], MAX), roll({1, 2, 3} - {a}, MIN))

    @game
    def turn(mine, yours, last=None):
        if last == "bet":
            return -1 if choose(["fold", "call"]) == "fold" else 2 * sign(mine - yours)
        move = choose(["check", "bet"])
        return sign(mine - yours) if move == last else -turn(yours, mine, move)

    best = proved(deal())
    assert best.value == Rational(-1, 18)
    assert evaluate(kuhn_poker(), uniform).value == evaluate(deal(), uniform).value
    assert best.mix(deal(), 2, "bet", player=1)["call"] == Rational(1, 3)


@pytest.mark.parametrize(
    "moves",
    [
        lambda: together([1, 2], [1, 2], secret=True),
        lambda: (choose([1, 2], secret=True), choose([1, 2], by=MIN)),
        lambda: (choose([1, 2], by=MIN, secret=True), choose([1, 2], secret=True)),
    ],
)
def test_a_secret_move_and_a_reply_are_simultaneous(moves):
    @game
    def fingers():
        total = sum(moves())
        return total if total % 2 else -total

    assert proved(fingers()).value == Rational(1, 12)


@game
def guess(coin):
    return choose([False, True]) == coin


@game
def detour(coin):
    return guess(coin)


@pytest.mark.parametrize(
    ("on_heads", "chance"),
    [
        (lambda: roll([1, 2], seen_by=MIN), "1/2"),
        (lambda: choose("ab", by=MIN, secret=True), "1/2"),
        (lambda: reveal("heads", to=MIN), "1/2"),
        (lambda: reveal("heads", to=MAX), "1"),
        (lambda: roll([7]), "1"),
        (lambda: choose([7], by=MIN), "1"),
    ],
)
def test_only_an_event_that_is_seen_leaves_a_trace(on_heads, chance):
    @game
    def toss():
        if coin := flip(seen_by=NOBODY):
            on_heads()
        return guess(coin)

    assert proved(toss()).value == Rational(chance)


def test_calls_settings_and_rewards_tell_nothing():
    @game
    def toss():
        return 10 + detour(True) if flip(seen_by=NOBODY) else by_setting(coin=False)

    @game
    def by_setting(*, coin):
        return guess(coin)

    assert proved(toss()).value == Rational(11, 2)


def test_a_returned_max_is_a_move_made_without_the_secret():
    @game
    def pays(amount):
        return amount

    @game
    def boxes():
        left = flip(seen_by=NOBODY)
        return max(pays(left), pays(not left))

    assert proved(boxes()).value == Rational(1, 2)


@pytest.mark.slow
@pytest.mark.parametrize("exact", [True, False])
def test_the_fast_path_keeps_an_outcome_that_the_rules_ignore(exact):
    @game
    def days(left):
        return growl(roll([0, 1], seen_by=NOBODY), left) if left else 0

    @game
    def growl(door, left):
        roll({door: Fraction(3, 4), 1 - door: Fraction(1, 4)})
        return (choose([0, 1]) == door) + days(left - 1)

    assert proved(days(1000), exact=exact).value == 750


def test_a_secret_is_found_at_the_far_end_of_a_large_float_game():
    @game
    def walk(steps=0):
        return kuhn_poker() if steps >= 2000 else walk(steps + roll([1, 2, 3]))

    assert solve(walk(), exact=False).value == pytest.approx(-1 / 18, abs=1e-12)


def test_an_irrational_value_gets_bounds():
    low, high = proved(known.root(), exact=False).bounds
    assert Rational(low) < sqrt(2) - 1 < Rational(high) and high - low < 1e-9


def test_a_value_that_no_strategy_attains_gets_bounds_and_a_warning():
    with pytest.warns(match="no strategy is optimal"):
        low, high = proved(known.snowball(), exact=False).bounds
    assert 0.99 < low < 1 <= high < 1.001


@pytest.mark.parametrize("rules", [known.root(), known.snowball()], ids=str)
def test_a_cycle_with_no_exact_solution_points_to_floats(rules):
    with pytest.raises(SymgameError, match="exact=False"):
        solve(rules)


def test_a_horizon_makes_a_cycle_exact():
    # A round is worth w / (1 + w), where w = (1 + the next round's value) / 2.
    value = Fraction(0)
    for _ in range(3):
        value = (1 + value) / (3 + value)
    assert proved(with_horizon(known.root(), 3)).value == value


def test_a_cycle_of_matrices_is_a_gamblers_ruin():
    # Each round is the matrix game of these chances, whose value is 12/25.
    @game
    def ruin(stake):
        if stake in (0, 8):
            return stake // 8
        a, b = together([0, 1], [0, 1])
        return ruin(stake + 1) if flip([[0.9, 0.2], [0.3, 0.6]][a][b]) else ruin(stake - 1)

    ratio = Fraction(13, 12)
    assert proved(ruin(3)).value == (ratio**3 - 1) / (ratio**8 - 1)


def test_a_cycle_can_change_seats():
    @game
    def sudden_death():
        kick, dive = together("LR", "LR")
        return 1 if flip(0.3 if kick == dive else 0.9) else 1 - sudden_death()

    assert proved(sudden_death()).value == Rational(5, 7)  # v = 3/5 + 2/5 (1 - v)


@pytest.mark.parametrize("exact", [True, False])
def test_a_cycle_can_deal_new_secrets(exact):
    @game
    def hands():
        a = roll([1, 2, 3], seen_by=MAX)
        high = sign(a - roll({1, 2, 3} - {a}, seen_by=MIN))
        if choose(["check", "bet"]) == "bet":
            won = 1 if choose(["fold", "call"], by=MIN) == "fold" else 2 * high
        elif choose(["check", "bet"], by=MIN) == "check":
            won = high
        else:
            won = -1 if choose(["fold", "call"]) == "fold" else 2 * high
        return won - hands() / 2

    low, high = proved(hands(), exact=exact).bounds  # v = -1/18 - v/2
    assert Rational(low) <= Rational(-1, 27) <= Rational(high) and high - low <= 1e-9 * (not exact)


def test_a_game_of_turns_can_follow_a_simultaneous_move():
    @game
    def who_starts():
        a, b = together(BEATS, ["paper", "scissors"])
        return (BEATS[a] == b) - (BEATS[b] == a) + pig(goal=6)

    assert proved(who_starts()).value == Rational(1, 3) + solve(pig(goal=6)).value


@pytest.mark.slow
def test_bounds_are_close_where_newtons_method_strays():
    # An entry is a payoff, the name of the next matrix, or a toss between two of those.
    matrices = {
        "a": [[("b", "a"), "b"], ["b", "c"], [(0.5, "b"), 0.5]],
        "b": [[("c", 0.5), "c", "a"], ["c", 1, (1, "c")], ["c", ("b", 1), 1]],
        "c": [["b", 1, ("a", "b")], ["b", 0.5, "a"], ["c", "c", ("a", 0)]],
    }

    @game
    def play(name="a"):
        row, column = together(range(3), range(len(matrices[name][0])))
        entry = matrices[name][row][column]
        entry = roll(entry) if isinstance(entry, tuple) else entry
        return play(entry) if entry in matrices else entry

    with warnings.catch_warnings(action="ignore"):
        low, high = proved(play(), exact=False).bounds
    assert 0.499 < low <= 0.5 <= high < 0.501
