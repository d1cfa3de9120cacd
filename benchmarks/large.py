"""Published games in floats, against the first release and at their real sizes.

    python benchmarks/large.py                   against the first release, which git supplies
    python benchmarks/large.py files wide        Pig as a table; two wide rolls in one call
    python benchmarks/large.py ur --c "./ur 5"   Ur with 5 pieces, beside a dedicated solver
    python benchmarks/large.py whole             Ur, Farkle and 421 whole: 75 minutes, and 10 GB

`--rules FILE` times other spellings of the games; it defines the names of `real_games.py`. Each
solve is a new process, after one that fills the cache of machine code. Values must agree.
"""

import argparse
import json
import os
import resource
import runpy
import shlex
import subprocess
import sys
import tempfile
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from timing import peak_megabytes, report, timed

from symgame import game, load, roll, save, solve
from symgame.games import pig

ROOT = Path(__file__).resolve().parents[1]
FIRST_RELEASE = "cd82479"


class Work(NamedTuple):
    name: str
    arguments: tuple
    value: float  # by a solver written for the game, or else by the first release
    goal: float  # times as fast as the first release; or for a whole game, minutes

    def __str__(self):
        return f"{self.name}({', '.join(map(str, self.arguments))})"


FASTER = [
    Work("royal_game", (3,), 0.516201102238, 10),
    Work("fight", (), 0.951880449199, 10),
    Work("zombie", (), 2.258550969971, 10),
    Work("lead", (5,), 0.579952109089, 5),
    Work("cant_stop", (3, 2), 1.615283293938, 3),
    Work("farkle", (1000,), 0.602389681682, 2),
]
UR = Work("royal_game", (5,), 0.516026115570, 2)
WHOLE = [
    Work("lead", (21,), 0.523436600910, 10),
    Work("royal_game", (7,), 0.515404732509, 45),
    Work("farkle", (10_000,), 0.536953031813, 60),
]
KEYWORDS = {"lead": "pot", "farkle": "goal"}


def solve_here(rules, name, arguments):
    make = runpy.run_path(rules)[name]
    start = make(**{KEYWORDS[name]: arguments[0]}) if name in KEYWORDS else make(*arguments)
    solution, seconds = timed(lambda: solve(start, exact=False, max_states=10**9, progress=False))
    positions = len(getattr(solution, "_table", ()))
    print(json.dumps([seconds, peak_megabytes(), positions, *solution.bounds]))


def solve_afresh(work, rules, package=ROOT):
    """Return CPU seconds, peak megabytes, positions, and the bounds."""
    command = [sys.executable, __file__, "--here", json.dumps([rules, work.name, work.arguments])]
    environment = os.environ | {"PYTHONPATH": str(package)}
    *_, low, high = found = json.loads(subprocess.check_output(command, env=environment))
    if not low - 1e-12 <= work.value <= high + 1e-12:
        sys.exit(f"{work} is worth {work.value}, not from {low} to {high}.")
    return found


def faster(options):
    with tempfile.TemporaryDirectory() as old:
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE, "symgame"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
        for package in (ROOT, old):
            solve_afresh(FASTER[-1], options.rules, package)
        for work in FASTER:
            runs = [
                [solve_afresh(work, options.rules, package)[0] for package in (ROOT, old)]
                for _ in range(options.repeat)
            ]
            now, then = map(min, zip(*runs, strict=True))
            name = f"{work}: {now:.2f} s against {then:.1f} s"
            report(name, then / now, "times", at_least=work.goal)


def ur(options):
    solve_afresh(FASTER[0], options.rules)
    seconds, peak, positions, *_ = solve_afresh(UR, options.rules)
    report(f"{UR}, {positions:,} positions", seconds, "s")
    report("  peak memory, for each position", peak * 2**20 / positions, "bytes", 100)
    if options.c:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(shlex.split(options.c), check=True, capture_output=True)
        theirs = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        report(f"  against the dedicated solver's {theirs:.0f} s", seconds / theirs, "", UR.goal)


def whole(options):
    solve_afresh(FASTER[0], options.rules)
    for work in WHOLE:
        seconds, peak, positions, low, high = solve_afresh(work, options.rules)
        report(f"{work}, {positions:,} positions", seconds / 60, "minutes", work.goal)
        most = 14 if work.name == "royal_game" else None
        report(f"  from {low!r} to {high!r}", peak * 2**20 / 1e9, "GB", most)


def files(_):
    start = pig(goal=100)
    solution = solve(start, exact=False)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pig.symgame")
        _, seconds = timed(lambda: save(solution, path, table=True))
        report(
            f"Saving Pig to 100 as a table of {path.stat().st_size / 1e6:.0f} MB", seconds, "s", 3
        )
        loaded, seconds = timed(lambda: load(path, start))
        report("Loading it, spot check included", seconds, "s", 3)
    assert loaded.bounds == solution.bounds


@game
def two_wide_rolls(rounds=10, x=1, y=1):
    if not rounds:
        return x * y
    x += roll(range(1001)) >= 125
    y += roll(range(1001)) >= 500
    return two_wide_rolls(rounds - 1, x, y)


def wide(_):
    truth = (1 + Fraction(10 * 876, 1001)) * (1 + Fraction(10 * 501, 1001))
    for exact in (True, False):
        solution, seconds = timed(lambda exact=exact: solve(two_wide_rolls(), exact=exact))
        assert solution.bounds[0] <= truth <= solution.bounds[1]
        report(f"Two rolls of 1,001 outcomes in one call, exact={exact}", seconds, "s", 10)


def main():
    parts = {part.__name__: part for part in (faster, files, wide, ur, whole)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(parts)}")
    parser.add_argument("--rules", default=str(ROOT / "benchmarks/real_games.py"), metavar="FILE")
    parser.add_argument("--c", metavar="COMMAND", help="a dedicated solver of Ur with 5 pieces")
    parser.add_argument("--repeat", type=int, default=3, help="runs; the fastest counts")
    parser.add_argument("--here", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        return solve_here(*json.loads(options.here))
    if not parts.keys() >= set(options.parts):
        parser.error(f"the parts are {', '.join(parts)}")
    for name in options.parts or ["faster"]:
        parts[name](options)


if __name__ == "__main__":
    main()
