"""Guessing which is quicker for an exact game: valuing its calls, or listing its graph.

Compiled rules list a graph fast, but each distinct chance or coefficient takes Python a hundred
times as long as an edge.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from symgame.compiler.source import Unsupported
from symgame.exploring.compiled_graph import stretches
from symgame.exploring.probing import near_the_start
from symgame.exploring.shared_calls import has_wide_calls
from symgame.exploring.sources import machine_for, rules_to_compile
from symgame.exploring.tested_symbols import may_meet_a_symbol
from symgame.models.model import Edges
from symgame.models.phases import RulesNode
from symgame.models.purity import evenly_spaced
from symgame.models.replay import RulesModel
from symgame.rules.specs import CHANCE, CHOICE, NodeSpec
from symgame.runtime.options import MAX_STATES

_NODES, _MOVES = 24, 4  # that are looked at near the start, and from each of those
_VARIED = 4  # distinct rolls among them, which suggest that chances follow the state
_WIDE = 200  # paths of one call
_TRIED = 2_000  # edges of compiled rules
_POSITIONS = 12  # whose calls are compared
_EDGE, _NOVEL_EDGE = 12e-6, 150e-6  # seconds that a graph may take, with known numbers and new ones


def is_recursion(model: RulesModel) -> bool:
    """Tell whether a game starts with no roll and no `choose`, or with distinct or wide rolls."""
    if not rules_to_compile(model) or not model.is_position(model.start):
        return False
    if model.tests_identity:  # only the audit of a graph sees a call tested with `is`
        return False
    asks = _first_asks(model)
    is_suited = asks is not None and (not asks or _are_varied(asks) or has_wide_rolls(model))
    return is_suited and not may_meet_a_symbol(model)


def has_wide_rolls(model: RulesModel) -> bool:
    """Tell whether calls have very many paths, all through the same few rolls."""
    asks = has_wide_calls(model, _WIDE) and _first_asks(model)
    return bool(asks and all(x.kind == CHANCE for x in asks) and not _are_varied(asks))


def _first_asks(model: RulesModel) -> list[NodeSpec] | None:
    """Return the rolls and choices near the start; `None` if it is tiny, swells or has a fault."""
    specs = [spec for _, spec in near_the_start(model, _NODES, _some_moves)]
    asks = [x for x in specs if len(x.labels) > 1 and not x.written]
    return asks if len(specs) == _NODES else None


def _some_moves(spec: NodeSpec) -> range:
    # The first terms of a sum are often the games that are nearly over.
    step = max(1, spec.written * len(spec.labels) // _MOVES)
    return range(0, len(spec.labels), step)[:_MOVES]


def _are_varied(asks: list[NodeSpec]) -> bool:
    return len({x.chances for x in asks if x.kind == CHANCE}) >= _VARIED


def suits_a_graph(model: RulesModel, positions: Sequence[RulesNode], pace: float) -> bool:
    """Tell whether calls are slow, or long sums with the same numbers, and the compiler takes them.

    A graph reduces each sum's fraction once, and its floats rule out most sums in a `max`. Compiled
    rules also remember what their helpers return. `pace` is the seconds for each call so far.
    """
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
    is_long = 3 * novel <= _POSITIONS and edges >= max(1, (3 if has_choices else 6) * nodes)
    is_slow = edges > 0 and pace > _EDGE + _NOVEL_EDGE * max(0, novel - 4) / _POSITIONS
    if not (is_long or is_slow):
        return False
    with suppress(Unsupported):
        next(stretches(machine_for(model), MAX_STATES, _TRIED))
        return True
    return False


def _parts(model: RulesModel, position: RulesNode) -> Iterator[tuple[NodeSpec, Edges]]:
    nodes = [position]
    for node in nodes:  # which grows
        if (spec := model.spec(node)).labels:
            edges = model.expand(node, spec)
            nodes += [x for x in edges[1] if len(x) > 2 and x not in nodes]
            if spec is not position[0].interner.go_on:
                yield spec, edges
