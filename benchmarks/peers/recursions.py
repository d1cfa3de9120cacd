"""The cached recursions that people write by hand."""

import sys
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product
from math import comb

from gmpy2 import mpq

sys.setrecursionlimit(100_000)


def coins(goal=300):
    chances = [[mpq(comb(n, up), 2**n) for up in range(n + 1)] for n in range(61)]

    @cache
    def value(left, points):
        if points >= goal:
            return mpq(1)
        if left <= 0:
            return mpq(0)
        return max(
            sum(
                chance * (value(left, points + up) if 2 * up > n else value(left - n + up, points))
                for up, chance in enumerate(chances[n])
            )
            for n in range(1, left + 1)
        )

    return value(60, 0)


def frozen_dice():
    @cache
    def casts(count):
        ways = Counter(tuple(sorted(cast)) for cast in product(range(1, 7), repeat=count))
        return [(cast, Fraction(times, 6**count)) for cast, times in ways.items()]

    @cache
    def value(rounds, left):
        if rounds == 0:
            return 0
        if left == 0:
            return value(rounds - 1, 6)
        return sum(
            chance * max(sum(cast[-k:]) + value(rounds, left - k) for k in range(1, left + 1))
            for cast, chance in casts(left)
        )

    return value(100, 6)
