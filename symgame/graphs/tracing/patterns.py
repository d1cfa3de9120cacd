"""Guessing the next nodes of a narrow game, such as a chain or a walk, from the last ones.

A guess only makes batches large. The sweep keeps it just as far as the edges bear it out.
"""

from __future__ import annotations

import numpy as np

from symgame.graphs.tracing.standins import MAX_VALUE
from symgame.graphs.tracing.tree import Integers

MEMORY = 200  # how many nodes are worth looking back on


def go_on(sites: Integers, rows: Integers, size: int) -> tuple[Integers, Integers] | None:
    """Return `size` more sites and rows, if in each period the same nodes move by equal steps."""
    period = _period(sites, rows)
    if period is None:
        return None
    rounds, place = np.divmod(np.arange(size), period)
    place += len(sites) - period
    steps = rows.take(place, 0) - rows.take(place - period, 0)
    guess = rows.take(place, 0) + (rounds[:, None] + 1) * steps
    return (sites.take(place), guess) if np.abs(guess).max() < MAX_VALUE else None


def _period(sites: Integers, rows: Integers) -> int | None:
    size = len(sites) // 3
    for period in range(1, size + 1):
        last, once, twice = (
            slice(len(sites) - size - n, len(sites) - n) for n in (0, period, 2 * period)
        )
        if (
            (sites[last] == sites[once]).all()
            and (rows[last, 0] == rows[once, 0]).all()
            and (rows[last] + rows[twice] == 2 * rows[once]).all()
        ):
            return period
    return None
