"""Grids of coloured cells: heat maps of numbers, and maps of named answers."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection, QuadMesh
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from numpy.typing import NDArray

from symgame.analysis.cards import Varies
from symgame.display import canvas as figures
from symgame.display.canvas import BLUE, COLOURS, ORANGE, Canvas, as_float, literal
from symgame.display.wording import MINUS, short_label
from symgame.distributions.outcomes import in_order
from symgame.numbers.text import as_text
from symgame.tables.table import is_constant, is_number

_CELL_FONT, _SMALLEST_FONT = 9, 6
_WRITTEN = 1500  # cells; more are told by colour alone
_TICKED = 25  # numbers along a side; more get round ticks
_ODD = "#d9d9d9"
_ANSWERS: tuple[str, ...] = ("#56B4E9", ORANGE, *COLOURS[2:5], BLUE, *COLOURS[6:])
_ANSWERS += tuple(mpl.colors.to_hex(mpl.colormaps["Set3"](i)) for i in (0, 2, 3, 6, 1, 7, 9, 5))
_ANSWERS += ("#8c564b", "#332288", "#999933", "#882255")
ANSWER_COLOURS = len(_ANSWERS)
BREAK = "\N{HORIZONTAL ELLIPSIS}"  # the label of a blank that stands for many numbers


@dataclass(frozen=True)
class Side:
    """One side of a grid: its name, and the label of each row or column.

    With several `panels`, which are titles, a row of cells runs through the labels once for each.
    """

    name: str
    labels: Sequence[Any]
    panels: Sequence[str] = ("",)

    def scale(self) -> list[float] | None:
        """Return the labels as coordinates, if they are numbers that rise about evenly."""
        if not all(map(is_constant, self.labels)):
            return None
        centres = [as_float(x) for x in self.labels]
        steps = [b - a for a, b in pairwise(centres)]
        slack = 2 if len(centres) > _TICKED else 1.001
        even = not steps or 0 < max(steps) <= slack * min(steps)
        return centres if even and all(map(math.isfinite, centres)) else None

    def centres(self) -> list[float]:
        """Return the middle of each row or column."""
        return self.scale() or list(range(len(self.labels)))

    def edges(self) -> list[float]:
        """Return the borders between the rows or the columns."""
        centres = self.centres()
        half = min((b - a for a, b in pairwise(centres)), default=1) / 2
        return [centres[0] - half, *((a + b) / 2 for a, b in pairwise(centres)), centres[-1] + half]

    def texts(self) -> list[str]:
        """Return the labels as they are written."""
        return [short_label(x, 48) for x in self.labels]


def heat_map(
    canvas: Canvas,
    across: Side,
    down: Side,
    cells: Sequence[Sequence[Any]],
    name: str,
    logarithmic: bool = False,
) -> Axes:
    """Colour numbers by their size. An infinity or a text is grey, and `None` is blank."""
    values = np.array(
        [[as_float(x) if is_number(x) else np.nan for x in row] for row in cells], float
    )
    finite = np.isfinite(values)
    largest = np.abs(values[finite]).max(initial=0)
    whole = bool((values[finite] % 1 == 0).all())
    digits = 0 if whole else max(0, min(3, 3 - math.floor(math.log10(largest))))

    def text(cell: Any, value: float) -> str:
        if not math.isfinite(value):
            return "" if cell is None else "varies" if type(cell) is Varies else short_label(cell)
        if not 0.01 <= largest < 10**6:
            return f"{value:.3g}"
        rounded = as_text(value, "decimal", digits)
        return rounded if float(rounded) or not value else f"{value:.0e}".replace("e-0", "e-")

    texts = [list(map(text, row, near)) for row, near in zip(cells, values, strict=True)]
    odd = ~finite & (np.array(texts, str) != "")
    texts = [[x.replace("-", MINUS) if x[-1:].isdigit() else x for x in row] for row in texts]
    ax = _axes(canvas, across, down, texts, 1.1)
    scale = {"norm": "log"} if logarithmic and largest else {}
    mesh = _mesh(
        canvas, across, down, np.ma.masked_invalid(values), canvas.style(QuadMesh, **scale)
    )
    if scale:
        mesh.norm.clip = True  # type: ignore[misc]  # so that 0 takes the lowest colour
    if odd.any():
        _grey(canvas, across, down, odd)
    last, inches = canvas.panels()[-1], ax.bbox.height / ax.figure.dpi
    bar = ax.figure.colorbar(mesh, ax=last, label=literal(name), aspect=6 * inches)
    bar.outline.set_visible(False)
    colours = np.where(odd[..., None], 1.0, mesh.to_rgba(values))
    if not _finish(canvas, across, down, texts, colours) and odd.any():
        meanings = sorted(set(np.array(texts, str)[odd]))
        figures.footnote(ax, [f"Grey cells: {', '.join(meanings[:6])}."])
    return ax


def answer_map(
    canvas: Canvas,
    across: Side,
    down: Side,
    cells: Sequence[Sequence[Any]],
    name: str,
    briefs: Mapping[str, str],
) -> Axes:
    """Give each answer a colour of its own, and a line in the key. `None` is blank.

    When the colours run out, the rarest answers share the last. `briefs` has shorter texts for
    the cells, by those of the key.
    """
    texts = [["" if x is None else short_label(x) for x in row] for row in cells]
    answers = {short_label(x): x for row in cells for x in row if x is not None}
    ranked = in_order([(x, text) for text, x in answers.items() if text != "varies"])
    names = [text for _, text in ranked]
    if len(names) > len(_ANSWERS):
        counts = Counter(text for row in texts for text in row)
        common = sorted(names, key=counts.__getitem__, reverse=True)[: len(_ANSWERS) - 1]
        names = [*(x for x in names if x in common), f"{len(names) - len(common):,} others"]
    colours, other = [*_ANSWERS[: len(names)]], len(names) - 1
    if "varies" in answers:
        names, colours = [*names, "varies"], [*colours, _ODD]
    number = {text: i for i, text in enumerate(names)} | {"": -1}
    codes = np.ma.masked_less([[number.get(text, other) for text in row] for row in texts], 0)
    texts = [[briefs.get(text, text) for text in row] for row in texts]
    key = figures.legend_width([max([*names, name], key=len)] * len(names))
    ax = _axes(canvas, across, down, texts, key, tall=0.215 * min(len(names), 14))
    scale = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(names) - 0.5}
    mesh = _mesh(canvas, across, down, codes, canvas.style(QuadMesh, **scale))
    fills = mesh.to_rgba(np.arange(len(names), dtype=np.int64))
    keys = [Patch(color=fill, label=literal(x)) for x, fill in zip(names, fills, strict=True)]
    figures.legend(canvas.panels()[-1], literal(name), keys)
    _finish(canvas, across, down, texts, mesh.to_rgba(codes))
    return ax


def mix_map(canvas: Canvas, across: Side, down: Side, cells: Sequence[Sequence[Any]]) -> Axes:
    """Share each cell out among its moves, by their chances. `None` is blank."""
    mixes = [[getattr(cell, "chances", {}) for cell in row] for row in cells]
    moves = in_order(dict.fromkeys(move for row in mixes for mix in row for move in mix))
    few, names = len(moves) <= len(_ANSWERS), [short_label(move) for move in moves]
    palette = _ANSWERS if few else mpl.colormaps["viridis"](np.linspace(0, 1, len(moves)))
    colours = dict(zip(moves, palette, strict=False))

    def text(cell: Any, mix: dict[Any, Any]) -> str:
        if len(mix) > 1:
            return " | ".join(f"{as_float(chance):.0%}" for chance in mix.values()) * (len(mix) < 5)
        return "" if cell is None else short_label(*mix) if mix else "varies"

    texts = [list(map(text, row, found)) for row, found in zip(cells, mixes, strict=True)]
    ax = _axes(canvas, across, down, texts, figures.legend_width([max([*names, "move"], key=len)]))
    varies = np.array(texts, str) == "varies"
    _grey(canvas, across, down, varies)
    for i, panel in enumerate(canvas.panels()):
        strips, fills = [], []
        for (low, high), row in zip(pairwise(down.edges()), mixes, strict=True):
            own = row[i * len(across.labels) :]
            for (left, right), mix in zip(pairwise(across.edges()), own, strict=False):
                shares = np.cumsum([0, *map(as_float, mix.values())], dtype=float)
                cuts = left + (right - left) * shares
                strips += [[(a, low), (b, low), (b, high), (a, high)] for a, b in pairwise(cuts)]
                fills += [colours[move] for move in mix]
        panel.add_collection(PolyCollection(strips, facecolors=fills, alpha=0.6, gid="mix"))
    keys = zip(names, colours.values(), strict=True)
    figures.legend(panel, "move", [Patch(color=c, alpha=0.6, label=literal(x)) for x, c in keys])
    _finish(canvas, across, down, texts, np.ones((*varies.shape, 4)))
    return ax


def _grey(canvas: Canvas, across: Side, down: Side, cells: NDArray[np.bool_]) -> None:
    _mesh(canvas, across, down, np.ma.array(cells, mask=~cells), {"cmap": ListedColormap([_ODD])})


def _widest(texts: Sequence[str], size: float) -> float:
    longest = sorted(set(texts), key=len)[-20:]
    return max(figures.text_width(text, size) for text in longest)


def _axes(
    canvas: Canvas, across: Side, down: Side, texts: list[list[str]], key: float, tall: float = 0
) -> Axes:
    """Return axes large enough to write in each cell, or else to name each row and column."""
    columns, rows = len(across.labels) * len(across.panels), len(down.labels)
    cell = max(
        0.4 if len(across.panels) == 1 else 0.3,
        (_widest([text for row in texts for text in row], _CELL_FONT) + 12) / 72,
    )
    if across.scale() is None:
        cell = max(cell, min(1.05, (_widest(across.texts(), figures.font_size()) + 15) / 72))
    titled = len(across.panels) * (_widest(across.panels, figures.font_size()) / 72 + 0.2)
    width, height = max(columns * cell, 3, titled), max(rows * 0.23, min(rows * 0.45, 3.2))
    if width > 9 or (rows > _TICKED and down.scale()):
        width = 5.6 if across.scale() else min(max(5.6, 0.27 * columns), 16)
        width = max(width, titled, min(2.8 * len(across.panels), 9))
        height = min(height, 4.2) if down.scale() else height
    margin = _widest(down.texts(), figures.font_size()) / 72 + 0.5
    # Labels too wide for their columns are turned by 45 degrees, and hang down and to the left.
    label = _widest(across.texts(), figures.font_size()) / 72
    hang = 0.71 * label if across.scale() is None and label > cell else 0
    height = min(max(height, tall), 40) + 0.9 + hang + 0.25 * any(across.panels)
    canvas.axes(width + max(margin, hang) + key, height)
    return canvas.split(across.panels)[0]


def _mesh(canvas: Canvas, across: Side, down: Side, values: Any, style: dict[str, Any]) -> QuadMesh:
    # As vectors, thousands of cells make a large file with seams between them.
    look: dict[str, Any] = {"cmap": "viridis", "rasterized": values.size > _WRITTEN}
    if len(across.panels) > 1 and values.count() and "norm" not in style:
        look |= {"vmin": values.min(), "vmax": values.max()}  # one scale for all
    for ax, part in zip(canvas.panels(), np.hsplit(values, len(across.panels)), strict=True):
        mesh = ax.pcolormesh(across.edges(), down.edges(), part, **(look | style))
    return mesh


def _finish(canvas: Canvas, across: Side, down: Side, texts: list[list[str]], colours: Any) -> bool:
    """Label the sides, and write in the cells if there is room; tell whether there was."""
    panels = canvas.panels()
    first = panels[0]
    first.set_ylabel(literal(down.name))
    if not all(is_number(x) or x is BREAK for x in down.labels):
        first.yaxis.set_inverted(True)  # names read downwards, and numbers rise
    for ax in panels:
        ax.set_xlabel(literal(across.name))
        ax.spines[:].set_visible(False)
        ax.grid(False)
    for side, ax, which in [(down, first, "y"), *((across, ax, "x") for ax in panels)]:
        if side.scale() and len(side.labels) > _TICKED:
            figures.whole_ticks(getattr(ax, f"{which}axis"), side.centres())
        else:
            figures.name_ticks(ax, which, side.centres(), side.texts())
    columns, rows = len(across.labels), len(down.labels)
    if columns * rows > _WRITTEN:
        return False
    width, height = figures.room(first)
    widest = _widest([text for row in texts for text in row], 1)
    size = min(_CELL_FONT, (width / columns - 5) / max(widest, 0.5), height / rows / 1.25)
    if size < _SMALLEST_FONT:
        return False
    for ax in panels:
        for mesh in ax.collections:
            mesh.set(edgecolor=ax.get_facecolor(), linewidth=0.4)
    for y, row, fills in zip(down.centres(), texts, colours, strict=True):
        for (ax, x), text, fill in zip(product(panels, across.centres()), row, fills, strict=True):
            if text:
                ink = "black" if np.dot(fill[:3] ** 2.2, (0.21, 0.72, 0.07)) > 0.18 else "white"
                centred: dict[str, Any] = {"ha": "center", "va": "center_baseline"}
                ax.text(x, y, literal(text), color=ink, fontsize=size, in_layout=False, **centred)
    return True
