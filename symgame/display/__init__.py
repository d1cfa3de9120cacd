"""Showing results: notebook views, plots and diagrams."""

from functools import partial

from symgame.runtime.viewable import RENDERERS


def _render(form: str, result: object) -> str:
    from symgame.display.notebook import markup, views  # which only a notebook needs

    return (markup.as_html if form == "html" else markup.as_latex)(views.view_of(result))


RENDERERS.update({form: partial(_render, form) for form in ("html", "latex")})
