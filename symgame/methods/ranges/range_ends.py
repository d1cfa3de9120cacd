"""Checking a solution over a range against the game with each end put in for the symbol.

It catches a test of the symbol that watching the rules cannot see, such as `str(p) == "0"`.
"""

from __future__ import annotations

import dataclasses
from typing import Any

import sympy

from symgame.errors import SymbolicError
from symgame.exploring.explorer import explore_played
from symgame.exploring.tested_symbols import CURE, symbols_in
from symgame.methods.answers import Answers
from symgame.methods.ranges.piecewise import Over, solve_over
from symgame.methods.total.dispatch import solve_sparse
from symgame.models.any_game import model_of
from symgame.models.played import Played
from symgame.models.transformed import AugmentedPosition
from symgame.numbers.reading import canonical, show
from symgame.rules.positions import Affine, Position
from symgame.runtime.options import Options


def check_ends(game: Any, over: Over, answers: Answers) -> None:
    """Refuse a `Piecewise` value that differs at an end from that of the game with that number."""
    symbol = over[0]
    for end in dict.fromkeys(x for x in over[1:] if x.is_Rational):
        try:
            if (at_end := _put(game, symbol, end)) is game:
                return
            found = _at(_solve_at(at_end, (symbol, end, end), answers), symbol, end)
        except Exception:  # the formula may hold where the rules divide by 0, or offer a move twice
            continue
        if (claimed := _at(answers.value, symbol, end)) != found:
            raise SymbolicError(
                f"The rules test a symbol: with {symbol} = {end} put in, the game is worth "
                f"{show(found)}, but with {symbol} left in, it is worth {show(claimed)} there.",
                CURE,
            )


def _solve_at(game: Any, point: Over, answers: Answers) -> Any:
    model, opponent = model_of(game), answers.strategies[1]
    # A number in the symbol's place only merges nodes, so it needs no more of them.
    limit = min(answers.options.max_states, 2 * len(answers.graph()) + 1_000)
    model = model if opponent is None else Played.of(model, None, opponent)
    listed = explore_played(model, Options(limit, progress=False), "over")
    return (solve_over(listed, point) if listed.is_symbolic else solve_sparse(listed)).lookup(0)


def _at(value: Any, symbol: Any, number: Any) -> Any:
    if not isinstance(value, sympy.Piecewise):
        return value.xreplace({symbol: number})
    holding = (formula for formula, where in value.args if where.xreplace({symbol: number}))
    return next(holding).xreplace({symbol: number})


def _put(value: Any, symbol: Any, number: Any) -> Any:
    """Return a game or an argument with a number for the symbol; itself, if it has none."""

    def put(part: Any) -> Any:
        return _put(part, symbol, number)

    if isinstance(value, AugmentedPosition):
        transform: Any = value._transform
        if (inner := put(value.inner)) is value.inner:
            return value
        transform = dataclasses.replace(transform, game=put(transform.game))
        return AugmentedPosition(transform, inner, value._extra, value._is_game)
    if symbol not in symbols_in(value):
        return value
    if isinstance(value, sympy.Basic):
        return canonical(value.xreplace({symbol: number}))
    if isinstance(value, Affine):
        return Affine(put(value._link), put(value._position))
    if isinstance(value, Position):
        return type(value)(value._rule, put(value._state), put(value._settings))
    if dataclasses.is_dataclass(value):
        fields = {x.name: put(getattr(value, x.name)) for x in dataclasses.fields(value) if x.init}
        return dataclasses.replace(value, **fields)  # type: ignore[type-var]
    if isinstance(value, dict):
        return type(value)(dict(map(put, value.items())))
    return getattr(value, "_make", type(value))(map(put, value))
