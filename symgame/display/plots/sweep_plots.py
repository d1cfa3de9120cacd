"""Sweeps, and other tables of numbers against an x: lines, or a heat map."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from matplotlib.lines import Line2D

from symgame.display import canvas as figures
from symgame.display.canvas import MARKERS, SIZE, Bottom, Canvas, as_float, label, literal, pick
from symgame.display.plots.maps import Side, heat_map
from symgame.display.wording import cut, short_label
from symgame.distributions.outcomes import in_order
from symgame.errors import FormatError
from symgame.tables.table import Table, is_number, label_indices

_LINES = 28
_MARKED = 40
_FEW = 3  # values of a parameter that read better as lines than as rows of a heat map


def _is_sweep(table: Table) -> bool:
    return len(table.columns) > 1 and table.columns[-1] == "value"


def as_plotted(table: Table, kind: str | None, x: Hashable) -> tuple[Table, str | None, Hashable]:
    """Return a sweep with several results at a point as a table that `draw` takes; others as is.

    Players become a parameter. Measures stand beside one varying parameter; of more, they go.
    """
    count = len(label_indices(table)) if type(table) is Table else 0
    grid, results = table.columns[:count], table.columns[count:]
    if grid and results[:1] == ("player 0",):
        players = range(sum(bool(re.fullmatch(r"player \d+", str(name))) for name in results))
        rows = [(*row[:count], k, row[count + k]) for row in table for k in players]
        widest = grid[max(range(count), key=lambda i: len(_distinct([row[i] for row in table])))]
        return Table((*grid, "player", "value"), rows), kind or "lines", widest if x is None else x
    if not grid or results[:-1][:1] != ("value",):
        return table, kind, x
    varied = [name for name in grid if len(_distinct(table[name])) > 1]
    names = [name for name in results if any(map(is_number, table[name]))]
    if len(varied) != 1 or len(names) < 2:
        return Table((*grid, "value"), (row[: count + 1] for row in table)), kind, x
    numbers = ([cell if is_number(cell) else None for cell in table[name]] for name in names)
    return Table([*varied, *names], zip(table[varied[0]], *numbers, strict=True)), kind, x


def _has_numbers(cells: Sequence[Any]) -> bool:
    return any(map(is_number, cells)) and all(x is None or is_number(x) for x in cells)


def fits(table: Table) -> bool:
    """Tell whether a table is a sweep, or has numbers in every column but the first."""
    if _is_sweep(table):
        return any(is_number(row[-1]) for row in table)
    first, *others = zip(*table.rows, strict=True) if table.columns else [()]
    return bool(others) and all(map(_has_numbers, others)) and len(_distinct(first)) == len(first)


def _key(cell: Any) -> Any:
    """Return a parameter's value as a key; a sweep may run over lists."""
    return cell if type(cell).__hash__ is not None else repr(cell)


def _distinct(cells: Sequence[Any]) -> list[Any]:
    found = list(dict.fromkeys(map(_key, cells)))
    return in_order(found) if all(map(is_number, found)) else found


def draw(canvas: Canvas, table: Table, kind: str | None, x: Hashable) -> None:
    """Draw `value` against the parameters that vary, or each column against the first."""
    if not _is_sweep(table):
        pick(kind or "lines", ["lines"], "kind", "This table's plot")
        x = pick(x, table.columns, "x", "This table's plot")
        names = [name for name in table.columns if name != x and _has_numbers(table[name])]
        series = {short_label(y): list(zip(table[x], table[y], strict=True)) for y in names}
        if len(series) == 1:  # which the y axis names, in place of a key
            lines(canvas, {"": series.popitem()[1]}, x, names[0])
        else:
            lines(canvas, series, x, "value")
        return
    grid = {name: _distinct(table[name]) for name in table.columns[:-1]}
    varied = [name for name, values in grid.items() if len(values) > 1]
    has_few = any(len(grid[name]) <= _FEW for name in varied)
    if x is None and len(varied) == 2 and (not has_few or str(kind).lower().startswith("heat")):
        x = varied[0]
    elif x is None:  # the one with the most values; of equals, one of numbers
        x = max(varied or grid, key=lambda name: (len(grid[name]), is_number(grid[name][0])))
    x = pick(x, list(grid), "x", "This sweep")
    others = [name for name in varied if name != x]
    kinds = ["heatmap", "lines"] if len(others) == 1 else ["lines"]
    kinds = kinds[::-1] if all(len(grid[name]) <= _FEW for name in others) else kinds
    kind = pick(kind or kinds[0], kinds, "kind", f"A sweep of {len(others) + 1} varying parameters")
    groups: dict[tuple[Any, ...], list[tuple[Any, Any]]] = {}
    for at, value, *rest in zip(table[x], table["value"], *(table[y] for y in others), strict=True):
        groups.setdefault(tuple(map(_key, rest)), []).append((_key(at), value))
    if kind == "heatmap":
        down = Side(short_label(others[0]), grid[others[0]])
        rows = [dict(groups[(y,)]) for y in down.labels]
        cells = [[row.get(at) for at in grid[x]] for row in rows]
        heat_map(canvas, Side(short_label(x), grid[x]), down, cells, "value")
    elif len(groups) > _LINES:
        raise FormatError(
            f"The sweep would need {len(groups):,} lines, and {_LINES} can be told apart.",
            "Sweep fewer values, name another x, or vary two parameters for a heat map.",
        )
    else:
        series = {", ".join(map(short_label, key)): points for key, points in groups.items()}
        lines(canvas, series, x, "value", ", ".join(map(short_label, others)))
    fixed = [
        f"{name} = {short_label(v[0])}" for name, v in grid.items() if name not in [x, *others]
    ]
    if fixed:
        canvas.axes().set_title(literal(cut(", ".join(fixed), 60)), fontsize="medium")


def draw_losses(canvas: Canvas, table: Table, kind: str | None, x: Hashable) -> None:
    """Draw a rule's loss against its size, on a log scale if the first would dwarf the rest."""
    draw(canvas, table, kind, x)
    losses = [loss for loss in table["loss"] if math.isfinite(loss)]
    if losses and 0 < 30 * min(losses) < max(losses):
        canvas.axes().set_yscale("log")
        canvas.axes().autoscale(axis="y")
    else:
        canvas.axes().set_ylim(bottom=-0.03 * canvas.axes().get_ylim()[1])


def lines(
    canvas: Canvas,
    series: Mapping[str, Sequence[tuple[Any, Any]]],
    x: Any,
    y: Any,
    key: str = "",
    joined: bool = True,
) -> None:
    """Draw each series of (x, y) points. An x that is no number gets a tick with its name."""
    bottom = Bottom(_distinct([at for points in series.values() for at, _ in points]))
    x_of, numeric = bottom.x_of, bottom.is_numeric
    drawn, notes = {}, []
    for name, points in series.items():
        points = sorted(points, key=lambda point: x_of[_key(point[0])])
        heights = [as_float(v) if is_number(v) else math.nan for _, v in points]
        drawn[name] = [x_of[_key(at)] for at, _ in points], heights
        whose = f" for {name}" if name else ""
        notes += [
            f"{short_label(x)} = {short_label(at)}{whose} ({short_label(v)})"
            for (at, v), height in zip(points, heights, strict=True)
            if v is not None and not math.isfinite(height)
        ]
    ax = canvas.axes(SIZE[0] + figures.legend_width([*filter(None, [*series, key])]))
    colours = figures.series_colours(ax, len(series))
    for i, (name, (xs, ys)) in enumerate(drawn.items()):
        dotted = not (joined and numeric)
        marked = dotted or len(xs) <= _MARKED or not all(map(math.isfinite, ys))
        style = canvas.style(
            Line2D,
            color=colours[i],
            marker=MARKERS[i % len(MARKERS)] if marked else None,
            markersize=(7 if dotted else 4) if len(xs) <= _MARKED else 3,
            linestyle="none" if dotted else "-",
            label=literal(name) or None,
        )
        ax.plot(xs, [v if math.isfinite(v) else math.nan for v in ys], gid="series", **style)
    figures.frame(ax, label(x), label(y))
    figures.legend(ax, literal(key) or None)
    figures.whole_ticks(ax.yaxis, [v for _, ys in drawn.values() for v in ys if math.isfinite(v)])
    if not numeric:
        ax.set_xlim(-0.5, len(x_of) - 0.5)
    bottom.set_ticks(ax)
    more = f"; and {len(notes) - 4:,} more" if len(notes) > 4 else ""
    figures.footnote(ax, [f"Not drawn: {'; '.join(notes[:4])}{more}."] if notes else [])
