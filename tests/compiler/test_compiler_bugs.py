"""A bug in the compiler costs time and gives a warning. It never changes a result."""

import warnings
from unittest.mock import patch

import pytest

from symgame import die, game, roll, solve
from symgame.compiler import machine
from symgame.exploring import explorer


@game
def climb(height=0, turns=40):
    if not turns:
        return height
    return climb(sum([height, roll(die(6))]), turns - 1)


def broken(*_, **__):
    raise KeyError("slip")


def half_as_much(self, result, repeats=0, operand=machine.PhaseRules.operand):
    return operand(self, result // 2 if type(result) is int else result, repeats)


@pytest.fixture(autouse=True)
def compiled_early():
    with patch.multiple(explorer, _WARM_UP=50, _NARROW_WARM_UP=50):
        yield


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    "bug",
    [
        (machine, "function_body", broken),
        (machine, "expand", broken),
        (machine, "Program", broken),
        (machine.PhaseRules, "operand", half_as_much),
    ],
)
def test_a_bug_is_warned_of(bug, exact):
    with patch.object(*bug), pytest.warns(RuntimeWarning, match="compiler has a bug"):
        assert solve(climb(turns=20), exact=exact).value == pytest.approx(70)


def test_rules_that_cannot_be_compiled_are_no_bug():
    @game
    def logged(n):
        log.append(n)
        return n if n > 200 else logged(n + roll(die(2)))

    log = []
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert 201 < solve(logged(0)).value < 202
