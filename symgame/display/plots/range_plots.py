"""The value of an `over=` solution: a curve for each region, with the breaks marked."""

from __future__ import annotations

import math
from collections.abc import Hashable
from itertools import pairwise
from string import ascii_uppercase
from typing import Any

import numpy as np
import sympy
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from symgame.display import canvas as figures
from symgame.display.canvas import GREY, Canvas, as_float, literal, pick
from symgame.display.wording import cut, region_moves, short_number, with_roots
from symgame.methods.ranges.answers import Region
from symgame.solution import Solution

_SAMPLES = 240
_BREAK_FONT = 8.5


def draw(canvas: Canvas, solution: Solution, kind: str | None, x: Hashable) -> None:
    """Draw the value over its range. Where it jumps, a full dot is the value taken."""
    assert solution.over is not None
    symbol, low, high = solution.over
    pick(kind or "lines", ["lines"], "kind", "The plot of a range")
    pick(str(symbol if x is None else x), [str(symbol)], "x", "The plot of this range")
    regions, span = solution.regions, as_float(high) - as_float(low)
    curves = [_curve(region, symbol, span) for region in regions]
    ax = canvas.axes()
    is_first = not ax.has_data()
    style = canvas.style(Line2D, color=figures.series_colours(ax, 1)[0], linewidth=2)
    for i, (xs, ys) in enumerate(curves):
        ax.plot(xs, ys, **(style | ({"label": None} if i else {"gid": "series"})))
    _mark_jumps(ax, regions, curves, style["color"])
    figures.frame(ax, literal(str(symbol)), "value")
    figures.legend(ax)
    if span:
        ax.set_xlim(as_float(low) - span / 50, as_float(high) + span / 50)
    notes = [
        f"Not drawn: the value is {short_number(region.value)} for {region._where}."
        for region in regions
        if region.value.is_infinite
    ]
    heights = np.concatenate([ys for _, ys in curves])
    if any(np.isnan(ys).any() and np.isfinite(ys).any() for _, ys in curves):
        # Near a pole the curve would flatten all the rest.
        bottom, top = np.nanpercentile(heights, [6, 94])
        reach = top - bottom
        bottom, top = max(np.nanmin(heights), bottom - reach), min(np.nanmax(heights), top + reach)
        ax.set_ylim(bottom - reach / 10, top + reach / 10)
    named = _name_moves(canvas, regions, curves) if is_first else []
    _mark_breaks(ax, list(dict.fromkeys(region.low for region in regions[1:])))
    figures.footnote(ax, notes[:4] + named)


def _curve(region: Region, symbol: Any, span: float) -> tuple[Any, Any]:
    """Return points of a region's curve, found exactly: floats cancel in a long polynomial."""
    low, high = (
        end if end.is_Rational else sympy.Rational(sympy.N(end, 20))
        for end in (region.low, region.high)
    )
    steps = max(8, round(_SAMPLES * float(high - low) / span)) if low != high else 0
    xs = [low + (high - low) * sympy.Rational(i, steps or 1) for i in range(steps + 1)]
    ys = [region.value.xreplace({symbol: at}) for at in xs]
    heights = [as_float(y) if y.is_finite or y.free_symbols else math.nan for y in ys]
    return np.array(xs, float), np.array(heights, float)


def _mark_jumps(ax: Axes, regions: Any, curves: list[tuple[Any, Any]], colour: Any) -> None:
    ends = [(0, 0)] if len(curves[0][0]) == 1 else []
    for i, ((_, before), (_, after)) in enumerate(pairwise(curves)):
        if not math.isclose(before[-1], after[0], rel_tol=1e-9, abs_tol=1e-12):
            ends += [(i, -1), (i + 1, 0)]
    for i, end in ends:
        taken = regions[i].includes_high if end else regions[i].includes_low
        xs, ys = curves[i]
        fill = colour if taken else ax.get_facecolor()
        ax.plot(xs[end], ys[end], "o", color=colour, markerfacecolor=fill, zorder=3 + taken)


def _name_moves(canvas: Canvas, regions: Any, curves: list[tuple[Any, Any]]) -> list[str]:
    """Write each region's move in it, away from the curve; return a note on those with no room.

    If some move is too long for that, the regions get letters, and a key has the moves.
    """
    ax = canvas.axes()
    (left, right), middle = ax.get_xlim(), sum(ax.get_ylim()) / 2
    points = figures.room(ax)[0] / (right - left)
    wide, unnamed = list[tuple[str, float, float, bool]](), []
    for region, (xs, ys) in zip(regions, curves, strict=True):
        room, text = points * (xs[-1] - xs[0]), region_moves(region)
        if text and room >= 1.2 * _BREAK_FONT and len(wide) < len(ascii_uppercase):
            wide.append((text, room, (xs[0] + xs[-1]) / 2, ys[len(ys) // 2] > middle))
        elif text:
            unnamed.append(f"{text} for {with_roots(region._where)}")
    is_keyed = any(figures.text_width(text, _BREAK_FONT) + 6 > room for text, room, *_ in wide)
    for letter, (text, _, x, is_high) in zip(ascii_uppercase, wide, strict=False):
        y, side = (0.03, "bottom") if is_high else (0.97, "top")
        look: dict[str, Any] = {"ha": "center", "va": side, "in_layout": False, "gid": "move"}
        look |= {"fontsize": _BREAK_FONT, "transform": ax.get_xaxis_transform()}
        ax.text(x, y, letter if is_keyed else literal(text), **look)
    more = f"; and {len(unnamed) - 3:,} more" if len(unnamed) > 3 else ""
    narrow = f" It is {'; '.join(unnamed[:3])}{more}." if unnamed else ""
    notes = [f"Each region names its best move.{narrow}"]
    if not is_keyed:
        return notes * any(region._moves for region in regions)
    keys = [f"{x}: {cut(each[0], 60)}" for x, each in zip(ascii_uppercase, wide, strict=False)]
    if not canvas.widen(figures.legend_width(keys) - 0.4):
        return notes + keys
    own = ax.get_legend_handles_labels()[0]
    blanks = [Line2D([], [], linestyle="none", label=literal(key)) for key in keys]
    look = {} if own else {"handlelength": 0, "handletextpad": 0}
    figures.legend(ax, "best move", [*own, *blanks], **look)
    return notes * bool(narrow)


def _mark_breaks(ax: Axes, breaks: list[Any]) -> None:
    """Rule a line at each break, and write above as many of their values as fit."""
    left, right = ax.get_xlim()
    points = figures.room(ax)[0] / (right - left)
    ticks, free = {}, [-math.inf, -math.inf]  # where each of two lines of text has room again
    for end in breaks:
        x, text = as_float(end), short_number(end, 9)
        ax.axvline(x, color=GREY, linestyle=":", linewidth=1, zorder=1, gid="break")
        half = (figures.text_width(text, _BREAK_FONT) / 2 + 4) / points
        if x - half >= free[0]:
            ticks[x], free[0] = text, x + half
        elif x - half >= free[1]:
            ticks[x], free[1] = f"{text}\n", x + half
    if ticks:
        top = ax.secondary_xaxis("top")
        top.set_xticks(list(ticks), list(ticks.values()), fontsize=_BREAK_FONT)
        top.spines["top"].set_visible(False)
        top.tick_params(color=GREY)
