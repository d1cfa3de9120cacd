"""The distribution of the number of steps of a large game, by transient analysis in floats.

mass after an edge = mass before it @ transition matrix
"""

from __future__ import annotations

import numpy as np

from symgame.analysis.chain import PlayedChain
from symgame.analysis.spreading import ABOVE, Finals, FinalTotal

_DEEPEST = 1_000  # rolls and choices in one call; only a hand-built graph can have more


def step_chances(chain: PlayedChain, most: int) -> Finals | None:
    """Return the chances of 0, 1, ... `most` steps and of more, in play that surely ends.

    `None` means that a call goes round in circles.
    """
    from scipy.sparse import csr_matrix

    size = len(chain)
    widths = np.array([len(out) for out in chain.edges], np.int64)
    chances = np.fromiter((edge[0] for out in chain.edges for edge in out), float)
    targets = np.fromiter((edge[2] for out in chain.edges for edge in out), np.int64)
    sources = np.repeat(np.arange(size, dtype=np.int64), widths)
    stepping = np.array(chain.begins, bool) & (widths > 0)
    within = np.flatnonzero(~stepping & (widths > 0))
    steps, ends = np.flatnonzero(stepping), np.flatnonzero(widths == 0)
    matrix = csr_matrix((chances, (targets, sources)), (size, size))
    begin, go_on = matrix[:, steps], matrix[:, within]
    mass = np.zeros(size)
    mass[0] = 1
    finals: Finals = {}
    for count in range(most + 1):
        for _ in range(_DEEPEST):
            if not (moving := mass[within]).any():
                break
            mass[within] = 0
            mass += go_on @ moving
        else:
            return None
        finals[FinalTotal("ends", count)] = float(mass[ends].sum())
        if not (going := mass[steps]).any():
            break
        mass = begin @ going
    finals[ABOVE] = float(going.sum())
    return {final: chance for final, chance in finals.items() if chance}
