"""Recursions that are valued with no graph, against closed forms, `@cache` and replay."""

import copy
import fractions
import functools
import linecache
import math
import os
import pickle
import random
import re
import sys
from collections import namedtuple
from fractions import Fraction
from unittest.mock import patch

import pytest
import sympy

import symgame
from symgame import RulesError, SymgameError, flip, game, load, save, solve
from symgame.methods import plan
from symgame.methods.recursion import answers, evaluation, suiting
from symgame.models.any_game import model_of

NAMES = {**vars(symgame), "Fraction": Fraction, "math": math, "sympy": sympy}
NAMES |= {"Gain": namedtuple("Gain", "size"), "symgame": symgame, "fractions": fractions}
NAMES |= {"cache": functools.cache}
NAMES |= {"ODDS": [Fraction(1, 3), Fraction(3, 4), 2], "THIRD": Fraction(1, 3)}


def start_of(source):
    filename, names = f"<{hash(source)}>", {**NAMES, "__name__": "__main__"}
    linecache.cache[filename] = len(source), None, source.splitlines(True), filename
    exec(compile(source, filename, "exec"), names)
    return names["f"](4, 1)


def outcome(start, max_states):
    try:
        solution = solve(start, max_states=max_states)
    except Exception as error:
        return False, (type(error), str(error))
    is_valued = solution._answers.method == "recursion"
    has_values = is_valued or not solution._answers.graph().has_secrets
    return is_valued, (solution.value, has_values and solution.values())


def is_valued(source, max_states=3_000):
    """Check that replay gives the same values or error, and tell whether no graph was needed."""
    start = start_of(source)
    with patch.dict(os.environ, SYMGAME_TRACE="0"):
        _, expected = outcome(start, max_states)
    with patch.object(plan, "is_recursion", lambda _: True), patch.object(answers, "_FEW", 1):
        valued, found = outcome(start, max_states)
    assert found == expected, source
    return valued


# N is a number, C an expression in calls, P a call and I a small integer.
FORMS = {
    "I": "n ¦ k ¦ 1 ¦ 2 ¦ (n > k) ¦ min(n, 2) ¦ (n - k) ¦ roll([0, 1, 1]) ¦ choose([1, 2], by=MIN)",
    "N": """I ¦ Fraction(I, n + 1) ¦ (N + N) ¦ (N - N) ¦ (N * N) ¦ (1 - N) ¦ -N ¦ THIRD ¦ 0.1
        ¦ ODDS[I % 3] ¦ (N / Fraction(n + 1)) ¦ (N ** 2) ¦ max(N, N) ¦ (N if N < N else N) ¦ p
        ¦ (N or N) ¦ (N == N) ¦ abs(N) ¦ Fraction(N) ¦ flip(Fraction(1, n + 1)) ¦ sum([N, N])
        ¦ roll(weighted({0: n, 3: k % 3})) ¦ roll({1: THIRD, 2: 1 - THIRD}) ¦ flip(k / 2)
        ¦ roll(weighted({1: THIRD, n: n}).map(abs)) ¦ roll(I + x for x in (0, 1))""",
    "P": """f(n - 1, k) ¦ f(n - 1, (k + I) % 3) ¦ f(n - 2) ¦ f(k=I % 2, n=n - 1) ¦ g((n - 1, I % 2))
        ¦ f(n - 1, k, p=Fraction(1, 2)) ¦ twice(n)""",
    "C": """P ¦ N * P ¦ (C + C) ¦ (C - C) ¦ (N + C) ¦ (C + N) ¦ (N - C) ¦ (C - N) ¦ (N * C) ¦ C * N
        ¦ C / (n + 1) ¦ C / Fraction(2, n) ¦ C / 2.5 ¦ -C ¦ +C ¦ max(C, N) ¦ min(N, C, C)
        ¦ max(C for _ in range(2)) ¦ sum(C for k in range(3)) ¦ min(C, math.inf) ¦ (C if N else N)
        ¦ max(C, C - math.inf)""",
}
RULES = """
def twice(n):
    return 2 * f(n - 1, 0)
@game
def g(pair):
    return f(*pair) - pair[1]
@game
def f(n, k=0, *, p=THIRD):
    if n <= 0:
        return {}
    return {}
"""


def written(seed):
    rng = random.Random(seed)

    def fill(text, depth):
        def part(match):
            forms = [form.strip() for form in FORMS[match[0]].split("¦")]
            return fill(rng.choice(forms if depth > 0 else forms[:2]), depth - 1)

        return re.sub(r"\b[CINP]\b", part, text)

    return RULES.format(rng.choice(["k", "Fraction(k, 3)", "0.25", "k > 0"]), fill("C + C", 3))


def test_random_recursions_are_worth_what_replay_finds():
    assert sum(is_valued(written(seed)) for seed in range(25)) >= 12


@pytest.mark.slow
def test_many_more_random_recursions():
    assert sum(is_valued(written(seed)) for seed in range(25, 120)) >= 45


@pytest.mark.parametrize(
    "returned",
    [
        "f(n - 1) * f(n - 2)",
        "1 / f(n - 1)",
        "THIRD / f(n - 1)",
        "f(n - 1) / 0",
        "f(n - 1) * math.inf",
        "f(n - 1) * math.pi",
        "f(n - 1) * sympy.Symbol('x')",
        "1 if f(n - 1) else 0",
        "1 if f(n - 1) == 0 else 0",
        "1 if THIRD < f(n - 1) else 0",
        "len({f(n - 1), f(n - 2)})",
        "len(str(f(n - 1)))",
        "f(n - 1).n",
        "getattr(f(n - 1), 'n', 7)",
        "(type(THIRD) == Fraction) + f(n - 1)",
        "max([n - 1, n - 2], key=f)",
        "roll({f(n - 1): 0.5, f(n - 2): 0.5})",
        "roll([None, 1]) or f(n - 1)",
        "roll({0: math.pi / 4, 1: 1 - math.pi / 4}) + f(n - 1)",
        "roll([0, 1], seen_by=MIN) + f(n - 1)",
        "assume(roll([0, 1, 2])) or f(n - 1)",
        "max(0, (f(n - 1) + math.inf) + (f(n - 2) - math.inf))",
        "0 * (f(n - 1) + math.inf)",
        "(f(n - 1) + f(n, k)) / 2",
        "f(n - 1) + 0 * f(n, k)",
        "sum(map(f, [n - 1])) + next(iter(range(n - 2)))",
        "None",
        "roll({0: THIRD, 1: THIRD}) + f(n - 1)",
        "roll({0: 2, 1: -1}) + f(n - 1)",
        "flip(Fraction(n, 3)) + f(n - 1)",
        "[weighted({0: n - 1})] and f(n - 1)",
        "(choose([twice, abs]) == twice) + f(n - 1)",
    ],
)
def test_what_a_position_would_do_otherwise_is_left_to_the_graph(returned):
    assert not is_valued(RULES.format("k", returned))


def test_rules_that_change_a_global_are_left_to_the_graph():
    with patch.dict(NAMES, ODDS=[Fraction(1, 3)]):
        assert not is_valued(RULES.format("k", "ODDS.append(1) or ODDS[0] * f(n - 1)"))


@pytest.mark.parametrize(
    "returned",
    [
        "len(str(Fraction(n, 7))) + f(n - 1)",
        "(Fraction(n, 10) == 0.1) + f(n - 1)",
        "f(n - 1, Fraction(k) / 2)",
        "f(n - 1, k * 0.1) * 0.3",
        "isinstance(THIRD, Fraction) + isinstance(f(n - 1), Fraction | int) + f(n - 1)",
        "symgame.flip(fractions.Fraction(1, n)) + symgame.roll([1, 2]) * f(n - 1)",
        "roll(weighted({1: 0.1, 2: True, 3: 0})) + flip(n == 2) + f(n - 1)",
        "min(f(n - 1) + math.inf, math.inf if n == 2 else f(n - 2))",
    ],
)
def test_floats_infinities_and_other_uses_of_fractions(returned):
    assert is_valued(RULES.format("k", returned))


def test_a_named_tuple_is_not_taken_for_the_plain_one():
    source = """
@game
def g(x):
    return x.size if len(str(x)) > 5 else -1
@game
def f(n, k):
    return g((3,)) + g((3,)) + 10 * g(Gain(3))
"""
    assert is_valued(source)


HELPERS = """
SEEN = []
def marked(n):
    if n != 3:
        return f(n - 1) + len(SEEN)
    SEEN.append(n)
    worth = f(n - 1)
    SEEN.pop()
    return worth
def hit():
    return roll([1, 2, 6])
@chance
def better(attempt):
    return max(attempt(), attempt())
@cache
def once(attempt):
    return attempt()
@cache
def step(n):
    return hit() + f(n - 1)
"""


@pytest.mark.parametrize(
    "returned",
    ["marked(n)", "roll(better(lambda: hit())) + f(n - 1)", "once(hit) + f(n - 1)", "step(n)"],
)
def test_helpers_that_would_see_the_order_of_work_are_left_to_the_graph(returned):
    assert not is_valued(HELPERS + RULES.format("k", returned))


def test_a_count_that_is_put_back_after_each_call_is_left_as_it_was():
    deck = {"high": 2, "low": 1}

    @game
    def f(n):
        deck["high"] -= 1
        worth = f(n - 1) + deck["high"] if n else 0
        deck["high"] += 1
        return worth

    assert solve(f(400)).value == 400 and deck == {"high": 2, "low": 1}


@pytest.mark.parametrize(
    ("tried", "caught", "valued"),
    [
        ("Fraction(1, n - 2) * f(n - 1)", "ZeroDivisionError", True),
        ("ODDS[n] + f(n - 1)", "(KeyError, IndexError)", True),
        ("f(n - 1) + g((n - 3,))", "IndexError", False),
        ("int(THIRD) + f(n - 1)", "TypeError", False),
        ("int(THIRD) + f(n - 1)", "", False),
    ],
)
def test_rules_catch_only_their_own_errors(tried, caught, valued):
    helper = f"def tried(n):\n try: return {tried}\n except {caught}: return 5 + f(n - 1)\n"
    assert is_valued(helper + RULES.format("k", "tried(n)")) == valued


def test_few_positions_with_long_sums_need_no_graph():
    @game
    def steps(n):
        return 1 + sum(Fraction(1, n) * steps(k) for k in range(n)) if n else 0

    found = solve(steps(60))
    assert found._answers.method == "recursion"
    assert found.value == sum(Fraction(1, k) for k in range(1, 61))


def test_slow_calls_are_left_to_the_compiler():
    model = model_of(start_of(RULES.format("k", "(f(n - 1, k) + f(n - 1, k + 1)) / 2")))
    assert [suiting.suits_a_graph(model, [model.start], x) for x in (1e-6, 1e-3)] == [False, True]


def test_a_fault_further_on_cannot_be_caught():
    source = """
@game
def f(n, k):
    try:
        return f(n - 1, k) + 1 // n
    except ZeroDivisionError:
        return 5
    finally:
        1 // (n - 1)
"""
    assert not is_valued(source)


def deck_of(memo):
    @memo
    def deck(good, bad):
        if not good or not bad:
            return Fraction(good)
        p = Fraction(good, good + bad)
        return max(0, p * (deck(good - 1, bad) + 1) + (1 - p) * (deck(good, bad - 1) - 1))

    return deck


def test_a_deck_answers_everything_as_its_cached_twin_does(tmp_path):
    deck, cached = deck_of(game), deck_of(functools.cache)
    best = solve(deck(26, 26))
    assert float(best.value) == pytest.approx(2.6244755)
    assert best._answers.size() == (728, "position")
    assert best[deck(9, 11)] == cached(9, 11) and best[1 - deck(30, 2)] == 1 - cached(30, 2)
    assert best.best(deck(1, 3)) == (0,) and best.best(deck(1, 2)) == (0, 1)
    assert best.moves(deck(26, 26)) == {0: 0, 1: cached(26, 26)}
    assert "best first move" in best._repr_html_()
    assert best._answers.parts._main is None
    assert copy.deepcopy(best)[deck(3, 3)] == cached(3, 3)
    assert best.verify()
    save(best, tmp_path / "deck.symgame")
    assert load(tmp_path / "deck.symgame", deck(26, 26))[deck(20, 7)] == cached(20, 7)


def test_a_wrong_value_is_not_verified():
    deck = deck_of(game)
    best = solve(deck(18, 18))
    values = best._answers.parts.values
    values[[*values][100]] += 1
    with pytest.raises(SymgameError):
        best.verify()


@game
def polya(white, black, draws):
    if not draws:
        return white
    drawn = flip(Fraction(white, white + black))
    return polya(white + drawn, black + 1 - drawn, draws - 1)


def test_polyas_urn_keeps_its_share_and_ends_uniform():
    urn = solve(polya(1, 1, 30))
    assert urn._answers.method == "recursion" and urn.value == 16
    assert pickle.loads(pickle.dumps(urn))[polya(3, 1, 28)] == 24
    assert urn.distribution() == {n: Fraction(1, 31) for n in range(1, 32)}


@pytest.mark.parametrize("limit", [1_000, 1_000_000])
def test_a_recursion_may_be_deeper_than_pythons_stack(limit):
    @game
    def total(steps):
        return sum(k + total(steps=(k - 1,)) for k in steps) if steps[0] else 0

    before = sys.getrecursionlimit()
    sys.setrecursionlimit(limit)
    try:
        found = solve(total((8_000,)))
    finally:
        sys.setrecursionlimit(before)
    assert found._answers.method == "recursion" and found.value == 8_000 * 8_001 // 2


def test_a_call_that_counts_for_nothing_need_not_end():
    @game
    def f(n):
        return n * f(n - 1) / (n + 1) + (n == 0)

    with patch.object(evaluation, "_DEEPEST", 2_000):
        assert solve(f(400)).value == Fraction(1, 401)


PRIZE = 1


def test_rules_that_have_changed_are_not_listed():
    @game
    def f(n):
        return f(n - 1) + PRIZE if n else 0

    found = solve(f(400))
    with patch.dict(globals(), PRIZE=2), pytest.raises(RulesError, match="changed"):
        found.values()
    assert found.value == 400


BATTLE = """
@game
def f(n, k, lost=0):
    if lost > 30 or n > 25:
        return {}
    attack, defence = roll(dice(3, 4)), roll(dice(2 + n % 2, 4))
    won = sum(x > y for x, y in zip(attack[::-1], defence[::-1]))
    return {}
"""


@pytest.mark.parametrize(
    ("end", "going_on", "valued"),
    [
        ("n > 25", "f(n + won + 5, k, lost + 8 - won)", True),
        ("Fraction(n, 7)", "won if won > 2 else won - f(n + won, k, lost + 8) / 3", True),
        ("n", "f(n + 9 * won, k, lost)", False),
        ("math.inf", "f(n + won, k, lost + 12)", False),
        ("choose([n, lost])", "f(n + won, k, lost + 12)", False),
        ("1 // (n - 6)", "f(n + won, k, lost + 12)", False),
    ],
)
def test_wide_rolls_are_valued_call_by_call(end, going_on, valued):
    source = BATTLE.format(end, going_on)
    assert suiting.has_wide_rolls(model_of(start_of(source))) or not valued
    with patch.object(answers, "has_wide_rolls", lambda _: True):
        assert is_valued(source, max_states=100_000) == valued


def test_a_test_of_a_symbol_is_still_refused():
    @game
    def f(n, *, bonus):
        return f(n - 1) + (bonus == 0) if n else 0

    with pytest.raises(symgame.SymbolicError):
        solve(f(400, bonus=sympy.Symbol("b")))
