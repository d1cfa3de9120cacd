"""Which way plain rules are solved: as a graph, or position by position.

A small game is a graph. So is one that the depth-first solver finds hard or faulty, if it fits:
the graph's solver is more precise, and its errors name the shortest route.
"""

from __future__ import annotations

from contextlib import suppress

from symgame.errors import RulesError, TooLargeError
from symgame.exploring.calls import CallSource, NeedsGraph
from symgame.exploring.explorer import NotSmall, explore_sparse
from symgame.exploring.replayed_calls import ReplayedCalls
from symgame.exploring.shared_calls import SharedCalls, has_wide_calls
from symgame.exploring.sources import call_source
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.dispatch import solve_sparse
from symgame.methods.secrets.equilibrium import solve_secrets
from symgame.methods.shared.answers import SharedSolution
from symgame.methods.table.answers import LargeSolution
from symgame.methods.table.solver import DepthFirstSolver
from symgame.models.replay import RulesModel
from symgame.runtime.options import Options
from symgame.solution import Solution

SMALL = 4_000  # edges
_HELPED = 50  # components for the general solver, beyond which it had better take the whole game


def source_of(model: RulesModel, options: Options) -> CallSource:
    """Return the calls of some rules, compiled if they can be."""
    return call_source(model, options.max_states)


def solve_graph(game: SparseGame) -> Solution:
    """Return best play in a game that has been explored."""
    return solve_secrets(game) if game.has_secrets else Solution(solve_sparse(game))


def solve_rules(model: RulesModel, options: Options) -> Solution:
    """Return best play."""
    if not model.exact:
        with suppress(NotSmall):
            return solve_graph(explore_sparse(model, options, small=SMALL))
        with suppress(NeedsGraph):
            return solve_by_positions(model, options)
    elif has_wide_calls(model) and (shared := _solve_shared(model, options)):
        return shared
    return solve_graph(explore_sparse(model, options))


def solve_by_positions(model: RulesModel, options: Options, may_list: bool = True) -> Solution:
    """Return best play in floats; as a table, unless it `may_list` a game that is hard."""
    solver = DepthFirstSolver(source_of(model, options), options)
    try:
        table = solver.run(_HELPED)
        if may_list and (table is None or solver.has_drawn or not table.is_accurate()):
            may_list = False
            if listed := _as_graph(model, options, solver.nodes):
                return listed
        table = table or solver.run()
        assert table is not None
        return LargeSolution(model, table, options)
    except Exception as error:
        if isinstance(error, TooLargeError | NeedsGraph) or not may_list:
            raise
        fault = error
    finally:
        solver.release()
    # A graph that misses a fault of the rules has not shown that there is none.
    if (listed := _as_graph(model, options, 0)) and type(fault) is not RulesError:
        return listed
    raise fault


def _solve_shared(model: RulesModel, options: Options) -> Solution | None:
    """Return exact best play on shared nodes; or `None`, and the graph must find any fault."""
    source = source_of(model, options)
    if isinstance(source, ReplayedCalls):  # which would run every path all the same
        return None
    calls = SharedCalls(source)
    try:
        game = explore_sparse(calls, options)
        calls.close()
        return SharedSolution(model, solve_sparse(game))
    except TooLargeError:
        raise
    except Exception:
        return None


def _as_graph(model: RulesModel, options: Options, nodes: int) -> Solution | None:
    """Return the solution of a game with at least so many nodes, if its graph fits."""
    limit = options.for_listing()
    if nodes > limit.max_states:
        return None
    try:
        game = explore_sparse(model, limit)
    except TooLargeError:
        return None
    return solve_graph(game)
