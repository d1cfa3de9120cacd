"""Rolling a die again on some faces: in place of the last roll, or on top of it."""

from __future__ import annotations

import heapq
import math
import operator
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from symgame.distributions.arithmetic import (
    Pieces,
    assembled,
    exactly,
    numbers_of,
    pieces_of,
    read_moments,
    spelling,
    square,
)
from symgame.distributions.convolution import check_size, every_pair
from symgame.distributions.foreign import icepool_classes
from symgame.distributions.gaps import Gap
from symgame.distributions.mass_function import MassFunction, refuse_tail
from symgame.distributions.outcomes import in_order, read_outcome
from symgame.errors import RulesError, SymbolicError, TooLargeError
from symgame.numbers.counts import read_whole
from symgame.numbers.fields import as_elements
from symgame.numbers.reading import (
    Noise,
    Number,
    as_number,
    is_infinite,
    is_symbolic,
    show,
    to_mpq,
    to_sympy,
)

NEGLIGIBLE = to_mpq(Fraction(1, 10**15))
_MAX_WORK = 3 * 10**9  # bits of all the products of chances
_SHORTER = "Give explode a smaller up_to, or fewer times."


def picked(one: MassFunction, faces: Any, caller: str) -> frozenset[Any]:
    """Return the outcomes that a collection holds, or that pass a test."""
    is_single = isinstance(faces, MassFunction | str) or icepool_classes(type(faces))
    if is_single or not (callable(faces) or isinstance(faces, Iterable)):
        raise RulesError(
            f"{caller} takes a collection of faces or a test, not {show(faces, 80)}.",
            f"Write {caller}([5, 6]) or {caller}(lambda face: face >= 5).",
        )
    if not isinstance(faces, Iterable):
        refuse_tail(one, f"{caller} with a test")
        return frozenset(filter(faces, one))
    if type(faces) is range and not one._gaps and {*map(type, one)} == {int}:
        return frozenset(face for face in one if face in faces)
    faces = [*map(read_outcome, faces)]
    if {*map(type, one)} == {tuple} and not all(isinstance(face, tuple) for face in faces):
        raise RulesError(
            f"The outcomes here are tuples, so {caller} would find none of {show(faces, 80)}.",
            f"To {caller} each die, write dice(4, die(6).{caller}([1])).",
        )
    return frozenset(one._weights.keys() & map(one._key, faces))


def read_times(times: Any) -> int | None:
    """Return how often a die may be rolled again; `None` is no limit."""
    return None if times is None or times == math.inf else read_whole(times, "times")


class _Chances:
    """The chances of a die's pieces as elements of a field; floats are taken as they are."""

    def __init__(self, one: MassFunction) -> None:
        shares = {x: exactly(one._share(weight)) for x, weight in pieces_of(one).items()}
        element, self._back = as_elements(shares.values(), divides=True)
        self.zero, self.one, self._is_float = element[0], element[1], one._is_float
        total = sum(element[share] for share in shares.values()) if self._is_float else self.one
        self.of = {x: element[share] / total for x, share in shares.items()}
        self.is_numeric = not any(map(is_symbolic, shares.values()))

    def back(self, chance: Any) -> Number:
        return Noise(self._back(chance)) if self._is_float else self._back(chance)


def rerolled(one: MassFunction, again: frozenset[Any], times: int | None) -> MassFunction:
    """Return a die that is rolled `again` on some faces, at most so many `times`."""
    if not again or (len(again) == len(one) and not one._gaps):
        if again and times is None:
            raise RulesError("Every face is rerolled, so it never stops.", "Leave some face out.")
        return one
    check_size(len(one) * 1000, (times or 0) * one._total.bit_length())
    chances = _Chances(one)
    miss = sum(chances.of[face] for face in again)
    last = chances.zero if times is None else miss**times  # that the last roll is reached
    rolls = (chances.one - last * miss) / (chances.one - miss)
    found = [(x, chances.back(p * (last if x in again else rolls))) for x, p in chances.of.items()]

    def moments() -> tuple[Any, Any]:
        times, less = to_sympy(chances.back(rolls)), to_sympy(chances.back(rolls - last))
        faces = [(to_sympy(as_number(face)), one[face]) for face in again]
        mean = times * one.mean - less * sum(x * p for x, p in faces)
        return mean, times * square(one) - less * sum(x * x * p for x, p in faces) - mean**2

    return assembled(found, 1, moments, [one]) if one._gaps else MassFunction._of(found)


def exploded(
    one: MassFunction, again: frozenset[Any] | None, times: int | None, up_to: Number | None
) -> MassFunction:
    """Return a die that is rolled `again` and added on some faces; `None` is the highest."""
    chances, spell = _Chances(one), spelling(one)
    faces = {exactly(x): chance for x, chance in numbers_of(chances.of).items()}
    bursts = {max(faces)} if again is None else {exactly(as_number(x)) for x in again}
    on = {x: chance for x, chance in faces.items() if x in bursts}
    stop = {x: chance for x, chance in faces.items() if x not in bursts}
    is_endless = times is None and bool(on)
    if is_endless:
        _check_endless(on, stop, up_to, chances)
        found, beyond = _endless(on, stop, up_to, chances)
    else:
        found = _bounded(on, stop, times or 0, chances)
        beyond = min((x for x in found if up_to is not None and x > up_to), default=None)
    listed = [(spell(x), chances.back(found[x])) for x in in_order(found)]
    if beyond is None:
        return MassFunction._of(listed)
    if is_endless:
        # X is one roll, and on some faces another X on top of it.
        ends = to_sympy(chances.back(sum(stop.values())))
        mean = one.mean / ends
        bonus = sum(to_sympy(x) * to_sympy(chances.back(p)) for x, p in on.items())
        moments = mean, (square(one) + 2 * bonus * mean) / ends - mean**2
    else:
        uncut = MassFunction._of(listed)
        moments, listed = (uncut.mean, uncut.variance), [x for x in listed if x[0] < spell(beyond)]
    tail = chances.back(chances.one - sum(p for x, p in found.items() if x < beyond))
    why = f"an exploding die is listed only up to {show(listed[-1][0] if up_to is None else up_to)}"
    gap = Gap(tail, why, "Give explode a larger up_to.", spell(beyond))
    made = MassFunction._of(listed, 1, [gap], lambda: read_moments(lambda: moments))
    made._settle()
    return made


def _check_endless(on: Pieces, stop: Pieces, up_to: Number | None, chances: _Chances) -> None:
    if not stop:
        raise RulesError(
            "This die explodes on every face, so it never stops.",
            "Leave some face out, or give explode a number of times.",
        )
    if min(on) <= 0 or any(map(is_infinite, [*on, *stop, up_to])):
        raise RulesError(
            "A die can explode without end only on faces above 0, "
            "and its faces and up_to must be finite.",
            "Give explode a number of times, as in explode([0], times=10).",
        )
    if up_to is None and not chances.is_numeric:
        raise SymbolicError(
            "With chances that are formulas, it is not known when the tail is small.",
            "Say how far to list the totals, as in explode(up_to=20).",
        )


def _bits(chance: Any, chances: _Chances) -> int:
    """Return what one more product with a chance costs."""
    bits = int(chance.denominator.bit_length()) if chances.is_numeric else 10_000
    return 2000 + bits + bits**2 // 1000  # long fractions are slow to reduce


def _endless(on: Pieces, stop: Pieces, up_to: Any, chances: _Chances) -> tuple[Pieces, Number]:
    """Return the chances of the totals up to some point, and the least total beyond it."""
    found, pending, totals, tail, work = {}, dict(stop), sorted(stop), chances.one, 0
    while tail >= NEGLIGIBLE if up_to is None else totals[0] <= up_to:
        total = heapq.heappop(totals)
        chance = found[total] = pending.pop(total)
        tail -= chance
        if (work := work + (len(on) + 3) * _bits(chance, chances)) > _MAX_WORK:
            raise TooLargeError(f"This die is too long to list beyond {show(total)}.", _SHORTER)
        for more, product in every_pair(operator.add, {total: chance}, on).items():
            if more not in pending:
                heapq.heappush(totals, more)
            pending[more] = pending.get(more, 0) + product
    return found, totals[0]


def _bounded(on: Pieces, stop: Pieces, times: int, chances: _Chances) -> Pieces:
    found: Pieces = {}
    going, work = {0: chances.one}, 0
    for left in range(times if on else 0, -1, -1):
        work += sum(_bits(chance, chances) for chance in going.values()) * (len(on) + len(stop) + 3)
        if work > _MAX_WORK:
            raise TooLargeError(f"This die cannot explode {show(times)} times.", _SHORTER)
        for total, chance in every_pair(operator.add, going, stop if left else stop | on).items():
            found[total] = found.get(total, 0) + chance
        going = every_pair(operator.add, going, on)
    return found
