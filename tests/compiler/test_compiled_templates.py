"""Calls that are filled in from a template, against replay."""

import random
import re
from unittest.mock import patch

import pytest
import test_compiled_generated as generated
from both_explorers import calls_of, defined, eagerly, is_compiled

from symgame import dice, game, roll, solve
from symgame.compiler import templates
from symgame.compiler.vm import layout as L
from symgame.compiler.vm import templates as T
from symgame.exploring import sources
from symgame.exploring.replayed_calls import ReplayedCalls
from symgame.models.any_game import model_of


def bodies_in(source):
    steps = (x for children in source._templates._children.values() for x in children.items())
    return [address for step, address in steps if step[0] == L.RETURN]


def uses_templates(start, fills=0, most=24):
    """Check three passes over some calls, and tell whether a template has served any."""
    expected = calls_of(ReplayedCalls(model_of(start, exact=False), 2_000), most)
    if isinstance(expected[-1], str):  # an error, after which a source is not used again
        most, expected = len(expected) - 2, expected[:-2]
    with eagerly(fills), patch.multiple(templates, _WIDE=1, _CREDIT=10**9):
        source = sources.call_source(model_of(start, exact=False), 2_000)
        for _ in range(3):  # nothing is recorded while memo tables are being filled
            assert calls_of(source, most) == expected
    if type(source) is ReplayedCalls:
        return False
    return any(source.machine.memory.views[L.CODE][x + T.IS_TRIED] for x in bodies_in(source))


# Integers that follow from the position, N, wherever they can go; R is rolled or chosen.
FORMS = {
    "N": """a ¦ b ¦ R ¦ 2 ¦ (N + N) ¦ (N - N) ¦ (N * N) ¦ (N % 3) ¦ (N // 2) ¦ -N ¦ abs(N) ¦ (N & 6)
        ¦ max(N, N) ¦ min(N, N, 3) ¦ (N or N) ¦ (N if T else N) ¦ (N + T) ¦ (N, N)[T] ¦ [N, 1][T]
        ¦ PRICES[N % 5] ¦ JUMPS.get(N, N) ¦ clamp(N) ¦ triangle(N) ¦ sum([N, N]) ¦ len([N, N][N:])
        ¦ sorted([N, R])[0] ¦ len({N, N}) ¦ Pair(N, N).left ¦ divmod(N, 3)[1] ¦ int(N / 2)
        ¦ sum(x for x in range(N % 3)) ¦ (N * 2**61 % 7) ¦ [N, N].count(N) ¦ {N: 1}.get(N, 0)""",
    "T": "(N < N) ¦ (N == N) ¦ (not N) ¦ bool(N) ¦ (N is None) ¦ (N in TRAPS) ¦ ((N, 1) == (N, 1))",
    "R": "roll([0, 1, 2]) ¦ choose([1, 3]) ¦ flip() ¦ roll(die(1 + N % 2)) ¦ choose([N % 2, 2])",
    "E": """play(N % 5, N % 4) ¦ play(b, a) ¦ 1 - play(N % 5, a) ¦ N ¦ N + play(a, N % 4) / 2
        ¦ pair((a, N % 2), T) ¦ play(a, b, top=N % 2)""",
}
RULES = """
@game
def pair(both, flag):
    return play(both[0] + flag * R % 2, both[1])
@game
def play(a, b, *, top=1):
    c = R
    if T: return E
    a, d = (a + c) % 5, N
    if d: b = (b + R + top) % 4
    return E
"""


def written(seed):
    rng = random.Random(seed)

    def fill(text, depth):
        def part(match):
            forms = [form.strip() for form in FORMS[match[0]].split("¦")]
            return fill(rng.choice(forms if depth > 0 else forms[:2]), depth - 1)

        return re.sub(r"\b[NTRE]\b", part, text)

    return fill(RULES, 2)


def check(seeds):
    used = 0
    for seed in seeds:
        start = defined(written(seed), generated.NAMES)["play"](1, 2)
        try:
            used += uses_templates(start, fills=48 * (seed % 2))
            used += uses_templates(generated.start_of(seed), fills=48 * (seed % 2))
        except AssertionError as error:
            error.add_note(f"Seed {seed}:\n{written(seed)}")
            raise
    assert used >= len(seeds)


def test_random_calls_are_filled_in_as_replay_has_them():
    check(range(3))


@pytest.mark.slow
def test_many_more_random_calls():
    check(range(3, 25))


@game
def risk(attackers, defenders):
    if not attackers or not defenders:
        return attackers > 0
    attack, defence = roll(dice(min(attackers, 3))), roll(dice(min(defenders, 2)))
    for high, other in zip(attack[::-1], defence[::-1], strict=False):
        attackers, defenders = attackers - (high <= other), defenders - (high > other)
    return risk(attackers, defenders)


def test_risk_needs_few_templates_and_is_proved():
    solution = solve(risk(6, 6), exact=False)
    assert solution._answers.method == "table" and solution.verify()
    source = sources.call_source(model_of(risk(10, 10), exact=False))
    calls_of(source, 200)
    assert 1 <= len(bodies_in(source)) <= 8


@pytest.mark.parametrize(("longer", "compiles"), [("0", True), ("(n == 5)", False)])
def test_a_strict_zip_is_compiled_up_to_unequal_lengths(longer, compiles):
    source = f"""
@game
def f(n):
    pairs = [x * y for x, y in zip([n, roll([1, 2])], [n] * (2 + {longer}), strict=True)]
    return sum(pairs) if n > 8 else f(n + 1)
"""
    assert is_compiled(defined(source, generated.NAMES)["f"](0)) == compiles
