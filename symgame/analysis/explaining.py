"""Why a move is worth what it is: one Bellman backup, written out path by path.

    value(move) = the sum over its paths of chance * (reward + factor * value(target))

A path goes through rolls, and stops at the next position, choice or payoff. In a sum of calls a
coefficient's size stands for the chance, and an inner `max` or `min` is followed to its best part.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from symgame.analysis.cards import MoveValues, move_values
from symgame.analysis.equations import as_shown
from symgame.errors import SymbolicError, TooLargeError
from symgame.methods.answers import Choice
from symgame.methods.average.answers import AverageAnswers
from symgame.methods.total.answers import NodeAnswers
from symgame.models.model import Model, Node, layers, sign_of
from symgame.models.played import player_at
from symgame.models.replay import MAX_ASKS
from symgame.models.transformed import with_plain
from symgame.numbers.reading import Number, is_infinite, to_sympy
from symgame.rules.payoffs import for_each, read_amount, turns_of
from symgame.rules.positions import AffineMap, Expression
from symgame.rules.specs import CHOICE, END, PLAYERS, WITH_SUMS, require_kind, unscaled
from symgame.rules.strategies import Decision
from symgame.tables.table import Table, brief_text

COLUMNS = ("move", "outcome", "chance", "leads_to", "value")
MAX_ROWS = 100_000
_SUMMED = 30  # moves


class Explanation(Table):
    """A table of reasons. `_totals` holds what they add up to: by move, or else under `None`."""

    __slots__ = ("_biases", "_totals")
    _totals: MoveValues
    _biases: Mapping[Any, Any]  # likewise, if values are gains

    @classmethod
    def of(
        cls, rows: Iterable[Sequence[Any]], totals: MoveValues, biases: Mapping[Any, Any] = {}
    ) -> Explanation:
        """Return the table of some rows under `COLUMNS`, and under "bias" if there are `biases`."""
        columns = (*COLUMNS, "bias") if biases else COLUMNS
        table = cls(columns, rows, labels=("move", "outcome", "leads_to"))
        table._totals, table._biases = totals, biases
        return table

    def _summary(self) -> list[tuple[str, Any]]:
        facts = []
        for move, value in islice(self._totals.items(), _SUMMED):
            name = "value" if move is None else brief_text((move,))
            facts.append((name + " (best)" * (move in self._totals._best), value))
            if self._biases:
                facts.append(("bias" if move is None else f"bias of {name}", self._biases[move]))
        return facts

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
    walker, spec = _Walker(answers), solved.unplayed.spec(node)
    average = answers if isinstance(answers, AverageAnswers) else None
    if not spec.is_decision:
        total, root = solved.lookup(node, affine), _Path((), 1, affine, node)
        paths = walker.branches(root)
        found = [walker.row(root)] if paths is None else walker.rows(paths)
        biases = {None: average.bias(node, affine)} if average else {}
        return Explanation.of([(None, *row) for row in found], MoveValues({None: total}), biases)
    totals, (spec, affines, targets) = move_values(answers, at), solved.edges(node)
    affine = affine[0], unscaled(affine[1], spec)
    rows = [
        (move, *row)
        for move, step, to in zip(spec.labels, affines, targets, strict=True)
        for row in walker.rows([_Path((), 1, composed(affine, step), to)])
    ]
    return Explanation.of(rows, totals, average.biases(at) if average else {})


def too_many_rows() -> TooLargeError:
    """Return the error for an explanation that nobody could read."""
    return TooLargeError(
        f"An explanation has at most {MAX_ROWS:,} rows, of {MAX_ASKS:,} rolls each.",
        "Give the first move or outcome too, as in explain(position, outcome).",
    )


def composed(first: AffineMap, second: AffineMap) -> AffineMap:
    """Return the map of one edge followed by another."""
    return read_amount(first[0] + first[1] * second[0]), read_amount(first[1] * second[1])


class _Walker:
    def __init__(self, answers: NodeAnswers) -> None:
        self._answers, self._solved, self._model = answers, answers.parts, answers.parts.unplayed
        self._room = MAX_ROWS

    def rows(self, paths: list[_Path]) -> Iterator[tuple[Any, ...]]:
        """Yield the rows that some paths branch into, in the order of their outcomes."""
        pending = paths[::-1]
        while pending:
            path = pending.pop()
            if self._room <= len(pending) or len(path.outcomes) > MAX_ASKS:
                raise too_many_rows()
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
        require_kind(spec, "explain", WITH_SUMS | {PLAYERS})
        if spec.kind == END or spec.is_decision:
            return None
        spec, affines, targets = self._solved.edges(node)
        steps = [composed(affine, step) for step in affines]
        if spec.is_sum:
            affines = [
                composed((0, p), step) for p, step in zip(spec.chances, affines, strict=True)
            ]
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
            value = for_each(to_sympy if exact else float, affine[0])
        else:
            value = self._solved.lookup(node, affine)
        row = as_outcome(outcomes), as_shown(chance, exact), leads_to(self._model, affine, node)
        if isinstance(self._answers, AverageAnswers):
            return *row, value, self._answers.bias(node, affine)
        return *row, value


def as_outcome(labels: tuple[Any, ...]) -> Any:
    """Return what happens along a path as one cell."""
    return labels[0] if len(labels) == 1 else labels or None


def leads_to(model: Model, affine: AffineMap, node: Node | None) -> Any:
    """Return what the rules return, or the decision or the secret that they wait for."""
    (reward, factor), shown = affine, partial(as_shown, exact=model.exact)
    if node is None:
        return for_each(shown, reward)
    state, seen = model.state(node), model.seen(node)
    if not seen:
        plain = layers(state)[1]
        is_call = isinstance(plain, Expression)
        return with_plain(state, plain._apply(reward, factor)) if is_call else state
    spec = model.spec(node)
    if spec.kind == CHOICE:
        return Decision(state, seen, spec.labels, player_at(spec.owner, sign_of(factor)))
    if spec.kind != END:
        return model.describe(node)
    if is_infinite(spec.payoff):
        return to_sympy(sign_of(factor) * spec.payoff)
    return for_each(shown, reward + factor * spec.payoff)


def _terms(path: _Path, affines: Sequence[AffineMap], targets: Sequence[Node]) -> list[_Path]:
    """Return a path for each term of a sum, and one for its constant."""
    outcomes, chance, (reward, scale), _ = path
    constant = reward + scale * sum(each for each, _ in affines)
    terms = [
        (sign_of(size) * size, sign_of(x) * scale) for _, x in affines for size, _ in turns_of(x)
    ]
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
