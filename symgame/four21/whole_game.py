"""A whole game of 421 for two, which is round after round until one player has all the tokens.

The leader casts up to three times, and the follower must use exactly as many casts. The loser
takes what the winning hand is worth: from the pot, or from the winner once that is empty. The loser
then leads, and a tie is played again. With the pot empty, a player with no tokens has won.
"""

from __future__ import annotations

from symgame import Expression, Position, choose, dice, game, roll, subsets
from symgame.four21.combinations import every, plus
from symgame.four21.notation import Combination
from symgame.four21.utility_functions import transfer
from symgame.numbers.counts import read_whole

CASTS = 3
TOKENS = {hand: int(transfer(3, 6)(CASTS, hand)) for hand in every(3, 6)}


def _strength(hand: Combination) -> tuple[object, ...]:
    """Rank by tokens. Among equals, two aces beat three of a kind, and that beats a run."""
    return TOKENS[hand], hand[:2] == (1, 1), hand[0] == hand[2], hand[::-1]


RANK = {hand: rank for rank, hand in enumerate(sorted(TOKENS, key=_strength))}


@game
def leading(
    pot: int, mine: int = 0, yours: int = 0, casts: int = 0, kept: Combination = ()
) -> Expression | int:
    """The chance that the leader wins the game, having `kept` some dice from so many `casts`.

    >>> leading(0, 1, 20)
    leading(pot=0, mine=1, yours=20, casts=0, kept=())
    """
    if pot == 0 and (mine == 0 or yours == 0):
        return 1 if mine == 0 else 0
    cast = roll(dice(3 - len(kept)))
    if casts + 1 < CASTS:
        cast = choose(subsets(cast))
    kept = plus(kept, cast)
    if len(kept) == 3:
        return 1 - following(pot, yours, mine, kept, casts + 1)
    return leading(pot, mine, yours, casts + 1, kept)


@game
def following(
    pot: int, mine: int, yours: int, to_beat: Combination, left: int, kept: Combination = ()
) -> Expression:
    """The chance that the follower wins the game, with `left` casts still to make.

    >>> following(21, 0, 0, (1, 2, 4), 3)
    following(pot=21, mine=0, yours=0, to_beat=(1, 2, 4), left=3, kept=())
    """
    cast = roll(dice(3 - len(kept)))
    if left > 1:
        some = choose([some for some in subsets(cast) if some != cast])
        return following(pot, mine, yours, to_beat, left - 1, plus(kept, some))
    hand = plus(kept, cast)
    if hand == to_beat:
        return 1 - leading(pot, yours, mine)
    if RANK[hand] > RANK[to_beat]:
        return 1 - lost(pot, yours, mine, TOKENS[hand])
    return lost(pot, mine, yours, TOKENS[to_beat])


def lost(pot: int, loser: int, winner: int, tokens: int) -> Position:
    """Return the next round, which the loser leads after taking some tokens."""
    if pot:
        return leading(max(pot - tokens, 0), loser + min(tokens, pot), winner)
    return leading(0, loser + min(tokens, winner), max(winner - tokens, 0))


def match(tokens: int = 21) -> Position:
    """Return the whole game with so many tokens; its value is the first leader's chance.

    >>> from symgame import solve
    >>> round(solve(match(tokens=1), exact=False).value, 6)
    0.632534
    """
    return leading(read_whole(tokens, "tokens", 1))
