"""Strategy cards as labelled maps."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from symgame.analysis.cards import Card, Varies
from symgame.display.canvas import Canvas, pick
from symgame.display.plots.maps import ANSWER_COLOURS, Side, answer_map, heat_map, mix_map
from symgame.display.plots.sweep_plots import lines
from symgame.display.wording import either
from symgame.tables.table import is_constant, is_number


def draw(canvas: Canvas, card: Card, kind: str | None, x: Hashable) -> None:
    """Draw the rows against the columns; with no columns, the answers against the rows."""
    (rows, columns), shows = card._axes, card._shows
    name = "best move" if shows == "best" else shows
    if x is not None:
        x = pick(x, [axis for axis in (rows, columns) if axis is not None], "x", "This card")
    labels, cells = [row[0] for row in card], [row[1:] for row in card]
    known = [cell for row in cells for cell in row if cell is not None and type(cell) is not Varies]
    of_numbers = bool(known) and all(map(is_number, known))
    of_counts = shows == "best" and bool(known) and all(is_constant(m) for c in known for m in c)
    kinds = ["lines", "map"] if columns is None and (of_numbers or of_counts) else ["map"]
    if pick(kind or kinds[0], kinds, "kind", "This card's plot") == "lines":
        points = [
            (at, answer)
            for at, (cell,) in zip(labels, cells, strict=True)
            for answer in (cell if type(cell) is tuple else [cell])
        ]
        lines(canvas, {"": points}, rows, name, joined=of_numbers)
        return
    across = Side("", [""]) if columns is None else Side(columns, card.columns[1:])
    down = Side(rows, labels)
    if columns is None or (x == rows and rows != columns):
        across, down, cells = down, across, list(zip(*cells, strict=True))
    if shows == "mix" and known:
        ax = mix_map(canvas, across, down, cells)
    elif of_numbers:
        ax = heat_map(canvas, across, down, cells, name)
    elif of_counts and len({min(moves) for moves in known}) > ANSWER_COLOURS:
        # So many amounts, such as stakes, are a quantity rather than categories.
        least = [[min(x) if type(x) is tuple else x for x in row] for row in cells]
        ax = heat_map(canvas, across, down, least, "least best move")
    else:
        answers = [[_answer(cell, shows == "best") for cell in row] for row in cells]
        ax = answer_map(canvas, across, down, answers, name)
    if columns is None:
        ax.set_yticks([])


def _answer(cell: Any, of_moves: bool) -> Any:
    if type(cell) is Varies:
        return "varies"
    if cell is None or not of_moves:
        return cell
    return _Moves(cell)


class _Moves(tuple[Any, ...]):
    """Moves that tie: ordered as the moves are, and written with "or" between them."""

    def __str__(self) -> str:
        return either(self)
