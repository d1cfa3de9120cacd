"""Running a private copy of the rules in which each call gives its value, found depth first.

That is what `functools.cache` does, but in GMP's fractions. It costs the same whatever the chances
depend on, whereas a graph pays for each distinct one. A cycle, or any fault, raises `NeedsGraph`.
"""

from __future__ import annotations

import enum
import math
from fractions import Fraction
from functools import wraps
from itertools import repeat
from time import thread_time
from typing import Any

from gmpy2 import mpq

from symgame.compiler.vetting import Vetting, rule_of
from symgame.errors import TooLargeError
from symgame.exploring.explorer import explore_within
from symgame.exploring.limits import SizeGuard, outgrows
from symgame.methods.recursion.asks import Asks, holds_functions
from symgame.methods.recursion.noticing import may_notice, may_undo, tests_classes
from symgame.methods.recursion.suiting import suits_a_graph
from symgame.methods.recursion.worths import NeedsGraph, Worth, exactly, extreme, ratio
from symgame.models.model import Node
from symgame.models.phases import Phase, with_settings
from symgame.models.replay import RulesModel
from symgame.rules.asking import choose, flip, roll
from symgame.rules.decorator import _is_plain
from symgame.rules.dice import weighted
from symgame.rules.rebinding import Rebinding, stand_in
from symgame.rules.snapshot import putting_back
from symgame.runtime import memory
from symgame.runtime.frames import current
from symgame.runtime.options import Options
from symgame.runtime.progress import Progress

State = tuple[Any, ...]

_NESTED = 500  # calls on Python's stack, however high its limit has been set
# Calls that wait for others. Rules may call what they multiply by 0, and that need never end.
_DEEPEST = 50_000
_CALM, _WEIGHED = 16, 4096  # positions between two looks at their size, and at the memory
# Positions, and seconds, after each of which it is asked whether a graph would be quicker.
_SAMPLED, _PATIENCE = 1_000, 0.05
_WATCHED = 2_000  # items of the containers that can be looked over at every position


def values_of(model: RulesModel, options: Options, bar: Progress) -> tuple[dict[Node, Any], int]:
    """Return the value of each position that the start's rests on, and the count of calls."""
    evaluation = _Evaluation(model, options, bar, may_be_narrow=True)
    # Only if the rules may change a container: it would also undo what other threads do meanwhile.
    roots = [model.state(model.start)] if evaluation.is_wary else []
    try:
        with putting_back(*roots):
            return evaluation.values()
    except (NeedsGraph, Exception):
        if not evaluation.is_narrow:
            raise
    with putting_back(*roots):
        return _Evaluation(model, options, bar, may_be_narrow=False).values()


class _Copy(Rebinding):
    """One phase's rules, and the worths of its positions; `None` for one that is under way."""

    also_copied = "symgame", "fractions"  # for `symgame.roll` and `fractions.Fraction`

    def __init__(self, phase: Phase, evaluation: _Evaluation) -> None:
        self.phase, self._evaluation = phase, evaluation
        self.worths: dict[State, Worth | None] = {}
        super().__init__(phase.rule.function, ())
        settings = zip(phase.rule.defaults, self.copy(phase.values), strict=True)
        self.run = with_settings(self.rules, dict(settings))

    def copy(self, value: Any) -> Any:
        if self._evaluation.is_narrow and type(value) is Fraction:
            return ratio(value)
        if rule_of(value) and id(value) not in self._copies:
            self._copies[id(value)] = value, self._evaluation.valuer(self.phase, value)
        made = self._evaluation.stand_ins.get(id(value)) or super().copy(value)
        if made is not value and hasattr(value, "cache_info") and self._evaluation.may_ask:
            raise NeedsGraph  # the copy has no cache, and replay may refuse one that rolls
        if made is not value and isinstance(made, list | dict):
            self._evaluation.vetting.watch(made)
        return made


class _Evaluation:
    """One try at the values of all the positions that the start's rests on.

    A narrow one also has stand-ins for `Fraction` and `weighted`, which are quicker but do less.
    """

    def __init__(
        self, model: RulesModel, options: Options, bar: Progress, may_be_narrow: bool
    ) -> None:
        self._model, self._options, self._bar = model, options, bar
        self._copies: dict[Phase, _Copy] = {}
        self._waiting: list[tuple[_Copy, State]] = []
        self._ceiling = self._count = self._looked = self._due = self._calls = 0
        self._is_probed = False
        self.asks = asks = Asks(model.phases.tells_types)
        self._frame = asks.frame
        self._start = start = model.state(model.start)
        self._size_guard = SizeGuard(start, options.max_states)
        self.vetting = Vetting()
        self.vetting.admit(start)
        reached = self.vetting.admitted()
        self.may_ask = any(map(self.vetting.is_admitted, (roll, flip, choose)))
        # A change that is undone before its call returns would be seen by the calls in between.
        watched = [x for x in reached if self.vetting.is_watched(x)]
        self.is_wary = bool(watched) and any(map(may_undo, reached))
        is_long = self.is_wary and sum(map(len, watched)) > _WATCHED
        if is_long or any(map(may_notice, reached)) or holds_functions(start._state):
            raise NeedsGraph
        self.is_narrow = (
            may_be_narrow
            and any(x is Fraction or x is weighted or type(x) is Fraction for x in reached)
            and not any(map(tests_classes, reached))
        )
        self.stand_ins: dict[int, Any] = {id(x): stand_in(x, extreme(x)) for x in (max, min)}
        self.stand_ins |= {id(roll): asks.roll, id(flip): asks.flip, id(choose): asks.choose}
        if self.is_narrow:
            self.stand_ins |= {id(Fraction): ratio, id(weighted): asks.weighted}
        # Without such classes, arguments that are equal as they are spelt give one position.
        self._has_lookalikes = model.phases.tells_types or any(
            isinstance(x, type) and x is not tuple and issubclass(x, tuple | enum.Enum)
            for x in reached
        )
        self._began, self._patience = thread_time(), _PATIENCE

    def values(self) -> tuple[dict[Node, Any], int]:
        """Return what `values_of` does, or raise."""
        phase, state = self._model.start
        waiting = self._waiting
        waiting.append((self._copy(phase), state))
        token = current.set(self._frame)
        try:
            while waiting:
                depth = len(waiting)
                self._ceiling = depth + _NESTED
                self.asks.open.clear()
                try:
                    memory.with_stack_room(self._value, *waiting.pop())
                except (RecursionError, TooLargeError):  # a call words the former as the latter
                    # The deepest call goes on from here, and the others then start again.
                    if not depth < len(waiting) < _DEEPEST:
                        raise NeedsGraph from None
        finally:
            current.reset(token)
        if self.vetting.has_changed() or self._frame.refusal or self._frame.hashed:
            raise NeedsGraph
        found: dict[Node, Any] = {}
        for phase, copy in self._copies.items():
            nodes = zip(repeat(phase), copy.worths)
            found.update(zip(nodes, map(exactly, copy.worths.values()), strict=True))
        found.update({node: float(x) for node, x in found.items() if type(x) is not mpq})
        self._copies.clear()
        return found, self._calls

    def _copy(self, phase: Phase) -> _Copy:
        if phase not in self._copies:
            self._copies[phase] = _Copy(phase, self)
        return self._copies[phase]

    def valuer(self, caller: Phase, function: Any) -> Any:
        """Return what stands for a `@game` function in one phase's rules."""
        rule, find, is_quick = function._rule, self._value, not self._has_lookalikes
        usual: _Copy | None = None  # the phase of a call that gives no settings, once it is known
        worths: dict[State, Worth | None] = {}
        width = len(rule.parameters)

        @wraps(function)
        def call(*state: Any, **named: Any) -> Worth:
            nonlocal usual, worths
            self._calls += 1
            if not named:
                if (worth := worths.get(state)) is not None:
                    return worth
                if usual and len(state) == width and _is_plain(state) and state not in worths:
                    return find(usual, state)
            position = function(*state, **named)
            phase, state = self._model.phases.node(position, caller)
            copy = self._copy(phase)
            if is_quick and position._settings is rule.all_open:
                usual, worths = copy, copy.worths
            if (worth := copy.worths.get(state)) is not None:
                return worth
            if state in copy.worths or holds_functions(state):  # the former is a cycle
                raise NeedsGraph
            return find(copy, state)

        vars(call)["_original"] = function
        return call

    def _value(self, copy: _Copy, state: State) -> Worth:
        waiting, asks = self._waiting, self.asks
        waiting.append((copy, state))
        copy.worths[state] = None
        if len(waiting) > self._ceiling:
            raise RecursionError
        self._count += 1
        if self._count > self._due:
            self._look(copy.phase, state)
        if self.is_wary and self.vetting.has_changed():
            raise NeedsGraph
        callers = asks.at
        asks.at = first = len(asks.open)
        try:
            worth = copy.run(*state)
            if type(worth) is not Worth or asks.at > first:
                value, worth = asks.finish(first, worth, copy.run, state), Worth()
                worth._value = value
        except (RecursionError, TooLargeError):
            raise
        except Exception:  # which the caller must not catch, nor take for the end of a loop
            raise NeedsGraph from None
        asks.at, copy.worths[state] = callers, worth
        waiting.pop()
        return worth

    def _look(self, phase: Phase, state: State) -> None:
        """Check the limits, and show progress."""
        count, before, size_guard = self._count, self._looked, self._size_guard
        position = self._model.state((phase, state))
        fault = size_guard.fault(position, count - before, ())
        is_over = fault or count > self._options.max_states
        spent = thread_time() - self._began if before < _SAMPLED else 0
        if before < _SAMPLED <= count or spent > self._patience:
            self._patience = math.inf
            met = [(phase, state) for phase, x in self._copies.items() for state in x.worths]
            pace = spent / (self._calls + 1)
            is_over = is_over or suits_a_graph(self._model, met, pace)
        is_over = is_over or self._keeps_growing()
        if is_over or self.vetting.has_changed(is_urgent=False):
            self.is_narrow = False  # they are not the cause, so there is no second try
            raise NeedsGraph
        if before // _WEIGHED < count // _WEIGHED:
            memory.require(0, f"{count:,} positions")
            self._bar.advance(_WEIGHED)
        is_calm = size_guard.is_calm and not outgrows(position, self._start)
        self._looked, self._due = count, count + _CALM * is_calm

    def _keeps_growing(self) -> bool:
        """Tell whether calls nest deeply, and the start of the graph proves it too large."""
        depth = _SAMPLED if self._count < 50 * _SAMPLED else _SAMPLED // 10
        if self._is_probed or len(self._waiting) <= depth:
            return False
        self._is_probed = True  # only once, since it takes as long as 8,000 positions
        try:
            explore_within(self._model, self._options, _SAMPLED)
        except TooLargeError:
            return True
        return False
