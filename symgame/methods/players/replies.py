"""An equilibrium of one component, by best replies: one player at a time, and only to gain.

That may go round in circles. It then starts again from other profiles: all of them, if the
component is small. A *profile* lists, for each choice, the moves that it makes with equal chances.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from symgame.algorithms.seats import reachable
from symgame.errors import EndlessPlayError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.players.shares import Known, gap, players_of, solve_shares
from symgame.methods.players.ties import preferences
from symgame.methods.result import Result
from symgame.models.model import Seat, sign_of
from symgame.models.played import player_at
from symgame.rules.specs import CHOICE, PLAYER

Profile: TypeAlias = tuple[tuple[int, ...], ...]

MOST_STARTS = 2_048
_WORK = 100_000  # starts times edges, in a larger component
_ROUNDS = 200  # profiles that are tried after one start


class BestReplies(NamedTuple):
    """For each choice: what its chooser could gain, their best moves, and those that are safe."""

    gains: list[Any]
    best: list[Sequence[int]]
    safe: list[Sequence[int]]


class ReplySearch:
    """The search among some `nodes`, a cycle or else nodes that do not lead to each other."""

    def __init__(
        self,
        game: SparseGame,
        nodes: NDArray[Any],
        played: NDArray[np.bool_],
        known: Known,
        ties: str | None,
    ) -> None:
        self._game, self._played, self._known, self._ties = game, played, known, ties
        self._nodes = self._members = nodes
        if game.is_symbolic:  # what is known of a symbol comes from its uses in the whole game
            self._members = np.append(nodes, np.setdiff1d(range(len(game)), nodes))
        places = np.flatnonzero(game.kind[nodes] == CHOICE)
        self.choices: list[int] = nodes[places].tolist()
        choosers = game.owner[nodes[places]] - PLAYER
        self._shares: list[int] = (1 + places * players_of(game) + choosers).tolist()
        self._reviews: dict[Profile, BestReplies | None] = {}
        self._last: tuple[Profile, Result] | None = None
        self._unclear: EndlessPlayError | None = None
        self.has_seats = False  # whether play can come back to a node with the players turned

    def play(self, profile: Profile) -> Result:
        """Play a profile, and return what it is worth."""
        for node, moves in zip(self.choices, profile, strict=True):
            edges = self._game.edges(node)
            self._played[edges.start : edges.stop] = False
            self._played[[edges[move] for move in moves]] = True
        if self._last is None or self._last[0] != profile:
            self._last = profile, self._solve([])
        return self._last[1]

    def _solve(self, free: list[int]) -> Result:
        chosen = np.array(free, np.int64)
        return solve_shares(self._game, self._played, chosen, self._known, self._members)

    def review(self, profile: Profile) -> BestReplies | None:
        """Return every player's best reply; `None` if endless play has no clear worth."""
        if profile not in self._reviews:
            try:
                play = self.play(profile)
                reply = self._solve(self.choices) if self.choices else play
                self._reviews[profile] = BestReplies(
                    [gap(reply, own, play, own) for own in self._shares],
                    [reply.best(own) for own in self._shares],
                    [list(reply.policy(own)) for own in self._shares],
                )
            except EndlessPlayError as unclear:
                self._reviews[profile], self._unclear = None, self._unclear or unclear
        return self._reviews[profile]

    def search(self, is_cycle: bool) -> tuple[Profile, BestReplies]:
        """Return the equilibrium that keeps best to the rule for ties, or else the nearest miss."""
        players = self._choosers() if is_cycle else [0] * len(self.choices)
        found: dict[Profile, tuple[Any, int]] = {}  # with the largest gain, and the ties not kept
        for start in self._starts():
            pending, turn = [start], 0
            for _ in range(_ROUNDS):
                pending = [profile for profile in pending if profile not in found]
                if not pending:
                    break
                found[profile := pending.pop()] = math.inf, len(self.choices) + 1
                if (review := self.review(profile)) is None:
                    continue
                if gainers := sorted({p for p, x in zip(players, review.gains, strict=True) if x}):
                    found[profile] = max(review.gains), len(self.choices)
                    mover = next((player for player in gainers if player >= turn), gainers[0])
                    rows = enumerate(zip(players, review.gains, review.safe, strict=True))
                    better = {i: (safe[0],) for i, (p, gain, safe) in rows if gain and p == mover}
                    pending, turn = [*pending, _changed(profile, better)], mover + 1
                elif wishes := dict(self._wishes(profile, review)):
                    found[profile] = 0, len(wishes)
                    singly = [_changed(profile, {i: wishes[i]}) for i in islice(wishes, _ROUNDS)]
                    pending += [*reversed(singly), _changed(profile, wishes)]
                else:
                    return profile, review
        profile = min(found, key=found.__getitem__)
        if (review := self.review(profile)) is None:
            assert self._unclear is not None
            raise self._unclear
        return profile, review

    def _wishes(
        self, profile: Profile, review: BestReplies
    ) -> Iterator[tuple[int, tuple[int, ...]]]:
        """Yield the choices at which the rule for ties has other moves, that lose nothing."""
        for i, best in enumerate(review.best if self._ties else ()):
            for moves in preferences(best, self._ties):
                if moves == profile[i]:
                    break
                is_safe = set(moves) <= set(review.safe[i])
                after = None if is_safe else self.review(_changed(profile, {i: moves}))
                if is_safe or (after and not after.gains[i]):
                    yield i, moves
                    break

    def _starts(self) -> Iterator[Profile]:
        moves = [[(move,) for move in range(len(self._game.edges(n)))] for n in self.choices]
        count = min(MOST_STARTS, 2 + _WORK // (len(self._members) + sum(map(len, moves))))
        if math.prod(map(len, moves)) <= count:
            yield from product(*moves)
            return
        yield tuple(each[0] for each in moves)
        pick = random.Random(0).choice
        for _ in range(count // 4 + 1):
            yield tuple(map(pick, moves))

    def _choosers(self) -> list[int]:
        """Return who makes each choice, with the players numbered as at the cycle's first node."""
        game, inside = self._game, set(self._nodes.tolist())
        signs = [sign_of(factor) for _, factor in game.affines]

        def edges_at(node: int, _: Seat) -> Iterator[tuple[int, Seat]]:
            edges = ((int(game.indices[e]), signs[game.affine[e]]) for e in game.edges(node))
            return (edge for edge in edges if edge[0] in inside)

        pairs = list(reachable([(int(self._nodes[-1]), 1)], edges_at))
        seats = dict(reversed(pairs))  # each node's first
        self.has_seats = len(seats) < len(pairs)
        return [player_at(game.spec_of(node).owner, seats[node]) for node in self.choices]


def _changed(profile: Profile, moves: Mapping[int, tuple[int, ...]]) -> Profile:
    return tuple(moves.get(i, old) for i, old in enumerate(profile))
