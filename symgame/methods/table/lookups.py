"""Values and best moves inside a call, found by running it again over a table's intervals."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, cast

from symgame.errors import SymgameError
from symgame.exploring.sparse_game import Error, SparseGame
from symgame.methods.arithmetic import Floats
from symgame.methods.result import Result, uniform_over
from symgame.methods.table.table import PositionTable
from symgame.methods.total.arena import apply_affine
from symgame.methods.total.kernels import TINY, ULP
from symgame.methods.total.numeric import FloatCertificate
from symgame.models.model import Model, Node
from symgame.numbers.reading import to_float, to_mpq
from symgame.rules.positions import AffineMap
from symgame.rules.specs import CHANCE, END, HIGH, NodeSpec

_REMEMBERED = 50_000  # nodes


class Interval(NamedTuple):
    """Fractions, or infinite floats: a value, and proved bounds on it."""

    low: Any
    value: Any
    high: Any


class CallValues:
    """Answers for any node of a position in the table. Node 0 stands for the start."""

    def __init__(self, model: Model, table: PositionTable) -> None:
        self.model, self.table = model, table
        self._known: dict[Node, tuple[Interval, list[int]]] = {}

    @cached_property
    def _rows(self) -> dict[Node, int | None]:
        """The rows found lately. Pickling drops them, as it must: it sorts the table."""
        return {}

    def result(self) -> Result:
        """Return these answers as a result, whose nodes are the model's own and not numbers."""
        game = cast(SparseGame, _Unlisted(self.model))
        columns = self.value, self.best, uniform_over(self.best)
        return Result(game, Floats(), *columns, FloatCertificate(), self.enclosure, self.error)

    def row(self, node: Node) -> int | None:
        """Return the table's row for the position that a node belongs to."""
        position = node[:2]
        if position not in self._rows:
            if len(self._rows) > _REMEMBERED:
                self._rows.clear()
            self._rows[position] = self.table.positions.find(position)
        return self._rows[position]

    def enclosure(self, node: Node) -> tuple[Any, Any]:
        """Return a node's value and a bound on its error, as fractions."""
        low, value, high = self._interval(node or self.model.start)
        return value, 0 if type(value) is float else max(value - low, high - value)

    def value(self, node: Node) -> float:
        """Return the float nearest to a node's value."""
        return to_float(self.enclosure(node)[0])

    def error(self, node: Node) -> float:
        """Return how far `value` may be from the truth."""
        value, error = self.enclosure(node)
        if type(value) is float:
            return 0.0
        if len(node or ()) <= 2:
            return to_float(error)
        return to_float(error + ULP * abs(value)) * (1 + 4 * ULP) + TINY

    def best(self, node: Node) -> list[int]:
        """Return the moves that the bounds do not prove worse than another."""
        return self._backup(node or self.model.start)[1]

    def _interval(self, node: Node) -> Interval:
        if len(node) > 2:
            return self._backup(node)[0]
        if (row := self.row(node)) is None:
            raise SymgameError(
                f"The rules lead to {self.model.describe(node)}, which is not in the table.",
                "They are not the rules that it was solved for. Solve them again.",
            )
        value, error = map(to_mpq, self.table.rows[row].tolist())
        if type(value) is float:
            return Interval(value, value, value)
        return Interval(value - error, value, value + error)

    def _backup(self, root: Node) -> tuple[Interval, list[int]]:
        known, model = self._known, self.model
        if len(known) > _REMEMBERED:
            known.clear()
        stack: list[Any] = [] if root in known else [(root, None, None)]
        while stack:
            node, spec, edges = stack.pop()
            if spec is None:
                spec = model.spec(node)
                edges = ((), ()) if spec.kind == END else model.expand(node, spec)
                stack.append((node, spec, edges))
                stack += [(to, None, None) for to in edges[1] if len(to) > 2 and to not in known]
            else:
                found = (known[to][0] if len(to) > 2 else self._interval(to) for to in edges[1])
                known[node] = _combined(spec, list(map(_mapped, edges[0], found)))
        return known[root]


def _mapped(affine: AffineMap, interval: Interval) -> Interval:
    if affine == (0, 1):
        return interval
    reward, factor = map(to_mpq, affine)
    ends = [apply_affine(reward, factor, end) for end in interval]
    return Interval(*(ends if factor > 0 else reversed(ends)))


def _combined(spec: NodeSpec, edges: list[Interval]) -> tuple[Interval, list[int]]:
    """Return a node's interval from those of its edges, and the moves that may be best."""
    if spec.kind == END:
        return Interval(*[to_mpq(spec.payoff)] * 3), []
    columns = zip(*edges, strict=True)
    if spec.kind == CHANCE:
        if infinite := {edge.value for edge in edges if type(edge.value) is float}:
            return Interval(*[math.fsum(infinite)] * 3), []
        chances = list(map(to_mpq, spec.chances))
        return Interval(*(sum(map(lambda p, x: p * x, chances, ends)) for ends in columns)), []
    pick: Callable[[Any], Any] = max if spec.owner == HIGH else min
    top = Interval(*map(pick, columns))
    return top, [i for i, edge in enumerate(edges) if edge.high >= top.low and edge.low <= top.high]


class _Unlisted:
    """As much of a `SparseGame` as look-ups and sample plays read, with nothing stored."""

    is_symbolic = False
    evidence = None

    def __init__(self, model: Model) -> None:
        self.model = model
        self.nodes = self

    def __getitem__(self, node: Node) -> Node:
        return node or self.model.start

    def require_kinds(self, *_: object) -> None:
        """Do nothing: the solver has refused all kinds but the usual ones."""

    def spec_of(self, node: Node) -> NodeSpec:
        return self.model.spec(self[node])

    def step(self, node: Node, move_index: int) -> tuple[AffineMap, Node]:
        affines, targets = self.model.expand(self[node], self.spec_of(node), [move_index])
        return affines[0], targets[0]

    def describe(self, node: Node) -> str:
        return self.model.describe(self[node])

    def blame(self, error: Error, node: Node) -> Error:
        return error
