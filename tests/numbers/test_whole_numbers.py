"""Every whole-number argument takes the same spellings."""

from fractions import Fraction

import numpy as np
import pytest
import sympy

from symgame import (
    SymgameError,
    Table,
    as_text,
    binomial,
    dice,
    draw,
    evaluate,
    four21,
    save,
    simulate,
    solve,
    uniform,
    with_horizon,
)
from symgame.games import coins, pig

COINS = coins(2, goal=2)
CALLS = {
    "max_states": lambda n: dict(solve(COINS, max_states=n).distribution()),
    "steps": lambda n: solve(with_horizon(pig(goal=2), n)).value,
    "dice": lambda n: dice(n, 2),
    "tries": lambda n: binomial(n, 0.5),
    "draw": lambda n: draw({"red": n, "black": 1}, 2),
    "digits": lambda n: as_text(Fraction(1, 3), "decimal", n),
    "table": lambda n: Table(["x"], [[Fraction(1, 3)]]).text(numbers="decimal", digits=n),
    "plays and rng": lambda n: repr(simulate(COINS, uniform, plays=n, rng=n)),
    "casts": lambda n: four21.Round(casts=n),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_whole_number_is_read_in_any_spelling(call):
    expected = call(30)
    for spelling in ("30", " 30 ", 30.0, np.int32(30), sympy.Integer(30), Fraction(60, 2)):
        assert call(spelling) == expected
    for wrong in ("thirty", 30.5, -1):
        with pytest.raises(SymgameError):
            call(wrong)


def test_limits_given_as_text_hold_when_saving(tmp_path):
    played = evaluate(COINS, uniform, max_states="100")
    save(played, tmp_path / "file", max_digits="1000")
    with pytest.raises(SymgameError, match="exact=False"):
        save(played, tmp_path / "file", max_digits="1")
