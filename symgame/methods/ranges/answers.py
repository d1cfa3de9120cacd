"""The answers of `solve(game, over=(p, low, high))`: every value is a `sympy.Piecewise`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import Any

import sympy

from symgame.checking.ranges import RegionClaim
from symgame.errors import StrategyError, SymbolicError
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.tested_symbols import refuse_symbol_tests
from symgame.methods.answers import Choice, Question, Survey
from symgame.methods.deciding import as_posed_in
from symgame.methods.ranges.matching import Matcher
from symgame.methods.ranges.parametric import Moves
from symgame.methods.ranges.piecewise import Over, PiecewiseValues, ask_regions, solve_over
from symgame.methods.ranges.plans import Plan, plans_of, telling_nodes
from symgame.methods.result import Result
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.parts import SolvedParts
from symgame.models.model import Midway
from symgame.models.played import Played
from symgame.numbers.reading import show
from symgame.rules.specs import CHOICE
from symgame.rules.strategies import Decision, Strategy, equal_chances
from symgame.runtime.viewable import Viewable


@dataclass(frozen=True, repr=False)
class Region(Viewable):
    """A part of a range on which one formula is the value, and one strategy attains it.

    The strategy plays the game with the symbol in it, or with a number in the symbol's place.

    >>> from sympy import Symbol
    >>> from symgame import evaluate, solve
    >>> from symgame.games import coins
    >>> p = Symbol("p")
    >>> region = solve(coins(2, goal=3, heads=p), over=(p, 0, 1)).regions[0]
    >>> region.interval, region.value, region.best(coins(2))
    (Interval(0, 1), -3*p**4 + 4*p**3, (1,))
    >>> evaluate(coins(2, goal=3, heads=1 / 2), region.strategy).value
    5/16
    """

    low: Any
    high: Any
    includes_low: bool
    includes_high: bool
    value: Any
    strategy: Strategy = field(compare=False)
    _best: Callable[..., tuple[Any, ...]] = field(compare=False)
    _where: str = field(compare=False)
    # The moves that tell it from its neighbours, each with its decision, or `None` at the start.
    _moves: Sequence[tuple[tuple[Any, ...], Midway | None]] = field(compare=False, default=())

    @property
    def interval(self) -> Any:
        """The region as a sympy set: an `Interval`, or a `FiniteSet` of one point."""
        return sympy.Interval(self.low, self.high, not self.includes_low, not self.includes_high)

    def best(self, position: Any, *seen: Any, **context: Any) -> tuple[Any, ...]:
        """Return the moves at a choice that are best throughout the region."""
        return self._best(position, *seen, **context)

    def __repr__(self) -> str:
        return f"<Region {self._where}: {show(self.value)}>"


class Regions(tuple[Region, ...], Viewable):
    """A tuple of regions that a notebook shows as a table."""


def solve_range(question: Question, survey: Survey) -> RangeAnswers:
    """Return best play on a closed range of one symbol, in a game that has been explored."""
    assert survey.graph is not None and question.over is not None
    return RangeAnswers(solve_over(survey.graph, question.over))


def _solve_part(over: Over, game: SparseGame) -> Result:
    refuse_symbol_tests(game, over)
    return solve_over(game, over)


class RangeAnswers(NodeAnswers):
    """Each new part is solved whole, since a piecewise value cannot stand in as a payoff."""

    method = "range"

    def __init__(self, main: Result) -> None:
        self.whole, game = _pieces_of(main), main.game
        solve_whole = functools.partial(_solve_part, self.whole.over)
        super().__init__(main, SolvedParts(game.model, game.options, main, solve_whole))

    @functools.cached_property
    def _plans(self) -> list[Plan]:
        return plans_of(self.whole.supports, self.whole.pieces)

    @functools.cached_property
    def regions(self) -> tuple[Region, ...]:
        """The regions from low to high; each number of the range is in exactly one."""
        return Regions(starmap(self._region, enumerate(telling_nodes(self._plans))))

    def _region(self, number: int, telling: list[int]) -> Region:
        """A region knows its plan by number, since a plan holds polynomials that pickle refuses."""
        plan = self._plans[number]
        start, end, game = plan.start, plan.end, self.main.game
        moves = []
        for index in telling:
            node, labels = game.nodes[index], game.spec_of(index).labels
            at = Midway(game.model.state(node), game.model.seen(node)) if index else None
            moves.append((tuple(labels[move] for move in plan.moves[index]), at))
        return Region(
            start.point.number,
            end.point.number,
            not start.above,
            end.above,
            self.whole.express_on(plan.value, start, end),
            functools.partial(self._play, number),
            functools.partial(self._best_in, number),
            self.whole.field.where(start, end),
            moves,
        )

    def best(self, choice: Choice) -> tuple[Any, ...]:
        ask_regions("the best move")

    def _best_in(self, number: int, position: Any, *seen: Any, **context: Any) -> tuple[Any, ...]:
        with self.lock:
            plan = self._plans[number]
            result, index = self.parts.find(self.choice(position, seen, None, context).key)
        spec, described = result.game.spec_of(index), result.game.describe(index)
        if spec.kind != CHOICE:
            raise SymbolicError(
                f"The opponent's strategy makes the choice at {described}.",
                "solution.moves(...) tells what each move is worth there.",
            )
        best = _best_throughout(result, plan, index)
        if not best:
            raise SymbolicError(
                f"No one move is best at {described} for all of "
                f"{self.whole.field.where(plan.start, plan.end)}.",
                "Solve from that position to get its own regions, or see solution.moves(...).",
            )
        return tuple(spec.labels[move] for move in best)

    @functools.cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.main.game, self.whole.over[0])

    def _play(self, number: int, decision: Decision) -> Any:
        with self.lock:
            return self._answer_in(self._plans[number], decision)

    def _answer_in(self, plan: Plan, decision: Decision) -> Any:
        model, decision = self.parts.model, as_posed_in(self.start, decision)
        if isinstance(model, Played) and (given := model.strategies[decision.player]):
            return given(decision)
        found: list[tuple[Result, int]] = [
            (self.main, index) for index in self._matcher.find(decision, plan)
        ]
        first, *others = (
            self._planned(plan, decision, *each) for each in found or [self._find_free(decision)]
        )
        moves = [move for move in first if all(move in other for other in others)]
        if not moves:
            raise StrategyError(
                f"{decision} can be several positions of the game, whose best moves differ.",
                f"Pass {self.whole.over[0]} to the rules as a setting, so that positions show it.",
            )
        return equal_chances([move for move in moves if move in decision.options] or moves)

    def _planned(self, plan: Plan, decision: Decision, result: Result, index: int) -> list[Any]:
        spec = result.game.spec_of(index)
        if spec.kind != CHOICE:
            raise StrategyError(f"The game that was solved has no choice at {decision}.")
        names = self._matcher.rename(spec.labels, decision.options)
        return list(dict.fromkeys(names[move] for move in self._played(result, plan, index)))

    def _played(self, result: Result, plan: Plan, index: int) -> tuple[int, ...]:
        if result is self.main and index in plan.moves:
            return plan.moves[index]
        # The value does not rest on this choice.
        safe = [moves.safe for moves in _moves_within(result, index, plan)]
        return _shared(safe) or (safe[len(safe) // 2] if safe else (0,))

    def _check(self, sample: int | None) -> None:
        super()._check(sample)
        claims = [
            RegionClaim(
                *(region.low, region.high, region.includes_low, region.includes_high, region.value),
                strategy=functools.partial(self._played, self.main, plan),
                best=functools.partial(_best_throughout, self.main, plan),
            )
            for region, plan in zip(self.regions, self._plans, strict=True)
        ]
        self.whole.verify_regions(claims)


def _pieces_of(result: Result) -> PiecewiseValues:
    assert isinstance(result.arithmetic, PiecewiseValues)
    return result.arithmetic


def _moves_within(result: Result, index: int, plan: Plan) -> list[Moves]:
    pieces = _pieces_of(result).pieces.moves[index].pieces(plan.start, plan.end)
    return [moves for _, _, moves in pieces if moves.best]


def _best_throughout(result: Result, plan: Plan, index: int) -> tuple[int, ...]:
    return _shared([moves.best for moves in _moves_within(result, index, plan)])


def _shared(choices: list[tuple[int, ...]]) -> tuple[int, ...]:
    return tuple(sorted(set.intersection(*map(set, choices)))) if choices else ()
