"""The joint distribution of all the players' totals, in a game with `players=`.

The pairs of a node and of what has been collected on the way to it form a Markov chain. Its
expected visits to the ends are the chances of the totals.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import sympy

from symgame.analysis.chain import Chain, PolicyEdges, is_cycle
from symgame.analysis.flows import expected_visits
from symgame.distributions.distribution import Distribution
from symgame.distributions.outcomes import in_order
from symgame.distributions.tailed import Gap, Tailed
from symgame.errors import TooLargeError
from symgame.methods.result import Element, Result
from symgame.models.model import Seat, sign_of
from symgame.numbers.floats import comparable_with_floats
from symgame.numbers.reading import Number, as_number, is_symbolic
from symgame.rules.payoffs import split_factor
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import END

ONE_AT_A_TIME = "distribution(player=k) lists one player's totals, and takes limits. Or simulate."
_NEVER = "never"  # the key of all play that can no longer end


class Totals(Tailed):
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
    game, policy = result.game, PolicyEdges(result)
    numbers: dict[AffineMap, int] = {IDENTITY: 0}  # with the players numbered as at the start
    turns: dict[tuple[int, Seat], tuple[int, Seat]] = {}

    def seated(pair: tuple[int, Seat]) -> list[tuple[Element, int, Any]]:
        node, seat, edges = *pair, []
        for chance, affine, to in policy.edges(node):
            if (affine, seat) not in turns:
                reward, factor = game.affines[affine]
                number = numbers.setdefault((seat * reward, split_factor(factor)[0]), len(numbers))
                turns[affine, seat] = number, seat * sign_of(factor)
            number, after = turns[affine, seat]
            edges.append((chance, number, (to, after)))
        return edges

    chain = Chain((0, 1), seated)
    affines = list(numbers)
    ends = chain.reaching(i for i, (node, _) in enumerate(chain.nodes) if policy.kind[node] == END)
    _refuse_growth(chain, affines, ends)
    room = iter(range(game.options.max_states))

    def collecting(key: Any) -> list[tuple[Element, int, Any]]:
        if next(room, None) is None:
            raise TooLargeError(
                "The distribution needs more than max_states totals.", ONE_AT_A_TIME
            )
        edges = []
        for chance, affine, to in () if key == _NEVER else chain.edges[key[0]]:
            (_, total, stake), (reward, scale) = key, affines[affine]
            after = (to, total + stake * reward, stake * scale) if affine else (to, total, stake)
            edges.append((chance, 0, after if ends[to] else _NEVER))
        return edges

    totals = Chain((0, 0, 1) if ends[0] else _NEVER, collecting)
    visits = expected_visits(totals.edges, totals.components, {0: policy.one}, policy.one).visits
    masses: dict[Any, Element] = {}
    for key, edges, mass in zip(totals.nodes, totals.edges, visits, strict=True):
        if not edges:
            if key != _NEVER:
                node, seat = chain.nodes[key[0]]
                key = (key[1] + key[2] * (seat * game.spec_of(node).payoff)).map(tidy_total).amounts
            masses[key] = masses[key] + mass if key in masses else mass
    shown = {key: result.arithmetic.express(mass) for key, mass in masses.items()}
    chances = {key: x if isinstance(x, float) else as_number(x) for key, x in shown.items()}
    never = chances.pop(_NEVER, None)
    pairs = [(tuple(map(comparable_with_floats, key)), chances[key]) for key in in_order(chances)]
    if never is None:
        return Totals(pairs)
    gap = Gap(never, "some play never ends", "Cut the game off with with_horizon.", ends=False)
    return Totals(pairs, [gap])


def tidy_total(total: Number) -> Number:
    """Return a total in a form in which equal ones are the same key."""
    return as_number(sympy.expand(total) if is_symbolic(total) else total)


def _refuse_growth(chain: Chain, affines: list[AffineMap], ends: list[bool]) -> None:
    """Refuse a loop that discounts, or round which the rewards do not cancel."""
    for members in chain.components:
        if not ends[members[0]] or not is_cycle(chain.edges, members):
            continue
        inside, pending = set(members), members[:1]
        collected: dict[int, Number] = {members[0]: 0}
        for node in pending:  # which grows meanwhile
            for _, affine, to in chain.edges[node]:
                if to in inside:
                    reward, scale = affines[affine]
                    pending += [to] * (to not in collected)
                    total = collected[node] + reward
                    if scale != 1 or collected.setdefault(to, total) != total:
                        problem = "The list is infinite: a loop changes the totals."
                        raise TooLargeError(problem, ONE_AT_A_TIME)
