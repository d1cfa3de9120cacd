"""A walk through a solved game, one edge at a time: for `play`, `browse` and the command.

Each edge that is drawn takes one random number, even if it is the only one: seeded plays depend
on that.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import sympy

from symgame.analysis.randomness import read_rng, thresholds
from symgame.methods.answers import Answers, Choice
from symgame.methods.bounded.answers import BoundedAnswers
from symgame.methods.result import Result
from symgame.methods.secrets.answers import HiddenAnswers
from symgame.methods.total.answers import NodeAnswers
from symgame.models.model import Model, Node, Seat, sign_of
from symgame.models.played import ask, player_at
from symgame.models.secrets.histories import Histories
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import Number, is_infinite, is_symbolic, to_sympy
from symgame.rules.payoffs import for_each, read_payoffs
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import (
    CHOICE,
    END,
    HIGH,
    LOW,
    MIN,
    PLAYERS,
    REVEAL,
    WITH_SECRETS,
    NodeSpec,
    require_kind,
)
from symgame.rules.strategies import Decision
from symgame.tables.table import Table

_ONE_WAY_ON = WITH_SECRETS | {PLAYERS}
_SEARCHED = 2_000  # nodes near the start, which speak for a game whose graph is not listed


class Place(NamedTuple):
    """Where play stands. The start is worth `total + stake * value(node)`."""

    node: Any  # of the walk's own model
    seat: Seat = 1
    total: Number = 0
    stake: Number = 1


class Step(NamedTuple):
    """One edge. `unseen_by` holds the players who learn nothing of it."""

    by: int | str | None  # a player, "both", "chance", "reveal" or "rules"; `None` for half a pair
    outcome: Any
    affine: AffineMap
    to: Node
    unseen_by: Collection[int] = ()
    own_moves: tuple[Any, Any] | None = None  # of a `together`, by player

    def seen_by(self, player: int) -> Any:
        """Return what the edge adds to a player's `seen`, or `None`."""
        if player not in self.unseen_by:
            return self.outcome
        return self.own_moves and self.own_moves[player]

    def after(self, place: Place) -> Place:
        """Return where the edge leads."""
        (reward, factor), stake = self.affine, place.stake
        return Place(
            self.to, place.seat * sign_of(factor), place.total + stake * reward, stake * factor
        )


class Walk:
    """A game that is played face up. Its edges are read from the solved parts, where they can be.

    A place's node is one of `model`, which leaves the seats to the place.
    """

    def __init__(self, answers: NodeAnswers) -> None:
        self.answers: Any = answers
        self.model: Model = answers.parts.rules
        self.game = answers.cut_off() if isinstance(answers, BoundedAnswers) else answers.main.game
        # Whether `game` has all the rules' edges.
        self.lists_the_rules = answers.method not in ("table", "bounded")

    def require(self, task: str) -> None:
        """Refuse a game that has no one way on."""
        self.game.require_kinds(task, _ONE_WAY_ON)

    @property
    def start(self) -> Place:
        """Where play begins."""
        players = self.model.players
        return Place(self.model.start, total=read_payoffs(0, players) if players else 0)

    def choice(self, place: Place) -> Choice:
        """Return a place as the answers know it."""
        return Choice((place.node, place.seat) if self.answers.parts.is_seated else place.node)

    def find(self, place: Place) -> tuple[Result, int]:
        """Return where a place is solved."""
        return self.answers.parts.find(self.choice(place).key)  # type: ignore[no-any-return]

    def spec(self, place: Place) -> NodeSpec:
        """Return all that can happen at a place, whatever the strategy plays."""
        result, index = self.find(place)
        return (spec := result.game.spec_of(index)).offered or spec

    def decision(self, place: Place, spec: NodeSpec) -> Decision:
        """Return a choice as its chooser sees it."""
        return self.model.decision(place.node, spec, player_at(spec.owner, place.seat))

    def draw(self, place: Place, spec: NodeSpec, random: Callable[[], float]) -> int:
        """Return the index of an outcome, or of a move of the solution's strategy."""
        chances = self._mix(place, spec) if spec.kind == CHOICE else dict(enumerate(spec.chances))
        return list(chances)[bisect(thresholds(list(chances.values())), random())]

    def _mix(self, place: Place, spec: NodeSpec) -> Mapping[int, Number]:
        result, index = self.find(place)
        if (given := result.game.spec_of(index)).offered is None:
            return result.policy(index)
        return dict(zip(map(spec.labels.index, given.labels), given.chances, strict=True))

    def step(self, place: Place, spec: NodeSpec, index: int) -> Step:
        """Follow one of the edges that `spec` lists."""
        (result, node), label = self.find(place), spec.labels[index]
        game, played = result.game, result.game.spec_of(node).labels
        if label in played:
            affine, number = game.step(node, played.index(label))
            to = game.nodes[number][0] if self.answers.parts.is_seated else game.nodes[number]
        else:
            (affine,), (to,) = self.model.expand(place.node, spec, [index])
        if spec.kind == CHOICE:
            unseen_by = () if spec.is_decision else (0, 1)
            return Step(player_at(spec.owner, place.seat), label, affine, to, unseen_by)
        if spec.labels == ((),):
            return Step("rules", None, affine, to)
        return Step("chance", label, affine, to)

    @cached_property
    def opening(self) -> tuple[set[tuple[NodeSpec, Seat]], set[AffineMap]]:
        """The specs, with their seats, and the affine maps that are near the start."""
        model, specs, affines = self.model, set(), set()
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

    def level(self, end: NodeSpec, passed: Collection[AffineMap]) -> Any:
        """Return the payoff of a draw, if the game is one that a player wins, and else `None`.

        That is 1/2 in a game of two scored from 0 to 1, and 0 if a gain is the other's loss.
        """
        if self.model.players:
            return None
        if self.lists_the_rules:
            specs, affines = [*self.game.specs, end], set(self.game.affines)
        else:
            specs, affines = [*(spec for spec, _ in self.opening[0]), end], self.opening[1]
        maps = {*affines, *passed} - {IDENTITY}
        payoffs = {spec.payoff for spec in specs if spec.kind == END}
        if not maps and not {HIGH, LOW} <= {(spec.offered or spec).owner for spec in specs}:
            return None
        if maps <= {(1, -1)} and payoffs <= {0, Fraction(1, 2), 1}:
            return sympy.Rational(1, 2)
        return 0 if maps == {(0, -1)} or (not maps and payoffs <= {-1, 0, 1}) else None


class SecretWalk(Walk):
    """Its nodes are histories. A `together` is two edges, and only the second tells the pair."""

    model: Histories

    def __init__(self, answers: HiddenAnswers) -> None:
        self.answers, self.model, self.game = answers, Histories(answers.subgames), answers.game
        self.lists_the_rules = answers.game.has_secrets  # which given strategies take away

    def choice(self, place: Place) -> Choice:
        decision = self.decision(place, self.spec(place))
        seat = -1 if decision.player ^ (decision.by is MIN) else 1  # at the root
        return Choice((self.answers.posed(decision), seat))

    def spec(self, place: Place) -> NodeSpec:
        return self.model.spec(place.node)

    def _mix(self, place: Place, spec: NodeSpec) -> Mapping[int, Number]:
        return ask(self.answers.answer, self.decision(place, spec), self.model.settings(place.node))

    def step(self, place: Place, spec: NodeSpec, index: int) -> Step:
        history, label = place.node, spec.labels[index]
        (affine,), (to,) = self.model.expand(history, spec, [index])
        if (edge := self.model.edge(history, index)) is None:
            return Step(None, None, affine, to)
        own = self.model.views.spec(history.vertex)
        if own.sides:
            pair = own.sides[0].labels[history.half], label
            by_player = pair if place.seat == 1 else pair[::-1]
            return Step("both", pair, affine, to, () if edge.public else (0, 1), by_player)
        swapped = (place.seat != 1) ^ (history.vertex & 1)  # player 1 is MAX at the root
        unseen_by = [x for x in (0, 1) if not (edge.public or edge.private[x ^ swapped])]
        if spec.kind == CHOICE:
            return Step(player_at(spec.owner, place.seat), label, affine, to, unseen_by)
        if own.kind != REVEAL and label == () and not edge.public:
            return Step("rules", None, affine, to)
        return Step("reveal" if own.kind == REVEAL else "chance", label, affine, to, unseen_by)


def walk_of(answers: Answers) -> Walk:
    """Return the walk through a solved game."""
    if isinstance(answers, HiddenAnswers):
        return SecretWalk(answers)
    assert isinstance(answers, NodeAnswers)
    return Walk(answers)


def final_total(place: Place, end: NodeSpec) -> Number:
    """Return the total of a play that has come to an end."""
    if is_infinite(end.payoff):
        return place.seat * end.payoff
    return place.total + place.stake * end.payoff


def as_told(total: Number) -> Any:
    """Return a total as users get it."""
    return for_each(lambda x: to_sympy(sympy.expand(x) if is_symbolic(x) else x), total)


class Play(Table):
    """One play. `_level` is the payoff of a draw, if the game is one that a player wins."""

    __slots__ = ("_level",)
    _level: Any


def sample_play(walk: Walk, rng: Any, max_steps: int) -> Play:
    """Return a row for each roll, move and bare return, and a last one for the end."""
    random, limit = read_rng(rng), read_whole(max_steps, "max_steps", 0)
    walk.require("play")
    model, viewers = walk.model, (0, 1) if isinstance(walk, SecretWalk) else ()
    rows: list[tuple[Any, ...]] = []
    place, count, level, passed, unseen = walk.start, 0, None, set(), [None] * len(viewers)
    while (spec := walk.spec(place)).kind != END:
        state, count = model.state(place.node), count + model.is_position(place.node)
        if count > limit:
            rows.append((None, state, "stopped by max_steps", None, *unseen, None))
            break
        require_kind(spec, "play", _ONE_WAY_ON)  # which a game that is not listed meets only now
        step = walk.step(place, spec, walk.draw(place, spec, random))
        place = step.after(place)
        passed.add(step.affine)
        if step.by is not None:
            by = f"player {step.by}" if isinstance(step.by, int) else step.by
            told = step.outcome, *map(step.seen_by, viewers), as_told(place.total)
            rows.append((count, state, "rules" if by == "reveal" else by, *told))
    else:
        total, level = as_told(final_total(place, spec)), walk.level(spec, passed)
        rows.append((None, model.state(place.node), "end", None, *unseen, total))
    labels = ("step", "position", "by", "outcome", *(f"player {x} sees" for x in viewers))
    play = Play((*labels, "total"), rows, labels=labels)
    play._level = level
    return play
