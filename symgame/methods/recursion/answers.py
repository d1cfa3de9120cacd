"""Exact answers from the values of positions. A graph is made only for a call that needs one."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, cast

import numpy as np

from symgame.errors import TooLargeError
from symgame.exploring.explorer import explore_listed
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.answers import FREE, Question, Survey
from symgame.methods.recursion.evaluation import values_of
from symgame.methods.recursion.suiting import has_wide_rolls
from symgame.methods.recursion.wide_calls import values_by_calls
from symgame.methods.recursion.worths import NeedsGraph
from symgame.methods.result import Result
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.arithmetic import Rationals
from symgame.methods.total.dispatch import solve_sparse
from symgame.methods.total.numeric import ExactCertificate
from symgame.methods.total.parts import Part, SolvedParts
from symgame.models.model import Model, Node
from symgame.models.purity import changed_rules
from symgame.models.replay import RulesModel
from symgame.numbers.reading import to_sympy
from symgame.runtime.frames import Asked
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import Options

_FEW = 300  # positions whose graph costs little, and answers everything at once
_CALLS = 4  # that each of those may make, on average
_CALL_COST = 8  # positions of a graph that take as long to solve as one call alone


def solve_recursion(question: Question, survey: Survey) -> RecursionAnswers | Survey:
    """Return best play with no graph, unless only that will do."""
    model, options = question.model, question.options
    assert isinstance(model, RulesModel)
    values: dict[Node, Any] = {}
    calls = 0
    # The graph meets any fault again, by its shortest route.
    with options.bar("solving", unit="positions") as bar, sparing_collector():  # noqa: SIM117
        with suppress(NeedsGraph, Asked, Exception):
            if has_wide_rolls(model):
                values = values_by_calls(model, options, bar)
            else:
                values, calls = values_of(model, options, bar)
    is_small = len(values) < _FEW and calls < _CALLS * _FEW
    return Survey() if is_small else RecursionAnswers(model, values, options)


class RecursionAnswers(NodeAnswers):
    """`main`, the result for the whole graph, is found when it is first needed."""

    method = "recursion"
    parts: _Calls

    def __init__(self, model: Model, values: Mapping[Node, Any], options: Options) -> None:
        self.parts, self.options = _Calls(model, options, values), options
        self.lock, self.strategies = threading.RLock(), FREE
        self.start, self.value = model.state(model.start), to_sympy(values[model.start])

    @property
    def main(self) -> Result:  # type: ignore[override]
        return self.parts.whole()

    def size(self) -> tuple[int, str]:
        return len(self.parts.values), "position"

    def _check(self, sample: int | None) -> None:
        super()._check(sample)
        for index, node in enumerate(self.main.game.nodes):
            value = self.parts.values.get(node) if len(node) == 2 else None
            if value is not None and value != self.main.value(index):
                raise changed_rules()


class _Calls(SolvedParts):
    """Solves each call that is asked about by itself, until the whole graph would be quicker."""

    def __init__(self, model: Model, options: Options, values: Mapping[Node, Any]) -> None:
        super().__init__(model, options)
        self.values, self._solved = values, 0
        self._root: Node = None  # which is being solved for its moves

    def whole(self) -> Result:
        """Return the result for the whole graph."""
        if self._main is None:
            result = solve_sparse(explore_listed(self.model, self.options, 0))
            if result.value(0) != self.values[self.model.start]:
                raise changed_rules()
            self._main = result
        return self._main

    def known(self, node: Node, with_moves: bool = True) -> Part | None:
        if with_moves or node == self._root or node not in self.values:
            return super().known(node)
        return self._table, cast(int, node)  # that result is indexed by the nodes themselves

    def find(self, node: Node, with_moves: bool = True) -> Part:
        if (found := self.known(node, with_moves)) is not None:
            return found
        self._solved += 1
        if self._solved == len(self.values) // _CALL_COST:
            with suppress(TooLargeError):
                self.whole()
        self._root = node
        try:
            return super().find(node)
        finally:
            self._root = None

    @cached_property
    def _table(self) -> Result:
        """The result whose nodes are the model's positions. It has no moves, and an empty game."""
        none: Any = np.zeros(0, np.int32)
        game = SparseGame(self.model, [], {}, [], [], none, none, none, none)
        value = self.values.__getitem__
        return Result(game, Rationals(), value, lambda _: (), lambda _: {}, ExactCertificate())
