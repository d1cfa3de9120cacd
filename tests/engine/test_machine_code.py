"""Compiled kernels are kept between processes, which then never start numba."""

import subprocess
import sys

import numpy as np
import pytest
from sympy import Rational

from symgame import solve
from symgame.games import pig
from symgame.solvers import kernels, native, running

SIGNATURE = (("float64",), ())


def scaled(arrays, factor):
    (numbers,) = arrays
    for i in range(len(numbers)):
        numbers[i] *= factor
    return len(numbers)


def test_a_later_process_solves_a_large_game_without_numba(monkeypatch):
    monkeypatch.setattr(running, "COMPILE_FROM", 0)
    value = solve(pig(goal=20)).value
    script = (
        "import sys, symgame.games\n"
        "value = symgame.solve(symgame.games.pig(goal=20)).value\n"
        "print(value, *{'llvmlite', 'numba'} & {*sys.modules})"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == [str(value), "llvmlite"]


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """The package's own folder for compiled code and the user's, both empty."""
    own, users = tmp_path / "own", tmp_path / "users"
    monkeypatch.setattr(native, "cache_from_source", lambda _: own / "kernels.pyc")
    monkeypatch.setattr(native, "user_cache_path", lambda *_, **__: users)
    monkeypatch.setattr(native, "_loaded", {})
    monkeypatch.setattr(kernels, "scaled", scaled, raising=False)
    native._register.cache_clear()
    return own, users


def is_kept():
    native._loaded.clear()
    return native.machine_code(scaled, SIGNATURE, may_compile=False) is not None


def tripled(*numbers):
    array = np.array(numbers)
    count = native.machine_code(scaled, SIGNATURE, may_compile=True)(*native.tables((array,)), 3)
    return count, array.tolist()


def test_damaged_code_is_compiled_again_and_never_run(folders):
    assert not is_kept()
    assert tripled(1.0, 2.5) == (2, [3, 7.5]) and is_kept()
    (file,) = folders[0].iterdir()
    file.write_bytes(file.read_bytes()[:-40])
    assert not is_kept()
    assert tripled(1.0) == (1, [3]) and is_kept()


def test_code_goes_to_the_users_cache_if_the_package_cannot_take_it(folders):
    own, users = folders
    own.touch()
    assert tripled(2.0) == (1, [6]) and is_kept()
    assert len(list(users.iterdir())) == 1


def test_code_that_can_be_kept_nowhere_still_runs(folders):
    for folder in folders:
        folder.touch()
    assert tripled(2.0) == (1, [6]) and not is_kept()


def test_a_large_game_is_solved_with_numba_switched_off(folders, monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", 1)
    monkeypatch.setattr(running, "COMPILE_FROM", 0)
    assert solve(pig(goal=2)).value == Rational(6, 7)
