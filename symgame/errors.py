"""The errors that symgame raises, and its warnings."""

from __future__ import annotations

import sys
import warnings
from types import FrameType


class SymgameError(Exception):
    """The base of symgame's errors: what is wrong, where, how play gets there, what to try.

    >>> print(SymgameError("The die has no faces.", "Give it at least one."))
    The die has no faces.
    Give it at least one.
    """

    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(problem)
        self.problem = problem
        self.advice = advice
        # Filled in on the way up, by the layers that know them.
        self.place = ""
        self.route = ""
        self.placed = False  # whether `problem` names the place itself

    def __reduce__(self) -> tuple[object, ...]:
        # By default pickle calls the class with `args`, which a subclass may not take.
        return Exception.__new__, (type(self), *self.args), vars(self)

    def __str__(self) -> str:
        lines = (self.problem, self.place, self.route, self.advice)
        return "\n".join(line for line in lines if line)


class RulesError(SymgameError):
    """The rules, a hand-built graph or an argument do not describe a game.

    >>> from symgame import die
    >>> die(0)
    Traceback (most recent call last):
    symgame.errors.RulesError: ...
    """


class OperationError(RulesError, TypeError):
    """An operator is used on something that does not have it; Python expects a `TypeError`."""


class SeveralEquilibriaError(SymgameError):
    """A game has no one value: its equilibria, or the ways to settle a tie, pay differently.

    >>> from symgame import game, solve, together
    >>> @game(players=2)
    ... def meet():
    ...     mine, yours = together([1, 2], [1, 2])
    ...     return (mine, mine) if mine == yours else (0, 0)
    >>> solve(meet())
    Traceback (most recent call last):
    symgame.errors.SeveralEquilibriaError: ...
    """


class StrategyError(SymgameError):
    """A strategy is missing, or does not answer with legal moves.

    >>> from symgame import evaluate, games
    >>> evaluate(games.pig(goal=5), lambda decision: "cheat")
    Traceback (most recent call last):
    symgame.errors.StrategyError: ...
    """


class TooLargeError(SymgameError):
    """A game, a roll or a list passes one of symgame's limits.

    Under `within`, `bounds` is the pair that was proved before giving up; otherwise it is `None`.

    >>> from symgame import dice
    >>> len(dice(200, 20))
    Traceback (most recent call last):
    symgame.errors.TooLargeError: ...
    """

    bounds: tuple[float, float] | None = None


class EndlessPlayError(SymgameError):
    """Play can go on for ever, and what that is worth is unclear.

    >>> from symgame import game, solve
    >>> @game
    ... def seesaw():
    ...     return 1 - seesaw()
    >>> solve(seesaw())
    Traceback (most recent call last):
    symgame.errors.EndlessPlayError: ...
    """


class SymbolicError(SymgameError):
    """A symbol stands where only a number will do.

    >>> from sympy import Symbol
    >>> from symgame import games, solve
    >>> solve(games.coins(3, goal=3, heads=Symbol("p")))
    Traceback (most recent call last):
    symgame.errors.SymbolicError: ...
    """


class FormatError(SymgameError):
    """Something cannot be read or written in the format asked for.

    >>> from symgame import as_text
    >>> as_text(1, numbers="roman")
    Traceback (most recent call last):
    symgame.errors.FormatError: ...
    """


def is_internal(frame: FrameType) -> bool:
    """Tell whether a frame runs symgame's own code, which includes the calls that `@game` makes."""
    module = str(frame.f_globals.get("__name__"))
    return module.partition(".")[0] == "symgame" or "__rule" in frame.f_globals


def warn(message: str) -> None:
    """Give a `RuntimeWarning` at the nearest line of the user's own code."""
    frame, level = sys._getframe(), 1
    while is_internal(frame) and frame.f_back is not None:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RuntimeWarning, stacklevel=level)
