"""How soon input past a limit is refused, under a cap of 4 GB: python benchmarks/refusals.py

Each figure is the CPU time of a whole process, start-up included. It needs Linux and pytest.
"""

import os
import sys
import tempfile
from pathlib import Path

from timing import report

sys.path.append(str(Path(__file__).parents[1] / "tests" / "trust"))


def children_seconds():
    times = os.times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    from test_past_the_limits import CASES, run_capped

    for code in CASES:
        with tempfile.TemporaryDirectory() as folder:
            before = children_seconds()
            errors = run_capped(code, folder).stderr
        if not errors.startswith("TooLargeError"):
            sys.exit(f"{code} was not refused:\n{errors}")
        report(code[:55], children_seconds() - before, "s", at_most=20)
