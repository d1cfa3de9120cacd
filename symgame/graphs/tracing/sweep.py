"""Exploring breadth first through the tree, which numbers nodes just as replay does."""

from __future__ import annotations

from array import array

import numpy as np

from symgame.graphs.arrays import Arrays
from symgame.graphs.limits import EDGES_PER_STATE
from symgame.graphs.model import Model
from symgame.graphs.tracing.budget import Budget
from symgame.graphs.tracing.learner import Learner
from symgame.graphs.tracing.numbering import Numbering
from symgame.graphs.tracing.tree import Integers, grown, sums
from symgame.graphs.tracing.views import Index, Nodes
from symgame.rules.menus import Menu
from symgame.values.progress import Progress

# Batches that stay in the processor's cache.
_NODES = 2**13
_EDGES = 2**15


class Sweep:
    """The nodes found so far, of which the first `done` have their edges."""

    def __init__(self, model: Model, columns: int, max_states: int) -> None:
        self.model = model
        self.done = 0
        self._max_states = max_states
        self._budget = Budget()
        self._learner = Learner(model, columns, self._budget)
        self._tree = self._learner.tree
        self._numbering = Numbering(self._learner.row(model.start))
        self._count = 1
        self._site = np.full(1, -1, np.int32)  # of each node; a position's is found in its turn
        self._first, self._target, self._link = array("q", [0]), array("i"), array("i")

    @property
    def longest_call(self) -> int:
        """The most rolls and choices seen in one call."""
        return max((len(site.seen) for site in self._tree.sites), default=0)

    def run(self, bar: Progress) -> None:
        """Go on to the end, or through the first node that passes a limit."""
        while self.done < self._count:
            low, high = self.done, min(self._count, self.done + _NODES)
            rows = self._numbering.packing.unpack(self._numbering.keys[low:high])
            sites = self._place(self._site[low:high], rows)
            ends = np.cumsum(self._tree.width.take(sites))
            cuts = np.searchsorted(ends, range(_EDGES, ends[-1], _EDGES)).tolist()
            for start, stop in zip([0, *cuts], [*cuts, len(sites)], strict=True):
                if not self._expand(sites[start:stop], rows[start:stop]):
                    return
            bar.advance(high - low)

    def _place(self, sites: Integers, rows: Integers) -> Integers:
        """Fill in the sites of the nodes that are positions."""
        positions = np.flatnonzero(sites < 0)
        steps = self._learner.roots.take(rows[:, 0].take(positions))

        def learn(step: int, place: int) -> None:
            self._learner.learn_position(step, rows[positions[place]].tolist())

        self._tree.descend(steps, rows, positions, learn)
        sites[positions] = self._tree.site.take(steps)
        return sites

    def _expand(self, sites: Integers, rows: Integers) -> bool:
        """Add the edges of the next nodes, and tell whether all is within the limits."""
        tree = self._tree
        widths = tree.width.take(sites)
        ends = np.cumsum(widths)
        starts = ends - widths
        source = np.repeat(np.arange(len(sites)), widths)
        steps = (tree.start.take(sites) - starts).take(source) + np.arange(len(source))
        self._budget.earn(len(steps) + len(sites))

        def learn(step: int, edge: int) -> None:
            node = source.item(edge)
            place = edge - starts.item(node)
            self._learner.learn_edge(step, rows[node].tolist(), sites.item(node), place)

        tree.descend(steps, rows, source, learn)
        reached = tree.site.take(steps)
        keys = self._keys(tree.jump.take(steps), rows, source)
        target, new = self._numbering.number(keys, reached >= 0)
        self._site = grown(self._site, self._count + len(new))
        self._site[self._count : self._count + len(new)] = reached.take(new)

        # The first edge that passes a limit is the last node's, as in replay.
        room = self._max_states - self._count
        last = EDGES_PER_STATE * self._max_states - len(self._target)
        if room < len(new):
            last = min(last, new[room])
        if last < len(steps):
            ends = ends[: source[last] + 1]
        size = ends[-1]
        self._first.frombytes((ends + len(self._target)).tobytes())
        self._target.frombytes(target[:size].tobytes())
        self._link.frombytes(tree.link.take(steps[:size]).tobytes())
        self._count += int(np.searchsorted(new, size))
        self.done += len(ends)
        return last >= len(steps)

    def _keys(self, jump: Integers, rows: Integers, source: Integers) -> Integers:
        """Return the key of the position that each jump leads to."""
        matrices, jumps = self._learner.matrices.rows, self._learner.jumps.rows
        if len(jumps) > len(jump):
            used, jump = np.unique(jump, return_inverse=True)
            jumps = jumps[used]
        matrix, shifts = jumps[:, 0], jumps[:, 1:]
        if len(jump):
            corners = matrices * rows.min(0), matrices * rows.max(0)
            low = np.minimum(*corners).sum(2).take(matrix, 0) + shifts
            high = np.maximum(*corners).sum(2).take(matrix, 0) + shifts
            self._numbering.cover(low.min(0), high.max(0))
        packing = self._numbering.packing
        keys = sums(packing.weights @ matrices, matrix.take(jump), rows, source)
        keys += packing.pack(shifts).take(jump)
        return keys

    def arrays(self) -> Arrays:
        """Return what has been found; if that is not all, it has more nodes than menus."""
        sites, site = self._tree.sites, self._site[: self._count]
        earliest = np.full(len(sites), self.done)
        np.minimum.at(earliest, site[: self.done], np.arange(self.done))
        menus: dict[Menu, int] = {}
        numbers = np.zeros(len(sites), np.int32)
        for number in np.argsort(earliest)[: np.count_nonzero(earliest < self.done)].tolist():
            numbers[number] = menus.setdefault(sites[number].menu, len(menus))
        first, target = np.frombuffer(self._first, np.int64), np.frombuffer(self._target, np.int32)
        nodes = Nodes(self._learner.shapes, self._numbering, sites, site)
        return Arrays(
            self.model,
            nodes,
            Index(nodes, first, target),
            list(menus),
            list(self._learner.links),
            numbers.take(site[: self.done]),
            first,
            target,
            np.frombuffer(self._link, np.int32),
        )
