"""What the solutions of games with secrets share: look-ups by what a player has seen."""

from __future__ import annotations

import functools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from symgame.analysis import cards
from symgame.analysis.mixes import MixedMove
from symgame.analysis.outcomes import Outcomes
from symgame.analysis.sample_play import level_payoff
from symgame.analysis.secret_play import secret_play
from symgame.distributions.distribution import Distribution
from symgame.errors import RulesError, StrategyError, SymbolicError
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.deciding import as_posed_in
from symgame.methods.dispatch import solve_sparse
from symgame.methods.secrets.lookups import Choice, Finder
from symgame.methods.secrets.sequence_form import leaf_payoffs
from symgame.methods.secrets.trembles import Reply, pair_values
from symgame.methods.total.answers import SolvedParts
from symgame.models.model import Node, Transformed, sign_of
from symgame.models.played import Played, player_at
from symgame.models.secrets.histories import Histories
from symgame.models.secrets.subgames import Mix, Subgame, Subgames
from symgame.models.transformed import resolve_lookup
from symgame.numbers.reading import as_number, is_symbolic, show, to_float, to_mpq, to_sympy
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import HIGH, LOW, MAX, MIN, refuse_secrets
from symgame.rules.strategies import Decision
from symgame.solution import Solution, looks_up
from symgame.tables.table import Table

_TIE = 1e-8  # in floats, moves this close count as best, relative to the largest worth


def _refused(name: str, advice: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise refuse_secrets(name, advice)

    return refuse


class SecretSolution(Solution, ABC):
    """A root's `seat` is 1 if player 0 is MAX there, and else -1."""

    _has_secrets = True

    def __init__(self, game: SparseGame, subgames: Subgames) -> None:
        self._game, self._subgames, self._lock = game, subgames, threading.RLock()
        self._model = model = subgames.model
        self._start = model.state(model.start)
        self._finder = Finder(subgames, {root for root, _ in self._roots()})
        self._replied: dict[tuple[Node, int], tuple[Subgame, Sequence[Reply]]] = {}
        self._value = self._lookup(model.start, IDENTITY)

    @abstractmethod
    def _roots(self) -> Iterator[tuple[Node, int]]:
        """Yield the roots that play reaches, with their seats."""

    @abstractmethod
    def _range(self, root: Node, seat: int) -> tuple[Any, Any]:
        """Return bounds on a root's value, as fractions or as one formula twice."""

    @abstractmethod
    def _lookup(self, root: Node, affine: AffineMap) -> Any:
        """Return `reward + factor * value` for a root, as users get it."""

    @abstractmethod
    def _mix(self, choice: Choice, seat: int) -> Mix:
        """Return what `strategy` plays."""

    @abstractmethod
    def _reply(self, subgame: Subgame, payoffs: list[Any], seat: int) -> Sequence[Reply]:
        """Return each side's mixes everywhere in a subgame, and the worths of its moves."""

    def __getattr__(self, name: str) -> Any:
        if name in ("_main", "_result", "_solved"):  # a value for each node, seen or not
            _refused("This analysis", "Use moves, mix, table or evaluate.")()
        raise AttributeError(f"'Solution' object has no attribute {name!r}", name=name, obj=self)

    mistakes = _refused("mistakes", "solve(game, opponent=strategy) shows what a strategy loses.")
    rule_of_thumb = _refused("rule_of_thumb", "Write one, and price it with solve(opponent=).")
    explain = _refused("explain", "Use moves, or payoffs at a together.")
    equations = _refused("equations", "Use payoffs for the matrix of a together.")
    values = _refused("values", "Use table, or look positions up one by one.")
    transitions = _refused("transitions", "Use visits or distribution.")
    long_run = _refused("long_run", "Use visits or distribution.")

    def _heading(self) -> str:
        return self._model.describe(self._model.start)

    def _middle(self, root: Node, seat: int) -> Any:
        low, high = self._range(root, seat)
        return low if low is high else (low + high) / 2

    def _payoffs(self, subgame: Subgame, seat: int) -> list[Any]:
        return leaf_payoffs(subgame, lambda to, factor: self._middle(to, seat * sign_of(factor)))

    def _replies(self, root: Node, seat: int) -> tuple[Subgame, Sequence[Reply]]:
        if (root, seat) not in self._replied:
            subgame = self._subgames.subgame(root)
            self._replied[root, seat] = (
                subgame,
                self._reply(subgame, self._payoffs(subgame, seat), seat),
            )
        return self._replied[root, seat]

    def _express(self, number: Any, affine: AffineMap = IDENTITY) -> Any:
        if is_symbolic(number) or any(map(is_symbolic, affine)):
            return (to_sympy(affine[0]) + to_sympy(affine[1]) * to_sympy(number)).factor()
        result = to_mpq(affine[0]) + to_mpq(affine[1]) * number
        return to_sympy(result) if self._model.exact else to_float(result)

    @looks_up
    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, Transformed):
            resolve_lookup(position, self._start, {})  # refuses a transform that this game lacks
        affine, node = self._finder.position(position, {})
        return self._lookup(node, affine)

    def _worths(self, choice: Choice, seat: int) -> list[Any]:
        subgame, replies = self._replies(choice.root, seat)
        moves = subgame.sets[choice.side][choice.number].moves
        return replies[choice.side].worths[moves.start : moves.stop]

    def _move_values(self, choice: Choice, affine: AffineMap, seat: int) -> dict[Any, Any]:
        worths = (self._express(worth, affine) for worth in self._worths(choice, seat))
        return dict(zip(choice.options, worths, strict=True))

    def _best_moves(self, choice: Choice, seat: int) -> tuple[Any, ...]:
        worths, slack = [-x if choice.side else x for x in self._worths(choice, seat)], 0
        if not self._model.exact:
            leaves = [x for x in self._replies(choice.root, seat)[0].leaves if x[5] is not None]
            ranges = [(abs(x[4]), *self._range(x[5], seat * sign_of(x[4]))) for x in leaves]
            slack = max((factor * (high - low) for factor, low, high in ranges), default=0)
            slack += to_mpq(_TIE) * max(1, *map(abs, worths))
        try:
            sure = max(worths) - slack
            return tuple(
                m for m, worth in zip(choice.options, worths, strict=True) if worth >= sure
            )
        except TypeError:
            raise SymbolicError(
                f"The moves {show(choice.options)} are worth formulas, which cannot be compared.",
                "Look at moves(...), or put numbers in for the symbols.",
            ) from None

    def _chances(self, choice: Choice, seat: int) -> dict[Any, Any]:
        pairs = zip(choice.options, self._mix(choice, seat), strict=True)
        return {move: self._express(chance) for move, chance in pairs if chance != 0}

    @looks_up
    def moves(
        self, /, position: Any, *seen: Any, player: int | None = None, **context: Any
    ) -> dict[Any, Any]:
        affine, choice = self._finder.one(position, seen, player, context)
        return self._move_values(choice, affine, sign_of(affine[1]))

    @looks_up
    def best(
        self, /, position: Any, *seen: Any, player: int | None = None, **context: Any
    ) -> tuple[Any, ...]:
        affine, choice = self._finder.one(position, seen, player, context)
        return self._best_moves(choice, sign_of(affine[1]))

    @looks_up
    def mix(
        self, /, position: Any, *seen: Any, player: int | None = None, **context: Any
    ) -> Distribution:
        affine, choice = self._finder.one(position, seen, player, context)
        chances = self._chances(choice, sign_of(affine[1])).items()
        return Distribution._of(
            (m, p if isinstance(p, float) else as_number(p)) for m, p in chances
        )

    @looks_up
    def payoffs(self, position: Any, *seen: Any, **context: Any) -> Table:
        affine, node = self._finder.position(position, context)
        found, seat = self._finder.after(node, seen), sign_of(affine[1])
        subgame = self._subgames.subgame(found[0].root)
        found.sort(key=lambda choice: choice.side)
        spots = [subgame.sure[subgame.sets[x.side][x.number].view] for x in found]
        if len(spots) != 2 or spots[0] is None or spots[0] != spots[1]:
            raise RulesError(
                "payoffs needs a together with no secret pending, and there is none at "
                f"{Decision(self._model.state(node), seen, (), 0)}.",
                "moves gives the value of each of one player's moves.",
            )
        replies = self._replies(subgame.root, seat)[1]
        values = pair_values(
            subgame, self._payoffs(subgame, seat), replies, [x.number for x in found]
        )
        rows = [[self._express(value, affine) for value in row] for row in values]
        return Table(
            ("MAX \\ MIN", *found[1].options),
            [(move, *row) for move, row in zip(found[0].options, rows, strict=True)],
            labels=["MAX \\ MIN"],
        )

    def _posed(self, decision: Decision) -> Choice:
        """Return the choice that a strategy is asked about."""
        decision = as_posed_in(self._start, decision)
        try:
            found = self._finder.after(self._finder.position(decision.state, {})[1], decision.seen)
        except RulesError as error:
            raise StrategyError(error.problem, error.advice) from None
        options = self._model.read_seen(decision.options)
        found = [choice for choice in found if choice.options == options]
        if decision._by or len(found) > 1:
            found = [choice for choice in found if choice.side == (decision.by is MIN)]
        if not found:
            raise StrategyError(f"The game that was solved has no such choice at {decision}.")
        return found[0]

    def _played(self, choice: Choice, seat: int) -> dict[Any, Any]:
        pairs = zip(choice.options, self._mix(choice, seat), strict=True)
        return {move: to_sympy(chance) for move, chance in pairs if chance != 0}

    def _listed(self) -> list[tuple[Decision, Choice, int]]:
        found: dict[Decision, tuple[Decision, Choice, int]] = {}
        for root, seat in self._roots():
            for choice in self._finder.choices(root):
                owner, by = (LOW, MIN) if choice.side else (HIGH, MAX)
                state, player = self._model.state(root), player_at(owner, seat)
                decision = Decision(state, choice.seen, choice.options, player, by)
                found.setdefault(decision, (decision, choice, seat))
        return list(found.values())

    @looks_up
    def decisions(self) -> list[Decision]:
        return [decision for decision, _, _ in self._listed()]

    def _sheet(self) -> cards.Sheet:
        listed = self._listed()

        def value(number: int) -> Any:
            _, choice, seat = listed[number]
            pairs = zip(self._mix(choice, seat), self._worths(choice, seat), strict=True)
            return self._express(sum(chance * worth for chance, worth in pairs))

        return cards.Sheet(
            self._start,
            [(number, row[0]) for number, row in enumerate(listed)],
            value=value,
            best=lambda number: self._best_moves(*listed[number][1:]),
            moves=lambda number: self._move_values(listed[number][1], IDENTITY, listed[number][2]),
            settings=lambda number: self._model.settings(listed[number][1].root),
            positions=(),
            position_value=value,
            mix=lambda number: MixedMove(self._chances(*listed[number][1:])),
        )

    @looks_up
    def card(
        self,
        rows: str | cards.Question,
        columns: str | cards.Question | None = None,
        show: str | cards.Question = "mix",
        where: cards.Question | None = None,
    ) -> Table:
        """Return a strategy card. It shows the mix by default: best moves alone are not safe."""
        return cards.card(self._sheet(), rows, columns, show, where)

    @functools.cached_property
    def _chain(self) -> SolvedParts:
        """The Markov chain that `strategy` makes of the histories, for the ordinary analyses."""
        played = Played.of(Histories(self._subgames), self._answer, self._answer)
        return SolvedParts(played, self._game.options)

    @functools.cached_property
    def _outcomes(self) -> Outcomes:
        game = explore_sparse(self._chain.model, self._game.options)
        return Outcomes(solve_sparse(game), self._lock)

    @looks_up
    def play(self, rng: Any = None, *, max_steps: int = 10_000) -> Table:
        game, histories = self._game, Histories(self._subgames)
        # With given strategies, the game that was solved is not that of the rules.
        level = level_payoff(game.specs, game.affines) if game.has_secrets else None
        return secret_play(histories, self._answer, rng, max_steps, level)
