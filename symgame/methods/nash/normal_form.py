"""A tree of two players in sequence form, and its reduced normal form.

A reduced strategy has a move at each information set to which its own moves can lead, and at no
other. It is kept as the sequences that end in those moves.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import chain, product
from typing import Any, TypeAlias

from symgame.algorithms.bimatrix_games import extreme_equilibria
from symgame.errors import RulesError, TooLargeError
from symgame.exploring.game_tree import GameTree, Offer
from symgame.models.secrets.subgames import ONE, InfoSet, Subgame
from symgame.numbers.reading import show, to_mpq

MAX_CELLS, MAX_STRATEGIES = 40_000, 500

Reduced: TypeAlias = tuple[int, ...]
Profile: TypeAlias = list[dict[Reduced, Fraction]]  # each player's mixed strategy


class NormalForm(Subgame):
    """The whole game as one subgame, whose sides are the players. A view is a place in `offers`."""

    def __init__(self, tree: GameTree) -> None:
        self.sets, self.sizes, self.leaves = ([], []), [1, 1], []
        self.offers: list[Offer] = []
        self.pools = tree.pools
        self.payoffs: list[list[Any]] = [[], []]  # each player's at each leaf, times its chance
        firsts: dict[Offer, int] = {}
        pending = [(0, [0, 0], ONE)]
        while pending:
            node, sequences, chance = pending.pop()
            offer, payoffs, children = tree.nodes[node]
            if offer is None:
                self.leaves.append((sequences[0], sequences[1], chance, 0, 1, None))
                for own, payoff in zip(self.payoffs, payoffs, strict=True):
                    own.append(chance * to_mpq(payoff))
                continue
            if (player := offer.player) is not None and offer not in firsts:
                first = firsts[offer] = self.sizes[player]
                infoset = InfoSet(len(self.offers), offer.labels, sequences[player], first)
                self.sets[player].append(infoset)
                self.sizes[player] += len(children)
                self.offers.append(offer)
            for move, child in reversed(list(enumerate(children))):
                if player is None:
                    pending.append((child, sequences, chance * to_mpq(offer.chances[move])))
                else:
                    longer = [firsts[offer] + move if p == player else sequences[p] for p in (0, 1)]
                    pending.append((child, longer, chance))
        self._check_views()

    def _check_views(self) -> None:
        known: dict[object, Offer] = {}
        for offer in self.offers:
            if known.setdefault((offer.player, offer.seen, offer.labels), offer) is not offer:
                raise RulesError(
                    f"Player {offer.player} can tell two histories apart, but a strategy could "
                    f"not: both have seen={show(offer.seen)} and the same options.",
                    "The same value has come from different events, such as a roll and a move, or "
                    "from two subgames. Give them different names, or reveal the difference.",
                )

    def _count(self, player: int) -> int:
        counts = [1] * self.sizes[player]
        for infoset in reversed(self.sets[player]):
            counts[infoset.parent] *= sum(counts[move] for move in infoset.moves)
        return counts[0]

    def _strategies(self, player: int) -> list[Reduced]:
        # For each sequence, the ways to play at each information set that comes next.
        after: list[list[list[Reduced]]] = [[] for _ in range(self.sizes[player])]

        def ways(sequence: int) -> list[Reduced]:
            parts, after[sequence] = after[sequence], []
            return [(sequence, *chain(*way)) for way in product(*reversed(parts))]

        for infoset in reversed(self.sets[player]):
            after[infoset.parent].append([x for move in infoset.moves for x in ways(move)])
        return ways(0)

    @cached_property
    def strategies(self) -> tuple[list[Reduced], list[Reduced]]:
        """Each player's reduced strategies, unless they are too many."""
        counts = [self._count(0), self._count(1)]
        if math.prod(counts) > MAX_CELLS or max(counts) > MAX_STRATEGIES:
            size = " by ".join(f"{x:,}" if x < 10**9 else "over a billion" for x in counts)
            raise TooLargeError(
                f"The reduced normal form is {size} strategies. Equilibria are listed for at most "
                f"{MAX_CELLS:,} cells, and {MAX_STRATEGIES:,} strategies of one player."
            )
        return self._strategies(0), self._strategies(1)

    def equilibria(self) -> Iterator[tuple[Profile, list[Any]]]:
        """Yield each extreme equilibrium, with what it pays."""
        rows, columns = self.strategies
        first, second = (self._matrix(payoffs, rows, columns) for payoffs in self.payoffs)
        for x, y in extreme_equilibria(first, list(zip(*second, strict=True))):
            pairs = [(i, j, to_mpq(x[i] * y[j])) for i in x for j in y]
            value = [sum(p * matrix[i][j] for i, j, p in pairs) for matrix in (first, second)]
            mixes = zip(self.strategies, (x, y), strict=True)
            yield [{own[i]: p for i, p in mix.items()} for own, mix in mixes], value

    def _matrix(
        self, payoffs: list[Any], rows: list[Reduced], columns: list[Reduced]
    ) -> list[list[Any]]:
        cells: list[dict[int, Any]] = [{} for _ in range(self.sizes[0])]
        for (first, second, *_), payoff in zip(self.leaves, payoffs, strict=True):
            cells[first][second] = cells[first].get(second, 0) + payoff
        matrix = []
        for row in rows:
            against = [0] * self.sizes[1]
            for second, payoff in chain.from_iterable(cells[first].items() for first in row):
                against[second] += payoff
            matrix.append([sum(map(against.__getitem__, column)) for column in columns])
        return matrix
