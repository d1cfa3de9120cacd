"""The values of a tiny graph by trying every pair of pure strategies. It uses no symgame."""

from fractions import Fraction
from itertools import combinations, product
from math import inf

import networkx as nx

UNCLEAR = None


def number(value):
    return float(value) if abs(float(value)) == inf else Fraction(value)


def unfold(graph):
    """Return kinds, edges, payoffs and endless values by (node, seat), with positive factors."""
    kinds, edges, payoffs, endless = {}, {}, {}, {}
    seats = (1, -1) if any(f < 0 for _, _, f in graph.edges(data="factor")) else (1,)
    for (node, data), seat in product(graph.nodes(data=True), seats):
        side = node, seat
        kinds[side] = seat * {"max": 1, "min": -1}.get(data["kind"], 0)
        endless[side] = seat * number(data.get("endless", 0))
        if data["kind"] == "end":
            payoffs[side] = seat * number(data["payoff"])
        edges[side] = [
            (
                Fraction(edge.get("probability", 1)),
                seat * Fraction(edge["reward"]),
                abs(Fraction(edge["factor"])),
                (target, -seat if edge["factor"] < 0 else seat),
            )
            for _, target, edge in graph.out_edges(node, data=True)
        ]
    return kinds, edges, payoffs, endless


def gauss(rows):
    """Solve a square system whose rows end with the right-hand side."""
    for i in range(len(rows)):
        pivot = next(r for r in range(i, len(rows)) if rows[r][i])
        rows[i], rows[pivot] = rows[pivot], rows[i]
        rows[i] = [Fraction(x) / rows[i][i] for x in rows[i]]
        for r, row in enumerate(rows):
            if r != i and row[i]:
                rows[r] = [x - row[i] * y for x, y in zip(row, rows[i], strict=True)]
    return [row[-1] for row in rows]


def shifted(edge, side, endless):
    _, reward, factor, target = edge
    here, there = (0 if abs(endless[s]) == inf else endless[s] for s in (side, target))
    return reward + factor * there - here


def worth_of_circling(members, edges, endless):
    """Return what a closed, undiscounted class is worth: 0, a signed infinity, or UNCLEAR."""
    rewards = [shifted(edge, side, endless) for side in members for edge in edges[side]]
    worths = {endless[side] if abs(endless[side]) == inf else 0 for side in members}
    if worths != {0}:
        plain = len(worths) == 1 and not any(r and (r > 0) != (max(worths) > 0) for r in rewards)
        return worths.pop() if plain else UNCLEAR
    if not any(rewards):
        return 0
    balance = [
        [sum(p for p, _, _, to in edges[s] if to == t) - (s == t) for s in members] + [0]
        for t in members[1:]
    ]
    shares = gauss([*balance, [1] * (len(members) + 1)])
    drift = sum(
        share * edge[0] * shifted(edge, side, endless)
        for share, side in zip(shares, members, strict=True)
        for edge in edges[side]
    )
    return UNCLEAR if drift == 0 else drift * inf


def chain_values(edges, payoffs, endless):
    """Return the values of a game with no choices left."""
    graph = nx.DiGraph({side: [e[3] for e in out if e[2]] for side, out in edges.items()})
    fixed = dict(payoffs)
    for members in map(list, nx.attracting_components(graph)):
        if members[0] not in payoffs and all(e[2] == 1 for s in members for e in edges[s]):
            worth = worth_of_circling(members, edges, endless)
            fixed.update({side: endless[side] if worth == 0 else worth for side in members})
    values = {}
    for side in edges:
        met = {fixed[s] for s in nx.descendants(graph, side) | {side} if s in fixed}
        if UNCLEAR in met or {inf, -inf} <= met:
            values[side] = UNCLEAR
        elif met & {inf, -inf} or side in fixed:
            values[side] = max(met, key=abs) if side not in fixed else fixed[side]
    free = [side for side in edges if side not in values]
    rows = [
        [(s == t) - sum(p * b for p, _, b, to in edges[s] if to == t) for t in free]
        + [sum(p * (a + (b * values.get(to, 0) if b else 0)) for p, a, b, to in edges[s])]
        for s in free
    ]
    return values | dict(zip(free, gauss(rows), strict=True))


def brute_force(graph):
    """Return what each player can secure at each node, and whether any play is unclear.

    Unclear play counts against the player in question.
    """
    kinds, edges, payoffs, endless = unfold(graph)
    high, low = ([side for side in kinds if kinds[side] == kind] for kind in (1, -1))
    table = [
        [
            chain_values(
                edges | {s: [e] for s, e in zip(high + low, mine + yours, strict=True)},
                payoffs,
                endless,
            )
            for yours in product(*(edges[side] for side in low))
        ]
        for mine in product(*(edges[side] for side in high))
    ]

    def worth(values, node, otherwise):
        return otherwise if values[node, 1] is UNCLEAR else values[node, 1]

    floors = {n: max(min(worth(v, n, -inf) for v in row) for row in table) for n in graph}
    columns = list(zip(*table, strict=True))
    ceilings = {n: min(max(worth(v, n, inf) for v in col) for col in columns) for n in graph}
    return floors, ceilings, any(UNCLEAR in v.values() for row in table for v in row)


def two_can_circle_with_both_signs(graph):
    """Tell whether a set of nodes in which both players choose can keep mixed play for ever."""
    kinds, edges, payoffs, endless = unfold(graph)
    sides = [side for side in kinds if side not in payoffs]
    for size in range(2, len(sides) + 1):
        for members in combinations(sides, size):
            inside = {s: [e for e in edges[s] if e[2] == 1 and e[3] in members] for s in members}
            closed = all(inside[s] if kinds[s] else inside[s] == edges[s] for s in members)
            rewards = [shifted(edge, side, endless) for side in members for edge in inside[side]]
            if (
                closed
                and {1, -1} <= {kinds[side] for side in members if len(edges[side]) > 1}
                and min(rewards) < 0 < max(rewards)
                and nx.is_strongly_connected(
                    nx.DiGraph({s: [e[3] for e in out] for s, out in inside.items()})
                )
            ):
                return True
    return False
