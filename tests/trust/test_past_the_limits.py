"""Input past a limit is refused, in a process with 4 GB of memory.

The cap on CPU only stops a hang; `benchmarks/refusals.py` times the same cases.
"""

import os
import subprocess
import sys

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's"),
]

CAPPED = """
import pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))
resource.setrlimit(resource.RLIMIT_CPU, (180, 180))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
from symgame import *
from symgame.cli import main

@game
def climb(height=0):
    return climb(height + 1) if flip() else height

@game
def wander(x=0, y=0):
    step = roll(die(4))
    return 1 + wander(x + (step == 1) - (step == 2), y + (step == 3) - (step == 4))

@game
def diary(rolls=()):
    return diary((*rolls, roll(die(6))))

@game
def martingale(stake=1):
    return stake if flip() else martingale(2 * stake)

@game
def squares(n=2):
    return 0 if flip() else squares(n * n)

@game
def stubborn():
    while flip():
        pass
    return 0

def file(text):
    pathlib.Path("file").write_text(text)
    return "file"

try:
    sys.exit({})
except TooLargeError as error:
    sys.exit(f"TooLargeError: {{error}}")
"""

HEADER = '{"format":"symgame","version":1,"holds":"graph","nodes":1000000000000}'

CASES = {
    "solve(climb())": "height keeps growing",
    "solve(wander())": "keeps growing",
    "solve(diary())": "rolls keeps growing",
    "solve(martingale())": "stake keeps growing",
    "solve(squares())": "n keeps growing",
    "explore(climb(), max_states=100_000)": "height keeps growing",
    "solve(stubborn())": "1,000 times",
    "len(dice(200, 20))": "outcomes",
    "die(10**12)": "10,000,000",
    "len(draw(range(1000), 50))": "outcomes",
    "subsets(range(100))": "10,000,000",
    f"load(file({HEADER!r}))": "1,000,000,000,000 nodes",
    "formats.read_drn(file('@type: MDP\\n@nr_states\\n1000000000000'), 'x')": "1,000,000,000,000",
    "main(['solve', 'pig', 'goal=10**10**10'])": "too long a number",
    "main(['solve', 'pig', 'goal=10**9'])": "keeps growing",
}


def run_capped(code, folder):
    # Each thread of the linear algebra library reserves memory, which the cap would count.
    settings = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", CAPPED.format(code)]
    return subprocess.run(
        command, capture_output=True, text=True, cwd=folder, env=settings, check=False
    )


@pytest.mark.parametrize("code", CASES, ids=lambda code: code[:40])
def test_it_is_refused(code, tmp_path):
    result = run_capped(code, tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith("TooLargeError") and CASES[code] in result.stderr
