"""The proof that two strategies are a Nash equilibrium: each player's best reply gains nothing.

It runs the rules along every history, with its own account of what each player has seen. With
perfect recall, a best reply is found backwards over a player's own decisions.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from symgame.errors import SymgameError
from symgame.models.model import Model, Node
from symgame.numbers.reading import Number, show
from symgame.rules.payoffs import Payoffs, split_factor
from symgame.rules.specs import (
    BOTH,
    END,
    LOW,
    MAX,
    MIN,
    NATURE,
    PLAYER,
    PLAYERS,
    WITH_SECRETS,
    require_kind,
)
from symgame.rules.strategies import Decision

# The number of a player's latest decision and the index of their move there, if they have moved.
_Last: TypeAlias = tuple[int, int] | None


class _Recall(NamedTuple):
    """One player's side of a history."""

    seen: tuple[Any, ...] = ()
    last: _Last = None
    reach: Number = 1  # the chance that their strategy makes all their moves in it
    earned: Number = 0


def check_equilibrium(
    model: Model, ask: Callable[[Decision], Mapping[int, Number]], value: Sequence[Number]
) -> None:
    """Prove that the play which `ask` gives is an equilibrium that pays `value`, or raise."""
    start = model.state(model.start)
    paid: list[Number] = [Fraction(0), Fraction(0)]
    # A decision is a player, their last move, what they have seen and their options.
    decisions: dict[tuple[int, _Last, Any, Any], tuple[int, Mapping[int, Number]]] = {}
    # What each last move of a player's earns them, weighted by chance and by the other's play.
    gains: list[dict[_Last, Number]] = [defaultdict(Fraction), defaultdict(Fraction)]

    def amounts(amount: Any, first: int) -> Sequence[Number]:
        """Return what the start's players get, if `first` is the call's player 0, or its MAX."""
        pair = amount.amounts if isinstance(amount, Payoffs) else (amount, -amount)
        return pair[::-1] if first else pair

    def mix(player: int, past: _Recall, options: Any) -> tuple[int, Mapping[int, Number]]:
        if (key := (player, past.last, past.seen, options)) not in decisions:
            decisions[key] = len(decisions), ask(Decision(start, past.seen, options, player))
        return decisions[key]

    pending: list[tuple[Node, int, Number, Number, list[_Recall]]] = [
        (model.start, 0, 1, 1, [_Recall(), _Recall()])
    ]
    while pending:
        node, first, chance, scale, pasts = pending.pop()
        spec = model.spec(node)
        require_kind(spec, "verify", WITH_SECRETS | {PLAYERS})
        if spec.kind == END:
            for player, amount in enumerate(amounts(spec.payoff, first)):
                own = pasts[player]
                gain = chance * pasts[1 - player].reach * (own.earned + scale * amount)
                gains[player][own.last] += gain
                paid[player] += own.reach * gain
            continue
        choices = spec.sides or ([] if spec.owner == NATURE else [spec])
        choosers = {first ^ (x.owner in (LOW, PLAYER + 1)): x.labels for x in choices}
        asked = {player: mix(player, pasts[player], x) for player, x in choosers.items()}
        moves = product(*(range(len(options)) for options in choosers.values()))
        for i, ((reward, factor), to) in enumerate(zip(*model.expand(node, spec), strict=True)):
            made, label = dict(zip(choosers, next(moves, ()), strict=False)), spec.labels[i]
            rewards, after = amounts(reward, first), []
            for player, (seen, last, reach, earned) in enumerate(pasts):
                if spec.sides:
                    pair = label[::-1] if first else label
                    seen += (pair if spec.seen_by is BOTH else pair[player],)
                elif spec.seen_by in (BOTH, MAX if player == first else MIN):
                    seen += () if spec.labels == ((),) and not choices else (label,)
                if player in made:
                    number, chances = asked[player]
                    last, reach = (number, made[player]), reach * chances.get(made[player], 0)
                after.append(_Recall(seen, last, reach, earned + scale * rewards[player]))
            size, steps = split_factor(factor)
            likely = chance * spec.chances[i] if spec.chances else chance
            pending.append(
                (to, first ^ (steps == 1 or size < 0), likely, scale * max(size, -size), after)
            )
    for (player, last, _, options), (number, _) in reversed(decisions.items()):
        gains[player][last] += max(gains[player][number, i] for i in range(len(options)))
    for player, claimed in enumerate(value):
        for found, how in (paid[player], "the strategies"), (gains[player][None], "a best reply"):
            if found != claimed:
                raise SymgameError(
                    f"The proof fails: by {how}, player {player} gets {show(found)}, "
                    f"and not {show(claimed)}."
                )
