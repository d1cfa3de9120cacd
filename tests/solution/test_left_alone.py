"""Using symgame leaves the user's module and the interpreter as they were."""

import os
import subprocess
import sys
from pathlib import Path

import symgame

SCRIPT = """
import builtins, copy, decimal, gc, os, pickle, random, signal, sys, threading, warnings
import gmpy2, matplotlib, mpmath, networkx, numpy, scipy.sparse.linalg, scipy.special, sympy

def state():
    return {
        "builtins": dict(vars(builtins)),
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), [*gc.callbacks]),
        "limits": (sys.getrecursionlimit(), sys.get_int_max_str_digits(), threading.stack_size()),
        "hooks": (sys.gettrace(), sys.getprofile(), sys.excepthook, sys.displayhook),
        "interrupt": signal.getsignal(signal.SIGINT),
        "path": ([*sys.path], os.getcwd(), dict(os.environ)),
        "warnings": [*warnings.filters],
        "random": (random.getstate(), pickle.dumps(numpy.random.get_state())),
        "numpy": (numpy.geterr(), numpy.get_printoptions()),
        "precision": (repr(decimal.getcontext()), gmpy2.get_context().precision, mpmath.mp.prec),
        "matplotlib": repr(dict.items(matplotlib.rcParams)),
    }

def require(before, after):
    changed = [name for name in before | after if before.get(name) != after.get(name)]
    assert not changed, changed

first = state()
import symgame
require(first, state())

import rules

def theirs():
    function = rules.best_of.__wrapped__
    parts = function.__code__, function.__defaults__, dict(function.__kwdefaults__)
    return {**vars(rules), "function": (parts, dict(vars(function))), "prizes": [*rules.PRIZES]}

own, p = theirs(), sympy.Symbol("p")
best = symgame.solve(rules.best_of())
assert best.verify() and copy.deepcopy(best).value == pickle.loads(pickle.dumps(best)).value
symgame.solve(rules.best_of(), exact=False)
symgame.solve(rules.best_of(luck=p), over=(p, 0, 1))
symgame.sweep(rules.best_of, {"left": [1, 2]})
symgame.simulate(rules.best_of(), best.strategy, plays=10)
symgame.save(best, "best.symgame")
symgame.load("best.symgame", game=rules.best_of())
require(own, theirs())
require(first, state())
"""

RULES = """
from symgame import flip, game, roll

PRIZES = [1, 2, 6]

@game
def best_of(left=3, *, luck=0.5):
    if not left:
        return roll(PRIZES)
    return max(best_of(0), best_of(left - 1)) if flip(luck) else 0
"""


def test_importing_solving_and_saving_change_nothing_outside_symgame(tmp_path):
    (tmp_path / "rules.py").write_text(RULES)
    path = os.pathsep.join([str(Path(symgame.__file__).parents[1]), str(tmp_path)])
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
