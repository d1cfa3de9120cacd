"""Following a hand-built graph path by path, in fractions. It uses no symgame."""

from collections import Counter
from fractions import Fraction
from math import inf

from brute_force import number


def moves(graph, node, answer):
    """Return `(chance, reward, factor, target)` for each edge that is played."""
    edges = graph.out_edges(node, keys=True, data=True)
    if graph.nodes[node]["kind"] == "chance":
        chances = {key: data["probability"] for _, _, key, data in edges}
    else:
        chances = answer(node, [key for _, _, key, _ in edges])
    return [
        (Fraction(chances[key]), Fraction(data["reward"]), Fraction(data["factor"]), target)
        for _, target, key, data in edges
        if key in chances
    ]


def walk(graph, answer, steps):
    """Return the chance of each `(total, steps, last node)` that ends so soon, and of the rest."""
    played = {n: moves(graph, n, answer) for n, kind in graph.nodes("kind") if kind != "end"}
    ended, going = Counter(), {(graph.graph["start"], 0, 1): Fraction(1)}
    for step in range(steps + 1):
        following = Counter()
        for (node, total, stake), mass in going.items():
            if node not in played:
                payoff = number(graph.nodes[node]["payoff"])
                ended[
                    stake * payoff if abs(payoff) == inf else total + stake * payoff, step, node
                ] += mass
                continue
            for chance, reward, factor, target in played[node] if step < steps else ():
                if factor:
                    following[target, total + stake * reward, stake * factor] += mass * chance
                else:
                    ended[total + stake * reward, step + 1, node] += mass * chance
        going = following
    return ended, 1 - sum(ended.values())


def marginal(ended, which):
    """Return the chances of one item of the keys."""
    chances = Counter()
    for key, mass in ended.items():
        chances[key[which]] += mass
    return chances
