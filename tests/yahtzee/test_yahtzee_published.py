"""Figures from outside symgame; data/yahtzee/README.md gives their sources."""

import json
from pathlib import Path

import pytest
from pytest import approx
from sympy import Rational

from symgame.yahtzee import Card, Rules, chase, duel, exact_value, solitaire

DATA = Path(__file__).parents[2] / "data" / "yahtzee"
VALUES = json.loads((DATA / "values.json").read_text())
POSITIONS = json.loads((DATA / "positions.json").read_text())
LATE = Card(open=["large_straight", "yahtzee"], upper=57)


def variant(row):
    return Rules.named(row["variant"], **row["changes"])


@pytest.mark.parametrize("row", VALUES, ids=lambda row: str(row["value"]))
def test_the_best_expected_score(row):
    assert solitaire(variant(row)).value() == approx(row["value"], abs=1e-10)


@pytest.mark.parametrize("rules", ["official", "free_joker"])
@pytest.mark.parametrize("position", POSITIONS)
def test_the_best_move(position, rules):
    table, known = solitaire(rules), position[rules]
    card = Card(position["open"], position["upper"], position["yahtzee_box"])
    moves = table.moves(card, position["dice"], position["rerolls"])
    best, value = next(iter(moves.items()))
    assert best == (known["best"] if isinstance(best, str) else tuple(known["best"]))
    assert value == approx(known["value"], abs=1e-10)
    assert len(moves) == known["legal_moves"]
    assert list(moves.values()) == sorted(moves.values(), reverse=True)
    assert table.value(card) == approx(known["card_value"], abs=1e-10)


def test_an_endgame_as_a_fraction():
    assert exact_value("free_joker", LATE) == Rational(177634159054587245, 9254651051409408)


def test_the_endgame_as_a_duel():
    ahead = Card(LATE.open, LATE.upper, score=1)
    assert duel(LATE, LATE, "free_joker").value() == approx(0.4992623343, abs=1e-10)
    assert duel(ahead, LATE, "free_joker").value() == approx(0.7254959401, abs=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("row", [r for r in VALUES if "numerator" in r], ids=["official", "kelly"])
def test_the_whole_game_as_a_fraction(row):
    exact = exact_value(variant(row))
    assert exact == Rational(int(row["numerator"]), 2 ** row["twos"] * 3 ** row["threes"])
    assert abs(Rational(solitaire(variant(row)).value()) - exact) < 1e-12


@pytest.fixture(scope="module")
def table():
    return solitaire("free_joker")


@pytest.mark.slow
def test_the_best_players_scores(table):
    scores = table.distribution()
    percentiles = [scores.quantile(q / 100) for q in (1, 5, 10, 25, 50, 75, 90, 95)]
    assert scores.mean == approx(254.5896094820, abs=1e-9)
    # Two other tie rules give these two.
    assert 59.61144 < scores.std < 59.61173
    assert (min(scores), max(scores, key=scores.get), max(scores)) == (12, 266, 1575)
    assert percentiles == [151, 180, 194, 217, 248, 272, 318, 388]
    assert scores.quantile(0.99) == 474
    assert table.distribution(of="bonus")[35] == approx(0.6812, abs=5e-5)
    assert table.distribution(of="yahtzee")[50] == approx(0.3374, abs=5e-5)


@pytest.mark.slow
def test_the_best_chance_of_reaching_a_target():
    player = chase(300, "free_joker")  # a head start makes it a lower target
    for target, chance in (200, 0.9108046040), (250, 0.5418869198), (300, 0.1760309197):
        assert player.value(Card(score=300 - target)) == approx(chance, abs=1e-10)


@pytest.mark.slow
def test_the_best_chance_of_beating_the_best_player(table):
    assert chase(table.distribution(), "free_joker").value() == approx(0.50362, abs=5e-6)
