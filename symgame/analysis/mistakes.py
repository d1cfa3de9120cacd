"""Where a rule of thumb loses against best play, and how much: the performance difference lemma.

Along any play, the values under best play change only by luck, which has mean 0, and by
mistakes. So, with visits counted under the rule of thumb,

    value lost = sum over decisions of visits * (value of the best move - value of the move made)
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cmp_to_key, partial
from typing import Any, TypeAlias

import sympy

from symgame.algorithms.seats import SeatedNode, reachable
from symgame.analysis.cards import as_label, ask_about, require_function
from symgame.analysis.chain import Chain, PolicyEdges
from symgame.analysis.flows import expected_visits
from symgame.analysis.long_run import long_run_visits
from symgame.errors import RulesError, SymbolicError, SymgameError, TooLargeError
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.steps import step_flags
from symgame.methods.answers import FREE, Answers, Strategies
from symgame.methods.average.multichain import BIAS, GAIN
from symgame.methods.average.solver import AverageResult
from symgame.methods.bounded.answers import BoundedAnswers
from symgame.methods.result import Element, Result
from symgame.methods.secrets.answers import SecretAnswers
from symgame.methods.total.answers import NodeAnswers
from symgame.models.model import sign_of
from symgame.models.played import Played, ask, player_at
from symgame.models.purity import Guard, StrategyAudit, fickle
from symgame.models.secrets.replies import Replies
from symgame.numbers.reading import Number, is_infinite, show, to_sympy
from symgame.rules.offers import SpecInterner
from symgame.rules.specs import CHANCE, HIGH, LOW, NATURE, WITH_SUMS
from symgame.rules.strategies import Decision, Strategy, check_strategy
from symgame.runtime.progress import Progress
from symgame.tables.table import Table

_Row: TypeAlias = tuple[Any, ...]

_COLUMNS = ("decision", "played", "best", "loss", "visits", "cost")


def mistakes(answers: Answers, strategy: Strategy, player: Any, group_by: Any = None) -> Table:
    """Return a row for each decision, or group of them, at which `strategy` loses for `player`."""
    answers, player = answers.own_game(player)
    check_strategy(strategy)
    strategy = partial(Guard(strategy, fickle).run, strategy)
    require_function(group_by, "group_by", "d: d.state.you // 10")
    _check_player(answers.strategies, player)
    if isinstance(answers, BoundedAnswers) and player is None:
        player = answers.first_chooser()
    if isinstance(answers, SecretAnswers):
        result = _face_up(answers, player)
    else:
        assert isinstance(answers, NodeAnswers)
        result = answers.followed(strategy, player)
    with result.game.options.bar("following the strategy") as bar:
        kind = _GainFollower if isinstance(result, AverageResult) else _Follower
        follower = kind(result, strategy, judged_player(result, player), bar)
    try:
        found = sorted(follower.rows(), key=lambda pair: cmp_to_key(_by_cost)(pair[1]))
    except TypeError:
        raise SymbolicError(
            "The costs are formulas, which cannot be ranked.", "Put numbers in for the symbols."
        ) from None
    if group_by is None:
        return Table(_COLUMNS, [row for _, row in found], labels=("decision", "played", "best"))
    game, groups = result.game, dict[Any, list[_Row]]()
    for node, row in found:
        group = ask_about(row[0], group_by, game.model.settings(game.nodes[node]))
        groups.setdefault(as_label(group), []).append(row[-2:])
    rows = [(group, *map(_total, zip(*each, strict=True))) for group, each in groups.items()]
    return Table(
        ("group", "visits", "cost"), sorted(rows, key=cmp_to_key(_by_cost)), labels="group"
    )


def _total(numbers: Sequence[Any]) -> Any:
    return math.fsum(numbers) if isinstance(numbers[0], float) else to_sympy(sympy.Add(*numbers))


def listed(answers: Answers, what: str) -> Result:
    """Return the values of all the nodes, for advice that weighs every decision."""
    assert isinstance(answers, NodeAnswers)
    try:
        return answers.listed()
    except TooLargeError as error:
        error.advice = (
            f"Find the {what} for a smaller game, or from a position nearer the end; "
            "or solve with a larger number for max_states."
        )
        raise


def judged_player(result: Result, player: Any) -> int:
    """Return the player to measure against best play: by default 0, unless only 1 chooses."""
    game = result.game
    _check_player(game.model.strategies if isinstance(game.model, Played) else FREE, player)
    if player is not None:
        return int(player)
    owners = [spec.owner if spec.is_decision else NATURE for spec in game.specs]
    signs = [sign_of(factor) for _, factor in game.affines]
    if -1 not in signs:
        return int(LOW in owners and HIGH not in owners)

    def edges_at(node: int, seat: int) -> Iterator[tuple[int, int]]:
        return ((int(game.indices[e]), signs[game.affine[e]]) for e in game.edges(node))

    pairs = reachable([(0, 1)], edges_at)
    return int(all(owners[game.spec[node]] * seat != HIGH for node, seat in pairs))


def _check_player(strategies: Strategies, player: object) -> None:
    if player not in (None, 0, 1):
        raise RulesError(f"There is no player {show(player)}.", "The players are 0 and 1.")
    if strategies[player == 1] is not None:
        raise SymgameError(
            "Mistakes are measured against best play, and here a given strategy made the choices.",
            "Ask the result of solve(game); with opponent=, only player 0 can be judged.",
        )


def _face_up(answers: SecretAnswers, player: object) -> Result:
    """Return the ordinary game in which a player of a game with secrets is judged."""
    result = answers.best_reply(int(player == 1))
    if player is None and answers.strategies == FREE and not result.game.owner.any():
        return answers.best_reply(1)
    return result


def decision_at(game: SparseGame, node: int, player: int) -> Decision:
    """Return the decision that a player faces at a choice."""
    return game.model.decision(game.nodes[node], game.spec_of(node), player)


def _by_cost(row: _Row, other: _Row) -> int:
    return 0 if row[-1] == other[-1] else -1 if row[-1] > other[-1] else 1


class _Follower:
    """Play in which one player follows a strategy, and the other plays best."""

    def __init__(self, result: Result, strategy: Strategy, player: int, bar: Progress) -> None:
        self._result, self._strategy, self._bar = result, strategy, bar
        self._game = game = result.game
        self._best = PolicyEdges(result, WITH_SUMS)
        self._interner = SpecInterner(game.model.exact)
        self._signs = [sign_of(factor) for _, factor in game.affines]
        self._player = player
        self._answers: dict[SeatedNode, dict[int, Number]] = {}
        self._audit = StrategyAudit()
        self._chain = Chain([(0, 1)], self._edges, self._best.one)
        self._audit.review()

    def _ask(self, pair: SeatedNode) -> dict[int, Number]:
        game = self._game
        try:
            settings = game.model.settings(game.nodes[pair[0]])
            return ask(self._strategy, decision_at(game, pair[0], self._player), settings)
        except SymgameError as error:
            if not isinstance(game.model, Replies):  # whose rolls are not those of the rules
                error.route = error.route or game.route(pair[0])
            raise

    def _edges(self, pair: SeatedNode) -> list[tuple[Element, int, SeatedNode]]:
        node, seat = pair
        owner, moves, signs = self._best.owner[node], None, self._signs
        is_asked = owner != NATURE and self._game.spec_of(node).is_decision
        if is_asked and player_at(owner, seat) == self._player:
            question, blame = partial(self._ask, pair), self._game.blame
            answer = self._answers[pair] = self._audit.ask(question, lambda x: blame(x, node))
            moves = self._chances(answer)
            self._bar.advance()
        return [
            (p, affine, (to, seat * signs[affine]))
            for p, affine, to in self._best.edges(node, moves)
        ]

    def _chances(self, answer: dict[int, Number]) -> dict[int, Element]:
        if len(answer) == 1:
            return dict.fromkeys(answer, self._best.one)
        chances = self._interner.intern(CHANCE, tuple(answer), tuple(answer.values())).chances
        return {
            move: self._result.arithmetic.read(p) for move, p in zip(answer, chances, strict=True)
        }

    def rows(self) -> Iterator[tuple[int, _Row]]:
        """Yield the mistakes with their nodes, in the order in which play comes to them."""
        chain, best, express = self._chain, self._best, self._result.arithmetic.express
        stakes = (
            sign * factor for sign, (_, factor) in zip(self._signs, best.affines, strict=True)
        )
        weights = {affine: stake for affine, stake in enumerate(stakes) if stake != best.one}
        visits, closed = expected_visits(chain, weights=weights)
        infinity = best.infinity
        for members in closed:
            yield from self._stalls(members, visits)
        endless = {node_id for members in closed for node_id in members}
        for node_id, pair in enumerate(chain.nodes):
            if pair in self._answers and (loss := self._loss(pair)) is not None:
                scale = self._result.arithmetic.read(self._game.spec_of(pair[0]).scale)
                count = infinity if node_id in endless else express(visits[node_id] * scale)
                if is_infinite(loss):
                    yield self._row(pair, infinity, count, infinity)
                else:
                    cost = infinity if node_id in endless else express(loss * visits[node_id])
                    yield self._row(pair, express(loss / scale), count, cost)

    def _loss(self, pair: SeatedNode) -> Element | None:
        """Return what one visit loses, or `None` if the strategy makes only best moves."""
        node, result = pair[0], self._result
        best = result.best(node)
        wrong = {i: p for i, p in self._chances(self._answers[pair]).items() if i not in best}
        if not wrong:
            return None
        loss, top = 0 * self._best.one, result.value(node)
        for chance, affine, to in self._best.edges(node, wrong):
            if is_infinite(top) or is_infinite(result.value(to)):
                return math.inf
            reward, factor = self._best.affines[affine]
            loss = loss + chance * (top - reward - factor * result.value(to))
        return loss if self._best.owner[node] == HIGH else -loss

    def _stalls(self, members: list[int], arrivals: list[Element]) -> Iterator[tuple[int, _Row]]:
        """Yield a row if tied moves go round for ever: no visit loses, but the value is lost."""
        chain, result, spec_of = self._chain, self._result, self._game.spec_of
        pairs = sorted((node_id, chain.nodes[node_id]) for node_id in members)
        own = [pair for _, pair in pairs if pair in self._answers]
        unsafe = [
            pair for pair in own if not set(self._answers[pair]) <= set(result.policy(pair[0]))
        ]
        if not unsafe or any(self._loss(pair) is not None for pair in own):
            return
        read, express, oo = result.arithmetic.read, result.arithmetic.express, self._best.infinity
        sign, cost = 1 - 2 * self._player, 0 * self._best.one
        for node_id, (node, seat) in pairs:
            value, endless = result.value(node), spec_of(node).endless
            for _, affine, to in chain.edges[node_id] if not is_infinite(endless) else ():
                reward, factor = self._game.affines[affine]
                if reward + factor * spec_of(chain.nodes[to][0]).endless != endless:
                    return  # the rewards drift, and the infinite value may well be attained
            if is_infinite(value) or is_infinite(endless):
                cost = math.inf if value != float(endless) else cost
            elif not is_infinite(cost):
                cost = cost + sign * seat * arrivals[node_id] * (value - read(endless))
        if cost != 0 * self._best.one:
            zero = express(0 * self._best.one)
            yield self._row(unsafe[0], zero, oo, oo if is_infinite(cost) else express(cost))

    def _row(self, pair: SeatedNode, loss: Any, visits: Any, cost: Any) -> tuple[int, _Row]:
        decision, answer = decision_at(self._game, pair[0], self._player), self._answers[pair]
        mixed = {decision.options[move]: to_sympy(chance) for move, chance in answer.items()}
        played = mixed if len(mixed) > 1 else next(iter(mixed))
        best = tuple(decision.options[move] for move in self._result.best(pair[0]))
        return pair[0], (decision, played, best, loss, visits, cost)


class _GainFollower(_Follower):
    """With `average=True`, costs are per step.

    A move that loses gain is made only finitely often, and each visit counts. Any other mistake
    loses bias, and counts by its visits per step in the long run.
    """

    def __init__(self, result: Result, strategy: Strategy, player: int, bar: Progress) -> None:
        assert isinstance(result, AverageResult)
        self._terms, self._express = result.terms, result.arithmetic.express
        super().__init__(result.unrounded(GAIN), strategy, player, bar)

    def rows(self) -> Iterator[tuple[int, _Row]]:
        chain, best, steps = self._chain, self._best, step_flags(self._game, "mistakes")
        gains, biases, zero = self._terms[GAIN], self._terms[BIAS], 0 * best.one
        visits, rates = long_run_visits(chain, [steps[node] for node, _ in chain.nodes])
        for node_id, pair in enumerate(chain.nodes):
            node, answer = pair[0], self._answers.get(pair)
            if answer is None or set(answer) <= set(self._result.best(node)):
                continue
            edges, count = best.edges(node, self._chances(answer)), visits[node_id]
            loss = sum(p * abs(gains[node] - gains[to]) for p, _, to in edges)
            if loss == 0:
                top, count = biases[node] + gains[node] * int(steps[node]), rates.get(node_id, zero)
                loss = sum(p * abs(top - best.affines[i][0] - biases[to]) for p, i, to in edges)
            yield self._row(pair, *map(self._express, (loss, count, loss * count)))
