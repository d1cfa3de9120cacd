"""Telling, in an error, where it happened and how play got there."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from symgame.errors import SymgameError
from symgame.models.model import Model, Node
from symgame.numbers.reading import show
from symgame.rules.specs import CHOICE, REVEAL, SECRET_CHOICE, TOGETHER, NodeSpec

_TOLD = 12  # how many rolls and moves of a route a message tells


def narrate(spec: NodeSpec, label: Any) -> str:
    """Return one edge as a route tells it; a bare `return` goes untold."""
    if spec.kind == REVEAL:
        return f"revealed {show(label, 60)}"
    if spec.kind in (CHOICE, SECRET_CHOICE, TOGETHER) or spec.offered is not None:
        return f"chose {show(label, 60)}"
    if spec.is_sum:
        return f"took term {label + 1}"
    return "" if spec.labels == ((),) else f"rolled {show(label, 60)}"


def route_text(model: Model, edges_back: Iterable[tuple[Node, NodeSpec, int]]) -> str:
    """Return a route, given the source, its spec and the move index of each edge, last first."""
    told: list[str] = []
    origin = None
    for source, spec, move_index in edges_back:
        if len(told) == _TOLD:
            return f"Reached by: play up to {model.describe(origin)}; then {', '.join(told)}."
        origin = source
        told[:0] = filter(None, [narrate(spec, spec.labels[move_index])])
    if not told:
        return "Reached at the start, with no roll or choice."
    return f"Reached by: {', '.join(told)}."


def add_route(error: Exception, model: Model, node: Node, route: str) -> None:
    """Complete an error from a node. The user's own errors, and a nested game's, get a note."""
    if not isinstance(error, SymgameError) or error.route:
        error.add_note(route)
        return
    if not error.placed and not error.place:
        error.place = f"At {model.describe(node)}."
    error.route = route
