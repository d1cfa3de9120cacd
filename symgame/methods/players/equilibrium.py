"""A play of a game with `players=`, with each player's value of it and best reply to it.

The search only proposes the play. The scalar solvers then value its shares, and so prove what
nobody can gain by playing otherwise.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.scc import FEEDBACK, Components, all_components
from symgame.checking.players import SharesClaim, check_equilibrium
from symgame.errors import SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.players.search import SMALL, Found, search
from symgame.methods.players.shares import Known, gap, players_of, solve_shares
from symgame.methods.players.ties import Traps, refuse_ties
from symgame.methods.result import Element, Result, uniform_over
from symgame.methods.total.kernels import ULP
from symgame.methods.total.numeric import FloatCertificate
from symgame.methods.total.sums import check_sums
from symgame.numbers.reading import Number, to_float, to_mpq, to_sympy
from symgame.rules.payoffs import Payoffs, Rotation, share, split_factor
from symgame.rules.positions import AffineMap
from symgame.rules.specs import CHOICE, PLAYER, PLAYERS, WITH_SUMS

TOLERANCE = 1e-9
_SHOWN = 6  # choices of a cycle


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
    def _bests(self) -> dict[int, Sequence[int]]:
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

    def is_as_found(self, found: Found) -> bool:
        """Tell whether a search in floats has the exact ties, and an exact equilibrium."""
        best = self.played.copy()
        for node, moves in self._bests.items():
            best[self.game.edges(node)] = [i in moves for i in range(len(self.game.edges(node)))]
            own = self._own(node)
            is_safe = set(self.moves(node)) <= set(self.reply.policy(own))
            if not is_safe and gap(self.reply, own, self.play, own):
                return False
        return np.array_equal(best, found.best)

    @cached_property
    def regret(self) -> Any:
        """A bound on what any player can gain by playing otherwise, at any position."""
        if self.name != "float":
            return to_sympy(0)
        if not self._bests:
            return 0.0
        play, reply = (x.certificate for x in (self.play, self.reply))
        assert isinstance(play, FloatCertificate) and isinstance(reply, FloatCertificate)
        assert play.floats and reply.floats
        low, high = play.floats.claim().low[1:], reply.floats.claim().high[1:]
        return float((high[high != low] - low[high != low]).max(initial=0)) * (1 + 4 * ULP)

    def refuse_ties(self, found: Found) -> None:
        """Refuse the game if its values may turn on how a tie is settled."""
        game, bests = self.game, {}
        for node, best in self._bests.items():  # in floats, the search may have seen more ties
            edges = enumerate(game.edges(node))
            bests[node] = [move for move, edge in edges if found.best[edge] or move in best]

        def trapped(nodes: list[int]) -> NDArray[Any]:
            usable, order = self.played.copy(), self.components.order
            usable[[game.edges(node)[move] for node in nodes for move in bests[node]]] = True
            return order[Traps(game, self.components.ranks(len(game))).within(order, usable)]

        tied = [node for node, best in bests.items() if len(best) > 1]
        result = replace(self.result, best=bests.__getitem__)
        refuse_ties(result, tied, trapped, lambda *at: self.errors(*game.step(*at)[::-1]))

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
        found = search(game, components, ties, errors)  # most exact values are then never needed
        play = None if found.failed else Equilibrium(game, found.played, None)
    if play is None or not play.is_as_found(found):
        found = search(game, components, ties, own)
        if found.needs_seats and may_seat:
            return None
        if found.failed and (own is None or found.needs_seats):
            raise _no_equilibrium(game, found.failed[0], "No equilibrium in pure moves was found.")
        play = Equilibrium(game, found.played, own)
    if own is not None:
        _require_tolerance(play, TOLERANCE if tolerance is None else float(tolerance), found)
    if ties is None:
        play.refuse_ties(found)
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
