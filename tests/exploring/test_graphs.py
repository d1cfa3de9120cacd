"""Games as networkx graphs: explored, built by hand, forced and pruned."""

import networkx as nx
import pytest
from sympy import Rational

from symgame import (
    MIN,
    GameGraph,
    RulesError,
    choose,
    evaluate,
    explore,
    flip,
    force,
    game,
    prune,
    roll,
    solve,
    uniform,
)
from symgame.games import coins, pig


def moves(graph, node):
    return [move for _, _, move in graph.out_edges(node, keys=True)]


def test_the_graph_has_the_documented_attributes():
    graph = explore(pig(goal=4))
    assert isinstance(graph, nx.MultiDiGraph) and nx.is_frozen(graph)
    assert graph.graph["start"] == graph.find(pig()) == pig(goal=4)
    rolling = graph.find(pig(0, 0, 2), "roll")
    assert graph.nodes[rolling] == {
        "kind": "chance",
        "state": pig(0, 0, 2, goal=4),
        "seen": ("roll",),
        "endless": 0,
    }
    bust = graph[rolling][pig(goal=4)][1]
    assert bust == {"probability": Rational(1, 6), "reward": 1, "factor": -1, "order": 0}
    assert all(isinstance(bust[name], Rational) for name in ("probability", "reward", "factor"))
    assert graph.nodes[graph.find(pig(0, 0, 4))]["payoff"] == 1
    assert nx.is_directed_acyclic_graph(explore(coins(3, goal=4)))


def test_an_expression_at_the_start_is_a_chance_node_with_one_edge():
    graph = explore(1 - pig(goal=4))
    assert moves(graph, graph.graph["start"]) == [()]
    assert solve(graph).value == 1 - solve(pig(goal=4)).value


def test_an_edited_copy_is_solved_as_it_stands():
    graph = explore(coins(2, goal=2)).copy()
    assert type(graph) is GameGraph
    before = solve(graph)
    graph.remove_edge(graph.find(coins(2)), graph.find(coins(2), 1), 1)
    assert solve(graph).value == before.moves(coins(2))[2] < before.value


def hand_built(kind=nx.DiGraph):
    graph = kind(start="pick")
    graph.add_nodes_from([("pick", {"kind": "max"}), ("gamble", {"kind": "chance"})])
    graph.add_nodes_from([("win", {"kind": "end", "payoff": 10}), ("leave", {"kind": "end"})])
    graph.add_edge("pick", "leave", reward=4)
    graph.add_edge("pick", "gamble")
    graph.add_edge("gamble", "win", probability=1 / 3)
    graph.add_edge("gamble", "pick", probability=2 / 3, reward=-1)
    return graph


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.MultiDiGraph])
def test_a_graph_built_by_hand_solves(kind):
    # v = 10/3 + 2/3 (v - 1)
    best = solve(hand_built(kind))
    assert best.moves("pick") == {"leave": 4, "gamble": 8} and best["win"] == 10
    assert evaluate(hand_built(kind), lambda d: "leave").value == 4


FAULTS = {
    "no start": lambda g: g.graph.clear(),
    "not one of its nodes": lambda g: g.graph.update(start="begin"),
    "no kind": lambda g: g.add_edge("pick", "new"),
    "the kind 'dice'": lambda g: g.add_node("gamble", kind="dice"),
    "sum to 7/6": lambda g: g.add_edge("gamble", "win", probability=0.5),
    "has no probability": lambda g: g.add_edge("gamble", "leave"),
    "'end' has edges out": lambda g: g.add_edge("win", "pick"),
    "'max' has no edges out": lambda g: g.add_node("win", kind="max"),
    "not 'ten'": lambda g: g.add_node("win", payoff="ten"),
    "cannot be oo": lambda g: g.add_edge("pick", "leave", reward=float("inf")),
}


@pytest.mark.parametrize(("message", "spoil"), FAULTS.items(), ids=list(FAULTS))
def test_a_malformed_graph_is_refused(message, spoil):
    graph = hand_built()
    spoil(graph)
    with pytest.raises(RulesError, match=message):
        solve(graph)


def test_an_undirected_graph_is_refused():
    with pytest.raises(RulesError, match="directed"):
        solve(hand_built(nx.Graph))


def test_forcing_the_opponent_gives_each_seat_its_own_node():
    def hold(decision):
        return "hold"

    graph = force(pig(goal=6), opponent=hold)
    assert moves(graph, graph.find(pig(0, 0, 2))) == ["roll", "hold"]
    assert moves(graph, graph.find(1 - pig(0, 0, 2))) == ["hold"]
    reply = solve(pig(goal=6), opponent=hold)
    assert solve(graph).value == solve(reply.graph).value == reply.value
    assert solve(graph)[1 - pig()] == reply[1 - pig()]
    assert len(force(pig(goal=6), uniform)) == len(explore(pig(goal=6)))


def test_prune_drops_only_moves_that_are_strictly_worse_at_their_best():
    totals = {"low": [0, 1], "touching": [1, 2], "high": [2, 5]}

    @game
    def pick(*, by):
        return roll(totals[choose(totals, by=by)])

    assert moves(prune(pick(by="max")), pick(by="max")) == ["touching", "high"]
    assert moves(prune(pick(by=MIN)), pick(by=MIN)) == ["low", "touching"]


def test_prune_sees_through_loops_and_discounts():
    @game
    def income():  # from 2 to 4 in all
        return roll([1, 2]) + income() / 2

    @game
    def waiting():
        return waiting() if flip() else 3

    @game
    def start():
        return choose([1.9, 2.9, 3, income(), waiting()])

    assert moves(prune(start()), start()) == [3, income(), waiting()]


@pytest.mark.parametrize(
    ("end", "edge"), [({"value": 5}, {}), ({"Payoff": 5}, {}), ({}, {"rewards": 3})]
)
def test_a_misspelt_attribute_is_not_taken_for_its_default(end, edge):
    graph = nx.DiGraph(start=0)
    graph.add_node(0, kind="max", colour="red")
    graph.add_node(1, kind="end", **end)
    graph.add_edge(0, 1, **edge)
    with pytest.raises(RulesError, match="Name"):
        solve(graph)
