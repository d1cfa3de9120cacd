"""Gambit's files. The published ones are in the folder that SYMGAME_GAMBIT names, if any."""

import json
import os
import pickle
from fractions import Fraction
from pathlib import Path

import pytest
from sympy import Rational

from symgame import (
    MIN,
    FormatError,
    SymgameError,
    TooLargeError,
    choose,
    equilibria,
    flip,
    game,
    games,
    next_player,
    solve,
)
from symgame.cli import main
from symgame.formats import read_gambit, write_gambit

FOLDER = Path(os.environ.get("SYMGAME_GAMBIT", Path(__file__).parents[3] / "shared" / "gambit"))
INDEX = FOLDER / "answers.json"
ANSWERS = json.loads(INDEX.read_text(encoding="utf-8")) if INDEX.exists() else {}

# Ann antes 1, sees a card that wins one time in four, and may raise by 1. To make Bob indifferent
# she bluffs one time in nine, and he calls two times in three: 1/4 * 5/3 - 3/4 = -1/3.
POKER = """EFG 2 R "A \\"bluff\\" {at last}" { "Ann" "Bob" }
"Two lines,
of café talk"
c "" 1 "" { "high" .25 "low" 3/4 } 1 "ante" { -1, 1 }
p "" 1 1 "" { "raise" "fold" } 0
p "" 2 1 "raised" { "call" "fold" } 0
t "" 2 "" { 3, -3 }
t "" 3 "" { 2 -2, }
t "" 0
p "" 1 2 "" { "" "" } 0
p "" 2 1 0
t "" 4 "" { -1.0 1e0 }
t "" 3
t "" 0
"""
SEXES = 'NFG 1 D "" { "Ann" "Bob" } { 2 2 }\n3 2  0 0  1 1  2 3\n'
SEXES_BY_OUTCOME = """NFG 1 R "" { "Ann" "Bob" } { { "opera" "match" } { "opera" "match" } } ""
{ { "" 2, 3 } { "apart" 1, 1 } { "" 3, 2 } }
3 0 2 1
"""


@pytest.fixture
def read(tmp_path):
    def saved(text, encoding="utf-8"):
        (tmp_path / "game.efg").write_bytes(text.encode(encoding))
        return read_gambit(tmp_path / "game.efg")

    return saved


@pytest.mark.parametrize(
    "text",
    [
        POKER,
        "\ufeff" + POKER.replace("\n", "\r\n"),
        POKER.replace("\n", "\r"),
        POKER.replace("\n", "\t ").replace("{ ", "{").replace(" }", "}").strip(),
        "# a remark\n\n" + POKER,
    ],
)
def test_a_tree_however_it_was_saved(read, text):
    best = solve(start := read(text))
    assert best.value == (Rational(-1, 3), Rational(1, 3)) and best.verify()
    assert best.mix(start, 2)[0] == Rational(1, 9)
    assert best.mix(start, 1, player=1)["call"] == Rational(2, 3)


def test_a_solved_file_can_be_pickled(read):
    copy = pickle.loads(pickle.dumps(solve(read(POKER))))
    assert copy.value == (Rational(-1, 3), Rational(1, 3)) and copy.verify()


@pytest.mark.parametrize("text", [SEXES, SEXES_BY_OUTCOME])
def test_the_first_players_strategy_changes_fastest(read, text):
    assert [x.value for x in equilibria(read(text))] == [(3, 2), (2, 3), (Rational(3, 2),) * 2]


def test_a_player_cannot_tell_the_nodes_of_a_set_apart_by_their_depth(read):
    text = """EFG 2 R "" { "" "" }
    p "" 1 1 "" { "left" "right" } 0
      p "" 2 1 "" { "left" "right" } 0  t "" 1 "" { 0 1 }  t "" 2 "" { 1 0 }
      c "" 1 "" { "sure" 1 "never" 0 } 0
        p "" 2 1 0  t "" 2  t "" 1
        t "" 3 "" { 9 9 }"""
    assert solve(read(text)).value == (Rational(1, 2), Rational(1, 2))


@pytest.mark.parametrize(
    "old, new, line, words",
    [
        ("3/4", "0.749", 4, "do not sum to 1"),
        ('.25 "low" 3/4', '-1 "low" 2', 4, "negative"),
        ("2 1 0", '2 1 "" { "call" } 0', 11, "set 1 of player 2 has the actions"),
        ("2 1 0", '2 1 "" { "fold" "call" } 0', 11, "set 1 of player 2 has the actions"),
        ("2 1 0", '2 1 "checked" 0', 11, "has the name"),
        ("2 1 0", "2 2 0", 11, "is new"),
        ("2 1 0", "3 1 0", 11, "no player 3"),
        ("2 1 0", "1 1 0", 11, "imperfect recall"),
        ('t "" 3\n', 't "" 3 "" { 2 2 }\n', 13, "Outcome 3 pays"),
        ("3, -3", "3,5 -3", 7, "3 payoffs"),
        ("3, -3", "3, -3/0", 7, "not a number"),
        ("3, -3", "3, __import__('os')", 7, "Expected a number"),
        ('t "" 3\nt "" 0\n', 't "" 3\n', 13, "cut short"),
        ('t "" 3\n', 't "" 3\nt "" 0\n', 15, "the end of the file"),
        ("EFG 2", "EFG 3", 1, "version 2"),
    ],
)
def test_a_fault_is_refused_with_its_line(read, old, new, line, words):
    with pytest.raises(FormatError, match=f"line {line}: .*{words}"):
        read(POKER.replace(old, new))


@pytest.mark.parametrize("text", [POKER, SEXES, SEXES_BY_OUTCOME])
def test_a_file_that_is_cut_anywhere_is_refused(read, text):
    for end in range(len(text.strip())):
        with pytest.raises(FormatError, match="line"):
            read(text[:end])


def test_other_refusals(read):
    with pytest.raises(FormatError, match="not UTF-8"):
        read(POKER, "utf-16")
    with pytest.raises(FormatError, match="3 players and lacks perfect information"):
        read('NFG 1 R "" { "" "" "" } { 1 1 1 } 0 0 0')
    with pytest.raises(TooLargeError, match="1,000,000 cells"):
        read('NFG 1 R "" { "" "" } { 99999999999 99999999999 } 0')
    with pytest.raises(TooLargeError, match=r"line 2003: .* 2,000 moves deep"):
        read('EFG 2 R "" { "" }\n' + 'c "" 1 "" { "" 1 } 0\n' * 100_000)


@game(players=3)
def pass_it_on(left=4):
    if not left or choose(["take", "pass"]) == "take":
        return 5 - left, 0, 1
    return {0: Fraction(1, 7)} + next_player(pass_it_on(left - 1), 1 if flip() else 2)


@game
def odd_names():
    names = ['say "no"', "{a, b}", "two\nlines", "two lines", " ", "ends\\", '\\"', "naïve"]
    return names.index(choose(names)) - choose([1, 2], by=MIN)


@game
def inner_choice():
    return 1 + max(games.coins(1, goal=1), 2 * games.coins(2, goal=2))


WRITTEN = [games.kuhn_poker(), games.goofspiel(2), pass_it_on(), odd_names(), inner_choice()]


@pytest.mark.parametrize("start", WRITTEN, ids=str)
def test_a_written_game_has_the_same_value(start, tmp_path):
    write_gambit(start, tmp_path / "game.efg")
    value, again = solve(start).value, solve(read_gambit(tmp_path / "game.efg")).value
    assert again == (value if isinstance(value, tuple) else (value, -value)[: len(again)])


@pytest.mark.slow
@pytest.mark.parametrize("start", WRITTEN, ids=str)
def test_gambit_reads_what_is_written(start, tmp_path):
    gambit = pytest.importorskip("pygambit")
    write_gambit(start, tmp_path / "game.efg")
    theirs, value = gambit.read_efg(str(tmp_path / "game.efg")), solve(start).value
    (tmp_path / "back.efg").write_text(theirs.to_efg(), encoding="utf-8")
    again = solve(read_gambit(tmp_path / "back.efg")).value
    assert again == value if isinstance(value, tuple) else again[0] == value
    if len(theirs.players) == 2:
        found = gambit.nash.lp_solve(theirs, rational=True).equilibrium
        assert str(found.payoffs["Player 0"]) == str(value)


def test_a_cycle_or_a_sum_is_not_written(tmp_path):
    @game
    def both():
        return games.coins(1, goal=1) + games.coins(2, goal=1)

    for start, words in (games.pig(goal=3), "cycle"), (both(), "add several calls"):
        with pytest.raises(SymgameError, match=words):
            write_gambit(start, tmp_path / "game.efg")
    assert not list(tmp_path.iterdir())


def test_the_command_prints_the_value_or_the_equilibria(tmp_path, capsys):
    for name, text, printed in ("a.efg", POKER, "-1/3"), ("b.NFG", SEXES, "player 1 plays"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        main(["solve", str(tmp_path / name)])
        assert printed in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("name", ANSWERS)
def test_a_published_file_has_its_answer(name):
    known = ANSWERS[name]
    if not known["perfect_recall"] or (known["players"] > 2 and not known["perfect_information"]):
        with pytest.raises(
            FormatError, match="information" if known["perfect_recall"] else "recall"
        ):
            read_gambit(FOLDER / name)
        return
    start = read_gambit(FOLDER / name)
    if "value" in known or known["players"] != 2:
        best = solve(start, ties=None if "value" in known else "first")
        assert best.verify() and str(best.value[0]) == known.get("value", str(best.value[0]))
    else:
        found = equilibria(start)
        assert found and all(each.verify() for each in found[:100])
        paid = {tuple(map(str, each.value)) for each in found}
        assert paid == set(map(tuple, known.get("extreme_payoffs", paid)))
