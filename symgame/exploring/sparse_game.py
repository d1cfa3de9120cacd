"""An explored game as flat arrays, which is what the solvers read."""

from __future__ import annotations

from array import array
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from symgame.errors import SymgameError
from symgame.models.model import Edges, Model, N, Node, Seat, sign_of
from symgame.models.routes import route_text
from symgame.numbers.reading import Number, is_symbolic
from symgame.rules.payoffs import numbers_in
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHOICE, SECRET_KINDS, TURN_BASED, NodeSpec, require_kind
from symgame.runtime.options import Options

Error = TypeVar("Error", bound=SymgameError)
_Array: TypeAlias = NDArray[Any]
_Columns: TypeAlias = tuple[list[NodeSpec], list[AffineMap], _Array, _Array, _Array, _Array]


class Evidence(NamedTuple):
    """A game as its rules give it, and for each of its nodes the chance that no `assume` fails."""

    prior: SparseGame
    holds: Sequence[Number]


@dataclass(frozen=True, eq=False)
class SparseGame(Generic[N]):
    """Nodes are numbered from the start, 0, in the order in which edges first lead to them.

    The edges of node `n` are `indptr[n]` up to `indptr[n + 1]`, in the order of its spec.
    """

    model: Model
    nodes: Sequence[N]
    index: Mapping[N, int]
    specs: Sequence[NodeSpec]
    affines: Sequence[AffineMap]
    spec: NDArray[np.int32]  # of each node, as an index in `specs`
    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    affine: NDArray[np.int32]  # of each edge, as an index in `affines`
    options: Options = field(default=Options(), kw_only=True)
    # If this is set, the game has been conditioned, and so differs from what `model` offers.
    evidence: Evidence | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.spec)

    @cached_property
    def kind(self) -> NDArray[np.int8]:
        """The kind of each node."""
        return np.array([spec.kind for spec in self.specs], np.int8)[self.spec]

    @cached_property
    def owner(self) -> NDArray[np.int8]:
        """Who picks an edge at each node: `HIGH`, `LOW` or `NATURE`."""
        return np.array([spec.owner for spec in self.specs], np.int8)[self.spec]

    def require_kinds(self, task: str, kinds: Container[int] = TURN_BASED) -> None:
        """Refuse a game with a kind of node that a task was not written for."""
        for spec in {spec.kind: spec for spec in self.specs}.values():
            require_kind(spec, task, kinds)

    @property
    def has_secrets(self) -> bool:
        """Whether anything is hidden or revealed, or any moves are made at once."""
        return any(spec.kind in SECRET_KINDS for spec in self.specs)

    @cached_property
    def has_choices(self) -> bool:
        """Whether anybody ever has more than one move."""
        return any(spec.kind == CHOICE and len(spec.labels) > 1 for spec in self.specs)

    @cached_property
    def is_symbolic(self) -> bool:
        """Whether any number is a formula or an irrational constant."""
        numbers = [x for spec in self.specs for x in (*spec.chances, spec.payoff, spec.endless)]
        numbers += [x for affine in self.affines for x in affine]
        if self.model.players:
            numbers = [x for amount in numbers for x in numbers_in(amount)]
        return any(map(is_symbolic, numbers))

    def spec_of(self, node: int) -> NodeSpec:
        """Return what a node offers."""
        return self.specs[int(self.spec[node])]

    def edges(self, node: int) -> range:
        """Return the numbers of a node's edges."""
        return range(self.indptr[node], self.indptr[node + 1])

    def step(self, node: int, move_index: int) -> tuple[AffineMap, int]:
        """Return the affine map and the target of one of a node's edges."""
        edge = self.edges(node)[move_index]
        return self.affines[int(self.affine[edge])], int(self.indices[edge])

    def expand(self, node: int, move_ids: Sequence[int] | None) -> Edges[N]:
        """Return a node's edges as a model does: all, or those with some move indices."""
        first, end = self.indptr[node : node + 2].tolist()
        edges: Any = slice(first, end) if move_ids is None else [first + i for i in move_ids]
        affines = [self.affines[i] for i in self.affine[edges].tolist()]
        return affines, [self.nodes[i] for i in self.indices[edges].tolist()]

    def edges_of(self, nodes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return all edges of some nodes, and for each the index of its source among them."""
        widths = self.indptr[nodes + 1] - self.indptr[nodes]
        sources = np.repeat(np.arange(len(nodes), dtype=np.int64), widths)
        shifts = self.indptr[nodes] - (np.cumsum(widths, dtype=np.int64) - widths)
        edges = np.repeat(shifts, widths)
        edges += np.arange(len(edges), dtype=np.int64)
        return edges, sources

    @cached_property
    def _arrivals(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """For each node but the start, the first edge into it and that edge's source."""
        edge = np.searchsorted(
            np.maximum.accumulate(self.indices), np.arange(len(self.nodes), dtype=np.int64)
        )
        return edge, np.searchsorted(self.indptr, edge, side="right") - 1

    @cached_property
    def seats(self) -> list[Seat]:
        """For each node, the seat from which the first route to it faces it."""
        seats: list[Seat] = [1] * len(self)
        signs = np.array([sign_of(factor) for _, factor in self.affines], object)
        if (signs != 1).any():
            edge, source = self._arrivals
            steps = zip(source.tolist()[1:], signs[self.affine[edge]].tolist()[1:], strict=True)
            for node, (parent, sign) in enumerate(steps, 1):
                seats[node] = seats[parent] if sign == 1 else seats[parent] * sign
        return seats

    def describe(self, node: int) -> str:
        """Return a node as messages name it."""
        return self.model.describe(self.nodes[node])

    def route(self, node: int) -> str:
        """Return how play gets to a node."""
        return route_text(self.model, self.edges_back(node))

    def edges_back(self, node: int) -> Iterator[tuple[Node, NodeSpec, int]]:
        """Yield the source, its spec and the move index of each edge of a route, last first."""
        edges, sources = self._arrivals
        while node:
            edge, node = int(edges[node]), int(sources[node])
            yield self.nodes[node], self.spec_of(node), edge - int(self.indptr[node])

    def blame(self, error: Error, node: int) -> Error:
        """Return `error`, completed with the route to a node."""
        error.route = self.route(node)
        return error


class GameBuilder:
    """The columns of a sparse game, filled one node at a time."""

    def __init__(self) -> None:
        self.specs: dict[NodeSpec, int] = {}
        self.affines: dict[AffineMap, int] = {IDENTITY: 0}
        self.spec, self.indices, self.affine = array("i"), array("i"), array("i")
        self.indptr = array("q", [0])

    def add(self, spec: NodeSpec, affines: Iterable[AffineMap], targets: Iterable[int]) -> None:
        """Append the next node, with its edges."""
        known = self.affines
        self.spec.append(self.specs.setdefault(spec, len(self.specs)))
        self.affine.extend([known.setdefault(each, len(known)) for each in affines])
        self.indices.extend(targets)
        self.indptr.append(len(self.indices))

    def columns(self) -> _Columns:
        """Return the fields of a `SparseGame`, from `specs` on."""
        narrow = self.spec, self.indices, self.affine
        spec, indices, affine = (np.frombuffer(column, np.int32) for column in narrow)
        indptr = np.frombuffer(self.indptr, np.int64)
        return list(self.specs), list(self.affines), spec, indptr, indices, affine


@dataclass(frozen=True, eq=False)
class DerivedGame(SparseGame):
    """A game made from another, whose nodes messages name as that game does."""

    origin: SparseGame
    numbers: NDArray[np.int64]  # of each node in `origin`

    def describe(self, node: int) -> str:
        return self.origin.describe(int(self.numbers[node]))

    def route(self, node: int) -> str:
        return self.origin.route(int(self.numbers[node]))
