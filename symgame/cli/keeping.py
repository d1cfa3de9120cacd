"""Seeing to it that a long run is not lost to a bad path or a full disk."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from symgame import FormatError, Solution, save
from symgame.methods.table.answers import TableAnswers
from symgame.runtime import memory

_LEAST = 1_000_000  # bytes below which a disk counts as full
_ON_DISK, _IN_MEMORY = 24, 60  # bytes that a position takes in a table, and at least while solved


def check_destination(options: argparse.Namespace) -> None:
    """Refuse a bad place to save before the work is done, not after."""
    path = Path(options.save).expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise FormatError(
            f"Nothing can be saved as {options.save!r}.", "Name a file in a folder that exists."
        )
    sources = (options.game.strip(), options.game.strip().rpartition(":")[0])
    if path.exists() and any(path.resolve() == Path(x).expanduser().resolve() for x in sources):
        raise FormatError(f"Saving as {options.save} would overwrite the game itself.")
    _check_room(path, options.max_states if not options.exact else 0)


def _check_room(path: Path, positions: int | None) -> None:
    """Refuse a place that cannot be written; warn if it may not hold so many positions."""
    try:
        with suppress(FileNotFoundError):
            path.stat()  # refuses a name that is too long
        if path.exists() and not path.is_file():
            return  # a device or a pipe
        folder = path.resolve().parent
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(4096))
            file.flush()
            os.fsync(file.fileno())
        free = shutil.disk_usage(folder).free
    except OSError as error:
        raise FormatError(
            f"Nothing can be saved as {str(path)!r}: {error.strerror}.", "Name another file."
        ) from None
    room = f"The disk of {str(path)!r} has {free / 1e6:,.1f} MB free"
    if free < _LEAST:
        raise FormatError(f"{room}.", "Make room, or save on another disk.")
    most = min(memory.available() // _IN_MEMORY, sys.maxsize if positions is None else positions)
    if free < _ON_DISK * most:
        print(f"{room}, enough for about {free // _ON_DISK:,} positions.", file=sys.stderr)


def save_insistently(solution: Solution, name: str, table: bool) -> None:
    """Save a solution. If a large one cannot be written there, put it somewhere else and say so."""
    try:
        save(solution, name, table=table)
    except OSError as error:
        if isinstance(solution._answers, TableAnswers) and solution._answers.is_plain:
            with suppress(OSError):
                spare = Path(tempfile.mkdtemp(prefix="symgame-"), "table.symgame")
                save(solution, spare, table=True)
                error.add_note(f"The solution has been saved as a table in {spare} instead.")
        raise
