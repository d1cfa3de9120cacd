"""What `solve` and `evaluate` return."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, final

from symgame.analysis import cards
from symgame.analysis.differences import differences
from symgame.analysis.equations import BiasWriter, Equations, EquationWriter
from symgame.analysis.explaining import explain
from symgame.analysis.joint import joint_distribution
from symgame.analysis.long_run import PositionChain
from symgame.analysis.mistakes import listed, mistakes
from symgame.analysis.outcomes import Outcomes
from symgame.analysis.secret_reasons import explain_secrets
from symgame.analysis.spreading import ONE_AT_A_TIME
from symgame.analysis.thumb.rule import RuleOfThumb, find_rule
from symgame.analysis.thumb.single_card import single_card
from symgame.analysis.walking import Walk, sample_play, walk_of
from symgame.distributions.distribution import Distribution
from symgame.errors import RulesError, SymbolicError
from symgame.methods.answers import FREE, Answers
from symgame.methods.average.solver import AverageResult
from symgame.methods.plan import METHODS, with_secrets
from symgame.methods.players.answers import PlayerAnswers
from symgame.methods.ranges.answers import RangeAnswers, Region
from symgame.methods.secrets.answers import SecretAnswers
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.arithmetic import is_accurate
from symgame.models.played import NeedsSeats
from symgame.models.purity import proving
from symgame.numbers.counts import read_sample
from symgame.numbers.reading import show
from symgame.rules.refusals import HasSecrets
from symgame.rules.strategies import Decision, Strategy
from symgame.runtime.tracebacks import short_traceback
from symgame.runtime.viewable import Viewable
from symgame.tables.table import Table

if TYPE_CHECKING:
    from symgame.exploring.game_graph import GameGraph

Parameters = ParamSpec("Parameters")
T = TypeVar("T")


def analysis(
    call: Callable[Concatenate[Solution, Parameters], T],
) -> Callable[Concatenate[Solution, Parameters], T]:
    """Mark a call that reads a solution: its method may refuse it, and one thread goes at a time.

    It may solve positions that play never reached, and meet there what play never met.
    """

    @functools.wraps(call)
    def guarded(solution: Solution, /, *args: Parameters.args, **named: Parameters.kwargs) -> T:
        answers = solution._answers
        METHODS[answers.method].require(call.__name__)
        with answers.lock:
            try:
                return call(solution, *args, **named)
            except NeedsSeats:
                solution._by_nodes.tell_seats_apart()
                return call(solution, *args, **named)
            except HasSecrets:
                if not isinstance(answers, NodeAnswers) or not hasattr(Solution, call.__name__):
                    raise
            return guarded(solution._with_secrets, *args, **named)

    return short_traceback(guarded)


@final
class Solution(Viewable):
    """The values of a game under best play, or under given strategies.

    >>> from symgame import solve
    >>> from symgame.games import pig
    >>> best = solve(pig(goal=10))
    >>> best.value, best[1 - pig()], best.best(pig(0, 0, 4))
    (7776/10961, 3185/10961, ('roll',))
    >>> best.verify()
    True
    """

    def __init__(self, answers: Answers) -> None:
        self._answers = answers

    def __reduce__(self) -> tuple[Any, ...]:
        return Solution, (self._answers,)

    @property
    def _by_nodes(self) -> NodeAnswers:
        """The answers, for an analysis that `plan` allows only where each node has one value."""
        assert isinstance(self._answers, NodeAnswers)
        return self._answers

    @functools.cached_property
    def _with_secrets(self) -> Solution:
        """The same solution, for look-ups that meet a secret where play itself met none."""
        return Solution(with_secrets(self._by_nodes))

    @property
    def _must_mix(self) -> bool:
        return self._answers.has_secrets and self._answers.strategies == FREE

    @property
    def value(self) -> Any:
        """The value at the start: a sympy number or expression, or a float if not `exact`.

        With `players=`, it and every other value is a tuple with an entry for each player.
        """
        return self._answers.value

    @property
    def bounds(self) -> tuple[Any, Any]:
        """A pair proved to contain the true value; if that is exact, it is the value twice."""
        return self._answers.bounds()

    @property
    @analysis
    def regret(self) -> Any:
        """With `players=`, a proved bound on what any one of them can gain by playing otherwise.

        >>> from symgame import games, solve
        >>> solve(games.truel()).regret
        0
        """
        return self._answers.regret()

    @property
    def over(self) -> tuple[Any, Any, Any] | None:
        """The symbol and the two ends of its range, if the game was solved with `over`."""
        return self._answers.whole.over if isinstance(self._answers, RangeAnswers) else None

    @property
    def regions(self) -> tuple[Region, ...]:
        """With `over`, the parts of the range in which best play stays the same, from low to high.

        >>> from sympy import Rational, Symbol
        >>> from symgame import choose, game, solve
        >>> p = Symbol("p")
        >>> @game
        ... def offer():
        ...     return p if choose(["gamble", "settle"]) == "gamble" else Rational(1, 3)
        >>> solve(offer(), over=(p, 0, 1)).regions
        (<Region 0 <= p <= 1/3: 1/3>, <Region 1/3 < p <= 1: p>)
        """
        if not isinstance(self._answers, RangeAnswers):
            raise SymbolicError(
                "This solution has no regions.", "Solve with over=(p, low, high) to get them."
            )
        return self._answers.regions

    def __repr__(self) -> str:
        low, high = self.bounds
        is_listed = isinstance(self.value, tuple)
        each = zip(self.value, low, high, strict=True) if is_listed else [(self.value, low, high)]
        is_rough = any(a != b and not is_accurate(x, (b - a) / 2) for x, a, b in each)
        bounds = f", proved only to lie from {low!r} to {high!r}" if is_rough else ""
        value = show(self.value)
        if is_listed:
            value = f"({', '.join(map(show, self.value))}{',' * (len(self.value) == 1)})"
        said = "; ".join([value + self._answers.unit + bounds, *self._answers.remarks()])
        return f"<Solution of {self._answers.heading()}: {said}>"

    @analysis
    def __getitem__(self, position: Any) -> Any:
        """Return the value of a position or an expression, as if it were the start."""
        return self._answers.lookup(position)

    __iter__ = None  # indexing by position does not make it a sequence

    @analysis
    def moves(
        self, /, position: Any, *seen: Any, player: int | None = None, **context: Any
    ) -> dict[Any, Any]:
        """Return `{move: value}` at the choice that follows `seen` in a position's call.

        With secrets, `seen` is what the chooser has seen, and the values are against the other's
        `strategy`. `player` says whose choice is meant, counted as if the position were the start.
        """
        return cards.move_values(
            self._answers, self._answers.choice(position, seen, player, context)
        )

    @analysis
    def best(
        self, /, position: Any, *seen: Any, player: int | None = None, **context: Any
    ) -> tuple[Any, ...]:
        """Return all the moves that tie for best at a choice, in the order offered."""
        return self._answers.best(self._answers.choice(position, seen, player, context))

    @analysis
    def explain(
        self, /, position: Any, *seen: Any, player: int | None = None, **context: Any
    ) -> Table:
        """Return why each move has its value: a row for each way to the next position or choice.

        For each move, `chance` times `value` sums to what `moves` gives. Where no choice follows
        `seen`, `move` is `None`. With secrets, the rows are what `player` may meet next.

        >>> from symgame import games, solve
        >>> solve(games.pig(goal=2)).explain(games.pig()).rows[0]
        (None, 1, 1/6, 1 - pig(me=0, you=0, pot=0, goal=2), 1/7)
        """
        if isinstance(self._answers, SecretAnswers):
            return explain_secrets(self._answers, position, seen, player, context)
        answers = self._by_nodes
        at = answers.locate(position, seen, context)
        if player is not None and answers.parts.unplayed.spec(at.key).is_decision:
            at = answers.choice(position, seen, player, context)  # which checks whose it is
        return explain(answers, at)

    @analysis
    def equations(self, where: Callable[[Any], Any] | None = None) -> Equations:
        """Return `{position: sympy.Eq}`, the Bellman equations, for positions that pass `where`.

        >>> from symgame import games, solve
        >>> solve(games.coins(1, goal=1)).equations()
        coins(0, 0) = 0
        coins(1, 0) = coins(0, 0)/2 + coins(1, 1)/2
        coins(1, 1) = 1
        """
        return self._equation_writer.write(cards.Sheet(self._answers), where)

    @functools.cached_property
    def _equation_writer(self) -> EquationWriter:
        if isinstance(main := self._by_nodes.main, AverageResult):
            return BiasWriter(self._by_nodes, main)
        return EquationWriter(self._by_nodes)

    @analysis
    def mix(
        self, /, position: Any, *seen: Any, player: int | None = None, **context: Any
    ) -> Distribution:
        """Return the chance of each move that `strategy` plays at a choice.

        >>> from symgame import games, solve
        >>> solve(games.kuhn_poker()).mix(games.kuhn_poker(), 2, "bet", player=1)
        Distribution({'fold': 2/3, 'call': 1/3})
        """
        choice = self._answers.choice(position, seen, player, context)
        return Distribution._of(self._answers.mix(choice).items())

    @analysis
    def payoffs(self, position: Any, *seen: Any, **context: Any) -> Table:
        """Return the value of each pair of moves at a `together`; the rows are MAX's moves.

        >>> from symgame import games, solve
        >>> solve(games.goofspiel(2)).payoffs(games.goofspiel(2), 2).rows
        ((1, 0, -1), (2, 1, 0))
        """
        return self._answers.payoffs(position, seen, context)

    @property
    def strategy(self) -> Strategy:
        """The play that has this value: equal chances over the best moves that cannot stall."""
        METHODS[self._answers.method].require("strategy")
        return self._answer

    @analysis
    def _answer(self, decision: Decision) -> Any:
        return self._answers.answer(decision)

    @analysis
    def decisions(self) -> list[Decision]:
        """Return every decision in the game; one that both seats share is listed once."""
        return [decision for _, decision in cards.Sheet(self._answers).accepted(None)]

    @analysis
    def table(self, where: Callable[[Decision], Any] | None = None) -> Table:
        """Return a row for each decision that `where` accepts.

        `margin` is how much the chooser loses by the next best move; it is 0 in a tie, and
        `None` if there is one option.
        """
        return cards.decision_table(cards.Sheet(self._answers), where)

    @analysis
    def card(
        self,
        rows: str | Callable[[Decision], Any],
        columns: str | Callable[[Decision], Any] | None = None,
        show: str | Callable[[Decision], Any] | None = None,
        where: Callable[[Decision], Any] | None = None,
        *,
        single: bool = False,
        player: int | None = None,
    ) -> Table:
        """Return a strategy card, whose first column holds the row labels.

        `rows` and `columns` are argument names, dotted names such as "hand.total", or functions
        of a decision. `show` is "best", "value", a function, or "moves" for a column with the
        value of each move. With secrets it is by default "mix", since best moves alone are not
        safe. A cell holds the moves that are best in all its decisions; if
        they disagree it is a text that begins with "varies", and with none it is `None`.
        In a game with no decisions, any `show` but "best" uses every position.

        With `single`, each cell has one move, and a fallback if that is not always on offer. The
        card is then a strategy for `player`, with a `value` and a `loss` as a rule of thumb has.
        With `players=` and no secrets, any card can be limited to what one `player` faces.

        >>> from symgame import games, solve
        >>> solve(games.coins(3, goal=3)).card("points", "left")
          points  1    2    3
        --------  ---  ---  ----
               0  1    1    1, 3
               1  1    1    1
               2  1    1    1
        """
        sheet = cards.Sheet(self._answers)
        if not single and player is not None and isinstance(self._answers, PlayerAnswers):
            cards.require_function(where, "where", "d: d.state.you == 0")
            where, player = self._answers.faces(player, where), None
        if not single and player is None:
            return cards.card(sheet, rows, columns, show, where)
        if not single or show not in (None, "best"):
            raise RulesError(
                "A card with single=True shows its moves, and only such a card takes a player.",
                "Leave out show. For one player's part of another card, use where.",
            )
        METHODS[self._answers.method].require("rule_of_thumb", "card(single=True)")
        own, player = self._answers.own_game(player)
        result = listed(own, "card")
        return single_card(sheet, result, lambda: self.strategy, rows, columns, where, player)

    @analysis
    def values(self, where: Callable[[Any], Any] | None = None) -> Table:
        """Return a row for each position that `where` accepts, sorted: its arguments and value.

        >>> from symgame import games, solve
        >>> solve(games.pig(goal=2)).values(lambda position: position.pot < 3).rows
        ((0, 0, 0, 2, 6/7), (0, 0, 2, 2, 1))
        """
        return cards.value_table(cards.Sheet(self._answers), where)

    @analysis
    def transitions(self) -> tuple[list[Any], Any]:
        """Return the positions that `strategy` reaches, and a `sympy.Matrix` of one-step chances.

        A position that always ends leads to itself. If one only sometimes ends, it leads with
        that chance to a last, absorbing entry, `None`.

        >>> from symgame import games, solve
        >>> positions, matrix = solve(games.pig(goal=2)).transitions()
        >>> positions[0], matrix[0, :]
        (pig(me=0, you=0, pot=0, goal=2), Matrix([[1/6, 1/6, 1/6, 1/6, 1/6, 1/6]]))
        """
        return PositionChain(self._answers.chain(), "transitions").transitions()

    @analysis
    def long_run(self) -> Distribution:
        """Return the long-run share of steps at each position, under `strategy` from the start.

        Play that ends stays at its last position.

        >>> from symgame import games, solve
        >>> solve(games.pig(goal=2)).long_run()[games.pig(0, 0, 6)]
        1/5
        """
        return PositionChain(self._answers.chain(), "long_run").long_run()

    @functools.cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._answers.chain(), self._answers.lock)

    @analysis
    def distribution(
        self,
        of: str = "payoff",
        up_to: Any = None,
        down_to: Any = None,
        *,
        player: int | None = None,
    ) -> Distribution:
        """Return the distribution under `strategy` of the "payoff", the "steps" or the "end".

        Limits are inclusive. Play that passes them, or never ends, is in `tail`; the mean and
        the variance are those of the whole. With `players=`, the payoffs are tuples, unless a
        `player` is given.

        >>> from symgame import games, solve
        >>> turns = solve(games.solitaire_pig(goal=2)).distribution(up_to=2)
        >>> turns, turns.mean
        (Distribution({1: 5/6, 2: 5/36}, tail=1/36), 6/5)
        """
        answers, kind = self._answers, str(of).strip().lower()
        METHODS[answers.method].require(f"distribution of the {kind}")
        if player is not None:
            return Solution(answers.payoff_of(player)).distribution(of, up_to, down_to)
        if isinstance(self.value, tuple) and kind == "payoff":
            if up_to is not None or down_to is not None:
                raise RulesError("With players=, payoffs have no order to limit.", ONE_AT_A_TIME)
            return joint_distribution(answers.chain())
        return self._outcomes.distribution(of, up_to, down_to)

    @analysis
    def visits(self) -> dict[Any, Any]:
        """Return `{position: expected visits}` under `strategy`, final positions included.

        >>> from symgame import games, solve
        >>> solve(games.pig(goal=2)).visits()[games.pig()]
        6/5
        """
        return self._outcomes.visits()

    @analysis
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
        if callable(player) and group_by is None:  # as in mistakes(strategy, lambda d: d.state.pot)
            player, group_by = None, player
        return mistakes(self._answers, strategy, player, group_by)

    @analysis
    def differences(self, other: Solution, player: int | None = None) -> Table:
        """Return where the solution of a variant plays a move that loses here, costliest first.

        Decisions match by their arguments and what was seen, whatever the settings. `visits` and
        `cost` are as in `mistakes`, for playing `other`'s way wherever it has one.

        >>> from symgame import games, solve
        >>> longer, shorter = (solve(games.solitaire_pig(goal=n)) for n in (45, 30))
        >>> longer.differences(shorter).rows[0][1:4]
        (('roll',), ('hold',), 1471/5513)
        """
        if not isinstance(other, Solution):
            raise RulesError(
                f"differences takes another solution, not {show(other)}.",
                "Solve the variant first. To price a strategy, use mistakes.",
            )
        METHODS[other._answers.method].require("differences")
        return differences(self._answers, other._answers, player)

    @analysis
    def rule_of_thumb(
        self,
        features: Any = None,
        size: int = 6,
        where: Callable[[Decision], Any] | None = None,
        player: int | None = None,
        moves: Mapping[str, Callable[[Decision], Any]] | None = None,
    ) -> RuleOfThumb:
        """Return a decision tree with at most `size` leaves, chosen by its value against best play.

        `features` lists argument names, or maps names to functions of a decision; by default they
        are the arguments and what was seen. Best play decides wherever `where` does not accept.
        `moves` names functions of a decision that a leaf may play, such as "order up to 12".

        >>> from symgame import games, solve
        >>> solve(games.solitaire_pig(goal=40)).rule_of_thumb(["pot"], size=2)
        if pot >= 20:
            hold
        else:
            roll
        """
        own, player = self._answers.own_game(player)
        result = listed(own, "rule")
        return find_rule(result, lambda: self.strategy, features, size, where, player, moves)

    @analysis
    def play(self, rng: Any = None, *, max_steps: int = 10_000) -> Table:
        """Return one sample play under `strategy`; `rng` is a seed or a random generator.

        Each row is a roll or a move, with the total so far. The last has the final total, or
        says that play was stopped by `max_steps`.

        >>> from symgame import games, solve
        >>> solve(games.pig(goal=2)).play(rng=1).rows[-1]
        (None, pig(me=0, you=0, pot=3, goal=2), 'end', None, 1)
        """
        return sample_play(self._walk, rng, max_steps)

    @functools.cached_property
    def _walk(self) -> Walk:
        return walk_of(self._answers)

    @functools.cached_property
    def graph(self) -> GameGraph:
        """The game's graph, in which a choice that a given strategy makes is a chance node."""
        from symgame.exploring.game_graph import graph_of  # networkx is slow to import

        return graph_of(self._answers.graph())

    @analysis
    def verify(self, sample: int | None = None) -> bool:
        """Prove the result with an independent checker; return `True` or raise.

        The rules are run again, and every edge of the solved game is compared with what they
        give. With `sample`, only so many positions are run again, which is a spot check.

        >>> from symgame import games, solve
        >>> solve(games.pig(goal=10)).verify(sample=20)
        True
        """
        token = proving.set(True)
        try:
            self._answers.verify(read_sample(sample))
        finally:
            proving.reset(token)
        return True
