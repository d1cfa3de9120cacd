"""Which arithmetic a listed game is solved in: fractions, floats or formulas."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeVar

from symgame.errors import TooLargeError
from symgame.exploring.explorer import explore_within
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.tested_symbols import refuse_symbol_tests
from symgame.methods.formulas.uses import refuse_in_floats
from symgame.methods.result import Result
from symgame.methods.total.numeric import solve_in_floats, solve_in_fractions
from symgame.methods.total.sums import check_sums
from symgame.methods.total.symbolic import solve_in_formulas
from symgame.models.model import Model
from symgame.rules.specs import WITH_SUMS
from symgame.runtime.options import Options

T = TypeVar("T")


def solve_sparse(game: SparseGame, slack: Mapping[int, float] | None = None) -> Result:
    """Solve a game in the arithmetic that its numbers and its model ask for.

    `slack` bounds the errors of ends whose payoffs are floats.
    """
    game.require_kinds("solve", WITH_SUMS)
    if not game.is_symbolic:
        check_sums(game)
        return solve_in_fractions(game) if game.model.exact else solve_in_floats(game, slack)
    if game.model.exact:
        return solve_in_formulas(game)
    raise refuse_in_floats(game)


def with_shortest_route(work: Callable[[], T], rules: Model, options: Options) -> T:
    """Return what a method that lists no graph returns, or raise its error as a graph has it.

    A graph is searched breadth first, so its errors tell the shortest route to the fault.
    """
    try:
        return work()
    except TooLargeError:
        raise
    except Exception as error:
        fault = error
    graph = explore_within(rules, options.for_listing())
    if graph is not None and not graph.has_secrets:
        refuse_symbol_tests(graph)
        solve_sparse(graph)
    raise fault
