"""One play of a solved game, which waits for a person's moves and can take them back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import sympy

from symgame.analysis.cards import MoveValues, Sheet, move_values
from symgame.analysis.explaining import Explanation, explain
from symgame.analysis.randomness import read_rng
from symgame.analysis.walking import Place, SecretWalk, Step, as_told, final_total
from symgame.errors import RulesError, SymbolicError, SymgameError
from symgame.methods.answers import FREE, Choice
from symgame.methods.average.answers import AverageAnswers
from symgame.methods.plan import METHODS
from symgame.models.model import changes_seats
from symgame.models.played import player_at, read_player
from symgame.numbers.reading import show, to_sympy
from symgame.rules.payoffs import rotation, split_factor
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.refusals import HasSecrets
from symgame.rules.specs import END, PLAYERS, TURN_BASED, NodeSpec, require_kind
from symgame.rules.strategies import Decision
from symgame.solution import Solution, analysis

T = TypeVar("T")

MAX_STEPS = 2_000  # between two turns
_SEAT_CHANGES = {IDENTITY, (1, -1), (0, -1)}


class Event(NamedTuple):
    """A roll, a move or a `reveal`. Only a move of the person at play has a `cost`."""

    by: int | str  # a player, "chance", "reveal", or "seats" when they change
    outcome: Any
    cost: Any = None
    best: Sequence[Any] = ()
    is_secret: bool = False


class Advice(NamedTuple):
    """What a chooser may know of the moves."""

    values: MoveValues
    mix: Mapping[Any, Any] | None = None  # where it is unsafe to play just any best move
    biases: Mapping[Any, Any] | None = None  # where the values are gains


@dataclass(frozen=True)
class Turn:
    """Where play waits or has ended. Its `place` may hold a secret."""

    place: Place
    affines: frozenset[AffineMap] = frozenset()
    lost: Any = sympy.S.Zero  # the costs so far, each times its stake
    events: tuple[Event, ...] = ()  # since the turn before
    options: tuple[Any, ...] = ()  # moves, or outcomes; none once play has ended or was stopped
    decision: Decision | None = None
    advice: Advice | None = None
    end: NodeSpec | None = None


@analysis
def _guarded(solution: Solution, read: Callable[[], T]) -> T:
    return read()


class Match:
    """A person is `player`, against the solution's strategy; with `None`, both and chance too.

    `task` names the caller in errors.
    """

    def __init__(self, solution: Solution, task: str, rng: Any = None) -> None:
        if not isinstance(solution, Solution):
            raise RulesError(f"{task} takes a solution, not {show(solution)}.", "Use solve(game).")
        METHODS[solution._answers.method].require("browse", task)
        self._solution, self._task, self._draw = solution, task, read_rng(rng)
        self._walk = solution._walk
        self._walk.require(task)
        self.has_secrets = isinstance(self._walk, SecretWalk)
        self.players = self._walk.model.players
        self.has_symbols = self._walk.game.is_symbolic
        self.player: int | None = None
        self.turns: list[Turn] = []

    def usual_player(self) -> int:
        """Return 0, or 1 if only player 1 has a choice near the start."""
        choices = (x for x in self._walk.opening[0] if x[0].is_decision)
        return min((player_at(spec.owner, seat) for spec, seat in choices), default=0)

    def start(self, player: int | None) -> None:
        """Begin a new play."""
        if player is not None and self.has_symbols:
            raise SymbolicError(
                f"{self._task} cannot play a game that has symbols in it.",
                "Put numbers in for the symbols.",
            )
        player = None if player is None else read_player(player, self.players)
        self.turns = [self._go_on(Turn(self._walk.start), player)]
        self.player = player

    @property
    def turn(self) -> Turn:
        """The latest turn."""
        return self.turns[-1]

    def play(self, index: int | None = None) -> None:
        """Take one of the turn's options; with `None`, leave it to the strategy or to chance."""
        turn, walk = self.turn, self._walk
        with walk.answers.lock:
            spec = self._spec(turn.place)
            index = walk.draw(turn.place, spec, self._draw) if index is None else index
            step = walk.step(turn.place, spec, index)
        after = replace(turn, events=(), options=(), decision=None, advice=None)
        if turn.decision is not None and turn.advice is not None:
            move, values = turn.options[index], turn.advice.values
            cost = self.cost(turn, move)
            lost = turn.lost + abs(to_sympy(split_factor(turn.place.stake)[0])) * (cost or 0)
            event = Event(turn.decision.player, move, cost, values._best)
            after = replace(after, events=(event,), lost=lost)
        self.turns.append(self._go_on(self._after(after, step, self.player), self.player))

    def back(self) -> bool:
        """Return to the turn before, and tell whether there was one."""
        return len(self.turns) > 1 and bool(self.turns.pop())

    def cost(self, turn: Turn, move: Any) -> Any:
        """Return how much worse than the best a move is; `None` if values are formulas."""
        assert turn.advice is not None
        values, _, biases = turn.advice
        if self.has_symbols:
            return None
        if move in values._best:
            return 0
        most, got = values[values._best[0]], values[move]
        if self.players and turn.decision:
            most, got = most[turn.decision.player], got[turn.decision.player]
        lost = abs(most - got)
        if biases is None:
            return lost
        # A loss in each of endlessly many steps is more than any bias.
        return sympy.oo if lost else abs(biases[values._best[0]] - biases[move])

    def reasons(self) -> Explanation | None:
        """Return what `explain` gives at this turn, or `None` in a game with secrets."""
        walk, place = self._walk, self.turn.place
        if self.has_secrets:
            return None
        return _guarded(self._solution, lambda: explain(walk.answers, self._choice(place)))

    def where(self) -> tuple[Any, tuple[Any, ...]]:
        """Return the position of a turn that waits, and what has been seen since."""
        turn, model = self.turn, self._walk.model
        if turn.decision is not None:
            return turn.decision.state, turn.decision.seen
        assert not self.has_secrets
        return model.state(turn.place.node), model.seen(turn.place.node)

    def _total(self) -> Any:
        place, end = self.turn.place, self.turn.end
        return as_told(place.total if end is None else final_total(place, end))

    def score(self) -> Any:
        """Return the payoff so far, or `None` if it may not be known or is only a seat change."""
        if self.turn.end is None and (self.has_secrets or self.turn.affines <= _SEAT_CHANGES):
            return None
        total = self._total()
        if self.players:
            shown = total if self._walk.model.exact else tuple(map(float, total))
            return shown if self.turn.end is not None or any(total) else None
        return total if self._walk.model.exact or total.is_Integer else float(total)

    def lead(self) -> int | None:
        """Return 1 if player 0 has won, -1 if player 1 has, 0 in a draw, and else `None`."""
        assert self.turn.end is not None
        total, level = self._total(), self._walk.level(self.turn.end, self.turn.affines)
        return None if level is None or total.free_symbols else int(sympy.sign(total - level))

    def _go_on(self, turn: Turn, player: int | None) -> Turn:
        """Play until a person has something to pick."""
        try:
            with self._walk.answers.lock:
                return self._next_turn(turn, player)
        except HasSecrets:
            raise HasSecrets(
                f"{self._task} cannot take secrets that the given strategies never meet.",
                "Give it solve(game), or solve(game, opponent=strategy).",
            ) from None

    def _next_turn(self, turn: Turn, player: int | None) -> Turn:
        walk = self._walk
        for _ in range(MAX_STEPS):
            place, spec = turn.place, self._spec(turn.place)
            if spec.kind == END:
                return replace(turn, end=spec)
            if spec.is_decision and player in (None, player_at(spec.owner, place.seat)):
                advice = _guarded(self._solution, partial(self._advice, place))
                decision = walk.decision(place, spec)
                return replace(turn, options=spec.labels, decision=decision, advice=advice)
            if player is None and len(spec.chances) > 1:
                return replace(turn, options=spec.labels)
            step = walk.step(place, spec, walk.draw(place, spec, self._draw))
            turn = self._after(turn, step, player)
        return turn

    def _spec(self, place: Place) -> NodeSpec:
        walk = self._walk
        spec = _guarded(self._solution, partial(walk.spec, place))
        require_kind(spec, self._task, TURN_BASED | {PLAYERS})
        is_given = spec.is_decision and not self.has_secrets and walk.answers.strategies != FREE
        if is_given and walk.find(place)[0].game.evidence is not None:
            raise SymgameError(
                "A game with assume cannot be played against given strategies: a move of yours "
                "would change the chance of what is assumed.",
                "play() shows a sample play, and explain gives the reasons.",
            )
        return spec

    def _choice(self, place: Place) -> Choice:
        """With `players=`, a person sees the values as the players are numbered at the start."""
        choice, seat = self._walk.choice(place), place.seat
        if self.players and self.has_secrets:  # values are numbered as where the subgame began
            seat = rotation(self.players, int(choice.key[1] < 0))
        return choice._replace(affine=(0, seat)) if self.players else choice

    def _advice(self, place: Place) -> Advice:
        answers, choice = self._walk.answers, self._choice(place)
        if self.has_secrets:
            values = MoveValues(answers.worths(choice), answers.best(choice))
            return Advice(values, Sheet(answers).mix(choice).chances)
        self._walk.find(place)  # so that the best moves are known, off a given strategy's path too
        biases = answers.biases(choice) if isinstance(answers, AverageAnswers) else None
        return Advice(move_values(answers, choice), biases=biases)

    def _after(self, turn: Turn, step: Step, viewer: int | None) -> Turn:
        """Follow an edge. The person's own moves are left out: `play` adds them, with costs."""
        by, seen, events = step.by, step.seen_by(viewer or 0), list(turn.events)
        if step.own_moves and viewer is not None:
            events += [Event(1 - viewer, step.own_moves[1 - viewer])] * (not step.unseen_by)
        elif by is not None and seen is not None and (type(by) is str or viewer not in (None, by)):
            events.append(Event(by, seen, is_secret=bool(step.unseen_by)))
        if changes_seats(step.affine[1]) and not self.has_secrets:
            events.append(Event("seats", None))
        place, affines = step.after(turn.place), turn.affines | {step.affine}
        return replace(turn, place=place, affines=affines, events=tuple(events))
