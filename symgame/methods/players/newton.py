"""Policy iteration in floats, for all the players and many components at once.

It is quick, but it may go round in circles, and it cannot see a gain by stalling. So it settles
only components in which it comes to rest, and whose best moves cannot keep play going for ever.
Its errors are estimates, which tell it what ties: the proof comes later.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.linear_float import solve_columns
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.players.shares import Known, players_of, steps_of
from symgame.methods.players.ties import Traps
from symgame.methods.total.kernels import ULP
from symgame.numbers.reading import to_float
from symgame.rules.payoffs import amounts_of, share, split_factor
from symgame.rules.specs import CHOICE, PLAYER

BATCH = 3_000  # unknowns that `solve_columns` still factors, which keeps small values accurate
_ROUNDS = 25
_EARLY = 2  # rounds in which stalling may look best only because the values are still far off


class Newton:
    """Fills in the `known` values, and the edges that are `played` and `best`."""

    def __init__(
        self,
        game: SparseGame,
        rank: NDArray[Any],
        known: Known,
        played: NDArray[np.bool_],
        best: NDArray[np.bool_],
        ties: str | None,
    ) -> None:
        assert known.errors is not None
        self._game, self._rank, self._played, self._best = game, rank, played, best
        self._values, self._errors, self._ties = known.values, known.errors, ties
        self._traps, self._steps = Traps(game, rank), steps_of(game)
        everybody = range(players_of(game))
        self._rewards = np.array(
            [[to_float(share(a, j)) for j in everybody] for a, _ in game.affines], float
        )
        self._scales = np.array([to_float(split_factor(b)[0]) for _, b in game.affines], float)
        rows = [spec.chances or (1,) * len(spec.labels) for spec in game.specs]
        self._chances = np.array([to_float(p) for row in rows for p in row], float)
        self._first_chance = np.cumsum([0, *map(len, rows)], dtype=np.int64)
        endless = (map(to_float, amounts_of(spec.endless)) for spec in game.specs)
        self._is_plain = np.array([all(map(math.isfinite, each)) for each in endless], bool)

    def settle(self, nodes: NDArray[Any], is_cycle: bool) -> NDArray[Any]:
        """Solve what it can of components that do not lead to each other; return the rest."""
        game, rank = self._game, self._rank
        self._read(nodes)
        grows = self._inside & (self._scales[game.affine[self._edges]] > 1)
        is_hard = ~self._is_plain[game.spec[nodes]]
        is_hard[self._source[grows | ~np.isfinite(self._worths()[0]).all(axis=1)]] = True
        if is_cycle:
            is_hard |= self._traps.within(nodes, self._played, by_choice=False)
        hard = np.unique(rank[nodes[is_hard]])
        left = nodes[~np.isin(rank[nodes], hard)]
        if not is_cycle and len(left):
            self._read(left)
            self._improve()
            self._evaluate()
            left = left[:0]
        for count in range(_ROUNDS):
            if not len(left):
                break
            self._read(left)
            self._evaluate()
            is_hard = ~np.isfinite(self._values[left] + self._errors[left]).all(axis=1)
            has_changed = self._improve()
            is_trapped = self._traps.within(left, self._best)
            if count < _EARLY:
                self._escape(is_trapped)
            moving = rank[left[has_changed | is_trapped]]
            hard = np.union1d(hard, rank[left[is_hard | is_trapped & (count >= _EARLY)]])
            left = left[np.isin(rank[left], np.setdiff1d(moving, hard))]
        return nodes[np.isin(rank[nodes], np.append(hard, rank[left]))]

    def _read(self, nodes: NDArray[Any]) -> None:
        game, players = self._game, players_of(self._game)
        self._nodes, (self._edges, self._source) = nodes, game.edges_of(nodes)
        self._starts = np.searchsorted(self._source, np.arange(len(nodes), dtype=np.int64))
        self._targets, self._affine = game.indices[self._edges], game.affine[self._edges]
        self._inside = self._rank[self._targets] == self._rank[nodes][self._source]
        self._whose = (
            np.arange(players, dtype=np.int64) - self._steps[self._affine, None]
        ) % players
        self._values[nodes] = self._errors[nodes] = 0

    def _worths(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Return by edge and player the worth, the size of its terms, and the error passed on."""
        there, scale = (self._targets[:, None], self._whose), self._scales[self._affine, None]
        reward, after = self._rewards[self._affine], scale * self._values[there]
        return reward + after, abs(reward) + abs(after), scale * self._errors[there]

    def _evaluate(self) -> None:
        game, nodes, source, starts = self._game, self._nodes, self._source, self._starts
        players, played = players_of(game), self._played[self._edges]
        first = self._first_chance[game.spec[nodes]] - game.indptr[nodes]
        counts = np.add.reduceat(played, starts, dtype=np.int64)
        shares = np.where(game.kind[nodes] == CHOICE, counts, 1)
        chance = self._chances[first[source] + self._edges] * played / shares[source]
        terms = [np.add.reduceat(chance[:, None] * x, starts).ravel() for x in self._worths()]
        # The last column counts the roundings that each value goes through.
        solved = right = np.stack([*terms, np.repeat(counts + 3.0, players)], axis=1)
        missed = 0.0
        if (inner := self._inside & played).any():
            order = np.argsort(nodes)
            local = order[np.searchsorted(nodes, self._targets[inner], sorter=order)]
            rows = (source[inner, None] * players + np.arange(players, dtype=np.int64)).ravel()
            columns = (local[:, None] * players + self._whose[inner]).ravel()
            weights = np.repeat((chance * self._scales[self._affine])[inner], players)
            solved = solve_columns(rows, columns, weights, right)
            if len(right) > BATCH:
                again = right[:, 0] + np.bincount(rows, weights * solved[columns, 0], len(right))
                missed = np.abs(again - solved[:, 0]).max()
        values, sizes, errors, roundings = solved.T.reshape(4, len(nodes), players)
        self._values[nodes] = values
        self._errors[nodes] = abs(errors) + abs(roundings) * (ULP * abs(sizes) + missed)

    def _escape(self, is_trapped: NDArray[np.bool_]) -> None:
        """At trapped choices, play the moves that leave the trap; or if there are none, all."""
        leaves = ~np.isin(self._targets, self._nodes[is_trapped])
        may_leave = np.logical_or.reduceat(leaves, self._starts)[self._source]
        is_changed = (is_trapped & (self._game.kind[self._nodes] == CHOICE))[self._source]
        self._played[self._edges[is_changed]] = (leaves | ~may_leave)[is_changed]

    def _improve(self) -> NDArray[np.bool_]:
        """Play the best moves by the rule for ties; flag the nodes at which that is a change."""
        game, edges, source, starts = self._game, self._edges, self._source, self._starts
        owner = game.owner[self._nodes][source]
        own = np.arange(len(edges), dtype=np.int64), np.maximum(owner - PLAYER, 0)
        worth, size, error = (x[own] for x in self._worths())
        error = error + 2 * ULP * size
        is_roll = owner < PLAYER
        best = played = is_roll | ~(
            worth + error < np.maximum.reduceat(worth - error, starts)[source]
        )
        if self._ties != "split":
            order = np.where(best, -edges if self._ties == "last" else edges, len(game.indices))
            played = is_roll | (order == np.minimum.reduceat(order, starts)[source])
        changes = played != self._played[edges]
        self._best[edges], self._played[edges] = best, played
        return np.logical_or.reduceat(changes, starts)
