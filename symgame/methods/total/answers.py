"""The answers of a game that is played face up, in which each node has one value."""

from __future__ import annotations

import contextlib
import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from symgame.errors import RulesError, StrategyError, SymbolicError, SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.answers import FREE, Answers, Choice, Question, Strategies, Survey
from symgame.methods.deciding import as_posed_in, node_of
from symgame.methods.pickling import Picklable
from symgame.methods.result import Result
from symgame.methods.total.dispatch import solve_sparse
from symgame.methods.total.parts import SolvedParts
from symgame.methods.total.proving import prove_graph
from symgame.models.model import Node, Transformed, sign_of
from symgame.models.played import Played, ask, player_at, read_player
from symgame.models.transformed import AugmentedPosition, resolve_lookup, strip_transforms
from symgame.numbers.reading import to_float, to_sympy
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import (
    CHOICE,
    LOW,
    PLAYERS,
    SECRET_KINDS,
    WITH_SUMS,
    NodeSpec,
    require_kind,
    unscaled,
)
from symgame.rules.strategies import Decision, Strategy


def solve_total(question: Question, survey: Survey) -> NodeAnswers:
    """Return the expected totals of a game that has been explored."""
    assert survey.graph is not None
    return NodeAnswers(solve_sparse(survey.graph))


def bounds_at(result: Result, node: int, shown: Any) -> tuple[Any, Any]:
    """Return two numbers that are proved to enclose a node's value, which is `shown` to users."""
    if not isinstance(shown, float) or math.isinf(shown):
        return shown, shown
    value, error = result.value(node), result.error(node)
    return math.nextafter(value - error, -math.inf), math.nextafter(value + error, math.inf)


class NodeAnswers(Picklable, Answers):
    """`main` is what was solved first; `parts` solves whatever else is looked up.

    A choice's key is a node of `parts.model`.
    """

    method = "total"

    def __init__(self, main: Result, parts: SolvedParts | None = None) -> None:
        game = main.game
        self.main, self.lock = main, threading.RLock()
        self.parts = parts or SolvedParts(game.model, game.options, main)
        self.options, self.value = self.parts.options, main.lookup(0)
        self.start = game.model.state(game.nodes[0])
        model = self.parts.model
        self.strategies: Strategies = model.strategies if isinstance(model, Played) else FREE

    def tell_seats_apart(self) -> None:
        """Solve anew by seats, since a look-up has met a strategy that asks who is playing."""
        assert isinstance(self.parts.model, Played)
        self.parts = self.parts.of_model(self.parts.model.seated())

    def heading(self) -> str:
        return self.parts.model.describe(self.parts.model.start)

    def size(self) -> tuple[int, str]:
        return len(self.main.game), "node"

    def graph(self) -> SparseGame:
        return self.main.game

    def listed(self) -> Result:
        """Return the values of all the nodes of `graph()`."""
        return self.main

    def chain(self) -> Result:
        return self.listed()

    def followed(self, strategy: Strategy, player: int | None) -> Result:
        """Return a solved game that holds all play in which one player follows another strategy."""
        return self.listed()

    def held_graph(self) -> SparseGame:
        """Return as much of the graph as is kept: all of it, unless the game has no end."""
        return self.graph()

    def affines(self) -> Sequence[AffineMap]:
        """Return the rewards and factors that the game's edges have."""
        return self.held_graph().affines

    def calls(self, positions: Mapping[Any, Choice]) -> Iterator[tuple[SparseGame, int]]:
        """Yield each node at which one of some `positions` begins, in a graph that has its call."""
        game = self.held_graph()
        game.require_kinds("equations", WITH_SUMS)
        for index, node in enumerate(game.nodes):
            if game.model.is_position(node) and game.model.state(node) in positions:
                yield game, index

    def bounds(self) -> tuple[Any, Any]:
        return bounds_at(self.main, 0, self.value)

    def lookup(self, position: Any) -> Any:
        if isinstance(position, Transformed):
            resolve_lookup(position, self.start, {})  # refuses a transform that this game lacks
        affine, node = self.parts.model.locate(position)
        return self.parts.lookup(node, affine)

    def locate(self, position: Any, seen: Sequence[Any], context: dict[str, Any]) -> Choice:
        """Return the node that follows `seen` in a position's call, be it a choice or not."""
        if isinstance(position, AugmentedPosition) and not position._is_game:
            # So that the solution can advise in a transform of its game.
            position = strip_transforms(position, self.start)[0]
        affine, node = self.parts.unplayed.locate(position, seen, **context)
        if (spec := self.parts.offered(node)).kind in SECRET_KINDS:
            require_kind(spec, "This look-up", WITH_SUMS | {PLAYERS})
        return Choice(node, affine)

    def choice(
        self, position: Any, seen: Sequence[Any], player: object, context: dict[str, Any]
    ) -> Choice:
        model = self.parts.unplayed
        node, affine = found = self.locate(position, seen, context)
        spec = self.parts.offered(node)
        # Without its number, an inner `max` is not meant, even if it is the only one.
        if not spec.is_decision or len(model.seen(node)) > len(seen):
            raise RulesError(
                f"There is no choice at {model.describe(node)}.", model.what_follows(node)
            )
        chooser = player_at(spec.owner, sign_of(affine[1]))
        if player is not None and read_player(player, model.players) != chooser:
            raise RulesError(f"The choice at {model.describe(node)} is not player {player}'s.")
        return found

    def choices(self) -> Iterator[tuple[Choice, Decision]]:
        game = self.graph()
        game.require_kinds("A list of decisions", WITH_SUMS | {PLAYERS})
        offers = [spec.offered or spec for spec in game.specs]
        is_decision = np.array([spec.is_decision for spec in offers], bool)
        seated = isinstance(game.model, Played) and game.model.is_seated and not game.model.players
        for index in np.flatnonzero(is_decision[game.spec]).tolist():
            node, spec = game.nodes[index], offers[game.spec[index]]
            player = player_at(spec.owner, game.seats[index])
            if not (seated and player == 1 and (node[0], -node[1]) in game.index):
                yield Choice(self._key(game, index)), game.model.decision(node, spec, player)

    def positions(self) -> Iterator[tuple[Choice, Any]]:
        game, met = self.graph(), set()
        for index, node in enumerate(game.nodes):
            if game.model.is_position(node) and (state := game.model.state(node)) not in met:
                met.add(state)
                yield Choice(self._key(game, index)), state

    def position_value(self, position: Choice) -> Any:
        model, node = self.parts.model, position.key
        by_seat = (isinstance(model, Played) and model.is_seated) or model.twin(node) is not None
        return self.lookup(model.state(node)) if by_seat else self.parts.lookup(node, IDENTITY)

    def _key(self, game: SparseGame, index: int) -> Node:
        """Return the node of `parts` for one of the graph's."""
        was_reseated = isinstance(game.model, Played) and self.parts.model is not game.model
        return (game.nodes[index], game.seats[index]) if was_reseated else game.nodes[index]

    def settings(self, choice: Choice) -> Mapping[str, Any]:
        return self.parts.model.settings(choice.key)

    def worth(self, choice: Choice) -> Any:
        result, index = self.parts.find(choice.key)
        return result.lookup(index, (0, unscaled(1, result.game.spec_of(index))))

    def worths(self, choice: Choice) -> dict[Any, Any]:
        spec, affines, targets = self.parts.edges(choice.key)
        reward, factor = choice.affine[0], unscaled(choice.affine[1], spec)
        return {
            move: self.parts.lookup(target, (reward + factor * a, factor * b))
            for move, (a, b), target in zip(spec.labels, affines, targets, strict=True)
        }

    def best(self, choice: Choice) -> tuple[Any, ...]:
        result, index = self.parts.find(choice.key)
        spec = result.game.spec_of(index)
        if spec.offered is None:
            return tuple(spec.labels[move] for move in result.best(index))
        # A strategy makes this choice, so look one move ahead.
        ranges = self._ranges(choice.key, spec.offered)
        try:
            sure = max(low for low, _ in ranges.values())
            return tuple(move for move, (_, high) in ranges.items() if high >= sure)
        except TypeError:
            raise SymbolicError(
                f"The moves at {self.parts.model.describe(choice.key)} are worth formulas, "
                "which cannot be compared.",
                "Look at moves(...), or put numbers in for the symbols.",
            ) from None

    def best_if_known(self, choice: Choice) -> tuple[Any, ...]:
        with contextlib.suppress(SymgameError):
            if self.strategies == FREE:
                result, index = self.parts.find(choice.key)
                return tuple(result.game.spec_of(index).labels[i] for i in result.best(index))
            if self.parts.known(choice.key):
                return self.best(choice)
        return ()

    def _ranges(self, node: Node, spec: NodeSpec) -> dict[Any, tuple[Any, Any]]:
        """Return the least and the most that each move may be worth to its chooser."""
        worths = {move: spec.owner * x for move, x in self.worths(Choice(node)).items()}
        if self.parts.model.exact:
            return {move: (worth, worth) for move, worth in worths.items()}
        _, affines, targets = self.parts.edges(node)
        ranges = {}
        for (move, worth), (_, factor), to in zip(worths.items(), affines, targets, strict=True):
            result, index = self.parts.find(to, with_moves=False)
            error = abs(to_float(unscaled(factor, spec))) * result.error(index) + 1e-15 * abs(worth)
            ranges[move] = (worth, worth) if np.isinf(worth) else (worth - error, worth + error)
        return ranges

    def mix(self, choice: Choice) -> dict[Any, Any]:
        model, (node, affine) = self.parts.unplayed, choice
        spec = model.spec(node)
        decision = model.decision(node, spec, player_at(spec.owner, sign_of(affine[1])))
        chances = ask(self.answer, decision, model.settings(node))
        return {spec.labels[move]: chance for move, chance in chances.items()}

    def payoffs(self, position: Any, seen: Sequence[Any], context: dict[str, Any]) -> NoReturn:
        where = self.parts.unplayed.describe(self.locate(position, seen, context).key)
        raise RulesError(f"payoffs needs a together, and there is none at {where}.", "Use moves.")

    def answer(self, decision: Decision) -> Any:
        decision, (first, second) = as_posed_in(self.start, decision), self.strategies
        if (given := first if first is second or not decision.player else second) is not None:
            return given(decision)
        result, index = self._find_free(decision)
        spec = result.game.spec_of(index)
        if spec.kind != CHOICE:
            raise StrategyError(f"The game that was solved has no choice at {decision}.")
        chances = {spec.labels[move]: p for move, p in result.policy(index).items()}
        # A transform's decision may offer fewer moves than the game that was solved.
        chances = {move: p for move, p in chances.items() if move in decision.options} or chances
        total = sum(chances.values())
        return {move: to_sympy(p / total) for move, p in chances.items()}

    def _find_free(self, decision: Decision) -> tuple[Result, int]:
        """Return where a decision that no given strategy makes is solved."""
        model = self.parts.model
        if not isinstance(model, Played):
            return self.parts.find(node_of(model, decision))
        assert model.is_seated
        node = node_of(plain := self.parts.rules, decision)
        # Player 0 makes a choice that is MIN's from the other seat.
        return self.parts.find((node, -1 if plain.spec(node).owner == LOW else 1))

    def verify(self, sample: int | None) -> None:
        self._check(sample)
        if self.value != self.main.lookup(0):
            raise SymgameError("The proof fails: the value is not that of the start.")

    def _check(self, sample: int | None) -> None:
        prove_graph(self.main.game, sample, self.options)
        self.main.certificate.check(self.main)
