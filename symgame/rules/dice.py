"""Dice, cards and coins, as distributions to roll."""

from __future__ import annotations

import functools
import marshal
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, EnumMeta
from fractions import Fraction
from itertools import product
from typing import Any, TypeVar

from symgame.distributions.distribution import Distribution, adopted
from symgame.distributions.keeping import best
from symgame.distributions.outcomes import in_order, read_outcome, read_weight
from symgame.distributions.pools import Pool, check_listing, sorted_tuples, sorter
from symgame.distributions.tallying import tallied
from symgame.errors import RulesError
from symgame.numbers.counts import read_whole
from symgame.numbers.frozen import FrozenList
from symgame.numbers.lookalikes import refuse_lookalikes
from symgame.numbers.reading import show
from symgame.rules.comparing import release
from symgame.rules.offers import coin, equally, listed, sorted_set, too_many
from symgame.rules.slips import check_text
from symgame.runtime.frames import current

Maker = TypeVar("Maker", bound=Callable[..., Any])

_PLAIN = frozenset([int, str, bool])
_SCALARS = frozenset([int, str, range, Fraction, float])
# Urns and decks, whose outcomes and whole weights need no reading, and the room for their keys.
_URNS: dict[bytes, Distribution] = {}
_URN_BYTES = 1_000_000


def key_of(value: Any) -> Any:
    """Return a key that tells apart all that rules can: `True` from `1`, and any order."""
    kind = type(value)
    if kind is int or kind is str:
        return value
    if kind is tuple:  # which is its own key, if it holds only integers and tuples of them
        for item in value:
            for part in item if type(item) is tuple else (item,):
                if type(part) is not int:
                    return kind, *map(key_of, value)
        return value
    if isinstance(value, dict):
        return kind, getattr(value, "default_factory", None), key_of((*value, *value.values()))
    if isinstance(value, Distribution):
        if made := value._pool:
            return Pool, made.size, key_of(made.dice), key_of(made.deck)
        return Distribution, value._total, key_of(value._weights), value._gaps and value
    if kind is list or isinstance(value, tuple | frozenset | FrozenList):
        return kind, *map(key_of, value)
    if isinstance(value, Iterable) and not isinstance(value, range | Enum | EnumMeta):
        raise TypeError("it may give other items next time")
    return kind, value


def _remembered(make: Maker) -> Maker:
    """Cache a maker: replay calls it again on every path."""
    made: dict[Any, Any] = {}
    weight = 0  # of what is held, less the tuples that pools had listed when it was last empty

    @functools.wraps(make)
    def remembering(*arguments: Any, **named: Any) -> Any:
        nonlocal weight
        key: Any = arguments
        try:
            for argument in arguments:
                if type(argument) in _SCALARS:
                    continue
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
            if weight + Pool.listed > 1_000_000:
                made.clear()
                weight = -Pool.listed
            made[key] = result
            lazy = getattr(result, "_pool", None)
            weight += 10 + len(lazy.deck or lazy.dice if lazy else result)
        return result

    return remembering  # type: ignore[return-value]


def _as_given(items: Any) -> Any:
    """Return faces or cards in an order that is the same in every run."""
    return sorted_set(items) if isinstance(items, set | frozenset) else items


@_remembered
def die(faces: Any) -> Distribution:
    """Return one face of a die; `faces` is a count or a list of values.

    >>> die(3)
    Distribution({1: 1/3, 2: 1/3, 3: 1/3})
    >>> die([0, 0, 5])
    Distribution({0: 2/3, 5: 1/3})
    """
    if isinstance(faces := adopted(faces), Distribution):
        return faces if faces._pool or faces._gaps else faces._flattened()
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
    given = "..." if isinstance(faces, Distribution) else show(faces, 40)
    return Distribution._pooled(Pool(f"dice({show(count)}, {given})", [(one, count)]))


@_remembered
def pool(*dice: Any) -> Distribution:
    """Return unlike dice, as ascending tuples; each is a `die`, or what `die` takes.

    >>> pool(die(2), die([2, 5]))
    Distribution({(1, 2): 1/4, (1, 5): 1/4, (2, 2): 1/4, (2, 5): 1/4})
    """
    made = Pool(f"A pool of {len(dice)} dice", [(die(_as_given(one)), 1) for one in dice])
    refuse_lookalikes([face for one, _ in made.dice for face in one])
    return Distribution._pooled(made)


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
    return Distribution._pooled(Pool(f"A draw of {size} from {left}", deck=deck, size=size))


def highest(*things: Any, keep: int = 1) -> Distribution:
    """Return the sum of the `keep` highest among some numbers, dice, pools and draws.

    >>> highest(die(20), die(20)).mean, highest(dice(4), keep=3)[18]
    (553/40, 7/432)
    """
    return best(things, keep, 1)


def lowest(*things: Any, keep: int = 1) -> Distribution:
    """Return the sum of the `keep` lowest among some numbers, dice, pools and draws.

    >>> lowest(die(2).explode(), 4)
    Distribution({1: 1/2, 3: 1/4, 4: 1/4})
    """
    return best(things, keep, -1)


def tally(
    step: Callable[..., Any], start: Any, *pools: Any, descending: bool = False
) -> Distribution:
    """Return the distribution of a score of some pools, without listing their rolls.

    For each face in order, `state = step(state, face, *counts)`, with one count for each pool, even
    if all are 0. The result is the last state. The fewer states there are, the quicker it is.

    >>> tally(lambda most, face, count: max(most, count), 0, dice(3))
    Distribution({1: 5/9, 2: 5/12, 3: 1/36})
    """
    return tallied(step, start, pools, bool(descending))


@_remembered
def binomial(n: int, p: Any = Fraction(1, 2)) -> Distribution:
    """Return the number of successes in `n` tries, each with probability `p`.

    >>> binomial(2, 1 / 3)
    Distribution({0: 4/9, 1: 4/9, 2: 1/9})
    """
    tries, one = read_whole(n, "The number of tries"), coin(p)
    check_listing(tries + 1, tries // 20, f"binomial({show(tries)})", too_many)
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


def weighted(weights: Mapping[Any, Any]) -> Distribution:
    """Return outcomes with chances in proportion to their weights.

    >>> weighted({"hit": 3, "miss": 1})
    Distribution({'hit': 3/4, 'miss': 1/4})
    """
    if type(weights) is not dict:
        return _weighted(weights)
    try:
        key = marshal.dumps(weights, 2)  # the quickest key that tells types and orders apart
    except ValueError:
        return _weighted(weights)
    if (urn := _URNS.get(key)) is None:
        counts = weights.values()
        is_read = {*map(type, counts)} == {int} and _PLAIN.issuperset(map(type, weights))
        if not (is_read and min(counts) >= 0 and any(counts)):
            return _weighted(weights)
        if len(_URNS) * len(key) > _URN_BYTES:
            _URNS.clear()
        urn = _URNS[key] = Distribution._counted({x: n for x, n in weights.items() if n})
    return urn


@_remembered
def _weighted(weights: Mapping[Any, Any]) -> Distribution:
    if (foreign := adopted(weights)) is not weights:
        return foreign  # type: ignore[no-any-return]
    if not isinstance(weights, Mapping):
        raise RulesError(f"weighted takes {{outcome: weight}}, not {show(weights)}.")
    pairs = [(read_outcome(x), read_weight(weight, "weight")) for x, weight in weights.items()]
    total = sum(weight for _, weight in pairs)
    if total == 0:
        raise RulesError(f"The weights {show(weights)} sum to 0.", "Give some outcome a weight.")
    if type(total) is int:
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
    check_listing(size, len(combination) // 2, f"subsets({show(combination, 40)})", too_many)
    runs = [[(item,) * taken for taken in range(copies + 1)] for item, copies in counts.items()]
    found = (sum(parts, ()) for parts in product(*runs))
    return sorted(sorted_tuples(found, sorter(counts)), key=len)
