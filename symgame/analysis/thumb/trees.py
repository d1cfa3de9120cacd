"""Decision trees of least cost, given the cost of each action at each decision.

A tree is grown best first, on the harmonic mean of the actions' costs, which for two actions is
the Gini impurity. Each split is then chosen again by rollout: by the tree that grows from it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from symgame.analysis.thumb.features import FeatureColumn

Test: TypeAlias = tuple[int, int]  # a column, and one of its tests

_ROLLED_OUT = 16  # the most leaves of a tree whose splits are chosen again
_CANDIDATES = 24  # splits for each rollout
_SCREENED = 16  # the columns, best at the root, that are tried below it


class Split(NamedTuple):
    """An inner node. A leaf is the number of an action."""

    test: Test
    yes: Tree
    no: Tree


Tree: TypeAlias = Split | int


def leaves(tree: Tree) -> int:
    """Return the size of a tree."""
    return leaves(tree.yes) + leaves(tree.no) if isinstance(tree, Split) else 1


def actions_of(tree: Tree, columns: Sequence[FeatureColumn], rows: NDArray[Any]) -> NDArray[Any]:
    """Return the action that a tree takes at some rows."""
    if not isinstance(tree, Split):
        return np.full(len(rows), tree, np.int32)
    yes, actions = passing(tree.test, columns, rows), np.empty(len(rows), np.int32)
    actions[yes] = actions_of(tree.yes, columns, rows[yes])
    actions[~yes] = actions_of(tree.no, columns, rows[~yes])
    return actions


def passing(test: Test, columns: Sequence[FeatureColumn], rows: NDArray[Any]) -> NDArray[Any]:
    """Tell which of some rows pass a test."""
    return columns[test[0]].passes(test[1], columns[test[0]].codes[rows])


def pruned(tree: Tree, columns: Sequence[FeatureColumn], rows: NDArray[Any]) -> Tree:
    """Return a tree without the splits that change nothing."""
    if not isinstance(tree, Split):
        return tree
    passes = passing(tree.test, columns, rows)
    for kept, dropped, others in ((tree.no, tree.yes, passes), (tree.yes, tree.no, ~passes)):
        there = rows[others]
        if np.array_equal(actions_of(kept, columns, there), actions_of(dropped, columns, there)):
            return pruned(kept, columns, rows)
    yes, no = pruned(tree.yes, columns, rows[passes]), pruned(tree.no, columns, rows[~passes])
    return Split(tree.test, yes, no)


def _impurity(costs: NDArray[Any]) -> Any:
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / (1 / costs).sum(axis=-1)


class RowSet:
    """Some rows, with what each action costs at each. Every row has an action that costs 0."""

    def __init__(
        self,
        columns: Sequence[FeatureColumn],
        rows: NDArray[Any],
        costs: NDArray[Any],
        parent: RowSet | None = None,
    ) -> None:
        self._columns, self._rows, self._costs = columns, rows, costs
        self._tried: Sequence[int] = parent._screened if parent else range(len(columns))
        self._known: dict[bytes, RowSet] = parent._known if parent else {}
        self._sides: dict[Test, list[RowSet]] = {}
        self._fits: dict[int, Tree] = {}
        totals = costs.sum(axis=0)
        self.action, self.cost = int(totals.argmin()), float(totals.min())
        self.impurity = float(_impurity(totals))

    @cached_property
    def _screened(self) -> Sequence[int]:
        if len(self._tried) <= _SCREENED:
            return self._tried
        return sorted(index for _, (index, _) in self._ranked[0][:_SCREENED])

    def forget(self) -> None:
        """Free the subregions now: they refer to each other, and hold large arrays."""
        self._known.clear()
        self._sides.clear()

    def sides(self, test: Test) -> list[RowSet]:
        """Return the regions that pass and that fail a test."""
        if test not in self._sides:
            yes = passing(test, self._columns, self._rows)
            self._sides[test] = [self._subregion(yes), self._subregion(~yes)]
        return self._sides[test]

    def _subregion(self, chosen: NDArray[Any]) -> RowSet:
        rows = self._rows[chosen]
        if (key := rows.tobytes()) not in self._known:
            self._known[key] = RowSet(self._columns, rows, self._costs[chosen], self)
        return self._known[key]

    def _totals(self, costs: NDArray[Any]) -> Iterator[tuple[int, Any, Any, Any]]:
        """Yield each column, its tests that split the rows, and the costs on their two sides."""
        width = costs.shape[1]
        for index in self._tried:
            column = self._columns[index]
            codes = column.codes[self._rows]
            present = np.flatnonzero(np.bincount(codes))
            if len(present) < 2:
                continue
            rank = np.zeros(column.count, np.int64)
            rank[present] = np.arange(0, len(present) * width, width, dtype=np.int64)
            cells = rank[codes][:, None] + np.arange(width, dtype=np.int64)
            sums = np.bincount(cells.ravel(), costs.ravel()).reshape(-1, width)
            # Costs differ by many orders of size, so no side is found by subtracting.
            below = np.cumsum(sums, axis=0, dtype=float)
            above = np.cumsum(sums[::-1], axis=0, dtype=float)[::-1]
            if column.is_ordered:
                yield index, present[1:], above[1:], below[:-1]
            elif column.sets is None:
                rest = np.zeros_like(sums)
                rest[1:] = below[:-1]
                rest[:-1] += above[1:]
                yield index, present[present > 0], sums[present > 0], rest[present > 0]
            else:
                sets = column.sets[:, present]
                tests = np.flatnonzero(sets.any(axis=1) & ~sets.all(axis=1))
                yield index, tests, sets[tests] @ sums, ~sets[tests] @ sums

    @cached_property
    def _ranked(self) -> list[list[tuple[float, Test]]]:
        """Promising tests: the best of each column by impurity and by cost, and a spread."""
        by_impurity, by_cost, spread = [], [], []
        for index, tests, yes, no in self._totals(self._costs) if self.cost > 0 else ():
            gains = self.impurity - _impurity(yes) - _impurity(no)
            savings = self.cost - yes.min(axis=1) - no.min(axis=1)
            by_impurity.append((gains.max(), (index, int(tests[gains.argmax()]))))
            by_cost.append((savings.max(), (index, int(tests[savings.argmax()]))))
            step = -(-len(tests) // 6)
            spread += [
                (gains[i], (index, int(tests[i]))) for i in range(step // 2, len(tests), step)
            ]
        return [sorted(x, key=lambda pair: -pair[0]) for x in (by_impurity, by_cost, spread)]

    def _grown(self, size: int, first: Test) -> tuple[float, int, Tree]:
        """Return the cost and the size of the tree that grows best first from a split, and it."""
        tests, tips = {self: first}, list(self.sides(first))
        while len(tips) < size and (unsettled := [tip for tip in tips if tip._ranked[0]]):
            by = int(len(tips) == size - 1)  # only the last split goes by cost
            tip = max(unsettled, key=lambda tip: tip._ranked[by][0][0])
            tests[tip] = tip._ranked[by][0][1]
            tips.remove(tip)
            tips += tip.sides(tests[tip])

        def tree(region: RowSet) -> Tree:
            if region not in tests:
                return region.action
            return Split(tests[region], *map(tree, region.sides(tests[region])))

        return float(f"{sum(tip.cost for tip in tips):.12g}"), len(tips), tree(self)

    def fit(self, size: int) -> Tree:
        """Return a cheap tree with at most so many leaves."""
        if size == 1 or not self._ranked[0]:
            return self.action
        if size not in self._fits:
            by_impurity, by_cost, spread = self._ranked
            ranked = by_impurity[:8] + by_cost[:4] + spread
            ranked = by_cost[:1] if size == 2 else ranked[:1] if size > _ROLLED_OUT else ranked
            tests = list(dict.fromkeys(test for _, test in ranked))[:_CANDIDATES]
            tree: Any = min((self._grown(size, test) for test in tests), key=lambda x: x[:2])[2]
            first, second = self.sides(tree.test)
            no = second.fit(leaves(tree.no))
            yes = first.fit(size - leaves(no))
            self._fits[size] = Split(tree.test, yes, second.fit(size - leaves(yes)))
        return self._fits[size]

    def stumps(self) -> Iterator[Tree]:
        """Yield trees of two different leaves, even where one leaf looks cheaper."""
        for _, test in self._ranked[0][:3] + self._ranked[2][:6]:
            yes, no = (side._costs.sum(axis=0) for side in self.sides(test))
            pairs = yes[:, None] + no
            np.fill_diagonal(pairs, np.inf)
            yield Split(test, *divmod(int(pairs.argmin()), len(no)))

    def costs_of(self, tree: Tree) -> NDArray[Any]:
        """Return what a tree costs at each row."""
        actions = actions_of(tree, self._columns, self._rows)
        return np.take_along_axis(self._costs, actions[:, None], 1)[:, 0]

    def variations(self, tree: Tree, spare: int) -> Iterator[Tree]:
        """Yield the trees with one branch fitted again, on `spare` more leaves, or one test."""
        yield self.fit(leaves(tree) + spare)
        if not isinstance(tree, Split):
            return
        both = np.column_stack([self.costs_of(tree.yes), self.costs_of(tree.no)])
        for index, tests, yes, no in self._totals(both):
            yield tree._replace(test=(index, int(tests[(yes[:, 0] + no[:, 1]).argmin()])))
        first, second = self.sides(tree.test)
        yield from (tree._replace(yes=yes) for yes in first.variations(tree.yes, spare))
        yield from (tree._replace(no=no) for no in second.variations(tree.no, spare))
