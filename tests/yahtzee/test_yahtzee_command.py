"""`symgame yahtzee`."""

import csv
import shlex
from pathlib import Path

import pytest

from symgame.cli import main

LATE = "--open large_straight,yahtzee --upper 57"


@pytest.fixture
def run(capsys):
    def command(line, status=0):
        assert main(["yahtzee", *shlex.split(line)]) == status
        return capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("", "254.5877"),
        ("--rules Yatzy --digits 6", "248.439989"),
        ("--joker none", "253.9702"),
        ("--rules 'free joker' --yahtzee-bonus 0", "246.0873"),
        ("--boxes chance --format csv", "points\n23.3333"),
        (f"{LATE} --numbers fraction", "177634159054587245/9254651051409408"),
        ("--open yahtzee --score 200 --target 250 --numbers percent", "4.6029%"),
    ],
)
def test_without_dice_it_prints_a_value(run, line, printed):
    assert run(line) == (f"{printed}\n", "")


def test_moves_come_best_first_with_what_they_lose(run):
    rows = list(csv.DictReader(run(f"{LATE} --dice 23444 --format csv").out.splitlines()))
    losses = [float(row["loss"]) for row in rows]
    assert rows[0] == {"move": "keep 2 3 4", "points": "19.4152", "loss": "0.0000"}
    assert len(rows) == 17
    assert losses == sorted(losses)
    assert float(rows[-1]["points"]) + losses[-1] == pytest.approx(19.4152, abs=2e-4)


@pytest.mark.parametrize(
    "line",
    [
        "--open 'Large Straight, YAHTZEE' --upper 57 --dice '2, 3, 4, 4, 4'",
        "--open large straight, yahtzee --upper 57 --dice 2, 3, 4, 4, 4",
        "--open yahtzee --open lg-straight --upper=57 --dice 4 4 4 3 2",
    ],
)
def test_lists_may_be_typed_in_many_ways(run, line):
    assert run(line) == run(f"{LATE} --dice 23444 --rerolls 2")


def test_it_says_what_it_assumes_of_the_yahtzee_box(run):
    assert "--yahtzee-box 50" in run("--open chance").err
    assert run("--open chance --yahtzee-box 0").err == run("--open chance --rules plain").err == ""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--dice 234446", "5 dice, not 6"),
        ("--dice 23444 --rerolls 3", "0 to 2, not '3'"),
        ("--rerolls 1", "needs the dice"),
        ("--upper 57", "no upper box is filled"),
        ("--open chanse", "Did you mean chance"),
        ("--open two_pairs", "no two_pairs box"),
        ("--rules yacht", "not a known variant"),
        ("--target high", "The target"),
        ("--format sideways", "not a table format"),
    ],
)
def test_bad_input_gets_a_message(run, line, message):
    out, err = run(line, status=1)
    assert out == ""
    assert message in err


def test_the_manual_shows_what_it_prints(run):
    manual = (Path(__file__).parents[2] / "docs" / "yahtzee.md").read_text(encoding="utf-8")
    line, _, shown = manual.partition("$ symgame yahtzee")[2].partition("```")[0].partition("\n")
    printed = run(line).out.splitlines()
    assert shown.splitlines() == [*printed[:4], "..."]
