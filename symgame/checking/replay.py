"""The proof that an explored game is the one that the rules give when Python runs them.

The start is the rules' start, and each node, run again, offers the same and leads to the same
nodes with the same rewards and factors. By induction from the start, so is the whole game.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from symgame.checking.evidence import check_conditioning
from symgame.checking.exact import refusal
from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Node
from symgame.numbers.reading import show
from symgame.rules.positions import AffineMap

_BATCH = 2_000  # nodes and edges that are compared at once


def check_replay(game: SparseGame, sample: int | None, advance: Callable[[int], None]) -> None:
    """Compare every edge with replay, or only those of `sample` positions; raise if one differs."""
    if game.evidence is not None:
        check_conditioning(game, *game.evidence)
        game = game.evidence.prior
    model = game.model
    model.forget()
    nodes = list(game.nodes) if sample is None else game.nodes
    if nodes[0] != model.start:
        raise refusal(game, 0, "is not where the rules start")
    numbers = np.arange(len(game), dtype=np.int64)
    if sample is not None:
        numbers = np.fromiter(_sampled(game, sample), np.int64)
    widths = np.array([len(spec.labels) for spec in game.specs], np.int64)
    for number in numbers[widths[game.spec[numbers]] != np.diff(game.indptr)[numbers]].tolist():
        raise refusal(game, number, "does not have an edge for all that it offers")
    work = np.cumsum(widths[game.spec[numbers]] + 1, dtype=np.int64) // _BATCH
    for batch in np.split(numbers, np.flatnonzero(np.diff(work)) + 1):
        _check_batch(game, nodes, batch)
        advance(len(batch))


def _check_batch(game: SparseGame, nodes: Sequence[Node], batch: NDArray[np.int64]) -> None:
    numbers, spec_at, expand = batch.tolist(), game.model.spec, game.model.expand
    own = [nodes[number] for number in numbers]
    if isinstance(game.index, dict):  # any other compares the node that it finds, each time
        for number, node in zip(numbers, own, strict=True):
            if game.index.get(node) != number and not game.model.seen(node):
                raise refusal(game, number, "is looked up at another node")
    affines: list[AffineMap] = []
    children: list[Node] = []
    specs = [game.specs[index] for index in game.spec[batch].tolist()]
    for number, node, spec in zip(numbers, own, specs, strict=True):
        if spec_at(node) is not spec:  # a model has one object for all its equal specs
            raise refusal(game, number, "offers or pays something else when it is run again")
        if spec.labels:
            maps, targets = expand(node, spec)
            affines += maps
            children += targets
    edges, sources = game.edges_of(batch)
    kept_affines = [game.affines[index] for index in game.affine[edges].tolist()]
    kept_children = [nodes[index] for index in game.indices[edges].tolist()]
    if affines != kept_affines or children != kept_children:
        columns = affines, kept_affines, children, kept_children
        wrong = [a == b and c == d for a, b, c, d in zip(*columns, strict=True)].index(False)
        number = numbers[sources[wrong]]
        label = game.spec_of(number).labels[edges[wrong] - game.indptr[number]]
        after = f" after {show(label)}" if label != () else ""
        raise refusal(game, number, f"goes on otherwise{after} when it is run again")


def _sampled(game: SparseGame, count: int) -> Iterator[int]:
    """Yield the nodes of the start's call, and of `count - 1` others picked by a fixed seed."""
    nodes: Sequence[Node] = game.nodes
    seen, met = game.model.seen, set()
    for number in np.append(0, 1 + np.random.default_rng(0).permutation(len(game) - 1)):
        if number and seen(nodes[number]):
            continue
        call = [int(number)]
        for member in call:
            yield member
            for to in game.indices[game.indptr[member] : game.indptr[member + 1]].tolist():
                if to not in met and seen(nodes[to]):
                    met.add(to)
                    call.append(to)
        count -= 1
        if not count:
            return
