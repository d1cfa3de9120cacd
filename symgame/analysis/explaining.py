"""Why a move is worth what it is: one Bellman backup, written out path by path.

    value(move) = the sum over its paths of chance * (reward + factor * value(target))

A path goes through rolls, and stops at the next position, choice or payoff. In a sum of calls a
coefficient's size stands for the chance, and an inner `max` or `min` is followed to its best part.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from symgame.analysis.cards import MoveValues, move_values
from symgame.analysis.equations import as_shown
from symgame.errors import SymbolicError, TooLargeError
from symgame.methods.answers import Choice
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.parts import SolvedParts
from symgame.models.model import Node, layers, sign_of
from symgame.models.played import player_at
from symgame.models.replay import MAX_ASKS
from symgame.models.transformed import with_plain
from symgame.numbers.reading import Number, is_infinite, read_result, to_sympy
from symgame.rules.positions import AffineMap, Expression
from symgame.rules.specs import CHOICE, END, WITH_SUMS, require_kind, unscaled
from symgame.rules.strategies import Decision
from symgame.tables.table import Table, brief_text

COLUMNS = ("move", "outcome", "chance", "leads_to", "value")
MAX_ROWS = 100_000
_SUMMED = 30  # moves


class Explanation(Table):
    """A table of reasons. `_totals` holds what they add up to: by move, or else under `None`."""

    __slots__ = ("_totals",)
    _totals: MoveValues

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]], totals: MoveValues) -> Explanation:
        """Return the table of some rows under `COLUMNS`."""
        table = cls(COLUMNS, rows, labels=("move", "outcome", "leads_to"))
        table._totals = totals
        return table

    def _summary(self) -> list[tuple[str, Any]]:
        best = self._totals._best
        return [
            ("value" if move is None else brief_text((move,)) + " (best)" * (move in best), value)
            for move, value in islice(self._totals.items(), _SUMMED)
        ]

    def __repr__(self) -> str:
        totals = (f"{name}: {brief_text(value)}" for name, value in self._summary())
        return "\n".join([super().__repr__(), *totals])


class _Path(NamedTuple):
    """With `chance`, play is worth `affine` of `node`; or only its reward, if there is no node."""

    outcomes: tuple[Any, ...]
    chance: Number
    affine: AffineMap
    node: Node | None


def explain(answers: NodeAnswers, at: Choice) -> Explanation:
    """Return the reasons at a node."""
    solved, (node, affine) = answers.parts, at
    walker, spec = _Walker(solved), solved.unplayed.spec(node)
    if not spec.is_decision:
        total, root = solved.lookup(node, affine), _Path((), 1, affine, node)
        paths = walker.branches(root)
        found = [walker.row(root)] if paths is None else walker.rows(paths)
        return Explanation.of([(None, *row) for row in found], MoveValues({None: total}))
    totals, (spec, affines, targets) = move_values(answers, at), solved.edges(node)
    affine = affine[0], unscaled(affine[1], spec)
    rows = [
        (move, *row)
        for move, step, to in zip(spec.labels, affines, targets, strict=True)
        for row in walker.rows([_Path((), 1, _then(affine, step), to)])
    ]
    return Explanation.of(rows, totals)


def _then(first: AffineMap, second: AffineMap) -> AffineMap:
    return read_result(first[0] + first[1] * second[0]), read_result(first[1] * second[1])


class _Walker:
    def __init__(self, solved: SolvedParts) -> None:
        self._solved, self._model = solved, solved.unplayed
        self._room = MAX_ROWS

    def rows(self, paths: list[_Path]) -> Iterator[tuple[Any, ...]]:
        """Yield the rows that some paths branch into, in the order of their outcomes."""
        pending = paths[::-1]
        while pending:
            path = pending.pop()
            if self._room <= len(pending) or len(path.outcomes) > MAX_ASKS:
                raise TooLargeError(
                    f"An explanation has at most {MAX_ROWS:,} rows, of {MAX_ASKS:,} rolls each.",
                    "Give the first move or outcome too, as in explain(position, outcome).",
                )
            stops = path.node is None or self._model.is_position(path.node)
            if stops or (branches := self.branches(path)) is None:
                self._room -= 1
                yield self.row(path)
            else:
                pending += reversed(branches)

    def branches(self, path: _Path) -> list[_Path] | None:
        """Return a path's continuations, or `None` at a choice or a payoff."""
        outcomes, chance, affine, node = path
        spec = self._model.spec(node)
        require_kind(spec, "explain", WITH_SUMS)
        if spec.kind == END or spec.is_decision:
            return None
        spec, affines, targets = self._solved.edges(node)
        steps = [_then(affine, step) for step in affines]
        if spec.is_sum:
            affines = [_then((0, p), step) for p, step in zip(spec.chances, affines, strict=True)]
            return _terms(path, affines, targets)
        if spec.kind == CHOICE:
            result, index = self._solved.find(node)
            with suppress(SymbolicError):  # over a range, no one part need be best
                best = min(result.policy(index))
                return [_Path(outcomes, chance, steps[best], targets[best])]
            return None
        goes_on = spec.labels == ((),)
        return [
            _Path(outcomes if goes_on else (*outcomes, label), chance * p, step, to)
            for label, p, step, to in zip(spec.labels, spec.chances, steps, targets, strict=True)
        ]

    def row(self, path: _Path) -> tuple[Any, ...]:
        """Return the outcome, the chance, what follows and its value."""
        outcomes, chance, affine, node = path
        exact = self._model.exact
        if node is None:
            value = to_sympy(affine[0]) if exact else float(affine[0])
        else:
            value = self._solved.lookup(node, affine)
        outcome = outcomes[0] if len(outcomes) == 1 else outcomes or None
        return outcome, as_shown(chance, exact), self._leads_to(affine, node), value

    def _leads_to(self, affine: AffineMap, node: Node | None) -> Any:
        """Return what the rules return, or the decision that they wait for."""
        model, (reward, factor) = self._model, affine
        if node is None:
            return as_shown(reward, model.exact)
        state, seen = model.state(node), model.seen(node)
        if not seen:
            plain = layers(state)[1]
            is_call = isinstance(plain, Expression)
            return with_plain(state, plain._apply(reward, factor)) if is_call else state
        spec = model.spec(node)
        if spec.kind == CHOICE:
            return Decision(state, seen, spec.labels, player_at(spec.owner, sign_of(factor)))
        if is_infinite(spec.payoff):
            return to_sympy(sign_of(factor) * spec.payoff)
        return as_shown(reward + factor * spec.payoff, model.exact)


def _terms(path: _Path, affines: Sequence[AffineMap], targets: Sequence[Node]) -> list[_Path]:
    """Return a path for each term of a sum, and one for its constant."""
    outcomes, chance, (reward, scale), _ = path
    constant = reward + scale * sum(each for each, _ in affines)
    terms = [(sign_of(x) * x, sign_of(x) * scale) for _, x in affines]
    # Multiplying out has turned each `1 - f(...)` into a constant and `-f(...)`: undo that.
    rejoins = constant == sum(weight for weight, factor in terms if factor == -1)
    paths = [
        _Path(outcomes, chance * weight, (int(rejoins and factor == -1), factor), to)
        for (weight, factor), to in zip(terms, targets, strict=True)
    ]
    return (
        paths
        if rejoins or constant == 0
        else [_Path(outcomes, chance, (constant, 1), None), *paths]
    )
