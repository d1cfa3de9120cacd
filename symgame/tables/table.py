"""Immutable tables with exact cells."""

from __future__ import annotations

import copy
import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from enum import Enum
from functools import partial
from numbers import Number, Rational
from typing import TYPE_CHECKING, Any, Self, TypeGuard, overload

import sympy

from symgame.errors import FormatError, SymgameError
from symgame.numbers.reading import as_number, is_symbolic, show, to_sympy
from symgame.numbers.text import as_text, exact_decimal, read_style
from symgame.runtime.late import tabulate
from symgame.runtime.viewable import Viewable
from symgame.tables import latex
from symgame.tables.layouts import csv_row, lay_out

if TYPE_CHECKING:
    import pandas

_SHOWN_ROWS = 60
_SHOWN_WIDTH = 70


class ChartColumns(tuple[Any, ...]):
    """The names of the columns of a table that has its own way of being plotted.

    `plot` calls `draw(canvas, table, kind, x)`. It goes with the columns, so a slice, a pickled
    copy and `Table(chart.columns, some_rows)` are all plotted as the chart is.
    """

    draw: Callable[..., None]

    @classmethod
    def of(cls, names: Iterable[Hashable], draw: Callable[..., None]) -> Self:
        """Return the names with their `draw`, which pickle must be able to name."""
        columns = cls(names)
        columns.draw = draw
        return columns


class Table(Viewable):
    """Rows of exact cells under named columns.

    `labels` names the columns that say what a row is about, such as a sweep's parameters.
    Unlike results, they are never rounded or shown as percentages.

    >>> from fractions import Fraction
    >>> table = Table(["face", "chance"], [(1, Fraction(1, 6)), (2, Fraction(5, 6))])
    >>> table["face"]
    (1, 2)
    >>> print(table.text(numbers="percent", digits=1))
      face    chance
    ------  --------
         1     16.7%
         2     83.3%
    """

    __slots__ = ("_columns", "_labels", "_rows")

    def __init__(
        self,
        columns: Iterable[Hashable],
        rows: Iterable[Iterable[Any]],
        *,
        labels: Iterable[Hashable] = (),
    ) -> None:
        self._columns = columns if isinstance(columns, ChartColumns) else tuple(columns)
        self._rows = tuple(tuple(row) for row in rows)
        for row in self._rows:
            if len(row) != len(self._columns):
                raise SymgameError(f"The row {show(row)} does not fit {show(self._columns)}.")
        names = [labels] if isinstance(labels, str) else labels
        self._labels = frozenset(map(self._index, names))

    @property
    def columns(self) -> tuple[Any, ...]:
        """The names of the columns."""
        return self._columns

    @property
    def rows(self) -> tuple[tuple[Any, ...], ...]:
        """The rows, each a tuple of cells."""
        return self._rows

    def _index(self, column: Hashable) -> int:
        if column not in self._columns:
            raise _NoSuchColumn(
                f"There is no column {show(column)}.", f"The columns are {show(self._columns)}."
            )
        return self._columns.index(column)

    @overload
    def __getitem__(self, key: slice) -> Self: ...
    @overload
    def __getitem__(self, key: Hashable) -> tuple[Any, ...]: ...
    def __getitem__(self, key: Any) -> Any:
        """Return the cells of a column, or with a slice, the table of those rows."""
        if isinstance(key, slice):
            part = copy.copy(self)
            part._rows = self._rows[key]
            return part
        index = self._index(key)
        return tuple(row[index] for row in self._rows)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return NotImplemented
        return (self._columns, self._rows) == (other._columns, other._rows)

    def __hash__(self) -> int:
        return hash((self._columns, len(self._rows)))

    def to_pandas(self, *, floats: bool = False) -> pandas.DataFrame:
        """Return a `pandas.DataFrame` of the same exact cells. It needs pandas.

        With `floats`, which plotting needs, fractions and other constants become floats. Among
        results, a cell that is no number, such as a point that failed, becomes `nan`.

        >>> from symgame import die
        >>> die(4).table().to_pandas(floats=True)["probability"].tolist()
        [0.25, 0.25, 0.25, 0.25]
        """
        import pandas

        rows = self._rows
        if floats:
            columns = enumerate(zip(*rows, strict=True))
            rows = tuple(zip(*(_floats(x, i in self._labels) for i, x in columns), strict=True))
        return pandas.DataFrame(list(rows), columns=list(self._columns))

    def text(self, format: str = "simple", numbers: str = "fraction", digits: int = 4) -> str:
        """Return the whole table in one of tabulate's formats, or as "csv".

        `numbers` and `digits` are those of `as_text`. They apply to results: the columns in
        `labels` are never rounded, nor are Python ints, which count or label things.
        """
        layout = check_format(format)
        style, digits = read_style(numbers, digits)
        writers = [self._writer(index, style, digits) for index in range(len(self._columns))]
        lines = [[cell_text(name) for name in self._columns]]
        lines += [[write(x) for write, x in zip(writers, row, strict=True)] for row in self._rows]
        pairs = zip((self._columns, *self._rows), lines, strict=True)
        if layout == "csv":
            return "".join(csv_row([*map(_inert, cells, texts)]) for cells, texts in pairs)
        if layout == "tsv":
            lines = [[*map(_inert, cells, texts)] for cells, texts in pairs]
        if layout in latex.LAYOUTS and layout != "latex_raw":
            lines = [[*map(_typeset, cells, texts)] for cells, texts in pairs]
        return lay_out(lines, self._alignment(), layout)

    def _writer(self, index: int, style: str, digits: int) -> Callable[[Any], str]:
        """Return what writes the cells of one column."""
        if index not in self._labels:
            return partial(cell_text, numbers=style, digits=digits)
        cells = (row[index] for row in self._rows)
        if style != "fraction" and all(exact_decimal(x) for x in cells if _is_fraction(x)):
            return lambda cell: (_is_fraction(cell) and exact_decimal(cell)) or cell_text(cell)
        return cell_text

    def _alignment(self) -> list[str]:
        return [
            "right" if all(row[i] is None or is_number(row[i]) for row in self._rows) else "left"
            for i in range(len(self._columns))
        ]

    def __repr__(self) -> str:
        rows = [[brief_text(cell) for cell in row] for row in self._rows[:_SHOWN_ROWS]]
        text = lay_out([[*map(cell_text, self._columns)], *rows], self._alignment(), "simple")
        hidden = len(self._rows) - len(rows)
        return f"{text}\n... and {hidden:,} more rows; text() gives them all" if hidden else text


class _NoSuchColumn(SymgameError, KeyError):
    pass


def check_format(format: str) -> str:
    """Return the standard spelling of a table format, and refuse a bad one."""
    layout = str(format).strip().lower()
    known = tabulate.tabulate_formats
    if layout != "csv" and layout not in known:
        raise FormatError(
            f"{format!r} is not a table format.",
            f"Use csv, {', '.join(known)}.",
        )
    return layout


def cell_text(cell: object, numbers: str = "fraction", digits: int = 4) -> str:
    """Return one cell in full."""
    if cell is None:
        return ""
    if is_number(cell):
        return as_text(cell, "fraction" if type(cell) is int else numbers, digits)
    if type(cell) is tuple and cell:
        return ", ".join(
            f"({cell_text(item)})"
            if type(item) is tuple and item
            else cell_text(item, numbers if is_amounts(cell) else "fraction", digits) or repr(item)
            for item in cell
        )
    return str(cell)


def brief_text(cell: object) -> str:
    """Return one cell cut to a readable width; a long fraction becomes its decimal."""
    text = cell_text(cell)
    if len(text) <= _SHOWN_WIDTH:
        return text
    if is_amounts(cell):
        return ", ".join(cell_text(x, "decimal" if is_constant(x) else "fraction", 6) for x in cell)
    if is_number(cell) and not is_symbolic(number := as_number(cell)):
        return f"~ {to_sympy(number).evalf(12)}"  # in ASCII, which every console can print
    return f"{text[: _SHOWN_WIDTH // 2]} ... {text[5 - _SHOWN_WIDTH // 2 :]}"


def is_number(cell: object) -> bool:
    """Tell whether a cell is a number or a formula, and not a label that merely acts as one."""
    return isinstance(cell, Number | sympy.Expr) and not isinstance(cell, bool | Enum)


def is_amounts(cell: object) -> TypeGuard[tuple[Any, ...]]:
    """Tell whether a cell is a result for each of several players. Python's ints label things."""
    is_listed = type(cell) is tuple and bool(cell)
    return is_listed and all(isinstance(x, float | sympy.Expr) for x in cell)  # type: ignore[attr-defined]


def is_constant(cell: object) -> bool:
    """Tell whether a cell is a number with no symbol in it."""
    return is_number(cell) and not getattr(cell, "free_symbols", None)


def label_indices(table: Table) -> frozenset[int]:
    """Return the indices of the columns that a table was given as `labels`."""
    return table._labels


def _inert(cell: object, text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    single = cell[0] if type(cell) is tuple and len(cell) == 1 else cell
    # TSV has no quoting, so a spreadsheet would drop a cell's own quotes and run the rest.
    return f"'{text}" if not is_constant(single) and re.match(r'[\s"]*[-=+@]', text) else text


def _is_fraction(cell: object) -> bool:
    return is_number(cell) and isinstance(cell, Rational)


def _typeset(cell: Any, text: str) -> str:
    """Return the LaTeX of a cell that is written as `text`."""
    if not is_number(cell) or len(text) > latex.LONGEST:
        return latex.escape(text)
    full, about, rounded = text.partition(" ≈ ")
    if full == cell_text(cell) != "nan" and isinstance(number := as_number(cell), sympy.Expr):
        return latex.formula(number) + _typeset_numerals(about + rounded)
    return _typeset_numerals(text)


def _typeset_numerals(text: str) -> str:
    return re.sub(r"(?<!e)-", "$-$", latex.escape(text))


def _floats(cells: Sequence[Any], is_label: bool) -> list[Any]:
    """Return a column with its constants as floats; Python ints stay where all cells are."""
    if all(type(x) is int and abs(x) < 2**63 for x in cells):
        return list(cells)
    keeps_text = is_label or not any(map(is_constant, cells))
    return [
        float(to_sympy(x) if _is_fraction(x) else x)
        if is_constant(x)
        else (x if is_number(x) or (keeps_text and not isinstance(x, Exception)) else math.nan)
        for x in cells
    ]
