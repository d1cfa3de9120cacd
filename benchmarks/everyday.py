"""Everyday programs: swapped recursions against `@cache`, and others against an earlier release.

    python benchmarks/everyday.py recursions
    python benchmarks/everyday.py release     against commit f83e8b2, which git supplies

Each run is a new process, after one that fills the cache of machine code. The sides take turns, the
fastest run counts, and values must agree.
"""

import argparse
import functools
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import everyday_programs as programs
from timing import report, timed

from symgame import game, games, solve

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "f83e8b2"


def value(start, exact=True):
    return solve(start, exact=exact, progress=False).value


# Each with how many times as fast as the release it is to be.
WORK = {
    "volley(60)": (lambda: programs.volley(60).mean, 10),
    "blackjack(10)": (lambda: value(programs.blackjack(10)), 8),
    "Risk, exactly": (lambda: value(programs.risk(60, 60)), 2),
    "Risk, in floats": (lambda: value(programs.risk(60, 60), False), 2),
    "Risk die by die, in floats": (lambda: value(programs.risk_by_die(60, 60), False), 2),
    "Farkle to 2,000, in floats": (lambda: value(games.farkle(goal=2000), False), 2),
}


def run_here(side, name):
    if side == "cache":
        sys.setrecursionlimit(100_000)
        work = programs.recursions(functools.cache)[name]
    elif side == "work":
        work = WORK[name][0]
    else:
        start = (programs.ROLLED if side == "rolled" else programs.recursions(game))[name]()
        work = functools.partial(value, start)
    found, seconds = timed(work)
    print(json.dumps([seconds, float(found)]))


def race(name, sides, repeat):
    """Return the seconds of each side, which is a way to run the work and a package's folder."""

    def run(side, package):
        command = [sys.executable, __file__, "--here", side, name]
        environment = os.environ | {"PYTHONPATH": str(package)}
        return json.loads(subprocess.check_output(command, env=environment))

    runs = [[run(*side) for side in sides] for _ in range(repeat)]
    if not all(math.isclose(x, runs[0][0][1], rel_tol=1e-9) for row in runs for _, x in row):
        sys.exit(f"The values of {name} differ: {runs}")
    return [min(column)[0] for column in zip(*runs, strict=True)]


def recursions(options):
    ratios = []
    for side, names in ("game", programs.recursions(game)), ("rolled", programs.ROLLED):
        for name in names:
            ours, cached = race(name, [(side, ROOT), ("cache", ROOT)], options.repeat)
            title = (
                f"{name}{' with rolls' * (side == 'rolled')}: {ours:.2f} s against {cached:.2f} s"
            )
            report(title, ours / cached, "", at_most=1.5)
            ratios.append(ours / cached)
    report("Geometric mean", geometric_mean(ratios), "", at_most=0.7)


def release(options):
    with tempfile.TemporaryDirectory() as folder:
        if not (old := options.unpacked):
            archive = subprocess.check_output(["git", "archive", RELEASE, "symgame"], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", old := folder], input=archive, check=True)
        sides = [("work", ROOT), ("work", old)]
        race("Risk, in floats", sides, 1)
        race("Risk, exactly", sides, 1)
        for name, (_, goal) in WORK.items():
            now, then = race(name, sides, options.repeat)
            report(f"{name}: {now:.2f} s against {then:.1f} s", then / now, "times", at_least=goal)


def main():
    parts = {part.__name__: part for part in (recursions, release)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", choices=parts, help="by default, both")
    parser.add_argument("--repeat", type=int, default=3, help="runs; the fastest counts")
    parser.add_argument("--unpacked", metavar="FOLDER", help="where the release is, if not in git")
    parser.add_argument("--here", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        return run_here(*options.here)
    for name in [options.part] if options.part else parts:
        parts[name](options)


if __name__ == "__main__":
    main()
