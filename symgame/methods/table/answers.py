"""Solutions that keep no graph of the game, and make one only for a call that lists everything."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from symgame.analysis.equations import Equations, check_count
from symgame.checking.replay import check_replay
from symgame.checking.table import TableClaim, check_table, spot_check
from symgame.errors import SymgameError, TooLargeError
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.result import Result
from symgame.methods.table.listing import result_from_table
from symgame.methods.table.lookups import CallValues
from symgame.methods.table.table import PositionTable
from symgame.methods.total.answers import SolvedParts
from symgame.methods.total.numeric import FloatCertificate
from symgame.models.model import Model, Node
from symgame.numbers.counts import read_sample
from symgame.rules.fingerprint import fingerprint
from symgame.rules.positions import AffineMap
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import Options
from symgame.solution import Solution, looks_up


def explore_listed(model: Model, options: Options, nodes: int) -> SparseGame:
    """Return the whole graph of a game that is known to have at least so many nodes."""
    limit = options.for_listing()
    try:
        if nodes <= limit.max_states:
            return explore_sparse(model, limit)
    except TooLargeError as error:
        problem = error.problem
    else:
        problem = f"The game has more than {limit.max_states:,} nodes."
    raise TooLargeError(
        f"This needs the whole graph of the game, which is too large to list. {problem}",
        "Look positions up with moves, best or [position], or simulate the strategy; "
        "or solve with a larger number for max_states.",
    )


class UnlistedSolution(Solution):
    """Answers look-ups from `_main`. The graph and its result are made when first read."""

    def __init__(self, model: Model, main: Result, solved: SolvedParts, nodes: int) -> None:
        self._model, self._main, self._solved, self._nodes = model, main, solved, nodes
        self._lock = threading.RLock()
        self._value = main.lookup(0)
        self._start = model.state(model.start)

    @cached_property
    def _game(self) -> SparseGame:  # type: ignore[override]
        return explore_listed(self._model, self._solved.options, self._nodes)

    def _has_graph_within(self, nodes: int) -> bool:
        """Tell whether the graph can be listed in so many nodes. If so, it is then kept."""
        if "_game" not in vars(self):
            options = self._solved.options.for_listing()
            tighter = replace(options, max_states=min(nodes, options.max_states))
            with suppress(TooLargeError):
                game = explore_listed(self._model, tighter, self._nodes)
                self._game = replace(game, options=options)
        return "_game" in vars(self) and len(self._game) <= nodes


class LargeSolution(UnlistedSolution):
    """A float solution that is a table of positions."""

    _fingerprint: str | None = None  # of the rules as they were solved

    def __init__(self, model: Model, table: PositionTable, options: Options) -> None:
        self._table = table
        self._fingerprint = fingerprint(model.state(model.start))
        solved = _TableParts(CallValues(model, table), options)
        super().__init__(model, solved.everywhere(), solved, table.nodes)

    def equations(self, where: Callable[[Any], Any] | None = None) -> Equations:
        if where is None:
            check_count(len(self._table))
        try:
            _ = self._game
        except TooLargeError as error:
            error.advice = (
                "explain(position) gives the terms for one position. For equations, solve a "
                "smaller game, or solve from a position near the end."
            )
            raise
        return super().equations(where)

    @cached_property
    def _result(self) -> Result:  # type: ignore[override]
        return result_from_table(self._game, self._table)

    def _spot_check(self, positions: int, edges: float = math.inf) -> None:
        spot_check(self._claim(), positions, edges)

    def _claim(self) -> TableClaim:
        table = self._table

        def moves(node: Node) -> list[int]:
            best = self._main.best(node)
            return list(best) if list(best) == list(self._main.policy(node)) else []

        return TableClaim(self._model, table.positions.find, table.rows, table.stalling, moves)

    @looks_up
    def verify(self, sample: int | None = None) -> bool:
        if count := read_sample(sample):
            self._spot_check(count)
        else:
            bar = self._solved.options.bar("verifying", len(self._table), "positions")
            with bar, sparing_collector():
                is_proved = check_table(self._claim(), bar.advance)
            if not is_proved:
                self._prove_by_exact_values()
        if self._value != self._main.lookup(0):
            raise SymgameError("The proof fails: the value is not that of the start.")
        return True

    def _prove_by_exact_values(self) -> None:
        try:
            game, main = self._game, self._main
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

    def known(self, node: Node) -> tuple[Result, int] | None:
        if self._calls.row(node) is None:
            return super().known(node)
        if self._reopened is not None and self._reopened == self._component(node):
            return None
        return self._table, node

    def find(self, node: Node) -> tuple[Result, int]:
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
