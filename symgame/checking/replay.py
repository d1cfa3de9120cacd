"""The proof that an explored game is the one that the rules give when Python runs them.

The start is the rules' start, and each node, run again, offers the same and leads to the same
nodes with the same rewards and factors. By induction from the start, so is the whole game.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.checking.evidence import check_conditioning
from symgame.checking.exact import refusal
from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Model, Node, Unfolded
from symgame.numbers.reading import show
from symgame.rules.positions import AffineMap

_BATCH = 128  # positions whose calls are compared at once
_OFFERS_OTHERWISE = "offers or pays something else when it is run again"
GOES_ON_OTHERWISE = "goes on otherwise when it is run again"


def check_replay(game: SparseGame, sample: int | None, advance: Callable[[int], None]) -> None:
    """Compare every edge with replay, or only those of `sample` positions; raise if one differs."""
    if game.evidence is not None:
        check_conditioning(game, *game.evidence)
        game = game.evidence.prior
    model = game.model
    model.forget()
    nodes: Any = np.fromiter(game.nodes, object, len(game)) if sample is None else game.nodes
    if nodes[0] != model.start:
        raise refusal(game, 0, "is not where the rules start")
    widths = np.array([len(spec.labels) for spec in game.specs], np.int64)
    for number in np.flatnonzero(widths[game.spec] != np.diff(game.indptr)).tolist():
        raise refusal(game, number, "does not have an edge for all that it offers")
    if sample is None:
        positions = np.flatnonzero(~np.fromiter(map(bool, map(model.seen, nodes)), bool))
    else:
        order = 1 + np.random.default_rng(0).permutation(len(game) - 1)
        others = (number for number in order if not model.seen(nodes[number]))
        positions = np.array([0, *islice(others, min(sample, len(game)) - 1)], np.int64)
    is_listed = np.zeros(len(game), bool)
    is_listed[positions] = True
    for low in range(0, len(positions), _BATCH):
        batch = positions[low : low + _BATCH]
        known = model.unfold([x for x in _picked(nodes, batch) if not model.seen(x)])
        while len(batch):  # and then the nodes that come next in the same calls
            targets = _check_batch(game, nodes, batch, known)
            advance(len(batch))
            batch = np.array([*dict.fromkeys(targets[~is_listed[targets]].tolist())], np.int64)
            if sample is not None:
                batch = batch[[bool(model.seen(node)) for node in _picked(nodes, batch)]]
            is_listed[batch] = True
    if sample is None:
        _check_batch(game, nodes, np.flatnonzero(~is_listed), {})


def _check_batch(
    game: SparseGame, nodes: Sequence[Node], batch: NDArray[np.int64], known: Unfolded
) -> NDArray[np.int32]:
    """Compare some nodes and their edges with replay, and return the edges' targets."""
    model, numbers, own = game.model, batch.tolist(), _picked(nodes, batch)
    if isinstance(game.index, dict):  # any other compares the node that it finds, each time
        for number, node in zip(numbers, own, strict=True):
            if game.index.get(node) != number and not model.seen(node):
                raise refusal(game, number, "is looked up at another node")
    affines: list[AffineMap] = []
    children: list[Node] = []
    for number, node, spec in zip(numbers, own, _picked(game.specs, game.spec[batch]), strict=True):
        offered, maps, targets = known.get(node) or (model.spec(node), (), ())
        if offered is not spec:  # a model has one object for all its equal specs
            raise refusal(game, number, _OFFERS_OTHERWISE)
        if not targets and spec.labels:
            maps, targets = model.expand(node, spec)
        affines += maps
        children += targets
    edges, sources = game.edges_of(batch)
    reached: NDArray[np.int32] = game.indices[edges]
    kept_affines = _picked(game.affines, game.affine[edges])
    kept_children = _picked(nodes, reached)
    if affines != kept_affines or children != kept_children:
        columns = affines, kept_affines, children, kept_children
        wrong = [a == b and c == d for a, b, c, d in zip(*columns, strict=True)].index(False)
        number = numbers[sources[wrong]]
        label = game.spec_of(number).labels[edges[wrong] - game.indptr[number]]
        after = f" after {show(label)}" if label != () else ""
        raise refusal(game, number, f"goes on otherwise{after} when it is run again")
    return reached


def check_paths(
    game: SparseGame, rules: Model, sample: int | None, advance: Callable[[], None]
) -> None:
    """Where paths share nodes, replay every path of every call, or of `sample` calls."""
    rules.forget()
    nodes = list(game.nodes)
    if nodes[0] != rules.start:
        raise refusal(game, 0, "is not where the rules start")
    positions = [index for index, node in enumerate(nodes) if index and len(node) == 2]
    if sample is not None:
        positions = random.Random(0).sample(positions, min(sample - 1, len(positions)))
    for position in (0, *positions):
        paths = [(nodes[position], position)]
        while paths:
            node, index = paths.pop()
            for _, child, target in replayed_edges(game, index, rules, node):
                if len(child) != 2:
                    paths.append((child, target))
                elif child != nodes[target]:
                    raise refusal(game, index, GOES_ON_OTHERWISE)
        advance()


def replayed_edges(
    game: SparseGame, number: int, rules: Model, node: Node, fault: str = _OFFERS_OTHERWISE
) -> Iterator[tuple[AffineMap, Any, int]]:
    """Prove that a graph's node offers what one of the rules does, with the same affine maps.

    Return each edge's map, and its target in the rules and in the graph, for the caller to match.
    """
    spec, edges = game.spec_of(number), slice(*game.indptr[number : number + 2])
    if rules.spec(node) is not spec or edges.stop - edges.start != len(spec.labels):
        raise refusal(game, number, fault)
    affines, children = rules.expand(node, spec) if spec.labels else ((), ())
    if list(affines) != _picked(game.affines, game.affine[edges]):
        raise refusal(game, number, GOES_ON_OTHERWISE)
    return zip(affines, children, game.indices[edges].tolist(), strict=True)


def _picked(items: Any, indices: NDArray[np.integer]) -> list[Any]:
    if isinstance(items, np.ndarray):
        return items[indices].tolist()  # type: ignore[no-any-return]
    return [items[index] for index in indices.tolist()]
