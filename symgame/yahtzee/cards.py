"""Score cards: what is open, and what the filled boxes mean for the rest of the game."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from symgame import RulesError
from symgame.numbers.counts import read_whole
from symgame.yahtzee.boxes import (
    BOXES,
    FIVE_ALIKE,
    UPPER,
    least_subtotal,
    read_box,
    read_boxes,
    subtotals,
    upper_part,
)
from symgame.yahtzee.reading import read_dice
from symgame.yahtzee.rules import Entry, Rules, entries, read_rules

# Players stop counting at the usual threshold, so this subtotal also stands for any above it.
_ENOUGH = Rules().threshold


@dataclass(frozen=True, init=False)
class Card:
    """A score card at the start of a turn; empty by default.

    `open` lists the boxes still to fill; `None` is all that the rules have. `upper` is the sum of
    the upper boxes, without their bonus. `yahtzee_box` is 50 or 0 once that box is filled, and
    counts as 0 if it is left out. `score` is the total so far, with the bonuses already earned;
    it is not checked against `upper`.

    >>> Card(open=["Yahtzee", "large straight"], upper=57)
    Card(open=('large_straight', 'yahtzee'), upper=57, yahtzee_box=None, score=0)
    """

    # `None` only until the card meets its rules, in `complete`.
    open: Any
    upper: int
    yahtzee_box: int | None
    score: int

    def __init__(
        self,
        open: Iterable[str] | None = None,
        upper: int = 0,
        yahtzee_box: int | None = None,
        score: int = 0,
    ) -> None:
        vars(self).update(
            open=None if open is None else read_boxes(open),
            upper=read_whole(upper, "The upper subtotal"),
            yahtzee_box=_read_yahtzee_box(yahtzee_box),
            score=read_whole(score, "The score"),
        )
        boxes = BOXES if self.open is None else self.open
        _check_upper(self.upper, tuple(box for box in UPPER if box not in boxes), _ENOUGH)
        if "yahtzee" in boxes and self.yahtzee_box is not None:
            raise RulesError(
                f"The Yahtzee box is open, so it cannot hold {self.yahtzee_box}.",
                "List the open boxes without yahtzee, or do not say what it holds.",
            )

    def fill(self, box: str, dice: Iterable[int] | str, rules: str | Rules = "official") -> Card:
        """Return the card after writing `dice` in `box`, with any bonuses added to its score.

        >>> Card(open=["sixes", "chance"], upper=45, score=200).fill("sixes", "66612")
        Card(open=('chance',), upper=63, yahtzee_box=0, score=253)
        """
        rules, name, roll = read_rules(rules), read_box(box), read_dice(dice)
        card = unfinished(complete(self, rules))
        legal = {e.box: e for e in entries(rules, card.open, card.yahtzee_box, roll)}
        if name not in legal:
            why = "the joker rule forbids it" if name in card.open else "it is not open"
            raise RulesError(
                f"{roll} cannot go in {name}: {why}.", f"Choose from {', '.join(legal)}."
            )
        return after(card, legal[name], rules)


def _read_yahtzee_box(held: object) -> int | None:
    if held is None:
        return None
    number = read_whole(held, "What the Yahtzee box holds")
    if number not in (0, FIVE_ALIKE):
        raise RulesError(
            f"The Yahtzee box holds 0 or {FIVE_ALIKE}, not {held}.",
            "Bonuses for further Yahtzees belong in the score.",
        )
    return number


def _check_upper(upper: int, filled: tuple[str, ...], threshold: int) -> int:
    """Return the subtotal that `upper` stands for, and refuse one that `filled` cannot hold."""
    least = least_subtotal(filled, upper)
    if least is not None and (least == upper or upper == _ENOUGH >= threshold):
        return least
    problem = f"The upper subtotal cannot be {upper}"
    if not filled:
        raise RulesError(f"{problem}: no upper box is filled.", "List only the boxes still open.")
    below = max(total for total in subtotals(filled) if total < upper)
    raise RulesError(
        f"{problem} when the filled upper boxes are {', '.join(filled)}.",
        f"They hold at most {below}; leave the bonus out of the subtotal."
        if least is None
        else f"The nearest that they can hold are {below} and {least}.",
    )


def unchecked_card(
    open: tuple[str, ...], upper: int, yahtzee_box: int | None, score: int = 0
) -> Card:
    """Return a card that play has produced, and that needs no checking."""
    card = Card.__new__(Card)
    vars(card).update(open=open, upper=upper, yahtzee_box=yahtzee_box, score=score)
    return card


def complete(card: Card, rules: Rules) -> Card:
    """Return a card with all that it leaves to the rules filled in, if it fits them."""
    if not isinstance(card, Card):
        raise RulesError(
            f"{card!r} is not a score card.", 'Give one like Card(open=["chance"], upper=63).'
        )
    open = rules.boxes if card.open is None else card.open
    held = card.yahtzee_box
    for box in open if held is None else (*open, "yahtzee"):
        if box not in rules.boxes:
            raise RulesError(
                f"These rules have no {box} box.", f"Their boxes are {', '.join(rules.boxes)}."
            )
    if held is None and "yahtzee" in rules.boxes and "yahtzee" not in open:
        held = 0
    upper = _check_upper(card.upper, filled_upper(open, rules), rules.threshold)
    return unchecked_card(open, upper, held, card.score)


def unfinished(card: Card) -> Card:
    """Return a card that has a move to make."""
    if not card.open:
        raise RulesError("The card is full, so there is no move to make.")
    return card


def filled_upper(open: tuple[str, ...], rules: Rules) -> tuple[str, ...]:
    """Return the upper boxes that are filled when these are open."""
    return tuple([box for box in upper_part(rules.boxes) if box not in open])


def after(card: Card, entry: Entry, rules: Rules) -> Card:
    """Return a complete card with one more entry. The upper bonus is paid as it is reached."""
    upper = card.upper + entry.points if entry.box in UPPER else card.upper
    bonus = rules.bonus if card.upper < rules.threshold <= upper else 0
    return unchecked_card(
        tuple([box for box in card.open if box != entry.box]),
        upper,
        entry.points if entry.box == "yahtzee" else card.yahtzee_box,
        card.score + entry.points + entry.extra + bonus,
    )


EMPTY = Card()
