"""What every solver returns, and what a saved solution is read into."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, Protocol, TypeAlias

from symgame.exploring.sparse_game import SparseGame
from symgame.numbers.reading import Number
from symgame.rules.positions import IDENTITY, AffineMap

# A number in the form that an `Arithmetic` computes with: a gmpy2 fraction, a float, a quotient
# of polynomials or a step function of those. An infinity is always a float.
Element: TypeAlias = Any
# The chance of each move that is played at a choice, by the move's index in the node's spec.
Policy: TypeAlias = Mapping[int, Fraction]


class Arithmetic(Protocol):
    """The kind of number that a game is solved in."""

    name: str  # "exact", "float", "formula" or "pieces", as in a saved file

    def read(self, number: Number) -> Element:
        """Return one of the game's numbers as an element."""

    def express(self, element: Element) -> Any:
        """Return an element as users get it: a sympy expression or a float."""

    def lookup(self, result: Result, node: int, affine: AffineMap) -> Any:
        """Return `reward + factor * value` for a node, as users get it."""


class Certificate(Protocol):
    """What a checker needs, beyond the values and moves, to prove a result."""

    def check(self, result: Result) -> None:
        """Have a checker prove the result, or raise `SymgameError`."""


@dataclass(frozen=True)
class Result:
    """A solved game. Its columns are functions of a node, since exact values are found on demand.

    `best` gives the indices of all the moves that tie for best. `policy` attains the value, so it
    leaves out a best move that could put off the end for ever. In floats, moves tie unless the
    bounds tell them apart. `enclosure` is for float results:
    it gives two fractions, and the true value is no further from the first than the second.
    """

    game: SparseGame
    arithmetic: Arithmetic
    value: Callable[[int], Element]
    best: Callable[[int], Sequence[int]]
    policy: Callable[[int], Policy]
    certificate: Certificate
    enclosure: Callable[[int], tuple[Any, Any]] | None = None
    error: Callable[[int], float] = lambda node: 0.0  # how far `value` may be from the truth

    def lookup(self, node: int, affine: AffineMap = IDENTITY) -> Any:
        """Return `reward + factor * value` for a node, as users get it."""
        return self.arithmetic.lookup(self, node, affine)


def uniform_over(moves: Callable[[int], Sequence[int]]) -> Callable[[int], Policy]:
    """Return the policy that plays each of a node's `moves` with the same chance."""

    def policy(node: int) -> Policy:
        played = moves(node)
        return dict.fromkeys(played, _share(len(played) or 1))

    return policy


@cache
def _share(count: int) -> Fraction:
    return Fraction(1, count)
