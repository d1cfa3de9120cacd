"""Where two variants of a game are played differently, and what it costs to mix them up."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from typing import Any

from symgame.analysis.mistakes import judged_player, listed, mistakes
from symgame.analysis.positions import named_arguments, phase_of
from symgame.errors import RulesError, SymgameError
from symgame.methods.answers import FREE, Answers, Choice
from symgame.methods.players.answers import PlayerAnswers
from symgame.methods.table.answers import TableAnswers
from symgame.methods.total.answers import NodeAnswers
from symgame.models.model import arguments_of, layers
from symgame.models.played import ask
from symgame.numbers.reading import to_sympy
from symgame.rules.specs import MIN
from symgame.rules.strategies import Decision
from symgame.runtime.options import UNLIMITED
from symgame.tables.table import Table

_COLUMNS = ("decision", "best", "other", "visits", "cost")


def _arguments(decision: Decision) -> dict[str, Any]:
    """Return the arguments of a decision's position, without its settings."""
    if (rule := getattr(layers(decision.state)[1], "_rule", None)) is None:
        return named_arguments(decision.state)
    return {
        name: x for name, x in arguments_of(decision.state).items() if name not in rule.defaults
    }


class _Variant:
    """A player's decisions in a solved game, and the names of their functions and arguments."""

    def __init__(self, answers: Answers, player: int) -> None:
        with answers.lock:
            found = list(answers.choices())
        if isinstance(answers, PlayerAnswers):
            faces = answers.faces(player, None)
            self.decisions = [pair for pair in found if faces(pair[1])]
        else:
            # If seats change and both play alike, a decision is listed once for the two players.
            is_shared = answers.strategies[0] is answers.strategies[1] and any(
                (x.by is MIN) != x.player for _, x in found
            )
            self.decisions = [pair for pair in found if is_shared or pair[1].player == player]
        samples = {phase_of(decision.state): decision for _, decision in self.decisions}
        self.phases = set(samples)
        self.names = {name for decision in samples.values() for name in _arguments(decision)}


def _key(decision: Decision, phases: Collection[Any], names: Collection[str]) -> Hashable:
    """Return what the variants can both say of a decision."""
    phase = phase_of(decision.state)
    shared = frozenset(pair for pair in _arguments(decision).items() if pair[0] in names)
    return phase if phase in phases else None, shared, decision.seen


def _way(other: Answers, choice: Choice, theirs: Decision, mine: Decision) -> dict[Any, Any]:
    """Return what `other` plays; of moves that are not all on offer, its best of those that are."""
    chances: Mapping[int, Any]
    if type(other) is NodeAnswers and other.strategies == FREE:  # then no rules need be run
        result, index = other.parts.find(choice.key)
        chances = result.policy(index)
    else:
        chances = ask(other.answer, theirs, other.settings(choice))
    played = {move: p for i, p in chances.items() if (move := theirs.options[i]) in mine.options}
    if not played:
        worths = {move: x for move, x in other.worths(choice).items() if move in mine.options}
        if isinstance(other, PlayerAnswers):
            worths = {move: x[other.chooser(choice)] for move, x in worths.items()}
        top = (min if theirs.by is MIN else max)(worths.values())
        played = {move: 1 for move, worth in worths.items() if worth == top}
    if len(played) == 1:
        return dict.fromkeys(played, 1)
    total = sum(map(to_sympy, played.values()))
    return {move: to_sympy(p) / total for move, p in played.items()}


def _ways(own: _Variant, other: Answers, player: int) -> dict[Decision, dict[Any, Any]]:
    """Return how `other` plays each decision that it has too."""
    variant, ways = _Variant(other, player), dict[Decision, dict[Any, Any]]()
    if own.names and variant.names and own.names.isdisjoint(variant.names):
        return {}
    common = own.phases & variant.phases, own.names & variant.names
    twins: dict[Hashable, list[tuple[Choice, Decision]]] = {}
    for choice, decision in variant.decisions:
        twins.setdefault(_key(decision, *common), []).append((choice, decision))
    with other.lock, other.options.bar("comparing", len(own.decisions), "decisions") as bar:
        for _, mine in own.decisions:
            bar.advance()
            found = twins.get(_key(mine, *common), [])
            found = [x for x in found if not set(mine.options).isdisjoint(x[1].options)]
            found = [x for x in found if x[1].by == mine.by] or found
            found = [x for x in found if x[1].state == mine.state] or found
            for choice, theirs in found:
                if ways.setdefault(mine, way := _way(other, choice, theirs, mine)) != way:
                    raise SymgameError(
                        f"{mine} matches both {found[0][1]} and {theirs}, which the other variant "
                        "plays differently.",
                        "Swap the two solutions, or price a strategy of your own with mistakes.",
                    )
    return ways


def _as_graph(answers: Answers) -> Answers:
    """Return a table's answers as a graph has them, if it fits: each look-up would run a call."""
    with answers.lock:
        if isinstance(answers, TableAnswers) and answers.has_graph_within(UNLIMITED):
            return NodeAnswers(answers.listed())
    return answers


def differences(answers: Answers, other: Answers, player: int | None) -> Table:
    """Return a row for each of a player's decisions at which `other` makes a move that loses.

    Where `other` has no decision, play is best.
    """
    if isinstance(answers, PlayerAnswers) != isinstance(other, PlayerAnswers):
        raise RulesError(
            "differences cannot compare a game with players= and one without.",
            "Write both with players=, or price the other's way with mistakes.",
        )
    game, seat = answers.own_game(player)
    seat = judged_player(listed(game, "differences"), seat)
    player = answers.judged(player) if isinstance(answers, PlayerAnswers) else seat
    answers, other = _as_graph(game), _as_graph(other)
    own = _Variant(answers, seat)
    if not (ways := _ways(own, other, player)):
        raise SymgameError(
            f"{answers.heading()} and {other.heading()} have no decision in common.",
            "Decisions match by the names and values of their arguments, by what was seen, and "
            "by a move that both offer. What the variants change should be a setting, after `*`.",
        )
    with answers.lock:
        found = mistakes(game, lambda x: ways.get(x) or answers.answer(x), seat)
        rows = {
            decision: (decision, best, tuple(ways[decision]), visits, cost)
            for decision, _, best, _, visits, cost in found
        }
        zero = 0.0 if isinstance(answers.value, float) else to_sympy(0)
        for choice, decision in own.decisions:
            if decision in ways and decision not in rows:
                best = answers.best(choice)
                if not set(ways[decision]) <= set(best):
                    rows[decision] = decision, best, tuple(ways[decision]), zero, zero
    return Table(_COLUMNS, rows.values(), labels=_COLUMNS[:3])
