"""A symbol's range, cut into support intervals on each of which the game's graph keeps one shape.

Where a probability is 0 its edge is gone, and where a factor is 0 play ends. That can close a
loop or shut out an infinity, so such a point is a game of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import sympy

from symgame.algorithms.scc import FEEDBACK, all_components
from symgame.errors import RulesError, SymbolicError, SymgameError
from symgame.exploring.sparse_game import DerivedGame, SparseGame
from symgame.methods.formulas.rational_functions import atoms_of
from symgame.methods.formulas.uses import Use, symbolic_uses, uses_at
from symgame.methods.ranges.algebraic import AlgebraicNumber, roots_within
from symgame.methods.ranges.line import Cut, LineField
from symgame.models.model import changes_seats
from symgame.models.played import Played
from symgame.numbers.reading import Number, is_symbolic, show
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import END, NodeSpec


def _with_last_end(
    origin: SparseGame, specs: list[NodeSpec], edges: list[list[tuple[AffineMap, int]]]
) -> DerivedGame:
    """Return a game with other specs and edges at its nodes, and one more node: an end worth 0."""
    distinct: dict[NodeSpec, int] = {}
    affines: dict[AffineMap, int] = {IDENTITY: 0}
    spec = [distinct.setdefault(each, len(distinct)) for each in (*specs, NodeSpec(END))]
    affine = [affines.setdefault(each, len(affines)) for out in edges for each, _ in out]
    return DerivedGame(
        *(origin.model, origin.nodes, origin.index, list(distinct), list(affines)),
        spec=np.array(spec, np.int32),
        indptr=np.cumsum([0, *map(len, edges), 0], dtype=np.int64),
        indices=np.array([to for out in edges for _, to in out], np.int32),
        affine=np.array(affine, np.int32),
        options=origin.options,
        origin=origin,
        numbers=np.append(np.arange(len(origin), dtype=np.int64), 0),
    )


class SupportInterval:
    """The game from `start` up to `end`. Its nodes keep their numbers, and choices their moves.

    One more node follows them: an end worth 0, to which factors of 0 lead.
    """

    def __init__(
        self, game: SparseGame, field: LineField, uses: Sequence[Use], start: Cut, end: Cut
    ) -> None:
        self.start, self.end = start, end
        self.faults: dict[int, SymgameError] = {}  # of the nodes whose numbers make no sense here
        self._game, self._field = game, field
        self._signs = {use.number: self._sign(use.number) for use in uses}
        specs, edges = [], []
        trimmed = [self._trim(spec) for spec in game.specs]
        for node, index in enumerate(game.spec.tolist()):
            spec, kept = trimmed[index]
            out = [game.step(node, move) for move in kept]
            used = uses_at(node, spec, [affine for affine, _ in out])
            if fault := next(filter(None, map(self._fault, used)), None):
                self.faults[node] = fault
                spec, out = NodeSpec(END), []
            specs.append(spec)
            edges.append(
                [((a, b), to) if self.sign(b) else ((a, 1), len(game)) for (a, b), to in out]
            )
        self.game = _with_last_end(game, specs, edges)
        for nodes, _ in all_components(self.game, [0]).each() if self.faults else ():
            for node in self.faults.keys() & nodes:
                raise self.faults[node]

    def _sign(self, number: Number) -> int | None:
        try:
            formula = self._field.read(number)
        except ZeroDivisionError:
            return None
        pole = not self.start.above and self.start.point.is_root_of(formula.bottom)
        return None if pole else self.start.sign(formula)

    def sign(self, number: Number) -> int | None:
        """Return the sign here of a probability or a factor, or `None` if it divides by 0."""
        if is_symbolic(number):
            return self._signs[number]
        return 1 if number > 0 else -1 if number < 0 else 0

    def _trim(self, spec: NodeSpec) -> tuple[NodeSpec, Sequence[int]]:
        """Return a spec without the outcomes that cannot happen, and the indices of the rest."""
        kept = [index for index, chance in enumerate(spec.chances) if self.sign(chance) != 0]
        if len(kept) == len(spec.chances):
            return spec, range(len(spec.labels))
        labels, chances = (tuple(items[i] for i in kept) for items in (spec.labels, spec.chances))
        return replace(spec, labels=labels, chances=chances), kept

    def _fault(self, use: Use) -> SymgameError | None:
        game, symbol, sign = self._game, self._field.symbol, self._signs[use.number]

        def fault(kind: type[SymgameError], problem: str, advice: str) -> SymgameError:
            where = self._field.where(self.start, self.end)
            return game.blame(
                kind(f"{use.describe(game)} {problem} for {where}.", advice), use.node
            )

        if sign is None:
            return fault(RulesError, "divides by 0", "Narrow the range to leave that out.")
        if use.role == "probability" and sign < 0:
            advice = f"Narrow the range of {symbol} to where every probability is from 0 to 1."
            return fault(RulesError, "is negative", advice)
        seated = isinstance(game.model, Played) and game.model.is_seated
        if use.role == "factor" and seated and sign and (sign < 0) != changes_seats(use.number):
            advice = "Its sign says who the opponent is: write it as d or -d, with d from 0 up."
            return fault(SymbolicError, f"has another sign than for a small {symbol}", advice)
        return None

    @cached_property
    def components(self) -> list[tuple[list[int], bool]]:
        """The nodes of each component, successors first, and whether it has a loop."""
        found = all_components(self.game)
        return [(nodes, bool(flags[-1] & FEEDBACK)) for nodes, flags in found.each()]

    @cached_property
    def successors(self) -> list[list[tuple[int, int]]]:
        """For each edge of each node, its target and the sign of its factor."""
        game = self.game
        signs = [self.sign(factor) or 1 for _, factor in game.affines]
        pairs = list(
            zip(game.indices.tolist(), [signs[i] for i in game.affine.tolist()], strict=True)
        )
        return [pairs[low:high] for low, high in pairwise(game.indptr.tolist())]

    def exits(self, nodes: Sequence[int]) -> list[int]:
        """Return the nodes that a component leads to."""
        return sorted({to for node in nodes for to, _ in self.successors[node]}.difference(nodes))


def support_intervals(
    game: SparseGame, field: LineField, low: AlgebraicNumber, high: AlgebraicNumber
) -> list[SupportInterval]:
    """Return the support intervals of a closed range, in order; refuse a game that is invalid."""
    uses = list(symbolic_uses(game))
    special: set[AlgebraicNumber] = set()
    for use in uses:
        _check_atoms(game, use, field.symbol)
        try:
            formula = field.read(use.number)
        except ZeroDivisionError:
            continue
        shaping = use.role in ("probability", "factor") and not formula.top.is_zero()
        polynomial = formula.bottom * formula.top if shaping else formula.bottom
        special.update(roots_within(polynomial.numer(), low, high))
        special.update([low] if low.is_root_of(polynomial) else [])
    cuts = {Cut(point, above) for point in special for above in (False, True)}
    ends = sorted({Cut(low, False), Cut(high, True), *cuts})
    # Wide support intervals are made first, so that a complaint names the whole of what is wrong.
    spans = sorted(pairwise(ends), key=lambda span: span[0].point == span[1].point)
    return sorted(
        (SupportInterval(game, field, uses, *span) for span in spans), key=lambda s: s.start
    )


def _check_atoms(game: SparseGame, use: Use, symbol: Any) -> None:
    for atom in sympy.ordered(atoms_of(use.number) - {symbol}):
        if not atom.is_Symbol:
            problem = f"has {show(atom)} in it, but over takes quotients of polynomials in {symbol}"
            advice = "Use rational coefficients. For a root, let the symbol be the root itself."
        elif atom.name == symbol.name:
            problem = f"has another symbol named {symbol}, with other assumptions"
            advice = "Give over the very Symbol that the game uses."
        else:
            problem = f"has the symbol {atom}, but over gives a range only to {symbol}"
            advice = f"Put a number in for {atom}, or use evaluate, which takes several symbols."
        error = SymbolicError(f"{use.describe(game)} {problem}.", advice)
        raise game.blame(error, use.node)
