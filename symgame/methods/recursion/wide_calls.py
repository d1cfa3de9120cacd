"""Valuing a game of wide rolls and no choices, one compiled call at a time, depth first.

A graph has an edge for each path through each call. Here a call is one short equation,

    value(position) = constant + the sum of weight * value(target)

and calls that differ only in their targets share the work of finding it.
"""

from __future__ import annotations

from functools import lru_cache, partial
from typing import Any

import numpy as np
from gmpy2 import mpq

from symgame.exploring.calls import NODES
from symgame.exploring.compiled_calls import CompiledCalls
from symgame.exploring.sources import call_source
from symgame.methods.recursion.worths import NeedsGraph, finite
from symgame.models.model import Node
from symgame.models.replay import RulesModel
from symgame.rules.specs import CHANCE, END
from symgame.runtime import memory
from symgame.runtime.options import Options
from symgame.runtime.progress import Progress

_DEEPEST = 5_000  # calls that wait for others
_WEIGHED = 1_024  # positions between two looks at the memory


def values_by_calls(model: RulesModel, options: Options, bar: Progress) -> dict[Node, Any]:
    """Return each position's value. Raise at a cycle, a choice, or a number that is no fraction."""
    source = call_source(model, options.max_states)
    if not isinstance(source, CompiledCalls):
        raise NeedsGraph
    values: dict[int, Any] = {}
    waiting: dict[int, tuple[list[int], Any, list[Any]]] = {}
    stack, equation = [0], lru_cache(256)(partial(_equation, source))
    while stack:
        position = stack.pop()
        if position in waiting:
            targets, constant, weights = waiting.pop(position)
            terms = zip(weights, targets, strict=True)
            values[position] = sum([weight * values[to] for weight, to in terms], constant)
            if len(values) % _WEIGHED == 0:
                memory.require(0, f"{len(values):,} positions")
                bar.advance(_WEIGHED)
        elif position not in values:
            source.expand(position)
            counts, spec, indptr, indices, affine = source.buffer
            nodes, ends = counts[NODES], indices[: indptr[counts[NODES]]]
            found = np.unique(ends[ends >= 0])
            ranks = np.where(ends < 0, ends, np.searchsorted(found, ends)).astype(np.int32)
            columns = (x.tobytes() for x in (spec[:nodes], ranks, affine[: len(ends)]))
            waiting[position] = (targets := found.tolist(), *equation(len(found), *columns))
            is_over = len(waiting) > _DEEPEST or len(values) > options.max_states
            if is_over or source.replayed or not waiting.keys().isdisjoint(targets):
                raise NeedsGraph
            stack += position, *targets
    if source.machine.vetting.has_changed():
        raise NeedsGraph
    return {node: values[number] for number, node in enumerate(source.machine.nodes())}


def _equation(source: CompiledCalls, targets: int, *columns: bytes) -> tuple[Any, list[Any]]:
    """Return a call's constant and weights, by passing the chance of each node down its edges."""
    specs, ends, affines = (np.frombuffer(x, np.int32).tolist() for x in columns)
    constant, weights, reach = mpq(0), [mpq(0)] * targets, [mpq(0)] * (len(specs) - 1) + [mpq(1)]
    for node in reversed(range(len(specs))):
        spec = source.specs[specs[node]]
        if spec.kind not in (CHANCE, END):
            raise NeedsGraph
        constant += reach[node] * finite(spec.payoff)
        for chance in reversed(spec.chances):
            share, to, affine = reach[node] * finite(chance), ends.pop(), affines.pop()
            if affine:
                reward, factor = map(finite, source.affines[affine])
                constant, share = constant + share * reward, share * factor
            if to < 0:
                reach[~to] += share
            else:
                weights[to] += share
    return constant, weights
