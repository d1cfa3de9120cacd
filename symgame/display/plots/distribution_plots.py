"""Distributions, alone or compared."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from symgame.display import canvas as figures
from symgame.display.canvas import MARKERS, SIZE, Canvas, as_float, label, pick
from symgame.display.wording import short_label, short_number
from symgame.distributions.distribution import Distribution
from symgame.distributions.outcomes import in_order
from symgame.errors import FormatError
from symgame.tables.table import is_number

_KINDS = {
    "exactly": "probability",
    "at_least": "probability of at least this",
    "at_most": "probability of at most this",
}
_BARS = 400  # more outcomes than this leave a bar less than a point
_GROUPED = 60
_MARKED = 40
_INVISIBLE = 1 / 1000  # of the highest point


def draw(canvas: Canvas, series: Mapping[Any, Distribution], kind: str | None, x: Hashable) -> None:
    """Draw bars, or steps for the running totals. The label `None` needs no key."""
    kind = pick("exactly" if kind is None else kind, list(_KINDS), "kind", "A distribution's plot")
    if x is not None:
        pick(x, ["outcome"], "x", "A distribution's plot")
    outcomes = list(dict.fromkeys(o for each in series.values() for o in each))
    if kind != "exactly" or not any(isinstance(outcome, str) for outcome in outcomes):
        outcomes = in_order(outcomes)  # but names stay in the order that their author chose
    numeric = all(map(is_number, outcomes))
    xs = [as_float(o) for o in outcomes] if numeric else range(len(outcomes))
    x_of = {o: at for o, at in zip(outcomes, xs, strict=True) if math.isfinite(at)}
    if not x_of:
        raise FormatError(
            "The distribution lists no finite outcome, so there is nothing to plot.",
            "Widen up_to or down_to, or cut the game off with with_horizon.",
        )
    numeric = numeric and len(set(x_of.values())) == len(x_of)
    if not numeric:
        x_of = {outcome: at for at, outcome in enumerate(x_of)}
    heights = {name: _heights(each, outcomes, kind) for name, each in series.items()}
    names = [short_label(name) for name in series if name is not None]
    texts = [] if numeric else [short_label(outcome) for outcome in x_of]
    width = min(max(SIZE[0], 0.26 * len(texts) + 1), 16) + figures.legend_width(names)
    ax = canvas.axes(width, SIZE[1] + max(map(len, texts), default=0) / 25)
    is_first = not ax.has_data()
    points = {
        name: [(x_of[o], p) for o, p in found.items() if o in x_of]
        for name, found in heights.items()
    }
    if kind == "exactly":
        draw_bars(canvas, ax, points, sorted(x_of.values()))
    else:
        _steps(canvas, ax, points, "steps-pre" if kind == "at_least" else "steps-post")
    figures.frame(ax, "outcome", _KINDS[kind])
    figures.legend(ax)
    if numeric:
        figures.whole_ticks(ax.xaxis, list(x_of.values()))
    else:
        figures.name_ticks(ax, "x", list(x_of.values()), texts)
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


def draw_bars(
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
