"""The distribution of a call of a `@chance` function, found by running it along every path.

    P(x) = the sum, over the paths that return x, of the product of their chances

Paths on which an `assume` fails are left out, and the rest are scaled to sum to 1. A path that
ends in `return roll(d)` takes its share of all of `d` at once.
"""

from __future__ import annotations

import functools
import math
import random
import sys
from collections.abc import Generator, Hashable, Iterable
from dataclasses import dataclass
from itertools import chain, islice
from operator import is_
from typing import TYPE_CHECKING, Any, NoReturn

from symgame.distributions.convolution import MAX_OUTCOMES
from symgame.distributions.distribution import Distribution
from symgame.distributions.outcomes import in_order, read_outcome
from symgame.errors import RulesError, TooLargeError
from symgame.models.purity import (
    impure_call,
    refuse_cached_helpers,
)
from symgame.numbers.lookalikes import (
    compared_by_identity,
)
from symgame.numbers.reading import Number, show
from symgame.rules.offers import SpecInterner
from symgame.rules.specs import CHANCE, FAILED, NodeSpec
from symgame.runtime.frames import Asked, Frame

if TYPE_CHECKING:
    from symgame.models.chance import Chance

Path = tuple[Any, ...]
Ran = tuple[Any, Any]  # see `_run`
Waiting = list[tuple["ChanceCall", Any]]  # each call with its `_paths`
_LAST = "last roll"  # ends a path that returns the outcome of a roll; its distribution follows
_INTEGERS = frozenset([int])
_MAX_ROLLS, _MAX_DEPTH = 1_000, 20_000  # in one call, and of calls within calls
_NESTED = 16  # calls within calls that wait on Python's own stack
_PROBE_AT, _PROBES = 50_000, 12
# So many calls of a function are run twice, to see that it is pure; after those, one in so many.
_AUDITED, _AUDIT_EVERY = 256, 16
_AS_A_GAME = (
    "Bound it with an argument that counts down. To roll again and add, use d.explode(); a reroll "
    "is d.reroll(faces). Any other loop is a @game function, which has solve(...).distribution()."
)


@dataclass(slots=True)
class ChanceCall:
    """A call of a `@chance` function, and its key in the function's cache."""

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


class ChanceFrame(Frame):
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

    def within(self, call: ChanceCall) -> Distribution:
        """Find a new call while its caller waits; or else stop that, and leave word in `needs`."""
        needs, caller = self.needs, (self.owner, self.script, self.asked, self.refusal)
        found, waiting = None, None
        if self._room > 0 and not needs:
            self._room -= 1
            try:
                ran = _run(call, self, ())
                if ran[0] is None and type(ran[1]) is int and not _is_audited(call):
                    found = _certain(ran[1])
                else:
                    try:
                        waiting = [(call, work := _paths(call, self, ran)), *next(work)]
                    except StopIteration as done:
                        found = done.value
            except Exception:  # which is met again, out of the caller's reach
                self._room = -_NESTED
            self._room += 1
            self.owner, self.script, self.asked, self.refusal = caller
            self.needs = self.last = None
        if found is not None:
            call.owner.known[call.key] = found
            return found
        self.needs = needs or waiting or [(call, _paths(call, self))]
        raise Asked


def _is_audited(call: ChanceCall) -> bool:
    count = len(call.owner.known)
    return count < _AUDITED or count % _AUDIT_EVERY == 0


@functools.lru_cache(maxsize=1024)
def _certain(outcome: int) -> Distribution:
    return Distribution._counted({outcome: 1})


def with_all_it_needs(call: ChanceCall, frame: ChanceFrame) -> Distribution:
    """Find a call, on a stack of our own: recursion may go deeper than Python's."""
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


def _run(call: ChanceCall, frame: ChanceFrame, path: Path) -> Ran:
    """Run a call along a path. Return what stopped it, or else `None` and its outcome."""
    frame.script, frame.owner = iter(path), call.owner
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
    call: ChanceCall, frame: ChanceFrame, begun: Ran | None = None
) -> Generator[Waiting, None, Distribution]:
    """Go depth first through a call's paths, and yield each call that must be found first."""
    pending: list[tuple[Path, Number, int]] = [((), 1, 1)]
    weights: dict[Any, Number] = {}  # each over `scale`
    records: list[Iterable[Any]] = []  # of the outcomes, as they came
    scale, ended, is_audited = 1, 0, _is_audited(call)
    while pending:
        path, weight, total = pending.pop()
        ran, begun = begun or _run(call, frame, path), None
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
    are_whole = _INTEGERS.issuperset(map(type, chain(weights, *records)))
    if are_whole and type(sum(weights.values())) is int:
        return Distribution._counted(weights)
    made = Distribution._scaled(weights)
    made._check_merged([*islice(chain.from_iterable(records), len(made) + _PROBE_AT)])
    return made._flattened()


def _is_too_wide(call: ChanceCall, frame: ChanceFrame) -> bool:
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
