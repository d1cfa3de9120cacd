"""Float values with proved errors, which also rule out the moves that are clearly worse.

Outside cycles, rounding errors are simply bounded and carried along. In a cycle, Newton's
method guesses values and errors for the feedback nodes. If one pass over the component then maps
those intervals strictly into themselves, they hold the true values, and play by the moves that are
left must end. A component where that fails (ties that stall, infinities, a loop that is almost
never left) is solved in exact arithmetic instead.

Floats that users see must also be accurate. So a cycle that magnifies rounding too much is solved
in fractions, from the floats beyond it. If errors are still wide, as they are where large amounts
cancel, all that those nodes rest on is solved again with long mantissas.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.scc import FEEDBACK
from symgame.checking.bounds import Bounds
from symgame.methods.total import kernels
from symgame.methods.total.arithmetic import is_accurate, overflow
from symgame.methods.total.bellman import BellmanOperator
from symgame.methods.total.exact import ExactValues
from symgame.methods.total.kernels import TINY, ULP
from symgame.methods.total.precise import shortened, solve_from_floats
from symgame.methods.total.screening import is_clear, screen_for
from symgame.methods.total.sparse_newton import bound_large_cycle
from symgame.native.jit import Pack, Runner
from symgame.numbers.reading import to_float, to_mpq
from symgame.rules.specs import END

_BATCH = 2_000  # components between two chances to show progress or to be interrupted

# The most that is solved again for accuracy's sake: a component's feedback nodes; edges in all.
MAX_PRECISE_FEEDBACK_NODES, MAX_PRECISE_EDGES = 5_000, 250_000


def _weight(number: Any) -> float:
    """Return a float that is good to a relative `ULP`, or else `nan`."""
    near = to_float(number)
    return near if number == 0 or 1e-150 < abs(near) < 1e150 else math.nan


def in_floats(bellman: BellmanOperator) -> kernels.Game:
    """Return a game as the kernels read it."""
    game = bellman.game
    starts = np.cumsum([0, *map(len, bellman.chances)], dtype=np.int64)
    return kernels.Game(
        *(game.owner, game.indptr, game.indices.view(np.uint32), game.affine.view(np.uint32)),
        offset=starts[game.spec] - game.indptr[:-1],
        chance=np.array([_weight(p) for spec in bellman.chances for p in spec] or [0], float),
        reward=np.array([_weight(a) for a, _ in bellman.affines], float),
        factor=np.array([_weight(b) for _, b in bellman.affines], float),
        growth=np.array([(abs(b) > 1) - (abs(b) < 1) for _, b in bellman.affines], np.int8),
    )


class FloatValues:
    """Bounds every node of `exact`'s game, and marks in it the moves that could be best.

    With `rounded`, no value is computed exactly from start to finish: a component that floats
    cannot settle is solved from the float values of its successors. `slack` gives ends whose
    payoffs are themselves uncertain.
    """

    def __init__(
        self, exact: ExactValues, rounded: bool, slack: Mapping[int, float] | None = None
    ) -> None:
        self.game = game = exact.game
        self.exact = exact
        self._rounded = rounded
        self._slack = slack or {}
        self._progressing_edges: dict[int, list[int]] = {}
        bellman, size = exact.bellman, len(game)
        self.precise: dict[int, tuple[Any, Any]] = {}  # long values, with their errors
        self.values, self.errors = np.zeros(size), np.zeros(size)
        at_end = (game.kind == END).astype(np.uint8)
        self._components = exact.finder.find([0], exact.live, at_end)
        self._order, self._starts, flags = self._components
        self._flags, rank = np.zeros(size, np.uint8), np.full(size, -1, np.int32)
        self._flags[self._order] = flags
        rank[self._order] = np.arange(len(self._order), dtype=np.int32)
        state = kernels.State(
            *(self.values, self.errors, np.zeros(size), np.zeros(size)),
            pick=exact.guess,
            widest=exact.guess.copy(),
            live=exact.live,
        )
        parts = kernels.Parts(self._order, self._starts, self._flags, rank)
        self._packs = Pack.of(in_floats(bellman)), Pack.of(parts), Pack.of(state)
        self._runner = Runner(len(game.indices))

    def bound(self) -> None:
        """Find every node's value and error, and the moves that may be best."""
        self._bound_all([])
        if self._rounded and (coarse := self._too_coarse()):
            self._bound_all(coarse)

    def _too_coarse(self) -> list[int]:
        """Return the components that inaccurate values rest on, unless they are too large."""
        game, size = self.game, len(self.values)
        wide = ~is_accurate(self.values, self.errors) & np.isfinite(self.values)
        if not wide.any():
            return []
        at_end = (game.kind == END).astype(np.uint8)
        everything = np.ones_like(self.exact.live)
        nodes = self.exact.finder.find(np.flatnonzero(wide).tolist(), everything, at_end).order
        if not 0 < np.diff(game.indptr)[nodes].sum() <= MAX_PRECISE_EDGES:
            return []
        found = np.unique(self._components.ranks(size)[nodes]).tolist()
        return found if all(map(self._has_few_feedback_nodes, found)) else []

    def _members(self, component: int) -> NDArray[Any]:
        return self._order[self._starts[component] : self._starts[component + 1]]

    def _has_few_feedback_nodes(self, component: int) -> bool:
        return (
            int((self._flags[self._members(component)] & FEEDBACK).sum())
            <= MAX_PRECISE_FEEDBACK_NODES
        )

    def _bound_all(self, precisely: list[int]) -> None:
        """Bound each component afresh; those listed, in order, get long mantissas."""
        exact, starts = self.exact, self._starts
        payoffs = [0.0 if x is None else to_float(x) for x in exact.bellman.payoffs]
        self.values[:] = np.array(payoffs, float)[self.game.spec]
        self.errors[:] = _rounding(self.values)
        self.errors[list(self._slack)] += list(self._slack.values())
        self._flags[self._order] = self._components.flags
        self._progressing_edges.clear()
        exact.live[:], exact.ends[:] = 1, 1
        largest = int(np.diff(starts).max(initial=0))
        most = kernels.MAX_FEEDBACK_NODES
        work = kernels.Work(
            feedback=np.zeros(most, np.int32),
            slot=np.zeros(len(self.values), np.int32),
            slopes=np.empty(max(8 * largest, 4_000)),
            matrix=np.zeros(most**2),
            step=np.zeros(most),
            reached=np.zeros(1, np.int64),
        )
        # The kernel stops at a cycle that `screening.py` says the rules may be refused for.
        packs, screen = (*self._packs, Pack.of(work)), screen_for(exact.bellman)

        def bound(*span: int) -> tuple[int, int]:
            outcome = self._runner.run(kernels.bound_components, *packs, *span, int(self._rounded))
            return int(work.reached[0]), outcome

        done, count = 0, len(starts) - 1
        stops = [count, *reversed(precisely)]
        with self.game.options.bar("bounds", len(self._order)) as bar:
            while done < count:
                reached, outcome = bound(done, min(stops[-1], done + _BATCH), screen)
                if outcome == kernels.MAY_BE_REFUSED and is_clear(
                    exact.bellman, self._members(reached)
                ):
                    reached, outcome = bound(reached, reached + 1, kernels.SCREEN_GROWTH)
                if outcome != kernels.BOUNDED:
                    self._mend(reached, outcome)
                    reached += 1
                elif reached == stops[-1] < count:
                    self._solve_exactly(self._members(stops.pop()), keep=True)
                    reached += 1
                bar.advance(int(starts[reached] - starts[done]))
                done = reached

    def _mend(self, component: int, outcome: int) -> None:
        """Bound a component at which `kernels.bound_components` stopped."""
        run, (begin, end) = self._runner.run, self._starts[component : component + 2].tolist()
        is_large = outcome == kernels.MANY_FEEDBACK_NODES
        if is_large and bound_large_cycle(self.game, run, *self._packs, begin, end):
            if not (self._rounded and run(kernels.is_ill_conditioned, *self._packs, begin, end)):
                return
            outcome = kernels.ILL_CONDITIONED
        if outcome != kernels.ILL_CONDITIONED or self._has_few_feedback_nodes(component):
            self._solve_exactly(self._members(component))

    def _solve_exactly(self, members: NDArray[Any], keep: bool = False) -> None:
        exact, nodes = self.exact, members.tolist()
        edges = self.game.edges_of(members)[0]
        exact.live[edges] = 1
        exact.ends[members] = 0
        error = 0.0
        if self._rounded:
            is_cycle = bool(self._flags[nodes[-1]] & FEEDBACK)
            block, spread = solve_from_floats(exact, nodes, is_cycle, self.enclosure)
            values = block.values
            self._progressing_edges.update(block.progressing)
            error = to_float(spread) * (1 + 4 * ULP)
            if keep:
                for node, value in zip(nodes, values, strict=True):
                    self.precise[node] = shortened(value, spread)
        else:
            exact.compute(nodes)
            values = [exact.known[node] for node in nodes]
        near = self.values[members] = np.array([to_float(value) for value in values], float)
        self.errors[members] = _rounding(near) + np.where(np.isinf(near), 0, error)
        if self._rounded and np.isnan(near).any():
            # A payoff that is too large is likelier the cause than the nodes that lead to it.
            suspects = np.append(self.game.indices[edges[exact.live[edges] > 0]], members)
            suspects = suspects[np.isnan(self.values[suspects])]
            raise overflow(self.game, int(suspects[np.argmax(self.game.kind[suspects] == END)]))

    def enclosure(self, node: int) -> tuple[Any, Any]:
        """Return the best value known for a node, and a bound on its error, as fractions."""
        if node in self.precise:
            return self.precise[node]
        if self.game.kind[node] == END and node not in self._slack:
            return to_mpq(self.game.spec_of(node).payoff), 0
        return to_mpq(self.value(node)), to_mpq(float(self.errors[node]))

    def claim(self) -> Bounds:
        """Return all that has been found, for the checker."""
        rank = self._components.ranks(len(self.values))
        low, high = self.values - self.errors, self.values + self.errors
        return Bounds(low, high, rank, self.exact.ends == 0, self.exact.live)

    def value(self, node: int) -> float:
        """Return a node's value, which is within `errors[node]` of the truth."""
        value = float(self.values[node])
        if math.isnan(value):
            raise overflow(self.game, node)
        return value

    def error(self, node: int) -> float:
        """Return how far a node's `value` may be from the truth."""
        return float(self.errors[node])

    def best(self, node: int) -> list[int]:
        """Return the indices of a choice's moves that are not provably worse than another."""
        edges = self.game.edges(node)
        return [index for index, edge in enumerate(edges) if self.exact.live[edge]]

    def progressing(self, node: int) -> list[int]:
        """Return the indices of the best moves, less any that could stall for ever at a cost."""
        if node in self._progressing_edges:
            return [edge - int(self.game.indptr[node]) for edge in self._progressing_edges[node]]
        return self.best(node)


def _rounding(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where(np.isfinite(values), ULP * np.abs(values) + TINY, 0)
