"""Where a game's numbers stand, so that a complaint about one can name its position."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from symgame.errors import SymbolicError
from symgame.exploring.sparse_game import SparseGame
from symgame.numbers.reading import Number, is_symbolic, show
from symgame.rules.positions import AffineMap
from symgame.rules.specs import NodeSpec


class Use(NamedTuple):
    """A formula or an irrational constant, and a node that uses it."""

    number: Number
    role: str  # "probability", "payoff", "endless value", "reward" or "factor"
    node: int

    def describe(self, game: SparseGame) -> str:
        """Return it as the subject of a sentence."""
        return f"The {self.role} {show(self.number)} at {game.describe(self.node)}"


def uses_at(node: int, spec: NodeSpec | None, affines: Iterable[AffineMap]) -> Iterator[Use]:
    """Yield the numbers that are not rational in a node's spec and in some of its affine maps."""
    roles = [pair for affine in affines for pair in zip(affine, ("reward", "factor"), strict=True)]
    if spec is not None:
        roles += [(chance, "probability") for chance in spec.chances]
        roles += [(spec.payoff, "payoff"), (spec.endless, "endless value")]
    return (Use(number, role, node) for number, role in roles if is_symbolic(number))


def symbolic_uses(game: SparseGame) -> Iterator[Use]:
    """Yield every number of a game that is not rational, with the first node that has it."""
    indices, nodes = np.unique(game.spec, return_index=True)
    for index, node in zip(indices.tolist(), nodes.tolist(), strict=True):
        yield from uses_at(node, game.specs[index], ())
    indices, edges = np.unique(game.affine, return_index=True)
    nodes = np.searchsorted(game.indptr, edges, side="right") - 1
    for index, node in zip(indices.tolist(), nodes.tolist(), strict=True):
        yield from uses_at(node, None, [game.affines[index]])


def refuse_in_floats(game: SparseGame) -> SymbolicError:
    """Return the error for a game with formulas that is to be solved with `exact=False`."""
    use = next(symbolic_uses(game))
    error = SymbolicError(
        f"{use.describe(game)} is not a rational number, so exact=False cannot use it.",
        "Leave exact=False out to get a formula, or put a fraction in its place.",
    )
    return game.blame(error, use.node)
