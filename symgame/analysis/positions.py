"""Positions as the rows of a table: their columns, and their order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from symgame.distributions.outcomes import in_order
from symgame.models.model import arguments_of, layers
from symgame.numbers.lookalikes import loosely
from symgame.tables.table import Table


def named_arguments(state: Any) -> dict[str, Any]:
    """Return a position's arguments by name; a hand-built state is its own one argument."""
    return arguments_of(state) or {"state": state}


def phase_of(state: Any) -> str | None:
    """Return the name of a position's function."""
    return getattr(getattr(layers(state)[1], "_rule", None), "name", None)


class ByPosition(dict[Any, Any]):
    """A dictionary whose look-ups fill a position's open settings by `complete`."""

    def __init__(self, complete: Callable[[Any], Any]) -> None:
        self._complete = complete
        self._spellings: dict[Any, Any] = {}

    def __contains__(self, position: object) -> bool:
        return self.get(position) is not None

    def get(self, position: Any, default: Any = None) -> Any:
        if not super().__contains__(position):
            position = self._complete(position)
        if not super().__contains__(position):
            if len(self._spellings) != len(self):
                self._spellings = {loosely(key): key for key in self}
            position = self._spellings.get(loosely(position), position)
        return super().get(position, default)


class StateTable(Table):
    """A table whose first `_width` columns say which position a row is about."""

    __slots__ = ("_width",)
    _width: int


def state_table(start: Any, own: Sequence[str], rows: Sequence[Sequence[Any]]) -> StateTable:
    """Return rows that are a state and then the `own` columns, with a column for each argument."""
    arguments = [named_arguments(row[0]) for row in rows]
    names = list(dict.fromkeys(name for each in arguments for name in each))
    names = names or list(arguments_of(start))
    # Several functions may have the same arguments, so then each row names its own.
    phases = [phase_of(row[0]) for row in rows]
    phased = len(set(phases)) > 1
    taken = (*own, "phase") if phased else own
    columns = [f"state.{name}" if name in taken else name for name in names]
    cells = [
        (*[phase] * phased, *map(each.get, names), *row[1:])
        for phase, each, row in zip(phases, arguments, rows, strict=True)
    ]
    table = StateTable((*["phase"] * phased, *columns, *own), cells, labels=columns)
    table._width = phased + len(columns) + ("seen" in own)
    return table


def sorted_states(states: Iterable[Any]) -> list[Any]:
    """Return distinct states by function, and then by each argument in turn.

    The values of an argument that cannot be compared keep the order in which they come.
    """
    cells = {
        state: [((phase_of(state), name), x) for name, x in named_arguments(state).items()]
        for state in states
    }
    columns: dict[tuple[str | None, str], dict[Any, None]] = {}
    for row in cells.values():
        for column, x in row:
            columns.setdefault(column, {})[x] = None
    ranks = {(c, x): rank for c in columns for rank, x in enumerate(in_order(columns[c]))}
    return sorted(
        cells, key=lambda state: (phase_of(state) or "", [ranks[x] for x in cells[state]])
    )
