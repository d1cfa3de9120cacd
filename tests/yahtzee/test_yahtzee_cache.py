"""Tables on disk: found again, rebuilt when damaged, and never required."""

import os
import subprocess
import sys

import pytest
from pytest import approx

from symgame.yahtzee import Rules, cache, solitaire, tables

RULES = Rules(boxes=["chance"])
VALUE = approx(70 / 3)
BUILD = "import symgame.yahtzee as y; print(y.solitaire(y.Rules(boxes=['chance'])).value())"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SYMGAME_CACHE", str(tmp_path / "new" / "cache"))
    return tmp_path / "new" / "cache"


def test_a_table_is_built_once(folder, monkeypatch):
    solitaire(RULES)
    monkeypatch.delattr(tables, "_expected_points")
    assert solitaire(Rules(boxes="Chance")).value() == VALUE
    assert len(list(folder.iterdir())) == 1


def test_every_rule_is_part_of_the_key(folder):
    changes = {"bonus": 1, "threshold": 1, "joker": "free", "yahtzee_bonus": 1, "scoring": "yatzy"}
    solitaire(RULES)
    solitaire(Rules(boxes=["ones"]))
    for name, value in changes.items():
        solitaire(Rules(boxes=["chance"], **{name: value}))
    assert len(list(folder.iterdir())) == 7


@pytest.mark.parametrize(
    "damage",
    [
        lambda good: b"",
        lambda good: good[:10],
        lambda good: good[:-8],
        lambda good: good[:-3],
        lambda good: good + bytes(8),
        lambda good: good[:-2] + bytes([good[-2] ^ 1]) + good[-1:],
        lambda good: bytes(len(good)),
    ],
)
def test_a_damaged_file_is_rebuilt(damage):
    solitaire(RULES)
    good = cache.path(RULES).read_bytes()
    cache.path(RULES).write_bytes(damage(good))
    assert solitaire(RULES).value() == VALUE
    assert cache.path(RULES).read_bytes() == good


def test_a_file_of_another_format_or_other_rules_is_not_trusted(monkeypatch):
    other = Rules(boxes=["full_house"])
    solitaire(other)
    cache.path(other).rename(cache.path(RULES))
    assert solitaire(RULES).value() == VALUE

    old = cache.path(RULES)
    monkeypatch.setattr(cache, "FORMAT", cache.FORMAT + 1)
    old.rename(cache.path(RULES))
    assert cache.read(RULES) is None


def test_a_read_only_folder_only_costs_time(folder):
    folder.mkdir(parents=True, mode=0o555)
    assert solitaire(RULES).value() == VALUE


def test_a_folder_that_cannot_be_made_only_costs_time(folder):
    folder.parent.write_text("a file")
    assert solitaire(RULES).value() == VALUE


def test_a_file_that_cannot_be_replaced_leaves_no_litter(folder):
    (cache.path(RULES) / "in use").mkdir(parents=True)
    assert solitaire(RULES).value() == VALUE
    assert list(folder.iterdir()) == [cache.path(RULES)]


@pytest.mark.parametrize("intruder", ["folder", "link", "loop", "pipe"])
def test_something_else_in_a_files_place_is_replaced(folder, tmp_path, intruder):
    folder.mkdir(parents=True)
    path, other = cache.path(RULES), tmp_path / "other"
    other.write_text("not a table")
    if intruder == "folder":
        path.mkdir()
    elif intruder == "pipe":
        getattr(os, "mkfifo", lambda _: pytest.skip("no named pipes"))(path)
    else:
        path.symlink_to(other if intruder == "link" else path)
    assert solitaire(RULES).value() == VALUE
    assert cache.read(RULES) is not None and other.read_text() == "not a table"


def test_the_default_folder_is_the_users_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("SYMGAME_CACHE", "")
    monkeypatch.setattr(cache.disk_cache, "user_cache_path", lambda name, **_: tmp_path / name)
    solitaire(RULES)
    assert len(list((tmp_path / "symgame").iterdir())) == 1


@pytest.mark.slow
def test_two_processes_may_build_at_once(folder):
    runs = [subprocess.Popen([sys.executable, "-c", BUILD], stdout=subprocess.PIPE) for _ in "ab"]
    assert [float(run.communicate(timeout=120)[0]) for run in runs] == [VALUE, VALUE]
    assert list(folder.iterdir()) == [cache.path(RULES)]
    assert cache.read(RULES) is not None


@pytest.mark.slow
def test_advice_from_a_kept_table_needs_no_compiler():
    solitaire(RULES)
    script = (
        "import sys; from symgame.yahtzee import Card, Rules, solitaire\n"
        "solitaire(Rules(boxes=['chance'])).moves(Card(), '23444', 2)\n"
        "print(*{'llvmlite'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
