"""Distributions whose list leaves some play out: past a limit, or never ending."""

from __future__ import annotations

from collections.abc import Callable, ItemsView, Iterable, Sequence, ValuesView
from functools import cached_property
from typing import Any, NamedTuple

import sympy

from symgame.distributions.distribution import Distribution
from symgame.distributions.operators import WITHOUT_TAIL
from symgame.distributions.outcomes import comparing, read_outcome
from symgame.errors import RulesError, SymbolicError, SymgameError
from symgame.numbers.reading import Number, canonical, is_symbolic, show


class Gap(NamedTuple):
    """Some probability that is not listed, and what is known of its outcomes.

    They lie between `low` and `high`, ends included only if `closed`. `None` is no bound.
    """

    chance: Number
    why: str
    advice: str
    low: Any = None
    high: Any = None
    closed: bool = True
    ends: bool = True  # play that never ends has a worth, but is no outcome to look up

    def above(self, x: Any) -> bool:
        """Tell whether every outcome is above `x`."""
        return self.low is not None and bool(self.low > x if self.closed else self.low >= x)

    def below(self, x: Any) -> bool:
        """Tell whether every outcome is below `x`."""
        return self.high is not None and bool(self.high < x if self.closed else self.high <= x)

    def hides(self, what: str) -> SymgameError:
        """Return the error for a question that the gap leaves open."""
        return SymgameError(f"{what} is not known: {self.why}.", self.advice)


class Tailed(Distribution):
    """A distribution with gaps. It answers all that they leave certain, and refuses the rest.

    `moments` returns the mean and the variance of the whole, and is called only if need be.
    """

    def __init__(
        self,
        listed: Iterable[tuple[Any, Number]],
        gaps: Sequence[Gap] = (),
        moments: Callable[[], tuple[Any, Any]] | None = None,
        total: int = 1,
    ) -> None:
        self._fill(listed, total)
        self._gaps = tuple(gaps)
        self._moments = moments
        self._whole: tuple[Any, Any] | SymgameError | None = None

    def _settle(self) -> None:
        """Find the moments now, and let go of all that they came from."""
        if self._moments is not None:
            try:
                self._whole = self._whole or self._moments()
            except SymgameError as error:  # raised when the mean is asked for
                self._whole = error.with_traceback(None)
            self._moments = None

    def __getstate__(self) -> dict[str, Any]:
        self._settle()  # `_moments` may hold a whole solved game
        return super().__getstate__()

    def _has_tail_of(self, other: Distribution) -> bool:
        def facts(one: Any) -> Any:
            one._settle()
            moments = one._whole if type(one._whole) is tuple else None
            return [(g.chance, g.low, g.high, g.closed, g.ends) for g in one._gaps], moments

        return facts(self) == facts(other) if self._gaps and other._gaps else not other._gaps

    @cached_property
    def _is_float(self) -> bool:
        chances = (*self._weights.values(), *(gap.chance for gap in self._gaps))
        return any(isinstance(chance, float) for chance in chances)

    def _weight_of(self, gaps: Iterable[Gap]) -> Number:
        return sum(gap.chance for gap in gaps) * self._total

    @property
    def tail(self) -> Any:
        return self._result(self._weight_of(self._gaps))

    def _chances(self) -> dict[Any, Number]:
        for gap in self._gaps:
            raise RulesError(
                f"A distribution with a tail of {show(self.tail, 60)} cannot be rolled: {gap.why}.",
                WITHOUT_TAIL,
            )
        return super()._chances()

    def _key(self, outcome: object) -> Any:
        key = super()._key(outcome)
        with comparing():
            for gap in self._gaps:
                if gap.ends and not (gap.above(key) or gap.below(key)):
                    raise gap.hides(f"The chance of {show(key)}")
        return key

    def _listed(self) -> dict[Any, Any]:
        return {outcome: self._result(weight) for outcome, weight in self._weights.items()}

    def items(self) -> ItemsView[Any, Any]:
        return self._listed().items()

    def values(self) -> ValuesView[Any]:
        return self._listed().values()

    def map(self, function: Callable[[Any], Any]) -> Distribution:
        if not self._gaps:
            return super().map(function)
        from symgame.distributions.foreign import adopted
        from symgame.distributions.tails import mixed

        if gap := next((gap for gap in self._gaps if gap.ends), None):
            raise RulesError(
                f"What map makes of the tail is not known, so no chance is certain: {gap.why}.",
                f"Arithmetic keeps a tail. {WITHOUT_TAIL}",
            )
        gaps = [Gap(0, gap.why, gap.advice, ends=False) for gap in self._gaps]
        return mixed(self, [*(adopted(read_outcome(function(x))) for x in self), *gaps])

    def _moment(self, which: int, name: str) -> Any:
        if self._whole is None:
            if self._moments is None:
                raise self._gaps[0].hides(f"The {name}")
            self._whole = self._moments()
        if isinstance(self._whole, SymgameError):
            raise self._whole
        return self._whole[which]

    @cached_property
    def mean(self) -> Any:
        return self._moment(0, "mean") if self._gaps else super().mean

    @cached_property
    def variance(self) -> Any:
        return self._moment(1, "variance") if self._gaps else super().variance

    def at_least(self, outcome: Any) -> Any:
        least = canonical(outcome)
        return self._with_gaps(
            f"The chance of at least {show(least)}",
            lambda x: x >= least,
            lambda gap: gap.low is not None and gap.low >= least,
            lambda gap: gap.below(least),
        )

    def at_most(self, outcome: Any) -> Any:
        most = canonical(outcome)
        return self._with_gaps(
            f"The chance of at most {show(most)}",
            lambda x: x <= most,
            lambda gap: gap.high is not None and gap.high <= most,
            lambda gap: gap.above(most),
        )

    def _with_gaps(
        self,
        what: str,
        accepts: Callable[[Any], Any],
        inside: Callable[[Gap], Any],
        outside: Callable[[Gap], Any],
    ) -> Any:
        with comparing():
            for gap in self._gaps:
                if not (inside(gap) or outside(gap)):
                    raise gap.hides(what)
            listed = sum(weight for x, weight in self._weights.items() if accepts(x))
        return self._result(listed + self._weight_of(filter(inside, self._gaps)))

    def quantile(self, q: Any) -> Any:
        if not self._gaps:
            return super().quantile(q)
        if any(is_symbolic(gap.chance) for gap in self._gaps):
            raise SymbolicError("A quantile needs probabilities that are numbers.")
        level = self._level(q)
        # The quantile is certain if it is the same with each gap at its low and at its high end.
        early, late = (self._quantile_with(level, side) for side in (-1, 1))
        for gap in (early, late):
            if isinstance(gap, Gap):
                raise gap.hides(f"The quantile at {show(level)}")
        if early != late:
            raise self._gaps[0].hides(f"The quantile at {show(level)}")
        return early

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


def past(chance: Number, limit: Number, side: int, whole_numbers: bool) -> Gap:
    """Return the gap past `up_to` (side 1) or `down_to` (side -1)."""
    name, advice = ("up_to", "Raise up_to.") if side > 0 else ("down_to", "Lower down_to.")
    why = f"the list stops at {name}={show(limit)}"
    nearest = limit
    whole_numbers = whole_numbers and not isinstance(limit, sympy.Expr)
    if whole_numbers:
        nearest = side * (int(side * limit // 1) + 1)
    low, high = (nearest, None) if side > 0 else (None, nearest)
    return Gap(chance, why, advice, low, high, closed=whole_numbers)
