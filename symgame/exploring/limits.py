"""The limits on exploring, and naming what passed them."""

from __future__ import annotations

import heapq
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any

from symgame.errors import TooLargeError
from symgame.models.model import Model, Node, arguments_of
from symgame.numbers.counts import FOR_ANY_N
from symgame.numbers.reading import is_symbolic, show
from symgame.rules.specs import CHANCE, END, NodeSpec
from symgame.runtime.options import EDGES_PER_STATE, MAX_STATES, UNLIMITED

BYTES_PER_STATE = 100  # for arguments that swell, such as a history
MAX_BITS = 8_192  # of numbers that keep growing, such as a doubling stake

_PATIENCE = 60  # steps of a search that find no larger state
_SLACK = 1_000  # bytes by which arguments may pass those of the start, and not be counted
_PROBED_BYTES = 1_500_000  # of the states among which to look for a bound on an argument
_WAY_OUT = (
    "If the game has no last position, try solve({}, within=(low, high)) with a range that holds "
    "every position's value, such as (0, 1) for a chance; or bound its state, or cut it off with "
    "with_horizon. Otherwise merge outcomes with map, split a turn with a second @game function, "
    "or pass a larger max_states."
)


def bits_of(value: Any) -> int:
    """Return the length of a rational number, and 0 for anything else."""
    if type(value) is int or type(value) is Fraction:
        return value.numerator.bit_length() + value.denominator.bit_length()
    return 0


def _argument_bytes(state: Any) -> int:
    return sum(map(sys.getsizeof, getattr(state, "_state", ())))


def outgrows(state: Any, start: Any) -> bool:
    """Tell whether a state is far larger than the start, so a few more steps may fill memory."""
    return _argument_bytes(state) > _argument_bytes(start) + _SLACK


class SizeGuard:
    """Watches for growth that would exhaust time or memory long before `max_states`.

    That is a history that lengthens, or a stake that doubles: Python hashes all the powers of 2
    to just 61 values, so look-ups slow down too.
    """

    def __init__(self, start: Any, max_states: int) -> None:
        states = MAX_STATES if max_states == UNLIMITED else max(max_states, MAX_STATES)
        self._usual = _argument_bytes(start) + _SLACK
        self._room = BYTES_PER_STATE * states
        self._longest = MAX_BITS * states // MAX_STATES
        self._records = 0
        self.is_calm = True  # whether the last numbers were all small

    def fault(self, state: Any, count: int, amounts: Iterable[Any]) -> str:
        """Take in `count` positions like `state`, and some payoffs; return what is too large."""
        arguments = getattr(state, "_state", ())
        self._room -= max(0, _argument_bytes(state) - self._usual) * count
        self.is_calm = True
        for number in (*arguments, *amounts):
            if (bits := bits_of(number)) > 64:
                self.is_calm = False
                if bits > self._longest:
                    self._longest, self._records = bits, self._records + 1
        if self._records > 8:  # a few long numbers are no sign of growth
            return f"numbers that keep growing, past {self._longest:,} bits"
        return "positions too large to keep" if self._room < 0 else ""


def _size(value: Any) -> int:
    if isinstance(value, int | Fraction):
        return abs(value.numerator) + value.denominator
    if isinstance(value, tuple | frozenset):
        return len(value) + sum(map(_size, islice(value, 40)))
    return len(value) if isinstance(value, str) else 0


def _towards_larger(
    model: Model, nodes: Iterable[Node], size: Callable[[Any], int]
) -> Iterator[tuple[int, list[tuple[Node, dict[str, int]]]]]:
    """Search on from the largest state. Yield each step's width, and its new nodes with sizes."""
    queue: list[tuple[int, int, Node]] = []
    met, width = dict[Node, int](), 0
    with suppress(Exception):  # a fault of the rules further on is not the cause
        while True:
            found = []
            for node in nodes:
                if (count := len(met)) == met.setdefault(node, count):  # a long key is hashed once
                    sizes = {name: size(x) for name, x in arguments_of(model.state(node)).items()}
                    heapq.heappush(queue, (-sum(sizes.values()), -count, node))  # newest first
                    found.append((node, sizes))
            yield width, found
            if not queue:
                return
            spec = model.spec(node := heapq.heappop(queue)[2])
            places = range((width := len(spec.labels)) - 1, -1, -(width // 8 + 1))
            nodes = model.expand(node, spec, places)[1] if places else ()


def _bytes(value: Any) -> int:
    return bits_of(value) // 8 or sys.getsizeof(value) * isinstance(value, Sized)


def outgrowth(model: Model, first: Node, latest: Sequence[Node], max_states: int) -> str:
    """Return what `SizeGuard` would, by going depth first for as long as the state swells.

    Breadth first, a history that branches fills `max_states` while it is still short.
    """
    size_guard, idle = SizeGuard(model.state(first), max_states), 0
    largest = sum(map(_bytes, arguments_of(model.state(first)).values())) + 4
    for _, found in _towards_larger(model, latest, _bytes):
        for node, sizes in found:
            if sum(sizes.values()) > largest:
                largest, idle = sum(sizes.values()), -_PATIENCE
            if model.is_position(node) and (fault := size_guard.fault(model.state(node), 1, ())):
                return fault
        if (idle := idle + 1) > 0:
            break
    return ""


def _unbounded(model: Model, nodes: Sequence[Node]) -> set[str]:
    """Guess which arguments have no bound, by a search from some nodes for ever larger states.

    Breadth first, even a bounded score rises right up to the limit. In this search it levels off.
    """
    largest, records = Counter[str](), list[Counter[str]]()
    spent = 0
    weight = sum(map(sys.getsizeof, arguments_of(model.state(nodes[-1])).values()))
    for width, found in _towards_larger(model, nodes, _size):
        for _, sizes in found:
            largest |= Counter(sizes)
        records.append(largest.copy())
        if weight >= _PROBED_BYTES:  # too large to search on from, so no argument is cleared
            return set(largest)
        if exploding := {x for x in largest if largest[x] > 1000 * (records[0][x] + 1)}:
            return exploding
        if (spent := spent + max(weight, 500, 20 * width)) >= _PROBED_BYTES:
            break
    else:
        return set()
    first, half = records[0], records[len(records) // 2]
    return {x for x in largest if 4 * (largest[x] - half[x]) > half[x] - first[x]}


def _idle_symbols(history: Mapping[str, list[Any]], specs: Sequence[NodeSpec]) -> list[str]:
    """Blame each symbol that is in no chance or payoff, as it may be a goal that is never met."""
    numbers = (x for spec in specs for x in (*spec.chances, spec.payoff) if is_symbolic(x))
    used = set().union(*(x.free_symbols for x in numbers))
    return [
        f"The argument {name} is the symbol {show(x)}, which equals no number: as a goal or a "
        f"limit, it is never reached. {FOR_ANY_N}"
        for name, (x, *_) in history.items()
        if is_symbolic(x) and x.free_symbols - used
    ]


def long_call(
    model: Model, position: Node, nodes: int, max_nodes: int, specs: Sequence[NodeSpec]
) -> TooLargeError:
    """Return the error for a call that has passed the limit on its nodes, or else on its edges."""
    what = f"{max_nodes:,} nodes" if nodes > max_nodes else f"{EDGES_PER_STATE * max_nodes:,} edges"
    return too_large(f"more than {what} in one call", model, [position], specs)


def too_large(
    what: str, model: Model, nodes: Sequence[Node], specs: Sequence[NodeSpec]
) -> TooLargeError:
    """Return the error for a game that has `what`, naming its likely cause."""
    sample = [nodes[i] for i in (*range(0, len(nodes), len(nodes) // 400 + 1), len(nodes) - 1)]
    history: dict[str, list[Any]] = {}
    for node in sample:
        for name, value in arguments_of(model.state(node)).items():
            history.setdefault(name, []).append(value)
    causes, varied, unbounded = [], [], _unbounded(model, [*sample[-20:], *nodes[-20:]])
    for name, values in history.items():
        sizes = list(map(_size, values))
        if name in unbounded and max(sizes) > max(sizes[: len(sizes) // 4 + 1]):
            largest = show(values[sizes.index(max(sizes))], 60)
            causes.append(f"The argument {name} keeps growing: it has reached {largest}.")
        varied.append((len(set(values)), name))
    if causes:
        causes += _idle_symbols(history, specs)
    elif varied and max(varied)[0] > 1:
        causes = [f"The argument {max(varied)[1]} takes the most values."]
    widest = max(specs, key=lambda spec: len(spec.labels))
    if widest.kind != END and (len(widest.labels) >= 20 or not causes):
        name = "roll has {:,} outcomes" if widest.kind == CHANCE else "choice has {:,} options"
        causes.append(f"The widest {name.format(len(widest.labels))}.")
    advice = _WAY_OUT.format(show(model.state(model.start)))
    return TooLargeError(" ".join([f"The game has {what}.", *causes]), advice)
