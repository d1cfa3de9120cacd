"""The hook by which a notebook shows a result, though results may not import `display`."""

from __future__ import annotations

from collections.abc import Callable

# `display` registers "html" and "latex" when the package is imported.
RENDERERS: dict[str, Callable[[object], str]] = {}


class Viewable:
    """A base class for results that a notebook shows as HTML and as LaTeX.

    Say what to show with a function under `@view_of.register`, in `display.notebook.views`.
    """

    __slots__ = ()

    def _repr_html_(self) -> str:
        return RENDERERS["html"](self)

    def _repr_latex_(self) -> str:
        return RENDERERS["latex"](self)
