"""Mistakes are told in the user's terms, at the user's own line."""

import dataclasses
import traceback
import warnings
from fractions import Fraction

import numpy as np
import pytest
import scipy.stats
import sympy

import symgame
from symgame import RulesError, TooLargeError, choose, die, draw, flip, game, roll, solve
from symgame.games import pig

ENTRIES = {
    "solve": solve,
    "evaluate": symgame.evaluate,
    "explore": symgame.explore,
    "force": symgame.force,
    "prune": symgame.prune,
    "diagram": symgame.diagram,
    "textbook": symgame.textbook.value_iteration,
    "simulate": lambda start: symgame.simulate(start, plays=1),
    "horizon": lambda start: solve(symgame.with_horizon(start, 3)),
    "look-up": lambda start: solve(pig(goal=2))[start],
}


def deep(depth):
    return deep(depth - 1) if depth else Fraction(1, 0)


MISTAKES = {
    "roll({1: 0.5, 2: 0.4})": lambda: roll({1: 0.5, 2: 0.4}),
    "choose([[1], [2]])": lambda: choose([[1], [2]]),
    "die(0)": lambda: die(0),
    "pig([1])": lambda: pig([1]),
    "Fraction(1, 0)": lambda: deep(20),
    'sympy.Symbol("n") > 0': lambda: 1 if sympy.Symbol("n") > 0 else 0,
}


@game
def doing(*, it):
    return it()


@pytest.mark.parametrize("entry", ENTRIES)
@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_shows_its_own_line_and_no_inner_error(entry, line):
    with pytest.raises((symgame.SymgameError, ZeroDivisionError)) as caught:
        ENTRIES[entry](doing(it=MISTAKES[line]))
    frames = traceback.extract_tb(caught.value.__traceback__)
    assert len(frames) <= 5 and {frame.filename for frame in frames} == {__file__}
    assert line in frames[-1].line
    assert "".join(traceback.format_exception(caught.value)).count("Traceback") == 1


def test_the_users_own_chain_of_errors_stays():
    def look_up():
        try:
            return {}["prize"]
        except KeyError:
            return 1 / 0

    with pytest.raises(ZeroDivisionError) as caught:
        solve(doing(it=look_up))
    assert isinstance(caught.value.__context__, KeyError)


def test_a_switch_shows_the_whole_traceback(monkeypatch):
    monkeypatch.setenv("SYMGAME_TRACEBACK", "1")
    with pytest.raises(RulesError) as caught:
        solve(doing(it=lambda: die(0)))
    assert "replay.py" in "".join(traceback.format_exception(caught.value))


ROWS = np.array([[0.9, 0.1], [0.0, 1.0]])


@pytest.mark.parametrize(
    "slip",
    [
        lambda: len(roll("2d6")),
        lambda: len(roll(" D20 + 3")),
        lambda: len(roll(die("d8"))),
        lambda: len(roll(draw("ace, king", 1))),
        lambda: len(choose("roll hold")),
        lambda: roll(ROWS[0]),
        lambda: roll(ROWS[1]),
        lambda: roll([Fraction(1, 3), Fraction(2, 3)]),
        lambda: roll({1: 0.25, 2: 0.75}.items())[0],
        lambda: roll([(0.25, 1), (0.75, 2)])[1],
    ],
)
def test_a_plausible_slip_is_refused_with_the_cure(slip):
    with pytest.raises(RulesError, match=r"(?s)(single characters|equally likely).*write"):
        solve(doing(it=slip))


def test_what_is_likely_meant_is_accepted():
    def meant():
        letters = roll("BBFFSS") + roll("dddf") + choose("LR") + roll(list("2d6"))
        return len(letters) + roll([0, 1]) + roll(np.arange(2)) + roll(die([0.25, 0.75]))

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert solve(doing(it=meant)).value == Fraction(11, 2)


class Plain:
    def __init__(self, square):
        self.square = square


@dataclasses.dataclass
class Thawed:
    square: int


@pytest.mark.parametrize("kind", [Plain, Thawed])
@pytest.mark.parametrize("role", ["state", "in a tuple", "outcome"])
def test_a_class_that_makes_no_key_is_told_to_freeze(kind, role):
    @game
    def walk(at=0, piece=None):
        if at == 3:
            return 1
        if role == "outcome":
            return walk(at + roll([kind(1), kind(1)]).square)
        return walk(at + 1, kind(at) if role == "state" else (1, kind(at)))

    with pytest.raises(RulesError, match=f"Make {kind.__name__} a frozen dataclass"):
        solve(walk())


@pytest.mark.parametrize(("goal", "limit"), [(30, 2000), (100, 2000), (100, 30_000)])
def test_bounded_arguments_are_not_said_to_keep_growing(goal, limit):
    with pytest.raises(TooLargeError, match="takes the most values") as caught:
        solve(pig(goal=goal), max_states=limit)
    assert "growing" not in str(caught.value)


def test_a_symbol_as_the_goal_is_blamed():
    @game
    def streak(heads=0, *, goal, p):
        return 1 if heads == goal else streak(heads + 1) if flip(p) else 0

    n, p = sympy.symbols("n p")
    with pytest.raises(symgame.SymbolicError, match=r"(?s)whether n is 0.*guess_formula"):
        solve(streak(goal=n, p=p), max_states=500)
    with pytest.raises(symgame.SymbolicError, match="argument goal is the symbol n"):
        solve(pig(goal=n))


@pytest.mark.parametrize(
    ("mistake", "advice", "misleading"),
    [
        (lambda: choose([1, 2], by=0), "MIN wants it low", "list"),
        (lambda: roll(scipy.stats.poisson(2)), "scipy distribution", "die(6)"),
        (lambda: roll(die(scipy.stats.binom(2, 0.5))), "scipy distribution", "whole number"),
    ],
)
def test_advice_fits_the_mistake(mistake, advice, misleading):
    with pytest.raises(RulesError, match=advice) as caught:
        solve(doing(it=mistake))
    assert misleading not in caught.value.advice
