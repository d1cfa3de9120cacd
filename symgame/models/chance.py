"""`@chance`: the distribution of a function that rolls, found by running it along every path.

    P(x) = the sum, over the paths that return x, of the product of their chances

Paths on which an `assume` fails are left out, and the rest are scaled to sum to 1. A path that
ends in `return roll(d)` takes its share of all of `d` at once.
"""

from __future__ import annotations

import functools
import inspect
import math
import random
import sys
import weakref
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from operator import is_
from typing import Any, NoReturn, ParamSpec

from symgame.distributions.distribution import Distribution
from symgame.distributions.outcomes import in_order, read_outcome
from symgame.errors import RulesError, TooLargeError
from symgame.models.purity import (
    drawing,
    impure_call,
    random_state,
    refuse_cached_helpers,
    refusing_draws,
)
from symgame.models.tail_rolls import tail_rolls
from symgame.numbers.frozen import freeze, is_hashable
from symgame.numbers.lookalikes import (
    compared_by_identity,
    how_to_freeze,
    parts_of,
    refuse_lookalikes,
    types_in,
)
from symgame.numbers.reading import Number, show
from symgame.rules.decorator import _is_plain
from symgame.rules.dice import key_of
from symgame.rules.reach import within_reach
from symgame.rules.snapshot import Snapshot
from symgame.rules.specs import CHANCE, FAILED, MAX_OUTCOMES, NodeSpec, SpecInterner
from symgame.runtime.frames import OUTSIDE, Asked, Frame, current
from symgame.runtime.memory import sparing_collector, with_stack_room
from symgame.runtime.tracebacks import short_traceback

Parameters = ParamSpec("Parameters")
Path = tuple[Any, ...]
Ran = tuple[Any, Any]  # see `_run`
Waiting = list[tuple["_Call", Any]]  # each call with its `_paths`

_LAST = "last roll"  # ends a path that returns the outcome of a roll; its distribution follows
_INTEGERS = frozenset([int])
_CACHES = functools._lru_cache_wrapper, functools.cached_property
_MAX_ROLLS, _MAX_DEPTH = 1_000, 20_000  # in one call, and of calls within calls
_NESTED = 16  # calls within calls that wait on Python's own stack
_PROBE_AT, _PROBES = 50_000, 12
# So many calls of a function are run twice, to see that it is pure; after those, one in so many.
_AUDITED, _AUDIT_EVERY = 256, 16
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
        self.tails: set[int] = set()
        self.uncached: set[tuple[int, int]] = set()
        self.has_caches = True  # among its helpers, which only a stopped roll can show to be wrong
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
            call = _Call(self, arguments, named, spelling)
        elif (found := self.known.get((call := self._bind(arguments, named)).key)) is None:
            self.watch(call)
        if found is None:
            found = frame.within(call) if type(frame) is _ChanceFrame else _compute(call)
        if spelling is not call.key and spelling is not None:
            self.known[spelling] = found
        return found

    def watch(self, call: _Call) -> None:
        """Note what a call that is about to be cached rests on."""
        if not self.snapshots:
            self.snapshots.append(snapshot := Snapshot(self.function))
            self.run = refusing_draws(self.function, snapshot.generators, drawing)
            self.tails, self.uncached = tail_rolls(self.run), set()
            self.has_caches = any(isinstance(x, _CACHES) for x in within_reach([self.function]))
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
            return _Call(self, *values, _key(*values))
        except TypeError:  # it can be iterated over, but being hashable it does not change
            return _Call(self, *values, (_Call, values, types_in(given)))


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


@dataclass(slots=True)
class _Call:
    owner: Chance
    arguments: tuple[Any, ...]
    named: dict[str, Any]
    key: Hashable

    def __str__(self) -> str:
        name = getattr(self.owner.function, "__name__", "chance")
        named = (f"{name}={show(value)}" for name, value in self.named.items())
        return f"{name}({', '.join([*map(show, self.arguments), *named])})"

    def impure(self) -> RulesError:
        """Return the error for a call that is not pure, after emptying any memo that it filled."""
        for snapshot in self.owner.snapshots[:1]:
            snapshot.put_back()
        return impure_call(str(self))


@dataclass(slots=True, eq=False)
class _Roll(NodeSpec):
    """A roll whose `chances` are weights over a total."""

    total: int = 1


class Weighing(SpecInterner):
    """Keeps a roll's weights as they are: whole numbers multiply fast, and floats stay floats."""

    def _lottery(self, distribution: Distribution) -> NodeSpec:
        weights, total = distribution._weights, distribution._total
        if distribution._gaps or {*map(type, weights.values())} != {int}:
            weights, total = distribution._chances(), 1
        return _Roll(CHANCE, tuple(weights), tuple(weights.values()), total=total)


class _Rolls(Weighing):
    def choose(self, *_: Any, **__: Any) -> NoReturn:
        raise RulesError(
            "choose was called in a @chance function, where nobody chooses.",
            "Choose in the @game function, and pass the move to this one as an argument.",
        )


class _ChanceFrame(Frame):
    """`needs` has the calls that must be found before this one can go on, the deepest last."""

    def __init__(self) -> None:
        super().__init__(_Rolls(exact=True))
        self.needs: Waiting | None = None
        self.owner: Any = None  # of the call that is running
        self.last: Distribution | None = None  # what `takes_whole` has taken
        self._room = _NESTED

    def takes_whole(self, outcomes: Any) -> bool:
        """Tell whether `roll` is being called by a `return roll(d)` of the function's own run."""
        caller: Any = sys._getframe(2)
        if caller.f_lasti in self.owner.tails and caller.f_back.f_code is _run.__code__:
            is_whole = type(outcomes) is Distribution and not outcomes._gaps
            if is_whole and None not in outcomes._weights:
                self.last = outcomes
        return self.last is not None

    def within(self, call: _Call) -> Distribution:
        """Find a new call while its caller waits; or else stop that, and leave word in `needs`."""
        needs, caller = self.needs, (self.owner, self.script, self.asked, self.refusal, self.ahead)
        found, waiting = None, None
        if self._room > 0 and not needs:
            self._room -= 1
            try:
                # A first run goes on past its rolls, unless it may have a cache to be refused.
                is_audited = _is_audited(call)
                is_wary = is_audited or call.owner.has_caches or call.key is not call.arguments
                ahead: list[Any] | None = None if is_wary else []
                ran = _run(call, self, (), ahead)
                if ran[0] is None and type(ran[1]) is int and not (ahead or is_audited):
                    found = _certain(ran[1])
                else:
                    try:
                        waiting = [(call, work := _paths(call, self, ran, ahead)), *next(work)]
                    except StopIteration as done:
                        found = done.value
            except Exception:  # which is met again, out of the caller's reach
                self._room = -_NESTED
            self._room += 1
            self.owner, self.script, self.asked, self.refusal, self.ahead = caller
            self.needs = self.last = None
        if found is not None:
            call.owner.known[call.key] = found
            return found
        self.needs = needs or waiting or [(call, _paths(call, self))]
        raise Asked


def _is_audited(call: _Call) -> bool:
    count = len(call.owner.known)
    return count < _AUDITED or count % _AUDIT_EVERY == 0


@functools.lru_cache(maxsize=1024)
def _certain(outcome: int) -> Distribution:
    return Distribution._counted({outcome: 1})


@short_traceback
def _compute(call: _Call) -> Distribution:
    """Find a call, and refuse it if it draws random numbers."""
    for _ in range(5):  # another thread may draw during one try, but hardly during each
        generators = random_state()
        token = current.set(frame := _ChanceFrame())
        try:
            with sparing_collector():
                found = with_stack_room(_with_all_it_needs, call, frame)
        finally:
            current.reset(token)
        if random_state() == generators:
            return found
        forget_chances()
    raise call.impure()


def _with_all_it_needs(call: _Call, frame: _ChanceFrame) -> Distribution:
    """Keep a stack of our own, since recursion may go deeper than Python's."""
    stack, begun = [(call, _paths(call, frame))], {(call.owner, call.key)}
    while True:
        call, work = stack[-1]
        try:
            needs = next(work)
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
        for needed, work in needs:
            if (needed.owner, needed.key) in begun:
                problem = f"{needed} needs its own distribution, so it has no end."
                raise RulesError(problem, _AS_A_GAME)
            if len(stack) == _MAX_DEPTH:
                raise TooLargeError(f"{needed} is {_MAX_DEPTH:,} calls deep.", _AS_A_GAME)
            stack.append((needed, work))
            begun.add((needed.owner, needed.key))


def _run(call: _Call, frame: _ChanceFrame, path: Path, ahead: list[Any] | None = None) -> Ran:
    """Run a call along a path. Return what stopped it, or else `None` and its outcome."""
    frame.script, frame.owner, frame.ahead = iter(path), call.owner, ahead
    frame.asked = frame.needs = frame.last = result = None
    run = call.owner.run
    try:
        result = run(*call.arguments, **call.named) if call.named else run(*call.arguments)
    except Asked as asked:
        if frame.needs is None:
            refuse_cached_helpers(asked.__traceback__, call.owner.uncached)
    except Exception:
        if frame.asked is None and frame.needs is None:
            raise
    if frame.refusal:
        raise frame.refusal
    if frame.needs or frame.asked:
        return frame.needs or frame.asked, None
    if frame.last is not None:
        return _LAST, frame.last
    for _ in frame.script:
        raise call.impure()
    if result is None:
        raise RulesError(f"{call} returned None.", "Return an outcome; a `return` may be missing.")
    return None, result if type(result) is int else read_outcome(result)


def _paths(
    call: _Call, frame: _ChanceFrame, begun: Ran | None = None, ahead: list[Any] | None = None
) -> Generator[Waiting, None, Distribution]:
    """Go depth first through a call's paths, and yield each call that must be found first."""
    pending: list[tuple[Path, Number, int]] = [((), 1, 1)]
    weights: dict[Any, Number] = {}  # each over `scale`
    records: list[Iterable[Any]] = []  # of the outcomes, as they came
    scale, ended, is_audited = 1, 0, _is_audited(call)
    while pending:
        path, weight, total = pending.pop()
        ran, begun = begun or _run(call, frame, path), None
        while ahead:  # the rolls whose first outcomes that run has taken
            if type(spec := ahead.pop(0)) is not _Roll or spec.kind != CHANCE:
                ran = spec, None
                break
            total *= spec.total
            steps = zip(spec.labels[:0:-1], spec.chances[:0:-1], strict=True)
            pending += [((*path, x), weight * share, total) for x, share in steps]
            path, weight = (*path, spec.labels[0]), weight * spec.chances[0]
        while type(ran[0]) is list:
            yield ran[0]
            ran = _run(call, frame, path)
        stop, outcome = ran
        if stop is None or stop is _LAST:
            shares: dict[Any, Number] = outcome._weights if stop else {outcome: 1}
            total *= outcome._total if stop else 1
            if scale % total:
                factor = total // math.gcd(scale, total)
                weights, scale = {x: old * factor for x, old in weights.items()}, scale * factor
            weight *= scale // total
            if weights or weight != 1:
                for x, share in shares.items():
                    weights[x] = weights.get(x, 0) + weight * share
            else:
                weights = shares.copy()
            if ended < _PROBE_AT:
                records.append(shares)
        elif type(stop) is _Roll and stop.kind == CHANCE:
            if len(path) == _MAX_ROLLS:
                raise TooLargeError(f"{call} rolls more than {_MAX_ROLLS:,} times.", _AS_A_GAME)
            steps = zip(reversed(stop.labels), reversed(stop.chances), strict=True)
            pending += [((*path, x), weight * share, total * stop.total) for x, share in steps]
            continue
        elif stop.kind != FAILED:
            raise RulesError(
                f"{call} is a @chance function, which has no players to move or to tell.",
                "Keep that in the @game function, which can roll this one's outcome.",
            )
        ended += 1
        if is_audited and (ended == 1 or not pending) and (again := _run(call, frame, path)) != ran:
            if kind := compared_by_identity(again[1], outcome):
                raise RulesError(
                    f"Instances of {kind.__name__} compare by identity, so no two are one outcome.",
                    f"Make {kind.__name__} a frozen dataclass: @dataclass(frozen=True).",
                )
            if type(again[0]) is not list:  # else the caches have just been emptied
                raise call.impure()
        is_long = ended > MAX_OUTCOMES or len(weights) > MAX_OUTCOMES
        if is_long or (ended == _PROBE_AT and _is_too_wide(call, frame)):
            raise TooLargeError(
                f"{call} has more than {MAX_OUTCOMES:,} paths through its rolls.",
                "Roll several dice at once, as in roll(20 @ die(6)), or split it into "
                "@chance functions, each of which merges its outcomes.",
            )
    if not weights:
        raise RulesError(
            f"What is assumed cannot hold: in {call}, an assume is sure to fail.", "Assume less."
        )
    if not all(map(is_, order := in_order(weights), weights)):
        weights = {x: weights[x] for x in order}
    if _INTEGERS.issuperset(map(type, weights)) and type(sum(weights.values())) is int:
        return Distribution._counted(weights)
    refuse_lookalikes([*islice(chain.from_iterable(records), _PROBE_AT)])
    return Distribution._scaled(weights)._flattened()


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
