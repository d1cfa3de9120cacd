"""A table is never loaded beside rules that have changed, however rarely play meets the change."""

import os
import subprocess
import sys
import types

import pytest
from by_positions import as_table

from symgame import FormatError, four21, games, load, save, solve
from symgame.formats.saved import table_files
from symgame.rules.fingerprint import fingerprint

HEAD = """
import collections, dataclasses, enum, functools, math, types, typing
from fractions import Fraction
import numpy as np
import sympy
from symgame import *
"""
RULES = """
@game
def walk(n=0):
    if n == 3:
        return prize()
    return walk(n + 1) if flip() else 0
"""
# Each makes `prize()` depend on the number in the place of the question mark.
WAYS = [
    "def prize(): return ?",
    "X = ?\ndef prize(): return X",
    "X = ?\ndef prize(): return sum(X for _ in 'a')",
    "X = ?\ndef inner(): return X\ndef prize(): return inner()",
    "def prize(x=?): return x",
    "def prize(*, x=?): return x",
    "prize = (lambda x: lambda: x)(?)",
    "prize = functools.partial(abs, ?)",
    "prize = functools.cache(lambda: ?)",
    "prize = {'a': [?]}['a'].__getitem__; prize = functools.partial(prize, 0)",
    "def prize(): return prize.x\nprize.x = ?",
    "@functools.cache\ndef f(): pass\nf.x = ?\ndef prize(): return f.x",
    "class A: '?'\ndef prize(): return int(A.__doc__)",
    "X = {'a': [(?,)]}\ndef prize(): return X['a'][0][0]",
    "X = {'a', 'b', ?}\ndef prize(): return 1 in X",
    "X = collections.Counter(a=?)\ndef prize(): return X['a']",
    "X = collections.defaultdict(lambda: ?)\ndef prize(): return X.default_factory()",
    "X = collections.deque([?])\ndef prize(): return X[0]",
    "X = Fraction(?, 7)\ndef prize(): return math.ceil(X)",
    "X = sympy.Rational(?, 7)\ndef prize(): return X",
    "X = np.zeros(5000); X[2500] = ?\ndef prize(): return np.sum(X)",
    "X = die(?)\ndef prize(): return roll(X)",
    "X = types.SimpleNamespace(x=?)\ndef prize(): return getattr(X, 'x')",
    "M = types.ModuleType('m'); M.x = ?\ndef prize(): return M.x",
    "M = types.ModuleType('m'); M.n = types.ModuleType('n'); M.n.x = ?\ndef prize(): return M.n.x",
    "class A: x = ?\nclass B(A): pass\ndef prize(): return B.x",
    "class A:\n @property\n def x(self): return ?\ndef prize(): return A().x",
    "class A:\n @staticmethod\n def x(): return ?\nprize = A.x",
    "class A: __slots__ = 'x',\nX = A(); X.x = ?\ndef prize(): return X.x",
    "class A(enum.Enum): X = ?\ndef prize(): return A.X.value",
    "class A(enum.IntEnum): X = 0\nA.X.y = ?\ndef prize(): return A.X.y",
    "class A(typing.NamedTuple): x: int = ?\ndef prize(): return A().x",
    "@dataclasses.dataclass(frozen=True)\nclass A: x: int\nX = A(?)\nprize = lambda: X.x",
    "A = dataclasses.make_dataclass('A', [('x', int, ?)])\ndef prize(): return A().x",
    "X = ?\n@chance\ndef hit(): return X * flip()\ndef prize(): return roll(hit())",
    "@game\ndef prize(*, x=?): return x",
    "@game\ndef prize(x=?): return x",
    "@game(endless=?)\ndef prize(): return prize()",
    "@game\ndef end(): return 1\nprize = functools.wraps(end)(lambda: ? * end())",
]
UNREADABLE = [
    "def prize(): return int(open('prize').read())",
    "def prize(): return np.loadtxt('prize')",
    "def prize(): return np.load('prize')",
    "import os\ndef prize(): return int(os.environ['PRIZE'])",
    "import pathlib\nX = pathlib.Path('prize')\ndef prize(): return int(X.read_text())",
    "def prize():\n import prizes\n return prizes.X",
    "def prize(): return globals()['X']",
    "def prize(): return eval('X')",
    "def prize(): return prize.__globals__['X']",
    "M = types.ModuleType('m')\ndef prize(): return getattr(M, 'x')",
    "M = types.ModuleType('m')\ndef prize(): return (M if M else math).pi",
    "class A:\n def __reduce__(self): return A, ()\nX = A()\ndef prize(): return X.x",
]


def defined(source, monkeypatch):
    module = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", module)
    exec(HEAD + source, vars(module))
    return module


@pytest.mark.parametrize("way", WAYS)
def test_a_fingerprint_follows_all_that_the_rules_reach(way, monkeypatch):
    one, again, other = (
        fingerprint(defined(lead + way.replace("?", x) + RULES, monkeypatch).walk())
        for lead, x in [("", "1"), ("# A comment\nunused = 3\n", "1"), ("", "1000")]
    )
    assert one and other and one == again != other


@pytest.mark.parametrize("way", UNREADABLE)
def test_rules_that_reach_what_cannot_be_read_have_no_fingerprint(way, monkeypatch):
    assert fingerprint(defined(way + RULES, monkeypatch).walk()) is None


def test_the_built_in_games_have_the_same_fingerprints_in_another_process():
    starts = "games.pig(), games.ur(), games.farkle(), games.coins(3, goal=5), four21.match()"
    program = (
        "from symgame import four21, games\nfrom symgame.rules.fingerprint import fingerprint\n"
        f"print(*map(fingerprint, [{starts}]))"
    )
    settings = os.environ | {"PYTHONHASHSEED": "7"}
    there = subprocess.check_output([sys.executable, "-c", program], env=settings, text=True)
    for small in (games.ur(pieces=1), games.farkle(goal=50)):
        solve(small, exact=False)  # which fills their caches
    here = eval(starts, {"games": games, "four21": four21})
    assert there.split() == [fingerprint(start) for start in here]


# The prize is past the reach of a spot check.
RARE = """
PRIZE = 1
@game
def walk(n=0):
    if n == 728:
        return PRIZE
    return walk(n + 1) if flip(Fraction(999, 1000)) else 0
"""


def write(solution, path, has_fingerprint=True):
    start, options = solution._answers.start, solution._answers.parts.options
    rules = fingerprint(start) if has_fingerprint else None
    table_files.write_table(path, start, solution._answers.table, options, rules)


@pytest.mark.parametrize("has_fingerprint", [True, False])
def test_a_rare_prize_that_has_changed_is_noticed(has_fingerprint, monkeypatch, tmp_path):
    rules, path = defined(RARE, monkeypatch), tmp_path / "table"
    solution = as_table(rules.walk())
    write(solution, path, has_fingerprint)
    assert load(path, rules.walk()).value == pytest.approx(0.999**728)
    rules.PRIZE = 1000
    with pytest.raises(FormatError, match=r"table of other rules: walk\(n=728\)"):
        load(path, rules.walk())
    rules.PRIZE = 1.0  # other constants, and the same game
    assert load(path, rules.walk()).value == solution.value


def test_a_change_between_solving_and_saving_is_noticed(monkeypatch, tmp_path):
    rules = defined(RARE, monkeypatch)
    solution = as_table(rules.walk())
    rules.PRIZE = 1000
    save(solution, tmp_path / "table", table=True)
    with pytest.raises(FormatError, match="table of other rules"):
        load(tmp_path / "table", rules.walk())


def test_the_same_rules_are_not_run_at_every_position(monkeypatch, tmp_path):
    solution = as_table(defined(RARE, monkeypatch).walk())
    save(solution, tmp_path / "table", table=True)
    monkeypatch.delattr(table_files, "check_table")
    assert load(tmp_path / "table", defined(RARE, monkeypatch).walk()).value == solution.value


def test_a_lower_prize_is_noticed_where_waiting_would_keep_up_the_old_value(monkeypatch, tmp_path):
    source = "PRIZE = 5\n@game\ndef wait(): return wait() if choose(['a', 'b']) == 'a' else PRIZE"
    rules, path = defined(source, monkeypatch), tmp_path / "table"
    save(as_table(rules.wait()), path, table=True)
    rules.PRIZE = 5.0
    assert load(path, rules.wait(), max_states=1).value == 5
    rules.PRIZE = 2
    with pytest.raises(FormatError, match="table of other rules"):
        load(path, rules.wait())
