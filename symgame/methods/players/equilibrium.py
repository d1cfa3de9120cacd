"""A play of a game with `players=`, with each player's value of it and best reply to it.

The search only proposes the play. The scalar solvers then value its shares, and so prove what
nobody can gain by playing otherwise.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.scc import FEEDBACK, Components, all_components
from symgame.checking.players import SharesClaim, check_equilibrium
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.players.shares import Known, gap, players_of, solve_shares
from symgame.methods.result import Element, Result, uniform_over
from symgame.methods.total.kernels import ULP
from symgame.methods.total.numeric import FloatCertificate
from symgame.numbers.reading import Number, to_float, to_sympy
from symgame.rules.payoffs import Payoffs, Rotation, share, split_factor
from symgame.rules.positions import AffineMap
from symgame.rules.specs import CHOICE, PLAYER


class Equilibrium:
    """A play in which each choice has equal chances among its `played` edges.

    It is its result's arithmetic, whose values are tuples, and its certificate.
    """

    def __init__(
        self, game: SparseGame, played: NDArray[np.bool_], slack: NDArray[np.float64] | None
    ) -> None:
        self.game, self.played, self._players = game, played, players_of(game)
        self._choices = np.flatnonzero(game.kind == CHOICE)
        known = Known(np.zeros((0, self._players)), slack)
        self.play = solve_shares(game, played, self._choices[:0], known)
        self.reply = self.play
        if game.has_choices:
            self.reply = solve_shares(game, played, self._choices, known)
        self.name = self.play.arithmetic.name
        self.result = Result(game, self, self.values, self.best, uniform_over(self.moves), self)

    def shares(self, node: int) -> range:
        """Return the numbers of a node's shares."""
        return range(1 + node * self._players, 1 + (node + 1) * self._players)

    def _own(self, node: int) -> int:
        return 1 + node * self._players + int(self.game.owner[node]) - PLAYER

    def values(self, node: int) -> tuple[Element, ...]:
        """Return what the play is worth to each of a node's players."""
        return tuple(map(self.play.value, self.shares(node)))

    def best(self, node: int) -> Sequence[int]:
        """Return the moves that tie for best, for their chooser."""
        return self.reply.best(self._own(node)) if self.game.has_choices else [0]

    def moves(self, node: int) -> list[int]:
        """Return the moves that are played."""
        return [move for move, edge in enumerate(self.game.edges(node)) if self.played[edge]]

    def read(self, number: Number) -> Element:
        is_plain = not isinstance(number, Payoffs | Rotation)
        return self.play.arithmetic.read(number) if is_plain else number

    def express(self, element: Element) -> Any:
        return self.play.arithmetic.express(element)

    def _terms(self, node: int, affine: AffineMap) -> Iterator[tuple[int, AffineMap]]:
        shares, (scale, steps) = self.shares(node), split_factor(affine[1])
        return ((shares[j - steps], (share(affine[0], j), scale)) for j in range(self._players))

    def lookup(self, result: Result, node: int, affine: AffineMap) -> tuple[Any, ...]:
        return tuple(self.play.lookup(*term) for term in self._terms(node, affine))

    def errors(self, node: int, affine: AffineMap) -> list[float]:
        """Return how far each entry of a look-up may be from the truth."""
        if self.name != "float":
            return [0] * self._players
        errors = []
        for own, (reward, scale) in self._terms(node, affine):
            size = abs(to_float(reward)) + to_float(scale) * abs(self.play.value(own))
            rounding = 2 * ULP * size if math.isfinite(size) else 0
            errors.append(to_float(scale) * self.play.error(own) + rounding)
        return errors

    @cached_property
    def components(self) -> Components:
        """The game's strongly connected components."""
        return all_components(self.game, [0])

    @cached_property
    def has_choices_on_cycles(self) -> bool:
        """Whether play can come back to a choice between several moves."""
        game, (_, starts, flags) = self.game, self.components
        real = self._choices[np.diff(game.indptr)[self._choices] > 1]
        return bool(
            (flags[starts[1:] - 1] & FEEDBACK)[self.components.ranks(len(game))[real]].any()
        )

    @cached_property
    def bests(self) -> dict[int, Sequence[int]]:
        """The best moves wherever they are not just the one that is played."""
        first, played = self.game.indptr.data, self.played.data
        bests = ((node, self.best(node)) for node in self._choices.tolist())
        counts = np.append(0, np.cumsum(self.played, dtype=np.int64))[self.game.indptr].data
        return {
            node: best
            for node, best in bests
            if len(best) > 1
            or not played[first[node] + best[0]]
            or counts[node + 1] - counts[node] > 1
        }

    def is_as_found(self, seen_best: NDArray[np.bool_]) -> bool:
        """Tell whether a search in floats has the exact ties, and an exact equilibrium."""
        best = self.played.copy()
        for node, moves in self.bests.items():
            best[self.game.edges(node)] = [i in moves for i in range(len(self.game.edges(node)))]
            own = self._own(node)
            is_safe = set(self.moves(node)) <= set(self.reply.policy(own))
            if not is_safe and gap(self.reply, own, self.play, own):
                return False
        return np.array_equal(best, seen_best)

    @cached_property
    def regret(self) -> Any:
        """A bound on what any player can gain by playing otherwise, at any position."""
        if self.name != "float":
            return to_sympy(0)
        if not self.bests:
            return 0.0
        play, reply = (x.certificate for x in (self.play, self.reply))
        assert isinstance(play, FloatCertificate) and isinstance(reply, FloatCertificate)
        assert play.floats and reply.floats
        low, high = play.floats.claim().low[1:], reply.floats.claim().high[1:]
        return float((high[high != low] - low[high != low]).max(initial=0)) * (1 + 4 * ULP)

    def check(self, result: Result) -> None:
        """Have the checkers prove the shares, and that nobody gains more than `regret`."""
        claims = [
            SharesClaim(x.game, x.lookup, x.value, x.error, x.best, x.policy)
            for x in (self.play, self.reply)
        ]
        check_equilibrium(result.game, result.policy, result.lookup(0), self.regret, *claims)
        self.play.certificate.check(self.play)
        if self.reply is not self.play:
            self.reply.certificate.check(self.reply)
