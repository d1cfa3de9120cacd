"""Values typed on the command line. They are parsed, and never run."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy

from symgame.errors import FormatError, TooLargeError
from symgame.formats.infix import UNREADABLE, work_out
from symgame.numbers.frozen import FrozenDict
from symgame.numbers.reading import as_number, is_symbolic, show, to_sympy, whole

_MAX_BITS = 100_000
_MAX_DEGREE = 1_000
_NAME = r"[^\W\d]\w*"
_SHORTHAND = re.compile(r"""'[^']*'|"[^"]*"|\^|(?<![\w.])(\.?\d[\d_.]*(?:[eE][-+]?\d+)?)\s*%""")
_CONSTANTS = {"pi": sympy.pi, "oo": sympy.oo, "inf": sympy.oo}
_WORDS = {"true": True, "false": False, "none": None}


def split_assignments(words: Sequence[str]) -> dict[str, str]:
    """Return the text of each `name=value`, however the shell split it at spaces."""
    texts: dict[str, str] = {}
    name, pending = None, [word.strip() for word in words]
    while pending:
        word = pending.pop(0)
        if pending and pending[0].startswith("=") and "=" not in word:
            word += pending.pop(0)
        if match := re.fullmatch(r"([^\W\d][\w-]*)\s*=(.*)", word, re.DOTALL):
            name = match[1]
            if name in texts:
                raise FormatError(f"{name} is given twice.")
            texts[name] = match[2].strip()
        elif name is not None and _goes_on(texts[name], word):
            texts[name] += word
        else:
            raise FormatError(f"{word!r} is not of the form name=value.", "Write it as in goal=10.")
    return texts


def _goes_on(text: str, word: str) -> bool:
    """Tell whether a word is the rest of a value, a list or a range."""
    return not text or text.endswith((",", "..")) or word.startswith("..")


def parse_arguments(
    rules: Callable[..., Any], texts: Mapping[str, str], symbols: Collection[str] = ()
) -> dict[str, Any]:
    """Return the values of a game's arguments, telling symbols from words.

    A word is a symbol if it is among `symbols`, or stands where the default is a number. Where
    no default or annotation tells, a small letter such as p or q1 is a symbol too.

    >>> def bet(colour, stake, chance=0.5, side="h"): ...
    >>> found = parse_arguments(bet, {"colour": "red", "stake": "x", "chance": "luck", "side": "t"})
    >>> [type(value).__name__ for value in found.values()]
    ['str', 'Symbol', 'Symbol', 'str']
    """
    parameters = inspect.signature(rules).parameters
    values = {}
    for name, text in texts.items():
        default = getattr(parameters.get(name), "default", None)
        annotation = getattr(parameters.get(name), "annotation", None)
        words = re.findall(_NAME, text)
        if isinstance(default, str | bool) or annotation in (str, "str", bool, "bool"):
            words = []
        elif as_number(default) is None:
            words = [word for word in words if re.fullmatch(r"[a-z]_?\d*", word)]
        values[name] = parse_value(text, {*symbols, *words})
    return values


def parse_range(text: str) -> tuple[Any, Any, Any]:
    """Return the symbol and the two ends that `--over` names.

    >>> parse_range("p = 0 .. 0.5")
    (p, 0, Fraction(1, 2))
    """
    match = re.fullmatch(rf"\s*({_NAME})\s*=(.+?)\.\.(?!\.)(.+)", text)
    if not match or "..." in text:
        raise FormatError(f"{text!r} is not a range.", "Write it as in --over p=0..1.")
    low, high = (parse_value(end, _CONSTANTS) for end in (match[2], match[3]))
    return sympy.Symbol(match[1]), low, high


def parse_value(text: str, symbols: Collection[str] = ()) -> Any:
    """Return a number, a formula, a boolean, `None`, a word, quoted text, or a container of those.

    A word is a symbol if it is among `symbols`, or takes part in arithmetic.

    >>> [parse_value(text) for text in ("1/3", "0.25", "40%", "10**3", "TRUE", "red", "(1, 2)")]
    [Fraction(1, 3), Fraction(1, 4), Fraction(2, 5), 1000, True, 'red', (1, 2)]
    >>> parse_value("1 - p^2"), parse_value("p", ["p"]), parse_value("sqrt(2)/2")
    (1 - p**2, p, sqrt(2)/2)
    >>> parse_value("{4: 14, red: {1}}")
    {4: 14, 'red': frozenset({1})}
    """
    source = _SHORTHAND.sub(_as_python, text.strip())
    if re.fullmatch(r"[-+]?\d{1,3}(,\d{3})+|[-+]?0,\d+", source):
        raise FormatError(
            f"{text!r} could be one number or several.",
            "Write a number with no comma, as in 1000 or 0.5, and a tuple in brackets.",
        )
    if re.fullmatch(_NAME, source):
        return _word(source, symbols)
    if re.fullmatch(rf"{_NAME}[\w -]*", source) and {*re.findall(_NAME, source)} - {*symbols}:
        return source  # words such as free-joker, but not p - q
    try:
        return _value(ast.parse(source, mode="eval").body, source, symbols)
    except UNREADABLE:
        raise FormatError(
            f"{show(text)} cannot be read as a value.",
            "Give a number such as 10, 0.25 or 1/3, a formula such as 1-2*p, a word, "
            "or a tuple such as (1,2).",
        ) from None


def _as_python(match: re.Match[str]) -> str:
    """Return a percentage or a `^` as Python spells it, and quoted text as it is."""
    if match[1]:
        return f"({match[1]}/100)"
    return "**" if match[0] == "^" else match[0]


def _word(word: str, symbols: Collection[str]) -> Any:
    if word.lower() in _WORDS:
        return _WORDS[word.lower()]
    return _CONSTANTS.get(word, sympy.Symbol(word)) if word in symbols else word


def _value(node: ast.expr, source: str, symbols: Collection[str]) -> Any:
    match node:
        case ast.Constant(value=float()):
            digits = ast.get_source_segment(source, node) or ""
            _check_size(4 * abs(int(digits.lower().partition("e")[2] or 0)), source)
            return whole(Fraction(digits))
        case ast.Constant(value=int() | str() | None as value):
            return value
        case ast.Name(id=word):
            return _word(word, symbols)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return tuple(_value(item, source, symbols) for item in items)
        case ast.Set(elts=items):
            return frozenset(_value(item, source, symbols) for item in items)
        case ast.Dict(keys=keys, values=items) if None not in keys:
            read = ([_value(x, source, symbols) for x in part if x] for part in (keys, items))
            return FrozenDict(zip(*read, strict=True))
        case ast.Call(func=ast.Name(id="sqrt"), args=[operand], keywords=[]):
            square = _number(operand, source)
            _check_size(100 * _bits(square), source)  # sympy looks for its square factors
            return _real(sympy.sqrt(square))
        case (
            ast.UnaryOp(op=ast.UAdd() | ast.USub())
            | ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.Pow())
        ):
            return _real(_number(node, source))
    raise ValueError


def _number(tree: ast.expr, source: str) -> sympy.Expr:
    """Return the result of arithmetic, in which any word is a symbol."""

    def read_operand(node: ast.expr) -> sympy.Expr:
        value = _value(node, source, [node.id] if isinstance(node, ast.Name) else ())
        if not isinstance(value, int | Fraction | sympy.Expr):
            raise ValueError
        return to_sympy(value)

    def check_size(operation: ast.operator, operands: Sequence[sympy.Expr]) -> None:
        if isinstance(operation, ast.Pow):
            _check_size(abs(int(operands[1])) * _bits(operands[0]), source)
        _check_size(sum(map(_bits, operands)), source)

    return work_out(tree, read_operand, check_size)


def _real(number: Any) -> Any:
    if number.has(sympy.nan, sympy.zoo, sympy.I):
        raise ValueError
    return as_number(number)


def _bits(number: Any) -> int:
    """Return about how long a number is; each degree of a formula counts for many bits."""
    if number.is_Rational:
        return int(max(abs(number.p), number.q).bit_length())
    if number.is_Pow:
        return int(abs(number.exp).ceiling()) * _bits(number.base)
    if is_symbolic(number) and number.args:
        return sum(map(_bits, number.args))
    return _MAX_BITS // _MAX_DEGREE


def _check_size(bits: int, source: str) -> None:
    if bits > _MAX_BITS:
        raise TooLargeError(f"{show(source)} is too long a number.", "Give a smaller one.")
