"""The product of a graph with the two seats, 1 and -1. A negative factor changes the seat:

    (node, seat) -> (target, seat * sign(factor))
    value(node, seat) = seat * value(node)

`unfold_targets` is the product, on arrays; `unfold` carries the edges' numbers along, in any field.
`reachable` searches the product without building it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.attractors import OUT

SeatedNode: TypeAlias = tuple[int, int]  # a node and a seat


def unfold_targets(targets: NDArray[Any], turns: NDArray[np.bool_], size: int) -> NDArray[Any]:
    """Return where each edge leads from seat 1, and then from seat -1. `(n, -1)` is `n + size`.

    `turns` flags the edges that change the seat.
    """
    both = np.tile(targets, 2)
    both[np.append(turns, ~turns) & (both != OUT)] += size
    return both


def unfold(edges: Sequence[Sequence[tuple[Any, ...]]]) -> list[list[Any]]:
    """Return the product's edges, whose factors are positive.

    An edge ends with its reward, its factor and its target. What comes before those is kept.
    """
    turns = [to != OUT and b < 0 for out in edges for *_, b, to in out]
    targets = np.array([edge[-1] for out in edges for edge in out], np.int64)
    both = unfold_targets(targets, np.array(turns, bool), len(edges)).tolist()
    steps = zip(turns * 2, both, strict=True)

    def seated(edge: tuple[Any, ...], seat: int) -> tuple[Any, ...]:
        (*head, reward, factor, _), (turn, to) = edge, next(steps)
        return *head, seat * reward, -factor if turn else factor, to

    return [[seated(edge, seat) for edge in out] for seat in (1, -1) for out in edges]


def reachable(
    starts: Iterable[SeatedNode], edges_at: Callable[[int, int], Iterable[tuple[int, int]]]
) -> Iterator[SeatedNode]:
    """Yield each pair that `starts` lead to, breadth first, before its edges are asked for.

    `edges_at(node, seat)` gives the target of each edge and the sign of its factor. With more than
    two players, seats and signs are rotations, which multiply in the same way.
    """
    pairs = list(starts)
    met = set(pairs)
    for node, seat in pairs:  # which grows meanwhile
        yield node, seat
        for to, sign in edges_at(node, seat):
            if (pair := (to, seat * sign)) not in met:
                met.add(pair)
                pairs.append(pair)
