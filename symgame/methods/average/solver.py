"""`average=True`: which games have a long-run reward per step here, and their `Result`.

    value = the limit of (the expected total after n steps) / n

Floats are the exact gains, rounded. `multichain` has the method.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from symgame.checking.average import AverageClaim, check_average
from symgame.errors import SymbolicError, SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.steps import step_flags
from symgame.methods.arithmetic import Floats, Rationals
from symgame.methods.average.multichain import BIAS, DELAY, GAIN, PolicyIteration
from symgame.methods.formulas.generic import Formulas
from symgame.methods.formulas.uses import refuse_in_floats, symbolic_uses
from symgame.methods.result import Element, Result, uniform_over
from symgame.methods.total.proving import played_moves
from symgame.models.model import changes_seats
from symgame.numbers.reading import is_infinite, show, to_float
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHOICE, HIGH, LOW
from symgame.runtime.memory import sparing_collector


@dataclass(frozen=True)
class AverageResult(Result):
    """Its values are gains. `bias` is exact, even where they are rounded."""

    bias: Callable[[int], Element] = field(kw_only=True)

    def lookup(self, node: int, affine: AffineMap = IDENTITY) -> Any:
        """Return `factor * gain`: a reward that is paid once adds nothing per step."""
        return super().lookup(node, (0, affine[1]))


def solve_gains(game: SparseGame) -> AverageResult:
    """Return the play with the best gain, and among such play the best bias."""
    if game.is_symbolic and not game.model.exact:
        raise refuse_in_floats(game)
    game.require_kinds("average=True")
    _refuse_two_choosers(game)
    _refuse_factors(game)
    _refuse_numbers(game)
    exact = Formulas(game) if game.is_symbolic else Rationals()
    with sparing_collector():
        solved = PolicyIteration(game, step_flags(game, "average=True"), exact.read)
        gains = solved.terms[GAIN]
    fields: dict[str, Any] = {
        "best": lambda node: solved.ties(node, BIAS),
        "policy": uniform_over(lambda node: solved.ties(node, DELAY)),
        "bias": lambda node: solved.terms[BIAS][node],
        "certificate": AverageCertificate(solved),
    }
    if game.model.exact:
        return AverageResult(game, exact, gains.__getitem__, **fields)
    rounded = list(map(to_float, gains))
    fields["enclosure"] = lambda node: (gains[node], 0)
    fields["error"] = lambda node: math.ulp(rounded[node])
    return AverageResult(game, Floats(), rounded.__getitem__, **fields)


class AverageCertificate(NamedTuple):
    """The solver, which has the bias and the delay."""

    solved: PolicyIteration

    def check(self, result: Result) -> None:
        game, played = result.game, played_moves(result)
        terms = [self.solved.terms[level] for level in (GAIN, BIAS, DELAY)]
        if game.is_symbolic:
            terms = [list(map(result.arithmetic.express, term)) for term in terms]
        choices = np.flatnonzero(game.kind == CHOICE).tolist()
        moves = {node: (result.best(node), played(node)) for node in choices}
        shown = [result.lookup(node) for node in range(len(game))]
        with sparing_collector():
            check_average(game, AverageClaim(terms, moves, shown))


def _refuse_two_choosers(game: SparseGame) -> None:
    free = np.diff(game.indptr) > 1
    high, low = (np.flatnonzero(free & (game.owner == owner)) for owner in (HIGH, LOW))
    if len(high) and len(low):
        error = SymgameError(
            f"average=True takes one player with free choices, but MAX chooses at "
            f"{game.describe(high[0])} and MIN at {game.describe(low[0])}.",
            "Fix MIN's play with opponent=strategy, or discount the rewards and leave average out.",
        )
        raise game.blame(error, int(max(high[0], low[0])))


def _refuse_factors(game: SparseGame) -> None:
    scaled = np.array([factor != 1 for _, factor in game.affines], bool)[game.affine]
    if scaled.any():
        edge = int(scaled.argmax())
        node = int(np.searchsorted(game.indptr, edge, side="right")) - 1
        factor = game.affines[game.affine[edge]][1]
        error = SymgameError(
            f"average=True needs every factor to be 1, but {game.describe(node)} multiplies "
            f"what follows by {show(factor)}.",
            "A negative factor changes seats. Put whose turn it is in the position, choose "
            "by=MAX or by=MIN, and fix one player's moves with opponent=strategy."
            if changes_seats(factor)
            else "Take the discount out of the rules, or leave average out to get the total.",
        )
        raise game.blame(error, node)


def _refuse_numbers(game: SparseGame) -> None:
    infinite = np.array([is_infinite(spec.payoff) for spec in game.specs], bool)[game.spec]
    if infinite.any():
        node = int(infinite.argmax())
        error = SymgameError(
            f"average=True cannot take the infinite payoff of {game.describe(node)}.",
            "Make it finite, or leave out the move that leads there.",
        )
        raise game.blame(error, node)
    if game.is_symbolic and game.has_choices:
        use = next(symbolic_uses(game))
        error = SymbolicError(
            f"{use.describe(game)} is not a rational number, so average=True cannot choose moves.",
            "Put a fraction in its place, or get a strategy's formula from "
            "evaluate(game, strategy, average=True).",
        )
        raise game.blame(error, use.node)
