"""The answers of one extreme equilibrium, in which play may depend on all that went before."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from symgame.checking.equilibria import check_equilibrium
from symgame.errors import (
    RulesError,
    SeveralEquilibriaError,
    StrategyError,
    TooLargeError,
)
from symgame.exploring.game_tree import unfold
from symgame.methods.answers import FREE, Choice, Question, Survey
from symgame.methods.deciding import as_posed_in
from symgame.methods.nash.answers import NashAnswers, player_bounds
from symgame.methods.nash.normal_form import NormalForm, Profile, Reduced
from symgame.methods.secrets.trembles import reply
from symgame.models.model import Model
from symgame.models.played import ask_exactly, read_player
from symgame.models.secrets.subgames import ONE, InfoSet, Mix
from symgame.numbers.reading import as_number, show, to_float, to_mpq, to_sympy
from symgame.rules.specs import MAX, MIN, as_rolled
from symgame.rules.strategies import Decision
from symgame.runtime.options import Options

MAX_NODES, MAX_EQUILIBRIA = 100_000, 10_000
_TRIED = 200


def normal_form_of(model: Model, options: Options, task: str) -> NormalForm:
    """Return the normal form of a game of two players."""
    if model.players not in (None, 2):
        raise RulesError(
            f"{task} takes a game of two players, and this has players={model.players}.",
            "solve gives a subgame-perfect equilibrium.",
        )
    return NormalForm(unfold(model, options, task, MAX_NODES))


def find_equilibria(model: Model, options: Options, task: str) -> Iterator[ExtremeAnswers]:
    """Yield the answers of each extreme equilibrium."""
    try:
        form = normal_form_of(model, options, task)
        model.seal()
        for count, (profile, paid) in enumerate(form.equilibria(), 1):
            if count > MAX_EQUILIBRIA:
                raise TooLargeError(
                    f"The game has more than {MAX_EQUILIBRIA:,} extreme equilibria."
                )
            yield ExtremeAnswers(model, options, form, profile, paid)
    except TooLargeError as error:
        error.advice = error.advice or (
            "Offer fewer moves. With no secrets, solve finds a subgame-perfect equilibrium; "
            "Gambit can look for one of any game, from formats.write_gambit."
        )
        raise


def solve_if_unique(question: Question, survey: Survey) -> ExtremeAnswers:
    """Return an equilibrium, if all pay the same; which they do if all the extreme ones do."""
    task = (
        "The totals, with what endless= pays, do not have the same sum in every play. "
        "So solve goes by equilibria(game), which"
    )
    found: list[ExtremeAnswers] = []
    for each in find_equilibria(question.model, question.options, task):
        if found and each.paid != found[0].paid:
            raise SeveralEquilibriaError(
                f"{each.heading()} has no one value: one equilibrium pays {show(found[0].value)}, "
                f"and another {show(each.value)}.",
                "equilibria(game) lists them, each with its value and strategy.",
            )
        found.append(each)
    # A strategy that needs no more than the position can be played by `evaluate` and `simulate`.
    found.sort(key=ExtremeAnswers.rank)
    return next((each for each in found[:_TRIED] if each.needs_only_positions()), found[0])


class ExtremeAnswers(NashAnswers):
    """A choice's key is a player and the index of one of their information sets."""

    method, strategies = "equilibria", FREE

    def __init__(
        self, model: Model, options: Options, form: NormalForm, profile: Profile, paid: list[Any]
    ) -> None:
        super().__init__(model, options)
        self.form, self.profile, self.paid = form, profile, paid
        self.value = self._express(paid)

    def _express(self, amounts: Sequence[Any]) -> Any:
        numbers = tuple(map(to_sympy if self.model.exact else to_float, amounts))
        return numbers if self.model.players else numbers[0]

    def rank(self) -> tuple[int, list[list[Reduced]]]:
        """Return what sorts equilibria: those that mix least first, and then by their moves."""
        return sum(map(len, self.profile)), [sorted(mixed) for mixed in self.profile]

    def size(self) -> tuple[int, str]:
        return len(self.form.offers), "decision"

    def bounds(self) -> tuple[Any, Any]:
        return (self.value,) * 2 if self.model.exact else player_bounds((x, x) for x in self.paid)

    def _require_start(self, position: Any, context: dict[str, Any]) -> None:
        if self.model.locate(position, **context) != self.model.locate(self.start):
            raise RulesError(
                f"An equilibrium may depend on history, so {show(position)} has no value or move "
                "of its own.",
                f"Look up the start, {self.heading()}, with all that the player has seen since.",
            )

    def lookup(self, position: Any) -> Any:
        self._require_start(position, {})
        return self.value

    @cached_property
    def _plans(self) -> list[list[Any]]:
        """The chance that each player makes all the moves of each of their sequences."""
        plans = [[0 * ONE] * size for size in self.form.sizes]
        for plan, mixed in zip(plans, self.profile, strict=True):
            for strategy, chance in mixed.items():
                for sequence in strategy:
                    plan[sequence] += to_mpq(chance)
        return plans

    def earned(self) -> list[Any]:
        """Return what the profile pays each player."""
        first, second = self._plans
        reached = [first[leaf[0]] * second[leaf[1]] for leaf in self.form.leaves]
        return [sum(map(operator.mul, reached, own)) for own in self.form.payoffs]

    @cached_property
    def _mixes(self) -> list[list[Mix]]:
        """Where a player's own play never comes, they reply best; the other cannot lead there."""
        form, plans = self.form, self._plans

        def mix(own: InfoSet, plan: list[Any]) -> Mix:
            reach = plan[own.parent]
            return [plan[move] / reach if reach else ONE / len(own.moves) for move in own.moves]

        mixes = [[mix(own, plans[player]) for own in form.sets[player]] for player in (0, 1)]
        for player, payoffs in enumerate([form.payoffs[0], [-x for x in form.payoffs[1]]]):
            best = reply(form, payoffs, player, mixes[1 - player]).mixes
            for index, infoset in enumerate(form.sets[player]):
                if not plans[player][infoset.parent]:
                    mixes[player][index] = best[index]
        return mixes

    @cached_property
    def _worths(self) -> list[list[tuple[Any, ...]]]:
        """What each sequence of each player pays both, given that play has come to its set."""
        form, mixes = self.form, self._mixes
        found = [[reply(form, x, p, mixes[1 - p], mixes[p]) for x in form.payoffs] for p in (0, 1)]
        return [list(zip(first.worths, second.worths, strict=True)) for first, second in found]

    def _set(self, choice: Choice) -> InfoSet:
        player, index = choice.key
        return self.form.sets[player][index]  # type: ignore[no-any-return]

    def choices(self) -> Iterator[tuple[Choice, Decision]]:
        for player, sets in enumerate(self.form.sets):
            for index, own in enumerate(sets):
                seen, by = self.form.offers[own.view].seen, MIN if player else MAX
                yield Choice((player, index)), Decision(self.start, seen, own.options, player, by)

    def choice(
        self, position: Any, seen: Sequence[Any], player: object, context: dict[str, Any]
    ) -> Choice:
        self._require_start(position, context)
        seen = self.model.read_seen(seen)
        players = [0, 1] if player is None else [read_player(player)]
        own = [(choice, x) for choice, x in self.choices() if x.player in players]
        if all(x.seen != seen for _, x in own):
            seen = as_rolled(seen, self.form.pools)
        if len(found := [choice for choice, x in own if x.seen == seen]) == 1:
            return found[0]
        if found:
            raise RulesError(
                f"There are {len(found)} choices with seen={show(seen)}.",
                "Pass player=0 or 1, or give one of decisions() to strategy.",
            )
        raise RulesError(
            f"Player {' or '.join(map(str, players))} has no choice with seen={show(seen)}.",
            "Give all that one player has seen since the start, in order, as in decisions(): "
            f"{show([*dict.fromkeys(x.seen for _, x in own)], 200)}.",
        )

    def settings(self, choice: Choice) -> Mapping[str, Any]:
        return self.model.settings(self.model.start)

    def _moves(self, choice: Choice) -> Iterator[tuple[Any, Any, tuple[Any, ...]]]:
        """Yield each move with its chance and its worths."""
        (player, index), own = choice.key, self._set(choice)
        worths = self._worths[player][own.first : own.moves.stop]
        return zip(own.options, self._mixes[player][index], worths, strict=True)

    def worth(self, choice: Choice) -> Any:
        return self._express([sum(p * x[k] for _, p, x in self._moves(choice)) for k in (0, 1)])

    def worths(self, choice: Choice) -> dict[Any, Any]:
        return {move: self._express(worths) for move, _, worths in self._moves(choice)}

    def best(self, choice: Choice) -> tuple[Any, ...]:
        own = {move: worths[choice.key[0]] for move, _, worths in self._moves(choice)}
        top = max(own.values())
        return tuple(move for move, worth in own.items() if worth == top)

    def mix(self, choice: Choice) -> dict[Any, Any]:
        player, index = choice.key
        pairs = zip(self._set(choice).options, self._mixes[player][index], strict=True)
        return {move: as_number(chance) for move, chance in pairs if chance}

    @cached_property
    def _posed(self) -> dict[tuple[Any, ...], list[Choice]]:
        """The choices that a decision may be, whether `seen` is since the start or a later call."""
        found = defaultdict(list)
        for choice, whole in self.choices():
            for x in {whole, *self.form.offers[self._set(choice).view].posed}:
                found[x.state, x.seen, x.options, whole.player].append(choice)
        return dict(found)

    def _mixes_among(self, choices: list[Choice]) -> list[dict[Any, Any]]:
        """Return the first mix at those that the player's own play can reach, and any unlike it."""
        reached = [x for x in choices if self._plans[x.key[0]][self._set(x).parent]]
        first, *others = map(self.mix, reached or choices[:1])
        return [first, *(mix for mix in others if mix != first)]

    def needs_only_positions(self) -> bool:
        """Tell whether play is the same in all histories that give a strategy one decision."""
        return all(len(self._mixes_among(choices)) == 1 for choices in self._posed.values())

    def answer(self, decision: Decision) -> Any:
        asked = as_posed_in(self.start, decision)
        seen, options = map(self.model.read_seen, (asked.seen, asked.options))
        found = self._posed.get((asked.state, seen, options, asked.player))
        if found is None:
            raise StrategyError(f"The game that was solved has no such choice at {decision}.")
        first, *others = self._mixes_among(found)
        if others:
            raise StrategyError(
                f"At {decision} this equilibrium depends on history that the position has lost.",
                "Keep that history in the state. mix(start, *seen) takes all that was seen.",
            )
        return {move: to_sympy(chance) for move, chance in first.items()}

    def verify(self, sample: int | None) -> None:
        self.model.forget()
        settings = self.model.settings(self.model.start)
        paid = self.value if self.model.players else (self.value, -self.value)
        check_equilibrium(
            self.model,
            lambda decision: ask_exactly(self.answer, decision, settings, True),
            [as_number(x) for x in (paid if self.model.exact else self.paid)],
        )
