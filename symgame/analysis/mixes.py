"""A mixed move as a cell of a table or a card."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from symgame.tables.table import cell_text, is_constant

_SHORT = 9  # characters of a chance that is shown in full


class MixedMove(tuple[Any, ...]):
    """The moves that are played; `chances` maps each to its chance.

    >>> print(MixedMove({"fold": 0.75, "call": 0.25}), MixedMove({"bet": 1}), sep="; ")
    fold 0.75, call 0.25; bet
    """

    chances: dict[Any, Any]

    def __new__(cls, chances: Mapping[Any, Any]) -> Self:
        made = super().__new__(cls, chances)
        made.chances = dict(chances)
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.chances,)

    def __eq__(self, other: object) -> bool:
        return (
            self.chances == other.chances if isinstance(other, MixedMove) else tuple(self) == other
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __str__(self) -> str:
        if len(self) == 1:
            return cell_text(tuple(self))
        are_words = all(isinstance(move, str) and not move[-1:].isdigit() for move in self)
        between = " " if are_words else ": "
        return ", ".join(f"{cell_text((m,))}{between}{_text(p)}" for m, p in self.chances.items())


def _text(chance: Any) -> str:
    text = cell_text(chance)
    return f"{float(chance):.4g}" if len(text) > _SHORT and is_constant(chance) else text
