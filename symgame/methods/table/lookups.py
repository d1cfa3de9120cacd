"""Looking a node up in a table: its call is replayed, as a small game that ends at positions."""

from __future__ import annotations

from functools import cached_property

from symgame.errors import SymgameError
from symgame.exploring.calls import Call
from symgame.exploring.sparse_game import GameBuilder, SparseGame
from symgame.methods.result import Element, Policy, Result, uniform_over
from symgame.methods.table.backups import BestMoves, ValueInterval, in_floats, in_fractions
from symgame.methods.table.table import PositionTable
from symgame.methods.total.arithmetic import Floats
from symgame.methods.total.kernels import TINY, ULP
from symgame.methods.total.numeric import FloatCertificate
from symgame.methods.total.parts import Part, SolvedParts
from symgame.models.model import Model, Node
from symgame.models.played import Played
from symgame.numbers.reading import to_float
from symgame.rules.specs import END, NodeSpec
from symgame.runtime.options import UNLIMITED, Options

_REMEMBERED = 50_000  # nodes

# Stands at a node where a part of the game is cut off. The result has its value, not this payoff.
CUT_OFF = NodeSpec(END)


class TableLookups:
    """The nodes of a table's positions, less those of one stalling component that is `left_out`."""

    def __init__(
        self, model: Model, table: PositionTable, options: Options, left_out: int | None = None
    ) -> None:
        self.model, self.table = model, table
        self._options, self._left_out = options, left_out

    # These three are caches, which pickling drops. It must drop the first: it sorts the table.
    @cached_property
    def _rows(self) -> dict[Node, int | None]:
        return {}

    @cached_property
    def _parts(self) -> dict[Node, Part]:
        return {}

    @cached_property
    def _components(self) -> dict[int, SolvedParts]:
        return {}

    def _row(self, position: Node) -> int | None:
        if position not in self._rows:
            if len(self._rows) > _REMEMBERED:
                self._rows.clear()
            self._rows[position] = self.table.positions.find(position)
        return self._rows[position]

    def known(self, node: Node, with_moves: bool = True) -> Part | None:
        """Return a part that has a node's value, and its moves if need be; if the table has it."""
        if (found := self._parts.get(node)) is not None:
            return found
        position = self.model.position_of(node)
        if (row := self._row(position)) is None:
            return None
        component = self.table.stalling.get(row)
        if component is not None and component == self._left_out:
            return None
        if node == position and not with_moves:
            return _SolvedCall(self, Call([], [], []), [node], row).result(), 0
        if len(self._parts) > _REMEMBERED:
            self._parts.clear()
        # The table lacks what follows a move that a given strategy does not make.
        root = position if isinstance(self.model, Played) else node
        if root not in self._parts:
            call, nodes = self._replay(root)
            result = _SolvedCall(self, call, nodes, row).result()
            self._parts.update((nodes[index], (result, index)) for index in range(len(call.specs)))
        return self._parts.get(node)

    def _replay(self, root: Node) -> tuple[Call, list[Node]]:
        """Return the rest of a call; and its nodes, followed by the positions that it leads to."""
        model, call, nodes, exits = self.model, Call([], [], []), [root], dict[Node, int]()
        for node in nodes:  # which grows meanwhile
            spec, targets = model.spec(node), []
            affines, children = ((), ()) if spec.kind == END else model.expand(node, spec)
            for child in children:
                if model.seen(child):
                    targets.append(~len(nodes))
                    nodes.append(child)
                else:
                    targets.append(exits.setdefault(child, len(exits)))
            call.add(spec, affines, targets)
        return call, [*nodes, *exits]

    def bounds(self, position: Node) -> list[float]:
        """Return the value and the error of a position that the rules lead to."""
        if (row := self._row(position)) is None:
            raise SymgameError(
                f"The rules lead to {self.model.describe(position)}, which is not in the table.",
                "They are not the rules that it was solved for. Solve them again.",
            )
        return self.table.rows[row].tolist()  # type: ignore[no-any-return]

    def solved_again(self, node: Node, component: int) -> Part:
        """Return a node of a stalling component, whose bounds do not tell which moves to play."""
        if component not in self._components:
            rest = TableLookups(self.model, self.table, self._options, component)
            options = Options(UNLIMITED, self._options.progress)  # solving has listed it once
            self._components[component] = SolvedParts(self.model, options, store=rest)
        parts = self._components[component]
        parts.find(self.model.position_of(node))
        return parts.find(node)


class _SolvedCall:
    """The columns of a result for some `nodes`: those of a call, and then its next positions."""

    def __init__(self, lookups: TableLookups, call: Call, nodes: list[Node], row: int) -> None:
        self._lookups, self._call, self._nodes = lookups, call, nodes
        self._component = lookups.table.stalling.get(row)
        self._exits = [lookups.bounds(position) for position in nodes[len(call.specs) :]]

    def result(self) -> Result:
        built, count = GameBuilder(), len(self._call.specs)
        for spec, affines, targets in zip(*self._call, strict=True):
            built.add(spec, affines, [~to if to < 0 else count + to for to in targets])
        for _ in self._exits:
            built.add(CUT_OFF, (), ())
        game = SparseGame(self._lookups.model, self._nodes, {}, *built.columns())
        columns = self.value, self.best, self.policy
        return Result(game, Floats(), *columns, FloatCertificate(), self.enclosure, self.error)

    @cached_property
    def _intervals(self) -> list[ValueInterval]:
        return in_fractions(self._call, self._exits.__getitem__)[0]

    @cached_property
    def _best(self) -> BestMoves:
        return in_floats(self._call, self._exits.__getitem__)[1]

    def _is_inner(self, index: int) -> bool:
        return bool(self._lookups.model.seen(self._nodes[index]))

    def enclosure(self, index: int) -> tuple[Element, Element]:
        low, value, high = (
            self._intervals[index]
            if self._is_inner(index)
            else ValueInterval.around(self._lookups.bounds(self._nodes[index]))
        )
        return value, 0 if type(value) is float else max(value - low, high - value)

    def value(self, index: int) -> float:
        return to_float(self.enclosure(index)[0])

    def error(self, index: int) -> float:
        value, error = self.enclosure(index)
        if type(value) is float or not self._is_inner(index):
            return to_float(error)
        return to_float(error + ULP * abs(value)) * (1 + 4 * ULP) + TINY

    def best(self, index: int) -> list[int]:
        if self._component is None:
            return self._best.get(index, [])
        result, index = self._lookups.solved_again(self._nodes[index], self._component)
        return list(result.best(index))

    def policy(self, index: int) -> Policy:
        if self._component is None:
            return uniform_over(self.best)(index)
        result, index = self._lookups.solved_again(self._nodes[index], self._component)
        return result.policy(index)
