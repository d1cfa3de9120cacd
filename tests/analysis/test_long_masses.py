"""Long fractions are added in a way of their own, which must give the same sums."""

from fractions import Fraction
from math import comb

from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

from symgame import flip, game, solve
from symgame.analysis.flows import sum_of_shares

P = Fraction(1000003, 3000017)
fractions = st.fractions(0, 1, max_denominator=10**30)


@given(fractions, st.lists(st.tuples(fractions, fractions), max_size=6))
def test_shares_add_up_as_fractions_do(start, shares):
    found = sum_of_shares(mpq(start), [(mpq(chance), mpq(mass)) for chance, mass in shares])
    assert found == start + sum(chance * mass for chance, mass in shares)


@game
def flips_until(heads):
    return 0 if heads == 0 else 1 + flips_until(heads - flip(P))


def test_a_long_wait_has_the_negative_binomial_distribution():
    length = solve(flips_until(3)).distribution(up_to=60)
    expected = {n: Rational(comb(n - 1, 2) * P**3 * (1 - P) ** (n - 3)) for n in range(3, 61)}
    assert dict(length) == expected
    assert length.tail == 1 - sum(expected.values())
