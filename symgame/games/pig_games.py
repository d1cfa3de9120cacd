"""Pig: roll a die into the pot as often as you dare, then hold to bank it; a 1 loses the pot."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

from symgame import MIN, Position, RulesError, choose, die, game, next_player, roll


@game
def pig(me: int = 0, you: int = 0, pot: int = 0, *, goal: int = 100) -> Any:
    """The chance that the player on turn wins.

    >>> from symgame import solve
    >>> solve(pig(goal=2)).value
    6/7
    """
    if me + pot >= goal:
        return 1
    if pot and choose(["roll", "hold"]) == "hold":
        return 1 - pig(you, me + pot)
    face = roll(die(6))
    return 1 - pig(you, me) if face == 1 else pig(me, you, pot + face)


def pig_for(
    players: int = 3, scores: tuple[int, ...] = (), pot: int = 0, *, goal: int | None = None
) -> Position:
    """Each player's chance of winning Pig. Their `scores` begin with that of the player on turn.

    The `goal` is by default 100, or in a look-up that of the game that was solved.

    >>> from symgame import solve
    >>> solve(pig_for(3, goal=2)).value
    (36/43, 6/43, 1/43)
    """
    rules = _pig_rules(players)
    if scores and len(scores) != players:
        raise RulesError(f"scores must have a score for each of the {players} players: {scores}.")
    start = tuple(scores) or (0,) * int(players), pot
    return rules(*start) if goal is None else rules(*start, goal=goal)


@cache
def _pig_rules(players: int) -> Callable[..., Position]:
    @game(players=players)
    def pig(scores: tuple[int, ...], pot: int = 0, *, goal: int = 100) -> Any:
        if scores[0] + pot >= goal:
            return {0: 1}
        if pot and choose(["roll", "hold"]) == "hold":
            return next_player(pig((*scores[1:], scores[0] + pot)))
        face = roll(die(6))
        return next_player(pig((*scores[1:], scores[0]))) if face == 1 else pig(scores, pot + face)

    return pig


@game
def timed_pig(turns: int, me: int = 0, you: int = 0, pot: int = 0, *, goal: int = 100) -> Any:
    """Pig with `turns` turns left for both together, this one included; then it is a draw.

    >>> from symgame import solve
    >>> solve(timed_pig(1, goal=2)).value
    11/12
    """
    if turns <= 0:
        return Fraction(1, 2)
    if me + pot >= goal:
        return 1
    if pot and choose(["roll", "hold"]) == "hold":
        return 1 - timed_pig(turns - 1, you, me + pot)
    face = roll(die(6))
    return 1 - timed_pig(turns - 1, you, me) if face == 1 else timed_pig(turns, me, you, pot + face)


@game
def solitaire_pig(score: int = 0, pot: int = 0, *, goal: int = 100) -> Any:
    """The fewest expected turns to reach `goal`, this one included.

    >>> from symgame import solve
    >>> solve(solitaire_pig(goal=2)).value
    6/5
    """
    if score + pot >= goal:
        return 1
    if pot and choose(["roll", "hold"], by=MIN) == "hold":
        return 1 + solitaire_pig(score + pot)
    face = roll(die(6))
    return 1 + solitaire_pig(score) if face == 1 else solitaire_pig(score, pot + face)
