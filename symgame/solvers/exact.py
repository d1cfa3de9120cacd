"""Exact values, each computed when it is first needed.

Float bounds may have ruled moves out beforehand. A value then rests only on the nodes that the
remaining, live, moves can reach.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from symgame.graphs.arrays import Arrays
from symgame.graphs.explorer import sparing_collector
from symgame.rules.menus import CHANCE, END
from symgame.solvers.checker import Claim
from symgame.solvers.components import ComponentFinder
from symgame.solvers.equations import Block, Equations, common_scale
from symgame.solvers.kernels import ENTERED, HEAD
from symgame.values.numbers import Number, to_mpq
from symgame.values.progress import Progress


class ExactValues:
    """The value of each node under best play, in the field that `number` maps into."""

    def __init__(
        self, arrays: Arrays, number: Callable[[Number], Any] = to_mpq, progress: bool = True
    ) -> None:
        self.arrays = arrays
        self.equations = Equations(arrays, number)
        self.finder = ComponentFinder(arrays)
        self.progress = progress
        self.live = np.ones(len(arrays.target), np.uint8)
        self.guess = arrays.first[:-1].copy()  # of each choice's best edge
        self.ends = np.zeros(len(arrays), np.uint8)  # where live play is known to end
        payoffs = np.empty(len(arrays.menus), object)
        payoffs[:] = self.equations.payoffs
        self.known: list[Any] = payoffs[arrays.menu].tolist()
        self.safe_edges: dict[int, list[int]] = {}
        self._settled = (arrays.kind == END).astype(np.uint8)
        self._live = self.live.data

    def value(self, node: int) -> Any:
        """Return a node's value."""
        if not self._settled[node]:
            self.settle([node])
        return self.known[node]

    def best(self, node: int) -> list[int]:
        """Return the places of a choice's moves that tie for best."""
        equations = self.equations
        edges = equations.live_edges(node, self._live)
        if len(edges) > 1:
            self.settle([node, *(equations.target[edge] for edge in edges)])
            worths = zip(edges, equations.worths(edges, self.known), strict=True)
            edges = [edge for edge, worth in worths if worth == self.known[node]]
        return [edge - equations.first[node] for edge in edges]

    def safe(self, node: int) -> list[int]:
        """Return the places of the best moves, less any that could stall for ever at a cost."""
        if node in self.safe_edges:
            return [edge - self.equations.first[node] for edge in self.safe_edges[node]]
        return self.best(node)

    def settle(self, roots: Sequence[int]) -> None:
        """Compute the values of some nodes, and whatever they rest on."""
        known, settled, backup = self.known, self._settled.data, self.equations.backup
        if all(settled[root] for root in roots):
            return
        components = self.finder.find(roots, self.live, self._settled)
        bar = Progress("exact values", len(components.order), wanted=self.progress)
        with bar, sparing_collector():
            # Successors come first, so a component's only unknowns are its own nodes.
            for nodes, flags in components.each():
                if flags[-1] & HEAD:
                    wanted = [place for place, flag in enumerate(flags) if flag & ENTERED]
                    block = self._solve(nodes, wanted)
                    self._keep(nodes, block, wanted)
                else:
                    known[nodes[0]] = backup(nodes[0], self._live, known)
                    settled[nodes[0]] = 1
                bar.advance(len(nodes))

    def _solve(self, nodes: Sequence[int], wanted: list[int] | None, scale: Any = 1) -> Block:
        ends = bool(self.ends[nodes[0]])
        return self.equations.solve(nodes, self._live, self.known, self.guess, ends, wanted, scale)

    def _keep(self, nodes: Sequence[int], block: Block, wanted: Sequence[int]) -> None:
        # A part of a component can be solved again later only if play in it is known to end.
        partial = self.ends[nodes[0]] or None in block.values
        kept = wanted if partial and block.scale != 1 else range(len(nodes))
        kept = [place for place in kept if block.values[place] is not None]
        for place in kept:
            self.known[nodes[place]] = block.value(place)
        self.safe_edges.update(block.safe)
        # One step, so that an interruption leaves no half of a component.
        self._settled[[nodes[place] for place in kept]] = 1

    def claims(self) -> Iterator[Claim]:
        """Yield every node's value and moves for the checker, from the end of the game back."""
        arrays, equations, known = self.arrays, self.equations, self.known
        everything = np.ones_like(self.live), np.zeros_like(self._settled)
        for nodes, flags in self.finder.find([0], *everything).each():
            missing = [node for node in nodes if not self._settled[node]]
            scale, values = 1, {}
            if missing and not flags[-1] & HEAD:
                self.settle(missing)
            elif missing:
                # Huge values inside a cycle are made on the way, and not kept.
                exits = {*arrays.target[arrays.edges_of(np.array(nodes))[0]].tolist(), *nodes}
                block = self._solve(missing, None, common_scale(known[to] for to in exits))
                entered = {node for node, flag in zip(nodes, flags, strict=True) if flag & ENTERED}
                for place, node in enumerate(missing):
                    if node in entered:
                        known[node], self._settled[node] = block.value(place), 1
                scale, values = block.scale, dict(zip(missing, block.values, strict=True))
            for node in nodes:
                if node not in values:
                    value = known[node]
                    values[node] = value if scale == 1 or type(value) is float else value * scale
            choices = [node for node in nodes if equations.kind[node] not in (CHANCE, END)]
            best = {node: self.best(node) for node in choices}
            safe = {n: self.safe(n) if n in self.safe_edges else best[n] for n in choices}
            yield Claim(scale, values, best, safe)
