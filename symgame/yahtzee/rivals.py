"""Playing to win: against a target, an unseen rival's scores, or a second player."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from symgame import Distribution, RulesError, TooLargeError
from symgame.numbers.reading import as_number, is_infinite, is_symbolic, show
from symgame.yahtzee.anchors import Anchors
from symgame.yahtzee.cards import EMPTY, Card, complete, unchecked_card
from symgame.yahtzee.races import Goal, Race
from symgame.yahtzee.reading import Dice, read_dice, read_rerolls
from symgame.yahtzee.rules import Rules, read_rules
from symgame.yahtzee.turns import Move, advise

# Each anchor costs 8 bytes, and under a microsecond.
CHASE_LIMIT = 400_000_000
DUEL_LIMIT = 200_000_000
# Chances can be tiny, so ties among them are relative.
_TIE = 1e-13
# No game makes up a larger gap, which might not fit in an array.
_DECISIVE_GAP = 10**9
_FULL = unchecked_card((), 0, None)


class Chase:
    """The play most likely to reach a target or to beat an unseen rival; made by `chase`.

    >>> chase(50, card=Card(open=["yahtzee"]))
    <Chase: a chance of 0.046029>
    """

    def __init__(
        self, rival: float | Mapping[Any, Any], rules: Rules, card: Card, progress: bool
    ) -> None:
        self.rules, self.card = rules, complete(card, rules)
        self._rival, self._progress = _read_rival(rival), progress
        self._first = self._latest = self._solve(self.card)

    def __repr__(self) -> str:
        return f"<Chase: a chance of {self.value():.6f}>"

    def _solve(self, card: Card) -> Race:
        anchors = Anchors(self.rules, card)
        goal = _goal(self._rival, card.score, int(anchors.spans.future[anchors.start]))
        race = Race(anchors, Anchors(self.rules, _FULL), goal)
        if (size := race.undecided()) > CHASE_LIMIT:
            raise TooLargeError(
                f"This chase has {size:,} anchors, each a card with a score;"
                f" the limit is {CHASE_LIMIT:,}.",
                "Start from a card with fewer open boxes, or lower the bonuses.",
            )
        race.solve(self._progress)
        return race

    def _race(self, card: Card) -> Race:
        if self._first.moves_next(0, card, _FULL):
            return self._first
        if not self._latest.moves_next(0, card, _FULL):
            self._latest = self._solve(card)
        return self._latest

    def value(self, card: Card | None = None) -> float:
        """Return the best chance at the start of a turn, by default from the first card.

        A card that does not follow from the first one is solved on demand.

        >>> chase(230, card=Card(open=["chance"], score=200)).value(Card(open=[], score=230))
        1.0
        """
        card = self.card if card is None else complete(card, self.rules)
        return self._race(card).chance(card, _FULL)

    def moves(self, *position: Any, **named: Any) -> dict[Move, float]:
        """Return `{move: chance}`, best first: `moves(card, dice, rerolls)`.

        `moves(dice, rerolls)` is for the first card.

        >>> chase(29, card=Card(open=["chance"])).moves("56666", rerolls=0)
        {'chance': 1.0}
        """
        (card,), dice, rerolls = _read_position({"card": self.card}, position, named, self.rules)
        worth = partial(self._race(card).chance, theirs=_FULL)
        return advise(self.rules, card, dice, rerolls, worth, rel_tol=_TIE)


class Duel:
    """Best play for two players who see each other's cards; made by `duel`.

    >>> duel(Card(open=["yahtzee"]), Card(open=["yahtzee"]))
    <Duel: a chance of 0.500000 for the player on turn>
    """

    def __init__(self, card: Card, other: Card, rules: Rules, progress: bool) -> None:
        self.rules, self.card, self.other = rules, complete(card, rules), complete(other, rules)
        self._progress = progress
        self._first = self._latest = self._solve(self.card, self.other)

    def __repr__(self) -> str:
        return f"<Duel: a chance of {self.value():.6f} for the player on turn>"

    def _solve(self, card: Card, other: Card) -> Race:
        if other.open and len(card.open) - len(other.open) not in (0, 1):
            raise RulesError(
                f"The player on turn cannot have {len(card.open)} open boxes"
                f" while the other has {len(other.open)}.",
                "Players alternate, so the one on turn has as many, or one more."
                " Give that player's card first.",
            )
        mine, theirs = Anchors(self.rules, card), Anchors(self.rules, other)
        gap = max(-_DECISIVE_GAP, min(other.score - card.score, _DECISIVE_GAP))
        race = Race(mine, theirs, Goal(gap, np.array([0.5], float)))
        if (size := race.reachable()) > DUEL_LIMIT:
            raise TooLargeError(
                f"This duel has {size:,} anchors, each two cards with a lead;"
                f" the limit is {DUEL_LIMIT:,}.",
                "Use chase(solitaire(rules).distribution(other), rules, card) to beat the other"
                " player's likely scores, until fewer boxes are open.",
            )
        race.solve(self._progress)
        return race

    def _worth(self, card: Card, other: Card) -> Callable[[Card], float]:
        """Return the chance of the player on turn, by what becomes of that player's `card`."""
        for race in (self._first, self._latest):
            if race.moves_next(0, card, other):
                return partial(race.chance, theirs=other)
            if race.moves_next(1, other, card):
                return partial(_their_chance, race, other)
        self._latest = self._solve(card, other)
        return partial(self._latest.chance, theirs=other)

    def value(self, card: Card | None = None, other: Card | None = None) -> float:
        """Return the chance of the player on turn, who holds `card`. A tie counts half.

        The cards default to the first ones. Others that do not follow are solved on demand.

        >>> last = Card(open=["yahtzee"])
        >>> round(duel(last, last).value(last, Card(open=[], yahtzee_box=50, score=50)), 6)
        0.023014
        """
        card = self.card if card is None else complete(card, self.rules)
        other = self.other if other is None else complete(other, self.rules)
        return self._worth(card, other)(card)

    def moves(self, *position: Any, **named: Any) -> dict[Move, float]:
        """Return `{move: chance}` for the player on turn: `moves(card, other, dice, rerolls)`.

        The best move comes first. Cards that are left out are the first ones.

        >>> last = Card(open=["yahtzee"])
        >>> duel(last, last).moves("33333", rerolls=0)
        {'yahtzee': 0.9769...}
        """
        first = {"card": self.card, "other": self.other}
        (card, other), dice, rerolls = _read_position(first, position, named, self.rules)
        return advise(self.rules, card, dice, rerolls, self._worth(card, other), rel_tol=_TIE)


def chase(
    rival: float | Mapping[Any, Any],
    rules: str | Rules = "official",
    card: Card = EMPTY,
    *,
    progress: bool = True,
) -> Chase:
    """Return the play most likely to reach a final score, or to beat a `Distribution` of scores.

    The rival's dice are unseen, and a tie counts half. `card.score` counts towards the result.

    >>> card = Card(open=["large_straight", "chance"], score=200)
    >>> round(chase(260, "official", card).value(), 4)
    0.3348
    """
    return Chase(rival, read_rules(rules), card, progress)


def duel(
    card: Card, other: Card, rules: str | Rules = "official", *, progress: bool = True
) -> Duel:
    """Return best play in a two-player endgame. The player on turn holds `card`.

    A tie counts half. More than 200,000,000 anchors raise `TooLargeError`.

    >>> card = Card(open=["large_straight", "yahtzee"], upper=57)
    >>> round(duel(card, card).value(), 10)
    0.4992623343
    """
    return Duel(card, other, read_rules(rules), progress)


def _their_chance(race: Race, mine: Card, theirs: Card) -> float:
    return 1 - race.chance(mine, theirs)


def _read_position(
    first: dict[str, Card], position: tuple[Any, ...], named: dict[str, Any], rules: Rules
) -> tuple[list[Card], Dice, int]:
    """Return the cards, dice and rerolls of a call that may leave out its leading cards."""
    cards = 0
    while cards < min(len(position), len(first)) and isinstance(position[cards], Card):
        cards += 1
    names = [*list(first)[:cards], "dice", "rerolls"]
    given = dict(zip(names, position, strict=False))
    complete_call = {*first, *given, *named} == {*first, "dice", "rerolls"}
    if len(position) > len(names) or given.keys() & named.keys() or not complete_call:
        raise RulesError(
            f"moves takes ({', '.join(first)}, dice, rerolls), or just (dice, rerolls).",
            'For example, moves("23444", rerolls=2).',
        )
    given = first | given | named
    dice, rerolls = read_dice(given["dice"]), read_rerolls(given["rerolls"])
    return [complete(given[name], rules) for name in first], dice, rerolls


def _read_rival(rival: object) -> list[tuple[int, float]]:
    """Return the steps by which the chance of winning rises: `(least final score, rise)`."""

    def read(value: object, role: str) -> Any:
        number = as_number(value)
        if number is None or isinstance(value, bool) or is_symbolic(number) or is_infinite(number):
            raise RulesError(
                f"{show(value)} cannot be {role}.",
                "Chase a score, such as 250, or a Distribution of scores.",
            )
        return number

    if not isinstance(rival, Mapping):
        return [(math.ceil(read(rival, "a target")), 1.0)]
    scores = rival if isinstance(rival, Distribution) else Distribution(rival)
    if scores.tail != 0:
        raise RulesError(
            f"The rival's scores are cut off: a chance of {show(scores.tail)} is not listed.",
            "Make the distribution without up_to or down_to.",
        )
    steps = []
    for outcome, chance in scores.items():
        score, half = read(outcome, "a rival's score"), float(read(chance, "a score's chance")) / 2
        steps += [(math.ceil(score), half), (math.floor(score) + 1, half)]
    return steps


def _goal(steps: list[tuple[int, float]], score: int, future: int) -> Goal:
    """Return the chance of winning with each number of further points, up to `future`."""
    rises = np.zeros(future + 2)
    for least, rise in steps:
        rises[max(0, min(least - score, future + 1))] += rise
    chances = np.cumsum(rises, dtype=float)
    chances /= chances[-1]
    first = int(np.argmax(chances > 0))
    return Goal(first, chances[first : np.argmax(chances == 1)])
