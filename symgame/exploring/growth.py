"""Proving early that a game has too many positions, from a stretch of play that can repeat.

If some rolls and moves lead from P to P + D, the rules are run along them once more on P + k * D,
for all k up to the limit at once. If that leads to P + (k + 1) * D, play passes all those
positions. A goal or a wall on the way makes the run fail, so a game that fits is never refused.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import partial
from itertools import count, islice
from typing import Any, TypeAlias

import sympy

from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Model, Node
from symgame.models.purity import putting_back
from symgame.models.replay import Phase
from symgame.numbers.lookalikes import TypedTuple, typed
from symgame.numbers.progressions import ANYTHING, NotUniform, Progression, Trial
from symgame.rules.asking import flip, roll
from symgame.rules.dice import weighted
from symgame.rules.rebinding import Rebinding, stand_in
from symgame.rules.specs import NodeSpec

RouteEnd: TypeAlias = list[tuple[Node, NodeSpec, int]]  # sources and move indices, last first

_EDGES = 24  # in the longest stretch that is tried


def latest_routes(game: SparseGame) -> list[RouteEnd]:
    """Return the ends of the routes to a few of the newest nodes of a game, partly explored."""
    last = len(game.nodes) - 1
    ends = {last, last - 1, (last + len(game)) // 2}
    return [list(islice(game.edges_back(end), _EDGES)) for end in ends]


def keeps_growing(model: Model, routes: Sequence[RouteEnd], limit: int) -> bool:
    """Tell whether a stretch of some routes proves that there are over so many positions."""
    phases = {phase for route in routes for node, _, _ in route for phase in _phase_of(node)}
    with putting_back(*(phase.rule for phase in phases)):
        with _tracing(phases):
            proved = next((x for x in _stretches(model, routes) if x.repeats(limit)), None)
        return proved is not None and proved.is_there(limit)


def _stretches(model: Model, routes: Sequence[RouteEnd]) -> Iterator[_Stretch]:
    for route in routes:
        moves: list[int] = []
        later = None
        for node, _, move in route:
            if later is not None:
                moves = [move, *moves]
            if model.is_position(node) and type(node) is tuple:
                if later is not None:
                    yield _Stretch(model, node, later, moves)
                later = later or node


@dataclasses.dataclass
class _Stretch:
    """Moves that lead from one position to another.

    If the integers that differ do not all step evenly, `counter` picks one that does. The rules
    must then not look at the others.
    """

    model: Model
    first: Node
    second: Node
    moves: Sequence[int]
    counter: int | None = None

    def repeats(self, limit: int) -> bool:
        """Tell whether the moves lead on in the same way so many times."""
        for self.counter in None, 0, 1, 2:
            trial, end, is_proved = Trial(limit), None, False
            term = partial(Progression.arithmetic, trial)
            with suppress(Exception, NotUniform):
                end = self._end(self._node(term, partial(Progression, trial, None)))
                is_proved = end == self._node(term, lambda: ANYTHING, 1)
            trial.is_over = True
            if is_proved or (end is None and self.counter is None):
                return is_proved and not trial.has_failed
        return False

    def is_there(self, limit: int) -> bool:
        """Try real integers too, since `type` and `is` can tell a progression from one."""

        def term(start: int, step: int) -> int:
            return start + limit * step

        # An error so far off, as for a float that is too long, is no end of play.
        with suppress(Exception):
            return bool(self._end(self._node(term)) == self._node(term, lambda: ANYTHING, 1))
        return True

    def _end(self, node: Node) -> Node:
        for move in self.moves:
            if move >= len((spec := self.model.spec(node)).labels):
                return None
            node = self.model.expand(node, spec, [move])[1][0]
        return node

    def _node(self, term: Callable[..., Any], other: Any = None, k: int = 0) -> Node:
        """Return the position after k stretches; `other` makes the numbers that do not count."""
        places = count()

        def number(start: int, step: int) -> Any:
            is_even = self.counter in (next(places), None)
            return term(start + k * step, step) if is_even else other() if other else start

        node = _between(self.first, self.second, number)
        if next(places) <= (self.counter or 0):  # no integer steps, so no position need be new
            raise NotUniform
        return node


def _between(first: Any, second: Any, term: Callable[[int, int], Any]) -> Any:
    """Return a node with `term(start, step)` wherever two others have different integers."""
    if first == second:
        return first
    if type(first) is int and type(second) is int:
        return term(first, second - first)
    if type(first) is not type(second):
        raise NotUniform
    if isinstance(first, tuple):
        parts = tuple(_between(*pair, term) for pair in zip(first, second, strict=True))
        return typed(parts) if type(first) is TypedTuple else getattr(first, "_make", tuple)(parts)
    fields = {x.name: getattr(second, x.name) for x in dataclasses.fields(first)}
    parts_by_name = {name: _between(getattr(first, name), x, term) for name, x in fields.items()}
    return dataclasses.replace(first, **parts_by_name)


def _phase_of(node: Node) -> Iterator[Phase]:
    while isinstance(node, tuple) and node:
        node = node[0]
    if isinstance(node, Phase):
        yield node


@contextmanager
def _tracing(phases: set[Phase]) -> Iterator[None]:
    """Run copies of some rules for a while, in which chances may be progressions."""
    before = {phase: phase.run for phase in phases}
    try:
        for phase, run in before.items():
            if not phase.hand_in and (copy := _Tracing(run, ())).is_needed:
                phase.run = copy.rules
        yield
    finally:
        for phase, run in before.items():
            phase.run = run


class _Urn:
    """Weights that follow a progression. The rules can only roll them."""

    def __init__(self, weights: Mapping[Any, Any]) -> None:
        self._weights = {x: w.as_weight() if _varies(w) else w for x, w in weights.items()}


def _varies(*numbers: Any) -> bool:
    return Progression in map(type, numbers)


def _weighted(weights: Any, otherwise: Callable[[Any], Any] = weighted) -> Any:
    is_urn = type(weights) is dict and _varies(*weights.values())
    return _Urn(weights) if is_urn else otherwise(weights)


def _roll(outcomes: Any, **named: Any) -> Any:
    outcomes = _weighted(outcomes, lambda same: same)
    return roll(weighted(outcomes._weights) if type(outcomes) is _Urn else outcomes, **named)


def _flip(p: Any = Fraction(1, 2), **named: Any) -> bool:
    return flip(p.as_weight(below=1) if _varies(p) else p, **named)


def _dividing(kind: Any) -> Callable[..., Any]:
    def make(top: Any, *bottom: Any) -> Any:
        return Fraction(1) * top / (*bottom, 1)[0] if _varies(top, *bottom) else kind(top, *bottom)

    return make


_TWINS: dict[Any, Any] = {flip: _flip, roll: _roll, weighted: _weighted}
_TWINS |= {kind: _dividing(kind) for kind in (Fraction, sympy.Rational)}
_STAND_INS = {id(original): stand_in(original, twin) for original, twin in _TWINS.items()}


class _Tracing(Rebinding):
    def copy(self, value: Any) -> Any:
        self.is_needed |= id(value) in _STAND_INS
        return _STAND_INS.get(id(value)) or super().copy(value)

    def _is_users(self, space: dict[str, Any]) -> bool:
        """Copy the modules that hold those too, for `sympy.Rational`."""
        return space.get("__name__") in ("fractions", "sympy", "symgame") or super()._is_users(
            space
        )
