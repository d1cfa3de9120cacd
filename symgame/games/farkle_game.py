"""Farkle for two: set scoring dice aside and roll the rest, or bank; no score loses the pot.

A 1 is worth 100 and a 5 is worth 50. Three of a kind are worth 100 times their face, and three 1s
1,000. Whoever has set all six dice aside may roll them all again.
"""

from functools import cache

from symgame import Distribution, Expression, RulesError, choose, dice, game, roll, subsets

SINGLE = {1: 100, 5: 50}
TRIPLE = {1: 1000, 2: 200, 3: 300, 4: 400, 5: 500, 6: 600}


def scoring(cast: tuple[int, ...]) -> tuple[int, ...]:
    """Return the dice that score, alone or in threes."""
    counts = {face: cast.count(face) for face in sorted(set(cast))}
    usable = {face: n if face in SINGLE else n - n % 3 for face, n in counts.items()}
    return tuple(face for face, n in usable.items() for _ in range(n))


def points(kept: tuple[int, ...]) -> int:
    """Return what some scoring dice are worth."""
    threes = ((face, *divmod(kept.count(face), 3)) for face in TRIPLE)
    return sum(n * TRIPLE[face] + rest * SINGLE.get(face, 0) for face, n, rest in threes)


@cache
def keeps(cast: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
    """Return the ways to set dice aside, all of which must score."""
    return tuple(some for some in subsets(cast) if some and scoring(some) == some)


@cache
def throw(left: int) -> Distribution:
    """Return the chances of the scoring dice among so many."""
    if left not in range(1, 7):
        raise RulesError(f"left must be a whole number from 1 to 6, not {left!r}.")
    return dice(left).map(scoring)


@game
def farkle(
    me: int = 0, you: int = 0, pot: int = 0, left: int = 6, *, goal: int = 10_000
) -> Expression | int:
    """The chance that the player on turn wins, with `left` dice to roll.

    >>> from symgame import solve
    >>> round(solve(farkle(goal=50), exact=False).value, 6)
    0.97006
    """
    if me + pot >= goal:
        return 1
    if pot and choose(["roll", "bank"]) == "bank":
        return 1 - farkle(you, me + pot)
    cast = roll(throw(left))
    if not cast:
        return 1 - farkle(you, me)
    kept = choose(keeps(cast))
    return farkle(me, you, pot + points(kept), left - len(kept) or 6)
