"""Rules, solutions and strategies cross to process pools and to Dask, and back."""

import copyreg
import multiprocessing
import subprocess
import sys
from multiprocessing.reduction import ForkingPickler

import cloudpickle
import pytest

import symgame  # noqa: F401

RULES = """
import functools
from dataclasses import dataclass
from enum import Enum
from symgame import choose, die, game, roll

class Side(Enum):
    LOW, HIGH = 1, 2

@dataclass(frozen=True)
class Bet:
    left: int

@functools.cache
def prize(left):
    return step() + prize(left - 1) if left else 0

@functools.lru_cache(maxsize=2)
def step():
    return 1

@game
def bet(state):
    if not state.left:
        return 0
    side = choose(list(Side))
    won = prize(state.left) if (roll(die(6)) > 2) == (side is Side.HIGH) else 0
    return won + bet(Bet(state.left - 1))

def bets(left):
    return bet(Bet(left))
"""

# The better side wins 2 times in 3, so n bets are worth 2/3 * (1 + ... + n).
SWEEP = """
import copy, multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor
from symgame import evaluate, explore, purify, solve, sweep
from symgame.games import pig

def sweeps(pool):
    best = solve(bets(3))
    print(*sweep(bets, {"left": [2, 5]}, strategy=purify(best.strategy), executor=pool)["value"])
    print(*sweep(pig, {"goal": [3]}, opponent=solve(pig(goal=3)).strategy, executor=pool)["value"])

def examine(solution):
    assert solution.verify() and solution.best(bets(2)) == (Side.HIGH,)
    return evaluate(bets(2), solution.strategy)

def there_and_back(pool):
    played = pool.submit(examine, solve(explore(bets(3)))).result()
    print(played.value, played.decisions()[0].state == bets(2), played.verify())
"""

POOL = """
if __name__ == "__main__":
    with ProcessPoolExecutor(1, multiprocessing.get_context(sys.argv[1])) as pool:
        sweeps(pool)
        best = pool.submit(copy.copy, solve(explore(bets(3)))).result()
        assert (best[bets(2)], best.best(bets(2))) == (2, (Side.HIGH,))
        if sys.argv[1] == "fork" or "__file__" in globals():
            there_and_back(pool)
"""

DASK = """
from distributed import Client
with Client(n_workers=1, dashboard_address=None, host="127.0.0.1") as client:
    sweeps(client)
    def examine(solution):  # it names no cached function, which Dask would send by name
        assert solution.verify() and solution.table()["best"][0] == (Side.HIGH,)
        (later,) = (d.state for d in solution.decisions() if d.state.state.left == 2)
        return evaluate(later, solution.strategy)
    played = client.submit(examine, solve(bets(3))).result()
    print(played.value, played.decisions()[0].state == bets(2), played.verify())
"""

SWEPT, RETURNED = ["2 10", "36/43"], ["2 True True"]


def lines_of(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.slow
def test_a_notebook_sweeps_on_a_spawned_pool():
    assert lines_of("-c", RULES + SWEEP + POOL, "spawn") == SWEPT


@pytest.mark.slow
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_notebook_shares_its_classes_with_a_forked_pool():
    assert lines_of("-c", RULES + SWEEP + POOL, "fork") == SWEPT + RETURNED


@pytest.mark.slow
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_script_shares_its_classes_with_its_workers(method, tmp_path):
    (tmp_path / "script.py").write_text(RULES + SWEEP + POOL)
    assert lines_of(tmp_path / "script.py", method) == SWEPT + RETURNED


@pytest.mark.slow
def test_a_notebook_sends_solutions_to_dask_and_gets_them_back():
    pytest.importorskip("distributed")
    assert lines_of("-c", RULES + SWEEP + DASK) == SWEPT + RETURNED


@pytest.mark.slow
@pytest.mark.parametrize("pickler", ["pickle", "cloudpickle"])
def test_a_notebooks_solution_takes_its_own_rules_to_a_new_process(pickler, tmp_path):
    path = tmp_path / "solution.pickle"
    write = f"{pickler}.dump(symgame.solve(bets(2)), open(sys.argv[1], 'wb'))"
    lines_of("-c", f"{RULES}\nimport {pickler}, symgame, sys\n{write}", path)
    read = "import pickle, sys; best = pickle.load(open(sys.argv[1], 'rb'))\n"
    assert lines_of("-c", f"{read}print(best.value, best.verify())", path) == ["2 True"]
    # Rules of the same name are taken for the solution's own only if they are the same game.
    ask = "print(best.decisions()[0].state == bets(2), best[bets(2)], best.verify())"
    assert lines_of("-c", RULES + read + ask, path) == ["True 2 True"]
    changed = RULES.replace("return 1", "return 3")
    assert lines_of("-c", changed + read + ask, path) == ["False 6 True"]


def test_no_pickler_of_others_is_changed():
    tables = (
        copyreg.dispatch_table,
        cloudpickle.Pickler.dispatch_table,
        ForkingPickler._extra_reducers,
    )
    assert not [x for table in tables for x in table.values() if "symgame" in str(x.__module__)]


@pytest.mark.slow
def test_the_command_sweeps_a_file_with_cached_helpers(tmp_path):
    (tmp_path / "rules.py").write_text(RULES)
    words = f"{tmp_path / 'rules.py'}:bets", "left=2,5", "--workers", "2", "--format", "csv"
    assert lines_of("-m", "symgame", "sweep", *words) == ["left,value", "2,2", "5,10"]
