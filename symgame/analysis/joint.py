"""The joint distribution of all the players' totals, in a game with `players=`."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from symgame.analysis.chain import PlayedChain
from symgame.analysis.spreading import ENDLESS, UNKNOWN, ForwardPass, Tally
from symgame.distributions.distribution import Distribution
from symgame.distributions.gaps import Gap
from symgame.distributions.outcomes import in_order
from symgame.methods.result import Result
from symgame.numbers.floats import comparable_with_floats
from symgame.rules.payoffs import amounts_of


class Totals(Distribution):
    """A distribution of tuples of totals. Its mean, variance and `std` are tuples too."""

    def _each(self) -> Sequence[Distribution]:
        """Return each player's distribution; none, if the totals are plain numbers."""
        first = next(iter(self), None)
        return [self.map(itemgetter(k)) for k in range(len(first) if type(first) is tuple else 0)]

    @property
    def mean(self) -> Any:
        """The expected total."""
        return tuple(own.mean for own in self._each()) or super().mean

    @property
    def variance(self) -> Any:
        """The expected squared distance from the mean."""
        return tuple(own.variance for own in self._each()) or super().variance

    @property
    def std(self) -> Any:
        """The standard deviation."""
        return tuple(own.std for own in self._each()) or super().std


def joint_distribution(result: Result) -> Distribution:
    """Return the chance of each tuple of totals. Play that never ends is in the tail."""
    chain = PlayedChain(result)
    finals = ForwardPass(chain, Tally(chain.game.affines, chain.payoffs(), lambda _: None)).run()
    never = finals.pop(UNKNOWN, None)
    gaps = [] if never is None else [Gap(chain.chance(never), *ENDLESS, ends=False)]
    chances = {amounts_of(final.total): chain.chance(mass) for final, mass in finals.items()}
    pairs = [(tuple(map(comparable_with_floats, key)), chances[key]) for key in in_order(chances)]
    return Totals._of(pairs, 1, gaps)
