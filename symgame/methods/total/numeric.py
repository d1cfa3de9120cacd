"""Games with no symbols: floats rule moves out, and exact arithmetic values the rest."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from symgame.checking.bounds import Bounds, check_bounds, check_moves, within_bounds
from symgame.checking.exact import Claim, refusal
from symgame.errors import SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.result import Result, uniform_over
from symgame.methods.total.arithmetic import Floats, Rationals
from symgame.methods.total.exact import ExactValues
from symgame.methods.total.floats import FloatValues
from symgame.methods.total.proving import bounds_of, claims_of, played_moves, prove

# Past this many edges, exact values are proved only where something rests on them.
PROVE_ALL_UP_TO = 50_000


def solve_in_fractions(game: SparseGame) -> Result:
    """Return exact best play. Only what the start's value rests on is computed at once."""
    exact, floats = ExactValues(game), None
    if game.has_choices:
        floats = FloatValues(exact, rounded=False)
        floats.bound()  # marks in `exact` the moves that may be best, and its best guess
    exact.compute([0])
    policy, certificate = uniform_over(exact.progressing), ExactCertificate(exact, floats)
    return Result(game, Rationals(), exact.value, exact.best, policy, certificate)


def solve_in_floats(game: SparseGame, slack: Mapping[int, float] | None = None) -> Result:
    """Return best play in floats, each with a proved bound on its error."""
    floats = FloatValues(ExactValues(game), rounded=True, slack=slack)
    floats.bound()
    columns = floats.value, floats.best, uniform_over(floats.progressing)
    return Result(
        game, Floats(), *columns, FloatCertificate(floats), floats.enclosure, floats.error
    )


class ExactCertificate(NamedTuple):
    """The solver, and the floats that ruled moves out for it; a loaded result has neither."""

    exact: ExactValues | None = None
    floats: FloatValues | None = None

    def claims(self, result: Result) -> Iterator[Claim]:
        """Yield every node's value and moves, from the end of the game back."""
        return self.exact.claims() if self.exact else claims_of(result)

    def check(self, result: Result) -> None:
        game, exact = result.game, self.exact
        if not (exact and self.floats and len(game.indices) > PROVE_ALL_UP_TO):
            return prove(game, self.claims(result))
        bounds = self.floats.claim()
        check_bounds(game, bounds)
        prove(game, within_bounds(game, exact.claims(exact.relied_on()), bounds), bounds.live)


class FloatCertificate(NamedTuple):
    """The solver, which knows where it needed fractions; a loaded result has none."""

    floats: FloatValues | None = None

    def check(self, result: Result) -> None:
        """Prove the bounds: by themselves if floats found them all, else by exact values."""
        game, moves = result.game, played_moves(result)
        bounds = self.floats.claim() if self.floats else bounds_of(result)
        check_moves(game, bounds, moves)
        if self.floats is None:
            with suppress(SymgameError):  # true bounds need not prove themselves
                return check_bounds(game, bounds)
            _refuse_contradiction(game, bounds)  # first, since exact values can take long
        elif not bounds.solved.any():
            return check_bounds(game, bounds)
        exact = solve_in_fractions(game)
        assert isinstance(exact.certificate, ExactCertificate)
        bounds = bounds._replace(solved=np.ones(len(game), bool))
        prove(game, within_bounds(game, exact.certificate.claims(exact), bounds, moves))


def _refuse_contradiction(game: SparseGame, bounds: Bounds) -> None:
    fresh = bounds_of(solve_in_floats(game))
    for node in np.flatnonzero((bounds.high < fresh.low) | (fresh.high < bounds.low)).tolist():
        raise refusal(game, node, "is not within its bounds")
