"""Where a function's source tests a value's truth, or looks it up in a set or a dict.

Python runs no method of sympy's for the first, and only `__hash__` for the second, so a watcher
needs the source to know what is going on. Places are spans, as `co_positions` gives them.
"""

from __future__ import annotations

import ast
import dis
import warnings
from collections.abc import Iterator
from itertools import pairwise
from types import CodeType
from typing import Any, TypeAlias

Span: TypeAlias = tuple[Any, ...]

# What cannot be evaluated a second time: it calls, assigns, or may use up an iterator.
_ONCE = (ast.Call, ast.Lambda, ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)
_ITERATES = (ast.comprehension, ast.Starred, ast.In, ast.NotIn)
_TRUTH = ("TO_BOOL", "UNARY_NOT", "_IF_TRUE", "_IF_FALSE")


class TestedSpans:
    """The tests in one file. Each expression is compiled, or is `None` if it would call code."""

    def __init__(self, source: str) -> None:
        self.truths: dict[Span, CodeType | None] = {}
        self.containers: dict[Span, CodeType | None] = {}
        self.calls: dict[Span, tuple[CodeType, CodeType]] = {}  # the function, and its arguments
        self._unread: dict[int, list[ast.AST]] = {}
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(source)
        except (SyntaxError, ValueError):
            return
        for node in ast.walk(tree):
            self._unread.setdefault(getattr(node, "lineno", 0), []).append(node)
            if isinstance(node, ast.comprehension | ast.match_case):  # which have no line
                self._read(node)

    def read(self, code: CodeType) -> None:
        """Find the tests on the lines of one function."""
        for line in {line for _, _, line in code.co_lines() if line}:
            for node in self._unread.pop(line, ()):
                self._read(node)
        # Without its source, the code still shows where a name is tested.
        for load, use in pairwise(x for x in dis.get_instructions(code) if x.opname != "COPY"):
            is_name = load.opname.startswith(("LOAD_FAST", "LOAD_GLOBAL", "LOAD_DEREF"))
            if is_name and type(load.argval) is str and any(x in use.opname for x in _TRUTH):
                name = ast.Name(load.argval, ast.Load())
                self.truths.setdefault(tuple(load.positions or ()), _compile(name))

    def _read(self, node: ast.AST) -> None:
        for test in _tested_by(node):
            for part in _deciding(test):
                self.truths[_span(part)] = _compile(part)
        match node:
            case (
                ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[container])
                | ast.Subscript(value=container, ctx=ast.Load())
                | ast.Call(func=ast.Attribute(value=container, attr="get" | "pop" | "setdefault"))
            ):
                self.containers[_span(node)] = _compile(container)
            case ast.Call(func=function, args=arguments, keywords=keywords):
                names = [None if x.arg is None else ast.Constant(x.arg) for x in keywords]
                named = ast.Dict([*names], [x.value for x in keywords])
                both = ast.Tuple([ast.Tuple(arguments, ast.Load()), named], ast.Load())
                if (called := _compile(function)) and (given := _compile(both)):
                    self.calls[_span(node)] = called, given


def _tested_by(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.If() | ast.IfExp() | ast.While() | ast.Assert():
            return [node.test]
        case ast.comprehension():
            return node.ifs
        case ast.match_case(guard=ast.expr() as guard):
            return [guard]
        case ast.BoolOp():
            return node.values[:-1]
        case ast.UnaryOp(op=ast.Not()):
            return [node.operand]
        case ast.Call(func=ast.Name("any" | "all"), args=[items]):
            return [items.elt] if isinstance(items, ast.GeneratorExp | ast.ListComp) else []
    return []


def _deciding(test: ast.expr) -> Iterator[ast.expr]:
    """Yield the parts of a test whose own truth can be the test's."""
    match test:
        case ast.BoolOp():
            yield from _deciding(test.values[-1])
        case ast.IfExp():
            yield from (*_deciding(test.body), *_deciding(test.orelse))
        case ast.NamedExpr():
            yield from _deciding(test.value)
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            pass
        case _:
            yield test


def _span(node: ast.expr) -> Span:
    return node.lineno, node.end_lineno, node.col_offset, node.end_col_offset


def _compile(node: ast.expr) -> CodeType | None:
    if any(isinstance(part, _ONCE + _ITERATES) for part in ast.walk(node)):
        return None
    return compile(ast.fix_missing_locations(ast.Expression(node)), "<test>", "eval")
