"""Storm's default export rounds its chances to ten digits."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from symgame import FormatError, solve
from symgame.formats import read_drn
from symgame.formats.numerals import before_rounding


def first_chance(path, chances, header=""):
    lines = [f"@type: DTMC\n{header}@nr_states\n{len(chances) + 1}\n@model\nstate 0 init\naction 0"]
    lines += [f"{to} : {chance}" for to, chance in enumerate(chances, 1)]
    for state in range(1, len(chances) + 1):
        lines += [f"state {state} {'goal' * (state == 1)}", "action 0", f"{state} : 1"]
    path.write_text("\n".join(lines))
    return solve(read_drn(path, "goal")).value


@pytest.mark.parametrize(
    ("chances", "first"),
    [
        (["0.1666666667"] * 6, "1/6"),
        (["0.333333333"] * 3, "1/3"),
        (["1.666666667e-01", "0.1666666667", "0.1666666667", "0.5"], "1/6"),
        (["0.3333333333", "2/3"], "1/3"),
        ([repr(1 / 6)] * 6, "1/6"),
        (["0.02777777778"] * 36, "1/36"),
        (["0.3333333333", "0.6666666667"], "0.3333333333"),  # which do sum to 1
    ],
)
def test_rounded_chances_are_read_as_they_were_meant(tmp_path, chances, first):
    assert first_chance(tmp_path / "model", chances) == Fraction(first)


def test_a_placeholder_may_be_rounded(tmp_path):
    header = "@placeholders\n$0 : 0.3333333333\n"
    assert first_chance(tmp_path / "model", ["$0"] * 3, header) == Fraction(1, 3)


@pytest.mark.parametrize(
    "chances",
    [
        ["0.33333333"] * 3,
        ["0.1666666666"] * 6,
        ["0.1666666667"] * 5,
        ["0.5000000001", "0.5"],
        ["0.50000000000000000001", "0.5"],
        ["0.3333333333", "0.3333333333", "0.333"],
    ],
)
def test_what_rounding_does_not_explain_is_refused(tmp_path, chances):
    with pytest.raises(FormatError, match="not 1"):
        first_chance(tmp_path / "model", chances)


@given(st.integers(1, 20_000), st.integers(1, 20_000))
def test_a_simple_fraction_is_found_from_ten_digits(a, b):
    assert before_rounding(f"{a / (a + b):.9e}") == Fraction(a, a + b)
