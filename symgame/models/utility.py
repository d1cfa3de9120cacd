"""`with_utility`: a game played for a function of its total, such as a target or a fear of risk.

The method is state augmentation. Each node also keeps the `total` so far and the `factor` on all
that follows, so rewards leave the edges and an end pays `u(total + factor * payoff)`.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy

from symgame.algorithms.attractors import OUT, can_stay
from symgame.errors import RulesError, SymbolicError
from symgame.models.any_game import model_of
from symgame.models.model import Edges, Game, Model, Node, changes_seats, sign_of
from symgame.models.purity import Guard, drawing
from symgame.models.transformed import (
    AugmentedModel,
    AugmentedNode,
    AugmentedPosition,
    Extra,
    Transform,
)
from symgame.numbers.floats import comparable_with_floats
from symgame.numbers.reading import Number, as_number, is_infinite, is_symbolic, read_number, show
from symgame.rules.offers import SpecInterner
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHANCE, END, FAILED, HIGH, MAX, NATURE, Aim, NodeSpec, read_aim
from symgame.runtime.frames import Frame, current
from symgame.runtime.options import MAX_STATES
from symgame.runtime.tracebacks import short_traceback

_SEARCHED = 300_000  # nodes in which to look for a choice of the player who has the utility


@short_traceback
def with_utility(
    game: Game, u: Callable[[Number], Number], by: Aim = MAX, cap: Number | None = None
) -> AugmentedPosition:
    """Return the game in which player `by` maximises `u(total)`, and the other minimises it.

    `u` gets the game's total as an `int` or a `Fraction`. With rewards of one sign, totals past
    `cap` count as `cap`, which keeps a game with loops finite. Positions have `inner`, the
    original, and `total`, so far; look-ups take the original and that keyword.

    >>> from symgame import MIN, games, solve
    >>> quick = with_utility(games.solitaire_pig(goal=6), lambda turns: turns <= 1, MIN, cap=2)
    >>> solve(quick).value
    17/24
    """
    model_of(game, exact=False)  # refuses what is no game, and runs no rules
    if not callable(u):
        raise RulesError(
            f"{show(u)} is not a utility.",
            "Give a function of the total, such as lambda total: total >= 10.",
        )
    limit = None if cap is None else read_number(cap, "For cap, a number")
    if is_symbolic(limit):
        raise SymbolicError(f"cap must be a rational number, not {show(cap)}.")
    if limit == 0:
        raise RulesError(
            "With cap=0 every total would count as 0.",
            "Put the cap above 0 for gains, and below 0 for losses.",
        )
    utility = Utility(game, u, read_aim(by), None if is_infinite(limit) else limit)
    return AugmentedPosition(utility, game, (0, 1), is_game=True)


def _tidy(number: Number) -> Number:
    if type(number) is int:
        return number
    return as_number(sympy.expand(number) if isinstance(number, sympy.Expr) else number)


@dataclass(frozen=True)
class Utility(Transform):
    """Keeps the total so far, and the factor on all that follows."""

    name = "with_utility"
    keyword = "total"

    game: Game = field(compare=False)
    function: Callable[[Number], Number]
    aim: int
    cap: Number | None

    def model(self, start: AugmentedPosition, exact: bool) -> Model:
        return _Valued(model_of(self.game, exact), self, start._extra)

    def look_up(
        self, extra: Extra, affine: AffineMap, context: dict[str, Any]
    ) -> tuple[Extra, AffineMap]:
        total = read_number(context.pop(self.keyword, extra[0]), "For total, a number")
        if affine[1] == 0 or is_infinite(total):
            raise RulesError("A look-up needs a finite total, and a position that counts.")
        return self.keep(self.add(0, total + extra[1] * affine[0]), extra[1] * affine[1]), IDENTITY

    def keep(self, total: Number, factor: Number) -> tuple[Number, Number]:
        """Return what a position keeps. At the cap, further discounts change nothing."""
        if total == self.cap:
            return total, sign_of(factor)
        return total, _tidy(factor)

    def arguments(self, extra: Extra) -> dict[str, Any]:
        return {"total": extra[0]} | ({} if extra[1] == 1 else {"factor": extra[1]})

    def describe(self, inner: str, extra: Extra) -> str:
        factor = {1: "", -1: "-"}.get(extra[1], f"({show(extra[1])}) * ")
        return super().describe(factor + inner, extra)

    def changes_seats(self, extra: Extra) -> bool:
        return changes_seats(extra[1])

    @property
    def swaps_players(self) -> bool:
        return self.aim != HIGH

    def add(self, total: Number, amount: Number) -> Number:
        """Return the total after one more reward or payoff."""
        cap, after = self.cap, _tidy(total + amount)
        if cap is None:
            return after
        if is_symbolic(after):
            raise SymbolicError(f"The total {show(after)} cannot be compared with cap.")
        if total == cap and amount * cap < 0 and not is_infinite(amount):
            raise RulesError(
                f"The total has reached cap={show(cap)}, and now changes by {show(amount)}: "
                "a cap is only for rewards and payoffs of one sign.",
                "Leave cap out; if the game is then too large, cut it off with with_horizon.",
            )
        return cap if (after >= cap if cap > 0 else after <= cap) else after


class _Valued(AugmentedModel):
    def __init__(self, inner: Model, utility: Utility, extra: Extra) -> None:
        super().__init__(inner, utility, extra)
        self._utility = utility
        self._interner = SpecInterner(inner.exact)
        self._worths: dict[Number, Number] = {}
        self._made: dict[tuple[NodeSpec, Number, Number], NodeSpec] = {}
        self._variants: dict[tuple[NodeSpec, int, Number], NodeSpec] = {}
        self._stalls: dict[Node, bool] = {}
        self._has_a_say, self._guard = False, Guard(utility.function, drawing)

    def seal(self) -> None:
        super().seal()
        self._guard.seal()

    def forget(self) -> None:
        super().forget()
        for remembered in (self._worths, self._made, self._stalls):
            remembered.clear()

    def _worth(self, total: Number) -> Number:
        if total not in self._worths:
            token = current.set(Frame())
            try:
                result = self._guard.run(self._utility.function, comparable_with_floats(total))
            except Exception as error:
                error.add_note(f"In the utility, with a total of {show(total)}.")
                raise
            finally:
                current.reset(token)
            worth = as_number(result)
            if worth is None:
                raise RulesError(
                    f"The utility of {show(total)} is {show(result)}, not a number.",
                    "Return a number for every total; a `return` may be missing.",
                )
            self._worths[total] = self._interner.number(worth)
        return self._worths[total]

    def _final(self, node: AugmentedNode, rest: Number) -> Number:
        """Return the utility if what follows a node is worth `rest`."""
        _, total, factor = node
        if is_infinite(rest):
            factor = sign_of(factor)
        return self._worth(self._utility.add(total, factor * rest))

    def endless(self, node: AugmentedNode, spec: NodeSpec) -> Number:
        return self._final(node, super().endless(node, spec))

    def spec(self, node: AugmentedNode) -> NodeSpec:
        original = self.original_spec(node[0])
        spec = self._made.get((original, node[1], node[2]))
        if spec is not None:
            return spec
        if original.kind == FAILED:
            return original
        if original.kind == END:
            spec = self._interner.end(self._final(node, original.payoff))
        else:
            owner = self._owner(original, sign_of(node[2]))
            if owner != NATURE and not self._has_a_say:
                self._check_say(owner)
            try:
                endless = self.endless(node, original)
            except Exception:
                # A utility need not know the totals on the way, unless play can stay at one.
                if self._can_stall(node[0]):
                    raise
                capped = node[1] == self._utility.cap
                return self._variant(original, owner, self._worth(node[1]) if capped else 0)
            spec = self._variant(original, owner, endless)
        self._made[original, node[1], node[2]] = spec
        return spec

    def _owner(self, original: NodeSpec, seat: int) -> int:
        return original.owner * seat * self._utility.aim

    def _variant(self, original: NodeSpec, owner: int, endless: Number) -> NodeSpec:
        key = original, owner, endless
        if key not in self._variants:
            self._variants[key] = replace(original, owner=owner, endless=endless)
        return self._variants[key]

    def expand(
        self, node: AugmentedNode, spec: NodeSpec, move_ids: Sequence[int] | None = None
    ) -> Edges[AugmentedNode]:
        original, total, factor = node
        affines, targets = self.original_edges(original, move_ids)
        add, keep = self._utility.add, self._utility.keep
        return [IDENTITY] * len(affines), [
            (to, total, factor)
            if affine is IDENTITY
            else (to, *keep(add(total, factor * affine[0]), factor * affine[1]))
            for affine, to in zip(affines, targets, strict=True)
        ]

    def _check_say(self, owner: int) -> None:
        """Refuse a game in which the only chooser would be working against the utility."""
        pending = deque([(self.inner.start, 1)] if owner != HIGH else [])
        met = set(pending)
        while pending and owner != HIGH and len(met) < _SEARCHED:
            # From both ends in turn: the choice may be near, or at the end of a long way.
            node, seat = pending.pop() if len(met) % 2 else pending.popleft()
            spec = self.original_spec(node)
            if spec.kind != END:
                owner = self._owner(spec, seat)
                for affine, to in zip(*self.original_edges(node), strict=True):
                    if (key := (to, seat * sign_of(affine[1]))) not in met:
                        met.add(key)
                        pending.append(key)
        if owner != HIGH:
            mine, other = ("MAX", "MIN") if self._utility.aim == HIGH else ("MIN", "MAX")
            within = f" in the first {len(met):,} nodes" if pending else ""
            raise RulesError(
                f"The utility is for player {mine}, but only player {other} chooses{within}, "
                "and would make it as low as possible.",
                f"Pass by={other} to with_utility.",
            )
        self._has_a_say = True

    def _can_stall(self, root: Node) -> bool:
        """Tell whether the original game can go on for ever from a node, collecting nothing."""
        known = self._stalls
        if root in known:
            return known[root]
        nodes, index, successors, is_chance = [root], {root: 0}, [], []
        for i, node in enumerate(nodes):
            spec = self.original_spec(node)
            within = spec.kind != END and len(known) + i <= MAX_STATES
            is_chance.append(spec.kind == CHANCE)
            row = []
            for to, is_free in self._free_edges(node) if within else ():
                if not is_free or to in known:
                    # An edge to a node that is known to stall is as good as a loop.
                    row.append(i if is_free and known[to] else OUT)
                    continue
                row.append(index.setdefault(to, len(nodes)))
                if row[-1] == len(nodes):
                    nodes.append(to)
            successors.append(row or [OUT])
        staying = can_stay(successors, is_chance)
        known.update((node, i in staying) for i, node in enumerate(nodes))
        return known[root]

    def _free_edges(self, node: Node) -> list[tuple[Node, bool]]:
        """Return each edge's target, and whether it leaves the worth of endless play as it is."""
        here = self.original_spec(node).endless
        return [
            (to, is_infinite(here) or reward + factor * self.original_spec(to).endless == here)
            for (reward, factor), to in zip(*self.original_edges(node), strict=True)
        ]
