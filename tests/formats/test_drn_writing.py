"""Writing Storm's explicit format: both Storm and `read_drn` must find the game's value."""

import re

import problems
import pytest
from random_games import EXAMPLES, FAMILIES, random_game
from storm import storm_value
from sympy import Rational, Symbol, cancel, oo, sqrt

from symgame import MAX, MIN, FormatError, choose, flip, force, game, games, solve
from symgame.formats import read_drn, write_drn


@game
def prize(amount):
    return amount


@game
def tips():
    """Resting for ever is allowed, and earns nothing."""
    return tips() if choose(["rest", "work"]) == "rest" else 3 if flip() else 1 + tips()


@game
def doubled():
    return 2 * prize(3)


@game(endless=Rational(1, 2))
def drawn():
    return drawn() if choose(["wait", "resign"]) == "wait" else 0


@game
def fair_bet():
    return 1 if flip() else -1


GAMES = [
    (problems.frozen_lake(), 'Pmax=? [F "win"]', Rational(14, 17)),
    (problems.penney(), 'P=? [F "win"]', Rational(7, 10)),
    (1 - problems.penney(), 'P=? [F "win"]', Rational(3, 10)),
    (problems.toggle_cards(15, faces=2), 'R{"reward"}min=? [F "end"]', Rational(8936, 1575)),
    (problems.forest(), 'R{"reward"}max=? [F "end"]', Rational(6561, 250)),
    (problems.red_and_black(2, 2), 'R{"reward"}max=? [F "end"]', Rational(2, 3)),
    (problems.paid_rerolls(), '-R{"cost"}min=? [F "end"]', Rational(1223, 14)),
    (problems.endless_grid(), '-R{"cost"}min=? [F "end"]', -2),
    (games.pig(goal=2), 'P=? [F "win"]', Rational(6, 7)),
    (tips(), 'R{"reward"}max=? [C]', 4),
    (fair_bet(), 'R{"reward"}=? [F "end"]', 0),
    (prize(5), 'R{"reward"}=? [F "end"]', 5),
    (prize(oo), 'R{"reward"}=? [F "end"]', oo),
]


def read_back(path, question):
    if question.startswith("P"):
        return solve(read_drn(path, "win", by=MIN if "min" in question else MAX)).value
    reward = re.search(r'\{"(\w+)"\}', question)[1]
    value = solve(read_drn(path, "end", reward, MIN if "min" in question else MAX)).value
    return -value if question.startswith("-") else value


@pytest.mark.parametrize(("start", "question", "value"), GAMES, ids=str)
@pytest.mark.storm
def test_storm_finds_the_known_value(start, question, value, tmp_path):
    path = tmp_path / "game.drn"
    assert write_drn(start, path) == question
    assert question in path.read_text().splitlines()[0]
    if "[C]" not in question:
        assert read_back(path, question) == value
    assert storm_value(path, question) == value


@pytest.mark.storm
def test_a_known_opponent_leaves_one_chooser(tmp_path):
    def hold(decision):
        return "hold"

    question = write_drn(force(games.pig(goal=3), opponent=hold), tmp_path / "pig.drn")
    assert question == 'Pmax=? [F "win"]'
    assert "action hold" in (tmp_path / "pig.drn").read_text()
    assert storm_value(tmp_path / "pig.drn", question) == Rational(37584, 43681)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.storm
def test_storm_agrees_on_random_games(family, tmp_path):
    path, written = tmp_path / "game.drn", 0
    for seed in range(8 * EXAMPLES):
        graph = random_game(seed, family)
        try:
            question = write_drn(graph, path)
        except FormatError:
            continue
        written += 1
        value = solve(graph).value
        assert "[C]" in question or read_back(path, question) == value, seed
        assert storm_value(path, question) == value, seed
    assert written


@pytest.mark.storm
def test_symbols_become_parameters(tmp_path):
    p, path = Symbol("p"), tmp_path / "tennis.drn"
    write_drn(problems.tennis_game(p=p), path)
    formula = p**4 * (3 - 2 * p) * (4 * p**2 - 8 * p + 5) / (2 * p**2 - 2 * p + 1)
    assert cancel(solve(read_drn(path, "win")).value - formula) == 0
    stormpy = pytest.importorskip("stormpy")
    model = stormpy.build_model_from_drn[stormpy.RationalFunction](str(path))
    assert [x.name for x in model.collect_all_parameters()] == ["p"]


@pytest.mark.parametrize(
    ("start", "complaint"),
    [
        (games.pig(goal=5), "Both players choose"),
        (doubled(), "multiplies what follows by 2"),
        (drawn(), "go on for ever"),
        (problems.tennis_game(p=sqrt(2) / 2), "no ratio of polynomials"),
        (problems.tennis_game(p=Symbol("my p")), "plain names"),
    ],
    ids=str,
)
def test_what_drn_cannot_say_is_refused_and_nothing_is_lost(start, complaint, tmp_path):
    path = tmp_path / "game.drn"
    path.write_text("old")
    with pytest.raises(FormatError, match=complaint):
        write_drn(start, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
