"""A duel of three, in which the worst shot does best."""

from fractions import Fraction
from typing import Any

from symgame import choose, flip, game


@game(players=3)
def truel(
    living: tuple[int, ...] = (0, 1, 2),
    *,
    hits: tuple[Any, ...] = (Fraction(1, 3), Fraction(2, 3), 1),
) -> Any:
    """Each player's chance of being the last alive.

    The `living` take turns, in that order, to shoot at a rival or to pass. Player k hits with the
    chance `hits[k]`.

    >>> from symgame import solve
    >>> solve(truel()).value
    (25/63, 8/21, 2/9)
    """
    shooter, *rivals = living
    if not rivals:
        return {shooter: 1}
    target = choose([*rivals, "pass"], by=shooter)
    if target != "pass" and flip(hits[shooter]):
        return truel((*(rival for rival in rivals if rival != target), shooter))
    return truel((*rivals, shooter))
