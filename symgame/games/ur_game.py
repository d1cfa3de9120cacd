"""The Royal Game of Ur, by Irving Finkel's rules.

A piece enters on square 1 and is home on 15. Squares 5 to 12 are common to both players, and
landing on the other's piece there sends it back. A rosette gives another throw, and the one in the
middle is safe. A throw is the number of marked corners on four dice.
"""

from functools import cache

from symgame import Expression, RulesError, binomial, choose, game, roll

WAITING, SAFE, HOME = 0, 8, 15
ROSETTES = (4, 8, 14)


def movable(mine: tuple[int, ...], yours: tuple[int, ...], pieces: int, throw: int) -> list[int]:
    """Return the squares from which a piece can move; one that is waiting moves from 0."""
    origins = (WAITING, *mine) if len(mine) < pieces else mine
    return [
        origin
        for origin in origins
        if origin + throw == HOME or (origin + throw < HOME and origin + throw not in mine)
        if origin + throw != SAFE or SAFE not in yours
    ]


def without(squares: tuple[int, ...], left: int) -> tuple[int, ...]:
    """Return some pieces' squares, less one."""
    return tuple(square for square in squares if square != left)


@cache
def check_side(squares: tuple[int, ...], pieces: int) -> None:
    """Refuse a side that no game in progress has."""
    if not isinstance(pieces, int) or pieces < 1:
        raise RulesError(f"pieces must be a whole number from 1 up, not {pieces!r}.")
    on_board = [square for square in squares if square != HOME]
    is_placed = len(set(on_board) & set(range(1, HOME))) == len(on_board)
    if not is_placed or len(squares) > pieces or squares.count(HOME) == pieces:
        raise RulesError(
            f"With pieces={pieces}, no side of a game in progress stands on {squares}. "
            "List a square from 1 to 14, each at most once, or 15 for home, for each piece that "
            "has entered. A side that is all home has won."
        )


@game
def ur(
    mine: tuple[int, ...] = (), yours: tuple[int, ...] = (), *, pieces: int = 7
) -> Expression | int:
    """The chance that the player on turn wins. Each side lists its pieces that have entered.

    >>> from symgame import solve
    >>> round(solve(ur(pieces=1), exact=False).value, 6)
    0.53005
    """
    check_side(mine, pieces)
    throw = roll(binomial(4))
    origins = movable(mine, yours, pieces, throw) if throw else []
    if not origins:
        return 1 - ur(yours, mine)
    origin = choose(origins)
    square = origin + throw
    mine = tuple(sorted((*without(mine, origin), square)))
    if mine.count(HOME) == pieces:
        return 1
    if square in ROSETTES:
        return ur(mine, yours)
    if 5 <= square <= 12:
        yours = without(yours, square)
    return 1 - ur(yours, mine)
