"""A solitaire game of flipping coins."""

# Calls inherit their settings, which a type checker cannot know.
# mypy: disable-error-code="call-arg"

from typing import Any

from symgame import RulesError, binomial, choose, game, roll


@game
def coins(left: int, points: int = 0, *, goal: int, heads: Any = 1 / 2) -> Any:
    """The chance of reaching `goal` points.

    Each turn, choose from 1 to `left` coins and flip them. With more heads than tails, earn a
    point for each head; otherwise lose the coins that show tails. With no coins left, you lose.

    >>> from symgame import solve
    >>> solve(coins(1, goal=3)).value
    1/8
    """
    if points >= goal:
        return 1
    if left <= 0:
        return 0
    if left % 1:
        raise RulesError(f"left must be a whole number of coins, not {left}.")
    flipped = choose(range(1, left + 1))
    up = roll(binomial(flipped, heads))
    down = flipped - up
    return coins(left, points + up) if up > down else coins(left - down, points)
