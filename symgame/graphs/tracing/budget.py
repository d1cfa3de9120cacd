"""Noticing that tracing does not pay. All costs are in edges of replay, so no clock is read."""

from __future__ import annotations

from symgame.graphs.tracing.standins import Untraceable

_MOST_SAVED = 400_000
_BATCH, _PASS, _RUN, _BRANCH, _NODE = 50, 12, 10, 0.1, 0.03
# An edge's first path serves few positions now, but likely many later. So it counts as cheap,
# unless the game has hardly any positions, or pins keep splitting them.
_HOPEFUL_RUN, _HOPEFUL_PINS, _HOPEFUL_POSITIONS = 0.7, 256, 5


class Budget:
    """What tracing has saved so far, less what it has cost."""

    def __init__(self, advance: int, positions: int) -> None:
        """`advance` is what tracing may lose, and `positions` is how many replay has found."""
        self._advance = advance
        self._balance: float = advance
        self._invested = 0.0
        self._hope = _HOPEFUL_PINS if positions >= _HOPEFUL_POSITIONS else 0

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

    def pay_for_run(self, is_first: bool, is_general: bool, questions: int) -> None:
        """Count a traced run, perhaps its edge's first; a general one leaves some integer free."""
        cost = _HOPEFUL_RUN if is_first and is_general and self._hope > 0 else _RUN + questions
        self._invested += cost * is_general
        self._pay(cost)

    def pay_for_guess(self, nodes: int) -> None:
        """Count a look for a pattern, and the work on some nodes that may be in vain."""
        self._pay(2 * _BATCH + _NODE * nodes)

    def pay_for_forgetting(self, nodes: int) -> None:
        """Count numbering all nodes anew."""
        self._pay(_NODE * nodes)

    def note_pin(self) -> None:
        """Count one more value that a pin has taken."""
        self._hope -= 1

    @property
    def deserves_more(self) -> bool:
        """Whether the advance has run out, but mostly on paths that may serve many positions."""
        return self._balance < 0 and 2 * self._invested > self._advance

    def _pay(self, cost: float) -> None:
        self._balance -= cost
        if self._balance < 0:
            raise Untraceable("replay is faster")
