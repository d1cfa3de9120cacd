"""A game cut off at its unexplored positions, and the bounds that solving it gives.

A value never falls when a value that it rests on rises, unless the factors between them multiply
to a negative number. So the lower game pays each unexplored position the low end of its range,
or the high end from the other seat, and the upper game does the opposite. `side` is -1 or 1.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from symgame.algorithms.attractors import OwnedGraph, attractor
from symgame.checking.exact import Claim
from symgame.errors import EndlessPlayError, SymbolicError, SymgameError
from symgame.exploring.explorer import explore_sparse
from symgame.methods.bounded.promise import Range
from symgame.methods.total.exact import ExactValues
from symgame.methods.total.floats import FloatValues
from symgame.methods.total.sums import check_sums
from symgame.models.model import Edges, Model, Node, SeatedNode
from symgame.models.played import Seated
from symgame.numbers.counts import FOR_ANY_N
from symgame.numbers.reading import Number
from symgame.rules.refusals import Refusal
from symgame.rules.specs import END, HIGH, LOW, NodeSpec
from symgame.runtime.options import Options

# The indices of the moves that a strategy has settled on, by node.
Settled: TypeAlias = Mapping[Node, tuple[int, ...]]

ONLY_FRACTIONS = Refusal(
    "bounds are numbers", f"Put fractions in; sweep takes a grid of them. {FOR_ANY_N}"
)


def refuse_symbols() -> SymgameError:
    """Return the error for a game or a look-up that is not made of fractions."""
    return ONLY_FRACTIONS.error("within", "symbols or irrational constants", SymbolicError)


class CutOff(Seated):
    """One side's game. The player whom that side does not favour keeps to the `settled` moves."""

    def __init__(self, cut: CutOffPair, side: int) -> None:
        super().__init__(cut.model)
        self.start, self._side = (cut.root, 1), side
        self._explored, self._range_at, self._settled = cut.explored, cut.range_at, cut.settled
        self._ends: dict[Number, NodeSpec] = {}
        self._narrowed: dict[Node, NodeSpec] = {}

    @property
    def has_infinite_end(self) -> bool:
        """Whether an unexplored position has been paid an infinity."""
        return float in map(type, self._ends)

    def spec(self, node: SeatedNode) -> NodeSpec:
        plain, seat = node
        if plain not in self._explored and self.inner.is_position(plain):
            payoff = self._range_at(plain)[self._side * seat > 0]
            if payoff not in self._ends:
                self._ends[payoff] = NodeSpec(END, payoff=payoff)
            return self._ends[payoff]
        spec = self.inner.spec(plain)
        if plain in self._settled and spec.owner * seat != self._side:
            labels = tuple(spec.labels[move] for move in self._settled[plain])
            return self._narrowed.setdefault(node, replace(spec, labels=labels))
        return spec

    def expand(
        self, node: SeatedNode, spec: NodeSpec, move_ids: Sequence[int] | None = None
    ) -> Edges:
        if node in self._narrowed:
            moves = self._settled[node[0]]
            move_ids = moves if move_ids is None else [moves[i] for i in move_ids]
        return super().expand(node, spec, move_ids)

    def audit(self, node: SeatedNode, move_ids: Sequence[int]) -> None:
        if node[0] in self._explored:
            super().audit(node, move_ids)


class SolvedSide:
    """Floats bound every node. An exact value, which may be very long, is found on demand."""

    def __init__(self, model: CutOff, options: Options) -> None:
        self.game = explore_sparse(model, options)
        if self.game.is_symbolic:
            raise refuse_symbols()
        check_sums(self.game)
        self.exact = ExactValues(self.game)
        self.floats = FloatValues(self.exact, rounded=False)
        self.unclear: EndlessPlayError | None = None  # why it has no value
        try:
            self.floats.bound()
        except EndlessPlayError as error:
            if not model.has_infinite_end:  # which may clash with the rules' own infinities
                raise
            self.unclear = error.with_traceback(None)
        self._is_exact = bool(self.unclear or self.floats.claim().solved.any())

    def value(self, index: int) -> Any:
        """Return a node's exact value."""
        self._is_exact = True
        return self.exact.value(index)

    def claims(self) -> Iterator[Claim] | None:
        """Return the exact values for the checker, if anything rests on them."""
        return self.exact.claims(self.exact.relied_on()) if self._is_exact else None

    def rough(self, side: int) -> list[float]:
        """Return a float on one side of each node's value."""
        values = self.floats.values
        with np.errstate(all="ignore"):
            ends = np.nextafter(values + side * self.floats.errors, side * math.inf)
        ends = np.where(np.isinf(values), values, ends)
        return np.where(np.isnan(ends), side * math.inf, ends).tolist()  # type: ignore[no-any-return]


class CutOffPair:
    """All that play reaches from `root`, up to the nodes that are not `explored`."""

    def __init__(
        self,
        model: Model,
        root: Node,
        explored: set[Node],
        range_at: Callable[[Node], Range],
        options: Options,
        settled: Settled | None = None,
    ) -> None:
        self.model, self.root, self.explored, self.range_at = model, root, explored, range_at
        self.settled, self.options = settled or {}, options
        self.sides = {side: SolvedSide(CutOff(self, side), options) for side in (-1, 1)}
        self.unclear = self.sides[-1].unclear or self.sides[1].unclear

    def place(self, node: Node, side: int) -> tuple[SolvedSide, int] | None:
        """Return the game that bounds a node's value from one side, and its number there."""
        for seat in (1, -1):
            solved = self.sides[side * seat]
            if (index := solved.game.index.get((node, seat))) is not None:
                return solved, index
        return None

    def _places(self, node: Node) -> list[tuple[SolvedSide, int]]:
        return [place for side in (-1, 1) if (place := self.place(node, side))]

    @cached_property
    def rough(self) -> dict[Node, tuple[float, float]]:
        """The float bounds of each node. With no settled moves, both games are numbered alike."""
        if self.unclear:
            return {node: (-math.inf, math.inf) for node, _ in self.sides[1].game.nodes}
        found = {}
        for seat in (-1, 1):
            nodes = self.sides[seat].game.nodes
            if seat == 1 or any(at == seat for _, at in nodes):
                ends = zip(
                    nodes, self.sides[-seat].rough(-1), self.sides[seat].rough(1), strict=True
                )
                found.update({node: (low, high) for (node, at), low, high in ends if at == seat})
        return found

    def exact(self, node: Node) -> tuple[Any, Any]:
        """Return a node's values in the two games."""
        low, high = (solved.value(index) for solved, index in self._places(node))
        return low, high

    def is_blurred(self, node: Node) -> bool:
        """Tell whether rounding may be most of the gap between a node's float bounds."""
        (low, high), places = self.rough[node], self._places(node)
        if any(math.isnan(solved.floats.values[index]) for solved, index in places):
            return True
        return not high - low > 8 * sum(solved.floats.errors[index] for solved, index in places)

    def may_meet(self, node: Node) -> bool:
        """Tell whether a node's two values can be equal, without computing them."""
        return self._places(node)[0][1] not in self._apart

    @cached_property
    def _apart(self) -> Container[int]:
        """The nodes from which play may reach an open range, however each secures their bound."""
        lower, upper = self.sides[-1], self.sides[1]
        game, targets = lower.game, lower.game.indices.tolist()
        spans = pairwise(game.indptr.tolist())
        graph = OwnedGraph(game.owner.tolist(), [targets[low:high] for low, high in spans])
        moves = {
            index: (lower if graph.owners[index] == seat else upper).floats.best(index)
            for index, (_, seat) in enumerate(game.nodes)
        }
        is_open = [x not in self.explored and len({*self.range_at(x)}) > 1 for x, _ in game.nodes]
        return attractor(graph, moves, (HIGH, LOW), lambda i, k: is_open[graph.successors[i][k]])

    def securing(self, node: Node, exactly: bool) -> tuple[int, ...]:
        """Return the moves by which a chooser secures their bound; none if play avoids the node."""
        if (place := self.place(node, -self.model.spec(node).owner)) is None:
            return ()
        solved, index = place
        if exactly or not solved.exact.ends[index]:
            solved.exact.value(index)  # which finds the tied moves that only stall
            return tuple(solved.exact.progressing(index))
        return tuple(solved.floats.best(index))
