"""Amounts and factors in a game with `players=`.

An edge is still worth `reward + factor * value(target)`. Its reward and the value are `Payoffs`,
and its factor is a number, or a `Rotation` if `next_player` numbers the players afresh.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy

from symgame.distributions.distribution import Distribution
from symgame.errors import RulesError
from symgame.numbers.counts import as_whole
from symgame.numbers.reading import Number, as_number, is_symbolic, read_result, show

MAX_PLAYERS = 100  # a node's owner is kept in a byte


@dataclass(frozen=True, slots=True, eq=False)
class Payoffs:
    """An amount for each player. If they are all 0, it equals 0."""

    amounts: tuple[Number, ...]

    def map(self, function: Callable[[Number], Number]) -> Payoffs:
        """Return what a function makes of each amount."""
        return Payoffs(tuple(map(function, self.amounts)))

    def __bool__(self) -> bool:
        return any(amount != 0 for amount in self.amounts)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Payoffs):
            return self.amounts == other.amounts
        return other == 0 and not self

    def __hash__(self) -> int:
        return hash(self.amounts) if self else 0

    def __add__(self, other: object) -> Payoffs:
        if type(other) is int and not other:
            return self
        pairs = zip(self.amounts, read_payoffs(other, len(self.amounts)).amounts, strict=True)
        return Payoffs(tuple(read_result(a + b) for a, b in pairs))

    def __mul__(self, factor: Number) -> Payoffs:
        if isinstance(factor, Rotation):
            return NotImplemented
        if type(factor) is int and factor == 1:
            return self
        return self.map(lambda amount: read_result(factor * amount))

    __radd__ = __add__
    __rmul__ = __mul__

    def __repr__(self) -> str:
        return show(self.amounts)


@dataclass(frozen=True, slots=True)
class Rotation:
    """A factor that gives each player's amount to the one `k` seats on, times `weights[k]`.

    Only while a sum of calls is multiplied out does it have more than one weight.
    """

    weights: tuple[Number, ...]

    def __add__(self, other: Number) -> Number:
        weights = list(self.weights)
        for scale, steps in turns_of(other):
            weights[steps] = read_result(weights[steps] + scale)
        return Rotation(tuple(weights)) if any(x != 0 for x in weights[1:]) else weights[0]

    def __mul__(self, other: Any) -> Any:
        if type(other) is int and other in (0, 1):  # as on most paths of most games
            return self if other else 0
        if isinstance(other, Payoffs):
            turned = (scale * Payoffs(rotated(other.amounts, k)) for scale, k in turns_of(self))
            return sum(turned)
        return sum(
            rotation(len(self.weights), first + second, read_result(a * b))
            for a, first in turns_of(self)
            for b, second in turns_of(other)
        )

    __radd__ = __add__
    __rmul__ = __mul__


@lru_cache(maxsize=4096, typed=True)
def rotation(players: int, steps: int, scale: Number = 1) -> Number:
    """Return the factor of `scale * next_player(call, steps)`: a number if nobody moves."""
    if steps % players == 0:
        return scale
    return Rotation(rotated((scale, *[0] * (players - 1)), steps))


def rotated(amounts: tuple[Any, ...], steps: int) -> tuple[Any, ...]:
    """Return each player's amount at the place of the player so many `steps` on."""
    cut = -steps % len(amounts)
    return amounts[cut:] + amounts[:cut]


def turns_of(factor: Number) -> list[tuple[Number, int]]:
    """Return the scale and the steps of each rotation that a factor adds up."""
    weights = factor.weights if isinstance(factor, Rotation) else (factor,)
    return [(scale, steps) for steps, scale in enumerate(weights) if scale != 0]


def split_factor(factor: Number) -> tuple[Number, int]:
    """Return the scale and the steps of an edge's factor."""
    return turns_of(factor)[0] if isinstance(factor, Rotation) else (factor, 0)


def share(amount: Number, player: int) -> Number:
    """Return one player's part of a payoff or a reward, which may be a bare 0."""
    return amount.amounts[player] if isinstance(amount, Payoffs) else amount


def read_amount(result: Number) -> Number:
    """Read the result of arithmetic on rewards and factors that have been read."""
    return result if isinstance(result, Payoffs | Rotation) else read_result(result)


def for_each(function: Callable[[Number], Any], amount: Number) -> Any:
    """Return what a function makes of a number; or as a tuple, of each player's."""
    return tuple(map(function, amount.amounts)) if isinstance(amount, Payoffs) else function(amount)


def numbers_in(amount: Number) -> tuple[Number, ...]:
    """Return the numbers that an amount or a factor is made of."""
    if isinstance(amount, Payoffs):
        return amount.amounts
    return amount.weights if isinstance(amount, Rotation) else (amount,)


def is_negative(scale: Number) -> bool:
    """Tell whether a factor is negative; a formula has the sign that it has for small symbols."""
    if not is_symbolic(scale):
        return bool(scale < 0)
    if scale.is_negative is not None:
        return bool(scale.is_negative)
    symbols = sorted(scale.free_symbols, key=str)
    small = {symbol: sympy.Rational(1, 101 + 2 * i) for i, symbol in enumerate(symbols)}
    return bool(scale.xreplace(small).is_negative)


def is_per_player(value: object) -> bool:
    """Tell whether a value has one of the forms of a payoff for several players."""
    is_row = isinstance(value, np.ndarray) and value.ndim == 1
    is_listed = isinstance(value, Payoffs | tuple | list | Mapping)
    return is_row or (is_listed and not isinstance(value, Distribution))


def read_seat(player: object, players: int, role: str = "player") -> int:
    """Return the number of one of so many players."""
    number = as_whole(player)
    if number is None or not 0 <= number < players:
        raise RulesError(
            f"There is no {role} {show(player)}: with players={players}, "
            f"the players are numbered from 0 to {players - 1}.",
            f"To count round the table, take the number % {players}.",
        )
    return number


def amounts_of(worth: Number | Payoffs) -> tuple[Number, ...]:
    """Return each player's amount, of what a game with `players=` has in a number's place."""
    assert isinstance(worth, Payoffs)
    return worth.amounts


def read_payoffs(value: Any, players: int) -> Payoffs:
    """Return a payoff or a reward that is a tuple, a list, `{player: number}` or 0."""
    if not is_per_player(value):
        if (number := as_number(value)) == 0:
            return Payoffs((0,) * players)
        if number is not None or isinstance(value, Rotation):
            raise refuse_bare_number(sum(numbers_in(value)), players)
        raise RulesError(
            f"{show(value)} is not a payoff for {players} players.",
            "Use roll to pick one outcome of it."
            if isinstance(value, Distribution)
            else f"Give a tuple of {players} numbers, or {{player: number}}.",
        )
    if isinstance(value, Mapping):
        given = {read_seat(player, players): amount for player, amount in value.items()}
        value = [given.get(player, 0) for player in range(players)]
    amounts = value.amounts if isinstance(value, Payoffs) else tuple(value)
    if len(amounts) != players:
        raise RulesError(
            f"The payoff {show(amounts)} has {len(amounts)} entries, and players={players}.",
            "Give one number for each player, or {player: number} with 0 for the others.",
        )
    numbers = tuple(map(as_number, amounts))
    if any(number is None for number in numbers):
        raise RulesError(
            f"The payoff {show(amounts)} holds something that is not a number.",
            "A call stands for the payoffs of all the players, so add to it, "
            "as in {0: 1} + f(...).",
        )
    return Payoffs(numbers)


def refuse_bare_number(number: Number, players: int) -> RulesError:
    """Return the error for an amount that does not say whose it is."""
    return RulesError(
        f"With players={players}, the bare number {show(number)} does not say whom it pays.",
        f"Write {{0: {show(number)}}}, or a tuple of {players} numbers. "
        "To pass the turn, write next_player(f(...)) in place of 1 - f(...).",
    )


def refuse_extreme() -> RulesError:
    """Return the error for a `max` or `min` of calls."""
    return RulesError(
        "With players=, a max or min of calls does not say whose payoff it compares.",
        "Let a player pick with choose(options, by=k), and return the call that was picked.",
    )
