"""A game as numbered positions, each of whose calls can be expanded again and again.

A `SparseGame` keeps every edge. A solver that cannot afford that asks a `CallSource` for one call
at a time: all the rolls and choices between a position and the next ones.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from symgame.models.model import Model, Node
from symgame.models.phases import Phase
from symgame.rules.positions import AffineMap
from symgame.rules.specs import TURN_BASED, NodeSpec

NODES, POSITIONS = 0, 1  # the entries of `CallBuffer.counts`


def fits_a_call(spec: NodeSpec) -> bool:
    """Tell whether calls can express a node. A source gives any other node no edges."""
    return not spec.written and spec.kind in TURN_BASED


class CallBuffer(NamedTuple):
    """The call that was expanded last, as a small acyclic graph in compressed sparse rows.

    A node comes after those that it leads to, so the position's own node is the last. Its edges
    are `indptr[n]` up to `indptr[n + 1]`, in the order of its spec's labels. Paths after which the
    rules must go on alike may share a node.
    """

    counts: NDArray[np.int64]  # the nodes of this call, and the positions numbered so far
    spec: NDArray[np.int32]  # of each node, as an index in `CallSource.specs`
    indptr: NDArray[np.int32]
    indices: NDArray[np.int32]  # of each edge: a position's number, or `~n` for the call's node n
    affine: NDArray[np.int32]  # of each edge, as an index in `CallSource.affines`


class Call(NamedTuple):
    """One call as lists, with an item for each node. A node comes before those that it leads to.

    A target is a position's number, or `~n` for the call's node n. Only an edge to a position has
    a reward or a factor.
    """

    specs: list[NodeSpec]
    affines: list[Sequence[AffineMap]]
    targets: list[Sequence[int]]

    @classmethod
    def last_of(cls, source: CallSource) -> Call:
        """Return the call that a source has expanded last."""
        buffer, specs, affines = source.buffer, source.specs, source.affines
        count = buffer.counts.item(NODES)
        starts = buffer.indptr[: count + 1].tolist()
        maps = [affines[index] for index in buffer.affine[: starts[-1]].tolist()]
        ends = [to if to >= 0 else ~to - count for to in buffer.indices[: starts[-1]].tolist()]
        spans = list(map(slice, starts, starts[1:]))[::-1]
        return cls(
            [specs[index] for index in reversed(buffer.spec[:count].tolist())],
            [maps[span] for span in spans],
            [ends[span] for span in spans],
        )

    def add(self, spec: NodeSpec, affines: Sequence[AffineMap], targets: Sequence[int]) -> None:
        """Append a node."""
        self.specs.append(spec)
        self.affines.append(affines)
        self.targets.append(targets)

    def leads_to_decisions(self) -> list[bool]:
        """Tell for each node whether it is a decision, or one can follow it within the call."""
        found = [(spec.offered or spec).is_decision for spec in self.specs]
        for node in reversed(range(len(found))):
            found[node] = found[node] or any(to < 0 and found[~to] for to in self.targets[node])
        return found


class Arguments(NamedTuple):
    """Some positions as rows of codes: `2 * n` is the integer n, and `decode` reads an odd one."""

    phases: Sequence[Phase]
    decode: Callable[[int], Any]
    phase: NDArray[np.int32]  # of each position, as an index in `phases`
    codes: NDArray[np.int64]  # a row for each position; columns past its arguments are 0


class CallSource(Protocol):
    """Numbers positions from 0, the start, in the order in which expanding meets them.

    `specs` and `affines` only grow, and `affines[0]` is the identity. They, `buffer` and `native`
    change only during `expand`.
    """

    specs: Sequence[NodeSpec]
    affines: Sequence[AffineMap]
    buffer: CallBuffer
    # The addresses of a C function `int64 f(void *context, int64 position)` and of its context, or
    # two zeros. It does what `expand` does and returns 0, or else returns 1 if it needs Python.
    native: tuple[int, int]

    @property
    def model(self) -> Model:
        """The game whose calls these are."""

    def expand(self, position: int) -> None:
        """Put a position's call in `buffer`, or raise what replay raises."""

    def node(self, position: int) -> Node:
        """Return the model's node of a position."""

    def find(self, node: Node) -> int | None:
        """Return the number of the position at a node, if it has one."""

    def arguments(self, start: int, stop: int) -> Arguments:
        """Return positions of plain rules in bulk. A code, or a phase's index, never changes."""

    @property
    def nbytes(self) -> int:
        """About how much memory the positions take."""


def grown(array: NDArray[Any], length: int, used: int) -> NDArray[Any]:
    """Return a longer array with the same first rows. The zeros after them take no memory yet."""
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[:used] = array[:used]
    return longer
