"""Catching user code that answers differently from one run to the next.

Each answer of the rules or of a strategy is used for ever after, so one that was drawn at random
would bias every result. An audit runs a sample again, and watches the global generators.
"""

from __future__ import annotations

import functools
import inspect
import pickle
import random
import sys
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from itertools import islice
from types import CodeType, FrameType, MethodType, TracebackType
from typing import Any, Generic, TypeVar

from symgame.errors import RulesError, StrategyError, SymgameError
from symgame.models.model import Model, Node
from symgame.rules.snapshot import Snapshot
from symgame.rules.specs import NodeSpec
from symgame.runtime.frames import at_return

T = TypeVar("T")
_Blame = Callable[[StrategyError], Exception]
_Answered = tuple[Callable[[], object], object, _Blame | None]

# A proof compares the rules as they are now with what was solved, so it runs them even if changed.
proving: ContextVar[bool] = ContextVar("proving", default=False)
_KEEP_PURE = "Use roll or flip in place of random, and keep all that changes in the arguments."
_BRIEF, _THOROUGH = 8, 10_000  # nodes of a call that are audited, and edges of each
_FALSE_ALARMS = 8  # of random numbers that were drawn by another thread, or by an import
_FIRST, _STRETCH = 24, 1024  # answers that are all audited, and the most between two reviews
_CACHE: Any = type(functools.cache(print))


def random_state() -> tuple[object, ...]:
    """Return something that changes whenever a global random generator is used."""
    numpy_random = sys.modules.get("numpy.random")
    if numpy_random is None:
        return (random.getstate(),)
    return random.getstate(), pickle.dumps(numpy_random.get_state(legacy=False))


def refusing_draws(function: Any, generators: Sequence[Any], error: Callable[[], Exception]) -> Any:
    """Return a function that raises where the given one draws from one of its own generators."""

    if not generators:
        return function

    def states() -> list[object]:  # the system's generator has none, so it always differs
        return [
            object() if isinstance(x, random.SystemRandom) else pickle.dumps(x) for x in generators
        ]

    def watched(*arguments: Any, **named: Any) -> Any:
        before = states()
        try:
            return function(*arguments, **named)
        finally:
            if states() != before:
                raise error()

    return watched


class Guard:
    """Runs rules, strategies or a utility, which a solution may ask again long after solving.

    They may not draw from a generator of their own, nor once sealed read what has changed. That
    is looked into once in each call of the user's, since a table may be as large as the game.
    """

    def __init__(self, functions: object, drawn: Callable[[], Exception]) -> None:
        self.snapshot, self._drawn, self.is_sealed = Snapshot(functions), drawn, False
        self._is_checked = False  # in a call that is still under way

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_is_checked": False}

    def seal(self) -> None:
        """From now on, refuse to run them once something that they read has changed."""
        self.is_sealed, self._is_checked = True, False
        self.snapshot.ignore_changes()

    def run(self, function: Callable[[Any], T], argument: object) -> T:
        """Return what a strategy or a utility answers."""
        watched: Callable[[Any], T] = refusing_draws(
            function, self.snapshot.generators, self._drawn
        )
        return self.unless_changed(_changed_function, watched, argument)

    def unless_changed(
        self, error: Callable[[], Exception], work: Callable[..., T], *arguments: object
    ) -> T:
        """Do some work that runs the functions, or raise `error` if that would mix two games."""
        if not self.is_sealed or self._is_checked or proving.get():
            return work(*arguments)
        if self.snapshot.has_changed():
            raise error()
        self._is_checked = at_return(self.seal)
        try:
            return work(*arguments)
        finally:
            if not self._is_checked:
                self.seal()


class Audit(Generic[T]):
    """Picks the answers that are asked for again: a sample, or all if random numbers were drawn.

    `check` raises if an answer is not pure. It is also told whether the answer is a suspect.
    """

    def __init__(self, check: Callable[[T, bool], object]) -> None:
        self._check, self._generators, self._false_alarms = check, random_state(), 0
        self._fresh: list[T] = []
        self._added = 0

    def add(self, answer: T) -> None:
        """Take an answer that has just been given, and review the latest ever less often."""
        self._fresh.append(answer)
        self._added += 1
        if self._added <= _FIRST or self._added.bit_count() == 1 or self._added % _STRETCH == 0:
            self.review(sample=[answer])

    def review(self, fresh: Iterable[T] = (), sample: Iterable[T] = ()) -> None:
        """Check a sample. `fresh` has any answers since the last review that were not added."""
        added, self._fresh = self._fresh, []
        if self._false_alarms < _FALSE_ALARMS and random_state() != self._generators:
            for answer in (*added, *fresh):
                self._check(answer, True)
            self._generators, self._false_alarms = random_state(), self._false_alarms + 1
        for answer in sample:
            self._check(answer, False)


class StrategyAudit:
    """Puts questions to a strategy, and refuses it if a sample gets other answers later."""

    def __init__(self) -> None:
        self._audit = Audit(self._ask_again)
        self._sample: list[_Answered] = []

    def ask(self, question: Callable[[], T], blame: _Blame | None = None) -> T:
        """Return the answer to a question. `blame` tells an error where that was."""
        self._audit.add((question, answer := question(), blame))
        return answer

    def review(self) -> None:
        """Ask the sample once more, now that all the questions have been put."""
        self._audit.review(sample=[*self._sample])
        self._sample.clear()

    def _ask_again(self, answered: _Answered, is_suspect: bool) -> None:
        question, answer, blame = answered
        if question() != answer or not is_pure(question):
            raise blame(fickle()) if blame else fickle()
        self._sample += [] if is_suspect else [answered]


def is_pure(run: Callable[[], object]) -> bool:
    """Tell whether `run` answers the same twice, without drawing random numbers."""
    first = run()
    # Another thread may draw during one run, but hardly during each of five.
    for _ in range(5):
        before = random_state()
        if run() != first:
            return False
        if random_state() == before:
            return True
    return False


def refuse_cached_helpers(trace: TracebackType | None, cleared: set[tuple[int, int]]) -> None:
    """Refuse a roll or a choice, stopped with this traceback, made by a helper with a cache."""
    caller = trace and trace.tb_next  # the rules; they are followed by any helpers, and by `roll`
    while caller and (callee := caller.tb_next) and callee.tb_next:
        code = callee.tb_frame.f_code
        if (call := (id(caller.tb_frame.f_code), id(code))) not in cleared:
            if _is_cached(code, caller.tb_frame, callee.tb_frame):
                raise RulesError(
                    f"{code.co_name} rolls or chooses, and its cache would repeat one answer.",
                    "Take the cache off. For a helper that only rolls, put @chance in its place "
                    f"and write roll({code.co_name}(...)).",
                )
            cleared.add(call)
        caller = callee


def _is_cached(code: CodeType, caller: FrameType, callee: FrameType) -> bool:
    """Look for the cache under each name that the caller could have known it by."""
    if caller.f_code.co_qualname == "cached_property.__get__":
        return True
    names = caller.f_code.co_names
    near: list[Any] = [
        *caller.f_locals.values(),
        *map(caller.f_globals.get, names),
        *callee.f_locals.values(),
    ]
    near += [inspect.getattr_static(x, name, None) for x in near for name in names]
    near += [x for table in near if type(table) is dict for x in islice(table.values(), 100)]
    near += [x.__func__ for x in near if type(x) in (MethodType, staticmethod, classmethod)]
    caches = (x for x in near if isinstance(x, _CACHE) and x.cache_parameters()["maxsize"] != 0)
    return any(getattr(inspect.unwrap(x), "__code__", None) is code for x in caches)


def evenly_spaced(items: Sequence[T], count: int) -> list[T]:
    """Return a sample to audit. It is not random, so that a refusal can be repeated."""
    return [items[i * len(items) // count] for i in range(count)] if items else []


def audit_node(
    model: Model, node: Node, move_ids: Sequence[int], is_same: Callable[[NodeSpec], bool]
) -> NodeSpec | None:
    """Audit a node and some of its edges. Return its spec, or `None` if that has changed."""
    model.audit(node, ())
    spec = model.spec(node)
    if not is_same(spec):
        return None
    if move_ids:
        model.audit(node, move_ids)
    return spec


def audit_call(model: Model, position: Node, is_suspect: bool = False) -> None:
    """Audit the first nodes of a position's call, each along a few of its edges; or far more."""
    nodes, most = [position], _THOROUGH if is_suspect else _BRIEF
    for node in islice(nodes, most):  # which grows meanwhile
        model.audit(node, ())
        spec = model.spec(node)
        if move_ids := range(len(spec.labels) - 1, -1, -(len(spec.labels) // most + 1)):
            model.audit(node, move_ids)
            nodes += filter(model.seen, model.expand(node, spec, move_ids)[1])


def impure(model: Model, node: Node) -> RulesError:
    """Return the error for rules that are not pure, and see that a second try would meet it too.

    A memo round a roll, once it is filled, looks like a constant.
    """
    model.put_back()
    return impure_call(model.describe(node))


def impure_call(where: str) -> RulesError:
    """Return the error for a call that is not pure."""
    error = RulesError(
        f"{where} is not pure: run again, it draws random numbers or answers differently.",
        _KEEP_PURE,
    )
    error.placed = True
    return error


def drawing() -> RulesError:
    """Return the error for rules that use a random generator of their own."""
    return RulesError(
        "The function is not pure: it draws random numbers, so it answers differently each time.",
        _KEEP_PURE,
    )


def changed_rules() -> SymgameError:
    """Return the error for rules that no longer describe the game which was solved."""
    error = RulesError(
        "The rules are not those that were solved: "
        "their code, or a global that they read, has changed.",
        "Solve them again. To keep solutions for several values, make that global a setting.",
    )
    error.placed = True
    return error


def _changed_function() -> SymgameError:
    return RulesError(
        "The strategy or the utility is not the one that was solved for: "
        "its code, or a variable that it reads, has changed.",
        "Solve again. In a loop, give each its own value, as in lambda d, limit=limit: ...",
    )


def fickle() -> StrategyError:
    """Return the error for a strategy that is not pure."""
    return StrategyError(
        "The strategy draws random numbers, or answers differently when asked again.",
        "To mix moves, return {move: probability}; uniform does that for all of them.",
    )
