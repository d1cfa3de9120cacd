"""`is` with an enum's member is compiled, however the member got there; other uses are replayed."""

from enum import Enum, Flag, IntEnum
from functools import cache
from typing import NamedTuple

import pytest
from both_explorers import defined, is_compiled

import symgame


class Move(Enum):
    ROLL = 1
    HOLD = 2
    STOP = 2  # an alias


class Level(IntEnum):
    HIGH = 20


class Lamps(Flag):
    RED = 1
    GREEN = 2
    BOTH = 3


class Plan(NamedTuple):
    move: Move = Move.HOLD


class Disguise:
    HOLD = 20


@cache
def advised(x):
    return Move.HOLD if x > 20 else Move.ROLL


def closed_over(wanted):
    return lambda thing: any(item is wanted for item in [thing])


def shadowing(wanted):
    def test(x):
        return wanted and (lambda wanted: (lambda: x is wanted)())(TWENTY)

    return test


HOLD, TWENTY, ADVICE = Move.HOLD, 20, [Move.ROLL] * 21 + [Move.HOLD] * 20
is_hold, is_twenty, is_shadowed = closed_over(HOLD), closed_over(TWENTY), shadowing(HOLD)

SOURCE = """
@game
def walk(x=0, last=Move.ROLL):
    if x >= 30:
        return 0
    move = choose(Move)
    return 1 if {test} else walk(x + roll(die(2)), move)
"""

COMPILED = """
x > 20 and move is Move.HOLD
x > 20 and move is not Move.STOP
x > 20 and last is HOLD
x > 20 and Plan().move is HOLD
x > 20 and Plan(move)._replace()[0] is HOLD
x > 20 and Move["HOLD"] is HOLD
x > 20 and list(Move)[1] is HOLD
x > 20 and {1: move}[1] is HOLD
x > 20 and is_hold(move)
ADVICE[x] is HOLD
advised(x) is HOLD
(MAX if x > 20 else MIN) is symgame.MAX
(Lamps.RED | (Lamps.GREEN if x > 20 else Lamps.RED)) is Lamps.BOTH
x is Level.HIGH
choose([Level.HIGH] if x > 25 else [20]) is Level.HIGH
""".strip().splitlines()

REPLAYED = """
x is Level.HIGH.value
x is Disguise.HOLD
x is (TWENTY if x > 9 else HOLD)
x is (TWENTY or Move.HOLD)
(lambda HOLD: x is HOLD)(20)
[x is HOLD for HOLD in [20]][0]
is_twenty(x)
is_shadowed(x)
x > 20 and move is last
x > 20 and move is Move.MISSING
""".strip().splitlines()


def walk_with(test):
    names = defined(SOURCE.format(test=test), {**vars(symgame), **globals(), "symgame": symgame})
    return names["walk"]()


@pytest.mark.parametrize("test", COMPILED)
def test_a_member_is_itself_in_compiled_code(test):
    assert is_compiled(walk_with(test))


@pytest.mark.parametrize("test", REPLAYED)
def test_any_other_identity_is_left_to_replay(test):
    assert not is_compiled(walk_with(test))
