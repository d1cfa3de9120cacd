"""The answers of a game with `players=`: each value is a tuple, numbered as at its position."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import sympy

from symgame.errors import SymgameError
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.answers import FREE, Answers, Choice, Question, Survey
from symgame.methods.deciding import node_of
from symgame.methods.players.equilibrium import Equilibrium
from symgame.methods.players.search import find_equilibrium
from symgame.methods.result import Result
from symgame.methods.total.answers import NodeAnswers, bounds_at
from symgame.methods.total.dispatch import solve_sparse
from symgame.methods.total.parts import SolvedParts, as_payoff
from symgame.models.model import Node
from symgame.models.one_player import OnePlayer
from symgame.numbers.reading import Number
from symgame.rules.payoffs import Payoffs, Rotation, read_seat, rotation
from symgame.rules.positions import IDENTITY
from symgame.rules.specs import END, PLAYER, NodeSpec
from symgame.rules.strategies import Decision


def solve_players(question: Question, survey: Survey) -> PlayerAnswers | Survey:
    """Return an equilibrium; if need be, one in which moves depend on who is on turn."""
    game, rules = survey.graph, (question.ties, question.tolerance)
    assert game is not None
    found = find_equilibrium(game, *rules, may_seat=True)
    return Survey(has_seats=True) if found is None else PlayerAnswers(found, *rules)


def equilibrium_of(result: Result) -> Equilibrium:
    """Return what lies behind a result whose values are tuples."""
    assert isinstance(result.arithmetic, Equilibrium)
    return result.arithmetic


class PlayerParts(SolvedParts):
    """Each new part is an equilibrium, given the play of the older ones."""

    ties: str | None
    tolerance: Number | None

    def solve(self, game: SparseGame, slack: dict[int, Any]) -> Result:
        found = find_equilibrium(game, self.ties, self.tolerance, slack)
        assert found is not None
        return found.result

    def as_end(self, result: Result, index: int) -> tuple[NodeSpec, Any]:
        play = equilibrium_of(result)
        payoff = Payoffs(tuple(as_payoff(play.play, own) for own in play.shares(index)))
        spec = NodeSpec(END, payoff=payoff, endless=payoff.map(lambda _: 0))
        return spec, play.errors(index, IDENTITY)


class PlayerAnswers(NodeAnswers):
    """Where seats are told apart, `parts.unplayed` is `Seated`."""

    method = "players"

    def __init__(self, play: Equilibrium, ties: str | None, tolerance: Number | None) -> None:
        parts = PlayerParts(play.game.model, play.game.options, play.result)
        parts.ties, parts.tolerance = self.ties, self.tolerance = ties, tolerance
        super().__init__(play.result, parts)
        self.play, self.players = play, len(self.value)
        self._replies: dict[tuple[int, bool], NodeAnswers] = {}

    def bounds(self) -> tuple[Any, Any]:
        each = [bounds_at(self.play.play, own, x) for own, x in enumerate(self.value, 1)]
        low, high = zip(*each, strict=True)
        return low, high

    def remarks(self) -> list[str]:
        if self.strategies != FREE:
            return []
        remarks = [f"regret {self.regret():.3g}"] if self.play.name == "float" else []
        if self.players > 1 and self.play.has_choices_on_cycles:
            remarks.append("there may be other equilibria")
        return remarks

    def regret(self) -> Any:
        """Bound any player's gain from a best reply; against given strategies, at the start."""
        if self.strategies == FREE:
            return self.play.regret
        lows, gains = self.bounds()[0], []
        for player, low in enumerate(lows):
            high = self._solve_for(player, is_free=True).bounds()[1]
            gains.append(0 if high == low else high - low)
        if self.play.name == "float":
            return math.nextafter(max(gains), math.inf)
        return sympy.Max(*gains)

    def own_game(self, player: int | None) -> tuple[Answers, int | None]:
        """Return the game that a player has alone, as its player 0, with the others' play fixed."""
        number = self.judged(player)
        if self.strategies[min(number, 1)] is not None:
            raise SymgameError(
                "Play is measured against best play, and here a given strategy made the choices.",
                "Ask the result of solve(game); with opponent=, only player 0 can be judged.",
            )
        return self._solve_for(number, is_free=True), 0

    def payoff_of(self, player: object) -> NodeAnswers:
        return self._solve_for(read_seat(player, self.players), is_free=False)

    def _solve_for(self, player: int, is_free: bool) -> NodeAnswers:
        if (player, is_free) not in self._replies:
            own = None if is_free else self.answer
            model = OnePlayer(self.parts.rules, player, own, self.answer)
            game = explore_sparse(model, self.options)
            self._replies[player, is_free] = NodeAnswers(solve_sparse(game))
        return self._replies[player, is_free]

    def judged(self, player: object) -> int:
        """Return a player's number: by default 0, or that of the only one who chooses."""
        if player is not None:
            return read_seat(player, self.players)
        owners = {spec.owner - PLAYER for spec in self.graph().specs if spec.is_decision}
        return owners.pop() if len(owners) == 1 and not self._turns() else 0

    def faces(self, player: object, where: Any) -> Callable[[Decision], Any]:
        """Return a test for the decisions that a player can face, and that `where` accepts."""
        number = read_seat(player, self.players)
        is_shared = self._turns() and not self.parts.is_seated
        return lambda x: (is_shared or x.player == number) and (where is None or where(x))

    def _turns(self) -> bool:
        return any(isinstance(factor, Rotation) for _, factor in self.affines())

    def chooser(self, choice: Choice) -> int:
        """Return who makes a choice, as numbered at its position."""
        return self.parts.unplayed.spec(choice.key).owner - PLAYER

    def position_value(self, position: Choice) -> Any:
        return self.lookup(self.parts.model.state(position.key))

    def _ranges(self, node: Node, spec: NodeSpec) -> dict[Any, tuple[Any, Any]]:
        (spec, affines, targets), ranges = self.parts.edges(node), {}
        for move, affine, target in zip(spec.labels, affines, targets, strict=True):
            result, index = self.parts.find(target)
            worth = result.lookup(index, affine)[spec.owner - PLAYER]
            error = equilibrium_of(result).errors(index, affine)[spec.owner - PLAYER]
            ranges[move] = worth - error, worth + error
        return ranges

    def _find_free(self, decision: Decision) -> tuple[Result, int]:
        node = node_of(self.parts.rules, decision)
        if not self.parts.is_seated:
            return self.parts.find(node)
        steps = decision.player - (self.parts.rules.spec(node).owner - PLAYER)
        return self.parts.find((node, rotation(self.players, steps)))
