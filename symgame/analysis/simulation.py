"""Playing a game many times at random. Only what is played is explored, and only once."""

from __future__ import annotations

import math
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import Any

import sympy

from symgame.analysis.randomness import read_count, read_rng, thresholds
from symgame.errors import SymbolicError, SymgameError
from symgame.graphs.explorer import sparing_collector
from symgame.graphs.game_graph import model_of
from symgame.graphs.model import Model, Node, changes_seats, narrate
from symgame.graphs.played import NeedsSeats, Played, fickle, no_strategy
from symgame.graphs.purity import impure, random_state
from symgame.rules.menus import END, Menu
from symgame.rules.positions import PLAIN, Link
from symgame.rules.strategies import Strategy
from symgame.values.distribution import in_order
from symgame.values.numbers import Number, as_number, is_infinite, is_symbolic, read_number, show
from symgame.values.progress import Progress
from symgame.values.tailed import Gap, Tailed

_REMEMBERED = 1_000_000  # nodes; past that, a game too large to solve is explored afresh
_BATCH = 256  # plays between two rounds of checks
_FIRST_AUDITS = 24
_TOLD = 12


def simulate(
    game: Any,
    strategy: Strategy | None = None,
    opponent: Strategy | None = None,
    *,
    plays: int,
    rng: Any = None,
    max_steps: int = 100_000,
    progress: bool = True,
) -> Sample:
    """Return the payoffs of so many random plays, as a `Distribution` of their frequencies.

    `strategy` makes every choice, or only player 0's if there is an `opponent`. `rng` is a seed,
    a `random.Random` or a numpy `Generator`. A play that passes `max_steps` goes into `tail`.

    >>> from symgame import games
    >>> hold_at_20 = lambda decision: "hold" if decision.state.pot >= 20 else "roll"
    >>> sample = simulate(games.pig(), hold_at_20, plays=1000, rng=1)
    >>> low, high = sample.interval(0.99)
    >>> low < 0.5347 < high, round(sample.standard_error, 3)
    (True, 0.016)
    """
    count, limit = read_count(plays, "plays", 1), read_count(max_steps, "max_steps", 0)
    given = no_strategy if strategy is None else strategy
    model, draw = Played.of(model_of(game, exact=False), given, opponent), read_rng(rng)
    try:
        totals = _Walker(model, draw, limit).play(count, progress)
    except NeedsSeats:
        totals = _Walker(model.seated(), draw, limit).play(count, progress)
    return Sample(totals, count, limit)


class Sample(Tailed):
    """The frequencies of the payoffs in some plays, with the uncertainty of their mean."""

    def __init__(self, totals: Counter[Any], plays: int, max_steps: int) -> None:
        cut = totals.pop(None, 0)
        why = f"{cut:,} of the {plays:,} plays passed max_steps={max_steps}"
        advice = "Raise max_steps, or give such play a payoff with with_horizon."
        gaps = [Gap(as_number(sympy.Rational(cut, plays)), why, advice, ends=False)] if cut else []
        super().__init__([(x, totals[x]) for x in in_order(totals)], gaps, total=plays)
        self._plays = plays

    @property
    def standard_error(self) -> float:
        """The estimated standard deviation of the sample's mean."""
        if is_symbolic(self.variance) and self.variance.free_symbols:
            raise SymbolicError("A standard error needs payoffs that are numbers.")
        return math.sqrt(self.variance / (self._plays - 1)) if self._plays > 1 else math.inf

    def interval(self, confidence: Any = 0.95) -> tuple[float, float]:
        """Return a confidence interval for the true mean, by the normal approximation."""
        level = read_number(confidence, "A confidence")
        if is_symbolic(level) or not 0 < level < 1:
            raise SymgameError(
                f"A confidence lies strictly between 0 and 1, not at {show(confidence)}.",
                "Write 95% as 0.95.",
            )
        reach = NormalDist().inv_cdf(float(1 + level) / 2) * self.standard_error
        mean = float(self.mean)
        return (mean, mean) if math.isinf(mean) else (mean - reach, mean + reach)


class _Walker:
    """A node is remembered as a spot: `(thresholds, edges, steps, node, menu, arrival)`.

    An edge is `None` until it is first played, and then a spot and its link (`None` if plain).
    At an end, `thresholds` is `None`. `arrival` is the spot and the place that first led here.
    """

    def __init__(self, model: Model, draw: Callable[[], float], max_steps: int) -> None:
        self._model, self._draw, self._max_steps = model, draw, max_steps
        self._spots: dict[Node, Any] = {}
        self._thresholds: dict[Menu, list[float]] = {}
        self._fresh: list[Any] = []  # the spots made since the last checks
        self._audits = 0

    def play(self, plays: int, progress: bool) -> Counter[Any]:
        """Return how often each total came up; `None` stands for a play that was stopped."""
        totals: Counter[Any] = Counter()
        generators = random_state()
        with Progress("simulating", plays, "plays", progress) as bar, sparing_collector():
            try:
                for done in range(0, plays, _BATCH):
                    batch = min(_BATCH, plays - done)
                    totals.update(self._once() for _ in range(batch))
                    before, generators = generators, random_state()
                    self._audit(suspect=before != generators)
                    bar.advance(batch)
            finally:
                self._forget()
        return totals

    def _forget(self) -> None:
        for spot in self._spots.values():
            spot[1].clear()  # spots lead to each other, and the collector is off
        self._spots.clear()

    def _once(self) -> Number | None:
        if len(self._spots) > _REMEMBERED:
            self._audit(suspect=False)
            self._forget()
        spot = self._spots.get(self._model.start) or self._spot(self._model.start, None)
        draw, left = self._draw, self._max_steps
        links: list[Link] = []
        while (cuts := spot[0]) is not None:
            left -= spot[2]
            if left < 0:
                return None
            place = bisect(cuts, draw()) if cuts else 0
            spot, link = spot[1][place] or self._follow(spot, place)
            if link is not None:
                links.append(link)
        return _total(links, spot[4].payoff)

    def _follow(self, spot: Any, place: int) -> tuple[Any, Link | None]:
        try:
            (link,), (node,) = self._model.expand(spot[3], spot[4], (place,))
        except Exception as error:
            self._blame(error, spot[3], spot[5])
            raise
        target = self._spots.get(node) or self._spot(node, (spot, place))
        edge = spot[1][place] = target, None if link is PLAIN else link
        return edge

    def _spot(self, node: Node, arrival: Any) -> Any:
        model, cuts = self._model, None
        try:
            menu = model.menu(node)
            if menu.kind != END and (cuts := self._thresholds.get(menu)) is None:
                cuts = self._thresholds[menu] = thresholds(menu.chances)
        except Exception as error:
            self._blame(error, node, arrival)
            raise
        steps = menu.kind != END and model.is_position(node)
        spot = self._spots[node] = cuts, [None] * len(menu.labels), steps, node, menu, arrival
        self._fresh.append(spot)
        return spot

    def _audit(self, suspect: bool) -> None:
        """Each answer is remembered, so rules or a strategy that draw their own would bias all."""
        fresh, self._fresh = self._fresh, []
        if not fresh:
            return
        sample = fresh if suspect and self._audits < 3 else fresh[-1:]
        if not self._audits:
            choices = [spot for spot in fresh if spot[4].offered is not None] or fresh
            spread = [
                spots[i * len(spots) // _FIRST_AUDITS]
                for spots in (fresh, choices)
                for i in range(_FIRST_AUDITS)
            ]
            sample = [*sample, *spread]
        self._audits += suspect or not self._audits
        model = self._model
        for _, edges, _, node, menu, arrival in sample:
            try:
                model.audit(node, ())
                if model.menu(node) is not menu:
                    raise impure(model.describe(node)) if menu.offered is None else fickle()
                if played := [place for place, edge in enumerate(edges) if edge][:3]:
                    model.audit(node, played)
            except Exception as error:
                self._blame(error, node, arrival)
                raise

    def _blame(self, error: Exception, node: Node, arrival: Any) -> None:
        told: list[str] = []
        origin = node
        while arrival is not None and len(told) < _TOLD:
            (*_, origin, menu, arrival), place = arrival
            told += filter(None, [narrate(menu, menu.labels[place])])
        steps = ", ".join(reversed(told))
        route = f"Reached by: {steps}." if steps else "Reached at the start."
        if arrival is not None:
            route = f"Reached by: play up to {self._model.describe(origin)}; then {steps}."
        if not isinstance(error, SymgameError) or error.route:
            error.add_note(route)
            return
        error.route = route
        if not error.placed and not error.place:
            error.place = f"At {self._model.describe(node)}."


def _total(links: Sequence[Link], payoff: Number) -> Number:
    """Add up only once play has ended: a long discounted total is a huge fraction."""
    if is_infinite(payoff):
        return -payoff if sum(changes_seats(factor) for _, factor in links) % 2 else payoff
    total = payoff
    for reward, factor in reversed(links):
        total = reward + factor * total
    if type(total) is int:
        return total
    return as_number(sympy.expand(total) if isinstance(total, sympy.Expr) else total)
