"""Seeded tiny games with cycles, ties, two players, discounts and seat changes."""

import os
import random
from fractions import Fraction

import networkx as nx
from sympy import oo

# SYMGAME_EXAMPLES=100 runs each seeded test on a hundred times the examples.
EXAMPLES = int(os.environ.get("SYMGAME_EXAMPLES", "1"))
HALF = Fraction(1, 2)

# What each family draws its rewards, factors, payoffs and endless values from.
FAMILIES = {
    "payoffs": ([0], [1], [-1, 0, 1, 2], [0]),
    "gains": ([0, 0, 0, 1], [1], [-3, -1, 0, 1], [0]),
    "mixed": ([0, 0, 0, 1, -1, -2], [1], [-1, 0, 1, 2], [0]),
    "discounts": ([0, 0, 1, -1], [1, 1, 1, HALF, -HALF, 0], [-1, 0, 1], [0]),
    "seats": ([0, 0, 0, 0, 0, 1], [1, 1, -1], [-1, 0, 1], [0]),
    "draws": ([0], [1, 1, -1], [0, HALF, 1], [HALF]),
    "endless": ([0, 0, 0, 1], [1], [-1, 0, 1, 2], [1, -1, oo, -oo]),
    "infinite": ([0, 0, 0, 1, -1], [1, 1, 1, 1, HALF, -1], [0, 1, oo, -oo], [0]),
}


def random_game(seed, family="mixed", size=5):
    """Return a hand-built graph with up to `size` rolls and choices, all of them reachable."""
    rng = random.Random(f"{family} {seed}")
    rewards, factors, payoffs, endless_values = FAMILIES[family]
    endless = rng.choice(endless_values)
    kinds = rng.choice([["max", "min"], ["max", "min"], ["max"], ["min"]])
    inner = list(range(rng.randint(1, size)))
    ends = [f"end {i}" for i in range(rng.randint(1, 2))]
    graph = nx.MultiDiGraph(start=0)
    for end in ends:
        graph.add_node(end, kind="end", payoff=rng.choice(payoffs))
    for node in inner:
        kind = "chance" if rng.random() < 0.35 else rng.choice(kinds)
        graph.add_node(node, kind=kind, endless=endless)
        weights = [rng.randint(1, 2) for _ in range(rng.choice([1, 2, 2, 2, 2, 3]))]
        for key, weight in zip("abc", weights, strict=False):
            factor = rng.choice(factors)
            reward = 1 if family == "draws" and factor < 0 else rng.choice(rewards)
            chance = {"probability": Fraction(weight, sum(weights))} if kind == "chance" else {}
            target = rng.choice(ends if rng.random() < 0.25 else inner)
            graph.add_edge(node, target, key, reward=reward, factor=factor, **chance)
    graph.remove_nodes_from(set(graph) - nx.descendants(graph, 0) - {0})
    return graph
