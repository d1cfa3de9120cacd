"""Finding out how large a game is, and why its rules are slow."""

from __future__ import annotations

import linecache
import math
import os
import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from numbers import Real
from time import perf_counter
from types import FrameType
from typing import Any

from symgame.compiler.source import Line, Unsupported, name_of
from symgame.compiler.vm import layout as L
from symgame.errors import RulesError
from symgame.exploring.compiled_graph import stretches
from symgame.exploring.sources import has_machine_code, is_switched_on, machine_for
from symgame.models.any_game import model_of
from symgame.models.model import Game, Model
from symgame.models.replay import RulesModel
from symgame.numbers.reading import show
from symgame.rules.specs import CHANCE, SECRET_ROLL, NodeSpec
from symgame.runtime.frames import tracing
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import MAX_STATES
from symgame.runtime.tracebacks import short_traceback

_TIMED_EDGES, _TIMED_SHARE = 5_000, 0.2  # at most, are replayed with a clock on each line
_MOST_NODES = 10_000_000
_SLICE, _STRETCH = 16, 2_000  # edges between two looks at the clock: replayed, and compiled
_STANDARD = os.path.dirname(os.__file__)
_LINES = 5
_WIDE = 100  # outcomes
_OFTEN = 20  # edges, at most, for each run of a line that is worth a word


@dataclass(frozen=True, repr=False)
class Profile:
    """What `profile` has found. Print it, or read its fields."""

    positions: int
    edges: int
    seconds: float
    is_complete: bool  # whether that is the whole game
    widest_roll: int
    refusal: str = ""  # what kept the rules from compiling
    lines: list[tuple[Line, float]] = field(default_factory=list)  # with their shares of the time
    busiest: str = ""  # the line of compiled rules that Python keeps running

    @property
    def compiled(self) -> bool:
        """Whether compiled rules did all the exploring."""
        return not self.refusal

    def _advice(self) -> Iterator[str]:
        if self.refusal:
            yield "Write that in another way: compiled rules run some tens of times faster."
        if self.busiest:
            yield f"{self.busiest} Give it smaller values, or use integers and tuples there."
        if self.widest_roll >= _WIDE:
            yield "Keep only what matters of the widest roll, as in roll(dice(3).map(sum))."
        if not self.is_complete or self.edges > MAX_STATES:
            yield "Solve with exact=False and max_states=None, which keeps no edges."
        if not self.is_complete:
            yield "Sort whatever has no order, and drop from the state what no longer matters."

    def __repr__(self) -> str:
        extent = "The whole game has" if self.is_complete else "So far, the game has"
        rate = self.edges / max(self.seconds, 1e-9)
        text = [
            f"{extent} {self.positions:,} positions and {self.edges:,} edges.",
            f"That took {self.seconds:.2g} s, at {rate:,.0f} edges a second.",
            f"The rules are not compiled. {self.refusal}" if self.refusal else "The rules compile.",
            f"The widest roll has {self.widest_roll:,} outcomes." * bool(self.widest_roll),
            "The costliest lines, as Python runs them:" * bool(self.lines),
        ]
        for (filename, number), share in self.lines:
            source = textwrap.shorten(linecache.getline(filename, number), 64, placeholder=" ...")
            text.append(f"{share:6.0%}  {os.path.basename(filename)}:{number}  {source}".rstrip())
        advice = [f"  - {sentence}" for sentence in self._advice()]
        return "\n".join(filter(None, [*text, "What to try:" * bool(advice), *advice]))


@short_traceback
def profile(game: Game, seconds: float = 5) -> Profile:
    """Explore a game for at most so many seconds, and report its size and what makes it slow.

    >>> from symgame.games import pig
    >>> report = profile(pig(goal=10))
    >>> report.positions, report.edges, report.compiled
    (810, 2574, True)
    """
    if not isinstance(seconds, Real) or isinstance(seconds, bool) or not 0 < seconds < math.inf:
        raise RulesError(f"seconds is a positive number, not {show(seconds)}.")
    model, times = model_of(game, exact=False), Counter[Line]()
    has_machine_code()  # which may take a while, once
    deadline = perf_counter() + seconds
    with sparing_collector():
        with _timing_lines(times):
            _replayed(model, perf_counter() + _TIMED_SHARE * seconds, _TIMED_EDGES)
        try:
            found = _compiled(model, deadline)
        except Unsupported as refusal:
            found = _replayed(model, deadline, math.inf) | {"refusal": str(refusal)}
    lines = [(line, time / times.total()) for line, time in times.most_common(_LINES)]
    return Profile(**found, lines=lines)


def _timing_lines(times: Counter[Line]) -> AbstractContextManager[None]:
    """Count the nanoseconds of each line of the user's, with those of the libraries it calls."""
    running: list[Line] = []
    last = perf_counter()

    def tick(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal last
        if event == "call" and not _is_own_code(frame):
            return None
        if running and running[-1][1]:
            times[running[-1]] += int(1e9 * (perf_counter() - last))
        if event != "call":
            running.pop()
        if event != "return":
            running.append((frame.f_code.co_filename, frame.f_lineno if event != "call" else 0))
        last = perf_counter()
        return tick

    return tracing(tick)


def _is_own_code(frame: FrameType) -> bool:
    """Tell whether a frame runs the user's code, or that of a bundled game."""
    package, _, module = str(frame.f_globals.get("__name__")).partition(".")
    if package == "symgame":
        return module.startswith(("games", "four21", "yahtzee"))
    filename = frame.f_code.co_filename
    is_installed = filename.startswith((_STANDARD, "<frozen")) or "site-packages" in filename
    is_made = filename == "<string>" and (package != "__main__" or frame.f_code.co_name[0] == "_")
    return not is_installed and not is_made


def _widest(specs: Any) -> int:
    rolls = (x for x in specs if type(x) is NodeSpec and x.kind in (CHANCE, SECRET_ROLL))
    return max((len(x.labels) for x in rolls if len(x.labels) > 1), default=0)


def _replayed(model: Model, deadline: float, most_edges: float) -> dict[str, Any]:
    start, nodes, met, specs = perf_counter(), [model.start], {model.start}, set()
    positions, edges, is_complete = int(model.is_position(model.start)), 0, True
    for node in nodes:  # which grows
        specs.add(spec := model.spec(node))
        for low in range(0, width := len(spec.labels), _SLICE):
            if not (is_complete := edges < most_edges and perf_counter() < deadline):
                break
            for target in model.expand(node, spec, range(low, min(width, low + _SLICE)))[1]:
                edges += 1
                if target not in met:
                    met.add(target)
                    nodes.append(target)
                    positions += model.is_position(target)
        if not is_complete:
            break
    sizes = {"positions": positions, "edges": edges, "widest_roll": _widest(specs)}
    return {**sizes, "seconds": perf_counter() - start, "is_complete": is_complete}


def _compiled(model: Model, deadline: float) -> dict[str, Any]:
    if type(model) is not RulesModel:
        raise Unsupported("is a transform or a graph, and only plain rules compile")
    if not is_switched_on():
        raise Unsupported("is replayed, as SYMGAME_TRACE asks")
    start, machine = perf_counter(), machine_for(model)
    vm, machine.deadline, status = machine.memory.vm, deadline, L.PAUSED
    for status in stretches(machine, _MOST_NODES, _STRETCH):  # noqa: B007
        if perf_counter() > deadline:
            break
    worst = max(machine.program.sites.values(), key=lambda site: site.fills)
    is_busy = worst.fills > max(1000, vm[L.EDGE_COUNT] // _OFTEN)
    return {
        "positions": vm[L.POSITION_COUNT] - (not model.is_position(model.start)),
        "edges": vm[L.EDGE_COUNT],
        "widest_roll": _widest(machine.specs),
        "seconds": perf_counter() - start,
        "is_complete": status == L.DONE,
        "busiest": f"{name_of(worst.where)} ran {worst.fills:,} times in Python." * is_busy,
    }
