"""The proof behind `verify()`. It shares no code with the solvers, and trusts nothing of theirs.

Values come in blocks, each leading only to itself and to earlier ones. A block is right if

1. each value is chance's mean, or the chooser's best, of what its edges are worth; the best moves
   are those that attain it, and the strategy lists some of them, each once;
2. a player who keeps to the strategy never loses by endless play: wherever the other, without
   giving anything up, can keep play circling, nothing is paid and stalling is worth enough;
3. where a player is promised an infinite gain, the other cannot surely escape it;
4. where play can come back to a sum, the coefficients act as chances, and it does so only finitely
   often whatever the players do.

Then each player's strategy secures the values, so they are those of best play.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import sympy

from symgame.errors import SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Model
from symgame.numbers.reading import Number, is_symbolic, to_mpq
from symgame.rules.specs import CHANCE, END, SUM, WITH_SUMS
from symgame.runtime.late import nx

# A node and a seat. Its values are the node's times the seat, and the player wants them high.
Side: TypeAlias = tuple[int, int]
# Probability, reward and target (`None` if it is discounted, or not in the set at hand).
Step: TypeAlias = tuple[Any, Any, Side | None]
# Each side's ways to go on: one for a roll, or one for each move that may be made.
Ways: TypeAlias = dict[Side, list[list[Step]]]
# Suggests potentials that show every loop of some ways to gain. The answer is checked.
Hint: TypeAlias = Callable[[Ways], Mapping[Side, Any]]

_RULED_OUT = (0, 1, -1)


class Rough(NamedTuple):
    """A strategy chosen by floats, and the least that it promises a node and a seat."""

    strategy: Mapping[int, Sequence[int]]
    secures: Callable[[int, int], Any]


class Claim(NamedTuple):
    """Values times `scale`; and by choice, the indices of the best moves and of the strategy's."""

    scale: Any
    values: Mapping[int, Any]
    best: Mapping[int, Sequence[int]]
    strategy: Mapping[int, Sequence[int]]
    rough: Rough | None = None


def check(
    game: SparseGame,
    claims: Iterable[Claim],
    hint: Hint,
    number: Callable[[Number], Any] = to_mpq,
    live: Any = None,
) -> None:
    """Prove claims about the start and all that follows it, or raise `SymgameError`.

    Moves that are not `live` have been proved worse already, and are not followed.
    """
    checker = Checker(game, hint, number, live)
    for claim in claims:
        checker.check(claim)
    checker.require(0 in checker.proved, 0, "has no value")


def fails(game: Model | SparseGame, node: Any, fault: str) -> SymgameError:
    """Return the error for a proof that fails at a node."""
    return SymgameError(f"The proof fails: {game.describe(node)} {fault}.")


def refusal(game: SparseGame, node: int, fault: str) -> SymgameError:
    """Return that error for a node of a graph, with the route to it."""
    return game.blame(fails(game, node, fault), node)


def is_zero(number: Number) -> bool:
    """Tell whether a number is 0, or a formula is shown to be."""
    if is_symbolic(number):
        return bool(sympy.cancel(number) == 0 or sympy.simplify(number) == 0)
    return bool(number == 0)


class Checker:
    """Proves blocks in any ordered field: the one that `number` reads the game's numbers into."""

    def __init__(
        self, game: SparseGame, hint: Hint, number: Callable[[Number], Any], live: Any = None
    ) -> None:
        self.game, self.hint, self.number = game, hint, number
        self.affines = [(number(a), number(b)) for a, b in game.affines]
        self.chances = [[number(p) for p in spec.chances] for spec in game.specs]
        self.uniform = [len(set(spec.chances)) == 1 for spec in game.specs]
        game.require_kinds("verify", WITH_SUMS)
        self.owner = game.owner.data
        self.kind, self.spec, self.indptr, self.indices, self.affine = (
            array.data for array in (game.kind, game.spec, game.indptr, game.indices, game.affine)
        )
        used = np.ones(len(game.indices), bool) if live is None else live > 0
        self.live = used.data
        self.entries = np.bincount(game.indices[used], minlength=len(game)).data
        self.inner = [spec.inner for spec in game.specs]
        self.has_sums = any(spec.kind == SUM for spec in game.specs)
        self.proved: dict[int, Any] = {}
        self.edges: dict[int, list[tuple[Any, Any, int]]] = {}  # of the nodes at hand, at least

    def require(self, holds: object, node: int, otherwise: str) -> None:
        if not holds:
            raise refusal(self.game, node, otherwise)

    def check(self, claim: Claim) -> None:
        """Prove a block that leads only to itself and to blocks that were given before."""
        scale, values, self.edges = claim.scale, dict(claim.values), {}
        first, target, live, entries = self.indptr, self.indices, self.live, self.entries
        for node in claim.values:
            self.require(node not in self.proved and scale > 0, node, "is claimed wrongly")
            self.edges[node] = edges = []
            for edge in range(first[node], first[node + 1]):
                if not live[edge]:
                    edges.append(_RULED_OUT)
                    continue
                to, (reward, factor) = target[edge], self.affines[self.affine[edge]]
                edges.append((reward, factor, to))
                entries[to] -= 1
                if to not in values:
                    self.require(to in self.proved, node, "rests on a value that is not proved")
                    values[to] = _times(scale, self.proved[to])
        self.check_block(claim, values)
        for node, value in claim.values.items():
            # Values are huge, so only those that a later block needs are kept.
            needed = self.entries[node] > 0
            self.proved[node] = (value / scale if _finite(value) else value) if needed else None

    def check_block(self, claim: Claim, values: Mapping[int, Any]) -> None:
        """Prove a block, given the `values` of its own nodes and of those that it leads to."""
        loops = False
        for node, value in claim.values.items():
            if type(value) is float:
                self.require(math.isinf(value), node, "is claimed as a float")
            edges = self.edges[node]
            for _, factor, to in edges:
                if to in claim.values:
                    loops = True
                    if factor != 1:
                        self.require(-1 <= factor <= 1, node, "grows in a loop")
            self.check_equation(node, value, self.worths(node, edges, claim.scale, values), claim)
        if loops and self.has_sums:
            self.check_sums(claim.values)
        if loops:
            self.check_endless_play(claim, values, lambda node, seat: seat * values[node])
        if loops and (rough := claim.rough):
            played = claim._replace(strategy=rough.strategy)
            self.check_endless_play(played, values, lambda *at: claim.scale * rough.secures(*at))

    def worths(
        self, node: int, edges: list[tuple[Any, Any, int]], scale: Any, values: Mapping[int, Any]
    ) -> list[Any]:
        """Return `reward + factor * value` for each edge; a move that is ruled out is the worst."""
        worths = []
        for reward, factor, to in edges:
            if to < 0:
                worths.append(-self.owner[node] * math.inf)
                continue
            worth = values[to] if factor == 1 else _times(factor, values[to])
            worths.append(worth + reward * scale if reward and _finite(worth) else worth)
        return worths

    def check_equation(self, node: int, value: Any, worths: list[Any], claim: Claim) -> None:
        kind = self.kind[node]
        if kind == END:
            right = _times(claim.scale, self.number(self.game.spec_of(node).payoff))
        elif kind in (CHANCE, SUM) and float in map(type, worths):
            infinite = {worth for worth in worths if not _finite(worth)}
            self.require(len(infinite) == 1, node, "rolls between oo and -oo")
            right = infinite.pop()
        elif kind in (CHANCE, SUM):
            chances = self.chances[self.spec[node]]
            if self.uniform[self.spec[node]]:  # fewer steps with huge numbers
                right = sum(worths[1:], worths[0]) * chances[0]
            else:
                right = sum(p * q for p, q in zip(chances, worths, strict=True))
        else:
            self.check_choice(node, value, worths, claim)
            return
        self.require(value == right, node, "is not worth what follows it")

    def check_choice(self, node: int, value: Any, worths: list[Any], claim: Claim) -> None:
        # Each move is compared with the value alone: two formulas need not be comparable.
        best, is_high = [], self.owner[node] > 0
        for move, worth in enumerate(worths):
            if worth == value:
                best.append(move)
            elif worth > value if is_high else worth < value:
                raise refusal(self.game, node, "is not worth what follows it")
        self.require(best, node, "is not worth what follows it")
        self.require(list(claim.best.get(node, ())) == best, node, "has other best moves")
        if (listed := claim.strategy.get(node, ())) != best:
            played = set(listed)
            self.require(played and played <= set(best), node, "is not played by a best move")
            self.require(len(played) == len(listed), node, "has a strategy that lists a move twice")

    def check_endless_play(
        self, claim: Claim, values: Mapping[int, Any], promised: Callable[[int, int], Any]
    ) -> None:
        finite = [node for node, value in claim.values.items() if _finite(value)]
        circling = self.circling(finite)
        sides = [(node, seat) for node in circling for seat in (1, -1)]
        for loop in end_components(self.ways(claim, sides, best_only=True)):
            for (node, seat), ways in loop.items():
                endless = _times(seat * claim.scale, self.endless(node))
                quiet = not any(reward for way in ways for _, reward, _ in way)
                self.require(quiet, node, "lies on a loop whose total swings")
                enough = endless >= promised(node, seat) if _finite(endless) else endless > 0
                self.require(enough, node, "can be stalled for ever, which is worth less")
        risky = sides if any(not _finite(self.endless(node)) for node in circling) else []
        for loop in end_components(self.ways(claim, risky, best_only=False)):
            for node, seat in loop:
                self.require(_times(seat, self.endless(node)) != -math.inf, node, "can be stalled")
        sides = [(n, 1 if v > 0 else -1) for n, v in claim.values.items() if not _finite(v)]
        if sides:
            self.check_infinite(claim, values, sides)

    def check_sums(self, block: Mapping[int, Any]) -> None:
        """Prove that no expression passes on more than all, and no sum passes on all for ever."""
        zero, one = self.number(0), self.number(1)
        inner = {node for node in block if self.inner[self.spec[node]]}
        inward = {
            node: [(b if b > 0 else -b, to) for _, b, to in self.edges[node] if to in block]
            for node in block
        }
        nesting = nx.DiGraph({n: [to for _, to in inward[n] if to in inner] for n in block})
        self.require(nx.is_directed_acyclic_graph(nesting), min(block), "is part of itself")
        weight: dict[int, Any] = {}
        suspects = set()
        ways: Ways = {}
        for node in reversed(list(nx.topological_sort(nesting))):
            passed = [(b * weight[to] if to in inner else b, to) for b, to in inward[node]]
            sizes, is_sum = [size for size, _ in passed], self.kind[node] == SUM
            if is_sum or any(to in inner and b != one for b, to in inward[node]):
                suspects.add(node)
            total = sum(sizes, zero) if is_sum else None
            if node in inner:
                weight[node] = max(sizes, default=zero) if total is None else total
            else:
                for size in sizes if total is None else [total]:
                    self.require(size == one or self.may_be_chance(size), node, "grows in a loop")
            full = weight.get(node, one)
            steps: list[Step] = [(1, 0, (to, 1)) for x, to in passed if is_sum or x == full]
            if self.owner[node]:
                ways[node, 1] = [[step] for step in steps]
            elif total == full if is_sum else len(steps) == len(self.edges[node]):
                ways[node, 1] = [steps] if steps else []
        for loop in end_components(ways):
            for node, _ in loop:
                self.require(node not in suspects, node, "is a sum that need not end or shrink")

    def may_be_chance(self, size: Any) -> bool:
        return bool(size <= 1)

    def circling(self, nodes: list[int]) -> list[int]:
        """Drop most nodes from which play may leave, quickly: usually that is all of them."""
        kept, size = dict.fromkeys(nodes), math.inf
        while len(kept) < 0.9 * size:
            size = len(kept)
            for node in list(kept):
                stays = [to in kept and (b == 1 or b == -1) for _, b, to in self.edges[node]]
                if not (any(stays) if self.owner[node] else all(stays)):
                    del kept[node]
        return list(kept)

    def endless(self, node: int) -> Any:
        return self.number(self.game.spec_of(node).endless)

    def moves_to_follow(self, claim: Claim, side: Side, best_only: bool) -> Sequence[int]:
        node, seat = side
        if self.owner[node] == seat:
            return claim.strategy[node]
        if self.owner[node] == -seat and best_only:
            return claim.best[node]
        return [move for move, edge in enumerate(self.edges[node]) if edge is not _RULED_OUT]

    def ways(self, claim: Claim, sides: list[Side], best_only: bool) -> Ways:
        """Return how play may go on, the player keeping to the strategy.

        Rewards are those of `value - endless`, a game in which endless play is worth 0.
        """
        ways: Ways = {side: [] for side in sides}
        for side in sides:
            node, seat = side
            edges, chances = self.edges[node], self.chances[self.spec[node]]
            steps: list[Step] = []
            for move in self.moves_to_follow(claim, side, best_only):
                a, b, to = edges[move]
                here, there = (x if _finite(x) else 0 for x in map(self.endless, (node, to)))
                target = (to, seat if b == 1 else -seat)
                inside = (b == 1 or b == -1) and target in ways
                chance = chances[move] if chances else self.number(1)
                steps.append((chance, seat * (a + b * there - here), target if inside else None))
            ways[side] = [steps] if chances else [[step] for step in steps]
        return ways

    def check_infinite(self, claim: Claim, values: Mapping[int, Any], sides: list[Side]) -> None:
        ways = self.ways(claim, sides, best_only=False)
        for loop in end_components(ways):
            endless = (_times(seat, self.endless(node)) for node, seat in loop)
            worths = {0 if _finite(worth) else worth for worth in endless}
            losses = any(a < 0 for out in loop.values() for way in out for _, a, _ in way)
            node = next(iter(loop))[0]
            if worths != {math.inf} or losses:
                self.require(-math.inf not in worths, node, "can be stalled at an infinite loss")
                potential = self.hint(loop) if losses else dict.fromkeys(loop, 0)
                level: Ways = {side: [] for side in loop}
                for side, way in [(s, way) for s in loop for way in loop[s]]:
                    gain = sum(p * (a + potential[to]) for p, a, to in way if to) - potential[side]
                    self.require(gain >= 0, node, "lies on a loop that may not gain")
                    level[side] += [way] if gain == 0 else []
                self.require(not list(end_components(level)), node, "can stall with no gain")
        # So endless undiscounted play gains. The other escapes only by surely ending it.
        onward: Ways = {side: [] for side in sides}
        for side in sides:
            node, seat = side
            edges = self.edges[node]
            steps: list[Step] = []
            for move in self.moves_to_follow(claim, side, best_only=False):
                _, b, to = edges[move]
                target = None if _finite(values[to]) else (to, seat if b > 0 else -seat)
                steps.append((1, target is None or not (b == 1 or b == -1), target))
            onward[side] = [[step] for step in steps] if self.owner[node] else [steps]
        for node, _ in _surely_ending(onward):
            self.require(False, node, "is not infinite")


def _finite(value: Any) -> bool:
    """The only floats among exact values are the infinities; `check_block` holds claims to that."""
    return type(value) is not float


def _times(factor: Any, value: Any) -> Any:
    return factor * value if _finite(value) else value if factor > 0 else -value


def _closed(ways: Ways, may_stop: bool) -> Ways:
    """Return the largest part of `ways` whose ways all stay in it, or stop if they may."""
    kept = {side: dict(enumerate(out)) for side, out in ways.items()}
    users: dict[Side | None, list[tuple[Side, int]]] = {}
    for side, out in ways.items():
        for i, way in enumerate(out):
            for _, _, to in way:
                users.setdefault(to, []).append((side, i))
    gone = [to for to in users if not kept.get(to) and not (may_stop and to is None)]  # type: ignore[arg-type]
    while gone:
        for side, i in users.get(gone.pop(), ()):
            if kept[side].pop(i, None) and not kept[side]:
                gone.append(side)
    return {side: list(out.values()) for side, out in kept.items() if out}


def _graph(ways: Ways) -> Any:
    return nx.DiGraph({s: [to for way in ways[s] for _, _, to in way if to] for s in ways})


def end_components(ways: Ways) -> Iterator[Ways]:
    """Yield the largest sets of ways in which play can circle for ever."""
    pending = [ways]
    while pending:
        if kept := _closed(pending.pop(), may_stop=False):
            parts = list(nx.strongly_connected_components(_graph(kept)))
            if len(parts) == 1:
                yield kept
            else:
                pending += [{side: kept[side] for side in part} for part in parts]


def _surely_ending(ways: Ways) -> Ways:
    """Return the sides from which some choice of ways surely ends play, without leaving them.

    In place of a reward, each step here says whether it stops or is discounted.
    """
    while ways := _closed(ways, may_stop=True):
        graph = _graph(ways)
        graph.add_node("end")
        graph.add_edges_from((s, "end") for s in ways for way in ways[s] for _, e, _ in way if e)
        ending = nx.ancestors(graph, "end")
        if len(ending) == len(ways):
            break
        ways = {side: ways[side] for side in ending}
    return ways
