"""Where a game's numbers stand, so that a complaint about one can name its position."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from symgame.graphs.arrays import Arrays
from symgame.values.numbers import Number, is_symbolic, show


class Use(NamedTuple):
    """A formula or an irrational constant, and the first node that uses it in this way."""

    number: Number
    role: str  # "probability", "payoff", "endless value", "reward" or "factor"
    node: int

    def describe(self, arrays: Arrays) -> str:
        """Return it as the subject of a sentence."""
        return f"The {self.role} {show(self.number)} at {arrays.describe(self.node)}"


def symbolic_uses(arrays: Arrays) -> Iterator[Use]:
    """Yield every number of a game that is not rational."""
    places, nodes = np.unique(arrays.menu, return_index=True)
    for place, node in zip(places.tolist(), nodes.tolist(), strict=True):
        menu = arrays.menus[place]
        roles = [(chance, "probability") for chance in menu.chances]
        roles += [(menu.payoff, "payoff"), (menu.endless, "endless value")]
        yield from (Use(number, role, node) for number, role in roles if is_symbolic(number))
    places, edges = np.unique(arrays.link, return_index=True)
    nodes = np.searchsorted(arrays.first, edges, side="right") - 1
    for place, node in zip(places.tolist(), nodes.tolist(), strict=True):
        pairs = zip(arrays.links[place], ("reward", "factor"), strict=True)
        yield from (Use(number, role, node) for number, role in pairs if is_symbolic(number))
