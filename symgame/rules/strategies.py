"""Decisions, and the strategies that answer them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeAlias

import sympy

from symgame.distributions.outcomes import check_sum, read_outcome, read_weight
from symgame.errors import RulesError, StrategyError
from symgame.numbers.reading import Number, show
from symgame.rules.specs import MAX, MIN, Aim


class Decision:
    """One choice, as a strategy sees it.

    A decision that both seats can face is the same decision for either `player`.

    >>> from symgame import games, solve
    >>> decision = solve(games.pig(goal=3)).decisions()[0]
    >>> decision.state, decision.seen, decision.options, decision.player
    (pig(me=0, you=0, pot=2, goal=3), (), ('roll', 'hold'), 0)
    """

    __slots__ = ("_by", "_options", "_player", "_player_was_read", "_seen", "_state")

    def __init__(
        self,
        state: Any,
        seen: Iterable[Any],
        options: Iterable[Any],
        player: int,
        by: Aim | None = None,
    ):
        self._by = by
        self._state = state
        self._seen = tuple(seen)
        self._options = tuple(options)
        self._player = player
        # A strategy that never asks who is playing treats both seats alike.
        self._player_was_read = False

    @property
    def state(self) -> Any:
        """The position; in a game with secrets, the last one known to both players."""
        return self._state

    @property
    def seen(self) -> tuple[Any, ...]:
        """The outcomes and moves that the chooser has seen since that position."""
        return self._seen

    @property
    def options(self) -> tuple[Any, ...]:
        """The legal moves, in the order offered."""
        return self._options

    @property
    def player(self) -> int:
        """0 if the chooser wants the start's value high, 1 if low."""
        self._player_was_read = True
        return self._player

    @property
    def by(self) -> Aim:
        """`MAX` if the chooser wants the value of `state` high, `MIN` if low."""
        return self._by or (MIN if self.player else MAX)

    def _identity(self) -> tuple[Any, ...]:
        return self._state, self._seen, self._options

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Decision):
            return NotImplemented
        # One that was built by hand without `by` matches either side.
        sides = {self._by, other._by} - {None}
        return len(sides) < 2 and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __str__(self) -> str:
        seen = f" after {', '.join(map(show, self._seen))}" if self._seen else ""
        return f"{show(self._state)}{seen}"

    def __repr__(self) -> str:
        return (
            f"Decision(state={show(self._state)}, seen={show(self._seen)}, "
            f"options={show(self._options)}, player={self.player})"
        )


# It returns a move, or {move: probability}.
Strategy: TypeAlias = Callable[[Decision], Any]


def check_strategy(strategy: object) -> None:
    """Refuse something that cannot be asked for a move."""
    if not callable(strategy):
        raise StrategyError(
            f"{show(strategy)} is not a strategy.",
            "A strategy is a function from a decision to a move, such as lambda d: d.options[0].",
        )


def read_answer(answer: object, decision: Decision) -> dict[int, Number]:
    """Return the indices of the moves that a strategy may make, in order, with their chances."""
    if not isinstance(answer, Mapping):
        return {_move_index(answer, decision): 1}
    chances: dict[int, Number] = {}
    try:
        for move, chance in answer.items():
            index = _move_index(move, decision)
            chances[index] = chances.get(index, 0) + read_weight(chance)
        check_sum(chances.values(), "Return one move, or {move: probability} with a sum of 1.")
    except RulesError as error:
        raise StrategyError(
            f"The strategy answered {show(answer)} at {decision}. {error.problem}", error.advice
        ) from None
    return {index: chances[index] for index in sorted(chances) if chances[index] != 0}


def _move_index(move: object, decision: Decision) -> int:
    try:
        return decision.options.index(read_outcome(move))
    except (ValueError, RulesError):
        raise StrategyError(
            f"The strategy chose {show(move)} at {decision}, which is not a legal move.",
            f"The legal moves are {show(list(decision.options), 600)}.",
        ) from None


def equal_chances(moves: Iterable[Any]) -> dict[Any, Any]:
    """Return the answer that picks one of some distinct moves at random."""
    listed = list(moves)
    return dict.fromkeys(listed, sympy.Rational(1, len(listed)))


def aim_of(owner: int) -> Aim:
    """Return who makes a choice that has some owner."""
    return MAX if owner > 0 else MIN


def uniform(decision: Decision) -> dict[Any, Any]:
    """Play completely at random.

    >>> uniform(Decision("start", (), ["roll", "hold"], player=0))
    {'roll': 1/2, 'hold': 1/2}
    """
    return equal_chances(decision.options)


def purify(strategy: Strategy) -> Strategy:
    """Return the strategy that takes the first offered move that `strategy` may make.

    >>> purify(uniform)(Decision("start", (), ["roll", "hold"], player=0))
    'roll'
    """
    check_strategy(strategy)
    if getattr(getattr(strategy, "__self__", None), "_must_mix", False):
        raise StrategyError(
            "purify cannot take the strategy of a game with secrets or simultaneous moves: "
            "a player who stops mixing can be exploited.",
            "Use the strategy as it is. Only a best reply, from solve(opponent=...), can be pure.",
        )
    return partial(_first_move, strategy)  # unlike a closure, it can be pickled


def _first_move(strategy: Strategy, decision: Decision) -> Any:
    return decision.options[min(read_answer(strategy(decision), decision))]
