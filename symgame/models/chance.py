"""`@chance`: the distribution of a function that rolls, found by running it along every path.

    P(x) = the sum, over the paths that return x, of the product of their chances

Paths on which an `assume` fails are left out, and the rest are scaled to sum to 1.
"""

from __future__ import annotations

import functools
import inspect
import math
import random
import weakref
from collections.abc import Callable, Generator, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, ParamSpec

from symgame.distributions.distribution import Distribution, in_order, read_outcome
from symgame.errors import RulesError, TooLargeError
from symgame.models.purity import (
    drawing,
    impure,
    random_state,
    refuse_cached_helpers,
    refusing_draws,
)
from symgame.numbers.frozen import freeze, is_hashable
from symgame.numbers.lookalikes import (
    compared_by_identity,
    how_to_freeze,
    parts_of,
    refuse_lookalikes,
    types_in,
)
from symgame.numbers.reading import Number, show
from symgame.rules.dice import key_of
from symgame.rules.reach import Snapshot
from symgame.rules.specs import CHANCE, FAILED, MAX_OUTCOMES, NodeSpec, SpecInterner
from symgame.runtime.frames import OUTSIDE, Asked, Frame, current
from symgame.runtime.tracebacks import short_traceback

Parameters = ParamSpec("Parameters")
Path = tuple[Any, ...]

_MAX_ROLLS, _MAX_DEPTH = 1_000, 20_000  # in one call, and of calls within calls
_PROBE_AT, _PROBES = 50_000, 12
_AS_A_GAME = (
    "Bound it with an argument that counts down. To roll again and add, use d.explode(); a reroll "
    "is d.reroll(faces). Any other loop is a @game function, which has solve(...).distribution()."
)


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
        # Of all that `known` rests on: the function, and any arguments that have code of their own.
        self.snapshots: list[Snapshot] = []
        _EVERY.add(self)

    @functools.cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    def __reduce__(self) -> tuple[Any, ...]:
        return Chance, (self.function,)

    def distribution(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> Distribution:
        """Return the distribution of one call."""
        if current.get() is OUTSIDE:
            recheck_chances()
        try:
            spelling: Hashable = key_of(arguments), key_of(named) if named else None
            return self.known[spelling]
        except TypeError:
            spelling = None
        except KeyError:
            pass
        call = self._bind(arguments, named)
        found = self.known.get(call.key)
        if found is None:
            self.watch(call)
            if isinstance(frame := current.get(), _ChanceFrame):
                frame.needs = frame.needs or call
                raise Asked
            found = _compute(call)
        if spelling is not None:
            self.known[spelling] = found
        return found

    def watch(self, call: _Call) -> None:
        """Note what a call that is about to be cached rests on."""
        if not self.snapshots:
            self.snapshots.append(snapshot := Snapshot(self.function))
            self.run = refusing_draws(self.function, snapshot.generators, drawing)
        given = parts_of((*call.arguments, *call.named.values()))
        if functions := [x for x in given if callable(x)]:
            self.snapshots.append(Snapshot(*functions))

    def forget(self) -> None:
        """Empty the cache."""
        self.known.clear()
        self.snapshots = []

    def _bind(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> _Call:
        bound = self._signature.bind(*arguments, **named)
        bound.apply_defaults()
        values = freeze(bound.args), freeze(bound.kwargs)
        given = *values[0], *values[1].values()
        if not is_hashable(given) or any(isinstance(value, Iterator) for value in given):
            raise RulesError(
                f"{_Call(self, *values, None)} has an argument that can change.",
                how_to_freeze(given),
            )
        try:
            return _Call(self, *values, ("bound", key_of(values)))
        except TypeError:  # it can be iterated over, but being hashable it does not change
            return _Call(self, *values, ("bound", values, types_in(given)))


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


class _Call(NamedTuple):
    owner: Chance
    arguments: tuple[Any, ...]
    named: dict[str, Any]
    key: Hashable

    def __str__(self) -> str:
        name = getattr(self.owner.function, "__name__", "chance")
        named = (f"{name}={show(value)}" for name, value in self.named.items())
        return f"{name}({', '.join([*map(show, self.arguments), *named])})"


@dataclass(slots=True, eq=False)
class _Roll(NodeSpec):
    """A roll whose `chances` are weights over a total."""

    total: int = 1


class _Rolls(SpecInterner):
    """Keeps a roll's weights as they are: whole numbers multiply fast, and floats stay floats."""

    def _lottery(self, distribution: Distribution) -> NodeSpec:
        weights, total = distribution._chances(), 1
        if all(type(weight) is int for weight in distribution._weights.values()):
            weights, total = distribution._weights, distribution._total
        return _Roll(CHANCE, tuple(weights), tuple(weights.values()), total=total)

    def choose(self, *_: Any, **__: Any) -> NoReturn:
        raise RulesError(
            "choose was called in a @chance function, where nobody chooses.",
            "Choose in the @game function, and pass the move to this one as an argument.",
        )


class _ChanceFrame(Frame):
    """`needs` is a call within this one that is not known yet."""

    needs: _Call | None = None

    def __init__(self) -> None:
        super().__init__(_Rolls(exact=True))
        self.uncached: set[tuple[int, int]] = set()


@short_traceback
def _compute(call: _Call) -> Distribution:
    """Find a call, and refuse it if it draws random numbers."""
    for _ in range(5):  # another thread may draw during one try, but hardly during each
        generators = random_state()
        found = _with_all_it_needs(call)
        if random_state() == generators:
            return found
        forget_chances()
    raise impure(str(call))


def _with_all_it_needs(call: _Call) -> Distribution:
    """Keep a stack of our own, since recursion may go deeper than Python's."""
    frame = _ChanceFrame()
    stack, begun = [(call, _paths(call, frame))], {(call.owner, call.key)}
    while True:
        call, work = stack[-1]
        try:
            needed = next(work)
        except StopIteration as done:
            found: Distribution = done.value
            call.owner.known[call.key] = found
            if not call.owner.snapshots:  # the caches have been emptied meanwhile
                call.owner.watch(call)
            begun.remove((call.owner, call.key))
            stack.pop()
            if not stack:
                return found
            continue
        except Exception as error:
            error.add_note(f"In the @chance function {call}.")
            raise
        if (needed.owner, needed.key) in begun:
            raise RulesError(f"{needed} needs its own distribution, so it has no end.", _AS_A_GAME)
        if len(stack) == _MAX_DEPTH:
            raise TooLargeError(f"{needed} is {_MAX_DEPTH:,} calls deep.", _AS_A_GAME)
        stack.append((needed, _paths(needed, frame)))
        begun.add((needed.owner, needed.key))


def _run(call: _Call, frame: _ChanceFrame, path: Path) -> tuple[_Call | NodeSpec | None, Any]:
    """Run a call along a path. Return what stopped it, or else `None` and its outcome."""
    frame.script, frame.asked, frame.needs, result = iter(path), None, None, None
    token = current.set(frame)
    try:
        result = call.owner.run(*call.arguments, **call.named)
    except Asked as asked:
        if frame.needs is None:
            refuse_cached_helpers(asked.__traceback__, frame.uncached)
    except Exception:
        if frame.asked is None and frame.needs is None:
            raise
    finally:
        current.reset(token)
    if frame.refusal:
        raise frame.refusal
    if stop := frame.needs or frame.asked:
        return stop, None
    for _ in frame.script:
        raise impure(str(call))
    if result is None:
        raise RulesError(f"{call} returned None.", "Return an outcome; a `return` may be missing.")
    return None, result if type(result) is int else read_outcome(result)


def _paths(call: _Call, frame: _ChanceFrame) -> Generator[_Call, None, Distribution]:
    """Go depth first through a call's paths, and yield each call that must be found first."""
    pending: list[tuple[Path, Number, int]] = [((), 1, 1)]
    sums: dict[tuple[Any, int], Number] = {}  # by outcome and by the total that the weight is over
    records: list[Any] = []
    ended = 0
    while pending:
        path, weight, total = pending.pop()
        while type((ran := _run(call, frame, path))[0]) is _Call:
            yield ran[0]
        stop, outcome = ran
        if isinstance(stop, _Roll) and stop.kind == CHANCE:
            if len(path) == _MAX_ROLLS:
                raise TooLargeError(f"{call} rolls more than {_MAX_ROLLS:,} times.", _AS_A_GAME)
            steps = zip(reversed(stop.labels), reversed(stop.chances), strict=True)
            pending += [((*path, x), weight * share, total * stop.total) for x, share in steps]
            continue
        if isinstance(stop, NodeSpec):
            if stop.kind != FAILED:
                raise RulesError(
                    f"{call} is a @chance function, which has no players to move or to tell.",
                    "Keep that in the @game function, which can roll this one's outcome.",
                )
        else:
            key = outcome, total
            sums[key] = sums[key] + weight if key in sums else weight
            if type(outcome) is not int and len(records) < _PROBE_AT:
                records.append(outcome)
        ended += 1
        if (ended == 1 or not pending) and (again := _run(call, frame, path)) != ran:
            if kind := compared_by_identity(again[1], outcome):
                raise RulesError(
                    f"Instances of {kind.__name__} compare by identity, so no two are one outcome.",
                    f"Make {kind.__name__} a frozen dataclass: @dataclass(frozen=True).",
                )
            if type(again[0]) is not _Call:  # else the caches have just been emptied
                raise impure(str(call))
        if ended > MAX_OUTCOMES or (ended == _PROBE_AT and _is_too_wide(call, frame)):
            raise TooLargeError(
                f"{call} has more than {MAX_OUTCOMES:,} paths through its rolls.",
                "Roll several dice at once, as in roll(20 @ die(6)), or split it into "
                "@chance functions, each of which merges its outcomes.",
            )
    if not sums:
        raise RulesError(
            f"What is assumed cannot hold: in {call}, an assume is sure to fail.", "Assume less."
        )
    refuse_lookalikes(records)
    scale = math.lcm(*{total for _, total in sums})
    weights: dict[Any, Number] = {}
    for (outcome, total), weight in sums.items():
        weights[outcome] = weights.get(outcome, 0) + weight * (scale // total)
    return Distribution._scaled({x: weights[x] for x in in_order(weights)})._flattened()


def _is_too_wide(call: _Call, frame: _ChanceFrame) -> bool:
    """Tell whether every one of some random paths has too many neighbours (Knuth's estimate)."""
    pick = random.Random(0).choice
    for _ in range(_PROBES):
        path: Path = ()
        width = 1
        while width <= MAX_OUTCOMES:
            stop = _run(call, frame, path)[0]
            if not isinstance(stop, _Roll) or len(path) == _MAX_ROLLS:
                return False
            path, width = (*path, pick(stop.labels)), width * len(stop.labels)
    return True
