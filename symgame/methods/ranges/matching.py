"""Recognising a choice of a symbolic game after a number has been put in for the symbol."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any

import sympy

from symgame.exploring.sparse_game import SparseGame
from symgame.methods.ranges.algebraic import AlgebraicNumber
from symgame.methods.ranges.line import Cut
from symgame.methods.ranges.plans import Plan
from symgame.models.model import arguments_of
from symgame.numbers.reading import canonical, to_sympy
from symgame.rules.specs import CHOICE
from symgame.rules.strategies import Decision


class Matcher:
    """The choices of a game, by the parts of their positions that are free of a symbol."""

    def __init__(self, game: SparseGame, symbol: Any) -> None:
        self._symbol = symbol
        # By which parts are symbolic, then by the other parts: nodes, with those that are.
        self._choices: dict[tuple[bool, ...], dict[Any, list[tuple[int, list[Any]]]]] = {}
        model = game.model
        for index, (node, kind) in enumerate(zip(game.nodes, game.kind.tolist(), strict=True)):
            if kind == CHOICE:
                parts = list(_parts((model.state(node), model.seen(node))))
                mask = tuple(map(self._is_open, parts))
                fixed, formulas = _split(parts, mask)
                self._choices.setdefault(mask, {}).setdefault(fixed, []).append((index, formulas))

    def _is_open(self, part: Any) -> bool:
        if isinstance(part, frozenset):
            return any(map(self._is_open, _leaves(part)))
        return isinstance(part, sympy.Expr) and bool(part.has(self._symbol))

    def find(self, decision: Decision, plan: Plan) -> list[int]:
        """Return the nodes that a decision can be, going by a plan if there are several."""
        parts = list(_parts((decision.state, decision.seen)))
        found = {}
        for mask, choices in self._choices.items():
            if len(mask) == len(parts):
                fixed, given = _split(parts, mask)
                found.update({node: (formulas, given) for node, formulas in choices.get(fixed, ())})
        if len(found) < 2:
            return list(found)
        fits = {node: self._fits(*both) for node, both in found.items()}
        nodes = [node for node in found if fits[node] != []]
        within = [n for n in nodes if any(_covers(plan, x) for x in fits[n] or [None])] or nodes
        met = [node for node in within if node in plan.moves] or within
        # A node that is written as the decision is, is that decision whatever the number.
        return [node for node in met if fits[node] is None][:1] or met

    def rename(self, labels: tuple[Any, ...], options: tuple[Any, ...]) -> Sequence[Any]:
        """Return what a choice's moves are called in a decision that offers `options`."""
        if not any(map(self._is_open, _parts(labels))):
            return labels
        if len(labels) == len(options):
            return options
        for number in self._candidates(labels, options):  # it has made two moves one
            if set(named := self._put(labels, number)) == set(options):
                return named  # type: ignore[no-any-return]
        return labels

    def _fits(self, formulas: list[Any], given: list[Any]) -> list[Any] | None:
        """Return the fractions that turn formulas into what is given; `None` if they are it."""
        if formulas == given:
            return None
        numbers = self._candidates(formulas, given)
        return [x for x in numbers if self._put(tuple(formulas), x) == tuple(given)]

    def _candidates(self, formulas: Sequence[Any], given: Sequence[Any]) -> list[Any]:
        """Return the fractions that turn the first formula into any number that is given."""
        symbol, roots = self._symbol, set()
        for formula in islice(filter(self._is_open, _leaves(formulas)), 1):
            for number in (x for x in _leaves(given) if isinstance(x, int | Fraction)):
                top = sympy.numer(sympy.together(formula - to_sympy(number)))
                if top.is_polynomial(symbol):
                    roots.update(sympy.Poly(top, symbol).ground_roots())
        return sorted(root for root in roots if root.is_Rational)

    def _put(self, value: Any, number: Any) -> Any:
        if type(value) is tuple or type(value) is frozenset:
            return type(value)(self._put(item, number) for item in value)
        if not isinstance(value, sympy.Expr):
            return value
        result = value.xreplace({self._symbol: number})
        return result if result.has(sympy.zoo, sympy.nan) else canonical(result)


def _covers(plan: Plan, number: Any) -> bool:
    return number is None or plan.start <= Cut(AlgebraicNumber.at(number), False) < plan.end


def _leaves(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        for part in _parts(value):
            yield from _leaves(part) if isinstance(part, frozenset) else [part]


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
