"""Rules that look closely at their values, and rules that go wrong. Each trap springs late."""

import ast
import dataclasses
import functools
import itertools
import math
import numbers
import operator
import random
from collections import Counter, defaultdict
from decimal import Decimal
from enum import Enum, IntEnum
from fractions import Fraction
from typing import NamedTuple

import gmpy2
import numpy as np
import pytest
import sympy
from both_explorers import assert_same_calls, defined, eagerly, is_compiled, outcome, switched

import symgame
from symgame import RulesError, TooLargeError, choose, dice, die, flip, game, roll, solve
from symgame.compiler import expressions
from symgame.games import pig


class Level(IntEnum):
    HIGH = 20


class Nosy(NamedTuple):
    x: int

    def is_high(self):
        return isinstance(self.x, int) and self.x > 20


@dataclasses.dataclass(frozen=True)
class Box:
    x: int


def is_int(x):
    return type(x) is int


def attempt(x):
    try:
        return x.bit_length() > 4
    except AttributeError:
        return False


def matched(x):
    match x:
        case int() if x > 20:
            return True
    return False


def aliased(x, extra=[20]):  # noqa: B006
    mine = alias = [1000]
    mine += extra
    return x > alias[-1]


def repeated(x):
    mine = alias = [0]
    mine *= x
    return len(alias) > 20


def tallied(x):
    mine = alias = Counter()
    mine += Counter([x])
    return alias[25]


@functools.singledispatch
def dispatched(x):
    return False


dispatched.register(int, lambda x: x > 20)


class Bet(Enum):
    LOW = 1

    def __init__(self, _):
        self.total, self.count, self.index = None, True, Level.HIGH


@functools.cache
def first(items):
    return next(items)


is_int.total = None
SIX, SIXES, PAIRS, EMPTY = {6}, [6], {(6, 1)}, set()

NAMES = {**globals(), **{m.__name__: m for m in (itertools, math, numbers, operator)}}
NAMES |= {"TWENTY": 20, "HALF": sympy.Rational(1, 2), "ARRAY": np.arange(99), "np": np}
NAMES |= {"COUNTS": Counter([25]), "Fraction": Fraction, "LAZY": defaultdict(int, {25: 1})}
NAMES |= {"Decimal": Decimal, "mpq": gmpy2.mpq}

TRAPS = """
isinstance(x, int) and x > 20
isinstance(x, numbers.Integral) and x > 20
type(x) == int and x > 20
x.__class__ == int and x > 20
is_int(x) and x > 20
all(map(is_int, [x])) and x > 20
(lambda: isinstance(x, int))() and x > 20
hasattr(x, "real") and x > 20
x > 20 and x.real > 25
x is TWENTY
x is (TWENTY if y < 99 else None)
id(x) == id(TWENTY)
operator.is_(x, TWENTY)
attempt(x)
matched(x)
dispatched(x)
aliased(x)
repeated(x)
Nosy(x).is_high()
Box(x) == Box(20)
x >= Level.HIGH
"2" in str(x) + repr([y])
"%d %s" % (x, y) > "2"
"{:02}".format(x) > "2"
hash(x) > 20
x in {20: 1, 25: 2}
x in range(20, 10**15, 2)
LAZY[x]
x > 20 and Counter().update([x])
tallied(x)
Decimal(x) // 3 == 7
sympy.S(x).is_prime
ARRAY[x] > 20
np.maximum(x, y) > 20
Fraction(1, 3) ** x * 3**x != 1 or x > 25
Fraction(x + 1, 23).denominator == 1
x * HALF > 10
HALF * x > 10
sympy.Integer(x) > 20
x / 10 + 0.1 == 2.2
sum([0.1, x, 0.2]) == 20.3
x * 2**62 > 2**66
x + 2**70 > 2**70 + 20
20 < x < 10**30
x * 2**19 * 2**19 * 2**19 * 2**19 > 2**80
(x << 70) >> 72 == 5
x * y > 60
x * x * (y - 3) > 100
pow(x, 2, 7) == 1
2**x > 10**6
math.isqrt(x) == 4
math.prod([x, y]) > 60
any(a + b == 30 for a, b in itertools.combinations([x, y, 7], 2))
sorted([x, y, 20], key=lambda z: -z)[1] == 20
len({x, y + 1, 20}) == 2
list(range(x))[20:]
(x > 20) is True
x != float("nan") and x > 20.5
x > 20 and solve(pig(goal=2)).value > 0
{y: 1}.keys() == {6} == SIX and x > 25
{y: 1}.keys() == SIX and x > 25
{y: 1}.items() == PAIRS and x > 25
{1: y}.values() != SIXES and x > 25
Counter([y]).keys() == {6: 1}.keys() and x > 25
str({y: 1}.keys()).startswith("dict") and x > 25
Bet.LOW.total is None and x > 25
Bet.LOW.count is True and x > 25
Bet.LOW.index is Level.HIGH and x > 25
is_int.total is None and x > 25
x == 25 + 0j
(lambda it: first(it) < next(it, 0))(n for n in (25, x))
list(EMPTY | {x, 8, 0, 16, 7})[0] == 0 and y > 3
""".strip().splitlines()

FAILING_TRAPS = """
1 // (x - 25) > 5
[0, 0, 0][x // 9]
[0][0] if x < 25 else undefined
x > 25 and x < "a"
x > 25 and roll([])
x > 25 and flip(x)
x > 25 and choose([None, 1])
x > 25 and walk(x, y) > 0
x > 25 and walk([x], y)
""".strip().splitlines()

FOLLOWED = """
COUNTS[x]
Counter([x, y])[20]
Counter([x, y, 5]).most_common(1)[0][1] > 2
(COUNTS - Counter([x])).total() == 0
x * sympy.S.Half > 10
sympy.S(x) / 3 == 7
sympy.binomial(x, 2) > sympy.factorial(5)
mpq(x, 3) > 7
21 < Decimal("0.9") * x
x > 20 and roll(symgame.Distribution({True: mpq(1, x), False: 1 - mpq(1, x)}))
""".strip().splitlines()

RESULTS = """
walk(x + 1, y == 1)
walk(x + 1, y or False)
walk(x + 1.0, y)
walk(x + Fraction(1, 2), y)
walk(x + mpq(1), y)
walk(x + Decimal("1.0"), y)
walk(x + sympy.S.One, y)
mpq(x, 7) - mpq(1, 2) * walk(x + 1, y)
walk(x + 2**40, y)
walk(x + 2**64, y)
walk(x + 1, y * 2**19 + 1)
walk(x + 1, (y, y))
walk(x + 1, Level.HIGH)
walk(x + 1, y, end=25 + y)
walk(x + 1, y, end=30.0)
x + walk(x + 1, y)
(x - 25) * walk(x + 1, y)
walk(x + 1, y) * HALF + x * HALF
x / 7
x - 3 * y
x + 2**36
x - 2**70
x * 2**19 if y else 3
sympy.oo
walk(x + 1, y) + walk(x + 2, y)
""".strip().splitlines()

FAILING_RESULTS = """
walk(x + 1, y, 3)
walk(x + 1, y) / (x - 25)
x * math.pi
(x, y)
None
walk
""".strip().splitlines()

SOURCE = """
@game
def walk(x=0, y=0, *, end=30):
    if x >= end:
        return 0
    if {trap}:
        return {result}
    return walk(x + roll(die(2)), y) if flip() else walk(x + 1, min(y + 1, 6))
"""


def walk_with(trap="x > 20", result="1"):
    names = defined(SOURCE.format(trap=trap, result=result), dict(NAMES))
    return names["walk"]()


def assert_same_as_replay(start, fails):
    """Both explorers would agree on the error of a mistyped trap too, so errors are declared."""
    with switched("0"):
        _, replayed = outcome(start)
    assert isinstance(replayed[0], type) == fails, replayed[:2]
    assert fails or len(replayed[0]) > 1, "the trap springs at the start"
    is_compiled(start)
    assert_same_calls(start)


def test_the_walk_itself_is_compiled():
    assert is_compiled(walk_with())


@pytest.mark.parametrize("trap", TRAPS + FAILING_TRAPS)
def test_a_branch_is_taken_as_in_replay(trap):
    assert_same_as_replay(walk_with(trap=trap), fails=trap in FAILING_TRAPS)


@pytest.mark.parametrize("trap", FOLLOWED)
def test_counters_and_exact_numbers_are_followed(trap):
    assert is_compiled(walk_with(trap=trap))


@pytest.mark.parametrize("result", RESULTS + FAILING_RESULTS)
def test_a_result_is_read_as_in_replay(result):
    assert_same_as_replay(walk_with(result=result), fails=result in FAILING_RESULTS)


@pytest.mark.parametrize("noise", [random.random, functools.lru_cache(0)(lambda: random.random())])
def test_rules_that_turn_random_late_are_refused(noise):
    with pytest.MonkeyPatch.context() as patch, eagerly():
        patch.setitem(NAMES, "noise", noise)
        with pytest.raises(RulesError, match="not pure"):
            solve(walk_with("x > 20 and noise() > 2"))


@pytest.mark.parametrize("max_states", [*range(20, 60, 3), 1070, 1071])
def test_too_many_nodes_are_refused_at_the_same_node(max_states):
    assert is_compiled(pig(goal=10), max_states=max_states) == (max_states == 1071)


@game
def wide(x=0):
    return wide((x + roll(die(200))) % 70) if x < 69 else 0


@pytest.mark.slow
def test_too_many_edges_are_refused_at_the_same_node():
    assert not is_compiled(wide(), max_states=100)
    with eagerly(), pytest.raises(TooLargeError, match="5,000 edges"):
        solve(wide(), max_states=100)


def test_a_growing_argument_is_named():
    @game
    def drift(x=0, y=0):
        return drift(x + roll(die(3)), y + choose([0, 1]))

    assert not is_compiled(drift(), eager=False, max_states=30_000)
    with switched("1"), pytest.raises(TooLargeError, match="x keeps growing"):
        solve(drift(), max_states=300_000)


def test_a_growing_payoff_is_refused_alike():
    @game
    def doubling(tosses=0, last=0):
        return 2 ** (100 * tosses) if flip() else doubling(min({tosses + 1}), roll(die(3)))

    with eagerly(), pytest.raises(TooLargeError, match="numbers that keep growing"):
        solve(doubling())


def test_an_endless_call_is_refused_alike():
    @game
    def stubborn(x=0):
        while x > 5 and flip():
            x += 1
        return stubborn(x + roll(die(2))) if x < 9 else 0

    with eagerly():
        found = outcome(stubborn())
        with switched("0"):
            assert found == outcome(stubborn())
    assert found[1][0] is TooLargeError


def test_a_late_choice_needs_a_strategy():
    start = walk_with("x > 20 and choose([0, 1])")
    assert not is_compiled(start, without_choices=True)
    with eagerly(), pytest.raises(symgame.StrategyError):
        symgame.evaluate(start)


def test_rules_with_an_effect_are_left_to_replay():
    kept, memo, last = [], {}, None

    def by_hand(x):
        return memo.setdefault(x, x) > 20

    def by_default(x, seen=kept):
        seen += [x]
        return x > 20

    def by_closure(x):
        nonlocal last
        last = x
        return x > 20

    def by_attribute(x):
        by_attribute.last = x
        return x > 20

    for helper in (by_hand, by_default, by_closure, by_attribute, kept.append):
        with pytest.MonkeyPatch.context() as patch, eagerly():
            patch.setitem(NAMES, "helper", helper)
            assert not outcome(walk_with("helper(x)"))[0]


def test_the_last_check_catches_a_faulty_compiler(monkeypatch):
    monkeypatch.setitem(expressions.BINARY, ast.Add, expressions.BINARY[ast.BitOr])
    with pytest.warns(RuntimeWarning, match="compiler has a bug"):
        assert not is_compiled(pig(goal=25), eager=False)


def test_a_state_of_a_plain_class_is_refused_with_advice():
    class Plain:
        pass

    @game
    def fresh(state):
        return fresh(Plain()) if flip() else 1

    with pytest.raises(RulesError, match="frozen dataclass"):
        solve(fresh(Plain()), max_states=20_000)


@pytest.mark.parametrize("setting", ["0", " Off "])
def test_the_switch_turns_compiling_off(setting):
    with switched(setting):
        assert not outcome(pig(goal=25))[0]


STRAIGHT = {1, 2, 3}


def test_the_keys_of_a_dict_equal_a_set():
    @game
    def bank(turn=0, score=0):
        if turn == 30:
            return 0
        hand = roll(dice(3, faces=3))
        counts = {face: hand.count(face) for face in hand}
        if turn == 20 and counts.keys() == STRAIGHT:
            return score
        return bank(turn + 1, score + sum(hand))

    best = solve(bank())
    # Twenty turns of 6 on average, and then a straight in 6 rolls of 27.
    assert best.value == 120 * sympy.Rational(6, 27) and best.verify()


def test_an_enums_attribute_may_have_the_name_of_a_method():
    class Bet(Enum):
        PASS = 0

        def __init__(self, _):
            self.total = None

    @game
    def bank(turn=0, score=0, bet=Bet.PASS):
        if turn == 30:
            return 0
        points = sum(roll(dice(3, faces=3)))
        return score if turn == 20 and bet.total is None else bank(turn + 1, score + points)

    assert solve(bank()).value == 120


def test_a_position_with_more_arguments_than_a_row_holds_is_replayed():
    parameters = ", ".join(f"a{i}" for i in range(70))
    source = f"@game\ndef wide({parameters}): return a69\n"
    source += "@game\ndef walk(n=0): return walk(n + roll(die(2))) if n < 5 else wide(*[n] * 70)"
    assert_same_calls(defined(source, {"game": game, "roll": roll, "die": die})["walk"]())
