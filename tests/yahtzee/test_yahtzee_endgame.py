"""The exact engine on endgames, as a check of the float tables and for its own sake."""

import pytest
from pytest import approx
from sympy import Rational
from test_yahtzee_play import case, seeds
from yahtzee_oracle import random_roll

from symgame import evaluate, solve, with_utility
from symgame.errors import RulesError
from symgame.yahtzee import Card, chase, endgame, exact_value, solitaire

LATE = Card(open=["large_straight", "yahtzee"], upper=57)


def test_the_large_straight_and_the_yahtzee_are_worth_a_known_fraction():
    best = solve(endgame(LATE, "free_joker"))
    assert best.value == Rational(177634159054587245, 9254651051409408)
    assert best.best(endgame(LATE, "free_joker", dice="23444", rerolls=2)) == ((2, 3, 4),)


@pytest.mark.parametrize("seed", seeds(1, 7))
def test_the_tables_agree_with_the_exact_engine(seed):
    rng, rules, card = case(seed, 2 if seed < 6 else 3)
    table, best = solitaire(rules), solve(endgame(card, rules))
    assert best.value == exact_value(rules, card)
    assert table.value(card) == approx(float(best.value), abs=1e-12)
    for rerolls in (0, 0, 0, 1, 1, 2, 2):
        dice = random_roll(rng)
        exact = best.moves(endgame(card, rules, dice=dice, rerolls=rerolls))
        assert table.moves(card, dice, rerolls) == approx({m: float(v) for m, v in exact.items()})


def test_a_joker_and_both_bonuses_in_one_endgame():
    card = Card(open=["twos", "large_straight"], upper=58, yahtzee_box=50, score=200)
    best = solve(endgame(card, dice="44444", rerolls=0))
    # The joker pays 40 and 100. Then each die has three tries at a two, and three twos earn 35.
    twos = solitaire().value(Card(open=["twos"], upper=58, yahtzee_box=50))
    assert float(best.value) == approx(140 + twos, abs=1e-12)
    assert twos > 10 * 91 / 216 + 35 * 0.354


def test_the_tables_advice_is_a_best_strategy():
    card, table = Card(open=["sixes"], upper=45, yahtzee_box=50), solitaire()

    def advised(decision):
        state = decision.state
        return next(iter(table.moves(state.card, state.dice, state.rerolls)))

    assert evaluate(endgame(card), advised).value == exact_value(card=card)


def test_the_middle_of_a_turn_needs_dice_and_rerolls():
    with pytest.raises(RulesError, match="both dice and rerolls"):
        endgame(LATE, dice="23444")
    with pytest.raises(RulesError, match="card is full"):
        endgame(Card(open=[]), dice="23444", rerolls=0)
    assert solve(endgame(Card(open=[], score=200))).value == 0


@pytest.mark.parametrize("seed", seeds(0, 7))
def test_the_float_distribution_is_the_exact_one(seed):
    _, rules, card = case(seed, 2)
    exact = solve(endgame(card, rules)).distribution()
    expected = {card.score + points: float(chance) for points, chance in exact.items()}
    assert dict(solitaire(rules).distribution(card)) == approx(expected, abs=1e-13)


def test_mistakes_add_up_to_the_points_lost():
    best = solve(endgame(Card(open=["chance"])))
    mistakes = best.mistakes(lambda decision: "chance")
    assert sum(mistakes["cost"]) == Rational(70, 3) - Rational(35, 2)
    assert best.distribution()[30] == Rational(1, 3) ** 5


@pytest.mark.slow
def test_a_chase_is_an_endgame_with_a_utility():
    card = Card(open=["threes", "full_house"], upper=54, yahtzee_box=50)
    exact = solve(with_utility(endgame(card), lambda total: total >= 66, cap=66))
    assert chase(66, card=card).value() == approx(float(exact.value), abs=1e-13)
