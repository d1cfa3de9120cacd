"""Exact strategy iteration (Howard; Hoffman and Karp) on an arena whose values are finite.

A `policy` holds a move index for each node. Each round solves the linear system

    value(node) = sum over the edges played of chance * (reward + factor * value(target))

and then switches choices to moves that are strictly better under those values.
"""

from __future__ import annotations

from collections.abc import Container, Sequence

from symgame.algorithms.attractors import OUT, attractor, maximal_trap
from symgame.algorithms.linear_exact import Row, solve_linear
from symgame.methods.total.arena import PLAYERS, Arena, Value, under
from symgame.rules.specs import HIGH, LOW, NATURE


def policy_values(arena: Arena, policy: Sequence[int], idle: Container[int] = ()) -> list[Value]:
    """Return the values under a policy that surely leaves, or reaches an `idle` node worth 0."""
    rows: list[Row] = []
    for node, edges in enumerate(arena.edges):
        if node in idle:
            rows.append((0 * edges[0][0], ()))
        elif arena.owners[node] == NATURE:
            constant = 0 * edges[0][0]
            for chance, reward, _, _ in edges:
                if reward:
                    constant = constant + chance * reward
            rows.append((constant, [(p * b, to) for p, _, b, to in edges if to != OUT]))
        else:
            _, reward, factor, to = edges[policy[node]]
            rows.append((reward, () if to == OUT else ((factor, to),)))
    return solve_linear(rows)


def switch(
    arena: Arena, policy: list[int], values: Sequence[Value], players: Container[int]
) -> bool:
    """Give each choice of some players its best move, if that is strictly better."""
    switched = False
    for node, owner in enumerate(arena.owners):
        if owner in players and len(arena.edges[node]) > 1:
            move_values = arena.move_values(node, values)
            best = max(move_values) if owner == HIGH else min(move_values)
            if move_values[policy[node]] != best:
                policy[node], switched = move_values.index(best), True
    return switched


def tied(arena: Arena, values: Sequence[Value]) -> dict[int, Sequence[int]]:
    """Return every roll's edges, and every choice's moves that are worth the node's value."""
    moves = arena.all_moves()
    for node, owner in enumerate(arena.owners):
        if owner != NATURE and len(moves[node]) > 1:
            moves[node] = [
                k for k, q in enumerate(arena.move_values(node, values)) if q == values[node]
            ]
    return moves


def solve_stopping(arena: Arena, policy: list[int]) -> list[Value] | None:
    """Return the values of an arena in which play always ends, so that they are unique.

    Both players switch at once. That is quick, but may go round in circles: then `None`.
    """
    tried = set()
    while (key := tuple(policy)) not in tried:
        tried.add(key)
        values = policy_values(arena, policy)
        if not switch(arena, policy, values, PLAYERS):
            return values
    return None


def stuck(arena: Arena, policy: Sequence[int], idle: Container[int] = ()) -> list[int]:
    """Return the nodes from which a policy never leaves and never reaches an `idle` node."""
    moves = under(arena, policy)
    leaving = attractor(
        arena, moves, (), lambda node, move: node in idle or not arena.stays(node, move, moves)
    )
    return [node for node in moves if node not in leaving]


def solve_finite(arena: Arena, policy: list[int], cautious: Sequence[int]) -> list[Value]:
    """Return the values of an arena with positive factors, where stalling is worth `endless`.

    LOW replies in full to each strategy of HIGH (Hoffman and Karp). Each player's `cautious`
    moves keep the other from gaining without end.
    """
    last = HIGH
    while True:
        quiet = {
            node: allowed
            for node, allowed in under(arena, policy).items()
            if arena.endless[node] == 0 and not any(arena.edges[node][k][1] for k in allowed)
        }
        idle = maximal_trap(arena, quiet, ())
        if stuck(arena, policy, idle):
            # The player who moved last found an endless gain, which the other can prevent.
            last = -last
            for node, owner in enumerate(arena.owners):
                if owner == last:
                    policy[node] = cautious[node]
            continue
        values = policy_values(arena, policy, idle)
        for last in (LOW, HIGH):
            if switch(arena, policy, values, (last,)) or _stall(arena, policy, values, last):
                break
        else:
            return values


def stalling_pays(arena: Arena, values: Sequence[Value], node: int, player: int) -> bool:
    """Tell whether a player would rather play for ever than take a node's finite value."""
    endless = arena.endless[node]
    if type(endless) is float:
        return bool(player * endless > 0)
    return bool(player * values[node] < 0)


def _stall(arena: Arena, policy: list[int], values: Sequence[Value], player: int) -> bool:
    """Switch to tied moves that keep play going for ever, wherever that is better.

    No single move shows this gain, so iteration that waits for a strict one misses it.
    """
    eager = [node for node in range(len(arena)) if stalling_pays(arena, values, node, player)]
    if not eager or player not in arena.owners:
        return False
    ties = tied(arena, values)
    # LOW answers one fixed strategy; HIGH must hold against every tied answer.
    moves = {
        n: (policy[n],) if player == LOW and arena.owners[n] == HIGH else ties[n] for n in eager
    }
    kept = maximal_trap(arena, moves, (player,))
    for node, allowed in kept.items():
        if arena.owners[node] == player:
            policy[node] = allowed[0]
    return bool(kept)
