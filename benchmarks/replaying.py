"""Work that Python's rules or strategies must take part in: `verify()`, and a known opponent.

    python benchmarks/replaying.py [--against FOLDER] [--repeat 3]

Every run is a new process, which first solves a small game to load the machine code. `FOLDER` holds
symgame 0.1, to be measured beside this version. The versions take turns, and values must agree.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from timing import report

PROGRAM = """
import json, time
from symgame import solve
from symgame.games import pig
hold_at_20 = lambda decision: "hold" if decision.state.pot >= 20 else "roll"
solve(pig(goal=30)), solve(pig(goal=30), exact=False)
{before}
start = time.process_time()
{work}
print(json.dumps([time.process_time() - start, float(found.value)]))
"""
AGAINST = "found = solve(pig(goal=60), opponent=hold_at_20, exact={})"
VERIFY = "assert found.verify()"
# What comes before, what is timed, and how many times as fast as 0.1 that should be.
WORKS = {
    "Pig to 60 against hold at 20": ("", AGAINST.format(True), 2),
    "The same in floats": ("", AGAINST.format(False), 2),
    "verify() of Pig to 100": ("found = solve(pig())", VERIFY, 2),
    "verify() of its table to 40": ("found = solve(pig(goal=40), exact=False)", VERIFY, 4),
}


def run(folder, before, work):
    """Return the CPU seconds and the value."""
    command = [sys.executable, "-c", PROGRAM.format(before=before, work=work)]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return json.loads(subprocess.check_output(command, cwd=folder, env=environment))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--against", metavar="FOLDER", type=lambda name: Path(name).resolve())
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    folders = [Path(__file__).resolve().parents[1], *filter(None, [options.against])]
    for name, (before, work, goal) in WORKS.items():
        turns = [[run(folder, before, work) for folder in folders] for _ in range(options.repeat)]
        (seconds, value), *others = map(min, zip(*turns, strict=True))
        report(name, seconds, "s")
        for theirs, their_value in others:
            if abs(value - their_value) > 1e-12:
                sys.exit(f"The values differ: {value} and {their_value}.")
            report(f"  against {theirs:.1f} s", theirs / seconds, "times", at_least=goal)


if __name__ == "__main__":
    main()
