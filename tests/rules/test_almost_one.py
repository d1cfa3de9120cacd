"""A chance or a factor such as `1 - 1e-14` is not 1."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import sympy

from symgame import (
    Distribution,
    RulesError,
    binomial,
    choose,
    dice,
    evaluate,
    explore,
    flip,
    game,
    roll,
    solve,
    sweep,
    weighted,
    with_horizon,
    with_utility,
)

ALMOST = 1 - 1e-14
COIN = Distribution({True: ALMOST, False: 1 - ALMOST})
GAP = 1 - Fraction(ALMOST)

# Each way leaves the loop for sure in the end, or sums a geometric series, and so is worth 1.
WAYS = {
    "flip": lambda again, p: again if flip(ALMOST) else 1,
    "numpy": lambda again, p: again if flip(np.float64(ALMOST)) else 1,
    "sympy": lambda again, p: again if flip(sympy.Float(ALMOST)) else 1,
    "binomial": lambda again, p: again if roll(binomial(2, ALMOST)) == 2 else 1,
    "factor": lambda again, p: GAP + ALMOST * again,
    "divisor": lambda again, p: 1 - Fraction(1 / (1 + 5e-15)) + again / (1 + 5e-15),
    "seat change": lambda again, p: 1 + Fraction(ALMOST) + -ALMOST * again,
    "setting as a chance": lambda again, p: again if flip(p) else 1,
    "contrary of a setting": lambda again, p: 1 if flip(1 - p) else again,
    "setting in a dict": lambda again, p: again if roll({1: p, 0: 1 - p}) else 1,
    "setting as a weight": lambda again, p: again if roll(weighted({1: p, 0: 1 - p})) else 1,
    "setting in dice": lambda again, p: again if all(roll(dice(2, {1: p, 0: 1 - p}))) else 1,
    "setting as a factor": lambda again, p: (1 - p) * 1 + p * again,
}


@game
def loop(*, way, p=ALMOST):
    return way(loop(), p)


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_on_a_cycle_exact_mode_refuses_it_and_floats_take_it_as_it_is(way):
    with pytest.raises(RulesError, match=r"(?s)is almost -?1.*Fraction|near no simple"):
        solve(loop(way=way))
    rough = solve(loop(way=way), exact=False)
    assert rough.value == pytest.approx(1, abs=1e-9) and rough.verify()


def test_the_reward_and_the_factor_of_a_geometric_series():
    @game
    def series():
        return 1e-14 + (1 - 1e-14) * series()

    with pytest.raises(RulesError, match=r"0\.99999999999999 is almost 1"):
        solve(series())
    assert solve(series(), exact=False).value == pytest.approx(1e-14 / GAP, rel=1e-9)


def test_an_argument_of_the_state():
    @game
    def wait(chances=(ALMOST, 0.5)):
        return wait() if flip(chances[0]) else 1

    with pytest.raises(RulesError, match="almost 1"):
        solve(wait())
    assert solve(wait(), exact=False).value == pytest.approx(1)


def test_a_distribution_made_outside_the_rules():
    start = loop(way=lambda again, p: again if roll(COIN) else 1)
    with pytest.raises(RulesError, match="Fraction"):
        solve(start)
    assert solve(start, exact=False).value == pytest.approx(1)


def test_strategies_graphs_transforms_and_sweeps():
    stay = loop(way=lambda again, p: again if choose(["stay", "go"]) == "stay" else 1)
    graph = nx.DiGraph(start=0)
    graph.add_node(0, kind="chance")
    graph.add_edge(0, 0, probability=1, reward=GAP, factor=ALMOST)
    for refused in (
        lambda: evaluate(stay, lambda decision: {"stay": ALMOST}),
        lambda: solve(graph),
        lambda: explore(loop(way=WAYS["flip"])),
        lambda: solve(with_utility(loop(way=lambda again, p: p * again), abs)),
    ):
        with pytest.raises(RulesError, match="almost 1"):
            refused()
    assert solve(graph, exact=False).value == pytest.approx(1)
    grid = {"way": [WAYS["setting as a chance"]], "p": [ALMOST]}
    assert sweep(loop, grid, exact=False)["value"] == pytest.approx([1])


def test_outside_cycles_the_gap_counts_too():
    lottery = game(lambda: 0 if flip(ALMOST) else 10**14)
    with pytest.raises(RulesError, match="almost 1"):
        solve(lottery())
    assert solve(lottery(), exact=False).value == pytest.approx(10**14 * GAP)
    with pytest.raises(RulesError, match="almost 1"):
        solve(with_horizon(loop(way=WAYS["flip"]), 3))


def test_mere_rounding_reads_as_one():
    @game
    def pay(owed):
        return 1 if owed == 1 else pay(owed - 15.4) if owed > 0 else 0

    assert solve(pay(16.4)).value == 1 and solve(pay(16.4), exact=False).value == 1
    assert solve(game(lambda: flip(1 - 2**-51))()).value == 1
