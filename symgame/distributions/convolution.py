"""Arithmetic on independent distributions. A sum is a convolution:

    P(a + b = s) = sum over x of P(a = x) * P(b = s - x)

That is a product of generating polynomials, and FLINT multiplies those. Outcomes or chances that
are not all fractions, and other operations, go through every pair of outcomes.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Collection, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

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

Operation = Callable[[Any, Any], Any]


class Weights(NamedTuple):
    """Numbers with their chances, which are the weights over the total."""

    of: dict[Number, Number]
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
        step = _step(a.of, b.of)
        span = (_span(a.of) + _span(b.of)) // step
        total = a.total * b.total
        _check_size(min(span + 1, len(a.of) * len(b.of)), total.bit_length())
        product = _polynomial(a, step) * _polynomial(b, step)
        return Weights(_terms(product, min(a.of) + min(b.of), step), total)
    (first, second), total, back = _in_one_ring(a, b)
    return Weights({x: back(w) for x, w in _pairwise(operation, first, second).items()}, total)


def repeat(count: int, one: Weights) -> Weights:
    """Return the distribution of the sum of `count` copies."""
    if count == 0 or len(one.of) == 1:
        return Weights({read_result(count * next(iter(one.of))) if count else 0: 1}, 1)
    kinds = len(one.of)
    _check_size(count + 1, 1)
    if one.is_rational:
        step, bits = _step(one.of), count * one.total.bit_length()
        multisets = math.comb(count + kinds - 1, min(count, kinds - 1, 30))
        _check_size(min(count * _span(one.of) // step + 1, multisets), bits)
        base = _polynomial(one, step)
        power = base**count if kinds <= _NARROW else _by_squaring(operator.mul, base, count)
        return Weights(_terms(power, count * min(one.of), step), one.total**count)
    (weights,), total, back = _in_one_ring(one)
    if count > 2 * math.isqrt(MAX_OUTCOMES):  # then the last squaring has too many pairs
        raise _too_many_pairs()
    summed = _by_squaring(lambda a, b: _pairwise(operator.add, a, b), weights, count)
    return Weights({x: back(weight) for x, weight in summed.items()}, total**count)


def _by_squaring(times: Operation, base: Any, count: int) -> Any:
    result = base
    for bit in bin(count)[3:]:
        result = times(result, result)
        if bit == "1":
            result = times(result, base)
    return result


def _span(outcomes: Collection[Number]) -> Number:
    return max(outcomes) - min(outcomes)


def _step(*groups: Collection[Number]) -> Number:
    """Return the largest number that divides every gap within each group of outcomes."""
    gaps = [x - first for group in groups for first in [next(iter(group))] for x in group]
    top = reduce(math.gcd, (gap.numerator for gap in gaps), 0)
    return whole(Fraction(top, math.lcm(*{gap.denominator for gap in gaps})))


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


def _pairwise(operation: Operation, a: dict[Any, Any], b: dict[Any, Any]) -> dict[Any, Any]:
    if len(a) * len(b) > MAX_OUTCOMES:
        raise _too_many_pairs()
    if operation is operator.floordiv and 0 in b:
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


def _check_size(outcomes: int, bits: int) -> None:
    if outcomes > MAX_OUTCOMES:
        raise TooLargeError(f"The sum may have more than {MAX_OUTCOMES:,} outcomes.", _FEWER)
    if outcomes * bits > _MAX_BITS:
        raise TooLargeError(
            f"The chances of the sum may take {_MAX_BITS >> 23} MB or more.", _FEWER
        )
