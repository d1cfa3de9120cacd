"""`average=True`: which games have a long-run reward per step here, and their `Result`.

    value = the limit of (the expected total after n steps) / n

Floats are the exact gains, rounded. `multichain` has the method.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from symgame.checking.average import AverageClaim, check_average
from symgame.errors import SymbolicError, SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.steps import step_flags
from symgame.methods.average.multichain import BIAS, DELAY, GAIN, PolicyIteration, PolicyTerms
from symgame.methods.formulas.uses import refuse_in_floats, symbolic_uses
from symgame.methods.result import Arithmetic, Element, Result, uniform_over
from symgame.methods.total.arithmetic import Floats, Rationals
from symgame.methods.total.proving import played_moves
from symgame.methods.total.symbolic import Formulas
from symgame.models.model import changes_seats
from symgame.numbers.reading import is_infinite, show, to_float
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHOICE, HIGH, LOW
from symgame.runtime.memory import sparing_collector

Terms: TypeAlias = PolicyTerms | Sequence[list[Element]]
Moves: TypeAlias = Callable[[int], Sequence[int]]


@dataclass(frozen=True)
class AverageResult(Result):
    """Its values are gains. `terms` has each node's gain, bias and delay, in `exact` numbers."""

    terms: Terms = field(kw_only=True)
    exact: Arithmetic = field(kw_only=True)

    def lookup(self, node: int, affine: AffineMap = IDENTITY) -> Any:
        """Return `factor * gain`: a reward that is paid once adds nothing per step."""
        return super().lookup(node, (0, affine[1]))

    def unrounded(self, level: int) -> Result:
        """Return the same play, with the exact `GAIN` or `BIAS` for each node's value."""
        value = self.terms[level].__getitem__
        return Result(self.game, self.exact, value, self.best, self.policy, self.certificate)

    def bias(self, node: int, affine: AffineMap = IDENTITY) -> Any:
        """Return `reward + factor * bias` for a node, as users get it."""
        found = self.unrounded(BIAS).lookup(node, affine)
        return found if self.game.model.exact else float(found)


def solve_gains(game: SparseGame) -> AverageResult:
    """Return the play with the best gain, and among such play the best bias."""
    check_game(game)
    exact = Formulas(game) if game.is_symbolic else Rationals()
    with sparing_collector():
        solved = PolicyIteration(game, step_flags(game, "average=True"), exact.read)
    best, played = partial(solved.ties, level=BIAS), partial(solved.ties, level=DELAY)
    return result_of_terms(game, exact, solved.terms, best, played)


def result_of_terms(
    game: SparseGame, exact: Arithmetic, terms: Terms, best: Moves, played: Moves
) -> AverageResult:
    """Return the result that has some exact terms, rounded if the game is solved in floats."""
    gains, play = terms[GAIN], (best, uniform_over(played), AverageCertificate())
    if game.model.exact:
        return AverageResult(game, exact, gains.__getitem__, *play, terms=terms, exact=exact)
    rounded = list(map(to_float, gains))
    return AverageResult(
        game,
        Floats(),
        rounded.__getitem__,
        *play,
        enclosure=lambda node: (gains[node], 0),
        error=lambda node: math.ulp(rounded[node]),
        terms=terms,
        exact=exact,
    )


class AverageCertificate:
    """The result's own terms are all that the checker needs."""

    def check(self, result: Result) -> None:
        assert isinstance(result, AverageResult)
        game, played = result.game, played_moves(result)
        terms = [result.terms[level] for level in (GAIN, BIAS, DELAY)]
        if game.is_symbolic:
            terms = [list(map(result.arithmetic.express, term)) for term in terms]
        choices = np.flatnonzero(game.kind == CHOICE).tolist()
        moves = {node: (result.best(node), played(node)) for node in choices}
        shown = [result.lookup(node) for node in range(len(game))]
        with sparing_collector():
            check_average(game, AverageClaim(terms, moves, shown))


def check_game(game: SparseGame) -> None:
    """Refuse a game that has no reward per step here."""
    if game.is_symbolic and not game.model.exact:
        raise refuse_in_floats(game)
    game.require_kinds("average=True")
    _refuse_two_choosers(game)
    _refuse_factors(game)
    _refuse_numbers(game)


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
