"""The search for a good tree of each size, by local search on the true loss.

Trees are proposed by what each move costs, loss times visits, first under best play and then under
the tree in hand, as in policy iteration. A proposal is kept only if it really loses less. The
search of one size never depends on the sizes to come, so a larger size never gives a worse rule.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import count, permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symgame.analysis.thumb.computed import ComputedMove
from symgame.analysis.thumb.features import FeatureColumn
from symgame.analysis.thumb.pricing import Price, Pricer
from symgame.analysis.thumb.trees import RowSet, Split, Tree, actions_of, leaves, pruned
from symgame.errors import warn

MAX_LEAVES = 64
_MOVES, _CELLS = 128, 20_000_000  # the most moves that leaves name, and actions times decisions
_FITTED = 80_000  # rows times columns times actions, past which trees are fitted to a sample
_WORK = 150_000_000  # edges times trees that are priced in one climb, within `_TRIES`
_TRIES = 20, 120
_JUMPS = -13, -8, -5, -3, 3, 5, 8, 13


class Action(NamedTuple):
    """The first of some moves that is on offer, or else the option with index `last`, 0 or -1.

    `computed` numbers a move that depends on the decision, and is tried before those.
    """

    moves: tuple[Any, ...]
    last: int
    computed: int | None = None

    def index_in(self, options: Sequence[Any]) -> int:
        """Return the index of the move that is made, if no computed one is."""
        offered = (options.index(move) for move in self.moves if move in options)
        return next(offered, self.last % len(options))

    def named(self, offers: Sequence[tuple[Any, ...]]) -> Action:
        """Return an action that does the same at some offers, by the moves' names if few do."""
        made = {offer: offer[self.index_in(offer)] for offer in offers}
        moves = list(dict.fromkeys(made.values()))
        for order in permutations(moves) if 0 < len(moves) <= 2 else ():
            action = Action(order, 0)
            if all(offer[action.index_in(offer)] == move for offer, move in made.items()):
                return action
        return Action(tuple(move for move in self.moves if move in moves or not made), self.last)


def _classes(columns: Sequence[NDArray[Any]]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return one row of each class that has the same codes in all columns, and each row's class."""
    number = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        key = number * (int(codes.max()) + 1) + codes
        _, samples, number = np.unique(key, return_index=True, return_inverse=True)
    return samples, number


class TreeSearch:
    """Finds trees whose tests are those of `columns`, and whose leaves number `actions`."""

    def __init__(
        self, pricer: Pricer, columns: Sequence[FeatureColumn], computed: Sequence[ComputedMove]
    ) -> None:
        self._pricer, self._columns, self._computed = pricer, columns, computed
        # Rows that no test tells apart share a cell, and those that no action does, a group.
        self._rows, self._cell = _classes([x.codes for x in columns] or [0 * pricer.offer])
        samples, self._group = _classes([pricer.offer, *(x.indices + 1 for x in computed)])
        self._prices: dict[Tree, Price] = {}
        self._tries = int(np.clip(_WORK // len(pricer.game.indices), *_TRIES))
        costs = pricer.costs()
        found: dict[bytes, Action] = {}
        for action in self._candidates(costs):
            picks = np.array(list(map(action.index_in, pricer.offers)), np.int32)
            picks = picks[pricer.offer[samples]]
            if action.computed is not None:
                indices = computed[action.computed].indices[samples]
                picks = np.where(indices < 0, picks, indices)
            found.setdefault(picks.tobytes(), action)
        self.actions = list(found.values())
        self._picks = np.array([np.frombuffer(picks, np.int32) for picks in found], np.int32)
        self._under_best_play = self._region(costs)

    def _candidates(self, costs: NDArray[Any]) -> Iterator[Action]:
        """Yield actions, the simplest first. Of very many moves, those that matter most."""
        pricer, stakes = self._pricer, Counter[Any]()
        saved = np.maximum.reduceat(costs, pricer.starts)[pricer.rows] * (costs == 0)
        for move, stake in zip(pricer.labels, np.bincount(pricer.label, saved), strict=True):
            stakes[move] += stake
        most = min(_MOVES, max(4, _CELLS // (2 * len(pricer.starts))))
        moves = [move for move, _ in stakes.most_common(most)]
        everywhere = [move for move in moves if all(move in offer for offer in pricer.offers)]
        fallbacks = [Action((), 0), Action((), -1)]
        fallbacks += [Action((move,), 0) for move in moves if len(moves) <= 6]
        computed = [
            (x.is_named, fallback._replace(computed=i))
            for fallback in fallbacks
            for i, x in enumerate(self._computed)
        ]
        yield from (action for is_named, action in computed if is_named)
        yield from (Action((move,), 0) for move in everywhere)
        for length in range(3 if len(moves) <= 6 else 2):
            yield from (Action(x, last) for x in permutations(moves, length) for last in (0, -1))
        yield from (action for is_named, action in computed if not is_named)

    def moves(self, tree: Tree) -> NDArray[Any]:
        """Return the index of the move that a tree makes at each decision."""
        actions = actions_of(tree, self._columns, self._rows)[self._cell]
        return self._picks[actions, self._group]  # type: ignore[no-any-return]

    def price(self, tree: Tree) -> Price:
        """Return what a tree loses."""
        if tree not in self._prices:
            self._prices[tree] = self._pricer.price(self.moves(tree))
        return self._prices[tree]

    def _region(self, costs: NDArray[Any]) -> RowSet:
        """Return all the rows, given the costs of their edges; of too many, a weighted sample."""
        each = (costs[self._pricer.starts + picks[self._group]] for picks in self._picks)
        table = np.column_stack([np.bincount(self._cell, column) for column in each])
        table -= table.min(axis=1, keepdims=True)
        stakes = np.sqrt(table.max(axis=1))
        most = max(2_000, _FITTED // (len(self._picks) * len(self._columns) or 1))
        shares = np.sign(stakes)
        if shares.sum() > most:
            shares = np.minimum(1, stakes * (most / stakes.sum()))
        kept = np.random.default_rng(0).random(len(shares)) < shares
        return RowSet(self._columns, self._rows[kept], table[kept] / shares[kept, None])

    def trees(self, size: int, is_one_feature: bool) -> Iterator[Tree]:
        """Yield the best tree found with at most 1, 2, ... leaves, until one loses nothing."""
        best: Tree = self._under_best_play.action
        for limit in range(1, min(size, MAX_LEAVES, len(self._rows)) + 1):
            fitted = self._pruned(self._under_best_play.fit(limit))
            starts = [fitted] if limit == 1 or self.price(fitted).loss == 0 else [best, fitted]
            if limit == 2 and len(starts) == 2:
                # Visits under best play overstate a costly move that would be made only once.
                stumps = map(self._pruned, self._under_best_play.stumps())
                starts[1] = reduce(self._better, stumps, fitted)
            if limit > 4 and self._tries == _TRIES[0]:  # too large a game for two climbs
                starts = [reduce(self._better, starts)]
            for start in dict.fromkeys(starts):
                best = self._better(best, self._climb(start, limit))
            if limit == 2 and isinstance(best, Split):  # a threshold may have several optima
                shifted = [self._pruned(self._shifted(best, 0, step)) for step in _JUMPS]
                best = self._climb(reduce(self._better, [best, *shifted]), limit)
            if limit == 1 or (limit == 2 and is_one_feature):
                best = self._branch_and_bound(best, limit)
            yield best
            if self.price(best).loss == 0:
                return

    def _pruned(self, tree: Tree) -> Tree:
        return pruned(tree, self._columns, self._rows)

    def _better(self, tree: Tree, other: Tree) -> Tree:
        return other if self.price(other).beats(self.price(tree)) else tree

    def _climb(self, tree: Tree, size: int) -> Tree:
        """Improve a tree by what its own play suggests, and then by moving its thresholds."""
        budget, before = len(self._prices) + self._tries, None
        for _ in range(self._tries // 10):
            if tree == before or self.price(tree).loss == 0:
                break
            region, before = self._region(self._pricer.costs(self.moves(tree))), tree
            variations = dict.fromkeys(region.variations(tree, size - leaves(tree)))
            ranked = sorted(variations, key=lambda other: region.costs_of(other).sum())
            region.forget()
            for other in ranked[: self._tries // 6]:
                tree = self._better(tree, self._pruned(other))
        before = None
        while tree != before:
            before = tree
            for split, step in ((i, step) for i in range(leaves(tree) - 1) for step in (1, -1)):
                while len(self._prices) < budget and self.price(tree).loss > 0:
                    if self._better(tree, moved := self._shifted(tree, split, step)) is tree:
                        break
                    tree, step = moved, 2 * step
        return self._pruned(tree)

    def _shifted(self, tree: Any, split: int, step: int) -> Tree:
        """Return a tree in which one split, counted in preorder, has a later or an earlier test."""
        if split == 0:
            index, test = tree.test
            tests = self._columns[index].tests
            test = min(max(test + step, tests[0]), tests[-1])
            return Split((index, test), tree.yes, tree.no)
        if split < (skipped := leaves(tree.yes)):
            return Split(tree.test, self._shifted(tree.yes, split - 1, step), tree.no)
        return Split(tree.test, tree.yes, self._shifted(tree.no, split - skipped, step))

    def _branch_and_bound(self, best: Tree, size: int) -> Tree:
        """Return the very best tree of one leaf or two.

        A family of trees is a range of tests and two ranges of actions. None of them loses less
        than the best strategy that may follow any of them at each decision.
        """
        actions, order = range(len(self.actions)), count()
        families = [(-1, range(1), actions, range(1))]
        if size == 2:
            families = [(i, x.tests, actions, actions) for i, x in enumerate(self._columns)]
        pending = [(0.0, next(order), family) for family in families]
        for _ in range(40 * self._tries if size == 2 else self._tries * 4):
            if not pending or pending[0][0] >= self.price(best).loss * (1 - 1e-9):
                return best
            bound, _, (index, *ranges) = heapq.heappop(pending)
            tests, yes, no = ranges
            widest = max((1, 2, 0), key=lambda i: len(ranges[i]))
            if len(whole := ranges[widest]) == 1:
                tree = yes[0] if size == 1 else Split((index, tests[0]), yes[0], no[0])
                best = self._better(best, self._pruned(tree))
                continue
            for ranges[widest] in (whole[: len(whole) // 2], whole[len(whole) // 2 :]):
                least = max(bound, self._pricer.least_loss(self._allowed(index, *ranges)))
                family = index, ranges[0], ranges[1], ranges[2]
                heapq.heappush(pending, (least, -next(order), family))
        if size == 2:
            warn("There are too many thresholds and moves to try all: a better pair may exist.")
        return best

    def _allowed(self, index: int, tests: range, yes: range, no: range) -> NDArray[Any]:
        """Tell which of the decisions' edges some tree of a family takes."""
        sides = [(yes, np.ones(len(self._pricer.starts), bool))]
        if index >= 0:
            column = self._columns[index]
            codes = np.arange(column.count, dtype=np.int64)
            asked = (tests[0], tests[-1]) if column.is_ordered else tests
            passes = np.array([column.passes(test, codes) for test in asked], bool)
            passed = passes.sum(axis=0)[column.codes]
            sides = [(yes, passed > 0), (no, passed < len(passes))]
        allowed = np.zeros(len(self._pricer.edges), bool)
        for actions, rows in sides:
            picks = self._picks[actions.start : actions.stop, self._group[rows]]
            allowed[self._pricer.starts[rows] + picks] = True
        return allowed
