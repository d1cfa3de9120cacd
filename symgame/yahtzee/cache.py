"""Tables kept on disk: a digest, and then the floats."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np

from symgame.runtime import disk_cache
from symgame.yahtzee.rules import Rules

# Raise this whenever the numbering of anchors or the meaning of a rule changes.
FORMAT = 1

_FLOAT = np.dtype("<f8")


def _key(rules: Rules) -> bytes:
    return f"{FORMAT} {rules!r}".encode()


def path(rules: Rules) -> Path:
    """Return the file for some rules, in $SYMGAME_CACHE or else the user's cache folder."""
    folder = os.environ.get("SYMGAME_CACHE") or disk_cache.user_folder()
    return Path(os.path.expanduser(folder), f"yahtzee-{disk_cache.tag(_key(rules))}.table")


def read(rules: Rules) -> np.ndarray | None:
    """Return the kept values, or `None` if they are missing, damaged or made for something else."""
    content = disk_cache.read(path(rules), _key(rules))
    return None if content is None else np.frombuffer(content, _FLOAT)


def write(rules: Rules, values: np.ndarray) -> None:
    """Keep the values if the folder allows it; if not, they will be computed again."""
    disk_cache.write(path(rules), _key(rules), values.astype(_FLOAT).tobytes())
