"""`roll`, `flip` and `choose` for a private copy of the rules, which is run once along each path.

A new roll or choice takes its first label, and stays open until each has had its turn.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from operator import mul
from typing import Any

from symgame.methods.recursion.worths import NeedsGraph, exactly, finite, give_up
from symgame.models.chance import Weighing
from symgame.numbers.lookalikes import parts_of
from symgame.rules.specs import HIGH, MAX, listed

# Labels that may be followed: at first, and for each distinct roll. Where rolls repeat more often
# than that, compiled rules are quicker.
_FREE_EDGES, _EDGES_PER_ROLL = 2_000, 50
_MOST_IN_A_CALL, _MOST_OPEN = 100, 50_000
_READ = frozenset([int, str, bool])


class Urn:
    """Stands in for what `weighted` gives, and can only be rolled."""

    __slots__ = ("weights",)

    def __init__(self, weights: dict[Any, Any]) -> None:
        if type(weights) is not dict or min(weights.values()) < 0 or not any(weights.values()):
            raise NeedsGraph
        self.weights = weights.copy()

    __bool__ = __eq__ = __hash__ = __repr__ = give_up


class Asks:
    """The open rolls and choices of all the calls under way. The next to be answered is `at`."""

    def __init__(self) -> None:
        # Each has its labels, their weights or else `max` or `min`, and their values so far.
        self.open: list[tuple[Sequence[Any], Any, list[Any]]] = []
        self.at = self._edges = 0
        self.interner = Weighing(exact=True)
        self._rolls: set[Any] = set()

    def roll(self, outcomes: Any) -> Any:
        """Stand in for `roll`."""
        if hasattr(outcomes, "__next__"):  # which may itself roll
            outcomes = listed(outcomes, "roll", "outcomes", "a list")
        if self.at < len(self.open):
            return self._answer()
        if type(outcomes) is Urn or (
            type(outcomes) is dict and _READ.issuperset(map(type, outcomes))
        ):
            given: Any = outcomes.weights if type(outcomes) is Urn else outcomes
            chances = {x: w if type(w) is int else finite(w) for x, w in given.items() if w}
            is_whole = given is not outcomes or sum(chances.values()) == 1
            if not (is_whole and min(chances.values()) > 0 and _READ.issuperset(map(type, given))):
                raise NeedsGraph
            return self._begin((*chances,), (*chances.values(),))
        spec = self.interner.roll(outcomes)
        if {*map(type, spec.chances)} != {int}:
            raise NeedsGraph
        return self._begin(_checked(spec.labels), spec.chances)

    def flip(self, p: Any = Fraction(1, 2)) -> Any:
        """Stand in for `flip`."""
        if self.at < len(self.open):
            return self._answer()
        heads = finite(p)
        if 0 < heads < 1:
            return self._begin((True, False), (heads, 1 - heads))
        return self._begin((heads == 1,), (1,)) if heads in (0, 1) else give_up()

    def choose(self, options: Any, by: Any = MAX) -> Any:
        """Stand in for `choose`."""
        if hasattr(options, "__next__"):
            options = listed(options, "choose", "options", "a list")
        if self.at < len(self.open):
            return self._answer()
        spec = self.interner.choose(options, by)
        return self._begin(_checked(spec.labels), max if spec.owner == HIGH else min)

    def _answer(self) -> Any:
        labels, _, values = self.open[self.at]
        self.at += 1
        return labels[len(values)]

    def _begin(self, labels: Sequence[Any], weights: Any) -> Any:
        self._rolls.add(weights)
        self.open.append((labels, weights, []))
        self.at += 1
        self._edges += len(labels)
        if self._edges > _FREE_EDGES + _EDGES_PER_ROLL * len(self._rolls) or self.at > _MOST_OPEN:
            raise NeedsGraph
        return labels[0]

    def finish(self, first: int, result: Any, run: Callable[..., Any], state: Any) -> Any:
        """Return the value of a call whose asks start at `first`, given its first run's result."""
        opened, value = self.open, exactly(result)
        while len(opened) > first:
            labels, weights, values = opened[-1]
            values.append(value)
            if len(opened) - first > _MOST_IN_A_CALL or value != value:
                raise NeedsGraph
            if len(values) < len(labels):
                self.at = first
                value = exactly(run(*state))
            elif type(opened.pop()[1]) is tuple:
                value = sum(map(mul, values, weights)) / sum(weights)
            else:
                value = weights(values)
        return value


def _checked(labels: tuple[Any, ...]) -> tuple[Any, ...]:
    """Refuse `None`, as replay does, and functions, of which the rules have their own copies."""
    if not _READ.issuperset(map(type, labels)) and (None in labels or holds_functions(labels)):
        raise NeedsGraph
    return labels


def holds_functions(values: tuple[Any, ...]) -> bool:
    """Tell whether there is a function among some values, or inside them."""
    return any(map(callable, parts_of(values)))
