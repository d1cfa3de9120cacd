"""Ten times the positions should cost at most about twelve times the time and the memory.

python benchmarks/scaling.py          a chain, a wide game and a saved file, at two sizes
python benchmarks/scaling.py --pig    what it costs to save Pig

Each measurement is made in a new process, after a warm-up that loads the compiled kernels.
Measuring memory needs Linux with glibc.
"""

import argparse
import ctypes
import gc
import multiprocessing
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

from timing import peak_megabytes, report, timed

from symgame import TooLargeError, choose, flip, game, load, roll, save, solve
from symgame.games import pig
from symgame.native import jit

SIZES = (10_000, 100_000)


@game
def chain(left):
    """Every value is a whole number, so the numbers stay small."""
    if not left:
        return 0
    return (1 if choose(["walk", "run"]) == "walk" else 2 * flip()) + chain(left - 1)


@game
def ticket(number):
    return number % 7 if choose(["keep", "swap"]) == "keep" else 3


@game
def wide(tickets):
    return ticket(roll(range(tickets)))


def solving(rules, size, path):
    assert solve(rules(size)).value > 0


def saving(rules, size, path):
    solution = solve(rules(size))
    return lambda: save(solution, path)


def loading(rules, size, path):
    assert load(path).value == size


def verifying(rules, size, path):
    return load(path).verify


def resident_peak():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(task, name, size, path):
    """Return the CPU seconds of a task, or of what it returns; and the memory that both add."""
    rules = globals()[name]
    jit.LOAD_FROM = 0  # so that both sizes run the same code, which the warm-up loads
    solve(rules(3_000)).verify()
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or the task would reuse, unseen, what the warm-up freed
    Path("/proc/self/clear_refs").write_text("5")  # and forget the warm-up's peak
    before = resident_peak()
    prepared, seconds = timed(lambda: task(rules, size, path))
    if prepared:
        _, seconds = timed(prepared)
    return seconds, resident_peak() - before


def alone(*arguments):
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def scaling(folder):
    tasks = [(solving, "chain"), (solving, "wide")]
    tasks += [(task, "chain") for task in (saving, loading, verifying)]
    for task, name in tasks:
        small, large = (alone(task, name, size, folder / str(size)) for size in SIZES)
        title = f"{task.__name__} {name}"
        report(f"{title}, {SIZES[1]:,} positions", large[0], "s")
        report(f"{title}, memory added", large[1], "MB")
        report(f"{title}, time for ten times the positions", large[0] / small[0], "x", at_most=12)
        report(f"{title}, memory for ten times", large[1] / small[1], "x", at_most=12)


def saving_pig(folder):
    path = folder / "pig"
    for goal, exact in [(30, True), (100, False)]:
        solution, title = solve(pig(goal=goal), exact=exact), f"Pig to {goal}, {exact=}"
        report(f"{title}: save", timed(lambda: save(solution, path))[1], "s")  # noqa: B023
        report(f"{title}: file", path.stat().st_size / 1e6, "MB")
        loaded, seconds = timed(lambda: load(path))
        report(f"{title}: load", seconds, "s")
        report(f"{title}: verify", timed(loaded.verify)[1], "s")
    del loaded
    solution = solve(pig())

    def refusal():
        with suppress(TooLargeError):
            save(solution, path)
            raise AssertionError("Pig to 100 was saved exactly")

    report("Pig to 100, exact=True: refused after", timed(refusal)[1], "s", at_most=20)
    report("peak memory", peak_megabytes(), "MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pig", action="store_true", help="measure saving Pig instead")
    with tempfile.TemporaryDirectory() as name:
        (saving_pig if parser.parse_args().pig else scaling)(Path(name))
