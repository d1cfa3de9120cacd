"""What rules return: a payoff, or an expression in calls of the rules.

Compiled code notes each call's arguments in machine memory, and goes on with a placeholder for
"the n-th call along this path". Arithmetic on placeholders is Python's own, remembered like any
other.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from symgame.compiler.source import Unsupported
from symgame.rules.extremes import Extreme
from symgame.rules.payoffs import Payoffs, Rotation, numbers_in
from symgame.rules.positions import Linear, Position, Rule
from symgame.rules.specs import NodeSpec

_CALL = Rule("call", print, ("number",), {}, 0)


class NeedsCode(Unsupported):
    """Python has met a roll, a choice or a position, which only compiled code can take."""


class NeedsNumbers(Unsupported):
    """An inner `max` or `min` is known by its number, and this machine does not count them."""


class InnerPart(NamedTuple):
    """A node within a returned expression, with the last of its `seen` and its index."""

    spec: NodeSpec
    label: int | str
    place: int


def placeholder(number: int) -> Position:
    """Return what stands for one of the calls along a path."""
    return Position(_CALL, (number,), ())


def call_number(position: Position) -> int:
    """Return which of the calls along a path a placeholder stands for."""
    if position._rule is not _CALL:
        raise NeedsCode("keeps a position in a way that cannot be followed")
    return int(position._state[0])


def key_of(expression: Any, encode: Callable[[Any], int]) -> tuple[Any, ...]:
    """Return a key that tells apart expressions in placeholders."""

    def read(part: Any) -> Any:
        is_listed = isinstance(part, Payoffs | Rotation)
        return (type(part), encode(numbers_in(part))) if is_listed else encode(part)

    if type(expression) is Extreme:
        return Extreme, expression._owner, expression._number, *map(encode, expression._options)
    if type(expression) is Linear:
        return Linear, read(expression._constant), *map(read, sum(expression._terms, ()))
    affine, position = expression._parts()
    return type(expression), call_number(position), *map(read, affine)
