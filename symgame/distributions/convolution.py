"""Arithmetic on independent distributions. A sum is a convolution:

    P(a + b = s) = sum over x of P(a = x) * P(b = s - x)

That is a product of generating polynomials, and FLINT multiplies those. Outcomes or chances that
are not all fractions, and other operations, go through every pair of outcomes.
"""

from __future__ import annotations

import math
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from functools import cache, reduce
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

import flint
import sympy

from symgame.errors import RulesError, TooLargeError
from symgame.numbers.fields import as_elements
from symgame.numbers.reading import Number, is_symbolic, read_result, show, whole

MAX_OUTCOMES = 10**7
_MAX_BITS = 2**32  # of all the weights of one result
# FLINT's power takes time in proportion to the terms of its base, so a wide one is squared.
_NARROW = 32
_RING = flint.fmpz_mpoly_ctx.get(("x",), "lex")

T = TypeVar("T")
Operation = Callable[[Any, Any], Any]
COMPARISONS = (operator.lt, operator.le, operator.gt, operator.ge)


class Weights(NamedTuple):
    """Numbers with their chances, which are the weights over the total."""

    of: dict[Any, Any]  # numbers; the polynomial routes take them only if `is_rational`
    total: int

    @property
    def is_rational(self) -> bool:
        """Whether the outcomes are fractions and the weights are whole."""
        kinds = {*map(type, self.of)}
        return kinds <= {int, Fraction} and {*map(type, self.of.values())} == {int}


def combine(operation: Operation, a: Weights, b: Weights) -> Weights:
    """Return the distribution of `operation(x, y)`."""
    is_wide = min(len(a.of), len(b.of)) > 1
    if is_wide and operation in (operator.add, operator.sub) and a.is_rational and b.is_rational:
        if operation is operator.sub:
            b = Weights({-x: weight for x, weight in b.of.items()}, b.total)
        step = common_step(a.of, b.of)
        span = (_span(a.of) + _span(b.of)) // step
        total = a.total * b.total
        check_size(min(span + 1, len(a.of) * len(b.of)), total.bit_length())
        product = _polynomial(a, step) * _polynomial(b, step)
        return Weights(_terms(product, min(a.of) + min(b.of), step), total)
    (first, second), total, back = _in_one_ring(a, b)
    found = (_compared if operation in COMPARISONS else every_pair)(operation, first, second)
    return Weights({x: back(weight) for x, weight in found.items()}, total)


def divide(x: Number, y: Number) -> Number:
    """Return `x / y` exactly."""
    return Fraction(x, y) if type(x) is type(y) is int else x / y


def _compared(operation: Operation, a: dict[Any, Any], b: dict[Any, Any]) -> dict[Any, Any]:
    if not a or not b:
        return {}
    ordered, zero = sorted(b), 0 * next(iter(b.values()))
    below = [*accumulate((b[y] for y in ordered), initial=zero)]
    above = [*accumulate((b[y] for y in reversed(ordered)), initial=zero)][::-1]
    cut = bisect_right if operation in (operator.lt, operator.ge) else bisect_left
    places = [(cut(ordered, x), weight) for x, weight in a.items()]
    more, less = (sum(weight * sums[at] for at, weight in places) for sums in (below, above))
    is_more = operation in (operator.gt, operator.ge)
    return {is_more: more, not is_more: less}


def repeat(count: int, one: Weights) -> Weights:
    """Return the distribution of the sum of `count` copies."""
    if count == 0 or len(one.of) == 1:
        return Weights({read_result(count * next(iter(one.of))) if count else 0: 1}, 1)
    kinds = len(one.of)
    check_size(count + 1, 1)
    if one.is_rational:
        step, bits = common_step(one.of), count * one.total.bit_length()
        multisets = math.comb(count + kinds - 1, min(count, kinds - 1, 30))
        check_size(min(count * _span(one.of) // step + 1, multisets), bits)
        base = _polynomial(one, step)
        power = base**count if kinds <= _NARROW else by_squaring(operator.mul, base, count)
        return Weights(_terms(power, count * min(one.of), step), one.total**count)
    (weights,), total, back = _in_one_ring(one)
    if count > 2 * math.isqrt(MAX_OUTCOMES):  # then the last squaring has too many pairs
        raise _too_many_pairs()
    summed = by_squaring(lambda a, b: every_pair(operator.add, a, b), weights, count)
    return Weights({x: back(weight) for x, weight in summed.items()}, total**count)


def compose(counts: Weights, one: Weights) -> Weights | None:
    """Return the sum of a random number of copies, or `None` if FLINT is of no use for it."""
    step = counts.is_rational and one.is_rational and common_step([0, *one.of])
    if not step or (span := _span([0, *one.of]) // step) > 200 * len(one.of):
        return None
    most, lift = max(counts.of), -min(0, *one.of) // step
    check_size(most * span + 1, most * one.total.bit_length() + counts.total.bit_length())
    base = dense({x // step + lift: weight for x, weight in one.of.items()})
    power = cache(lambda n: by_squaring(operator.mul, base, n) if n else 1)

    def between(some: list[int]) -> Any:
        """Each die that is not rolled counts as one that shows 0, so all terms have one total."""
        if len(some) == 1:
            return dense({0: counts.of[some[0]]})
        few, many = some[: len(some) // 2], some[len(some) // 2 :]
        idle = many[-1] - few[-1]
        fewer = (between(few) * flint.fmpz(one.total) ** idle).left_shift(lift * idle)
        return fewer + between(many) * power(many[0] - few[0])

    sums = enumerate((between(sorted(counts.of)) * power(min(counts.of))).coeffs(), -lift * most)
    return Weights({whole(x * step): int(w) for x, w in sums if w}, counts.total * one.total**most)


def dense(terms: Mapping[int, int]) -> Any:
    """Return the polynomial that has these coefficients, by power."""
    made = flint.fmpz_poly()
    for power, coefficient in terms.items():
        made[power] = coefficient
    return made


def by_squaring(times: Callable[[T, T], T], base: T, count: int) -> T:
    """Return `base` multiplied by itself, `count` factors in all."""
    result = base
    for bit in bin(count)[3:]:
        result = times(result, result)
        if bit == "1":
            result = times(result, base)
    return result


def _span(outcomes: Collection[int | Fraction]) -> int | Fraction:
    return max(outcomes) - min(outcomes)


def common_step(*groups: Collection[int | Fraction]) -> int | Fraction:
    """Return the largest number that divides every gap within each group of outcomes."""
    gaps = [x - first for group in groups for first in [next(iter(group))] for x in group]
    top = reduce(math.gcd, (gap.numerator for gap in gaps), 0)
    bottom = math.lcm(*{gap.denominator for gap in gaps})
    return top if bottom == 1 else Fraction(top, bottom)


def _polynomial(weights: Weights, step: Number) -> Any:
    low = min(weights.of)
    return _RING.from_dict({((x - low) // step,): weight for x, weight in weights.of.items()})


def _terms(polynomial: Any, low: Number, step: Number) -> dict[Number, Number]:
    terms = zip(reversed(polynomial.monoms()), reversed(polynomial.coeffs()), strict=True)
    return {whole(low + step * int(power)): int(weight) for (power,), weight in terms}


def _in_one_ring(*given: Weights) -> tuple[Sequence[dict[Any, Any]], int, Callable[[Any], Number]]:
    """Return weights that can be multiplied, the total of their products, and the way back."""
    if all(type(weight) is int for each in given for weight in each.of.values()):
        return [each.of for each in given], math.prod(each.total for each in given), int
    chances = [{x: w * Fraction(1, each.total) for x, w in each.of.items()} for each in given]
    numbers = [chance for each in chances for chance in each.values()]
    if any(isinstance(number, float) for number in numbers):
        return chances, 1, read_result
    element, back = as_elements(numbers, divides=False)
    return [{x: element[chance] for x, chance in each.items()} for each in chances], 1, back


def every_pair(operation: Operation, a: dict[Any, Any], b: dict[Any, Any]) -> dict[Any, Any]:
    """Return the weight of each `operation(x, y)`."""
    if len(a) * len(b) > MAX_OUTCOMES:
        raise _too_many_pairs()
    if operation in (operator.floordiv, operator.mod, divide) and 0 in b:
        raise RulesError(
            "The divisor can be 0.", "Leave that outcome out, as in d.given(lambda x: x != 0)."
        )
    found: dict[Any, Any] = {}
    for x, first in a.items():
        for y, second in b.items():
            if type(outcome := operation(x, y)) is not int:
                outcome = _tidy(outcome, x, y)
            weight = first * second
            found[outcome] = found[outcome] + weight if outcome in found else weight
    return found


def _tidy(outcome: Any, x: Number, y: Number) -> Number:
    if outcome is sympy.nan:
        raise RulesError(
            f"The outcomes {show(x)} and {show(y)} can come up together, and give no number.",
            "Make one of them finite with map.",
        )
    return read_result(sympy.expand(outcome) if is_symbolic(outcome) else outcome)


_FEWER = "Take fewer dice, or merge outcomes first with map."


def _too_many_pairs() -> TooLargeError:
    return TooLargeError(f"This takes more than {MAX_OUTCOMES:,} pairs of outcomes.", _FEWER)


def check_size(outcomes: int, bits: int) -> None:
    """Refuse a result with so many outcomes, each with a weight of so many bits."""
    if outcomes > MAX_OUTCOMES:
        raise TooLargeError(f"The result may have more than {MAX_OUTCOMES:,} outcomes.", _FEWER)
    if outcomes * bits > _MAX_BITS:
        raise TooLargeError(
            f"The chances of the result may take {_MAX_BITS >> 23} MB or more.", _FEWER
        )
