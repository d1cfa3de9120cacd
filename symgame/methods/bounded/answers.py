"""The answers with `within=`: each is a number whose proved bounds are within the tolerance."""

from __future__ import annotations

import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, NoReturn, cast

from symgame.checking.cutoff import CutOffClaim, check_enclosure
from symgame.errors import SymgameError, TooLargeError
from symgame.exploring.evidence import may_assume
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.tested_symbols import may_meet_a_symbol
from symgame.methods.answers import FREE, Choice, Question, Survey, T
from symgame.methods.bounded.cutoff import refuse_symbols
from symgame.methods.bounded.following import followed, graph_within
from symgame.methods.bounded.parts import UNEXPLORED, BoundedParts
from symgame.methods.bounded.promise import Promise
from symgame.methods.bounded.search import Enclosure
from symgame.methods.result import Result
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.arithmetic import rounded_outwards
from symgame.methods.total.proving import suggest_potentials
from symgame.models.model import Node, SeatedNode, sign_of
from symgame.models.played import Played, player_at
from symgame.numbers.reading import to_mpq, to_sympy
from symgame.rules.positions import IDENTITY
from symgame.rules.refusals import SEVERAL_PLAYERS, Refusal
from symgame.rules.strategies import Decision, Strategy

TOLERANCE = Fraction(1, 10**12)
_NO_ORDER = Refusal(
    "a range of payoffs does not tell what the others choose",
    "End the game with with_horizon, or bound its state; then leave within out.",
)
_LISTED, _FOLLOWED = 4_000, 1_000  # nodes that a table looks through, and that play may reach


def solve_bounded(question: Question, survey: Survey) -> BoundedAnswers:
    """Return the answers, once the bounds of the start have closed."""
    return BoundedAnswers(question)


class BoundedAnswers(NodeAnswers):
    """`main` is only the start: values near the frontier of a cut-off game are no answers."""

    method = "bounded"
    parts: BoundedParts

    def __init__(self, question: Question, frontier: Collection[Any] = ()) -> None:
        """`frontier` has the states past which a loaded game is not known."""
        model, self.promise = question.model, Promise(question.within)
        self.start, self.lock = model.state(model.start), threading.RLock()
        self.strategies, self.options = question.strategies, question.options
        if model.players:
            raise _NO_ORDER.error("within", SEVERAL_PLAYERS)
        if may_assume(self.start):
            raise UNEXPLORED.error("within", "rules with assume")
        if may_meet_a_symbol(model):
            raise refuse_symbols()
        if self.strategies != FREE:
            model = Played.of(model, question.strategy, question.opponent).seated()
        tolerance = to_mpq(TOLERANCE if question.tolerance is None else question.tolerance)
        self.parts = BoundedParts(model, self.promise, tolerance, self.options, frontier)
        self._cut = self.parts.search.close(model.start)
        self.value = self.parts.lookup(model.start, IDENTITY)
        found = self.parts.search.promised(self.parts.enclosure(model.start), model.start, IDENTITY)
        floats = rounded_outwards(*found)
        fits = self.parts.search.is_closed(Enclosure.of(floats))
        is_float = isinstance(self.value, float) and (fits or not model.exact)
        self._bounds = floats if is_float else (to_sympy(found[0]), to_sympy(found[1]))

    @property
    def main(self) -> Result:  # type: ignore[override]
        return self.parts.find(self.parts.model.start)[0]

    def graph(self) -> NoReturn:
        raise SymgameError(
            "This needs the whole game, and a solution with within has explored only a part.",
            "Look positions up with moves, best or [position]; or end the game with with_horizon.",
        )

    listed = graph

    def held_graph(self) -> SparseGame:
        """Return the calls that have been explored, or that tables look through."""
        model, frontier = self.parts.model, self.parts.search.frontier
        states = set(map(model.state, [*self._nearest, *self.parts.promised.specs])) - {*frontier}
        return graph_within(model, lambda x: not model.is_position(x) or model.state(x) in states)

    def calls(self, positions: Mapping[Any, Choice]) -> Iterator[tuple[SparseGame, int]]:
        self.limited([(choice, state) for state, choice in positions.items()], is_all=False)
        return super().calls(positions)

    def chain(self) -> Result:
        return followed(self.parts, self._most, None, 0)

    def followed(self, strategy: Strategy, player: int | None) -> Result:
        return followed(self.parts, self._most, strategy, player or 0)

    def first_chooser(self) -> int:
        """Return player 0, unless only player 1 chooses in what was explored."""
        game = self.cut_off()
        owners = zip(game.owner.tolist(), game.nodes, strict=True)
        return min((player_at(owner, seat) for owner, (_, seat) in owners if owner), default=0)

    @property
    def _most(self) -> int:
        return max(_FOLLOWED, 2 * len(self._cut.rough))

    def size(self) -> tuple[int, str]:
        return len(self._cut.explored), "explored node"

    def bounds(self) -> tuple[Any, Any]:
        return self._bounds

    def remarks(self) -> list[str]:
        return [f"if every value is {self.promise}"]

    def cut_off(self) -> SparseGame:
        """Return what was explored, for the kinds of node in it; its ends are not the rules'."""
        return self._cut.sides[-1].game

    @cached_property
    def _nearest(self) -> dict[Node, int]:
        """The nodes nearest the start, breadth first, each with the seat that first meets it."""
        model, most = self.parts.promised, max(_LISTED, 2 * len(self._cut.rough))
        nodes, seats = [model.start], {model.start: 1}
        for count, node in enumerate(islice(nodes, most)):  # which grows meanwhile
            if (frontier := self.parts.search.frontier) and model.state(node) in frontier:
                most = count
                break
            if (spec := model.spec(node)).labels:
                for (_, factor), to in zip(*model.expand(node, spec), strict=True):
                    if to not in seats:
                        nodes.append(to)
                        seats[to] = seats[node] * sign_of(factor)
        self._far = set(nodes[most // 2 : most] if len(nodes) > most else ())
        return dict(islice(seats.items(), most))

    def choices(self) -> Iterator[tuple[Choice, Decision]]:
        model, is_seated = self.parts.promised, self.strategies != FREE
        for node, seat in self._nearest.items():
            if (spec := model.spec(node).offered or model.spec(node)).is_decision:
                player = player_at(spec.owner, seat)
                if not (is_seated and player == 1 and _other_seat(node) in self._nearest):
                    yield Choice(node), self.parts.model.decision(node, spec, player)

    def positions(self) -> Iterator[tuple[Choice, Any]]:
        model = self.parts.model
        found = {model.state(node): node for node in self._nearest if model.is_position(node)}
        return ((Choice(node), state) for state, node in found.items())

    def limited(self, rows: Iterable[tuple[Choice, T]], is_all: bool) -> list[tuple[Choice, T]]:
        """Refuse a list that may go on: its rows must all lie in the nearer half of the search."""
        rows = list(rows)
        if self._nearest and self._far and (not rows or self._far & {x.key for x, _ in rows}):
            raise TooLargeError(
                f"The game is too large to list, and a list must end within the {len(self._far):,} "
                "nodes nearest its start.",
                "Pick some of those with where=, as in where=lambda d: d.state.x <= 10; or look "
                "positions up with moves, best or [position].",
            )
        return rows

    def best(self, choice: Choice) -> tuple[Any, ...]:
        labels = self.parts.unplayed.spec(choice.key).labels
        return tuple(labels[move] for move in self.parts.best(choice.key))

    def verify(self, sample: int | None) -> None:
        sides = {
            side: CutOffClaim(x.game, x.floats.claim(), x.claims())
            for side, x in self._cut.sides.items()
        }
        claim = self._bounds[0], self.value, self._bounds[1]
        check_enclosure(
            self.parts.model, self.promise.given, sides, claim, sample, suggest_potentials
        )


def _other_seat(node: Node) -> Node:
    inner, seat = cast(SeatedNode, node)
    return inner, -seat
