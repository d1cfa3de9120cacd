"""Values take the format specs of floats, and round exactly."""

import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Integer, Rational, Symbol, oo, sqrt

from symgame import die, solve
from symgame.games import pig
from symgame.numbers.reading import to_sympy

SPECS = ".1% % .0f f +.3f 012.2f ,.2f _.1f *^14.3f .2e E g .3g .3 z.1f >12.4g .20f .25e"


@given(st.integers(-(2**40), 2**40), st.integers(0, 40), st.sampled_from(SPECS.split()))
def test_a_fraction_that_a_float_holds_exactly_formats_as_that_float(top, bits, spec):
    ours, theirs = format(Rational(top, 2**bits), spec), format(top / 2**bits, spec)
    # Past a float's digits, the exponent is not padded with a zero.
    assert ours == theirs or (
        spec == ".25e" and ours == theirs.replace("+0", "+").replace("-0", "-")
    )


@pytest.mark.parametrize(
    ("value", "spec", "text"),
    [
        (Rational(1, 2), ".1%", "50.0%"),
        (Integer(0), ".0%", "0%"),
        (Integer(1), ".0%", "100%"),
        (-oo, ".1f", "-inf"),
        (sqrt(2), ".20f", "1.41421356237309504880"),
        (Rational(1, 8) + Rational(1, 10**60), ",.2f", "0.13"),
        (Rational(1, 3), ".25f", "0." + "3" * 25),
        (Rational(1, 3), "6", "   1/3"),
        (Rational(1000, 1001), "+14,", "  +1,000/1,001"),
        (Integer(1234), ",", "1,234"),
        (Integer(255), "#x", "0xff"),
        (Integer(7), "03d", "007"),
        (Symbol("p") / 2, "<5", "p/2  "),
    ],
)
def test_specs(value, spec, text):
    assert format(value, spec) == text


def test_results_and_arithmetic_on_them():
    value = solve(pig(goal=10)).value
    assert f"{value} {value:.1%} {1 - value:.1%} {die(6).std:.3g}" == "7776/10961 70.9% 29.1% 1.71"


def test_values_too_long_to_print():
    third, vast = to_sympy(Fraction(10**5000 + 1, 3 * 10**5000)), to_sympy(10**5000)
    assert f"{third:.1%} {1 - third:.2f} {vast:.1e} {1 / vast:.2g}" == (
        "33.3% 0.67 1.0e+5000 1e-5000"
    )
    assert f"{vast:d}" == f"{vast:.0f}" == "1" + "0" * 5000


@pytest.mark.parametrize(("value", "spec"), [(Symbol("p"), ".1%"), (Rational(1, 3), "d")])
def test_a_spec_that_does_not_fit_is_refused(value, spec):
    with pytest.raises((TypeError, ValueError)):
        format(value, spec)


def test_what_sympy_prints_by_itself_is_unchanged():
    program = """
from sympy import Integer, Rational, pi, sqrt
values = Rational(-1, 1000), Rational(1, 8), Rational(5, 2), Integer(10**20 + 1), -pi, sqrt(-2) ** 2
def printed():
    return [format(x, spec) for x in values for spec in ("", ".2f", ".0f", "+.3f", "08.2f", ".20f")]
before = printed()
import symgame
assert printed() == before and before[1] == "0.00"
"""
    subprocess.run([sys.executable, "-c", program], check=True)
