"""The frame of a saved file: a header, the game, its checksum, any values, and an end.

Each line is one JSON value. After the header, it is a list that starts with its kind.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

from symgame.errors import FormatError, TooLargeError
from symgame.formats.lines import MAX_LINE, Lines, require_text
from symgame.formats.numerals import read_rational
from symgame.formats.saved.codec import from_json, to_json
from symgame.numbers.reading import show

T = TypeVar("T")

VERSION = 3

_DECIMAL = re.compile(r"(?<![0-9])[0-9]++\.[0-9]+")


def _meaning(line: str) -> bytes:
    """Return a line as the checksum sees it, so that spaces and `0.5` for `1/2` do not count."""
    line = line.replace(" ", "").replace("\t", "").replace('"', "")
    if "." in line:
        line = _DECIMAL.sub(lambda match: str(read_rational(match[0])), line)
    return f"{line}\n".encode()


def framed(
    header: dict[str, Any], game: Iterable[Any], values: Iterable[Any] = ()
) -> Iterator[str]:
    """Yield a file's lines: the header, the game, a checksum of those, the values and the end."""
    digest = hashlib.sha256()
    for line in map(_line, chain([{"format": "symgame", "version": VERSION, **header}], game)):
        digest.update(_meaning(line))
        yield line
    yield to_json(["checksum", digest.hexdigest()])
    yield from map(_line, values)
    yield to_json(["end"])


def _line(record: Any) -> str:
    line = to_json(record)
    if len(line) + 2 >= MAX_LINE:
        raise TooLargeError(f"One line of the file would have over {MAX_LINE:,} characters.")
    return line


class RecordReader:
    """Reads what `framed` wrote: `header`, then all of `game()`, then all of `values()`."""

    def __init__(self, lines: Lines, max_states: int) -> None:
        self.lines = lines
        self._texts = iter(lines)
        first = next(self._texts, "")
        require_text(first)
        header = from_json(first) if first.startswith("{") else None
        if not isinstance(header, dict) or header.get("format") != "symgame":
            raise FormatError(
                "This is not a file that symgame saved." if first else "The file is empty.",
                "formats.read_drn reads Storm's files." if first.startswith(("@", "//")) else "",
            )
        version, nodes = header.get("version"), header.get("nodes")
        if type(version) is not int or version < 1:
            raise FormatError("The header's version is not a whole number from 1 up.")
        if version > VERSION:
            raise FormatError(
                f"The file has format version {show(version, 60)}, "
                f"and this symgame reads up to version {VERSION}.",
                "Upgrade symgame to read it.",
            )
        if type(nodes) is not int or nodes < 1:
            raise FormatError("The header does not say how many nodes there are.")
        if nodes > max_states:
            raise TooLargeError(
                f"The file claims {nodes:,} nodes, and the limit is {max_states:,}.",
                "If that count is right, pass a larger max_states.",
            )
        self.header, self.nodes = header, nodes
        self._digest = hashlib.sha256(_meaning(first))
        self._bad_sum = 0

    def _next(self) -> tuple[str, list[Any]]:
        line = next(self._texts, None)
        if line is None:
            raise FormatError("The file stops here, before its end.", "It has been cut short.")
        require_text(line)
        record = from_json(line)
        if type(record) is not list or not record:
            raise misplaced(record)
        return line, record

    def game(self) -> Iterator[list[Any]]:
        """Yield the lines that describe the game."""
        while True:
            line, record = self._next()
            if record[0] == "checksum":
                break
            self._digest.update(_meaning(line))
            yield record
        if record[1:] not in ([None], [self._digest.hexdigest()]):
            self._bad_sum = self.lines.number

    def values(self) -> Iterator[list[Any]]:
        """Yield the remaining lines, which `verify()` vouches for."""
        if self._bad_sum:  # only now, since a fault in the game has a better place to name
            self.lines.number = self._bad_sum
            raise FormatError(
                "The game in the lines above does not match this checksum, so the file is corrupt.",
                "If you changed the game on purpose, write null for the checksum.",
            )
        while (record := self._next()[1]) != ["end"]:
            yield record
        for _ in self._texts:
            raise FormatError("The file goes on after its end.")

    def require_nodes(self, count: int) -> None:
        """Refuse a game with another number of nodes than the header gives."""
        if count != self.nodes:
            raise FormatError(f"The file has {count:,} nodes, but its header says {self.nodes:,}.")


def misplaced(record: object) -> FormatError:
    """Return the error for a line that has no meaning where it stands."""
    return FormatError(f"{show(record, 80)} is corrupt or out of place.")


def pick(items: Sequence[T], number: object, what: str) -> T:
    """Return the item that a line refers to by number."""
    if type(number) is not int or not 0 <= number < len(items):
        raise FormatError(f"There is no {what} number {show(number, 60)}.")
    return items[number]


def refuse_twins(thing: object) -> FormatError:
    """Return the error for two different things that would be equal once loaded."""
    return FormatError(
        f"Two different things in the game would both be saved as {show(thing)}.",
        "A file knows functions, records and enums by name, so give each a name of its own. "
        "Rules that test types must also keep to one of True and 1.",
    )
