"""A rule's parts in words and in Python. Users' text gets into code only through `repr`."""

from __future__ import annotations

import ast
import builtins
import inspect
import keyword
import math
import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from fractions import Fraction
from numbers import Rational
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from symgame.numbers.reading import show

_TAKEN = {"decision", "wanted", "move", "rule_of_thumb", "best", "Fraction", "Real", *dir(builtins)}
FAILING_THAT = ", or failing that "


class Condition(NamedTuple):
    """One test or move, in words and as code."""

    text: str
    code: str


def plain(value: Any) -> str:
    """Return a move, a value or a name on one line, as a person would write it."""
    if isinstance(value, Enum):
        value = value.name
    if isinstance(value, np.generic):
        value = value.item()
    return (
        value if isinstance(value, str) and value.strip() and value.isprintable() else show(value)
    )


def _literal(value: Any) -> str | None:
    """Return the code of an equal value, if it is made of Python's own types."""
    if isinstance(value, np.generic):
        value = value.item()
    kind = type(value)
    if kind is float and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or kind in (bool, int, float, str, bytes):
        return repr(value)
    if isinstance(value, Rational) and not isinstance(value, Enum):
        exact = Fraction(int(value.numerator), int(value.denominator))
        return repr(exact.numerator if exact.denominator == 1 else exact)
    if kind in (tuple, frozenset) and all(items := list(map(_literal, value))):
        if kind is tuple:
            return f"({', '.join(map(str, items))}{',' * (len(items) == 1)})"
        return f"frozenset([{', '.join(sorted(map(str, items)))}])"
    return None


def _identifying_repr(value: Any, known: Iterable[Any]) -> str | None:
    """Return the code of a value's `repr`, if that tells it from the others in every process."""
    text = repr(value)
    if " at 0x" in text or "{" in text or sum(repr(x) == text for x in known) > 1:
        return None
    return repr(text)


class Writer:
    """Writes expressions. `names` holds what they need, and could not be spelled out."""

    def __init__(self) -> None:
        self.names: dict[str, Any] = {}

    def _name(self, thing: Any, name: str) -> str:
        is_usable = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        while not is_usable or name in _TAKEN or name in self.names:
            name, is_usable = f"{name}_" if is_usable else "feature", True
        self.names[name] = thing
        return name

    def call(self, function: Callable[..., Any], name: str) -> str:
        """Return the code that applies the user's function to `decision`."""
        return _inlined(function) or f"{self._name(function, name)}(decision)"

    def _spelled(self, value: Any) -> str:
        return _literal(value) or self._name(value, "constant")

    def at_least(self, name: str, code: str, guards: Sequence[str], value: Any) -> Condition:
        """Return a threshold."""
        test = f"{code} >= {self._spelled(value)}"
        return Condition(f"{name} >= {plain(value)}", " and ".join([*guards, test]))

    def one_of(
        self, name: str, code: str, guards: Sequence[str], values: list[Any], known: list[Any]
    ) -> Condition:
        """Return the test for some of the `known` values."""
        if len(values) == 1 and all(isinstance(x, bool | np.bool_) for x in known):
            no = "" if values[0] else "not "
            return Condition(no + name, " and ".join([*guards, no + code]))
        texts = (
            [None] if all(map(_literal, values)) else [_identifying_repr(x, known) for x in values]
        )
        if all(texts):
            code = f"repr({code})"
        spelled = ", ".join(map(str, texts) if all(texts) else map(self._spelled, values))
        test = f"{code} == {spelled}" if len(values) == 1 else f"{code} in ({spelled})"
        text = f"{name} is {' or '.join(map(plain, values))}"
        return Condition(text, " and ".join([*guards, test]))

    def member(self, value: Any, name: str, code: str, known: list[Any]) -> Condition:
        """Return the test that a collection holds a value."""
        text = None if _literal(value) else _identifying_repr(value, known)
        test = f"{text} in map(repr, {code})" if text else f"{self._spelled(value)} in {code}"
        return Condition(f"{plain(value)} in {name}", f"({test})")

    def count(self, value: Any, name: str, code: str, known: list[Any]) -> Condition:
        """Return how often a tuple holds a value."""
        text = None if _literal(value) else _identifying_repr(value, known)
        items = f"list(map(repr, {code}))" if text else code
        counted = f"{items}.count({text or self._spelled(value)})"
        return Condition(f"count of {plain(value)} in {name}", counted)

    def less(self, constant: Any, name: str, code: str, guards: Sequence[str]) -> Condition:
        """Return the move that is a constant less a feature, or `None` where there is none."""
        move = f"{self._spelled(constant)} - {code}"
        move += f" if {' and '.join(guards)} else None" * bool(guards)
        return Condition(f"{plain(constant)} - {name}", move)

    def move(self, move: Any, known: Iterable[Any]) -> str:
        """Return a move as an item of a list."""
        text = None if _literal(move) else _identifying_repr(move, known)
        found = f"*(move for move in decision.options if repr(move) == {text})"
        return found if text else self._spelled(move)


def _inlined(function: Any) -> str | None:
    """Return a one-expression function's body, if it needs only built-ins and constants."""
    if type(function) is not FunctionType or function.__closure__:
        return None
    code = function.__code__
    try:
        module = ast.parse("".join(inspect.findsource(code)[0]))
    except (OSError, SyntaxError):
        return None
    for node in ast.walk(module):
        if isinstance(node, ast.Lambda | ast.FunctionDef) and node.lineno == code.co_firstlineno:
            body: Any = node.body
            if isinstance(node, ast.FunctionDef):
                body = body[-1].value if isinstance(body[-1], ast.Return) else None
            if body is None or len(node.args.args) != 1 or function.__kwdefaults__:
                continue
            # The file may have been edited, and a line may hold several lambdas.
            text = f"lambda {node.args.args[0].arg}: ({ast.unparse(body)})"
            if _instructions(compile(text, "", "eval").co_consts[0]) == _instructions(code):
                return _closed(body, node.args.args[0].arg, function.__globals__)
    return None


def _instructions(code: CodeType) -> list[Any]:
    import dis

    return [
        (x.opname, _instructions(x.argval) if isinstance(x.argval, CodeType) else repr(x.argval))
        for x in dis.get_instructions(code)
    ]


def _closed(body: ast.expr, parameter: str, outer: dict[str, Any]) -> str | None:
    """Return an expression of `decision` alone, with global constants written out."""
    if any(isinstance(x, ast.Lambda | ast.NamedExpr | ast.JoinedStr) for x in ast.walk(body)):
        return None
    names = [x for x in ast.walk(body) if isinstance(x, ast.Name)]
    bound = {x.id for x in names if isinstance(x.ctx, ast.Store)}
    if bound & {parameter, *_TAKEN, *outer}:
        return None
    for name in names:
        if name.id == parameter:
            name.id = "decision"
        elif name.id in outer:
            if type(outer[name.id]) not in (int, float, str, tuple, frozenset):
                return None
            if not (spelled := _literal(outer[name.id])):
                return None
            name.id = spelled if re.fullmatch(r"\d+", spelled) else f"({spelled})"
        elif name.id not in bound and not hasattr(builtins, name.id):
            return None
    is_atom = isinstance(body, ast.Attribute | ast.Subscript | ast.Call)
    return ast.unparse(body) if is_atom else f"({ast.unparse(body)})"
