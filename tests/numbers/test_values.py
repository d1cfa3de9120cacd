"""Reading and printing numbers, and tables."""

import csv
import io
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, oo

from symgame import Distribution, FormatError, Table, as_text, game, solve


@game
def echo(x):
    return x


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (0.1, "1/10"),
        (1 / 3, "1/3"),
        (1 - 0.9, "1/10"),
        (1 / 6**8, "1/1679616"),
        (0.333, "333/1000"),
        (0.333333333333, "333333333333/1000000000000"),
        (2**-40, f"1/{2**40}"),
        (-2 / 7, "-2/7"),
        (1e22, f"{10**22}"),
        pytest.param(sympy.Float(10) ** 400, f"{10**400}", id="vast"),
        pytest.param(sympy.Float("1e-400", 15), f"1/{10**400}", id="tiny"),
    ],
)
def test_a_float_is_read_as_its_author_meant(written, meant):
    assert solve(echo(written)).value == Rational(meant)


@given(st.integers(-999, 999), st.integers(1, 999))
def test_a_quotient_of_small_numbers_is_read_back(p, q):
    assert echo(p / q).x == Fraction(p, q)


@pytest.mark.parametrize(
    "number", [Fraction(10**5000 + 1, 3 * 10**5000), 7**9000], ids=["p/q", "n"]
)
def test_a_huge_value_prints_in_short_and_is_still_the_number(number):
    value = solve(echo(number)).value
    plain = Rational(number.numerator, number.denominator)
    assert value == plain and {value} == {plain} == {pickle.loads(pickle.dumps(value))}
    for text in (str(value), repr([value]), sympy.latex(value), sympy.pretty(value), f"{value}"):
        assert "digits" in text and len(text) < 100
    assert len(as_text(value)) > 7000


@pytest.mark.parametrize(
    ("value", "numbers", "digits", "text"),
    [
        (Rational(1, 8), "decimal", 2, "0.13"),
        (Rational(-1, 8), "decimal", 2, "-0.13"),
        (Rational(-1, 1000), "decimal", 2, "0.00"),
        (Rational(5, 2), "decimal", 0, "3"),
        (Rational(1, 8) - Rational(1, 10**50), "decimal", 2, "0.12"),
        (Rational(1, 3), "Percent", 1, "33.3%"),
        (Rational(2, 5), "one_in", 1, "1 in 2.5"),
        (Rational(1, 6), "both", 4, "1/6 ≈ 0.1667"),
        (-oo, "decimal", 4, "-oo"),
        (0.25, "fraction", 4, "0.25"),
        (np.float32(0.1), "fraction", 4, "0.1"),
        (Rational(1, 3).evalf(20), "fraction", 4, f"0.{'3' * 20}"),
        (sympy.pi.evalf(), "both", 4, "3.1416"),
        (Rational(1, 10**400).evalf(), "percent", 1, "0.0%"),
        (sympy.sqrt(2), "decimal", 3, "1.414"),
    ],
)
def test_rounding_is_exact_with_halves_away_from_zero(value, numbers, digits, text):
    assert as_text(value, numbers, digits) == text


def test_a_vast_or_tiny_root_is_right_in_every_digit():
    root = sympy.sqrt(2)
    nearest = (math.isqrt(8 * 10**100) + 1) // 2
    assert as_text(1 / (root * 10**50), "one_in", 0) == f"1 in {nearest}"
    assert as_text(root * 10**5000, "decimal", 0).startswith("14142135623")


def test_an_infinite_outcome_decides_the_mean_whatever_its_chance():
    p = sympy.Symbol("p")
    bet = Distribution({-oo: 1 - p, p: p})
    assert (bet.mean, bet.variance) == (-oo, oo)


TABLE = Table(["move", "worth"], [("=1+1", Rational(-1, 3)), ("<b>&$_|", 2)])


def test_a_table_keeps_exact_cells():
    assert TABLE["worth"] == (Rational(-1, 3), 2) == tuple(TABLE.to_pandas()["worth"])
    with pytest.raises(AttributeError):
        TABLE.rows = ()
    with pytest.raises(KeyError, match="The columns are"):
        TABLE["value"]


def test_text_stays_text_and_numbers_stay_numbers():
    rows = list(csv.reader(io.StringIO(TABLE.text("CSV", "decimal", 2))))
    assert rows == [["move", "worth"], ["'=1+1", "-0.33"], ["<b>&$_|", "2"]]
    assert "&lt;b&gt;&amp;" in TABLE.text("html")
    assert r"\&\$\_" in TABLE.text("latex")
    assert r"\<b>&\$_\|" in TABLE.text("github")


def test_an_unknown_format_lists_those_that_work():
    with pytest.raises(FormatError, match=r"csv.*github"):
        TABLE.text("excel")
    with pytest.raises(FormatError, match="percent"):
        TABLE.text(numbers="roman")
