"""Guessing which is quicker for an exact game: valuing its calls, or listing its graph.

Compiled rules list a graph fast, but each distinct chance or coefficient takes Python a hundred
times as long as an edge.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from symgame.exploring.sources import rules_to_compile
from symgame.models.model import Edges, Node
from symgame.models.purity import evenly_spaced
from symgame.models.replay import RulesModel
from symgame.rules.specs import CHANCE, CHOICE, NodeSpec

_NODES, _MOVES = 24, 4  # that are looked at near the start, and from each of those
_VARIED = 4  # distinct rolls among them, which suggest that chances follow the state
_POSITIONS = 12  # whose calls are compared


def is_recursion(model: RulesModel) -> bool:
    """Tell whether a game starts with no roll and no `choose`, or with many distinct rolls."""
    if not rules_to_compile(model) or not model.is_position(model.start):
        return False
    nodes, specs = [model.start], []
    with suppress(Exception):  # exploring will meet it again, and tell where
        for node in islice(nodes, _NODES):
            specs.append(spec := model.spec(node))
            if moves := range(min(_MOVES, len(spec.labels))):
                nodes += [x for x in model.expand(node, spec, moves)[1] if x not in nodes]
    asks = [x for x in specs if len(x.labels) > 1 and not x.written]
    rolls = {x.chances for x in asks if x.kind == CHANCE}
    return len(specs) == _NODES and (not asks or len(rolls) >= _VARIED)


def suits_a_graph(model: RulesModel, positions: Sequence[Node]) -> bool:
    """Tell whether calls choose among long sums with the same numbers: floats rule most out."""
    met: set[object] = set()
    novel = edges = nodes = 0
    for position in evenly_spaced(positions, _POSITIONS):
        count = len(met)
        for spec, (affines, _) in _parts(model, position):
            if not spec.written:
                return False
            met.update([spec], affines)
            edges, nodes = edges + len(affines), nodes + 1
        novel += len(met) > count
    has_choices = any(isinstance(x, NodeSpec) and x.kind == CHOICE for x in met)
    return has_choices and 3 * novel <= _POSITIONS and edges >= 3 * nodes


def _parts(model: RulesModel, position: Node) -> Iterator[tuple[NodeSpec, Edges]]:
    nodes = [position]
    for node in nodes:  # which grows
        if (spec := model.spec(node)).labels:
            edges = model.expand(node, spec)
            nodes += [x for x in edges[1] if len(x) > 2 and x not in nodes]
            if spec is not position[0].interner.go_on:
                yield spec, edges
