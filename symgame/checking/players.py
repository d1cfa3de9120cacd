"""The proof that a play of a game with `players=` is an equilibrium, and is worth what is claimed.

It rests on two one-player games, each of which has a proof of its own. Their node
`1 + players * n + j` is what node n is worth to its player j. In the first everybody keeps to the
play; in the second, j chooses freely. If they are those games, and the second is nowhere worth more
than the first, then no other way to play gains anything: at no position, and not by stalling.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import sympy

from symgame.checking.exact import refusal
from symgame.exploring.sparse_game import SparseGame
from symgame.rules.payoffs import share, split_factor
from symgame.rules.specs import CHANCE, CHOICE, HIGH, NATURE, PLAYER, PLAYERS, WITH_SUMS

Moves = Callable[[int], Mapping[int, Fraction]]


class SharesClaim(NamedTuple):
    """A one-player game, and by node what is said of it. `safe` moves secure the value."""

    game: SparseGame
    shown: Callable[[int], Any]
    value: Callable[[int], Any]
    error: Callable[[int], float]
    best: Callable[[int], Sequence[int]]
    safe: Moves


def check_equilibrium(
    game: SparseGame,
    policy: Moves,
    value: Sequence[Any],
    regret: Any,
    play: SharesClaim,
    reply: SharesClaim,
) -> None:
    """Prove `value` and `regret`, given the two claims. Prove those after this has read them."""
    game.require_kinds("verify", WITH_SUMS | {PLAYERS})
    players, choices = len(value), np.flatnonzero(game.kind == CHOICE).tolist()
    mixes = {node: policy(node) for node in choices}
    for node, mix in mixes.items():
        if sum(mix.values()) != 1 or min(mix.values()) <= 0:
            raise refusal(game, node, "has a strategy whose chances do not add up to 1")
    _check_shares(game, mixes, play.game, is_free=False)
    if players != game.model.players or list(value) != [play.shown(1 + j) for j in range(players)]:
        raise refusal(game, 0, "is not worth what the strategy earns")
    if all(len(game.edges(node)) == 1 for node in choices):
        return
    _check_shares(game, mixes, reply.game, is_free=True)
    owns = {node: 1 + players * node + game.spec_of(node).owner - PLAYER for node in choices}
    if game.model.exact:
        # A player who makes safe moves, up to where the play is worth as much, loses nothing.
        for node, own in owns.items():
            if not mixes[node].keys() <= reply.safe(own).keys():
                most, got = reply.shown(own), play.shown(own)
                if most != got and sympy.cancel(most - got) != 0:
                    raise refusal(game, node, "lets its chooser gain by playing otherwise")
    elif any(len(reply.best(own)) > 1 or [*mixes[n]] != reply.best(own) for n, own in owns.items()):
        for own in range(1, len(play.game)):
            most, least = reply.value(own) + reply.error(own), play.value(own) - play.error(own)
            if most != least and not most - least <= regret:
                raise refusal(game, (own - 1) // players, "lets a player gain more than the regret")


def _check_shares(
    game: SparseGame, mixes: Mapping[int, Mapping[int, Fraction]], shares: SparseGame, is_free: bool
) -> None:
    """Prove that `shares` is the game of each player against `mixes`, and that 0 reaches it all."""
    players = game.model.players or 0
    if len(shares) != 1 + players * len(game):
        raise refusal(game, 0, "does not have a value for each player")
    turns = [(reward, *split_factor(factor)) for reward, factor in game.affines]
    first, target, affine = (x.tolist() for x in (game.indptr, game.indices, game.affine))
    begins, leads, maps = (x.tolist() for x in (shares.indptr, shares.indices, shares.affine))
    kinds, alike = shares.spec.tolist(), set()
    for node, number in enumerate(game.spec.tolist()):
        spec, mix = game.specs[number], mixes.get(node)
        for player in range(players):
            own = 1 + players * node + player
            chooses = is_free and spec.owner == PLAYER + player
            moves = range(len(spec.labels)) if chooses or mix is None else list(mix)
            chances = spec.chances if chooses or mix is None else tuple(mix.values())
            if (pair := (number, player, kinds[own], mix and chances)) not in alike:
                alike.add(pair)
                copy = shares.specs[kinds[own]]
                kind = CHANCE if spec.kind == CHOICE and not chooses else spec.kind
                amounts = share(spec.payoff, player), share(spec.endless, player)
                wanted = kind, HIGH if chooses else NATURE, chances, *amounts
                if (copy.kind, copy.owner, copy.chances, copy.payoff, copy.endless) != wanted:
                    raise refusal(game, node, f"offers or pays player {player} something else")
            edges = []
            for move in moves:
                reward, scale, steps = turns[affine[first[node] + move]]
                to = 1 + players * target[first[node] + move] + (player - steps) % players
                edges.append((to, (share(reward, player), scale)))
            span = range(begins[own], begins[own + 1])
            if edges != [(leads[edge], shares.affines[maps[edge]]) for edge in span]:
                raise refusal(game, node, f"goes on otherwise for player {player}")
    reached, pending = {0}, [0]
    for own in pending:  # the other checkers prove only what node 0 leads to
        fresh = set(leads[begins[own] : begins[own + 1]]) - reached
        reached |= fresh
        pending += fresh
    if len(reached) < len(shares):
        raise refusal(game, 0, "leads to positions that have no proof")
