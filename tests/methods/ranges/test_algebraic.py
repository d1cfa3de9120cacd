"""Real algebraic numbers, against sympy's own."""

import sympy
from biased_games import p
from flint import fmpq, fmpz_poly
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from symgame.methods.ranges.algebraic import (
    AlgebraicNumber,
    real_roots,
    roots_between,
    roots_within,
)

quick = settings(max_examples=20, derandomize=True, deadline=None)
small = st.lists(st.integers(-9, 9), min_size=2, max_size=5).filter(lambda c: c[-1]).map(fmpz_poly)
polynomials = st.builds(lambda a, b, c: a * b * b * c, small, small, small)


def in_sympy(polynomial):
    return sympy.Poly([int(x) for x in reversed(polynomial.coeffs())], p)


@quick
@given(polynomials)
def test_every_real_root_is_found_once_and_named_rightly(polynomial):
    expected = [root for root, _ in in_sympy(polynomial).real_roots(multiple=False)]
    found = sorted(roots_between(polynomial, fmpq(-11), fmpq(11)))
    assert len(found) == len(expected)
    for point, root in zip(found, expected, strict=True):
        assert abs(point.number.evalf(20) - root.evalf(20)) < 1e-15
        coefficients, index = point.record()
        assert (
            real_roots(fmpz_poly(coefficients))[index] == point == AlgebraicNumber.of(point.number)
        )


@quick
@given(polynomials)
def test_roots_within_leave_out_the_lower_end_and_keep_the_upper(polynomial):
    roots = sorted(roots_between(polynomial, fmpq(-11), fmpq(11)))
    assume(len(roots) > 1)
    assert sorted(roots_within(polynomial, roots[0], roots[-1])) == roots[1:]


def test_a_sign_is_exact_however_near_to_zero():
    root = AlgebraicNumber.of(sympy.sqrt(2))
    top, bottom = 1, 1
    for step in range(200):  # convergents fall on either side in turn
        assert root.sign(fmpz_poly([-top, bottom])) == (-1) ** step
        top, bottom = top + 2 * bottom, top + bottom
    square = fmpz_poly([-2, 0, 1])
    assert root.sign(square**3) == 0
    assert (root.sign_above(square**3), root.sign_above(-(square**2))) == (1, -1)
