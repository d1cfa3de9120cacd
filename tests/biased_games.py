"""Games with a symbol in them, and the check of a piecewise solution against plain numbers."""

import random
from fractions import Fraction
from itertools import pairwise

import sympy
from problems import piglet
from sympy import Rational

from symgame import choose, evaluate, flip, game, purify, solve

p, q = sympy.symbols("p q")


@game(endless=Fraction(1, 2))
def drawn_piglet(me=0, you=0, pot=0, *, goal, heads):
    """Piglet, drawn if the coin never shows heads."""
    if me + pot >= goal:
        return 1
    if pot and choose(["flip", "bank"]) == "bank":
        return 1 - drawn_piglet(you, me + pot)
    return drawn_piglet(me, you, pot + 1) if flip(heads) else 1 - drawn_piglet(you, me)


def plain_piglet(heads):
    return piglet(goal=3, heads=heads)


@game
def pick(*, prizes):
    return prizes[choose(range(len(prizes)))]


def region_at(solution, number):
    """Return the one region that a number is in."""
    (found,) = (
        region
        for region in solution.regions
        if (region.low <= number if region.includes_low else region.low < number)
        and (number <= region.high if region.includes_high else number < region.high)
    )
    return found


def probes(solution, count=3):
    """Return random fractions, every rational break, and fractions just beside every break."""
    _, low, high = solution.over
    rng, step = random.Random(5), Rational(1, 10**15)
    numbers = {low + (high - low) * Rational(rng.randrange(997), 997) for _ in range(count)}
    for end in {low, *(region.high for region in solution.regions)}:
        near = end if end.is_Rational else Rational(end.evalf(25))
        numbers |= {near - step, near + step, *([end] if end.is_Rational else [])}
    return sorted(number for number in numbers if low <= number <= high)


def assert_agrees_with_numbers(make, solution, opponent=None, numbers=None):
    for before, after in pairwise(solution.regions):
        assert before.high == after.low
        assert before.includes_high != after.includes_low
    for number in numbers or probes(solution):
        expected = solve(make(number), opponent=opponent).value
        region = region_at(solution, number)
        assert solution.value.subs(p, number) == expected, number
        assert region.value.subs(p, number) == expected, number
        for strategy in (region.strategy, purify(region.strategy)):
            assert evaluate(make(number), strategy, opponent).value == expected, number
        if opponent is None:
            assert solve(make(number), opponent=region.strategy).value == expected, number
