"""Going through all the positions or decisions of a table, with one call in hand at a time."""

from __future__ import annotations

from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from symgame.algorithms.seats import reachable
from symgame.compiler.comparing import Mismatch
from symgame.exploring.calls import POSITIONS, Call, fits_a_call
from symgame.exploring.position_index import PositionIndex
from symgame.exploring.sources import call_source
from symgame.methods.table.table import PositionTable
from symgame.models.model import Model, Node, sign_of
from symgame.models.purity import changed_rules
from symgame.rules.specs import HIGH, NodeSpec
from symgame.runtime.options import UNLIMITED, Options

# A call, which of its nodes lead to decisions, and those of the others that have been met; then
# one of its nodes, by its index and as the model has it.
_InCall: TypeAlias = tuple[Call, list[bool], set[int], int, Node]


class TableReader:
    """Positions go by their numbers in `source`, which runs compiled rules if it can.

    A table that was loaded or unpickled has lost its source, so it gets a new one.
    """

    def __init__(self, model: Model, table: PositionTable, options: Options) -> None:
        self.model, self.table, self.options = model, table, options
        known = table.positions
        self.source = call_source(model, UNLIMITED) if isinstance(known, PositionIndex) else known
        self._rows = array("q")  # of each position of a new source

    def row(self, position: int) -> int:
        """Return the table's row for a position."""
        if self.source is self.table.positions and position < len(self.table):
            return position
        while len(self._rows) <= position:
            row = self.table.positions.find(self.source.node(len(self._rows)))
            if row is None or row >= len(self.table):
                raise changed_rules()
            self._rows.append(row)
        return self._rows[position]

    def bounds(self, position: int) -> Sequence[float]:
        """Return a position's value and its error."""
        return self.table.rows[self.row(position)].tolist()  # type: ignore[no-any-return]

    def call(self, position: int) -> Call:
        """Run a position's call again."""
        self._expand(position)
        call = Call.last_of(self.source)
        if not all(map(fits_a_call, call.specs)):
            raise changed_rules()
        return call

    def _expand(self, position: int) -> None:
        if not position:  # replay refuses rules that have changed, and compiled rules cannot tell
            self.model.spec(self.model.start)
        try:
            self.source.expand(position)
        except Mismatch:
            raise changed_rules() from None
        if self.source.buffer.counts[POSITIONS] > len(self.table):
            raise changed_rules()

    def positions(self) -> Iterator[Node]:
        """Yield the node of each position."""
        source, expanded = self.source, 1
        self._expand(0)
        with self.options.bar("reading", len(self.table), "positions") as bar:
            for position in range(len(self.table)):
                while position >= source.buffer.counts[POSITIONS]:
                    if expanded >= position:
                        raise changed_rules()
                    self._expand(expanded)
                    expanded += 1
                yield source.node(position)
                bar.advance()

    def decisions(self) -> Iterator[tuple[Node, NodeSpec, int]]:
        """Yield each decision's node, all that it offers, and the seat from which it is first met.

        The search is breadth first, so the order and the seats are those of the game's graph.
        """
        met = bytearray(len(self.table))
        met[0] = 1
        queue: deque[tuple[int | _InCall, int]] = deque([(0, 1)])
        with self.options.bar("reading", len(self.table), "positions") as bar:
            while queue:
                at, seat = queue.popleft()
                if isinstance(at, int):
                    call = self.call(at)
                    at = call, call.leads_to_decisions(), set(), 0, self.source.node(at)
                    bar.advance()
                (specs, affines, targets), may_decide, passed, index, node = at
                spec = specs[index]
                if (spec.offered or spec).is_decision:
                    yield node, spec.offered or spec, seat
                for move, to in enumerate(targets[index]):
                    if to >= 0 and not met[to]:
                        met[to] = 1
                        queue.append((to, seat * sign_of(affines[index][move][1])))
                    elif to < 0 and may_decide[~to]:
                        child = self.model.child(node, spec, move, specs[~to])
                        queue.append(((*at[:3], ~to, child), seat))
                    elif to < 0 and to not in passed:  # past the last decision, one path will do
                        passed.add(to)
                        queue.append(((*at[:3], ~to, None), seat))

    def has_choice_of_player_0(self) -> bool:
        """Tell whether player 0 is ever free to choose."""
        call = Call([], [], [])

        def edges_at(*_: int) -> Iterator[tuple[int, int]]:
            for affines, targets in zip(call.affines, call.targets, strict=True):
                edges = zip(affines, targets, strict=True)
                yield from ((to, sign_of(factor)) for (_, factor), to in edges if to >= 0)

        for position, seat in reachable([(0, 1)], edges_at):
            call = self.call(position)
            if any(spec.owner * seat == HIGH for spec in call.specs):
                return True
        return False
