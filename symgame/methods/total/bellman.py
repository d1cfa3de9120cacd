"""The Bellman operator in exact numbers: one node's backup, and one component's fixed point.

    value(node) = the mean, the highest or the lowest of reward + factor * value(target)

A sum is backed up as a mean in which every chance is 1.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress, repeat
from operator import attrgetter, mul
from typing import Any, NamedTuple

import gmpy2

from symgame.algorithms.attractors import OUT
from symgame.errors import EndlessPlayError, RulesError, SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.total.arena import Arena, Edge, Unclear, apply_affine
from symgame.methods.total.endless import always_ends, both_infinities, solve_arena
from symgame.methods.total.strategy_iteration import policy_values
from symgame.numbers.reading import Number, to_mpq
from symgame.rules.specs import END, HIGH, NATURE, WITH_SUMS

_LOOP_SHOWN = 8
_NUMERATOR, _DENOMINATOR = attrgetter("numerator"), attrgetter("denominator")


class Block(NamedTuple):
    """Some nodes' values, each multiplied by `scale`, and where ties stall, progressing edges."""

    scale: Any
    values: list[Any]
    progressing: dict[int, list[int]]

    def value(self, index: int) -> Any:
        """Return one node's own value."""
        value = self.values[index]
        return value if self.scale == 1 or type(value) is float else value / self.scale


class BellmanOperator:
    """`number` turns the game's numbers into those of an ordered field, and `oo` into a float.

    The methods take `live`, which flags the edges to use, and `known`, the values by node.
    """

    def __init__(self, game: SparseGame, number: Callable[[Number], Any] = to_mpq) -> None:
        game.require_kinds("A Bellman backup", WITH_SUMS)
        self.game = game
        self.one = number(1)
        self.kind = game.kind.data
        self.affines = [(number(reward), number(factor)) for reward, factor in game.affines]
        self.chances = [[number(p) for p in spec.chances] for spec in game.specs]
        self.payoffs = [number(m.payoff) if m.kind == END else None for m in game.specs]
        self.endless = [number(spec.endless) for spec in game.specs]
        self._weights: dict[int, tuple[list[Any], Any]] = {}
        self.owner, self.spec, self.indptr, self.indices, self.affine = (
            memoryview(array)  # type: ignore[arg-type]
            for array in (game.owner, game.spec, game.indptr, game.indices, game.affine)
        )

    def live_edges(self, node: int, live: Any) -> list[int]:
        """Return the edges of a node that are in use."""
        return [edge for edge in range(self.indptr[node], self.indptr[node + 1]) if live[edge]]

    def move_values(self, edges: Iterable[int], known: Any) -> list[Any]:
        """Return what some edges are worth."""
        target, affine, affines = self.indices, self.affine, self.affines
        return [
            apply_affine(*affines[affine[edge]], known[target[edge]])
            if affine[edge]
            else known[target[edge]]
            for edge in edges
        ]

    def backup(self, node: int, live: Any, known: Any) -> Any:
        """Return the value of a node whose successors are known."""
        owner, target, affine, affines = self.owner[node], self.indices, self.affine, self.affines
        low, high = self.indptr[node], self.indptr[node + 1]
        if owner == NATURE and not any(affine[low:high]):
            move_values = list(map(known.__getitem__, target[low:high]))
        else:
            move_values = []
            for edge in compress(range(low, high), live[low:high]):
                worth = known[target[edge]]
                move_values.append(
                    apply_affine(*affines[affine[edge]], worth) if affine[edge] else worth
                )
        if len(move_values) == 1:
            return move_values[0]
        if float in map(type, move_values):
            signs = {worth for worth in move_values if type(worth) is float}
            if owner == NATURE and len(signs) > 1:
                raise self._explain(both_infinities(0), [node])
            move_values = [worth for worth in move_values if type(worth) is not float]
            if owner == NATURE or owner * math.inf in signs or not move_values:
                return max(signs) if owner == HIGH else min(signs)
        if owner != NATURE:
            return max(move_values) if owner == HIGH else min(move_values)
        spec = self.spec[node]
        if type(self.one) is gmpy2.mpq:
            if spec not in self._weights:
                self._weights[spec] = _whole_weights(self.chances[spec])
            return _mean(*self._weights[spec], move_values)
        terms = (
            p * worth for p, worth in zip(self.chances[spec], move_values, strict=True) if worth
        )
        return sum(terms, 0 * self.one)

    def solve(
        self,
        nodes: Sequence[int],
        live: Any,
        known: Any,
        guess: Any = None,
        ends: bool = False,
        scale: Any = 1,
    ) -> Block:
        """Return the values of a component whose successors are known.

        `guess` holds an edge for each choice. `ends` says that play is known to end.
        The block's scale is a multiple of `scale`.
        """
        arena, scale = self._arena(nodes, live, known, scale)
        if not ends:
            self._refuse_growth(arena, nodes)
            ends = always_ends(arena)
        choices = {
            index: self.live_edges(nodes[index], live)
            for index, owner in enumerate(arena.owners)
            if owner != NATURE and len(arena.edges[index]) > 1
        }
        policy = [0] * len(nodes)
        if ends and not choices:
            return Block(scale, policy_values(arena, policy), {})
        for index, edges in choices.items():
            if guess is not None and guess[nodes[index]] in edges:
                policy[index] = edges.index(guess[nodes[index]])
        try:
            values, safe = solve_arena(arena, policy, ends)
        except Unclear as unclear:
            raise self._explain(unclear, nodes) from None
        moves = {nodes[i]: [choices[i][k] for k in safe[i]] for i in safe if i in choices}
        return Block(scale, values, moves)

    def largest_change(self, nodes: Sequence[int], changes: Mapping[int, Any]) -> Any:
        """Return how far a component's values can move, if its exits move by at most `changes`."""
        local, rows = {node: i for i, node in enumerate(nodes)}, []
        for node in nodes:
            edges, row = self.game.edges(node), []
            for edge, chance in zip(edges, self.chances[self.spec[node]] or repeat(self.one)):  # noqa: B905
                to, size = self.indices[edge], abs(self.affines[self.affine[edge]][1])
                row.append((chance, size * changes.get(to, 0), size, local.get(to, OUT)))
            rows.append(row)
        arena = Arena([abs(self.owner[node]) for node in nodes], rows, [0] * len(nodes))
        self._refuse_growth(arena, nodes)
        return max(solve_arena(arena, [0] * len(nodes), always_ends(arena)).values)

    def _arena(self, nodes: Sequence[int], live: Any, known: Any, scale: Any) -> tuple[Arena, Any]:
        first, target, affine, affines, one = (
            self.indptr,
            self.indices,
            self.affine,
            self.affines,
            self.one,
        )
        local = {node: index for index, node in enumerate(nodes)}
        owners = [self.owner[node] for node in nodes]
        all_edges: list[list[Edge]] = []
        paying = []  # the edges whose rewards are still to be completed and scaled
        exits = {}
        for node, owner in zip(nodes, owners, strict=True):
            edges: list[Edge] = []
            chances, low = self.chances[self.spec[node]], first[node]
            for edge in range(low, first[node + 1]):
                if live[edge]:
                    to = target[edge]
                    reward, factor = affines[affine[edge]]
                    index = local.get(to, OUT)
                    if index == OUT:
                        exits[to] = known[to]
                    if index == OUT or reward:
                        paying.append((edges, len(edges), to))
                    edges.append((one if owner else chances[edge - low], reward, factor, index))
            all_edges.append(edges)
        scale = common_scale(exits.values(), scale)
        if scale != 1:
            exits = {to: x if type(x) is float else x * scale for to, x in exits.items()}
        for edges, i, to in paying:
            chance, reward, factor, index = edges[i]
            reward = reward * scale
            edges[i] = (
                chance,
                apply_affine(reward, factor, exits[to]) if index == OUT else reward,
                factor,
                index,
            )
        worths = (self.endless[self.spec[node]] for node in nodes)
        endless = [x * scale if x and type(x) is not float else x for x in worths]
        return Arena(owners, all_edges, endless), scale

    def _refuse_growth(self, arena: Arena, nodes: Sequence[int]) -> None:
        for node, edges in zip(nodes, arena.edges, strict=True):
            for _, _, factor, to in edges:
                if to != OUT and factor != 1 and (factor > 1 or factor < -1):
                    error = RulesError(
                        f"{self.game.describe(node)} multiplies what follows by {factor}, "
                        "and play can come back to it.",
                        "A factor beyond -1 or 1 is allowed only outside loops. "
                        "Keep the stake in the state, with a limit.",
                    )
                    raise self.game.blame(error, node)

    def _explain(self, unclear: Unclear, nodes: Sequence[int]) -> SymgameError:
        loop = [nodes[index] for index in unclear.loop]
        error = EndlessPlayError(unclear.problem, unclear.advice)
        if len(loop) == 1:
            error.place = f"At {self.game.describe(loop[0])}."
        else:
            shown = [self.game.describe(node) for node in loop[:_LOOP_SHOWN]]
            error.place = f"The loop: {' -> '.join(shown)}{' -> ...' * (len(loop) > len(shown))}."
        return self.game.blame(error, loop[0])


def _whole_weights(chances: Sequence[Any]) -> tuple[list[Any], Any]:
    total = gmpy2.lcm(*(chance.denominator for chance in chances))
    return [(chance * total).numerator for chance in chances], total


def _mean(weights: Sequence[Any], total: Any, move_values: Sequence[Any]) -> Any:
    """Return a weighted mean of fractions, reducing it once and not after every term."""
    denominators = list(map(_DENOMINATOR, move_values))
    common = gmpy2.lcm(*denominators)
    factors = map(mul, weights, map(gmpy2.divexact, repeat(common), denominators))
    return gmpy2.mpq(sum(map(mul, factors, map(_NUMERATOR, move_values))), common * total)


def common_scale(values: Iterable[Any], scale: Any = 1) -> Any:
    """Return a multiple of the long denominators among some values.

    With that multiplied out, adding huge fractions needs no huge gcd.
    """
    for value in values:
        if type(value) is gmpy2.mpq:
            denominator = value.denominator
            if denominator.bit_length() > 256 and not gmpy2.is_divisible(scale, denominator):
                scale = gmpy2.lcm(scale, denominator)
    return scale
