"""A look at the first few nodes of a game, before a method is picked."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from symgame.exploring.limits import outgrows
from symgame.models.model import Model, Node
from symgame.models.purity import impure
from symgame.rules.specs import NodeSpec


def near_the_start(
    model: Model, count: int, moves: Callable[[NodeSpec], Sequence[int]]
) -> Iterator[tuple[Node, NodeSpec]]:
    """Yield up to `count` nodes and their specs, breadth first along some `moves` of each.

    It stops early at a fault, which exploring will meet again and place, and if the state swells.
    """
    with suppress(Exception):
        found, start = {model.start: model.spec(model.start)}, model.state(model.start)
        yield from found.items()
        for node in (pending := [model.start]):  # which grows meanwhile
            spec = found[node]
            for target in _targets(model, node, spec, moves(spec)) if spec.labels else ():
                if outgrows(model.state(target), start):
                    return
                if target not in found:
                    found[target] = model.spec(target)
                    yield target, found[target]
                    if len(found) == count:
                        return
                    pending.append(target)


def _targets(model: Model, node: Node, spec: NodeSpec, moves: Sequence[int]) -> Sequence[Node]:
    """Follow some edges, but leave no memo round a roll filled: it would hide the others."""
    targets = model.expand(node, spec, moves)[1]
    if len(spec.labels) > 1 and model.expand(node, spec, moves[:1])[1][0] != targets[0]:
        raise impure(model, node)
    return targets
