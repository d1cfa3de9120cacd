"""Best play on a closed range of one symbol: a piecewise formula for every node."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, NoReturn, TypeAlias

import sympy
from sympy.polys.polyerrors import NotAlgebraic

from symgame.checking.ranges import (
    Piece,
    RangeClaim,
    RegionClaim,
    Start,
    check_range,
    check_regions,
)
from symgame.errors import RulesError, SymbolicError, SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.formulas.rational_functions import Formula, atoms_of
from symgame.methods.formulas.shown import shown
from symgame.methods.ranges.algebraic import AlgebraicNumber
from symgame.methods.ranges.line import Cut, LineField, StepFunction, add_value
from symgame.methods.ranges.parametric import Pieces, sweep
from symgame.methods.ranges.support import support_intervals
from symgame.methods.result import Element, Result
from symgame.methods.total.proving import suggest_potentials
from symgame.numbers.reading import (
    Number,
    as_number,
    is_infinite,
    is_symbolic,
    require_exact,
    show,
    to_sympy,
)
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.refusals import OVER_WITH_ASSUME
from symgame.rules.specs import WITH_SUMS
from symgame.runtime.memory import sparing_collector

Over: TypeAlias = tuple[sympy.Symbol, sympy.Expr, sympy.Expr]  # a symbol and its range
Numbered: TypeAlias = list[tuple[Start, Any]]  # pieces, whose points are given by number

_EXAMPLE = "Write over=(p, 0, 1), where p = sympy.Symbol('p') is the symbol in the game."


def solve_over(game: SparseGame, over: Over) -> Result:
    """Return best play in a listed game, for every number in a symbol's range."""
    game.require_kinds("solve", WITH_SUMS)
    specs = game.evidence.prior.specs if game.evidence is not None else ()
    if any(is_symbolic(chance) for spec in specs for chance in spec.chances):
        raise SymbolicError(
            f"over does not go with assume: {OVER_WITH_ASSUME.reason}.", OVER_WITH_ASSUME.advice
        )
    values = PiecewiseValues(game, over)
    with sparing_collector():
        return values.result(sweep(values.supports, values.field, game.options))


def read_over(over: Any) -> Over:
    """Return a symbol and the two ends of its range as sympy objects, or refuse them."""
    if not isinstance(over, tuple | list | sympy.Tuple) or len(over) != 3:
        raise SymbolicError(f"over takes a symbol and two ends, not {show(over)}.", _EXAMPLE)
    symbol, *given = over
    if not isinstance(symbol, sympy.Symbol):
        raise SymbolicError(f"over starts with a sympy Symbol, not {show(symbol)}.", _EXAMPLE)
    low, high = map(_read_end, given)
    if AlgebraicNumber.of(high) < AlgebraicNumber.of(low):
        raise SymbolicError(
            f"The range from {low} to {high} is empty.", "Give the lower end first."
        )
    return symbol, low, high


def _read_end(given: Any) -> Any:
    number = as_number(given)
    try:
        if number is not None and not is_infinite(number):
            end = to_sympy(require_exact(number))
            if end.is_number and AlgebraicNumber.of(end):
                return end
    except (NotAlgebraic, NotImplementedError):
        pass
    raise SymbolicError(
        f"A range cannot end at {show(given)}.",
        "Give a finite number: a fraction, or a root such as sqrt(2)/2.",
    )


def ask_regions(what: str) -> NoReturn:
    """Refuse something that has no one answer on a whole range."""
    raise SymbolicError(
        f"This solution is over a range, along which {what} may change.",
        "Each of its regions has a strategy and best moves of its own, as in "
        "solution.regions[0].strategy; evaluate(game, that strategy) analyses it further.",
    )


class PiecewiseValues:
    """A step function for every node, which a parametric sweep finds or a file gives.

    It is the arithmetic and the certificate of its `result`.
    """

    name = "pieces"
    pieces: Pieces

    def __init__(self, game: SparseGame, over: Any) -> None:
        self.game = game
        self.over = symbol, low, high = read_over(over)
        self.start, self.end = (
            Cut(AlgebraicNumber.of(low), False),
            Cut(AlgebraicNumber.of(high), True),
        )
        self.field = LineField(symbol, self.start)
        self.supports = support_intervals(game, self.field, self.start.point, self.end.point)

    def result(self, pieces: Pieces) -> Result:
        """Take these pieces, and return the result. Only a region has best moves and a policy."""
        self.pieces = pieces

        def no_moves(node: int) -> NoReturn:
            ask_regions("the best move")

        return Result(self.game, self, pieces.values.__getitem__, no_moves, no_moves, self)

    def read(self, number: Number) -> Element:
        ask_regions("best play")

    express = read

    def lookup(self, result: Result, node: int, affine: AffineMap) -> Any:
        """Return `reward + factor * value` as a `Piecewise`, undefined outside the range."""
        track = result.value(node) if affine == IDENTITY else self._mapped(node, affine)
        branches = [
            (self.express_on(value, start, end), self._condition(start, end))
            for start, end, value in track.pieces(self.start, self.end)
        ]
        return sympy.Piecewise(*branches, evaluate=False)

    def express_on(self, value: Any, start: Cut, end: Cut) -> Any:
        """Return the value on a range as users get it, or raise the reason why there is none."""
        if isinstance(value, SymgameError):
            raise copy.copy(value)
        if isinstance(value, Formula) and start.point == end.point:
            value = self.field.at(value, start.point)
        return self.field.express(value)

    def _condition(self, start: Cut, end: Cut) -> Any:
        symbol, low, high = self.field.symbol, start.point.number, end.point.number
        if start.point == end.point:
            return sympy.Eq(symbol, low, evaluate=False)
        return sympy.And(
            sympy.Rel(symbol, low, ">" if start.above else ">=", evaluate=False),
            sympy.Rel(symbol, high, "<=" if end.above else "<", evaluate=False),
        )

    def _mapped(self, node: int, affine: AffineMap) -> StepFunction[Any]:
        field = self.field
        if any(atoms_of(number) - {field.symbol} for number in filter(is_symbolic, affine)):
            raise SymbolicError(
                f"A look-up over {field.symbol} takes only quotients of polynomials in it.",
                "Look up the position alone, and compute with the result.",
            )
        reward, factor = map(field.read, affine)
        track: StepFunction[Any] = StepFunction()
        for cut, limit, value in self.pieces.values[node].pieces(self.start, self.end):
            while cut < limit:
                poles = reward.bottom * factor.bottom
                if not cut.above and cut.point.is_root_of(poles):
                    raise RulesError(f"The look-up divides by 0 for {field.symbol} = {cut.point}.")
                sign = cut.sign(factor)
                if not sign or isinstance(value, Formula):
                    add_value(track, cut, reward + factor * value if sign else reward)
                else:
                    add_value(track, cut, sign * value if type(value) is float else value)
                onward = cut.next_root(poles * factor.top if factor.top else poles, limit)
                cut = onward if cut.above else Cut(cut.point, True)
        return track

    def check(self, result: Result) -> None:
        claim = self._claim()
        size = sum(len(x[0]) for pieces in claim.values for _, x in pieces if isinstance(x, tuple))
        claim = claim._replace(shown=shown(self.game, result.lookup, size))
        with sparing_collector():
            check_range(self.game, claim, suggest_potentials)

    def verify_regions(self, regions: Sequence[RegionClaim]) -> None:
        """Prove regions from the values and moves that `verify` has proved."""
        with sparing_collector():
            check_regions(self.game, self._claim(), regions, suggest_potentials)

    def _claim(self) -> RangeClaim:
        points, values, moves = self.numbered()
        quotients = [[(start, _coefficients(x)) for start, x in pieces] for pieces in values]
        return RangeClaim(self.over, points, quotients, moves, ())

    def numbered(self) -> tuple[list[tuple[list[int], int]], list[Numbered], list[Numbered]]:
        """Return the `record` of each point that begins a piece; and by node, values and moves."""
        points: dict[AlgebraicNumber, int] = {}
        values: list[Numbered] = []
        moves: list[Numbered] = []
        for node in range(len(self.game)):
            for found, tracks in zip((values, moves), self.pieces, strict=True):
                starts = [(points.setdefault(x, len(points)), up) for x, up in tracks[node].starts]
                found.append(list(zip(starts, tracks[node].items, strict=True)))
        return [point.record() for point in points], values, moves


def _coefficients(value: Formula | float | SymgameError) -> Piece:
    if isinstance(value, Formula):
        return value.top.coeffs(), value.bottom.coeffs()
    return None if isinstance(value, SymgameError) else value
