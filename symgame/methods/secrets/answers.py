"""What the answers of games with secrets share: look-ups by what a player has seen."""

from __future__ import annotations

import functools
import threading
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from symgame.errors import RulesError, StrategyError, SymbolicError
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.answers import FREE, Answers, Choice, Question, Survey
from symgame.methods.deciding import as_posed_in
from symgame.methods.pickling import Picklable
from symgame.methods.players.answers import solve_players
from symgame.methods.result import Result
from symgame.methods.secrets.lookups import Finder, InformationSet
from symgame.methods.secrets.sequence_form import leaf_payoffs
from symgame.methods.secrets.trembles import Reply, next_chances, pair_values
from symgame.methods.total.answers import NodeAnswers, solve_total
from symgame.methods.total.dispatch import solve_sparse
from symgame.models.model import Model, Node, Transformed, sign_of
from symgame.models.played import Played, player_at
from symgame.models.secrets.histories import Histories
from symgame.models.secrets.replies import Replies
from symgame.models.secrets.subgames import Mix, Subgame, Subgames
from symgame.models.secrets.views import Views
from symgame.models.transformed import resolve_lookup
from symgame.numbers.reading import as_number, is_symbolic, show, to_float, to_mpq, to_sympy
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import HIGH, LOW, MAX, MIN
from symgame.rules.strategies import Decision
from symgame.runtime.options import Options
from symgame.tables.table import Table

_TIE = 1e-8  # in floats, moves this close count as best, relative to the largest worth


class Sequel(NamedTuple):
    """One thing that a side may meet next: a root, its own `decision`, or with neither the end.

    It is worth `affine` of the root, or else the reward alone. `seen` is all that the side saw.
    """

    seen: tuple[Any, ...]
    chance: Any
    affine: AffineMap
    root: Node | None
    decision: Decision | None = None


def pair_table(corner: str, choices: list[InformationSet], rows: list[list[Any]]) -> Table:
    """Return a table of the first choice's moves by the second's."""
    named = [(move, *row) for move, row in zip(choices[0].options, rows, strict=True)]
    return Table((corner, *choices[1].options), named, labels=[corner])


class HiddenAnswers(Picklable, Answers):
    """With any secret, a position has no value of its own, and a best move is not safe."""

    has_secrets = True
    game: SparseGame
    subgames: Views

    def __init__(self, model: Model, options: Options) -> None:
        self.model, self.options, self.lock = model, options, threading.RLock()
        self.start = model.state(model.start)

    def _ask_itself(self, decision: Decision) -> Any:
        with self.lock:
            return self.answer(decision)

    @functools.cached_property
    def played(self) -> NodeAnswers:
        """The Markov chain that the strategy makes of the histories, for the ordinary analyses."""
        ask = self._ask_itself
        question = Question(Histories(self.subgames), self.options, ask, ask)
        survey = Survey(explore_sparse(Played.of(question.model, ask, ask), self.options))
        found = (solve_players if self.model.players else solve_total)(question, survey)
        assert isinstance(found, NodeAnswers)
        return found

    def chain(self) -> Result:
        return self.played.chain()

    def heading(self) -> str:
        return self.model.describe(self.model.start)

    def graph(self) -> SparseGame:
        return self.game

    def positions(self) -> Iterator[tuple[Choice, Any]]:
        return iter(())

    def best_if_known(self, choice: Choice) -> tuple[Any, ...]:
        return ()  # to mark them would suggest that any of them is safe to play


class SecretAnswers(HiddenAnswers):
    """A root's `seat` is 1 if player 0 is MAX there, and else -1.

    A choice's key is an information set and the seat of its root.
    """

    subgames: Subgames

    def __init__(self, game: SparseGame, subgames: Subgames) -> None:
        super().__init__(subgames.model, game.options)
        self.game, self.subgames = game, subgames
        self.finder = Finder(subgames, {root for root, _ in self._roots()}, game.specs)
        self._replied: dict[tuple[Node, int], tuple[Subgame, Sequence[Reply]]] = {}
        self.value = self._lookup(self.model.start, IDENTITY)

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
    def mix_at(self, choice: InformationSet, seat: int) -> Mix:
        """Return what `strategy` plays."""

    @abstractmethod
    def _reply(self, subgame: Subgame, payoffs: list[Any], seat: int) -> Sequence[Reply]:
        """Return each side's mixes everywhere in a subgame, and the worths of its moves."""

    def size(self) -> tuple[int, str]:
        return len(self.game), "node"

    def _middle(self, root: Node, seat: int) -> Any:
        low, high = self._range(root, seat)
        return low if low is high else (low + high) / 2

    def _payoffs(self, subgame: Subgame, seat: int) -> list[Any]:
        return leaf_payoffs(subgame, lambda to, factor: self._middle(to, seat * sign_of(factor)))

    def _replies(self, root: Node, seat: int) -> tuple[Subgame, Sequence[Reply]]:
        if (root, seat) not in self._replied:
            subgame = self.subgames.subgame(root)
            self._replied[root, seat] = (
                subgame,
                self._reply(subgame, self._payoffs(subgame, seat), seat),
            )
        return self._replied[root, seat]

    def _express(self, number: Any, affine: AffineMap = IDENTITY) -> Any:
        if is_symbolic(number) or any(map(is_symbolic, affine)):
            return (to_sympy(affine[0]) + to_sympy(affine[1]) * to_sympy(number)).factor()
        result = to_mpq(affine[0]) + to_mpq(affine[1]) * number
        return to_sympy(result) if self.model.exact else to_float(result)

    def lookup(self, position: Any) -> Any:
        if isinstance(position, Transformed):
            resolve_lookup(position, self.start, {})  # refuses a transform that this game lacks
        affine, node = self.finder.position(position, {})
        return self._lookup(node, affine)

    def _worths(self, choice: InformationSet, seat: int) -> list[Any]:
        subgame, replies = self._replies(choice.root, seat)
        moves = subgame.sets[choice.side][choice.number].moves
        return replies[choice.side].worths[moves.start : moves.stop]

    def choice(
        self, position: Any, seen: Sequence[Any], player: object, context: dict[str, Any]
    ) -> Choice:
        affine, found = self.finder.one(position, seen, player, context)
        return Choice((found, sign_of(affine[1])), affine)

    def settings(self, choice: Choice) -> Mapping[str, Any]:
        return self.model.settings(choice.key[0].root)

    def worth(self, choice: Choice) -> Any:
        pairs = zip(self.mix_at(*choice.key), self._worths(*choice.key), strict=True)
        return self._express(sum(chance * worth for chance, worth in pairs))

    def worths(self, choice: Choice) -> dict[Any, Any]:
        worths = (self._express(worth, choice.affine) for worth in self._worths(*choice.key))
        return dict(zip(choice.key[0].options, worths, strict=True))

    def best(self, choice: Choice) -> tuple[Any, ...]:
        return self._best(*choice.key)

    def _best(self, choice: InformationSet, seat: int) -> tuple[Any, ...]:
        worths, slack = [-x if choice.side else x for x in self._worths(choice, seat)], 0
        if not self.model.exact:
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

    def mix(self, choice: Choice) -> dict[Any, Any]:
        pairs = zip(choice.key[0].options, self.mix_at(*choice.key), strict=True)
        chances = {move: self._express(chance) for move, chance in pairs if chance != 0}
        return {move: p if isinstance(p, float) else as_number(p) for move, p in chances.items()}

    def payoffs(self, position: Any, seen: Sequence[Any], context: dict[str, Any]) -> Table:
        affine = self.finder.position(position, context)[0]
        return pair_table("MAX \\ MIN", *self.pairs(position, seen, context, affine))

    def pairs(
        self,
        position: Any,
        seen: Sequence[Any],
        context: dict[str, Any],
        outer: AffineMap = IDENTITY,
    ) -> tuple[list[InformationSet], list[list[Any]]]:
        """Return both choices at a `together`, and `outer` of its call's value after each pair."""
        affine, node = self.finder.position(position, context)
        found, seat = self.finder.after(node, seen), sign_of(affine[1])
        subgame = self.subgames.subgame(found[0].root)
        found.sort(key=lambda choice: choice.side)
        vertices = [subgame.sure[subgame.sets[x.side][x.number].view] for x in found]
        if len(vertices) != 2 or vertices[0] is None or vertices[0] != vertices[1]:
            raise RulesError(
                "payoffs needs a together with no secret pending, and there is none at "
                f"{Decision(self.model.state(node), seen, (), 0)}.",
                "moves gives the value of each of one player's moves.",
            )
        replies = self._replies(subgame.root, seat)[1]
        values = pair_values(
            subgame, self._payoffs(subgame, seat), replies, [x.number for x in found]
        )
        return found, [[self._express(value, outer) for value in row] for row in values]

    def sequels(
        self, root: Node, affine: AffineMap, side: int, sequences: Iterable[int]
    ) -> Iterator[list[Sequel]]:
        """Yield what follows each of some sequences of a side, against the other's strategy."""
        seat = sign_of(affine[1])
        subgame, replies = Subgame(self.subgames, root, True), self._replies(root, seat)[1]
        chances = next_chances(subgame, side, replies[1 - side].mixes)
        for sequence in sequences:
            merged: dict[tuple[Any, ...], Any] = {}  # the side cannot tell some leaves apart
            found = []
            for index, chance in chances[sequence].items():
                if index >= 0:
                    key = subgame.seen_at_leaves[index][side], *subgame.leaves[index][3:]
                    merged[key] = merged.get(key, 0) + chance
                    continue
                own = subgame.sets[side][~index]
                worths = replies[side].worths[own.moves.start : own.moves.stop]
                if self.strategies == FREE:  # `complete` values a move by best play after it
                    worth = (min if side else max)(worths)
                else:
                    pairs = zip(replies[side].mixes[~index], worths, strict=True)
                    worth = sum(p * x for p, x in pairs)
                decision = self.subgames.decision(own.view, side ^ (seat < 0))
                found.append(Sequel(decision.seen, chance, (worth, 1), None, decision))
            ends = [Sequel(seen, p, (a, b), to) for (seen, a, b, to), p in merged.items()]
            yield ends + found[::-1]

    def best_reply(self, player: int) -> Result:
        """Return the ordinary game that the other's strategy leaves to a player, solved."""

        def at(root: Node, side: int, number: int, player: int) -> tuple[InformationSet, int]:
            own = self.subgames.subgame(root).sets[side][number]
            seen = self.subgames.seen[own.view]
            return InformationSet(root, side, number, seen, own.options), 1 - 2 * (side ^ player)

        def mix(subgame: Subgame, side: int, number: int) -> Mix:
            return self.mix_at(*at(subgame.root, side, number, 1 - player))

        def best(node: int) -> list[int]:
            root, side, number = result.game.nodes[node]
            choice, seat = at(root, side, ~number, player)
            return list(map(choice.options.index, self._best(choice, seat)))

        replies = Replies(self.subgames, [(self.model.start, player)], mix)
        result = solve_sparse(explore_sparse(replies, self.options))
        # Mixes in floats are rounded, so moves that tie in truth differ a little against them.
        return result if self.model.exact else replace(result, best=best)

    def posed(self, decision: Decision) -> InformationSet:
        """Return the choice that a strategy is asked about."""
        decision = as_posed_in(self.start, decision)
        try:
            found = self.finder.after(self.finder.position(decision.state, {})[1], decision.seen)
        except RulesError as error:
            raise StrategyError(error.problem, error.advice) from None
        options = self.model.read_seen(decision.options)
        found = [choice for choice in found if choice.options == options]
        if decision._by or len(found) > 1:
            found = [choice for choice in found if choice.side == (decision.by is MIN)]
        if not found:
            raise StrategyError(f"The game that was solved has no such choice at {decision}.")
        return found[0]

    def _played(self, choice: InformationSet, seat: int) -> dict[Any, Any]:
        pairs = zip(choice.options, self.mix_at(choice, seat), strict=True)
        return {move: to_sympy(chance) for move, chance in pairs if chance != 0}

    def choices(self) -> Iterator[tuple[Choice, Decision]]:
        met: set[Decision] = set()
        for root, seat in self._roots():
            for choice in self.finder.choices(root):
                owner, by = (LOW, MIN) if choice.side else (HIGH, MAX)
                state, player = self.model.state(root), player_at(owner, seat)
                decision = Decision(state, choice.seen, choice.options, player, by)
                if decision not in met:
                    met.add(decision)
                    yield Choice((choice, seat)), decision

    def position_value(self, position: Choice) -> Any:
        return self._lookup(*position)
