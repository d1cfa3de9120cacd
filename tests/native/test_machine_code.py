"""Machine code is cached between processes, never trusted if damaged, and never required."""

import os
import subprocess
import sys
import types
import warnings
from collections import namedtuple
from contextlib import suppress
from unittest import mock

import numpy as np
import pytest
from sympy import Rational

from symgame import solve, yahtzee
from symgame.games import pig
from symgame.native import jit, machine_code, translator

Grid = namedtuple("Grid", "cells")
SHIFT = 0


def shifted(x):
    return x + SHIFT


def negated(x):
    return -x


helpers = types.ModuleType("helpers")
helpers.shifted = shifted


def scaled(grid, factor):
    for i in range(len(grid.cells)):
        grid.cells[i, 0] = helpers.shifted(grid.cells[i, 0] * factor)
    return len(grid.cells)


def run(script, **environment):
    command = [sys.executable, "-W", "always::RuntimeWarning", "-c", script]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@pytest.mark.slow
def test_a_later_process_loads_the_code_and_translates_nothing():
    value = solve(pig(goal=20)).value
    done = run(
        "import sys, symgame.games\n"
        "value = symgame.solve(symgame.games.pig(goal=20)).value\n"
        "print(value, *{'llvmlite', 'symgame.native.translator'} & {*sys.modules})"
    )
    assert (done.stdout.split(), done.stderr) == ([str(value), "llvmlite"], "")


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """The package's own folder for machine code and the user's, both empty."""
    both = [tmp_path / "own", tmp_path / "users"]
    monkeypatch.setattr(machine_code, "_folders", lambda: both)
    monkeypatch.setattr(machine_code, "_loaded", {})
    monkeypatch.setattr(jit, "_failures", {})
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        yield both


def tripled(*numbers, dtype=np.float64):
    cells = np.array([[x, -1] for x in numbers], dtype)
    return jit.Runner().run(scaled, Grid(cells), 3), cells[:, 0].tolist()


def is_cached():
    machine_code._loaded.clear()
    layout, _ = jit._flatten((Grid(np.zeros((1, 2))), 3))
    with (
        mock.patch.object(machine_code, "_compile", side_effect=LookupError),
        suppress(LookupError),
    ):
        return bool(machine_code.machine_code(scaled, layout))
    return False


DAMAGE = {
    "cut": lambda file, good: file.write_bytes(good[:-40]),
    "flipped": lambda file, good: file.write_bytes(good[:99] + bytes([good[99] ^ 1]) + good[100:]),
    "empty": lambda file, good: file.touch(),
    "a folder": lambda file, good: file.mkdir(),
    "a folder in use": lambda file, good: (file / "inner").mkdir(parents=True),
    "a loop of links": lambda file, good: file.symlink_to(file),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_code_is_compiled_again_and_never_run(folders, damage):
    assert not is_cached()
    assert tripled(1.0, 2.5) == (2, [3, 7.5]) and is_cached()
    (file,) = folders[0].iterdir()
    good = file.read_bytes()
    file.unlink()
    DAMAGE[damage](file, good)
    assert not is_cached()
    assert tripled(1.0) == (1, [3]) and is_cached()


def test_code_depends_on_the_types_and_on_all_that_the_kernel_reaches(folders, monkeypatch):
    assert tripled(2.0) == tripled(2, dtype=np.int32) == (1, [6])
    assert len(list(folders[0].iterdir())) == 2
    with monkeypatch.context() as patch:
        patch.setitem(globals(), "SHIFT", 1)
        assert not is_cached()
    assert is_cached()
    with monkeypatch.context() as patch:
        patch.setattr("llvmlite.__version__", "another")
        assert not is_cached()
    monkeypatch.setattr(helpers, "shifted", negated)
    assert not is_cached()
    assert tripled(2.0) == (1, [-6])


def test_code_goes_to_the_users_cache_if_the_package_cannot_take_it(folders):
    own, users = folders
    own.touch()
    assert tripled(2.0) == (1, [6]) and is_cached()
    assert len(list(users.iterdir())) == 1


def test_code_that_can_be_cached_nowhere_still_runs(folders):
    for folder in folders:
        folder.touch()
    assert tripled(2.0) == (1, [6]) and not is_cached()


def fail(*_):
    raise OSError("it is broken")


BREAKAGES = {
    "no llvmlite": lambda patch: patch.setitem(sys.modules, "llvmlite", None),
    "no source": lambda patch: patch.setattr(translator, "find_definition", lambda _: None),
    "compiling": lambda patch: patch.setattr("llvmlite.binding.create_pass_builder", fail),
    "loading": lambda patch: (
        patch.setattr("symgame.runtime.disk_cache.read", lambda *_: b"code"),
        patch.setattr("llvmlite.binding.create_mcjit_compiler", fail),
    ),
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_plain_kernels_take_over_with_one_warning(folders, monkeypatch, breakage):
    BREAKAGES[breakage](monkeypatch)
    monkeypatch.setattr(jit, "LOAD_FROM", 0)
    with pytest.warns(RuntimeWarning, match="cannot use machine code") as caught:
        assert solve(pig(goal=10)).value == Rational(7776, 10961)
        assert yahtzee.exact_value("plain", yahtzee.Card(open=["chance"])) == Rational(70, 3)
    assert len(caught) == 1


@pytest.mark.slow
def test_a_package_that_breaks_on_import_is_not_needed(tmp_path):
    (tmp_path / "llvmlite.py").write_text("raise SystemError('it is broken')")
    done = run(
        f"import sys, pathlib; sys.path.insert(0, {str(tmp_path)!r})\n"
        "from symgame import games, solve, yahtzee\n"
        "from symgame.native import jit, machine_code\n"
        "jit.LOAD_FROM, machine_code._folders = 0, list\n"
        "print(solve(games.pig(goal=10)).value)\n"
        "print(round(3 * yahtzee.solitaire(yahtzee.Rules(boxes=['chance'])).value(), 9))",
        SYMGAME_CACHE=str(tmp_path),
    )
    assert done.stdout.split() == ["7776/10961", "70.0"]
    assert done.stderr.count("RuntimeWarning: ") == done.stderr.count("it is broken") == 1


@pytest.mark.slow
def test_plain_yahtzee_gives_the_same_numbers_to_the_last_bit(monkeypatch, tmp_path):
    rules = yahtzee.Rules(boxes=["sixes", "yahtzee"], threshold=18)
    last = yahtzee.Card(open=["yahtzee"], upper=18)

    def results(folder):
        monkeypatch.setenv("SYMGAME_CACHE", str(tmp_path / folder))
        table = yahtzee.solitaire(rules)
        races = yahtzee.chase(60, rules).value(), yahtzee.duel(last, last, rules).value()
        return table.value(), dict(table.distribution()), yahtzee.exact_value(rules), races

    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        compiled = results("compiled")
    assert not jit._failures
    monkeypatch.setenv("SYMGAME_JIT", "0")
    assert jit.Runner().c_function(negated) is None
    assert results("plain") == compiled
