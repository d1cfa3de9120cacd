"""Referees: they know the whole of a game, and tell a player only what that player may know."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from symgame.analysis.cards import MoveValues, Sheet, move_values
from symgame.analysis.explaining import Explanation, explain
from symgame.errors import SymgameError
from symgame.methods.answers import Choice
from symgame.methods.secrets.answers import SecretAnswers
from symgame.models.model import Model, Node, changes_seats
from symgame.models.played import Played, Seated, player_at
from symgame.models.secrets.histories import Histories, History
from symgame.rules.positions import AffineMap
from symgame.rules.specs import CHANCE, CHOICE, MIN, NodeSpec
from symgame.rules.strategies import Decision
from symgame.solution import Solution, analysis


class Event(NamedTuple):
    """A roll, a move or a `reveal`. Only a move of the person at play has a `cost`."""

    by: int | str  # a player, "roll", "reveal", or "seats" when they change
    outcome: Any
    cost: Any = None
    best: Sequence[Any] = ()
    is_secret: bool = False


class Step(NamedTuple):
    """An edge, and what one player sees of it."""

    affine: AffineMap
    target: Node
    events: Sequence[Event]


class Advice(NamedTuple):
    """The values at a choice. `mix` is given where it is unsafe to play just any best move."""

    values: MoveValues
    mix: Mapping[Any, Any] | None = None


class Referee(Protocol):
    """A solved game, node by node. `seat` is -1 after an odd number of seat changes."""

    model: Model

    def spec(self, node: Node, seat: int) -> NodeSpec:
        """Return what can happen at a node."""

    def step(self, node: Node, seat: int, index: int, viewer: int | None) -> Step:
        """Follow one of the edges that `spec` lists."""

    def advice(self, node: Node, seat: int, decision: Decision) -> Advice:
        """Return what the chooser may know of the moves' values."""

    def reasons(self, node: Node, seat: int) -> Explanation | None:
        """Return why they have those values, unless that would give a secret away."""


class OpenReferee:
    """For a game with no secrets. Its nodes have no seat, which a solution may need at any time."""

    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        model = solution._by_nodes.parts.unplayed
        self.model = model.inner if isinstance(model, Seated) else model

    def spec(self, node: Node, seat: int) -> NodeSpec:
        spec = self.model.spec(node)
        return _edges(self._solution, node, seat)[0] if spec.kind in (CHANCE, CHOICE) else spec

    def step(self, node: Node, seat: int, index: int, viewer: int | None) -> Step:
        spec, affines, targets = _edges(self._solution, node, seat)
        by = player_at(spec.owner, seat) if spec.kind == CHOICE else "roll"
        is_event = (by, spec.labels) != ("roll", ((),))
        events = [Event(by, spec.labels[index])] * is_event
        events += [Event("seats", None)] * changes_seats(affines[index][1])
        return Step(affines[index], targets[index], events)

    def advice(self, node: Node, seat: int, decision: Decision) -> Advice:
        return Advice(_moves(self._solution, node, seat))

    def reasons(self, node: Node, seat: int) -> Explanation:
        return _reasons(self._solution, node, seat)


def _solved_node(solution: Solution, node: Node, seat: int) -> Node:
    return (node, seat) if isinstance(solution._by_nodes.parts.unplayed, Seated) else node


@analysis
def _edges(
    solution: Solution, node: Node, seat: int
) -> tuple[NodeSpec, Sequence[AffineMap], Sequence[Node]]:
    """Return a node's edges; of a `max` or `min` that is nobody's decision, only the best."""
    solved, at = solution._by_nodes.parts, _solved_node(solution, node, seat)
    spec, affines, targets = solved.edges(at)
    is_given = spec.is_decision and isinstance(solved.model, Played)
    if is_given and solved.find(at)[0].game.evidence is not None:
        raise SymgameError(
            "A game with assume cannot be played against given strategies: a move of yours "
            "would change the chance of what is assumed.",
            "play() shows a sample play, and explain gives the reasons.",
        )
    if isinstance(solved.unplayed, Seated):
        targets = [target for target, _ in targets]
    if spec.kind == CHOICE and not spec.is_decision:
        result, index = solved.find(at)
        best = min(result.policy(index))
        return NodeSpec(CHANCE, ((),), (1,)), [affines[best]], [targets[best]]
    return spec, affines, targets


@analysis
def _moves(solution: Solution, node: Node, seat: int) -> MoveValues:
    at = _solved_node(solution, node, seat)
    solution._by_nodes.parts.find(
        at
    )  # so that the best moves are known, off a given strategy's path too
    return move_values(solution._answers, Choice(at))


@analysis
def _reasons(solution: Solution, node: Node, seat: int) -> Explanation:
    return explain(solution._by_nodes, Choice(_solved_node(solution, node, seat)))


class SecretReferee:
    """Events come from the viewer's side of an edge, and values from the chooser's view alone."""

    def __init__(self, answers: SecretAnswers) -> None:
        self._answers = answers
        self._histories = Histories(answers.subgames)
        self.model: Model = self._histories

    def spec(self, node: History, seat: int) -> NodeSpec:
        return self.model.spec(node)

    def step(self, node: History, seat: int, index: int, viewer: int | None) -> Step:
        assert viewer is not None
        (affine,), (target,) = self.model.expand(node, self.model.spec(node), [index])
        swapped = (seat < 0) ^ (node.spot & 1)  # player 1 is side 0
        edge, side = self._histories.edge(node, index), viewer ^ swapped
        if edge is None or (told := edge.public or edge.private[side]) is None:
            return Step(affine, target, [])
        what, is_public, label = told
        if what == "together":
            return Step(affine, target, [Event(1 - viewer, label[1 - side])] * is_public)
        by = what if isinstance(what, str) else what ^ swapped
        return Step(affine, target, [Event(by, label, is_secret=not is_public)])

    def advice(self, node: History, seat: int, decision: Decision) -> Advice:
        answers = self._answers
        seat = -1 if decision.player ^ (decision.by is MIN) else 1  # at the root
        with answers.lock:
            choice = Choice((answers.posed(decision), seat))
            values = MoveValues(answers.worths(choice), answers.best(choice))
            return Advice(values, Sheet(answers).mix(choice).chances)

    def reasons(self, node: History, seat: int) -> None:
        return None
