"""Rules are compiled wherever their own source can be found, and never from another's."""

import subprocess
import sys

import pytest
from both_explorers import is_compiled

from symgame import solve

RULES = """
from symgame import game, profile, roll

def gain(face, bonus=BONUS):
    return face * FACTOR + bonus

@game
def total(left):
    if left == 0:
        return 0
    return gain(roll([1, 3])) + total(left - 1)

"""


def rules(factor, bonus):
    return RULES.replace("FACTOR", str(factor)).replace("BONUS", str(bonus))


@pytest.fixture
def shell(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # which IPython replaces
    ipython = pytest.importorskip("IPython")
    yield ipython.InteractiveShell.instance()
    ipython.InteractiveShell.instance().cleanup()
    ipython.InteractiveShell.clear_instance()


@pytest.mark.parametrize("magic", ["%%time", "\n%%time\n%pwd", "%%capture\n%%time", "%%prun -q"])
def test_each_timed_cell_is_compiled_from_its_own_source(shell, magic):
    cases, games = [(1, 0), (2, 0), (2, 5)], []
    for n, (factor, bonus) in enumerate(cases):
        cell = rules(factor, bonus).replace("gain", f"gain{n}").replace("total", f"total{n}")
        shell.run_cell(magic + cell).raise_error()
        games.append(shell.user_ns[f"total{n}"](4))
    assert all(map(is_compiled, games))
    assert [solve(x).value for x in games] == [4 * (2 * factor + bonus) for factor, bonus in cases]


def test_a_later_cell_with_other_code_or_defaults_is_not_taken_for_an_earlier_one(shell):
    shell.run_cell("%%time" + rules(2, 1)).raise_error()
    kept = dict(shell.user_ns)
    shell.run_cell("%%time" + rules(2, 7))
    shell.run_cell("%%time" + rules(3, 1))
    shell.user_ns.update(gain=kept["gain"], total=kept["total"])
    assert is_compiled(kept["total"](4)) and solve(kept["total"](4)).value == 20


@pytest.mark.slow
def test_rules_typed_at_the_prompt_are_compiled_if_python_keeps_them():
    typed = rules(2, 1) + "print(profile(total(4)).compiled)\n"
    done = subprocess.run([sys.executable, "-i"], input=typed, capture_output=True, text=True)
    assert done.stdout.split() == [str(sys.version_info >= (3, 13))]


@pytest.mark.filterwarnings("error")
def test_rules_with_no_source_are_replayed_quietly_if_ipython_is_only_imported():
    assert pytest.importorskip("IPython").get_ipython() is None
    exec(rules(2, 0), space := {})
    assert not is_compiled(space["total"](3))
