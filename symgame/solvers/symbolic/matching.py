"""Recognising a choice of a symbolic game after a number has been put in for the symbol."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import sympy

from symgame.graphs.arrays import Arrays
from symgame.graphs.limits import arguments_of
from symgame.rules.menus import HIGH, LOW
from symgame.values.numbers import as_number, canonical, to_sympy


class Matcher:
    """The choices of a game, by the parts of their positions that are free of a symbol."""

    def __init__(self, arrays: Arrays, symbol: Any) -> None:
        self._symbol = symbol
        # By which parts are symbolic, then by the other parts: nodes, with those that are.
        self._choices: dict[tuple[bool, ...], dict[Any, list[tuple[int, list[Any]]]]] = {}
        model = arrays.model
        for place, (node, kind) in enumerate(zip(arrays.nodes, arrays.kind.tolist(), strict=True)):
            if kind in (HIGH, LOW):
                parts = list(_parts((model.state(node), model.seen(node))))
                mask = tuple(map(self._is_open, parts))
                fixed, formulas = _split(parts, mask)
                self._choices.setdefault(mask, {}).setdefault(fixed, []).append((place, formulas))

    def _is_open(self, part: Any) -> bool:
        if isinstance(part, frozenset):
            return any(self._is_open(inner) for item in part for inner in _parts(item))
        return isinstance(part, sympy.Basic) and bool(part.has(self._symbol))

    def find(self, state: Any, seen: Sequence[Any], low: Any, high: Any) -> list[int]:
        """Return the nodes that can be this one, if possible for a symbol between two ends."""
        parts = list(_parts((state, tuple(seen))))
        found = []
        for mask, choices in self._choices.items():
            if len(mask) == len(parts):
                fixed, given = _split(parts, mask)
                found += [(place, formulas, given) for place, formulas in choices.get(fixed, ())]
        if len(found) < 2:
            return [place for place, _, _ in found]
        if alike := [place for place, formulas, given in found if formulas and formulas == given]:
            return alike
        fits = {place: self._solutions(formulas, given) for place, formulas, given in found}
        possible = [place for place, numbers in fits.items() if numbers != []]
        near = [n for n in possible if any(low <= x <= high for x in fits[n] or [low])]
        return near or possible

    def _solutions(self, formulas: list[Any], given: list[Any]) -> list[Any] | None:
        """Return the fractions that turn formulas into what is given; `None` if any may do."""
        if not formulas:
            return None
        symbol, candidates = self._symbol, set()
        wanted = next(_numbers_in(formulas, self._is_open))
        for number in _numbers_in(given, lambda part: as_number(part) is not None):
            top = sympy.numer(sympy.together(wanted - to_sympy(Fraction(number))))
            if not top.is_polynomial(symbol):
                return None
            candidates.update(sympy.Poly(top, symbol).ground_roots())
        return [x for x in candidates if [put(part, symbol, x) for part in formulas] == given]


def put(value: Any, symbol: Any, number: Any) -> Any:
    """Return a move or a part of a state with a number in place of a symbol."""
    if type(value) is tuple or type(value) is frozenset:
        return type(value)(put(item, symbol, number) for item in value)
    if not isinstance(value, sympy.Expr):
        return value
    result = value.xreplace({symbol: number})
    return result if result.has(sympy.zoo, sympy.nan) else canonical(result)


def _numbers_in(parts: Any, accepts: Any) -> Iterator[Any]:
    for part in parts:
        if isinstance(part, tuple | frozenset):
            yield from _numbers_in(part, accepts)
        elif accepts(part) and (isinstance(part, int | float | Fraction) or part.free_symbols):
            yield part


def _split(parts: Sequence[Any], mask: Sequence[bool]) -> tuple[tuple[Any, ...], list[Any]]:
    pairs = list(zip(parts, mask, strict=True))
    return tuple(x for x, hidden in pairs if not hidden), [x for x, hidden in pairs if hidden]


def _parts(value: Any) -> Iterator[Any]:
    """Yield all that tells a state from others. Rules go by name: a closure makes new ones."""
    if hasattr(type(value), "_arguments"):
        yield getattr(getattr(value, "_rule", None), "name", None)
        yield from _parts(tuple(arguments_of(value).items()))
    elif isinstance(value, tuple):
        yield "(", len(value)
        for item in value:
            yield from _parts(item)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        yield type(value).__name__
        for field in dataclasses.fields(value):
            yield from _parts(getattr(value, field.name) if field.compare else None)
    else:
        yield canonical(value)
