"""`solve` and `evaluate`."""

from __future__ import annotations

from typing import Any

from symgame.analysis.equilibria import Equilibria
from symgame.errors import RulesError, SymbolicError
from symgame.methods.answers import Question
from symgame.methods.bounded.promise import Within
from symgame.methods.nash.extreme import ExtremeAnswers, find_equilibria
from symgame.methods.plan import answer
from symgame.methods.players.ties import read_ties
from symgame.methods.ranges.piecewise import read_over
from symgame.methods.ranges.range_ends import check_ends
from symgame.models.any_game import model_of
from symgame.models.played import no_strategy
from symgame.numbers.counts import read_tolerance
from symgame.numbers.reading import Number
from symgame.rules.strategies import Strategy
from symgame.runtime.options import MAX_STATES, Options
from symgame.runtime.tracebacks import short_traceback
from symgame.solution import Solution


@short_traceback
def solve(
    game: Any,
    *,
    opponent: Strategy | None = None,
    exact: bool = True,
    over: tuple[Any, Any, Any] | None = None,
    average: bool = False,
    ties: str | None = None,
    within: Within | None = None,
    tolerance: float | None = None,
    max_states: int | None = MAX_STATES,
    progress: bool = True,
) -> Solution:
    """Return best play for both players, or the best reply to a known `opponent`.

    With `exact=False` the values are floats, and `bounds` is proved to contain the true one.
    With `over=(p, low, high)` they are piecewise formulas in the symbol `p`, and each of the
    solution's `regions` has a strategy. With `average=True` they are long-run rewards per step.

    `within=(low, high)`, or a function from a position to that pair, is a promise that every
    position's value lies there. The game then needs no last position: it is explored until its
    `bounds` are no wider than `tolerance * max(1, |value|)`, by default with 1e-12.

    With `players=` it is an equilibrium. `ties` is "first", "last" or "split": what a player does
    who is indifferent. In floats, `tolerance` limits the solution's `regret`; by default to 1e-9.

    >>> from symgame.games import pig
    >>> solve(pig(goal=10)).value
    7776/10961
    >>> solve(pig(goal=3), opponent=lambda decision: "hold").value
    37584/43681
    """
    if over is not None:
        over = read_over(over)
        if not exact:
            raise SymbolicError(
                "over gives exact formulas, so it does not go with exact=False.",
                "Leave one of them out; sweep gives floats on a grid of numbers.",
            )
    model, options = model_of(game, exact), Options.read(max_states, progress)
    if not model.players and ties is not None:
        raise RulesError(
            "ties is for rules with players=.",
            "Leave it out: with one payoff, a tie cannot change the value.",
        )
    limits = read_ties(ties), _tolerance(tolerance, bool(model.players), within), within
    answers = answer(Question(model, options, None, opponent, over, average, *limits))
    if over is not None:
        check_ends(game, over, answers)
    return Solution(answers)


@short_traceback
def evaluate(
    game: Any,
    strategy: Strategy | None = None,
    opponent: Strategy | None = None,
    *,
    exact: bool = True,
    average: bool = False,
    within: Within | None = None,
    tolerance: float | None = None,
    max_states: int | None = MAX_STATES,
    progress: bool = True,
) -> Solution:
    """Return the value of given play, exploring only what is played.

    `strategy` makes every choice, or only player 0's if there is an `opponent`. With
    `average=True` the values are long-run rewards per step. `within` and `tolerance` are as for
    `solve`, and the promise is about the values of this play.

    >>> from symgame import uniform
    >>> from symgame.games import coins
    >>> evaluate(coins(2, goal=2), uniform).value
    13/32
    """
    given = no_strategy if strategy is None else strategy
    model, options = model_of(game, exact), Options.read(max_states, progress)
    limits = None, _tolerance(tolerance, False, within), within
    return Solution(answer(Question(model, options, given, opponent, None, average, *limits)))


def _tolerance(tolerance: object, is_equilibrium: bool, within: Within | None) -> Number | None:
    if tolerance is not None and within is None and not is_equilibrium:
        raise RulesError(
            "tolerance is for within=, or for solving rules with players=.",
            "Leave it out: all else is exact, or with exact=False has proved bounds.",
        )
    return read_tolerance(tolerance)


@short_traceback
def equilibria(game: Any) -> Equilibria:
    """Return a `Solution` for each extreme Nash equilibrium of a finite game of two players.

    Every equilibrium of the reduced normal form is a mixture of these. They may use history, so
    a look-up takes the start, and then all that the chooser has seen.

    >>> from symgame import game, together
    >>> @game(players=2)
    ... def hunt():
    ...     moves = together(["stag", "hare"], ["stag", "hare"])
    ...     return [3 if move == "hare" else 4 * ("hare" not in moves) for move in moves]
    >>> [each.value for each in equilibria(hunt())]
    [(4, 4), (3, 3), (3, 3)]
    """
    found = find_equilibria(model_of(game), Options(), "equilibria")
    return Equilibria(map(Solution, sorted(found, key=ExtremeAnswers.rank)))


# The names that Albarède's study of 421 gives them.
mean_max = solve
mean_mean = evaluate
