"""Rules that test a symbol take one branch for every number, so they are refused."""

import functools
import sys
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction

import pytest
from sympy import Rational, Symbol, symbols

from symgame import (
    MAX,
    SymbolicError,
    chance,
    choose,
    die,
    evaluate,
    explore,
    flip,
    game,
    roll,
    solve,
    uniform,
    with_horizon,
)
from symgame.exploring.tested_symbols import symbols_in

p, q = symbols("p q")
HALF = Fraction(1, 2)


@dataclass(frozen=True)
class Coin:
    heads: object

    @property
    def lands(self):
        return flip(self.heads)


def same(x):
    return x


def by_match(x):
    match x:
        case 0:
            return 5
    return x


def in_a_loop(x):
    for each in (1, x):
        if not each:
            return 5
    return x


def swallowed(x):
    try:
        return 5 if x == HALF else x
    except Exception:
        return x


@functools.cache
def cached(x):
    return 5 if x == HALF else x


@chance
def prize(x):
    return roll([5, 7]) if x == HALF else 1


TESTS = [
    lambda x: 5 if x == 0 else x,
    lambda x: 5 if x == 0 else 1,
    lambda x: 5 if 1 - x == 0 else x,
    lambda x: 5 if x == HALF else x,
    lambda x: 5 if HALF == x else x,  # noqa: SIM300
    lambda x: 5 if x == 0.5 else x,
    lambda x: 5 if Rational(1, 2) == x else x,
    lambda x: 5 if x == 1 - x else x,
    lambda x: x if x != 1 else 5,
    lambda x: 5 if x in (0, 1) else x,
    lambda x: 5 if x in {HALF, 7} else x,
    lambda x: 5 if (x, "a") in {(HALF, "a")} else x,
    lambda x: 5 if (x, 1) == (HALF, 1) else x,
    lambda x: 5 if Coin(x) == Coin(HALF) else x,
    lambda x: [HALF, 2].count(x),
    lambda x: 1 if x else 5,
    lambda x: 5 if not x else x,  # noqa: SIM212
    lambda x: x or 1,
    lambda x: x and 1,
    lambda x: (2 * x - 1) or 1,
    lambda x: 1 if same(2 * x - 1) else 5,
    lambda x: 1 if 2 * same(x) - 1 else 5,
    lambda x: 1 if (y := 2 * x - 1) else y,
    lambda x: 1 if roll([1, 2 * x - 1]) else 5,
    lambda x: (lambda coin: 1 if coin.heads else 5)(Coin(2 * x - 1)),
    lambda x: (lambda row, i: 1 if row[i + 1] else 5)((1, 2 * x - 1), 0),
    lambda x: len([y for y in (1, 2 * x - 1) if y]),
    lambda x: bool(2 * x - 1),
    lambda x: all((1, 2 * x - 1)),
    lambda x: all(y - 1 for y in (3, 2 * x)),
    lambda x: len(list(filter(None, [2 * x - 1]))),
    lambda x: {0: 5}.get(x, x),
    lambda x: {HALF: 5}.get(x, x),
    lambda x: defaultdict(int, {HALF: 5})[x],
    lambda x: roll(die(2).map(lambda face: face * x == 1)),
    lambda x: roll(prize(x)),
    lambda x: cached(x),
    by_match,
    in_a_loop,
    swallowed,
]


@pytest.mark.parametrize("over", [None, (p, 0, 1)])
@pytest.mark.parametrize("test", TESTS)
def test_a_test_of_a_symbol_is_refused_wherever_the_symbol_comes_from(test, over):
    @game
    def as_setting(left=2, *, x):
        return test(x) if not left else as_setting(left - 1) if flip() else 0

    @game
    def as_argument(x):
        return test(x)

    @game
    def as_global():
        return test(p) if flip(p) else 0

    for start in (as_setting(x=p), as_argument(p), as_global()):
        with pytest.raises(SymbolicError, match="The rules test a symbol: whether"):
            solve(start, over=over)


@game
def special(*, x):
    return 5 if x == 0 else x


def test_the_refusal_has_the_line_and_the_cure():
    with pytest.raises(SymbolicError) as caught:
        solve(special(x=p), over=(p, 0, 1))
    for part in ("whether p is 0", "return 5 if x == 0 else x", "special(x=p)", "with a number"):
        assert part in str(caught.value)


@pytest.mark.slow
def test_every_way_of_solving_refuses_it():
    @game
    def pick(*, x):
        return special() if choose("ab") == "a" else 0

    @game
    def hidden(*, x):
        return special() if roll([1, 2], seen_by=MAX) == choose([1, 2]) else 0

    @game
    def forever(*, x):
        return (x or 5) + forever()

    @game
    def wide(*, x):
        return x if roll(die(150)) + roll(die(150)) < 300 else (x or 5)

    @game
    def unreached(n=0, *, x):
        return special() if n else x

    for ask in (
        lambda: evaluate(pick(x=p), uniform),
        lambda: evaluate(pick(x=1), lambda _: "a" if p == 0 else {"a": p, "b": 1 - p}),
        lambda: evaluate(hidden(x=p), uniform),
        lambda: solve(with_horizon(special(x=p), 3)),
        lambda: solve(with_horizon(pick(x=p), 3), over=(p, 0, 1)),
        lambda: solve(forever(x=p), average=True),
        lambda: solve(wide(x=p)),
        lambda: solve(game(lambda: 5 if p == 0 else 1)()),
        lambda: solve(unreached(x=p), over=(p, 0, 1))[unreached(1)],
    ):
        with pytest.raises(SymbolicError, match="The rules test a symbol"):
            ask()


def test_rules_with_no_source_are_watched_too():
    for body in ("p or 5", "5 if p == 1 else p", "p if p else 5"):
        rules = game(eval(f"lambda: {body}", {"p": p, "__name__": "rules"}))
        with pytest.raises(SymbolicError, match="whether p is"):
            solve(rules(), over=(p, 0, 1))


@pytest.mark.parametrize("wrap", [same, lambda start: 1 - start, lambda x: with_horizon(x, 2)])
def test_a_test_that_cannot_be_seen_is_caught_at_the_ends(wrap):
    @game
    def spelled(*, coins):
        return 5 if str(coins["gold"].heads) == "1" else coins["gold"].heads

    with pytest.raises(SymbolicError, match=r"with p = 1 put in, the game is worth (5|-4), but"):
        solve(wrap(spelled(coins={"gold": Coin(p)})), over=(p, 0, 1))


def test_an_assumption_does_not_settle_a_test_at_the_end_of_a_range():
    positive = Symbol("x", positive=True)

    @game
    def above(*, x):
        return x if x > 0 else 5

    assert solve(special(x=positive)).value == solve(above(x=positive)).value == positive
    for rules in (special, above):
        with pytest.raises(SymbolicError, match="The rules test a symbol"):
            solve(rules(x=positive), over=(positive, 0, 1))
    with pytest.raises(SymbolicError, match="whether x > 0"):
        solve(game(lambda: positive if positive > 0 else 5)(), over=(positive, 0, 1))
    checked = game(lambda: positive if positive >= 0 else 5)
    assert solve(checked(), over=(positive, 0, 1)).value.subs(positive, 0) == 0


def remembered(x, memo={}):  # noqa: B006
    if (3, x) not in memo:
        memo[3, x] = x
    return memo[3, x]


@pytest.mark.parametrize("over", [None, (p, 0, 1)])
@pytest.mark.parametrize(
    "harmless",
    [
        lambda x: 5 if x is None else x,
        lambda x: 5 if x == "fair" else x,
        lambda x: 5 if x in {"fair", None} else x,
        lambda x: {"fair": HALF}.get(x, x),
        lambda x: x if x == x else 5,
        lambda x: x if x + 1 != x else 5,
        lambda x: x if sum([x, 1 - x]) else 5,
        lambda x: x if (x, 0) else 5,
        lambda x: 0 or x,
        lambda x: roll({x - 1: HALF, x + 1: HALF}),
        lambda x: roll({1: x, 0: 1 - x}),
        lambda x: 1 if flip(x) else 0,
        lambda x: roll([Coin(x - 1), Coin(x + 1)]).heads,
        lambda x: same(*iter([x])),
        lambda x: (lambda coin: 1 if coin.lands else 0)(Coin(x)),
        remembered,
    ],
)
def test_what_no_number_could_change_is_allowed(harmless, over):
    @game
    def rules(*, x):
        return harmless(x)

    assert solve(rules(x=p), over=over).value.subs(p, Rational(1, 3)) == Rational(1, 3)


def test_a_test_that_fails_on_all_of_the_range_is_allowed():
    assert solve(special(x=p), over=(p, HALF, 1)).value.subs(p, 1) == 1


def test_symbols_that_are_only_names_may_be_compared():
    @game
    def named(*, sides):
        return roll(sides) == p

    assert solve(named(sides=(p, q))).value == HALF


def test_a_debugger_gets_its_trace_function_back():
    def trace(*_):
        return None

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        with pytest.raises(SymbolicError):
            solve(special(x=p))
        assert sys.gettrace() is trace
    finally:
        sys.settrace(before)


@game
def worth(x):
    return x


@game
def stake_or_pass(*, stake):
    return stake * worth(1) if choose(["stake", "pass"]) == "stake" else 0


@pytest.mark.parametrize("stake", [2 * p - 1, 1 - 2 * p, p - q, p - 3])
def test_a_factor_that_can_have_either_sign_settles_no_choice(stake):
    with pytest.raises(SymbolicError, match="depends on the sign"):
        solve(stake_or_pass(stake=stake))
    with pytest.raises(SymbolicError, match="whose turn"):
        solve(stake_or_pass(stake=stake), opponent=uniform)
    with pytest.raises(SymbolicError, match="sign"):
        solve(game(lambda: stake * worth(float("inf")))())
    assert evaluate(stake_or_pass(stake=stake), uniform).value == stake / 2


@pytest.mark.parametrize(("stake", "value"), [(p, p), (-p, 0), (1 - p - q, 1 - p - q), (p - 1, 0)])
def test_a_factor_that_is_a_chance_keeps_its_sign(stake, value):
    assert solve(stake_or_pass(stake=stake)).value == value


def test_a_factor_needs_no_sign_for_a_choice_that_follows_it():
    pick = game(lambda: choose([1, 2]))
    assert solve((2 * p - 1) * pick()).value == 4 * p - 2


def test_records_that_hold_each_other_are_searched_for_symbols_once():
    @dataclass(eq=False)
    class Square:
        after: object = None

    loop = Square()
    loop.after = (loop, 1 - p)
    assert symbols_in(loop) == {p}


def test_a_look_up_and_a_graph_are_watched_too():
    @game
    def prize(is_tested=False, *, chance=p):
        return 5 if is_tested and chance == 0 else chance

    with pytest.raises(SymbolicError, match="test a symbol"):
        solve(prize())[prize(True)]
    with pytest.raises(SymbolicError, match="test a symbol"):
        explore(prize(True))
