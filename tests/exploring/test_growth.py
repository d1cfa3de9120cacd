"""A state that keeps growing is refused early, and a game that fits never is."""

import functools
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import pytest
from sympy import Symbol

from symgame import SymbolicError, TooLargeError, choose, die, evaluate, flip, game, roll, solve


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


@pytest.mark.parametrize(
    "call",
    [
        lambda: solve(ruin(3), max_states=20_000),
        lambda: solve(ruin(3), max_states=20_000, exact=False),
        lambda: solve(queue(), max_states=20_000),
        lambda: evaluate(queue(), lambda decision: "admit", max_states=20_000),
        lambda: solve(until_a_girl(Family(0)), max_states=20_000),
        lambda: solve(offers(), max_states=20_000),
        lambda: solve(deuce(Score(0, 0)), max_states=20_000),
    ],
)
def test_growth_is_proved_without_exploring_up_to_the_limit(call):
    with pytest.raises(
        TooLargeError, match=r"(?s)more than 20,000.*try solve\(\w+\(.*within="
    ) as caught:
        call()
    assert not re.search(r"\d{4}", caught.value.place)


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
