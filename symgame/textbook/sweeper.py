"""Gauss-Seidel sweeps of the Bellman backup, and the values and strategies that they give.

A backup sets `v(s)` to the mean, max or min over the edges of `reward + factor * v(next)`. A sweep
backs up each position in turn, in place, so later positions already see the new values.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import gmpy2

from symgame.algorithms.scc import components_of
from symgame.errors import (
    EndlessPlayError,
    RulesError,
    StrategyError,
    SymbolicError,
    SymgameError,
    TooLargeError,
)
from symgame.exploring.explorer import explore_played
from symgame.methods.deciding import as_posed_in, node_of
from symgame.methods.total.sums import check_sums
from symgame.models.model import Model
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import (
    is_infinite,
    is_symbolic,
    read_number,
    show,
    to_float,
    to_mpq,
    to_sympy,
)
from symgame.rules.specs import (
    CHANCE,
    CHOICE,
    END,
    HIGH,
    SUM,
    WITH_SUMS,
)
from symgame.rules.strategies import Decision, Strategy, equal_chances
from symgame.runtime.options import Options


def change_between(old: Any, new: Any) -> Any:
    """Return how far a value has moved; one that stays infinite has not."""
    return 0 if old == new else abs(new - old)


def _as_float(number: Any) -> float:
    if math.isnan(near := to_float(number)):  # `max` would pass over it
        raise SymgameError(f"{show(number, 60)} is too large for a float.", "Pass exact=True.")
    return near


class Sweeper:
    """Sweeps over positions. Rolls and choices inside a position's call are backed up with it."""

    def __init__(
        self, model: Model, tolerance: Any, max_sweeps: int, max_states: int | None
    ) -> None:
        limit = read_number(tolerance, "For tolerance, a number")
        if is_symbolic(limit) or limit <= 0:
            raise RulesError(f"tolerance must be a number above 0, not {show(tolerance)}.")
        self.max_sweeps = read_whole(max_sweeps, "max_sweeps", 1)
        self.game = game = explore_played(model, Options.read(max_states), "A textbook method")
        game.require_kinds("A textbook method", WITH_SUMS)
        if game.is_symbolic:
            raise SymbolicError(
                "Iterating until the change is small needs numbers, and the game has formulas.",
                "Put rational numbers in for the symbols, or use solve.",
            )
        check_sums(game)
        self.number = number = to_mpq if model.exact else _as_float
        self.tolerance = number(limit)
        self.kinds: list[int] = game.kind.tolist()
        affines = [(number(a), number(b)) for a, b in game.affines]
        pairs = [
            (*affines[i], to)
            for i, to in zip(game.affine.tolist(), game.indices.tolist(), strict=True)
        ]
        self.edges = [
            pairs[edges.start : edges.stop] for edges in map(game.edges, range(len(game)))
        ]
        chances = [[number(p) for p in spec.chances] for spec in game.specs]
        self._chances = [chances[spec] for spec in game.spec.tolist()]
        self._is_midway = [bool(game.model.seen(node)) for node in game.nodes]
        self._is_midway[0] = False
        self.positions = [node for node, midway in enumerate(self._is_midway) if not midway]
        self._calls = {node: self._postorder(node) for node in self.positions}

    def _postorder(self, root: int) -> list[int]:
        """Return the nodes of a call from `root` on, each after those that it leads to."""
        order, met, path = [], {root}, [(root, iter(self.edges[root]))]
        while path:
            for *_, to in path[-1][1]:
                if self._is_midway[to] and to not in met:
                    met.add(to)
                    path.append((to, iter(self.edges[to])))
                    break
            else:
                order.append(path.pop()[0])
        return order

    def components(self) -> list[list[int]]:
        """Return the positions of each strongly connected component, from the end back."""
        found = components_of([[to for *_, to in out] for out in self.edges])
        parts = (sorted(n for n in part if not self._is_midway[n]) for part in found)
        return [part for part in parts if part][::-1]

    def first_values(self) -> list[Any]:
        """Return each end's payoff, and elsewhere the worth of endless play, which is usually 0."""
        starts = [
            spec.payoff if spec.kind == END else 0 if is_infinite(spec.endless) else spec.endless
            for spec in self.game.specs
        ]
        numbers = list(map(self.number, starts))
        return [numbers[spec] for spec in self.game.spec.tolist()]

    def as_result(self, value: Any) -> Any:
        """Return a value as users get it."""
        if not self.game.model.exact:
            return float(value)
        return to_sympy(value if isinstance(value, int | gmpy2.mpq) else float(value))

    def backup(self, node: int, values: Any, policy: Mapping[int, list[int]] | None = None) -> Any:
        """Return a node's value from those of its successors."""
        kind = self.kinds[node]
        if kind == END:
            return self.number(self.game.spec_of(node).payoff)
        move_values = [reward + factor * values[to] for reward, factor, to in self.edges[node]]
        if kind in (CHANCE, SUM):
            value = sum(p * x for p, x in zip(self._chances[node], move_values, strict=True))
        elif policy is None:
            return max(move_values) if self.game.owner[node] == HIGH else min(move_values)
        else:
            value = sum(move_values[move] for move in policy[node]) / len(policy[node])
        if value != value:
            problem = f"Play at {self.game.describe(node)} leads to both oo and -oo."
            raise self.game.blame(EndlessPlayError(problem, "Make one of them finite."), node)
        return value

    def sweep_until_stable(
        self, values: list[Any], part: Sequence[int], policy: Mapping[int, list[int]] | None = None
    ) -> Iterator[Any]:
        """Sweep some positions in place, and yield each sweep's change, until it is small."""
        calls = [(node, self._calls[node]) for node in part if self.kinds[node] != END]
        for _ in range(self.max_sweeps):
            change = 0
            for position, call in calls:
                old = values[position]
                for node in call:
                    if self.kinds[node] != END:
                        values[node] = self.backup(node, values, policy)
                change = max(change, change_between(old, values[position]))
            yield change
            if change < self.tolerance:
                return
        raise self.not_converged(f"values still change by {to_float(change):.3g}")

    def not_converged(self, what: str) -> TooLargeError:
        """Return the error for an iteration that does not stop."""
        return TooLargeError(
            f"After max_sweeps={self.max_sweeps}, {what}; play may never end.",
            "Use solve or evaluate, which need no iteration, or raise max_sweeps or tolerance.",
        )

    def best_moves(self, node: int, values: Any) -> list[int]:
        """Return the indices of the moves that look best."""
        best = self.backup(node, values)
        return [i for i, (a, b, to) in enumerate(self.edges[node]) if a + b * values[to] == best]

    def greedy(self, node: int, value_at: Callable[[int], Any]) -> list[int]:
        """Return the moves that look best, given only the values of positions."""
        values: dict[int, Any] = {}
        for member in self._postorder(node):
            for *_, to in self.edges[member]:
                if not self._is_midway[to]:
                    values[to] = value_at(to)
            if member != node:
                values[member] = self.backup(member, values)
        return self.best_moves(node, values)

    def strategy(self, moves_at: Callable[[int], list[int]]) -> Strategy:
        """Return the strategy that picks at random among some moves at each node."""
        game, model = self.game, self.game.model

        def answer(decision: Decision) -> Any:
            posed = as_posed_in(model.state(game.nodes[0]), decision)
            node = game.index.get(node_of(model, posed))
            if node is None or self.kinds[node] != CHOICE:
                raise StrategyError(f"The game that was iterated has no choice at {decision}.")
            return equal_chances(game.spec_of(node).labels[move] for move in moves_at(node))

        return answer

    @cached_property
    def by_position(self) -> dict[Any, int]:
        """The node of each position; if each seat has one, that of the player who starts."""
        model, nodes, seats = self.game.model, self.game.nodes, self.game.seats
        found: dict[Any, int] = {}
        for node in self.positions:
            if model.is_position(nodes[node]):
                state = model.state(nodes[node])
                if state not in found or seats[node] > seats[found[state]]:
                    found[state] = node
        return found


class PositionValues(Mapping[Any, Any]):
    """Values by position, made when asked for. A look-up may be an expression, as `1 - f()`."""

    def __init__(self, sweeper: Sweeper, value_at: Callable[[int], Any]) -> None:
        self._sweeper, self._value_at = sweeper, value_at

    def __getitem__(self, position: Any) -> Any:
        sweeper, game = self._sweeper, self._sweeper.game
        if (node := sweeper.by_position.get(position)) is not None:
            return sweeper.as_result(self._value_at(node))
        try:
            (reward, factor), key = game.model.locate(position)
        except RulesError:
            raise KeyError(position) from None
        node = game.index.get(key, sweeper.by_position.get(game.model.state(key)))
        if node is None:
            raise KeyError(position)
        number = sweeper.number
        return sweeper.as_result(number(reward) + number(factor) * self._value_at(node))

    def __iter__(self) -> Iterator[Any]:
        return iter(self._sweeper.by_position)

    def __len__(self) -> int:
        return len(self._sweeper.by_position)

    def __repr__(self) -> str:
        shown = [f"{show(x)}: {show(self[x], 60)}" for x, _ in zip(self, range(20), strict=False)]
        more = f", ... {len(self) - len(shown):,} more" if len(self) > len(shown) else ""
        return f"{{{', '.join(shown)}{more}}}"
