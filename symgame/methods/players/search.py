"""Backward induction by strongly connected components, to an equilibrium of the whole game."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.scc import FEEDBACK, Components, all_components
from symgame.errors import SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.players.equilibrium import Equilibrium
from symgame.methods.players.newton import BATCH, Newton
from symgame.methods.players.replies import ReplySearch
from symgame.methods.players.shares import Known, players_of
from symgame.methods.players.ties import refuse_ties
from symgame.methods.total.kernels import ULP
from symgame.methods.total.sums import check_sums
from symgame.numbers.reading import Number, to_float, to_mpq
from symgame.rules.payoffs import share, split_factor
from symgame.rules.specs import CHOICE, END, PLAYERS, WITH_SUMS

SMALL = 400  # edges of a game that best replies solve by themselves
TOLERANCE = 1e-9
_SHOWN = 6  # choices of a cycle


class Found(NamedTuple):
    """Flags by edge; the cycles with no equilibrium; and whether seats of their own may help."""

    played: NDArray[np.bool_]
    best: NDArray[np.bool_]
    failed: list[list[int]]  # each by its choices
    needs_seats: bool


def find_equilibrium(
    game: SparseGame,
    ties: str | None,
    tolerance: Number | None,
    slack: Mapping[int, Any] | None = None,
    may_seat: bool = False,
) -> Equilibrium | None:
    """Return an equilibrium or refuse; or if it `may_seat`, `None` to have the seats told apart.

    `slack` bounds the errors of ends whose payoffs are floats.
    """
    game.require_kinds("solve", WITH_SUMS | {PLAYERS})
    errors = np.zeros((len(game), players_of(game)))
    for node, each in (slack or {}).items():
        errors[node] = each
    own = None if game.model.exact else errors
    if not game.has_choices or (game.is_symbolic and own is not None):  # which floats refuse
        return Equilibrium(game, np.ones(len(game.indices), bool), own)
    if not game.is_symbolic:
        check_sums(game, [to_mpq(split_factor(factor)[0]) for _, factor in game.affines])
    components, play = all_components(game, [0]), None
    if own is None and len(game.indices) > SMALL and not game.is_symbolic:
        found = _search(game, components, ties, errors)  # most exact values are then never needed
        play = None if found.failed else Equilibrium(game, found.played, None)
    if play is None or not play.is_as_found(found.best):
        found = _search(game, components, ties, own)
        if found.needs_seats and may_seat:
            return None
        if found.failed and (own is None or found.needs_seats):
            raise _no_equilibrium(game, found.failed[0], "No equilibrium in pure moves was found.")
        play = Equilibrium(game, found.played, own)
    if own is not None:
        _require_tolerance(play, TOLERANCE if tolerance is None else float(tolerance), found)
    if ties is None:
        refuse_ties(play, found.best)
    return play


def _require_tolerance(play: Equilibrium, tolerance: float, found: Found) -> None:
    size = max([1, *(abs(x) for x in play.values(0) if math.isfinite(x))])
    if play.regret <= tolerance * size:
        return
    problem = (
        f"The best play found has a regret of {play.regret:.3g}, past tolerance={tolerance:g}."
    )
    if found.failed:
        raise _no_equilibrium(play.game, found.failed[0], problem)
    raise SymgameError(problem, "Floats prove no more here. Raise tolerance, or pass exact=True.")


def _no_equilibrium(game: SparseGame, choices: list[int], problem: str) -> SymgameError:
    error = SymgameError(
        f"{problem} On one cycle, somebody gains by playing otherwise in every profile tried.",
        "The players may have to mix their moves, which evaluate can price. with_horizon(game, "
        "steps) has no cycles; exact=False with a larger tolerance accepts a near miss.",
    )
    places = list(dict.fromkeys(map(game.describe, sorted(choices)[: _SHOWN + 1])))
    shown = "; ".join(places[:_SHOWN] + ["..."] * (len(places) > _SHOWN))
    error.place = f"The cycle has choices at {shown}."
    return game.blame(error, min(choices))


def _search(
    game: SparseGame, components: Components, ties: str | None, slack: NDArray[np.float64] | None
) -> Found:
    """Return an equilibrium, as far as there is one. With errors of the ends, work in floats."""
    players, rank = players_of(game), components.ranks(len(game))
    played, best = np.ones(len(game.indices), bool), np.ones(len(game.indices), bool)
    known, newton = _ends(game, slack), None
    if slack is not None and len(game.indices) > SMALL:
        newton = Newton(game, rank, known, played, best, ties)
    failed, needs_seats, count = [], False, np.count_nonzero(game.kind != END)
    with game.options.bar("best replies", int(count)) as bar, np.errstate(all="ignore"):
        for batch, is_cycle in _batches(game, components, rank):
            if game.is_symbolic and CHOICE not in game.kind[batch]:
                continue
            left = newton.settle(batch, is_cycle) if newton else batch
            cuts = np.flatnonzero(np.diff(rank[left]) * is_cycle) + 1
            for nodes in np.split(left, cuts) if len(left) else ():
                replies = ReplySearch(game, nodes, played, known, ties)
                profile, review = replies.search(is_cycle)
                result, shares = replies.play(profile), range(1, 1 + len(nodes) * players)
                for node, moves in zip(replies.choices, review.best, strict=True):
                    best[game.edges(node)] = [i in moves for i in range(len(game.edges(node)))]
                if any(review.gains):
                    failed.append(replies.choices)
                    needs_seats |= replies.has_seats
                    if slack is None or needs_seats:
                        return Found(played, best, failed, needs_seats)
                if game.is_symbolic:
                    continue
                for column, read in (known.values, result.value), (known.errors, result.error):
                    if column is not None:
                        column[nodes] = np.array([*map(read, shares)], object).reshape(-1, players)
            bar.advance(len(batch))
    return Found(played, best, failed, needs_seats)


def _ends(game: SparseGame, slack: NDArray[np.float64] | None) -> Known:
    if game.is_symbolic:
        return Known(np.zeros((0, players_of(game))), None)
    read = to_mpq if slack is None else to_float
    payoffs = [[read(share(x.payoff, j)) for j in range(players_of(game))] for x in game.specs]
    values = np.array(payoffs, object if slack is None else float)[game.spec]
    if slack is None:
        return Known(values, None)
    return Known(values, slack + np.where(np.isfinite(values), ULP * abs(values), 0))


def _batches(
    game: SparseGame, components: Components, rank: NDArray[Any]
) -> Iterator[tuple[NDArray[Any], bool]]:
    """Yield components that lead only to earlier batches, and whether those are cycles."""
    order, starts, flags = components
    edges, source = game.edges_of(order)
    above, below = rank[order][source], rank[game.indices[edges]]
    heights, leaves = [0] * (len(starts) - 1), above != below
    for upper, lower in zip(above[leaves].tolist(), below[leaves].tolist(), strict=True):
        if heights[upper] <= heights[lower]:
            heights[upper] = heights[lower] + 1
    sizes = np.diff(starts)
    keys = np.repeat(2 * np.array(heights, np.int64) + (flags[starts[1:] - 1] & FEEDBACK), sizes)
    places = np.flatnonzero(game.kind[order] != END)
    places = places[np.argsort(keys[places], kind="stable")]
    for begin, end in pairwise(np.flatnonzero(np.diff(keys[places], prepend=-1, append=-1))):
        nodes = order[places[begin:end]].astype(np.int64)
        if not keys[places[begin]] % 2:
            yield nodes, False
            continue
        first, bounds = 0, np.flatnonzero(np.diff(rank[nodes], prepend=-1, append=-1)).tolist()
        for middle, last in pairwise(bounds):
            if first < middle and (last - first) * players_of(game) > BATCH:
                yield nodes[first:middle], True
                first = middle
        yield nodes[first:], True
