"""Unpacking gzip and xz files, which hold either text or, as Storm writes them, a tar archive."""

from __future__ import annotations

import io
import os
import tarfile
from typing import IO

from symgame.errors import FormatError, TooLargeError

# A small file can unpack to any size. It may grow 500 times, within these bounds in bytes.
MAX_RATIO, ALWAYS_ALLOWED, MAX_UNPACKED = 500, 2**24, 2**30

_DAMAGE = (OSError, EOFError, ValueError, MemoryError, tarfile.TarError)


def unpacked(file: io.BufferedReader) -> IO[bytes]:
    """Return what a compressed file holds, or the file itself if it is not compressed.

    The content decides, since stormpy writes plain text whatever the name ends in.
    """
    start = file.peek(6)
    if not start.startswith((b"\x1f\x8b", b"\xfd7zXZ\0")):
        return file
    stream, damage = _opened(file, is_gzip=start[0] == 0x1F)
    limit = min(max(MAX_RATIO * os.fstat(file.fileno()).st_size, ALWAYS_ALLOWED), MAX_UNPACKED)
    content = io.BytesIO()
    try:
        # The checksum comes last, so nothing is parsed until all of it is unpacked.
        with stream:
            while content.tell() <= limit and (block := stream.read(2**20)):
                content.write(block)
        is_whole = content.tell() <= limit
        content.seek(0)
        members = _members(content) if is_whole else []
    except (*_DAMAGE, damage) as error:
        raise FormatError(f"The archive is damaged: {error}.", "Copy or export it again.") from None
    if not is_whole:
        raise TooLargeError(
            f"The archive unpacks to more than {limit:,} bytes.",
            "If that is right, unpack it yourself and read the result.",
        )
    if len(members) != 1 or members[0] is None:
        raise FormatError(
            "The archive does not hold exactly one ordinary file.", "Unpack it, and name the model."
        )
    return members[0]


def _opened(file: IO[bytes], is_gzip: bool) -> tuple[io.BufferedIOBase, type[Exception]]:
    """Return the unpacking stream and its error. A Python may be built without either library."""
    try:
        if is_gzip:
            import gzip
            import zlib

            return gzip.GzipFile(fileobj=file), zlib.error
        import lzma

        return lzma.LZMAFile(file), lzma.LZMAError
    except ImportError:
        packer, library = ("gzip", "zlib") if is_gzip else ("xz", "lzma")
        raise FormatError(
            f"The file is packed with {packer}, and this Python was built without {library}.",
            "Unpack it yourself and read the result.",
        ) from None


def _members(content: io.BytesIO) -> list[IO[bytes] | None]:
    """Return a tar archive's files, with `None` for links and the like; or else the content."""
    if bytes(content.getbuffer()[257:263]) not in (b"ustar\0", b"ustar "):
        return [content]
    with tarfile.open(fileobj=content, mode="r:") as tar:
        # Listing the members has checked that the archive is long enough to hold them.
        members = [member for member in tar.getmembers() if not member.isdir()]
        return [tar.extractfile(x) if x.isreg() and not x.issparse() else None for x in members]
