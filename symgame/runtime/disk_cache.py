"""Results cached on disk. A file holds the SHA-256 of its key and content, and then the content."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from symgame.runtime.files import replacing

_DIGEST_SIZE = hashlib.sha256().digest_size


def user_folder() -> Path:
    """Return symgame's part of the user's cache folder."""
    return user_cache_path("symgame", appauthor=False)


def tag(key: bytes) -> str:
    """Return a part of a file's name that tells keys apart."""
    return hashlib.sha256(key).hexdigest()[:16]


def read(path: Path, key: bytes) -> bytes | None:
    """Return the cached content, or `None` if it is missing, damaged or made for another key."""
    try:
        stored = path.read_bytes() if path.is_file() else b""  # reading a pipe would wait for ever
    except OSError:
        return None
    digest, content = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
    return content if digest == hashlib.sha256(key + content).digest() else None


def write(path: Path, key: bytes, content: bytes) -> bool:
    """Cache some content, and tell whether the folder allowed it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):
            path.rmdir()
        # What was there is damaged: do not inherit its mode, or write through it if it is a link.
        path.unlink(missing_ok=True)
        with replacing(path) as file:
            file.write(hashlib.sha256(key + content).digest() + content)
    except OSError:
        return False
    return True
