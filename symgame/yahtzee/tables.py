"""Solitaire Yahtzee: the table of expected points, and the play that it implies."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from symgame import Distribution, RulesError
from symgame.runtime.progress import Progress
from symgame.yahtzee import cache
from symgame.yahtzee.anchors import Anchors
from symgame.yahtzee.boxes import read_box
from symgame.yahtzee.cards import EMPTY, Card, complete, unchecked_card
from symgame.yahtzee.reading import read_dice, read_rerolls, spelling
from symgame.yahtzee.rules import Rules, ordinary_entries, read_rules
from symgame.yahtzee.scores import final_chances
from symgame.yahtzee.turns import TIE, Move, advise


class Solitaire:
    """Best play for one player who wants the highest expected score; made by `solitaire`.

    >>> solitaire("plain")
    <Solitaire: 245.8708 points, 207,104 anchors>
    """

    def __init__(self, anchors: Anchors, values: np.ndarray) -> None:
        self.rules = anchors.rules
        self._anchors, self._values = anchors, values
        self._latest: dict[Card, dict[str, dict[int, float]]] = {}  # one pass finds every part
        ordinary_entries(self.rules.scoring)  # now, so that the first advice is as quick as any

    def __repr__(self) -> str:
        return f"<Solitaire: {self.value():.4f} points, {self._anchors.size:,} anchors>"

    def _future(self, card: Card) -> float:
        anchor = self._anchors.find(card)
        assert anchor is not None, "play from the empty card reaches every card"
        return float(self._values[anchor])

    def value(self, card: Card = EMPTY) -> float:
        """Return the expected future points at the start of a turn, with bonuses not yet paid.

        >>> round(solitaire().value(Card(open=["large_straight", "yahtzee"], upper=57)), 6)
        19.194042
        """
        return self._future(complete(card, self.rules))

    def moves(self, card: Card, dice: Iterable[int] | str, rerolls: int) -> dict[Move, float]:
        """Return `{move: expected future points}` for every legal move, best first.

        A move is a box to fill, or a tuple of dice to keep. Moves within 1e-10 are tied, and
        get the same value.

        >>> solitaire().moves(Card(open=["large_straight", "yahtzee"]), "12246", rerolls=0)
        {'yahtzee': 10.6127..., 'large_straight': 2.3014...}
        """
        card = complete(card, self.rules)
        start = unchecked_card(card.open, card.upper, card.yahtzee_box)

        def worth(following: Card) -> float:
            return following.score + self._future(following)

        return advise(self.rules, start, read_dice(dice), read_rerolls(rerolls), worth, abs_tol=TIE)

    def distribution(
        self, card: Card = EMPTY, *, of: str = "score", progress: bool = True
    ) -> Distribution:
        """Return the distribution of the final score, `card.score` included, in floats.

        The player picks evenly among tied moves. `of` may instead be an open box, for the
        points that it ends with, or "bonus", for the upper bonus still to be paid.

        >>> final = solitaire().distribution(Card(open=["yahtzee"], score=200))
        >>> list(final), round(final[250], 6)
        ([200, 250], 0.046029)
        """
        card = complete(card, self.rules)
        part = spelling(of) if spelling(of) in ("score", "bonus") else _open_box(of, card)
        if (chances := self._latest.get(card)) is None:
            anchors = Anchors(self.rules, card)
            chances = final_chances(anchors, self._values[anchors.among(self._anchors)], progress)
            self._latest = {card: chances}
        return Distribution._of(sorted(chances[part].items()))


def _open_box(name: str, card: Card) -> str:
    box = read_box(name)
    if box not in card.open:
        raise RulesError(
            f"The box {box} is not open on this card.",
            f"Choose from {', '.join(('score', 'bonus', *card.open))}.",
        )
    return box


def solitaire(rules: str | Rules = "official", *, progress: bool = True) -> Solitaire:
    """Return best play for one player, in floats.

    The table is built on first use, and kept in $SYMGAME_CACHE or else the user's cache folder.

    >>> round(solitaire("official").value(), 8)
    254.58772873
    """
    rules = read_rules(rules)
    anchors = Anchors(rules, complete(EMPTY, rules))
    values = cache.read(rules)
    if values is None:
        values = _expected_points(anchors, progress)
        cache.write(rules, values)
    return Solitaire(anchors, values)


def _expected_points(anchors: Anchors, progress: bool) -> np.ndarray:
    from symgame.yahtzee import cores, float_kernels  # which advice from a kept table never needs

    values = np.zeros(anchors.size)
    with Progress("building the table", anchors.size, "anchors", progress) as bar:
        for left in range(1, anchors.turns + 1):
            cores.run(
                float_kernels.expected_points, anchors.groups(left), anchors.graph, values, bar=bar
            )
    return values
