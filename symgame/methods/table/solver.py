"""Running the depth-first kernels: all that they need Python for, and the limits on a game."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from symgame.compiler.comparing import Mismatch
from symgame.exploring.calls import POSITIONS, CallSource, grown
from symgame.exploring.limits import SizeGuard, too_large
from symgame.exploring.replayed_calls import ReplayedCalls
from symgame.methods.table import layout
from symgame.methods.table.handover import SourcePositions, solve_component
from symgame.methods.table.layout import Component, TarjanStacks
from symgame.methods.table.numbers import FloatNumbers
from symgame.methods.table.search import run_search
from symgame.methods.table.table import PositionTable
from symgame.models.purity import Audit, audit_call
from symgame.models.routes import add_route, route_text
from symgame.native.jit import Runner
from symgame.runtime import memory
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import Options
from symgame.runtime.progress import Progress

# In words read, of which machine code does some 500 million a second.
_SLICE = 1_000_000  # between two looks at the limits
_LOOK = 0.05  # seconds between two looks at the memory
_CALM_CALLS = 16  # calls expanded by Python between two looks at their size
_HELP_BYTES = 100  # that the general solver takes for each word of a component

# For each array that grows, its name in `TarjanStacks`, and the entry that counts what is in use.
_GROWING = {
    layout.TABLE: ("table", None),
    layout.FRAMES: ("frames", layout.DEPTH),
    layout.PATH: ("path", layout.PATH_TOP),
    layout.HELD: ("held", layout.HELD_TOP),
    layout.MEMBERS: ("members", None),
}
_INDICES = {"mark": np.int32, "pick": np.int64, "row_end": np.int64, "column": np.uint32}


class DepthFirstSolver:
    """Solves the game of a source in floats, with proved errors."""

    def __init__(self, source: CallSource, options: Options) -> None:
        self._options = options
        self._begin(source)

    def _begin(self, source: CallSource) -> None:
        self._source = source
        self._numbers = FloatNumbers(source)
        self._at = np.zeros(layout.ENTRIES, np.int64)
        self._state = TarjanStacks(
            self._at,
            np.zeros(8, float),
            table=np.zeros((1024, 2), float),
            frames=np.zeros((1024, 5), np.int64),
            path=np.zeros(1024, np.int32),
            members=np.zeros((1024, 3), np.int64),
            held=np.zeros(1024, np.int32),
        )
        self._part = _component(1024)
        self._runner = Runner()
        start = source.model.state(source.model.start)
        self._size_guard = SizeGuard(start, self._options.max_states)
        self._audit = Audit[int](
            lambda n, is_suspect: audit_call(source.model, source.node(n), is_suspect)
        )
        self._recent: list[int] = []  # the calls that Python has expanded since the last look
        self._weighed = self._shown = 0
        self._due = 0.0
        self._stalling: dict[int, int] = {}
        self.needs_graph = False  # whether a node does not fit a call, or the model is abandoned
        self.helped = 0  # components that the general solver has taken

    @property
    def nodes(self) -> int:
        """How many nodes have been met. A graph of the game would have at least as many."""
        return int(self._at[layout.NODES_MET])

    def run(self, max_helped: float = np.inf) -> PositionTable | None:
        """Return the table; or `None` if it `needs_graph`, or needed the general solver too often.

        In that last case it may be run again, to go on.
        """
        with suppress(Mismatch):
            return self._solve(max_helped)
        self._begin(ReplayedCalls(self._source.model, self._options.max_states))
        return self._solve(max_helped)

    def _solve(self, max_helped: float) -> PositionTable | None:
        with self._options.bar("solving", unit="positions") as bar, sparing_collector():
            try:
                if not self._run(bar, max_helped):
                    return None
            except MemoryError:
                raise memory.out_of_memory(self._so_far()) from None
            except Mismatch:
                raise
            except Exception as error:
                self._blame(error)
                raise
        count = self._count()
        return PositionTable(self._source, self._state.table[:count], self._stalling, self.nodes)

    def release(self) -> None:
        """Drop the arrays, which a notebook would keep with the traceback of an error."""
        vars(self).clear()

    def _run(self, bar: Progress, max_helped: float) -> bool:
        source, numbers, at = self._source, self._numbers, self._at.data
        step, known = self._bind()
        while (why := step()) != layout.FINISHED:
            if why == layout.NEEDS_CALL:
                source.expand(at[layout.PENDING])
                at[layout.LOADED] = 1
                self.needs_graph = source.model.is_abandoned or not numbers.update()
                if self.needs_graph:
                    return False
                self._recent.append(at[layout.PENDING])
                if not self._size_guard.is_calm or len(self._recent) >= _CALM_CALLS:
                    self._look(bar)
            elif why == layout.PAUSED:
                self._look(bar)
            elif why != layout.NEEDS_HELP:
                self._grow(why, at[layout.ROOM])
            elif self.helped < max_helped:
                self._help()
            else:
                return False
            now = self._in_use()
            if now[0] != known[0] or any(map(lambda a, b: a is not b, now[1:], known[1:])):
                step, known = self._bind()
        self._look(bar)
        count = self._count()
        self._audit.review(sample=range(count - 1, -1, -(count // 8 + 1)))
        return True

    def _in_use(self) -> tuple[Any, ...]:
        source = self._source
        arrays = self._state, self._numbers.arrays, self._part, source.buffer
        return source.native, *arrays

    def _bind(self) -> tuple[Callable[[], int], tuple[Any, ...]]:
        known = self._in_use()
        return self._runner.bind(run_search, *known[1:], *known[0], _SLICE), known

    def _count(self) -> int:
        return max(1, int(self._source.buffer.counts[POSITIONS]))

    def _so_far(self) -> str:
        return f"{self._count():,} positions"

    def _look(self, bar: Progress) -> None:
        """Check the limits, and show progress."""
        self._audit.review(self._recent)
        self._recent.clear()
        source, count, limit = self._source, self._count(), self._options.max_states
        fault = f"more than {limit:,} positions" if count > limit else ""
        if count > self._weighed and not fault:
            newest = source.model.state(source.node(count - 1))
            amounts = source.specs[-1].payoff, *source.affines[-1]
            fault = self._size_guard.fault(newest, count - self._weighed, amounts)
            self._weighed = count
        if fault:
            raise too_large(
                fault, source.model, SourcePositions(source, range(count)), source.specs
            )
        if time.monotonic() >= self._due:
            memory.require(source.nbytes, self._so_far())  # room for its tables to double
            entered = int(self._at[layout.ENTERED])
            bar.note(f"{self._at[layout.EDGES] / 1e6:,.1f}M edges, {memory.used() / 1e9:.1f} GB")
            bar.advance(entered - self._shown)
            self._shown, self._due = entered, time.monotonic() + _LOOK
            gc.collect(0)

    def _grow(self, why: int, length: int) -> None:
        if why == layout.COMPONENT:
            self._part = _component(0)  # first, to free the old one
            memory.require(32 * length, self._so_far())
            self._part = _component(length * 5 // 4)
            return
        name, entry = _GROWING[why]
        array = getattr(self._state, name)
        memory.require(array.nbytes, self._so_far())
        used = len(array) if entry is None else int(self._at[entry])
        self._state = self._state._replace(**{name: grown(array, 2 * length, used)})

    def _help(self) -> None:
        at, state = self._at, self._state
        first, last = int(at[layout.FIRST]), int(at[layout.WAITING])
        words = int(at[layout.HELD_TOP] - state.members[first, layout.BEGIN])
        if words > _SLICE:
            memory.require(_HELP_BYTES * words, self._so_far())
        if solve_component(self._source, state, self._numbers.arrays, self._part, self._route):
            members = state.members[first:last, layout.POSITION].tolist()
            self._stalling.update(dict.fromkeys(members, self.helped))
        self.helped += 1
        at[layout.STAGE] = layout.PROVED

    def _blame(self, error: Exception) -> None:
        position = int(self._at[layout.PENDING])
        if position >= 0:
            add_route(error, self._source.model, self._source.node(position), self._route())

    def _route(self) -> str:
        """Return the end of the search's path, which leads to where it is now."""
        frames = self._state.frames[: self._at[layout.DEPTH]][::-1]
        steps = (step for frame in frames for step in reversed(self._steps(*frame.tolist()[:4])))
        return route_text(self._source.model, steps)

    def _steps(self, position: int, begin: int, nodes: int, cursor: int) -> list[Any]:
        """Return the way through a call on the path, to the edge that was taken last."""
        model, path, first = self._source.model, self._state.path, begin + nodes
        widths = self._numbers.arrays.width[path[begin:first]]
        ends = np.cumsum(widths, dtype=np.int64)
        targets, edge = path[first : first + 2 * ends[-1] : 2], (cursor - first) // 2 - 1
        moves: list[int] = []
        while edge >= 0:
            owner = int(np.searchsorted(ends, edge, side="right"))
            moves.insert(0, int(edge - ends[owner] + widths[owner]))
            edge = int(np.argmax(targets == ~owner)) if owner < nodes - 1 else -1
        node, steps = self._source.node(position), []
        for move in moves:
            steps.append((node, spec := model.spec(node), move))
            node = model.expand(node, spec, [move])[1][0]
        return steps


def _component(length: int) -> Component:
    return Component(*(np.zeros(length, _INDICES.get(name, float)) for name in Component._fields))
