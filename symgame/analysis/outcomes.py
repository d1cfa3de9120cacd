"""Distributions of the payoff, the steps and the last position; and expected visits.

All are read from the Markov chain of the solution's policy. A list that limits have cut short
still has exact moments: the changes in value along a play are martingale differences, so

    variance = sum over nodes of visits * stake^2 * mean of (change in value)^2
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import sympy

from symgame.analysis.chain import Chain, PolicyEdges, is_cycle
from symgame.analysis.flows import VisitCounts, expected_visits
from symgame.analysis.lengths import step_chances
from symgame.analysis.open_ends import OpenEnd, until_negligible
from symgame.analysis.positions import ByPosition
from symgame.analysis.spreading import ABOVE, BELOW, FinalTotal, ForwardPass, Tally
from symgame.distributions.distribution import Distribution
from symgame.distributions.outcomes import in_order, read_outcome
from symgame.distributions.tailed import Gap, Tailed, past
from symgame.errors import RulesError, SymbolicError, SymgameError
from symgame.methods.result import Element, Result
from symgame.models.model import layers
from symgame.models.transformed import AugmentedPosition, Completer
from symgame.numbers.floats import comparable_with_floats
from symgame.numbers.reading import Number, as_number, is_infinite, is_symbolic, read_number, show
from symgame.rules.positions import IDENTITY
from symgame.rules.specs import END
from symgame.runtime.memory import sparing_collector
from symgame.runtime.viewable import Viewable

_KINDS = ("payoff", "steps", "end")
_LARGE = 1_000  # nodes, from which it pays to look for a short cut
_LONG = 100_000  # steps
_ENDLESS = "some play never ends", "Cut the game off with with_horizon."


class Outcomes:
    """Play under a solution's strategy, from the start."""

    def __init__(self, result: Result, lock: Any) -> None:
        self._lock = lock  # the solution's: moments are found later, and may solve more
        self._result = result
        self._game = game = result.game
        self._policy = policy = PolicyEdges(result)
        self._infinity = policy.infinity
        self._chain = chain = Chain(0, policy.edges)
        self._ends = [i for i, node in enumerate(chain.nodes) if policy.kind[node] == END]
        self._complete = PositionCompleter(game.model.state(game.nodes[0]))

    def _visits_from(
        self, sources: Mapping[int, Element], weights: Mapping[int, Element] | None = None
    ) -> VisitCounts:
        return expected_visits(
            self._chain.edges, self._chain.components, sources, self._policy.one, weights
        )

    @cached_property
    def _visits(self) -> VisitCounts:
        return self._visits_from({0: self._policy.one})

    @cached_property
    def _begins(self) -> list[bool]:
        """Whether a call of the rules begins at each node."""
        nodes, is_position = self._game.nodes, self._game.model.is_position
        return [is_position(nodes[node]) for node in self._chain.nodes]

    def _state(self, node_id: int) -> Any:
        return self._game.model.state(self._game.nodes[self._chain.nodes[node_id]])

    def _chance(self, element: Element) -> Number:
        result = self._result.arithmetic.express(element)
        return result if isinstance(result, float) else as_number(result)

    def visits(self) -> dict[Any, Any]:
        """Return how often play is expected to come to each position that it can come to."""
        counts, closed = self._visits
        totals: dict[Any, Any] = {}
        for node_id, begins in enumerate(self._begins):
            if begins:
                state = self._state(node_id)
                totals[state] = (
                    totals[state] + counts[node_id] if state in totals else counts[node_id]
                )
        express, zero = self._result.arithmetic.express, 0 * self._policy.one
        visits = Visits(self._complete, express(zero))
        visits.update((state, express(count)) for state, count in totals.items())
        for members in closed:
            visits.update((self._state(n), self._infinity) for n in members if self._begins[n])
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
                whole_numbers = self._forward(kind, limits).whole_numbers
                finals, limits = until_negligible(end, lambda x: self._final_totals(kind, x)[0])
            else:
                finals, whole_numbers = self._final_totals(kind, limits)

        def moments() -> tuple[Any, Any]:
            with self._lock:
                return self._payoff_moments() if kind == "payoff" else self._step_moments()

        return self._list(finals, limits, whole_numbers, moments)

    def _final_totals(
        self, kind: str, limits: tuple[Any, Any]
    ) -> tuple[dict[FinalTotal, Element], bool]:
        """Return the chance of each final total, and whether all totals are whole."""
        is_large = len(self._chain) >= _LARGE
        if is_large and kind == "steps" and (finals := self._in_step(limits[1])):
            return finals, True
        forward = self._forward(kind, limits)
        finals = self._from_the_mean(forward) if is_large and kind == "payoff" else None
        return finals or forward.run(), forward.whole_numbers

    def _forward(self, kind: str, limits: tuple[Any, Any]) -> ForwardPass:
        chain, tally = (self._chain, self._payoffs()) if kind == "payoff" else self._steps()
        return ForwardPass(chain, tally, self._policy.one, limits, self._game.options, self._blame)

    def _open_end(self, kind: str) -> OpenEnd | None:
        """Return where the totals grow without end, if it is one way and chances are numbers."""
        chain = self._chain
        if self._game.is_symbolic or not any(is_cycle(chain.edges, x) for x in chain.components):
            return None
        if kind == "steps" and all(chain.reaching(self._ends)):
            return OpenEnd(0, 1)
        found = self._forward(kind, (None, None)).open_end()
        return found and OpenEnd(*found)

    def _blame(self, error: SymgameError, node_id: int) -> SymgameError:
        node = self._chain.nodes[node_id]
        error.place = f"At {self._game.describe(node)}."
        return self._game.blame(error, node)

    def _from_the_mean(self, forward: ForwardPass) -> dict[FinalTotal, Element] | None:
        """With two totals the value fixes their chances, and it has been found already."""
        one, read = self._policy.one, self._result.arithmetic.read
        if isinstance(one, float):
            return None
        match forward.two_totals():
            case [only]:
                return {FinalTotal("ends", only): one}
            case [low, high]:
                chance = (self._result.value(0) - read(low)) / read(high - low)
                return {FinalTotal("ends", low): one - chance, FinalTotal("ends", high): chance}
        return None

    def _in_step(self, up_to: Number | None) -> dict[FinalTotal, Element] | None:
        """In floats, all play can take each step together."""
        if not isinstance(self._policy.one, float) or up_to is None or not 0 <= up_to < _LONG:
            return None
        if not all(self._chain.reaching(self._ends)):
            return None
        if (found := step_chances(self._chain, self._begins, math.floor(up_to))) is None:
            return None
        finals = {FinalTotal("ends", steps): p for steps, p in enumerate(found[0])}
        finals[ABOVE] = found[1]
        return {final: chance for final, chance in finals.items() if chance}

    def _list(
        self,
        finals: Mapping[FinalTotal, Element],
        limits: tuple[Any, Any],
        whole_numbers: bool,
        moments: Callable[[], tuple[Any, Any]],
    ) -> Distribution:
        listed, gaps = {}, []
        beyond: dict[int, Element] = {}
        for final, mass in finals.items():
            total = None if final.total is None else as_number(final.total)
            if final.kind == "never":
                gaps.append(Gap(self._chance(mass), *_ENDLESS, total, total, ends=False))
            elif side := 1 if final == ABOVE else -1 if final == BELOW else _side(total, *limits):
                beyond[side] = beyond[side] + mass if side in beyond else mass
            else:
                listed[total] = self._chance(mass)
        for side, mass in beyond.items():
            gaps.insert(0, past(self._chance(mass), limits[side > 0], side, whole_numbers))
        pairs = [(comparable_with_floats(total), listed[total]) for total in in_order(listed)]
        return Tailed(pairs, gaps, moments) if gaps else Distribution._of(pairs)

    def _of_ends(self) -> Distribution:
        counts, closed = self._visits
        pairs = [(read_outcome(self._state(end)), self._chance(counts[end])) for end in self._ends]
        ends = Distribution._of(pairs)
        if closed:
            never = sum((counts[n] for members in closed for n in members), 0 * self._policy.one)
            ends = Tailed(pairs, [Gap(self._chance(never), *_ENDLESS, ends=False)])
        ends._complete = self._complete
        return ends

    def _payoffs(self) -> Tally:
        nodes = self._chain.nodes
        payoffs = {end: self._game.spec_of(nodes[end]).payoff for end in self._ends}
        return Tally(self._game.affines, payoffs, lambda node_id: self._sure_worths.get(node_id))

    @cached_property
    def _sure_worths(self) -> dict[int, Number]:
        """The nodes from which play never ends and is always worth the same, with that worth."""
        chain = self._chain
        doomed = [node_id for node_id, ends in enumerate(chain.reaching(self._ends)) if not ends]
        varies = chain.reaching(n for n in doomed if any(gap != 0 for _, gap in self._surprises(n)))
        worths = ((n, self._result.value(chain.nodes[n])) for n in doomed if not varies[n])
        return {
            n: as_number(x if type(x) is float else self._result.arithmetic.express(x))
            for n, x in worths
        }

    def _surprises(self, node_id: int) -> list[tuple[Any, Any]]:
        """Return the chance of each edge of a node, and how much it changes the expected total."""
        nodes, value = self._chain.nodes, self._result.value
        before, found = value(nodes[node_id]), []
        for chance, affine, to in self._chain.edges[node_id]:
            after, (reward, factor) = value(nodes[to]), self._policy.affines[affine]
            if is_infinite(before):
                found.append((chance, 0 if is_infinite(after) else math.inf))
            else:
                found.append((chance, reward + factor * after - before))
        return found

    def _payoff_moments(self) -> tuple[Any, Any]:
        """The variance is the sum of the squared surprises, each at the stake then in play."""
        one, mean = self._policy.one, self._result.value(0)
        if is_infinite(mean):
            return self._infinity if mean > 0 else -self._infinity, self._infinity
        squares = {i: b * b for i, (_, b) in enumerate(self._policy.affines) if b * b != one}
        visits, closed = self._visits_from({0: one}, squares) if squares else self._visits
        stalled = {node_id for members in closed for node_id in members}
        variance = 0 * one
        for node_id, count in enumerate(visits):
            if node_id not in stalled and len(self._chain.edges[node_id]) > 1:
                spread = sum((p * gap * gap for p, gap in self._surprises(node_id)), 0 * one)
                variance = variance + count * spread
        return self._result.arithmetic.express(mean), self._result.arithmetic.express(variance)

    def _steps(self) -> tuple[Chain, Tally]:
        counting = self._chain.with_affines([int(begins) for begins in self._begins])
        return counting, Tally([IDENTITY, (1, 1)], dict.fromkeys(self._ends, 0), lambda _: sympy.oo)

    def _step_moments(self) -> tuple[Any, Any]:
        """n * n = 2 * (1 + ... + n) - n, and that sum counts the steps from each step on."""
        counts, closed = self._visits
        if closed:
            return self._infinity, self._infinity
        zero, express = 0 * self._policy.one, self._result.arithmetic.express
        steps = {n: counts[n] for n, out in enumerate(self._chain.edges) if out and self._begins[n]}
        later = self._visits_from(steps).visits
        mean, triangle = sum(steps.values(), zero), sum((later[n] for n in steps), zero)
        variance = triangle + triangle - mean - mean * mean
        return express(mean), express(max(variance, 0.0) if type(zero) is float else variance)


class PositionCompleter(Completer):
    """Also gives a key the game's own transforms: an unpickled utility is a new function."""

    def __call__(self, key: Any) -> Any:
        key = super().__call__(key)
        (given, plain), own = layers(key), layers(self.start)[0]
        if not given or [x._transform.name for x in given] != [x._transform.name for x in own]:
            return key
        for layer, mine in zip(given, own, strict=True):
            plain = AugmentedPosition(mine._transform, plain, layer._extra)
        return plain


class Visits(ByPosition, Viewable):
    """Visits by position. A look-up gives 0 where play never comes."""

    def __init__(self, complete: Callable[[Any], Any], zero: Any) -> None:
        super().__init__(complete)
        self._zero = zero

    def __missing__(self, position: Any) -> Any:
        return self.get(position, self._zero)


def _read_limits(down_to: object, up_to: object) -> tuple[Any, Any]:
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
