"""Distributions, alone or compared, and mappings to numbers such as `visits()`."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from symgame.analysis.positions import sorted_states
from symgame.display import canvas as figures
from symgame.display.canvas import MARKERS, Bottom, Canvas, as_float, label, pick
from symgame.display.wording import short_label, short_number
from symgame.distributions.distribution import Distribution
from symgame.distributions.outcomes import in_order
from symgame.errors import FormatError
from symgame.models.model import arguments_of
from symgame.numbers.reading import as_number, show
from symgame.tables.table import is_number

_KINDS = {
    "exactly": "probability",
    "at_least": "probability of at least this",
    "at_most": "probability of at most this",
}
_BARS = 400  # more outcomes than this leave a bar less than a point
_GROUPED = 60
_MARKED = 40
_NAMED = 3  # of the keys that are not drawn
_INVISIBLE = 1 / 1000  # of the highest point


def draw_distributions(
    canvas: Canvas, series: Mapping[Any, Distribution], kind: str | None, x: Hashable
) -> None:
    """Draw bars, or steps for the running totals. The label `None` needs no key."""
    kind = pick(kind, list(_KINDS), "kind", "A distribution's plot")
    pick(x, ["outcome"], "x", "A distribution's plot")
    outcomes = list(dict.fromkeys(o for each in series.values() for o in each))
    if kind != "exactly" or not any(isinstance(outcome, str) for outcome in outcomes):
        outcomes = in_order(outcomes)  # but names stay in the order that their author chose
    are_numbers = all(map(is_number, outcomes))
    if not (drawn := [o for o in outcomes if not are_numbers or math.isfinite(as_float(o))]):
        raise FormatError(
            "The distribution lists no finite outcome, so there is nothing to plot.",
            "Widen up_to or down_to, or cut the game off with with_horizon.",
        )
    bottom = Bottom(drawn)
    x_of, numeric = bottom.x_of, bottom.is_numeric
    heights = {name: _heights(each, outcomes, kind) for name, each in series.items()}
    names = [short_label(name) for name in series if name is not None]
    ax = canvas.axes(*bottom.size(figures.legend_width(names)))
    is_first = not ax.has_data()
    points = {
        name: [(x_of[o], p) for o, p in found.items() if o in x_of]
        for name, found in heights.items()
    }
    if kind == "exactly":
        _bars(canvas, ax, points, sorted(x_of.values()))
    else:
        _steps(canvas, ax, points, "steps-pre" if kind == "at_least" else "steps-post")
    figures.frame(ax, "outcome", _KINDS[kind])
    figures.legend(ax)
    bottom.set_ticks(ax)
    notes = [note for name, each in series.items() for note in _unlisted(name, each, x_of)]
    if numeric and is_first and kind == "exactly":
        notes += _frame_the_visible(ax, [point for each in points.values() for point in each])
    figures.footnote(ax, notes)
    for gap in (gap for each in series.values() for gap in each._gaps if numeric and gap.ends):
        if (gap.low is None) != (gap.high is None):  # an arrowhead says that outcomes go on
            at, head = (1, ">") if gap.high is None else (0, "<")
            ax.scatter(at, 0, 60, "0.2", marker=head, transform=ax.transAxes, clip_on=False)


def _heights(distribution: Distribution, outcomes: Sequence[Any], kind: str) -> dict[Any, float]:
    chances = {outcome: as_float(p) for outcome, p in distribution.items()}
    own = [outcome for outcome in outcomes if outcome in chances]
    if kind == "exactly":
        return {outcome: chances[outcome] for outcome in own}
    total = getattr(distribution, kind)
    if distribution.tail != 0:
        return {outcome: as_float(total(outcome)) for outcome in own}
    total(outcomes[0])  # refuses outcomes that have no order
    # Summing from the thin end keeps small chances accurate on a logarithmic scale.
    inward = own[::-1] if kind == "at_least" else own
    sums = dict(zip(inward, accumulate(chances[outcome] for outcome in inward), strict=True))
    return {outcome: sums[outcome] for outcome in own}


def draw_mapping(canvas: Canvas, numbers: Mapping[Any, Any], kind: str | None, x: Hashable) -> None:
    """Draw a bar for each key: positions sorted, and labels in the order given."""
    pick(kind, ["bars"], "kind", "A mapping's plot")
    pick(x, [], "x", "A mapping's plot")
    are_positions = all(map(arguments_of, numbers))
    heights = {key: _height(key, numbers[key]) for key in numbers}
    keys = [key for key in heights if math.isfinite(heights[key])]
    if not keys:
        raise FormatError(
            "The mapping has no finite number, so there is nothing to plot.",
            "Where play never ends, plot the solution's long_run() in place of its visits().",
        )
    bottom = Bottom(sorted_states(keys) if are_positions else keys)
    ax = canvas.axes(*bottom.size())
    points = [(at, heights[key]) for key, at in bottom.x_of.items()]
    _bars(canvas, ax, {None: points}, sorted(bottom.x_of.values()))
    figures.frame(ax, "position" if are_positions else "", "")
    bottom.set_ticks(ax)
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


def _bars(
    canvas: Canvas, ax: Axes, series: Mapping[Any, list[tuple[float, float]]], all_xs: list[float]
) -> None:
    """Draw each series' points as bars, or as stems or dots where bars would be too thin."""
    step = min((b - a for a, b in pairwise(all_xs)), default=1)
    slots = (all_xs[-1] - all_xs[0]) / step + 1
    colours = figures.series_colours(ax, len(series))
    for i, (name, points) in enumerate(series.items()):
        xs, ys = [x for x, _ in points], [y for _, y in points]
        own = {"color": colours[i], "label": None if name is None else label(name)}
        if slots * len(series) <= (_BARS if len(series) == 1 else _GROUPED):
            width = (0.8 if slots <= 100 or _seen(ys) <= _GROUPED else 1) * step / len(series)
            shift = (i - (len(series) - 1) / 2) * width
            ax.bar([x + shift for x in xs], ys, **canvas.style(Rectangle, width=width, **own))
        elif len(series) == 1:
            stems = ax.vlines(xs, 0, ys, gid="series", **canvas.style(LineCollection, **own))
            stems.sticky_edges.y.append(0)
        else:
            # Points alone: a line would pass over outcomes that cannot happen.
            dots = {"marker": MARKERS[i % len(MARKERS)], "markersize": 4 if slots <= 100 else 2}
            style = canvas.style(Line2D, linestyle="none", **dots, **own)
            ax.plot(xs, ys, gid="series", **style)


def _seen(heights: list[float]) -> int:
    least = max(heights, default=0) * _INVISIBLE
    return sum(height >= least for height in heights)


def _steps(
    canvas: Canvas, ax: Axes, series: Mapping[Any, list[tuple[float, float]]], shape: str
) -> None:
    colours = figures.series_colours(ax, len(series))
    for i, (name, points) in enumerate(series.items()):
        marker = MARKERS[i % len(MARKERS)] if len(points) <= _MARKED else None
        own = {"color": colours[i], "label": None if name is None else label(name)}
        style = canvas.style(Line2D, drawstyle=shape, marker=marker, markersize=4, **own)
        ax.plot([x for x, _ in points], [y for _, y in points], gid="series", **style)
    ax.update_datalim([(0, 0), (0, 1)], updatex=False)


def _unlisted(name: Any, distribution: Distribution, x_of: Mapping[Any, float]) -> list[str]:
    whose = "" if name is None else f" for {short_label(name)}"
    missing = [(short_label(o), p) for o, p in distribution.items() if o not in x_of]
    missing += [("the tail", distribution.tail)] if distribution.tail != 0 else []
    return [f"Not drawn{whose}: {what}, of probability {short_number(p)}." for what, p in missing]


def _frame_the_visible(ax: Axes, points: list[tuple[float, float]]) -> list[str]:
    """Leave out of view a long tail that is too low to be seen, and say how far it goes."""
    peak = max(y for _, y in points)
    seen = [x for x, y in points if y >= peak * _INVISIBLE]
    low, high = min(x for x, _ in points), max(x for x, _ in points)
    if len(points) <= _GROUPED or max(seen) - min(seen) >= 0.7 * (high - low):
        return []
    margin = 0.05 * (max(seen) - min(seen)) + 1
    ax.set_xlim(min(seen) - margin, max(seen) + margin)
    return [
        f"Out of view: outcomes too rare to be seen. Those listed run from {low:g} to {high:g}."
    ]
