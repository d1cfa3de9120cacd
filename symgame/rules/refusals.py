"""The refusals that are raised before any method is planned, or with none.

`methods/plan.py` has them in its table, beside those of the methods.
"""

from __future__ import annotations

from typing import NamedTuple

from symgame.errors import SymgameError


class Refusal(NamedTuple):
    """Why a call has no answer for a kind of game, in a few words, and a way round that."""

    reason: str
    advice: str

    def error(self, task: str, games: str, kind: type[SymgameError] = SymgameError) -> SymgameError:
        """Return the error for a task that has met such games."""
        return kind(f"{task} cannot take {games}: {self.reason}.", self.advice)


SUMS = "rules that add several calls"
ONLY_THE_MEAN = Refusal(
    "a sum fixes only the mean",
    "Let roll or flip pick the one call with which play goes on. For a total of "
    "independent games, add their distributions.",
)

OVER_WITH_ASSUME = Refusal(
    "where a chance is 0, what is assumed may not hold",
    "Leave over out, to get one formula for all the points at which no chance is 0.",
)

SEVERAL_PLAYERS = "a game with players="
ONE_NUMBER = Refusal(
    "it needs one number for each position",
    "Use solve, evaluate or simulate on the game itself; or write the rules for one "
    "player's payoff, with the others' moves as rolls.",
)

SECRETS = "a game with secrets or simultaneous moves"
FACE_UP = Refusal(
    "it takes each move to be made face up",
    "Use solve, evaluate or simulate on the game itself, or on with_horizon of it.",
)
_TOTAL_IS_SECRET = Refusal(
    "the total so far may give a secret away",
    "Keep the total in the state, and return its utility.",
)


class HasSecrets(SymgameError):
    """A task that takes only games played face up, in turns, has met another."""


def for_secrets(task: str) -> Refusal:
    """Return why a task that reads a game node by node takes no secrets."""
    return _TOTAL_IS_SECRET if task == "with_utility" else FACE_UP


def refuse_secrets(task: str, advice: str = "") -> SymgameError:
    """Return the error for such a task."""
    refusal = for_secrets(task)
    return refusal._replace(advice=advice or refusal.advice).error(task, SECRETS, HasSecrets)
