"""Where steps begin. Time is counted in calls of the rules, and not in nodes."""

from __future__ import annotations

from symgame.algorithms.scc import components_of
from symgame.errors import RulesError
from symgame.exploring.sparse_game import SparseGame


def step_flags(game: SparseGame, task: str) -> list[bool]:
    """Tell for each node whether a step begins there.

    A hand-built graph can have a cycle with no step, on which time stands still: that is refused.
    """
    steps = [game.model.is_step(node, game.spec_of(i)) for i, node in enumerate(game.nodes)]
    first, target = game.indptr.tolist(), game.indices.tolist()
    within: list[list[int]] = [
        [] if step else target[first[i] : first[i + 1]] for i, step in enumerate(steps)
    ]
    for node, *others in components_of(within):
        if others or node in within[node]:
            error = RulesError(
                f"Play can circle through {game.describe(node)} without beginning a step, "
                f"and {task} counts steps.",
                "Leave `seen` empty at a node of that cycle.",
            )
            raise game.blame(error, node)
    return steps
