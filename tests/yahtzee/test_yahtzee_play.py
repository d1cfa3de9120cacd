"""Tables, distributions, chases and duels against plain recursion and closed forms."""

import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
import yahtzee_oracle as oracle
from pytest import approx

from symgame.distributions.distribution import Distribution
from symgame.errors import RulesError, TooLargeError
from symgame.yahtzee import Card, Rules, chase, duel, exact_value, solitaire
from symgame.yahtzee.anchors import Anchors
from symgame.yahtzee.cards import complete

SMALL = ["twos", "threes", "sixes", "pair", "4 of a kind", "full house", "large straight"]
RULES = [
    *map(Rules.named, ("official", "free_joker", "plain", "yatzy")),
    Rules(joker="forced_after_50", boxes=[*SMALL, "yahtzee"], threshold=30, yahtzee_bonus=0),
    Rules(scoring="yatzy", boxes=[*SMALL, "yahtzee"], threshold=20, bonus=7, yahtzee_bonus=11),
    Rules(boxes=SMALL, threshold=33, bonus=0),
]
# The chance of five alike in one turn.
YAHTZEE = 347897 / 7558272
LAST = Card(open=["yahtzee"])


def seeds(quick, slow):
    return [*range(quick), *(pytest.param(n, marks=pytest.mark.slow) for n in range(quick, slow))]


def case(seed, boxes):
    rng, rules = random.Random(seed), RULES[seed % len(RULES)]
    return rng, rules, oracle.random_card(rng, rules, boxes)


def assert_same_moves(rng, found, expected, shift=0):
    for rerolls in (0, 0, 0, 1, 2):
        roll = oracle.random_roll(rng)
        moves = {move: value - shift for move, value in expected(roll, rerolls).items()}
        assert found(roll, rerolls) == approx(moves, abs=1e-10)


@pytest.mark.parametrize("seed", seeds(7, 30))
def test_tables_agree_with_plain_recursion(seed):
    rng, rules, card = case(seed, 2 if seed < 14 else 3)
    table = solitaire(rules)
    value, moves = oracle.turn(rules, oracle.state(card), oracle.solitaire(rules))
    assert table.value(card) == approx(value - card.score, abs=1e-10)
    assert float(exact_value(rules, card)) == approx(table.value(card), abs=1e-12)
    assert_same_moves(rng, lambda *turn: table.moves(card, *turn), moves, card.score)


@pytest.mark.parametrize("seed", seeds(3, 28))
def test_chases_agree_with_plain_recursion(seed):
    rng, rules, card = case(seed, 2)
    scores = [card.score + rng.choice([0, 5, 20, 45, 130]) + n / 2 for n in range(4)]

    def utility(total):
        return sum((total > score) + (total == score) / 2 for score in scores) / 4

    found = chase(dict.fromkeys(scores, 1 / 4), rules, card)
    value, moves = oracle.turn(rules, oracle.state(card), oracle.solitaire(rules, utility))
    assert found.value() == approx(value, abs=1e-12)
    assert_same_moves(rng, found.moves, moves)


@pytest.mark.parametrize("seed", seeds(3, 21))
def test_duels_agree_with_plain_recursion(seed):
    rng, rules, card = case(seed, 1 if seed < 3 else 2)
    other = oracle.random_card(rng, rules, 1)
    chance, against = oracle.duel(rules)
    found = duel(card, other, rules)
    value, moves = oracle.turn(rules, oracle.state(card), against(oracle.state(other)))
    assert found.value() == approx(value, abs=1e-12)
    assert_same_moves(rng, found.moves, moves)

    roll = oracle.random_roll(rng)
    card = card.fill(next(iter(found.moves(roll, 0))), roll, rules)
    reply = oracle.turn(rules, oracle.state(other), against(oracle.state(card)))[1]
    assert found.value(other, card) == approx(chance(oracle.state(other), oracle.state(card)))
    assert_same_moves(rng, lambda *turn: found.moves(other, card, *turn), reply)


@pytest.mark.parametrize("seed", range(14))
def test_a_distribution_has_the_mean_of_its_table_and_its_parts(seed):
    _, rules, card = case(seed, 4)
    table = solitaire(rules)
    scores = table.distribution(card)
    assert sum(scores.values()) == approx(1, abs=1e-12)
    assert scores.mean == approx(card.score + table.value(card), abs=1e-9)
    if not rules.yahtzee_bonus:
        parts = [table.distribution(card, of=part) for part in ("bonus", *card.open)]
        assert sum(part.mean for part in parts) == approx(table.value(card), abs=1e-9)


@pytest.mark.parametrize("seed", range(7))
def test_a_chase_does_at_least_as_well_as_playing_for_points(seed):
    _, rules, card = case(seed, 4)
    scores = solitaire(rules).distribution(card)
    target, top = scores.quantile(0.8), max(scores)
    assert scores.at_least(target) - 1e-12 <= chase(target, rules, card).value() < 1
    assert chase(top, rules, card).value() > 0
    assert chase(scores, rules, card).value() >= 0.5 - 1e-12


def test_the_last_sixes_are_binomial():
    # Each die has three tries, and three sixes earn the bonus.
    p, card = Fraction(91, 216), Card(open=["sixes"], upper=45, score=100)
    ways = [1, 5, 10, 10, 5, 1]
    chances = [float(ways[n] * p**n * (1 - p) ** (5 - n)) for n in range(6)]
    expected = {100 + 6 * n + 35 * (n >= 3): chances[n] for n in range(6)}
    assert dict(solitaire().distribution(card)) == approx(expected)
    assert solitaire().distribution(card, of="Bonus")[35] == approx(sum(chances[3:]))
    assert solitaire().distribution(card, of="6s")[12] == approx(chances[2])
    assert chase(153, card=card).value() == approx(sum(chances[3:]))
    with pytest.raises(RulesError, match="ones is not open"):
        solitaire().distribution(card, of="ones")


def test_a_full_card_has_nothing_left_to_chance():
    full = Card(open=[], upper=70, score=250)
    assert dict(solitaire().distribution(full)) == {250: 1}
    assert dict(solitaire().distribution(full, of="bonus")) == {0: 1}
    assert [chase(target, card=full).value() for target in (250, 251)] == [1, 0]
    assert duel(full, full).value() == 0.5
    assert exact_value(card=full) == 0


def test_tied_moves_share_a_value_and_keep_their_order():
    moves = solitaire().moves(LAST, "12346", 2)
    assert list(moves)[:6] == [(), (1,), (2,), (3,), (4,), (6,)]
    assert len(set(list(moves.values())[:6])) == 1


def test_merging_subtotals_leaves_310654_unfinished_anchors():
    anchors = Anchors(Rules(), complete(Card(), Rules()))
    assert anchors.size - len(anchors.stages[0]) == 310_654


@pytest.mark.parametrize(
    ("rival", "chance"),
    [
        *((target, YAHTZEE) for target in (1, 50, 49.5, np.int64(50), sympy.Integer(50))),
        *((target, 0) for target in (51, 50.5, 10**30)),
        *((target, 1) for target in (0, -5, -(10**30))),
        (Distribution({50: 1}), YAHTZEE / 2),
        (Distribution({0: 0.5, 10**30: 0.5}), (1 + YAHTZEE) / 4),
    ],
)
def test_a_target_is_reached_and_a_rival_is_beaten(rival, chance):
    assert chase(rival, card=LAST).value() == approx(chance, abs=1e-15)


@pytest.mark.parametrize(
    "rival", ["high", None, True, [250], sympy.oo, sympy.Symbol("t"), {"a": 1}, {250: 0.5}]
)
def test_what_cannot_be_chased_is_refused(rival):
    with pytest.raises(RulesError):
        chase(rival, card=LAST)


def test_a_chase_answers_for_later_cards_and_for_unrelated_ones():
    first = Card(open=["threes", "yahtzee", "chance"], upper=54, score=150)
    found = chase(215, card=first)
    later = first.fill("yahtzee", "22222")
    beyond = [Card(later.open, 54, 50, score) for score in (90, 205)]
    for card in (later, *beyond, Card(["fives"], score=205), first):
        fresh = chase(215, card=card)
        assert found.value(card) == approx(fresh.value(), abs=1e-14)
        assert found.moves(card, "33345", 1) == approx(fresh.moves(dice="33345", rerolls=1))


def test_a_duel_against_a_full_card_is_a_chase():
    card, full = Card(open=["fours", "full_house", "chance"], upper=51), Card([], score=60)
    assert duel(card, full).value() == approx(chase({60: 1}, card=card).value(), abs=1e-14)


def test_a_lead_that_cannot_be_caught_wins():
    far = Card(open=["yahtzee"], score=10**30)
    assert (duel(far, LAST).value(), duel(LAST, far).value()) == (1, 0)


@pytest.mark.parametrize("call", [(), ("23444",), (LAST, "23444"), ("23444", 2, 1)])
def test_moves_names_its_arguments_when_they_are_wrong(call):
    with pytest.raises(RulesError, match=r"\(card, dice, rerolls\)"):
        chase(50, card=LAST).moves(*call)


def test_players_must_alternate():
    with pytest.raises(RulesError, match="1 open boxes while the other has 2"):
        duel(LAST, Card(open=["ones", "twos"]))


def test_a_large_duel_is_refused_with_its_size():
    with pytest.raises(TooLargeError, match=r"(?s)\d{2}(,\d{3}){4} anchors.*chase"):
        duel(Card(), Card())


@pytest.mark.slow
def test_bonuses_that_spread_scores_too_far_are_refused():
    rules = Rules(yahtzee_bonus=10_000)
    with pytest.raises(TooLargeError, match="lower the bonuses"):
        chase({0: 0.5, 100_000: 0.5}, rules)
    with pytest.raises(TooLargeError, match="lower the bonuses"):
        solitaire(rules).distribution()
