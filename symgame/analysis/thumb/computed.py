"""Moves that a leaf works out from the decision, such as "order up to 12"."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symgame.analysis.cards import Query
from symgame.analysis.thumb.features import ABSENT, Feature
from symgame.analysis.thumb.pricing import Pricer
from symgame.analysis.thumb.writing import Condition, Writer, plain
from symgame.errors import RulesError
from symgame.numbers.reading import show
from symgame.rules.strategies import Decision

_FEWEST, _MOST = 4, 16  # constants that are tried: about as many as there are moves


class ComputedMove(NamedTuple):
    """`indices` has its place among the options of each decision, or -1 if it is not on offer."""

    written: Condition
    indices: NDArray[Any]
    is_named: bool = False


def read_moves(moves: object) -> dict[str, Query] | None:
    """Return the user's `{name: function}`, or `None` for the default."""
    if moves is None:
        return None
    if isinstance(moves, Mapping) and all(
        isinstance(name, str) and callable(each) for name, each in moves.items()
    ):
        return dict(moves)
    raise RulesError(
        f"moves must map names to functions of a decision, not {show(moves)}.",
        "Write it as in moves={'order up to 12': lambda d: 12 - d.state.stock}.",
    )


def named_move(
    name: str, code: str, answers: Sequence[Any], decisions: Sequence[Decision]
) -> ComputedMove:
    """Return the move whose function gave `answers`."""
    indices = np.full(len(decisions), -1, np.int32)
    for row, (move, decision) in enumerate(zip(answers, decisions, strict=True)):
        if type(move).__hash__ is None:
            raise RulesError(
                f"The move {name!r} is {show(move)} at {decision}, which can never be an option.",
                "Return one move, with a tuple for a list and a frozenset for a set.",
            )
        if move in decision.options:
            indices[row] = decision.options.index(move)
    return ComputedMove(Condition(plain(name), code), indices, True)


def _is_amount(value: object) -> bool:
    return isinstance(value, Rational) and not isinstance(value, bool | Enum)


def top_ups(pricer: Pricer, arguments: Iterable[Feature], writer: Writer) -> Iterator[ComputedMove]:
    """Yield moves of the form `constant - argument`: those that cost least under best play."""
    if (count := len(set(filter(_is_amount, pricer.labels)))) < 3:
        return
    amounts, is_amount = (x[pricer.label] for x in _amounts(pricer.labels))
    costs = pricer.costs()
    saved = np.maximum.reduceat(costs, pricer.starts)[pricer.rows] - costs
    found = []
    for argument in arguments:
        present = set(argument.values) - {ABSENT}
        if len(present) > 1 and all(map(_is_amount, present)):
            held, has = (x[pricer.rows] for x in _amounts(argument.values[: len(pricer.nodes)]))
            edges = np.flatnonzero(is_amount & has)
            constants, which = np.unique(amounts[edges] + held[edges], return_inverse=True)
            stakes = np.bincount(which, saved[edges])
            for i in np.argsort(-stakes, kind="stable")[:_MOST].tolist():
                found.append((stakes[i], argument, constants[i], edges[which == i]))
    ranked = sorted(found, key=lambda x: -x[0])[: min(max(count, _FEWEST), _MOST)]
    for _, argument, constant, edges in sorted(ranked, key=lambda x: (x[1].name, x[2])):
        indices = np.full(len(pricer.nodes), -1, np.int32)
        indices[pricer.rows[edges]] = pricer.moves[edges]
        yield ComputedMove(writer.less(constant, *argument[:3]), indices)


def _amounts(values: Sequence[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return values as an exact array, with 0 for any that is no amount, and which are amounts."""
    known = {x: _is_amount(x) for x in set(values)}
    is_short = all(type(x) is int and abs(x) < 2**62 for x in known if known[x])
    array = np.array([x if known[x] else 0 for x in values], np.int64 if is_short else object)
    return array, np.array([known[x] for x in values], bool)
