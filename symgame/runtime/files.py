"""Writing a file so that it is whole or not there at all."""

from __future__ import annotations

import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only once it is complete.

    An existing file keeps its mode, and its owner and group where that is allowed. A symbolic
    link stays, and its target is replaced. A device or a pipe is written to as it is.
    """
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old and not stat.S_ISREG(old.st_mode):
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    partial = target.with_name(f".symgame-{uuid.uuid4().hex}.partial")
    # Nobody else may open the new content of a private file before it has that file's mode.
    mode = 0o600 if old else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if old:
            _copy_permissions(old, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
    with suppress(OSError):  # some file systems have no modes
        path.chmod(stat.S_IMODE(old.st_mode))
