"""Outcomes with their exact probabilities, and what can be read from them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Any, Self

import sympy

from symgame.distributions.gaps import WITHOUT_TAIL, Gap
from symgame.distributions.outcomes import comparing, in_order, read_sought
from symgame.errors import EndlessPlayError, RulesError, SymbolicError, SymgameError
from symgame.numbers.lookalikes import loosely, refuse_lookalikes, unlike_numbers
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


class MassFunction(Mapping[Any, Any]):
    """A `Distribution` without its operations, which take these and return these.

    If it has gaps, it answers all that they leave certain, and refuses the rest.
    """

    # Rational probabilities are whole weights over one total, so merging them is cheap.
    _weights: dict[Any, Number]
    _total: int
    _gaps: tuple[Gap, ...] = ()
    # With gaps: what finds the mean and the variance of the whole, if need be; and what it found.
    _moments: Callable[[], tuple[Any, Any]] | None = None
    _whole: tuple[Any, Any] | SymgameError | None = None
    # Where outcomes are positions, this fills the settings that a look-up leaves open.
    _complete: Callable[[Any], Any] | None = None
    # Two outcomes such as `True` and 1 that have become one, which some rules could tell apart.
    _merged_pair: tuple[Any, Any] | None = None

    @classmethod
    def _of(
        cls,
        weights: Iterable[tuple[Any, Number]],
        total: int = 1,
        gaps: Sequence[Gap] = (),
        moments: Callable[[], tuple[Any, Any]] | None = None,
    ) -> Self:
        """Make one, unchecked, from outcomes and weights that have been read. Floats stay."""
        distribution = cls.__new__(cls)
        distribution._fill(weights, total)
        if gaps:
            distribution._gaps, distribution._moments = tuple(gaps), moments
        return distribution

    @classmethod
    def _counted(cls, counts: dict[Any, Any]) -> Self:
        """Make one, unchecked, from whole weights above 0 of outcomes that hold no floats."""
        distribution = cls.__new__(cls)
        distribution._weights, distribution._total = counts, sum(counts.values())
        return distribution

    @classmethod
    def _ascending(cls, weights: Mapping[Any, Number], total: int) -> Self:
        return cls._of(((x, weights[x]) for x in in_order(weights)), total)

    @classmethod
    def _scaled(cls, weights: Mapping[Any, Number]) -> Self:
        """Make one with chances in proportion to weights that have been read."""
        total = sum(weights.values())
        if type(total) is int:
            return cls._of(weights.items(), total)
        total = sympy.cancel(total) if is_symbolic(total) else total
        shares = ((x, Fraction(1) * weight / total) for x, weight in weights.items())
        return cls._of(
            (x, read_result(sympy.cancel(p)) if is_symbolic(p) else p) for x, p in shares
        )

    def _fill(self, pairs: Iterable[tuple[Any, Number]], total: int) -> None:
        weights: dict[Any, Any] = {}
        for outcome, weight in pairs:
            if weight != 0:
                weights[outcome] = weights.get(outcome, 0) + weight
        if may_hold_floats(weights):
            weights = _merged(weights)
        kinds = set(map(type, weights.values()))
        if Fraction in kinds and kinds <= {int, Fraction}:
            scale = math.lcm(*(weight.denominator for weight in weights.values()))
            weights = {x: w.numerator * (scale // w.denominator) for x, w in weights.items()}
            total *= scale
        self._weights, self._total = weights, total

    def _check_merged(self, outcomes: Sequence[Any]) -> None:
        """Look for a loss among the outcomes that this was made of, now that equal ones are one."""
        if len(self) < len(outcomes):
            refuse_lookalikes(outcomes)
            self._merged_pair = unlike_numbers(outcomes)

    def _settle(self) -> None:
        """Find the moments now, and let go of all that they came from."""
        if self._moments is not None:
            try:
                self._whole = self._whole or self._moments()
            except SymgameError as error:  # raised when the mean is asked for
                self._whole = error.with_traceback(None)
            self._moments = None

    def _equals(self, other: Mapping[Any, Any]) -> bool:
        """Tell whether the listed chances are the same, however their numbers are spelt."""
        mine = {loosely(x): as_number(p) for x, p in self.items()}
        return mine == {loosely(canonical(x)): as_number(p) for x, p in other.items() if p != 0}

    def _share(self, weight: Number) -> Number:
        if isinstance(weight, int | Fraction):
            return whole(Fraction(weight, self._total))
        return read_result(weight / self._total)

    def _chances(self) -> dict[Any, Number]:
        """Return the probabilities as the engine takes them, for rolling."""
        for gap in self._gaps:
            raise RulesError(
                f"A distribution with a tail of {show(self.tail, 60)} cannot be rolled: {gap.why}.",
                WITHOUT_TAIL,
            )
        return {outcome: self._share(weight) for outcome, weight in self._weights.items()}

    @cached_property
    def _is_float(self) -> bool:
        chances = chain(self._weights.values(), (gap.chance for gap in self._gaps))
        return any(isinstance(chance, float) for chance in chances)

    def _result(self, weight: Number) -> Any:
        share = self._share(weight)
        if self._is_float or isinstance(share, float):
            return float(share)
        return sympy.cancel(share) if is_symbolic(share) else to_sympy(share)

    def _key(self, outcome: object) -> Any:
        """Return an outcome as it is listed; refuse one that may lie in a gap."""
        key = read_sought(outcome)
        if key in self._weights:
            return key
        key = key if self._complete is None else self._complete(key)
        key = key if key in self._weights else self._spellings.get(loosely(key), key)
        for gap in self._gaps:
            with comparing():
                if gap.ends and not (gap.above(key) or gap.below(key)):
                    raise gap.hides(f"The chance of {show(key)}")
        return key

    @cached_property
    def _spellings(self) -> dict[Any, Any]:
        return {loosely(outcome): outcome for outcome in self._weights}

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

    def _weight_of(self, gaps: Iterable[Gap]) -> Number:
        return sum(gap.chance for gap in gaps) * self._total

    @property
    def tail(self) -> Any:
        """The probability that is not listed: past a limit, or of play that never ends."""
        return self._result(self._weight_of(self._gaps))

    def _moment(self, which: int, name: str) -> Any:
        if self._whole is None:
            if self._moments is None:
                raise self._gaps[0].hides(f"The {name}")
            self._whole = self._moments()
        if isinstance(self._whole, SymgameError):
            raise self._whole
        return self._whole[which]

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
        if self._gaps:
            return self._moment(0, "mean")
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
        if self._gaps:
            return self._moment(1, "variance")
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

    def at_least(self, outcome: Any) -> Any:
        """Return the probability of `outcome` or more."""
        least = canonical(outcome)
        return self._mass(
            lambda: f"at least {show(least)}",
            lambda x: x >= least,
            lambda gap: gap.low is not None and gap.low >= least,
            lambda gap: gap.below(least),
        )

    def at_most(self, outcome: Any) -> Any:
        """Return the probability of `outcome` or less."""
        most = canonical(outcome)
        return self._mass(
            lambda: f"at most {show(most)}",
            lambda x: x <= most,
            lambda gap: gap.high is not None and gap.high <= most,
            lambda gap: gap.above(most),
        )

    def _mass(
        self,
        event: Callable[[], str],
        accepts: Callable[[Any], Any],
        inside: Callable[[Gap], Any],
        outside: Callable[[Gap], Any],
    ) -> Any:
        with comparing():
            for gap in self._gaps:
                if not (inside(gap) or outside(gap)):
                    raise gap.hides(f"The chance of {event()}")
            listed = sum(weight for x, weight in self._weights.items() if accepts(x))
        return self._result(listed + self._weight_of(filter(inside, self._gaps)))

    def quantile(self, q: Any) -> Any:
        """Return the least outcome x with P(X <= x) >= q."""
        level = read_number(q, "A probability")
        chances = chain(self._weights.values(), (gap.chance for gap in self._gaps))
        if is_symbolic(level) or any(map(is_symbolic, chances)):
            raise SymbolicError("A quantile needs probabilities that are numbers.")
        if not 0 <= level <= 1:
            raise SymgameError(f"A quantile lies between 0 and 1, not at {show(level)}.")
        # The quantile is certain if it is the same with each gap at its low and at its high end.
        early = self._quantile_with(level, -1)
        late = self._quantile_with(level, 1) if self._gaps else early
        in_gaps = [x for x in (early, late) if isinstance(x, Gap)]
        if in_gaps or early != late:
            raise (in_gaps or self._gaps)[0].hides(f"The quantile at {show(level)}")
        return early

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

    def _quantile_with(self, level: Number, side: int) -> Any:
        """Return the quantile with each gap at one of its ends, or the gap that it falls in."""
        pieces = [((x, 0), weight, x) for x, weight in self._weights.items()]
        outermost = []
        for gap in self._gaps:
            end, weight = gap.low if side < 0 else gap.high, self._weight_of([gap])
            if end is None:
                outermost.append((None, weight, gap))
            else:
                point = gap.closed and gap.low == gap.high
                pieces.append(((end, 0 if gap.closed else -side), weight, end if point else gap))
        with comparing():
            pieces.sort(key=lambda piece: piece[0])
        ordered = [*outermost, *pieces] if side < 0 else [*pieces, *outermost]
        return self._reach(level, [(x, weight) for _, weight, x in ordered])


def refuse_tail(distribution: MassFunction, task: str, advice: str = "") -> None:
    """Refuse a distribution that does not list all its outcomes."""
    if distribution._gaps:
        raise RulesError(
            f"{task} needs every outcome, and this distribution has a tail of "
            f"{show(distribution.tail, 60)}.",
            advice + WITHOUT_TAIL,
        )


def may_hold_floats(outcomes: Iterable[Any]) -> bool:
    """Tell whether some outcomes that have been read were given with a float in them."""
    # A pool has very many tuples, and flattening them is far quicker than `find_floats`.
    while (kinds := {*map(type, outcomes)}) == {tuple}:
        outcomes = [*chain.from_iterable(outcomes)]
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
