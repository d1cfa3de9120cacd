"""Strategy cards as labelled maps, or as lines. Several share their sides and their key."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeAlias

from symgame.analysis.cards import StrategyCard, Varies
from symgame.analysis.thumb.single_card import Fallback
from symgame.analysis.thumb.writing import plain
from symgame.display.canvas import Canvas, as_float, pick
from symgame.display.plots.maps import ANSWER_COLOURS, BREAK, Side, answer_map, heat_map, mix_map
from symgame.display.plots.sweep_plots import lines
from symgame.display.wording import either, short_label
from symgame.distributions.outcomes import in_order
from symgame.errors import FormatError
from symgame.tables.table import is_constant, is_number

_Cells: TypeAlias = dict[tuple[Any, Any], Any]  # by the labels of the row and the column

_NAMES = {"best": "best move", "moves": "value"}
_PANELS, _LINES = 6, 28
_SPACED = 50  # rows or columns that a side may always grow to, so as to keep its gaps to scale


def draw(canvas: Canvas, cards: Mapping[Any, StrategyCard], kind: str | None, x: Hashable) -> None:
    """Draw the rows against the columns; with no columns, the answers against the rows."""
    (rows, columns), shows = _in_common(list(cards.values()))
    name, of_moves = _NAMES.get(shows, shows), shows in ("best", "move")
    if x is not None:
        x = pick(x, [axis for axis in (rows, columns) if axis is not None], "x", "This card")
    titles = ["" if label is None else short_label(label) for label in cards]
    panels = list(map(_cells, cards.values()))
    if shows in ("value", "moves"):
        titles, panels = _by_player(titles, panels)
    known = [x for cells in panels for x in cells.values() if x is not None]
    known = [cell for cell in known if type(cell) is not Varies]
    of_numbers = bool(known) and all(map(is_number, known))
    of_counts = of_moves and bool(known) and all(is_constant(m) for c in known for m in c)
    kinds = ["lines", "map"] if columns is None and (of_numbers or of_counts) else ["map"]
    kinds = kinds[::-1] if len({at[1] for x in panels for at in x}) > _LINES else kinds
    if pick(kind or kinds[0], kinds, "kind", "This card's plot") == "lines":
        series: dict[str, list[tuple[Any, Any]]] = {}
        for title, cells in zip(titles, panels, strict=True):
            for (at, move), cell in cells.items():
                parts = filter(None, [title, short_label(move) * (shows == "moves")])
                answers = cell if type(cell) is tuple else [cell]
                series.setdefault(": ".join(parts), []).extend((at, y) for y in answers)
        lines(canvas, series, rows, name, "move" * (shows == "moves"), joined=of_numbers)
        return
    if len(panels) > _PANELS:
        raise FormatError(
            f"{len(panels):,} cards do not fit side by side.", f"Plot up to {_PANELS} at a time."
        )
    columns = "move" if shows == "moves" else columns
    is_turned = columns is None or (x == rows and rows != columns)
    if is_turned:
        rows, columns = columns or "", rows
        panels = [{key[::-1]: cell for key, cell in cells.items()} for cells in panels]
    ys, xs = (_spaced(key[i] for cells in panels for key in cells) for i in (0, 1))
    across, down = Side(str(columns), xs, titles), Side(rows, ys)
    grid = [[cells.get((y, at)) for cells in panels for at in xs] for y in ys]
    if shows == "mix" and known:
        ax = mix_map(canvas, across, down, grid)
    elif of_numbers:
        ax = heat_map(canvas, across, down, grid, name)
    elif of_counts and len({min(moves) for moves in known}) > ANSWER_COLOURS:
        # So many amounts, such as stakes, are a quantity rather than categories.
        least = [[min(x) if type(x) is tuple else x for x in row] for row in grid]
        ax = heat_map(canvas, across, down, least, f"least {name}" if shows == "best" else name)
    else:
        named = [[_answer(cell, of_moves) for cell in row] for row in grid]
        ax = answer_map(canvas, across, down, named, name, _initials(known) if of_moves else {})
    if not rows:
        ax.set_yticks([])


def _by_player(titles: list[str], panels: list[_Cells]) -> tuple[list[str], list[_Cells]]:
    """Give each player a panel, wherever the values are tuples."""
    found = []
    for title, cells in zip(titles, panels, strict=True):
        players = max((len(x) for x in cells.values() if type(x) is tuple), default=0)
        found += [
            (
                f"{title}{', ' * bool(title)}player {k}",
                {key: x[k] if type(x) is tuple else x for key, x in cells.items()},
            )
            for k in range(players)
        ] or [(title, cells)]
    return [title for title, _ in found], [cells for _, cells in found]


def _in_common(cards: Sequence[StrategyCard]) -> tuple[tuple[str, str | None], str]:
    """Return the axes that the cards have, and what they show."""
    axes, shown = {card._axes for card in cards}, {card._shows for card in cards}
    shown -= {"best"} if "move" in shown else set()
    if len(axes) > 1 or len(shown) > 1:
        kinds = (f"{x._shows} by {' and '.join(filter(None, x._axes))}" for x in cards)
        raise FormatError(
            f"Cards side by side must be alike, and these show {'; '.join(dict.fromkeys(kinds))}.",
            "Give them the same axes and the same show, or plot each on an ax of its own.",
        )
    if not all(card.rows for card in cards):
        raise FormatError("A card has no rows, so there is nothing to plot.", "Widen its where.")
    return axes.pop(), shown.pop()


def _cells(card: StrategyCard) -> _Cells:
    """Return a card's cells. A single card's move becomes a tuple, as best moves are."""
    labels = card.columns[1:] if card._axes[1] or card._shows == "moves" else [""]
    return {
        (row[0], label): (cell,) if card._shows == "move" and cell is not None else cell
        for row in card
        for label, cell in zip(labels, row[1:], strict=True)
    }


def _spaced(given: Iterable[Any]) -> list[Any]:
    """Return labels in order. Numbers get those that they skip; or if too many, a break."""
    labels = in_order(dict.fromkeys(given))
    if len(labels) < 3 or not all(is_constant(x) and math.isfinite(as_float(x)) for x in labels):
        return labels
    places = [Fraction(as_float(x)).limit_denominator(10**6) for x in labels]
    gaps = [b - a for a, b in pairwise(places)]
    if not all(gaps):
        return labels
    step = Fraction(
        math.gcd(*(x.numerator for x in gaps)), math.lcm(*(x.denominator for x in gaps))
    )
    is_to_scale = sum(gaps) / step < max(_SPACED, 4 * len(labels))
    spaced, least = labels[:1], min(gaps)
    for place, gap, label in zip(places, gaps, labels[1:], strict=False):
        if is_to_scale:
            skipped = (place + i * step for i in range(1, gap // step))
            spaced += map(float, skipped) if isinstance(label, float) else skipped
        elif gap > 1.5 * least:
            spaced.append(BREAK)
        spaced.append(label)
    return spaced


def _initials(cells: Sequence[tuple[Any, ...]]) -> dict[str, str]:
    """Return what to write in the cells of a card with fallbacks, such as D/H, by their text."""
    parts = {cell: getattr(cell[0], "moves", cell) for cell in cells}
    if not any(type(cell[0]) is Fallback for cell in cells):
        return {}
    names = {plain(move) for moves in parts.values() for move in moves}

    def short(name: str) -> str:
        starts = (name[:size] for size in range(1, len(name)) if name.isalpha())
        own = (x for x in starts if sum(y.lower().startswith(x.lower()) for y in names) == 1)
        return next((x.capitalize() for x in own), name)

    return {
        short_label(_TiedMoves(cell)): ("/" if len(cell) == 1 else " or ").join(
            short(plain(move)) for move in moves
        )
        for cell, moves in parts.items()
    }


def _answer(cell: Any, of_moves: bool) -> Any:
    if type(cell) is Varies:
        return "varies"
    if cell is None or not of_moves:
        return cell
    return _TiedMoves(cell)


class _TiedMoves(tuple[Any, ...]):
    """Moves that tie: ordered as the moves are, and written with "or" between them."""

    def __str__(self) -> str:
        return either(self)
