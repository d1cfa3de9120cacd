"""Exploring in rounds that double, the likeliest play first, until a node's bounds close."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count, repeat
from typing import Any, NamedTuple

import gmpy2

from symgame.errors import RulesError, TooLargeError
from symgame.exploring.limits import SizeGuard
from symgame.exploring.tested_symbols import symbols_in
from symgame.methods.bounded.cutoff import CutOffPair, refuse_symbols
from symgame.methods.bounded.promise import Range
from symgame.methods.total.arena import apply_affine
from symgame.methods.total.arithmetic import rounded_outwards
from symgame.models.model import Model, Node, layers
from symgame.models.purity import Audit
from symgame.numbers.reading import Number, is_symbolic, show, to_float, to_mpq, to_sympy
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import MAX_STATES, Options

_FIRST_ROUND = 16  # nodes
# Bounds stand still until some play ends, so they are given up on only past so many edges.
_PATIENCE = 30_000
_INFINITE_WIDTH = 1e12  # what a range with an infinite end counts as, in the order of search
_LEAST_COST = 0.1  # of a step, so that play which is certain cannot take a whole round


class Enclosure(NamedTuple):
    """Two fractions or infinities, between which a value lies."""

    low: Any
    high: Any

    @classmethod
    def of(cls, ends: Sequence[Number], affine: AffineMap = IDENTITY) -> Enclosure:
        """Return the bounds of `reward + factor * value`, given those of the value."""
        reward, factor = map(to_mpq, affine)
        return cls(*sorted(apply_affine(reward, factor, to_mpq(end)) for end in ends))

    def without(self, affine: AffineMap) -> Enclosure:
        """Return the bounds of a value, these being those of `reward + factor * value`."""
        reward, factor = map(to_mpq, affine)
        return Enclosure.of(self, (-reward / factor, 1 / factor))

    def excess(self, tolerance: Any) -> float:
        """Return the logarithm of the width over what is allowed: at most 0, if they are closed."""
        if self.low == self.high:
            return -math.inf
        if float in map(type, self):
            return math.inf
        ratio = (self.high - self.low) / max(1, self.low, -self.high)
        if ratio <= tolerance:
            return -math.inf
        return max(float(gmpy2.log(ratio / (tolerance or 1e-300))), 1e-9)


class Narrowing:
    """Bounds the nodes of a model, given a range for each position."""

    def __init__(
        self,
        model: Model,
        range_at: Callable[[Node], Range],
        tolerance: Any,
        options: Options,
        frontier: Collection[Any] = (),
    ) -> None:
        self.model, self.range_at, self.tolerance = model, range_at, tolerance
        self.options, self.frontier = options, frontier  # the states at which a file stops
        self._cuts: list[CutOffPair] = []  # the first that closed, and the latest

    def bounds(self, cut: CutOffPair, node: Node, affine: AffineMap = IDENTITY) -> Enclosure:
        """Return what a cut says of a node: exactly, if that may close its bounds or join them."""
        found = Enclosure.of(cut.rough.get(node, (-math.inf, math.inf)), affine)
        if node not in cut.explored or cut.unclear or not cut.is_blurred(node):
            return found
        if self.is_closed(found) and not (self.model.exact and cut.may_meet(node)):
            return found
        return Enclosure.of(cut.exact(node), affine)

    def is_closed(self, found: Enclosure) -> bool:
        """Tell whether bounds are within the tolerance."""
        return found.excess(self.tolerance) <= 0

    def promised(self, found: Enclosure, node: Node, affine: AffineMap) -> Enclosure:
        """Return bounds less any part that the promise for the node itself rules out."""
        if not self.model.is_position(node):
            return found
        low, high = Enclosure.of(self.range_at(node), affine)
        if found.low > high or found.high < low:
            raise self._broken(node, *found.without(affine))
        return Enclosure(max(found.low, low), min(found.high, high))

    def close(self, node: Node, affine: AffineMap = IDENTITY) -> CutOffPair:
        """Return a cut that has explored a node and closes its bounds, or raise."""
        for cut in self._cuts:
            if node in cut.explored and self.is_closed(self.bounds(cut, node, affine)):
                return cut
        if symbols_in(layers(self.model.state(node))[1]):  # as a goal, it would never be reached
            raise refuse_symbols()
        found, excesses, last = Enclosure(-math.inf, math.inf), list[float](), None
        try:
            with self.options.bar("narrowing") as bar, sparing_collector():
                while not excesses or excesses[-1] > 0:
                    if last is not None:
                        self._give_up(last, excesses)
                    explored = self._explore(node, last)
                    quiet = replace(self.options, progress=False)
                    last = CutOffPair(self.model, node, explored, self.range_at, quiet)
                    self._check_promise(last)
                    found = self.bounds(last, node, affine)
                    excesses.append(found.excess(self.tolerance))
                    bar.advance(len(last.rough) // 2)
        except TooLargeError as error:
            if error.bounds is not None:  # a strategy's own bounds did not close
                raise
            if last is not None and last.unclear:
                error.problem += f" With an infinite end in the range: {last.unclear.problem}"
            raise self._refusal(error, node, self.promised(found, node, affine)) from None
        assert last is not None
        self._cuts[1:] = [last]
        return last

    def _give_up(self, cut: CutOffPair, excesses: list[float]) -> None:
        """Raise if there is no room for another round, or if the trend is not going to close."""
        game, limit = cut.sides[1].game, self.options.max_states
        if len(game) > 0.9 * limit:
            raise TooLargeError(f"The limit of {limit:,} nodes is reached.")
        patience = _PATIENCE * min(max(limit / MAX_STATES, 1), 50)
        if len(game.indices) < patience or len(excesses) < 4:
            return
        before, gain = (a - b if a > b else 0 for a, b in (excesses[-3:-1], excesses[-2:]))
        growth = min(gain / before, 8) if 0 < before < math.inf else 2
        rounds = math.ceil(math.log2(limit / len(game)))
        if not sum(gain * growth**k for k in range(1, rounds + 1)) >= excesses[-1]:
            how = "too slowly" if gain > 1e-3 else "no further"
            raise TooLargeError(f"After {len(game):,} nodes, exploring narrows them {how}.")

    def _refusal(self, cause: TooLargeError, node: Node, found: Enclosure) -> TooLargeError:
        low, high = rounded_outwards(*found)
        lacks = [name for name, x in (("lower", -low), ("upper", high)) if x == math.inf]
        error = TooLargeError(
            f"The bounds on {self.model.describe(node)} do not close: they are {show(low)} and "
            f"{show(high)}{f', so no {lacks[0]} bound is proved' if lacks else ''}. "
            + cause.problem,
            "If play can drift away for ever, make within a function whose range narrows there. "
            "Otherwise pass a larger tolerance, or a larger max_states to look further.",
        )
        error.bounds = low, high
        return error

    def _check_promise(self, cut: CutOffPair) -> None:
        game = cut.sides[1].game
        for index, (node, _) in enumerate(game.nodes):
            if node in cut.explored and self.model.is_position(node):
                (low, high), (least, most) = cut.rough[node], self.range_at(node)
                if low > most or high < least:
                    raise game.blame(self._broken(node, low, high), index)

    def _broken(self, position: Node, low: Any, high: Any) -> RulesError:
        least, most = self.range_at(position)
        worth = f"at least {_brief(low)}" if low > most else f"at most {_brief(high)}"
        return RulesError(
            f"The promise of within is false: it puts {self.model.describe(position)} from "
            f"{_brief(least)} to {_brief(most)}, yet that is worth {worth} if the rest hold.",
            "Give a range that holds the value of every position.",
        )

    def _explore(self, root: Node, last: CutOffPair | None) -> set[Node]:
        """Return the nodes that `last` explored and about as many more, in whole calls.

        This is Dijkstra's search. A position costs the logarithm of 1 over its weight: the chance
        and the factors of the likeliest way there, times the width of its range.
        """
        model, limit = self.model, self.options.max_states
        explored, known = (set(last.explored), last.rough) if last else (set(), {})
        size = len(last.sides[1].game) if last else 0
        room = min(max(size, _FIRST_ROUND), (limit - size + 1) // 2)
        size_guard = SizeGuard(model.state(root), limit)
        audit = Audit[Node](lambda x, _: model.audit(x, range(len(model.spec(x).labels))))
        order, passed, new, fault = count(), set(), set[Node](), ""
        queue = [(False, 0.0, 0, 0.0, root)]  # what is explored comes first
        while queue and len(new) < room and not fault:
            *_, cost, position = heapq.heappop(queue)
            if self.frontier and model.state(position) in self.frontier:
                continue
            fault, call = size_guard.fault(model.state(position), 1, ()), [(cost, position)]
            while call and len(new) <= limit:
                cost, node = call.pop()
                if node in passed:
                    continue
                steps = self._steps(node, known if node in explored else {})
                passed.add(node)
                explored.add(node)
                if steps is None:
                    return explored
                for step, to in steps:
                    if to not in known:
                        new.add(to)
                    if not model.is_position(to):
                        call.append((cost + step, to))
                    elif to not in passed:
                        total, is_new = cost + max(step, _LEAST_COST), to not in explored
                        key = total + self._cost_of_range(to) if is_new else total
                        heapq.heappush(queue, (is_new, key, next(order), total, to))
        audit.review(passed)
        if fault or (last and len(explored) == len(last.explored)):
            what = "file" if self.frontier else "game"
            raise TooLargeError(f"The {what} has {fault or 'no more positions that matter'}.")
        return explored

    def _cost_of_range(self, position: Node) -> float:
        low, high = self.range_at(position)
        return _cost(_INFINITE_WIDTH if float in (type(low), type(high)) else high - low)

    def _steps(
        self, node: Node, known: Mapping[Node, tuple[float, float]]
    ) -> list[tuple[float, Node]] | None:
        """Return the cost and the target of each edge, less the moves that are clearly worse."""
        try:
            if not (spec := self.model.spec(node)).labels:
                return []
            edges = list(zip(*self.model.expand(node, spec), strict=True))
        except Exception:  # the explorer meets it again, and tells how play gets there
            return None
        if spec.owner and known:
            sure, hopes = spec.owner * known[node][spec.owner < 0], []
            for (reward, factor), to in edges:
                reward, gain = (
                    to_float(reward),
                    to_float(factor) * known[to][factor * spec.owner > 0],
                )
                hopes.append(spec.owner * (reward + gain) + 1e-12 * (abs(reward) + abs(gain)))
            edges = [edge for edge, hope in zip(edges, hopes, strict=True) if not hope < sure]
        costs = map(_cost, spec.chances) if spec.chances else repeat(math.log(len(edges)))
        return [
            (cost if affine is IDENTITY else cost + _cost(affine[1]), to)
            for cost, (affine, to) in zip(costs, edges, strict=False)
        ]


def _cost(weight: Number) -> float:
    if is_symbolic(weight):
        raise refuse_symbols()
    size = abs(to_float(weight))
    return -math.log(size + 1e-320) if size < math.inf else -710.0


def _brief(end: Any) -> str:
    text = show(to_sympy(to_mpq(end)))
    return text if len(text) < 16 else f"{to_float(end):.12g}"
