"""Tables kept on disk: a digest, and then the floats."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from symgame.values.files import replacing
from symgame.yahtzee.rules import Rules

# Raise this whenever the numbering of anchors or the meaning of a rule changes.
FORMAT = 1

_FLOAT = np.dtype("<f8")
_DIGEST_SIZE = hashlib.sha256().digest_size


def _digest(rules: Rules, content: bytes = b"") -> bytes:
    return hashlib.sha256(f"{FORMAT} {rules!r}".encode() + content).digest()


def path(rules: Rules) -> Path:
    """Return the file for some rules, in $SYMGAME_CACHE or else the user's cache folder."""
    folder = os.environ.get("SYMGAME_CACHE") or user_cache_path("symgame", appauthor=False)
    return Path(os.path.expanduser(folder), f"yahtzee-{_digest(rules).hex()[:16]}.table")


def read(rules: Rules) -> np.ndarray | None:
    """Return the kept values, or `None` if they are missing, damaged or made for something else."""
    try:
        stored = path(rules).read_bytes()
    except OSError:
        return None
    digest, content = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
    return np.frombuffer(content, _FLOAT) if digest == _digest(rules, content) else None


def write(rules: Rules, values: np.ndarray) -> None:
    """Keep the values if the folder allows it; if not, they will be computed again."""
    content, target = values.astype(_FLOAT).tobytes(), path(rules)
    with suppress(OSError):
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as file:
            file.write(_digest(rules, content) + content)
