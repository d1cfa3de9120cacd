"""The exact distribution of a total, by a forward pass through a Markov chain (Chapman-Kolmogorov).

Each node holds a probability mass for each partial return `(total, stake)`: what has been
collected, and the product of the factors so far. An edge sends `chance * mass` on to

    (total + stake * reward, stake * factor)

With `players=` a total has an amount for each player, and a stake may turn the table.

Components are passed in order and then forgotten. In a cycle, the pairs of a node and a partial
return form a chain of their own, and its expected visits tell what comes out.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Rational
from typing import Any, NamedTuple, TypeAlias

from symgame.algorithms.path_totals import Total
from symgame.analysis.chain import Chain, PlayedChain
from symgame.analysis.flows import expected_visits
from symgame.analysis.futures import ReturnBounds, tidy_total
from symgame.distributions.rerolling import NEGLIGIBLE
from symgame.errors import SymbolicError, SymgameError, TooLargeError
from symgame.methods.result import Element
from symgame.models.model import sign_of
from symgame.numbers.reading import Number, as_number, is_infinite, is_symbolic, show, to_mpq
from symgame.rules.payoffs import Payoffs, Rotation, numbers_in
from symgame.runtime.memory import sparing_collector

Limits: TypeAlias = tuple[Any, Any]  # `down_to` and `up_to`, or `None` for no limit
PartialReturn: TypeAlias = tuple[Total, Total]  # the total so far, and the factor on the rest

# Discounted totals can crowd for ever, so in loops they get less room: bits of stake for each of
# `max_states`, and the least that one partial return counts for.
_BITS_PER_STATE, _LEAST_BITS = 25, 500
_FIRST = 16  # strides to the first limit
_LONGEST, _LONGEST_IN_FLOATS = 5_000, 100_000  # totals in a list
_LIMITS = "Give a limit, such as up_to=100 or down_to=0; mean and variance are still the whole's."
ONE_AT_A_TIME = "distribution(player=k) lists one player's totals, and takes limits. Or simulate."
ENDLESS = "some play never ends", "Cut the game off with with_horizon."  # of a `Gap`
_CUT_OFF = "Cut the game off with with_horizon, or use simulate."


@dataclass(frozen=True, slots=True)
class FinalTotal:
    """How play turns out: it "ends" or "never" does, with a `total` if that is known; or it ends
    "above" or "below" the limits. As a partial return's total, nothing more can change it.
    """

    kind: str
    total: Total = None

    def __add__(self, reward: object) -> FinalTotal:
        return self


ABOVE, BELOW, UNKNOWN = FinalTotal("above"), FinalTotal("below"), FinalTotal("never")

Finals: TypeAlias = dict[FinalTotal, Element]  # the chance of each


class Tally(NamedTuple):
    """What is added up: on the edges, at the ends, and from a node where play can no longer end."""

    affines: Sequence[tuple[Number, Number]]
    payoffs: Mapping[int, Number]
    endless: Callable[[int], Number | None]

    def amounts(self) -> list[Number]:
        """Return all the rewards, factors and payoffs."""
        return [*(x for affine in self.affines for x in affine), *self.payoffs.values()]


class OpenEnd(NamedTuple):
    """Totals run from `first` without end, upwards if `stride` is above 0 and else downwards."""

    first: Any
    stride: Any

    def limits(self, last: Any) -> Limits:
        """Return the limits that stop the list at some total."""
        return (None, as_number(last)) if self.stride > 0 else (as_number(last), None)


class ForwardPass:
    """One pass. Totals that are surely past the `limits` are lumped together."""

    def __init__(self, chain: PlayedChain, tally: Tally, limits: Limits = (None, None)) -> None:
        self._chain, self._max_states = chain, chain.game.options.max_states
        self._is_joint = any(isinstance(x, Payoffs | Rotation) for x in tally.amounts())
        self._symbolic = any(is_symbolic(x) for each in tally.amounts() for x in numbers_in(each))
        self._affines = [(self._number(a), self._number(b)) for a, b in tally.affines]
        self._payoffs = {node: self._number(x) for node, x in tally.payoffs.items()}
        self._endless = tally.endless
        finite = {node: x for node, x in self._payoffs.items() if type(x) is not float}
        self._ahead = ReturnBounds(chain, self._affines, finite)
        self._ends = self._ahead.finite
        if len(finite) < len(self._payoffs):
            self._ends = chain.reaching(self._payoffs)
        self._unusual = chain.reaching(n for n, ends in enumerate(self._ahead.finite) if not ends)
        self._limited = limits != (None, None) and not self._symbolic
        self._low, self._high = (
            side * math.inf if limit is None else to_mpq(limit)
            for side, limit in zip((-1, 1), limits, strict=True)
        )
        self._waiting: dict[int, dict[PartialReturn, Element]] = {0: {(0, 1): chain.one}}
        self._room = _BITS_PER_STATE * self._max_states
        self._finals: Finals = {}

    def _number(self, number: Number) -> Any:
        if type(number) is int or self._is_joint or (self._symbolic and not is_infinite(number)):
            return number
        return to_mpq(number)

    def two_totals(self) -> list[Number] | None:
        """Return the totals if play surely ends with one of at most two, as in win or lose."""
        if self._unusual[0] or self._symbolic or self._ahead.growing:
            return None
        pending = [(0, 0, 1)]
        met, totals = set(pending), set()
        while pending:
            node, total, stake = pending.pop()
            if node in self._payoffs:
                totals.add(total + stake * self._payoffs[node])
            if len(totals) > 2 or len(met) > 2 * len(self._chain):
                return None
            for _, affine, to in self._chain.edges[node]:
                reward, factor = self._affines[affine]
                if (key := (to, total + stake * reward, stake * factor)) not in met:
                    met.add(key)
                    pending.append(key)
        return sorted(map(as_number, totals))

    def open_end(self) -> OpenEnd | None:
        """Return where the totals grow without end, if they do so in just one direction."""
        if self._symbolic or not self._ahead.growing:
            return None
        low, high = self._ahead.ranges[0]
        stride = min((abs(reward) for reward, _ in self._affines if reward), default=1)
        if is_infinite(low) == is_infinite(high):
            return None
        return OpenEnd(high, -stride) if is_infinite(low) else OpenEnd(low, stride)

    def run(self) -> Finals:
        """Return the chance of each final total."""
        chain = self._chain
        if self._is_joint and self._ahead.growing:
            raise TooLargeError("The list is infinite: a loop changes the totals.", ONE_AT_A_TIME)
        is_exact = isinstance(chain.one, Rational)
        bar = chain.game.options.bar("distribution", len(chain), in_fractions=is_exact)
        with bar, sparing_collector():
            for members in chain.components:
                if chain.is_cycle(members):
                    self._circle(members)
                elif members[0] in self._waiting:
                    self._pass(members[0], self._arrivals(members[0]))
                bar.advance(len(members))
        return self._finals

    def _arrivals(self, node: int) -> dict[PartialReturn, Element]:
        """Return a node's partial returns that are still open, and record the others' totals."""
        waiting = self._waiting.pop(node, {})
        ahead = self._ahead
        plain = not (self._limited or self._symbolic or ahead.growing or self._unusual[0])
        if plain and node not in self._payoffs:
            return waiting
        partials: dict[PartialReturn, Element] = {}
        for partial, mass in waiting.items():
            key: Any = self._judge(node, *partial)
            into: Any = self._finals if type(key) is FinalTotal else partials
            into[key] = into[key] + mass if key in into else mass
        return partials

    def _pass(self, node: int, partials: Mapping[PartialReturn, Element]) -> None:
        for chance, affine, to in self._chain.edges[node] if partials else ():
            reward, factor = self._affines[affine]
            into = self._waiting.setdefault(to, {})
            for key, mass in partials.items():
                if affine:
                    key = key[0] + key[1] * reward, key[1] * factor
                into[key] = into[key] + chance * mass if key in into else chance * mass
            if len(into) > self._max_states:
                raise self._too_many(to)

    def _circle(self, members: list[int]) -> None:
        inside, edges, affines = set(members), self._chain.edges, self._affines

        def edges_at(key: tuple[int, Total, Total]) -> list[tuple[Element, int, Any]]:
            if key[0] not in inside or isinstance(partial := self._judge(*key), FinalTotal):
                return []
            (total, stake), row = partial, []
            for chance, affine, to in edges[key[0]]:
                reward, factor = affines[affine]
                key = (to, total + stake * reward, stake * factor) if affine else (to, total, stake)
                row.append((chance, 0, key))
            return row

        arrivals = {(n, *x): mass for n in members for x, mass in self._waiting.pop(n, {}).items()}
        pairs = Chain(arrivals, edges_at, self._chain.one, self._max_states)
        if len(pairs) > self._max_states:
            raise self._too_many(members[-1])
        visits = expected_visits(pairs, dict(enumerate(arrivals.values()))).visits
        for key, row, mass in zip(pairs.nodes, pairs.edges, visits, strict=True):
            if not row:
                into, partial = self._waiting.setdefault(key[0], {}), key[1:]
                into[partial] = into[partial] + mass if partial in into else mass
        for node in members:  # at which only final totals are left
            self._arrivals(node)

    def _judge(self, node: int, total: Total, stake: Total) -> FinalTotal | PartialReturn:
        """Return a partial return's final total if that is certain, and else its simplest form."""
        ahead = self._ahead
        if self._symbolic:
            total, stake = tidy_total(total), tidy_total(stake)
        if node in self._payoffs:
            return self._finish("ends", total, stake, self._payoffs[node])
        if not self._ends[node]:
            worth = self._endless(node)
            if worth is None or (type(total) is FinalTotal and not is_infinite(worth)):
                return UNKNOWN
            return self._finish("never", total, stake, self._number(worth))
        if type(total) is FinalTotal or not ahead.finite[node]:
            return total if ahead.finite[node] else UNKNOWN, sign_of(stake)
        least, most = -math.inf, math.inf
        if self._limited:
            low, high = ahead.ranges[node] if stake > 0 else ahead.ranges[node][::-1]
            least, most = total + stake * low, total + stake * high
            if least > self._high or most < self._low:
                final = ABOVE if least > self._high else BELOW
                return (final, sign_of(stake)) if self._unusual[node] else final
        if node in ahead.growing:
            if node in ahead.certain:
                final = FinalTotal("ends", tidy_total(total + stake * ahead.certain[node]))
                return final, sign_of(stake)
            self._check_growth(node, least, most, stake)
        return total, stake

    def _finish(self, kind: str, total: Total, stake: Total, rest: Total) -> FinalTotal:
        if type(rest) is float:
            return FinalTotal(kind, sign_of(stake) * rest)
        if type(total) is FinalTotal:
            return total
        return FinalTotal(kind, tidy_total(total + stake * rest))

    def _check_growth(self, node: int, least: Total, most: Total, stake: Total) -> None:
        """Refuse a partial return with infinitely many totals ahead that no limit cuts off."""
        error: SymgameError
        if self._symbolic:
            error = SymbolicError(
                "The list of totals is infinite, and limits cannot cut a list of formulas.",
                "Put numbers in for the symbols in rewards, factors and payoffs.",
            )
        elif not self._limited:
            error = TooLargeError("The list is infinite: a loop changes the total.", _LIMITS)
        elif self._low <= least and most <= self._high:
            side = "up_to" if most == math.inf else "down_to" if least == -math.inf else None
            advice = f"Give {side} too." if side else f"Narrow the limits. Or: {_CUT_OFF.lower()}"
            error = TooLargeError("Within the limits, the list is still infinite.", advice)
        elif least == -math.inf and most == math.inf:
            error = TooLargeError(
                "The total can go without bound both up and down, so no limit cuts the list.",
                _CUT_OFF,
            )
        else:
            if stake.denominator != 1:
                self._room -= max(stake.denominator.bit_length(), _LEAST_BITS)
            if self._room >= 0:
                return
            problem = "Discounted totals crowd too closely to list within max_states."
            error = TooLargeError(problem, _CUT_OFF)
        raise self._chain.blame(error, node)

    def _too_many(self, node: int) -> SymgameError:
        if self._is_joint:
            problem = "The distribution needs more than max_states totals."
            return TooLargeError(problem, ONE_AT_A_TIME)
        problem = f"The distribution needs more than {show(self._max_states)} running totals."
        advice = "Narrow it with up_to or down_to, solve with a larger max_states, or use simulate."
        return self._chain.blame(TooLargeError(problem, advice), node)


def until_negligible(end: OpenEnd, within: Callable[[Limits], Finals]) -> tuple[Finals, Limits]:
    """Return the chances of final totals, and the nearest limit past which they are below 1e-15.

    `within` gives the chances for some limits. Those double, so the last costs as much as all.
    """
    beyond, reach = ABOVE if end.stride > 0 else BELOW, _FIRST * end.stride
    while (finals := within(end.limits(end.first + reach))).get(beyond, 0) >= NEGLIGIBLE:
        # Such a tail falls geometrically, so a fifth of the longest list shows where it would end.
        share = len(finals) / (_LONGEST_IN_FLOATS if type(finals[beyond]) is float else _LONGEST)
        if share > 0.2 and float(finals[beyond]) ** (1 / share) >= NEGLIGIBLE:
            raise TooLargeError(
                f"The list is infinite, and after {len(finals) - 1:,} totals the chance of the "
                f"rest is still {float(finals[beyond]):.2g}.",
                _LIMITS,
            )
        reach *= 2
    listed = [x for x in finals if x.kind == "ends" and not is_infinite(x.total)]
    tail, last = finals.get(beyond, 0), end.first + reach
    for final in sorted(listed, key=lambda x: x.total, reverse=end.stride > 0):
        tail, last = tail + finals[final], final.total
        if tail >= NEGLIGIBLE:
            break
    return finals, end.limits(last)
