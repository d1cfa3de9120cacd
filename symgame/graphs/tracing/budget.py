"""Noticing that tracing does not pay. All costs are in edges of replay, so no clock is read."""

from __future__ import annotations

from symgame.graphs.tracing.standins import Untraceable

_ADVANCE = 3_000
_MOST_SAVED = 400_000
_BATCH, _PASS, _BRANCH, _RUN = 50, 12, 0.1, 10
# The first paths under a pin are used by few positions now, but likely by many later.
_HOPEFUL_RUN, _HOPEFUL_PINS = 1.4, 256


class Budget:
    """What tracing has saved so far, less what it has cost."""

    def __init__(self) -> None:
        self._balance: float = _ADVANCE
        self._pins = 0

    def earn(self, edges: int) -> None:
        """Count a batch of edges that replay is spared."""
        self._balance = min(self._balance + edges, _MOST_SAVED)
        self._pay(_BATCH)

    def pay_for_pass(self) -> None:
        """Count one move of a batch down the tree."""
        self._pay(_PASS)

    def pay_for_branches(self, count: int) -> None:
        """Count look-ups of pinned values."""
        self._pay(_PASS + _BRANCH * count)

    def pay_for_run(self, is_general: bool, questions: int) -> None:
        """Count a traced run; a general one is an edge's first, and leaves some integer free."""
        hopeful = is_general and self._pins < _HOPEFUL_PINS
        self._pay(_HOPEFUL_RUN if hopeful else _RUN + questions)

    def note_pin(self) -> None:
        """Count one more value that a pin has taken."""
        self._pins += 1

    def _pay(self, cost: float) -> None:
        self._balance -= cost
        if self._balance < 0:
            raise Untraceable("replay is faster")
