"""Which cycles must go to the exact solver, however well floats converge on them.

Rules are refused if a factor above 1 lies on a cycle, or if endless play has no clear worth, even
where best play avoids it. Only the exact solver decides that, so floats leave such cycles alone.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from symgame.methods.total.bellman import BellmanOperator
from symgame.methods.total.kernels import SCREEN_ENDLESS, SCREEN_GROWTH, SCREEN_NONE
from symgame.rules.specs import END, HIGH, LOW


def screen_for(bellman: BellmanOperator) -> int:
    """Return what a game's numbers make it necessary to look for in each cycle."""
    specs = list(zip(bellman.game.specs, bellman.endless, strict=True))
    worths = {endless for spec, endless in specs if spec.kind != END}
    rewards = [reward for reward, _ in bellman.affines if reward]
    if {HIGH, LOW} <= {spec.owner for spec, _ in specs} or any(b < 0 for _, b in bellman.affines):
        may_be_unclear = bool(rewards) or any(worths)
    else:
        infinite = [worth for worth in worths if type(worth) is float]
        may_be_unclear = any(len(worths) > 1 or any(a * x < 0 for a in rewards) for x in infinite)
    if may_be_unclear:
        return SCREEN_ENDLESS
    return SCREEN_GROWTH if any(abs(b) > 1 for _, b in bellman.affines) else SCREEN_NONE


def is_clear(bellman: BellmanOperator, nodes: NDArray[Any]) -> bool:
    """Tell whether a component's own rewards, after the `endless` shift, have one sign."""
    game = bellman.game
    edges, sources = game.edges_of(nodes)
    targets = game.indices[edges]
    steps = np.stack([game.spec[nodes[sources]], game.affine[edges], game.spec[targets]], axis=1)
    signs, changes_seats = set(), False
    for here, affine, there in np.unique(steps[np.isin(targets, nodes)], axis=0):
        (reward, factor), endless = bellman.affines[affine], bellman.endless[here]
        if type(endless) is float:
            return False
        if abs(factor) == 1:
            changes_seats = changes_seats or factor < 0
            if shifted := reward + factor * bellman.endless[there] - endless:
                signs.add(shifted > 0)
    return len(signs) <= (0 if changes_seats else 1)
