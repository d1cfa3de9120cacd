"""The options that exploring, solving and analysing one game share."""

from __future__ import annotations

from dataclasses import dataclass

from symgame.numbers.counts import read_whole
from symgame.runtime.progress import Progress

EDGES_PER_STATE = 50
MAX_STATES = 2_000_000
UNLIMITED = 2**31 - 2**20  # nodes and positions have 32-bit numbers


def read_limit(max_states: object) -> int:
    """Return `max_states` as a count. With `None`, only memory sets a limit."""
    return UNLIMITED if max_states is None else read_whole(max_states, "max_states", 1)


@dataclass(frozen=True)
class Options:
    """An explored game carries these, so that whatever reads the game finds them there.

    >>> Options.read("1000", False)
    Options(max_states=1000, progress=False)
    """

    max_states: int = MAX_STATES
    progress: bool = True

    @classmethod
    def read(cls, max_states: object, progress: bool = True) -> Options:
        """Return the options that a user's arguments give."""
        return cls(read_limit(max_states), progress)

    def for_listing(self) -> Options:
        """Return the options for a graph that is made unasked, which may not fill the memory."""
        return Options(progress=self.progress) if self.max_states == UNLIMITED else self

    def for_reading(self) -> Options:
        """Return the options for reading a table, whose limit has counted only positions."""
        return Options(max(MAX_STATES, self.for_listing().max_states), self.progress)

    def bar(
        self,
        task: str,
        total: int | None = None,
        unit: str = "nodes",
        *,
        in_fractions: bool = False,
    ) -> Progress:
        """Return a progress bar, which stays hidden unless `progress` is set.

        `in_fractions` tells that exact arithmetic takes the time, and that floats would not.
        """
        task = "exact arithmetic (exact=False is faster)" if in_fractions else task
        return Progress(task, total, unit, self.progress)
