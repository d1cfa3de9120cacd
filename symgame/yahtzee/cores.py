"""Running a kernel on all the cores that the process may use."""

from __future__ import annotations

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import psutil

from symgame.native.jit import Pack, Runner
from symgame.native.machine_code import Kernel
from symgame.runtime.progress import Progress
from symgame.yahtzee.anchors import AnchorGraph
from symgame.yahtzee.float_kernels import new_scratch

# Short pieces keep the cores evenly busy, the bar moving and Ctrl-C prompt.
_GROUPS_IN_A_PIECE = 16


def _usable_cores() -> int:
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):  # macOS cannot tie a process to cores
        return len(process.cpu_affinity())
    return os.cpu_count() or 1


def run(
    kernel: Kernel,
    groups: np.ndarray,
    graph: AnchorGraph,
    *arguments: Any,
    bar: Progress,
    alone: bool = False,
    limbs: int = 0,
) -> None:
    """Call `kernel(piece, graph, scratch, *arguments)` for pieces of `groups`.

    `bar` counts the anchors done. `alone` runs one piece at a time, and `limbs` sizes the scratch
    space for exact integers.
    """
    runner, shared, local = Runner(), Pack.of(graph), threading.local()

    def solve(piece: np.ndarray) -> int:
        if not hasattr(local, "scratch"):
            local.scratch = Pack.of(new_scratch(graph.gain.shape[1], limbs))
        runner.run(kernel, piece, shared, local.scratch, *arguments)
        return int((piece[:, 2] - piece[:, 1]).sum())

    solve(groups[:0])  # compiles or loads the kernel once, where Ctrl-C can stop that
    pieces = np.split(groups, range(_GROUPS_IN_A_PIECE, len(groups), _GROUPS_IN_A_PIECE))
    pool = ThreadPoolExecutor(1 if alone else _usable_cores())
    try:
        for anchors in pool.map(solve, pieces):
            bar.advance(anchors)
    finally:
        pool.shutdown(cancel_futures=True)
