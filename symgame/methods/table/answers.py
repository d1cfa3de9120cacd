"""Answers in floats from a table of positions. A graph is made only for a call that needs one."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from symgame.checking.replay import check_replay
from symgame.checking.table import TableClaim, check_table, spot_check
from symgame.errors import TooLargeError
from symgame.exploring.explorer import explore_listed, explore_within
from symgame.exploring.sources import call_source
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.answers import Choice, Question, Survey
from symgame.methods.result import Result
from symgame.methods.table.listing import result_from_table
from symgame.methods.table.lookups import CallValues
from symgame.methods.table.solver import DepthFirstSolver
from symgame.methods.table.table import PositionTable
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.numeric import FloatCertificate
from symgame.methods.total.parts import SolvedParts
from symgame.models.model import Model, Node
from symgame.models.replay import RulesModel
from symgame.rules.fingerprint import fingerprint
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import Options

_HELPED = 50  # components for the general solver, beyond which it had better take the whole game


def solve_table(question: Question, survey: Survey, may_list: bool = True) -> TableAnswers | Survey:
    """Return best play as a table, unless it `may_list` a game that is hard or faulty.

    The graph's solver is more precise, and its errors name the shortest route.
    """
    model, options = question.model, question.options
    assert isinstance(model, RulesModel)
    solver = DepthFirstSolver(call_source(model, options.max_states), options)
    try:
        table = solver.run(_HELPED)
        is_hard = table is None or solver.has_drawn or not table.is_accurate()
        if may_list and is_hard and not solver.needs_graph:
            may_list = False
            if listed := _listed(question, solver.nodes):
                return listed
        table = table or (None if solver.needs_graph else solver.run())
        return Survey() if table is None else TableAnswers(model, table, options)
    except Exception as error:
        if isinstance(error, TooLargeError) or not may_list:
            raise
        fault = error
    finally:
        solver.release()
    if listed := _listed(question, 0):
        return listed
    raise fault


def _listed(question: Question, nodes: int) -> Survey | None:
    """Return the graph of a game with at least so many nodes, if it fits."""
    limit = question.options.for_listing()
    graph = explore_within(question.model, limit) if nodes <= limit.max_states else None
    return None if graph is None else Survey(graph, has_secrets=graph.has_secrets)


class TableAnswers(NodeAnswers):
    """`fingerprint` is that of the rules as they were solved."""

    method = "table"

    def __init__(self, model: Model, table: PositionTable, options: Options) -> None:
        self.table, self.fingerprint = table, fingerprint(model.state(model.start))
        parts = _TableParts(CallValues(model, table), options)
        super().__init__(parts.everywhere(), parts)

    def size(self) -> tuple[int, str]:
        return len(self.table), "position"

    @cached_property
    def _graph(self) -> SparseGame:
        return explore_listed(self.parts.model, self.options, self.table.nodes)

    @cached_property
    def _listed(self) -> Result:
        return result_from_table(self._graph, self.table)

    def graph(self) -> SparseGame:
        return self._graph

    def listed(self) -> Result:
        return self._listed

    def has_graph_within(self, nodes: int) -> bool:
        """Tell whether the graph can be listed in so many nodes. If so, it is then kept."""
        if "_graph" not in vars(self):
            options = self.options.for_listing()
            tighter = replace(options, max_states=min(nodes, options.max_states))
            with suppress(TooLargeError):
                game = explore_listed(self.parts.model, tighter, self.table.nodes)
                self._graph = replace(game, options=options)
        return "_graph" in vars(self) and len(self._graph) <= nodes

    def worth(self, choice: Choice) -> Any:
        return self.parts.lookup(choice.key, IDENTITY)

    def claim(self) -> TableClaim:
        """Return what the checker of tables is to prove."""
        table = self.table

        def moves(node: Node) -> list[int]:
            best = self.main.best(node)
            return list(best) if list(best) == list(self.main.policy(node)) else []

        return TableClaim(self.parts.model, table.positions.find, table.rows, table.stalling, moves)

    def _check(self, sample: int | None) -> None:
        if sample:
            return spot_check(self.claim(), sample, math.inf)
        with (
            self.options.bar("verifying", len(self.table), "positions") as bar,
            sparing_collector(),
        ):
            is_proved = check_table(self.claim(), bar.advance)
        if not is_proved:
            self._prove_by_exact_values()

    def _prove_by_exact_values(self) -> None:
        try:
            game, main = self._graph, self.main
        except TooLargeError as error:
            raise TooLargeError(
                "Every position agrees with those that it leads to, but play can stall, so a "
                "proof needs exact values, and the game is too large for them.",
                "Solve with a larger number for max_states, or use verify(sample=n).",
            ) from error
        check_replay(game, None, lambda: None)
        nodes = list(game.nodes)
        listed = Result(
            game,
            main.arithmetic,
            lambda index: main.value(nodes[index]),
            lambda index: main.best(nodes[index]),
            lambda index: main.policy(nodes[index]),
            FloatCertificate(),
            error=lambda index: _with_room(main.value(nodes[index]), main.error(nodes[index])),
        )
        listed.certificate.check(listed)


def _with_room(value: float, error: float) -> float:
    """Return an error that reaches as far as `Solution.bounds` does."""
    return 0.0 if math.isinf(value) else error + math.ulp(value)


class _TableParts(SolvedParts):
    """Looks in the table. A component in which play can stall is solved again for its moves."""

    def __init__(self, calls: CallValues, options: Options) -> None:
        super().__init__(calls.model, options)
        self._calls, self._table = calls, calls.result()
        self._reopened: int | None = None

    def everywhere(self) -> Result:
        """Return the result whose nodes are the model's, stalling components included."""

        def column(name: str, is_in_table: bool) -> Any:
            def read(node: Node) -> Any:
                node = node or self.model.start
                result, index = (self._value_of if is_in_table else self.find)(node)
                return getattr(result, name)(index)

            return read

        columns = {name: column(name, True) for name in ("value", "error", "enclosure")}
        return replace(
            self._table, **columns, best=column("best", False), policy=column("policy", False)
        )

    def _component(self, node: Node) -> int | None:
        row = self._calls.row(node)
        return None if row is None else self._calls.table.stalling.get(row)

    def known(self, node: Node, with_moves: bool = True) -> tuple[Result, int] | None:
        if self._calls.row(node) is None:
            return super().known(node)
        if self._reopened is not None and self._reopened == self._component(node):
            return None
        return self._table, node

    def find(self, node: Node, with_moves: bool = True) -> tuple[Result, int]:
        if (component := self._component(node)) is None:
            return super().find(node)
        if node not in self._others:
            self._reopened = component
            try:
                super().find(node[:2])
            finally:
                self._reopened = None
        return self._others[node]

    def _value_of(self, node: Node) -> tuple[Result, int]:
        return self.known(node) or self.find(node)

    def lookup(self, node: Node, affine: AffineMap) -> Any:
        result, index = self._value_of(node)
        return result.lookup(index, affine)
