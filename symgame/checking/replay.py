"""The proof that an explored game is the one that the rules give when Python runs them.

The start is the rules' start, and each node, run again, offers the same and leads to the same
nodes with the same rewards and factors. By induction from the start, so is the whole game.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from symgame.checking.evidence import check_conditioning
from symgame.checking.exact import refusal
from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Node
from symgame.numbers.reading import show
from symgame.rules.specs import END


def check_replay(game: SparseGame, sample: int | None, advance: Callable[[], None]) -> None:
    """Compare every edge with replay, or only those of `sample` positions; raise if one differs."""
    if game.evidence is not None:
        check_conditioning(game, *game.evidence)
        game = game.evidence.prior
    model = game.model
    model.forget()
    nodes = list(game.nodes) if sample is None else game.nodes
    if nodes[0] != model.start:
        raise refusal(game, 0, "is not where the rules start")
    first, target, affine = game.indptr.data, game.indices.data, game.affine.data
    for number in range(len(game)) if sample is None else _sampled(game, sample):
        node, spec = nodes[number], game.spec_of(number)
        if model.spec(node) is not spec:  # a model has one object for all its equal specs
            raise refusal(game, number, "offers or pays something else when it is run again")
        if not model.seen(node) and game.index.get(node) != number:
            raise refusal(game, number, "is looked up at another node")
        low, high = first[number], first[number + 1]
        if high - low != len(spec.labels):
            raise refusal(game, number, "does not have an edge for all that it offers")
        if spec.kind != END:
            affines, children = model.expand(node, spec)
            kept = [game.affines[x] for x in affine[low:high]], [nodes[x] for x in target[low:high]]
            if (list(affines), list(children)) != kept:
                pairs = zip(
                    zip(affines, children, strict=True), zip(*kept, strict=True), strict=True
                )
                label = spec.labels[[now == then for now, then in pairs].index(False)]
                after = f" after {show(label)}" if label != () else ""
                raise refusal(game, number, f"goes on otherwise{after} when it is run again")
        advance()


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
