"""Where compiled code may use a `set`: only where the order of its members cannot be seen.

Each test here is the `takes_sets` of some instructions, and gets their operands.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from typing import Any

from symgame.compiler.source import Unsupported

SEES_ORDER = "may depend on the order of a set"
# The methods of a set that give a set or a truth, and change nothing.
QUERIES = frozenset(
    """copy difference intersection isdisjoint issubset issuperset symmetric_difference
    union""".split()  # noqa: SIM905
)


def always(*_: Any) -> bool:
    """For an operation such as `len`, `in` or `|`."""
    return True


def into_set(changed: Any, *_: Any) -> bool:
    """For a change in place: `a |= b` keeps the order of `b` unless `a` is a set."""
    return type(changed) is set


def are_exact(numbers: Iterable[Any]) -> bool:
    """For `sum`, since floats round."""
    return all(type(x) in (int, bool, Fraction) for x in numbers)


def have_no_ties(keys: Iterable[Any], *_: Any) -> bool:
    """For `sorted`, `max` and `min`."""
    return all(a < b for a, b in pairwise(sorted(keys)))


def require_no_ties(keys: Iterable[Any]) -> None:
    """Refuse the keys by which a set's members are ranked, if its order would break a tie."""
    if not have_no_ties(keys):
        raise Unsupported(SEES_ORDER)
