"""`roll`, `flip` and `choose` for a private copy of the rules, which is run once along each path.

A new roll or choice takes its first label, and stays open until each has had its turn.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from operator import mul
from typing import Any

from gmpy2 import mpq

from symgame.methods.recursion.worths import (
    NeedsGraph,
    RulesFraction,
    Worth,
    exactly,
    finite,
    give_up,
)
from symgame.models.chance_paths import Weighing
from symgame.numbers.lookalikes import parts_of
from symgame.rules.offers import listed
from symgame.rules.specs import HIGH, MAX
from symgame.runtime.frames import Frame, current

# Labels that may be followed: at first, and for each distinct roll. Where rolls repeat more often
# than that, compiled rules are quicker.
_FREE_EDGES, _EDGES_PER_ROLL = 2_000, 50
_MOST_IN_A_CALL, _MOST_OPEN = 100, 50_000
_READ, _TEXT = frozenset([int, str, bool]), frozenset([str])
_SIDES = True, False

Offer = tuple[tuple[Any, ...], tuple[Any, ...]]  # labels, and their weights


class Urn:
    """Stands in for what `weighted` gives, and can only be rolled."""

    __slots__ = ("read", "weights")
    read: Offer | None
    weights: dict[Any, Any]
    __bool__ = __eq__ = __hash__ = __repr__ = give_up


class Asks:
    """The open rolls and choices of all the calls under way. The next to be answered is `at`."""

    def __init__(self, tells_types: bool) -> None:
        # Each has its labels, their weights or else `max` or `min`, and their values so far.
        self.open: list[tuple[Sequence[Any], Any, list[Any]]] = []
        self.at, self._credit = 0, _FREE_EDGES
        self.frame = Frame(Weighing(exact=True, tells_types=tells_types))
        self._rolls: set[Any] = set()
        self._choices: dict[tuple[Any, ...], tuple[Sequence[Any], Any]] = {}  # among words

    def weighted(self, weights: Any) -> Urn:
        """Stand in for `weighted`."""
        if type(weights) is not dict:
            raise NeedsGraph
        urn = Urn()
        urn.weights = weights.copy()
        # Before an open ask, an earlier run has already found the weights to be good.
        urn.read = None if self.at < len(self.open) else _read(weights)
        return urn

    def roll(self, outcomes: Any) -> Any:
        """Stand in for `roll`."""
        if type(outcomes) is not Urn and hasattr(outcomes, "__next__"):  # which may itself roll
            outcomes = listed(outcomes, "roll", "outcomes", "a list")
        if (at := self.at) < len(self.open):
            self.at, (labels, _, values) = at + 1, self.open[at]
            return labels[len(values)]
        if type(outcomes) is Urn:
            labels, weights = outcomes.read or _read(outcomes.weights)
            return self._begin(labels, weights)
        if type(outcomes) is dict and _READ.issuperset(map(type, outcomes)):
            labels, weights = _read(outcomes)
            return self._begin(labels, weights) if sum(weights) == 1 else give_up()
        spec = self.frame.interner.roll(outcomes)
        if {*map(type, spec.chances)} != {int}:
            raise NeedsGraph
        return self._begin(_checked(spec.labels), spec.chances)

    def flip(self, p: Any = Fraction(1, 2)) -> Any:
        """Stand in for `flip`."""
        if (at := self.at) < len(self.open):
            self.at, (labels, _, values) = at + 1, self.open[at]
            return labels[len(values)]
        heads, total = (p._value if type(p) is RulesFraction else finite(p)).as_integer_ratio()
        if 0 < heads < total:
            return self._begin(_SIDES, (heads, total - heads))
        return self._begin((heads > 0,), (1,)) if heads in (0, total) else give_up()

    def choose(self, options: Any, by: Any = MAX) -> Any:
        """Stand in for `choose`."""
        is_listed = type(options) is list or type(options) is tuple
        if not is_listed and hasattr(options, "__next__"):
            options = listed(options, "choose", "options", "a list")
        if (at := self.at) < len(self.open):
            self.at, (labels, _, values) = at + 1, self.open[at]
            return labels[len(values)]
        key = (by, *options) if is_listed and _TEXT.issuperset(map(type, options)) else ()
        if not (found := key and self._choices.get(key)):
            spec = self.frame.interner.choose(options, by)
            found = self._choices[key] = _checked(spec.labels), max if spec.owner == HIGH else min
        return self._begin(found[0], found[1])

    def _begin(self, labels: Sequence[Any], weights: Any) -> Any:
        self.open.append((labels, weights, []))
        self.at += 1
        self._credit -= len(labels)
        # Hashing takes time, so a roll earns its credit only when some is needed.
        if self._credit < _FREE_EDGES and weights not in self._rolls:
            self._rolls.add(weights)
            self._credit += _EDGES_PER_ROLL
        # Under another frame, a `@chance` function has been handed one of the copied functions.
        if self._credit < 0 or self.at > _MOST_OPEN or current.get() is not self.frame:
            raise NeedsGraph
        return labels[0]

    def finish(self, first: int, result: Any, run: Callable[..., Any], state: Any) -> Any:
        """Return the value of a call whose asks start at `first`, given its first run's result."""
        opened = self.open
        while True:
            value = result._value if type(result) is Worth else None
            if type(value) is not mpq:
                value = exactly(result)
            # A run asks less than the last one did if a helper's cache has answered instead.
            if not self.at == len(opened) <= first + _MOST_IN_A_CALL:
                raise NeedsGraph
            while len(opened) > first:
                labels, weights, values = opened[-1]
                values.append(value)
                if len(values) < len(labels):
                    break
                opened.pop()
                if type(weights) is not tuple:
                    value = weights(values)
                    continue
                if len(values) == 2:
                    a, b = weights
                    value = (values[0] * a + value * b) / (a + b)
                else:
                    value = sum(map(mul, values, weights)) / sum(weights)
                if type(value) is not mpq and value != value:
                    raise NeedsGraph
            else:
                return value
            self.at = first
            result = run(*state)


def _read(weights: dict[Any, Any]) -> Offer:
    """Return the plain labels whose weights are above 0, and those weights."""
    kept = weights
    for label, share in weights.items():
        if type(label) not in _READ:
            raise NeedsGraph
        if (type(share) is not int or share <= 0) and kept is weights:
            kept = {x: number for x, w in weights.items() if (number := finite(w))}
            if min(kept.values(), default=0) < 0:
                raise NeedsGraph
    return (tuple(kept), tuple(kept.values())) if kept else give_up()


def _checked(labels: tuple[Any, ...]) -> tuple[Any, ...]:
    """Refuse `None`, as replay does, and functions, of which the rules have their own copies."""
    if not _READ.issuperset(map(type, labels)) and (None in labels or holds_functions(labels)):
        raise NeedsGraph
    return labels


def holds_functions(values: tuple[Any, ...]) -> bool:
    """Tell whether there is a function among some values, or inside them."""
    return any(map(callable, parts_of(values)))
