"""Rules as a model in which outcomes that must go on alike lead to one node.

Two rolls of 1,000 outcomes in one call are a million paths, but may be only a few nodes. Each such
node stands for all of its paths, and is named by the first.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from symgame.compiler.comparing import Mismatch
from symgame.exploring.calls import NODES, CallSource, fits_a_call
from symgame.exploring.probing import near_the_start
from symgame.models.model import Edges, Model, Node, Wrapper, some_edges
from symgame.rules.positions import AffineMap
from symgame.rules.specs import END, NodeSpec
from symgame.runtime import memory

_WIDE = 20_000  # paths of one call
_STEPS = 12  # rolls and choices that are tried in search of such a call
_WEIGHED = 100_000  # edges of a call that is worth a look at the memory
_NODE_BYTES, _EDGE_BYTES = 600, 20  # as they are kept here


def has_wide_calls(model: Model, wide: int | None = None) -> bool:
    """Guess from the start of one play whether calls have so many paths (Knuth's estimate)."""
    paths = 1
    for node, spec in near_the_start(model, _STEPS, lambda x: [len(x.labels) // 2]):
        is_first = not model.seen(node)
        paths = len(spec.labels) * (1 if is_first else paths)
        if paths >= (wide or _WIDE) and not is_first:
            return True
    return False


class SharedCalls(Wrapper):
    """The game of a source. Positions that the source has not met are replayed."""

    def __init__(self, source: CallSource) -> None:
        super().__init__(source.model)
        self._source: CallSource | None = source
        self._edges: dict[Node, tuple[NodeSpec, Edges]] = {}
        self._positions: dict[int, Node] = {}

    def close(self) -> None:
        """Drop the source, once all that play reaches has been read from it."""
        self._source, self._positions = None, {}

    def _known(self, node: Node) -> tuple[NodeSpec, Edges] | None:
        is_new = not self.seen(node) and node not in self._edges
        if is_new and self._source and (number := self._source.find(node)) is not None:
            self._read(self._source, node, number)
        return self._edges.get(node)

    def _read(self, source: CallSource, position: Node, number: int) -> None:
        try:
            source.expand(number)
        except Mismatch:
            self.is_abandoned = True
        call, positions = source.buffer, self._positions
        count = int(call.counts[NODES])
        if (size := int(call.indptr[count])) > _WEIGHED:
            memory.require(_NODE_BYTES * count + _EDGE_BYTES * size, f"{count:,} nodes of one call")
        specs = [source.specs[index] for index in call.spec[:count].tolist()]
        self.is_abandoned |= not all(map(fits_a_call, specs))
        if self.is_abandoned:
            self._edges[position] = NodeSpec(END), ((), ())
            return
        nodes = {count - 1: position}
        for index in reversed(range(count)):
            node, spec, targets = nodes[index], specs[index], []
            edges = slice(call.indptr[index], call.indptr[index + 1])
            for move, to in enumerate(call.indices[edges].tolist()):
                if to >= 0 and to not in positions:
                    positions[to] = source.node(to)
                elif to < 0 and ~to not in nodes:
                    nodes[~to] = self.inner.child(node, spec, move, specs[~to])
                targets.append(positions[to] if to >= 0 else nodes[~to])
            affines = [source.affines[i] for i in call.affine[edges].tolist()]
            self._edges[node] = spec, (affines, targets)

    def spec(self, node: Node) -> NodeSpec:
        known = self._known(node)
        return self.inner.spec(node) if known is None else known[0]

    def expand(self, node: Node, spec: NodeSpec, move_ids: Sequence[int] | None = None) -> Edges:
        if (known := self._known(node)) is None:
            return self.inner.expand(node, spec, move_ids)
        return some_edges(known[1], move_ids)

    def locate(self, game: Any, seen: Sequence[Any] = (), **context: Any) -> tuple[AffineMap, Node]:
        affine, found = self.inner.locate(game, seen, **context)
        node = self.position_of(found)
        for label in self.seen(found):
            spec = self.spec(node)
            node = self.expand(node, spec, [spec.labels.index(label)])[1][0]
        return affine, node
