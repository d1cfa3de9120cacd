"""An exact solution of a game whose calls have too many paths to list."""

from __future__ import annotations

from functools import cached_property

from symgame.analysis.outcomes import Outcomes
from symgame.checking.shared import check_paths
from symgame.errors import SymgameError
from symgame.methods.dispatch import solve_sparse
from symgame.methods.result import Result
from symgame.methods.table.answers import UnlistedSolution
from symgame.methods.total.answers import SolvedParts
from symgame.models.model import Model
from symgame.models.purity import changed_rules
from symgame.numbers.counts import read_sample
from symgame.runtime.memory import sparing_collector
from symgame.solution import looks_up


class SharedSolution(UnlistedSolution):
    """`shared` is the result for `SharedCalls` of the rules."""

    def __init__(self, rules: Model, shared: Result) -> None:
        game = shared.game
        super().__init__(rules, shared, SolvedParts(game.model, game.options, shared), len(game))

    @cached_property
    def _result(self) -> Result:  # type: ignore[override]
        result = solve_sparse(self._game)
        if result.lookup(0) != self._value:
            raise changed_rules()
        return result

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._main, self._lock)

    def _node(self, index: int) -> object:
        node = self._game.nodes[index]
        return self._solved.model.locate(self._model.state(node), self._model.seen(node))[1]

    @looks_up
    def verify(self, sample: int | None = None) -> bool:
        count, shared = read_sample(sample), self._main
        with shared.game.options.bar("replaying", unit="positions") as bar, sparing_collector():
            check_paths(shared.game, self._model, count, bar.advance)
        shared.certificate.check(shared)
        if self._value != shared.lookup(0):
            raise SymgameError("The proof fails: the value is not that of the start.")
        return True
