"""Several dice, or a hand of cards: what they are made of, and their tuples if those are needed."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import combinations_with_replacement, groupby
from typing import Any, ClassVar

from symgame.distributions.convolution import MAX_OUTCOMES
from symgame.distributions.mass_function import MassFunction, refuse_tail
from symgame.distributions.outcomes import in_order
from symgame.errors import SymgameError, TooLargeError
from symgame.numbers.reading import Number

# Counting the outcomes' own sizes too stops a million dice with two faces.
_MAX_ITEMS = 20 * MAX_OUTCOMES


class Pool:
    """Groups of like `dice`, each with its count; or else `size` cards of a `deck`."""

    listed: ClassVar[int] = 0  # the tuples of all pools so far, by which caches tell their size

    def __init__(
        self,
        name: str,
        dice: Iterable[tuple[MassFunction, int]] = (),
        deck: Mapping[Any, int] | None = None,
        size: int = 0,
    ) -> None:
        groups: dict[int, tuple[MassFunction, int]] = {}
        for one, count in dice:
            groups[id(one)] = one, count + groups.get(id(one), (one, 0))[1]
        self.name, self.dice, self.deck = name, tuple(groups.values()), dict(deck or {})
        self.size = size + sum(count for _, count in self.dice)

    def faces(self) -> list[Any]:
        """Return the faces or cards that can come up, in the order that tuples have them."""
        faces = [face for one, count in self.dice if count for face in one]
        faces += [card for card, copies in self.deck.items() if copies and self.size]
        return in_order(dict.fromkeys(faces))

    def proportions(self) -> frozenset[tuple[Any, int]]:
        """Return the deck in lowest terms. On average a hand has its cards in those proportions."""
        common = math.gcd(*self.deck.values())
        return frozenset((card, n // common) for card, n in self.deck.items() if n and self.size)

    def equals(self, other: Pool) -> bool:
        """Tell whether two pools give the same tuples, listing them only as a last resort."""
        if self.deck and other.deck and self.proportions() != other.proportions():
            return False
        mine, theirs = (
            sum((Counter({one: count}) for one, count in pool.dice), Counter[Any]())
            for pool in (self, other)
        )
        if mine and theirs and mine != theirs:
            return False
        if (mine, self.deck, self.faces()) == (theirs, other.deck, other.faces()):
            return self.size == other.size
        try:
            return self.tuples()._equals(other.tuples())
        except TooLargeError:
            return False

    def tuples(self) -> MassFunction:
        """List every outcome."""
        for one, _ in self.dice if self.size else ():
            refuse_tail(one, f"Listing {self.name}", "highest and lowest take such a pool. ")
        made = (
            self._hands() if self.deck else self._like() if len(self.dice) == 1 else self._mixed()
        )
        Pool.listed += len(made)
        return made

    def _check(self, outcomes: int) -> None:
        check_listing(outcomes, self.size, self.name, _too_many)

    def _like(self) -> MassFunction:
        ((one, count),) = self.dice
        self._check(_multisets(len(one), count))
        weights = one._weights

        def weight(outcome: tuple[Any, ...]) -> Any:
            ways: Number = 1
            left = count
            for face, run in groupby(outcome):
                times = len(list(run))
                ways *= math.comb(left, times) * weights[face] ** times
                left -= times
            return ways

        outcomes = combinations_with_replacement(in_order(one), count)
        return MassFunction._of(((x, weight(x)) for x in outcomes), one._total**count)

    def _mixed(self) -> MassFunction:
        singles = [one for one, count in self.dice for _ in range(count)]
        key = sorter(face for one, _ in self.dice for face in one)
        # Any k dice that share f faces give at least the outcomes of dice(k, f).
        shared: set[Any] | None = None
        for count, one in enumerate(sorted(singles, key=len, reverse=True), 1):
            shared = set(one) if shared is None else shared & set(one)
            self._check(_multisets(len(shared), count) if shared else 0)
        weights: dict[tuple[Any, ...], Any] = {(): 1}
        for one in singles:
            before, weights = weights, {}
            for outcome, ways in before.items():
                for face, weight in one._weights.items():
                    grown = tuple(sorted((*outcome, face), key=key))
                    weights[grown] = weights.get(grown, 0) + ways * weight
                self._check(len(weights))
        total = math.prod(one._total for one in singles)
        return MassFunction._of(((x, weights[x]) for x in sorted_tuples(weights, key)), total)

    def _hands(self) -> MassFunction:
        deck, size, left = self.deck, self.size, sum(self.deck.values())
        self._check(_count_hands(list(deck.values()), size))
        total = math.comb(left, size)
        done: dict[tuple[Any, ...], int] = {} if size else {(): 1}
        hands: list[tuple[tuple[Any, ...], int]] = [((), 1)] if size else []
        for item in in_order(deck):
            copies = deck[item]
            left -= copies
            before, hands = hands, []
            for hand, ways in before:
                missing = size - len(hand)
                for taken in range(max(0, missing - left), min(copies, missing) + 1):
                    grown = hand + (item,) * taken, ways * math.comb(copies, taken)
                    if taken == missing:
                        done[grown[0]] = grown[1]
                    else:
                        hands.append(grown)
        return MassFunction._of(((x, done[x]) for x in sorted_tuples(done, sorter(deck))), total)


def _too_many(problem: str) -> TooLargeError:
    return TooLargeError(
        problem,
        "highest(pool, keep=3), lowest and tally(step, start, pool) need no list, nor does "
        "n @ die(6). Or roll fewer at a time, and keep only what matters with map.",
    )


def check_listing(outcomes: int, length: int, call: str, error: Callable[[str], Exception]) -> None:
    """Refuse to list so many tuples of this length."""
    if outcomes > MAX_OUTCOMES:
        raise error(f"{call} has more than {MAX_OUTCOMES:,} outcomes.")
    if outcomes * length > _MAX_ITEMS:
        raise error(f"The outcomes of {call} hold more than {_MAX_ITEMS:,} numbers.")


def _multisets(kinds: int, size: int) -> int:
    """Return how many multisets there are, or some number past the limit."""
    return math.comb(kinds + size - 1, min(size, kinds - 1, 30))


def _count_hands(counts: list[int], size: int) -> int:
    """Return how many distinct hands a deck gives, or some number past the limit."""
    size = min(size, sum(counts) - size)
    if size > MAX_OUTCOMES:
        return size
    ways = [1] + [0] * size
    for copies in counts:
        window, before = 0, ways[:]
        for held in range(size + 1):
            window += before[held] - (before[held - copies - 1] if held > copies else 0)
            ways[held] = window
        if max(ways) > MAX_OUTCOMES:  # counts only rise towards half the deck
            return max(ways)
    return ways[size]


def sorter(items: Iterable[Any]) -> Callable[[Any], Any] | None:
    """Return the key that keeps items in their given order, or `None` if they can be sorted."""
    ranks = {item: rank for rank, item in enumerate(dict.fromkeys(items))}
    try:
        sorted(ranks)
    except (TypeError, SymgameError):
        return ranks.__getitem__
    return None


def sorted_tuples(tuples: Iterable[Any], key: Callable[[Any], Any] | None) -> list[Any]:
    """Return tuples in order, with the key that `sorter` gave for their items."""
    return sorted(tuples, key=None if key is None else lambda items: [*map(key, items)])
