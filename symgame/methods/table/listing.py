"""From a table of positions to a result for every node of the game's graph, and back."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from symgame.algorithms.scc import FEEDBACK
from symgame.exploring.replayed_calls import ReplayedCalls
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.result import Result, uniform_over
from symgame.methods.table.table import PositionTable
from symgame.methods.total import kernels
from symgame.methods.total.arithmetic import Floats
from symgame.methods.total.bellman import BellmanOperator
from symgame.methods.total.floats import in_floats
from symgame.methods.total.kernels import TINY, ULP
from symgame.methods.total.numeric import FloatCertificate, solve_in_floats
from symgame.models.purity import changed_rules
from symgame.models.replay import RulesModel
from symgame.native.jit import Pack, Runner
from symgame.numbers.reading import to_float
from symgame.rules.specs import END


def result_from_table(game: SparseGame, table: PositionTable) -> Result:
    """Return the result that has the table's values, by one sweep over the nodes inside calls."""
    seen, find = game.model.seen, table.positions.find
    found = {index: find(node) for index, node in enumerate(game.nodes) if not seen(node)}
    if len(found) != len(table) or None in found.values():
        raise changed_rules()
    positions, rows = (np.fromiter(x, np.int64) for x in (found, found.values()))
    if table.stalling or not np.isfinite(table.rows).all():
        return _solved_again(game, *table.rows[rows[0]].tolist())

    size = len(game)
    value = np.array([to_float(spec.payoff) for spec in game.specs], float)[game.spec]
    error = ULP * abs(value) + TINY
    fresh = value.copy()  # of a position that is an end, its payoff
    value[positions], error[positions] = table.rows[rows].T
    flags, live = np.zeros(size, np.uint8), np.ones(len(game.indices), np.uint8)
    flags[positions] = FEEDBACK
    order = np.flatnonzero(game.kind != END)[::-1].astype(np.int32)  # a call is a tree
    unused, picks = np.zeros(1, np.int32), game.indptr[:-1]
    state = kernels.State(value, error, fresh, error.copy(), picks.copy(), picks.copy(), live)
    parts = kernels.Parts(order, unused, flags, unused)
    packs = [Pack.of(x) for x in (in_floats(BellmanOperator(game)), parts, state)]
    for sweep in (kernels.sweep_values, kernels.sweep_errors):
        Runner(len(game.indices)).run(sweep, *packs, 0, len(order))
    if not np.isfinite(value).all():
        return _solved_again(game, *table.rows[rows[0]].tolist())
    if (abs(fresh - value)[positions] > 2 * error[positions]).any():
        raise changed_rules()

    def best(node: int) -> list[int]:
        return [move for move, edge in enumerate(game.edges(node)) if live[edge]]

    columns = value.item, best, uniform_over(best)
    return Result(game, Floats(), *columns, FloatCertificate(), error=error.item)


def _solved_again(game: SparseGame, value: float, error: float) -> Result:
    """Return a result whose moves cannot stall, with the value that the start already has."""
    result = solve_in_floats(game)
    if result.value(0) != value and not abs(result.value(0) - value) <= error + result.error(0):
        raise changed_rules()
    return replace(
        result,
        value=lambda node: result.value(node) if node else value,
        error=lambda node: result.error(node) if node else error,
        enclosure=None,
        certificate=FloatCertificate(),
    )


def table_from_result(result: Result) -> PositionTable:
    """Return the positions of a float result, as `solve` gives it for plain rules."""
    game, certificate = result.game, result.certificate
    assert isinstance(game.model, RulesModel)
    assert isinstance(certificate, FloatCertificate) and certificate.floats
    positions = {index: node for index, node in enumerate(game.nodes) if not game.model.seen(node)}
    rows = np.array([(result.value(i), max(result.error(i), TINY)) for i in positions], float)
    bounds = certificate.floats.claim()
    stalls = bounds.solved & (game.kind != END)
    stalling = {row: int(bounds.rank[i]) for row, i in enumerate(positions) if stalls[i]}
    source = ReplayedCalls(game.model, known=list(positions.values()))
    return PositionTable(source, rows, stalling, len(game))
