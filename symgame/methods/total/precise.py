"""Solving one component of a float solution in fractions, from the floats beyond it.

Changing what the exits are worth changes no value by more than the largest such change, unless
sums add several up. So the component's error is inherited, and none of it is made inside.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import gmpy2

from symgame.methods.total.bellman import Block
from symgame.methods.total.exact import ExactValues
from symgame.numbers.reading import to_mpq
from symgame.rules.specs import CHOICE, SUM

_BITS = 1_200  # enough for the largest floats to cancel


def solve_from_floats(
    exact: ExactValues,
    nodes: list[int],
    is_cycle: bool,
    enclosure: Callable[[int], tuple[Any, Any]],
) -> tuple[Block, Any]:
    """Return a component's values if its exits' were exact, and a bound on their error.

    `enclosure` gives an exit's value and error. Moves that are provably worse cease to be live.
    """
    bellman, game = exact.bellman, exact.game
    live, inside, target = exact.live.data, set(nodes), bellman.indices
    known, errors, spread = {}, {}, to_mpq(0)

    def size(edge: int) -> Any:
        return abs(bellman.affines[bellman.affine[edge]][1])

    for edge in (edge for node in nodes for edge in game.edges(node)):
        if (to := target[edge]) not in inside:
            if to not in known:
                known[to], errors[to] = enclosure(to)
            spread = max(spread, size(edge) * errors[to])
    if (game.kind[nodes] == SUM).any():
        spread = bellman.largest_change(nodes, errors)
    if is_cycle:
        block = bellman.solve(nodes, live, known, exact.guess)
        values, progressing = list(map(block.value, range(len(nodes)))), block.progressing
    else:
        values, progressing = [bellman.backup(nodes[0], live, known)], {}
    known.update(zip(nodes, values, strict=True))
    for node in nodes:
        if bellman.kind[node] != CHOICE:
            continue
        edges, top = game.edges(node), known[node]
        worths = dict(zip(edges, bellman.move_values(edges, known), strict=True))
        progressing.setdefault(node, [edge for edge in edges if worths[edge] == top])
        reach = {edge: size(edge) * errors.get(target[edge], spread) for edge in edges}
        gaps = {e: abs(top - x) for e, x in worths.items() if float not in (type(x), type(top))}
        least = min((gap + reach[edge] for edge, gap in gaps.items()), default=0)
        for e in edges:
            live[e] = worths[e] == top or (e in gaps and gaps[e] - reach[e] <= least)
    return Block(1, values, progressing), spread


def shortened(value: Any, error: Any) -> tuple[Any, Any]:
    """Round a fraction, so that digits do not pile up from one component to the next."""
    if type(value) is float or value.denominator.bit_length() <= _BITS:
        return value, 0 if type(value) is float else error
    near = gmpy2.mpq(gmpy2.mpfr(value, _BITS))
    with gmpy2.context(round=gmpy2.RoundUp):
        return near, gmpy2.mpq(gmpy2.mpfr(error + abs(near - value)))
