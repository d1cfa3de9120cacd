"""What must hold on each route by which compiled rules answer: graph, table and shared calls."""

import ast
import functools
import itertools
import random
from collections import namedtuple
from enum import IntEnum
from fractions import Fraction

import pytest
from both_explorers import assert_same_calls, defined, is_compiled, switched

import symgame
from symgame import RulesError, TooLargeError, die, flip, game, roll, solve
from symgame.compiler import expressions, machine
from symgame.exploring import explorer, sources
from symgame.methods import plan
from symgame.runtime import memory

ROUTES = {"graph": "total", "table": "table", "shared": "shared"}


@pytest.fixture(params=ROUTES)
def solved(request, monkeypatch):
    """A `solve` that takes one route, and compiles even a small game, with all checks on."""
    route = request.param
    monkeypatch.setattr(explorer, "_WARM_UP", 1)
    monkeypatch.setattr(explorer, "_NARROW_WARM_UP", 1)
    monkeypatch.setattr(plan, "SMALL", 1)
    monkeypatch.setattr(plan, "has_wide_calls", lambda _: route == "shared")
    machines, make = [], sources.machine_for
    monkeypatch.setattr(sources, "machine_for", lambda *x: machines.append(x) or make(*x))

    def run(start, **options):
        found = solve(start, exact=route != "table", **options)
        assert machines, "nothing was compiled"
        return found

    run.kind = ROUTES[route]
    with switched("1"):
        yield run


def assert_worth(solution, value):
    low, high = solution.bounds
    assert low <= value <= high and high - low < 1e-9


RACE = """
COINS = {5, 10, 20, 50, 100}

def add_bonus(prizes):
    prizes.append(100)

def guess(face):
    return face * choose([-1, 1])

def rank(face):
    return choose([-9, 9]) if face % 2 else 0

@game
def race(turn=0, square=0):
    if turn == 6:
        ENDING
    if (face := roll(die(6))) == 1:
        return race(turn + 1, square)
    return race(turn + 1, (square + face) % 10)
"""


def race(ending, **names):
    source = RACE.replace("ENDING", ending.replace("; ", "\n        "))
    return defined(source, vars(symgame) | names)["race"]()


def first_coin():
    for coin in {5, 10, 20, 50, 100}:
        return coin


COINS = {5, 10, 20, 50, 100}
ENDINGS = {
    "prizes = [0]; add_bonus(prizes); return sum(prizes)": 100,
    "rows = [[0]]; rows *= 2; rows[0].append(1); return len(rows[1])": 2,
    "seen = [1]; seen.extend(x for x in (2, 2) if x not in seen); return len(seen)": 2,
    "for coin in {5, 10, 20, 50, 100}: return coin": first_coin(),
    "return max(COINS, key=lambda coin: square)": next(iter(COINS)),
    # The key of 1 or 5 is chosen before the roll of 0 or 4. Seeing that would be worth 15/4.
    "return max((roll([0, 4]) + n for n in (1, 0)), key=rank)": Fraction(7, 2),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_rules_mean_what_they_mean_in_python(solved, ending):
    assert_worth(solved(race(ending)), ENDINGS[ending])


@pytest.mark.parametrize(
    "line",
    [
        "max((roll([0, 1]) for _ in range(2)), key=guess)",
        "min((roll([0, 1]) for _ in range(2)), key=guess, default=0)",
        "max((roll([0, 1]) for _ in range(2)), default=choose([0, 1]))",
        "next((x for x in [roll([0, 1])] if x), choose([0, 1]))",
        "sum((roll([0, 1]) for _ in range(2)), start=choose([0, 1]))",
        "sorted((roll([0, 1]) for _ in range(2)), reverse=choose([0, 1]))[0]",
        "sorted([1, 2], key=(abs if flip() else guess), reverse=choose([0, 1]))[0]",
        "choose((roll([0, 1]) + n for n in (0, 2)), by=choose([MAX, MIN]))",
    ],
)
def test_rolls_and_choices_come_in_pythons_order(line):
    is_compiled(race(f"return {line}"))
    assert_same_calls(race(f"return {line}"))


@pytest.mark.parametrize(
    "ending",
    [
        "kept = {square, 8}; kept.add(3); kept |= COINS; return len(kept) + (turn in kept)",
        "kept = {square, 8, 0}; return sorted(kept, key=lambda x: -x)[0] + sum(kept) + max(kept)",
        "kept = {square, 8, 0}; return roll(kept - {8}) + kept.isdisjoint([1])",
        "hand = frozenset([square, 8, 0]) | {roll([16, 24])}; return [x for x in hand][0]",
    ],
)
def test_sets_compile_where_no_order_is_made_up(ending):
    assert is_compiled(race(ending))


@pytest.mark.parametrize(
    ("ending", "value"),
    [
        ("return 3 * 5", 15),
        # One branch of one position, whose fault shows only after two more rolls.
        (
            "n = 3 * 5 if square == 7 and roll(die(90)) == 61 else 15; return flip() + flip() + n",
            16,
        ),
    ],
)
def test_a_fault_of_the_compiler_changes_no_answer(solved, monkeypatch, ending, value):
    assert solved(race(ending))._answers.method == solved.kind
    monkeypatch.setitem(expressions.BINARY, ast.Mult, expressions.BINARY[ast.Add])
    assert_worth(solved(race(ending)), value)


def test_a_fault_in_code_that_is_written_late_changes_no_answer(solved, monkeypatch):
    monkeypatch.setattr(machine, "EXPAND_AFTER", 7)
    monkeypatch.setitem(expressions.BINARY, ast.Mult, expressions.BINARY[ast.Add])
    assert_worth(solved(race("return sum([3 * 5, square]) - square")), 15)


@functools.cache
def remembered(square):
    return roll(die(6))


@pytest.mark.parametrize(
    "ending",
    [
        "return random.random() < 0.5",
        "return generator.random() < 0.5",
        "return next(counter)",
        "tally[0] += 1; return tally[0]",
        "tally.append(0); return len(tally)",
        "return remembered(square)",
        "return race(7) == 0",
        "return len({race(7), race(8)})",
        "return die(6) == die(square + 1)",
        "return 1 if die(6) else 0",
    ],
)
def test_what_replay_refuses_is_refused(solved, ending):
    names = {"random": random, "generator": random.Random(1), "counter": itertools.count()}
    with pytest.raises(symgame.SymgameError, match=r"not pure|cache|no value yet|a distribution"):
        solved(race(ending, **names, tally=[0], remembered=remembered))


@pytest.mark.parametrize("chance", [0.5, 0.05])
def test_a_table_audits_its_few_last_positions(chance):
    generator = random.Random(1)

    @game
    def long_race(turn=0, square=0):
        if turn == 60:
            return generator.random() < chance
        return long_race(turn + 1, (square + roll(die(6))) % 60)

    with pytest.raises(RulesError, match="not pure"):
        solve(long_race(), exact=False)


Gain, Loss = namedtuple("Gain", "size"), namedtuple("Loss", "size")
Luck = IntEnum("Luck", "GOOD")


@pytest.mark.parametrize(
    "pair",
    [
        (Gain(3), Loss(3)),
        (Gain(3), (3,)),
        ((0, Gain(3)), (0, Loss(3))),
        (frozenset([Gain(3)]), frozenset([Loss(3)])),
        (Luck.GOOD, 1),
    ],
)
def test_equal_values_of_two_classes_are_two_positions(solved, pair):
    first, second = pair
    wanted = repr(first)

    @game
    def deal(turn=0, card=0):
        if turn == 3:
            return repr(card) == wanted
        return deal(turn + 1, first if flip(Fraction(1, 4)) else second)

    assert_worth(solved(deal()), Fraction(1, 4))
    assert is_compiled(deal())


def test_given_floats_and_lists_are_compiled_as_they_are_replayed(solved):
    @game
    def climb(height=0, turn=0, *, steps, risk):
        if turn == 2:
            return (height == 0.3) + (risk >= 0.1) + (steps == [0.1, 0.2]) + ({0.1: 1}[risk])
        return climb(height + roll(steps) + 0 * Fraction(1, 10), turn + 1)

    start = climb(steps=[0.1, 0.2], risk=0.1)
    assert_worth(solved(start), Fraction(7, 2))
    assert is_compiled(start)


@game
def total(count):
    return sum(roll(die(6)) for _ in range(count))


@pytest.mark.parametrize("count", [9, 30])
def test_the_limit_holds_inside_one_call(solved, monkeypatch, count):
    made, start = [], machine.Machine.__init__
    monkeypatch.setattr(machine.Machine, "__init__", lambda *x: made.append(x[0]) or start(*x))
    with pytest.raises(TooLargeError, match="more than 1,000 nodes"):
        solved(total(count), max_states=1000)
    assert made and all(x.memory.nbytes < 5_000_000 for x in made)


@pytest.mark.parametrize("exact", [True, False])
def test_the_memory_guard_holds_inside_one_call(monkeypatch, exact):
    monkeypatch.setattr(memory, "available", lambda: memory.RESERVE + 20_000_000)
    with switched("1"), pytest.raises(TooLargeError, match="outgrows the memory"):
        solve(total(30), exact=exact)
