"""Pig: roll a die into the pot as often as you dare, then hold to bank it; a 1 loses the pot."""

from fractions import Fraction
from typing import Any

from symgame import MIN, choose, die, game, roll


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
