"""Comparing compiled rules with replay, wherever they have done something for the first time.

The machine stops before the first use of each branch, roll, return and expanded expression, and
now and then besides. The path there is noted. Once the rest of that call is known, replay runs
the path, and what follows it, to the next positions.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING
from weakref import WeakSet

from symgame.compiler.returns import InnerPart
from symgame.compiler.source import warn_if_bug
from symgame.compiler.vm import layout as L
from symgame.compiler.vm.memory import Memory
from symgame.compiler.vm.searches import path_in_call, path_in_game
from symgame.errors import TooLargeError
from symgame.models.model import Model
from symgame.models.phases import RulesNode

if TYPE_CHECKING:
    from symgame.compiler.machine import Machine

_PATHS = 48  # that are replayed from a noted edge on; of more, an even sample is

distrusted: WeakSet[Model] = WeakSet()  # rules that only replay may run from now on


class Mismatch(Exception):
    """Compiled rules and replay disagree, so nothing that the former have given counts."""


class Comparison:
    """The paths of one machine that replay has yet to confirm."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._paths: dict[int, set[tuple[int, ...]]] = {}  # of moves, by the node they start at
        self._marked: list[int] = []  # the words of code that say that those were taken

    def note(self, is_call: bool) -> None:
        """Note the edge at which the machine is `UNTRIED`, and let it go on."""
        vm, views = self._memory.vm, self._memory.views
        start, moves = (-1, path_in_call(vm, views)) if is_call else path_in_game(vm, views)
        self._paths.setdefault(start, set()).add(moves)
        if vm[L.WANTED] == L.NOTHING:
            vm[L.SAMPLE_AT] = 2 * vm[L.EDGE_COUNT] + 1000
        else:
            views[L.CODE][vm[L.WANTED]] = 1
            self._marked.append(vm[L.WANTED])

    def abandon(self) -> None:
        """Forget a call that was not finished. Its branches are then untried again."""
        for word in self._marked:
            self._memory.views[L.CODE][word] = 0
        self._paths, self._marked = {}, []

    def settle(self, machine: Machine) -> None:
        """Replay what has been noted, and raise `Mismatch` at any difference."""
        noted, self._paths, self._marked = self._paths, {}, []
        vm, origins = self._memory.vm, self._memory.views[L.ORIGINS]

        def in_call(target: int) -> tuple[bool, int]:
            return (True, target) if target >= 0 else (False, ~target)

        def in_game(target: int) -> tuple[bool, int]:
            row = L.ORIGIN_WORDS * target
            return (True, origins[row]) if origins[row + L.PARENT] < 0 else (False, target)

        for start, paths in noted.items():
            position = machine.node(vm[L.POSITION] if start < 0 else in_game(start)[1])
            root, read = (vm[L.NODE_COUNT] - 1, in_call) if start < 0 else (start, in_game)
            try:
                is_same = all(_agreements(machine, position, root, paths, read))
            except (TooLargeError, MemoryError):
                raise
            except Exception:  # replay refuses the rules, and will do so again with a route
                is_same = None
            if not is_same:
                distrusted.add(machine.model)
                mismatch = Mismatch(f"replay differs at {machine.model.describe(position)}")
                if is_same is False:
                    warn_if_bug(mismatch)
                raise mismatch


def _agreements(
    machine: Machine,
    position: RulesNode,
    root: int,
    paths: set[tuple[int, ...]],
    read: Callable[[int], tuple[bool, int]],
) -> Iterator[bool]:
    """Yield, fact by fact, whether a compiled call is as replay has it.

    `read` tells whether an edge's target is a position, and gives its number as that or as a node.
    """
    model, views, count = machine.model, machine.memory.views, machine.memory.vm[L.NODE_COUNT]
    stack = [(position, root, paths, 1)]
    while stack:
        node, number, paths, share = stack.pop()
        if number >= count:  # the search has stopped at a limit
            continue
        spec, offer = model.spec(node), machine.specs[views[L.SPECS][number]]
        offer = offer.spec if isinstance(offer, InnerPart) else offer
        yield spec is (offer.offered or offer)
        if not (width := len(offer.labels)):
            continue
        kept = machine.played.moves_of(offer) if machine.played else range(width)
        share, wanted = _PATHS if () in paths else share, {path[0] for path in paths if path}
        is_on_the_way = share == 1 and wanted
        moves = sorted(wanted.union(() if is_on_the_way else _spread(width, share, number)))
        edges = model.expand(node, spec, [kept[move] for move in moves])
        for move, affine, child in zip(moves, *edges, strict=True):
            edge = views[L.INDPTR][number] + move
            is_position, target = read(views[L.INDICES][edge])
            yield affine == machine.affines[views[L.AFFINES][edge]]
            yield child == machine.node(target) if is_position else len(child) > 2
            if not is_position:
                rest = {path[1:] for path in paths if path[:1] == (move,)}
                stack.append((child, target, rest, max(1, share // len(moves))))


def _spread(width: int, count: int, shift: int) -> set[int]:
    """Return at most `count` of a node's moves, evenly spaced."""
    return {(shift + i * width // count) % width for i in range(count)}
