"""Text files, line by line, with errors that name the file and the line."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO, TypeAlias

from symgame.errors import FormatError, SymgameError, TooLargeError
from symgame.formats.archives import unpacked
from symgame.numbers.reading import show
from symgame.runtime.files import replacing

FilePath: TypeAlias = str | os.PathLike[str]

MAX_LINE = 2**28


class FileTooLargeError(FormatError, TooLargeError):
    """A file passes a limit, or is corrupt and claims to."""


class Lines:
    """The lines that are not blank, stripped.

    `number` is the one that an error is blamed on, and `unstripped` the latest with its spaces.
    """

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._count = 0
        self.number = 1
        self.unstripped = ""

    def __iter__(self) -> Iterator[str]:
        while line := self._file.readline(MAX_LINE):
            self._count += 1
            if text := line.strip():
                self.number, self.unstripped = self._count, line
                if len(line) == MAX_LINE:
                    raise FileTooLargeError(f"The line has more than {MAX_LINE:,} characters.")
                yield text

    def whole(self, limit: int) -> str:
        """Return all the text, for a format that has no lines; the caller sets `number`."""
        if len(text := self._file.read(limit + 1)) > limit:
            raise FileTooLargeError(f"The file has more than {limit:,} characters.")
        return text


def require_text(line: str) -> None:
    """Refuse a line that held bytes which are not UTF-8."""
    if "\N{REPLACEMENT CHARACTER}" in line or "\0" in line:
        raise FormatError(
            "This is not UTF-8 text.", "Unpack the file if it is compressed, or save it as UTF-8."
        )


@contextmanager
def reading(path: FilePath, *, unpack: bool = False) -> Iterator[Lines]:
    """Open a file; whatever symgame then refuses becomes a `FormatError` about a line of it."""
    with open(file_name(path), "rb") as file:
        lines = None
        try:
            content = unpacked(file) if unpack else file
            with io.TextIOWrapper(content, encoding="utf-8-sig", errors="replace") as text:
                yield (lines := Lines(text))
        except SymgameError as error:
            kind = FileTooLargeError if isinstance(error, TooLargeError) else FormatError
            where = f"{file_name(path)}, line {lines.number}" if lines else file_name(path)
            raise kind(f"{where}: {error.problem}", error.advice) from None


def write_lines(path: FilePath, lines: Iterable[str]) -> None:
    """Do as `write_bytes` does, with lines of text."""
    write_bytes(path, (f"{line}\n".encode() for line in lines))


def write_bytes(path: FilePath, chunks: Iterable[bytes | memoryview]) -> None:
    """Write a file whole, or leave what was there."""
    name = file_name(path)
    try:
        with replacing(name) as file:
            for chunk in chunks:
                file.write(chunk)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, name) from None  # not the temporary name


def file_name(path: FilePath) -> str:
    """Return a path as `open` takes it."""
    if not isinstance(path, str | os.PathLike):
        raise FormatError(f"{show(path)} is not a file's name.", "Give text or a pathlib.Path.")
    return os.path.expanduser(path)
