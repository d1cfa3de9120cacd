"""Where a game's numbers stand, so that a complaint about one can name its position."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from symgame.graphs.arrays import Arrays
from symgame.rules.menus import Menu
from symgame.rules.positions import Link
from symgame.values.numbers import Number, is_symbolic, show


class Use(NamedTuple):
    """A formula or an irrational constant, and a node that uses it."""

    number: Number
    role: str  # "probability", "payoff", "endless value", "reward" or "factor"
    node: int

    def describe(self, arrays: Arrays) -> str:
        """Return it as the subject of a sentence."""
        return f"The {self.role} {show(self.number)} at {arrays.describe(self.node)}"


def uses_at(node: int, menu: Menu | None, links: Iterable[Link]) -> Iterator[Use]:
    """Yield the numbers that are not rational in a node's menu and in some of its links."""
    roles = [pair for link in links for pair in zip(link, ("reward", "factor"), strict=True)]
    if menu is not None:
        roles += [(chance, "probability") for chance in menu.chances]
        roles += [(menu.payoff, "payoff"), (menu.endless, "endless value")]
    return (Use(number, role, node) for number, role in roles if is_symbolic(number))


def symbolic_uses(arrays: Arrays) -> Iterator[Use]:
    """Yield every number of a game that is not rational, with the first node that has it."""
    places, nodes = np.unique(arrays.menu, return_index=True)
    for place, node in zip(places.tolist(), nodes.tolist(), strict=True):
        yield from uses_at(node, arrays.menus[place], ())
    places, edges = np.unique(arrays.link, return_index=True)
    nodes = np.searchsorted(arrays.first, edges, side="right") - 1
    for place, node in zip(places.tolist(), nodes.tolist(), strict=True):
        yield from uses_at(node, None, [arrays.links[place]])
