"""The proof of a solution over a closed range of one symbol, and of its regions.

The values and moves are right at every number of the range if, at every number, no claimed formula
has a pole, no chance is negative, and the conditions of `exact` hold. `line` reduces that to
finitely many cells for each component. A node may have no value at some numbers, provided that no
node with a value leads to it there, and that the start has one.

The regions are then right if they partition the range, and throughout each

1. its formula is the start's value;
2. its strategy plays only moves of the proved strategy, at each choice that a player who keeps to
   it can meet. `exact` proves every such selection to secure the value;
3. its best moves are those that are best at each of its numbers.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import sympy
from flint import fmpq, fmpq_poly

from symgame.checking.exact import Hint, refusal
from symgame.checking.formulas import Shown
from symgame.checking.line import Interval, Line, LineCut, Steps, joint_steps
from symgame.checking.ratios import Ratio, Undecided, deciding
from symgame.checking.roots import indexed_root, read_root
from symgame.checking.support import Moves, SupportChecker, Value, is_worth
from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import changes_seats
from symgame.models.played import Played
from symgame.numbers.reading import is_symbolic
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHOICE, HIGH, LOW

# Where a piece begins: an index among the breaks, and whether it is just above that number.
Start: TypeAlias = tuple[int, bool]
# The coefficients of a numerator and a denominator, lowest power first; an infinity; or no value.
Piece: TypeAlias = tuple[Sequence[fmpq], Sequence[fmpq]] | float | None


class RangeClaim(NamedTuple):
    """By node, its values and moves in pieces. Each of `shown` is a `sympy.Piecewise`.

    A break is an irreducible polynomial, lowest power first, and an index among its real roots.
    """

    over: tuple[sympy.Symbol, sympy.Expr, sympy.Expr]
    breaks: Sequence[tuple[Sequence[int], int]]
    values: Sequence[Sequence[tuple[Start, Piece]]]
    moves: Sequence[Sequence[tuple[Start, Moves]]]
    shown: Sequence[Shown]


class RegionClaim(NamedTuple):
    """A region's ends and value, and the moves that it gives at a choice."""

    low: sympy.Expr
    high: sympy.Expr
    includes_low: bool
    includes_high: bool
    value: sympy.Expr
    strategy: Callable[[int], Sequence[int]]
    best: Callable[[int], Sequence[int]]


def check_range(game: SparseGame, claim: RangeClaim, hint: Hint) -> None:
    """Prove every node's values and moves on all of a range, or raise `SymgameError`."""
    with deciding(game):
        checker = _RangeChecker(game, claim, hint)
        total = len(game) * len(checker.supports)
        with game.options.bar("verifying", total) as bar:
            for interval, support in checker.supports:
                for nodes in support.components():
                    checker.check_component(interval, support, nodes)
                    bar.advance(len(nodes))
        if any(value is None for value in checker.values[0].items):
            raise refusal(game, 0, "has no value on part of the range")
        for node, affine, piecewise in claim.shown:
            pieces = [(checker.read_condition(where), value) for value, where in piecewise.args]
            checker.check_shown(node, affine, pieces, "pieces")


def check_regions(
    game: SparseGame, claim: RangeClaim, regions: Sequence[RegionClaim], hint: Hint
) -> None:
    """Prove the regions of a claim that `check_range` has proved, or raise `SymgameError`."""
    with deciding(game):
        checker = _RangeChecker(game, claim, hint)
        intervals = [
            Interval.between(read_root(x.low), read_root(x.high), x.includes_low, x.includes_high)
            for x in regions
        ]
        pairs = list(zip(intervals, regions, strict=True))
        checker.check_shown(0, IDENTITY, [(where, x.value) for where, x in pairs], "regions")
        for interval, region in pairs:
            checker.check_strategy(interval, region)
            checker.check_best(interval, region)


class _RangeChecker:
    def __init__(self, game: SparseGame, claim: RangeClaim, hint: Hint) -> None:
        symbol, low, high = claim.over
        self.game, self.line = game, Line(symbol)
        self.whole = whole = Interval.between(read_root(low), read_root(high), True, True)
        roots = [indexed_root(fmpq_poly(list(terms)), index) for terms, index in claim.breaks]
        self.values = [
            Steps(whole, [(LineCut(roots[i], above), self._read(x)) for (i, above), x in pieces])
            for pieces in claim.values
        ]
        self.moves = [
            Steps(whole, [(LineCut(roots[i], above), x) for (i, above), x in pieces])
            for pieces in claim.moves
        ]
        # The graph changes only where one of the game's numbers has a zero or a pole.
        self.supports = self.line.cells(whole, lambda: _SignedSupport(game, hint, self.line))

    def _read(self, piece: Piece) -> Value | None:
        if not isinstance(piece, tuple):
            return piece
        return Ratio(fmpq_poly(list(piece[0])), fmpq_poly(list(piece[1])), self.line)

    def read_condition(self, condition: sympy.Basic) -> Interval:
        """Return the interval that an equation, or a pair of inequalities, gives the symbol."""
        parts = sympy.And.make_args(condition)
        if all(part.is_Relational and part.lhs == self.line.symbol for part in parts):
            match sorted((part.rel_op, read_root(part.rhs)) for part in parts):
                case [("==", root)]:
                    return Interval.between(root, root, True, True)
                case [("<" | "<=" as below, high), (">" | ">=" as above, low)]:
                    return Interval.between(low, high, above == ">=", below == "<=")
        raise Undecided(f"is shown with the condition {condition}, which is no interval")

    def check_component(
        self, interval: Interval, support: _SignedSupport, nodes: list[int]
    ) -> None:
        """Prove a component on an interval in which the graph does not change."""
        used = {to: self.values[to] for node in nodes for to in (node, *support.successors(node))}
        choices = {node: self.moves[node] for node in nodes if support.kind[node] == CHOICE}
        for part, values in joint_steps(interval, used):
            claimed = any(values[node] is not None for node in nodes)
            for cell, moves in joint_steps(part, choices):
                if claimed or any(best for best, _ in moves.values()):
                    test = functools.partial(support.check_component, nodes, values, moves)
                    self.line.cells(cell, test)

    def check_shown(
        self, node: int, affine: AffineMap, pieces: Sequence[tuple[Interval, sympy.Expr]], name: str
    ) -> None:
        """Prove that some pieces partition the range, and are `reward + factor * value`."""
        starts = [*(interval.start for interval, _ in pieces), self.whole.end]
        ends = [self.whole.start, *(interval.end for interval, _ in pieces)]
        if starts != ends or not all(start < end for (start, end), _ in pieces):
            raise refusal(self.game, node, f"has {name} that do not cover the range in order")
        reward, factor = map(self.line.finite, affine)

        def test(shown: Value, value: Value | None) -> None:
            if not is_worth(shown, reward, factor, value):
                raise refusal(self.game, node, f"has {name} that are not of the proved values")

        for interval, shown in pieces:
            for part in interval.cut_at(self.values[node].starts):
                value = self.values[node].at(part.start)
                self.line.cells(part, functools.partial(test, self.line.number(shown), value))

    def check_strategy(self, interval: Interval, region: RegionClaim) -> None:
        """Prove that a region's strategy keeps to the proved one, wherever it leads."""
        for cell, support in self.supports:
            part = Interval(max(cell.start, interval.start), min(cell.end, interval.end))
            if part.start < part.end:
                for node, played in support.choices_met(region.strategy):
                    chosen = set(played)
                    proved = all(chosen <= set(moves) for _, moves in self.moves[node].within(part))
                    right = proved and 0 < len(chosen) == len(played)
                    support.require(right, node, "is misplayed by one of the regions")

    def check_best(self, interval: Interval, region: RegionClaim) -> None:
        """Prove that a region's best moves are those that are best wherever there is a value."""
        for node, kind in enumerate(self.game.kind.tolist()):
            if kind == CHOICE:
                sets = [set(best) for best, _ in self.moves[node].within(interval) if best]
                if list(region.best(node)) != (sorted(set.intersection(*sets)) if sets else []):
                    raise refusal(self.game, node, "has other best moves in one of the regions")


class _SignedSupport(SupportChecker):
    """The game on a cell in which none of its chances and factors changes sign."""

    def __init__(self, game: SparseGame, hint: Hint, line: Line) -> None:
        super().__init__(game, hint, line)
        negative = [any(p is not None and p < 0 for p in chances) for chances in self.chances]
        self._signs = [0 if factor is None else line.sign(factor) for _, factor in self.affines]
        # A given opponent was seated by the sign that each factor has for a small symbol.
        seated = isinstance(game.model, Played) and game.model.is_seated
        misseated = [
            seated and is_symbolic(factor) and sign != 0 and (sign < 0) != changes_seats(factor)
            for (_, factor), sign in zip(game.affines, self._signs, strict=True)
        ]
        for node in range(len(game)):
            if negative[self.spec[node]]:
                self.faults[node] = "has a negative chance"
            if any(misseated[self.affine[edge]] for edge in self.kept_edges(node)):
                self.faults[node] = "has a factor whose sign changes who the opponent is"

    def choices_met(
        self, strategy: Callable[[int], Sequence[int]]
    ) -> Iterator[tuple[int, Sequence[int]]]:
        """Yield the choices, with their moves, of either player who keeps to a strategy."""
        seen = {(0, HIGH), (0, LOW)}  # a node, and that player as its owner would be
        pending = list(seen)
        while pending:
            node, own = pending.pop()
            edges = self.kept_edges(node)
            if self.owner[node] == own:
                yield node, (played := strategy(node))
                edges = [edges[move] for move in played]
            for edge in edges:
                sign = self._signs[self.affine[edge]]
                if sign and (side := (self.indices[edge], own * sign)) not in seen:
                    seen.add(side)
                    pending.append(side)
