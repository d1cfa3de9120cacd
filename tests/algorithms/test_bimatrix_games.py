from fractions import Fraction
from itertools import combinations
from unittest.mock import patch

import flint
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_games import EXAMPLES

from symgame import TooLargeError
from symgame.algorithms.bimatrix_games import extreme_equilibria


def subsets(size):
    return [set(x) for count in range(1, size + 1) for x in combinations(range(size), count)]


def vertices(other):
    """Yield each mix that is the only one on its support to make some replies tie for best."""
    size = len(other[0])
    for support in map(sorted, subsets(size)):
        for tied in combinations(range(len(other)), len(support)):
            rows = [[other[j][i] for i in support] + [-1] for j in tied]
            system = flint.fmpq_mat([*rows, [1] * len(support) + [0]])
            if system.det() != 0:
                found = system.solve(flint.fmpq_mat([[0]] * len(rows) + [[1]])).entries()
                *weights, best = (Fraction(str(x)) for x in found)
                mix = dict(zip(support, weights, strict=True))
                earned = [sum(row[i] * mix[i] for i in mix) for row in other]
                if min(weights) > 0 and max(earned) == best:
                    yield (
                        tuple(mix.items()),
                        frozenset(j for j, x in enumerate(earned) if x == best),
                    )


def by_supports(first, second):
    return sorted(
        (x, y)
        for x, columns in set(vertices(second))
        for y, rows in set(vertices(first))
        if dict(x).keys() <= rows and dict(y).keys() <= columns
    )


def listed(first, second):
    return sorted(
        tuple(tuple(x.items()) for x in pair) for pair in extreme_equilibria(first, second)
    )


@st.composite
def bimatrices(draw):
    height, width, top = (
        draw(st.integers(1, 4)),
        draw(st.integers(1, 5)),
        draw(st.sampled_from([1, 2, 50])),
    )
    rng = draw(st.randoms(use_true_random=True))
    return [
        [[rng.randint(-1, top) for _ in range(n)] for _ in range(m)]
        for m, n in [(height, width), (width, height)]
    ]


@settings(max_examples=60 * EXAMPLES)
@given(bimatrices())
def test_random_matrices_agree_with_trying_every_pair_of_supports(matrices):
    truth = by_supports(*matrices)
    assert listed(*matrices) == truth
    with patch("symgame.algorithms.bimatrix_games._SPLIT", 0):
        assert listed(*matrices) == truth


def test_the_travellers_dilemma_ends_at_the_lowest_claim():
    claims = range(20)
    pays = [[min(i, j) + 2 * ((i < j) - (i > j)) for j in claims] for i in claims]
    assert listed(pays, pays) == [(((0, 1),), ((0, 1),))]


def test_matching_on_n_things_has_an_equilibrium_for_each_subset():
    identity = [[int(i == j) for j in range(7)] for i in range(7)]
    assert len(listed(identity, identity)) == 2**7 - 1


def test_payoffs_that_floats_cannot_tell_apart_are_told_apart():
    big = 10**30
    assert listed([[big], [big + Fraction(1, big)]], [[0, 0]]) == [(((1, 1),), ((0, 1),))]


def test_too_long_a_search_is_refused(monkeypatch):
    monkeypatch.setattr("symgame.algorithms.bimatrix_games.MAX_STEPS", 100)
    identity = [[int(i == j) for j in range(8)] for i in range(8)]
    with pytest.raises(TooLargeError, match="more than 100 steps"):
        listed(identity, identity)
