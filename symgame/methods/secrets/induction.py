"""Backward induction over subgames, one strongly connected component at a time.

    value(root) = the value of its subgame, with value(exit) at each leaf

Each root gets a mix for each side, and two bounds: what MAX's mixes secure against any reply, and
what MIN's concede. In exact arithmetic they are equal. Otherwise they are rounded outwards.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import gmpy2
import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.matrix_games import solve_matrix
from symgame.algorithms.scc import components_of
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.formulas.uses import symbolic_uses
from symgame.methods.secrets.batches import Batches, as_mixes, shape_of
from symgame.methods.secrets.cycles import Cycle
from symgame.methods.secrets.sequence_form import (
    SMALL_MATRIX,
    Mixes,
    best_reply,
    leaf_payoffs,
    solve_subgame,
)
from symgame.methods.total.arithmetic import is_accurate, overflow, rounded_outwards
from symgame.models.model import Node
from symgame.models.secrets.records import refuse_inner
from symgame.models.secrets.subgames import ONE, Subgames, refuse_infinite, refuse_symbols
from symgame.numbers.reading import is_infinite, to_mpq
from symgame.rules.specs import BOTH, END, WITH_SECRETS
from symgame.runtime.memory import sparing_collector

Rounding: TypeAlias = Callable[[Any, Any], tuple[Any, Any]]

_WIDE = 24  # nodes that do not depend on each other, from which numpy pays
_FINE = 2**256  # where doubles are too coarse, bounds are multiples of 1 / _FINE
_REDONE = 1_000_000  # the most edges that are solved again in that way


class SubgameEquilibrium:
    """The roots of a game, which are the nodes that play can reach with no secret pending.

    `low`, `high` and `found` are by the game's node numbers, and are filled by a solver or a file.
    """

    def __init__(self, game: SparseGame, subgames: Subgames) -> None:
        game.require_kinds("solve", WITH_SECRETS)
        if game.is_symbolic:
            raise refuse_symbols(f"{next(symbolic_uses(game)).describe(game)} is not rational")
        if any(is_infinite(spec.payoff) for spec in map(refuse_inner, game.specs)):
            raise refuse_infinite()
        self.game, self.subgames = game, subgames
        self.successors = dict(self._roots())
        self.low: Any = [None] * len(game)
        self.high: Any = [None] * len(game)
        self.found: dict[int, Mixes] = {}
        self.batches: Batches | None = None

    def _roots(self) -> Iterator[tuple[int, NDArray[np.int32]]]:
        game, pending, met = self.game, [0], {0}
        first = game.indptr.tolist()
        is_public = np.array([spec.seen_by is BOTH for spec in game.specs], bool)[
            game.spec
        ].tolist()
        for node in pending:
            if is_public[node]:
                yield node, game.indices[first[node] : first[node + 1]]
                targets = game.indices[first[node] : first[node + 1]].tolist()
            else:
                targets = [game.index[to] for to in self.subgames.subgame(game.nodes[node]).exits]
                yield node, np.array(targets, np.int32)
            if not met.issuperset(targets):
                pending += [to for to in dict.fromkeys(targets) if to not in met]
                met.update(targets)

    def bounds(self, node: int) -> tuple[Any, Any]:
        """Return the bounds at a root or an end, as fractions."""
        if self.game.kind[node] == END:
            payoff = to_mpq(self.game.spec_of(node).payoff)
            return payoff, payoff
        return gmpy2.mpq(self.low[node]), gmpy2.mpq(self.high[node])

    def mixes(self, node: int) -> Mixes:
        """Return both sides' mixes in the subgame of a root."""
        if node in self.found or self.batches is None:
            return self.found[node]
        return self.batches.mixes(node)


def find_equilibrium(game: SparseGame, subgames: Subgames) -> SubgameEquilibrium:
    """Solve a game with secrets or simultaneous moves, exactly or with bounds as its model says."""
    with sparing_collector():
        found = SubgameEquilibrium(game, subgames)
        induction = _Induction(found)
        if game.model.exact:
            induction.run(None)
            return found
        found.low, found.high = np.zeros((2, len(game)))
        found.batches = Batches(game, found.low, found.high)
        induction.run(rounded_outwards)
        accurate = is_accurate((found.low + found.high) / 2, (found.high - found.low) / 2)
        if not accurate.all() and not induction.is_rough and len(game.indices) <= _REDONE:
            found.low, found.high, found.batches = [None] * len(game), [None] * len(game), None
            induction.run(_rounded_finely)
    return found


class _Induction:
    def __init__(self, found: SubgameEquilibrium) -> None:
        self._found, self._game = found, found.game
        self._affines = [(to_mpq(a), to_mpq(b)) for a, b in found.game.affines]
        self._round: Rounding | None = None
        self.is_rough = False  # whether some cycle has no strategies that bound it closely
        successors, none = found.successors, np.zeros(0, np.int32)
        graph = [successors.get(node, none).data for node in range(len(found.game))]
        heights = [0] * len(graph)
        # No component of a level leads to another of the same level, or of a later one.
        self._levels: list[tuple[list[int], list[list[int]]]] = []
        for members in reversed(components_of(graph)):
            if members[0] in successors:
                height = max(max(map(heights.__getitem__, graph[n]), default=0) for n in members)
                if height == len(self._levels):
                    self._levels.append(([], []))
                for node in members:
                    heights[node] = height + 1
                if len(members) > 1 or members[0] in graph[members[0]]:
                    self._levels[height][1].append(members)
                else:
                    self._levels[height][0].append(members[0])

    def run(self, rounding: Rounding | None) -> None:
        """Solve every root, exactly or with bounds that are rounded outwards."""
        self._round, found, game = rounding, self._found, self._game
        is_simple = [spec.seen_by is BOTH and spec.kind != END for spec in game.specs]
        spec_of = game.spec.tolist()
        with game.options.bar(
            "solving", len(found.successors), in_fractions=game.model.exact
        ) as bar:
            for nodes, cycles in self._levels:
                alone: Iterable[int] = nodes
                if found.batches and len(nodes) >= _WIDE:
                    alone = [node for node in nodes if not is_simple[spec_of[node]]]
                    alone += found.batches.solve([n for n in nodes if is_simple[spec_of[n]]])
                    bar.advance(len(nodes) - len(alone))
                for node in alone:
                    self._keep(node, *self._solve_root(node))
                    bar.advance()
                for members in cycles:
                    roots = [game.nodes[node] for node in members]
                    cycle = Cycle(found.subgames, roots, self._bounds_at)
                    for node, solved in zip(members, cycle.solve(), strict=True):
                        self._keep(node, *solved)
                    self.is_rough |= cycle.is_rough
                    bar.advance(len(members))

    def _bounds_at(self, root: Node) -> tuple[Any, Any]:
        return self._found.bounds(self._game.index[root])

    def _keep(self, node: int, low: Any, high: Any, mixes: Mixes) -> None:
        if self._round:
            low, high = self._round(low, high)
            if is_infinite(low) or is_infinite(high):
                raise overflow(self._game, node)
        self._found.low[node], self._found.high[node], self._found.found[node] = low, high, mixes

    def _solve_root(self, node: int) -> tuple[Any, Any, Mixes]:
        game, spec = self._game, self._game.spec_of(node)
        if spec.kind == END:
            return *self._found.bounds(node), ([], [])
        height, width = shape_of(spec)
        if spec.seen_by is not BOTH or (spec.sides and height * width > SMALL_MATRIX):
            return self._solve_subgame(node)
        edges = slice(game.indptr[node], game.indptr[node + 1])
        pairs = zip(game.affine[edges].tolist(), game.indices[edges].tolist(), strict=True)
        steps = [(*self._affines[affine], to) for affine, to in pairs]
        if self._round is None:
            lows = highs = middles = [a + b * self._found.low[to] for a, b, to in steps]
        else:
            lows = [a + b * self._found.bounds(to)[b < 0] for a, b, to in steps]
            highs = [a + b * self._found.bounds(to)[b > 0] for a, b, to in steps]
            middles = [(low + high) / 2 for low, high in zip(lows, highs, strict=True)]
        if spec.chances:
            chances = list(map(to_mpq, spec.chances))
            low = _dot(chances, lows)
            return low, low if lows is highs else _dot(chances, highs), ([], [])
        rows = [slice(i * width, (i + 1) * width) for i in range(height)]
        low, x, y = solve_matrix([middles[row] for row in rows])
        if lows is highs:
            return low, low, as_mixes(spec, x, y)
        low = min(_dot(x, lows[j::width]) for j in range(width))
        return low, max(_dot(y, highs[row]) for row in rows), as_mixes(spec, x, y)

    def _solve_subgame(self, node: int) -> tuple[Any, Any, Mixes]:
        subgame = self._found.subgames.subgame(self._game.nodes[node])
        exits = {to: self._bounds_at(to) for to in subgame.exits}
        middles = leaf_payoffs(subgame, lambda to, _: sum(exits[to]) / 2)
        if self._round is None:
            value, mixes = solve_subgame(subgame, middles)
            return value, value, mixes
        lows = leaf_payoffs(subgame, lambda to, factor: exits[to][factor < 0]) if exits else middles
        highs = (
            leaf_payoffs(subgame, lambda to, factor: exits[to][factor > 0]) if exits else middles
        )
        inherited = max((high - low for low, high in exits.values()), default=0)
        for exact in (False, True) if self._found.batches else (True,):
            mixes = solve_subgame(subgame, middles, exact)[1]
            low = best_reply(subgame, lows, 1, mixes[0])[0]
            high = best_reply(subgame, highs, 0, mixes[1])[0]
            if (high - low - inherited) * 10**11 <= max(1, abs(low)):
                break
        return low, high, mixes


def _dot(weights: Sequence[Any], values: Sequence[Any]) -> Any:
    return sum((w * value for w, value in zip(weights, values, strict=True) if w), 0 * ONE)


def _rounded_finely(low: Any, high: Any) -> tuple[Any, Any]:
    return gmpy2.mpq(math.floor(low * _FINE), _FINE), gmpy2.mpq(math.ceil(high * _FINE), _FINE)
