"""A game in which strategies make some or all of the choices: the model that they induce.

    chance of an edge = strategy(decision)[move]

`Seated` is the product of a model with the two seats, for strategies that tell the players apart.
It is the lazy form of `algorithms/seats.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NoReturn, TypeVar, cast

from symgame.errors import RulesError, StrategyError, SymgameError
from symgame.models.model import Edges, Model, Node, OtherSeat, Seat, SeatedNode, Wrapper, sign_of
from symgame.models.purity import Guard, fickle, is_pure
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import Number, show
from symgame.rules.offers import SpecInterner, interners_by_endless
from symgame.rules.payoffs import Rotation, read_seat, split_factor
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import (
    CHANCE,
    CHOICE,
    FAILED,
    PLAYER,
    PLAYERS,
    SECRET_KINDS,
    WITH_SUMS,
    NodeSpec,
    require_kind,
)
from symgame.rules.strategies import Decision, Strategy, check_strategy, read_answer
from symgame.runtime.frames import Frame, current

T = TypeVar("T")
M = TypeVar("M", bound=Model)

_PLAYABLE = WITH_SUMS | {PLAYERS}


class Seated(Wrapper[SeatedNode]):
    """The game with each node paired with a seat: the product of the signs on the way to it."""

    def __init__(self, inner: Model) -> None:
        super().__init__(inner)
        self.start = inner.start, 1

    def unwrap(self, node: SeatedNode) -> Node:
        return node[0]

    def position_of(self, node: SeatedNode) -> SeatedNode:
        return self.inner.position_of(node[0]), node[1]

    def expand(
        self, node: SeatedNode, spec: NodeSpec, move_ids: Sequence[int] | None = None
    ) -> Edges[SeatedNode]:
        inner, seat = node
        affines, targets = self.inner.expand(inner, spec, move_ids)
        return affines, [
            (target, seat if affine is IDENTITY else seat * sign_of(affine[1]))
            for affine, target in zip(affines, targets, strict=True)
        ]

    def locate(
        self, game: Any, seen: Sequence[Any] = (), **context: Any
    ) -> tuple[AffineMap, SeatedNode]:
        affine, node = self.inner.locate(game, seen, **context)
        return affine, (node, sign_of(affine[1]))

    def decision(self, node: SeatedNode, spec: NodeSpec, player: int) -> Decision:
        return self.inner.decision(node[0], spec, player)

    def name(self, node: SeatedNode) -> Any:
        key = self.inner.name(node[0])
        return key if node[1] == 1 else OtherSeat(key, split_factor(node[1])[1])


class NeedsSeats(BaseException):
    """A strategy asked who is playing, in a model that does not keep track."""


def player_at(owner: int, seat: Seat) -> int:
    """Return the player who is a choice's owner when it is faced from some seat."""
    if type(seat) is Rotation:
        return (owner - PLAYER + seat.weights.index(1)) % len(seat.weights)
    if owner >= PLAYER:
        return owner - PLAYER
    return 0 if owner * seat > 0 else 1


def read_player(player: object, players: int | None = None) -> int:
    """Return a player's number; `players` is the rules' `players=`."""
    if players:
        return read_seat(player, players)
    if (number := read_whole(player, "player", 0)) > 1:
        raise RulesError(f"player is 0 or 1, not {show(player)}.")
    return number


class Played(Wrapper):
    """Each player's choices are left free (`None`), or are made by a strategy.

    Such a choice becomes a roll, or if `cut`, stays a choice among the moves that may be made.
    The first strategy plays for the player `first`, and the second for all the others.
    """

    first = 0

    def __init__(
        self, inner: Model, strategies: tuple[Strategy | None, Strategy | None], cut: bool = False
    ) -> None:
        super().__init__(inner)
        self.strategies = strategies
        self._cut = cut
        self.is_seated = isinstance(inner, Seated)  # whether nodes are pairs with a seat
        # On trial, a secret or a strategy that asks who is playing is no error. It is noted,
        # the model is abandoned, and all nodes from then on are ends.
        self.is_on_trial = self.needs_seats = False
        self._guard = Guard(strategies, fickle)
        self._interner = interners_by_endless(inner.exact, inner.players)(0)
        self._specs: dict[tuple[object, ...], NodeSpec] = {}
        self._offered_indices: dict[NodeSpec, list[int]] = {}

    @classmethod
    def of(
        cls, model: Model, strategy: Strategy | None, opponent: Strategy | None, cut: bool = False
    ) -> Played:
        """`strategy` plays for both, or only for player 0 if there is an `opponent`.

        One strategy for both is first tried without seats, which halves a game such as Pig.
        If it turns out to need them, go on with `seated()`.
        """
        for given in (strategy, opponent):
            if given is not None:
                check_strategy(given)
        if opponent is None:
            return cls(model, (strategy, strategy), cut)
        return cls(Seated(model), (strategy, opponent), cut)

    def seated(self) -> Played:
        """Return the same play, with the seats told apart."""
        if self.is_seated:
            return self
        model = Played(Seated(self.inner), self.strategies, self._cut)
        model._guard = self._guard
        return model

    def seal(self) -> None:
        super().seal()
        self._guard.seal()

    def spec(self, node: Any) -> NodeSpec:
        if self.is_abandoned:
            return self._interner.end(0)
        offered = self.inner.spec(node)
        if self.is_on_trial and offered.kind in SECRET_KINDS:
            self.is_abandoned = True
            return self.spec(node)
        if offered.kind == FAILED:
            return offered
        if not offered.is_decision:
            require_kind(offered, "force" if self._cut else "A strategy", _PLAYABLE)
            return offered
        return self.applied(node, offered)

    def is_given(self, offered: NodeSpec, seat: Seat) -> bool:
        """Tell whether a spec is that of a choice which a strategy makes from some seat."""
        if not offered.is_decision:
            return False
        return self.strategies[player_at(offered.owner, seat) != self.first] is not None

    def moves_of(self, spec: NodeSpec) -> Sequence[int]:
        """Return, for each edge of one of this model's specs, its index in what was offered."""
        return self._offered_indices.get(spec) or range(len(spec.labels))

    def applied(self, node: Any, offered: NodeSpec) -> NodeSpec:
        """Return the spec of a decision, given what it offers."""
        chances = self._ask(node, offered)
        if chances is None:
            return self.spec(node) if self.needs_seats else offered
        key = (offered, *chances.items())
        if key not in self._specs:
            labels = tuple(offered.labels[i] for i in chances)
            if self._cut:
                spec = self._interner.intern(CHOICE, labels, (), offered, offered.owner)
            else:
                spec = self._interner.intern(CHANCE, labels, tuple(chances.values()), offered)
            self._specs[key], self._offered_indices[spec] = spec, list(chances)
        return self._specs[key]

    def _ask(self, node: Any, offered: NodeSpec) -> dict[int, Number] | None:
        inner, seated = self.inner, self.is_seated
        player = player_at(offered.owner, node[1] if seated else 1)
        strategy = self.strategies[player != self.first]
        if strategy is None:
            return None
        decision = inner.decision(node, offered, player)
        try:
            chances = ask(partial(self._guard.run, strategy), decision, inner.settings(node))
        except Exception:
            if seated or not decision._player_was_read:  # or else it was told the wrong player
                raise
        if seated or not decision._player_was_read:
            return chances
        if not self.is_on_trial:
            raise NeedsSeats
        self.needs_seats = self.is_abandoned = True
        return None

    def _inner_indices(self, spec: NodeSpec, move_ids: Sequence[int] | None) -> Sequence[int]:
        played = self._offered_indices[spec]
        return played if move_ids is None else [played[i] for i in move_ids]

    def expand(
        self, node: Any, spec: NodeSpec, move_ids: Sequence[int] | None = None
    ) -> Edges[Any]:
        if spec.offered is None or spec not in self._offered_indices:
            return self.inner.expand(node, spec, move_ids)
        return self.inner.expand(node, spec.offered, self._inner_indices(spec, move_ids))

    def audit(self, node: Any, move_ids: Sequence[int]) -> None:
        self.inner.audit(node, ())
        if not is_pure(lambda: self.spec(node)):
            raise fickle()
        if move_ids:
            spec = self.spec(node)
            self.inner.audit(
                node,
                self._inner_indices(spec, move_ids) if spec in self._offered_indices else move_ids,
            )


def on_trial(model: M, run: Callable[[M], T]) -> T | None:
    """Return what `run` makes of a model, with seats if a strategy needs them.

    That is `None` if a strategy is given and there is a secret. `run` is to stop soon once the
    model is abandoned. What it returns then is thrown away.
    """
    if not isinstance(model, Played):
        return run(model)
    model.is_on_trial = True
    try:
        found = run(model)
    finally:
        model.is_on_trial = False
    if model.needs_seats:
        return on_trial(cast(M, model.seated()), run)
    return None if model.is_abandoned else found


def ask(strategy: Strategy, decision: Decision, settings: Mapping[str, Any]) -> dict[int, Number]:
    """Return the indices of the moves that a strategy may make, with their chances."""
    token = current.set(Frame(settings=settings))
    try:
        return read_answer(strategy(decision), decision)
    except Exception as error:
        if isinstance(error, StrategyError) and not error.route:
            error.placed = True
        elif not isinstance(error, SymgameError) or error.route:
            error.add_note(f"In the strategy, at {decision}.")
        raise
    finally:
        current.reset(token)


def ask_exactly(
    strategy: Strategy, decision: Decision, settings: Mapping[str, Any], exact: bool
) -> dict[int, Number]:
    """Do as `ask` does, and read any floats among the chances as a model would."""
    chances = ask(strategy, decision, settings)
    if not any(isinstance(chance, float) for chance in chances.values()):
        return chances
    spec = SpecInterner(exact).intern(CHANCE, tuple(chances), tuple(chances.values()))
    return dict(zip(spec.labels, spec.chances, strict=True))


def no_strategy(decision: Decision) -> NoReturn:
    """Stand in for a strategy that was left out."""
    raise StrategyError(
        f"There is a choice at {decision}, and no strategy to make it.",
        f"Give a strategy that returns one of {list(decision.options)}, or use solve.",
    )
