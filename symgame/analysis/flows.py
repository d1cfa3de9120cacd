"""Expected visits to the nodes of a Markov chain: its occupation measure.

    visits(node) = arrivals(node) + sum over edges into the node of chance * visits(source)

Components are taken in topological order, so each cycle is one linear system of its own.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import gmpy2

from symgame.algorithms.linear_exact import solve_linear
from symgame.algorithms.linear_float import solve_nonnegative
from symgame.analysis.chain import Chain, ChainEdge
from symgame.errors import SymgameError
from symgame.methods.result import Element
from symgame.numbers.reading import to_float, to_mpq
from symgame.runtime.memory import sparing_collector

EdgesByNode: TypeAlias = Sequence[list[ChainEdge]] | Mapping[int, list[ChainEdge]]

_LONG = 400  # bits of a denominator, from which reducing costs more than putting it off


class VisitCounts(NamedTuple):
    """Visits by node. A `closed` component is never left: its nodes hold only their arrivals."""

    visits: list[Element]
    closed: list[list[int]]


def expected_visits(
    chain: Chain, sources: Mapping[int, Element] | None = None, weights: Mapping[int, Element] = {}
) -> VisitCounts:
    """Return the expected visits of play that arrives at `sources`; by default, at the start.

    `weights` scales what passes some affine maps; inside a cycle it must be below 1.
    """
    edges, visits = chain.edges, [0 * chain.one] * len(chain)
    solve = _in_floats if isinstance(chain.one, float) else _exactly
    for node, mass in ({0: chain.one} if sources is None else sources).items():
        visits[node] = mass
    closed = []
    owed: defaultdict[int, list[tuple[Element, Element]]] = defaultdict(list)
    with sparing_collector():
        for members in chain.components:
            for node in members:
                if node in owed:
                    visits[node] = sum_of_shares(visits[node], owed.pop(node))
            inside: Mapping[int, int] = {}
            if chain.is_cycle(members):
                inside = {node: i for i, node in enumerate(members)}
                out = (edge for node in members for edge in edges[node])
                if all(to in inside and affine not in weights for _, affine, to in out):
                    closed.append(members)
                    continue
                counts = solve(edges, inside, [visits[node] for node in members], weights)
                for node, count in zip(members, counts, strict=True):
                    visits[node] = count
            for node in members:
                mass = visits[node]
                can_wait = _is_long(mass)
                for chance, affine, to in edges[node]:
                    if to not in inside:
                        share = chance * weights[affine] if affine in weights else chance
                        if can_wait:
                            owed[to].append((share, mass))
                        else:
                            visits[to] = visits[to] + mass * share
    return VisitCounts(visits, closed)


def _is_long(mass: Any) -> bool:
    """Tell whether a mass is a fraction whose shares are better added by `sum_of_shares`."""
    return type(mass) is gmpy2.mpq and mass.denominator.bit_length() > _LONG


def sum_of_shares(start: Any, shares: Iterable[tuple[Any, Any]]) -> Any:
    """Return `start` plus the sum of `chance * mass`, reduced once and not after every share."""
    top, bottom = start.numerator, start.denominator
    for chance, mass in shares:
        more, own = chance.numerator * mass.numerator, chance.denominator * mass.denominator
        if own != bottom:
            shared = gmpy2.gcd(own, bottom)  # quick, as the two differ only in small factors
            up = own // shared
            top, more, bottom = top * up, more * (bottom // shared), bottom * up
        top += more
    return gmpy2.mpq(top, bottom)


def _entries(
    edges: EdgesByNode, inside: Mapping[int, int], weights: Mapping[int, Element]
) -> list[tuple[int, int, Element]]:
    """Return the row, the column and the weight of each edge within a component."""
    return [
        (inside[to], column, chance * weights[affine] if affine in weights else chance)
        for node, column in inside.items()
        for chance, affine, to in edges[node]
        if to in inside
    ]


def _exactly(
    edges: EdgesByNode,
    inside: Mapping[int, int],
    arrivals: list[Element],
    weights: Mapping[int, Element],
) -> list[Element]:
    sources: list[list[tuple[Element, int]]] = [[] for _ in inside]
    for row, column, weight in _entries(edges, inside, weights):
        sources[row].append((weight, column))
    return solve_linear(list(zip(arrivals, sources, strict=True)))


def _in_floats(
    edges: EdgesByNode,
    inside: Mapping[int, int],
    arrivals: list[Element],
    weights: Mapping[int, Element],
) -> list[Element]:
    if (visits := solve_nonnegative(_entries(edges, inside, weights), arrivals)) is not None:
        return visits
    # A loop that is hardly ever left: what matters is that chances sum to exactly 1.
    rational = {}
    for node in inside:
        chances = [to_mpq(chance) for chance, _, _ in edges[node]]
        total = 1 if min(chances) == 1 else sum(chances)  # each term of a sum has "chance" 1
        rational[node] = [
            (to_mpq(chance) / total, affine, to) for chance, affine, to in edges[node]
        ]
    scaled = {affine: to_mpq(weight) for affine, weight in weights.items()}
    found = list(map(to_float, _exactly(rational, inside, list(map(to_mpq, arrivals)), scaled)))
    if not all(map(math.isfinite, found)):
        raise SymgameError("Play lasts too long to count in floats.", "Solve with exact=True.")
    return found
