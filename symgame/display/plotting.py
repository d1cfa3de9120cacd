"""`plot` and `diagram`. They load matplotlib only when they are called."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from symgame.analysis.cards import StrategyCard
from symgame.analysis.thumb.rule import RuleOfThumb
from symgame.display.diagram.select import select_nodes
from symgame.distributions.distribution import Distribution
from symgame.errors import FormatError, SymbolicError
from symgame.models.model import Game, Node
from symgame.numbers.reading import show
from symgame.rules.strategies import Decision
from symgame.runtime.tracebacks import short_traceback
from symgame.solution import Solution
from symgame.tables.table import ChartColumns, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from symgame.display.canvas import Canvas

Plottable: TypeAlias = Distribution | Mapping[Any, Any] | Table | Solution | RuleOfThumb

_PLOTS = (
    "plot draws a Distribution, {label: distribution}, {label: number}, a sweep, a strategy card, "
    "{label: card}, a game's chart, a rule of thumb, or the solution of "
    "solve(game, over=(p, low, high)). diagram draws a game."
)
_OF_AXES = ("title", "xlabel", "ylabel", "xscale", "yscale", "xlim", "ylim")


def plot(
    data: Plottable,
    *,
    kind: str | None = None,
    x: Hashable = None,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draw a result, and return its matplotlib `Axes`. Nothing is shown or saved.

    `data` is a distribution, `{label: distribution}`, a mapping from positions or labels to
    numbers, a sweep, a card, `{label: card}`, a game's own chart, an `over=` solution, or a rule
    of thumb, whose loss is drawn against its size. Of cards side by side, the first's `Axes` are
    returned.

    For distributions `kind` is "exactly", "at_least" or "at_most",
    and for sweeps "lines" or "heatmap". `x` names what goes along the bottom. `style` takes
    `figsize`, `title`, `xlabel`, `ylabel`, `xscale`, `yscale`, `xlim` and `ylim`; the rest goes to
    matplotlib's bars, lines or mesh.

    >>> from symgame import dice
    >>> ax = plot(dice(2).map(sum), title="Two dice")
    >>> [round(36 * bar.get_height()) for bar in ax.patches]
    [1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1]
    """
    from symgame.display.canvas import Canvas

    of_axes = {name: style.pop(name) for name in _OF_AXES if name in style}
    canvas = Canvas(ax, style.pop("figsize", None), style)
    try:
        _draw(canvas, data, kind, x)
        for name, setting in of_axes.items():
            _set(canvas.panels(), name, setting, f"{name[0]}lim" not in of_axes)
    except Exception as error:
        canvas.discard()
        if unknown := _unknown_style(error, style):
            raise FormatError(
                f"This plot has no style {unknown!r}.",
                f"Use figsize, {', '.join(_OF_AXES)}, or a keyword of matplotlib's such as "
                "color, alpha, linewidth or, for a heat map, cmap.",
            ) from None
        raise
    return canvas.axes()


def _set(panels: list[Axes], name: str, setting: Any, is_free: bool) -> None:
    """Set one of `_OF_AXES`. `is_free` tells whether a change of scale may choose the limits."""
    plain = {"parse_math": False} if name.endswith(("title", "label")) else {}
    if name == "title" and len(panels) > 1:
        panels[0].figure.suptitle(setting, **plain)
        return
    for ax in panels if name[0] == "x" else panels[:1]:
        getattr(ax, f"set_{name}")(setting, **plain)
        if name.endswith("scale") and is_free:
            ax.autoscale(axis=name[0])  # type: ignore[arg-type]


def _unknown_style(error: Exception, style: Mapping[str, Any]) -> str | None:
    """Return the keyword that matplotlib has refused. In 3.8 only the message names it."""
    refused = (name for name in style if f"unexpected keyword argument {name!r}" in str(error))
    return next(refused, None) if isinstance(error, AttributeError) else None


def _draw(canvas: Canvas, data: object, kind: str | None, x: Hashable) -> None:
    from symgame.display.plots import bar_plots, card_plots, range_plots, sweep_plots

    if isinstance(data, Table):
        data, kind, x = sweep_plots.as_plotted(data, kind, x)
    if isinstance(data, Solution) and type(data.value) is tuple:
        data = {f"player {player}": value for player, value in enumerate(data.value)}
    if isinstance(data, Distribution) or (isinstance(data, StrategyCard) and data.rows):
        data = {None: data}
    if isinstance(data, Mapping) and data:
        if all(isinstance(each, Distribution) for each in data.values()):
            bar_plots.draw_distributions(canvas, data, kind, x)
        elif all(isinstance(each, StrategyCard) for each in data.values()):
            card_plots.draw(canvas, data, kind, x)
        else:
            bar_plots.draw_mapping(canvas, data, kind, x)
    elif isinstance(data, Solution) and data.over is not None:
        range_plots.draw(canvas, data, kind, x)
    elif isinstance(data, RuleOfThumb):
        sweep_plots.draw_losses(canvas, data.losses, kind, x)
    elif not isinstance(data, Table):
        raise _refusal(data)
    elif not data.rows:
        raise FormatError("The table has no rows, so there is nothing to plot.", _PLOTS)
    elif isinstance(data.columns, ChartColumns):
        data.columns.draw(canvas, data, kind, x)
    elif sweep_plots.fits(data):
        sweep_plots.draw(canvas, data, kind, x)
    elif all(isinstance(row[-1], Exception) for row in data if row) and data.columns:
        raise FormatError("Every point of the sweep failed.", str(data.rows[0][-1]))
    else:
        raise FormatError(
            f"A table with the columns {show(data.columns)} cannot be plotted.",
            f"{_PLOTS} Any other table needs a row for each x, and numbers in its other columns.",
        )


def _refusal(data: Any) -> Exception:
    value = data.value if isinstance(data, Solution) else data
    if symbols := sorted(map(str, getattr(value, "free_symbols", ()))):
        return SymbolicError(
            f"{show(value, 80)} cannot be plotted: it is a formula in {', '.join(symbols)}, "
            "with no range to draw it on.",
            _PLOTS,
        )
    advice = _PLOTS
    if isinstance(data, Solution):
        advice = f"Plot its distribution() or its card(rows, columns). {advice}"
    return FormatError(f"{show(data, 80)} cannot be plotted.", advice)


@short_traceback
def diagram(
    game_or_solution: Game | Solution,
    *,
    start: Node | Decision = None,
    depth: int | None = 3,
    probabilities: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a game in layers, with a solution's values and chosen moves; return the `Axes`.

    The drawing goes `depth` rolls and choices from `start`, a position or a decision; with
    `depth=None` it goes as far as fits. Only that much is explored, so the game may be
    infinite. Whatever is cut is marked, and a note says so.

    >>> from symgame import games, solve
    >>> ax = diagram(solve(games.pig(goal=2)))
    >>> {"pig(0, 0, 0)", "6/7", "1/6"} <= {text.get_text() for text in ax.texts}
    True
    """
    from symgame.display.canvas import Canvas
    from symgame.display.diagram.drawing import draw

    canvas = Canvas(ax)
    draw(canvas, select_nodes(game_or_solution, start, depth), probabilities)
    return canvas.axes()
