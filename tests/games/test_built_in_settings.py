"""The built-in games name an argument for which they make no sense."""

import re

import pytest

from symgame import RulesError, games, solve

CASES = {
    "ur(pieces=0)": "pieces must be a whole number from 1 up, not 0",
    "ur(pieces=1.5)": "pieces must be",
    "ur(pieces='2')": "pieces must be",
    "ur((3, 3), pieces=2)": "stands on (3, 3)",
    "ur((), (16,), pieces=1)": "stands on (16,)",
    "ur((1, 2), pieces=1)": "stands on (1, 2)",
    "ur((15,), pieces=1)": "has won",
    "farkle(left=0, goal=50)": "left must be a whole number from 1 to 6",
    "farkle(left=7, goal=50)": "left must be",
    "coins(1.5, goal=2)": "left must be",
    "kuhn_poker(1)": "cards must be a whole number from 2 up",
    "leduc_poker(1)": "ranks must be",
    "liars_dice(0)": "faces must be",
    "goofspiel(-1)": "cards must be",
    "goofspiel(2, mine=())": "a card for each prize",
}


@pytest.mark.parametrize("call", CASES)
def test_a_bad_argument_is_named(call):
    with pytest.raises(RulesError, match=re.escape(CASES[call])):
        solve(eval(call, vars(games).copy()))
