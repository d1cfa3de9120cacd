"""Utilities: what ending on a combination at a date is worth."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import sympy

from symgame import RulesError
from symgame.four21.combinations import text_of
from symgame.four21.notation import Combination, read_combination
from symgame.four21.sizes import Size, read_count
from symgame.numbers.counts import read_whole

Utility: TypeAlias = Callable[[int, Combination], Any]

_SEEDS = (280865, 28086, 2808, 280, 28, 2)
# The paper's sums of goals that follow no pattern, by dice and faces.
_FURTHER_GOALS = {(2, 3): ["11 21"], (3, 6): ["321 543 651", "111 222 311 322"]}


class SizedUtility:
    """A utility made for some rounds, which would be quietly meaningless in others."""

    def fits(self, size: Size) -> bool:
        """Tell whether it is meant for a round."""
        raise NotImplementedError


@dataclass(frozen=True, repr=False)
class _Delta(SizedUtility):
    goals: tuple[Combination, ...]

    def __call__(self, date: int, combination: object) -> sympy.Expr:
        final = read_combination(combination, dice=len(self.goals[0]))
        return sympy.Integer(int(final in self.goals))

    def fits(self, size: Size) -> bool:
        return all(len(goal) == size.dice and max(goal) <= size.faces for goal in self.goals)

    def __repr__(self) -> str:
        return f"delta({', '.join(repr(text_of(goal)) for goal in self.goals)})"


def delta(*goals: object) -> Utility:
    """Return the utility that pays 1 for ending on one of the goals, at any date, and else 0.

    >>> runs = delta("321", "654")
    >>> runs(1, "456"), runs(1, "421")
    (1, 0)
    """
    distinct = tuple(dict.fromkeys(read_combination(goal, "goal") for goal in goals))
    if not distinct or not all(distinct):
        raise RulesError("delta needs goals of one die or more.", "Write delta('421', '111').")
    utility = _Delta(distinct)
    if len(set(map(len, distinct))) > 1:
        raise RulesError(f"The goals of {utility} differ in length.", "Give each all the dice.")
    return utility


@dataclass(frozen=True, repr=False)
class _Transfer(SizedUtility):
    dice: int
    faces: int

    def __call__(self, date: int, combination: object) -> sympy.Expr:
        final = read_combination(combination, dice=self.dice, faces=self.faces)
        return sympy.Integer(self._tokens(final))

    def _tokens(self, final: Combination) -> int:
        low, high = final[0], final[-1]
        if final == tuple(2**power for power in range(self.dice)):
            return self.faces + self.dice + 1
        if high == 1:
            return self.faces + 1
        if low == high or final.count(1) == self.dice - 1:
            return high
        return self.dice - 1 if final == tuple(range(low, low + self.dice)) else 1

    def fits(self, size: Size) -> bool:
        return (size.dice, size.faces) == (self.dice, self.faces)

    def __repr__(self) -> str:
        return f"transfer(dice={self.dice}, faces={self.faces})"


def transfer(dice: int = 3, faces: int = 6) -> Utility:
    """Return the utility that pays the tokens that a combination transfers in the real game.

    >>> tokens = transfer(3, 6)
    >>> [tokens(1, final) for final in ("421", "111", "511", "555", "432", "221")]
    [10, 7, 5, 5, 2, 1]
    """
    return _Transfer(read_count(dice, "dice"), read_count(faces, "faces"))


@dataclass(frozen=True, repr=False)
class _Random(SizedUtility):
    dice: int
    faces: int
    casts: int
    seed: int

    def __call__(self, date: int, combination: object) -> sympy.Expr:
        final = read_combination(combination, dice=self.dice, faces=self.faces)
        # A hash gives the same table in every version of Python.
        entry = f"{self.seed} {read_whole(date, 'The date', 1, self.casts)} {text_of(final)}"
        return sympy.Rational(int.from_bytes(hashlib.sha256(entry.encode()).digest()) % 101, 101)

    def fits(self, size: Size) -> bool:
        return size.dice == self.dice and size.faces <= self.faces and size.casts <= self.casts

    def __repr__(self) -> str:
        size = f"dice={self.dice}, faces={self.faces}, casts={self.casts}"
        return f"random_utility({size}, seed={self.seed})"


def random_utility(dice: int = 3, faces: int = 6, casts: int = 3, seed: int = 0) -> Utility:
    """Return a seeded table that pays one of 0, 1/101, ... 100/101 for each date and combination.

    The tables are symgame's own: the paper's came from Mathematica's generator.

    >>> random_utility(2, 3, 3, seed=28)(1, "21")
    42/101
    """
    size = Size("first", dice, faces, casts)
    return _Random(size.dice, size.faces, size.casts, read_whole(seed, "The seed"))


def symbolic_utility(date: int, combination: object) -> sympy.Expr:
    """The utility that pays a symbol of its own for each date and combination.

    >>> symbolic_utility(2, "421")
    u_2_421
    """
    name = text_of(read_combination(combination)).rstrip(",").replace(" ", "_")
    return sympy.Symbol(f"u_{read_whole(date, 'The date', 1)}_{name}")


def _highest(date: int, combination: object) -> sympy.Expr:
    return sympy.Integer(max(read_combination(combination)))


def _sum(date: int, combination: object) -> sympy.Expr:
    return sympy.Integer(sum(read_combination(combination)))


def _product_minus_one(date: int, combination: object) -> sympy.Expr:
    return sympy.Integer(math.prod(face - 1 for face in read_combination(combination)))


def _product(date: int, combination: object) -> sympy.Expr:
    return sympy.Integer(math.prod(read_combination(combination)))


def _sums_of_goals(dice: int, faces: int) -> list[list[Combination]]:
    def run(lowest: int) -> Combination:
        return tuple(sorted((lowest - 1 + step) % faces + 1 for step in range(dice)))

    sums = [[run(1)], [run(1), run(faces - dice + 1)], [run(1), run(2)]]
    sums.append([(face,) * dice for face in (1, min(2, faces))])
    further = _FURTHER_GOALS.get((dice, faces), [])
    return sums + [[read_combination(goal) for goal in goals.split()] for goals in further]


def utilities(dice: int = 3, faces: int = 6, casts: int = 3) -> dict[str, Utility]:
    """Return the paper's utilities by name; at other sizes, those that carry over.

    >>> list(utilities(2, 3, 3))[2:10]
    ['delta:11+22', 'delta:11+21', 'transfer', 'max', 'sum', 'product_minus_one', 'product',
     'random_own:280865']
    """
    size = Size("first", dice, faces, casts)
    named = {
        f"delta:{'+'.join(map(text_of, dict.fromkeys(goals)))}": delta(*goals)
        for goals in _sums_of_goals(size.dice, size.faces)
    }
    named["transfer"] = transfer(dice, faces)
    named.update(max=_highest, sum=_sum, product_minus_one=_product_minus_one, product=_product)
    for seed in _SEEDS:
        named[f"random_own:{seed}"] = random_utility(dice, faces, casts, seed)
    return named
