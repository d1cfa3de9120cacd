"""The proof of a solution that has one formula for each node.

Let the symbols be any real numbers that their sympy assumptions allow, at which each symbolic
chance is strictly between 0 and 1, each symbolic factor has the sign that it has for small symbols
(and on a loop is below 1 in size), and no formula divides by 0. Then the formulas are the values
of best play and the strategy secures them, if the conditions of `exact` hold with

1. each equation an identity of rational functions;
2. each inequality deduced by `assumptions`;
3. where an inequality is only weak, so that a worse move may tie: no loop of such moves lets a
   player stall for a better result, and no infinite gain rests on it.

The best moves are then those whose worth is identically the value.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import flint
import sympy

from symgame.checking.assumptions import Assumptions
from symgame.checking.exact import Claim, Hint, Side, end_components, refusal
from symgame.checking.ratios import Ratio, deciding, variables_of
from symgame.checking.support import Moves, SupportChecker, Value, is_worth
from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import changes_seats
from symgame.numbers.reading import is_symbolic
from symgame.rules.positions import AffineMap

# A polynomial: the coefficient for each tuple of exponents.
Terms: TypeAlias = Mapping[tuple[int, ...], flint.fmpq]
# A node, a reward and a factor; and `reward + factor * value` as users are shown it.
Shown: TypeAlias = tuple[int, AffineMap, sympy.Expr]


class FormulaClaim(NamedTuple):
    """By node, an infinity or a quotient of polynomials in the `variables`; by choice, moves."""

    variables: Sequence[sympy.Expr]
    values: Iterable[tuple[Terms, Terms] | float]
    moves: Mapping[int, Moves]
    shown: Sequence[Shown]


def check_formulas(game: SparseGame, claim: FormulaClaim, hint: Hint) -> None:
    """Prove every node's formula and moves, or raise `SymgameError`."""
    found = variables_of(game, (x for _, _, x in claim.shown))
    order = Assumptions(dict.fromkeys([*claim.variables, *found]))
    padding = (0,) * (order.ring.nvars() - len(claim.variables))

    def read(value: tuple[Terms, Terms] | float) -> Value:
        if isinstance(value, float):
            return value
        top, bottom = ({powers + padding: c for powers, c in part.items()} for part in value)
        return Ratio(order.ring.from_dict(top), order.ring.from_dict(bottom), order)

    values = list(map(read, claim.values))
    with deciding(game):
        checker = _FormulaChecker(game, hint, order)
        components = checker.components()
        checker.state_assumptions(components)
        with game.options.bar("verifying", len(game)) as bar:
            for nodes in components:
                used = {to: values[to] for n in nodes for to in (n, *checker.successors(n))}
                moves = {node: claim.moves[node] for node in nodes if node in claim.moves}
                checker.check_component(nodes, used, moves)
                bar.advance(len(nodes))
        for node, (reward, factor), shown in claim.shown:
            same = is_worth(
                order.number(shown), order.finite(reward), order.finite(factor), values[node]
            )
            checker.require(same, node, "is shown with another value than the proved one")


class _FormulaChecker(SupportChecker):
    order: Assumptions

    def state_assumptions(self, components: Iterable[Sequence[int]]) -> None:
        """Tell the order what is assumed of chances and factors."""
        game, assume = self.game, self.order.assume_positive
        rank = {node: i for i, nodes in enumerate(components) for node in nodes}
        looping = {
            self.affine[edge]
            for node in range(len(game))
            for edge in self.kept_edges(node)
            if rank[self.indices[edge]] == rank[node]
        }
        for node, fault in self.faults.items():
            raise refusal(game, node, fault)
        for spec, node in {spec: node for node, spec in enumerate(self.spec)}.items():
            for chance in self.chances[spec]:
                possible = assume(chance) and (chance == 1 or assume(1 - chance))
                self.require(possible, node, "has a chance that is not between 0 and 1")
        for affine, (_, given) in enumerate(game.affines):
            factor = self.affines[affine][1]
            if is_symbolic(given) and factor:
                # One that sympy refutes is not assumed, and fails if the proof needs it.
                size = -factor if changes_seats(given) else factor
                for bound in [size, 1 - size, 1 + size] if affine in looping else [size]:
                    if bound:
                        assume(bound)

    def check_endless_play(
        self, claim: Claim, values: Mapping[int, Value], promised: Callable[[int, int], Value]
    ) -> None:
        super().check_endless_play(claim, values, promised)
        finite = [node for node, value in claim.values.items() if isinstance(value, Ratio)]
        circling = self.circling(finite)
        may_tie = {
            n: self._may_tie(n, claim.values[n], values) for n in circling if n in claim.best
        }
        if all(moves == list(claim.best[node]) for node, moves in may_tie.items()):
            return
        sides = [(node, seat) for node in circling for seat in (1, -1)]
        for loop in end_components(self.ways(claim._replace(best=may_tie), sides, best_only=True)):
            for (node, seat), ways in loop.items():
                losing = any(reward < 0 for way in ways for _, reward, _ in way)
                enough = seat * self.endless(node) >= seat * values[node]
                self.require(enough and not losing, node, "can be stalled where moves come to tie")

    def _may_tie(self, node: int, value: Ratio, values: Mapping[int, Value]) -> list[int]:
        """Return the moves that are not proved strictly worse than the best."""
        moves = []
        for move, worth in enumerate(self.worths(node, self.edges[node], 1, values)):
            self.order.weak = False
            if isinstance(worth, Ratio) and (not self.order.sign(worth - value) or self.order.weak):
                moves.append(move)
        return moves

    def check_infinite(self, claim: Claim, values: Mapping[int, Value], sides: list[Side]) -> None:
        self.order.weak = False
        super().check_infinite(claim, values, sides)
        self.require(not self.order.weak, sides[0][0], "is infinite by a gain that may be 0")
