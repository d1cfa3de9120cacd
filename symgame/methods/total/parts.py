"""The values of a game's nodes, solving on demand those that play has not reached."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, Protocol, TypeAlias

from symgame.exploring.conditioning import CannotHold
from symgame.exploring.evidence import Conditioned
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.tested_symbols import refuse_symbol_tests
from symgame.methods.result import Result
from symgame.methods.total.dispatch import solve_sparse
from symgame.models.model import Model, Node
from symgame.models.played import Played, Seated
from symgame.models.truncated import Truncated
from symgame.numbers.reading import Number, as_number, to_mpq, to_sympy
from symgame.rules.positions import AffineMap
from symgame.rules.specs import CHANCE, CHOICE, END, NodeSpec
from symgame.runtime.options import Options

Part: TypeAlias = tuple[Result, int]  # some part of a game, and the number of a node in it


class Store(Protocol):
    """Solved nodes that are kept without their graph, as in a table."""

    def known(self, node: Node, with_moves: bool = True) -> Part | None:
        """Return a part that has a node's value, and its moves if need be."""


class SolvedParts:
    """Solved parts of one model. Each new part stops where it meets an older one.

    If values cannot stand in as payoffs, `solve_whole` solves each new part to its end instead.
    """

    def __init__(
        self,
        model: Model,
        options: Options,
        main: Result | None = None,
        solve_whole: Callable[[SparseGame], Result] | None = None,
        store: Store | None = None,
    ) -> None:
        self._solve_whole, self._store = solve_whole, store
        self.model = model
        self.options = options
        self._main = main
        self._others: dict[Node, Part] = {}

    def of_model(self, model: Model) -> SolvedParts:
        """Return parts that are solved in the same way, for another model."""
        parts = copy.copy(self)
        parts.model, parts._main, parts._store, parts._others = model, None, None, {}
        return parts

    @property
    def unplayed(self) -> Model:
        """The model before strategies make its choices; it has the same nodes."""
        return self.model.inner if isinstance(self.model, Played) else self.model

    @property
    def is_seated(self) -> bool:
        """Whether a node is a pair of one of the rules' nodes and a seat."""
        return isinstance(self.unplayed, Seated)

    @property
    def rules(self) -> Model:
        """The model with neither strategies nor seats."""
        return model.inner if isinstance(model := self.unplayed, Seated) else model

    def known(self, node: Node, with_moves: bool = True) -> Part | None:
        """Return the part that has solved a node, and the node's number in it."""
        if self._main is not None and (index := self._main.game.index.get(node)) is not None:
            return self._main, index
        return (self._store and self._store.known(node, with_moves)) or self._others.get(node)

    def offered(self, node: Node) -> NodeSpec:
        """Return a node's spec before strategies; if it can, without running the rules."""
        if self._main is None or (index := self._main.game.index.get(node)) is None:
            return self.unplayed.spec(node)
        spec = self._main.game.spec_of(index)
        return spec.offered or spec

    def find(self, node: Node, with_moves: bool = True) -> Part:
        """Return what `known` does, solving the node first if need be."""
        if (found := self.known(node, with_moves)) is not None:
            return found
        if self._solve_whole:
            result = self._solve_whole(explore_sparse(self.model, self.options, node))
            for index, each in enumerate(result.game.nodes):
                self._others.setdefault(each, (result, index))
            return result, 0
        errors: dict[Node, Any] = {}

        def end_at(each: Node) -> NodeSpec | None:
            old = self.known(each, with_moves=False)
            # A payoff would not tell how likely an `assume` is to fail from there on.
            if old is None or old[0].game.evidence is not None:
                return None
            end, errors[each] = self.as_end(*old)
            return end

        game = explore_sparse(Truncated(self.model, end_at), self.options, node)
        refuse_symbol_tests(game)
        slack = {game.index[old]: x for old, x in errors.items() if old in game.index}
        result = self.solve(game, slack)
        new = {n: (result, index) for index, n in enumerate(game.nodes) if n not in errors}
        self._others.update(new)
        return result, 0

    def solve(self, game: SparseGame, slack: dict[int, Any]) -> Result:
        """Solve a new part, some of whose ends have errors."""
        return solve_sparse(game, slack=slack)

    def as_end(self, result: Result, index: int) -> tuple[NodeSpec, Any]:
        """Return the end that stands in for a solved node, and the error of its payoff."""
        return NodeSpec(END, payoff=as_payoff(result, index)), result.error(index)

    def lookup(self, node: Node, affine: AffineMap) -> Any:
        """Return `reward + factor * value` for a node, as users get it."""
        result, index = self.find(node, with_moves=False)
        return result.lookup(index, affine)

    def edges(self, node: Node) -> tuple[NodeSpec, Sequence[AffineMap], Sequence[Node]]:
        """Return all that a node offers, played or not."""
        spec = self.unplayed.spec(node)
        if (
            spec.kind == CHANCE
            and (game := self.find(node, with_moves=False)[0].game).evidence is not None
        ):
            given = Conditioned(self.model, lambda _: game)
            return given.spec(node), *given.expand(node, spec)
        affines, targets = self.unplayed.expand(node, spec)
        if spec.kind != CHOICE or not isinstance(self.model, Played):
            return spec, affines, targets
        # A move after which an `assume` is sure to fail has no value.
        holds = list(map(self._can_hold, targets))
        if not all(holds):
            if not any(holds):
                self.find(node)  # which refuses it
            spec = replace(spec, labels=tuple(compress(spec.labels, holds)))
        return spec, list(compress(affines, holds)), list(compress(targets, holds))

    def _can_hold(self, node: Node) -> bool:
        try:
            self.find(node, with_moves=False)
        except CannotHold:
            return False
        return True


def as_payoff(result: Result, node: int) -> Number:
    """Return a node's value as a number of the rules; a float is taken at face value."""
    is_float = result.arithmetic.name == "float"
    return as_number(to_sympy(to_mpq(result.value(node))) if is_float else result.lookup(node))
