"""A progress bar for long work: in a terminal or a notebook, never in a pipe."""

from __future__ import annotations

import sys
import threading
from typing import Any

from tqdm import tqdm

_PATIENCE = 1.0  # seconds of work before a bar appears


class Progress(tqdm):  # type: ignore[type-arg]
    """A bar that stays hidden until the work proves long.

    >>> with Progress("adding", total=3, unit="numbers") as bar:
    ...     bar.advance(3)
    """

    # tqdm's own would start a thread, and fix the way in which the program starts processes.
    monitor_interval, _lock = 0, threading.RLock()

    def __init__(
        self, task: str, total: int | None = None, unit: str = "nodes", wanted: bool = True
    ) -> None:
        in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        super().__init__(
            desc=task,
            total=total,
            unit=f" {unit}",
            unit_scale=True,
            leave=False,
            miniters=1,
            delay=_PATIENCE,
            disable=None if wanted and sys.stderr is not None else True,
            file=_NotebookLine() if in_notebook else None,
            position=0,  # or a hidden outer bar would push this one down a line
        )

    def advance(self, count: int = 1) -> None:
        """Count some more work as done."""
        self.update(count)

    def show(self) -> None:
        """Appear without waiting, as before one long step."""
        self.delay = 0
        self.refresh()

    def note(self, text: str) -> None:
        """Show some text after the counts."""
        self.set_postfix_str(text, refresh=False)


class _NotebookLine:
    """A stream shown as one updated output, since Jupyter tints stderr even when it is blank."""

    encoding = "utf-8"
    _output: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        if text.strip("\r\n"):  # tqdm erases the bar with spaces
            self._output = self._output or display({"text/plain": ""}, raw=True, display_id=True)
            self._output.update({"text/plain": text.strip()}, raw=True)
