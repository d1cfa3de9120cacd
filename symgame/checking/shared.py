"""The proof that a graph with shared nodes is the game that the rules give, path by path."""

from __future__ import annotations

import random
from collections.abc import Callable

from symgame.checking.exact import refusal
from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Model


def check_paths(
    game: SparseGame, rules: Model, sample: int | None, advance: Callable[[], None]
) -> None:
    """Replay every path of every call, or of `sample` calls; raise if one differs."""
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
            spec, edges = game.spec_of(index), slice(*game.indptr[index : index + 2])
            if rules.spec(node) is not spec or edges.stop - edges.start != len(spec.labels):
                raise refusal(game, index, "offers or pays something else when it is run again")
            affines, children = rules.expand(node, spec) if spec.labels else ((), ())
            is_same = list(affines) == [game.affines[i] for i in game.affine[edges].tolist()]
            for child, target in zip(children, game.indices[edges].tolist(), strict=True):
                if len(child) == 2:
                    is_same = is_same and child == nodes[target]
                else:
                    paths.append((child, target))
            if not is_same:
                raise refusal(game, index, "goes on otherwise when it is run again")
        advance()
