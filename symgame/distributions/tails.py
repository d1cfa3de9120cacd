"""Computing with distributions that have tails, and rolling the distributions inside another.

A gap is taken as one more outcome, of which only a range is known. An operation maps ranges to
ranges, and whatever then lies in one is no longer certain, and joins it.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import sympy
from sympy import nan, oo

from symgame.distributions.convolution import COMPARISONS, Operation, Weights, combine, divide
from symgame.distributions.distribution import Distribution
from symgame.distributions.operators import numbers_of, spelling
from symgame.distributions.outcomes import comparing, in_order
from symgame.distributions.tailed import Gap, Tailed
from symgame.errors import OperationError, SymgameError
from symgame.numbers.lookalikes import refuse_lookalikes
from symgame.numbers.reading import (
    Number,
    as_number,
    is_infinite,
    is_symbolic,
    read_result,
    to_sympy,
    whole,
)

Pieces: TypeAlias = dict[Any, Number]  # weights by outcome or gap
Moments: TypeAlias = Callable[[], tuple[Any, Any] | None]  # the mean and the variance, if known

_CAP = "Cap it first, as in lowest(d, 50), or let it explode only so many times."


def pieces_of(one: Distribution) -> Pieces:
    """Return the weights of the outcomes and of the gaps."""
    return one._weights | {gap: whole(gap.chance * one._total) for gap in one._gaps}


def _weighed(dice: Sequence[Distribution]) -> list[tuple[Pieces, int]]:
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
    sources: Iterable[Distribution] = (),
) -> Distribution:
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
        for gap in sorted(loose, key=lambda gap: (gap.ends, _ends(gap)[0], not gap.closed)):
            if gaps and gaps[-1].ends == gap.ends and _ends(gap)[0] <= _ends(gaps[-1])[1]:
                last = gaps.pop()
                high = max(_ends(last)[1], _ends(gap)[1])
                closed = last.closed or (gap.closed and high != oo)
                gap = _between(last, _ends(last)[0], high, closed, last.chance + gap.chance)
            gaps.append(gap)
        for i, gap in enumerate(gaps):
            hidden = [x for x in listed if gap.ends and not (gap.above(x) or gap.below(x))]
            chance = (gap.chance + sum(map(listed.pop, hidden))) * Fraction(1, total)
            gaps[i] = gap._replace(chance=_lowest_terms(chance))
    if not gaps:
        return Distribution._ascending(listed, total)
    if not listed and (gap := gaps[-1]).ends:
        advice = f"{_CAP} {gap.advice}" if (gap.low is None) != (gap.high is None) else _CAP
        raise OperationError(f"No chance of the result is certain: {gap.why}.", advice)
    made = Tailed(
        ((x, listed[x]) for x in in_order(listed)), gaps, lambda: read_moments(moments), total
    )
    if all(getattr(one, "_moments", None) is None for one in sources):
        made._settle()  # at once, or a long sum would recurse through all its terms
    return made


def _lowest_terms(number: Number) -> Number:
    return read_result(sympy.cancel(number) if is_symbolic(number) else number)


def read_moments(moments: Moments | None) -> tuple[Any, Any]:
    """Return a mean and a variance as results are given, or refuse them if they are not known."""
    mean, variance = (moments and moments()) or (nan, nan)
    found = [mean, abs(mean) if is_infinite(mean) else variance]
    if any(sympy.sympify(x).has(nan) for x in found):
        raise SymgameError("The mean and the variance are not known, because of the tail.", _CAP)
    mean, variance = (
        float(x) if isinstance(x, float | sympy.Float) else to_sympy(_lowest_terms(x))
        for x in found
    )
    return mean, variance


def _ends(piece: Any) -> tuple[Any, Any]:
    if type(piece) is not Gap:
        return (as_number(piece),) * 2
    return -oo if piece.low is None else piece.low, oo if piece.high is None else piece.high


def _between(gap: Gap, low: Any, high: Any, closed: bool, chance: Number = 0) -> Gap:
    low = None if low is nan or (low == -oo and high != low) else read_result(low)
    high = None if high is nan or (high == oo and high != low) else read_result(high)
    return gap._replace(chance=chance, low=low, high=high, closed=closed)


def _range(operation: Operation, x: Any, y: Any) -> Gap:
    """Return the gap in which `operation(x, y)` lies, where one or both are gaps."""
    gaps = [piece for piece in (x, y) if type(piece) is Gap]
    gap, closed = min(gaps, key=lambda gap: gap.ends), all(gap.closed for gap in gaps)
    (a, b), (c, d) = _ends(x), _ends(y)
    if operation in (operator.add, operator.sub):
        c, d = (c, d) if operation is operator.add else (-d, -c)
        return _between(gap, a + c, b + d, closed)
    if operation is not operator.mul and c != d:
        return _between(gap, -oo, oo, True)
    if operation is operator.mod:
        return _between(gap, min(c, 0), max(c, 0), True)
    if operation is not operator.mul:
        c = d = divide(1, c)
    corners = [0 if 0 in (p, q) else p * q for p in (a, b) for q in (c, d)]
    if operation is operator.floordiv:
        corners, closed = [p if is_infinite(p) else p // 1 for p in corners], True
    return _between(gap, min(corners), max(corners), closed or len(gaps) > 1 or 0 in corners)


def _holds(operation: Operation, x: Any, y: Any) -> bool:
    gap = _range(operator.sub, *((x, y) if operation in (operator.lt, operator.ge) else (y, x)))
    if not gap.below(0) and (gap.low is None or gap.low < 0):
        problem = f"The chance that the comparison holds is not known: {gap.why}."
        raise OperationError(problem, _CAP if type(x) is type(y) else gap.advice)
    return gap.below(0) == (operation in (operator.lt, operator.gt))


def combined(operation: Operation, a: Distribution, b: Distribution) -> Distribution:
    """Return `operation(a, b)`, where one or both have a tail."""
    (first, over), (second, under) = _weighed([a, b])
    listed = [
        Weights(numbers_of({x: w for x, w in pieces.items() if type(x) is not Gap}), 1)
        for pieces in (first, second)
    ]
    spell = spelling([*a, *b])
    found = [(spell(x), weight) for x, weight in combine(operation, *listed).of.items()]
    pairs = [(x, y) for x in a._gaps for y in second] + [(x, y) for x in a for y in b._gaps]
    result = _holds if operation in COMPARISONS else _range
    found += [(result(operation, x, y), first[x] * second[y]) for x, y in pairs]

    def moments() -> tuple[Any, Any] | None:
        if operation in (operator.add, operator.sub):
            return operation(a.mean, b.mean), a.variance + b.variance
        if operation is not operator.mul and (operation is not divide or b._gaps):
            return None
        c = b if operation is operator.mul else 1 / b
        if min(len(first), len(second)) > 1 and (is_infinite(a.mean) or is_infinite(c.mean)):
            return None
        return a.mean * c.mean, a.variance * square(c) + c.variance * a.mean**2

    return assembled(found, over * under, moments, (a, b))


def square(one: Distribution) -> Any:
    """Return the mean of the square."""
    return one.variance + one.mean**2


def clamped(one: Distribution, side: int) -> Distribution:
    """Return a distribution with each gap at its low end (side 1) or its high end (side -1)."""
    pieces = pieces_of(one).items()
    ends = ((_ends(x)[side < 0] if type(x) is Gap else x, weight) for x, weight in pieces)
    return Distribution._of(ends, one._total)


def absolute(one: Distribution) -> Distribution:
    """Return `abs(one)`."""
    numbers_of(one._weights)
    spell, found = spelling(one), []
    for x, weight in pieces_of(one).items():
        low, high = _ends(x)
        if type(x) is not Gap:
            x = spell(read_result(abs(low)))
        elif high <= 0:
            x = _between(x, -high, -low, x.closed)
        elif low < 0:
            x = _between(x, 0, max(high, -low), True)
        found.append((x, weight))

    def moments() -> tuple[Any, Any] | None:
        for side in (1, -1):
            if all(side * _ends(gap)[side < 0] >= 0 for gap in one._gaps):
                near = clamped(one, side)
                mean = abs(near).mean + side * (one.mean - near.mean)
                return mean, square(one) - mean**2
        return None

    return assembled(found, one._total, moments, [one])


def mixed(
    outer: Distribution, inner: Sequence[Any], moments: Moments | None = None
) -> Distribution:
    """Return `outer` with `inner` in place of its pieces, and each distribution there rolled."""
    dice = [x if isinstance(x, Distribution) else Distribution._of([(x, 1)]) for x in inner]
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


def counted(counts: Distribution, one: Distribution) -> Distribution:
    """Return `counts @ one`, for any kind of chances and tails."""
    sums, done, total = {}, 0, 0 @ one
    for count in sorted(map(int, counts)):
        total = sums[count] = total + (count - done) @ one
        done = count
    beyond = []
    for gap in counts._gaps:
        if gap.low is None or gap.low < 0:
            raise gap.hides("The number of dice")
        lows, highs = zip(*map(_ends, pieces_of(one)), strict=True)
        beyond.append(_range(operator.mul, gap, _between(gap, min(lows), max(highs), True)))

    def moments() -> tuple[Any, Any] | None:  # Wald's identities
        mean, variance = counts.mean * one.mean, counts.mean * one.variance
        return (
            None if is_infinite(counts.mean) else (mean, variance + counts.variance * one.mean**2)
        )

    return mixed(counts, [*(sums[int(count)] for count in counts), *beyond], moments)
