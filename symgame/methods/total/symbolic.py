"""One formula for each node, where no move has to be chosen by the size of a symbol."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import sympy

from symgame.algorithms.scc import all_components
from symgame.checking.formulas import FormulaClaim, check_formulas
from symgame.errors import RulesError, SymbolicError, SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.formulas.assumed import AssumedField, Unsettled, apply_to_expression
from symgame.methods.formulas.rational_functions import Foreign
from symgame.methods.formulas.shown import shown
from symgame.methods.formulas.uses import Use, symbolic_uses
from symgame.methods.result import Element, Result, uniform_over
from symgame.methods.total.arena import apply_affine
from symgame.methods.total.bellman import BellmanOperator, Block
from symgame.methods.total.exact import ExactValues
from symgame.methods.total.proving import played_moves, suggest_potentials
from symgame.methods.total.sums import check_sums
from symgame.models.model import changes_seats
from symgame.models.played import Played
from symgame.numbers.reading import Number, is_infinite
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHOICE, NATURE


class Formulas:
    """Rational functions of a game's symbols; chances and discounts count as between 0 and 1."""

    name = "formula"

    def __init__(self, game: SparseGame, unsigned: Container[Number] = ()) -> None:
        uses = list(symbolic_uses(game))
        self.field = AssumedField(use.number for use in uses)
        self.field.positives = _positives(game, self.field, uses, unsigned)

    def read(self, number: Number) -> Element:
        return self.field.read(number)

    def express(self, element: Element) -> Any:
        return self.field.express(self.field.read(element))

    def lookup(self, result: Result, node: int, affine: AffineMap) -> Any:
        value = result.value(node)
        if affine != IDENTITY and type(value) is not float:
            with suppress(Foreign):  # the look-up has a symbol of its own
                reward, factor = map(self.read, affine)
                return self.express(apply_affine(reward, factor, value))
        return apply_to_expression(affine, self.express(value))

    def check(self, result: Result) -> None:
        """Be a result's certificate too: the checker needs only the formulas' terms."""
        game, terms, played = result.game, self.field.terms, played_moves(result)
        found = list(map(result.value, range(len(game))))
        size = sum(len(x.top) + len(x.bottom) for x in found if not isinstance(x, float))
        values = (
            x if isinstance(x, float) else (dict(terms(x.top)), dict(terms(x.bottom)))
            for x in found
        )
        choices = np.flatnonzero(game.kind == CHOICE).tolist()
        moves = {node: (result.best(node), played(node)) for node in choices}
        claim = FormulaClaim(self.field.atoms, values, moves, shown(game, result.lookup, size))
        check_formulas(game, claim, suggest_potentials)


def solve_in_formulas(game: SparseGame) -> Result:
    """Return best play as one formula for each node, or refuse if it depends on a symbol's size."""
    unsigned = _unsigned_factors(game)
    formulas = Formulas(game, unsigned)
    exact = ExactValues(game, _SymbolicBellman(game, formulas.field))
    with _lenient(formulas.field):  # coefficients count as chances, unless they plainly cannot
        check_sums(game, [factor for _, factor in exact.bellman.affines])
    exact.compute([0])
    policy = uniform_over(exact.progressing)
    result = Result(game, formulas, exact.value, exact.best, policy, formulas)
    borderline = formulas.field.borderline
    if borderline is not None and _endless_play_may_change(exact, result):
        raise SymbolicError(
            f"What endless play is worth may change where {borderline} is 0.",
            "Declare the symbols positive=True, or solve with over=(symbol, low, high).",
        )
    return result


def _unsigned_factors(game: SparseGame) -> set[Number]:
    """Return the factors that may have either sign, in a game whose value could turn on that."""
    is_seated = isinstance(game.model, Played) and game.model.is_seated
    if not (is_seated or game.has_choices or any(is_infinite(x.payoff) for x in game.specs)):
        return set()
    uses = [x for x in symbolic_uses(game) if x.role == "factor" and _has_either_sign(x.number)]
    if uses and is_seated:
        error = SymbolicError(
            f"{uses[0].describe(game)} may have either sign, which decides whose turn it is.",
            "Solve with over= on a range in which it has one sign, or put in a number.",
        )
        raise game.blame(error, uses[0].node)
    return {use.number for use in uses}


def _has_either_sign(factor: Any) -> bool:
    """Tell whether a factor changes sign as one symbol grows: to 1, or in a stake, past it."""
    if factor.is_negative is not None:
        return False
    small = dict.fromkeys(factor.free_symbols, sympy.Rational(1, 10**9))
    is_stake = (abs(factor.xreplace(small)) - sympy.Rational(1001, 1000)).is_positive
    sizes = [sympy.Rational(n, 1000) for n in (1, 499, 999)] + [10**6] * bool(is_stake)
    values = [factor.xreplace(small | {x: sympy.S(size)}) for x in small for size in sizes]
    return any(x.is_positive for x in values) and any(x.is_negative for x in values)


def _endless_play_may_change(exact: ExactValues, result: Result) -> bool:
    """Tell whether a formula that was given a sign, but may be 0, can then change a value."""
    if not _looping_edges(exact.game).any():
        return False
    if exact.progressing_edges or any(type(value) is float for value in exact.known):
        return True
    try:
        result.certificate.check(result)  # a worse move may come to tie, and let a player stall
    except SymgameError:
        return True
    return False


class _SymbolicBellman(BellmanOperator):
    """Names the position at which a comparison cannot be settled."""

    def __init__(self, game: SparseGame, field: AssumedField) -> None:
        super().__init__(game, field.read)
        self.field = field

    def backup(self, node: int, live: Any, known: Any) -> Any:
        try:
            if self.owner[node] == NATURE:
                return super().backup(node, live, known)
            # Two moves need not be compared with each other if a third beats both.
            with _lenient(self.field):
                value = super().backup(node, live, known)
            _is_best(self, node, value, known)
            return value
        except Unsettled as unsettled:
            raise self._refusal(unsettled, [node]) from None

    def solve(self, nodes: Sequence[int], *arguments: Any, **options: Any) -> Block:
        try:
            return super().solve(nodes, *arguments, **options)
        except Unsettled as unsettled:
            raise self._refusal(unsettled, nodes) from None

    def _refusal(self, unsettled: Unsettled, nodes: Sequence[int]) -> SymbolicError:
        game = self.game
        choices = [n for n in nodes if self.kind[n] == CHOICE and len(game.edges(n)) > 1]
        node = min(choices or nodes)
        what = "Which move is best" if choices else "What play is worth"
        place = "at" if len(nodes) == 1 else "in the loop through"
        first, *others = sorted(map(str, unsettled.symbols)) or ["p"]
        error = SymbolicError(
            f"{what} {place} {game.describe(node)} depends on the sign of {unsettled.formula}.",
            f"Solve with over=({first}, low, high), or --over {first}=0..1 in the command"
            f"{', with numbers for the other symbols' if others else ''}"
            f"{'; or evaluate a strategy' if choices else '; or declare symbols positive=True'}.",
        )
        return game.blame(error, node)


@contextmanager
def _lenient(field: AssumedField) -> Iterator[None]:
    before, field.lenient = field.lenient, True
    try:
        yield
    finally:
        field.lenient = before


def _is_best(bellman: BellmanOperator, node: int, value: Any, known: Any) -> bool:
    """Tell whether no move beats a value, or raise `Unsettled`."""
    move_values = bellman.move_values(bellman.game.edges(node), known)
    finite = [] if type(value) is float else [x for x in move_values if type(x) is not float]
    return all((value - worth) * bellman.owner[node] >= 0 for worth in finite)


def _positives(
    game: SparseGame, field: AssumedField, uses: list[Use], unsigned: Container[Number]
) -> list[Any]:
    """Return the formulas that count as positive, and refuse any that is 0 in disguise."""
    positives = []
    looping = set()
    if any(use.role == "factor" for use in uses):
        looping = {game.affines[affine][1] for affine in set(game.affine[_looping_edges(game)])}
    for use in uses:
        try:
            number = field.read(use.number)
        except ZeroDivisionError:
            raise game.blame(RulesError(f"{use.describe(game)} divides by 0."), use.node) from None
        if use.role not in ("probability", "factor"):
            continue
        if not number and _edges_matter(game):
            error = SymbolicError(
                f"{use.describe(game)} is always 0.", "Write it as 0, or pass it to sympy.cancel."
            )
            raise game.blame(error, use.node)
        if use.role == "probability":
            positives += [number, 1 - number]
        else:
            size = -number if changes_seats(use.number) else number
            # Outside loops a factor may be a stake, of any size.
            positives += [] if use.number in unsigned else [size]
            positives += [1 - size, 1 + size] if use.number in looping else []
    return [formula for formula in positives if formula]


def _edges_matter(game: SparseGame) -> bool:
    """Tell whether an edge of weight 0 could be taken for a way out, or a way to infinity."""
    infinite = any(is_infinite(spec.payoff) for spec in game.specs)
    return infinite or bool(_looping_edges(game).any())


def _looping_edges(game: SparseGame) -> Any:
    """Return, for each edge, whether play can pass it twice."""
    component = all_components(game, [0]).ranks(len(game))
    return np.repeat(component, np.diff(game.indptr)) == component[game.indices]
