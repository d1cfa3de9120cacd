"""A progress bar for long work: in a terminal or a notebook, never in a pipe."""

from __future__ import annotations

import sys
import time
from typing import Any, Self

_PATIENCE = 1.0  # seconds of work before a bar appears


class Progress:
    """A tqdm bar that costs nothing until the work proves long.

    >>> with Progress("adding", total=3, unit="numbers") as bar:
    ...     bar.advance(3)
    """

    def __init__(
        self, task: str, total: int | None = None, unit: str = "nodes", wanted: bool = True
    ) -> None:
        self._options = {"desc": task, "total": total, "unit": f" {unit}"}
        self._watched = wanted and _someone_watches()
        self._due = time.monotonic() + _PATIENCE
        self._done = 0
        self._bar: Any = None

    def advance(self, count: int = 1) -> None:
        """Count some more work as done."""
        self._done += count
        if self._bar is not None:
            self._bar.update(count)
        elif self._watched and time.monotonic() >= self._due:
            self.show()

    def show(self) -> None:
        """Appear without waiting, as before one long step."""
        if self._watched and self._bar is None:
            from tqdm import tqdm

            options: dict[str, Any] = self._options
            if _in_notebook():
                options |= {"file": _NotebookLine(), "position": 0}
            self._bar = tqdm(initial=self._done, unit_scale=True, leave=False, **options)

    def note(self, text: str) -> None:
        """Show some text after the counts."""
        if self._bar is not None:
            self._bar.set_postfix_str(text, refresh=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


class _NotebookLine:
    """A stream shown as one updated output, since Jupyter tints stderr even when it is blank."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import display

        self._output = display({"text/plain": ""}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        if text.strip("\r\n"):  # tqdm erases the bar with spaces
            self._output.update({"text/plain": text.strip()}, raw=True)


def _in_notebook() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel")


def _someone_watches() -> bool:
    return sys.stderr is not None and (_in_notebook() or sys.stderr.isatty())
