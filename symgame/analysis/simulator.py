"""A Monte Carlo simulator that expands nodes lazily: only what is played, and only once.

Outcomes are drawn by inverse transform sampling. Unlike a `Walk`, it draws no number at a
node with one edge. Seeded plays depend on that, so the two loops cannot become one.
"""

from __future__ import annotations

from array import array
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import is_
from typing import Any, NamedTuple

from symgame.analysis.futures import tidy_total
from symgame.analysis.randomness import thresholds
from symgame.errors import SymgameError, TooLargeError
from symgame.models.model import Model, Node, changes_seats
from symgame.models.purity import Audit, audit_node, evenly_spaced, fickle, impure
from symgame.models.routes import add_route, route_text
from symgame.numbers.reading import Number, as_number, is_infinite
from symgame.rules.payoffs import for_each
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHOICE, END, FAILED, PLAYERS, TURN_BASED, NodeSpec, require_kind
from symgame.runtime.memory import sparing_collector
from symgame.runtime.progress import Progress

# Past so many nodes or table entries, a game too large to solve is explored afresh.
_REMEMBERED, _ENTRIES = 1_000_000, 50_000_000
_BATCH = 256  # plays between two rounds of checks
_FIRST_AUDITS = 24

_EDGES = 2  # where a record's edges begin
_UNPLAYED = -1
_REJECTED, _MAX_TRIES = object(), 100_000


class _Visited(NamedTuple):
    node: Node
    spec: NodeSpec
    arrival: tuple[int, int] | None  # the record and the index of the edge that first led here


class Simulator:
    """Sampling is memory-bound, so the visited nodes are packed into one flat array of integers.

    A node's record there holds the number of its thresholds, 1 if a step begins at it, and then
    for each edge the record that it leads to and the number of its affine map.
    """

    def __init__(self, model: Model, draw: Callable[[], float], max_steps: int) -> None:
        self._model, self._draw, self._max_steps = model, draw, max_steps
        self._audit, self._is_reviewed = Audit(self._run_again), False
        self.has_rejected = False
        self._forget()

    def _forget(self) -> None:
        self._table = array("i")
        self._records: dict[Node, int] = {}
        self._visited: dict[int, _Visited] = {}
        self._fresh: list[int] = []  # the records made since the last checks
        self._blanks: dict[NodeSpec, array[int]] = {}  # records with no edge played
        self._thresholds: list[list[float] | None] = []  # `None` at an end
        self._affines, self._affine_numbers = [IDENTITY], {IDENTITY: 0}

    def play(self, plays: int, progress: bool) -> Counter[Any]:
        """Return how often each total came up; `None` stands for a play that was stopped."""
        totals: Counter[Any] = Counter()
        model = self._model
        with Progress("simulating", plays, "plays", progress) as bar, sparing_collector():
            try:
                for done in range(0, plays, _BATCH):
                    batch = min(_BATCH, plays - done)
                    # An abandoned model draws no more numbers, which the next one is to have.
                    totals.update(self._accepted() for _ in range(batch) if not model.is_abandoned)
                    if model.is_abandoned:
                        break
                    self._review()
                    bar.advance(batch)
            finally:
                self._forget()  # a notebook keeps the traceback, and with it the simulator
        return totals

    def _accepted(self) -> Number | None:
        """Rejection sampling: play again until no `assume` fails."""
        tries = 1
        while (total := self._once()) is _REJECTED:
            self.has_rejected, tries = True, tries + 1
            if tries > _MAX_TRIES:
                raise TooLargeError(
                    f"An assume failed in {_MAX_TRIES:,} plays in a row: it is too rare to "
                    "simulate in a game this large, or it cannot hold.",
                    "Simulate explore(game), which is the game conditioned.",
                )
        return total

    def _once(self) -> Number | None:
        if len(self._visited) > _REMEMBERED or len(self._table) > _ENTRIES:
            self._review()
            self._forget()
        table, all_cuts, draw, left = self._table, self._thresholds, self._draw, self._max_steps
        at = 0 if table else self._add(self._model.start, None)
        passed: list[int] = []
        while (cuts := all_cuts[table[at]]) is not None:
            left -= table[at + 1]
            if left < 0:
                return None
            edge = at + _EDGES + 2 * bisect(cuts, draw()) if cuts else at + _EDGES
            to = table[edge]
            at = self._follow(at, edge) if to < 0 else to
            if affine := table[edge + 1]:
                passed.append(affine)
        if (end := self._visited[at].spec).kind == FAILED:
            return _REJECTED
        return _total([self._affines[affine] for affine in passed], end.payoff)

    def _follow(self, at: int, edge: int) -> int:
        node, spec, arrival = self._visited[at]
        move_index = (edge - at - _EDGES) // 2
        try:
            (affine,), (child,) = self._model.expand(node, spec, (move_index,))
        except Exception as error:
            self._blame(error, node, arrival)
            raise
        to = self._records.get(child)
        self._table[edge] = to = self._add(child, (at, move_index)) if to is None else to
        number = (
            0 if affine is IDENTITY else self._affine_numbers.setdefault(affine, len(self._affines))
        )
        if number == len(self._affines):
            self._affines.append(affine)
        self._table[edge + 1] = number
        return to

    def _add(self, node: Node, arrival: tuple[int, int] | None) -> int:
        model, table = self._model, self._table
        try:
            spec = model.spec(node)
            blank = self._blanks.get(spec) or self._blank(spec)
        except Exception as error:
            self._blame(error, node, arrival)
            raise
        at = self._records[node] = len(table)
        table += blank
        table[at + 1] = model.is_step(node, spec)
        self._visited[at] = tuple.__new__(_Visited, (node, spec, arrival))
        self._fresh.append(at)
        return at

    def _blank(self, spec: NodeSpec) -> array[int]:
        if spec.kind != FAILED:
            require_kind(spec, "simulate", TURN_BASED | {PLAYERS})
        if spec.kind == CHOICE and not spec.is_decision:
            raise SymgameError(
                "simulate cannot play an inner max or min that has no scale: "
                "that is always played best, which takes solving.",
                "Use evaluate(...).distribution() or .play(), or simulate the rules themselves.",
            )
        blank = array("i", [_UNPLAYED]) * (_EDGES + 2 * len(spec.labels))
        blank[0] = len(self._thresholds)
        self._thresholds.append(None if spec.kind in (END, FAILED) else thresholds(spec.chances))
        self._blanks[spec] = blank
        return blank

    def _review(self) -> None:
        """Each answer is remembered, so rules or a strategy that draw their own would bias all."""
        fresh, self._fresh = self._fresh, []
        if not fresh:
            return
        sample = fresh[-1:]
        if not self._is_reviewed:
            choices = [at for at in fresh if self._visited[at].spec.offered is not None] or fresh
            sample += evenly_spaced(fresh, _FIRST_AUDITS) + evenly_spaced(choices, _FIRST_AUDITS)
        self._is_reviewed = True
        self._audit.review(fresh, sample)

    def _run_again(self, at: int, _: bool) -> None:
        node, spec, arrival = self._visited[at]
        targets = self._table[at + _EDGES : at + _EDGES + 2 * len(spec.labels) : 2]
        played = [move_index for move_index, to in enumerate(targets) if to != _UNPLAYED]
        try:
            if audit_node(self._model, node, played[:3], partial(is_, spec)) is None:
                raise impure(self._model, node) if spec.offered is None else fickle()
        except Exception as error:
            self._blame(error, node, arrival)
            raise

    def _blame(self, error: Exception, node: Node, arrival: tuple[int, int] | None) -> None:
        add_route(error, self._model, node, route_text(self._model, self._edges_back(arrival)))

    def _edges_back(self, arrival: tuple[int, int] | None) -> Iterator[tuple[Node, NodeSpec, int]]:
        while arrival is not None:
            at, move_index = arrival
            node, spec, arrival = self._visited[at]
            yield node, spec, move_index


def _total(affines: Sequence[AffineMap], payoff: Number) -> Number:
    """Add up only once play has ended: a long discounted total is a huge fraction."""
    if is_infinite(payoff):
        return -payoff if sum(changes_seats(factor) for _, factor in affines) % 2 else payoff
    total = payoff
    for reward, factor in reversed(affines):
        total = reward + factor * total
    return total if type(total) is int else for_each(as_number, tidy_total(total))
