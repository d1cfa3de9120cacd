"""Reading what the rules offer to `roll` and `choose`, or return, and making its `NodeSpec`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Sized
from fractions import Fraction
from functools import cache, partial
from itertools import islice, pairwise
from typing import Any, cast

import sympy

from symgame.distributions.convolution import MAX_OUTCOMES
from symgame.distributions.distribution import Distribution, adopted
from symgame.distributions.foreign import icepool_classes
from symgame.distributions.mass_function import may_hold_floats
from symgame.distributions.outcomes import read_outcome, read_weight
from symgame.errors import RulesError, SymgameError, TooLargeError
from symgame.numbers.lookalikes import types_in
from symgame.numbers.reading import Number, is_infinite, require_exact, show, whole
from symgame.rules.payoffs import (
    Payoffs,
    amounts_of,
    is_negative,
    read_payoffs,
    rotation,
    split_factor,
)
from symgame.rules.positions import AffineMap
from symgame.rules.slips import check_outcomes, check_text
from symgame.rules.specs import CHANCE, CHOICE, END, FAILED, NATURE, SUM, NodeSpec, read_aim


class SpecInterner:
    """Checks what rules offer, once for each distinct offer, and makes its `NodeSpec`."""

    def __init__(self, exact: bool, endless: Number = 0, tells_types: bool = False) -> None:
        self.exact, self.tells_types = exact, tells_types  # see `rules/identity.py`
        self._endless = self.number(endless)
        self.players = len(endless.amounts) if type(endless) is Payoffs else None
        # By offer. Each word of the rules starts its keys with a tag of its own.
        self._specs: dict[Hashable, NodeSpec] = {}
        self._ends: dict[Number, NodeSpec] = {}
        self._affines: dict[AffineMap, AffineMap] = {}
        self._by_identity: dict[int, tuple[Any, NodeSpec]] = {}
        # A bare `return position`: not interned, since rolling no dice looks the same.
        self.go_on = NodeSpec(CHANCE, ((),), (1,), endless=self._endless)
        self.failed = NodeSpec(FAILED, endless=self._endless)
        self._last_flip = object(), self.go_on

    def number(self, number: Number) -> Number:
        """Refuse a float with no exact reading, or in float mode take it as it is."""
        if not isinstance(number, float) or is_infinite(number):
            return number.map(self.number) if type(number) is Payoffs else number
        return require_exact(number) if self.exact else whole(Fraction(number))

    def affine(self, affine: AffineMap) -> AffineMap:
        """Do as `number` does, to a reward and a factor."""
        if self.players is None:
            return self.number(affine[0]), self.number(affine[1])
        if (known := self._affines.get(affine)) is None:
            known = self._affines[affine] = self._affine_for(self.players, affine)
        return known

    def _affine_for(self, players: int, affine: AffineMap) -> AffineMap:
        reward = cast(Payoffs, self.number(read_payoffs(affine[0], players)))
        scale, steps = split_factor(affine[1])
        if is_negative(scale):
            raise RulesError(
                f"With players=, a call cannot have the negative factor {show(scale)}.",
                "To pass the turn, write next_player(f(...)) in place of -f(...).",
            )
        if any(map(is_infinite, reward.amounts)):
            raise RulesError(f"A reward cannot be {reward}.", "Only a payoff can be infinite.")
        if steps and len(set(amounts_of(self._endless))) > 1:
            raise RulesError(
                f"With next_player, endless must be equal for all, and it is {self._endless}.",
                "Endless play has no last call to number the players by. Make it equal, or keep "
                "the turn in the state and use choose(options, by=turn).",
            )
        return reward or 0, rotation(players, steps, self.number(scale))

    def intern(
        self,
        kind: int,
        labels: tuple[Any, ...],
        chances: tuple[Number, ...] = (),
        offered: NodeSpec | None = None,
        owner: int = NATURE,
    ) -> NodeSpec:
        """Return the spec of labels and chances that have been read."""
        if any(isinstance(chance, float) for chance in chances):
            chances = tuple(map(self.number, chances))
            total = Fraction(1) * sum(chances)
            chances = tuple(whole(chance / total) for chance in chances)
        # True equals 1, but the rules must get back the one that they offered.
        key = (kind, owner, labels, types_in(labels), chances, offered)
        if key not in self._specs:
            if any(label is None for label in labels):
                raise RulesError(
                    "None cannot be an outcome or a move.", "Give it a name, such as 'pass'."
                )
            endless = self._endless if offered is None else offered.endless
            spec = self._specs[key] = NodeSpec(kind, labels, chances, 0, endless, offered, owner)
            if offered is not None:
                spec.inner, spec.scale = offered.inner, offered.scale
        return self._specs[key]

    def once(self, key: Hashable, make: Callable[[], NodeSpec]) -> NodeSpec:
        """Return the one spec of a key, which begins with the spec's kind."""
        spec = self._specs.get(key)
        if spec is None:
            spec = self._specs[key] = make()
        return spec

    def end(self, payoff: Number) -> NodeSpec:
        """Return the spec of a final payoff that has been read."""
        if self.players:
            payoff = read_payoffs(payoff, self.players)
        if type(payoff) is not int:
            payoff = self.number(payoff)
        spec = self._ends.get(payoff)
        if spec is None:
            spec = self._ends[payoff] = NodeSpec(END, (), (), payoff, self._endless)
        return spec

    def extreme(self, owner: int, moves: Sequence[Any], inner: bool, scale: Number) -> NodeSpec:
        """Return the spec of a `max` or a `min` of calls."""
        key = ("extreme", owner, moves, inner, scale)
        if key not in self._specs:
            spec = self._specs[key] = NodeSpec(CHOICE, tuple(moves), endless=self._endless)
            spec.owner, spec.written, spec.inner, spec.scale = owner, True, inner, scale
        return self._specs[key]

    def sum(self, width: int, inner: bool, chances: Sequence[Number] = ()) -> NodeSpec:
        """Return the spec of a sum: a roll with some `chances`, or else with "chances" of 1."""
        quick = [x.as_integer_ratio() if type(x) is Fraction else x for x in chances]  # to hash
        key = ("sum", width, inner, *quick)
        if key not in self._specs:
            kind, chances = (CHANCE, tuple(chances)) if chances else (SUM, (1,) * width)
            self._specs[key] = NodeSpec(
                kind, tuple(range(width)), chances, 0, self._endless, written=True, inner=inner
            )
        return self._specs[key]

    def flip(self, p: object) -> NodeSpec:
        """Return the spec of a coin that shows `True` with probability `p`."""
        last_p, last_spec = self._last_flip
        if p is last_p:
            return last_spec
        if type(p) is Fraction:  # which is slow to hash
            key: Hashable = ("flip", p.as_integer_ratio())
        else:
            key = ("flip", type(p), p if isinstance(p, Hashable) else read_weight(p))
        if key not in self._specs:
            self._specs[key] = self.roll(coin(p))
        self._last_flip = p, self._specs[key]
        return self._specs[key]

    def roll(self, outcomes: Any) -> NodeSpec:
        """Return the spec of a distribution, a mapping or equally likely outcomes."""
        if known := self._by_identity.get(id(outcomes)):
            return known[1]
        if isinstance(outcomes, Distribution) or icepool_classes(type(outcomes)):
            if len(self._by_identity) > 10_000:  # the rules make new ones at each call
                self._by_identity.clear()
            spec = self._lottery(self._unmerged(adopted(outcomes)))
            self._by_identity[id(outcomes)] = outcomes, spec
            return spec
        if isinstance(outcomes, Mapping):
            offer = (*outcomes, *outcomes.values())
            quick = [x.as_integer_ratio() if type(x) is Fraction else x for x in offer]  # to hash
            key: Hashable = ("chances", *quick, types_in(offer))
        else:
            outcomes = listed(outcomes, "roll", "outcomes", "roll(die(6))")
            key = ("outcomes", outcomes, types_in(outcomes))
        try:
            return self._specs[key]
        except (KeyError, TypeError):
            pass
        made = Distribution(outcomes) if isinstance(outcomes, Mapping) else equally(outcomes)
        if type(outcomes) is tuple:
            check_outcomes(outcomes)
        spec = self._specs[key] = self._lottery(self._unmerged(made))
        return spec

    def _unmerged(self, distribution: Distribution) -> Distribution:
        """Refuse one that has lost `True` or 1, for rules that could tell which."""
        if self.tells_types and (pair := distribution._merged_pair):
            raise RulesError(
                f"{show(pair[0])} and {show(pair[1])} are equal, so they would count as one, "
                "though the rules can tell them apart.",
                "Write both alike, or give each a name of its own.",
            )
        return distribution

    def _lottery(self, distribution: Distribution) -> NodeSpec:
        chances = distribution._chances()
        spec = self.intern(CHANCE, tuple(chances), tuple(chances.values()))
        spec.unordered |= distribution._pool is not None
        return spec

    def choose(self, options: Any, by: object) -> NodeSpec:
        """Return the spec of a choice."""
        kind = type(options)
        if kind is range and isinstance(by, str | int):
            spec = self._specs.get((by, options))
            if spec is None:
                spec = self._specs[by, options] = self.choose(_listed_options(options), by)
            return spec
        is_short_list = (kind is list or kind is tuple) and 0 < len(options) <= MAX_OUTCOMES
        moves = tuple(options) if is_short_list else _listed_options(options)
        key = ("choose", by, moves, types_in(moves))
        try:
            return self._specs[key]
        except (KeyError, TypeError):
            distinct = tuple(map(read_outcome, moves))
            if len({*distinct}) < len(moves) or may_hold_floats(distinct):  # some may be one move
                distinct = tuple(self._unmerged(equally(moves)))
            spec = self._specs[key] = self.intern(
                CHOICE, distinct, owner=read_aim(by, self.players)
            )
            return spec


def interners_by_endless(
    exact: bool, players: int | None = None, tells_types: bool = False
) -> Callable[[Any], SpecInterner]:
    """Return what gives one model its one interner for each worth of endless play."""
    interners = cache(partial(SpecInterner, exact, tells_types=tells_types))
    return interners if players is None else lambda worth: interners(read_payoffs(worth, players))


def _listed_options(options: Any) -> tuple[Any, ...]:
    return listed(options, "choose", "options", "choose(['roll', 'hold'])")


def coin(p: object) -> Distribution:
    """Return the distribution of `True` with probability `p`, else `False`."""
    heads = read_weight(p)
    if (heads - 1).is_positive if isinstance(heads, sympy.Expr) else heads > 1:
        raise RulesError(f"{show(heads)} cannot be a probability.", "It must be from 0 to 1.")
    return Distribution._of([(True, heads), (False, 1 - heads)])


def equally(outcomes: tuple[Any, ...]) -> Distribution:
    """Return the distribution of equally likely outcomes; repeats add up."""
    keys = [*map(read_outcome, outcomes)]
    made = Distribution._of([(key, 1) for key in keys], len(keys))
    made._check_merged(keys)
    return made


def listed(items: Any, caller: str, noun: str, example: str) -> tuple[Any, ...]:
    """Return outcomes or options in an order that is the same in every run."""
    if type(items) is not list and type(items) is not tuple:
        if hasattr(items, "rvs"):
            raise RulesError(
                f"{caller} cannot list the {noun} of a scipy distribution.",
                "Use binomial(n, p), or list a finite range of it yourself: "
                "weighted({k: Fraction(d.pmf(k)) for k in range(10)}).",
            )
        if hasattr(items, "_chance"):
            raise RulesError(f"{caller} got a @chance function.", "Call it, to give its outcomes.")
        if not isinstance(items, Iterable):
            raise RulesError(
                f"{caller} takes a list of {noun}, not {show(items)}.", f"Write {example}."
            )
        if isinstance(items, str):
            check_text(items, caller)
        elif isinstance(items, set | frozenset):
            items = sorted_set(items, by_type=caller == "choose")
        elif isinstance(items, range):
            items = items[: MAX_OUTCOMES + 1]
        elif not isinstance(items, Sized):
            items = list(islice(items, MAX_OUTCOMES + 1))
    if len(items) > MAX_OUTCOMES:
        raise too_many(f"{caller} got more than {MAX_OUTCOMES:,} {noun}.")
    if len(items) == 0:
        raise RulesError(
            f"{caller} got no {noun}.", "Test for that case first, and return its value."
        )
    return tuple(items)


def too_many(problem: str) -> TooLargeError:
    """Return the error for a roll that is too wide."""
    return TooLargeError(
        problem,
        "Roll fewer at a time: keep only what matters with map, as in dice(2).map(sum), "
        "and carry it on to a second @game function.",
    )


def sorted_set(items: Iterable[Any], by_type: bool = True) -> list[Any]:
    """Return a set's items ascending, or failing that by the name of their type and by `repr`."""
    try:
        ordered = sorted(items)
        if all(a < b for a, b in pairwise(ordered)):  # sets of sets sort without being ordered
            return ordered
    except (TypeError, SymgameError):
        pass
    return sorted(items, key=lambda x: (type(x).__name__, _steady_repr(x)) if by_type else repr(x))


def _steady_repr(item: Any) -> str:
    """A frozenset prints its text in another order in each run, unless `show` prints it."""
    return show(item, MAX_OUTCOMES) if "frozenset(" in (text := repr(item)) else text
