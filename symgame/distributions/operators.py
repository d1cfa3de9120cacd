"""The operators of a `Distribution`: which operands they take, and what they remember."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NoReturn

from symgame.distributions.convolution import (
    Operation,
    Weights,
    by_squaring,
    check_size,
    combine,
    compose,
    repeat,
)
from symgame.errors import OperationError, RulesError
from symgame.numbers.counts import read_whole
from symgame.numbers.floats import ExactFloat
from symgame.numbers.reading import Noise, Number, as_number, canonical, show, whole

if TYPE_CHECKING:
    from symgame.distributions.distribution import Distribution

_MAX_WORDS = 2_000_000
WITHOUT_TAIL = (
    "Cap it first, as in lowest(d, 20), or compare it, as in d >= 10. "
    "A game can also be cut off with with_horizon, or capped by with_utility."
)


class _Results:
    """Replay runs `die(6) + die(8)` again on every path, and gets the same object each time."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.known: dict[Hashable, tuple[Any, ...]] = {}
        self._words = 0

    def get(self, key: Hashable, make: Callable[[], Distribution], *operands: Any) -> Distribution:
        """Return a result, made once. The operands are kept too, since the key holds their `id`."""
        if known := self.known.get(key):
            return known[0]  # type: ignore[no-any-return]
        made = make()
        held = [x for x in (made, *operands) if "_weights" in getattr(x, "__dict__", ())]
        words = 50 * len(operands) + sum(len(x) * (8 + x._total.bit_length() // 64) for x in held)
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
        operands = (other, self) if reflected else (self, other)
        return results.get(key, lambda: _combined(operation, *map(_operand, operands)), *operands)

    return method


def _combined(operation: Operation, a: Distribution, b: Distribution) -> Distribution:
    from symgame.distributions.outcomes import comparing
    from symgame.distributions.tails import combined

    with comparing():
        if a._gaps or b._gaps:
            return combined(operation, a, b)
        return _as_given(combine(operation, _weights(a), _weights(b)), a, b)


def absolute(self: Distribution) -> Distribution:
    """Return `abs(self)`."""
    from symgame.distributions import tails
    from symgame.distributions.outcomes import comparing

    with comparing():
        return results.get((abs, id(self)), lambda: tails.absolute(_operand(self)), self)


def copies(self: Distribution, count: Any) -> Distribution:
    """Return `count @ self`."""
    if not isinstance(count, Mapping):
        count = read_whole(count, "The n of n @ d")
    key = operator.matmul, id(self), (count,) if type(count) is int else id(count)
    return results.get(key, lambda: _copies(count, _operand(self)), self, count)


def counted_by(self: Distribution, other: Any) -> Distribution:
    """Return `self @ other`."""
    if not isinstance(other, Mapping):
        raise OperationError(
            f"A distribution @ {show(other)} has no dice to add up.",
            "The count comes first, as in 3 @ die(6) or die(4) @ die(6).",
        )
    return copies(_operand(other), self)


def _copies(count: Any, one: Distribution) -> Distribution:
    from symgame.distributions.tails import counted

    weights = _weights(one)
    if type(count) is not int:
        counts = _weights(count := _operand(count))
        for each in counts.of:
            read_whole(each, "Each count of m @ d")
        made = None if count._gaps or one._gaps else compose(counts, weights)
        return counted(count, one) if made is None else _as_given(made, one)
    if count and one._gaps:
        check_size(count, count * one._total.bit_length())
        return by_squaring(operator.add, one + 0, count)  # type: ignore[no-any-return]
    return _as_given(repeat(count, weights), one)


def _as_given(made: Weights, first: Distribution, *others: Distribution) -> Distribution:
    """Return a result whose outcomes compare as floats, if some that it came from were floats."""
    model = next((x for each in (first, *others) for x in each if type(x) is ExactFloat), None)
    weights = made.of if model is None else {model.like(x): w for x, w in made.of.items()}
    return first._ascending(weights, made.total)


def exactly(number: Number) -> Number:
    """Return a float that has no reading as the fraction that it is, so that sums do not round."""
    return whole(Fraction(number)) if isinstance(number, float) else number


def spelling(faces: Iterable[Any]) -> Callable[[Any], Any]:
    """Return what gives a number that comes from some faces as the kind of float that they are."""
    models = {type(face): face for face in faces}
    if Noise in models:
        return lambda x: Noise(x) if type(x) in (int, Fraction) else x
    return models[ExactFloat].like if ExactFloat in models else lambda x: x


def refused(symbol: str, advice: str) -> Callable[[Any, Any], NoReturn]:
    """Return the method for an operator that a distribution does not have."""

    def method(self: Distribution, other: Any) -> NoReturn:
        raise OperationError(f"{show(self, 80)} cannot be used with {symbol} here.", advice)

    return method


def refuse_tail(distribution: Distribution, task: str, advice: str = "") -> None:
    """Refuse a distribution that does not list all its outcomes."""
    if distribution._gaps:
        raise RulesError(
            f"{task} needs every outcome, and this distribution has a tail of "
            f"{show(distribution.tail, 60)}.",
            advice + WITHOUT_TAIL,
        )


def _operand(thing: Any) -> Distribution:
    from symgame.distributions.distribution import Distribution
    from symgame.distributions.foreign import adopted

    if as_number(thing) is not None:
        return Distribution._of([(canonical(thing), 1)])
    if not isinstance(one := adopted(thing), Distribution):
        raise OperationError(
            f"A distribution cannot be combined with {show(thing)}.",
            "Give a number or another distribution. In rules, take one outcome first, with roll.",
        )
    if one._pool:  # which may be too large to list
        numbers_of({tuple(one._pool.faces()[:1] * min(one._pool.size, 20)): 1})
    return one


def _weights(operand: Distribution) -> Weights:
    return Weights(numbers_of(operand._weights), operand._total)


def numbers_of(weights: Mapping[Any, Any]) -> dict[Number, Any]:
    """Return weights by number, and refuse any other outcome."""
    numbers: dict[Any, Any] = {}
    for outcome, weight in weights.items():
        if (number := as_number(outcome)) is None:
            advice = "Turn outcomes into numbers first, with map."
            if type(outcome) is tuple:
                advice = (
                    "For the total of some dice, write 2 @ die(6) or dice(2).map(sum); "
                    "for the best of them, highest(dice(2))."
                )
            raise OperationError(
                f"Arithmetic and comparisons need numbers, not the outcome {show(outcome)}.", advice
            )
        numbers[number] = numbers[number] + weight if number in numbers else weight
    return numbers
