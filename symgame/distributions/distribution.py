"""Outcomes with their exact probabilities."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NoReturn, Self

import sympy

from symgame.distributions.convolution import COMPARISONS, divide
from symgame.distributions.operators import (
    absolute,
    binary,
    copies,
    counted_by,
    refuse_tail,
    refused,
)
from symgame.distributions.outcomes import (
    check_sum,
    comparing,
    in_order,
    read_outcome,
    read_sought,
    read_weight,
)
from symgame.errors import EndlessPlayError, OperationError, RulesError, SymbolicError, SymgameError
from symgame.numbers.lookalikes import loosely, refuse_lookalikes
from symgame.numbers.reading import (
    Noise,
    Number,
    as_number,
    canonical,
    find_floats,
    is_infinite,
    is_symbolic,
    read_number,
    read_result,
    show,
    to_sympy,
    whole,
)
from symgame.runtime.frames import current, refuse, users_frame
from symgame.runtime.viewable import Viewable
from symgame.tables.table import Table

if TYPE_CHECKING:
    from symgame.distributions.pools import Pool
    from symgame.distributions.tailed import Gap

# Rules are replayed often, and these are known never to change their answers.
_PURE = (sum, max, min, len, abs, any, all)


class Distribution(Mapping[Any, Any], Viewable):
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
    _gaps: tuple[Gap, ...] = ()
    # Where outcomes are positions, this fills the settings that a look-up leaves open.
    _complete: Callable[[Any], Any] | None = None

    def __init__(self, probabilities: Mapping[Any, Any]) -> None:
        if not isinstance(probabilities, Mapping):
            raise RulesError(f"{show(probabilities)} does not map outcomes to probabilities.")
        pairs = [(read_outcome(x), read_weight(p)) for x, p in probabilities.items()]
        check_sum(
            (p for _, p in pairs),
            "Correct them, or use weighted({outcome: weight}) to have them scaled.",
        )
        self._fill(pairs, 1)

    @cached_property
    def _weights(self) -> dict[Any, Number]:
        """Rational probabilities are whole weights over one total, so merging them is cheap."""
        assert self._pool is not None
        listed = self._pool.tuples()
        self._total = listed._total
        return listed._weights

    @cached_property
    def _total(self) -> int:
        self._weights  # noqa: B018 (listing sets it)
        return vars(self)["_total"]  # type: ignore[no-any-return]

    @classmethod
    def _of(cls, weights: Iterable[tuple[Any, Number]], total: int = 1) -> Self:
        """Make one, unchecked, from outcomes and weights that have been read. Floats stay."""
        distribution = cls.__new__(cls)
        distribution._fill(weights, total)
        return distribution

    @staticmethod
    def _counted(counts: dict[Any, Any]) -> Distribution:
        """Make one, unchecked, from whole weights above 0 of outcomes that hold no floats."""
        distribution = Distribution.__new__(Distribution)
        distribution._weights, distribution._total = counts, sum(counts.values())
        return distribution

    @staticmethod
    def _ascending(weights: Mapping[Any, Number], total: int) -> Distribution:
        return Distribution._of(((x, weights[x]) for x in in_order(weights)), total)

    @staticmethod
    def _scaled(weights: Mapping[Any, Number]) -> Distribution:
        """Make one with chances in proportion to weights that have been read."""
        total = sum(weights.values())
        if type(total) is int:
            return Distribution._of(weights.items(), total)
        total = sympy.cancel(total) if is_symbolic(total) else total
        shares = ((x, Fraction(1) * weight / total) for x, weight in weights.items())
        return Distribution._of(
            (x, read_result(sympy.cancel(p)) if is_symbolic(p) else p) for x, p in shares
        )

    def _fill(self, pairs: Iterable[tuple[Any, Number]], total: int) -> None:
        weights: dict[Any, Any] = {}
        for outcome, weight in pairs:
            if weight != 0:
                weights[outcome] = weights.get(outcome, 0) + weight
        if _may_hold_floats(weights):
            weights = _merged(weights)
        kinds = set(map(type, weights.values()))
        if Fraction in kinds and kinds <= {int, Fraction}:
            scale = math.lcm(*(weight.denominator for weight in weights.values()))
            weights = {x: w.numerator * (scale // w.denominator) for x, w in weights.items()}
            total *= scale
        self._weights, self._total = weights, total

    def __getstate__(self) -> dict[str, Any]:
        # What `map` remembers is keyed by `id`, which means nothing in another process.
        return {name: value for name, value in vars(self).items() if name != "_mapped"}

    def _share(self, weight: Number) -> Number:
        if isinstance(weight, int | Fraction):
            return whole(Fraction(weight, self._total))
        return read_result(weight / self._total)

    def _chances(self) -> dict[Any, Number]:
        """Return the probabilities as the engine takes them, for rolling."""
        return {outcome: self._share(weight) for outcome, weight in self._weights.items()}

    @cached_property
    def _is_float(self) -> bool:
        return any(isinstance(weight, float) for weight in self._weights.values())

    def _result(self, weight: Number) -> Any:
        share = self._share(weight)
        if self._is_float or isinstance(share, float):
            return float(share)
        return sympy.cancel(share) if is_symbolic(share) else to_sympy(share)

    def _key(self, outcome: object) -> Any:
        key = read_sought(outcome)
        if key in self._weights:
            return key
        key = key if self._complete is None else self._complete(key)
        return key if key in self._weights else self._spellings.get(loosely(key), key)

    @cached_property
    def _spellings(self) -> dict[Any, Any]:
        return {loosely(outcome): outcome for outcome in self._weights}

    def _flattened(self) -> Distribution:
        """Return this with every outcome that is itself a distribution rolled."""
        kinds = {*map(type, self._weights)}
        if not any(issubclass(x, Distribution) or "Die" in icepool_classes(x) for x in kinds):
            return self
        from symgame.distributions.foreign import adopted
        from symgame.distributions.tails import mixed

        inner = [x if x._pool else x._flattened() for x in map(_as_die, map(adopted, self))]
        return inner[0] if len(inner) == 1 else mixed(self, inner)

    def __getitem__(self, outcome: object) -> Any:
        return self._result(self._weights.get(self._key(outcome), 0))

    def __contains__(self, outcome: object) -> bool:
        return self._key(outcome) in self._weights

    def get(self, outcome: object, default: Any = None) -> Any:
        """Return the probability of an outcome that can happen, or else `default`."""
        weight = self._weights.get(self._key(outcome))
        return default if weight is None else self._result(weight)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)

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
        mine = {loosely(x): as_number(p) for x, p in self.items()}
        return mine == {loosely(canonical(x)): as_number(p) for x, p in other.items() if p != 0}

    def _has_tail_of(self, other: Distribution) -> bool:
        return not other._gaps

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

    @property
    def tail(self) -> Any:
        """The probability that is not listed: past a limit, or of play that never ends."""
        return self._result(0)

    def map(self, function: Callable[[Any], Any]) -> Distribution:
        """Return the distribution of `function(outcome)`; equal results are merged.

        A result that is itself a distribution is rolled.

        >>> from symgame import die
        >>> die(6).map(lambda face: die(6) if face == 1 else face)[6]
        7/36
        """
        known: dict[int, Distribution] = self.__dict__.setdefault("_mapped", {})
        if id(function) in known:
            return known[id(function)]
        pairs = [(read_outcome(function(x)), weight) for x, weight in self._weights.items()]
        mapped = Distribution._of(pairs, self._total)
        if len(mapped) < len(pairs):
            refuse_lookalikes([outcome for outcome, _ in pairs])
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
        made._complete = self._complete
        return made

    def reroll(self, faces: Any, times: int | None = 1) -> Distribution:
        """Return this die, rolled again at most `times` on some faces; the last roll stands.

        `faces` is a collection or a test. With `times=None` there is no limit.

        >>> from symgame import die
        >>> die(3).reroll([1])
        Distribution({1: 1/9, 2: 4/9, 3: 4/9})
        """
        from symgame.distributions.rerolling import rerolled

        return rerolled(self, faces, times)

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
        from symgame.distributions.rerolling import exploded

        return exploded(self, faces, times, up_to)

    __array_ufunc__ = None  # numpy scalars leave the arithmetic to us
    __add__, __radd__ = binary(operator.add), binary(operator.add, reflected=True)
    __sub__, __rsub__ = binary(operator.sub), binary(operator.sub, reflected=True)
    __mul__, __rmul__ = binary(operator.mul), binary(operator.mul, reflected=True)
    __floordiv__ = binary(operator.floordiv)
    __rfloordiv__ = binary(operator.floordiv, reflected=True)
    __truediv__, __rtruediv__ = binary(divide), binary(divide, reflected=True)
    __mod__, __rmod__ = binary(operator.mod), binary(operator.mod, reflected=True)
    __lt__, __le__, __gt__, __ge__ = (binary(compare) for compare in COMPARISONS)
    __matmul__, __rmatmul__, __abs__ = counted_by, copies, absolute
    __pow__ = refused("**", "Use map, as in d.map(lambda x: x**2).")

    def __neg__(self) -> Distribution:
        return 0 - self

    def _numeric(self) -> list[tuple[Number, Number]]:
        pairs = [(as_number(outcome), weight) for outcome, weight in self._weights.items()]
        for (number, _), outcome in zip(pairs, self._weights, strict=True):
            if number is None:
                raise SymgameError(
                    f"The outcome {show(outcome)} is not a number.",
                    "Turn outcomes into numbers first, as in dice(2).map(sum).",
                )
        return pairs

    @cached_property
    def mean(self) -> Any:
        """The expected outcome."""
        pairs = self._numeric()
        infinite = {x for x, _ in pairs if is_infinite(x)}
        if len(infinite) > 1:
            raise EndlessPlayError(
                "Both oo and -oo can come up, so there is no mean.", "Make one of the two finite."
            )
        # sympy would leave oo * p as it is, not knowing that a chance is above 0.
        return self._result(sum(infinite or (x * weight for x, weight in pairs)))

    @cached_property
    def variance(self) -> Any:
        """The expected squared distance from the mean."""
        mean = Noise(self.mean) if isinstance(self.mean, float) else read_result(self.mean)
        if is_infinite(mean):
            return abs(self.mean)
        return self._result(sum((x - mean) ** 2 * weight for x, weight in self._numeric()))

    @property
    def std(self) -> Any:
        """The standard deviation: the square root of the variance."""
        variance = self.variance
        if isinstance(variance, float):
            return math.sqrt(variance)
        # Simplifying a root means factoring, which takes too long for a long fraction.
        long = variance.is_Rational and max(variance.p, variance.q).bit_length() > 256
        return sympy.sqrt(variance, evaluate=not long)

    def _mass(self, accepts: Callable[[Any], Any]) -> Any:
        with comparing():
            weights = [weight for outcome, weight in self._weights.items() if accepts(outcome)]
        return self._result(sum(weights))

    def at_least(self, outcome: Any) -> Any:
        """Return the probability of `outcome` or more."""
        least = canonical(outcome)
        return self._mass(lambda x: x >= least)

    def at_most(self, outcome: Any) -> Any:
        """Return the probability of `outcome` or less."""
        most = canonical(outcome)
        return self._mass(lambda x: x <= most)

    def quantile(self, q: Any) -> Any:
        """Return the least outcome x with P(X <= x) >= q."""
        level = self._level(q)
        with comparing():
            outcomes = sorted(self._weights)
        return self._reach(level, [(x, self._weights[x]) for x in outcomes])

    def _level(self, q: Any) -> Number:
        level = read_number(q, "A probability")
        if is_symbolic(level) or any(map(is_symbolic, self._weights.values())):
            raise SymbolicError("A quantile needs probabilities that are numbers.")
        if not 0 <= level <= 1:
            raise SymgameError(f"A quantile lies between 0 and 1, not at {show(level)}.")
        return level

    def _reach(self, level: Number, ordered: Iterable[tuple[Any, Number]]) -> Any:
        """Return the first outcome at which the weights so far reach a level."""
        below: Number = 0
        outcome = None
        for outcome, weight in ordered:  # noqa: B007
            below += weight
            if below >= level * self._total and level < 1:
                break
        return (
            to_sympy(outcome) if isinstance(outcome, Fraction) or is_infinite(outcome) else outcome
        )

    def table(self) -> Table:
        """Return a `Table` of the outcomes and their probabilities; `tail` is not in it."""
        return Table(("outcome", "probability"), self.items(), labels=["outcome"])


def icepool_classes(kind: type) -> frozenset[str]:
    """Return the names of icepool's classes that a class is or inherits from."""
    if "icepool" not in sys.modules:
        return frozenset()
    return frozenset(x.__name__ for x in kind.__mro__ if str(x.__module__).startswith("icepool."))


def _as_die(outcome: Any) -> Distribution:
    return outcome if isinstance(outcome, Distribution) else Distribution._of([(outcome, 1)])


def _may_hold_floats(outcomes: Iterable[Any]) -> bool:
    kinds = {*map(type, outcomes)}
    if kinds == {tuple}:  # the tuples of dice are many, and this is quick
        kinds = {*map(type, chain.from_iterable(outcomes))}
    return not kinds <= {int, str, bool} and next(find_floats(outcomes), None) is not None


def _merged(weights: Mapping[Any, Number]) -> dict[Any, Number]:
    """Count as one the outcomes that are one number, such as `0.3`, `3 * 0.1` and `3/10`."""
    firsts: dict[Any, Any] = {}
    merged: dict[Any, Number] = {}
    for outcome, weight in weights.items():
        first = firsts.setdefault(loosely(outcome), outcome)
        first = first if first == outcome else outcome
        merged[first] = merged.get(first, 0) + weight
    return merged
