"""The sympy expressions that users are shown, collected for the checker."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import sympy

from symgame.checking.formulas import Shown
from symgame.errors import SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHOICE

# Building sympy expressions costs far more than the proof, so past this many terms in all the
# formulas, only the start's is read back.
SHOW_ALL_UP_TO = 2_000


def shown(
    game: SparseGame, result: Callable[[int, AffineMap], sympy.Expr], terms: int
) -> list[Shown]:
    """Return the start's value; in a small solution, also each node's and each move's."""
    found = {(0, IDENTITY): result(0, IDENTITY)}
    for node in range(len(game) if terms <= SHOW_ALL_UP_TO else 0):
        edges = game.edges(node) if game.kind[node] == CHOICE else ()
        moves = [(int(game.indices[edge]), game.affines[game.affine[edge]]) for edge in edges]
        for lookup in (node, IDENTITY), *moves:
            if lookup not in found:
                with suppress(SymgameError):  # a look-up that is refused shows nothing
                    found[lookup] = result(*lookup)
    return [(node, affine, expression) for (node, affine), expression in found.items()]
