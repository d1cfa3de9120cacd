"""The value, the best moves and the strategy at any node, each explored for until it is proved."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any, NoReturn

import numpy as np

from symgame.errors import SymgameError, TooLargeError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.bounded.cutoff import CutOffPair, refuse_symbols
from symgame.methods.bounded.promise import Promise, Range
from symgame.methods.bounded.search import Enclosure, Narrowing
from symgame.methods.result import Result, uniform_over
from symgame.methods.total.arithmetic import Rationals, overflow
from symgame.methods.total.parts import Part, SolvedParts
from symgame.models.model import Edges, Model, Node, Wrapper
from symgame.models.played import Played
from symgame.numbers.reading import is_symbolic, to_float, to_mpq, to_sympy
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.refusals import SECRETS, Refusal
from symgame.rules.specs import FAILED, SECRET_KINDS, WITH_SUMS, NodeSpec, require_kind
from symgame.runtime.options import Options

_CUT = "End the game with with_horizon, and leave within out."
HIDDEN = Refusal("a hidden position has no value of its own", _CUT)
UNEXPLORED = Refusal(
    "what is unexplored changes the chances", f"Condition single rolls, with d.given(test). {_CUT}"
)


class Promised(Wrapper):
    """A game with its promise. Every round passes the same nodes, so answers are remembered."""

    def __init__(self, inner: Model, promise: Promise) -> None:
        super().__init__(inner)
        self._promise, self._rules = promise, inner.inner if isinstance(inner, Played) else inner
        self.specs: dict[Node, NodeSpec] = {}
        self._edges: dict[Node, Edges] = {}
        self._ranges: dict[Node, Range] = {}

    def spec(self, node: Node) -> NodeSpec:
        if (spec := self.specs.get(node)) is None:
            spec = self._rules.spec(node)
            if spec.kind == FAILED:
                raise UNEXPLORED.error("within", "rules with assume")
            if spec.kind in SECRET_KINDS:
                raise HIDDEN.error("within", SECRETS)
            require_kind(spec, "within", WITH_SUMS)
            spec = self.specs[node] = self.inner.spec(node) if spec.is_decision else spec
        return spec

    def expand(self, node: Node, spec: NodeSpec, move_ids: Sequence[int] | None = None) -> Edges:
        if move_ids is not None:
            return self.inner.expand(node, self.spec(node), move_ids)
        if (edges := self._edges.get(node)) is None:
            edges = self._edges[node] = self.inner.expand(node, spec)
        return edges

    def range_at(self, position: Node) -> Range:
        """Return the range that is promised for a position."""
        if (ends := self._ranges.get(position)) is None:
            ends = self._ranges[position] = self._promise(self.state(position))
        return ends

    def range_or_endless(self, position: Node) -> Range:
        """Return that range, widened to hold what endless play is worth."""
        low, high = self.range_at(position)
        endless = to_mpq(self._rules.endless(position, self._rules.spec(position)))
        low, high = min(low, endless), max(high, endless)
        # An infinite gain may be had only by coming back, and playing otherwise.
        return to_mpq(0) if low == math.inf else low, to_mpq(0) if high == -math.inf else high


class BoundedParts(SolvedParts):
    """Each node is a part of its own, which is explored for when something is asked of it."""

    def __init__(
        self,
        model: Model,
        promise: Promise,
        tolerance: Any,
        options: Options,
        frontier: Collection[Any],
    ) -> None:
        super().__init__(model, options)
        self.promised = promised = Promised(model, promise)
        self.search = Narrowing(promised, promised.range_at, tolerance, options, frontier)
        self._securing = Narrowing(
            promised, promised.range_or_endless, tolerance / 4, options, frontier
        )
        self._found: dict[Node, Enclosure] = {}
        self._settled: dict[Node, tuple[int, ...]] = {}
        self._explored: set[Node] = set()  # for the sake of the settled moves

    def known(self, node: Node, with_moves: bool = True) -> Part:
        return self.find(node)

    def find(self, node: Node, with_moves: bool = True) -> Part:
        spec = self.promised.spec(node)
        affines, targets = self.promised.expand(node, spec) if spec.labels else ((), ())
        numbers = np.arange(1, len(targets) + 1, dtype=np.int32)
        arrays = np.zeros(1, np.int32), np.array([0, len(targets)], np.int64), numbers, numbers
        game = SparseGame(
            self.model, [node, *targets], {node: 0}, [spec], [IDENTITY, *affines], *arrays
        )
        columns = lambda _: self.lookup(node, IDENTITY), lambda _: self.best(node)
        policy, by_bounds = uniform_over(lambda _: self.played(node)), _ByBounds(self)
        return Result(game, by_bounds, *columns, policy, by_bounds), 0

    def enclosure(self, node: Node, affine: AffineMap = IDENTITY) -> Enclosure:
        """Return closed bounds on `reward + factor * value` for a node, or raise."""
        if any(map(is_symbolic, affine)):
            raise refuse_symbols()
        search, known = self.search, self._found.get(node)
        if affine[1] == 0:
            return Enclosure.of((affine[0], affine[0]))
        if known is None or not search.is_closed(found := Enclosure.of(known, affine)):
            found = search.bounds(search.close(node, affine), node, affine)
            self._found[node] = found.without(affine)
        return found

    def lookup(self, node: Node, affine: AffineMap) -> Any:
        found = self.enclosure(node, affine)
        if found.low == found.high and self.model.exact:
            return to_sympy(found.low)
        low, high = self.search.promised(found, node, affine)
        value = to_float(low if low == high else (low + high) / 2)
        if math.isnan(value):
            raise overflow(self.find(node)[0].game, 0)
        return value

    def best(self, node: Node) -> list[int]:
        """Return the indices of the moves that are not proved worse, be the choice free or not."""
        search, (spec, affines, targets) = self.search, self.edges(node)
        moves, cut = list(zip(targets, affines, strict=True)), search.close(node)
        found = [search.bounds(cut, *move) for move in moves]

        def left() -> list[int]:
            ends = [sorted(spec.owner * end for end in each) for each in found]
            sure = max(least for least, _ in ends)
            return [index for index, (_, most) in enumerate(ends) if most >= sure]

        for index in left():
            if not search.is_closed(found[index]) and index in (rivals := left()) and rivals[1:]:
                try:
                    found[index] = self.enclosure(*moves[index])
                except TooLargeError as error:
                    if self.promised.spec(node).offered:  # then no move is known to be best
                        raise
                    found[index] = Enclosure.of(error.bounds or found[index])
        return left()

    def played(self, node: Node) -> tuple[int, ...]:
        """Return the moves that secure the chooser's bound; they are settled once and for all.

        Best moves can walk to the frontier, and on to each later one, for a promise that is never
        kept. So here the frontier is worth no more to a chooser than endless play. All choices
        whose bounds are closed are settled together, and this node's are 4 times as narrow: play
        is unlikely to need a later cut, and that cut allows for the moves settled before.
        """
        if node not in self._settled:
            securing, model = self._securing, self.promised
            cut = securing.close(node)
            self._explored |= cut.explored | self.search.close(model.start).explored
            whole = CutOffPair(
                model, node, self._explored, securing.range_at, cut.options, self._settled
            )
            settled = {}
            for each in cut.explored:
                if model.spec(each).owner and each not in self._settled:
                    found = securing.bounds(cut, each)
                    if self.search.is_closed(found):
                        is_exact = found != Enclosure.of(cut.rough[each])
                        settled[each] = whole.securing(each, is_exact)
            self._settled |= {each: moves for each, moves in settled.items() if moves}
        return self._settled[node]


class _ByBounds(Rationals):
    """The arithmetic of a part, whose only node is looked up by its bounds."""

    def __init__(self, parts: BoundedParts) -> None:
        self._parts = parts

    def lookup(self, result: Result, node: int, affine: AffineMap) -> Any:
        return self._parts.lookup(result.game.nodes[node], affine)

    def check(self, result: Result) -> NoReturn:
        raise SymgameError("A part is proved with the cut that it comes from.")
