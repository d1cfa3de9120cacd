"""Players with secrets, by the solvers for MAX and MIN.

With a constant sum, the game is that of half the difference of the two payoffs. With given
strategies, each player's payoff is a game of its own.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

from symgame.checking.secrets.histories import exactly
from symgame.checking.secrets.replies import RootClaim
from symgame.errors import SeveralEquilibriaError, SymgameError
from symgame.exploring.constant_sums import constant_sums
from symgame.exploring.explorer import explore_sparse
from symgame.methods.answers import FREE, Answers, Choice, Question, Strategies, Survey
from symgame.methods.nash.answers import NashAnswers, player_bounds
from symgame.methods.secrets.answers import SecretAnswers, pair_table
from symgame.methods.secrets.equilibrium import solve_equilibrium
from symgame.methods.secrets.given import GivenAnswers
from symgame.methods.secrets.lookups import InformationSet
from symgame.methods.secrets.proving import check_claims
from symgame.models.model import Node, SeatedNode, sign_of
from symgame.models.secrets.scores import Scored, opposed
from symgame.numbers.reading import as_number, show, to_float, to_mpq, to_sympy
from symgame.rules.payoffs import rotated, share, split_factor
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.strategies import Decision
from symgame.tables.table import Table

# Each player's own payoff, as player 0 wants it high and player 1 low.
_WEIGHTS = (1, 0), (0, -1)


def solve_scored(question: Question, survey: Survey) -> ScoredAnswers | Survey:
    """Return given play, or best play; unless the aims turn out not to be opposite."""
    if question.strategies != FREE:
        return given_play(question)
    model, options, sums = question.model, question.options, None
    assert survey.graph is not None
    if model.players == 2 and (sums := constant_sums(survey.graph)) is None:
        return replace(survey, has_own_aims=True)
    graph = explore_sparse(opposed(model), options)
    return ScoredAnswers(question, [solve_equilibrium(question, Survey(graph))], sums)


def given_play(question: Question) -> ScoredAnswers:
    """Return what given strategies pay, or an opponent and player 0's best reply."""
    model, options, (first, second) = question.model, question.options, question.strategies
    assert second is not None
    models = [Scored(model, *weights) for weights in _WEIGHTS[: model.players]]
    parts = [GivenAnswers(models[0], (first, second), options)]
    played = first or partial(_reply, parts[0], question.ties), second
    parts += [GivenAnswers(scored, played, options) for scored in models[1:]]
    found = ScoredAnswers(question, parts)
    if first is None and question.ties is None and len(parts) == 2:
        found.refuse_ties()
    return found


def _reply(best: GivenAnswers, ties: str | None, decision: Decision) -> Any:
    """Be player 0's best reply, which is MIN's in a call whose players are swapped."""
    found = best.posed(decision)
    root, seat = (cast(SeatedNode, found.root)[0], bool(found.side)), -1 if found.side else 1
    mix = best._played(found._replace(root=root), seat)
    return list(mix)[-(ties == "last")] if ties in ("first", "last") else mix


class ScoredAnswers(NashAnswers):
    """`parts` are each player's payoff, or with `sums` the `opposed` game. They share keys."""

    method = "players with secrets"

    def __init__(
        self,
        question: Question,
        parts: Sequence[SecretAnswers],
        sums: dict[Node, Any] | None = None,
    ) -> None:
        super().__init__(question.model, question.options)
        self.strategies: Strategies = question.strategies
        self.parts, self._sums = parts, sums
        self.value = self._value(parts[0].model.start, 1, IDENTITY)

    def _sum(self, node: Node) -> Any:
        assert self._sums is not None
        if node not in self._sums:
            found = constant_sums(explore_sparse(self.model, self.options, node))
            if found is None:
                raise SymgameError(
                    f"From {self.model.describe(node)} on, the payoffs have no constant sum.",
                    "Solve that position as a game of its own.",
                )
            self._sums.update(found)
        return self._sums[node]

    def _payoffs(
        self, scores: Sequence[Any], root: SeatedNode, affine: AffineMap = IDENTITY
    ) -> Any:
        """Return what an expression pays each player, from what each part makes of its root."""
        number: Callable[[Any], Any] = to_sympy if self.model.exact else to_float
        if self._sums is not None:
            half = number(self._sum(root[0]) / 2)
            amounts = half + scores[0], half - scores[0]
        elif len(scores) == 2:
            amounts = scores[root[1]], 0 - scores[not root[1]]
        else:
            amounts = tuple(scores)
        scale, steps = split_factor(affine[1])
        pairs = enumerate(rotated(amounts, steps))
        return tuple(number(share(affine[0], p)) + number(scale) * x for p, x in pairs)

    def _value(self, root: SeatedNode, seat: int, affine: AffineMap) -> Any:
        if self._sums is not None:
            self._sum(root[0])  # which may refuse
        scores = [seat * part.position_value(Choice(root, (0, seat))) for part in self.parts]
        return self._payoffs(scores, root, affine)

    def size(self) -> tuple[int, str]:
        return self.parts[0].size()

    def bounds(self) -> tuple[Any, Any]:
        if self.model.exact or not all(map(math.isfinite, self.value)):
            return self.value, self.value
        (low, high), *others = (map(to_mpq, part.bounds()) for part in self.parts)
        if self._sums is not None:
            half = self._sum(self.model.start) / 2
            return player_bounds([(half + low, half + high), (half - high, half - low)])
        return player_bounds([(low, high), *((-b, -a) for a, b in others)])

    def lookup(self, position: Any) -> Any:
        (_, factor), root = self.parts[0].finder.position(position, {})
        return self._value(cast(SeatedNode, root), sign_of(factor), self.model.locate(position)[0])

    def choice(
        self, position: Any, seen: Sequence[Any], player: object, context: dict[str, Any]
    ) -> Choice:
        key = self.parts[0].choice(position, seen, player, context).key
        return Choice(key, self.model.locate(position, **context)[0])

    def own_game(self, player: int | None) -> tuple[Answers, int | None]:
        return self.parts[0], player

    def choices(self) -> Iterator[tuple[Choice, Decision]]:
        return self.parts[0].choices()

    def settings(self, choice: Choice) -> Mapping[str, Any]:
        return self.parts[0].settings(choice)

    def worth(self, choice: Choice) -> Any:
        return self._payoffs([part.worth(choice) for part in self.parts], choice.key[0].root)

    def worths(self, choice: Choice) -> dict[Any, Any]:
        found, root = [x.worths(Choice(choice.key)) for x in self.parts], choice.key[0].root
        return {m: self._payoffs([x[m] for x in found], root, choice.affine) for m in found[0]}

    def payoffs(self, position: Any, seen: Sequence[Any], context: dict[str, Any]) -> Table:
        """Return both players' values for each pair of moves at a `together`."""
        outer = self.model.locate(position, **context)[0]
        (choices, *_), tables = zip(
            *(x.pairs(position, seen, context) for x in self.parts), strict=True
        )
        rows = [
            [self._payoffs(x, choices[0].root, outer) for x in zip(*row, strict=True)]
            for row in zip(*tables, strict=True)
        ]
        return pair_table("0 \\ 1", choices, rows)

    def best(self, choice: Choice) -> tuple[Any, ...]:
        found, seat = choice.key
        player: int = found.side ^ (seat < 0)
        return self.parts[-player].best(choice)  # the last part is player 1's, if they have one

    def mix(self, choice: Choice) -> dict[Any, Any]:
        return self.parts[-1].mix(choice)

    def answer(self, decision: Decision) -> Any:
        return self.parts[-1].answer(decision)

    def posed(self, decision: Decision) -> InformationSet:
        """Return the choice that a strategy is asked about."""
        return self.parts[0].posed(decision)

    def refuse_ties(self) -> None:
        """Refuse a best reply whose tied moves pay the opponent differently."""
        best, other = self.parts
        for root, side, number in best.game.nodes:
            if number is not None and number < 0:
                found = [x for x in best.finder.choices(root) if x.side == side][~number]
                choice = Choice((found, -1 if side else 1))
                worths = other.worths(choice)
                first, *others = (worths[move] for move in best.best(choice))
                slack = 0 if self.model.exact else 1e-9 * max(1, abs(first))
                if any(abs(worth - first) > slack for worth in others):
                    where = Decision(self.model.state(root[0]), found.seen, (), 0)
                    tied = {move: self.worths(choice)[move] for move in best.best(choice)}
                    raise SeveralEquilibriaError(
                        f"Player 0's best reply has a tie at {where} that matters to player 1: "
                        f"{show(tied)}.",
                        "Say what an indifferent player does: ties='first', 'last' or 'split'.",
                    )

    def verify(self, sample: int | None) -> None:
        for part in self.parts:
            part.verify(sample)
        if self.strategies != FREE:
            return
        # Each player's best reply, for their own payoff, takes the constant sum on no trust.
        for player, ends in enumerate(zip(*self.bounds(), strict=True)):
            model = Scored(self.model, *_WEIGHTS[player])
            low, high = (exactly(x if isinstance(x, float) else as_number(x)) for x in ends)
            roles, low, high = ((0, None), -high, -low) if player else ((None, 1), low, high)
            claims = [RootClaim(model.start, x, low, high) for x in (roles, (0, 1))]
            check_claims(model, claims, self.answer, self.options)
