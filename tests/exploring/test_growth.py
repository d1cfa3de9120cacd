"""A state that keeps growing is refused early, and a game that fits never is."""

import fractions
import functools
import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import pytest
from sympy import Symbol

from symgame import (
    SymbolicError,
    TooLargeError,
    choose,
    die,
    evaluate,
    flip,
    game,
    roll,
    solve,
    weighted,
)
from symgame.exploring import limits


@game
def ruin(purse):
    return 1 if purse == 0 else ruin(purse + 1 if flip(0.4) else purse - 1)


@game
def queue(length=0):
    if flip() and choose(["admit", "refuse"]) == "admit":
        return 0.9 * queue(length + 1) - length**2 / 2
    return 0.9 * queue(max(0, length - 1)) - length


@game
def offers(price=0):
    return max(price, 0.45 * (offers(price + 1) + offers(price - 1)))


class Score(NamedTuple):
    me: int
    you: int


@game
def deuce(score):
    if abs(score.me - score.you) == 2:
        return score.me > score.you
    return 1 - deuce(Score(score.you, score.me + flip()))


@dataclass(frozen=True)
class Family:
    children: int


@game
def until_a_girl(family):
    return family.children if flip() else until_a_girl(Family(family.children + 1))


@game
def urn(red=1, blue=1, *, draw):
    return 1 if blue > red + 2 else draw(urn(red + 1, blue), urn(red, blue + 1), red, red + blue)


DRAWS = [
    lambda a, b, red, balls: a if flip(Fraction(red, balls)) else b,
    lambda a, b, red, balls: a if flip(red / balls) else b,
    lambda a, b, red, balls: a if roll(weighted({1: red, 0: balls - red})) else b,
    lambda a, b, red, balls: (p := fractions.Fraction(red, balls)) * a + (1 - p) * b,
]


@game
def gambler(purse=3):
    if purse == 0:
        return purse
    stake = choose(range(1, purse + 1))
    return gambler(purse + stake if flip() else purse - stake)


@game
def growing_die(faces=2):
    return faces if roll(die(faces)) == 1 else growing_die(faces + 1)


def test_a_strategy_that_needs_many_moves_to_stop_is_not_refused():
    @game
    def ladder(rung=1):
        return rung if choose(range(rung)) == 499 else ladder(rung + 1)

    assert evaluate(ladder(), lambda d: 499 * (499 in d.options), max_states=600).value == 500


@game
def stairs(height=0, step=1):
    return height if flip() else stairs(height + step, step + 1)


@game
def drunkard(x=1, y=0):
    return 1 if x**2 + y * y == 0 else drunkard(x + roll([-1, 1]), y + roll([-1, 1]))


@pytest.mark.parametrize(
    "call",
    [
        *(lambda draw=draw: solve(urn(draw=draw), max_states=20_000) for draw in DRAWS),
        lambda: solve(gambler(), max_states=20_000),
        lambda: solve(growing_die(), max_states=20_000),
        lambda: solve(stairs(), max_states=20_000),
        lambda: solve(drunkard(), max_states=20_000),
        lambda: solve(ruin(3), max_states=20_000),
        lambda: solve(ruin(3), max_states=20_000, exact=False),
        lambda: solve(queue(), max_states=20_000),
        lambda: evaluate(queue(), lambda decision: "admit", max_states=20_000),
        lambda: solve(until_a_girl(Family(0)), max_states=20_000),
        lambda: solve(offers(), max_states=20_000),
        lambda: solve(deuce(Score(0, 0)), max_states=20_000),
    ],
)
def test_growth_is_proved_without_exploring_up_to_the_limit(call, monkeypatch):
    monkeypatch.setattr(limits, "_PROBED_BYTES", 50_000)  # which only words the message
    with pytest.raises(
        TooLargeError, match=r"(?s)more than 20,000.*try solve\(\w+\(.*within="
    ) as caught:
        call()
    assert not re.search(r"\d{4}\)", caught.value.place)


def test_a_history_that_branches_is_refused_while_it_is_short(monkeypatch):
    monkeypatch.setattr(limits, "_PROBED_BYTES", 50_000)

    @game
    def tosses(seen="", *, most):
        is_over = seen.endswith("HTH") or len(seen) == most
        return len(seen) if is_over else tosses(seen + roll("HT" if len(seen) < 12 else "T"))

    monkeypatch.setattr(limits, "BYTES_PER_STATE", 0.01)
    with pytest.raises(TooLargeError, match=r"(?s)too large to keep.*seen keeps growing.*within="):
        solve(tosses(most=None))
    assert 3 < solve(tosses(most=14)).value < 10


WALL = 700


def guarded(height):
    try:
        return [False] * WALL and ([False] * WALL)[height]
    except BaseException:
        return height == WALL


WALLS = {
    "equal": lambda height: height == WALL,
    "above": lambda height: Fraction(1, 2) + WALL - 1 < height,
    "remainder": lambda height: height % WALL == 0,
    "quotient": lambda height: height // WALL,
    "square": lambda height: height * height == WALL**2,
    "ratio": lambda height: height / WALL == 1,
    "fraction": lambda height: Fraction(height, WALL) == 1,
    "dip": lambda height: (height - WALL) ** 2 < 1,
    "set": lambda height: height in {WALL},
    "range": lambda height: height in range(WALL, WALL + 1),
    "text": lambda height: f"{height}" == "700",
    "cached": functools.cache(lambda height: height == WALL),
    "class": lambda height: isinstance(height, int) and height == WALL,
    "type": lambda height: type(height) is int and height >= WALL,
    "caught": guarded,
}


@pytest.mark.parametrize("name", WALLS)
def test_a_game_that_just_fits_is_solved_however_its_end_is_written(name):
    is_wall = WALLS[name]

    @game
    def climb(height=1):
        return 0 if is_wall(height) else 1 + climb(height + 1)

    assert solve(climb(), max_states=WALL).value == WALL - 1


@pytest.mark.parametrize(
    "goes_on",
    [
        lambda gap: flip(Fraction(gap, gap + 1)),
        lambda gap: not flip(Fraction(1, gap + 1)),
        lambda gap: roll(weighted({True: gap, False: 1})),
    ],
)
def test_a_game_fits_if_its_chance_of_going_on_only_touches_zero(goes_on):
    @game
    def climb(height=0):
        return climb(height + 1) if goes_on((height - 500) ** 2) else height == 500

    chance = math.prod(Fraction(k * k, k * k + 1) for k in range(1, 501))
    assert solve(climb(), max_states=1_100, exact=False).value == pytest.approx(float(chance))


n = Symbol("n")


@pytest.mark.parametrize(
    "count",
    [
        lambda k: roll(die(k)),
        lambda k: choose(range(k + 1)),
        lambda k: len([0] * k),
        lambda k: (1, 2)[k],
        lambda k: flip(Fraction(1, k)),
        lambda k: 1 if k > 3 else 0,
    ],
)
def test_counting_with_a_symbol_points_to_guess_formula(count):
    @game
    def rules(k):
        return count(k)

    with pytest.raises(SymbolicError, match="guess_formula"):
        solve(rules(n))


@pytest.mark.parametrize("goal", [None, "none", (), []], ids=repr)
def test_a_goal_that_no_number_equals_is_refused_early(goal):
    @game
    def run(heads=0, *, goal):
        return 0 if heads == goal else 1 + run(heads + 1 if flip() else 0)

    with pytest.raises(TooLargeError, match=r"keeps growing: it has reached \d{1,3}\."):
        solve(run(goal=goal), max_states=20_000)
