"""The rules of a round, its fate tree, and the ratchet."""

# Calls inherit their settings, which a type checker cannot know.
# mypy: disable-error-code="call-arg"

from __future__ import annotations

from functools import lru_cache, partial
from typing import Any

import symgame
from symgame import Decision, GameGraph, Position, StrategyError, choose, game, roll, subsets
from symgame.four21.combinations import common, minus, plus, text_of
from symgame.four21.notation import Combination
from symgame.four21.payoffs import pruned_stops, read_payoffs
from symgame.four21.sizes import Size, check_tree
from symgame.four21.utility_functions import Utility, symbolic_utility
from symgame.numbers.reading import to_sympy
from symgame.rules.strategies import Strategy, equal_chances


@lru_cache(maxsize=2**14)
def offered(player: str, cast: Combination) -> tuple[Combination, ...]:
    """Return what may be put aside before the last cast; only the first player may take all."""
    moves = tuple(subsets(cast))
    return moves if player == "first" else moves[:-1]


@game
def fate(date: int, kept: Combination, *, player: str, dice: int, faces: int, casts: int) -> Any:
    """A round after `date` casts, with `kept` put aside. It pays the symbol of its ending."""
    if len(kept) == dice:
        return symbolic_utility(date, kept)
    cast = roll(symgame.dice(dice - len(kept), faces))
    move = cast if date + 1 == casts else choose(offered(player, cast))
    return fate(date + 1, plus(kept, move))


def position(size: Size, date: int = 0, kept: Combination = ()) -> Position:
    """Return a position with all its settings."""
    return fate(date, kept, player=size.player, dice=size.dice, faces=size.faces, casts=size.casts)


def fate_tree(size: Size, utility: Utility, pruned: bool) -> GameGraph:
    """Return the graph of a round.

    The utility goes into the payoffs and not into the positions, so that a strategy found for
    one utility can be judged by another.
    """
    check_tree(size)
    payoffs = read_payoffs(size, utility)
    forbidden = pruned_stops(size, payoffs) if pruned else frozenset()

    def allowed(decision: Decision) -> Any:
        date, kept = decision.state.date + 1, decision.state.kept
        return equal_chances(m for m in decision.options if (date, plus(kept, m)) not in forbidden)

    start = position(size)
    graph = symgame.force(start, allowed) if forbidden else symgame.explore(start)
    for _, node in graph.nodes(data=True):
        if node["kind"] == "end":
            node["payoff"] = to_sympy(payoffs[node["state"].date, node["state"].kept])
    return graph


def ratchet(goal: Combination) -> Strategy:
    """Return the strategy that puts aside every die that a goal still lacks."""
    return partial(_keep_what_fits, goal)  # unlike a closure, it can be pickled


def _keep_what_fits(goal: Combination, decision: Decision) -> Any:
    kept = getattr(decision.state, "kept", None)
    if kept is None or len(kept) + len(decision.seen[0]) != len(goal):
        raise StrategyError(
            f"The ratchet for {text_of(goal)} cannot play at {decision}.",
            "Use it on a fate tree of the round that made it.",
        )
    hits = common(decision.seen[0], minus(goal, kept))
    if hits in decision.options:
        return hits
    # The dilemma: play may not stop here, so one die goes back, each distinct face alike.
    return equal_chances(minus(hits, (face,)) for face in sorted(set(hits), reverse=True))
