"""Dice pools beside icepool: `python benchmarks/pools.py [--repeat 5]`.

Each run is a forked process, so no cache is warm. It is timed from making the dice to the answer.
"""

import argparse
import multiprocessing
from fractions import Fraction
from statistics import geometric_mean

import icepool
from icepool import d
from timing import report, timed

from symgame import dice, die, draw, highest, pool, tally

POINTS = {0: 36, 1: 4, 2: 4, 3: 4, 4: 4}
MIXED = [4, 6, 8, 10, 12] * 4


def straight(state, face, count):
    run = state[1] + 1 if count else 0
    return max(state[0], run), run


def pairs_won(state, face, attackers, defenders):
    """`lead` is how many more of the attacker's dice than of the defender's have been passed."""
    won, lead = state
    lead += attackers - defenders
    return won + max(0, min(attackers, lead)), lead


def first(state):
    return state[0]


RACES = {
    "the highest 2 of 20d10": (
        lambda: highest(dice(20, 10), keep=2).mean,
        lambda: d(10).highest(20, 2).mean(),
    ),
    "the highest 50 of 100d10": (
        lambda: highest(dice(100, 10), keep=50).mean,
        lambda: d(10).highest(100, 50).mean(),
    ),
    "the highest 10 of 20 mixed dice": (
        lambda: highest(pool(*MIXED), keep=10).mean,
        lambda: icepool.Pool([d(n) for n in MIXED]).highest(10).sum().mean(),
    ),
    "the highest 5 of 10 exploding d10": (
        lambda: highest(dice(10, die(10).explode(times=3)), keep=5).at_least(50),
        lambda: d(10).explode(depth=3).highest(10, 5).probability(">=", 50),
    ),
    "the longest straight in 30d12": (
        lambda: tally(straight, (0, 0), dice(30, 12)).map(first).mean,
        lambda: d(12).pool(30).largest_straight().mean(),
    ),
    "a bridge hand's points": (
        lambda: tally(lambda total, card, n: total + card * n, 0, draw(POINTS, 13)).at_least(20),
        lambda: icepool.Deck(POINTS).deal(13).sum().probability(">=", 20),
    ),
    "10d6 against 10d6, paired": (
        lambda: tally(pairs_won, (0, 0), dice(10), dice(10), descending=True).map(first).mean,
        lambda: d(6).pool(10).sort_pair(">", d(6).pool(10)).size().mean(),
    ),
}


def run(name, side):
    # Other dice go first, since a fork is slow to touch each page for the first time.
    tally(straight, (0, 0), dice(2, 3)).map(first).mean, highest(dice(3, 3), keep=2).mean
    d(3).pool(2).largest_straight().mean(), d(3).highest(3, 2).mean()
    answer, seconds = timed(RACES[name][side])
    return Fraction(int(answer.numerator), int(answer.denominator)), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=5)
    repeat, ratios = parser.parse_args().repeat, []
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as workers:
        for name in RACES:
            runs = [workers.apply(run, (name, side)) for side in (0, 1) * repeat]
            assert len({answer for answer, _ in runs}) == 1, f"the answers differ: {name}"
            ours, theirs = (min(seconds for _, seconds in runs[side::2]) for side in (0, 1))
            ratios.append(ours / theirs)
            times = f"{name}: {1000 * ours:.2f} ms to {1000 * theirs:.2f}"
            report(times, ratios[-1], "ratio", at_most=2)
    report("geometric mean", geometric_mean(ratios), "ratio", at_most=1 / 3)
    variance, seconds = timed(lambda: (die(4) @ die(6) @ die(8) @ die(12) @ die(20)).variance)
    assert round(float(variance), 4) == 2406376.3623
    report("dice that count dice (Project Euler 389)", seconds, "s", at_most=30)


if __name__ == "__main__":
    main()
