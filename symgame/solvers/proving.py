"""Handing a solution to the checker."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from symgame.errors import SymgameError
from symgame.graphs.arrays import Arrays
from symgame.rules.menus import CHANCE, LOW
from symgame.solvers.arena import Arena, Unclear
from symgame.solvers.checker import Claim, Side, Ways, check
from symgame.solvers.drift import best_drift
from symgame.solvers.floats import FloatValues
from symgame.values.numbers import Number, to_mpq
from symgame.values.progress import Progress


def prove(
    arrays: Arrays,
    claims: Iterable[Claim],
    progress: bool = True,
    number: Callable[[Number], Any] = to_mpq,
) -> None:
    """Have the checker prove claims that cover a game, or raise `SymgameError`."""
    with Progress("verifying", len(arrays), wanted=progress) as bar:

        def counted() -> Iterator[Claim]:
            for claim in claims:
                yield claim
                bar.advance(len(claim.values))

        check(arrays, counted(), _potentials, number)


def within_bounds(claims: Iterable[Claim], floats: FloatValues) -> Iterator[Claim]:
    """Pass on exact claims, refusing float results that they contradict."""
    for claim in claims:
        for node, value in claim.values.items():
            low, high = map(to_mpq, floats.bounds(node))
            if type(low) is float or type(value) is float:
                holds = low == value
            else:
                holds = low * claim.scale <= value <= high * claim.scale
            if not holds or (node in claim.best and set(claim.best[node]) - set(floats.best(node))):
                place = floats.arrays.describe(node)
                error = SymgameError(f"The proof fails: the bounds or moves at {place} are wrong.")
                raise floats.arrays.blame(error, node)
        yield claim


def _potentials(loop: Ways) -> dict[Side, Any]:
    """Suggest how to show that every way round an end component gains."""
    local = {side: place for place, side in enumerate(loop)}
    kinds = [CHANCE if len(ways) == 1 else LOW for ways in loop.values()]
    edges = [
        [(p, a, p / p, local[to]) for way in ways for p, a, to in way if to]
        for ways in loop.values()
    ]
    arena = Arena(kinds, edges, [0] * len(kinds))
    try:
        _, potentials = best_drift(arena, arena.all_moves(), LOW)
    except Unclear:
        potentials = {}
    return {side: potentials.get(place, 0) for side, place in local.items()}
