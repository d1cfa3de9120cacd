"""Proving early that a game has too many positions, from a stretch of play that can repeat.

If some rolls and moves lead from P to P + D, the rules are run along them once more on P + k * D,
for all k up to the limit at once. If that leads to P + (k + 1) * D, play passes all those
positions. A goal or a wall on the way makes the run fail, so a game that fits is never refused.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import partial
from itertools import count, islice
from types import FunctionType
from typing import Any, TypeAlias

import sympy

from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Model, Node, Wrapper
from symgame.models.phases import Phase
from symgame.models.played import Played
from symgame.numbers.lookalikes import TypedTuple, typed
from symgame.numbers.progressions import ANYTHING, NotUniform, Progression, Trial
from symgame.rules.asking import choose, flip, roll
from symgame.rules.dice import die, weighted
from symgame.rules.reach import names_in
from symgame.rules.rebinding import Rebinding, stand_in
from symgame.rules.snapshot import putting_back
from symgame.rules.specs import NodeSpec

RouteEnd: TypeAlias = list[tuple[Node, NodeSpec, int]]  # sources and move indices, last first

_FAR_IF_WIDE = 100  # since a far position would take long to list what it offers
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
        with _tracing(phases, _is_played(model)):
            proved = next((x for x in _stretches(model, routes) if x.repeats(limit)), None)
        return proved is not None and proved.is_there()


def _is_played(model: Model) -> bool:
    return isinstance(model, Played) or (isinstance(model, Wrapper) and _is_played(model.inner))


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
    far: int = 0  # stretches to a position that is run with real integers

    def repeats(self, limit: int) -> bool:
        """Tell whether the moves lead on in the same way so many times."""
        for self.counter in None, 0, 1, 2:
            trial, end, is_proved = Trial(limit), None, False
            term = partial(Progression.arithmetic, trial)
            with suppress(Exception, NotUniform):
                end = self._end(self._node(term, partial(Progression, trial, None)))
                is_proved = end == self._node(term, lambda: ANYTHING, 1)
            trial.is_over, self.far = True, _FAR_IF_WIDE if trial.has_widened else limit
            if is_proved or (end is None and self.counter is None):
                return is_proved and not trial.has_failed
        return False

    def is_there(self) -> bool:
        """Try real integers too, since `type` and `is` can tell a progression from one."""

        def term(start: int, step: int) -> int:
            return start + self.far * step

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

        node: Node = _between(self.first, self.second, number)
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
def _tracing(phases: set[Phase], is_played: bool) -> Iterator[None]:
    """Run copies of some rules for a while, in which chances may be progressions."""
    before = {phase: phase.run for phase in phases}
    try:
        for phase, run in before.items():
            if not phase.hand_in and (copy := _Tracing(run, is_played)).is_needed:
                phase.run = copy.rules
        yield
    finally:
        for phase, run in before.items():
            phase.run = run


@dataclasses.dataclass(frozen=True, eq=False)
class _Common:
    """Outcomes or moves that every term of a progression has. The rules cannot look at them."""

    _common: Any


def _varies(*numbers: Any) -> bool:
    return Progression in map(type, numbers)


def _weighted(weights: Any, otherwise: Callable[[Any], Any] = weighted) -> Any:
    if type(weights) is not dict or not _varies(*weights.values()):
        return otherwise(weights)
    return _Common(weighted({x: w.as_weight() if _varies(w) else w for x, w in weights.items()}))


def _sized(make: Callable[..., Any], most: int) -> Callable[..., Any]:
    def offer(*sizes: Any) -> Any:
        if len(sizes) > most or not _varies(sizes[-1]):
            return make(*sizes)
        return _Common(make(*sizes[:-1], sizes[-1].as_size()))

    return offer


def _roll(outcomes: Any, **named: Any) -> Any:
    outcomes = _weighted(outcomes, lambda same: same)
    return roll(outcomes._common if type(outcomes) is _Common else outcomes, **named)


def _choose(options: Any, *more: Any, **named: Any) -> Any:
    return choose(options._common if type(options) is _Common else options, *more, **named)


def _flip(p: Any = Fraction(1, 2), **named: Any) -> bool:
    return flip(p.as_weight(below=1) if _varies(p) else p, **named)


def _dividing(kind: Any) -> Callable[..., Any]:
    def make(top: Any, *bottom: Any) -> Any:
        return Fraction(1) * top / (*bottom, 1)[0] if _varies(top, *bottom) else kind(top, *bottom)

    return make


_TWINS: dict[Any, Any] = {flip: _flip, roll: _roll, choose: _choose, weighted: _weighted}
_TWINS |= {die: _sized(die, 1), range: _sized(range, 2)}
_TWINS |= {kind: _dividing(kind) for kind in (Fraction, sympy.Rational)}
_STAND_INS = {id(original): stand_in(original, twin) for original, twin in _TWINS.items()}


class _Tracing(Rebinding):
    also_copied = "fractions", "sympy", "symgame"  # for spellings such as `sympy.Rational`

    def __init__(self, rules: Any, is_played: bool) -> None:
        self._is_played = is_played
        super().__init__(rules, ())

    def _function(self, function: FunctionType) -> FunctionType:
        made = super()._function(function)
        if "range" in names_in(function.__code__):
            made.__globals__.setdefault("range", self.copy(range))
        return made

    def copy(self, value: Any) -> Any:
        if value is choose and self._is_played:  # a strategy must see all the moves
            return value
        self.is_needed |= id(value) in _STAND_INS
        return _STAND_INS.get(id(value)) or super().copy(value)
