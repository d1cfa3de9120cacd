"""The operators of a `Distribution`: which operands they take, and what they remember."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, NoReturn

from symgame.distributions.convolution import Operation, Weights, combine, repeat
from symgame.errors import OperationError, RulesError
from symgame.numbers.counts import read_whole
from symgame.numbers.floats import ExactFloat
from symgame.numbers.reading import as_number, canonical, show

if TYPE_CHECKING:
    from symgame.distributions.distribution import Distribution

_MAX_WORDS = 2_000_000


class _Results:
    """Replay runs `die(6) + die(8)` again on every path, and gets the same object each time."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.known: dict[Hashable, tuple[Any, ...]] = {}
        self._words = 0

    def keep(self, key: Hashable, made: Distribution, *operands: Any) -> Distribution:
        """The operands are kept too, since the key holds their `id`."""
        held = [x for x in (made, *operands) if hasattr(x, "_weights")]
        words = sum(50 + len(x) * (8 + x._total.bit_length() // 64) for x in held)
        if self._words + words > _MAX_WORDS:
            self.clear()
        self.known[key] = made, operands
        self._words += words
        return made


results = _Results()


def binary(operation: Operation, reflected: bool = False) -> Callable[[Any, Any], Distribution]:
    """Return the method for an operator on independent operands."""

    def method(self: Distribution, other: Any) -> Distribution:
        is_int = type(other) is int
        key = operation, reflected, id(self), is_int, other if is_int else id(other)
        if known := results.known.get(key):
            return known[0]  # type: ignore[no-any-return]
        operands = [_weights(self), _weights(other)]
        made = combine(operation, *(operands[::-1] if reflected else operands))
        return results.keep(key, self._ascending(*_as_given(made, self, other)), self, other)

    return method


def copies(self: Distribution, count: Any) -> Distribution:
    """Return `count @ self`."""
    count = read_whole(count, "The n of n @ d")
    key = operator.matmul, id(self), count
    if known := results.known.get(key):
        return known[0]  # type: ignore[no-any-return]
    made = _as_given(repeat(count, _weights(self)), self)
    return results.keep(key, self._ascending(*made), self)


def _as_given(made: Weights, *operands: Any) -> Weights:
    """Return a result whose outcomes compare as floats, if some that it came from were floats."""
    given = (x for each in operands for x in getattr(each, "_weights", None) or [canonical(each)])
    model = next((x for x in given if type(x) is ExactFloat), None)
    if model is None:
        return made
    return Weights({model.like(x): weight for x, weight in made.of.items()}, made.total)


def refused(symbol: str, advice: str) -> Callable[[Any, Any], NoReturn]:
    """Return the method for an operator that a distribution does not have."""

    def method(self: Distribution, other: Any) -> NoReturn:
        raise OperationError(f"{show(self, 80)} cannot be used with {symbol} here.", advice)

    return method


def refuse_tail(distribution: Distribution, task: str) -> None:
    """Refuse a distribution that does not list all its outcomes."""
    if distribution.tail != 0:
        raise RulesError(
            f"{task} needs every outcome, and this distribution has a tail of "
            f"{show(distribution.tail, 60)}.",
            "Make one of a game that is cut off with with_horizon, or capped by with_utility.",
        )


def _weights(operand: Any) -> Weights:
    if (number := as_number(operand)) is not None:
        return Weights({number: 1}, 1)
    if not hasattr(operand, "_weights"):
        raise OperationError(
            f"A distribution cannot be combined with {show(operand)}.",
            "Give a number or another distribution. In rules, take one outcome first, with roll.",
        )
    refuse_tail(operand, "Arithmetic")
    numbers: dict[Any, Any] = {}
    for outcome, weight in operand._weights.items():
        if (number := as_number(outcome)) is None:
            advice = "Turn outcomes into numbers first, with map."
            if type(outcome) is tuple:
                advice = "For the total of some dice, write 2 @ die(6) or dice(2).map(sum)."
            raise OperationError(
                f"Arithmetic needs numbers, not the outcome {show(outcome)}.", advice
            )
        numbers[number] = numbers[number] + weight if number in numbers else weight
    return Weights(numbers, operand._total)
