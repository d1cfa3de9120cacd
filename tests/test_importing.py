"""`import symgame` loads only what solving needs, and leaves the process as it found it."""

import subprocess
import sys

import pytest

import symgame


def test_every_public_name_is_there_and_no_other_is_made_up():
    assert all(getattr(symgame, name) is not None for name in symgame.__all__)
    assert {*symgame.__all__} <= {*dir(symgame)}
    with pytest.raises(AttributeError, match="no attribute 'solv'"):
        _ = symgame.solv


def test_solving_imports_no_library_of_graphs_tables_or_plots():
    program = """
import gc, multiprocessing, sys, threading
gc.freeze()
from symgame import games, solve
solution = solve(games.pig(goal=3))
print(gc.isenabled(), gc.get_freeze_count() > 1000)
print({"networkx", "tabulate", "scipy", "matplotlib", "llvmlite", "pylatexenc"} & {*sys.modules})
print(threading.active_count(), multiprocessing.get_start_method(allow_none=True))
print("36" in solution._repr_html_(), solve(solution.graph).value)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.split() == ["True", "True", "set()", "1", "None", "True", "36/43"]
