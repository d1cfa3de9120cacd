"""Passing the turn round the table."""

from __future__ import annotations

from typing import Any

from symgame.errors import RulesError
from symgame.numbers.counts import as_whole
from symgame.numbers.reading import show
from symgame.rules.payoffs import read_payoffs, rotated, rotation
from symgame.rules.positions import Expression
from symgame.runtime.frames import current


def next_player(call: Any, steps: int = 1) -> Any:
    """Go on with `call`, in which this call's player `steps` is player 0, and the others follow.

    So rules with `players=` need only be written for the player on turn.

    >>> from symgame import flip, game, solve
    >>> @game(players=3)
    ... def first_head():
    ...     return (1, 0, 0) if flip() else next_player(first_head())
    >>> first_head(), next_player(first_head(), 2)
    (first_head(), next_player(first_head(), 2))
    """
    players = call._players() if isinstance(call, Expression) else current.get().players
    if hasattr(call, "_rule") and not isinstance(call, Expression):
        name = call._rule.name
        raise RulesError(f"next_player got the rules, {name}.", f"Call them, as in {name}(...).")
    if players is None:
        raise RulesError(
            f"next_player takes a call of rules that have players=, not {show(call)}.",
            "Write @game(players=n). Two players with opposite aims can also take turns "
            "by 1 - f(...) or -f(...).",
        )
    if (seats := as_whole(steps)) is None:
        raise RulesError(f"steps is a whole number of seats, not {show(steps)}.")
    if isinstance(call, Expression):
        return call._apply(0, rotation(players, seats))
    return rotated(read_payoffs(call, players).amounts, seats)
