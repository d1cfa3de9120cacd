"""What `profile` reports."""

import time

import pytest
from both_explorers import defined, switched

import symgame
from symgame import RulesError, die, explore, game, profile, roll, with_horizon
from symgame.games import pig

SLOW = """@game
def walk(x=0):
    if x >= 20:
        return 0
    spare = sum(range(30_000 + x))
    {line}
    return 1 + walk(x + roll(die(120)) % 2 + 1)
"""


@pytest.mark.parametrize("setting", ["0", "1"])
def test_a_small_game_is_counted_whole(setting):
    graph = explore(1 - pig(goal=6))
    with switched(setting):
        report = profile(1 - pig(goal=6), seconds=30)
    positions = sum(isinstance(node, symgame.Position) for node in graph)
    assert (report.positions, report.edges) == (positions, graph.number_of_edges())
    assert report.compiled == (setting == "1") and "The whole game" in str(report)


def test_the_costliest_line_and_the_widest_roll_are_named():
    report = profile(defined(SLOW.format(line="pass"), vars(symgame))["walk"](), seconds=1)
    assert report.compiled and "120 outcomes" in str(report) and ".map(sum)" in str(report)
    assert "spare = sum(" in str(report).partition("costliest")[2].splitlines()[1]


@pytest.mark.parametrize("line", ["print(end='')", "a = b = []; a.append(x)"])
def test_the_line_that_does_not_compile_is_named(line):
    report = profile(defined(SLOW.format(line=line), vars(symgame))["walk"](), seconds=0.5)
    assert not report.compiled and "Line 6 of" in str(report)


@game
def drift(x=0, y=0):
    return drift(x + roll(die(3)), y + roll(die(3)))


@pytest.mark.parametrize("start", [drift(), with_horizon(drift(), 10**6)])
def test_a_game_with_no_end_stops_in_time(start):
    with switched("1"):
        before = time.process_time()
        report = profile(start, seconds=0.3)
    assert time.process_time() - before < 3
    assert report.edges > 0 and "So far" in str(report)


@pytest.mark.parametrize("seconds", [0, -1, "5", None, True, float("nan"), float("inf")])
def test_seconds_is_a_positive_number(seconds):
    with pytest.raises(RulesError, match="positive number"):
        profile(pig(goal=2), seconds=seconds)
