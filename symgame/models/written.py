"""A returned sum, `max` or `min` as nodes: one for each operation, so linear in its length.

Sums are multiplied out and like terms collected. If the coefficients are then the chances of a
roll, the node is one; any other sum is a node of kind `SUM`:

    value(sum) = the sum over its edges of reward + factor * value(target)

The *weight* of an expression is the total size of its coefficients, multiplied out, for the
heaviest choice of moves. An inner `max` or `min` may be scaled to keep every node's weight within
1: `max(a + b, c) / 2` has the nodes of `max(a / 2 + b / 2, c / 2)`.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

import sympy

from symgame.models.model import changes_seats, sign_of
from symgame.numbers.reading import Number, is_infinite, is_symbolic, read_result, whole
from symgame.rules.extremes import Extreme
from symgame.rules.offers import SpecInterner
from symgame.rules.payoffs import Rotation, refuse_extreme, rotation, split_factor, turns_of
from symgame.rules.positions import IDENTITY, AffineMap, Compound, Expression, Position, collect
from symgame.rules.specs import NodeSpec

Terms = dict[Expression, Number]
Key = TypeVar("Key")


class Subexpression(NamedTuple):
    """An operation or a constant. Each target is a position, or the index of another part."""

    spec: NodeSpec
    affines: list[AffineMap]
    targets: list[Position | int]


def sum_of(
    interner: SpecInterner, terms: Sequence[AffineMap], inner: bool, may_roll: bool = True
) -> tuple[NodeSpec, list[AffineMap]]:
    """Return the spec of a sum, and the affine maps of its edges: a roll's, if it can be one."""
    factors = [split_factor(factor)[0] for _, factor in terms]
    if not may_roll or not _are_chances(factors):
        return interner.sum(len(terms), inner), list(terms)
    constant = sum(reward for reward, _ in terms if reward != 0)
    constant = constant if interner.players else read_result(constant)
    each = IDENTITY if constant == 0 else (constant, 1)
    turned = [(constant, sign_of(x)) if type(x) is Rotation else each for _, x in terms]
    return interner.sum(len(terms), inner, factors), turned


def _are_chances(factors: Sequence[Any]) -> bool:
    if not {*map(type, factors)} <= {int, Fraction}:
        return _formula_total(*factors) == 1 and not any(map(changes_seats, factors))
    common = math.lcm(*[x.denominator for x in factors])  # which is quicker than adding fractions
    shares = [x.numerator * (common // x.denominator) for x in factors]
    return sum(shares) == common and min(shares) > 0


@lru_cache(maxsize=1024)
def _formula_total(*factors: Number) -> Number:
    return read_result(sympy.cancel(sympy.Add(*factors)))


class Written:
    """The parts of an expression. It is worth `affine` of `top`, usually the first part."""

    def __init__(self, expression: Compound, interner: SpecInterner) -> None:
        self.parts: list[Subexpression] = []
        self._interner = interner
        self._pending: list[tuple[Extreme, Subexpression, bool]] = []
        self._places: dict[int, int] = {}  # of each `max` and `min`, by its `id`
        self._weights: dict[int, Number] = {}
        self._numbers: dict[int, int] = {}  # of each inner `max` and `min`, by its place
        self.affine, self.top = (
            self._for_players(expression, interner.players)
            if interner.players
            else self._edge(expression, 1, may_roll=True, is_whole=True)
        )
        for extreme, part, may_roll in self._pending:  # which grows meanwhile
            for option in extreme._options:
                affine, target = self._edge(option, part.spec.scale, may_roll)
                part.affines.append(IDENTITY if affine == IDENTITY else affine)
                part.targets.append(target)

    @property
    def has_inner_choices(self) -> bool:
        """Whether any `max` or `min` is only a part of the expression."""
        return bool(self._numbers)

    def label(self, index: int) -> int | str:
        """Return what has been seen at a part, beyond the call's rolls and choices."""
        return self._labels.get(index, f"part {index + 1}")

    @cached_property
    def _labels(self) -> dict[Position | int, int]:
        """An inner `max` has its number. A move of the whole is seen as after `choose`, if free."""
        labels: dict[Position | int, int] = {}
        taken: set[int] = set()
        for place, number in self._numbers.items():
            while (
                number in taken
            ):  # by one that an earlier run made, and a table of the user's kept
                number += len(self._numbers)
            labels[place] = number
            taken.add(number)
        spec, _, targets = self.parts[0]
        for move, to in enumerate(() if spec.inner else targets):
            if type(to) is int and move not in taken:
                labels.setdefault(to, move)
        return labels

    def _for_players(self, expression: Compound, players: int) -> tuple[AffineMap, Position | int]:
        """Return the edge to a sum, which has a term for each call and each way to seat it."""
        constant, terms, _ = collect(expression)
        if any(isinstance(atom, Extreme) for atom in terms):
            raise refuse_extreme()
        interner = self._interner
        scales = {(call, steps): x for call in terms for x, steps in turns_of(terms[call])}
        if not scales:
            return IDENTITY, self._new(interner.end(constant))
        scales = scales if interner.exact else _adding_up(scales)
        edges = [
            interner.affine((0 if i else constant, rotation(players, steps, scale)))
            for i, ((_, steps), scale) in enumerate(scales.items())
        ]
        spec, affines = sum_of(interner, edges, inner=False)
        part = self.parts[self._new(spec)]
        part.affines.extend(IDENTITY if x == IDENTITY else x for x in affines)
        part.targets.extend(call for call, _ in scales if isinstance(call, Position))
        return IDENTITY, 0

    def _collect(self, expression: Expression, scale: Number = 1) -> tuple[Number, Terms, bool]:
        constant, terms, is_sum = collect(expression)
        if is_infinite(constant):  # no finite value can change it
            return constant, {}, False
        if not self._interner.exact:
            terms = _adding_up(terms)
        number = self._interner.number
        if scale == 1:
            return number(constant), {atom: number(x) for atom, x in terms.items()}, is_sum
        terms = {atom: read_result(scale * number(x)) for atom, x in terms.items()}
        return read_result(scale * number(constant)), terms, is_sum

    def _edge(
        self, expression: Expression | Number, scale: Number, may_roll: bool, is_whole: bool = False
    ) -> tuple[AffineMap, Position | int]:
        """Return the edge that is worth `scale * expression`."""
        if not isinstance(expression, Expression):
            worth = expression if is_infinite(expression) else read_result(scale * expression)
            return IDENTITY, self._new(self._interner.end(worth))
        constant, terms, is_sum = self._collect(expression, scale)
        if not terms and not is_sum:
            return self._edge(constant, 1, may_roll)
        if not terms:  # the calls cancel, but still only their mean is known
            index = self._new(self._interner.sum(1, not is_whole))
            self.parts[index].affines.append(IDENTITY)
            self.parts[index].targets.append(self._edge(constant, 1, may_roll)[1])
            return IDENTITY, index
        if not is_sum and is_whole and constant == 0 and [*terms.values()] == [1]:
            return IDENTITY, self._target(next(iter(terms)), 1, may_roll, inner=False)
        scales, is_heavy = self._scales(terms)
        factors = [
            read_result(x / Fraction(scales[id(atom)])) if id(atom) in scales else x
            for atom, x in terms.items()
        ]
        if not is_sum:
            atom = next(iter(terms))
            return (constant, factors[0]), self._target(atom, scales.get(id(atom), 1), may_roll)
        edges = [(0 if i else constant, factor) for i, factor in enumerate(factors)]
        spec, affines = sum_of(self._interner, edges, not is_whole, may_roll)
        index = self._new(spec)
        part = self.parts[index]
        part.affines.extend(IDENTITY if x == IDENTITY else x for x in affines)
        # Below a heavy sum, the solvers must see which terms lead back and which do not.
        may_roll = may_roll and not is_heavy
        part.targets.extend(self._target(x, scales.get(id(x), 1), may_roll) for x in terms)
        return IDENTITY, index

    def _scales(self, terms: Terms) -> tuple[dict[int, Number], bool]:
        """Return the scale of each `max` and `min` among some terms; and if they weigh over 1."""
        extremes = [atom for atom in terms if isinstance(atom, Extreme)]
        if not extremes:
            return {}, False
        weights = [self._weight(extreme) for extreme in extremes]
        if is_heavy := self._weight_of(terms) > 1:
            # A symbol stays outside, since its sign may change along a range.
            wanted = [1 if is_symbolic(terms[x]) else abs(terms[x]) for x in extremes]
        elif max(weights) <= 1 and _size(terms.values()) <= 1:
            wanted = [1] * len(extremes)
        else:
            wanted = [whole(Fraction(1) / weight) if weight else 1 for weight in weights]
        return {
            id(x): self.parts[self._places[id(x)]].spec.scale if id(x) in self._places else scale
            for x, scale in zip(extremes, wanted, strict=True)
        }, is_heavy

    def _weight_of(self, terms: Terms) -> Number:
        return _size([x * self._weights.get(id(atom), 1) for atom, x in terms.items()])

    def _weight(self, extreme: Extreme) -> Number:
        stack = [extreme]  # of our own, since a loop may nest thousands
        while stack:
            if id(last := stack.pop()) not in self._weights:
                sums = [self._collect(x)[1] for x in last._options if isinstance(x, Expression)]
                inside = (x for terms in sums for x in terms if isinstance(x, Extreme))
                if missing := [x for x in inside if id(x) not in self._weights]:
                    stack += [last, *missing]
                else:
                    self._weights[id(last)] = max(map(self._weight_of, sums))
        return self._weights[id(extreme)]

    def _target(
        self, atom: Expression, scale: Number, may_roll: bool, inner: bool = True
    ) -> Position | int:
        if isinstance(atom, Position):
            return atom
        assert isinstance(atom, Extreme)
        if id(atom) not in self._places:
            spec = self._interner.extreme(atom._owner, range(len(atom._options)), inner, scale)
            place = self._places[id(atom)] = self._new(spec)
            self._pending.append((atom, self.parts[place], may_roll))
            if inner:
                self._numbers[place] = atom._number
        return self._places[id(atom)]

    def _new(self, spec: NodeSpec) -> int:
        self.parts.append(Subexpression(spec, [], []))
        return len(self.parts) - 1


def _size(coefficients: Collection[Number]) -> Number:
    """Return the total size of some coefficients. Formulas count as chances, so as at most 1."""
    if not any(map(is_symbolic, coefficients)):
        return sum(map(abs, coefficients))
    total = _formula_total(*[-x if changes_seats(x) else x for x in coefficients])
    return 1 if is_symbolic(total) else total


def _adding_up(terms: dict[Key, Number]) -> dict[Key, Number]:
    """Take floats at face value; but if their sizes add up to 1 but for rounding, make that so."""
    numbers = list(terms.values())
    if not any(isinstance(x, float) for x in numbers) or any(map(is_symbolic, numbers)):
        return terms
    total = sum((abs(Fraction(x)) for x in numbers), Fraction(0))
    if len(terms) == 1 or abs(total - 1) > 4 * 2**-52:
        total = Fraction(1)
    return {atom: whole(Fraction(x) / total) for atom, x in terms.items()}
