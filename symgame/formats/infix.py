"""Arithmetic written with `+ - * /` and whole powers, as typed or as a DRN file holds it.

Python's parser makes the tree, and the tree is worked out in sympy. Nothing is run as code.
"""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence

import sympy

from symgame.errors import FormatError, TooLargeError
from symgame.formats.numerals import MAX_EXPONENT, read_rational
from symgame.numbers.reading import show, to_sympy

# What parsing or working out bad text can raise.
UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)

# A numeral that is no part of a name.
_NUMERAL = re.compile(r"(?<![\w.])(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_MAX_BITS = 10**6

_OPERATIONS: dict[type, Callable[..., sympy.Expr]] = {
    ast.Add: sympy.Add,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


def work_out(
    tree: ast.expr,
    read_operand: Callable[[ast.expr], sympy.Expr],
    check_size: Callable[[ast.operator, Sequence[sympy.Expr]], None],
) -> sympy.Expr:
    """Return the value of a tree; raise `ValueError` if it has none, as with `1/0`.

    `read_operand` gives the value of whatever is not arithmetic, such as a numeral or a name.
    `check_size` sees each operation first, so that it can refuse one that would take too long.
    """

    def value_of(node: ast.expr) -> sympy.Expr:
        match node:
            case ast.UnaryOp(op=ast.UAdd() | ast.USub()):
                return signed(node.op, node.operand)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                terms = []  # in a loop, since a sum may be longer than recursion is deep
                while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
                    terms.append(signed(node.op, node.right))
                    node = node.left
                return apply(ast.Add(), value_of(node), *terms)
            case ast.BinOp(op=ast.Mult() | ast.Div() | ast.Pow()):
                return apply(node.op, value_of(node.left), value_of(node.right))
        return read_operand(node)

    def signed(sign: ast.AST, node: ast.expr) -> sympy.Expr:
        return value_of(node) * (-1 if isinstance(sign, ast.Sub | ast.USub) else 1)

    def apply(operation: ast.operator, *operands: sympy.Expr) -> sympy.Expr:
        if isinstance(operation, ast.Pow) and not operands[1].is_Integer:
            raise ValueError
        if isinstance(operation, ast.Div) and operands[1] == 0:
            raise ValueError
        check_size(operation, operands)
        result = _OPERATIONS[type(operation)](*operands)
        if result is sympy.nan or result is sympy.zoo:
            raise ValueError
        return result

    return value_of(tree)


def check_power(base: sympy.Expr, exponent: sympy.Expr) -> None:
    """Refuse a power in a file that would take too long to work out."""
    size = max((abs(x.p) for x in exponent.atoms(sympy.Rational)), default=1)
    inner = max((abs(x.exp.p) for x in base.atoms(sympy.Pow) if x.exp.is_Rational), default=1)
    bits = max((max(abs(x.p), x.q).bit_length() for x in base.atoms(sympy.Rational)), default=0)
    if size > 1 and (size * inner > MAX_EXPONENT or size * bits > _MAX_BITS):
        raise TooLargeError("A formula has a power that is too large to work out.")


def read_infix(text: str, symbols: Mapping[str, sympy.Symbol]) -> sympy.Expr:
    """Return a ratio of polynomials written as Storm writes it.

    >>> read_infix("(-1)*p^2+0.5", {"p": sympy.Symbol("p")})
    1/2 - p**2
    """
    # Names and numerals become quoted text, so that Python has no opinion on either.
    tokens = re.sub(
        rf"{_NUMERAL.pattern}|\w+", lambda match: f" ('{match[0]}') ", text.replace("^", "**")
    )

    def read_operand(node: ast.expr) -> sympy.Expr:
        match node:
            case ast.Constant(value=str(word)) if word in symbols:
                return symbols[word]
            case ast.Constant(value=str(word)) if _NUMERAL.fullmatch(word):
                return to_sympy(read_rational(word))
        raise ValueError

    def check_size(operation: ast.operator, operands: Sequence[sympy.Expr]) -> None:
        if isinstance(operation, ast.Pow):
            check_power(*operands)

    try:
        if not re.fullmatch(r"[\w\s.+*/^()-]+", text):
            raise ValueError
        return work_out(ast.parse(tokens.strip(), mode="eval").body, read_operand, check_size)
    except UNREADABLE:
        raise FormatError(
            f"{show(text, 60)} is no number or formula in {', '.join(symbols)}.",
            "Write it with + - * / and ^, as in (1-p)^2.",
        ) from None
