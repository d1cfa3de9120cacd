"""Arithmetic on mass functions, with or without gaps, and mixtures of them.

An operation takes each gap to a new range. Whatever then lies in that range is no longer certain,
and joins the gap. The mean and the variance of the whole follow from those of the operands.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

import sympy
from sympy import nan, oo

from symgame.distributions.convolution import (
    COMPARISONS,
    Operation,
    Weights,
    by_squaring,
    check_size,
    combine,
    compose,
    divide,
    repeat,
)
from symgame.distributions.gaps import CAP, Gap, between, ends_of, holds, range_of
from symgame.distributions.mass_function import MassFunction
from symgame.distributions.outcomes import comparing, in_order
from symgame.errors import OperationError, SymgameError
from symgame.numbers.counts import read_whole
from symgame.numbers.floats import ExactFloat
from symgame.numbers.lookalikes import refuse_lookalikes
from symgame.numbers.reading import (
    Noise,
    Number,
    as_number,
    is_infinite,
    is_symbolic,
    read_result,
    show,
    to_sympy,
    whole,
)

Pieces: TypeAlias = dict[Any, Number]  # weights by outcome or gap
Moments: TypeAlias = Callable[[], tuple[Any, Any] | None]  # the mean and the variance, if known


def exactly(number: Number) -> Number:
    """Return a float that has no reading as the fraction that it is, so that sums do not round."""
    return whole(Fraction(number)) if isinstance(number, float) else number


def spelling(faces: Iterable[Any]) -> Callable[[Any], Any]:
    """Return what gives a number that comes from some faces as the kind of float that they are."""
    models = {type(face): face for face in faces}
    if Noise in models:
        return lambda x: Noise(x) if type(x) in (int, Fraction) else x
    return models[ExactFloat].like if ExactFloat in models else lambda x: x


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


def _weights(operand: MassFunction) -> Weights:
    return Weights(numbers_of(operand._weights), operand._total)


def _as_given(made: Weights, *operands: MassFunction) -> MassFunction:
    """Return a result whose outcomes compare as floats, if some that it came from were floats."""
    model = next((x for each in operands for x in each if type(x) is ExactFloat), None)
    weights = made.of if model is None else {model.like(x): w for x, w in made.of.items()}
    return MassFunction._ascending(weights, made.total)


def certain(outcome: Any) -> MassFunction:
    """Return the mass function of one outcome; one that is a mass function already stays."""
    return outcome if isinstance(outcome, MassFunction) else MassFunction._of([(outcome, 1)])


def pieces_of(one: MassFunction) -> Pieces:
    """Return the weights of the outcomes and of the gaps."""
    return one._weights | {gap: whole(gap.chance * one._total) for gap in one._gaps}


def _weighed(dice: Sequence[MassFunction]) -> list[tuple[Pieces, int]]:
    """Return pieces with their totals. Long whole weights would overflow beside floats."""
    tables = [(pieces_of(one), one._total) for one in dice]
    if all({*map(type, pieces.values())} <= {int, Fraction} for pieces, _ in tables):
        return tables
    return [
        ({x: one._share(weight) for x, weight in pieces.items()}, 1)
        for one, (pieces, _) in zip(dice, tables, strict=True)
    ]


def assembled(
    pieces: Iterable[tuple[Any, Number]],
    total: int,
    moments: Moments | None = None,
    sources: Iterable[MassFunction] = (),
) -> MassFunction:
    """Return what is certain of some pieces. `moments` may read those of the `sources`."""
    listed: Pieces = {}
    loose, gaps = [], list[Gap]()
    for x, weight in pieces:
        if type(x) is Gap and (not x.ends or x.low is None or x.low != x.high):
            loose.append(x._replace(chance=weight))
        else:
            x = x.low if type(x) is Gap else x
            listed[x] = listed[x] + weight if x in listed else weight
    with comparing():
        for gap in sorted(loose, key=lambda gap: (gap.ends, ends_of(gap)[0], not gap.closed)):
            if gaps and gaps[-1].ends == gap.ends and ends_of(gap)[0] <= ends_of(gaps[-1])[1]:
                last = gaps.pop()
                high = max(ends_of(last)[1], ends_of(gap)[1])
                closed = last.closed or (gap.closed and high != oo)
                gap = between(last, ends_of(last)[0], high, closed, last.chance + gap.chance)
            gaps.append(gap)
        for i, gap in enumerate(gaps):
            hidden = [x for x in listed if gap.ends and not (gap.above(x) or gap.below(x))]
            chance = (gap.chance + sum(map(listed.pop, hidden))) * Fraction(1, total)
            gaps[i] = gap._replace(chance=_lowest_terms(chance))
    if not gaps:
        return MassFunction._ascending(listed, total)
    if not listed and (gap := gaps[-1]).ends:
        advice = f"{CAP} {gap.advice}" if (gap.low is None) != (gap.high is None) else CAP
        raise OperationError(f"No chance of the result is certain: {gap.why}.", advice)
    ordered = ((x, listed[x]) for x in in_order(listed))
    made = MassFunction._of(ordered, total, gaps, lambda: read_moments(moments))
    if all(one._moments is None for one in sources):
        made._settle()  # at once, or a long sum would recurse through all its terms
    return made


def _lowest_terms(number: Number) -> Number:
    return read_result(sympy.cancel(number) if is_symbolic(number) else number)


def read_moments(moments: Moments | None) -> tuple[Any, Any]:
    """Return a mean and a variance as results are given, or refuse them if they are not known."""
    mean, variance = (moments and moments()) or (nan, nan)
    found = [mean, abs(mean) if is_infinite(mean) else variance]
    if any(sympy.sympify(x).has(nan) for x in found):
        raise SymgameError("The mean and the variance are not known, because of the tail.", CAP)
    mean, variance = (
        float(x) if isinstance(x, float | sympy.Float) else to_sympy(_lowest_terms(x))
        for x in found
    )
    return mean, variance


def combined(operation: Operation, a: MassFunction, b: MassFunction) -> MassFunction:
    """Return `operation(a, b)` for independent operands."""
    with comparing():
        if a._gaps or b._gaps:
            return _with_gaps(operation, a, b)
        return _as_given(combine(operation, _weights(a), _weights(b)), a, b)


def _with_gaps(operation: Operation, a: MassFunction, b: MassFunction) -> MassFunction:
    (first, over), (second, under) = _weighed([a, b])
    listed = [
        Weights(numbers_of({x: w for x, w in pieces.items() if type(x) is not Gap}), 1)
        for pieces in (first, second)
    ]
    spell = spelling([*a, *b])
    found = [(spell(x), weight) for x, weight in combine(operation, *listed).of.items()]
    pairs = [(x, y) for x in a._gaps for y in second] + [(x, y) for x in a for y in b._gaps]
    result = holds if operation in COMPARISONS else range_of
    found += [(result(operation, x, y), first[x] * second[y]) for x, y in pairs]

    def moments() -> tuple[Any, Any] | None:
        if operation in (operator.add, operator.sub):
            return operation(a.mean, b.mean), a.variance + b.variance
        if operation is not operator.mul and (operation is not divide or b._gaps):
            return None
        c = b if operation is operator.mul else combined(divide, certain(1), b)
        if min(len(first), len(second)) > 1 and (is_infinite(a.mean) or is_infinite(c.mean)):
            return None
        return a.mean * c.mean, a.variance * square(c) + c.variance * a.mean**2

    return assembled(found, over * under, moments, (a, b))


def square(one: MassFunction) -> Any:
    """Return the mean of the square."""
    return one.variance + one.mean**2


def clamped(one: MassFunction, side: int) -> MassFunction:
    """Return a distribution with each gap at its low end (side 1) or its high end (side -1)."""
    pieces = pieces_of(one).items()
    ends = ((ends_of(x)[side < 0] if type(x) is Gap else x, weight) for x, weight in pieces)
    return MassFunction._of(ends, one._total)


def absolute(one: MassFunction) -> MassFunction:
    """Return `abs(one)`."""
    numbers_of(one._weights)
    spell, found = spelling(one), []
    for x, weight in pieces_of(one).items():
        low, high = ends_of(x)
        if type(x) is not Gap:
            x = spell(read_result(abs(low)))
        elif high <= 0:
            x = between(x, -high, -low, x.closed)
        elif low < 0:
            x = between(x, 0, max(high, -low), True)
        found.append((x, weight))

    def moments() -> tuple[Any, Any] | None:
        for side in (1, -1):
            if all(side * ends_of(gap)[side < 0] >= 0 for gap in one._gaps):
                near = clamped(one, side)
                mean = absolute(near).mean + side * (one.mean - near.mean)
                return mean, square(one) - mean**2
        return None

    return assembled(found, one._total, moments, [one])


def mixed(
    outer: MassFunction, inner: Sequence[Any], moments: Moments | None = None
) -> MassFunction:
    """Return `outer` with `inner` in place of its pieces, and each distribution there rolled."""
    dice = [*map(certain, inner)]
    (shares, total), *tables = _weighed([outer, *dice])
    scale = math.lcm(*(under for _, under in tables))
    found = [
        (x, weight * factor)
        for share, (pieces, under) in zip(shares.values(), tables, strict=True)
        for factor in [share * (scale // under)]
        for x, weight in pieces.items()
    ]
    refuse_lookalikes([x for x, _ in found if type(x) is not Gap])

    def weighed() -> tuple[Any, Any] | None:
        if outer._gaps:
            return None
        pairs = list(zip(outer.values(), dice, strict=True))
        mean = sum(chance * one.mean for chance, one in pairs)
        return mean, sum(chance * square(one) for chance, one in pairs) - mean**2

    return assembled(found, total * scale, moments or weighed, [outer, *dice])


def copies(count: int | MassFunction, one: MassFunction) -> MassFunction:
    """Return `count @ one`: the sum of so many copies."""
    weights = _weights(one)
    if isinstance(count, MassFunction):
        counts = _weights(count)
        for each in counts.of:
            read_whole(each, "Each count of m @ d")
        made = None if count._gaps or one._gaps else compose(counts, weights)
        return _random_sum(count, one) if made is None else _as_given(made, one)
    if count and one._gaps:
        check_size(count, count * one._total.bit_length())
        add = partial(combined, operator.add)
        return by_squaring(add, add(one, certain(0)), count)
    return _as_given(repeat(count, weights), one)


def _random_sum(counts: MassFunction, one: MassFunction) -> MassFunction:
    """Return `counts @ one`, for any kind of chances and tails."""
    sums, done, total = {}, 0, copies(0, one)
    for count in sorted(map(int, counts)):
        total = sums[count] = combined(operator.add, total, copies(count - done, one))
        done = count
    beyond = []
    for gap in counts._gaps:
        if gap.low is None or gap.low < 0:
            raise gap.hides("The number of dice")
        lows, highs = zip(*map(ends_of, pieces_of(one)), strict=True)
        beyond.append(range_of(operator.mul, gap, between(gap, min(lows), max(highs), True)))

    def moments() -> tuple[Any, Any] | None:  # Wald's identities
        mean, variance = counts.mean * one.mean, counts.mean * one.variance
        return (
            None if is_infinite(counts.mean) else (mean, variance + counts.variance * one.mean**2)
        )

    return mixed(counts, [*(sums[int(count)] for count in counts), *beyond], moments)
