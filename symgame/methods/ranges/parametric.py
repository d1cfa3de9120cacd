"""Every node's value and moves along a range, one component at a time, from the end.

A component is solved at the first place, by the ordinary solver. That solution holds until a
successor's formula changes or one of its comparisons reaches a root. There it is solved again.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from symgame.algorithms.attractors import OUT
from symgame.errors import EndlessPlayError, RulesError, SymgameError
from symgame.methods.formulas.rational_functions import Formula
from symgame.methods.ranges.line import Cut, LineField, StepFunction, add_value
from symgame.methods.ranges.support import SupportInterval
from symgame.methods.total.arena import Arena
from symgame.methods.total.bellman import BellmanOperator
from symgame.methods.total.endless import always_ends
from symgame.methods.total.sums import check_components, has_sums
from symgame.rules.specs import CHOICE, END
from symgame.runtime.options import Options


class Moves(NamedTuple):
    """The indices of the moves that tie for best, and of those among them that cannot stall."""

    best: tuple[int, ...]
    safe: tuple[int, ...]


NO_MOVES = Moves((), ())


class Pieces(NamedTuple):
    """By node: its values, and its moves if it is a choice.

    A value is a `Formula`, an infinity, or the error that says why there is none.
    """

    values: list[StepFunction[Any]]
    moves: list[StepFunction[Moves]]


def cells(
    support: SupportInterval, tracks: Sequence[StepFunction[Any]], nodes: Sequence[int], known: Any
) -> Iterator[tuple[Cut, Cut]]:
    """Yield each part of an interval on which some nodes' values, put in `known`, are fixed."""
    changes = []
    for node in nodes:
        track = tracks[node]
        for cut, value in zip(track.starts, track.items, strict=True):
            if not support.start < cut:
                known[node] = value
            elif cut < support.end:
                changes.append((cut, node, value))
    start = support.start
    for cut, node, value in sorted(changes, key=itemgetter(0)):
        if cut != start:
            yield start, cut
            start = cut
        known[node] = value
    yield start, support.end


def sweep(supports: Sequence[SupportInterval], field: LineField, options: Options) -> Pieces:
    """Return the pieces of every node."""
    size = len(supports[0].game)
    pieces = Pieces([StepFunction() for _ in range(size)], [StepFunction() for _ in range(size)])
    weights = [1 if s.start.point == s.end.point else 20 for s in supports]
    with options.bar("regions", size * sum(weights), "steps") as bar:
        for support, weight in zip(supports, weights, strict=True):
            sweeper = _IntervalSweep(support, field, pieces)
            for nodes, loops in support.components:
                sweeper.sweep(nodes, loops)
                bar.advance(weight * len(nodes))
    return pieces


class _IntervalSweep:
    """Extends the `pieces` of one component after another across one support interval."""

    def __init__(self, support: SupportInterval, field: LineField, pieces: Pieces) -> None:
        game = support.game
        self.support, self.field, self.pieces = support, field, pieces
        self.bellman = BellmanOperator(game, field.read)
        self.live = bytes([1]) * len(game.indices)
        self.known: list[Any] = [None] * len(game)
        self.guess = game.indptr[:-1].tolist()

    def sweep(self, nodes: list[int], loops: bool) -> None:
        support, field, known = self.support, self.field, self.known
        exits = support.exits(nodes)
        stops = loops and self._always_ends(nodes)
        for cut, limit in cells(support, self.pieces.values, exits, known):
            errors = [known[to] for to in exits if isinstance(known[to], SymgameError)]
            errors += [support.faults[nodes[0]]] if nodes[0] in support.faults else []
            if errors:
                self._fail(nodes, cut, errors[0])
                continue
            # Unless play can go on for ever, values that no move improves on are the right ones,
            # however they were found: only that last comparison needs watching.
            ends = not loops or (stops and all(isinstance(known[to], Formula) for to in exits))
            while cut < limit:
                field.move(cut, watching=not ends)
                try:
                    safe = self._solve_loop(nodes, ends) if loops else self._solve_node(nodes[0])
                except (EndlessPlayError, RulesError) as error:
                    # Play may not come here, so whether this matters is seen at the start.
                    end = field.next_breakpoint(limit)
                    self._fail(nodes, cut, _located(error, field, cut, end))
                else:
                    if ends:
                        field.move(cut, watching=True)
                    moves = self._moves(nodes, safe)
                    end = field.next_breakpoint(limit)
                    for node in nodes:
                        self._keep(node, cut, known[node], moves.get(node, NO_MOVES))
                cut = end

    def _always_ends(self, nodes: list[int]) -> bool:
        """Tell whether all play leaves a component, or is discounted, on the whole interval."""
        bellman, support = self.bellman, self.support
        local = {node: index for index, node in enumerate(nodes)}
        edges = [
            [
                (1, 0, bellman.affines[bellman.affine[edge]][1], local.get(to, OUT))
                for edge, (to, _) in enumerate(support.successors[node], bellman.indptr[node])
            ]
            for node in nodes
        ]
        if not all(b.is_constant() and -1 <= b <= 1 for out in edges for _, _, b, _ in out):
            return False  # a discount may reach 1
        return always_ends(Arena([bellman.owner[node] for node in nodes], edges, [0] * len(nodes)))

    def _solve_node(self, node: int) -> dict[int, list[int]]:
        bellman = self.bellman
        if bellman.kind[node] == END:
            self.known[node] = bellman.payoffs[bellman.spec[node]]
        else:
            self.known[node] = bellman.backup(node, self.live, self.known)
        return {}

    def _solve_loop(self, nodes: list[int], ends: bool) -> dict[int, list[int]]:
        if has_sums(game := self.support.game):
            members, rank = np.array(nodes, np.int64), np.zeros(len(game), np.int32)
            rank[members] = 1
            check_components(game, members, rank, [b for _, b in self.bellman.affines])
        block = self.bellman.solve(nodes, self.live, self.known, self.guess, ends)
        for index, node in enumerate(nodes):
            self.known[node] = block.value(index)
        return block.progressing

    def _moves(self, nodes: list[int], safe: dict[int, list[int]]) -> dict[int, Moves]:
        bellman, known, moves = self.bellman, self.known, {}
        for node in nodes:
            if bellman.kind[node] == CHOICE:
                first = bellman.indptr[node]
                move_values = bellman.move_values(range(first, bellman.indptr[node + 1]), known)
                best = tuple(
                    index for index, worth in enumerate(move_values) if worth == known[node]
                )
                kept = tuple(edge - first for edge in safe[node]) if node in safe else best
                moves[node], self.guess[node] = Moves(best, kept), first + kept[0]
        return moves

    def _keep(self, node: int, cut: Cut, value: Any, moves: Moves) -> None:
        if isinstance(value, Formula) and not cut.above and cut.point.is_rational:
            value = self.field.at(value, cut.point)
        add_value(self.pieces.values[node], cut, value)
        track = self.pieces.moves[node]
        if not track.items or track.items[-1] != moves:
            track.append(cut, moves)

    def _fail(self, nodes: list[int], cut: Cut, error: SymgameError) -> None:
        for node in nodes:
            self._keep(node, cut, error, NO_MOVES)


def _located(error: SymgameError, field: LineField, start: Cut, end: Cut) -> SymgameError:
    error = copy.copy(error)
    error.problem = f"For {field.where(start, end)}: {error.problem}"
    error.advice = f"{error.advice} Or narrow the range of {field.symbol} to leave that out."
    return error
