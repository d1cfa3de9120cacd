"""Given strategies in a game with secrets: both players', or one's against its best reply.

Either way no secret is left to solve for, so the ordinary solvers find the values: of a Markov
chain over histories, or of a Markov decision process over the free player's views.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from symgame.checking.secrets.histories import exactly
from symgame.checking.secrets.replies import Roles, RootClaim
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.tested_symbols import refuse_symbol_tests
from symgame.methods.answers import Question, Survey
from symgame.methods.deciding import as_posed_in
from symgame.methods.secrets.answers import SecretAnswers
from symgame.methods.secrets.lookups import InformationSet
from symgame.methods.secrets.proving import check_claims
from symgame.methods.secrets.trembles import Reply, reply
from symgame.methods.total.dispatch import solve_sparse
from symgame.methods.total.parts import SolvedParts
from symgame.models.model import Model, Node, sign_of
from symgame.models.played import Played, ask_exactly
from symgame.models.purity import Guard, StrategyAudit, fickle
from symgame.models.secrets.histories import Histories
from symgame.models.secrets.replies import Replies
from symgame.models.secrets.subgames import Mix, Subgame, Subgames, as_element
from symgame.numbers.reading import as_number, to_mpq
from symgame.rules.positions import AffineMap
from symgame.rules.strategies import Decision, Strategy, check_strategy
from symgame.runtime.options import Options


def solve_given(question: Question, survey: Survey) -> GivenAnswers:
    """Return the value of given play, or the best reply to an opponent."""
    first, second = question.strategies
    assert second is not None
    return GivenAnswers(question.model, (first, second), question.options)


class GivenAnswers(SecretAnswers):
    """`strategies` are player 0's, or `None` for a best reply, and player 1's."""

    method = "given secrets"

    def __init__(
        self, model: Model, strategies: tuple[Strategy | None, Strategy], options: Options
    ) -> None:
        self.strategies, self.subgames = strategies, Subgames(model, options)
        self._histories = Histories(self.subgames)
        self._guard, self._audit = Guard(strategies, fickle), StrategyAudit()
        played: Model
        if strategies[0] is None:
            check_strategy(strategies[1])
            played = Replies(self.subgames, [(model.start, 0)], self._opposing)
        else:
            played = Played.of(self._histories, *strategies)
        game = explore_sparse(played, options)
        self._audit.review()
        self._guard.seal()
        played.seal()
        refuse_symbol_tests(game, rules=(model, self.subgames.nodes_run()))
        result = solve_sparse(game)
        self._parts = SolvedParts(played, options, result)
        super().__init__(result.game, self.subgames)

    def _node(self, root: Node, seat: int = 1) -> Node:
        if self.strategies[0] is None:
            return root, int(seat < 0), 0
        return self._histories.begin(root), seat

    def _roots(self) -> Iterator[tuple[Node, int]]:
        if self.strategies[0] is None:
            roots = ((root, -1 if side else 1) for root, side, _ in self.game.nodes)
        else:
            roots = (
                (self.subgames.root(history.views[0]), -seat if history.vertex & 1 else seat)
                for history, seat in self.game.nodes
            )
        return iter(dict.fromkeys(roots))

    def _range(self, root: Node, seat: int) -> tuple[Any, Any]:
        result, node = self._parts.find(self._node(root, seat))
        if self.subgames.model.exact:
            return (as_element(as_number(result.lookup(node))),) * 2
        value, error = as_element(result.value(node)), to_mpq(result.error(node))
        return value - error, value + error

    def _lookup(self, root: Node, affine: AffineMap) -> Any:
        return self._parts.lookup(self._node(root, sign_of(affine[1])), affine)

    def bounds(self) -> tuple[Any, Any]:
        if not isinstance(self.value, float) or math.isinf(self.value):
            return self.value, self.value
        # The margin lets the checker's own floats confirm them.
        error = self._parts.find(self.game.nodes[0])[0].error(0)
        error += min(error, 1e-10) + 1e-13 * max(1, abs(self.value))
        return self.value - error, self.value + error

    def _ask(self, subgame: Subgame, side: int, number: int, player: int) -> Mix:
        infoset, strategy = subgame.sets[side][number], self.strategies[player]
        assert strategy is not None
        decision = self.subgames.decision(infoset.view, player)
        model = self.subgames.model
        guarded = functools.partial(self._guard.run, strategy)
        ask = functools.partial(
            ask_exactly, guarded, decision, model.settings(subgame.root), model.exact
        )
        chances = self._audit.ask(ask)
        return [as_element(chances.get(i, 0)) for i in range(len(infoset.options))]

    def _opposing(self, subgame: Subgame, side: int, number: int) -> Mix:
        return self._ask(subgame, side, number, 1)

    def _found(self, root: Node, side: int, number: int) -> Mix | None:
        """Return the best reply at an information set, if the opponent lets play come there."""
        self._parts.find((root, side, 0))
        if (known := self._parts.known((root, side, ~number))) is None:
            return None
        result, node = known
        policy = result.policy(node)
        return [to_mpq(policy.get(i, 0)) for i in range(len(result.game.spec_of(node).labels))]

    def mix_at(self, choice: InformationSet, seat: int) -> Mix:
        root, side, number = choice[:3]
        if self.strategies[player := side ^ (seat < 0)] is not None:
            return self._ask(self.subgames.subgame(root), side, number, player)
        return self._found(root, side, number) or self._replies(root, seat)[1][side].mixes[number]

    def _reply(self, subgame: Subgame, payoffs: list[Any], seat: int) -> Sequence[Reply]:
        mixes: list[Any] = [
            self.strategies[player]
            and [self._ask(subgame, side, i, player) for i in range(len(subgame.sets[side]))]
            for side, player in enumerate((0, 1) if seat > 0 else (1, 0))
        ]
        if None in mixes:
            side = mixes.index(None)
            best = reply(subgame, payoffs, side, mixes[1 - side]).mixes
            mixes[side] = [self._found(subgame.root, side, i) or x for i, x in enumerate(best)]
        return [reply(subgame, payoffs, side, mixes[1 - side], mixes[side]) for side in (0, 1)]

    def answer(self, decision: Decision) -> Any:
        first, second = self.strategies
        given = first if first is second else self.strategies[decision.player]
        if given is not None:
            return given(as_posed_in(self.start, decision))
        choice = self.posed(decision)
        return self._played(choice, -1 if choice.side else 1)

    def graph(self) -> SparseGame:
        return explore_sparse(
            self.model, self.options
        )  # what is played depends on more than a node

    def verify(self, sample: int | None) -> None:
        self.model.forget()
        bounds = [x if isinstance(x, float) else as_number(x) for x in self.bounds()]
        cases: list[Roles] = [(0, 1)]
        if self.strategies[0] is None:  # in floats, a reply may play a move that is nearly best
            cases = [(None, 1), (0, 1)] if self.model.exact else [(None, 1)]
        claims = [RootClaim(self.model.start, roles, *map(exactly, bounds)) for roles in cases]
        check_claims(self.model, claims, self.answer, self.game.options)
