"""`--within`, and `symgame formula`."""

import io

import pytest

from symgame.cli import main

RULES = """
from symgame import flip, game

@game
def walk(purse, *, goal=None, win=0.5):
    if purse in (0, goal):
        return int(purse == 0)
    return walk(purse + 1 if flip(win) else purse - 1)
"""


@pytest.fixture
def run(tmp_path, capsys):
    path = tmp_path / "rules.py"
    path.write_text(RULES)

    def run(command, words):
        return main([command, f"{path}:walk", *words.split()]), *capsys.readouterr()

    return run


def test_within_prints_the_bounds_and_the_promise(run):
    words = "purse=3 win=1/5 --within -1/2 1 --tolerance 1e-6 --numbers decimal --format csv"
    status, out, err = run("solve", words)
    assert status == 0 and out.split()[-1] == "1.0000,0.9999,1.0000" and "(-1/2, 1)" in err


def test_bounds_are_saved_and_verified(run, tmp_path, capsys):
    path = str(tmp_path / "walk.symgame")
    status, out, _ = run("solve", f"purse=3 win=1/5 --within 0 1 --save {path}")
    assert status == 0 and main(["verify", path]) == 0
    proved = capsys.readouterr()
    assert proved.out.endswith(out) and "within (0, 1)" in proved.err


def test_a_sweep_of_dice_gets_no_option_that_was_not_given(tmp_path, capsys):
    path = tmp_path / "pools.py"
    path.write_text("from symgame import die\ndef total(n): return n @ die(3)")
    assert main(["sweep", f"{path}:total", "n=1..2", "--format", "csv"]) == 0
    assert capsys.readouterr().out.split()[1:] == ["1,2", "2,4"]


def test_sweep_and_play_take_a_range(run, monkeypatch):
    words = "win=1/5 --within 0 1 --tolerance 1e-6"
    status, out, _ = run("sweep", f"purse=1..2 {words} --numbers decimal --format csv")
    assert status == 0 and out.split()[1:] == ["1,0.2,1.0000", "2,0.2,1.0000"]
    monkeypatch.setattr("sys.stdin", io.StringIO())
    status, out, _ = run("play", f"purse=1 {words} --seed 1")
    assert status == 0 and "The game is over" in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--within 1 0", "empty range"),
        ("--within 0 high", "not a pair"),
        ("--within -oo 1 --max-states 50", "no lower bound"),
        ("--within 0 1 --float --table --save walk.symgame", "Leave --table out"),
        ("--tolerance 0.1", "within"),
    ],
)
def test_a_bad_range_is_named(run, words, message):
    status, _, err = run("solve", f"purse=3 {words}")
    assert status == 1 and message in err


@pytest.mark.parametrize(
    ("words", "formula"),
    [
        ("goal purse=1", "from n = 1: a(n) = (n - 1)/n"),
        ("purse goal=purse+2 --start 3", "from n = 3: a(n) = 2/(n + 2)"),
        ("k purse=k goal=2*k win=0.6", "a(n) = 1/((3/2)**n + 1)"),
    ],
)
def test_formula_prints_a_conjecture(run, words, formula):
    status, out, _ = run("formula", words)
    assert status == 0 and out.startswith("Conjecture") and formula in out


@pytest.mark.parametrize(
    ("words", "message"),
    [("n purse=1", "no argument 'n'"), ("goal", "needs purse"), ("purse=1 goal", "Name n first")],
)
def test_formula_names_a_missing_argument(run, words, message):
    status, _, err = run("formula", words)
    assert status == 1 and message in err
