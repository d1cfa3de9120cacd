"""How `plot` draws each of the four charts. Importing this loads matplotlib."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import groupby
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from symgame import FormatError, Table
from symgame.display import canvas as figures
from symgame.display.plots import maps
from symgame.display.wording import counted, either
from symgame.four21.policies import POLICIES
from symgame.tables.table import is_number

_CHANCES = {
    "first": "first player, on the last cast",
    "first_total": "first player, on any cast",
    "next": "next player",
}
_UTILITIES = {
    "transfer": "tokens transferred",
    "max": "highest face",
    "sum": "sum of faces",
    "product": "product of faces",
    "product_minus_one": "product of (face \N{MINUS SIGN} 1)",
}
_FUZZY = {False: "other utilities", True: "fuzzy utilities"}


def _read_kind(kind: str | None, x: object, kinds: list[str], chart: str) -> Any:
    if x is not None:
        figures.pick(x, [], "x", f"The {chart} chart")
    return figures.pick(kind or kinds[0], kinds, "kind", f"The {chart} chart")


def _runs(names: Sequence[Any]) -> list[tuple[Any, int, int]]:
    """Return each run of equal names, with its first and its last index."""
    runs = [(name, [i for i, _ in run]) for name, run in groupby(enumerate(names), lambda x: x[1])]
    return [(name, indices[0], indices[-1]) for name, indices in runs]


def success(canvas: figures.Canvas, table: Table, kind: str | None, x: object) -> None:
    """Draw a group of bars for each goal and number of casts."""
    _read_kind(kind, x, ["bars"], "success")
    series = {
        _CHANCES[name]: list(map(figures.as_float, table[name])) for name in table.columns[2:]
    }
    rows = range(len(table))
    ax = canvas.axes(7.4, min(max(2.6, 1 + 0.1 * (len(series) + 0.5) * len(table)), 40))
    height = 0.8 / len(series)
    for i, (name, chances) in enumerate(series.items()):
        shift = (i - (len(series) - 1) / 2) * height
        colour = figures.COLOURS[list(_CHANCES.values()).index(name)]
        style = canvas.style(Rectangle, height=height, color=colour, label=name)
        ax.barh([row + shift for row in rows], chances, **style)
    figures.frame(ax, "probability of success", "goal")
    ax.grid(axis="y", visible=False)
    ax.grid(axis="x", color=figures.GREY, alpha=0.25, linewidth=0.6)
    ax.set_ylim(len(table) - 0.5, -0.5)
    for _, first, _ in _runs(table["goal"])[1:]:
        ax.axhline(first - 0.5, color=figures.GREY, linewidth=0.6)
    figures.legend(ax)
    names = [f"{goal}, with {counted(casts, 'cast')}" for goal, casts, *_ in table]
    figures.name_ticks(ax, "y", rows, names)


def _rule_gaps(ax: Axes, rule: Callable[..., Any], names: Sequence[Any]) -> None:
    """Rule a gap between each two runs of rows or columns."""
    for _, first, _ in _runs(names)[1:]:
        rule(first - 0.5, color=ax.get_facecolor(), linewidth=4)


def _name_runs(ax: Axes, side: Literal["top", "right"], names: Sequence[str]) -> None:
    """Set each run of columns or rows apart, and name it once."""
    _rule_gaps(ax, ax.axvline if side == "top" else ax.axhline, names)
    outer = ax.secondary_xaxis("top") if side == "top" else ax.secondary_yaxis("right")
    runs = _runs(names)
    look: dict[str, Any] = {"rotation": 90, "va": "center"} if side == "right" else {}
    middles = [(first + last) / 2 for _, first, last in runs]
    outer.set_ticks(middles, [figures.literal(run[0]) for run in runs], fontweight="bold", **look)
    outer.tick_params(length=0)
    outer.spines[:].set_visible(False)


def _fit_page(canvas: figures.Canvas, width: float, rows: int) -> None:
    """Size a dense chart tightly: a notebook shrinks one that is wider than its page."""
    canvas.axes(width, min(max(1.1 + 0.19 * rows, 3.6), 40))


def _utility_name(name: Any) -> Any:
    """Return one of the paper's utilities in words, and a user's own name as it is."""
    family, _, detail = str(name).partition(":")
    if family == "delta" and detail:
        return f"make {either(detail.split('+'))}"
    if family == "random_own" and detail:
        return f"random table {detail}"
    return _UTILITIES.get(name, name)


def failure(canvas: figures.Canvas, table: Table, kind: str | None, x: object) -> None:
    """Draw a heat map of the ways to miss, by player and number of casts."""
    _read_kind(kind, x, ["heatmap"], "failure")
    chances = {(goal, final, who, casts): p for who, goal, _, final, casts, p in table}
    rows = list(dict.fromkeys(key[:2] for key in chances))
    columns = sorted({key[2:] for key in chances})
    across = maps.Side("casts allowed", [counted(casts, "cast") for _, casts in columns])
    down = maps.Side("goal → final combination", [f"{goal} → {final}" for goal, final in rows])
    cells = [[chances.get(row + column) for column in columns] for row in rows]
    _fit_page(canvas, 2.6 + 0.62 * len(columns), len(rows))
    ax = maps.heat_map(canvas, across, down, cells, "probability", logarithmic=True)
    _rule_gaps(ax, ax.axhline, [goal for goal, _ in rows])
    _name_runs(ax, "top", [f"{who} player" for who, _ in columns])


def policies(canvas: figures.Canvas, table: Table, kind: str | None, x: object) -> None:
    """Draw a heat map of utilities by policies."""
    _read_kind(kind, x, ["heatmap"], "policy")
    known = {p.name: f"{'dynamic' if p.dynamism else 'static'} {p.horizon}" for p in POLICIES}
    columns = table.columns[2:]
    across = maps.Side("policy and its horizon", [known.get(name, name) for name in columns])
    down = maps.Side("utility", list(map(_utility_name, table["utility"])))
    scale = (
        "expected utility"
        if "random" in table.columns
        else "policy utility: random play 0, best play 1"
    )
    _fit_page(canvas, 3.8 + 0.55 * len(columns), len(table) + 2)
    ax = maps.heat_map(canvas, across, down, [row[2:] for row in table], scale)
    _name_runs(ax, "right", [f"{who} player" for who in table["player"]])
    groups = [f"with{'' if str(name).endswith('+s') else 'out'} serendipity" for name in columns]
    _name_runs(ax, "top", [x * (name in known) for x, name in zip(groups, columns, strict=True)])


def serendipity(canvas: figures.Canvas, table: Table, kind: str | None, x: object) -> None:
    """Draw the gains as a histogram, or one by one in rising order."""
    kind = _read_kind(kind, x, ["histogram", "gains"], "serendipity")
    gains = [(figures.as_float(row[0]), bool(row[-1])) for row in table if is_number(row[0])]
    if not gains:
        raise FormatError(
            "Every gain is undefined, so there is nothing to plot.",
            "Use utilities and a size at which some choice matters.",
        )
    ax = canvas.axes(figures.SIZE[0] + figures.legend_width(list(_FUZZY.values())))
    meaning = "gain in policy utility from serendipity"
    if kind == "histogram":
        _histogram(canvas, ax, gains)
        figures.frame(ax, meaning, "cases")
    else:
        for fuzzy, name in _FUZZY.items():
            ranks = [rank for rank, gain in enumerate(gains, 1) if gain[1] == fuzzy]
            look = {"marker": "os"[fuzzy], "markersize": 3, "linestyle": "none"}
            style = canvas.style(Line2D, color=figures.COLOURS[fuzzy], label=name, **look)
            ax.plot(ranks, [gains[rank - 1][0] for rank in ranks], **style)
        figures.frame(ax, "cases, by rising gain", meaning)
        figures.whole_ticks(ax.xaxis, [len(gains)])
    figures.legend(ax)
    if undefined := len(table) - len(gains):
        figures.footnote(ax, [f"Not drawn: {counted(undefined, 'undefined gain')}."])


def _histogram(canvas: figures.Canvas, ax: Axes, gains: list[tuple[float, bool]]) -> None:
    """Bins start at round numbers, so that a loss never shares one with a gain."""
    low, high = min(0, min(gains)[0]), max(0, max(gains)[0])
    ticks = MaxNLocator(24, steps=[1, 2, 5, 10]).tick_values(low, high if high > low else 1)
    width = Fraction(f"{ticks[1] - ticks[0]:.1g}")
    counts = Counter((math.floor(Fraction(repr(gain)) / width), fuzzy) for gain, fuzzy in gains)
    bins = sorted({index for index, _ in counts})
    for fuzzy, name in _FUZZY.items():
        look = {"width": float(width), "edgecolor": ax.get_facecolor(), "linewidth": 0.6}
        ax.bar(
            [float(index * width) for index in bins],
            [counts[index, fuzzy] for index in bins],
            bottom=[fuzzy * counts[index, False] for index in bins],
            align="edge",
            **canvas.style(
                Rectangle, color=figures.COLOURS[fuzzy], label=figures.literal(name), **look
            ),
        )
    ax.set_ylim(0, 1.05 * max(counts[index, False] + counts[index, True] for index in bins))
    figures.whole_ticks(ax.yaxis, [len(gains)])
