"""`@chance`, and the cache of each such function. `chance_paths.py` finds a distribution."""

from __future__ import annotations

import functools
import inspect
import weakref
from collections.abc import Callable, Hashable, Iterator
from typing import Any, ParamSpec

from symgame.distributions.distribution import Distribution
from symgame.errors import RulesError
from symgame.models.chance_paths import ChanceCall, ChanceFrame, with_all_it_needs
from symgame.models.purity import (
    drawing,
    random_state,
    refusing_draws,
)
from symgame.models.tail_rolls import tail_rolls
from symgame.numbers.frozen import freeze, is_hashable
from symgame.numbers.lookalikes import (
    how_to_freeze,
    parts_of,
    types_in,
)
from symgame.numbers.reading import show
from symgame.rules.decorator import _is_plain
from symgame.rules.dice import key_of
from symgame.rules.snapshot import Snapshot
from symgame.runtime.frames import OUTSIDE, current
from symgame.runtime.memory import sparing_collector, with_stack_room
from symgame.runtime.tracebacks import short_traceback

Parameters = ParamSpec("Parameters")


def chance(function: Callable[Parameters, object], /) -> Callable[Parameters, Distribution]:
    """Turn a function that rolls, but never chooses, into one that gives its `Distribution`.

    The function must be pure, and may return any outcome. Results are cached by its arguments.

    >>> from symgame import assume, die, roll
    >>> @chance
    ... def higher(faces):
    ...     a, b = roll(die(faces)), roll(die(faces))
    ...     assume(a != b)
    ...     return max(a, b)
    >>> higher(3)
    Distribution({2: 1/3, 3: 2/3})
    """
    if not callable(function) or hasattr(function, "_rule"):
        raise RulesError(
            f"@chance takes a plain function, not {show(function)}.",
            "Write @chance above a def, in place of @game. For a coin, use flip(p).",
        )
    made = Chance(function.__wrapped__ if hasattr(function, "cache_info") else function)  # type: ignore[attr-defined]

    @functools.wraps(function)
    def distribution(*arguments: Any, **named: Any) -> Distribution:
        return made.distribution(arguments, named)

    distribution._chance = made  # type: ignore[attr-defined]
    return distribution


class Chance:
    """A `@chance` function and its cache, which a pickled copy starts without."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.known: dict[Hashable, Distribution] = {}
        self.run = function
        self.tails: set[int] = set()
        self.uncached: set[tuple[int, int]] = set()
        # Of all that `known` rests on: the function, and any arguments that have code of their own.
        self.snapshots: list[Snapshot] = []
        _EVERY.add(self)

    @functools.cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @functools.cached_property
    def _width(self) -> int | None:
        """How many parameters there are, if all are ordinary ones."""
        kinds = [x.kind for x in self._signature.parameters.values()]
        return len(kinds) if {*kinds} <= {inspect.Parameter.POSITIONAL_OR_KEYWORD} else None

    def __reduce__(self) -> tuple[Any, ...]:
        return Chance, (self.function,)

    def distribution(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> Distribution:
        """Return the distribution of one call."""
        if (frame := current.get()) is OUTSIDE:
            recheck_chances()
        try:
            spelling: Hashable = _key(arguments, named) if named else key_of(arguments)
            if (found := self.known.get(spelling)) is not None:
                return found
        except TypeError:
            spelling = None
        is_plain = spelling is arguments or (not named and _is_plain(arguments))
        if is_plain and len(arguments) == self._width and self.snapshots:
            call = ChanceCall(self, arguments, named, spelling)
        elif (found := self.known.get((call := self._bind(arguments, named)).key)) is None:
            self.watch(call)
        if found is None:
            found = frame.within(call) if type(frame) is ChanceFrame else _compute(call)
        if spelling is not call.key and spelling is not None:
            self.known[spelling] = found
        return found

    def watch(self, call: ChanceCall) -> None:
        """Note what a call that is about to be cached rests on."""
        if not self.snapshots:
            self.snapshots.append(snapshot := Snapshot(self.function))
            self.run = refusing_draws(self.function, snapshot.generators, drawing)
            self.tails, self.uncached = tail_rolls(self.run), set()
        given = parts_of((*call.arguments, *call.named.values()))
        if functions := [x for x in given if callable(x)]:
            self.snapshots.append(Snapshot(*functions))

    def forget(self) -> None:
        """Empty the cache."""
        self.known.clear()
        self.snapshots = []

    def _bind(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> ChanceCall:
        bound = self._signature.bind(*arguments, **named)
        bound.apply_defaults()
        values = freeze(bound.args), freeze(bound.kwargs)
        given = *values[0], *values[1].values()
        if not is_hashable(given) or any(isinstance(value, Iterator) for value in given):
            raise RulesError(
                f"{ChanceCall(self, *values, None)} has an argument that can change.",
                how_to_freeze(given),
            )
        try:
            return ChanceCall(self, *values, _key(*values))
        except TypeError:  # it can be iterated over, but being hashable it does not change
            return ChanceCall(self, *values, (ChanceCall, values, types_in(given)))


def _key(arguments: tuple[Any, ...], named: dict[str, Any]) -> Hashable:
    return (Chance, key_of(arguments), key_of(named)) if named else key_of(arguments)


_EVERY: weakref.WeakSet[Chance] = weakref.WeakSet()


def forget_chances() -> None:
    """Empty every cache, so that each `@chance` function is run again when it is needed."""
    for each in list(_EVERY):
        each.forget()


def recheck_chances() -> None:
    """Empty the caches that rest on something which has changed, unless rules are running."""
    for each in list(_EVERY) if current.get().interner is None else ():
        if any(snapshot.has_changed() for snapshot in each.snapshots):
            each.forget()


@short_traceback
def _compute(call: ChanceCall) -> Distribution:
    """Find a call, and refuse it if it draws random numbers."""
    for _ in range(5):  # another thread may draw during one try, but hardly during each
        generators = random_state()
        token = current.set(frame := ChanceFrame())
        try:
            with sparing_collector():
                found = with_stack_room(with_all_it_needs, call, frame)
        finally:
            current.reset(token)
        if random_state() == generators:
            return found
        forget_chances()
    raise call.impure()
