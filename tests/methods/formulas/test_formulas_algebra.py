"""Rational functions, against sympy's own."""

import operator

import sympy
from biased_games import p, q
from hypothesis import given, settings
from hypothesis import strategies as st

from symgame.methods.formulas.assumed import AssumedField

quick = settings(max_examples=20, derandomize=True, deadline=None)
factors = st.sampled_from([p, q, 1 - p, p + q, 2 * p - 3, p * q + 1, sympy.Rational(-2, 3)])
products = st.lists(factors, max_size=3).map(lambda chosen: sympy.Mul(*chosen))
quotients = st.builds(operator.truediv, products, products)


@quick
@given(quotients, quotients, st.sampled_from(["add", "sub", "mul", "truediv"]))
def test_arithmetic_keeps_lowest_terms(first, second, name):
    field, operation = AssumedField([p + q]), getattr(operator, name)
    result = operation(field.read(first), field.read(second))
    assert sympy.cancel(field.express(result) - operation(first, second)) == 0
    assert result.top.gcd(result.bottom).is_one()
    assert result.bottom.leading_coefficient() == 1
