"""The order of work: floats rule moves out, and exact arithmetic values the rest."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol

from symgame.errors import SymbolicError
from symgame.graphs.arrays import Arrays
from symgame.rules.positions import Link
from symgame.solvers.arena import through
from symgame.solvers.exact import ExactValues
from symgame.solvers.floats import FloatValues
from symgame.solvers.proving import prove, within_bounds
from symgame.values.numbers import Number, as_number, to_float, to_mpq, to_sympy


class Values(Protocol):
    """A solved game. Nodes are numbers in `arrays`, and moves are places in a node's menu."""

    arrays: Arrays

    def inward(self, number: Number) -> Any:
        """Return one of the game's numbers in the form that is computed with."""

    def outward(self, element: Any) -> Any:
        """Return a computed number as users get it."""

    def result(self, node: int, link: Link) -> Any:
        """Return `reward + factor * value`, as users get it."""

    def best(self, node: int) -> list[int]:
        """Return the moves that tie for best."""

    def safe(self, node: int) -> list[int]:
        """Return the best moves, less any that could stall for ever at a cost."""

    def as_payoff(self, node: int) -> tuple[Number, float]:
        """Return a node's value as rules would return it, and a bound on its error."""

    def verify(self) -> None:
        """Prove the values and moves, or raise `SymgameError`."""


def solve_arrays(
    arrays: Arrays, progress: bool = True, slack: Mapping[int, float] | None = None
) -> Values:
    """Solve a game, exactly or with bounds as its model says; `slack` is of uncertain ends."""
    if arrays.is_symbolic:
        raise SymbolicError("The game has symbols in it.", "Put numbers in for them.")
    if arrays.model.exact:
        return RationalValues(arrays, progress)
    return RoundedValues(arrays, progress, slack)


class RationalValues(ExactValues):
    """Best play in fractions."""

    inward = staticmethod(to_mpq)
    outward = staticmethod(to_sympy)

    def __init__(self, arrays: Arrays, progress: bool) -> None:
        super().__init__(arrays, to_mpq, progress)
        if arrays.has_choices:
            FloatValues(self, rounded=False)
        self.settle([0])

    def result(self, node: int, link: Link) -> Any:
        return to_sympy(through(*_rational(link), self.value(node)))

    def as_payoff(self, node: int) -> tuple[Number, float]:
        return as_number(to_sympy(self.value(node))), 0.0

    def verify(self) -> None:
        prove(self.arrays, self.claims(), self.progress)


class RoundedValues(FloatValues):
    """Best play in floats, with proved bounds."""

    inward = outward = staticmethod(to_float)

    def __init__(self, arrays: Arrays, progress: bool, slack: Mapping[int, float] | None) -> None:
        super().__init__(ExactValues(arrays, to_mpq, progress), rounded=True, slack=slack)

    def result(self, node: int, link: Link) -> float:
        return to_float(through(*_rational(link), to_mpq(self.value(node))))

    def as_payoff(self, node: int) -> tuple[Number, float]:
        return as_number(to_sympy(to_mpq(self.value(node)))), float(self.errors[node])

    def verify(self) -> None:
        exact = RationalValues(self.arrays, self.exact.progress)
        prove(self.arrays, within_bounds(exact.claims(), self), exact.progress)


def _rational(link: Link) -> tuple[Any, Any]:
    if not all(hasattr(number, "as_integer_ratio") for number in link):
        raise SymbolicError("Only numbers can be used to look up a game that has no symbols.")
    return to_mpq(link[0]), to_mpq(link[1])
