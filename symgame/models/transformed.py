"""What the transforms share: state augmentation, in which a position keeps something `Extra`.

A `Transform` says what is kept, an `AugmentedPosition` is what users see, and an `AugmentedModel`
is the product of the original model with what is kept. Transforms nest, as layers.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn, TypeAlias

from symgame.errors import RulesError
from symgame.models.model import (
    Edges,
    Model,
    Node,
    OtherSeat,
    Transformed,
    Wrapper,
    arguments_of,
    changes_seats,
    layers,
    refuse_context,
    some_edges,
)
from symgame.numbers.lookalikes import loosely
from symgame.numbers.reading import Number, canonical, show
from symgame.rules.positions import IDENTITY, Affine, AffineMap, Expression, Position
from symgame.rules.specs import FAILED, TURN_BASED, NodeSpec, require_kind
from symgame.runtime.late import is_graph

# What a transform keeps beside the original position.
Extra: TypeAlias = tuple[Any, ...]

_REMEMBERED = 500_000  # nodes of the original game


class Transform(ABC):
    """One call of a transform. Subclasses are frozen dataclasses, equal if they do the same."""

    name: ClassVar[str]
    keyword: ClassVar[str]  # the name of the first thing kept
    kinds: ClassVar[frozenset[int]] = TURN_BASED  # of the nodes that it can take

    @abstractmethod
    def model(self, start: AugmentedPosition, exact: bool) -> Model:
        """Return the model of the whole transformed game, with what `start` keeps."""

    @abstractmethod
    def look_up(
        self, extra: Extra, affine: AffineMap, context: dict[str, Any]
    ) -> tuple[Extra, AffineMap]:
        """Return a look-up's extra and remaining affine map. Pop its keyword from `context`."""

    def arguments(self, extra: Extra) -> dict[str, Any]:
        """Return what is kept, by name."""
        return {self.keyword: extra[0]}

    def describe(self, inner: str, extra: Extra) -> str:
        """Return a position as it prints."""
        return f"{self.name}({inner}, {self.keyword}={show(extra[0])})"

    def changes_seats(self, extra: Extra) -> bool:
        """Tell whether the original position is faced from the other seat."""
        return False

    @property
    def swaps_players(self) -> bool:
        """Whether the original game's player 1 is player 0 here."""
        return False


class AugmentedPosition(Transformed):
    """A position of a transformed game, or the game itself: then `inner` is the game given."""

    __slots__ = ("_extra", "_is_game", "_transform")

    def __init__(self, transform: Transform, inner: Any, extra: Extra, is_game: bool = False):
        self._transform = transform
        self._inner = inner
        self._extra = extra
        self._is_game = is_game

    def _model(self, exact: bool) -> Model:
        model = self._transform.model(self, exact)
        if not self._is_game and not isinstance(layers(self)[1], Affine):
            model.start = model.locate(self)[1]
        return model

    def _arguments(self) -> dict[str, Any]:
        own = self._transform.arguments(self._extra)
        inner = arguments_of(self._inner)
        if not inner and not isinstance(self._inner, Expression):
            inner = {"state": self._inner}
        return {f"inner.{name}" if name in own else name: x for name, x in inner.items()} | own

    @property
    def _state(self) -> tuple[Any, ...]:
        return (*getattr(self._inner, "_state", ()), *self._extra)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._extra[0] if name == self._transform.keyword else getattr(self._inner, name)

    def __dir__(self) -> list[str]:
        forwarded = (name for name in dir(self._inner) if not name.startswith("_"))
        return list({"inner", self._transform.keyword, *forwarded})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, AugmentedPosition):
            return NotImplemented
        mine = (self._extra, self._inner, self._transform)
        return mine == (other._extra, other._inner, other._transform)

    def __hash__(self) -> int:
        return hash((self._inner, self._extra))

    def _loosely(self) -> tuple[Any, ...]:
        return self._transform, loosely(self._inner), self._extra

    def __repr__(self) -> str:
        return self._transform.describe(show(self._inner, 400), self._extra)

    def _refuse_arithmetic(self, *_: object) -> NoReturn:
        raise RulesError(
            f"{show(self)} cannot be part of an expression.",
            f"Put the expression inside, as in {self._transform.name}(1 - position, ...).",
        )

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = _refuse_arithmetic


def resolve_lookup(game: Any, start: Any, context: Mapping[str, Any]) -> tuple[AffineMap, Any]:
    """Return the affine map and the state that a look-up means, in the game that has `start`.

    Whatever neither `game` nor a keyword says of a transform is as it is at the start.
    """
    given, state = layers(game)
    own, plain_start = layers(start)
    affine, keywords = IDENTITY, dict(context)
    if given and is_graph(state):
        state = plain_start
    if isinstance(state, Expression):
        affine, state = state._parts()
    for name in context:
        if sum(layer._transform.keyword == name for layer in own) > 1:
            raise RulesError(
                f"Two transforms of this game keep {name}, so the keyword could mean either.",
                "Look up a position of the transformed game, such as a decision's state.",
            )
    for layer in own:
        extra = (_take(given, layer) or layer)._extra
        extra, affine = layer._transform.look_up(extra, affine, keywords)
        state = AugmentedPosition(layer._transform, state, extra)
    refuse_context(keywords)
    for layer in given:
        raise RulesError(
            f"{show(game)} belongs to a game made by {layer._transform.name}, and this one is not.",
            "Look up its original position, `inner`.",
        )
    return affine, state


def _take(given: list[AugmentedPosition], like: AugmentedPosition) -> AugmentedPosition | None:
    """Remove and return the innermost layer of the same transform as another."""
    for index, layer in enumerate(given):
        if layer._transform.name == like._transform.name:
            return given.pop(index)
    return None


def strip_transforms(
    state: Any, start: Any
) -> tuple[Any, list[AugmentedPosition], list[AugmentedPosition]]:
    """Match a state's transforms to those of `start`.

    Return the state with only the shared transforms, the layers that only it has, and the layers
    that only `start` has.
    """
    spare, state = layers(state)
    missing = []
    for layer in layers(start)[0]:
        if (match := _take(spare, layer)) is None:
            missing.append(layer)
        else:
            state = AugmentedPosition(match._transform, state, match._extra)
    return state, spare, missing


def with_plain(state: Any, plain: Any) -> Any:
    """Return a state with another plain position inside its layers."""
    for layer in layers(state)[0]:
        plain = AugmentedPosition(layer._transform, plain, layer._extra)
    return plain


def faces_other_seat(state: Any) -> bool:
    """Tell whether a state's layers have taken up an odd number of seat changes."""
    return sum(layer._transform.changes_seats(layer._extra) for layer in layers(state)[0]) % 2 == 1


@dataclass(frozen=True)
class Completer:
    """Fills the open settings of a position from a game's first state, for plain dictionaries."""

    start: Any
    takes_expressions: bool = False

    def __call__(self, key: Any) -> Any:
        own, first = layers(self.start)
        given, plain = layers(key)
        if len(given) < len(own):
            raise RulesError(
                f"{show(key)} is many positions in a game made by {own[-1]._transform.name}.",
                "Go through items() and look at each position's `inner`.",
            )
        if given and [x._transform.name for x in given] == [x._transform.name for x in own]:
            key = plain  # with the game's own transforms, since an unpickled utility is a new one
            for layer, mine in zip(given, own, strict=True):
                key = AugmentedPosition(mine._transform, key, layer._extra)
        if isinstance(plain, Affine) and self.takes_expressions:
            return with_plain(
                key, Affine(plain._link, layers(self(with_plain(key, plain._position)))[1])
            )
        if isinstance(plain, Affine):
            raise RulesError(
                f"{show(key)} is an expression, and both seats are counted together here.",
                "Look up the position itself.",
            )
        if not isinstance(plain, Position) or not isinstance(first, Expression):
            return canonical(key)
        first = first._parts()[1]
        settings = dict(zip(first._rule.defaults, first._settings, strict=True))
        filled = plain._rule.fill(plain._settings, settings)
        return with_plain(key, Position(plain._rule, plain._state, filled))


@dataclass(frozen=True, slots=True)
class Beside:
    """The graph key of a node whose original has a key of the user's own."""

    key: Any
    extra: Extra


# The original's node, and then what the transform keeps beside it.
AugmentedNode: TypeAlias = tuple[Node, *tuple[Any, ...]]


class AugmentedModel(Wrapper[AugmentedNode]):
    """A model whose node is `(original node, *extra)`.

    One original node stands in many of these, so its spec and its edges are cached.
    """

    def __init__(self, inner: Model, transform: Transform, extra: Extra) -> None:
        super().__init__(inner)
        self.start = (inner.start, *extra)
        self._transform = transform
        self._specs: dict[Node, NodeSpec] = {}
        self._edges: dict[Node, Edges] = {}

    def unwrap(self, node: AugmentedNode) -> Node:
        return node[0]

    def position_of(self, node: AugmentedNode) -> AugmentedNode:
        return self.inner.position_of(node[0]), *node[1:]

    def forget(self) -> None:
        super().forget()
        self._specs.clear()
        self._edges.clear()

    def original_spec(self, original: Node) -> NodeSpec:
        """Return what a node of the original game offers."""
        spec = self._specs.get(original)
        if spec is None:
            if len(self._specs) > _REMEMBERED:
                self._specs.clear()
                self._edges.clear()
            spec = self.inner.spec(original)
            if spec.kind != FAILED:
                require_kind(spec, self._transform.name, self._transform.kinds)
            self._specs[original] = spec
        return spec

    def original_edges(self, original: Node, move_ids: Sequence[int] | None = None) -> Edges[Node]:
        """Return all the edges of a node of the original game, or those at `move_ids`."""
        edges = self._edges.get(original)
        if edges is not None:
            return some_edges(edges, move_ids)
        edges = self.inner.expand(original, self.original_spec(original), move_ids)
        if move_ids is None:
            self._edges[original] = edges
        return edges

    def state(self, node: AugmentedNode) -> Any:
        return AugmentedPosition(self._transform, self.inner.state(node[0]), node[1:])

    def endless(self, node: AugmentedNode, spec: NodeSpec) -> Number:
        return self.inner.endless(node[0], self.original_spec(node[0]))

    def name(self, node: AugmentedNode) -> Any:
        key = self.inner.name(node[0])
        other = type(key) is OtherSeat
        key = key.key if other else key
        usual = key == Model.name(self.inner, node[0])
        key = Model.name(self, node) if usual else Beside(key, node[1:])
        return OtherSeat(key) if other else key

    def locate(
        self, game: Any, seen: Sequence[Any] = (), **context: Any
    ) -> tuple[AffineMap, AugmentedNode]:
        affine, state = resolve_lookup(game, self.state(self.start), context)
        original = self.inner.locate(state.inner, seen)[1]
        twin = self.inner.twin(original)
        if twin is not None and changes_seats(affine[1]) != state._transform.changes_seats(
            state._extra
        ):
            original = twin
        return affine, (original, *state._extra)
