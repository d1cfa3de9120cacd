"""Numbers, cells and positions as short plain text, for views and figures alike."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import gmpy2
import sympy

from symgame.methods.ranges.answers import Region
from symgame.models.model import arguments_of, layers
from symgame.numbers.huge import digit_count
from symgame.numbers.reading import Number, show, to_sympy
from symgame.numbers.text import as_text
from symgame.rules.positions import Affine, Position
from symgame.tables.table import cell_text, is_number

MINUS = "\N{MINUS SIGN}"
SAME = "\N{BULLET}"

_LONG = 20  # characters


def exact(cell: Any) -> Any:
    """Return a rational cell as a sympy number, and any other as it is."""
    return to_sympy(cell) if is_number(cell) and hasattr(cell, "denominator") else cell


def digits_of(number: sympy.Rational) -> tuple[int, int]:
    """Return the lengths of a sympy fraction's numerator and denominator."""
    return digit_count(number.p), digit_count(number.q)


def longest_number(formula: sympy.Expr) -> int:
    """Return how many digits the longest integer in a formula has."""
    return max((max(digits_of(x)) for x in formula.atoms(sympy.Rational)), default=0)


def decimal(number: float | sympy.Expr, digits: int = 4) -> str:
    """Return a finite number's decimal; a tiny or a vast one keeps its leading digits.

    >>> decimal(sympy.Rational(1, 6)), decimal(sympy.Rational(1, 6**9))
    ('0.1667', '9.923e-08')
    """
    if not isinstance(number, float | sympy.Rational):
        number = sympy.Rational(sympy.N(number, 30))
    ratio = gmpy2.mpq(number) if isinstance(number, float) else gmpy2.mpq(number.p, number.q)
    if ratio == 0 or 10.0**-3 <= abs(ratio) < 10**12:
        return as_text(number, "decimal", digits)
    return format(gmpy2.mpfr(ratio, 80), f".{max(digits - 1, 1)}e")


def cut(text: str, width: int) -> str:
    """Return text on one line, and no longer than `width`."""
    line = " ".join(text.split("\n"))
    return line if len(line) <= width else f"{line[: width - 1]}…"


def with_roots(formula: str) -> str:
    """Return a formula's text with the square roots of integers as signs."""
    return re.sub(r"\bsqrt\((\d+)\)(?!/)", r"√\1", formula).replace("sqrt(", "√(")


def short_number(number: Number, width: int = 13) -> str:
    """Return a number as a fraction if that fits, and else as a decimal.

    >>> short_number(sympy.Rational(5, 6)), short_number(sympy.Rational(5**20, 6**20))
    ('5/6', '≈ 0.0261')
    """
    number = exact(number)
    if number in (sympy.oo, -sympy.oo):
        return "∞" if number > 0 else f"{MINUS}∞"
    if not isinstance(number, sympy.Expr) or number.is_Float:
        near = float(number)
        return f"{near:.{4 if abs(near) < 1 else 6}g}".replace("-", MINUS)
    if isinstance(number, sympy.Piecewise):
        pieces = number.args
        return short_number(pieces[0].expr, width) if len(pieces) == 1 else "piecewise"
    text = with_roots(as_text(number))
    if number.free_symbols:
        return cut(text, 2 * width)
    return (text if len(text) <= width else f"≈ {decimal(number)}").replace("-", MINUS)


def short_label(cell: object, width: int = 40) -> str:
    """Return an outcome, a move or a name as a figure labels it."""
    if is_number(cell):
        return short_number(cell)
    if isinstance(cell, Exception):  # a point of a sweep
        return "failed"
    if isinstance(layers(cell)[1], Position | Affine):
        return cut(short_state(cell), width)
    return cut("()" if cell in ((), ((),)) else cell_text(cell), width)


def short_state(state: Any, start: Any = None) -> str:
    """Return a position without its settings or the names of its arguments.

    A long argument that `start` has too is written as `SAME`, to leave room for those that differ.

    >>> from symgame.games import pig
    >>> short_state(1 - pig(3, 0, 4, goal=10))
    '1 - pig(3, 0, 4)'
    """
    transforms, plain = layers(state)
    if isinstance(plain, Position):
        known = arguments_of(layers(start)[1])
        arguments = [
            SAME if len(show(x)) > _LONG and name in known and known[name] == x else show(x, 40)
            for name, x in zip(plain._rule.parameters, plain._state, strict=True)
        ]
        text = f"{plain._rule.name}({', '.join(arguments)})"
    elif isinstance(plain, Affine):
        text = repr(plain).replace(repr(plain._position), short_state(plain._position))
    else:
        text = short_label(plain)
    kept = (f"{layer._transform.keyword}={show(layer._extra[0], 40)}" for layer in transforms)
    return ", ".join([text, *kept])


def either(moves: Iterable[Any]) -> str:
    """Return moves that tie, with "or" between them.

    >>> either([1, 2, 3])
    '1, 2 or 3'
    """
    *others, last = names = [short_label(move) for move in moves]
    between = " or " if any("," in name for name in names) else ", "
    return f"{between.join(others)} or {last}" if others else last


def short_decision(state: Any, seen: tuple[Any, ...]) -> str:
    """Return a position, and what has been rolled and chosen since."""
    after = f" after {show(seen)[1:-1].rstrip(',')}" if seen else ""
    return f"{short_label(state, 60)}{after}"


def region_moves(region: Region) -> str:
    """Return the first move in a region, and a later one if that tells it from its neighbour."""
    return ", then ".join(
        either(moves) + (f" at {short_decision(at.state, at.seen)}" if at else "")
        for moves, at in region._moves
    )


def counted(count: int, noun: str) -> str:
    """Return a count with its noun."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
