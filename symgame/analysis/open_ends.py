"""Choosing a limit for totals that grow without end, so that next to nothing lies past it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from symgame.analysis.spreading import ABOVE, BELOW, LIMITS, FinalTotal
from symgame.distributions.rerolling import NEGLIGIBLE
from symgame.errors import TooLargeError
from symgame.methods.result import Element
from symgame.numbers.reading import as_number, is_infinite

Limits: TypeAlias = tuple[Any, Any]  # `down_to` and `up_to`
Finals: TypeAlias = dict[FinalTotal, Element]

_FIRST = 16  # strides to the first limit
_LONGEST, _LONGEST_IN_FLOATS = 5_000, 100_000  # totals in a list


class OpenEnd(NamedTuple):
    """Totals run from `first` without end, upwards if `stride` is above 0 and else downwards."""

    first: Any
    stride: Any

    def limits(self, last: Any) -> Limits:
        """Return the limits that stop the list at some total."""
        return (None, as_number(last)) if self.stride > 0 else (as_number(last), None)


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
