"""Other systems, by mocks, and Pythons that lack an optional part."""

import gzip
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from packaging.requirements import Requirement
from setuptools.config.setupcfg import read_configuration

from symgame import FormatError, TooLargeError, solve, yahtzee
from symgame.formats import read_drn
from symgame.games import pig
from symgame.runtime import memory
from symgame.yahtzee import cores

ROOT = Path(__file__).parents[1]
GB = 10**9


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """What psutil tells on macOS and Windows, which have no cgroups and no `rlimit`."""
    now = SimpleNamespace(available=8 * GB, rss=GB, vms=400 * GB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: now)
    monkeypatch.setattr(psutil, "Process", lambda: SimpleNamespace(memory_info=lambda: now))
    monkeypatch.delattr(psutil, "RLIMIT_AS", raising=False)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    return now


@pytest.mark.parametrize("exact", [True, False])
def test_memory_is_guarded_without_proc_and_is_free_again_afterwards(machine, exact):
    machine.available, machine.rss = GB // 10, 9 * GB
    with pytest.raises(TooLargeError, match=r"outgrows the memory.* 9\.0 GB"):
        solve(pig(goal=200), exact=exact, max_states=None)
    machine.available, machine.rss = 8 * GB, GB
    assert (memory.available(), memory.used()) == (8 * GB, GB)
    memory.require(7 * GB, "a large game")


CGROUPS = [
    ("0::/jobs/one", "jobs", "memory.max", "memory.current", "inactive_file"),
    (
        *("4:memory:/jobs/one", "memory/jobs"),
        *("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
    ),
]


@pytest.mark.parametrize(("line", "folder", "limit", "use", "cache"), CGROUPS)
def test_a_containers_limit_counts(machine, tmp_path, line, folder, limit, use, cache):
    (tmp_path / "cgroup").write_text(f"{line}\n")
    (group := tmp_path / folder).mkdir(parents=True)
    (group / limit).write_text("5000000\n")
    (group / use).write_text("3000000\n")
    (group / "memory.stat").write_text(f"anon 7\n{cache} 500000\n")
    assert memory.available() == 2_500_000
    (group / limit).write_text("max\n")
    assert memory.available() == 8 * GB


def test_a_limit_on_address_space_counts(machine, monkeypatch):
    process = SimpleNamespace(memory_info=lambda: machine, rlimit=lambda _: (402 * GB, -1))
    monkeypatch.setattr(psutil, "Process", lambda: process)
    monkeypatch.setattr(psutil, "RLIMIT_AS", 9, raising=False)
    monkeypatch.setattr(psutil, "RLIM_INFINITY", -1, raising=False)
    assert memory.available() == 2 * GB


@pytest.mark.parametrize(("process", "threads"), [({"cpu_affinity": lambda: [2, 5]}, 2), ({}, 64)])
def test_yahtzee_uses_the_cores_that_it_may(process, threads, monkeypatch, tmp_path):
    sizes, pool = set(), cores.ThreadPoolExecutor
    monkeypatch.setenv("SYMGAME_CACHE", str(tmp_path))
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(
        cores, "psutil", SimpleNamespace(Process=lambda: SimpleNamespace(**process))
    )
    monkeypatch.setattr(cores, "ThreadPoolExecutor", lambda n: sizes.add(n) or pool(n))
    assert yahtzee.solitaire(yahtzee.Rules(boxes=["chance"])).value() == pytest.approx(70 / 3)
    assert sizes == {threads}


@pytest.mark.parametrize(
    ("system", "processor", "python", "newest"),
    [
        ("linux", "x86_64", "3.11", "0.50.0"),
        ("linux", "aarch64", "3.13", "0.50.0"),
        ("linux", "armv7l", "3.11", None),
        ("darwin", "arm64", "3.11", "0.50.0"),
        ("darwin", "x86_64", "3.13", "0.45.1"),
        ("darwin", "x86_64", "3.14", None),
        ("win32", "AMD64", "3.11", "0.50.0"),
    ],
)
def test_llvmlite_is_asked_for_only_where_it_has_a_wheel(system, processor, python, newest):
    here = {"sys_platform": system, "platform_machine": processor, "python_version": python}
    listed = map(Requirement, read_configuration(ROOT / "setup.cfg")["options"]["install_requires"])
    needed = {x.name: x.specifier for x in listed if not x.marker or x.marker.evaluate(here)}
    assert "psutil" in needed and ("llvmlite" in needed) == bool(newest)
    assert not newest or max(needed["llvmlite"].filter(["0.45.1", "0.50.0"])) == newest


@pytest.mark.slow
def test_right_answers_need_neither_llvmlite_nor_lzma(tmp_path):
    program = """
import sys
sys.modules.pop("lzma", None)
sys.modules.update(dict.fromkeys(["llvmlite", "_lzma", "_sqlite3", "_ssl", "_tkinter"]))
from symgame import cli, four21, games, solve, yahtzee
print(solve(games.pig(goal=10)).value, round(solve(games.ur(pieces=2), exact=False).value, 6))
print(round(3 * yahtzee.solitaire(yahtzee.Rules(boxes=["chance"])).value(), 9))
"""
    settings = os.environ | {"SYMGAME_CACHE": str(tmp_path)}
    command = [sys.executable, "-W", "ignore", "-c", program]
    printed = subprocess.check_output(command, env=settings, text=True)
    assert printed.split() == ["7776/10961", "0.518573", "70.0"]


def test_without_lzma_only_xz_files_are_refused(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "lzma", None)
    model = (ROOT / "tests/formats/models/walk_or_jump.drn").read_bytes()
    (path := tmp_path / "model").write_bytes(gzip.compress(model))
    assert solve(read_drn(path, "goal", by="max")).value == 1
    path.write_bytes(b"\xfd7zXZ\0")
    with pytest.raises(FormatError, match="built without lzma"):
        read_drn(path, "goal")
