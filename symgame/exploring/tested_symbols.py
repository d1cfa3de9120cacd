"""Refusing rules that test a symbol by `==`, `!=`, `in` or its truth.

To Python a symbol is true, and unequal to every number. So such rules take one branch for every
number that it stands for. sympy refuses only `<`; the rest is seen by running the rules once more
under `sys.settrace`, which changes neither them nor sympy.
"""

from __future__ import annotations

import dataclasses
import functools
import linecache
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from numbers import Number as AnyNumber
from types import CodeType, FrameType
from typing import Any

import sympy

from symgame.errors import RulesError, SymbolicError, is_internal
from symgame.exploring.probing import near_the_start
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.tested_spans import Span, TestedSpans
from symgame.models.graph_model import GraphModel
from symgame.models.model import Model, Node, layers
from symgame.numbers.counts import FOR_ANY_N
from symgame.numbers.reading import as_number, is_infinite, read_number, show, to_sympy
from symgame.rules.positions import Expression
from symgame.rules.reach import is_library, within_reach
from symgame.runtime.frames import Frame, current

CURE = (
    "Symbols may stand in probabilities, payoffs, rewards and discounts. Leave the test out, "
    "and solve the special case on its own, with a number in the symbol's place. "
) + FOR_ANY_N

_NEAR = 40  # nodes
_ORDERS = {"__lt__": "<", "__gt__": ">", "__le__": "<=", "__ge__": ">="}
_COMPARING = frozenset(["__eq__", "__ne__", "__hash__", *_ORDERS])
_TESTING = (bool, any, all, filter)
_CACHED = type(functools.cache(len))


def symbols_in(value: Any) -> set[sympy.Symbol]:
    """Return the symbols in a formula, a container, or the arguments of a position."""
    return set().union(*(x.free_symbols for x in _leaves(value) if isinstance(x, sympy.Expr)))


def _leaves(value: Any) -> Iterator[Any]:
    """Yield what some containers, records and positions hold. Records may hold each other."""
    pending, met = [value], set()
    for thing in pending:
        if id(thing) in met:
            continue
        met.add(id(thing))
        if isinstance(thing, Expression):
            pending += thing._operands()
        elif isinstance(thing, dict):
            pending += thing.items()
        elif isinstance(thing, tuple | list | set | frozenset):
            pending += thing
        elif dataclasses.is_dataclass(thing) and not isinstance(thing, type):
            pending += [getattr(thing, x.name, None) for x in dataclasses.fields(thing)]
        else:
            yield thing


def refuse_symbol_tests(
    game: SparseGame, over: Any = None, rules: tuple[Model, Iterable[Node]] | None = None
) -> None:
    """Run the rules at each node of a game that has symbols, and refuse them if they test one.

    `over` is a symbol and its range. `rules` are a model and its nodes, for a game whose own model
    answers without running the rules.
    """
    game = game.evidence.prior if game.evidence else game
    model, nodes = rules or (game.model, game.nodes)
    used = set() if over is None else {over[0]}
    if game.is_symbolic:
        used |= symbols_in([game.affines, *((*x.chances, x.payoff, x.endless) for x in game.specs)])
    if type(model) is GraphModel or not (used or may_meet_a_symbol(model)):
        return
    if found := _first_test(model, list(nodes), _Watch(used, over)):
        raise found[0] if rules else game.blame(*found)


def refuse_counting(model: Model, over: Any = None) -> None:
    """Do as `refuse_symbol_tests` does near the start: a symbol as a goal is never reached."""
    if type(model) is GraphModel or not may_meet_a_symbol(model):
        return
    watch = _Watch(set() if over is None else {over[0]}, over)
    near = near_the_start(model, _NEAR + 1, lambda spec: range(len(spec.labels))[:_NEAR])
    if len(nodes := [node for node, _ in near]) > _NEAR:  # a smaller game is explored in no time
        with suppress(Exception):  # which exploring meets again, and tells the route to
            _first_test(model, nodes[:_NEAR], watch)
    if watch.error:
        raise watch.error


def _first_test(model: Model, nodes: list[Node], watch: _Watch) -> tuple[SymbolicError, int] | None:
    before = sys.gettrace()
    model.forget()
    sys.settrace(watch.on_call)
    try:
        for index, node in enumerate(nodes):
            if (spec := model.spec(node)).labels:
                model.expand(node, spec)
            watch.run_cached_calls()
            if error := watch.error:
                error.place = f"In {model.describe(node)}."
                return error, index
    finally:
        sys.settrace(before)
    return None


def may_meet_a_symbol(model: Model) -> bool:
    """Tell whether the start, or anything that the rules name or hold, is a symbol."""

    def is_large(thing: Any) -> bool:  # every solve asks this, so it must be quick
        return isinstance(thing, dict | list | tuple | set | frozenset) and len(thing) > 1_000

    start = layers(model.state(model.start))[1]
    formulas = (x for x in within_reach([start], is_large) if isinstance(x, sympy.Basic))
    return any(formula.free_symbols for formula in formulas)


class _Watch:
    """Keeps as `error` the first test whose answer depends on what a symbol stands for."""

    def __init__(self, used: set[sympy.Symbol], over: Any) -> None:
        self.error: SymbolicError | None = None
        self._used, self._over = used, over
        self._files: dict[str, TestedSpans] = {}
        self._codes: dict[int, _Code | None] = {}  # by `id`, since code is slow to hash
        self._kept: list[CodeType] = []
        self._harmless: set[tuple[Any, Any]] = set()
        self._result: tuple[FrameType, Any] | None = None  # of a call whose truth is tested
        self._cached: set[Any] = set()
        self._waiting: list[Callable[[], Any]] = []

    def _code(self, frame: FrameType) -> _Code | None:
        """Return what is known of the user's code, and `None` for any other."""
        code = frame.f_code
        if id(code) not in self._codes:
            self._kept.append(code)
            home = frame.f_globals.get("__name__")
            if is_internal(frame) or is_library(home) or code.co_name in _COMPARING:
                self._codes[id(code)] = None
            else:
                source = "".join(linecache.getlines(code.co_filename, frame.f_globals))
                # Code with no source may share its file's name, and its spans, with other code.
                tests = self._files.get(source) or TestedSpans(source)
                if source:
                    self._files[source] = tests
                self._codes[id(code)] = _Code(code, tests)
        return self._codes[id(code)]

    def on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        """Be the trace function: see the user's functions begin, and what they call."""
        caller, name = frame.f_back, frame.f_code.co_name
        if name in _COMPARING:
            self._on_comparison(frame, name)
            return None
        own = self._code(frame)
        if not (own and own.steps) and not (caller and self._tests_result(caller)):
            return None
        frame.f_trace = self._on_step  # Python 3.12 needs it before the next line
        frame.f_trace_lines, frame.f_trace_opcodes = False, bool(own and own.steps)
        return self._on_step

    def _on_comparison(self, frame: FrameType, name: str) -> None:
        caller, code = frame.f_back, frame.f_code
        if caller and caller.f_globals.get("__name__") == "sympy.core.decorators":
            caller = caller.f_back
        while caller and caller.f_code.co_name in _COMPARING:  # such as a dataclass's
            if str(caller.f_globals.get("__name__")).startswith(("sympy.", "symgame.rules.")):
                return
            caller = caller.f_back
        if not caller or not (calling := self._codes.get(id(caller.f_code))):
            return
        formula, *others = [*map(frame.f_locals.get, code.co_varnames[: code.co_argcount]), None]
        if not isinstance(formula, sympy.Expr):
            return
        if name in ("__eq__", "__ne__"):
            self._compare(formula, others[0], caller)
        elif name in _ORDERS:
            self._order(_ORDERS[name], formula, others[0], caller)
        elif name == "__hash__" and (span := calling.span(caller)) in calling.tests.containers:
            container = _value(calling.tests.containers[span], caller)
            is_shown = isinstance(container, Mapping | set | frozenset)
            keys = [*_leaves([*container])] if is_shown else [0]  # or else it may hold any number
            if not symbols_in(keys):  # with symbols, it may be the rules' own cache
                for key in keys:
                    self._compare(formula, key, caller)

    def _on_step(self, frame: FrameType, event: str, result: Any) -> Any:
        caller, own = frame.f_back, self._codes[id(frame.f_code)]
        if self._result and self._result[0] is frame:
            self._compare(self._result[1], 0, frame)
            self._result = None
        if event == "opcode" and own and (step := own.steps.get(frame.f_lasti)):
            truth, call = step
            if truth:
                self._compare(_value(truth, frame), 0, frame)
            if call:
                self._on_own_call(frame, *call)
        elif event == "return" and caller and self._tests_result(caller):
            self._result = caller, result
        return self._on_step

    def _tests_result(self, frame: FrameType) -> bool:
        """Tell whether the user's code tests the truth of what it is now calling for."""
        own = self._codes.get(id(frame.f_code))
        return own is not None and own.tests.truths.get(own.span(frame), True) is None

    def _on_own_call(self, frame: FrameType, called: CodeType, arguments: CodeType) -> None:
        function = _value(called, frame)
        if type(function) is not _CACHED and not any(function is x for x in _TESTING):
            return
        given, named = _value(arguments, frame) or ((), None)
        if named is None:
            return
        if type(function) is _CACHED:  # which would answer without running its code
            with suppress(TypeError):
                if (key := (function, given, *named.items())) not in self._cached:
                    self._cached.add(key)
                    self._waiting.append(functools.partial(function.__wrapped__, *given, **named))
        elif given and (function is not filter or given[0] is None):
            tested = given if function is bool else given[-1]
            for value in tested if isinstance(tested, tuple | list | set | frozenset) else ():
                self._compare(value, 0, frame)

    def run_cached_calls(self) -> None:
        """Run the `functools.cache` helpers that have been called, past their caches."""
        while self._waiting:
            with suppress(Exception):  # the rules have dealt with it, or it needs them around it
                self._waiting.pop()()

    def _compare(self, formula: Any, other: Any, frame: FrameType) -> None:
        if not isinstance(formula, sympy.Expr) or not isinstance(other, sympy.Expr | AnyNumber):
            return
        if self.error or formula == other or (formula, other) in self._harmless:
            return
        if self._may_be_equal(formula, other):
            why = "Python says no, whatever number the symbol stands for."
            self._refuse(f"{formula} is {show(other)}", why, frame)
        self._harmless.add((formula, other))

    def _order(self, sign: str, formula: Any, other: Any, frame: FrameType) -> None:
        """Refuse an answer that sympy's assumptions gave, if an end of the range gives another."""
        if self._over is None or self.error:
            return
        symbol, *ends = self._over
        with suppress(TypeError, ValueError, RulesError):  # it was no comparison of numbers
            gap = formula - to_sympy(read_number(other))
            answer = bool(sympy.Rel(gap, 0, sign))
            if any(bool(sympy.Rel(gap.xreplace({symbol: x}), 0, sign)) != answer for x in ends):
                why = f"sympy answers from what {symbol} is declared to be, not from the range."
                self._refuse(f"{formula} {sign} {show(other)}", why, frame)

    def _refuse(self, question: str, why: str, frame: FrameType) -> None:
        file, line = frame.f_code.co_filename, frame.f_lineno
        text = linecache.getline(file, line, frame.f_globals).strip()
        self.error = SymbolicError(
            f"The rules test a symbol: whether {question}, on line {line} of {file}"
            f"{': ' * bool(text)}{text}\n{why}",
            CURE,
        )

    def _may_be_equal(self, formula: Any, other: Any) -> bool:
        symbols = symbols_in([formula, other])
        if formula.is_Symbol and isinstance(other, sympy.Symbol) and not symbols & self._used:
            return False  # they are names, not numbers
        number = None
        with suppress(Exception):
            number = as_number(other)
        if not symbols or number is None or is_infinite(number):
            return False
        difference = formula - to_sympy(number)
        if self._over is None or symbols != {self._over[0]}:
            return difference.is_zero is not False
        symbol, low, high = self._over
        with suppress(sympy.polys.polyerrors.BasePolynomialError, NotImplementedError):
            top = sympy.Poly(sympy.numer(sympy.together(difference)), symbol, domain="QQ")
            return top.is_zero or any(low <= root <= high for root in top.real_roots())
        return True


class _Code:
    """The tests of one function, by the offsets of its instructions."""

    def __init__(self, code: CodeType, tests: TestedSpans) -> None:
        tests.read(code)
        self.tests, self._spans = tests, list(code.co_positions())
        self.steps = {
            2 * index: (tests.truths.get(span), tests.calls.get(span))
            for index, span in enumerate(self._spans)
            if span in tests.truths or span in tests.calls
        }

    def span(self, frame: FrameType) -> Span:
        return self._spans[frame.f_lasti // 2]


def _value(expression: CodeType | None, frame: FrameType) -> Any:
    """Return the value of a part of the source that calls nothing, or `None`."""
    token = current.set(Frame())  # a property that rolls must not use up the replay's outcomes
    try:
        return expression and eval(expression, frame.f_globals, frame.f_locals)
    except Exception:
        return None
    finally:
        current.reset(token)
