"""What all figures share: their axes, colours, and text that stays text."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any

import matplotlib as mpl
import sympy
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from symgame.display.wording import exact, short_label
from symgame.errors import FormatError, SymbolicError
from symgame.numbers.reading import Number, show
from symgame.tables.table import is_constant

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
COLOURS = (BLUE, ORANGE, GREEN, VERMILION, "#CC79A7", "#56B4E9", "#F0E442", "#555555")
GREY = "#8a8a8a"
MARKERS = "os^Dv<>P"
SIZE = (6.4, 4.0)  # inches


class Canvas:
    """The axes to draw on, made only once the data has proved fit and its size is known."""

    def __init__(
        self,
        ax: Axes | None,
        figsize: tuple[float, float] | None = None,
        style: dict[str, Any] | None = None,
    ) -> None:
        if ax is not None and not isinstance(ax, Axes):
            raise FormatError(
                f"ax must be one matplotlib Axes, not {show(ax, 80)}.",
                "Make one with figure, ax = plt.subplots(), or leave ax out.",
            )
        self._ax: Axes | None = ax
        self._is_own = ax is None
        self._figsize = figsize
        self._style = style or {}
        self._others: list[Axes] = []  # the panels after the first

    def axes(self, width: float = SIZE[0], height: float = SIZE[1]) -> Axes:
        """Return the caller's axes, or new ones in a figure of about this many inches."""
        if self._ax is None:
            from matplotlib import pyplot

            size = self._figsize or (width, height)
            layout = ConstrainedLayoutEngine(w_pad=0.07, h_pad=0.07)
            self._ax = pyplot.figure(figsize=size, layout=layout).add_subplot()
        return self._ax

    def panels(self) -> list[Axes]:
        """Return all the axes that have been drawn on, from left to right."""
        return [self.axes(), *self._others]

    def split(self, titles: Sequence[str]) -> list[Axes]:
        """Return a panel for each title. Several share the place of the axes, and its y axis."""
        ax = self.axes()
        if len(titles) > 1:
            if (place := ax.get_subplotspec()) is None:
                raise FormatError("This ax cannot be split in panels.", "Make it with subplots().")
            grid = place.subgridspec(1, len(titles))
            ax.set_subplotspec(grid[0])
            self._others = [
                ax.figure.add_subplot(grid[i], sharey=ax) for i in range(1, len(titles))
            ]
        for panel, title in zip(self.panels(), titles, strict=True):
            if title:
                panel.set_title(literal(title), fontsize="medium")
            if panel is not ax:
                panel.tick_params(labelleft=False)
        return self.panels()

    def widen(self, inches: float) -> bool:
        """Make room for a key, unless the caller has fixed the size; tell whether there is room."""
        if is_free := self._is_own and self._figsize is None:
            figure: Any = self.axes().figure
            figure.set_figwidth(figure.get_figwidth() + inches)
        return is_free

    def discard(self) -> None:
        """Close a figure that was left half drawn, so that a notebook does not show it."""
        if self._is_own and self._ax is not None:
            from matplotlib import pyplot

            pyplot.close(self._ax.figure)  # type: ignore[arg-type]

    def style(self, artist: type[Artist], **defaults: Any) -> dict[str, Any]:
        """Return an artist's keywords: the caller's, over the defaults."""
        return defaults | normalize_kwargs(self._style, artist)


def literal(text: str) -> str:
    """Return text that matplotlib will neither read as a formula nor hide from a legend."""
    guard = "\N{ZERO WIDTH SPACE}" if text.startswith("_") else ""
    return guard + text.replace("$", r"\$")


def label(cell: object) -> str:
    """Return a cell as matplotlib is to show it."""
    return literal(short_label(cell))


def font_size(name: str = "xtick.labelsize") -> float:
    """Return one of matplotlib's font sizes in points."""
    return FontProperties(size=mpl.rcParams[name]).get_size_in_points()  # type: ignore[index]


def text_width(text: str, size: float, weight: str = "normal") -> float:
    """Return how many points wide a line of text is."""
    return size * _width(text, weight, tuple(mpl.rcParams["font.family"]))


@lru_cache(maxsize=4096)
def _width(text: str, weight: str, family: tuple[str, ...]) -> float:
    font = FontProperties(family=list(family), size=100, weight=weight)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 100


def room(ax: Axes) -> tuple[float, float]:
    """Return the axes' width and height in points, once the figure is laid out."""
    figure: Any = ax.figure.figure
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    return ax.bbox.width * 72 / figure.dpi, ax.bbox.height * 72 / figure.dpi


def as_float(number: Number) -> float:
    """Return a number to draw, and refuse a formula."""
    number = exact(number)
    if symbols := sorted(map(str, getattr(number, "free_symbols", ()))):
        raise SymbolicError(
            f"{show(number, 80)} cannot be plotted: it is a formula in {', '.join(symbols)}.",
            "Put numbers in for the symbols, sweep a grid of numbers, or plot the solution of "
            f"solve(game, over=({symbols[0]}, low, high)).",
        )
    near = float(number)
    if math.isinf(near) and number not in (sympy.oo, -sympy.oo):
        raise FormatError(
            f"{show(number, 80)} is too large to be plotted.",
            "Plot its logarithm, or numbers below 1e308.",
        )
    return near


def pick(given: object, known: Sequence[Any], what: str, of: str) -> Any:
    """Return the one of `known` that is meant, however cased or spaced; by default the first."""

    def plain(name: Any) -> str:
        return "".join(mark for mark in str(name).lower() if mark not in " _-")

    if given is None:
        return next(iter(known), None)
    if given in known:
        return given
    meant = [name for name in known if plain(name) == plain(given)]
    if len(meant) != 1:
        advice = f"Use {', '.join(map(repr, known))}." if known else f"Leave {what} out."
        raise FormatError(f"{of} has no {what}={show(given, 80)}.", advice)
    return meant[0]


def frame(ax: Axes, xlabel: str, ylabel: str) -> None:
    """Name the axes of a chart, and give it a quiet grid."""
    ax.set(xlabel=xlabel, ylabel=ylabel, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color=GREY, alpha=0.25, linewidth=0.6)


def whole_ticks(axis: Any, coordinates: Sequence[float]) -> None:
    """Keep ticks off the fractions between coordinates that are all whole."""
    if all(float(x).is_integer() for x in coordinates):
        short = axis.axis_name == "x" and max(map(abs, coordinates), default=0) < 100
        bins: Any = 13 if short and axis.axes.bbox.width > 4 * axis.figure.dpi else "auto"
        steps = [1, 2, 5, 10]
        axis.set_major_locator(MaxNLocator(bins, integer=True, steps=steps, min_n_ticks=1))


def name_ticks(ax: Axes, side: str, coordinates: Sequence[float], names: Sequence[str]) -> None:
    """Name evenly spread coordinates: turned if they are too wide, and thinned if too many."""
    size = font_size(f"{side}tick.labelsize")
    axis = ax.xaxis if side == "x" else ax.yaxis
    axis.set_ticks([])
    pitch = room(ax)[side == "y"] / (len(coordinates) + 0.5)
    turn: dict[str, Any] = {}
    need = 1.15 * size
    if side == "x":
        need = max(text_width(name, size) for name in names[:500]) + 0.6 * size
        # Numbers can be skipped, since the reader fills them in.
        if need > pitch and not all(name.isdigit() and len(name) < 5 for name in names):
            turn, need = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}, 1.6 * size
    every = math.ceil(need / pitch)
    axis.set_ticks(coordinates[::every], [literal(name) for name in names[::every]], **turn)


class Bottom:
    """The x axis of a chart. Distinct numbers stand at their values; other labels in a row."""

    def __init__(self, labels: Sequence[Any]) -> None:
        xs = list(map(as_float, labels)) if all(map(is_constant, labels)) else []
        self.is_numeric = len(set(filter(math.isfinite, xs))) == len(labels)
        self.x_of = dict(zip(labels, xs if self.is_numeric else count(), strict=False))
        self._names = [] if self.is_numeric else list(map(short_label, labels))

    def size(self, key: float = 0) -> tuple[float, float]:
        """Return the inches of a figure with room for the names, and for a `key` so wide."""
        width = min(max(SIZE[0], 0.26 * len(self._names) + 1), 16)
        return width + key, SIZE[1] + max(map(len, self._names), default=0) / 25

    def set_ticks(self, ax: Axes) -> None:
        """Mark round numbers, or name the labels."""
        if self.is_numeric:
            whole_ticks(ax.xaxis, list(self.x_of.values()))
        else:
            name_ticks(ax, "x", list(self.x_of.values()), self._names)


def legend(ax: Axes, title: str | None = None, handles: Sequence[Artist] = (), **look: Any) -> None:
    """Put the key beside the axes, where it hides nothing."""
    handles = handles or ax.get_legend_handles_labels()[0]
    if handles:
        placement: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
        columns = math.ceil(len(handles) / 14)
        ax.legend(
            handles=handles,
            title=title,
            frameon=False,
            alignment="left",
            ncols=columns,
            **placement | look,
        )


def legend_width(names: Sequence[str]) -> float:
    """Return how many inches a figure must grow to hold a key."""
    widest = max((text_width(name, font_size("legend.fontsize")) for name in names), default=-45)
    return math.ceil(len(names) / 14) * (widest + 45) / 72


def footnote(ax: Axes, notes: Sequence[str]) -> None:
    """Say under the axes what the figure does not show."""
    if notes:
        width = max(20, int(room(ax)[0] / (0.56 * 8.5)))
        text = "\n".join(textwrap.fill(note, width) for note in notes)
        below: Any = ("axes fraction", ax.xaxis.label)
        placement: dict[str, Any] = {"xycoords": below, "textcoords": "offset points", "va": "top"}
        ax.annotate(
            literal(text), (0, 0), (0, -5), fontsize=8.5, annotation_clip=False, **placement
        )


def series_colours(ax: Axes, series: int) -> list[Any]:
    """Return a colour for each of so many series, after those that the axes hold already."""
    if series > len(COLOURS):
        return [mpl.colormaps["viridis"](0.9 * i / (series - 1)) for i in range(series)]
    used = len(ax.containers) + sum(x.get_gid() == "series" for x in (*ax.lines, *ax.collections))
    return [COLOURS[(used + i) % len(COLOURS)] for i in range(series)]
