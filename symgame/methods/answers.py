"""What `solve` asks a method, and what the method gives back."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from symgame.errors import RulesError, SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.result import Result
from symgame.models.model import Model
from symgame.models.played import Played, Seated
from symgame.numbers.reading import Number
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.strategies import Decision, Strategy
from symgame.runtime.options import Options
from symgame.tables.table import Table

T = TypeVar("T")

# Player 0's and player 1's. `None` leaves that player's choices free.
Strategies: TypeAlias = tuple[Strategy | None, Strategy | None]
FREE: Strategies = None, None


@dataclass(frozen=True)
class Question:
    """A game, and what is asked about it."""

    model: Model
    options: Options
    strategy: Strategy | None = None  # for both players, or for player 0 if there is an opponent
    opponent: Strategy | None = None
    over: tuple[Any, Any, Any] | None = None  # a symbol, and the ends of its range
    average: bool = False
    ties: str | None = None
    tolerance: Number | None = None  # `None` is the method's own default
    within: Any = None  # a range for every position's value, or a function that gives one

    @property
    def strategies(self) -> Strategies:
        """The strategy that each player is given."""
        return self.strategy, self.strategy if self.opponent is None else self.opponent

    def played(self, survey: Survey) -> Model:
        """Return the model under any given strategies."""
        if self.strategies == FREE:
            return Seated(self.model) if survey.has_seats else self.model
        model = Played.of(self.model, self.strategy, self.opponent)
        return model.seated() if survey.has_seats else model


@dataclass(frozen=True)
class Survey:
    """What has been found out about a game so far.

    Nodes are found lazily, so a method may meet what it cannot take. It then returns a fuller
    survey in place of its answers, and the game is planned again.
    """

    graph: SparseGame | None = None  # with any given strategies applied
    is_large: bool = False  # floats, and more edges than are worth listing
    is_too_large_to_list: bool = False
    needs_graph: bool = False  # whether it has a node that a table cannot hold
    has_wide_calls: bool = False  # fractions, and calls with very many paths
    is_recursion: bool = False  # fractions, and calls that are quicker to value than to list
    has_secrets: bool = False
    has_own_aims: bool = False  # `players=2`, and payoffs whose sum is not constant
    has_seats: bool = False  # whether a strategy, or an equilibrium, turns on who is playing


class Choice(NamedTuple):
    """A node, or an information set, as seen through the expression that was looked up."""

    key: Any  # its form is the method's own business
    affine: AffineMap = IDENTITY


class Answers(Protocol):
    """A solved game. Values are as users get them: sympy expressions, or floats.

    Whatever play has not reached is solved when it is first asked for, so callers hold `lock`.
    Some members have a default, which a method overrides only if its kind of game differs.
    """

    method: str  # the name of its row in `plan.METHODS`
    start: Any  # the first position
    strategies: Strategies
    options: Options
    value: Any
    lock: Any
    unit: str = ""  # the words that follow a value wherever it is shown
    has_secrets: bool = False  # if so, a position has no value, and a best move is not safe

    def heading(self) -> str:
        """Return the start as messages name it."""

    def size(self) -> tuple[int, str]:
        """Return how many things were solved, and what they are, as in `(12, "node")`."""

    def bounds(self) -> tuple[Any, Any]:
        """Return two numbers that are proved to enclose the value."""

    def remarks(self) -> list[str]:
        """Return what must be said wherever the value is shown."""
        return []

    def regret(self) -> Any:
        """Return a proved bound on what any one player can gain by playing otherwise."""
        raise SymgameError(
            "Only a game with players= has a regret; with secrets, only its equilibria do.",
            "Use bounds; or solve(game, opponent=strategy) for what a strategy gives away.",
        )

    def lookup(self, position: Any) -> Any:
        """Return the value of a position or an expression, as if it were the start."""

    def choice(
        self, position: Any, seen: Sequence[Any], player: object, context: dict[str, Any]
    ) -> Choice:
        """Return the choice that follows `seen` in a position's call, or refuse."""

    def choices(self) -> Iterator[tuple[Choice, Decision]]:
        """Yield each decision of the game once."""

    def positions(self) -> Iterator[tuple[Choice, Any]]:
        """Yield each position of the game once, with its key."""

    def limited(self, rows: Iterable[tuple[Choice, T]], is_all: bool) -> list[tuple[Choice, T]]:
        """List items of `choices` or `positions`, or refuse a list that is too long.

        `is_all` says that none was filtered out, so that `size` tells the length beforehand.
        """
        return list(rows)

    def position_value(self, position: Choice) -> Any:
        """Return what `lookup` gives for one of `positions`, from whichever seat play meets it."""

    def settings(self, choice: Choice) -> Mapping[str, Any]:
        """Return the settings that calls made there inherit."""

    def worth(self, choice: Choice) -> Any:
        """Return the value at a choice."""

    def worths(self, choice: Choice) -> dict[Any, Any]:
        """Return the value of each move."""

    def best(self, choice: Choice) -> tuple[Any, ...]:
        """Return the moves that tie for best."""

    def best_if_known(self, choice: Choice) -> tuple[Any, ...]:
        """Return no move where `best` would refuse, or would put a new question to a strategy."""

    def mix(self, choice: Choice) -> dict[Any, Any]:
        """Return the chance of each move that is played, as a number of the rules."""

    def payoffs(self, position: Any, seen: Sequence[Any], context: dict[str, Any]) -> Table:
        """Return the value of each pair of moves at a `together`."""
        raise RulesError("payoffs needs a together.", "Use moves.")

    def answer(self, decision: Decision) -> Any:
        """Be the strategy that attains the value."""

    def graph(self) -> SparseGame:
        """Return the whole game, or refuse if it is too large to list."""

    def chain(self) -> Result:
        """Return a solved game whose policy is the play from the start."""

    def own_game(self, player: int | None) -> tuple[Answers, int | None]:
        """Return the game of one payoff in which a player is judged, and their number in it."""
        return self, player

    def payoff_of(self, player: object) -> Answers:
        """Return the same play, with one player's payoff as the only one."""
        raise RulesError("Only a game with players= has a distribution for each player.")

    @abstractmethod
    def verify(self, sample: int | None) -> None:
        """Have the checkers prove all this, or raise. With `sample`, replay so many positions."""
