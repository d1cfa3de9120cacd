"""Proving early that a game has too many positions, from a stretch of play that can repeat.

If some rolls and moves lead from P to P + D, the rules are run along them once more on P + k * D,
for all k up to the limit at once. If that leads to P + (k + 1) * D, play passes all those
positions. A goal or a wall on the way makes the run fail, so a game that fits is never refused.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Model, Node
from symgame.numbers.lookalikes import TypedTuple, typed
from symgame.numbers.progressions import NotUniform, Progression, Trial
from symgame.rules.specs import NodeSpec

RouteEnd: TypeAlias = list[tuple[Node, NodeSpec, int]]  # sources and move indices, last first

_EDGES = 24  # in the longest stretch that is tried


def latest_routes(game: SparseGame) -> list[RouteEnd]:
    """Return the ends of the routes to a few of the newest nodes of a game, partly explored."""
    last = len(game.nodes) - 1
    ends = {last, last - 1, (last + len(game)) // 2}
    return [list(islice(game.edges_back(end), _EDGES)) for end in ends]


def keeps_growing(model: Model, routes: Sequence[RouteEnd], limit: int) -> bool:
    """Tell whether a stretch of some routes proves that there are over so many positions."""
    for route in routes:
        moves: list[int] = []
        later = None
        for node, _, move in route:
            if later is not None:
                moves.insert(0, move)
            if model.is_position(node) and type(node) is tuple:
                if later is not None and _repeats(model, node, later, moves, limit):
                    return True
                later = later or node
    return False


def _repeats(model: Model, first: Node, second: Node, moves: Sequence[int], limit: int) -> bool:
    trial = Trial(limit)

    def leads_on(term: Callable[[int, int, int], Any]) -> bool:
        node, goal = (_between(first, second, partial(term, k)) for k in (0, 1))
        for move in moves:
            if move >= len((spec := model.spec(node)).labels):
                return False
            node = model.expand(node, spec, [move])[1][0]
        return bool(node == goal)

    is_proved = False
    with suppress(Exception, NotUniform):
        if leads_on(lambda k, start, step: Progression(trial, start + k * step, step)):
            is_proved = not trial.has_failed
    trial.is_over = True
    # Only `type` and `is` can tell a progression from an integer, so try a real one too. An
    # error so far off, as for a float that is too long, is no end of play.
    with suppress(Exception):
        return is_proved and leads_on(lambda k, start, step: start + (k + limit) * step)
    return is_proved


def _between(first: Any, second: Any, term: Callable[[int, int], Any]) -> Any:
    """Return a node with `term(start, step)` wherever two others have different integers."""
    if first == second:
        return first
    if type(first) is int and type(second) is int:
        return term(first, second - first)
    if type(first) is not type(second):
        raise NotUniform
    if isinstance(first, tuple):
        parts = tuple(_between(*pair, term) for pair in zip(first, second, strict=True))
        return typed(parts) if type(first) is TypedTuple else getattr(first, "_make", tuple)(parts)
    fields = {x.name: getattr(second, x.name) for x in dataclasses.fields(first)}
    parts_by_name = {name: _between(getattr(first, name), x, term) for name, x in fields.items()}
    return dataclasses.replace(first, **parts_by_name)
