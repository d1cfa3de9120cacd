"""`verify()` fails on a wrong strategy, value or view; and files of games with secrets."""

from pathlib import Path

import pytest
import secret_games as known
from secret_games import LEDUC
from sympy import Rational

from symgame import (
    BOTH,
    MIN,
    FormatError,
    SymgameError,
    choose,
    evaluate,
    explore,
    flip,
    game,
    load,
    save,
    solve,
    uniform,
)
from symgame.cli import main
from symgame.games import goofspiel, kuhn_poker
from symgame.methods.secrets import induction
from symgame.models.secrets import records

SAMPLE = Path(__file__).parents[2] / "formats" / "version_2" / "secrets.symgame"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.symgame"


def altered(solution, path, old, new):
    save(solution, path)
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
    return load(path)


@pytest.mark.parametrize(
    ("rules", "old", "new"),
    [
        (kuhn_poker(), '"-1/18"', '"-1/17"'),
        (kuhn_poker(), '"call"],["2/3","1/3"]', '"call"],["0.66666666666","0.33333333334"]'),
        (
            kuhn_poker(),
            '[3,"bet"],["fold","call"],["0","1"]',
            '[3,"bet"],["fold","call"],["1","0"]',
        ),
        (known.odd_or_even(), '["7/12","5/12"]', '["1/2","1/2"]'),
        (known.inspection(3, 1), '"1/3"]', '"1/4"]'),  # a later position's value
        (known.big_match(), '["root",0,"5"]', '["root",0,"6"]'),
        (known.big_match(), '["1/2","1/2"]', '["1/3","2/3"]'),
    ],
)
def test_a_changed_value_or_mix_fails(path, rules, old, new):
    loaded = altered(solve(rules), path, old, new)
    with pytest.raises(SymgameError, match="The proof fails"):
        loaded.verify()


def test_narrowed_bounds_fail(path):
    save(solve(known.root(), exact=False), path)
    line = next(x for x in path.read_text().splitlines() if x.startswith('["root",0,'))
    loaded = altered(load(path), path, line, '["root",0,"0.41421356","0.414213562"]')
    with pytest.raises(SymgameError, match="The proof fails"):
        loaded.verify()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["7/12","5/12"]', '["7/12","6/12"]', "sum to 1"),
        ('["7/12","5/12"]', '["13/12","-1/12"]', "sum to 1"),
        ('["mix",0,1,null,[],[1,2],["7/12","5/12"]]', "", "lacks a mix"),
        ('["root",0,"1/12"]', "", "gives no value"),
    ],
)
def test_a_malformed_file_is_refused(path, old, new, message):
    with pytest.raises(FormatError, match=message):
        altered(solve(known.odd_or_even()), path, old, new)


def test_a_changed_value_of_given_play_is_refused(path):
    with pytest.raises(FormatError, match="not that of its strategies"):
        altered(evaluate(kuhn_poker(), uniform), path, '"1/8"', '"1/7"')


@pytest.mark.parametrize("exact", [True, False])
def test_a_fault_in_the_matrix_solver_is_caught(monkeypatch, exact):
    right = induction.solve_matrix

    def wrong(payoffs):
        value, x, y = right(payoffs)
        return value, x[::-1], y

    monkeypatch.setattr(induction, "solve_matrix", wrong)
    if exact:
        with pytest.raises(SymgameError, match="The proof fails"):
            solve(known.odd_or_even()).verify()
    else:  # the bounds are best replies, so they widen
        with pytest.warns(match="proved only"):
            low, high = solve(known.odd_or_even(), exact=False).bounds
        assert low < 1 / 12 < high


def test_a_solver_that_sees_every_card_is_caught(monkeypatch):
    right = records._told

    def shown(spec, label, seat):
        public, private = right(spec, label, seat)
        return public, (private[0] or private[1],) * 2

    monkeypatch.setattr(records, "_told", shown)
    face_up = solve(kuhn_poker())
    assert face_up.value == 0
    with pytest.raises(SymgameError):
        face_up.verify()


def test_a_changed_audience_is_caught():
    audience = MIN

    @game
    def guess():
        return flip(seen_by=audience) == choose([False, True])

    best, audience = solve(guess()), BOTH
    with pytest.raises(SymgameError, match="The proof fails"):
        best.verify()


@pytest.mark.parametrize(
    "make",
    [
        lambda: solve(kuhn_poker()),
        lambda: solve(known.tiger()),
        lambda: solve(goofspiel(3), exact=False),
        lambda: solve(known.root(), exact=False),
        lambda: solve(-kuhn_poker(), opponent=uniform),
        lambda: evaluate(known.no_rock(), uniform),
    ],
)
def test_a_solution_comes_back_from_its_file(path, make):
    save(solution := make(), path)
    loaded = load(path)
    assert loaded.bounds == solution.bounds and loaded.verify()
    assert str(loaded.table()) == str(solution.table())


def test_a_graph_keeps_its_secrets_in_a_file(path):
    save(explore(kuhn_poker()), path)
    assert solve(load(path)).value == Rational(-1, 18)


def test_a_file_of_version_2_still_opens():
    loaded = load(SAMPLE)
    assert loaded.value == Rational(-1, 18) + Rational(1, 12) and loaded.verify()
    assert loaded.mix(kuhn_poker(), 2, "bet")["call"] == Rational(1, 3)


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("kuhn_poker", "-1/18"),
        ("leduc_poker", LEDUC),
        ("liars_dice faces=2", "1/2"),
        ("goofspiel cards=3 mine=(1,2,4) yours=(1,3,4)", "-947/1140"),
    ],
)
def test_the_command_solves_saves_and_verifies(path, capsys, words, value):
    assert not main(["solve", *words.split(), "--save", str(path)])
    printed = capsys.readouterr().out.strip()
    assert not main(["verify", str(path)])
    heading, proved = capsys.readouterr().out.splitlines()
    assert "under best play" in heading and proved == printed == value


def test_the_command_does_not_call_a_reply_best_play(path, capsys):
    save(solve(kuhn_poker(), opponent=uniform), path)
    assert not main(["verify", str(path)])
    assert "kuhn_poker(cards=3) against the opponent in the file" in capsys.readouterr().out
