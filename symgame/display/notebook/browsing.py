"""`browse`: a match as a widget. Its parts are ipywidgets, and it has no script of its own."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from symgame.analysis.explaining import Explanation
from symgame.display import commentary
from symgame.display.notebook.markup import as_html
from symgame.display.notebook.views import View, table_view
from symgame.errors import SymgameError, TooLargeError
from symgame.matches.match import Match
from symgame.runtime.tracebacks import short_traceback
from symgame.solution import Solution
from symgame.tables.table import Table

_BUTTONS = 24  # more options than these go in a menu
_EVENTS, _MOVES = 12, 30  # that are shown
_OPEN_ROWS = 12  # longer reasons begin folded


@short_traceback
def browse(solution: Solution, *, player: int | None = None, rng: Any = None) -> Any:
    """Return a notebook widget for clicking through a game, with each move's value and reason.

    At first you pick every move and every roll. With a `player`'s number, you play against the
    solution's `strategy`, and `rng` seeds the rolls. A game with secrets is always played so.

    >>> from symgame import games, solve
    >>> widget = browse(solve(games.pig(goal=10)), player=0, rng=1)
    """
    match = Match(solution, "browse", rng)
    try:
        import ipywidgets
    except ImportError:
        raise MissingWidgets(
            "browse needs ipywidgets, which is not installed.",
            "It comes with the extra symgame[notebooks], or with pip install ipywidgets. "
            "Restart Jupyter afterwards. In a terminal, symgame play needs nothing more.",
        ) from None
    match.start(match.usual_player() if player is None and match.has_secrets else player)
    return _Browser(ipywidgets, match).box


class MissingWidgets(SymgameError, ImportError):
    """The `notebooks` extra is not installed."""


class _Browser:
    """The controls come first, so that they stay under the pointer as the tables change."""

    def __init__(self, widgets: Any, match: Match) -> None:
        self._widgets, self._match = widgets, match
        players = [] if match.has_symbols else range(match.players or 2)
        roles = [*[None] * (match.has_symbols or not match.has_secrets), *players]
        names = {x: "Pick everything" if x is None else f"Play as player {x}" for x in roles}
        self._role = widgets.Dropdown(
            options=[names[x] for x in roles], value=names[match.player], layout={"width": "12em"}
        )
        self._role.observe(
            lambda _: self._do(lambda: match.start(roles[self._role.index])), "index"
        )
        self._back = self._button("Back", match.back)
        again = self._button("New game", lambda: match.start(roles[self._role.index]))
        self._shows = widgets.Checkbox(True, description="Show values", indent=False)
        self._shows.observe(lambda _: self._do(lambda: None), "value")
        self._status, self._values, self._log = widgets.HTML(), widgets.HTML(), widgets.HTML()
        for text in (self._status, self._values, self._log):
            text.add_class("jp-RenderedHTMLCommon")  # so that tables take the theme's style
        self._options, self._offered = self._row([]), ("", [""])
        self._log.layout.flex = "1 1 16em"
        tools = self._row([self._role, self._back, again, self._shows])
        panels = self._row([self._values, self._log])
        self.box = widgets.VBox([tools, self._status, self._options, panels])
        self._show()
        self.box._repr_mimebundle_ = partial(self._bundle, self.box._repr_mimebundle_)

    def _bundle(self, own: Callable[..., dict[str, Any]], **options: Any) -> dict[str, Any]:
        """Add a still picture, for a reader of the stored notebook who has no kernel."""
        still = self._status.value + self._values.value + self._log.value
        text = "\n".join(commentary.status(self._match))
        return {**own(**options), "text/html": still, "text/plain": text}

    def _row(self, children: Sequence[Any]) -> Any:
        return self._widgets.HBox(children, layout={"flex_flow": "row wrap"})

    def _button(self, name: str, action: Callable[[], object], style: str = "") -> Any:
        layout = {"width": "auto", "min_width": "3em", "max_width": "24em"}
        button = self._widgets.Button(
            description=name, tooltip=name, button_style=style, layout=layout
        )
        # A click may come after its button has been taken away.
        button.on_click(lambda _: None if button.disabled else self._do(action))
        return button

    def _do(self, action: Callable[[], object]) -> None:
        """Act and redraw. Jupyter would hide an error in its log, so it is shown here."""
        try:
            action()
            self._show()
        except Exception as error:
            self._status.value = as_html(View(type(error).__name__)) + _lines([str(error)])

    def _show(self) -> None:
        match = self._match
        heading, task = commentary.status(match)
        self._status.value = as_html(View(heading)) + _lines([task])
        self._back.disabled = len(match.turns) == 1
        self._offer(commentary.names_of(match.turn.options))
        events = [event for turn in match.turns for event in turn.events]
        told = [
            commentary.sentence(event, match.player, match.players) for event in events[-_EVENTS:]
        ]
        more = ["…"] * (len(events) > _EVENTS)
        log = as_html(View("So far")) + _lines(more + told)
        self._log.value = log if events else ""
        self._values.value = _values(match) if self._shows.value and match.turn.options else ""
        self._values.layout.display = None if self._values.value else "none"

    def _offer(self, names: list[str]) -> None:
        match = self._match
        auto = "At random" if match.turn.decision is None else "As the strategy does"
        if (auto, names) == self._offered:
            return  # which keeps the keyboard's focus
        if len(names) <= _BUTTONS:
            parts = [
                self._button(x, partial(match.play, i), "primary") for i, x in enumerate(names)
            ]
        else:
            menu = self._widgets.Dropdown(options=names)
            parts = [menu, self._button("Pick", lambda: match.play(menu.index), "primary")]
        if names and not match.has_symbols:
            parts.append(self._button(auto, match.play))
        old, self._options.children, self._offered = self._options.children, parts, (auto, names)
        for part in old:
            part.disabled = True
            for widget in (part, part.layout, part.style):
                widget.close()


def _lines(lines: Sequence[str]) -> str:
    inner = "".join(f'<div style="margin:2px 0">{html.escape(x)}</div>' for x in lines)
    return f'<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.4">{inner}</div>'


def _table(table: Table) -> str:
    view = table_view(table)
    return as_html(replace(view, note=view.note.replace("; text() gives them all", "")))


def _values(match: Match) -> str:
    """Return the moves' values and their reasons, or the outcomes of a roll."""
    advice = commentary.advice_table(match)
    shown = "" if advice is None else _table(advice)
    try:
        reasons = match.reasons()
    except TooLargeError:
        return shown + _lines(["The reasons are too many to list."])
    if reasons is None:
        return shown + _lines([commentary.SECRET_REASON])
    if advice is None:
        return as_html(View(facts=reasons._summary())) + _reason(reasons, None)
    fold = " open" * (len(reasons) <= _OPEN_ROWS)
    return shown + "".join(
        f'<details{fold} class="tex2jax_ignore mathjax_ignore"><summary style="cursor:pointer">'
        f"Why {html.escape(name)}?</summary>{_reason(reasons, move)}</details>"
        for name, move in zip(advice["move"][:_MOVES], match.turn.options, strict=False)
    )


def _reason(reasons: Explanation, move: Any) -> str:
    rows = [row[1:] for row in reasons if row[0] == move]
    return _table(Table(reasons.columns[1:], rows, labels=["outcome"]))
