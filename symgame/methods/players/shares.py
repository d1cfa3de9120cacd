"""With the others' play fixed, each player has an ordinary one-player game.

A *share* is a node and one of its call's players, `j`. It is worth

    the mean, or j's best, of reward[j] + scale * share(target, j - steps)

The shares of all the players make one scalar game, which the scalar solvers take.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import sympy
from numpy.typing import NDArray

from symgame.exploring.sparse_game import DerivedGame, SparseGame
from symgame.methods.result import Result
from symgame.methods.total.dispatch import solve_sparse
from symgame.methods.total.numeric import solve_in_floats
from symgame.methods.total.sums import check_sums
from symgame.rules.payoffs import share, split_factor
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHANCE, CHOICE, END, HIGH, PLAYER, NodeSpec


class Known(NamedTuple):
    """By node and player, values that stand in as payoffs; and in floats, their errors."""

    values: NDArray[Any]
    errors: NDArray[np.float64] | None


def players_of(game: SparseGame) -> int:
    """Return how many players a game has."""
    assert game.model.players
    return game.model.players


def steps_of(game: SparseGame) -> NDArray[np.int64]:
    """Return by how many seats each of a game's affine maps passes the turn."""
    return np.array([split_factor(factor)[1] for _, factor in game.affines], np.int64)


def solve_shares(
    game: SparseGame,
    played: NDArray[np.bool_],
    free: NDArray[Any],
    known: Known,
    nodes: NDArray[Any] | None = None,
) -> Result:
    """Value the shares of some `nodes`, by default all. What lies beyond them is `known`.

    A choice is made with equal chances among its `played` edges; but at the `free` nodes the
    chooser's own share has the best move.
    """
    shares = _share_game(game, played, free, known, nodes)
    if known.errors is None or shares.is_symbolic:
        return solve_sparse(shares)
    errors = known.errors[shares.numbers[1 :: players_of(game)]].ravel() * (shares.kind[1:] == END)
    uncertain = np.flatnonzero(errors)
    check_sums(shares)
    slack = zip((uncertain + 1).tolist(), errors[uncertain].tolist(), strict=True)
    return solve_in_floats(shares, dict(slack))


def _share_game(
    game: SparseGame,
    played: NDArray[np.bool_],
    free: NDArray[Any],
    known: Known,
    nodes: NDArray[Any] | None,
) -> DerivedGame:
    """Node `1 + i * players + j` is player j's share of the i-th of `nodes`, or of their exits.

    Node 0 only leads to the others, since the solvers value what it can reach.
    """
    players, is_whole = players_of(game), nodes is None
    nodes = np.arange(len(game), dtype=np.int64) if nodes is None else nodes
    edges, source = game.edges_of(nodes)
    targets, members, is_played = game.indices[edges], nodes, played[edges]
    roots = np.arange(len(nodes), dtype=np.int64)
    if is_whole:
        roots = np.unique(np.append(0, targets[~is_played]))
    else:
        members = np.append(nodes, np.setdiff1d(targets, nodes))
        order = np.argsort(members)
        targets = order[np.searchsorted(members, targets, sorter=order)]
    everybody = np.arange(players, dtype=np.int64)
    roots = (1 + roots[:, None] * players + everybody).ravel()

    chooser = np.where(np.isin(nodes, free), game.owner[nodes] - PLAYER, -1)
    edge, player = np.nonzero(is_played[:, None] | (chooser[source, None] == everybody))
    row = 1 + source[edge] * players + player
    order = np.argsort(row, kind="stable")
    edge, player = edge[order], player[order]
    widths = np.bincount(row, minlength=1 + len(members) * players)
    widths[0] = len(roots)

    used, affine = np.unique(game.affine[edges], return_inverse=True)
    affines: dict[AffineMap, int] = {IDENTITY: 0}
    turns = [(game.affines[i][0], *split_factor(game.affines[i][1])) for i in used.tolist()]
    numbers = [
        affines.setdefault((share(reward, j), scale), len(affines))
        for reward, scale, _ in turns
        for j in range(players)
    ]
    steps = np.array([steps for _, _, steps in turns], np.int64)[affine[edge]]
    indices = np.append(roots, 1 + targets[edge] * players + (player - steps) % players)
    maps = np.append(0 * roots, np.array(numbers, np.int64)[affine[edge] * players + player])

    # Nodes with one spec, one number of moves played and one freedom have the same shares' specs.
    counts = np.bincount(source[is_played], minlength=len(nodes))
    keys = (game.spec[nodes].astype(np.int64) << 32) + 2 * counts + (chooser >= 0)
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    specs = [_root(len(roots), game.is_symbolic)] + [
        _share_spec(game.spec_of(nodes[i]), j, int(counts[i]), chooser[i] == j)
        for i in firsts.tolist()
        for j in range(players)
    ]
    beyond = [NodeSpec(END, payoff=x) for x in known.values[members[len(nodes) :]].ravel().tolist()]
    spec = np.append(0, 1 + kinds[:, None] * players + everybody)
    return DerivedGame(
        *(game.model, range(len(widths)), {}, specs + beyond, list(affines)),
        np.append(spec, len(specs) + np.arange(len(beyond), dtype=np.int64)).astype(np.int32),
        np.append(0, np.cumsum(widths, dtype=np.int64)),
        indices.astype(np.int32),
        maps.astype(np.int32),
        origin=game,
        numbers=np.append(members[0], np.repeat(members, players)),
        options=game.options if is_whole else replace(game.options, progress=False),
    )


def _root(width: int, is_symbolic: bool) -> NodeSpec:
    """A choice needs the fewest exact values, but formulas may not be comparable."""
    if is_symbolic:
        return NodeSpec(CHANCE, tuple(range(width)), (Fraction(1, width),) * width)
    return NodeSpec(CHOICE, tuple(range(width)), owner=HIGH)


def _share_spec(spec: NodeSpec, player: int, count: int, is_free: bool) -> NodeSpec:
    payoff, endless = share(spec.payoff, player), share(spec.endless, player)
    if spec.kind == CHOICE and not is_free:
        return NodeSpec(CHANCE, tuple(range(count)), (Fraction(1, count),) * count, 0, endless)
    return NodeSpec(spec.kind, spec.labels, spec.chances, payoff, endless, owner=int(is_free))


def gap(first: Result, node: int, second: Result, other: int) -> Any:
    """Return by how much two shares are proved to differ: 0 if they may be equal."""
    if "formula" in (first.arithmetic.name, second.arithmetic.name):
        a, b = first.lookup(node), second.lookup(other)
        return int(a != b and sympy.cancel(a - b) != 0)
    a, b = first.value(node), second.value(other)
    is_apart = a != b and abs(a - b) > first.error(node) + second.error(other)
    return abs(a - b) if is_apart else 0
