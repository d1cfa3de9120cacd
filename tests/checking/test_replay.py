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
    roll,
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


@game
def mixed(n=0):
    if n >= 3:
        return n
    if n == 1:
        return 1 - mixed(2)
    move = choose(["sum", "coins", "die"], by=MIN if n else MAX)
    if move == "sum":
        return max(mixed(n + 1) / 2 + mixed(n + 2) / 3, 1)
    if move == "die":
        return roll(roll([1, 2]) + k for k in range(2)) + mixed(n + 1)
    return sum(flip(Fraction(1, 3)) for _ in range(3)) * mixed(n + 2)


@game
def streak():  # longer than one run goes ahead
    return next((n for n in range(100) if not flip()), 100)


@pytest.mark.parametrize("start", [pig(goal=6), mixed(), streak()], ids=str)
def test_running_on_past_a_node_finds_what_stopping_at_it_does(start):
    graph = solve(start)._answers.graph()
    model = graph.model
    positions = [node for node in graph.nodes if not model.seen(node)]
    found = model.unfold(positions)
    assert set(positions) < found.keys() <= set(graph.nodes)
    for node, (spec, affines, targets) in found.items():
        assert spec is model.spec(node)
        edges = model.expand(node, spec) if spec.labels else ((), ())
        assert [list(affines), list(targets)] == [*map(list, edges)]


@pytest.mark.parametrize("again", [True, False])
def test_rules_whose_calls_have_become_endless_are_refused(again):
    house = {"most": 2}

    @game
    def count():
        n = 0
        while n < house["most"] and flip() == again:
            n += 1
        return n

    best = solve(count())
    house["most"] = float("inf")
    with pytest.raises(SymgameError, match="The proof fails"):
        best.verify()


def test_an_error_on_a_first_move_is_placed_after_that_move():
    house = {"share": 1}

    @game
    def split():
        return 6 // house["share"] if choose(["keep", "give"]) == "keep" else 0

    best = solve(split())
    house["share"] = 0
    with pytest.raises(ZeroDivisionError) as caught:
        best.verify()
    assert caught.value.__notes__ == ["In split() after choosing 'keep'."]
