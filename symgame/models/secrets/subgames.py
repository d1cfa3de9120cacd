"""A subgame in sequence form (Koller, Megiddo and von Stengel).

A side's sequence is its last move and the information set of that move; 0 is the empty one. If x
and y give the chance that each side plays all the moves of each sequence, the subgame is worth

    the sum over its leaves of  x[first] * y[second] * chance * (reward + factor * value(exit))

A root is any node that both players know play to be at. If both see what happens there, the
subgame is that one event.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import gmpy2

from symgame.errors import RulesError, SymbolicError, SymgameError
from symgame.models.model import Model, Node
from symgame.models.secrets.records import Record
from symgame.models.secrets.views import Views
from symgame.numbers.reading import Number, is_infinite, is_symbolic, show, to_mpq
from symgame.rules.positions import IDENTITY
from symgame.rules.specs import BOTH, END
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import Options

# Both sides' sequences, the chance, the reward, the factor and the exit: the next root, or `None`.
Leaf: TypeAlias = tuple[int, int, Any, Any, Any, Any]
# The chance of each option of an information set.
Mix: TypeAlias = Sequence[Any]
# The chances of histories, by both sides' views, both sides' sequences and the affine map so far.
_Bundle: TypeAlias = dict[tuple[int, int, int, int, Any], Any]

ONE = gmpy2.mpq(1)


class InfoSet(NamedTuple):
    """Its moves are the sequences from `first` on, and each extends the sequence `parent`."""

    view: int
    options: tuple[Any, ...]
    parent: int
    first: int

    @property
    def moves(self) -> range:
        """The sequences that end in its moves."""
        return range(self.first, self.first + len(self.options))


class Subgame:
    """Each side's information sets, each after those that lead to it; and the leaves.

    With `keeps_seen`, `seen_at_leaves` has all that each side has seen at each leaf.
    """

    def __init__(self, views: Views, root: Node, keeps_seen: bool = False) -> None:
        self.views, self.root, self._keeps_seen = views, root, keeps_seen
        self.seen_at_leaves: list[tuple[tuple[Any, ...], ...]] = []
        self.sets: tuple[list[InfoSet], list[InfoSet]] = [], []
        self.sizes = [1, 1]  # how many sequences each side has
        self.leaves: list[Leaf] = []
        self.sure: dict[int, int | None] = {}  # by view, the one vertex that a chooser can be at
        self.histories = 0
        self._firsts: dict[int, int] = {}
        self._arrivals: set[tuple[int, tuple[Any, ...], int]] = set()  # side, `seen`, meeting
        vertex = views.vertex(root)
        start = {vertex: {(*views.at_root(root), 0, 0, IDENTITY): ONE}}
        if views.spec(vertex).seen_by is BOTH:
            self._advance(vertex, start[vertex], None, {}, {})
            return
        _check_records(views, vertex)
        pending: list[tuple[Any, dict[int, _Bundle]]] = [(vertex, start)]
        with sparing_collector():
            while pending:
                key, bundles = pending.pop()
                record = views.record(key)
                later: dict[Any, Any] = {}
                for vertex in record.vertices:
                    self.histories += len(bundles[vertex])
                    self._advance(vertex, bundles.pop(vertex), record, bundles, later)
                    views.check_size(self.histories + len(self.leaves), vertex)
                pending += reversed(later.values())
        if self._arrivals:
            self._check_meetings()

    def _check_meetings(self) -> None:
        """Refuse a subgame whose beginning alone would let a side tell two choices apart."""
        views = self.views
        known = {(side, views.seen[x.view], x.options) for side in (0, 1) for x in self.sets[side]}
        starts = {(side, seen[:end]) for side, seen, _ in known for end in range(len(seen) + 1)}
        met = set(pending := [x for x in self._arrivals if x[:2] in starts])
        for side, seen, vertex in pending:  # which grows meanwhile
            options = next((x.labels for who, x in views.choosers(vertex) if who == side), None)
            if (side, seen, options) in known:
                where = views.model.describe(views.node(vertex))
                raise RulesError(
                    f"A subgame would tell the chooser at {where} that play is there, "
                    "but a strategy could not know it: another history has "
                    f"seen={show(seen)} and the same options, after fewer calls.",
                    "Let both histories make as many calls before that choice, or keep them in "
                    "one function. If the player does know, reveal it.",
                )
            for _, to, public, private in () if options else views.edges(vertex):
                step = side, (*seen, told[2]) if (told := private[side]) else seen, to
                if not public and step[:2] in starts and step not in met and views.spec(to).labels:
                    met.add(step)
                    pending.append(step)

    def _advance(
        self,
        vertex: int,
        bundle: _Bundle,
        record: Record | None,
        bundles: dict[int, _Bundle],
        later: dict[Any, Any],
    ) -> None:
        """Move the histories at a vertex along its edges, to `bundles`, or to `later` if public."""
        views, extend, leaves = self.views, self.views.extend, self.leaves
        choosers, chances = views.choosers(vertex), views.spec(vertex).chances
        rows = []
        for (view0, view1, first, second, affine), chance in bundle.items():
            sequences = [first, second]
            for side, choice in choosers:
                view = view1 if side else view0
                sequences[side] = self._enter(side, view, sequences[side], choice.labels, vertex)
            rows.append((view0, view1, sequences[0], sequences[1], affine, chance))
        moves = product(*(range(len(choice.labels)) for _, choice in choosers))
        for i, (step, to, public, (told0, told1)) in enumerate(views.edges(vertex)):
            shifts = [0, 0]
            for (side, _), move_index in zip(choosers, next(moves, ()), strict=True):
                shifts[side] = move_index
            (shift0, shift1), spec = shifts, views.spec(to)
            share = as_element(chances[i]) if chances else None
            step = step if step is IDENTITY else (as_element(step[0]), as_element(step[1]))
            payoff, into, may_tell = as_element(spec.payoff), None, False
            if record and spec.kind != END:
                vertices, label = record.after[public] if public else (None, None)
                ahead = views.record(vertices) if vertices else record
                # It gives nothing away if no other history goes on with the same public events.
                may_tell = to == ahead.meeting and bool(ahead.vertices)
                if to != ahead.meeting:
                    group = later.setdefault(public, (vertices, {}))[1] if public else bundles
                    into = group.setdefault(to, {})
            if may_tell or (self._keeps_seen and into is None):
                news = [(told[2],) if told else () for told in (public or told0, public or told1)]
                pairs = [
                    tuple(views.seen[view] + new for view, new in zip(row, news, strict=False))
                    for row in rows
                ]
                self.seen_at_leaves += pairs if self._keeps_seen else ()
                if may_tell:
                    self._arrivals.update((side, x[side], to) for x in pairs for side in (0, 1))
            for view0, view1, first, second, affine, chance in rows:
                first, second = first + shift0, second + shift1
                if share is not None:
                    chance = chance * share
                if step is not IDENTITY:
                    affine = affine[0] + affine[1] * step[0], affine[1] * step[1]
                if spec.kind == END:
                    leaves.append((first, second, chance, affine[0] + affine[1] * payoff, 1, None))
                elif into is None:
                    leaves.append((first, second, chance, affine[0], affine[1], views.node(to)))
                else:
                    if public:
                        view0, view1 = extend(view0, public, label), extend(view1, public, label)
                    if told0:
                        view0 = extend(view0, told0, told0[2])
                    if told1:
                        view1 = extend(view1, told1, told1[2])
                    key = view0, view1, first, second, affine
                    into[key] = into[key] + chance if key in into else chance

    def _enter(
        self, side: int, view: int, parent: int, options: tuple[Any, ...], vertex: int
    ) -> int:
        """Return the sequence of the first move at a view."""
        self.views.offer(view, options, vertex)
        if self.sure.setdefault(view, vertex) != vertex:
            self.sure[view] = None
        if view not in self._firsts:
            self._firsts[view] = self.sizes[side]
            self.sets[side].append(InfoSet(view, options, parent, self.sizes[side]))
            self.sizes[side] += len(options)
        return self._firsts[view]

    @cached_property
    def exits(self) -> list[Node]:
        """The roots at which play goes on."""
        return list(dict.fromkeys(leaf[5] for leaf in self.leaves if leaf[5] is not None))

    @cached_property
    def by_seen(self) -> dict[tuple[Any, ...], list[tuple[int, int]]]:
        """The side and the index of each information set, by what its chooser has seen."""
        found: dict[tuple[Any, ...], list[tuple[int, int]]] = {}
        for side, sets in enumerate(self.sets):
            for index, infoset in enumerate(sets):
                found.setdefault(self.views.seen[infoset.view], []).append((side, index))
        return found

    def plan(self, side: int, mix: Callable[[int], Mix | None]) -> list[Any]:
        """Return the chance of each of a side's sequences. `mix` is asked only where play comes."""
        plan = [ONE] + [0] * (self.sizes[side] - 1)
        for index, (_, options, parent, first) in enumerate(self.sets[side]):
            if (reach := plan[parent]) != 0:
                weights = mix(index)
                assert weights is not None
                plan[first : first + len(options)] = [reach * weight for weight in weights]
        return plan


class Subgames(Views):
    """Builds subgames on demand, and keeps those that hold a secret."""

    def __init__(self, model: Model, options: Options) -> None:
        super().__init__(model, options)
        self._subgames: dict[Node, Subgame] = {}

    def subgame(self, root: Node) -> Subgame:
        """Return the subgame that begins at a node."""
        found = self._subgames.get(root) or Subgame(self, root)
        if found.histories and root not in self._subgames:
            self._subgames[root] = found
            self.histories += found.histories + len(found.leaves)
        return found


def _check_records(views: Views, root: int) -> None:
    """Refuse a cycle of public records, or too many histories, before any is listed."""
    sizes: dict[Any, int] = {}
    path: dict[Any, Any] = {root: iter(views.record(root).after.values())}
    while path:
        key = next(reversed(path))
        for vertices, _ in path[key]:
            if vertices in path:
                raise views.carried(views.record(vertices).vertices[0])
            if vertices not in sizes:
                path[vertices] = iter(views.record(vertices).after.values())
                break
        else:
            record = views.record(path.popitem()[0])
            ends = sum(
                len(vertices) for vertices, _ in record.after.values() if not sizes[vertices]
            )
            below = sum(sizes[vertices] for vertices, _ in record.after.values())
            sizes[key] = len(record.vertices) + ends + below
            views.check_size(sizes[key], root)


def as_element(number: Number) -> Any:
    """Return a number of the game in the form that leaves have: a gmpy2 fraction, or a formula."""
    if type(number) is int or is_symbolic(number):
        return number
    if is_infinite(number):
        raise refuse_infinite()
    return to_mpq(number)


def refuse_infinite() -> SymgameError:
    """Return the error for a payoff that cannot be mixed."""
    return SymgameError(
        "A game with secrets or simultaneous moves cannot be solved with an infinite payoff.",
        "Leave a forbidden move out of the options, or give it a large finite payoff.",
    )


def refuse_symbols(fact: str) -> SymbolicError:
    """Return the error for a game in which best play would depend on a symbol."""
    return SymbolicError(
        f"{fact}, but a game with secrets or simultaneous moves is solved only in numbers.",
        "Use sweep for a grid of numbers, or evaluate for the formula of given strategies.",
    )
