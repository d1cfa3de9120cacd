"""`sweep` and `symgame sweep`, in this process and on executors."""

import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import problems
import pytest
from sympy import Rational

from symgame import RulesError, SymgameError, TooLargeError, sweep, uniform
from symgame.cli import main
from symgame.games import coins, pig


def test_each_combination_gets_a_row_in_order():
    table = sweep(coins, {"left": 1, "goal": range(1, 4), "heads": [0.5, Fraction(1, 3)]})
    assert table.columns == ("left", "goal", "heads", "value")
    assert table.rows == tuple(
        (1, goal, p, Fraction(p) ** goal) for goal in (1, 2, 3) for p in (0.5, Fraction(1, 3))
    )


def test_floats_of_a_grid_are_read_before_they_are_used():
    table = sweep(lambda q: coins(1, goal=1, heads=1 - q), {"q": np.linspace(0, 1, 11)})
    assert table["value"] == tuple(Rational(10 - i, 10) for i in range(11))


def test_a_narrow_float_is_the_decimal_that_it_prints_as():
    table = sweep(coins, {"left": 1, "goal": 1, "heads": np.array([0.1], np.float32)})
    assert table.rows == ((1, 1, 0.1, Rational(1, 10)),)


def test_options_go_to_solve_or_evaluate():
    assert sweep(pig, {"goal": [2]}, exact=False)["value"] == pytest.approx((6 / 7,))
    assert sweep(coins, {"left": 2, "goal": 2}, strategy=uniform)["value"] == (Rational(13, 32),)


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_a_point_that_fails_names_itself_and_loses_no_other(pool):
    def make(n):
        return problems.tennis_game(p=Fraction(1, n))

    with pool(2) as executor, pytest.warns(RuntimeWarning, match="1 of 3 points failed"):
        win, failed, even = sweep(make, {"n": [1, 0, 2]}, executor=executor)["value"]
    assert (win, even) == (1, Rational(1, 2))
    assert isinstance(failed, SymgameError) and "n=0: ZeroDivisionError" in str(failed)


NOTEBOOK = """
from distributed import Client, LocalCluster
from symgame import flip, game, sweep

@game
def run(heads=0, *, length):
    return 0 if heads == length else 1 + run(heads + 1 if flip() else 0)

if __name__ == "__main__":
    options = dict(host="127.0.0.1", dashboard_address=None, worker_dashboard_address=None)
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        with Client(cluster) as client:
            assert len(client.nthreads()) == 2
            table = sweep(run, {"length": [1, 2, [], 4]}, executor=client.get_executor())
print(*table["value"], sep="\\n")
"""


@pytest.mark.slow
def test_a_game_defined_in_a_notebook_runs_on_a_dask_cluster():
    pytest.importorskip("distributed")
    # As in a notebook, `__main__` has no file from which the workers could import the game.
    done = subprocess.run(
        [sys.executable, "-c", NOTEBOOK], capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stderr
    one, two, failed, four = done.stdout.splitlines()
    assert (one, two, four) == ("2", "6", "30") and failed.startswith("Failed at length=[]")


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((pig(), {"goal": [2]}), {}, "rules themselves"),
        ((pig, [2, 3]), {}, "names of parameters"),
        ((pig, {"gaol": [2]}), {}, "me, you, pot, goal"),
        ((coins, {"goal": [2]}), {}, "left"),
        ((pig, {"goal": []}), {}, "no values"),
        ((lambda value: pig(), {"value": [1]}), {}, "named value"),
        ((pig, {"me": [2]}), {"goal": 5}, "goes in the grid"),
        ((pig, {"goal": [2]}), {"executor": 4}, "not an executor"),
    ],
)
def test_bad_input_is_refused_before_any_work(arguments, options, message):
    with pytest.raises(RulesError, match=message):
        sweep(*arguments, **options)


def test_a_huge_grid_is_refused():
    with pytest.raises(TooLargeError):
        sweep(pig, {"me": range(2000), "you": range(2000)})


@pytest.mark.parametrize(
    ("words", "goals"),
    [
        (["goal=1..3"], [1, 2, 3]),
        (["Goal", "=", "1", "..", "3"], [1, 2, 3]),
        (["goal=3..1"], [3, 2, 1]),
        (["goal=1..6..2"], [1, 3, 5]),
        (["goal=1,", "4..5"], [1, 4, 5]),
    ],
)
def test_the_command_reads_ranges_and_lists(capsys, words, goals):
    assert main(["sweep", "coins", "left=1", *words, "--format", "csv"]) == 0
    rows = [f"1,{goal},1/{2**goal}" for goal in goals]
    assert capsys.readouterr().out.split() == ["left,goal,value", *rows]


def test_the_command_runs_a_file_on_workers_and_reports_failures(capsys, tmp_path):
    file = tmp_path / "toss.py"
    file.write_text("from symgame import *\n@game\ndef toss(p):\n    return flip(p)\n")
    assert main(["sweep", f"{file}:toss", "p=0.5..1.5..0.5", "--workers", "2", "--format=csv"]) == 1
    printed = capsys.readouterr()
    assert printed.out.splitlines()[:3] == ["p,value", "1/2,1/2", "1,1"]
    assert "Failed at p=3/2" in printed.err


@pytest.mark.parametrize(
    "word",
    [
        "goal=1..",
        "goal=1...3",
        "goal=a..b",
        "goal=0..0.5",
        "goal=1..5..0",
        "goal=1..2..9",
        "goal=1,000",
        "goal=1..10**9",
        "--workers=0",
    ],
)
def test_the_command_refuses_bad_ranges(capsys, word):
    assert main(["sweep", "pig", word]) == 1
    printed = capsys.readouterr()
    assert not printed.out and printed.err.startswith(("FormatError", "TooLargeError"))
