"""What `highest` and `tally` start from: ranked faces, with weights that can be subtracted."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from enum import Enum
from fractions import Fraction
from itertools import chain, pairwise
from typing import Any, NamedTuple

from symgame.distributions.arithmetic import Pieces, pieces_of
from symgame.distributions.distribution import Distribution, adopted
from symgame.distributions.mass_function import MassFunction
from symgame.errors import RulesError, SymgameError
from symgame.numbers.fields import as_elements
from symgame.numbers.lookalikes import loosely, refuse_lookalikes
from symgame.numbers.reading import Noise, as_number, canonical, is_symbolic, require_exact, show

DICE, DECK, HANDS = "dice", "deck", "hands"


class PoolPart(NamedTuple):
    """`size` like dice, `size` cards of a deck, or one of some listed hands of `size` or more."""

    kind: str
    weights: dict[Any, Any]  # of a deck, whole counts; else numbers, or elements of a `Ring`
    size: int
    source: MassFunction

    def faces(self) -> Iterable[Any]:
        """Return the faces, some perhaps more than once."""
        return chain.from_iterable(self.weights) if self.kind == HANDS else self.weights


def parts_in(thing: Any, caller: str) -> list[PoolPart]:
    """Return the parts of a number, a die or a pool."""
    thing = adopted(thing)
    if not isinstance(thing, Distribution):
        if as_number(thing) is None:
            raise RulesError(
                f"{caller} takes numbers, dice and pools, not {show(thing)}.",
                "Make them with die, dice, pool or draw.",
            )
        thing = Distribution._of([(canonical(thing), 1)])
    if pool := thing._pool:
        dice = [PoolPart(DICE, pieces_of(one), count, one) for one, count in pool.dice]
        return [PoolPart(DECK, pool.deck, pool.size, thing)] if pool.deck else dice
    if not thing._gaps and {*map(type, thing)} == {tuple}:
        return [PoolPart(HANDS, thing._weights, min(map(len, thing)), thing)]
    return [PoolPart(DICE, pieces_of(thing), 1, thing)]


def in_rank(parts: Iterable[PoolPart], descending: bool, as_listed: bool = False) -> list[Any]:
    """Return the distinct faces in order. Enums and records may stay `as_listed`."""
    given = [face for part in parts for face in part.faces()]
    if {*map(type, given)} <= {int}:
        return sorted({*given}, reverse=descending)
    refuse_lookalikes(given)
    faces = list({loosely(face): face for face in given}.values())
    try:
        ordered = sorted(faces)
        if all(a < b for a, b in pairwise(ordered)):  # sets sort without being ordered
            return ordered[::-1] if descending else ordered
    except (TypeError, SymgameError):
        if as_listed and all(map(_is_named, faces)):
            return faces[::-1] if descending else faces
    raise RulesError(
        f"The faces {show(tuple(faces), 80)} cannot be put in order.",
        "Use numbers for faces, or turn them into numbers with map.",
    )


def _is_named(face: Any) -> bool:
    is_record = isinstance(face, tuple) and any(map(_is_named, face))
    return is_record or isinstance(face, Enum) or is_dataclass(face)


def ranked(parts: Iterable[PoolPart], faces: Sequence[Any]) -> list[PoolPart]:
    """Return parts with each face replaced by its place among `faces`."""
    ranks = {loosely(face): rank for rank, face in enumerate(faces)}

    def rank(face: Any) -> int:
        return ranks[face if type(face) is int else loosely(face)]

    def hand(faces: Any) -> tuple[int, ...]:
        return tuple(sorted(map(rank, faces)))

    return [rekeyed(part, hand if part.kind == HANDS else rank) for part in parts]


def rekeyed(part: PoolPart, key: Callable[[Any], Any]) -> PoolPart:
    """Return a part with other faces; the weights of those that become equal are added."""
    weights: Pieces = {}
    for face, weight in part.weights.items():
        new = key(face)
        weights[new] = weights[new] + weight if new in weights else weight
    return PoolPart(part.kind, weights, part.size, part.source)


class Ring:
    """Makes weights whole numbers or polynomials, in which no difference is rounded."""

    def __init__(self, parts: Iterable[PoolPart]) -> None:
        weights = [weight for part in parts for weight in part.weights.values()]
        self._kinds = {*map(type, weights)}
        self.is_whole = self._kinds <= {int} or not any(map(is_symbolic, weights))
        if not self.is_whole:
            self._element, self._back = as_elements(map(require_exact, weights), divides=False)

    def into(self, part: PoolPart) -> PoolPart:
        """Return a part with weights in the same proportions."""
        if self._kinds <= {int} or part.kind == DECK:
            return part
        if not self.is_whole:
            return part._replace(weights={x: self._element[w] for x, w in part.weights.items()})
        exact = {x: Fraction(weight) for x, weight in part.weights.items()}
        scale = math.lcm(*(weight.denominator for weight in exact.values()))
        return part._replace(weights={x: int(weight * scale) for x, weight in exact.items()})

    def back(self, weights: Mapping[Any, Any]) -> tuple[Iterable[tuple[Any, Any]], int]:
        """Return the weights of a whole result as a distribution holds them, and their total."""
        total = sum(weights.values())
        if not self.is_whole:
            one = self._element[1]
            found = {x: self._back(one * weight) for x, weight in weights.items()}
            if type(total := self._back(one * total)) is int:
                return found.items(), total
            return ((x, weight / total) for x, weight in found.items()), 1
        if any(issubclass(kind, float) for kind in self._kinds):
            return ((x, Noise(weight / total)) for x, weight in weights.items()), 1
        return weights.items(), total


def bits_in(parts: Iterable[PoolPart]) -> int:
    """Return about how long the weights of a result are."""
    totals = ((part, sum(part.weights.values())) for part in parts)
    return sum(
        (1 if part.kind == HANDS else part.size) * (x.bit_length() if type(x) is int else 1000)
        for part, x in totals
    )
