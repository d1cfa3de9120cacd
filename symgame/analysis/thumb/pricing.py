"""What a pure strategy loses against best play, from the arrays of the solved game.

    regret(edge) = value of the best move - value of this move
    loss = sum over edges of visits(edge) * regret(edge)

That is the performance difference lemma, and the visits come from Gauss-Seidel sweeps. It holds
only if play ends. Where the sweeps do not settle, the solver values the strategy's Markov chain.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.scc import ComponentFinder
from symgame.algorithms.seats import unfold_targets
from symgame.errors import EndlessPlayError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.result import Result
from symgame.methods.total.dispatch import solve_sparse
from symgame.methods.total.numeric import solve_in_floats
from symgame.native.jit import Pack, Runner
from symgame.rules.specs import CHANCE, CHOICE, NATURE

_SWEEPS = 300
_SETTLED, _ROUGHLY, _LARGE = 1e-11, 1e-7, 1_000_000  # tolerances below and above so many edges
_PASSES = 100  # about how often a search goes over the edges
_EXPLORED = 0.1  # the share of best play that is mixed in, to weigh decisions just off the path


class Price(NamedTuple):
    """A loss, and an always finite `penalty` that ranks infinite ones; `inf` if it is unclear."""

    loss: float
    penalty: float

    def beats(self, other: Price) -> bool:
        """Tell whether this is lower by more than rounding."""
        index = int(self.loss == other.loss == math.inf)
        return self[index] < other[index] * (1 - 1e-9)


class _Selected(Sequence[Any]):
    """Some items of a sequence that is slow to list."""

    def __init__(self, items: Sequence[Any], indices: NDArray[Any]) -> None:
        self._items, self._indices = items, indices

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        return self._items[int(self._indices[index])]


def _by_seat(game: SparseGame) -> SparseGame:
    """Return the product with the seats, in which node `n` of the other seat is `n + len(game)`."""
    turns = np.array([factor < 0 for _, factor in game.affines], bool)[game.affine]
    if not turns.any():
        return game
    size, spec, affine = len(game), np.tile(game.spec, 2), np.tile(game.affine, 2)
    nodes = _Selected(game.nodes, np.arange(2 * size, dtype=np.int64) % size)
    indptr = np.concatenate([game.indptr[:-1], game.indptr + len(turns)])
    indices = unfold_targets(game.indices, turns, size)
    return replace(game, nodes=nodes, spec=spec, indptr=indptr, indices=indices, affine=affine)


class Pricer:
    """Prices moves at the `nodes` that `decide` has set; best play makes every other choice."""

    def __init__(self, result: Result, player: int) -> None:
        plain, self._sign = result.game, 1 - 2 * player
        self.game = game = _by_seat(plain)
        seats = len(game) // len(plain)
        factor = np.array([float(factor) for _, factor in plain.affines], float)[plain.affine]
        self._sources = np.repeat(np.arange(len(game), dtype=np.int32), np.diff(game.indptr))
        played, chance = _best_play(result)
        regret, penalty = self._measure(result, played, factor)
        columns = played, chance * abs(factor), abs(factor), regret, penalty
        self._played, self._best_weight, self._factor, self._regret, self._penalty = (
            np.tile(column, seats) for column in columns
        )
        # An inner `max` in a file of an old format is always played best, whatever the rule does.
        inner = np.array([x.kind == CHOICE and not x.is_decision for x in game.specs], bool)[
            game.spec
        ]
        own = game.owner * np.repeat([1, -1][:seats], len(plain)) == self._sign
        self.has_inner = bool(inner.any())
        runner = Runner(_PASSES * len(game.indices))
        self._finder, self._run = ComponentFinder(game, runner), runner.run
        self._live, self._weight = self._played | inner[self._sources], self._best_weight.copy()
        self._nowhere = np.zeros(len(game), np.uint8)
        self.own = np.flatnonzero(own & ~inner)  # with those that play never comes to
        reached = self._finder.find([0], self._live | own[self._sources], self._nowhere).order
        self.reached = np.intersect1d(self.own, reached)  # against best play

    def _measure(self, result: Result, played: NDArray[Any], factor: NDArray[Any]) -> Any:
        """Return each edge's regret and its penalty."""
        self._floats = result if result.arithmetic.name == "float" else solve_in_floats(result.game)
        return _regrets(self._floats, played, factor)

    def decide(self, nodes: NDArray[Any]) -> None:
        """Leave all but some of the decisions to best play. `rows` has the one of each edge."""
        self.nodes, self._first = nodes, self.game.indptr[nodes]
        self.edges, self.rows = self.game.edges_of(nodes)
        self.moves = self.edges - self._first[self.rows]  # each edge's index among the options
        self.starts = np.flatnonzero(self.moves == 0)  # of each decision, among `edges`
        specs, self.offer = np.unique(self.game.spec[nodes], return_inverse=True)
        self.offers = [self.game.specs[spec].labels for spec in specs.tolist()]  # by `offer`
        self.labels = [move for options in self.offers for move in options]
        firsts = np.cumsum([0, *map(len, self.offers)], dtype=np.int64)
        self.label = firsts[self.offer[self.rows]] + self.moves  # of each edge, among `labels`

    def _allow(self, chosen: NDArray[Any]) -> None:
        self._live[self.edges], self._weight[self.edges] = False, 0
        self._live[chosen], self._weight[chosen] = True, self._factor[chosen]

    def _sweep(self, kernel: Any, *arrays: NDArray[Any], everywhere: bool = False) -> bool:
        roots = np.insert(self.game.indices[self.edges], 0, 0) if everywhere else [0]
        parts = self._finder.find(roots, self._live, self._nowhere)  # type: ignore[arg-type]
        graph = Pack(self.game.indptr, self.game.indices, self._weight, parts.order, parts.starts)
        return bool(self._run(kernel, graph, Pack(*arrays)))

    def _visits(self) -> tuple[NDArray[Any], bool]:
        visits, arrivals = np.zeros(len(self.game)), np.zeros(len(self.game))
        arrivals[0] = 1
        tolerance = np.array([_ROUGHLY if len(self._live) > _LARGE else _SETTLED], float)
        ends = self._sweep(spread_visits, visits, arrivals, tolerance)
        return visits[self.nodes], ends

    def _losses(self, costs: NDArray[Any], everywhere: bool = False) -> NDArray[Any]:
        losses, is_free = np.zeros(len(self.game)), self._nowhere.copy()
        is_free[self.nodes] = 1
        self._sweep(gather_losses, losses, costs, is_free, everywhere=everywhere)
        return losses

    def price(self, moves: NDArray[Any]) -> Price:
        """Return what it loses to make, at each decision, the move with a given index."""
        self._allow(chosen := self._first + moves)
        visits, ends = self._visits()
        chosen, visits = chosen[visits > 0], visits[visits > 0]
        penalty = float((visits * self._penalty[chosen]).sum())
        if ends and not self.has_inner:
            return Price(float((visits * self._regret[chosen]).sum()), penalty)
        try:
            chain = solve_in_floats(self._chain(moves))
        except EndlessPlayError:
            return Price(math.inf, math.inf)
        loss = self._sign * (self._floats.value(0) - chain.value(0))
        noise = self._floats.error(0) + chain.error(0)
        return Price(loss if loss > noise else 0.0, penalty)

    def value(self, moves: NDArray[Any]) -> Any:
        """Return what `evaluate` gives those moves, in the numbers that the game was solved in."""
        return solve_sparse(self._chain(moves)).lookup(0)

    def reaches(self, moves: NDArray[Any]) -> NDArray[Any]:
        """Tell which of the decisions play can come to, if it makes those moves."""
        self._allow(self._first + moves)
        return np.isin(self.nodes, _breadth_first(self.game, self._live))

    def regrets(self) -> NDArray[Any]:
        """Return what one use of each of `edges` loses, as a finite number."""
        return self._penalty[self.edges]  # type: ignore[no-any-return]

    def least_loss(self, allowed: NDArray[Any]) -> float:
        """Return a lower bound on the loss of all strategies that keep to some of `edges`."""
        self._allow(self.edges[allowed])
        return 0.0 if self.has_inner else float(self._losses(self._regret)[0])

    def costs(self, moves: NDArray[Any] | None = None, explored: float = _EXPLORED) -> NDArray[Any]:
        """Return about what each of `edges` costs, visits times loss, as a change to a strategy.

        The strategy is `moves`, or by default best play.
        """
        edges, losses = self.edges, self.regrets()
        weights = self._best_weight[edges]
        if moves is not None:
            self._allow(self._first + moves)
            later = self._losses(self._penalty, everywhere=True)[self.game.indices[edges]]
            losses = losses + self._factor[edges] * later
            weights = explored * weights + (1 - explored) * self._weight[edges]
        self._live[edges], self._weight[edges] = weights > 0, weights
        return self._visits()[0][self.rows] * losses  # type: ignore[no-any-return]

    def _chain(self, moves: NDArray[Any]) -> SparseGame:
        """Return the game that `evaluate` would explore. Its labels are only as many, not right."""
        self._allow(self._first + moves)
        game = self.game
        nodes = _breadth_first(game, self._live)
        edges, sources = game.edges_of(nodes)
        widths = np.bincount(sources[self._live[edges]], minlength=len(nodes))
        edges, most = edges[self._live[edges]], int(widths.max()) + 1
        keys, spec = np.unique(
            game.spec[nodes].astype(np.int64) * most + widths, return_inverse=True
        )
        specs = []
        for index, width in (divmod(key, most) for key in keys.tolist()):
            made = game.specs[index]
            if made.is_decision:
                labels, chances = made.labels[:width], (Fraction(1, width),) * width
                made = replace(made, kind=CHANCE, labels=labels, chances=chances, owner=NATURE)
            specs.append(made)
        number = np.zeros(len(game), np.int32)
        number[nodes] = np.arange(len(nodes), dtype=np.int32)
        return replace(
            game,
            nodes=_Selected(game.nodes, nodes),
            specs=specs,
            spec=spec.astype(np.int32),
            indptr=np.insert(np.cumsum(widths, dtype=np.int64), 0, 0),
            indices=number[game.indices[edges]],
            affine=game.affine[edges],
        )


def _breadth_first(game: SparseGame, live: NDArray[Any]) -> NDArray[Any]:
    from scipy.sparse import csgraph, csr_matrix

    indptr = np.insert(np.cumsum(live, dtype=np.int64), 0, 0)[game.indptr]
    steps = csr_matrix((np.ones(indptr[-1]), game.indices[live], indptr), (len(game),) * 2)
    return np.asarray(csgraph.breadth_first_order(steps, 0, return_predecessors=False), np.int64)


def _best_play(result: Result) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return for each edge whether the solution's strategy plays it, and with what chance."""
    game = result.game
    offers = [spec.chances or (0,) * len(spec.labels) for spec in game.specs]
    starts, widths = np.cumsum([0, *map(len, offers)], dtype=np.int64), np.diff(game.indptr)
    shifts = np.repeat(starts[game.spec] - game.indptr[:-1], widths)
    table = np.array([float(p) for offer in offers for p in offer], float)
    chance = table[shifts + np.arange(len(shifts), dtype=np.int64)]
    choices = np.flatnonzero(game.kind == CHOICE)
    for node, first in zip(choices.tolist(), game.indptr[choices].tolist(), strict=True):
        for move in (policy := result.policy(node)):
            chance[first + move] = 1 / len(policy)
    return (chance > 0) | np.repeat(game.kind != CHOICE, widths), chance


def _regrets(floats: Result, played: NDArray[Any], factor: NDArray[Any]) -> tuple[Any, Any]:
    """Return each edge's regret, and a finite penalty that also counts a tied move that stalls."""
    game, widths = floats.game, np.diff(floats.game.indptr)
    values = np.fromiter(map(floats.value, range(len(game))), float)
    reward = np.array([float(reward) for reward, _ in game.affines], float)[game.affine]
    top = np.repeat(values, widths)
    with np.errstate(invalid="ignore"):
        regret = abs(top - reward - factor * values[game.indices])
    regret[played | ~(regret > 1e-13 * np.where(np.isinf(top), 0, abs(top)))] = 0
    finite = regret[(regret > 0) & (regret < math.inf)]
    usual, worst = (finite.mean(), finite.max()) if len(finite) else (1.0, 1.0)
    return regret, np.where(played | (regret > 0), np.minimum(regret, 1000 * worst), usual)


def spread_visits(graph: Any, masses: Any) -> int:
    """A kernel: push arrivals along the edges until none are left, and tell whether that worked."""
    indptr, indices, weight, order, starts = graph
    visits, arrivals, tolerance = masses
    ends = 1
    for part in range(len(starts) - 2, -1, -1):
        most = moved = 0.0
        for _ in range(_SWEEPS):
            moved = 0.0
            for rank in range(starts[part + 1] - 1, starts[part] - 1, -1):
                node = order[rank]
                mass = arrivals[node]
                if mass > 0:
                    arrivals[node] = 0.0
                    visits[node] += mass
                    moved = max(moved, mass)
                    for edge in range(indptr[node], indptr[node + 1]):
                        arrivals[indices[edge]] += mass * weight[edge]
            most = max(most, moved)
            if moved <= tolerance[0] * most:
                break
        if moved > tolerance[0] * most:
            ends = 0
    return ends


def gather_losses(graph: Any, columns: Any) -> int:
    """A kernel: value iteration from below, for the least loss that is still to come."""
    indptr, indices, weight, order, starts = graph
    losses, costs, is_free = columns
    for part in range(len(starts) - 1):
        for _ in range(_SWEEPS):
            rising = False
            for rank in range(starts[part], starts[part + 1]):
                node = order[rank]
                loss = math.inf if is_free[node] else 0.0
                for edge in range(indptr[node], indptr[node + 1]):
                    if weight[edge] > 0:
                        later = weight[edge] * losses[indices[edge]]
                        loss = min(loss, costs[edge] + later) if is_free[node] else loss + later
                rising = rising or loss > losses[node] * 1.0001
                losses[node] = loss
            if not rising:
                break
    return 0
