"""Bounds on the return: what the rest of play can still add to a total, from each node of a chain.

    return(node) = reward + factor * return(target), along any one play

This is what tells a finite list of totals from an infinite one, and a total that is surely past
a limit from one that may come back.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

import sympy

from symgame.algorithms.path_totals import Step, Total, both_seats, highest_totals
from symgame.analysis.chain import Chain
from symgame.models.model import sign_of
from symgame.numbers.reading import as_number, to_mpq
from symgame.rules.payoffs import Payoffs


def tidy_total(total: Total) -> Total:
    """Return a total in a form in which equal ones are the same key."""
    if isinstance(total, Payoffs):
        return total.map(tidy_total)
    return as_number(sympy.expand(total)) if isinstance(total, sympy.Expr) else total


class ReturnBounds:
    """`affines` and the `payoffs` of the ends are exact.

    Only play that ends with a finite payoff counts here.
    """

    def __init__(
        self,
        chain: Chain,
        affines: Sequence[tuple[Total, Total]],
        payoffs: Mapping[int, Total],
    ) -> None:
        self._chain = chain
        self._affines = affines
        self._payoffs = payoffs
        self.finite = chain.reaching(payoffs)

    @cached_property
    def growing(self) -> set[int]:
        """The nodes of the loops that change the total, or the stake, each time round."""
        chain = self._chain
        cycles = (x for x in chain.components if self.finite[x[0]] and chain.is_cycle(x))
        return {node for members in cycles if self._grows(set(members)) for node in members}

    def _grows(self, members: set[int]) -> bool:
        edges, affines = self._chain.edges, self._affines
        used = {affine for node in members for _, affine, to in edges[node] if to in members}
        if any(affines[affine][1] != sign_of(affines[affine][1]) for affine in used):
            return True
        if all(affines[affine][0] == 0 for affine in used):
            return False
        pending = [(min(members), 1)]
        totals = {pending[0]: 0}
        for side in pending:
            node, seat = side
            for _, affine, to in edges[node]:
                if to in members:
                    reward, factor = affines[affine]
                    total, other = tidy_total(totals[side] + seat * reward), (to, seat * factor)
                    if other not in totals:
                        totals[other] = total
                        pending.append(other)
                    elif totals[other] != total:
                        return True
        return False

    @cached_property
    def certain(self) -> dict[int, Total]:
        """The nodes from which all play adds the same, with what it adds."""
        edges, affines = self._chain.edges, self._affines
        sources: list[list[tuple[int, int]]] = [[] for _ in edges]
        for node, out in enumerate(edges):
            for _, affine, to in out:
                sources[to].append((node, affine))
        some, pending, varying = dict(self._payoffs), list(self._payoffs), []
        for to in pending:
            for node, affine in sources[to]:
                total = tidy_total(affines[affine][0] + affines[affine][1] * some[to])
                if node not in some:
                    some[node] = total
                    pending.append(node)
                elif some[node] != total:
                    varying.append(node)
        varies = self._chain.reaching(varying)
        return {node: total for node, total in some.items() if not varies[node]}

    @cached_property
    def ranges(self) -> list[tuple[Total, Total]]:
        """The least and the most that play can add; the numbers must be rational."""
        affines = [(to_mpq(reward), to_mpq(factor)) for reward, factor in self._affines]
        edges, finite = self._chain.edges, self.finite
        steps: list[list[Step]] = [
            [(*affines[affine], to) for _, affine, to in out if finite[to]] for out in edges
        ]
        payoffs = {node: to_mpq(payoff) for node, payoff in self._payoffs.items()}
        top = highest_totals(*both_seats(steps, payoffs))
        return [(-top[node + len(edges)], top[node]) for node in range(len(edges))]
