"""The one interface to a game: expand this node.

Rules and networkx graphs offer it, transforms wrap it, and exploring consumes it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, cast

from typing_extensions import TypeVar

from symgame.distributions.outcomes import read_sought
from symgame.errors import RulesError
from symgame.numbers.reading import Number, show
from symgame.rules.payoffs import Rotation, is_negative
from symgame.rules.positions import VALUE_OF, Affine, AffineMap, Expression, Position
from symgame.rules.refusals import HasSecrets
from symgame.rules.specs import BOTH, END, FAILED, NodeSpec
from symgame.rules.strategies import Decision, aim_of
from symgame.runtime.late import nx

# A key whose form is its model's own business: other code can only hand it back, or compare it.
Node: TypeAlias = Hashable
# That form, for code that knows which model it has.
N = TypeVar("N", bound=Hashable, default=Any)
# Who a call's players are, as numbered at the start: 1, -1, or with `players=` a `Rotation`.
Seat: TypeAlias = Any
SeatedNode: TypeAlias = tuple[Node, Seat]
# The affine map and the target of each edge asked for.
Edges: TypeAlias = tuple[Sequence[AffineMap], Sequence[N]]
# What some nodes offer, and all their edges.
Unfolded: TypeAlias = dict[N, tuple[NodeSpec, Sequence[AffineMap], Sequence[N]]]


class Model(ABC, Generic[N]):
    """A game, one node at a time. A node's value is the mean, the chooser's pick, or the sum of
    `reward + factor * value(target)` over its edges. No probability or factor is 0.
    """

    start: N
    exact: bool
    players: int | None = None  # the rules' `players=`; see `rules/payoffs.py`
    is_abandoned = False  # whether it has found that it is the wrong model for its game

    @abstractmethod
    def spec(self, node: N) -> NodeSpec:
        """Return what the node offers."""

    @abstractmethod
    def expand(self, node: N, spec: NodeSpec, move_ids: Sequence[int] | None = None) -> Edges[N]:
        """Return the edges of a node that is no end: all, or those with some move indices."""

    @abstractmethod
    def state(self, node: N) -> Any:
        """Return the position that the node belongs to."""

    @abstractmethod
    def seen(self, node: N) -> tuple[Any, ...]:
        """Return what has been rolled and chosen since that position."""

    @abstractmethod
    def locate(self, game: Any, seen: Sequence[Any] = (), **context: Any) -> tuple[AffineMap, N]:
        """Return the node of a position or an expression, and the expression's affine map."""

    @abstractmethod
    def settings(self, node: N) -> Mapping[str, Any]:
        """Return the settings that a call made at this node inherits."""

    def unfold(self, positions: Sequence[N]) -> Unfolded:
        """Return any nodes of these positions' calls that are found faster together."""
        return {}

    def name(self, node: N) -> Any:
        """Return the node's key in a networkx graph."""
        seen = self.seen(node)
        return Midway(self.state(node), seen) if seen else self.state(node)

    def decision(self, node: N, spec: NodeSpec, player: int) -> Decision:
        """Return a choice as its chooser's strategy gets it."""
        return Decision(self.state(node), self.seen(node), spec.labels, player, aim_of(spec.owner))

    def is_position(self, node: N) -> bool:
        """Tell whether a call of the rules begins at the node; an opening expression is none."""
        plain = layers(self.state(node))[1]
        opens = isinstance(plain, Affine) or (type(plain) is Position and plain._rule == VALUE_OF)
        return not self.seen(node) and not opens

    def position_of(self, node: N) -> N:
        """Return the node at which the call that a node belongs to begins."""
        return self.locate(self.state(node))[1]

    def child(self, node: N, spec: NodeSpec, move_index: int, offers: NodeSpec) -> N:
        """Return the target of an edge that stays in the call, given what that target `offers`."""
        return self.expand(node, spec, [move_index])[1][0]

    def is_step(self, node: N, spec: NodeSpec) -> bool:
        """Tell whether a step begins at the node: a call that does more than return a number."""
        return spec.kind not in (END, FAILED) and self.is_position(node)

    def endless(self, node: N, spec: NodeSpec) -> Number:
        """Return what endless play is worth at the node, even if play cannot stall there."""
        return spec.endless

    def twin(self, node: N) -> N | None:
        """Return the node of the same decision for the other seat, if it has one of its own."""
        return None

    def audit(self, node: N, move_ids: Sequence[int]) -> None:
        """Run the user's code for a node and some of its edges again; refuse it if impure."""

    def forget(self) -> None:
        """Drop all remembered answers of the user's code, so that it is run again when needed."""

    def seal(self) -> None:
        """From now on, refuse to run the user's code once something that it reads has changed."""

    def put_back(self) -> None:
        """Undo what the rules have written to variables and containers, unless they are sealed."""

    def read_seen(self, seen: Sequence[Any]) -> tuple[Any, ...]:
        """Return a look-up's outcomes and moves as the model's own labels are."""
        return tuple(map(read_sought, seen))

    def follow(self, node: N, seen: Sequence[Any]) -> N:
        """Return the node that some outcomes and moves lead to, within one call of the rules."""
        state = self.state(node)
        for count, label in enumerate(self.read_seen(seen)):
            spec = self.spec(node)
            if spec.seen_by is not BOTH:
                raise HasSecrets(
                    f"What happens at {self.describe(node)} is secret, so what a player has seen "
                    "does not lead to one node.",
                    "Give the position alone.",
                )
            if count == len(seen) - 1 and (part := self._part(node, spec, label)) is not None:
                return part
            if (label := spec.as_offered(label)) not in spec.labels or spec.inner:
                raise RulesError(
                    f"{show(label)} is not offered at {self.describe(node)}.",
                    self.what_follows(node),
                )
            node = self.expand(node, spec, [spec.labels.index(label)])[1][0]
            if len(self.seen(node)) <= count:
                raise RulesError(
                    f"After {show(label)}, play has gone on from {show(state)} "
                    f"to {self.describe(node)}.",
                    "Look up that position instead.",
                )
        return node

    def _parts(self, node: N, spec: NodeSpec) -> dict[Any, N]:
        """Return, by label, the inner nodes of the expression that is returned at a node."""
        is_returned = spec.written or spec.labels == ((),)
        found = {self.seen(node)[-1]: node} if spec.inner else {}
        pending = [node] if is_returned else []
        for each in pending:  # which grows meanwhile
            for target in self.expand(each, self.spec(each))[1] if self.spec(each).labels else ():
                seen = self.seen(target)
                if seen and self.spec(target).inner and seen[-1] not in found:
                    found[seen[-1]] = target
                    pending.append(target)
        return found

    def _part(self, node: N, spec: NodeSpec, label: Any) -> N | None:
        return self._parts(node, spec).get(label) if type(label) in (int, str) else None

    def what_follows(self, node: N) -> str:
        """Return what a look-up could add, to get further within a call."""
        spec = self.spec(node)
        parts = self._parts(node, spec)
        if numbers := sorted(label for label, x in parts.items() if self.spec(x).is_decision):
            return f"Give the number of one of its inner max or min: {show(numbers, 600)}."
        if spec.kind == END:
            return "Play ends there."
        if spec.is_sum or parts:
            return "It adds up calls, among which nobody chooses."
        if spec.labels == ((),):
            return f"Play goes on to {self.describe(self.expand(node, spec)[1][0])}."
        offer = show(list(spec.labels), 600)
        return (
            f"It rolls: give the outcome too, one of {offer}."
            if spec.chances
            else f"It offers {offer}."
        )

    def describe(self, node: N) -> str:
        """Return the node as messages name it."""
        seen = self.seen(node)
        after = f" after {show(seen)[1:-1].rstrip(',')}" if seen else ""
        return f"{show(self.state(node), 400)}{after}"


class Wrapper(Model[N]):
    """A model made from another, each of whose nodes stands for one of the other's."""

    def __init__(self, inner: Model) -> None:
        self.inner = inner
        self.exact = inner.exact
        self.players = inner.players
        self.start = inner.start

    def unwrap(self, node: N) -> Node:
        """Return the inner model's node."""
        return node

    def spec(self, node: N) -> NodeSpec:
        return self.inner.spec(self.unwrap(node))

    def expand(self, node: N, spec: NodeSpec, move_ids: Sequence[int] | None = None) -> Edges[N]:
        return self.inner.expand(node, spec, move_ids)

    def state(self, node: N) -> Any:
        return self.inner.state(self.unwrap(node))

    def seen(self, node: N) -> tuple[Any, ...]:
        return self.inner.seen(self.unwrap(node))

    def locate(self, game: Any, seen: Sequence[Any] = (), **context: Any) -> tuple[AffineMap, N]:
        return self.inner.locate(game, seen, **context)

    def settings(self, node: N) -> Mapping[str, Any]:
        return self.inner.settings(self.unwrap(node))

    def is_position(self, node: N) -> bool:
        return self.inner.is_position(self.unwrap(node))

    def position_of(self, node: N) -> N:
        return cast(N, self.inner.position_of(node))

    def name(self, node: N) -> Any:
        return self.inner.name(self.unwrap(node))

    def audit(self, node: N, move_ids: Sequence[int]) -> None:
        self.inner.audit(self.unwrap(node), move_ids)

    def read_seen(self, seen: Sequence[Any]) -> tuple[Any, ...]:
        return self.inner.read_seen(seen)

    def forget(self) -> None:
        self.inner.forget()

    def seal(self) -> None:
        self.inner.seal()

    def put_back(self) -> None:
        self.inner.put_back()


class LazyGame(ABC):
    """A game that is neither an expression nor a graph, such as a transform of one."""

    __slots__ = ()

    @abstractmethod
    def _model(self, exact: bool) -> Model:
        """Return a new model of the game."""


# Anything that counts as a game.
Game: TypeAlias = "Expression | LazyGame | nx.Graph"


class Transformed(LazyGame):
    """A position of a transformed game: the original one, `inner`, and what is kept beside it."""

    __slots__ = ("_inner",)
    _inner: Any

    @property
    def inner(self) -> Any:
        """The position in the original game."""
        return self._inner


def layers(state: Any) -> tuple[list[Any], Any]:
    """Return the transformed positions that a state is made of, inside out, and the plain one."""
    found: list[Any] = []
    while isinstance(state, Transformed):
        found.insert(0, state)
        state = state._inner
    return found, state


@dataclass(frozen=True, slots=True)
class Midway:
    """The graph key of a node in the middle of a call."""

    state: Any
    seen: tuple[Any, ...]


@dataclass(frozen=True, slots=True)
class OtherSeat:
    """The graph key of a node faced after an odd number of seat changes.

    With `players=`, its player 0 is the start's player `steps`.
    """

    key: Any
    steps: int = 0


def some_edges(edges: Edges[N], move_ids: Sequence[int] | None) -> Edges[N]:
    """Return all of a node's edges, or those with some move indices."""
    if move_ids is None:
        return edges
    affines, targets = edges
    return [affines[i] for i in move_ids], [targets[i] for i in move_ids]


def changes_seats(factor: Number) -> bool:
    """Tell whether a factor makes MAX and MIN change seats."""
    return type(factor) is not Rotation and is_negative(factor)


def sign_of(factor: Number) -> Seat:
    """Return what a factor multiplies the seat by: -1, 1, or a rotation with no discount."""
    if type(factor) is Rotation:
        return Rotation(tuple(int(weight != 0) for weight in factor.weights))
    return -1 if changes_seats(factor) else 1


def refuse_context(context: Mapping[str, Any]) -> None:
    """Refuse look-up keywords that no transform has claimed."""
    for keyword in context:
        raise RulesError(
            f"This game's look-ups take no keyword {keyword!r}.",
            "Arguments and settings go in the position itself.",
        )


def arguments_of(state: Any) -> dict[str, Any]:
    """Return a position's arguments by name; a hand-built state has none."""
    arguments = getattr(type(state), "_arguments", None)
    return arguments(state) if arguments else {}
