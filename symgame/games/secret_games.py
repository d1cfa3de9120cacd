"""Games of hidden cards, hidden dice and sealed bids. Each pays player 0 what player 1 loses."""

from typing import Any

from symgame import MAX, MIN, RulesError, choose, die, game, roll, together

_Cards = tuple[int, ...]


def _require_count(count: object, name: str, least: int) -> None:
    if not isinstance(count, int) or count < least:
        raise RulesError(f"{name} must be a whole number from {least} up, not {count!r}.")


@game
def kuhn_poker(cards: int = 3) -> Any:
    """Each antes 1 and gets one card. There is at most one bet, of 1, and the higher card wins.

    >>> from symgame import solve
    >>> solve(kuhn_poker()).value
    -1/18
    """
    _require_count(cards, "cards", 2)
    deck = range(1, cards + 1)
    mine = roll(deck, seen_by=MAX)
    yours = roll([card for card in deck if card != mine], seen_by=MIN)
    showdown = 1 if mine > yours else -1
    if choose(["check", "bet"]) == "bet":
        return 1 if choose(["fold", "call"], by=MIN) == "fold" else 2 * showdown
    if choose(["check", "bet"], by=MIN) == "check":
        return showdown
    return -1 if choose(["fold", "call"]) == "fold" else 2 * showdown


@game
def leduc_poker(ranks: int = 3) -> Any:
    """Two cards of each rank: one for each player, betting, one for both, and betting again.

    Each antes 1. Bets are 2 and then 4, at most two a round. A pair wins, or else the higher card.

    >>> from symgame import solve
    >>> round(float(solve(leduc_poker()).value), 6)
    -0.085606
    """
    _require_count(ranks, "ranks", 2)
    deck = [*range(1, ranks + 1)] * 2
    deck.remove(mine := roll(deck, seen_by=MAX))
    deck.remove(yours := roll(deck, seen_by=MIN))
    stake, won = _betting(1, 2)
    if won is None:
        board = roll(deck)
        stake, won = _betting(stake, 4)
        if won is None:
            hands = (mine == board, mine), (yours == board, yours)
            won = (hands[0] > hands[1]) - (hands[0] < hands[1])
    return won * stake


def _betting(stake: int, size: int) -> tuple[int, int | None]:
    """Play a round. Return the stake that both have met, and the winner's sign if one folds."""
    turn = MAX if choose(["check", "bet"]) == "check" else MIN
    if turn is MAX and choose(["check", "bet"], by=MIN) == "check":
        return stake, None
    move = choose(["fold", "call", "raise"], by=turn)
    if move == "raise":
        stake, turn = stake + size, MIN if turn is MAX else MAX
        move = choose(["fold", "call"], by=turn)
    return (stake + size, None) if move == "call" else (stake, -1 if turn is MAX else 1)


@game
def liars_dice(faces: int = 6) -> Any:
    """Each rolls one die in secret. They bid (count, face) in turn, until one calls the last a lie.

    Bids rise by count and then by face. The top face is wild, and the loser of the call pays 1.

    >>> from symgame import solve
    >>> solve(liars_dice(faces=4)).value
    1/16
    """
    _require_count(faces, "faces", 1)
    return _bidding(roll(die(faces), seen_by=MAX), roll(die(faces), seen_by=MIN), faces=faces)


@game
def _bidding(mine: int, yours: int, bid: tuple[int, int] = (0, 0), *, faces: int = 6) -> Any:
    bids = [(count, face) for count in (1, 2) for face in range(1, faces + 1)]
    move: Any = choose([higher for higher in bids if higher > bid] + ["liar"] * (bid > (0, 0)))
    if move != "liar":
        return -_bidding(yours, mine, move)
    return -1 if sum(face in (bid[1], faces) for face in (mine, yours)) >= bid[0] else 1


@game
def goofspiel(
    cards: int = 5,
    mine: _Cards | None = None,
    yours: _Cards | None = None,
    prizes: _Cards | None = None,
) -> Any:
    """Prizes turn up at random. Both bid a card at once, and the higher takes the prize.

    A tie discards it. The payoff is the difference in points. Unless they are given, both hands
    and the prizes run from 1 to `cards`.

    >>> from symgame import solve
    >>> solve(goofspiel(3)).value, solve(goofspiel(3, mine=(1, 2, 4), yours=(1, 3, 4))).value
    (0, -947/1140)
    """
    if mine is None or yours is None or prizes is None:
        _require_count(cards, "cards", 0)
        suit = tuple(range(1, cards + 1))
        mine, yours, prizes = (suit if given is None else given for given in (mine, yours, prizes))
    if min(len(mine), len(yours)) < len(prizes):
        raise RulesError(
            f"The hands {mine} and {yours} cannot bid for all the prizes {prizes}.",
            "Give each hand a card for each prize.",
        )
    if not prizes:
        return 0
    prize = roll(prizes)
    bid, other = together(mine, yours)
    points = prize * ((bid > other) - (bid < other))
    return points + goofspiel(cards, _less(mine, bid), _less(yours, other), _less(prizes, prize))


def _less(cards: _Cards, card: int) -> _Cards:
    index = cards.index(card)
    return cards[:index] + cards[index + 1 :]
