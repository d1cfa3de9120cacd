"""`solve` and `evaluate`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from symgame.errors import SymbolicError, TooLargeError
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.game_graph import explore_played
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.symbol_tests import refuse_symbol_tests
from symgame.methods.average.answers import AverageSolution
from symgame.methods.dispatch import solve_sparse
from symgame.methods.formulas.answers import PiecewiseSolution
from symgame.methods.formulas.piecewise import Over, read_over
from symgame.methods.formulas.range_ends import check_ends
from symgame.methods.plan import solve_graph, solve_rules
from symgame.methods.secrets.given import GivenSolution
from symgame.methods.shared.answers import SharedSolution
from symgame.methods.table.answers import LargeSolution
from symgame.models.any_game import model_of
from symgame.models.model import Model, Node
from symgame.models.played import Played, no_strategy
from symgame.models.replay import RulesModel
from symgame.rules.specs import HasSecrets, refuse_secrets
from symgame.rules.strategies import Strategy
from symgame.runtime.options import MAX_STATES, Options
from symgame.runtime.tracebacks import short_traceback
from symgame.solution import Solution

_MOST_PATHS = 100_000  # nodes


@short_traceback
def solve(
    game: Any,
    *,
    opponent: Strategy | None = None,
    exact: bool = True,
    over: tuple[Any, Any, Any] | None = None,
    average: bool = False,
    max_states: int | None = MAX_STATES,
    progress: bool = True,
) -> Solution:
    """Return best play for both players, or the best reply to a known `opponent`.

    With `exact=False` the values are floats, and `bounds` is proved to contain the true one.
    With `over=(p, low, high)` they are piecewise formulas in the symbol `p`, and each of the
    solution's `regions` has a strategy. With `average=True` they are long-run rewards per step.

    >>> from symgame.games import pig
    >>> solve(pig(goal=10)).value
    7776/10961
    >>> solve(pig(goal=3), opponent=lambda decision: "hold").value
    37584/43681
    """
    if over is not None:
        over = read_over(over)
        if average:
            raise SymbolicError(
                "over does not go with average=True.",
                "evaluate(game, strategy, average=True) gives a strategy's formula, and "
                "sweep(..., average=True) gives best play on a grid of numbers.",
            )
        if not exact:
            raise SymbolicError(
                "over gives exact formulas, so it does not go with exact=False.",
                "Leave one of them out; sweep gives floats on a grid of numbers.",
            )
    model, options = model_of(game, exact), Options.read(max_states, progress)
    if over is None and not average and opponent is None:
        solution = _solve_free(model, options)
    else:
        solution = _solve_given(model, (None, opponent), options, over, average)
    model.seal()
    if over is not None:
        # A number in the symbol's place only merges nodes, so it needs no more of them.
        small = Options(min(options.max_states, 2 * len(solution._game) + 1_000), progress=False)
        check_ends(game, over, solution.value, partial(_value_at_end, opponent, small))
    return solution


@short_traceback
def evaluate(
    game: Any,
    strategy: Strategy | None = None,
    opponent: Strategy | None = None,
    *,
    exact: bool = True,
    average: bool = False,
    max_states: int | None = MAX_STATES,
    progress: bool = True,
) -> Solution:
    """Return the value of given play, exploring only what is played.

    `strategy` makes every choice, or only player 0's if there is an `opponent`. With
    `average=True` the values are long-run rewards per step.

    >>> from symgame import uniform
    >>> from symgame.games import coins
    >>> evaluate(coins(2, goal=2), uniform).value
    13/32
    """
    given = no_strategy if strategy is None else strategy
    model, options = model_of(game, exact), Options.read(max_states, progress)
    solution = _solve_given(model, (given, opponent), options, None, average)
    model.seal()
    return solution


def _solve_free(model: Model, options: Options) -> Solution:
    if type(model) is RulesModel:
        solution = solve_rules(model, options)
    else:
        solution = solve_graph(explore_sparse(model, options))
    if isinstance(solution, SharedSolution):
        refuse_symbol_tests(solution._main.game, rules=(model, _paths(model, solution._main.game)))
    elif not isinstance(solution, LargeSolution):
        refuse_symbol_tests(solution._game)
    return solution


def _paths(model: Model, shared: SparseGame) -> Iterator[Node]:
    """Yield the nodes of all paths if they are few enough: shared ones may differ in a test."""
    try:
        yield from explore_sparse(model, Options(_MOST_PATHS, progress=False)).nodes
    except TooLargeError:
        yield from shared.nodes


def _value_at_end(opponent: Strategy | None, options: Options, game: Any, point: Over) -> Any:
    model = model_of(game) if opponent is None else Played.of(model_of(game), None, opponent)
    explored = explore_played(model, options)
    return solve_sparse(explored, point if explored.is_symbolic else None).lookup(0)


def _solve_given(
    model: Model,
    strategies: tuple[Strategy | None, Strategy | None],
    options: Options,
    over: Over | None,
    average: bool,
) -> Solution:
    """Solve with some strategies given. One that stops at a secret has been shown none."""
    first, second = strategies
    last = first if second is None else second
    try:
        played = model if last is None else Played.of(model, first, second)
        explored = explore_played(played, options)
        refuse_symbol_tests(explored, over)
        result = solve_sparse(explored, over, average=average)
    except HasSecrets:
        if over is not None or average or last is None:
            raise refuse_secrets(
                "average=True" if average else "over",
                "Discount the game instead." if average else "Use sweep for a grid of numbers.",
            ) from None
    else:
        if average:
            return AverageSolution(result)
        return Solution(result) if over is None else PiecewiseSolution(result)
    return GivenSolution(model, (first, last), options)


# The names that Albarède's study of 421 gives them.
mean_max = solve
mean_mean = evaluate
