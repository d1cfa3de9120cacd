"""Results kept on disk between processes. A file holds a digest, and then the content."""

from __future__ import annotations

import hashlib
from pathlib import Path

from symgame.values.files import replacing

_DIGEST_SIZE = hashlib.sha256().digest_size


def tag(key: bytes) -> str:
    """Return a part of a file's name that tells keys apart."""
    return hashlib.sha256(key).hexdigest()[:16]


def recall(path: Path, key: bytes) -> bytes | None:
    """Return what was kept, or `None` if it is missing, damaged or made for another key."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    digest, content = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
    return content if digest == hashlib.sha256(key + content).digest() else None


def keep(path: Path, key: bytes, content: bytes) -> bool:
    """Keep some content, and tell whether the folder allowed it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(hashlib.sha256(key + content).digest() + content)
    except OSError:
        return False
    return True
