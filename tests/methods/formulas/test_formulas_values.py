"""One formula for a whole game: no choices, given strategies, or choices that are settled."""

from math import comb

import pytest
import sympy
from biased_games import p, pick, q
from problems import penney, piglet, tennis_game, two_states
from sympy import Rational, cancel, oo, pi, sqrt

from symgame import (
    MIN,
    RulesError,
    SymbolicError,
    SymgameError,
    choose,
    die,
    evaluate,
    explore,
    flip,
    game,
    roll,
    solve,
    uniform,
)
from symgame.games import coins

TENNIS = p**4 * (3 - 2 * p) * (4 * p**2 - 8 * p + 5) / (2 * p**2 - 2 * p + 1)
a, b = sympy.symbols("a b", positive=True)


@game
def annuity(*, pay, discount):
    return pay + discount * annuity()


@game
def ruin(purse, *, goal, wins):
    if purse in (0, goal):
        return purse == goal
    return ruin(purse + 1 if flip(wins) else purse - 1)


def test_tennis_is_the_published_formula_in_lowest_terms():
    best = solve(tennis_game(p=p))
    assert best.value == cancel(TENNIS)
    assert best[tennis_game(3, 3)] == p**2 / (2 * p**2 - 2 * p + 1)
    assert best.verify()


def test_penney_with_a_biased_coin_follows_conways_rule():
    def overlap(first, second):
        chance = {"H": p, "T": 1 - p}
        sizes = [k for k in (1, 2, 3) if first[-k:] == second[:k]]
        return sum(1 / sympy.prod(chance[side] for side in second[:k]) for k in sizes)

    for mine, yours in [("HHT", "TTT"), ("THH", "HHT"), ("HTH", "TTH")]:
        wins = overlap(yours, yours) - overlap(yours, mine)
        losses = overlap(mine, mine) - overlap(mine, yours)
        value = evaluate(penney(mine=mine, yours=yours, heads=p)).value
        assert value == cancel(wins / (wins + losses))
    assert solve(penney(heads=p)).value.subs(p, Rational(1, 2)) == Rational(7, 10)


def test_gamblers_ruin_is_the_classic_quotient():
    odds = (1 - p) / p
    assert solve(ruin(7, goal=30, wins=p)).value == cancel((1 - odds**7) / (1 - odds**30))


def test_symbols_in_chances_payoffs_rewards_and_discounts_at_once():
    d, prize, fee = sympy.symbols("d prize fee")

    @game
    def lottery():
        ticket = roll({"win": p, "lose": q, "again": 1 - p - q})
        return {"win": prize, "lose": 0}.get(ticket, d * lottery() - fee)

    again = 1 - p - q
    best = solve(lottery())
    assert best.value == cancel((p * prize - again * fee) / (1 - again * d))
    assert best.verify()
    assert solve(explore(lottery())).value == best.value


def test_many_payoff_symbols_give_a_linear_form():
    prizes = sympy.symbols("u0:171")

    @game
    def plinko(row=0, slot=0):
        return prizes[slot] if row == 17 else plinko(row + 1, slot + 10 * flip())

    expected = sum(Rational(comb(17, k), 2**17) * prizes[10 * k] for k in range(18))
    assert evaluate(plinko()).value == expected

    @game
    def wheel():
        return prizes[roll(range(171))]

    assert evaluate(wheel()).value == sum(prizes) / 171


@pytest.mark.parametrize("name", [sympy.IndexedBase("u").__getitem__, sympy.Function("u")])
def test_indexed_symbols_and_unknown_functions_are_symbols(name):
    @game
    def wheel():
        return name(roll(range(171)))

    assert solve(wheel()).value == sympy.Add(*map(name, range(171))) / 171


def test_a_strategy_may_mix_with_a_symbol():
    mixed = evaluate(two_states(discount=p), lambda decision: {"stay": q, "cash": 1 - q})
    bad = -1 / (1 - p)
    expected = (q * (5 + p * bad / 2) + (1 - q) * (10 + p * bad)) / (1 - q * p / 2)
    assert mixed.value == cancel(expected)
    assert mixed.moves(two_states())["cash"] == cancel(10 + p * bad)


def test_evaluating_two_players_matches_numbers():
    formula = evaluate(piglet(goal=3, heads=p), uniform).value
    for heads in Rational(1, 7), Rational(4, 5):
        assert formula.subs(p, heads) == evaluate(piglet(goal=3, heads=heads), uniform).value


def test_look_ups_take_new_symbols_and_unplayed_positions():
    best = solve(tennis_game(3, 3, p=p))
    assert best[tennis_game(0, 0)] == cancel(TENNIS)
    assert best[q * tennis_game(0, 0)] == cancel(q * TENNIS)
    assert solve(tennis_game(p=0.5))[q + p * tennis_game()] == q + p / 2


def test_an_unplayed_move_to_a_plain_number_keeps_its_symbolic_reward():
    @game
    def done():
        return 2

    @game
    def start():
        return p if choose(["stop", "go"]) == "stop" else q + p * done()

    assert evaluate(start(), lambda d: "stop").moves(start()) == {"stop": p, "go": q + 2 * p}


def test_assumptions_settle_a_choice_even_if_the_losers_cannot_be_ranked():
    prizes = (a, b, a + b, -oo)
    best = solve(pick(prizes=prizes))
    assert (best.value, best.best(pick(prizes=prizes))) == (a + b, (2,))
    assert best.verify()


def test_moves_that_are_the_same_formula_tie():
    prizes = ((p + 1) ** 2, p**2 + 2 * p + 1, p**2 + 2 * p)
    assert solve(pick(prizes=prizes)).best(pick(prizes=prizes)) == (0, 1)


def test_a_discount_counts_as_below_one_when_a_loop_is_compared():
    @game
    def work():
        return a + p * work() if choose(["work", "quit"], by=MIN) == "work" else 0

    assert solve(work()).best(work()) == ("quit",)
    assert solve(annuity(pay=a, discount=1 / (1 + b))).value == cancel(a * (1 + b) / b)
    assert solve(annuity(pay=1, discount=-p)).value == 1 / (p + 1)


def test_a_stake_outside_loops_is_not_taken_to_be_small():
    @game
    def one():
        return 1

    @game
    def bet():
        return a * one() if choose(["stake", "pass"]) == "stake" else one()

    with pytest.raises(SymbolicError, match="sign of"):
        solve(bet())


def test_endless_rewards_need_a_known_sign():
    assert solve(annuity(pay=a, discount=1)).value == oo
    assert solve(annuity(pay=-a * b, discount=1)).value == -oo
    with pytest.raises(SymbolicError, match=r"annuity\(.*sign of p"):
        solve(annuity(pay=p, discount=1))
    with pytest.raises(SymbolicError, match="where n is 0"):
        solve(annuity(pay=sympy.Symbol("n", nonnegative=True), discount=1))


@pytest.mark.parametrize("discount", [1 + a, sqrt(2), -pi])
def test_a_factor_known_to_be_large_is_refused_in_a_loop(discount):
    with pytest.raises(RulesError, match="only outside loops"):
        solve(annuity(pay=1, discount=discount))


@pytest.mark.parametrize("chance", [sqrt(2) / 2, 1 / pi, sqrt(3) - sqrt(2), sympy.exp(-1)])
def test_irrational_chances_stay_exact(chance):
    value = solve(tennis_game(p=chance)).value
    assert not value.atoms(sympy.Float)
    assert abs((value - TENNIS.subs(p, chance)).evalf(60, chop=True)) < 1e-50


def test_irrational_moves_are_compared_exactly():
    prizes = (sqrt(2) + sqrt(3), sqrt(5 + 2 * sqrt(6)), sqrt(2) + sqrt(3) - Rational(1, 10**80))
    best = solve(pick(prizes=prizes))
    assert best.best(pick(prizes=prizes)) == (0, 1)
    assert best.verify()
    heads = sqrt(2) / 2
    ranged = solve(coins(5, goal=7, heads=p), over=(p, 0, 1)).value
    assert solve(coins(5, goal=7, heads=heads)).value == sympy.expand(ranged.subs(p, heads))


def test_a_factor_that_is_one_in_disguise_is_no_discount():
    one = (1 + sqrt(2)) * (sqrt(2) - 1)
    assert solve(annuity(pay=1, discount=one)).value == oo
    assert solve(annuity(pay=1, discount=(p + 1) ** 2 - p**2 - 2 * p)).value == oo


def test_a_chance_that_is_zero_in_disguise_is_no_way_out():
    @game
    def trapped():
        return 5 if flip((p + 1) ** 2 - p**2 - 2 * p - 1) else trapped()

    with pytest.raises(SymbolicError, match=r"trapped\(\) is always 0"):
        solve(trapped())
    assert solve(trapped(), over=(p, 0, 1)).regions[0].value == 0


def test_functions_of_symbols_are_carried_along():
    @game
    def utility():
        return sympy.log(p + roll(die(2)))

    assert solve(utility()).value == (sympy.log(p + 1) + sympy.log(p + 2)) / 2


def test_distributions_and_visits_carry_symbols():
    best = solve(tennis_game(p=p))
    assert best.distribution() == {1: cancel(TENNIS), 0: cancel(1 - TENNIS)}
    deuces = 20 * p**3 * (1 - p) ** 3 / (1 - 2 * p * (1 - p))
    assert best.visits()[tennis_game(3, 3)] == cancel(deuces)

    @game
    def tries():
        return 1 if flip(p) else 1 + tries()

    geometric = solve(tries()).distribution(up_to=3)
    assert dict(geometric) == {k: cancel(p * (1 - p) ** (k - 1)) for k in (1, 2, 3)}
    assert (geometric.mean, geometric.variance) == (1 / p, (1 - p) / p**2)
    assert geometric.tail == cancel((1 - p) ** 3)


@pytest.mark.parametrize("prizes", [(1, 2), (a, 2 * a)])
def test_an_analysis_refuses_a_symbol_that_the_game_lacks(prizes):
    with pytest.raises(SymbolicError, match="has no q"):
        solve(pick(prizes=prizes)).mistakes(lambda decision: {0: q, 1: 1 - q})


def test_verify_refuses_a_wrong_formula():
    best = solve(tennis_game(p=p))
    values = best._answers.main.value.__self__
    values.known[3] = values.known[3] + best._answers.main.arithmetic.read(p**9 / 10**30)
    with pytest.raises(SymgameError, match="The proof fails"):
        best.verify()


def test_a_loss_whose_size_depends_on_a_chance_is_proved_to_be_endless():
    @game
    def losing():
        return losing() - (1 if flip(p) else 2)

    judged = solve(losing())
    assert judged.value == -oo and judged.verify()


def test_a_payoff_that_is_0_for_small_numbers_is_kept_or_refused():
    @game
    def option(*, payoff):
        return payoff if flip() else 0

    for payoff in (sympy.Max(0, a - 5), abs(q) - q):
        assert solve(option(payoff=payoff)).value == payoff / 2
    with pytest.raises(SymbolicError, match="cannot be told"):
        solve(option(payoff=sympy.Max(0, a - 10**6)))
