"""The usual ways to write a game are all compiled, and give replay's graph."""

import math
from enum import Enum
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import pytest
import sympy
from both_explorers import is_compiled, switched

import symgame as sg
from symgame import MAX, MIN, binomial, choose, die, flip, game, roll
from symgame.games import coins, pig, solitaire_pig, timed_pig

GOAL = 16
D6 = die(6)
MOVES = ["roll", "hold"]
DRAW = sympy.Rational(1, 2)


@game
def by_keyword(me=0, you=0, pot=0, *, goal=GOAL):
    if me + pot >= goal:
        return 1
    if pot > 0 and sg.choose(MOVES) == "hold":
        return 1 - by_keyword(you=me + pot, me=you, goal=goal)
    face = sg.roll(D6)
    return by_keyword(me, you, pot=pot + face) if face > 1 else 1 - by_keyword(you, me, pot=0)


def has_won(score):
    return score >= GOAL


def handed_over(me, you):
    return 1 - with_helpers(you, me)


@game
def with_helpers(me=0, you=0, pot=0):
    if has_won(me + pot):
        return True
    match choose(("roll", "hold") if pot else ("roll",)):
        case "hold":
            return handed_over(me + pot, you)
    face = roll(range(1, 7))
    return handed_over(me, you) if face == 1 else with_helpers(me, you, min(pot + face, GOAL - me))


@game
def decide(me=0, you=0, pot=0, *, goal=GOAL):
    if me + pot >= goal:
        return 1
    return 1 - cast(you, me + pot, 0) if choose([False, True]) else cast(me, you, pot)


@game
def cast(me, you, pot):
    face = roll(dict.fromkeys(range(1, 7), 1 / 6))
    return 1 - cast(you, me, 0) if face == 1 else decide(me, you, pot + face)


@game
def by_seat(scores=(0, 0), player=0, pot=0):
    for seat in range(2):
        if scores[seat] + (pot if seat == player else 0) >= GOAL:
            return 1 - seat
    if pot and choose(MOVES, by=[MAX, MIN][player]) == "hold":
        banked = list(scores)
        banked[player] += pot
        return by_seat(tuple(banked), (player + 1) % 2)
    face = roll(die(6))
    return by_seat(scores, 1 - player) if face == 1 else by_seat(scores, player, pot + face)


class Table(NamedTuple):
    me: int = 0
    you: int = 0
    pot: int = 0
    is_first: bool = True


class Move(Enum):
    ROLL = 1
    HOLD = 2


START = Table()


@game
def by_record(table=START):
    if table.me + table.pot >= GOAL:
        return 1 if table.is_first else DRAW
    if table.pot and choose(Move) == Move.HOLD:
        return 1 - by_record(Table(table.you, table.me + table.pot, 0, not table.is_first))
    if flip(Fraction(1, 6)):
        return 1 - by_record(Table(table.you, table.me, is_first=not table.is_first))
    return by_record(table._replace(pot=table.pot + roll([2, 3, 4, 5, 6])))


def closed_over(goal, faces):
    @game
    def turns(needed=goal, pot=0, stage="roll"):
        if pot >= needed:
            return 1
        if stage == "decide":
            return 1 + turns(needed - pot) if choose([0, 1], MIN) else turns(needed, pot)
        face = roll(die(faces))
        return turns(needed) + 1 if face == 1 else turns(needed, pot + face, "decide")

    return turns()


@cache
def heads_among(count):
    return {up: Fraction(math.comb(count, up), 2**count) for up in range(count + 1)}


@game
def coins_cached(left, points=0, *, goal):
    if left == 0:
        return 0
    flipped = choose([count + 1 for count in range(left)])
    up = roll(heads_among(flipped))
    if 2 * up <= flipped:
        return coins_cached(left - (flipped - up), points)
    return 1 if points + up >= goal else coins_cached(left, points + up)


@game
def coins_needed(left, needed):
    if not (left and needed):
        return int(needed == 0)
    return coins_flipped(left, needed, choose(range(left, 0, -1)))


@game
def coins_flipped(left, needed, count):
    up = roll(binomial(count, 0.5))
    if up > count / 2:
        return coins_needed(left, max(0, needed - up))
    return coins_needed(left - count + up, needed)


GAMES = [
    *(pig(goal=GOAL), 1 - pig(goal=GOAL), timed_pig(4, goal=14), solitaire_pig(goal=55)),
    *(by_keyword(), with_helpers(), decide(), by_seat(), by_record(), closed_over(55, 6)),
    *(coins(10, goal=80), coins_cached(10, goal=80), coins_needed(10, 80)),
    coins(10, goal=80, heads=sympy.Symbol("p")),
]


@pytest.mark.parametrize(
    "start",
    [pytest.param(x, marks=[pytest.mark.slow] * (i % 2)) for i, x in enumerate(GAMES)],
    ids=str,
)
def test_a_usual_spelling_is_compiled_unasked(start):
    assert is_compiled(start, eager=False)


def test_a_small_game_is_left_to_replay():
    assert not is_compiled(pig(goal=10), eager=False)


@game
def race(ahead=0, behind=0):
    if max(ahead, behind) >= 55:
        return ahead > behind
    return race(behind + roll(die(6)), ahead)


def test_a_game_without_choices_is_compiled_for_evaluate():
    assert is_compiled(race(), eager=False, without_choices=True)


@game(endless=1)
def cashing_in(height):
    return height - 1 if flip() else 2 * height


@game
def climb(height=0):
    if height == 40:
        return height
    return climb(height + 1) if flip() else height if flip() else cashing_in(height)


@pytest.mark.slow
def test_a_solution_reads_the_same_either_way():
    def read(setting):
        with switched(setting):
            best = sg.solve(pig(goal=16))
            unreached = [best[pig(1, 0, 0)], best[pig(-(10**30), 0, 10**30 + 16)], best[pig(2.5)]]
            equal = [best[pig(False, 2.0, Fraction(4))], best.moves(pig(3, 4, 5))]
            return best.value, best.table().rows, unreached, equal, best.verify()

    assert read("1") == read("0")


def test_the_networkx_graph_is_the_same_either_way():
    def read(setting):
        with switched(setting):
            graph = sg.explore(solitaire_pig(goal=55))
            return list(graph.nodes(data=True)), list(graph.edges(keys=True, data=True))

    assert read("1") == read("0")
