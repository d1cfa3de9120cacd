"""Running compiled code on all cores."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from symgame.values.progress import Progress

# Short pieces keep the cores evenly busy, the bar moving and Ctrl-C prompt.
_GROUPS_IN_A_PIECE = 16


def run(
    kernel: Callable[..., None],
    groups: np.ndarray,
    *arguments: Any,
    bar: Progress,
    alone: bool = False,
) -> None:
    """Call `kernel(piece, *arguments)` for pieces of `groups`, and count their anchors as done.

    Threads, unlike numba's own parallel loops, compile quickly and survive a fork.
    """

    def solve(piece: np.ndarray) -> int:
        kernel(piece, *arguments)
        return int((piece[:, 2] - piece[:, 1]).sum())

    pieces = np.split(groups, range(_GROUPS_IN_A_PIECE, len(groups), _GROUPS_IN_A_PIECE))
    pool = ThreadPoolExecutor(1 if alone else os.cpu_count())
    try:
        for anchors in pool.map(solve, pieces):
            bar.advance(anchors)
    finally:
        pool.shutdown(cancel_futures=True)
