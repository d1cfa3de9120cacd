"""Named tuples with methods and frozen dataclasses, as states, moves and helpers."""

import dataclasses
import functools
from collections import namedtuple
from enum import Enum
from fractions import Fraction
from typing import ClassVar, NamedTuple

import pytest
from both_explorers import defined, eagerly, is_compiled, switched

from symgame import choose, die, flip, game, roll, solve
from symgame.games import pig

BONUS = {3: 2}


class Side(Enum):
    LEFT = 1
    RIGHT = 2


class Turn(NamedTuple):
    me: int = 0
    you: int = 0
    pot: int = 0

    @property
    def total(self):
        return self.me + self.pot

    def passed(self, keeps):
        return Turn(self.you, self.total if keeps else self.me)

    def rolled(self):
        face = roll(die(6))
        return 1 - piglike(self.passed(False)) if face == 1 else piglike(self.plus(face))

    def plus(self, face):
        return self._replace(pot=self.pot + face)


@dataclasses.dataclass(frozen=True, slots=True)
class Board:
    me: int = 0
    you: int = 0
    pot: int = 0
    total = property(Turn.total.fget)
    rolled = Turn.rolled

    def passed(self, keeps):
        return Board(you=self.total if keeps else self.me, me=self.you)

    def plus(self, face):
        return dataclasses.replace(self, pot=self.pot + face)


@game
def piglike(turn, *, goal=16):
    if turn.total >= goal:
        return 1
    if turn.pot and choose(["roll", "hold"]) == "hold":
        return 1 - piglike(turn.passed(True))
    return turn.rolled()


@pytest.mark.parametrize("record", [Turn, Board])
def test_pig_on_a_record_is_compiled_and_is_pig(record):
    assert is_compiled(piglike(record()), eager=False)
    with switched("1"):
        best, plain = solve(piglike(record())), solve(pig(goal=16))
    assert best.value == plain.value
    assert best.moves(piglike(record(3, 4, 5))) == plain.moves(pig(3, 4, 5))


def frozen(**options):
    return dataclasses.dataclass(**{"frozen": True, **options})


@frozen(order=True, kw_only=True)
class Plain:
    x: int
    side: Side = Side.LEFT
    LIMIT: ClassVar[int] = 20

    def is_high(self):
        return self.x + BONUS.get(self.x, 0) > self.LIMIT

    def is_nosy(self):
        return isinstance(self.x, int) and self.x > 20

    @classmethod
    def at(cls, x):
        return cls(x=x)

    @staticmethod
    def twice(x):
        return 2 * x

    @functools.cached_property
    def cached(self):
        return self.x

    def __str__(self):
        return "high" if type(self.x) is int and self.x > 20 else "low"


@frozen()
class Child(Plain):
    y: int = 0


@frozen()
class Other:
    x: int
    side: Side = Side.LEFT


class Piece(Other, Enum):
    PAWN = 1
    ROOK = 5


@frozen()
class Checked:
    x: int

    def __post_init__(self):
        if self.x > 25:
            raise ValueError("too far")


@frozen()
class Rounded:
    x: int

    def __init__(self, x):
        object.__setattr__(self, "x", min(x, 25))


@frozen()
class Forgetful:
    x: int = dataclasses.field(compare=False)


@frozen()
class Prepared:
    x: int = dataclasses.field(default_factory=lambda: 20)


@frozen(eq=False)
class Unique:
    x: int


class Loose(namedtuple("Loose", "x")):
    def __eq__(self, other):
        return self.x // 10 == other.x // 10

    def __hash__(self):
        return self.x // 10


class Shadowed(namedtuple("Shadowed", "x")):
    x = property(lambda self: min(self[0], 25))


class Extended(namedtuple("Extended", "x")):
    def count(self, other):
        return self.x - other


SOURCE = """
@game
def walk(x=0, held=0):
    if x >= 30:
        return 0
    if {trap}:
        return 1
    return walk(x + roll(die(2)), {held}) if flip() else walk(x + 1, held)
"""


def walk_with(trap="False", held="0"):
    names = defined(
        SOURCE.format(trap=trap, held=held), {**globals(), "flip": flip, "Fraction": Fraction}
    )
    return names["walk"]()


FOLLOWED = """
Plain(x=x).is_high()
Plain.at(x) > Plain(x=20, side=Side.LEFT)
Plain.twice(x) > Plain.LIMIT
Plain(x=x) in {Plain(x=20), Plain(x=25)}
Plain(x=x) == Other(x) or Child(x=x) == Plain(x=x) or Other(x) == (x, Side.LEFT)
Child.at(x).is_high()
str(Plain(x=x)) == f"{Plain(x=25)}"
repr(Other(x)) > "Other(x=5"
Extended(x).count(20) > 0 and Extended(x) == (25,)
choose([Other(0), Other(x)]).x > 25
Plain(x=x).is_nosy()
Plain(x=x).cached > 20
Prepared().x < x
Shadowed(x).x < x
dataclasses.astuple(Other(x)) > (20,)
""".strip().splitlines()

LEFT_TO_REPLAY = """
Checked(x).x > 99
Rounded(x).x < x
Forgetful(x) != Forgetful(0)
Unique(x) != Unique(x) and x > 20
Loose(x) == Loose(20)
""".strip().splitlines()


@pytest.mark.parametrize("trap", FOLLOWED + LEFT_TO_REPLAY)
def test_a_record_behaves_as_in_replay(trap):
    assert is_compiled(walk_with(trap=trap)) == (trap in FOLLOWED)


STATES = """
Other(x) if x % 2 else Plain(x=x - 1)
Other(x) if x % 2 else (x - 1, Side.LEFT)
Other(Extended(x), Side.RIGHT)
Piece.ROOK if x > 9 else Piece.PAWN if x > 5 else 0
Other(x if x % 2 else Fraction(x - 1))
Other(x if x % 2 else x - 1.0)
Other(x if x % 2 else True)
Shadowed(x)
Forgetful(x)
Loose(x)
Rounded(x)
""".strip().splitlines()


@pytest.mark.parametrize("held", STATES)
def test_states_are_equal_just_where_python_says_so(held):
    assert is_compiled(walk_with(held=held)) == (held in STATES[:-3])


def test_a_class_that_is_changed_between_two_solves_is_read_again(monkeypatch):
    start = walk_with("Plain(x=x).is_high()")
    with eagerly():
        before = solve(start).value
        monkeypatch.setattr(Plain, "LIMIT", 99)
        assert (before, solve(start).value) == (1, 0)
