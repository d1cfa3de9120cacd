"""`simulate`, and the sample that it returns."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from statistics import NormalDist
from typing import Any

import sympy

from symgame.analysis.joint import Totals
from symgame.analysis.randomness import read_rng
from symgame.analysis.simulator import Simulator
from symgame.distributions.distribution import Distribution
from symgame.distributions.gaps import Gap
from symgame.distributions.outcomes import in_order
from symgame.errors import SymbolicError, SymgameError, TooLargeError
from symgame.exploring.evidence import Conditioned, may_assume
from symgame.exploring.explorer import explore_sparse
from symgame.models.any_game import model_of
from symgame.models.model import Game
from symgame.models.played import Played, no_strategy, on_trial
from symgame.models.secrets.histories import Histories
from symgame.models.secrets.views import Views
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import as_number, is_symbolic, read_number, show
from symgame.rules.strategies import Strategy
from symgame.runtime.options import Options
from symgame.runtime.tracebacks import short_traceback

_CONDITIONED = 10_000  # nodes of a game with `assume` that is conditioned before it is played


@short_traceback
def simulate(
    game: Game,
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
    count, limit = read_whole(plays, "plays", 1), read_whole(max_steps, "max_steps", 0)
    given = no_strategy if strategy is None else strategy
    rules, draw = model_of(game, exact=False), read_rng(rng)
    run = partial(_sample, draw, count, limit, may_assume(game), progress)
    if (sample := on_trial(Played.of(rules, given, opponent), run)) is None:
        sample = on_trial(Played.of(Histories(Views(rules, Options())), given, opponent), run)
    assert sample is not None  # histories have no secrets
    return sample


def _sample(
    draw: Callable[[], float], count: int, limit: int, may_fail: bool, progress: bool, model: Played
) -> Sample | None:
    """Return the plays of a model, unless it is abandoned."""
    whole = None
    if may_fail:
        with suppress(TooLargeError):  # then plays in which an `assume` fails are thrown away
            whole = explore_sparse(model, Options(_CONDITIONED, progress))
    if model.is_abandoned:
        return None
    if whole is not None:
        given_all = Conditioned(model, lambda _: whole)
        return Sample(Simulator(given_all, draw, limit).play(count, progress), count, limit)
    totals = (simulator := Simulator(model, draw, limit)).play(count, progress)
    if model.is_abandoned:
        return None
    if None in totals and (may_fail or simulator.has_rejected):
        raise SymgameError(
            f"A play passed max_steps={limit}, and an assume might still have failed in it.",
            "Raise max_steps, or simulate with_horizon(game, steps).",
        )
    return Sample(totals, count, limit)


def _by_player(totals: Counter[Any]) -> list[Counter[Any]]:
    """Return how often each player had each total, if the totals are tuples."""
    players = max((len(total) for total in totals if type(total) is tuple), default=0)
    counts = [Counter[Any]() for _ in range(players)]
    for player, own in enumerate(counts):
        for total, count in totals.items():
            own[total and total[player]] += count
    return counts


class Sample(Totals):
    """The frequencies of the payoffs in some plays, with the uncertainty of their mean.

    With `players=`, the payoffs are tuples, and so are the mean, its error and its interval's ends.
    """

    def __init__(self, totals: Counter[Any], plays: int, max_steps: int) -> None:
        self._samples = [Sample(own, plays, max_steps) for own in _by_player(totals)]
        cut = totals.pop(None, 0)
        why = f"{cut:,} of the {plays:,} plays passed max_steps={max_steps}"
        advice = "Raise max_steps, or give such play a payoff with with_horizon."
        gaps = [Gap(as_number(sympy.Rational(cut, plays)), why, advice, ends=False)] if cut else []
        self._fill([(x, totals[x]) for x in in_order(totals)], plays)
        self._gaps, self._plays = tuple(gaps), plays

    def _each(self) -> Sequence[Distribution]:
        return self._samples

    @property
    def standard_error(self) -> Any:
        """The estimated standard deviation of the sample's mean."""
        if self._samples:
            return tuple(own.standard_error for own in self._samples)
        if is_symbolic(self.variance) and self.variance.free_symbols:
            raise SymbolicError("A standard error needs payoffs that are numbers.")
        return math.sqrt(self.variance / (self._plays - 1)) if self._plays > 1 else math.inf

    def interval(self, confidence: Any = 0.95) -> tuple[Any, ...]:
        """Return a confidence interval for the true mean, by the normal approximation.

        If all plays paid the same, they do not show how far off it may be: it has no ends.
        """
        if self._samples:
            return tuple(zip(*(own.interval(confidence) for own in self._samples), strict=True))
        level = read_number(confidence, "A confidence")
        if is_symbolic(level) or not 0 < level < 1:
            raise SymgameError(
                f"A confidence lies strictly between 0 and 1, not at {show(confidence)}.",
                "Write 95% as 0.95.",
            )
        reach = NormalDist().inv_cdf(float(1 + level) / 2) * self.standard_error
        mean = float(self.mean)
        reach = reach or math.inf
        return (mean, mean) if math.isinf(mean) else (mean - reach, mean + reach)
