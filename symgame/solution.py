"""What `solve` and `evaluate` return."""

from __future__ import annotations

import contextlib
import functools
import math
import threading
from collections.abc import Callable, Iterator
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from symgame.analysis import cards
from symgame.analysis.equations import Equations, EquationWriter
from symgame.analysis.explaining import explain
from symgame.analysis.long_run import PositionChain
from symgame.analysis.mistakes import mistakes
from symgame.analysis.outcomes import Outcomes
from symgame.analysis.positions import positions_of
from symgame.analysis.sample_play import sample_play
from symgame.analysis.thumb.rule import RuleOfThumb, find_rule
from symgame.checking.replay import check_replay
from symgame.distributions.distribution import Distribution
from symgame.errors import RulesError, StrategyError, SymbolicError, SymgameError, TooLargeError
from symgame.exploring.game_graph import GameGraph, graph_of
from symgame.methods.arithmetic import is_accurate
from symgame.methods.deciding import as_posed_in, node_of
from symgame.methods.pickling import Picklable
from symgame.methods.result import Result
from symgame.methods.total.answers import SolvedParts
from symgame.models.model import Node, Transformed, sign_of
from symgame.models.played import NeedsSeats, Played, Seated, ask, player_at, read_player
from symgame.models.purity import proving
from symgame.models.transformed import AugmentedPosition, resolve_lookup, strip_transforms
from symgame.numbers.counts import read_sample
from symgame.numbers.reading import show, to_sympy
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import (
    CHOICE,
    LOW,
    SECRET_KINDS,
    WITH_SUMS,
    HasSecrets,
    NodeSpec,
    refuse_secrets,
    require_kind,
    unscaled,
)
from symgame.rules.strategies import Decision, Strategy
from symgame.runtime.memory import sparing_collector
from symgame.runtime.tracebacks import short_traceback
from symgame.runtime.viewable import Viewable
from symgame.tables.table import Table

Parameters = ParamSpec("Parameters")
Answer = TypeVar("Answer")


def looks_up(
    method: Callable[Concatenate[Any, Parameters], Answer],
) -> Callable[Concatenate[Any, Parameters], Answer]:
    """Mark a method that may solve more: one thread at a time, and by seats once they matter."""

    @functools.wraps(method)
    def guarded(self: Any, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Answer:
        with self._lock:
            token = proving.set(proving.get() or method.__name__ == "verify")
            try:
                return method(self, *args, **kwargs)
            except NeedsSeats:
                self._solved = type(self._solved)(self._solved.model.seated(), self._solved.options)
                return method(self, *args, **kwargs)
            except HasSecrets:
                if self._has_secrets or not hasattr(self, method.__name__):
                    raise
                if type(self) is not Solution:
                    raise refuse_secrets(
                        "A look-up in this solution", "Solve that position as a game of its own."
                    ) from None
            finally:
                proving.reset(token)
            answer: Answer = getattr(self._with_secrets, method.__name__)(*args, **kwargs)
            return answer

    return short_traceback(guarded)


class Solution(Picklable, Viewable):
    """The values of a game under best play, or under given strategies.

    >>> from symgame import solve
    >>> from symgame.games import pig
    >>> best = solve(pig(goal=10))
    >>> best.value, best[1 - pig()], best.best(pig(0, 0, 4))
    (7776/10961, 3185/10961, ('roll',))
    >>> best.verify()
    True
    """

    _has_secrets = False

    def __init__(self, result: Result) -> None:
        self._result = self._main = result  # which differ where the graph is made only on demand
        self._game = game = result.game
        self._solved = SolvedParts(game.model, game.options, result)
        self._lock = threading.RLock()
        self._value = result.lookup(0)
        self._start = game.model.state(game.nodes[0])

    @property
    def value(self) -> Any:
        """The value at the start: a sympy number or expression, or a float if not `exact`."""
        return self._value

    @property
    def bounds(self) -> tuple[Any, Any]:
        """A pair proved to contain the true value; if that is exact, it is the value twice."""
        if not isinstance(self._value, float) or math.isinf(self._value):
            return self._value, self._value
        value, error = self._main.value(0), self._main.error(0)
        return math.nextafter(value - error, -math.inf), math.nextafter(value + error, math.inf)

    @property
    def regions(self) -> Any:
        """With `over`, the parts of the range in which best play stays the same."""
        raise SymbolicError(
            "This solution has no regions.", "Solve with over=(p, low, high) to get them."
        )

    @functools.cached_property
    def _with_secrets(self) -> Solution:
        """The same solution, for look-ups that meet a secret where play itself met none."""
        from symgame.methods.secrets import equilibrium, given

        model, options = self._solved.model, self._solved.options
        if not isinstance(model, Played):
            return equilibrium.solve_secrets(self._game)
        first, second = model.strategies
        assert second is not None
        rules = model.inner.inner if isinstance(model.inner, Seated) else model.inner
        return given.GivenSolution(rules, (first, second), options)

    def _heading(self) -> str:
        return self._main.game.describe(0)

    def __repr__(self) -> str:
        start = self._heading()
        low, high = self.bounds
        is_rough = low != high and not is_accurate(self._value, (high - low) / 2)
        bounds = f", proved only to lie from {low!r} to {high!r}" if is_rough else ""
        return f"<Solution of {start}: {show(self._value)}{bounds}>"

    @looks_up
    def __getitem__(self, position: Any) -> Any:
        """Return the value of a position or an expression, as if it were the start."""
        if isinstance(position, Transformed):
            resolve_lookup(position, self._start, {})  # refuses a transform that this game lacks
        affine, node = self._solved.model.locate(position)
        return self._solved.lookup(node, affine)

    __iter__ = None  # indexing by position does not make it a sequence

    @looks_up
    def moves(
        self, /, position: Any, *seen: Any, player: int | None = None, **context: Any
    ) -> dict[Any, Any]:
        """Return `{move: value}` at the choice that follows `seen` in a position's call.

        With secrets, `seen` is what the chooser has seen, and the values are against the other's
        `strategy`. `player` says whose choice is meant, counted as if the position were the start.
        """
        return self._marked_moves(*self._choice(position, seen, context, player))

    @looks_up
    def best(
        self, /, position: Any, *seen: Any, player: int | None = None, **context: Any
    ) -> tuple[Any, ...]:
        """Return all the moves that tie for best at a choice, in the order offered."""
        return self._best(self._choice(position, seen, context, player)[1])

    @looks_up
    def explain(self, position: Any, *seen: Any, **context: Any) -> Table:
        """Return why each move has its value: a row for each way to the next position or choice.

        For each move, `chance` times `value` sums to what `moves` gives. Where no choice follows
        `seen`, `move` is `None`.

        >>> from symgame import games, solve
        >>> solve(games.pig(goal=2)).explain(games.pig()).rows[0]
        (None, 1, 1/6, 1 - pig(me=0, you=0, pot=0, goal=2), 1/7)
        """
        affine, node = self._locate(position, seen, context)
        return explain(self._solved, affine, node, lambda: self._marked_moves(affine, node))

    @looks_up
    def equations(self, where: Callable[[Any], Any] | None = None) -> Equations:
        """Return `{position: sympy.Eq}`, the Bellman equations, for positions that pass `where`.

        >>> from symgame import games, solve
        >>> solve(games.coins(1, goal=1)).equations()
        coins(0, 0) = 0
        coins(1, 0) = coins(0, 0)/2 + coins(1, 1)/2
        coins(1, 1) = 1
        """
        return self._equation_writer.write(self._sheet(), where)

    @functools.cached_property
    def _equation_writer(self) -> EquationWriter:
        return EquationWriter(self._game)

    def _locate(self, position: Any, seen: Any, context: dict[str, Any]) -> tuple[AffineMap, Node]:
        if isinstance(position, AugmentedPosition) and not position._is_game:
            # So that the solution can advise in a transform of its game.
            position = strip_transforms(position, self._start)[0]
        affine, node = self._solved.unplayed.locate(position, seen, **context)
        if (spec := self._solved.unplayed.spec(node)).kind in SECRET_KINDS:
            require_kind(spec, "This look-up")
        return affine, node

    @looks_up
    def mix(
        self, /, position: Any, *seen: Any, player: int | None = None, **context: Any
    ) -> Distribution:
        """Return the chance of each move that `strategy` plays at a choice.

        >>> from symgame import games, solve
        >>> solve(games.kuhn_poker()).mix(games.kuhn_poker(), 2, "bet", player=1)
        Distribution({'fold': 2/3, 'call': 1/3})
        """
        affine, node = self._choice(position, seen, context, player)
        model = self._solved.unplayed
        spec = model.spec(node)
        decision = model.decision(node, spec, player_at(spec.owner, sign_of(affine[1])))
        chances = ask(self.strategy, decision, model.settings(node))
        return Distribution._of((spec.labels[i], chance) for i, chance in chances.items())

    @looks_up
    def payoffs(self, position: Any, *seen: Any, **context: Any) -> Table:
        """Return the value of each pair of moves at a `together`; the rows are MAX's moves.

        >>> from symgame import games, solve
        >>> solve(games.goofspiel(2)).payoffs(games.goofspiel(2), 2).rows
        ((1, 0, -1), (2, 1, 0))
        """
        where = self._solved.unplayed.describe(self._locate(position, seen, context)[1])
        raise RulesError(f"payoffs needs a together, and there is none at {where}.", "Use moves.")

    def _choice(
        self, position: Any, seen: Any, context: dict[str, Any], player: object = None
    ) -> tuple[AffineMap, Node]:
        model = self._solved.unplayed
        affine, node = self._locate(position, seen, context)
        spec = model.spec(node)
        # Without its number, an inner `max` is not meant, even if it is the only one.
        if not spec.is_decision or len(model.seen(node)) > len(seen):
            raise RulesError(
                f"There is no choice at {model.describe(node)}.", model.what_follows(node)
            )
        if player is not None and read_player(player) != player_at(spec.owner, sign_of(affine[1])):
            raise RulesError(f"The choice at {model.describe(node)} is not player {player}'s.")
        return affine, node

    def _moves(self, affine: AffineMap, node: Node) -> dict[Any, Any]:
        spec, affines, targets = self._solved.edges(node)
        reward, factor = affine[0], unscaled(affine[1], spec)
        return {
            move: self._solved.lookup(target, (reward + factor * a, factor * b))
            for move, (a, b), target in zip(spec.labels, affines, targets, strict=True)
        }

    def _best(self, node: Node) -> tuple[Any, ...]:
        result, index = self._solved.find(node)
        spec = result.game.spec_of(index)
        if spec.offered is None:
            return tuple(spec.labels[move] for move in result.best(index))
        # A strategy makes this choice, so look one move ahead.
        ranges = self._ranges(node, spec.offered)
        try:
            sure = max(low for low, _ in ranges.values())
            return tuple(move for move, (_, high) in ranges.items() if high >= sure)
        except TypeError:
            raise SymbolicError(
                f"The moves at {self._solved.model.describe(node)} are worth formulas, "
                "which cannot be compared.",
                "Look at moves(...), or put numbers in for the symbols.",
            ) from None

    def _marked_moves(self, affine: AffineMap, node: Node) -> cards.MoveValues:
        return cards.MoveValues(self._moves(affine, node), self._best_if_known(node))

    def _best_if_known(self, node: Node) -> tuple[Any, ...]:
        """Return no move where `best` would refuse, or would put a new question to a strategy."""
        found, is_played = self._solved.known(node), isinstance(self._solved.model, Played)
        with contextlib.suppress(SymgameError):
            if not is_played:
                result, index = found or self._solved.find(node)
                return tuple(result.game.spec_of(index).labels[i] for i in result.best(index))
            if found:
                return self._best(node)
        return ()

    def _ranges(self, node: Node, spec: NodeSpec) -> dict[Any, tuple[Any, Any]]:
        """Return the least and the most that each move may be worth to its chooser."""
        worths = {move: spec.owner * worth for move, worth in self._moves(IDENTITY, node).items()}
        if self._solved.model.exact:
            return {move: (worth, worth) for move, worth in worths.items()}
        _, affines, targets = self._solved.edges(node)
        ranges = {}
        for (move, worth), (_, factor), target in zip(
            worths.items(), affines, targets, strict=True
        ):
            result, index = self._solved.find(target)
            error = abs(factor) * result.error(index) + 1e-15 * abs(worth)
            ranges[move] = (worth, worth) if np.isinf(worth) else (worth - error, worth + error)
        return ranges

    @property
    def strategy(self) -> Strategy:
        """The play that has this value: equal chances over the best moves that cannot stall."""
        return self._answer

    @looks_up
    def _answer(self, decision: Decision) -> Any:
        model, decision = self._solved.model, as_posed_in(self._start, decision)
        if isinstance(model, Played):
            first, second = model.strategies
            given = first if first is second else model.strategies[decision.player]
            if given is not None:
                return given(decision)
        result, index = self._find_free(decision)
        spec = result.game.spec_of(index)
        if spec.kind != CHOICE:
            raise StrategyError(f"The game that was solved has no choice at {decision}.")
        chances = {spec.labels[move]: p for move, p in result.policy(index).items()}
        # A transform's decision may offer fewer moves than the game that was solved.
        chances = {move: p for move, p in chances.items() if move in decision.options} or chances
        total = sum(chances.values())
        return {move: to_sympy(p / total) for move, p in chances.items()}

    def _find_free(self, decision: Decision) -> tuple[Result, int]:
        """Return where a decision that no given strategy makes is solved."""
        model = self._solved.model
        if not isinstance(model, Played):
            return self._solved.find(node_of(model, decision))
        assert isinstance(model.inner, Seated)
        plain = model.inner.inner
        node = node_of(plain, decision)
        # Player 0 makes a choice that is MIN's from the other seat.
        return self._solved.find((node, -1 if plain.spec(node).owner == LOW else 1))

    def _decisions(self) -> Iterator[tuple[int, Decision]]:
        """Yield each decision once, with the number of its node."""
        game, model = self._game, self._game.model
        game.require_kinds("A list of decisions", WITH_SUMS)
        offers = [spec.offered or spec for spec in game.specs]
        choices = np.array([spec.is_decision for spec in offers], bool)
        seated = isinstance(model, Played) and model.is_seated
        for index in np.flatnonzero(choices[game.spec]).tolist():
            node, spec = game.nodes[index], offers[game.spec[index]]
            player = player_at(spec.owner, game.seats[index])
            if not (seated and player == 1 and (node[0], -node[1]) in game.index):
                yield index, model.decision(node, spec, player)

    def decisions(self) -> list[Decision]:
        """Return every decision in the game; one that both seats share is listed once."""
        return [decision for _, decision in self._decisions()]

    @looks_up
    def table(self, where: Callable[[Decision], Any] | None = None) -> Table:
        """Return a row for each decision that `where` accepts.

        `margin` is how much the chooser loses by the next best move; it is 0 in a tie, and
        `None` if there is one option.
        """
        return cards.decision_table(self._sheet(), where)

    @looks_up
    def card(
        self,
        rows: str | Callable[[Decision], Any],
        columns: str | Callable[[Decision], Any] | None = None,
        show: str | Callable[[Decision], Any] = "best",
        where: Callable[[Decision], Any] | None = None,
    ) -> Table:
        """Return a strategy card, whose first column holds the row labels.

        `rows` and `columns` are argument names, dotted names such as "hand.total", or functions
        of a decision. `show` is "best", "value" or a function.
        A cell holds the moves that are best in all its decisions; if
        they disagree it is a text that begins with "varies", and with none it is `None`.
        In a game with no decisions, any `show` but "best" uses every position.

        >>> from symgame import games, solve
        >>> solve(games.coins(3, goal=3)).card("points", "left")
          points  1    2    3
        --------  ---  ---  ----
               0  1    1    1, 3
               1  1    1    1
               2  1    1    1
        """
        return cards.card(self._sheet(), rows, columns, show, where)

    def _sheet(self) -> cards.Sheet:
        game = self._game
        return cards.Sheet(
            self._start,
            self._decisions(),
            value=lambda index: self._result.lookup(index, (0, unscaled(1, game.spec_of(index)))),
            best=lambda index: self._best(self._node(index)),
            moves=lambda index: self._moves(IDENTITY, self._node(index)),
            settings=lambda index: game.model.settings(game.nodes[index]),
            positions=positions_of(game),
            position_value=self._position_value,
        )

    def _position_value(self, index: int) -> Any:
        """Return what `[position]` gives, even if play meets it only from the other seat."""
        model, node = self._game.model, self._game.nodes[index]
        by_seat = (isinstance(model, Played) and model.is_seated) or model.twin(node) is not None
        return self[model.state(node)] if by_seat else self._result.lookup(index)

    @looks_up
    def values(self, where: Callable[[Any], Any] | None = None) -> Table:
        """Return a row for each position that `where` accepts, sorted: its arguments and value.

        >>> from symgame import games, solve
        >>> solve(games.pig(goal=2)).values(lambda position: position.pot < 3).rows
        ((0, 0, 0, 2, 6/7), (0, 0, 2, 2, 1))
        """
        return cards.value_table(self._sheet(), where)

    @looks_up
    def transitions(self) -> tuple[list[Any], Any]:
        """Return the positions that `strategy` reaches, and a `sympy.Matrix` of one-step chances.

        A position that always ends leads to itself. If one only sometimes ends, it leads with
        that chance to a last, absorbing entry, `None`.

        >>> from symgame import games, solve
        >>> positions, matrix = solve(games.pig(goal=2)).transitions()
        >>> positions[0], matrix[0, :]
        (pig(me=0, you=0, pot=0, goal=2), Matrix([[1/6, 1/6, 1/6, 1/6, 1/6, 1/6]]))
        """
        return PositionChain(self._result, "transitions").transitions()

    @looks_up
    def long_run(self) -> Distribution:
        """Return the long-run share of steps at each position, under `strategy` from the start.

        Play that ends stays at its last position.

        >>> from symgame import games, solve
        >>> solve(games.pig(goal=2)).long_run()[games.pig(0, 0, 6)]
        1/5
        """
        return PositionChain(self._result, "long_run").long_run()

    @functools.cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._result, self._lock)

    @looks_up
    def distribution(
        self, of: str = "payoff", up_to: Any = None, down_to: Any = None
    ) -> Distribution:
        """Return the distribution under `strategy` of the "payoff", the "steps" or the "end".

        Limits are inclusive. Play that passes them, or never ends, is in `tail`; the mean and
        the variance are those of the whole.

        >>> from symgame import games, solve
        >>> turns = solve(games.solitaire_pig(goal=2)).distribution(up_to=2)
        >>> turns, turns.mean
        (Distribution({1: 5/6, 2: 5/36}, tail=1/36), 6/5)
        """
        return self._outcomes.distribution(of, up_to, down_to)

    @looks_up
    def visits(self) -> dict[Any, Any]:
        """Return `{position: expected visits}` under `strategy`, final positions included.

        >>> from symgame import games, solve
        >>> solve(games.pig(goal=2)).visits()[games.pig()]
        6/5
        """
        return self._outcomes.visits()

    @looks_up
    def mistakes(
        self,
        strategy: Strategy,
        player: int | None = None,
        group_by: Callable[[Decision], Any] | None = None,
    ) -> Table:
        """Return where a player loses by following `strategy` against best play, dearest first.

        `player` is by default 0, or the only one who chooses. `cost` is `loss` times `visits`,
        where a visit counts at the discount then in force. The costs sum to the value lost.
        With `group_by`, a function of a decision, each row adds up the mistakes of one group.

        >>> from symgame import games, solve
        >>> found = solve(games.coins(2, goal=2)).mistakes(lambda decision: decision.options[-1])
        >>> found["played"], found["best"], found["cost"]
        ((2,), ((1,),), (1/8,))
        """
        return mistakes(self._result, strategy, player, group_by)

    @looks_up
    def rule_of_thumb(
        self,
        features: Any = None,
        size: int = 6,
        where: Callable[[Decision], Any] | None = None,
        player: int | None = None,
    ) -> RuleOfThumb:
        """Return a decision tree with at most `size` leaves, chosen by its value against best play.

        `features` lists argument names, or maps names to functions of a decision; by default they
        are the arguments and what was seen. Best play decides wherever `where` does not accept.

        >>> from symgame import games, solve
        >>> solve(games.solitaire_pig(goal=40)).rule_of_thumb(["pot"], size=2)
        if pot >= 20:
            hold
        else:
            roll
        """
        try:
            result = self._result
        except TooLargeError as error:
            error.advice = (
                "Find the rule for a smaller game, or from a position nearer the end; "
                "or solve with a larger number for max_states."
            )
            raise
        return find_rule(result, lambda: self.strategy, features, size, where, player)

    @looks_up
    def play(self, rng: Any = None, *, max_steps: int = 10_000) -> Table:
        """Return one sample play under `strategy`; `rng` is a seed or a random generator.

        Each row is a roll or a move, with the total so far. The last has the final total, or
        says that play was stopped by `max_steps`.

        >>> from symgame import games, solve
        >>> solve(games.pig(goal=2)).play(rng=1).rows[-1]
        (None, pig(me=0, you=0, pot=3, goal=2), 'end', None, 1)
        """
        return sample_play(self._main, rng, max_steps)

    def _node(self, index: int) -> Node:
        """Return the node of `_solved` for one in the main part."""
        node = self._game.nodes[index]
        return node if self._solved.model is self._game.model else (node, self._game.seats[index])

    @functools.cached_property
    def graph(self) -> GameGraph:
        """The game's graph, in which a choice that a given strategy makes is a chance node."""
        return graph_of(self._game)

    @looks_up
    def verify(self, sample: int | None = None) -> bool:
        """Prove the result with an independent checker; return `True` or raise.

        The rules are run again, and every edge of the solved game is compared with what they
        give. With `sample`, only so many positions are run again, which is a spot check.

        >>> from symgame import games, solve
        >>> solve(games.pig(goal=10)).verify(sample=20)
        True
        """
        count = read_sample(sample)
        total = len(self._game) if count is None else None
        with self._game.options.bar("replaying", total) as bar, sparing_collector():
            check_replay(self._game, count, bar.advance)
        self._result.certificate.check(self._result)
        if self._value != self._result.lookup(0):
            raise SymgameError("The proof fails: the value is not that of the start.")
        return True
