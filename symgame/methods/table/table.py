"""What the depth-first solver keeps: a value and an error for each position."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.exploring.calls import CallSource
from symgame.exploring.position_index import PositionIndex
from symgame.methods.total.arithmetic import is_accurate
from symgame.models.replay import RulesModel

_CHUNK = 1_000_000


@dataclass(frozen=True, eq=False)
class PositionTable:
    """Row `positions.find(node)` of `rows` is a value, and how far it may be from the truth."""

    positions: CallSource | PositionIndex
    rows: NDArray[np.float64]
    # Rows whose bounds do not tell which moves stall, each with a number for its component.
    stalling: Mapping[int, int]
    nodes: int  # the fewest that a graph of the game could have

    def __len__(self) -> int:
        return len(self.rows)

    def is_accurate(self) -> bool:
        """Tell whether all the bounds are as narrow as a float solution promises."""
        chunks = (self.rows[low : low + _CHUNK].T for low in range(0, len(self), _CHUNK))
        return all(is_accurate(values, errors).all() for values, errors in chunks)

    def in_order(self) -> tuple[PositionIndex, Mapping[int, int], Iterator[NDArray[np.float64]]]:
        """Return the positions as plain data, with `stalling` and slices of `rows` to match."""
        slices = [slice(low, low + _CHUNK) for low in range(0, len(self), _CHUNK)]
        if isinstance(self.positions, PositionIndex):
            return self.positions, self.stalling, (self.rows[part] for part in slices)
        index, order = PositionIndex.of(self.positions, len(self))
        moved = np.flatnonzero(np.isin(order, list(self.stalling))).tolist()
        stalling = {row: self.stalling[int(order[row])] for row in moved}
        return index, stalling, (self.rows.take(order[part], axis=0) for part in slices)

    def __reduce__(self) -> tuple[Any, ...]:
        source = self.positions
        if not isinstance(source, PositionIndex) and type(source.model) is not RulesModel:
            return PositionTable, (source, self.rows, self.stalling, self.nodes)  # it only replays
        index, stalling, rows = self.in_order()
        return PositionTable, (index, np.concatenate(list(rows)), stalling, self.nodes)
