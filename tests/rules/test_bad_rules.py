"""Each mistake gets an error that says what, where, how play got there, and what to try."""

import itertools
import random
import tracemalloc
from collections import namedtuple

import numpy as np
import pytest
import sympy

from symgame import (
    RulesError,
    StrategyError,
    TooLargeError,
    choose,
    dice,
    die,
    draw,
    evaluate,
    flip,
    game,
    pool,
    roll,
    solve,
    subsets,
)
from symgame.games import pig

PRIVATE = random.Random(0)
COUNTER = itertools.count()
HIT, HEAL = namedtuple("Hit", "points")(1), namedtuple("Heal", "points")(1)

MISTAKES = {
    "sum to 5/6, not 1": lambda f: roll({1: 1 / 2, 2: 1 / 3}),
    "-1/2 cannot be a probability": lambda f: roll({1: -0.5, 2: 1.5}),
    "3/2 cannot be a probability": lambda f: flip(1.5),
    "returned None": lambda f: None,
    "returned 'win'": lambda f: "win",
    "Call the function": lambda f: f,
    "nan is not a number": lambda f: float("nan"),
    "choose got no options": lambda f: choose([]),
    "roll got no outcomes": lambda f: roll(range(0)),
    "roll takes a list of outcomes, not 6": lambda f: roll(6),
    "options go in one list": lambda f: choose("roll", "hold"),
    "None cannot be": lambda f: choose([None, 1]),
    "Use a tuple for a list": lambda f: f([1]),
    "cannot be multiplied(.|\n)*running product": lambda f: f(0) * f(1),
    "cannot be compared(.|\n)*choose": lambda f: sorted([f(0), f(1)]),
    "cannot be true or false": lambda f: 1 if f(0) else 0,
    r"a \+ b \* position": lambda f: f(0) ** 2,
    "5.551115123125783e-17": lambda f: 1 - 0.7 - 0.3,
    "not pure": lambda f: random.random() < 1e-9,
    "draws random numbers": lambda f: np.random.random() < 1e-9,
    "answers differently": lambda f: PRIVATE.randrange(10),
    "in place of random": lambda f: roll(die(next(COUNTER) + 1)),
}


@pytest.mark.parametrize(("message", "mistake"), MISTAKES.items(), ids=list(MISTAKES))
def test_a_mistake_in_the_rules_is_named_and_placed(message, mistake):
    @game
    def faulty(n=0):
        if n == 7:
            return mistake(faulty)
        return faulty(7) if roll(die(3)) == 3 and choose(["stop", "go"]) == "go" else 0

    with pytest.raises(RulesError, match=message) as caught:
        solve(faulty())
    assert "faulty(n=7)" in str(caught.value)
    assert "Reached by: rolled 3, chose 'go'" in str(caught.value)


@pytest.mark.parametrize(
    "ask",
    [
        lambda: choose([HIT, HEAL]),
        lambda: choose([("me", HIT), ("me", HEAL)]),
        lambda: choose(subsets([HIT, HEAL])),
        lambda: roll([HIT, HIT, HEAL]),
        lambda: roll(draw([HIT, HEAL], 1)),
        lambda: roll(pool([HIT], [HEAL])),
        lambda: roll(die(2).map(lambda face: HIT if face == 1 else HEAL)),
    ],
)
def test_named_tuples_of_two_classes_are_not_merged(ask):
    with pytest.raises(RulesError, match=r"Hit.* and .*Heal.* are equal as tuples"):
        solve(game(lambda: len(ask()))())


def test_the_rules_get_back_the_named_tuple_that_they_offered():
    move = namedtuple("Move", "effect")

    @game
    def spell():
        return isinstance(choose([move(HIT if flip() else HEAL)]).effect, type(HIT))

    assert 2 * solve(spell()).value == 1


def test_a_missing_return_reads_in_full():
    @game
    def turn(pot=0):
        if not pot:
            return turn(roll([3]))
        if choose(["roll", "hold"]) == "roll":
            return 0

    with pytest.raises(RulesError) as caught:
        solve(turn())
    assert str(caught.value).splitlines() == [
        "turn(pot=3) returned None after choosing 'hold'.",
        "Reached by: rolled 3.",
        "Return a number or a position on every branch; a `return` may be missing.",
    ]


def test_the_users_own_exception_passes_through_with_a_note():
    @game
    def dividing(n=2):
        return 1 // n + dividing(n - roll([1]))

    with pytest.raises(ZeroDivisionError) as caught:
        solve(dividing())
    assert caught.value.__notes__ == ["In dividing(n=0).", "Reached by: rolled 1, rolled 1."]


@pytest.mark.parametrize("ask", [lambda: roll(die(6)), flip, lambda: choose([1])])
def test_asking_outside_a_game_is_refused(ask):
    with pytest.raises(RulesError, match="outside a game"):
        ask()


@pytest.mark.parametrize(("thing", "message"), [(pig, r"pig\(\.\.\.\)"), (3, "3 is not a game")])
def test_solve_needs_a_game(thing, message):
    with pytest.raises(RulesError, match=message):
        solve(thing)


def test_a_state_that_grows_for_ever_is_named():
    @game
    def growing(parity=0, score=0):
        return growing(1 - parity, score + 1) if flip() else 0

    with pytest.raises(TooLargeError, match=r"argument score keeps growing(.|\n)*with_horizon"):
        solve(growing(), max_states=5000)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("factor", "wait", "prize"), [(2, 0, 0), (2, 100, 0), (5, 0, 0), (2, 0, sympy.Symbol("p"))]
)
def test_a_state_that_swells_is_refused_before_memory_runs_out(factor, wait, prize):
    @game
    def swelling(text="x", wait=wait):
        if len(text) > 2**31:  # so that a failure does not take the machine's memory
            return 0
        return prize + (swelling(text, wait - 1) if wait else swelling(factor * text, 0))

    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError, match="argument text keeps growing"):
            solve(swelling())
        assert tracemalloc.get_traced_memory()[1] < 2**31
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "step",
    [
        lambda f, n: n if flip() else f(2 * n) - n,
        lambda f, n: 2**n if flip() else f(n + 1),
        lambda f, n: f(n * n),
    ],
    ids=["martingale", "St Petersburg", "squares"],
)
def test_numbers_that_keep_growing_are_refused(step):
    @game
    def growing(n=2):
        return step(growing, n)

    with pytest.raises(TooLargeError, match="argument n keeps growing"):
        solve(growing())


def test_a_state_that_nests_for_ever_is_refused():
    @game
    def nesting(past=()):
        return nesting((past,))

    with pytest.raises(TooLargeError, match="nested"):
        solve(nesting())


@pytest.mark.parametrize("goes_on", [flip, lambda: roll(die(6)) != 1])
def test_a_loop_of_rolls_is_refused(goes_on):
    @game
    def looping():
        count = 0
        while goes_on():
            count += 1
        return count

    with pytest.raises(TooLargeError, match=r"1,000 times in one call(.|\n)*second @game"):
        solve(looping())


def test_too_many_edges_name_the_widest_roll():
    @game
    def wide():
        return roll(range(600)) / 1000 * wide()

    with pytest.raises(TooLargeError, match=r"500 edges.*widest roll has 600 outcomes"):
        solve(wide(), max_states=10)


@pytest.mark.parametrize(
    "make",
    [
        lambda: dice(200, 20),
        lambda: dice(10**9, 2),
        lambda: die(10**12),
        lambda: pool(*[die(20)] * 200),
        lambda: draw(range(52), 13),
    ],
)
def test_a_pool_past_the_limit_is_refused(make):
    with pytest.raises(TooLargeError, match="map"):
        len(make())


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        (lambda d: "pass", r"'pass' at pig\(.*(.|\n)*legal moves are \['roll', 'hold'\]"),
        (lambda d: None, "chose None"),
        (lambda d: ["roll"], "not a legal move"),
        (lambda d: {"roll": 0.5, "hold": 0.25}, "sum to 3/4"),
        (lambda d: random.choice(d.options), "draws random numbers"),
        (None, "no strategy"),
        ("roll", "not a strategy"),
    ],
)
def test_a_bad_strategy_is_refused(strategy, message):
    with pytest.raises(StrategyError, match=message):
        evaluate(pig(goal=10), strategy)
