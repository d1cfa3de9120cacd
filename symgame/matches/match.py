"""One play of a solved game, which waits for a person's moves and can take them back."""

from __future__ import annotations

from bisect import bisect
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy

from symgame.analysis.explaining import Explanation
from symgame.analysis.randomness import read_rng, thresholds
from symgame.analysis.sample_play import level_payoff
from symgame.errors import RulesError, SymbolicError, SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.matches.referees import Advice, Event, OpenReferee, Referee, SecretReferee
from symgame.methods.plan import METHODS
from symgame.methods.secrets.answers import SecretAnswers
from symgame.models.model import Node, sign_of
from symgame.models.played import ask, player_at, read_player
from symgame.numbers.reading import is_infinite, show, to_sympy
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHOICE, END, HasSecrets, NodeSpec
from symgame.rules.strategies import Decision
from symgame.solution import Solution

MAX_STEPS = 2_000  # between two turns
_SEARCHED = 2_000  # nodes
_SEAT_CHANGES = {IDENTITY, (1, -1), (0, -1)}


@dataclass(frozen=True)
class Turn:
    """Where play waits or has ended. `node` may hold a secret, and so may `total` until the end."""

    node: Node
    seat: int = 1
    total: Any = sympy.S.Zero
    stake: Any = sympy.S.One  # the product of the factors so far
    affines: frozenset[AffineMap] = frozenset()
    lost: Any = sympy.S.Zero  # the costs so far, each times its stake
    events: tuple[Event, ...] = ()  # since the turn before
    options: tuple[Any, ...] = ()  # moves, or outcomes; none once play has ended or was stopped
    decision: Decision | None = None
    advice: Advice | None = None
    is_over: bool = False


class Match:
    """A person is `player`, against the solution's strategy; with `None`, both and chance too.

    `task` names the caller in errors.
    """

    def __init__(self, solution: Solution, task: str, rng: Any = None) -> None:
        if not isinstance(solution, Solution):
            raise RulesError(f"{task} takes a solution, not {show(solution)}.", "Use solve(game).")
        answers = solution._answers
        METHODS[answers.method].require("browse", task)
        self._solution, self._task, self._draw = solution, task, read_rng(rng)
        self._referee: Referee
        if isinstance(answers, SecretAnswers):
            self._referee, self._game = SecretReferee(answers), answers.game
        else:
            self._referee, self._game = OpenReferee(solution), solution._by_nodes.main.game
        self.has_secrets = isinstance(answers, SecretAnswers)
        self.has_symbols = self._game.is_symbolic
        for spec in self._game.specs if isinstance(self._game, SparseGame) else ():
            self._refuse_sum(spec)
        self.player: int | None = None
        self.turns: list[Turn] = []

    def _refuse_sum(self, spec: NodeSpec) -> None:
        if spec.is_sum:
            raise SymgameError(
                f"{self._task} cannot take rules that add several calls: play has no one way on.",
                "explain(position) gives the terms of a sum, and diagram draws them.",
            )

    @cached_property
    def _opening(self) -> tuple[set[tuple[NodeSpec, int]], set[AffineMap]]:
        """The specs, with their seats, and the affine maps that are near the start."""
        model, specs, affines = self._referee.model, set(), set()
        pending = [(model.start, 1)]
        met = set(pending)
        for node, seat in pending:
            specs.add((spec := model.spec(node), seat))
            if spec.labels and len(met) < _SEARCHED:
                for affine, target in zip(*model.expand(node, spec), strict=True):
                    affines.add(affine)
                    if (after := (target, seat * sign_of(affine[1]))) not in met:
                        met.add(after)
                        pending.append(after)
        return specs, affines

    def usual_player(self) -> int:
        """Return 0, or 1 if only player 1 has a choice near the start."""
        choices = (x for x in self._opening[0] if x[0].is_decision)
        return min((player_at(spec.owner, seat) for spec, seat in choices), default=0)

    def start(self, player: int | None) -> None:
        """Begin a new play."""
        if player is not None and self.has_symbols:
            raise SymbolicError(
                f"{self._task} cannot play a game that has symbols in it.",
                "Put numbers in for the symbols.",
            )
        player = None if player is None else read_player(player)
        self.turns = [self._go_on(Turn(self._referee.model.start), player)]
        self.player = player

    @property
    def turn(self) -> Turn:
        """The latest turn."""
        return self.turns[-1]

    def play(self, index: int | None = None) -> None:
        """Take one of the turn's options; with `None`, leave it to the strategy or to chance."""
        turn = self.turn
        spec = self._referee.spec(turn.node, turn.seat)
        index = self._drawn(turn, spec) if index is None else index
        after = replace(turn, events=(), options=(), decision=None, advice=None)
        if turn.decision is not None and turn.advice is not None:
            move, values = turn.options[index], turn.advice.values
            cost = self.cost(turn, move)
            event = Event(turn.decision.player, move, cost, values._best)
            after = replace(after, events=(event,), lost=turn.lost + abs(turn.stake) * (cost or 0))
        self.turns.append(self._go_on(self._step(after, index, self.player), self.player))

    def back(self) -> bool:
        """Return to the turn before, and tell whether there was one."""
        return len(self.turns) > 1 and bool(self.turns.pop())

    def cost(self, turn: Turn, move: Any) -> Any:
        """Return how much worse than the best a move is; `None` if values are formulas."""
        assert turn.advice is not None
        values = turn.advice.values
        if self.has_symbols:
            return None
        return 0 if move in values._best else abs(values[values._best[0]] - values[move])

    def reasons(self) -> Explanation | None:
        """Return what `explain` gives at this turn, or `None` in a game with secrets."""
        return self._referee.reasons(self.turn.node, self.turn.seat)

    def place(self) -> tuple[Any, tuple[Any, ...]]:
        """Return the position of a turn that waits, and what has been seen since."""
        turn, model = self.turn, self._referee.model
        if turn.decision is not None:
            return turn.decision.state, turn.decision.seen
        assert not self.has_secrets
        return model.state(turn.node), model.seen(turn.node)

    def score(self) -> Any:
        """Return the payoff so far, or `None` if it may not be known or is only a seat change."""
        turn = self.turn
        if not turn.is_over and (self.has_secrets or turn.affines <= _SEAT_CHANGES):
            return None
        if self.has_symbols:
            return sympy.expand(turn.total)
        return (
            turn.total if self._referee.model.exact or turn.total.is_Integer else float(turn.total)
        )

    def lead(self) -> int | None:
        """Return 1 if player 0 has won, -1 if player 1 has, 0 in a draw, and else `None`."""
        turn, game = self.turn, self._game
        if isinstance(game, SparseGame) and self._solution._answers.method != "given secrets":
            specs, affines = list(game.specs), set(game.affines)
        else:  # the rules' edges are not listed, so the first few speak for them
            specs, affines = [spec for spec, _ in self._opening[0]], self._opening[1]
        end = self._referee.spec(turn.node, turn.seat)
        level = level_payoff([*specs, end], affines | turn.affines)
        if level is None or turn.total.free_symbols:
            return None
        return int(sympy.sign(turn.total - level))

    def _go_on(self, turn: Turn, player: int | None) -> Turn:
        """Play until a person has something to pick."""
        try:
            return self._next_turn(turn, player)
        except HasSecrets:
            raise HasSecrets(
                f"{self._task} cannot take secrets that the given strategies never meet.",
                "Give it solve(game), or solve(game, opponent=strategy).",
            ) from None

    def _next_turn(self, turn: Turn, player: int | None) -> Turn:
        for _ in range(MAX_STEPS):
            spec = self._referee.spec(turn.node, turn.seat)
            self._refuse_sum(spec)
            if spec.kind == END:
                payoff = to_sympy(spec.payoff)
                total = turn.total + turn.stake * payoff
                total = turn.seat * payoff if is_infinite(spec.payoff) else total
                return replace(turn, total=total, is_over=True)
            if spec.kind == CHOICE and player in (None, player_at(spec.owner, turn.seat)):
                decision = self._decision(turn, spec)
                advice = self._referee.advice(turn.node, turn.seat, decision)
                return replace(turn, options=spec.labels, decision=decision, advice=advice)
            if player is None and len(spec.labels) > 1:
                return replace(turn, options=spec.labels)
            turn = self._step(turn, self._drawn(turn, spec), player)
        return turn

    def _decision(self, turn: Turn, spec: NodeSpec) -> Decision:
        return self._referee.model.decision(turn.node, spec, player_at(spec.owner, turn.seat))

    def _drawn(self, turn: Turn, spec: NodeSpec) -> int:
        chances = dict(enumerate(spec.chances))
        if spec.kind == CHOICE:
            settings = self._referee.model.settings(turn.node)
            chances = ask(self._solution.strategy, self._decision(turn, spec), settings)
        return list(chances)[bisect(thresholds(list(chances.values())), self._draw())]

    def _step(self, turn: Turn, index: int, viewer: int | None) -> Turn:
        """Follow an edge. The person's own moves are left out: `play` adds them, with costs."""
        affine, node, events = self._referee.step(turn.node, turn.seat, index, viewer)
        told = (x for x in events if isinstance(x.by, str) or viewer not in (None, x.by))
        reward, factor = map(to_sympy, affine)
        return replace(
            turn,
            node=node,
            seat=turn.seat * sign_of(affine[1]),
            total=turn.total + turn.stake * reward,
            stake=turn.stake * factor,
            affines=turn.affines | {affine},
            events=(*turn.events, *told),
        )
