"""`assume` for what reads a game node by node, and so may stop short of a failure."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

import networkx as nx

from symgame.exploring.sparse_game import SparseGame
from symgame.models.chance import Chance
from symgame.models.model import Edges, Model, Node, Wrapper
from symgame.rules.asking import assume
from symgame.rules.reach import codes_in, is_library, names_in
from symgame.rules.specs import NodeSpec

_SEARCHED = 100_000  # objects


class Conditioned(Wrapper):
    """A model with the chances of a conditioned game. `find` gives the game that has a node."""

    def __init__(self, inner: Model, find: Callable[[Node], SparseGame]) -> None:
        super().__init__(inner)
        self._find = find

    def spec(self, node: Node) -> NodeSpec:
        game = self._find(node)
        return self.inner.spec(node) if game.evidence is None else game.spec_of(game.index[node])

    def expand(self, node: Node, spec: NodeSpec, move_ids: Sequence[int] | None = None) -> Edges:
        game = self._find(node)
        if game.evidence is None:
            return self.inner.expand(node, spec, move_ids)
        out = game.edges(game.index[node])
        edges = out if move_ids is None else [out[move] for move in move_ids]
        affines = [game.affines[game.affine[edge]] for edge in edges]
        return affines, [game.nodes[game.indices[edge]] for edge in edges]

    def audit(self, node: Node, move_ids: Sequence[int]) -> None:
        """Exploring has audited the rules."""


def may_assume(game: Any) -> bool:
    """Tell whether the rules, or anything that they name or hold, name `assume`."""
    return any(
        thing is assume or (type(thing) is CodeType and "assume" in thing.co_names)
        for thing in within_reach([game], stop=_is_chance)
    )


def _is_chance(thing: Any) -> bool:
    return type(thing) is Chance or (type(thing) is FunctionType and hasattr(thing, "_chance"))


def within_reach(roots: Iterable[Any], stop: Callable[[Any], bool]) -> Iterator[Any]:
    """Yield some objects and all that they name or hold, but nothing beyond one that `stop`s."""
    pending = list(roots)
    met = set(map(id, pending))
    for thing in pending:
        yield thing
        for part in _parts(thing) if len(met) < _SEARCHED and not stop(thing) else ():
            if id(part) not in met and type(part) not in (int, str):
                met.add(id(part))
                pending.append(part)


def _parts(thing: Any) -> Iterator[Any]:
    if type(thing) is FunctionType:
        yield from (vars(thing), thing.__closure__, thing.__defaults__, thing.__kwdefaults__)
        if not is_library(thing.__globals__.get("__name__")):
            codes, names = codes_in(thing.__code__), names_in(thing.__code__)
            held = [thing.__globals__.get(name) for name in names]
            modules = [vars(x) for x in held if isinstance(x, ModuleType)]
            yield from (*codes, *held, *(module.get(name) for module in modules for name in names))
    elif isinstance(thing, type):
        yield from () if is_library(thing.__module__) else gc.get_referents(thing)
    elif not isinstance(thing, ModuleType | nx.Graph):
        yield from gc.get_referents(thing)
