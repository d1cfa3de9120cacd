"""Where play that never ends gains or loses without bound: the sign of the mean payoff.

    mean payoff = the limit of (the total after n edges) / n

Endless play settles in an end component. If its rewards have one sign, the question is whether a
player can take a paying edge again and again (an almost-sure Büchi objective). If they have both,
strategy iteration decides. The arenas here have positive factors, and rewards shifted so that
stalling is worth 0 (or is infinite, where `endless` is).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from symgame.algorithms.attractors import (
    OUT,
    Moves,
    Subgraph,
    attractor,
    end_components,
    forced_out,
    maximal_trap,
)
from symgame.methods.total.arena import (
    PLAYERS,
    Arena,
    Unclear,
    Value,
    loop_through,
    restricted,
    under,
)
from symgame.methods.total.strategy_iteration import policy_values, stuck, switch, tied
from symgame.rules.specs import HIGH, LOW, NATURE

_ADVICE = (
    "Make sure that play ends, discount the rewards, or cut the game off with with_horizon. "
    "In a game of 1 - f(...), @game(endless=1/2) calls endless play a draw. "
    "For the reward per step, solve with average=True."
)


@dataclass
class Gains:
    """Where one player gains without bound."""

    edges: set[tuple[int, int]] = field(default_factory=set)  # by passing these again and again
    loops: Subgraph = field(default_factory=dict)  # by keeping to these moves


def find_gains(arena: Arena) -> dict[int, Gains]:
    """Return each player's ways to gain for ever, or raise `Unclear`."""
    gains = {HIGH: Gains(), LOW: Gains()}
    for component in end_components(arena, arena.all_moves(), PLAYERS):
        edges = [(node, move) for node, allowed in component.items() for move in allowed]
        paid = [(node, move) for node, move in edges if arena.edges[node][move][1]]
        signs = {HIGH if arena.edges[node][move][1] > 0 else LOW for node, move in paid}
        endless = {x if type(x) is float else 0 for x in (arena.endless[n] for n in component)}
        if endless != {0}:
            sign = HIGH if max(endless) > 0 else LOW
            if len(endless) > 1 or -sign in signs:
                problem = "Endless play is infinite here, but not plainly oo or plainly -oo."
                raise Unclear(problem, _ADVICE, loop_through(arena, component, *(paid or edges)[0]))
            gains[sign].edges.update(edges)
        elif len(signs) == 1:
            gains[signs.pop()].edges.update(paid)
        elif signs:
            choosers = {arena.owners[n] for n in component if len(arena.edges[n]) > 1} - {NATURE}
            if len(choosers) > 1:
                problem = "The two players can keep play going for ever, with gains and losses."
                raise Unclear(problem, _ADVICE, loop_through(arena, component, *paid[0]))
            chooser = choosers.pop() if choosers else HIGH
            loops, _ = best_drift(arena, component, chooser)
            gains[chooser].loops.update(loops)
            if not loops:
                gains[-chooser].edges.update(paid)
    return gains


def best_drift(arena: Arena, component: Moves, chooser: int) -> tuple[Subgraph, dict[int, Value]]:
    """Return moves by which an end component's one chooser gains for ever, if there are any.

    Otherwise return potentials: no move gains more than the potential that it gives up.
    The chooser is given one node to retire at. Improving on a policy that goes there either
    stops, or closes a loop, which then gains.
    """
    nodes = list(component)
    gate = len(nodes)  # stands before node 0, and offers to retire
    local = {node: i or gate for i, node in enumerate(nodes)}
    edges = restricted(arena, component, local)
    one = edges[0][0][2]
    edges.append([(one, 0 * one, one, OUT), (one, 0 * one, one, 0)])
    owners = [NATURE if arena.owners[node] == NATURE else chooser for node in nodes] + [chooser]
    inner = Arena(owners, edges, [0] * len(owners))
    home = attractor(inner, inner.all_moves(), (), lambda n, move: edges[n][move][3] == OUT)
    policy = [home[node][0] for node in range(len(inner))]

    def outside(moves: Moves) -> Subgraph:
        return {nodes[i]: [component[nodes[i]][k] for k in moves[i]] for i in moves if i != gate}

    while not (closed := stuck(inner, policy)):
        values = policy_values(inner, policy)
        if not switch(inner, policy, values, (chooser,)):
            for level in map(outside, end_components(inner, tied(inner, values), PLAYERS)):
                for node, allowed in level.items():
                    for move in (k for k in allowed if arena.edges[node][k][1]):
                        problem = "The total can swing up and down for ever without drifting."
                        raise Unclear(problem, _ADVICE, loop_through(arena, level, node, move))
            return {}, {node: values[local[node]] for node in nodes}
    played = under(inner, policy)
    return outside({node: played[node] for node in closed}), {}


def infinite_for(arena: Arena, player: int, gains: Gains) -> tuple[Subgraph, dict[int, int]]:
    """Return where a player can force a chance of an infinite gain, with all moves that lead on
    to it; and for the other nodes, moves by which the other player prevents it.
    """
    won = dict(gains.loops)

    def wins(node: int, move: int) -> bool:
        _, reward, _, to = arena.edges[node][move]
        return to in won or (type(reward) is float and reward == player * math.inf)

    while True:
        rest = {node: allowed for node, allowed in arena.all_moves().items() if node not in won}
        won.update(attractor(arena, rest, (-player,), wins))
        # The other player will not walk into what is won.
        region: Moves = {
            node: [move for move in allowed if not wins(node, move)]
            for node, allowed in rest.items()
            if node not in won
        }
        recurring, escapes = _recurring(arena, region, player, gains.edges)
        if not recurring:
            return won, escapes
        won.update(recurring)


def _recurring(
    arena: Arena, region: Moves, player: int, goals: set[tuple[int, int]]
) -> tuple[Subgraph, dict[int, int]]:
    """Return where a player can surely pass `goals` again and again; and the other's escapes."""
    escapes: dict[int, Sequence[int]] = {}
    while True:
        escapes.update(forced_out(arena, region, (player,)))
        kept = maximal_trap(arena, region, (player,))
        reaching = attractor(arena, kept, (-player,), lambda node, move: (node, move) in goals)
        if len(reaching) == len(kept):
            return reaching, {node: allowed[0] for node, allowed in escapes.items()}
        for node in kept.keys() - reaching.keys():
            escapes[node] = [
                move
                for move in kept[node]
                if (node, move) not in goals and arena.successors[node][move] not in reaching
            ]
        region = {node: region[node] for node in reaching}
