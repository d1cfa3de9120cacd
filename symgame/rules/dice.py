"""Dice, cards and coins, as distributions to roll."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, EnumMeta
from fractions import Fraction
from itertools import combinations_with_replacement, groupby, product
from typing import Any, TypeVar

from symgame.distributions.distribution import Distribution, in_order, read_outcome, read_weight
from symgame.errors import RulesError, SymgameError
from symgame.numbers.counts import read_whole
from symgame.numbers.frozen import FrozenList
from symgame.numbers.lookalikes import refuse_lookalikes
from symgame.numbers.reading import show
from symgame.rules.comparing import release
from symgame.rules.slips import check_text
from symgame.rules.specs import MAX_OUTCOMES, coin, equally, listed, sorted_set, too_many
from symgame.runtime.frames import current

Maker = TypeVar("Maker", bound=Callable[..., Any])

# Counting the outcomes' own sizes too stops a million dice with two faces.
_MAX_ITEMS = 20 * MAX_OUTCOMES


_SCALARS = frozenset([int, str, range, Fraction, float])


def key_of(value: Any) -> Any:
    """Return a key that tells apart all that rules can: `True` from `1`, and any order."""
    kind = type(value)
    if kind is int or kind is str:
        return value
    if kind is tuple or kind is list:
        return (kind, *value) if {*map(type, value)} <= {int} else (kind, *map(key_of, value))
    if isinstance(value, dict):
        return kind, getattr(value, "default_factory", None), *map(key_of, value.items())
    if isinstance(value, Distribution):
        return Distribution, key_of(value._chances())
    if isinstance(value, tuple | frozenset | FrozenList):
        return kind, *map(key_of, value)
    if isinstance(value, Iterable) and not isinstance(value, range | Enum | EnumMeta):
        raise TypeError("it may give other items next time")
    return kind, value


def _remembered(make: Maker) -> Maker:
    """Cache a maker: replay calls it again on every path."""
    made: dict[Any, Any] = {}
    weight = 0

    @functools.wraps(make)
    def remembering(*arguments: Any, **named: Any) -> Any:
        nonlocal weight
        key: Any = arguments
        try:
            for argument in arguments:
                if type(argument) not in _SCALARS:
                    if (frame := current.get()).hashed:
                        release(frame, arguments)
                    key = key_of(arguments)
                    break
            if named:
                key = key, key_of(named)
            return made[key]
        except TypeError:
            key = None
        except KeyError:
            pass
        result = make(*arguments, **named)
        if key is not None:
            if weight > 1_000_000:
                made.clear()
                weight = 0
            made[key] = result
            weight += len(result) + 10
        return result

    return remembering  # type: ignore[return-value]


def _check_size(outcomes: int, length: int, call: str) -> None:
    if outcomes > MAX_OUTCOMES:
        raise too_many(f"{call} has more than {MAX_OUTCOMES:,} outcomes.")
    if outcomes * length > _MAX_ITEMS:
        raise too_many(f"The outcomes of {call} hold more than {_MAX_ITEMS:,} numbers.")


def _multisets(kinds: int, size: int) -> int:
    """Return how many multisets there are, or some number past the limit."""
    return math.comb(kinds + size - 1, min(size, kinds - 1, 30))


def _as_given(items: Any) -> Any:
    """Return faces or cards in an order that is the same in every run."""
    return sorted_set(items) if isinstance(items, set | frozenset) else items


def _sorter(items: Iterable[Any]) -> Callable[[Any], Any] | None:
    """Return the key that keeps items in their given order, or `None` if they can be sorted."""
    ranks = {item: rank for rank, item in enumerate(dict.fromkeys(items))}
    try:
        sorted(ranks)
    except (TypeError, SymgameError):
        return ranks.__getitem__
    return None


def _sorted_tuples(tuples: Iterable[Any], key: Callable[[Any], Any] | None) -> list[Any]:
    return sorted(tuples, key=None if key is None else lambda items: [*map(key, items)])


@_remembered
def die(faces: Any) -> Distribution:
    """Return one face of a die; `faces` is a count or a list of values.

    >>> die(3)
    Distribution({1: 1/3, 2: 1/3, 3: 1/3})
    >>> die([0, 0, 5])
    Distribution({0: 2/3, 5: 1/3})
    """
    if isinstance(faces, Distribution):
        faces._chances()  # refuses one with a tail
        return faces._flattened()
    if isinstance(faces, Mapping):
        return weighted(faces)
    if not isinstance(faces, Iterable) and not hasattr(faces, "rvs"):
        faces = range(1, read_whole(faces, "The number of faces", least=1) + 1)
    return equally(listed(faces, "die", "faces", "die(6)"))._flattened()


@_remembered
def dice(n: int, faces: Any = 6) -> Distribution:
    """Return `n` like dice, as ascending tuples.

    >>> dice(2, faces=2)
    Distribution({(1, 1): 1/4, (1, 2): 1/2, (2, 2): 1/4})
    """
    count, one = read_whole(n, "The number of dice"), die(_as_given(faces))
    _check_size(_multisets(len(one), count), count, f"dice({show(count)}, {show(faces, 40)})")

    def weight(outcome: tuple[Any, ...]) -> Any:
        ways, left = 1, count
        for face, run in groupby(outcome):
            times = len(list(run))
            ways *= math.comb(left, times) * one._weights[face] ** times
            left -= times
        return ways

    outcomes = combinations_with_replacement(in_order(one), count)
    return Distribution._of(((x, weight(x)) for x in outcomes), one._total**count)


@_remembered
def pool(*dice: Any) -> Distribution:
    """Return unlike dice, as ascending tuples; each is a `die`, or what `die` takes.

    >>> pool(die(2), die([2, 5]))
    Distribution({(1, 2): 1/4, (1, 5): 1/4, (2, 2): 1/4, (2, 5): 1/4})
    """
    singles = [die(_as_given(one)) for one in dice]
    faces = [face for one in singles for face in one]
    key = _sorter(faces)
    refuse_lookalikes(faces)
    call = f"A pool of {len(singles)} dice"
    # Any k dice that share f faces give at least the outcomes of dice(k, f).
    shared: set[Any] | None = None
    for count, one in enumerate(sorted(singles, key=len, reverse=True), 1):
        shared = set(one) if shared is None else shared & set(one)
        _check_size(_multisets(len(shared), count) if shared else 0, len(singles), call)
    weights: dict[tuple[Any, ...], Any] = {(): 1}
    for one in singles:
        before, weights = weights, {}
        for outcome, ways in before.items():
            for face, weight in one._weights.items():
                grown = tuple(sorted((*outcome, face), key=key))
                weights[grown] = weights.get(grown, 0) + ways * weight
            _check_size(len(weights), len(singles), call)
    total = math.prod(one._total for one in singles)
    return Distribution._of(((x, weights[x]) for x in _sorted_tuples(weights, key)), total)


@_remembered
def draw(items: Any, n: int) -> Distribution:
    """Return `n` items drawn without replacement from a list or `{item: count}`, ascending.

    >>> draw({"black": 2, "red": 1}, 2)
    Distribution({('black', 'black'): 1/3, ('black', 'red'): 2/3})
    """
    if not isinstance(items, Iterable):
        raise RulesError(f"draw takes a list of items or {{item: count}}, not {show(items)}.")
    if isinstance(items, str):
        check_text(items, "draw")
    items = _as_given(items)
    counts = list(items.items()) if isinstance(items, Mapping) else [(x, 1) for x in items]
    refuse_lookalikes([item for item, _ in counts])
    deck: Counter[Any] = Counter()
    for item, copies in counts:
        deck[read_outcome(item)] += read_whole(copies, f"The count of {show(item)}")
    size, left = read_whole(n, "The number to draw"), deck.total()
    if size > left:
        raise RulesError(f"{size} items cannot be drawn from {left}.", "Draw at most what is left.")
    _check_size(_hands(list(deck.values()), size), size, f"A draw of {size} from {left}")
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
    return Distribution._of(((x, done[x]) for x in _sorted_tuples(done, _sorter(deck))), total)


def _hands(counts: list[int], size: int) -> int:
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


@_remembered
def binomial(n: int, p: Any = Fraction(1, 2)) -> Distribution:
    """Return the number of successes in `n` tries, each with probability `p`.

    >>> binomial(2, 1 / 3)
    Distribution({0: 4/9, 1: 4/9, 2: 1/9})
    """
    tries, one = read_whole(n, "The number of tries"), coin(p)
    _check_size(tries + 1, tries // 20, f"binomial({show(tries)})")
    hit, miss = one._weights.get(True, 0), one._weights.get(False, 0)
    if one._is_float:  # exact powers neither overflow nor vanish
        hit, miss = Fraction(hit), 1 - Fraction(hit)
    weights, ways = [], 1
    for k in range(tries + 1):
        weight = ways * hit**k * miss ** (tries - k)
        if one._is_float:
            weight = float(weight)
        weights.append((k, weight))
        ways = ways * (tries - k) // (k + 1)
    return Distribution._of(weights, one._total**tries)


@_remembered
def weighted(weights: Mapping[Any, Any]) -> Distribution:
    """Return outcomes with chances in proportion to their weights.

    >>> weighted({"hit": 3, "miss": 1})
    Distribution({'hit': 3/4, 'miss': 1/4})
    """
    if not isinstance(weights, Mapping):
        raise RulesError(f"weighted takes {{outcome: weight}}, not {show(weights)}.")
    pairs = [(read_outcome(x), read_weight(weight, "weight")) for x, weight in weights.items()]
    total = sum(weight for _, weight in pairs)
    if total == 0:
        raise RulesError(f"The weights {show(weights)} sum to 0.", "Give some outcome a weight.")
    if all(type(weight) is int for _, weight in pairs):
        return Distribution._of(pairs, total)._flattened()
    return Distribution._of((x, Fraction(1) * weight / total) for x, weight in pairs)._flattened()


def subsets(combination: Iterable[Any]) -> list[tuple[Any, ...]]:
    """Return the distinct sub-multisets of a combination, by size and then in order.

    >>> subsets((1, 1, 2))
    [(), (1,), (2,), (1, 1), (1, 2), (1, 1, 2)]
    """
    if type(combination) is not tuple:
        if not isinstance(combination, Iterable):
            raise RulesError(f"subsets takes a tuple of dice or cards, not {show(combination)}.")
        combination = tuple(_as_given(combination))
    return list(_subsets(combination))


@_remembered
def _subsets(combination: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    refuse_lookalikes(combination)
    counts = Counter(in_order(map(read_outcome, combination)))
    size = math.prod(copies + 1 for copies in counts.values())
    _check_size(size, len(combination) // 2, f"subsets({show(combination, 40)})")
    runs = [[(item,) * taken for taken in range(copies + 1)] for item, copies in counts.items()]
    found = (sum(parts, ()) for parts in product(*runs))
    return sorted(_sorted_tuples(found, _sorter(counts)), key=len)
