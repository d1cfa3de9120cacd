"""Formulas in files. They are built one operation at a time, and never run as code."""

from __future__ import annotations

from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from symgame.errors import FormatError
from symgame.formats.infix import check_power
from symgame.formats.numerals import read_rational
from symgame.numbers.reading import show, to_sympy
from symgame.numbers.text import as_text

_MAX_ROOT_DEGREE = 2_000

_CONSTANTS = {
    name: getattr(sympy, name) for name in ("pi", "E", "GoldenRatio", "EulerGamma", "Catalan")
}
_FUNCTIONS = {
    name: getattr(sympy, name)
    for name in (
        *("exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
        *("erf", "Abs", "sign", "floor", "ceiling", "Max", "Min"),
    )
}
_NAMES = {
    **{sympy.Add: "+", sympy.Mul: "*", sympy.Pow: "^"},
    **{function: name for name, function in _FUNCTIONS.items()},
    **{type(constant): name for name, constant in _CONSTANTS.items()},
}
_FACTS = sympy.Symbol("x", prime=True).assumptions0.keys() - {"commutative"} | {"even", "odd"}


def formula_tree(formula: sympy.Basic) -> str | list[Any]:
    """Return a formula as nested lists, each an operation and its operands.

    >>> formula_tree(sympy.Symbol("p", positive=True) ** 2 / 3)
    ['*', '1/3', ['^', ['symbol', 'p', {'positive': True}], '2']]
    """
    kind = type(formula)
    if formula.is_Rational:
        return as_text(formula)
    if kind is sympy.Symbol:
        assumed = {k: v for k, v in formula._assumptions_orig.items() if k != "commutative"}
        return ["symbol", formula.name, *[assumed] * bool(assumed)]
    if kind is sympy.CRootOf:
        return ["root", [as_text(c) for c in formula.poly.all_coeffs()], int(formula.index)]
    if kind is sympy.Indexed:
        return ["indexed", *map(formula_tree, (formula.base.label, *formula.indices))]
    if isinstance(formula, AppliedUndef) and formula.func == sympy.Function(formula.name):
        return ["function", formula.name, *map(formula_tree, formula.args)]
    if kind not in _NAMES:
        raise FormatError(
            f"{show(formula)} cannot be saved as part of a formula.",
            f"Formulas may have fractions, symbols, arithmetic and {', '.join(_FUNCTIONS)}.",
        )
    return [_NAMES[kind], *map(formula_tree, formula.args)]


def read_tree(tree: object) -> sympy.Expr:
    """Return the formula that `formula_tree` wrote."""
    try:
        return _build(tree)
    except (ValueError, TypeError, IndexError, NotImplementedError, sympy.BasePolynomialError):
        raise FormatError(f"{show(tree, 80)} is not a formula.") from None


def _build(tree: Any) -> Any:
    # sympy would parse text as code, so it gets only what has been built here.
    match tree:
        case str():
            return to_sympy(read_rational(tree))
        case ["symbol", str(name)]:
            return sympy.Symbol(name)
        case ["symbol", str(name), dict(assumed)] if all(
            type(holds) is bool and fact in _FACTS for fact, holds in assumed.items()
        ):
            return sympy.Symbol(name, **assumed)
        case ["root", list(coefficients), int(index)] if len(coefficients) <= _MAX_ROOT_DEGREE:
            polynomial = sympy.Poly(list(map(_build, coefficients)), sympy.Symbol("x"), domain="QQ")
            return sympy.CRootOf(polynomial, index)
        case ["indexed", ["symbol", *_] as base, *indices] if indices:
            return sympy.IndexedBase(_build(base))[tuple(map(_build, indices))]
        case ["function", str(name), *operands]:
            return sympy.Function(name)(*map(_build, operands))
        case ["+", *terms]:
            return sympy.Add(*map(_build, terms))
        case ["*", str(number), ["+", *_] as terms]:  # sympy would multiply it out
            return sympy.Mul(_build(number), _build(terms), evaluate=False)
        case ["*", *factors]:
            return sympy.Mul(*map(_build, factors))
        case ["^", base, exponent]:
            check_power(base := _build(base), exponent := _build(exponent))
            return base**exponent
        case [str(name)] if name in _CONSTANTS:
            return _CONSTANTS[name]
        case [str(name), *operands] if name in _FUNCTIONS and operands:
            return _FUNCTIONS[name](*map(_build, operands))
    raise ValueError
