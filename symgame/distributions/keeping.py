"""The sum of the k best of some dice and cards, without listing the rolls.

Let P(t, j) be the generating polynomial of the sum of the dice that beat the face t, where exactly
j do. The k-th best die shows t if fewer than k beat t, but not if fewer than k beat the next face
t'. The rest of those kept then show t, so the result is

    the sum, over t and j < k, of (P(t, j) - P(t', j)) * x ** ((k - j) * t)
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import pairwise
from typing import Any, Self

from symgame.distributions.arithmetic import (
    Pieces,
    assembled,
    clamped,
    combined,
    copies,
    exactly,
    spelling,
    square,
)
from symgame.distributions.convolution import check_size, common_step, dense, every_pair
from symgame.distributions.distribution import Distribution, results
from symgame.distributions.gaps import Gap
from symgame.distributions.mass_function import MassFunction
from symgame.distributions.parts import (
    DECK,
    DICE,
    HANDS,
    PoolPart,
    Ring,
    bits_in,
    in_rank,
    parts_in,
    ranked,
    rekeyed,
)
from symgame.errors import RulesError, TooLargeError
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import as_number, show, whole

_MAX_WORK = 2 * 10**11  # bits of all the polynomials on the way


def best(things: Iterable[Any], keep: Any, side: int) -> Distribution:
    """Return the sum of the `keep` highest (side 1) or lowest (side -1) of all the things."""
    things = [
        x
        for each in things
        for x in (each if isinstance(each, list | tuple | Iterator) else [each])
    ]
    keep = read_whole(keep, "keep", least=1)
    key = best, keep, side, *((x,) if type(x) is int else id(x) for x in things)
    return results.get(key, lambda: _best(things, keep, side), *things)


def _best(things: Sequence[Any], keep: int, side: int) -> MassFunction:
    name = "highest" if side > 0 else "lowest"
    groups: dict[int, PoolPart] = {}
    for place, part in enumerate(part for x in things for part in parts_in(x, name)):
        key = id(part.source) if part.kind == DICE else -place
        groups[key] = part._replace(size=part.size + groups[key].size) if key in groups else part
    parts = [part for part in groups.values() if part.size or part.kind == HANDS]
    count = sum(part.size for part in parts)
    if keep > count:
        raise RulesError(
            f"{name} cannot keep {show(keep)} of {show(count)} dice.",
            "Keep at most as many as there are. For several like dice, give dice(n, faces).",
        )
    if keep == count and all(x.kind == DICE and (keep > 1 or x.source._gaps) for x in parts):
        _values(face for part in parts for face in part.source)
        return reduce(partial(combined, operator.add), (copies(x.size, x.source) for x in parts))
    ring = Ring(parts)
    parts = [*map(ring.into, parts)]
    if any(part.kind == DICE and part.source._gaps for part in parts):
        return _with_tails(parts, keep, side, ring)
    return assembled(*ring.back(_kept(parts, keep, side, ring)))


def _values(faces: Iterable[Any]) -> list[Any]:
    values = []
    for face in faces:
        if (number := as_number(face)) is None:
            raise RulesError(
                f"The face {show(face)} is not a number, so it cannot be added up.",
                "Turn faces into numbers with map, or score them with tally.",
            )
        values.append(exactly(number))
    return values


def _kept(parts: Sequence[PoolPart], keep: int, side: int, ring: Ring) -> Pieces:
    """Return the weight of each sum."""
    faces = in_rank(parts, descending=side > 0)
    parts, bits = ranked(parts, faces), bits_in(parts)
    if keep == 1:  # no face is added, so it need not be a number, and each P(t, 0) is a constant
        check_size(len(faces), bits)
        each = (_better(part, [0] * len(faces), 1, lambda x: x.get(0, 0)) for part in parts)
        unbeaten = [*(math.prod(x for (x,) in row) for row in zip(*each, strict=True)), 0]
        return {
            face: a - b for face, (a, b) in zip(faces, pairwise(unbeaten), strict=True) if a - b
        }
    step: int | Fraction = 1
    values, low, width = _values(faces), 0, len(faces)
    if is_dense := ring.is_whole and {*map(type, values)} <= {int, Fraction}:
        low, step = min(values), common_step(values) or 1
        if is_dense := (span := (max(values) - low) // step) < 200 * width:
            values, width = [(value - low) // step for value in values], keep * span + 1
    check_size(width, bits)
    if len(faces) * keep * width * (bits + 64) > _MAX_WORK:
        raise TooLargeError(f"Keeping {show(keep)} of these dice takes too long.", "Take fewer.")
    make: Any = dense if is_dense else _Sparse
    total = make({})
    rows = zip(*(_better(part, values, keep, make) for part in parts), strict=True)
    for rank, row in enumerate(rows):
        for j, sums in enumerate(reduce(partial(_product, keep), row)):
            if sums:
                total += sums.left_shift((keep - j) * values[rank])
                if rank:
                    total -= sums.left_shift((keep - j) * values[rank - 1])
    terms = enumerate(map(int, total.coeffs())) if is_dense else total.items()
    spell, found = spelling(faces), Pieces()
    for x, weight in terms:
        if weight:
            x = spell(whole(keep * low + step * x) if is_dense else x)
            found[x] = found[x] + weight if x in found else weight
    return found


def _better(
    part: PoolPart, values: list[Any], keep: int, make: Callable[..., Any]
) -> Iterator[Any]:
    """Yield the list of P(t, j) for each face t in turn."""
    weights, size = part.weights, part.size
    rest, most, one = sum(weights.values()), min(size + 1, keep), make({0: 1})
    better, hands, row = make({}), [one], list[Any]()
    for rank, value in enumerate(values):
        if part.kind == DICE:
            if not row:
                power = one
                for j in range(most if rank else 1):
                    power = power * better if j else one
                    row.append(power * (math.comb(size, j) * rest ** (size - j) if j < size else 1))
            yield row
            if rank in weights:
                better += make({value: weights[rank]})
                row, rest = [], rest - weights[rank]
        elif part.kind == DECK:
            yield [sums * math.comb(rest, size - j) for j, sums in enumerate(hands)]
            rest -= (cards := weights.get(rank, 0))
            takes = range(min(cards + 1, most))
            taken = [make({j and j * value: math.comb(cards, j)}) for j in takes]
            hands = _product(most, hands, taken)
        else:
            tables: list[Pieces] = [{} for _ in range(keep)]
            for hand, weight in weights.items():
                if len(above := [values[x] for x in hand[:keep] if x < rank]) < keep:
                    table, total = tables[len(above)], sum(above)
                    table[total] = table.get(total, 0) + weight
            yield [*map(make, tables)]


def _product(length: int, a: list[Any], b: list[Any]) -> list[Any]:
    """Multiply two polynomials in the number of dice, as far as `length` terms."""
    found = [a[0] * 0 for _ in range(min(length, len(a) + len(b) - 1))]
    for i, first in enumerate(a):
        for j, second in enumerate(b[: length - i] if first else ()):
            found[i + j] += first * second
    return found


class _Sparse(dict[Any, Any]):
    """A polynomial that FLINT cannot hold: its powers are any numbers, or its weights formulas."""

    def __mul__(self, other: Any) -> _Sparse:
        if type(other) is _Sparse:
            return _Sparse(every_pair(operator.add, self, other))
        return _Sparse({x: weight * other for x, weight in self.items() if other})

    def __iadd__(self, other: _Sparse) -> Self:
        for x, weight in other.items():
            self[x] = self.get(x, 0) + weight
        return self

    def __isub__(self, other: _Sparse) -> Self:
        return self.__iadd__(other * -1)

    def left_shift(self, power: Any) -> _Sparse:
        return self * _Sparse({power: 1})


def _with_tails(parts: Sequence[PoolPart], keep: int, side: int, ring: Ring) -> MassFunction:
    """Put every gap at its low end, and then at its high end. Where both agree, all is certain."""
    endless = [part for part in parts if part.kind == DICE and part.source._gaps]
    gaps = [gap for part in endless for gap in part.source._gaps]
    faces = [x for part in parts for x in part.faces() if type(x) is not Gap]
    known = _values([*faces, *(x for gap in gaps for x in (gap.low, gap.high) if x is not None)])
    finite = [x for x in known if abs(x) != math.inf] or [0]

    def at(end: str, far: Any) -> Pieces:
        def place(x: Any) -> Any:
            return x if type(x) is not Gap else far if getattr(x, end) is None else getattr(x, end)

        return _kept([rekeyed(part, place) for part in parts], keep, side, ring)

    def bound(end: str, towards: int, found: Any) -> Any:
        """Return `None` if a die that has no bound on that side can be kept."""
        free = [p.size for p in endless if any(getattr(g, end) is None for g in p.source._gaps)]
        spare = 0 if towards == side else sum(part.size for part in parts) - keep
        return None if sum(free) > spare else found

    low, high = at("low", min(finite) - 1), at("high", max(finite) + 1)
    found = dict(low)
    if unsure := [x for x in low.keys() | high.keys() if low.get(x, 0) - high.get(x, 0)]:
        least, most = bound("low", -1, min(unsure)), bound("high", 1, max(unsure))
        found[gaps[0]._replace(low=least, high=most, closed=True, ends=True)] = 0

    def moments() -> tuple[Any, Any] | None:
        """With one endless die that is sure to be kept in its tail, those follow from its own."""
        one, others = endless[0].source, [part for part in parts if part is not endless[0]]
        ends = [gap.low if side > 0 else gap.high for gap in gaps]
        rivals = _values(x for part in others for x in part.faces() if type(x) is not Gap)
        if sum(part.size for part in endless) > 1 or None in ends:
            return None
        if any(side * x > side * end for x in rivals for end in ends):
            return None
        near, cut = assembled(*ring.back(low if side > 0 else high)), clamped(one, side)
        rest = assembled(*ring.back(_kept(others, keep - 1, side, ring))).mean if keep > 1 else 0
        mean = near.mean + (beyond := one.mean - cut.mean)
        return mean, square(near) + square(one) - square(cut) + 2 * rest * beyond - mean**2

    return assembled(*ring.back(found), moments, [part.source for part in endless])
