"""Whether two players' totals add up to the same in every play, so that their aims are opposite.

If they add up to c, and some play comes to a node having paid `total` with `stake` left, all play
from there adds up to (c - total) / stake. So each further way to a node, each end and each place
where play can stall either gives c, or shows that there is none.
"""

from __future__ import annotations

from fractions import Fraction

from symgame.algorithms.attractors import OUT, OwnedGraph, end_components
from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Node
from symgame.models.secrets.subgames import as_element, refuse_symbols
from symgame.numbers.reading import Number
from symgame.rules.payoffs import numbers_in, split_factor
from symgame.rules.specs import END


def constant_sums(game: SparseGame) -> dict[Node, Fraction] | None:
    """Return what the totals from each node on add up to, or `None` if that depends on the play."""
    if game.is_symbolic:
        raise refuse_symbols("The rules hold a formula")
    steps = [(_sum(reward), as_element(split_factor(x)[0])) for reward, x in game.affines]
    arrivals, candidates = {0: (_sum(0), as_element(Fraction(1)))}, set()
    successors: list[list[int]] = []
    for node in range(len(game)):  # each comes after one that leads to it
        (total, stake), spec = arrivals[node], game.spec_of(node)
        if spec.kind == END:
            candidates.add(total + stake * _sum(spec.payoff))
        successors.append([OUT] * (spec.kind == END))
        for edge in game.edges(node):
            (reward, scale), to = steps[game.affine[edge]], int(game.indices[edge])
            paid, left = total + stake * reward, stake * scale
            paid_before, left_before = arrivals.setdefault(to, (paid, left))
            if left != left_before:
                candidates.add((paid * left_before - paid_before * left) / (left_before - left))
            elif paid != paid_before:
                return None
            successors[-1].append(to if scale == 1 else OUT)
        if len(candidates) > 1:
            return None
    graph = OwnedGraph([bool(game.spec_of(x).chances) for x in range(len(game))], successors)
    for component in end_components(graph, graph.all_moves(), keepers=(False,)):
        for node in component:
            total, stake = arrivals[node]
            candidates.add(total + stake * _sum(game.spec_of(node).endless))
    if len(candidates) != 1:
        return None
    (whole,) = candidates
    return {game.nodes[node]: (whole - total) / stake for node, (total, stake) in arrivals.items()}


def _sum(amount: Number) -> Number:
    return sum(map(as_element, numbers_in(amount)))
