"""What a node offers: outcomes with their chances, moves, or a payoff."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from numbers import Integral
from typing import Any

from symgame.errors import RulesError, SymgameError
from symgame.numbers.reading import Number, is_infinite, show, whole
from symgame.rules.payoffs import (
    Payoffs,
    read_seat,
)
from symgame.rules.refusals import ONE_NUMBER, ONLY_THE_MEAN, SEVERAL_PLAYERS, SUMS, refuse_secrets

# The kinds of node. Code that reads a game says which of them it takes: see `require_kind`.
CHANCE, CHOICE, END, SUM = 0, 1, 2, 3
TURN_BASED = frozenset({CHANCE, CHOICE, END})
WITH_SUMS = TURN_BASED | {SUM}
FAILED = 4  # a failed `assume`; exploring conditions the game, which removes such nodes
SECRET_ROLL, SECRET_CHOICE, TOGETHER, REVEAL = 10, 11, 12, 13
SECRET_KINDS = frozenset({SECRET_ROLL, SECRET_CHOICE, TOGETHER, REVEAL})
WITH_SECRETS = TURN_BASED | SECRET_KINDS
PLAYERS = 20  # no kind of its own: a task lists it if it takes the nodes of a game with `players=`
# Who owns a node. A chooser is known by the sign of what they want of the node's value.
NATURE, HIGH, LOW = 0, 1, -1
PLAYER = 2  # with `players=`, the owner `PLAYER + k` is the call's player k
# A kind and an owner, as graphs and files name them.
NAMES = {
    (CHANCE, NATURE): "chance",
    (CHOICE, HIGH): "max",
    (CHOICE, LOW): "min",
    (END, NATURE): "end",
    (SUM, NATURE): "sum",
    (TOGETHER, NATURE): "together",
    (REVEAL, NATURE): "reveal",
}
_IN_THE_OPEN = {SECRET_ROLL: CHANCE, SECRET_CHOICE: CHOICE}


class Aim(StrEnum):
    """Whether a chooser wants the returned value high (`MAX`) or low (`MIN`).

    >>> MIN
    MIN
    """

    MAX = "max"
    MIN = "min"

    def __repr__(self) -> str:
        return self.name


class Onlookers(StrEnum):
    """Who sees something, if it is not `MAX` or `MIN` alone: `BOTH` players, or `NOBODY`.

    >>> NOBODY
    NOBODY
    """

    BOTH = "both"
    NOBODY = "nobody"

    def __repr__(self) -> str:
        return self.name


MAX, MIN = Aim.MAX, Aim.MIN
BOTH, NOBODY = Onlookers.BOTH, Onlookers.NOBODY
Audience = Aim | Onlookers


def read_aim(by: object, players: int | None = None) -> int:
    """Return the owner of a choice made `by` MAX or MIN, or by one of so many players."""
    name = by.strip().lower() if isinstance(by, str) else None
    if players and name == MIN:
        raise RulesError(
            "With players=, no choice is made by=MIN: each player wants their own payoff high.",
            "Give the chooser's number, as in by=1.",
        )
    if players and name is not None and name != MAX and not name.isdigit():
        raise RulesError(
            f"A choice is made by a player's number, not by={show(by)}.",
            "The options go in one list, as in choose(['roll', 'hold'], by=1).",
        )
    if players:
        return PLAYER + (0 if name == MAX else read_seat(by, players))
    if name not in (MAX, MIN):
        advice = (
            "MAX wants the returned value high and MIN wants it low; players have no numbers, "
            "unless the rules say @game(players=n)."
        )
        if not isinstance(by, Integral):  # likely a second option, as in choose("roll", "hold")
            advice = (
                "Import them from symgame; MAX wants the returned value high. "
                "The options go in one list, as in choose(['roll', 'hold'])."
            )
        raise RulesError(f"A choice is made by=MAX or by=MIN, not by={show(by)}.", advice)
    return HIGH if name == MAX else LOW


@dataclass(slots=True, eq=False)  # never changed, but a frozen one is slow to make
class NodeSpec:
    """What a node offers. Equal specs are one object, so they compare and hash by identity."""

    kind: int
    labels: tuple[Any, ...] = ()
    chances: tuple[Number, ...] = ()
    payoff: Number = 0
    endless: Number = 0
    offered: NodeSpec | None = None  # the choice that a strategy has been applied to
    owner: int = NATURE
    written: bool = False  # whether it is a sum, `max` or `min` of calls, as rules return them
    inner: bool = False  # whether it is nested in the returned expression, as in `1 + max(...)`
    # An inner `max` or `min` is worth so many times what the rules wrote. It is `None` in files of
    # formats 1 and 2, where such a node is always played best and is nobody's decision.
    scale: Number | None = 1
    seen_by: Audience = BOTH  # at a secret `together`, NOBODY: each sees only their own move
    sides: tuple[NodeSpec, ...] = ()  # of a `together`: MAX's choice and MIN's
    unordered: bool = False  # whether its outcomes are those of `dice`, `pool` or `draw`

    def as_offered(self, label: Any) -> Any:
        """Return the outcome that has the same dice in another order, or else the label."""
        if self.unordered and type(label) is tuple and label not in self.labels:
            with suppress(TypeError):  # an item that cannot be hashed is no face
                counts = Counter(label)
                return next((x for x in self.labels if Counter(x) == counts), label)
        return label

    @property
    def players(self) -> int | None:
        """The rules' `players=`."""
        return len(self.endless.amounts) if type(self.endless) is Payoffs else None

    @property
    def is_sum(self) -> bool:
        """Whether it adds calls. If its coefficients are chances, it is solved as a roll."""
        return self.kind == SUM or (self.kind == CHANCE and self.written)

    @property
    def is_decision(self) -> bool:
        """Whether it is a choice, made in the open, that a strategy is asked about."""
        return self.kind == CHOICE and self.scale is not None

    @property
    def name(self) -> str:
        """The kind and the owner, as graphs and files name them."""
        require_kind(self, "A graph or a file", WITH_SUMS | SECRET_KINDS | {PLAYERS})
        kind = SUM if self.is_sum else _IN_THE_OPEN.get(self.kind, self.kind)
        return NAMES[kind, min(self.owner, HIGH)]  # each of several players wants theirs high


def unscaled(amount: Number, spec: NodeSpec) -> Number:
    """Return an amount at a choice in the units in which the rules wrote its options."""
    if spec.scale is None or spec.scale == 1 or is_infinite(amount):
        return amount
    return whole(amount * (1 / Fraction(spec.scale)))


def as_rolled(seen: Sequence[Any], pools: Sequence[NodeSpec]) -> tuple[Any, ...]:
    """Return what was seen, with the dice of each of some `pools` in the order that it has them."""
    return tuple(
        next((x for pool in pools if (x := pool.as_offered(label)) != label), label)
        for label in seen
    )


def require_kind(spec: NodeSpec, task: str, kinds: Container[int] = TURN_BASED) -> None:
    """Refuse a kind of node that a task was not written for, rather than misread it."""
    if type(spec.endless) is Payoffs and PLAYERS not in kinds:
        raise ONE_NUMBER.error(task, SEVERAL_PLAYERS)
    if spec.is_sum and SUM not in kinds:
        raise ONLY_THE_MEAN.error(task, SUMS)
    if spec.kind == FAILED and FAILED not in kinds:
        raise SymgameError(
            f"{task} does not go with assume.",
            "Condition single rolls instead, with d.given(test) or in a @chance function.",
        )
    if spec.kind not in kinds:
        if spec.kind in SECRET_KINDS:
            raise refuse_secrets(task)
        raise SymgameError(f"{task} cannot take a node of kind {spec.kind}.")
