"""Exact values, each computed when it is first needed.

Float bounds may have ruled moves out beforehand. A value then rests only on the nodes that the
remaining, live, moves can reach.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from symgame.algorithms.scc import ENTERED, FEEDBACK, ComponentFinder
from symgame.checking.exact import Claim
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.total.bellman import BellmanOperator, Block, common_scale
from symgame.methods.total.feedback_elimination import FeedbackElimination
from symgame.rules.specs import CHOICE, END
from symgame.runtime.memory import sparing_collector
from symgame.runtime.progress import Progress

_LONG_CYCLE = 2_000  # nodes


class ExactValues:
    """The value of each node under best play, in the field that `bellman` computes in."""

    def __init__(self, game: SparseGame, bellman: BellmanOperator | None = None) -> None:
        self.game = game
        self.bellman = bellman or BellmanOperator(game)
        self._elimination = FeedbackElimination(self.bellman)
        self.finder = ComponentFinder(game)
        self.live = np.ones(len(game.indices), np.uint8)
        self.guess = game.indptr[:-1].copy()  # of each choice's best edge
        self.ends = np.zeros(len(game), np.uint8)  # where live play is known to end
        payoffs = np.empty(len(game.specs), object)
        payoffs[:] = self.bellman.payoffs
        self.known: list[Any] = payoffs[game.spec].tolist()
        self.progressing_edges: dict[int, list[int]] = {}
        self._is_known = (game.kind == END).astype(np.uint8)
        self._live = self.live.data

    def value(self, node: int) -> Any:
        """Return a node's value."""
        if not self._is_known[node]:
            self.compute([node])
        return self.known[node]

    def best(self, node: int) -> list[int]:
        """Return the indices of a choice's moves that tie for best."""
        bellman = self.bellman
        edges = bellman.live_edges(node, self._live)
        if len(edges) > 1:
            self.compute([node, *(bellman.indices[edge] for edge in edges)])
            move_values = zip(edges, bellman.move_values(edges, self.known), strict=True)
            edges = [edge for edge, worth in move_values if worth == self.known[node]]
        return [edge - bellman.indptr[node] for edge in edges]

    def progressing(self, node: int) -> list[int]:
        """Return the indices of the best moves, less any that could stall for ever at a cost."""
        if node in self.progressing_edges:
            return [edge - self.bellman.indptr[node] for edge in self.progressing_edges[node]]
        return self.best(node)

    def compute(self, roots: Sequence[int]) -> None:
        """Compute the values of some nodes, and whatever they rest on."""
        known, is_known, backup = self.known, self._is_known.data, self.bellman.backup
        if all(is_known[root] for root in roots):
            return
        components = self.finder.find(roots, self.live, self._is_known)
        order, flags = components.order.tolist(), components.flags.tolist()
        live, shown = self._live, 0
        with self._bar(len(order)) as bar, sparing_collector():
            # Successors come first, so a component's only unknowns are its own nodes.
            for count, (begin, end) in enumerate(pairwise(components.starts.tolist())):
                if flags[end - 1] & FEEDBACK:
                    if end - begin >= _LONG_CYCLE:  # which is one step, so the bar cannot wait
                        bar.show()
                    self._compute_cycle(order[begin:end], flags[begin:end])
                else:
                    node = order[begin]
                    known[node], is_known[node] = backup(node, live, known), 1
                if end - begin > 1 or count % 256 == 0:
                    bar.advance(end - shown)
                    shown = end

    def _bar(self, nodes: int) -> Progress:
        in_fractions = self.game.model.exact and not self.game.is_symbolic
        return self.game.options.bar("exact values", nodes, in_fractions=in_fractions)

    def _compute_cycle(self, nodes: list[int], flags: list[int]) -> None:
        # Later components need only the nodes at which play enters this one.
        feedback_nodes = [
            node for node, flag in zip(nodes, flags, strict=True) if flag & (FEEDBACK | ENTERED)
        ]
        values = self._elimination.solve(nodes, feedback_nodes, self._live, self.known)
        if values is None:
            block = self._solve(nodes)
            # Only where play is known to end can the rest of a component be left for later.
            kept = set(feedback_nodes if self.ends[nodes[0]] and block.scale != 1 else nodes)
            values = {node: block.value(i) for i, node in enumerate(nodes) if node in kept}
            self.progressing_edges.update(block.progressing)
        for node, value in values.items():
            self.known[node] = value
        self._is_known[list(values)] = 1  # at once, so that an interruption leaves no half

    def _solve(self, nodes: Sequence[int], scale: Any = 1) -> Block:
        ends = bool(self.ends[nodes[0]])
        return self.bellman.solve(nodes, self._live, self.known, self.guess, ends, scale)

    def relied_on(self) -> list[int]:
        """Return the nodes whose exact values have been used, or would decide a near tie."""
        first = self.game.indptr
        counted = np.concatenate([[0], np.cumsum(self.live, dtype=np.int64)])
        close = (counted[first[1:]] - counted[first[:-1]] > 1) & (self.game.kind == CHOICE)
        used = (self._is_known > 0) & (self.game.kind != END)
        return [0, *np.flatnonzero(close | used).tolist()]

    def claims(self, roots: Sequence[int] | None = None) -> Iterator[Claim]:
        """Yield values and moves for the checker, from the end of the game back.

        They are of every node, or of those that live edges reach from `roots`.
        """
        game, bellman, known = self.game, self.bellman, self.known
        live = np.ones_like(self.live) if roots is None else self.live
        for nodes, flags in self.finder.find(
            roots or [0], live, np.zeros_like(self._is_known)
        ).each():
            missing = [node for node in nodes if not self._is_known[node]]
            scale, values = 1, {}
            if missing and not flags[-1] & FEEDBACK:
                known[nodes[0]] = bellman.backup(nodes[0], self._live, known)
                self._is_known[nodes[0]] = 1
            elif missing:
                # Huge values inside a cycle are made on the way, and not kept.
                edges = game.edges_of(np.array(nodes, np.int64))[0]
                exits = {*game.indices[edges[live[edges] > 0]].tolist(), *nodes}
                block = self._solve(missing, common_scale(known[to] for to in exits))
                entered = {node for node, flag in zip(nodes, flags, strict=True) if flag & ENTERED}
                for index, node in enumerate(missing):
                    if node in entered:
                        known[node], self._is_known[node] = block.value(index), 1
                scale, values = block.scale, dict(zip(missing, block.values, strict=True))
            for node in nodes:
                if node not in values:
                    value = known[node]
                    values[node] = value if scale == 1 or type(value) is float else value * scale
            choices = [node for node in nodes if bellman.kind[node] == CHOICE]
            best = {node: self.best(node) for node in choices}
            played = {
                n: self.progressing(n) if n in self.progressing_edges else best[n] for n in choices
            }
            yield Claim(scale, values, best, played)
