"""Choosing a limit for totals that grow without end, so that next to nothing lies past it."""

from __future__ import annotations

from collections.abc import Callable

from symgame.analysis.spreading import ABOVE, BELOW, LIMITS, Finals, Limits, OpenEnd
from symgame.distributions.rerolling import NEGLIGIBLE
from symgame.errors import TooLargeError
from symgame.numbers.reading import is_infinite

_FIRST = 16  # strides to the first limit
_LONGEST, _LONGEST_IN_FLOATS = 5_000, 100_000  # totals in a list


def until_negligible(end: OpenEnd, within: Callable[[Limits], Finals]) -> tuple[Finals, Limits]:
    """Return the chances of final totals, and the nearest limit past which they are below 1e-15.

    `within` gives the chances for some limits. Those double, so the last costs as much as all.
    """
    beyond, reach = ABOVE if end.stride > 0 else BELOW, _FIRST * end.stride
    while (finals := within(end.limits(end.first + reach))).get(beyond, 0) >= NEGLIGIBLE:
        # Such a tail falls geometrically, so a fifth of the longest list shows where it would end.
        share = len(finals) / (_LONGEST_IN_FLOATS if type(finals[beyond]) is float else _LONGEST)
        if share > 0.2 and float(finals[beyond]) ** (1 / share) >= NEGLIGIBLE:
            raise TooLargeError(
                f"The list is infinite, and after {len(finals) - 1:,} totals the chance of the "
                f"rest is still {float(finals[beyond]):.2g}.",
                LIMITS,
            )
        reach *= 2
    listed = [x for x in finals if x.kind == "ends" and not is_infinite(x.total)]
    tail, last = finals.get(beyond, 0), end.first + reach
    for final in sorted(listed, key=lambda x: x.total, reverse=end.stride > 0):
        tail, last = tail + finals[final], final.total
        if tail >= NEGLIGIBLE:
            break
    return finals, end.limits(last)
