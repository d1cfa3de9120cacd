"""Immutable tables with exact cells."""

from __future__ import annotations

import csv
import io
from collections.abc import Hashable, Iterable, Iterator, Sequence
from enum import Enum
from numbers import Number
from typing import Any

import sympy
from tabulate import tabulate, tabulate_formats

from symgame.errors import FormatError, SymgameError
from symgame.values.numbers import as_number, is_symbolic, show, to_sympy
from symgame.values.text import as_text, check_style

_SHOWN_ROWS = 60
_SHOWN_WIDTH = 70


class Table:
    """Rows of exact cells under named columns.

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

    __slots__ = ("_columns", "_rows")

    def __init__(self, columns: Iterable[Hashable], rows: Iterable[Iterable[Any]]) -> None:
        self._columns = tuple(columns)
        self._rows = tuple(tuple(row) for row in rows)
        for row in self._rows:
            if len(row) != len(self._columns):
                raise SymgameError(f"The row {show(row)} does not fit {show(self._columns)}.")

    @property
    def columns(self) -> tuple[Any, ...]:
        """The names of the columns."""
        return self._columns

    @property
    def rows(self) -> tuple[tuple[Any, ...], ...]:
        """The rows, each a tuple of cells."""
        return self._rows

    def __getitem__(self, column: Hashable) -> tuple[Any, ...]:
        if column not in self._columns:
            raise _NoSuchColumn(
                f"There is no column {show(column)}.", f"The columns are {show(self._columns)}."
            )
        place = self._columns.index(column)
        return tuple(row[place] for row in self._rows)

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

    def to_pandas(self) -> Any:
        """Return a `pandas.DataFrame` of the same exact cells. It needs pandas."""
        import pandas

        return pandas.DataFrame(list(self._rows), columns=list(self._columns))

    def text(self, format: str = "simple", numbers: str = "fraction", digits: int = 4) -> str:
        """Return the whole table in one of tabulate's formats, or as "csv".

        `numbers` and `digits` are those of `as_text`. Python ints, which count or label
        things, are left as they are.
        """
        layout = check_format(format)
        check_style(numbers, digits)
        header = [cell_text(name) for name in self._columns]
        rows = [[cell_text(cell, numbers, digits) for cell in row] for row in self._rows]
        if layout != "csv":
            return self._lay_out(header, rows, layout)
        output = io.StringIO()
        writer = csv.writer(output, lineterminator="\n")
        for cells, texts in zip((self._columns, *self._rows), (header, *rows), strict=True):
            writer.writerow(map(_inert, cells, texts))
        return output.getvalue()

    def _lay_out(self, header: Sequence[str], rows: list[list[str]], layout: str) -> str:
        align = [
            "right" if all(row[i] is None or is_number(row[i]) for row in self._rows) else "left"
            for i in range(len(header))
        ]
        if layout in ("github", "pipe"):
            header, *rows = ([_markdown(text) for text in row] for row in (header, *rows))
        return tabulate(
            rows, header, tablefmt=layout, disable_numparse=True, colalign=align if rows else None
        )

    def _repr_html_(self) -> str:
        from symgame.display import markup, views

        return markup.as_html(views.table_view(self))

    def _repr_latex_(self) -> str:
        from symgame.display import markup, views

        return markup.as_latex(views.table_view(self))

    def __repr__(self) -> str:
        rows = [[brief_text(cell) for cell in row] for row in self._rows[:_SHOWN_ROWS]]
        text = self._lay_out([cell_text(name) for name in self._columns], rows, "simple")
        hidden = len(self._rows) - len(rows)
        return f"{text}\n... and {hidden:,} more rows; text() gives them all" if hidden else text


class _NoSuchColumn(SymgameError, KeyError):
    pass


def check_format(format: str) -> str:
    """Return the standard spelling of a table format, and refuse a bad one."""
    layout = str(format).strip().lower()
    if layout != "csv" and layout not in tabulate_formats:
        raise FormatError(
            f"{format!r} is not a table format.", f"Use csv, {', '.join(tabulate_formats)}."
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
            else cell_text(item) or repr(item)
            for item in cell
        )
    return str(cell)


def brief_text(cell: object) -> str:
    """Return one cell cut to a readable width; a long fraction becomes its decimal."""
    text = cell_text(cell)
    if len(text) <= _SHOWN_WIDTH:
        return text
    if is_number(cell) and not is_symbolic(number := as_number(cell)):
        return f"≈ {to_sympy(number).evalf(12)}"
    return f"{text[: _SHOWN_WIDTH // 2]} ... {text[5 - _SHOWN_WIDTH // 2 :]}"


def is_number(cell: object) -> bool:
    """Tell whether a cell is a number or a formula, and not a label that merely acts as one."""
    return isinstance(cell, Number | sympy.Expr) and not isinstance(cell, bool | Enum)


def _inert(cell: object, text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    single = cell[0] if type(cell) is tuple and len(cell) == 1 else cell
    plain = is_number(single) and not getattr(single, "free_symbols", None)
    return f"'{text}" if not plain and text.lstrip().startswith(tuple("=+-@")) else text


def _markdown(text: str) -> str:
    return text.translate({ord(mark): f"\\{mark}" for mark in "\\|<$*`["})
