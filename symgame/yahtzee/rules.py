"""The rules as data: which boxes a roll may go in, and what it earns there."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

from symgame import RulesError
from symgame.numbers.counts import read_whole
from symgame.yahtzee.boxes import BOXES, FIVE_ALIKE, PAIRS, UPPER, points, read_boxes
from symgame.yahtzee.reading import DICE, FACES, Dice, spelling, unknown

SCORINGS = ("yahtzee", "yatzy")
JOKERS = ("forced", "free", "forced_after_50", "none")
# Scores stay far inside the range where floats tell tied moves from others.
_LARGEST_BONUS = 10_000


class Entry(NamedTuple):
    """What is written on the card for a roll: `points` in `box`, and any `extra` Yahtzee bonus."""

    box: str
    points: int
    extra: int = 0


@dataclass(frozen=True, init=False)
class Rules:
    """A variant of Yahtzee. The defaults are the official rules.

    `bonus` is paid when the upper boxes reach `threshold`. `yahtzee_bonus` is paid for each
    further five of a kind while the Yahtzee box holds 50. `scoring` is "yahtzee" or "yatzy",
    and `boxes` defaults to the card that goes with it.

    Once the Yahtzee box and a face's upper box are both filled, five of that face are a joker,
    which fits the full house and the straights. `joker` says where a further five of a kind goes:

    - "forced": its own upper box if open, else an open lower box, else any upper box;
    - "free": any open box;
    - "forced_after_50": its own upper box if that is open and the Yahtzee box holds 50, else any;
    - "none" or `None`: any open box, and it is never a joker.

    >>> Rules(joker="free") == Rules.named("free_joker")
    True
    >>> Rules(boxes=["Aces", "3 of a kind"], threshold=3).boxes
    ('ones', 'three_kind')
    """

    bonus: int
    threshold: int
    joker: str
    yahtzee_bonus: int
    scoring: str
    boxes: tuple[str, ...]

    def __init__(
        self,
        *,
        bonus: int = 35,
        threshold: int = 63,
        joker: str | None = "forced",
        yahtzee_bonus: int = 100,
        scoring: str = "yahtzee",
        boxes: Iterable[str] | None = None,
    ) -> None:
        scoring = _read_name(scoring, "a way of scoring", SCORINGS)
        if boxes is None:
            boxes = [box for box in BOXES if scoring == "yatzy" or box not in PAIRS]
        vars(self).update(
            bonus=read_whole(bonus, "The bonus", 0, _LARGEST_BONUS),
            threshold=read_whole(threshold, "The threshold", 1),
            joker=_read_name(joker or None, "a joker rule", JOKERS),
            yahtzee_bonus=read_whole(yahtzee_bonus, "The Yahtzee bonus", 0, _LARGEST_BONUS),
            scoring=scoring,
            boxes=read_boxes(boxes),
        )
        if not self.boxes:
            raise RulesError("These rules have no boxes.", "Name at least one in `boxes`.")

    @classmethod
    def named(cls, name: str, **changes: Any) -> Rules:
        """Return "official", "free_joker", "plain" or "yatzy", with any house rules.

        >>> Rules.named("yatzy", threshold=70).bonus
        50
        """
        return cls(**VARIANTS[_read_name(name, "a known variant", VARIANTS)] | changes)


VARIANTS: dict[str, dict[str, Any]] = {
    "official": {},
    "free_joker": {"joker": "free"},
    "plain": {"joker": "none", "yahtzee_bonus": 0},
    "yatzy": {"joker": "none", "yahtzee_bonus": 0, "scoring": "yatzy", "bonus": 50},
}


def _read_name(text: object, role: str, names: Iterable[str]) -> str:
    for name in names:
        if spelling(name) == spelling(text):
            return name
    raise unknown(text, role, names)


def read_rules(rules: str | Rules) -> Rules:
    """Return the rules that a name stands for."""
    return rules if isinstance(rules, Rules) else Rules.named(rules)


def fifty_matters(rules: Rules) -> bool:
    """Tell whether later play depends on what the Yahtzee box holds."""
    return "yahtzee" in rules.boxes and (
        rules.yahtzee_bonus > 0 or rules.joker == "forced_after_50"
    )


def entries(
    rules: Rules, open: tuple[str, ...], yahtzee_box: int | None, dice: Dice
) -> list[Entry]:
    """Return every legal way to write ascending dice on a card, in the order of its boxes.

    >>> entries(Rules(), ("ones", "full_house"), 50, (4, 4, 4, 4, 4))
    [Entry(box='full_house', points=25, extra=100)]
    """
    if dice[0] != dice[-1] or yahtzee_box is None:
        ordinary = ordinary_entries(rules.scoring)[dice]
        return [ordinary[box] for box in open]
    own, fifty = UPPER[dice[0] - 1], yahtzee_box == FIVE_ALIKE
    legal = open
    if own in open:
        if rules.joker == "forced" or (rules.joker == "forced_after_50" and fifty):
            legal = (own,)
    elif rules.joker == "forced":
        legal = tuple(box for box in open if box not in UPPER) or open
    scores = points(dice, rules.scoring, rules.joker != "none" and own not in open)
    return [Entry(box, scores[box], rules.yahtzee_bonus if fifty else 0) for box in legal]


@cache
def ordinary_entries(scoring: str) -> dict[Dice, dict[str, Entry]]:
    """Return what every roll writes in every box when it is not a further five of a kind."""
    return {
        dice: {box: Entry(box, score) for box, score in points(dice, scoring).items()}
        for dice in combinations_with_replacement(FACES, DICE)
    }
