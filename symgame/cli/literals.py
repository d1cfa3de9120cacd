"""Values typed on the command line. They are parsed, and never run."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from symgame.errors import FormatError, TooLargeError
from symgame.values.numbers import show, whole

_MAX_BITS = 100_000
_WORDS = {"true": True, "false": False, "none": None}
_OPERATIONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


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
        elif name is not None and (not texts[name] or texts[name].endswith(",")):
            texts[name] += word
        else:
            raise FormatError(f"{word!r} is not of the form name=value.", "Write it as in goal=10.")
    return texts


def parse_value(text: str) -> Any:
    """Return a number, a boolean, `None`, a word, quoted text, or a tuple of those.

    >>> [parse_value(text) for text in ("1/3", "0.25", "40%", "10**3", "TRUE", "red", "(1, 2)")]
    [Fraction(1, 3), Fraction(1, 4), Fraction(2, 5), 1000, True, 'red', (1, 2)]
    """
    source = re.sub(r"(?<=\d)\s*%", "/100", text.strip()).replace("^", "**")
    if text.strip().startswith(("'", '"')):
        source = text.strip()
    elif re.fullmatch(r"[-+]?\d{1,3}(,\d{3})+|[-+]?0,\d+", source):
        raise FormatError(
            f"{text!r} could be one number or several.",
            "Write a number with no comma, as in 1000 or 0.5, and a tuple in brackets.",
        )
    elif re.fullmatch(r"[^\W\d][\w -]*", source):
        return _WORDS.get(source.lower(), source)
    try:
        return _value(ast.parse(source, mode="eval").body, source)
    except (SyntaxError, ValueError, ZeroDivisionError, RecursionError, MemoryError):
        raise FormatError(
            f"{show(text)} cannot be read as a value.",
            "Give a number such as 10, 0.25 or 1/3, a word, or a tuple such as (1,2).",
        ) from None


def _value(node: ast.expr, source: str) -> Any:
    match node:
        case ast.Constant(value=float()):
            digits = ast.get_source_segment(source, node) or ""
            _check_size(4 * abs(int(digits.lower().partition("e")[2] or 0)), source)
            return whole(Fraction(digits))
        case ast.Constant(value=int() | str() | None as value):
            return value
        case ast.Name(id=word):
            return _WORDS.get(word.lower(), word)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return tuple(_value(item, source) for item in items)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return whole((-1 if isinstance(sign, ast.USub) else 1) * _number(operand, source))
        case ast.BinOp(left=left, op=operation, right=right) if type(operation) in _OPERATIONS:
            a, b = _number(left, source), _number(right, source)
            if isinstance(operation, ast.Pow):
                if b.denominator != 1:
                    raise ValueError
                _check_size(abs(b) * _bits(a), source)
            _check_size(_bits(a) + _bits(b), source)
            return whole(_OPERATIONS[type(operation)](a, b))
    raise ValueError


def _number(node: ast.expr, source: str) -> Fraction:
    value = _value(node, source)
    if not isinstance(value, int | Fraction):
        raise ValueError
    return Fraction(value)


def _bits(number: Fraction) -> int:
    return max(abs(number.numerator), number.denominator).bit_length()


def _check_size(bits: int | Fraction, source: str) -> None:
    if bits > _MAX_BITS:
        raise TooLargeError(f"{show(source)} is too long a number.", "Give a smaller one.")
