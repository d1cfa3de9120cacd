"""The best player's scores: the chance of each anchor and score, carried forward turn by turn."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from symgame import TooLargeError
from symgame.runtime.progress import Progress
from symgame.yahtzee.anchors import Anchors

# Two stages are held at once, at 8 bytes a score.
_MOST_IN_A_STAGE = 200_000_000


def final_chances(
    anchors: Anchors, values: np.ndarray, progress: bool
) -> dict[str, dict[int, float]]:
    """Return the chances of the final "score", of the "bonus" and of each open box's points."""
    from symgame.yahtzee import cores, float_kernels

    least, most, _ = anchors.spans
    widths = most - least + 1
    cells = np.empty((anchors.size, 2), dtype=np.int64)
    for stage in anchors.stages:
        cells[stage, 1] = np.cumsum(widths[stage], dtype=np.int64)
    cells[:, 0] = cells[:, 1] - widths
    if cells.max() > _MOST_IN_A_STAGE:
        raise TooLargeError(
            f"One turn has {cells.max():,} pairs of a card and a score;"
            f" the limit is {_MOST_IN_A_STAGE:,}.",
            "Start from a card with fewer open boxes, or lower the bonuses.",
        )
    now = np.ones(1)
    flow = np.zeros((len(anchors.uppers), len(anchors.entries)))
    with Progress("playing every game", anchors.size, "anchors", progress) as bar:
        for left in range(anchors.turns, 0, -1):
            then = np.zeros(cells[anchors.stages[left - 1][-1], 1])
            arrays = anchors.graph, values, least, cells, now, then, flow
            # Many anchors add to the same one, so they take turns.
            cores.run(
                float_kernels.spread_scores, anchors.groups(left), *arrays, bar=bar, alone=True
            )
            now = then

    chances: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for anchor in anchors.stages[0]:
        lowest = anchors.card.score + int(least[anchor])
        for score, chance in enumerate(now[slice(*cells[anchor])].tolist(), start=lowest):
            chances["score"][score] += chance
    for number, entry in enumerate(anchors.entries):
        chances[entry.box][entry.points] += float(flow[:, number].sum())
    chances["bonus"] = _bonus(anchors, flow)
    return chances


def _bonus(anchors: Anchors, flow: np.ndarray) -> dict[int, float]:
    """Return the chances of the bonus from those of the entries that settle it."""
    in_play = np.array([half.need > 0 for half in anchors.uppers], bool)
    if not in_play[-1]:
        return {0: 1.0}
    settles = in_play[:, None] & ~in_play[anchors.graph.next_upper]
    pays = anchors.graph.gain > [entry.points + entry.extra for entry in anchors.entries]
    return {
        0: float(flow[settles & ~pays].sum()),
        anchors.rules.bonus: float(flow[settles & pays].sum()),
    }
