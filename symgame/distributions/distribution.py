"""`Distribution`: a mass function with the operations that make one from others."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from enum import Enum
from functools import cached_property
from itertools import chain, islice
from typing import Any, NoReturn

from symgame.distributions.arithmetic import absolute, certain, combined, copies, mixed, numbers_of
from symgame.distributions.convolution import COMPARISONS, Operation, divide
from symgame.distributions.foreign import icepool_classes, read_icepool
from symgame.distributions.gaps import WITHOUT_TAIL, Gap
from symgame.distributions.mass_function import MassFunction, refuse_tail
from symgame.distributions.outcomes import check_sum, comparing, in_order, read_outcome, read_weight
from symgame.distributions.pools import Pool
from symgame.distributions.rerolling import exploded, picked, read_times, rerolled
from symgame.errors import OperationError, RulesError, SymgameError
from symgame.numbers.counts import read_whole
from symgame.numbers.lookalikes import loosely
from symgame.numbers.reading import Number, as_number, canonical, read_number, show
from symgame.runtime.frames import current, refuse, users_frame
from symgame.runtime.viewable import Viewable
from symgame.tables.table import Table

_MAX_WORDS = 2_000_000
# Rules are replayed often, and these are known never to change their answers.
_PURE = (sum, max, min, len, abs, any, all)


class _Results:
    """Replay runs `die(6) + die(8)` again on every path, and gets the same object each time."""

    def __init__(self) -> None:
        self.known: dict[Hashable, tuple[Distribution, tuple[object, ...]]] = {}
        self._words = 0

    def get(self, key: Hashable, make: Callable[[], MassFunction], *operands: Any) -> Distribution:
        """Return a result, made once. The operands are kept too, since the key holds their `id`."""
        if known := self.known.get(key):
            return known[0]
        made = _public(make())
        held = [x for x in (made, *operands) if "_weights" in getattr(x, "__dict__", ())]
        words = 50 * len(operands) + sum(len(x) * (8 + x._total.bit_length() // 64) for x in held)
        if self._words + words > _MAX_WORDS:
            self.known, self._words = {}, 0
        self.known[key] = made, operands
        self._words += words
        return made


results = _Results()


def _binary(operation: Operation, reflected: bool = False) -> Callable[[Any, Any], Distribution]:
    """Return the method for an operator on independent operands."""

    def method(self: Distribution, other: Any) -> Distribution:
        is_int = type(other) is int
        key = operation, reflected, id(self), is_int, other if is_int else id(other)
        if known := results.known.get(key):
            return known[0]
        a, b = (other, self) if reflected else (self, other)
        return results.get(key, lambda: combined(operation, _operand(a), _operand(b)), a, b)

    return method


class Distribution(MassFunction, Viewable):
    """A mapping from outcomes to exact probabilities; an absent outcome gives 0.

    >>> from symgame import dice
    >>> total = dice(2).map(sum)
    >>> total[7], total[13], total.at_least(10), total.mean, total.quantile(1 / 4)
    (1/6, 0, 1/6, 7, 5)
    >>> Distribution({"rain": 0.25, "sun": 0.75})
    Distribution({'rain': 1/4, 'sun': 3/4})

    Arithmetic takes its operands as independent, and `n @ d` is the sum of `n` copies.

    >>> from symgame import die
    >>> die(2) - die(2), 2 @ die(6) == total
    (Distribution({-1: 1/4, 0: 1/2, 1: 1/4}), True)
    >>> die(20) + 5 >= 15
    Distribution({False: 9/20, True: 11/20})
    """

    # What `dice`, `pool` and `draw` are made of. Their tuples are listed when first needed.
    _pool: Pool | None = None
    _is_sorted = False  # whether the outcomes are such tuples, in which order means nothing

    def __init__(self, probabilities: Mapping[Any, Any]) -> None:
        if not isinstance(probabilities, Mapping):
            raise RulesError(f"{show(probabilities)} does not map outcomes to probabilities.")
        pairs = [(read_outcome(x), read_weight(p)) for x, p in probabilities.items()]
        check_sum(
            (p for _, p in pairs),
            "Correct them, or use weighted({outcome: weight}) to have them scaled.",
        )
        self._fill(pairs, 1)

    @staticmethod
    def _pooled(pool: Pool) -> Distribution:
        """Make that of a pool's sorted tuples, without listing them."""
        made = Distribution.__new__(Distribution)
        made._pool, made._is_sorted = pool, True
        return made

    @cached_property
    def _weights(self) -> dict[Any, Number]:  # type: ignore[override]
        assert self._pool is not None
        listed = self._pool.tuples()
        self._total = listed._total
        return listed._weights

    @cached_property
    def _total(self) -> int:  # type: ignore[override]
        self._weights  # noqa: B018 (listing sets it)
        return vars(self)["_total"]  # type: ignore[no-any-return]

    def __getstate__(self) -> dict[str, Any]:
        self._settle()  # `_moments` may hold a whole solved game
        # What `map` remembers is keyed by `id`, which means nothing in another process.
        return {name: value for name, value in vars(self).items() if name != "_mapped"}

    def _key(self, outcome: object) -> Any:
        key = super()._key(outcome)
        is_hand = self._is_sorted and type(key) is tuple and key not in self._weights
        if is_hand and (hand := self._hands.get(_multiset(key))):
            raise RulesError(
                f"These dice or cards come as sorted tuples, and {show(key)} is not sorted.",
                f"Look up {show(hand)}, which stands for every order. "
                "To tell dice apart, roll them one at a time in a @chance function.",
            )
        return key

    @cached_property
    def _hands(self) -> dict[frozenset[Any], Any]:
        return {_multiset(hand): hand for hand in self._weights}

    def _flattened(self) -> Distribution:
        """Return this with every outcome that is itself a distribution rolled."""
        kinds = {*map(type, self._weights)}
        if not any(issubclass(x, Distribution) or "Die" in icepool_classes(x) for x in kinds):
            return self
        dice = (_public(certain(adopted(outcome))) for outcome in self)
        inner = [one if one._pool else one._flattened() for one in dice]
        return inner[0] if len(inner) == 1 else _public(mixed(self, inner))

    def __bool__(self) -> NoReturn:
        error = OperationError(
            f"{show(self, 80)} is a distribution, so it is neither true nor false.",
            "Test one outcome of it, as in `if roll(d):`. Its chance of True is d[True]. "
            "For max and min of dice, write highest(a, b) and lowest(a, b).",
        )
        refuse(error)

    def __eq__(self, other: object) -> bool:
        is_mapping = isinstance(other, Mapping)
        if users_frame() and (current.get().interner if is_mapping else self._may_give(other)):
            error = OperationError(
                f"{show(self, 80)} is a distribution, "
                f"so == cannot compare it with {show(other, 80)}.",
                "Compare outcomes, as in roll(a) == roll(b)."
                if is_mapping
                else f"Compare one outcome of it, as in roll(d) == {show(other, 40)}. "
                f"The chance of that is d[{show(other, 40)}].",
            )
            refuse(error)
        if not isinstance(other, Mapping):
            return NotImplemented
        if isinstance(other, Distribution):
            if self._pool and other._pool:
                return self._pool.equals(other._pool)
            if self._faces != other._faces or not self._has_tail_of(other):
                return False
        return self._equals(other)

    def _has_tail_of(self, other: Distribution) -> bool:
        def facts(one: Distribution) -> object:
            one._settle()
            moments = one._whole if type(one._whole) is tuple else None
            return [(g.chance, g.low, g.high, g.closed, g.ends) for g in one._gaps], moments

        return len(self._gaps) == len(other._gaps) and facts(self) == facts(other)

    def _may_give(self, value: object) -> bool:
        """Tell whether a value looks like an outcome, and not like some library's marker."""
        return (
            isinstance(value, str | tuple | frozenset | Enum)
            or as_number(value) is not None
            or (not self._pool and type(value) in map(type, self._weights))
        )

    def __hash__(self) -> int:
        return hash(self._faces if self._pool else self._digest)

    @cached_property
    def _digest(self) -> frozenset[Any]:
        """Chances count where they can, or two d6 as keys in rules would need `==`."""
        if all(type(x) is tuple for x in self._spellings):
            return self._faces
        shares = (
            w / self._total if type(w) is int else self._result(w) for w in self._weights.values()
        )
        rounded = (None if getattr(p, "free_symbols", None) else f"{float(p):.6g}" for p in shares)
        return frozenset(zip(map(loosely, self), rounded, strict=True))

    @cached_property
    def _faces(self) -> frozenset[Any]:
        """What equal distributions share, and a pool knows without listing its tuples."""
        if self._pool:
            return frozenset([(self._pool.size,), *map(loosely, self._pool.faces())])
        if not all(type(x) is tuple for x in self._spellings):
            return frozenset(self._spellings)
        return frozenset(chain.from_iterable([(len(x),), *x] for x in self._spellings))

    def __repr__(self) -> str:
        try:
            first = islice(self._weights.items(), 20)
        except SymgameError:
            return f"<{self._pool and self._pool.name}: not listed, but for highest or tally>"
        shown = [f"{show(x)}: {show(self._result(weight), 60)}" for x, weight in first]
        more = f", ... {len(self) - len(shown):,} more" if len(self) > len(shown) else ""
        tail = "" if self.tail == 0 else f", tail={show(self.tail, 60)}"
        return f"Distribution({{{', '.join(shown)}{more}}}{tail})"

    def map(self, function: Callable[[Any], Any]) -> Distribution:
        """Return the distribution of `function(outcome)`; equal results are merged.

        A result that is itself a distribution is rolled.

        >>> from symgame import die
        >>> die(6).map(lambda face: die(6) if face == 1 else face)[6]
        7/36
        """
        for gap in (gap for gap in self._gaps if gap.ends):
            raise RulesError(
                f"What map makes of the tail is not known, so no chance is certain: {gap.why}.",
                f"Arithmetic keeps a tail. {WITHOUT_TAIL}",
            )
        if self._gaps:
            gaps = [Gap(0, gap.why, gap.advice, ends=False) for gap in self._gaps]
            listed = [adopted(read_outcome(function(x))) for x in self]
            return _public(mixed(self, [*listed, *gaps]))
        known: dict[int, Distribution] = self.__dict__.setdefault("_mapped", {})
        if id(function) in known:
            return known[id(function)]
        pairs = [(read_outcome(function(x)), weight) for x, weight in self._weights.items()]
        mapped = Distribution._of(pairs, self._total)
        mapped._check_merged([outcome for outcome, _ in pairs])
        mapped._weights = {x: mapped._weights[x] for x in in_order(mapped._weights)}
        mapped = mapped._flattened()
        if any(function is pure for pure in _PURE):
            known[id(function)] = mapped
        return mapped

    def given(self, test: Callable[[Any], Any]) -> Distribution:
        """Return the distribution conditional on `test(outcome)`.

        >>> from symgame import die
        >>> die(6).given(lambda face: face > 4)
        Distribution({5: 1/2, 6: 1/2})
        """
        if not callable(test):
            raise RulesError(
                f"given takes a function of the outcome, not {show(test)}.",
                "Write it as in die(6).given(lambda face: face > 1).",
            )
        refuse_tail(self, "given")
        kept = {outcome: weight for outcome, weight in self._weights.items() if test(outcome)}
        if not kept:
            raise RulesError(
                f"The condition cannot hold: no outcome of {show(self, 80)} passes the test.",
                "Give a test that some outcome passes.",
            )
        made = Distribution._scaled(kept)
        made._complete, made._is_sorted = self._complete, self._is_sorted
        return made

    def reroll(self, faces: Any, times: int | None = 1) -> Distribution:
        """Return this die, rolled again at most `times` on some faces; the last roll stands.

        `faces` is a collection or a test. With `times=None` there is no limit.

        >>> from symgame import die
        >>> die(3).reroll([1])
        Distribution({1: 1/9, 2: 4/9, 3: 4/9})
        """
        given = picked(self, faces, "reroll"), read_times(times)
        return results.get((rerolled, id(self), given), lambda: rerolled(self, *given), self)

    def explode(
        self, faces: Any = None, times: int | None = None, up_to: Any = None
    ) -> Distribution:
        """Return this die, rolled again and added on some faces: by default, the highest.

        It explodes at most `times`, or else without end. Totals are then listed `up_to` a limit, by
        default until the `tail` is below 1e-15. The mean and the variance count the tail too.

        >>> from symgame import die
        >>> die(2).explode(up_to=4), die(6).explode().mean
        (Distribution({1: 1/2, 3: 1/4}, tail=1/4), 21/5)
        """
        refuse_tail(self, "explode")
        again = None if faces is None else picked(self, faces, "explode")
        given = again, read_times(times), None if up_to is None else read_number(up_to, "up_to")
        if self._pool:
            raise RulesError(
                "A pool cannot explode.", "Write dice(4, die(6).explode()) for its dice."
            )
        with comparing():
            return results.get((exploded, id(self), given), lambda: exploded(self, *given), self)

    __array_ufunc__ = None  # numpy scalars leave the arithmetic to us
    __add__, __radd__ = _binary(operator.add), _binary(operator.add, reflected=True)
    __sub__, __rsub__ = _binary(operator.sub), _binary(operator.sub, reflected=True)
    __mul__, __rmul__ = _binary(operator.mul), _binary(operator.mul, reflected=True)
    __floordiv__ = _binary(operator.floordiv)
    __rfloordiv__ = _binary(operator.floordiv, reflected=True)
    __truediv__, __rtruediv__ = _binary(divide), _binary(divide, reflected=True)
    __mod__, __rmod__ = _binary(operator.mod), _binary(operator.mod, reflected=True)
    __lt__, __le__, __gt__, __ge__ = (_binary(compare) for compare in COMPARISONS)

    def __rmatmul__(self, count: Any) -> Distribution:
        is_rolled = isinstance(count, Mapping)
        count = count if is_rolled else read_whole(count, "The n of n @ d")

        def make() -> MassFunction:
            return copies(_operand(count) if is_rolled else count, _operand(self))

        key = copies, id(self), id(count) if is_rolled else (count,)
        return results.get(key, make, self, count)

    def __matmul__(self, other: Any) -> Distribution:
        if not isinstance(other, Mapping):
            raise OperationError(
                f"A distribution @ {show(other)} has no dice to add up.",
                "The count comes first, as in 3 @ die(6) or die(4) @ die(6).",
            )
        return _operand(other).__rmatmul__(self)

    def __pow__(self, other: Any) -> NoReturn:
        raise OperationError(
            f"{show(self, 80)} cannot be used with ** here.",
            "Use map, as in d.map(lambda x: x**2).",
        )

    def __abs__(self) -> Distribution:
        with comparing():
            return results.get((abs, id(self)), lambda: absolute(_operand(self)), self)

    def __neg__(self) -> Distribution:
        return 0 - self

    def table(self) -> Table:
        """Return a `Table` of the outcomes and their probabilities; `tail` is not in it."""
        return Table(("outcome", "probability"), self.items(), labels=["outcome"])


def adopted(thing: Any) -> Any:
    """Return one of icepool's random things as a `Distribution`, and anything else as it is."""
    if not icepool_classes(type(thing)):
        return thing
    found = read_icepool(thing, Distribution._scaled)
    return Distribution._pooled(found) if isinstance(found, Pool) else found


def _public(made: MassFunction) -> Distribution:
    """Return what an operation has made as users get it."""
    if isinstance(made, Distribution):
        return made
    distribution = Distribution.__new__(Distribution)
    vars(distribution).update(vars(made))
    return distribution


def _operand(thing: Any) -> Distribution:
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


def _multiset(items: tuple[Any, ...]) -> frozenset[Any]:
    return frozenset(Counter(map(loosely, items)).items())
