"""The search for one action in each cell of a card.

Decisions that share a cell must be played alike, so this is planning under state aggregation, for
which the best move of a cell depends on how play comes to it. Policy iteration on the cells gets
close, changes of one cell are then tried, and branch and bound settles a small card for certain.
Every change is kept only if the card really loses less.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from symgame.analysis.thumb.pricing import Pricer
from symgame.analysis.thumb.search import Action
from symgame.runtime.progress import Progress

Plan: TypeAlias = NDArray[Any]  # the number of each cell's action

_WORK = 100_000_000  # edges times cards that each stage prices, within `_TRIES`
_TRIES = 20, 400
_EXPLORED = 1e-6  # of best play: just enough to rank the actions of a cell that is not reached


def actions_for(offers: Sequence[tuple[Any, ...]]) -> list[Action]:
    """Return each move that all the offers have, and each other move with one of those after it."""
    moves = dict.fromkeys(move for offer in offers for move in offer)
    always = set(moves).intersection(*offers)
    plain = [(move,) for move in moves if move in always]
    backed = [(move, *last) for move in moves if move not in always for last in plain]
    return [Action(each, 0) for each in plain + backed]


class CellSearch:
    """`cell` numbers the cell of each of the pricer's decisions.

    A group is the decisions of one cell that have the same options. `offers` lists those by cell.
    """

    def __init__(self, pricer: Pricer, cell: NDArray[Any]) -> None:
        self._pricer, kinds = pricer, len(pricer.offers)
        keys, self._group = np.unique(cell * kinds + pricer.offer, return_inverse=True)
        self._cell, offer = divmod(keys, kinds)  # of each group
        self._options = [pricer.offers[index] for index in offer.tolist()]
        self._cells = np.arange(int(cell.max()) + 1, dtype=np.int64)
        self.offers: list[list[tuple[Any, ...]]] = [[] for _ in self._cells]
        for index, options in zip(self._cell.tolist(), self._options, strict=True):
            self.offers[index].append(options)
        self.actions = list(map(actions_for, self.offers))
        # The moves of all groups are numbered in one row: these are where each group's begin.
        self._starts = np.cumsum([0, *map(len, self._options)], dtype=np.int64)[:-1]
        self._slot = self._starts[self._group[pricer.rows]] + pricer.moves  # of each edge
        self._tries = int(np.clip(_WORK // len(pricer.game.indices), *_TRIES))

    def run(self, bar: Progress) -> Plan:
        """Return the best plan found. Every cell must have an action."""
        pricer, self._bar = self._pricer, bar
        groups = list(zip(self._cell.tolist(), self._options, strict=True))
        self._picks = np.array(  # by action and group; a cell with few actions repeats them
            [
                [self.actions[c][a % len(self.actions[c])].index_in(offer) for c, offer in groups]
                for a in range(max(map(len, self.actions)))
            ],
            np.int32,
        )
        regrets, costs = self._totals(pricer.regrets()), self._totals(pricer.costs())
        self._plan: Plan = np.lexsort((regrets, costs), axis=0)[0]
        self._price, self._left = pricer.price(self.moves(self._plan)), self._tries
        while self._price.loss and any(map(self._adopt, self._neighbours())):
            pass
        if len(self._cells) < self._tries // 4:
            self._branch_and_bound(np.argsort(-costs.min(axis=0), kind="stable").tolist())
        # Of the actions that change nothing where the card's play goes, take the least regretted.
        is_met = np.bincount(self._group, pricer.reaches(self.moves(self._plan))) > 0
        changes = is_met & (self._picks != self._picked(self._plan))
        regrets[np.array([np.bincount(self._cell, x) > 0 for x in changes], bool)] = np.inf
        return regrets.argmin(axis=0)  # type: ignore[no-any-return]

    def _picked(self, plan: Plan) -> NDArray[Any]:
        return np.take_along_axis(self._picks, plan[None, self._cell], 0)[0]  # type: ignore[no-any-return]

    def moves(self, plan: Plan) -> NDArray[Any]:
        """Return the index of the move that a plan makes at each decision."""
        return self._picked(plan)[self._group]

    def _totals(self, costs: NDArray[Any]) -> NDArray[Any]:
        """Add up the costs of edges, by action and cell."""
        summed = np.bincount(self._slot, costs)
        each = (np.bincount(self._cell, summed[self._starts + picks]) for picks in self._picks)
        return np.array(list(each), float)

    def _adopt(self, plan: Plan) -> bool:
        self._left -= 1
        self._bar.advance()
        price = self._pricer.price(self.moves(plan))
        if is_better := price.beats(self._price):
            self._plan, self._price = plan, price
        return is_better

    def _neighbours(self) -> Iterator[Plan]:
        """Yield changes of the cells that promise a gain, ever fewer; and then of any one cell."""
        plan, cells = self._plan, self._cells
        costs = self._totals(self._pricer.costs(self.moves(plan), _EXPLORED))
        rises = costs - costs[plan, cells]
        ranked, count = rises.min(axis=0).argsort(), int((rises.min(axis=0) < 0).sum())
        while count > 1 and self._left > 0:
            yield np.where(np.isin(cells, ranked[:count]), costs.argmin(axis=0), plan)
            count //= 2
        for index in rises.argsort(axis=None).tolist():
            action, cell = divmod(index, len(cells))
            if action != plan[cell] and action < len(self.actions[cell]) and self._left > 0:
                yield np.where(cells == cell, action, plan)

    def _branch_and_bound(self, order: list[int]) -> None:
        """Fix the cells in turn. No card loses less than best play does in those still open."""
        pending: list[tuple[int, ...]] = [()]
        for _ in range(self._tries):
            if not pending:
                return
            fixed, plan = pending.pop(), self._plan.copy()
            plan[order[: len(fixed)]] = fixed
            if len(fixed) == len(order):
                self._adopt(plan)
                continue
            is_open = np.isin(self._cell, order[len(fixed) :])[self._group[self._pricer.rows]]
            allowed = is_open | (self.moves(plan)[self._pricer.rows] == self._pricer.moves)
            if self._pricer.least_loss(allowed) < self._price.loss * (1 - 1e-9):
                pending += [(*fixed, a) for a in range(len(self.actions[order[len(fixed)]]))]
