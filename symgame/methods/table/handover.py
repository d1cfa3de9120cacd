"""A component that the kernels cannot prove, as a small game for the general solver."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from symgame.exploring.calls import CallSource
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.table import layout
from symgame.methods.table.layout import Component, Numbers, TarjanStacks
from symgame.methods.total.exact import ExactValues
from symgame.methods.total.floats import FloatValues
from symgame.methods.total.kernels import TINY
from symgame.models.model import Node
from symgame.numbers.reading import as_number, to_mpq, to_sympy
from symgame.rules.specs import END, NodeSpec
from symgame.runtime.options import Options


class SourcePositions(Sequence[Node]):
    """The nodes of some of a source's positions, each made when it is asked for."""

    def __init__(self, source: CallSource, numbers: Any) -> None:
        self._source, self._numbers = source, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return SourcePositions(self._source, self._numbers[index])
        return self._source.node(int(self._numbers[index]))


@dataclass(frozen=True, eq=False)
class _ComponentGame(SparseGame):
    """Each of its nodes is known only by the position that it belongs to."""

    route_to_part: Callable[[], str]

    def route(self, node: int) -> str:
        return self.route_to_part()


def solve_component(
    source: CallSource,
    state: TarjanStacks,
    numbers: Numbers,
    part: Component,
    route: Callable[[], str],
) -> bool:
    """Put the values and errors of the gathered component in its slots.

    Return whether fractions were needed, in which case bounds do not tell which moves stall.
    """
    at = state.at
    members = state.members[at[layout.FIRST] : at[layout.WAITING] + 1]
    base, count, slots = int(at[layout.WIDEST]), len(members) - 1, int(at[layout.SLOTS])
    begins, sizes = members[:, layout.BEGIN] - members[0, layout.BEGIN], members[:-1, layout.NODES]
    words = state.held[members[0, layout.BEGIN] : members[-1, layout.BEGIN]]

    # Nodes keep their order, except that the first node of the game must lead to all the others.
    ends = np.cumsum(sizes, dtype=np.int64)
    member = np.repeat(np.arange(count, dtype=np.int32), sizes)
    is_spec = np.zeros(len(words), bool)
    is_spec[np.arange(ends[-1], dtype=np.int64) + (begins[:-1] - ends + sizes)[member]] = True
    spec, (slot, affine) = words[is_spec], words[~is_spec].reshape(-1, 2).T
    widths = numbers.width[spec]
    exits = np.stack([part.value[base + count : slots], part.error[base + count : slots]], axis=1)
    exits, exit_index = np.unique(exits, axis=0, return_inverse=True)
    node_of_slot = np.concatenate([np.zeros(base, np.int64), ends - 1, -1 - exit_index.ravel()])
    target = np.where(slot < base, np.repeat((ends - sizes)[member], widths) + slot, 0)
    target += node_of_slot[slot]
    last = int(ends[-1]) - 1
    own = np.arange(last, -1, -1, dtype=np.int64)  # a reversal, which puts the exits at the end
    starts = np.cumsum(widths, dtype=np.int64) - widths
    indptr = _starts(np.append(widths[own], np.zeros(len(exits), np.int32)))
    edges = np.repeat(starts[own] - indptr[: last + 1], widths[own])
    edges += np.arange(len(edges), dtype=np.int64)

    used_specs, spec = np.unique(spec[own], return_inverse=True)
    used_affines, affine = np.unique(np.append(0, affine[edges]), return_inverse=True)
    payoffs = (as_number(to_sympy(to_mpq(value))) for value in exits[:, 0].tolist())
    positions = members[np.append(member[own], np.full(len(exits), count - 1, np.int32))]
    game = _ComponentGame(
        source.model,
        SourcePositions(source, positions[:, layout.POSITION]),
        {},
        [*(source.specs[i] for i in used_specs), *(NodeSpec(END, payoff=x) for x in payoffs)],
        [source.affines[i] for i in used_affines],
        np.append(spec, len(used_specs) + np.arange(len(exits), dtype=np.int32)).astype(np.int32),
        indptr,
        (last - target[edges]).astype(np.int32),
        affine[1:].astype(np.int32),
        route,
        options=Options(progress=False),
    )
    slack = dict(enumerate(cast(list[float], exits[:, 1].tolist()), last + 1))
    floats = FloatValues(ExactValues(game), rounded=True, slack=slack)
    floats.bound()
    found = last - (ends - 1)
    part.value[base : base + count] = [floats.value(node) for node in found.tolist()]
    part.error[base : base + count] = np.maximum(floats.errors[found], TINY)
    return bool(floats.claim().solved[: last + 1][game.kind[: last + 1] != END].any())


def _starts(widths: NDArray[Any]) -> NDArray[np.int64]:
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(widths, dtype=np.int64)])
