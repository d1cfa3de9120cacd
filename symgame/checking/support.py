"""The exact checker, on a game whose formulas may be 0 or undefined where the symbols lie.

An outcome whose chance is 0 does not happen, and a factor of 0 ends play. Either can close a loop
or shut out an infinity, so such edges are taken out before the components are found.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from symgame.checking.exact import Checker, Claim, Hint
from symgame.checking.ratios import Order, Ratio, Undecided, deciding
from symgame.exploring.sparse_game import SparseGame
from symgame.numbers.reading import Number
from symgame.rules.specs import CHANCE
from symgame.runtime.late import nx

# A value: a rational function, or an infinity.
Value: TypeAlias = Ratio | float
# The best moves of a choice, and those that the strategy plays.
Moves: TypeAlias = tuple[Sequence[int], Sequence[int]]


class SupportChecker(Checker):
    """Checks the components of the graph of those edges that `order` does not find to be 0."""

    def __init__(self, game: SparseGame, hint: Hint, order: Order) -> None:
        self.order = order
        super().__init__(game, hint, self._defined)
        self.stop = len(game)  # an added end worth 0, to which a factor of 0 leads
        self._kept = [[i for i, p in enumerate(row) if p is None or p] for row in self.chances]
        self.chances = [[p for p in row if p is None or p] for row in self.chances]
        stops = [factor is not None and not factor for _, factor in self.affines]
        poles = [
            any(x is None for x in (*chances, *map(self._defined, (spec.payoff, spec.endless))))
            for spec, chances in zip(game.specs, self.chances, strict=True)
        ]
        self.faults: dict[int, str] = {}  # why a node can have no value
        for node in range(len(game)):
            edges = []
            for edge in self.kept_edges(node):
                reward, factor = self.affines[self.affine[edge]]
                ended = reward, order.finite(1), self.stop
                edges.append(
                    ended if stops[self.affine[edge]] else (reward, factor, self.indices[edge])
                )
            self.edges[node] = edges
            if poles[self.spec[node]] or any(a is None or b is None for a, b, _ in edges):
                self.faults[node] = "has a number that divides by 0"

    def kept_edges(self, node: int) -> Sequence[int]:
        """Return the indices of a node's edges, less the outcomes that cannot happen."""
        edges = self.game.edges(node)
        return (
            [edges[i] for i in self._kept[self.spec[node]]] if self.kind[node] == CHANCE else edges
        )

    def _defined(self, number: Number) -> Value | None:
        """Return one of the game's numbers, or `None` if it divides by 0."""
        try:
            value = self.order.number(number)
        except ZeroDivisionError:
            return None
        return None if isinstance(value, Ratio) and self.order.is_zero(value.bottom) else value

    def may_be_chance(self, size: Ratio) -> bool:
        try:
            return size <= 1
        except Undecided:
            return True  # symbolic coefficients count as chances

    def endless(self, node: int) -> Value:
        return self.order.number(0 if node == self.stop else self.game.spec_of(node).endless)

    def components(self) -> list[list[int]]:
        """Return the strongly connected components, successors first."""
        successors = {node: self.successors(node) for node in range(self.stop)}
        graph = nx.condensation(nx.DiGraph(successors))
        return [sorted(graph.nodes[i]["members"]) for i in nx.topological_sort(graph)][::-1]

    def successors(self, node: int) -> list[int]:
        """Return the game's nodes that a node can lead to."""
        return [to for _, _, to in self.edges[node] if to != self.stop]

    def check_component(
        self, nodes: Sequence[int], values: Mapping[int, Value | None], moves: Mapping[int, Moves]
    ) -> None:
        """Prove a component, given its `values` and those of its successors."""
        missing = any(value is None for value in values.values())
        self.require(not missing, nodes[0], "rests on a value that does not exist")
        claim = Claim(
            1,
            {node: values[node] for node in nodes},
            {node: best for node, (best, _) in moves.items()},
            {node: strategy for node, (_, strategy) in moves.items()},
        )
        with deciding(self.game, nodes[0]):
            for node, value in claim.values.items():
                self.require(node not in self.faults, node, self.faults.get(node, ""))
                pole = isinstance(value, Ratio) and self.order.is_zero(value.bottom)
                self.require(not pole, node, "has a formula that divides by 0")
            self.check_block(claim, {**values, self.stop: self.order.finite(0)})


def is_worth(shown: Value, reward: Ratio, factor: Ratio, value: Value | None) -> bool:
    """Tell whether `shown` is `reward + factor * value`; a factor of 0 needs no value."""
    worth: Value
    if not factor:
        worth = reward
    elif isinstance(value, Ratio):
        worth = reward + factor * value
    elif value is not None:
        worth = value if factor > 0 else -value
    else:
        return False
    ratios = (x for x in (shown, worth, factor) if isinstance(x, Ratio))
    return not any(x.order.is_zero(x.bottom) for x in ratios) and shown == worth
