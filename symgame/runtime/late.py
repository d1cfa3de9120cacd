"""Libraries that most programs never need, each of which is imported at its first use."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeGuard

__all__ = ["is_graph", "latexencode", "nx", "tabulate"]


class _Library:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # which tools such as doctest and pickle probe for
            raise AttributeError(attribute)
        return getattr(import_module(self._name), attribute)


if TYPE_CHECKING:
    import networkx as nx
    import tabulate
    from pylatexenc import latexencode
else:
    nx, tabulate = _Library("networkx"), _Library("tabulate")
    latexencode = _Library("pylatexenc.latexencode")


def is_graph(thing: object) -> TypeGuard[nx.Graph]:
    """Tell whether something is a networkx graph, as nothing is until networkx is imported."""
    return "networkx" in sys.modules and isinstance(thing, nx.Graph)
