"""Saving a float solution as a table of positions, and loading it beside its rules."""

import enum
import hashlib
import pickle
import shutil
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
from by_positions import as_table

from symgame import (
    FormatError,
    choose,
    die,
    evaluate,
    explore,
    flip,
    game,
    load,
    roll,
    save,
    solve,
    uniform,
    with_horizon,
)
from symgame.cli import main
from symgame.formats.saved import saving
from symgame.games import coins, pig

SAMPLE = Path(__file__).parents[2] / "formats" / "version_2" / "table.symgame"


class Suit(enum.Enum):
    RED, BLACK = "rb"


@dataclass(frozen=True)
class Purse:
    coins: int


@game
def table_game(left, held=None, purse=Purse(0), *, prize):
    """The rules of the sample file, which must load for ever. Never write it again."""
    if choose(["wait", "go"]) == "wait" and left == 1:
        return table_game(left, held, purse)
    if left == 0:
        return purse.coins + prize * (held is Suit.RED)
    return table_game(left - 1, roll([Suit.RED, Suit.BLACK, -(2**70)]), Purse(purse.coins + flip()))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.symgame"


def test_the_sample_file_loads():
    start = 1 + table_game(3, prize=6)
    found = load(SAMPLE, start)
    assert found.value == pytest.approx(1 + 3 / 2 + 6 / 3) and found.verify()
    assert evaluate(start, found.strategy).value * 2 == 9


@pytest.mark.parametrize("solver", [as_table, lambda start: solve(start, exact=False)])
@pytest.mark.parametrize("start", [pig(goal=7), 1 - pig(goal=5), table_game(4, prize=3)])
def test_a_table_comes_back_the_same(path, start, solver):
    solution = solver(start)
    save(solution, path, table=True)
    loaded = pickle.loads(pickle.dumps(load(path, game=start)))
    assert (loaded.value, loaded.bounds) == (solution.value, solution.bounds)
    assert loaded.verify()
    assert loaded.table()["best"] == solve(start).table()["best"]
    if solver is not as_table:  # which gains its fingerprint by being loaded
        save(loaded, path, table=True)
    saved = path.read_bytes()
    save(load(path, game=start), path, table=True)
    assert path.read_bytes() == saved


def test_many_wide_arguments_take_several_words(path):
    @game
    def spread(n=0, a=0, b=0, c=0, d=0, e=0, f=0, g=0):
        return n if n == 600 else spread(n + 1, a - 1, b + 2, c + 3, d + 4, e + 5, f + 6, n == 1)

    save(as_table(spread()), path, table=True)
    assert b'"words":2' in path.read_bytes()
    assert load(path, spread()).verify()


def test_only_what_is_too_large_to_list_becomes_a_table_unasked(path):
    start = pig(goal=14)
    solution = solve(start, exact=False)
    save(solution, path)
    assert load(path).bounds == solution.bounds and load(path).verify()
    save(solve(start, exact=False, max_states=2_500), path)
    with pytest.raises(FormatError, match="holds no rules"):
        load(path)
    assert load(path, start, max_states=10).value == solution.value


def test_a_high_limit_does_not_make_a_huge_text_file(path, monkeypatch):
    monkeypatch.setattr(saving, "_MOST_AS_TEXT", 2_500)
    solution = solve(pig(goal=14), exact=False, max_states=10**9)
    save(solution, path)
    assert b'"holds":"table"' in path.read_bytes()
    assert len(solution.graph) > 2_500


def test_other_rules_are_refused(path):
    @game
    def other(me=0, you=0, pot=0, *, goal):
        if me + pot >= goal:
            return 1
        if pot and choose(["roll", "hold"]) == "hold":
            return 1 - other(you, me + pot)
        face = roll(die(6))
        return 1 - other(you, me) if face < 3 else other(me, you, pot + face)

    other._rule.name = "pig"
    for table, message in [(True, "table of other rules"), (False, "another game")]:
        save(solve(pig(goal=7), exact=False), path, table=table)
        assert load(path, pig(goal=7)).verify()
        with pytest.raises(FormatError, match=message):
            load(path, other(goal=7))
        for start in (pig(goal=8), pig(2, goal=7), coins(2, goal=2)):
            with pytest.raises(FormatError, match=r"not of|another game"):
                load(path, start)


def test_any_file_may_be_loaded_beside_its_game(path):
    start = pig(goal=3)
    for saved in (explore(start), solve(start), solve(start, opponent=uniform)):
        save(saved, path)
        assert type(load(path, start)) is type(saved)


def test_every_cut_and_every_changed_byte_is_refused(path):
    start = coins(1, goal=1)
    save(solve(start, exact=False), path, table=True)
    whole = path.read_bytes()
    changed = (whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in range(len(whole)))
    for content in (*(whole[:i] for i in range(len(whole))), *changed, whole + b"\n"):
        path.write_bytes(content)
        with pytest.raises(FormatError, match=r"game\.symgame"):
            load(path, start)


@pytest.mark.parametrize("old, new", [(b'"columns":[[', b'"columns":[[9'), (b'"phases"', b'"x"')])
def test_a_right_checksum_does_not_excuse_a_wrong_description(path, old, new):
    save(solve(pig(goal=3), exact=False), path, table=True)
    header, text, rest = path.read_bytes()[:-32].split(b"\n", 2)
    header = header.replace(b":%d}" % (len(text) + 1), b":%d}" % (len(text.replace(old, new)) + 1))
    content = b"\n".join([header, text.replace(old, new), rest])
    path.write_bytes(content + hashlib.sha256(content).digest())
    with pytest.raises(FormatError, match="does not describe its positions"):
        load(path, pig(goal=3))


def test_what_no_table_holds_is_refused(path):
    start = pig(goal=3)
    for thing in (
        *(solve(start), explore(start), evaluate(start, uniform, exact=False)),
        solve(with_horizon(start, 3), exact=False),
    ):
        with pytest.raises(FormatError, match="table=True takes"):
            save(thing, path, table=True)
    assert not path.exists()


def test_the_command_saves_and_proves_a_table(path, capsys):
    words = ["solve", "ur", "pieces=1", "--float", "--max-states", "none", "--save", str(path)]
    assert main([*words, "--table"]) == 0
    assert main(["verify", str(path)]) == 1
    assert "holds no rules" in capsys.readouterr().err
    assert main(["verify", str(path), "ur", "pieces=1"]) == 0
    assert "under best play, 217 positions" in capsys.readouterr().out


def test_the_command_checks_the_disk_first(path, capsys, monkeypatch):
    assert main(["solve", "ur", "--float", "--save", str(path.with_name("x" * 300))]) == 1
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5_000))
    assert main(["solve", "421", "--float", "--save", str(path)]) == 1
    assert "0.0 MB free" in capsys.readouterr().err
    assert list(path.parent.iterdir()) == []
