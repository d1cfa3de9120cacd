"""One play of a solved game under its policy, told roll by roll and move by move.

Every edge takes one random number, even where it is the only one: seeded plays depend on that.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Collection
from fractions import Fraction
from typing import Any

import sympy

from symgame.analysis.randomness import read_rng, thresholds
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.result import Result
from symgame.models.model import sign_of
from symgame.models.played import Played, player_at
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import is_infinite, is_symbolic, to_mpq, to_sympy
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHANCE, CHOICE, END, HIGH, LOW, NodeSpec
from symgame.tables.table import Table

_COLUMNS = ("step", "position", "by", "outcome", "total")
_LABELS = _COLUMNS[:-1]


class Play(Table):
    """One play. `_level` is the payoff of a draw, if the game is one that a player wins."""

    __slots__ = ("_level",)
    _level: Any


def level_payoff(specs: Collection[NodeSpec], affines: Collection[AffineMap]) -> Any:
    """Return 1/2 for a game of two scored from 0 to 1, and 0 if a gain is the other's loss."""
    maps = set(affines) - {IDENTITY}
    payoffs = {spec.payoff for spec in specs if spec.kind == END}
    if not maps and not {HIGH, LOW} <= {(spec.offered or spec).owner for spec in specs}:
        return None
    if maps <= {(1, -1)} and payoffs <= {0, Fraction(1, 2), 1}:
        return sympy.Rational(1, 2)
    return 0 if maps == {(0, -1)} or (not maps and payoffs <= {-1, 0, 1}) else None


def sample_play(result: Result, rng: Any, max_steps: int) -> Table:
    """Return a row for each roll, move and bare return, and a last one for the end."""
    draw, limit = read_rng(rng), read_whole(max_steps, "max_steps", 0)
    game, model = result.game, result.game.model
    number: Any = to_sympy if game.is_symbolic else to_mpq
    game.require_kinds("play")
    rows: list[tuple[Any, ...]] = []
    # A table of positions lists no edges, so those that this play passes speak for the game.
    is_listed, affines = isinstance(game, SparseGame), set[AffineMap]()
    node, step, seat = 0, 0, 1
    total, stake = number(0), number(1)

    def told(amount: Any) -> Any:
        return sympy.expand(amount) if is_symbolic(amount) else to_sympy(amount)

    while (spec := game.spec_of(node)).kind != END:
        state = model.state(game.nodes[node])
        step += model.is_position(game.nodes[node])
        if step > limit:
            rows.append((None, state, "stopped by max_steps", None, None))
            return Table(_COLUMNS, rows, labels=_LABELS)
        chances = dict(enumerate(spec.chances)) if spec.kind == CHANCE else result.policy(node)
        move_index = list(chances)[bisect(thresholds(list(chances.values())), draw())]
        offered = spec.offered if isinstance(model, Played) and spec.offered else spec
        by, outcome = "chance", spec.labels[move_index]
        if offered.kind == CHOICE:
            by = f"player {player_at(offered.owner, seat)}"
        elif spec.labels == ((),):
            by, outcome = "rules", None
        if not is_listed:
            affines.update(model.expand(game.nodes[node], spec)[0])
        (reward, factor), node = game.step(node, move_index)
        total, stake = total + stake * number(reward), stake * number(factor)
        seat = seat * sign_of(factor)
        rows.append((step, state, by, outcome, told(total)))
    final = seat * spec.payoff if is_infinite(spec.payoff) else total + stake * number(spec.payoff)
    rows.append((None, model.state(game.nodes[node]), "end", None, told(final)))
    play = Play(_COLUMNS, rows, labels=_LABELS)
    play._level = level_payoff(*(game.specs, game.affines) if is_listed else ([spec], affines))
    return play
