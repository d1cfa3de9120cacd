"""`verify()` runs the rules again, and refuses a solution of any other game."""

from fractions import Fraction

import pytest
import sympy

from symgame import (
    MAX,
    MIN,
    RulesError,
    SymgameError,
    choose,
    evaluate,
    flip,
    game,
    solve,
    uniform,
    with_horizon,
    with_utility,
)
from symgame.games import pig

USUAL = {"by": MAX, "move": "b", "p": Fraction(1, 3), "reward": 1, "factor": 1, "to": 9, "pay": 2}
CHANGED = {"by": MIN, "move": "c", "p": 0.25, "reward": 2, "factor": 0.5, "to": 10, "pay": 3}
P = sympy.Symbol("p")
WAYS = {
    "exact": solve,
    "float": lambda start: solve(start, exact=False),
    "formula": lambda start: solve(P + start),
    "regions": lambda start: solve(P + start, over=(P, 0, 1)),
    "evaluate": lambda start: evaluate(start, uniform),
    "opponent": lambda start: solve(start, opponent=uniform),
    "horizon": lambda start: solve(with_horizon(start, 20)),
    "utility": lambda start: solve(with_utility(start, lambda total: total**2)),
}


def rules_that_read(house):
    @game
    def ladder(rung=0):
        if rung < 8:
            return ladder(rung + choose([1, 2]))
        if rung > 8:
            return 1
        if choose(["a", house["move"]], by=house["by"]) == "a" or flip(house["p"]):
            return house["pay"]
        return house["reward"] + house["factor"] * ladder(house["to"])

    return ladder()


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("part", USUAL)
def test_a_solution_of_other_rules_is_refused(part, way):
    house = dict(USUAL)
    solution = WAYS[way](rules_that_read(house))
    assert solution.verify()
    house[part] = CHANGED[part]
    with pytest.raises(SymgameError, match=r"The proof fails: .*rung=8.* when it is run again"):
        solution.verify()
    house.update(USUAL)
    assert solution.verify()


def test_a_strategy_and_a_utility_are_asked_again():
    taste = {"move": "roll", "power": 1}
    played = evaluate(pig(goal=5), lambda decision: taste["move"])
    valued = solve(with_utility(rules_that_read(USUAL), lambda total: total ** taste["power"]))
    taste.update(move="hold", power=2)
    for solution in (played, valued):
        with pytest.raises(SymgameError, match="run again"):
            solution.verify()


def test_a_misexplored_edge_is_refused():
    best = solve(pig(goal=20))
    best._answers.graph().indices[-1] -= 1
    with pytest.raises(SymgameError, match="goes on otherwise"):
        best.verify()


@pytest.mark.parametrize(("sample", "positions"), [(1, 1), ("7", 7), (10**6, 51), (None, 51)])
def test_a_spot_check_runs_only_so_many_positions(sample, positions):
    ran = set()

    @game
    def count(n=0):
        ran.add(n)
        return n if n == 50 or (flip() and flip()) else count(n + 1)

    best = solve(count())
    ran.clear()
    assert best.verify(sample=sample) and len(ran) == positions


def test_a_spot_check_covers_the_whole_of_each_call():
    house = dict(USUAL)
    best = solve(rules_that_read(house))
    house["to"] = 10
    with pytest.raises(SymgameError, match="goes on otherwise after False"):
        best.verify(sample=10)


@pytest.mark.parametrize("sample", [0, -1, 2.5, "all", True])
def test_a_sample_is_a_count(sample):
    with pytest.raises(RulesError, match="sample must be a whole number from 1"):
        solve(pig(goal=2)).verify(sample=sample)
