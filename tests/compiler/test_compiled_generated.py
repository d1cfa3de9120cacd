"""The two explorers against each other, on rules written at random."""

import math
import random
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import pytest
from both_explorers import defined, is_compiled
from random_games import EXAMPLES

import symgame


class Pair(NamedTuple):
    left: int
    right: int

    @property
    def gap(self):
        return abs(self.left - self.right)


@dataclass(frozen=True)
class Box:
    size: int

    def clamped(self):
        return clamp(self.size)


def clamp(x, low=-3, high=9):
    return max(low, min(x, high))


@cache
def triangle(x):
    return x * (x + 1) // 2


NAMES = {
    **{name: getattr(symgame, name) for name in symgame.__all__},
    **{"Fraction": Fraction, "math": math, "Pair": Pair, "clamp": clamp, "triangle": triangle},
    **{"JUMPS": {1: 4, 5: 2, 7: -1}, "PRICES": [3, 1, 4, 1, 5], "TRAPS": {2, 6}, "Box": Box},
}

# In these, N is a number, T a truth, and K a small constant.
NUMBERS = [
    *["(N + N)", "(N - N)", "(N + K)", "(K - N)", "(K * N)", "(-N)"] * 3,
    *["(N * N)", "(N % 3)", "(N // 2)", "(N ** 2)", "(N & 5)", "(N ^ N)", "(N >> 1)", "(~N)"],
    *["min(N, N)", "max(N, K, N)", "abs(N)", "sum([N, N])", "sorted((N, N, K))[1]", "int(N)"],
    *["(N if T else N)", "(N + T)", "(N * T)", "(N or K)", "(N and N)", "divmod(N, 3)[1]"],
    *["JUMPS.get(N, N)", "PRICES[N % 5]", "(N, N)[T]", "triangle(N)", "clamp(N)", "int(N / 2)"],
    *["len(str(N))", "len(f'{a:3}{b}')", "len([0] * clamp(N))", "math.gcd(N, 6)", "round(N)"],
    *["sum(i for i in range(clamp(N)))", "Pair(N, N)._replace(left=N).right", "len({N, N})"],
    *["Pair(N, N).gap", "Box(N).clamped()", "len({Box(N), Box(N)})"],
    *["math.floor(N * Fraction(2, 3))", "{N: 1, 2: 3}[2]", "(12 // (N + 20))"],
]
TRUTHS = [
    *[f"(N {sign} {other})" for sign in ("<", "<=", "==", "!=", ">", ">=") for other in "NK"],
    *["(not N)", "bool(N)", "(T and T)", "(T or T)", "(K < N <= N)", "((N, N) < (N, K))"],
    *["(N in TRAPS)", "(N in JUMPS)", "(N in (1, 3, N))", "(N in range(K, N))", "(N is None)"],
    *["(N > 2.5)", "(N <= Fraction(7, 2))", "(N == 2.0)", "(N >= 3.0)", "(N < math.inf)"],
    *["(Fraction(5, 2) < N)", "(N == 'a')", "any(x > K for x in (N, N))", "(N == True)"],
]
ASKS = [
    *["roll(die(3))", "flip()", "choose([0, 2])", "choose([1, 2], by=MIN if T else MAX)"] * 2,
    *["choose(range(1 + abs(clamp(N, -2, 2))))", "roll(list(range(K, 5 + clamp(N, 0, 1))))"],
    *["choose([clamp(N), 1])", "roll(binomial(clamp(N, 0, 2)))", "roll(dice(2, 2).map(sum))"],
    *["flip(Fraction(1, 1 + clamp(N, 0, 2)))", "roll({0: 0.25, clamp(N, 1, 2): 0.75})"],
    *["choose([i for i in range(3) if i != N % 3])", "choose(range(clamp(N, 0, 2), -1, -1))"],
    *["choose(i for i in range(3) if i != N)", "roll(die(3).map(lambda x: min(x, N)))"],
]
RETURNS = [*["P"] * 6, "1 - P", "N + P", "N - P / 2", "T * P", "Fraction(N, 2) + P"]
PAYOFFS = ["K", "N", "T", "N / 4", "Fraction(1, 2)"]
POSITIONS = [
    *["first(clamp(N), clamp(N))", "first(b=clamp(N), a=clamp(a + 1))"] * 2,
    *["first(clamp(a + K), clamp(N))", "first(clamp(N), top=clamp(N, 7, 8))"],
    *["second(Pair(clamp(N), clamp(N)), T)", "second(Pair(clamp(N), 1), T, 'late')"],
]


def written(seed):
    """Return the source of two functions that call each other."""
    rng = random.Random(seed)

    def fill(choices, names, depth=2):
        parts = []
        text = rng.choice(choices)
        for before, letter, after in zip(f" {text}", text, f"{text[1:]} ", strict=False):
            if letter not in "NTKP" or before.isalpha() or after.isalpha():
                parts.append(letter)
            elif letter == "K":
                parts.append(f"({rng.randint(-2, 4)})")
            elif letter == "N" and (depth <= 0 or rng.random() < 0.5):
                parts.append(rng.choice(names))
            else:
                kind = {"N": NUMBERS, "T": TRUTHS, "P": POSITIONS}[letter]
                parts.append(fill(kind, names, depth - (letter != "P")))
        return "".join(parts)

    def body(names):
        yield f"if a + b > top: return {fill(PAYOFFS, names)}"
        for name in ("c", "d")[: rng.choice([0, 1, 1, 2, 2])]:
            if rng.random() < 0.4:
                yield f"if {fill(TRUTHS, names)}: return {fill(RETURNS, names)}"
            if rng.random() < 0.3:
                yield f"{name}{name} = {fill(NUMBERS, names)}"
                names = [*names, name + name]
            yield f"{name} = +{fill(ASKS, names)}"
            names = [*names, name, name]
        yield f"if {fill(TRUTHS, names)}: return {fill(RETURNS, names)}"
        yield f"return {fill(RETURNS, names)}"

    return "\n".join(
        [
            "@game\ndef start(a=0):\n    return first(roll(range(4)), roll(range(4)))",
            "@game\ndef first(a, b=1, *, top=8):",
            *(f"    {line}" for line in body(["a", "b"])),
            "@game\ndef second(pair, flag, word='early', *, top=8):\n    a, b = pair",
            *(f"    {line}" for line in body(["a", "pair.right", "(b + flag)", "len(word)"])),
        ]
    )


def start_of(seed):
    names = defined(written(seed), dict(NAMES))
    return names["second"](Pair(0, 0), False) if seed % 5 == 0 else names["start"]()


def check(seeds):
    compiled = 0
    for seed in seeds:
        try:
            compiled += is_compiled(start_of(seed))
            if seed % 3 == 0:
                is_compiled(start_of(seed), max_states=10 + seed % 90)
        except AssertionError as error:
            error.add_note(f"Seed {seed}:\n{written(seed)}")
            raise
    assert compiled > len(seeds) / 2


def test_generated_rules_explore_alike():
    check(range(8))


@pytest.mark.slow
def test_many_more_generated_rules_explore_alike():
    check(range(8, 50 * EXAMPLES))
