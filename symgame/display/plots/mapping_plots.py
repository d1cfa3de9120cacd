"""A mapping from positions or labels to numbers, such as `visits()`, as bars."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from typing import Any

from symgame.analysis.positions import sorted_states
from symgame.display import canvas as figures
from symgame.display.canvas import SIZE, Canvas, as_float, pick
from symgame.display.plots.distribution_plots import draw_bars
from symgame.display.wording import short_label
from symgame.errors import FormatError
from symgame.models.model import arguments_of
from symgame.numbers.reading import as_number, show
from symgame.tables.table import is_number

_NAMED = 3  # of the keys that are not drawn


def draw(canvas: Canvas, numbers: Mapping[Any, Any], kind: str | None, x: Hashable) -> None:
    """Draw a bar for each key: positions sorted, and labels in the order given."""
    pick("bars" if kind is None else kind, ["bars"], "kind", "A mapping's plot")
    if x is not None:
        pick(x, [], "x", "A mapping's plot")
    are_positions = all(map(arguments_of, numbers))
    heights = {key: _height(key, numbers[key]) for key in numbers}
    keys = [key for key in heights if math.isfinite(heights[key])]
    if not keys:
        raise FormatError(
            "The mapping has no finite number, so there is nothing to plot.",
            "Where play never ends, plot the solution's long_run() in place of its visits().",
        )
    keys = sorted_states(keys) if are_positions else keys
    xs = [as_float(key) for key in keys] if all(map(is_number, keys)) else []
    names = []
    if len(set(filter(math.isfinite, xs))) < len(keys):
        xs, names = list(range(len(keys))), list(map(short_label, keys))
    width = min(max(SIZE[0], 0.26 * len(names) + 1), 16)
    ax = canvas.axes(width, SIZE[1] + max(map(len, names), default=0) / 25)
    draw_bars(
        canvas, ax, {None: list(zip(xs, map(heights.__getitem__, keys), strict=True))}, sorted(xs)
    )
    figures.frame(ax, "position" if are_positions else "", "")
    if names:
        figures.name_ticks(ax, "x", xs, names)
    else:
        figures.whole_ticks(ax.xaxis, xs)
    if missing := [short_label(key) for key in heights if not math.isfinite(heights[key])]:
        more = f" and {len(missing) - _NAMED:,} more" if len(missing) > _NAMED else ""
        figures.footnote(ax, [f"Not finite, so not drawn: {', '.join(missing[:_NAMED])}{more}."])


def _height(key: Any, value: Any) -> float:
    if isinstance(value, float):
        return value
    if (number := as_number(value)) is None:
        raise FormatError(
            f"The mapping cannot be plotted: {show(key, 80)} has {show(value, 80)}.",
            "Map every key to a number, or every key to a Distribution.",
        )
    return as_float(number)
