"""Distributions of the payoff, the steps and the last position; and expected visits.

All are read from the Markov chain of the solution's policy. A list that limits have cut short
still has exact moments: the changes in value along a play are martingale differences, so

    variance = sum over nodes of visits * stake^2 * mean of (change in value)^2
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property, partial
from itertools import compress
from typing import Any

import sympy

from symgame.analysis.chain import PlayedChain
from symgame.analysis.flows import VisitCounts, expected_visits
from symgame.analysis.lengths import step_chances
from symgame.analysis.positions import ByPosition
from symgame.analysis.spreading import (
    ABOVE,
    BELOW,
    ENDLESS,
    Finals,
    FinalTotal,
    ForwardPass,
    Limits,
    OpenEnd,
    Tally,
    until_negligible,
)
from symgame.distributions.distribution import Distribution
from symgame.distributions.gaps import Gap, past
from symgame.distributions.outcomes import in_order, read_outcome
from symgame.errors import RulesError, SymbolicError
from symgame.methods.result import Element, Result
from symgame.models.transformed import Completer
from symgame.numbers.floats import comparable_with_floats
from symgame.numbers.reading import Number, as_number, is_infinite, is_symbolic, read_number, show
from symgame.rules.positions import IDENTITY
from symgame.runtime.memory import sparing_collector
from symgame.runtime.viewable import Viewable

_KINDS = ("payoff", "steps", "end")
_LARGE = 1_000  # nodes, from which it pays to look for a short cut
_LONG = 100_000  # steps


class Outcomes:
    """Play under a solution's strategy, from the start."""

    def __init__(self, result: Result, lock: Any) -> None:
        self._lock = lock  # the solution's: moments are found later, and may solve more
        self._result, self._chain = result, PlayedChain(result)
        self._complete = Completer(self._chain.state(0))

    @cached_property
    def _visits(self) -> VisitCounts:
        return expected_visits(self._chain)

    def visits(self) -> dict[Any, Any]:
        """Return how often play is expected to come to each position that it can come to."""
        chain, (counts, closed) = self._chain, self._visits
        totals: dict[Any, Element] = {}
        for node_id in compress(range(len(chain)), chain.begins):
            state, count = chain.state(node_id), counts[node_id]
            totals[state] = totals[state] + count if state in totals else count
        visits = Visits(self._complete, chain.express(0 * chain.one))
        visits.update((state, chain.express(count)) for state, count in totals.items())
        endless = (node_id for members in closed for node_id in members if chain.begins[node_id])
        visits.update((chain.state(node_id), chain.policy.infinity) for node_id in endless)
        return visits

    def distribution(self, of: object, up_to: object, down_to: object) -> Distribution:
        """Return the distribution of the "payoff", the "steps" or the "end"."""
        kind = str(of).strip().lower()
        if kind not in _KINDS:
            raise RulesError(
                f"There is no distribution of {show(of)}.",
                "Use of='payoff', 'steps' or 'end'; a limit goes by name, as in up_to=20.",
            )
        limits = _read_limits(down_to, up_to)
        if kind == "end":
            if limits != (None, None):
                raise RulesError("Positions have no order, so of='end' takes no limits.")
            return self._of_ends()
        with sparing_collector():
            if limits == (None, None) and (end := self._open_end(kind)):
                finals, limits = until_negligible(end, partial(self._final_totals, kind))
            else:
                finals = self._final_totals(kind, limits)
        amounts = self._payoffs.amounts() if kind == "payoff" else []
        whole_numbers = all(type(x) is int or is_infinite(x) for x in amounts)

        def moments() -> tuple[Any, Any]:
            with self._lock:
                return self._payoff_moments() if kind == "payoff" else self._step_moments()

        return self._list(finals, limits, whole_numbers, moments)

    def _final_totals(self, kind: str, limits: Limits) -> Finals:
        is_large = len(self._chain) >= _LARGE
        if is_large and kind == "steps" and (finals := self._in_step(limits[1])):
            return finals
        forward = self._forward(kind, limits)
        return (is_large and kind == "payoff" and self._from_the_mean(forward)) or forward.run()

    def _forward(self, kind: str, limits: Limits) -> ForwardPass:
        chain = self._chain
        if kind == "payoff":
            return ForwardPass(chain, self._payoffs, limits)
        steps = Tally([IDENTITY, (1, 1)], dict.fromkeys(chain.ends, 0), lambda _: sympy.oo)
        return ForwardPass(chain.with_affines(list(map(int, chain.begins))), steps, limits)

    def _open_end(self, kind: str) -> OpenEnd | None:
        """Return where the totals grow without end, if it is one way and chances are numbers."""
        chain = self._chain
        if chain.game.is_symbolic or not any(map(chain.is_cycle, chain.components)):
            return None
        if kind == "steps" and all(chain.reaching(chain.ends)):
            return OpenEnd(0, 1)
        return self._forward(kind, (None, None)).open_end()

    def _from_the_mean(self, forward: ForwardPass) -> Finals | None:
        """With two totals the value fixes their chances, and it has been found already."""
        one, read = self._chain.one, self._result.arithmetic.read
        if isinstance(one, float):
            return None
        match forward.two_totals():
            case [only]:
                return {FinalTotal("ends", only): one}
            case [low, high]:
                chance = (self._result.value(0) - read(low)) / read(high - low)
                return {FinalTotal("ends", low): one - chance, FinalTotal("ends", high): chance}
        return None

    def _in_step(self, up_to: Number | None) -> Finals | None:
        """In floats, all play can take each step together."""
        chain = self._chain
        if not isinstance(chain.one, float) or up_to is None or not 0 <= up_to < _LONG:
            return None
        return step_chances(chain, math.floor(up_to)) if all(chain.reaching(chain.ends)) else None

    def _list(
        self, finals: Finals, limits: Limits, whole_numbers: bool, moments: Callable[[], Any]
    ) -> Distribution:
        listed, gaps, chance = {}, [], self._chain.chance
        beyond: dict[int, Element] = {}
        for final, mass in finals.items():
            total = None if final.total is None else as_number(final.total)
            if final.kind == "never":
                gaps.append(Gap(chance(mass), *ENDLESS, total, total, ends=False))
            elif side := 1 if final == ABOVE else -1 if final == BELOW else _side(total, *limits):
                beyond[side] = beyond[side] + mass if side in beyond else mass
            else:
                listed[total] = chance(mass)
        for side, mass in beyond.items():
            gaps.insert(0, past(chance(mass), limits[side > 0], side, whole_numbers))
        pairs = [(comparable_with_floats(total), listed[total]) for total in in_order(listed)]
        return Distribution._of(pairs, 1, gaps, moments)

    def _of_ends(self) -> Distribution:
        chain, (counts, closed) = self._chain, self._visits
        pairs = [(read_outcome(chain.state(end)), chain.chance(counts[end])) for end in chain.ends]
        ends = Distribution._of(pairs)
        if closed:
            never = sum((counts[n] for members in closed for n in members), 0 * chain.one)
            ends = Distribution._of(pairs, 1, [Gap(chain.chance(never), *ENDLESS, ends=False)])
        ends._complete = self._complete
        return ends

    @property
    def _payoffs(self) -> Tally:
        chain = self._chain
        return Tally(chain.game.affines, chain.payoffs(), lambda n: self._sure_worths.get(n))

    @cached_property
    def _sure_worths(self) -> dict[int, Number]:
        """The nodes from which play never ends and is always worth the same, with that worth."""
        chain = self._chain
        doomed = [node_id for node_id, ends in enumerate(chain.reaching(chain.ends)) if not ends]
        varies = chain.reaching(n for n in doomed if any(gap != 0 for _, gap in self._surprises(n)))
        value = self._result.value
        worths = ((n, value(chain.nodes[n])) for n in doomed if not varies[n])
        return {n: as_number(x if type(x) is float else chain.express(x)) for n, x in worths}

    def _surprises(self, node_id: int) -> list[tuple[Any, Any]]:
        """Return the chance of each edge of a node, and how much it changes the expected total."""
        nodes, value = self._chain.nodes, self._result.value
        before, found = value(nodes[node_id]), []
        for chance, affine, to in self._chain.edges[node_id]:
            after, (reward, factor) = value(nodes[to]), self._chain.policy.affines[affine]
            if is_infinite(before):
                found.append((chance, 0 if is_infinite(after) else math.inf))
            else:
                found.append((chance, reward + factor * after - before))
        return found

    def _payoff_moments(self) -> tuple[Any, Any]:
        """The variance is the sum of the squared surprises, each at the stake then in play."""
        chain, mean = self._chain, self._result.value(0)
        one, infinity = chain.one, chain.policy.infinity
        if is_infinite(mean):
            return infinity if mean > 0 else -infinity, infinity
        squares = {i: b * b for i, (_, b) in enumerate(chain.policy.affines) if b * b != one}
        visits, closed = expected_visits(chain, weights=squares) if squares else self._visits
        stalled = {node_id for members in closed for node_id in members}
        variance = 0 * one
        for node_id, count in enumerate(visits):
            if node_id not in stalled and len(chain.edges[node_id]) > 1:
                spread = sum((p * gap * gap for p, gap in self._surprises(node_id)), 0 * one)
                variance = variance + count * spread
        return chain.express(mean), chain.express(variance)

    def _step_moments(self) -> tuple[Any, Any]:
        """n * n = 2 * (1 + ... + n) - n, and that sum counts the steps from each step on."""
        chain, (counts, closed) = self._chain, self._visits
        if closed:
            return chain.policy.infinity, chain.policy.infinity
        zero, express = 0 * chain.one, chain.express
        steps = {n: counts[n] for n, out in enumerate(chain.edges) if out and chain.begins[n]}
        later = expected_visits(chain, steps).visits
        mean, triangle = sum(steps.values(), zero), sum((later[n] for n in steps), zero)
        variance = triangle + triangle - mean - mean * mean
        return express(mean), express(max(variance, 0.0) if type(zero) is float else variance)


class Visits(ByPosition, Viewable):
    """Visits by position. A look-up gives 0 where play never comes."""

    def __init__(self, complete: Callable[[Any], Any], zero: Any) -> None:
        super().__init__(complete)
        self._zero = zero

    def __missing__(self, position: Any) -> Any:
        return self.get(position, self._zero)


def _read_limits(down_to: object, up_to: object) -> Limits:
    low, high = (
        None if limit is None else read_number(limit, f"For {name}, a number")
        for name, limit in (("down_to", down_to), ("up_to", up_to))
    )
    if is_symbolic(low) or is_symbolic(high):
        raise SymbolicError("up_to and down_to must be rational numbers.")
    if low is not None and high is not None and low > high:
        raise RulesError(f"down_to={show(low)} is above up_to={show(high)}.", "Swap them.")
    return None if low == -sympy.oo else low, None if high == sympy.oo else high


def _side(total: Number, low: Number | None, high: Number | None) -> int:
    """Return 1 for a total above the limits, -1 for one below them, and else 0."""
    try:
        return 1 if high is not None and total > high else -bool(low is not None and total < low)
    except TypeError:
        raise SymbolicError(
            f"The total {show(total)} cannot be compared with a limit.",
            "Leave out up_to and down_to, or put numbers in for the symbols.",
        ) from None
