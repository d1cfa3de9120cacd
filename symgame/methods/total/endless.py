"""Solving any arena as a total-reward stochastic game, in which play may go on for ever.

    value(node) = the mean, the highest or the lowest of reward + factor * value(target)

Endless play is worth what it collects, and then this Bellman equation has false solutions. So
the arena is first shifted to make stalling worth 0, and unfolded by seat. Then graph searches
decide which nodes are infinite (`mean_payoff`), and strategy iteration values the rest.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from symgame.algorithms.attractors import (
    OUT,
    Moves,
    attractor,
    end_components,
    maximal_trap,
)
from symgame.algorithms.seats import unfold
from symgame.methods.total.arena import PLAYERS, Arena, Unclear, Value, restricted
from symgame.methods.total.mean_payoff import find_gains, infinite_for
from symgame.methods.total.strategy_iteration import (
    solve_finite,
    solve_stopping,
    stalling_pays,
    tied,
)
from symgame.rules.specs import HIGH, NATURE


class Solved(NamedTuple):
    """An arena's values; and where some tied moves only stall, the moves that are safe."""

    values: list[Value]
    safe: dict[int, Sequence[int]]


def always_ends(arena: Arena) -> bool:
    """Tell whether all play ends, or is discounted, and with a finite worth."""
    if any(type(edge[1]) is float for edges in arena.edges for edge in edges):
        return False
    return not maximal_trap(arena, arena.all_moves(), PLAYERS)


def solve_arena(arena: Arena, guess: Sequence[int], ends: bool) -> Solved:
    """Return the values under best play, starting from a `guess` at each choice's best move."""
    if ends and (values := solve_stopping(arena, list(guess))) is not None:
        return Solved(values, {})
    size = len(arena)
    shifts = [0 if type(endless) is float else endless for endless in arena.endless]
    plain = _unfolded(_shifted(arena, shifts))
    try:
        values, safe = _solve_plain(plain, list(guess) * (len(plain) // size))
    except Unclear as unclear:
        unclear.loop = [node % size for node in unclear.loop]
        raise
    if len(plain) > size:
        # One player's strategy over both seats is sound; halves of two strategies may not be.
        safe = {n % size: allowed for n, allowed in safe.items() if plain.owners[n] == HIGH}
    shifted_back = zip(values, shifts, strict=False)
    return Solved([v if type(v) is float else v + shift for v, shift in shifted_back], safe)


def _shifted(arena: Arena, shifts: Sequence[Value]) -> Arena:
    """Return the arena for value - shift, in which stalling is worth 0 unless it is infinite."""
    if not any(shifts):
        return arena
    # The chances of a roll add up to 1, but those of a sum to the number of its terms.
    shares = [
        shift / sum(p for p, _, _, _ in out) if shift and owner == NATURE else shift
        for shift, owner, out in zip(shifts, arena.owners, arena.edges, strict=True)
    ]
    edges = [
        [
            (p, a if type(a) is float else a - shift + (0 if to == OUT else b * shifts[to]), b, to)
            for p, a, b, to in out
        ]
        for out, shift in zip(arena.edges, shares, strict=True)
    ]
    return Arena(arena.owners, edges, [x if type(x) is float else 0 for x in arena.endless])


def _unfolded(arena: Arena) -> Arena:
    """Return the arena with positive factors: if seats change, a negated copy follows it."""
    if not any(to != OUT and b < 0 for out in arena.edges for _, _, b, to in out):
        return arena
    return Arena(
        [seat * owner for seat in (1, -1) for owner in arena.owners],
        unfold(arena.edges),
        [seat * endless for seat in (1, -1) for endless in arena.endless],
    )


def _may_be_infinite(arena: Arena) -> bool:
    """Tell whether there is an infinity, or a reward that play could collect again."""
    rewards = ((a, to) for edges in arena.edges for _, a, _, to in edges)
    return any(type(endless) is float for endless in arena.endless) or any(
        type(a) is float or (to != OUT and a) for a, to in rewards
    )


def _solve_plain(arena: Arena, guess: Sequence[int]) -> Solved:
    gains = find_gains(arena) if _may_be_infinite(arena) else {}
    values: list[Value] = [None] * len(arena)
    safe: dict[int, Sequence[int]] = {}
    cautious = [0] * len(arena)
    for player in gains:
        won, escapes = infinite_for(arena, player, gains[player])
        for node, allowed in won.items():
            if values[node] is not None:
                raise both_infinities(_parting(arena, won, values, node))
            values[node] = player * math.inf
            if arena.owners[node] == player:
                safe[node] = sorted(allowed)
        for node, move in escapes.items():
            if arena.owners[node] == -player:
                cautious[node] = move
    # Only a chooser can be one edge from infinity, and then that edge is the worst.
    finite = {
        node: [
            move
            for move, (_, a, _, to) in enumerate(arena.edges[node])
            if (type(a) is not float if to == OUT else values[to] is None)
        ]
        for node in range(len(arena))
        if values[node] is None
    }
    if finite:
        nodes = list(finite)
        edges = restricted(arena, finite, {OUT: OUT} | {node: i for i, node in enumerate(nodes)})
        inner = Arena([arena.owners[n] for n in nodes], edges, [arena.endless[n] for n in nodes])
        start, fallback = (
            [
                allowed.index(policy[n]) if policy[n] in allowed else 0
                for n, allowed in finite.items()
            ]
            for policy in (guess, cautious)
        )
        found = solve_finite(inner, start, fallback)
        for node, value in zip(nodes, found, strict=True):
            values[node] = value
        for i, allowed in _progressing(inner, found).items():
            safe[nodes[i]] = sorted(finite[nodes[i]][move] for move in allowed)
    return Solved(values, safe)


def _progressing(arena: Arena, values: Sequence[Value]) -> dict[int, list[int]]:
    """Return, where tied moves can circle for ever at a player's cost, those that lead out."""
    ties = tied(arena, values)
    safe = {}
    for circle in end_components(arena, ties, PLAYERS):
        for player in PLAYERS:
            if stalling_pays(arena, values, next(iter(circle)), -player):
                leaving = attractor(
                    arena,
                    {node: ties[node] for node in circle},
                    (-player,),
                    lambda node, move, circle=circle: move not in circle[node],  # type: ignore[misc]
                )
                safe.update({n: leaving[n] for n in circle if arena.owners[n] == player})
    return safe


def _parting(arena: Arena, low: Moves, values: Sequence[Value], otherwise: int) -> int:
    """Return a roll among the nodes that lead to both infinities."""
    both = (node for node in low if values[node] == math.inf)
    return next(
        (n for n in both if arena.owners[n] == NATURE and len(arena.edges[n]) > 1), otherwise
    )


def both_infinities(node: int) -> Unclear:
    """Return the complaint about a roll whose mean is oo - oo."""
    return Unclear(
        "A roll leads to both oo and -oo, so it has no mean.",
        "Make one of the two finite: end the play, or discount it.",
        [node],
    )
