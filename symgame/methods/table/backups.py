"""The values and best moves inside one call, from the bounds of the positions that it leads to.

A move is best unless interval arithmetic in fractions proves it worse than another. Floats give
the same answer sooner wherever one move leads by more than all errors together.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import mul
from typing import NamedTuple, TypeAlias

from symgame.exploring.calls import Call
from symgame.methods.result import Element
from symgame.methods.total.arena import apply_affine
from symgame.methods.total.kernels import TINY, ULP
from symgame.numbers.reading import Number, to_float, to_mpq
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHANCE, END, HIGH, NodeSpec

# Gives the value of a position that a call leads to, and how far that may be from the truth.
Rows: TypeAlias = Callable[[int], Sequence[float]]
BestMoves: TypeAlias = dict[int, list[int]]  # by the index of a choice in its call


class ValueInterval(NamedTuple):
    """Fractions, or infinite floats: a value, and proved bounds on it."""

    low: Element
    value: Element
    high: Element

    @classmethod
    def around(cls, row: Sequence[float]) -> ValueInterval:
        """Return the interval of a value and its error."""
        value, error = map(to_mpq, row)
        return (
            cls(*[value] * 3) if type(value) is float else cls(value - error, value, value + error)
        )


def in_floats(call: Call, rows: Rows) -> tuple[list[float], BestMoves]:
    """Return about what each node is worth, and the very moves that `in_fractions` gives."""
    specs, affines, targets = call
    values, best = [0.0] * len(specs), {}
    lead, errors, size, steps = math.inf, 0.0, 0.0, 4
    for node in range(len(specs) - 1, -1, -1):
        spec, worths = specs[node], []
        if spec.kind == END:
            values[node] = to_float(spec.payoff)
            size += abs(values[node])
            continue
        maps = iter(affines[node])
        for to in targets[node]:
            affine = next(maps)
            if to < 0:
                worths.append(values[~to])
                continue
            worth, error = rows(to)
            size += abs(worth)
            if affine is not IDENTITY:
                reward, factor = _floats(affine)
                worth, error = reward + factor * worth, abs(factor) * error
                size += abs(reward) + abs(worth)
            errors += error
            worths.append(worth)
        steps += len(worths) + 1
        if spec.kind == CHANCE:
            values[node] = sum(map(mul, chances_of(spec), worths))
            continue
        pick = max if spec.owner == HIGH else min
        values[node] = top = pick(worths)
        best[node] = [move := worths.index(top)]
        del worths[move]
        if worths and (gap := abs(top - pick(worths))) < lead:
            lead = gap
    if lead > 3 * errors + 8 * steps * ULP * size + TINY:  # never, with `inf` or `nan` about
        return values, best
    intervals, best = in_fractions(call, rows)
    return [to_float(interval.value) for interval in intervals], best


@lru_cache(4096)
def _floats(numbers: tuple[Number, ...]) -> tuple[float, ...]:
    return tuple(map(to_float, numbers))


@lru_cache(4096)
def chances_of(spec: NodeSpec) -> tuple[float, ...]:
    """Return the chances of a roll as floats."""
    return tuple(map(to_float, spec.chances))


def in_fractions(call: Call, rows: Rows) -> tuple[list[ValueInterval], BestMoves]:
    """Return each node's interval, and the moves that those do not prove worse than another."""
    found: dict[int, ValueInterval] = {}  # by the number that edges know it by
    best = {}
    for node in reversed(range(len(call.specs))):
        for to in call.targets[node]:
            if to not in found:
                found[to] = ValueInterval.around(rows(to))
        edges = list(map(_mapped, call.affines[node], map(found.__getitem__, call.targets[node])))
        found[~node], moves = _combined(call.specs[node], edges)
        if moves:
            best[node] = moves
    return [found[~node] for node in range(len(call.specs))], best


def _mapped(affine: AffineMap, interval: ValueInterval) -> ValueInterval:
    if affine == IDENTITY:
        return interval
    reward, factor = map(to_mpq, affine)
    ends = [apply_affine(reward, factor, end) for end in interval]
    return ValueInterval(*(ends if factor > 0 else reversed(ends)))


def _combined(spec: NodeSpec, edges: list[ValueInterval]) -> tuple[ValueInterval, list[int]]:
    """Return a node's interval from those of its edges, and the moves that may be best."""
    if spec.kind == END:
        return ValueInterval(*[to_mpq(spec.payoff)] * 3), []
    columns = zip(*edges, strict=True)
    if spec.kind == CHANCE:
        if infinite := {edge.value for edge in edges if type(edge.value) is float}:
            return ValueInterval(*[sum(infinite)] * 3), []
        chances = list(map(to_mpq, spec.chances))
        return ValueInterval(*(sum(map(mul, chances, ends)) for ends in columns)), []
    top = ValueInterval(*map(max if spec.owner == HIGH else min, columns))
    return top, [i for i, edge in enumerate(edges) if edge.high >= top.low and edge.low <= top.high]
