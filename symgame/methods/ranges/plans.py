"""The regions of a range: each is as wide as one formula and one plan of play can make it.

A plan covers the choices that a player who keeps to it can meet, whatever the other does. A
better move at a position that neither will come to therefore starts no new region.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from symgame.algorithms.seats import reachable
from symgame.methods.ranges.line import Cut, agree, is_same
from symgame.methods.ranges.parametric import Pieces
from symgame.methods.ranges.support import SupportInterval
from symgame.rules.specs import HIGH, LOW


class Plan(NamedTuple):
    """From `start` up to `end`, the start's value and the indices of the moves that secure it."""

    start: Cut
    end: Cut
    value: Any
    moves: dict[int, tuple[int, ...]]


def plans_of(supports: Sequence[SupportInterval], pieces: Pieces) -> list[Plan]:
    """Return the plans that together cover the range, in order."""
    planner = _Planner(supports, pieces)
    plans: list[Plan] = []
    cut = supports[0].start
    while cut < supports[-1].end:
        last = plans[-1] if plans else None
        if last and (end := planner.extent(last, cut)):
            plans[-1] = last._replace(end=end)
        else:
            plan = planner.plan(cut)
            # A lone point belongs to the region after it, if that one's plan works there.
            if last and last.start == (cut.point, False) and planner.extent(plan, last.start):
                plan = plan._replace(start=plans.pop().start)
            plans.append(plan)
        cut = plans[-1].end
    return plans


def telling_nodes(plans: Sequence[Plan]) -> list[list[int]]:
    """Return for each plan the start, if it is a choice, and the first choice that has changed.

    The first plan is compared with the second, and any other with the one before it.
    """
    found = []
    for plan, other in zip(plans, [*plans[1:2], *plans[:-1]] or plans, strict=True):
        changed = [node for node, moves in plan.moves.items() if other.moves.get(node) != moves]
        # Where the start's own move has changed, this is the start again.
        first = min(changed or plan.moves, key=lambda n: (n not in other.moves, n), default=0)
        found.append(sorted({0, first} & plan.moves.keys()))
    return found


class _Planner:
    def __init__(self, supports: Sequence[SupportInterval], pieces: Pieces) -> None:
        self.supports, self.pieces = supports, pieces
        self.starts = [support.start for support in supports]

    def plan(self, cut: Cut) -> Plan:
        """Return the plan that plays all the safe moves at a cut."""
        value, end = self.pieces.values[0].at(cut, self.supports[-1].end)
        moves: dict[int, tuple[int, ...]] = {}
        return Plan(cut, self._follow(moves, cut, end, filling=True) or end, value, moves)

    def extent(self, plan: Plan, cut: Cut) -> Cut | None:
        """Return how far from a cut a plan is sure to hold, or `None` if it fails there."""
        value, end = self.pieces.values[0].at(cut, self.supports[-1].end)
        holds = is_same(plan.value, value) if cut.above else agree(plan.value, value, cut.point)
        return self._follow(plan.moves, cut, end, filling=False) if holds else None

    def _follow(
        self, moves: dict[int, tuple[int, ...]], cut: Cut, end: Cut, filling: bool
    ) -> Cut | None:
        support = self.supports[bisect_right(self.starts, cut) - 1]
        owners, successors = support.game.owner.tolist(), support.successors
        end = min(end, support.end) if cut.above else Cut(cut.point, True)

        def edges_at(node: int, keeper: int) -> Sequence[tuple[int, int]]:
            out = successors[node]
            return [out[k] for k in moves[node]] if owners[node] == keeper else out

        # Each node comes with the owner who keeps to the plan, which changes as a seat does.
        for node, keeper in reachable([(0, HIGH), (0, LOW)], edges_at):
            if owners[node] == keeper:
                (_, safe), end = self.pieces.moves[node].at(cut, end)
                if filling:
                    moves[node] = safe
                elif node not in moves or not set(moves[node]) <= set(safe):
                    return None
        return end
