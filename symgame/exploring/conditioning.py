"""Conditioning a game on no `assume` ever failing, by Doob's h-transform.

Let h(n) be the chance that none fails from node n on. It is 1 where no failure can be reached,
endless play included, and elsewhere the mean of h over the node's edges. Given that none fails,
play is again a Markov chain, on the nodes with h > 0:

    chance of the edge from n to t  =  its prior chance * h(t) / h(n)

Rewards and factors stay as they are. h is exact even for a float solution, whose bounds so hold.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from symgame.algorithms.linear_exact import solve_linear
from symgame.algorithms.scc import components_of
from symgame.errors import RulesError
from symgame.exploring.sparse_game import Evidence, GameBuilder, SparseGame
from symgame.numbers.fields import as_elements
from symgame.numbers.reading import Number
from symgame.rules.specs import (
    CHOICE,
    END,
    FAILED,
    PLAYERS,
    SECRET_KINDS,
    TURN_BASED,
    WITH_SECRETS,
    NodeSpec,
)


class CannotHold(RulesError):
    """Some `assume` is sure to fail."""


def condition(game: SparseGame) -> SparseGame:
    """Return the game given that no `assume` fails; that is the game itself if none can."""
    if all(spec.kind != FAILED for spec in game.specs):
        return game
    _require_chain(game)
    element, back = as_elements((p for spec in game.specs for p in spec.chances), divides=True)
    chances = {spec: [element[p] for p in spec.chances or (1,)] for spec in game.specs}
    targets = game.indices.tolist()
    successors = [targets[low:high] for low, high in pairwise(game.indptr.tolist())]
    holds = _holding(game, successors, chances, element[0], element[1])
    if not holds[0]:
        error = CannotHold(
            f"What is assumed cannot hold: from {game.describe(0)}, an assume is sure to fail.",
            "Assume less, or start from a position where it can hold.",
        )
        error.placed = True
        raise error
    return _transformed(game, successors, chances, holds, back)


def _require_chain(game: SparseGame) -> None:
    if any(spec.kind in SECRET_KINDS for spec in game.specs):
        game.require_kinds("A game with secrets", WITH_SECRETS | {PLAYERS})  # which refuses assume
    game.require_kinds("assume", TURN_BASED | {FAILED, PLAYERS})
    for index, spec in enumerate(game.specs):
        if spec.kind == CHOICE and len(spec.labels) > 1:
            node = int(np.argmax(game.spec == index))
            error = RulesError(
                f"assume does not go with a free choice, as at {game.describe(node)}: "
                "a move would change the chance of what is assumed.",
                "Fix the moves with evaluate(game, strategy). To condition one roll only, "
                "use d.given(test), or assume in a @chance function.",
            )
            raise game.blame(error, node)


def _holding(
    game: SparseGame,
    successors: Sequence[Sequence[int]],
    chances: Mapping[NodeSpec, Sequence[Any]],
    zero: Any,
    one: Any,
) -> list[Any]:
    """Return h, one strongly connected component at a time, from the end of the game back."""
    holds: list[Any] = [None] * len(game)
    with game.options.bar("conditioning", len(game)) as bar:
        for members in reversed(components_of(successors)):
            local = {node: index for index, node in enumerate(members)}
            exits = [holds[to] for node in members for to in successors[node] if to not in local]
            if not exits:
                found = [zero if game.kind[members[0]] == FAILED else one] * len(members)
            elif all(h == exits[0] for h in exits):
                found = exits[:1] * len(members)
            else:
                rows = []
                for node in members:
                    edges = list(zip(chances[game.spec_of(node)], successors[node], strict=True))
                    constant = sum((p * holds[to] for p, to in edges if to not in local), zero)
                    rows.append((constant, [(p, local[to]) for p, to in edges if to in local]))
                found = solve_linear(rows) if rows[0][1] else [rows[0][0]]
            for node, h in zip(members, found, strict=True):
                holds[node] = h
            bar.advance(len(members))
    return holds


def _transformed(
    game: SparseGame,
    successors: Sequence[Sequence[int]],
    chances: Mapping[NodeSpec, Sequence[Any]],
    holds: Sequence[Any],
    back: Callable[[Any], Number],
) -> SparseGame:
    """Number the nodes with h > 0 afresh, breadth first, and give them their new chances."""
    kept, numbers, built = [0], {0: 0}, GameBuilder()
    variants: dict[tuple[Any, ...], NodeSpec] = {}
    for node in kept:
        spec, out, h = game.spec_of(node), successors[node], holds[node]
        by = game.affine[game.indptr[node] :][: len(out)].tolist()
        moves = [move for move, to in enumerate(out) if holds[to]]
        if spec.kind != END and any(holds[to] != h for to in out):
            labels = tuple(spec.labels[move] for move in moves)
            given = tuple(back(chances[spec][move] * holds[out[move]] / h) for move in moves)
            made = replace(spec, labels=labels, chances=given)
            spec = variants.setdefault((spec, labels, given), made)
        for to in (targets := [out[move] for move in moves]):
            if numbers.setdefault(to, len(kept)) == len(kept):
                kept.append(to)
        built.add(spec, [game.affines[by[move]] for move in moves], [numbers[x] for x in targets])
    nodes = [game.nodes[node] for node in kept]
    index = {node: number for number, node in enumerate(nodes)}
    evidence = Evidence(game, [back(h) for h in holds])
    return SparseGame(
        game.model, nodes, index, *built.columns(), options=game.options, evidence=evidence
    )
