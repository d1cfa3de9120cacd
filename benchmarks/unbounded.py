"""Bounds, conjectures and their refusals, in CPU seconds: python benchmarks/unbounded.py"""

import sys
from fractions import Fraction
from pathlib import Path

from sympy import Symbol, oo
from timing import report, timed

from symgame import SymgameError, flip, game, guess_formula, roll, solve

for folder in "methods/bounded", "conjectures":
    sys.path.append(str(Path(__file__).parents[1] / "tests" / folder))


@game
def pot(size=2):
    return pot(2 * size) if flip() else size


@game
def diary(rolls=()):
    return diary((*rolls, roll(range(6))))


@game
def urn(red=1):
    return urn(red + 1) if flip(Fraction(red, red + 1)) else 1


def measure(name, work, goal, is_refused=False):
    def attempt():
        try:
            work()
        except SymgameError:
            return True
        return False

    was_refused, seconds = timed(attempt)
    if was_refused != is_refused:
        sys.exit(f"{name} was {'refused' if was_refused else 'not refused'}.")
    report(name + ", refused" * is_refused, seconds, "s", at_most=goal)


if __name__ == "__main__":
    from test_bounded import LUCKY, duel, queue, queue_range, ruin, tennis
    from test_guessing import (
        birthday_wait,
        boxes,
        coupons,
        longest_run,
        passengers,
        secretary,
        streak,
        walk,
    )

    for name, start, within, is_refused in [
        ("ruin, winning 2/5", ruin(3), (0, 1), False),
        ("ruin, winning 3/5", LUCKY, (0, 1), True),
        ("the same with a narrowing range", LUCKY, lambda at: (0, 0.75**at.purse), False),
        ("the same with a false promise", LUCKY, lambda at: (0, 0.5**at.purse), True),
        ("fair ruin", ruin(3, p=0.5), (0, 1), True),
        ("tennis", tennis(), (0, 1), False),
        ("a duel of two players", duel(), (0, 1), False),
        ("a queue", queue(), queue_range, False),
        ("St Petersburg", pot(), (0, oo), True),
    ]:
        measure(name, lambda s=start, w=within: solve(s, within=w, progress=False), 10, is_refused)
    for name, make, is_refused in [
        ("steps of fair ruin", lambda n: walk(n, goal=2 * n, step=1), False),
        ("doubling a purse", lambda n: walk(n, goal=2 * n, p=0.4), False),
        ("coupons", lambda n: coupons(kinds=n), False),
        ("heads in a row", lambda n: streak(goal=n), False),
        ("Banach's boxes", lambda n: boxes(n, n), False),
        ("passengers", passengers, False),
        ("the secretary", lambda n: secretary(of=n), True),
        ("the longest run", longest_run, True),
        ("the birthday wait", birthday_wait, True),
    ]:
        measure(f"a formula for {name}", lambda f=make: guess_formula(f), 10, is_refused)
    measure("a symbol as a goal", lambda: solve(streak(goal=Symbol("n"))), 2, True)
    starts = {"ruin": ruin(3), "tennis": tennis(), "a queue": queue()}
    starts |= {"a history": diary(), "an urn": urn()}
    for name, start in starts.items():
        measure(f"{name} with no range", lambda s=start: solve(s, progress=False), 5, True)
