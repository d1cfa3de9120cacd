"""The exact answers of a game whose calls have too many paths to list: equal nodes are shared."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from symgame.checking.replay import check_paths
from symgame.exploring.explorer import explore_listed, explore_sparse, explore_within
from symgame.exploring.replayed_calls import ReplayedCalls
from symgame.exploring.shared_calls import SharedCalls
from symgame.exploring.sources import call_source
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.tested_symbols import refuse_symbol_tests
from symgame.methods.answers import Question, Survey
from symgame.methods.result import Result
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.dispatch import solve_sparse, with_shortest_route
from symgame.models.model import Model, Node
from symgame.models.purity import changed_rules
from symgame.models.replay import RulesModel
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import Options

_MOST_PATHS = 100_000  # nodes that are worth listing, to look for tests of a symbol


def solve_shared(question: Question, survey: Survey) -> SharedAnswers | Survey:
    """Return best play on shared nodes, unless only the whole graph will do."""
    rules, options = question.model, question.options
    assert isinstance(rules, RulesModel)
    source = call_source(rules, options.max_states)
    if isinstance(source, ReplayedCalls):  # which would run every path all the same
        return Survey()
    calls = SharedCalls(source)

    def solve() -> Result | None:
        game = explore_sparse(calls, options)
        calls.close()
        return None if calls.is_abandoned else solve_sparse(game)

    if (shared := with_shortest_route(solve, rules, options)) is None:
        return Survey()
    refuse_symbol_tests(shared.game, rules=(rules, _paths(rules, shared.game)))
    return SharedAnswers(rules, shared)


def _paths(rules: Model, shared: SparseGame) -> Iterator[Node]:
    """Yield the nodes of all paths if they are few enough: shared ones may differ in a test."""
    yield from (explore_within(rules, Options(_MOST_PATHS, progress=False)) or shared).nodes


class SharedAnswers(NodeAnswers):
    """`main` is the result for `SharedCalls` of the rules. Their own graph is made on demand."""

    method = "shared"

    def __init__(self, rules: Model, main: Result) -> None:
        super().__init__(main)
        self._rules = rules

    @cached_property
    def _graph(self) -> SparseGame:
        return explore_listed(self._rules, self.options, len(self.main.game))

    @cached_property
    def _listed(self) -> Result:
        result = solve_sparse(self._graph)
        if result.lookup(0) != self.value:
            raise changed_rules()
        return result

    def graph(self) -> SparseGame:
        return self._graph

    def listed(self) -> Result:
        return self._listed

    def chain(self) -> Result:
        return self.main

    def _key(self, game: SparseGame, index: int) -> Node:
        node = game.nodes[index]
        model: Model[Node] = self.parts.model
        return model.locate(self._rules.state(node), self._rules.seen(node))[1]

    def _check(self, sample: int | None) -> None:
        with self.options.bar("replaying", unit="positions") as bar, sparing_collector():
            check_paths(self.main.game, self._rules, sample, bar.advance)
        self.main.certificate.check(self.main)
