"""A float solution as a table of positions: two lines of JSON, arrays, and a checksum.

The file holds no rules. docs/files.md describes it.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from symgame.checking.table import check_table, reached_positions, spot_check
from symgame.errors import FormatError, SymgameError, TooLargeError
from symgame.exploring.position_index import ArgumentValues, PositionIndex, word_of_each_digit
from symgame.exploring.sources import call_source
from symgame.formats.lines import FilePath, file_name, write_bytes
from symgame.formats.saved.codec import decode, encode, from_json, to_json
from symgame.formats.saved.envelope import refuse_twins
from symgame.formats.saved.matching import is_same_state
from symgame.methods.table.answers import TableAnswers
from symgame.methods.table.solver import DepthFirstSolver
from symgame.methods.table.table import PositionTable
from symgame.models.model import Model
from symgame.models.phases import Phase
from symgame.models.replay import RulesModel
from symgame.numbers.lookalikes import StoredDict, as_stored, typed
from symgame.numbers.reading import show
from symgame.runtime import memory
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import Options

_HEADER = {"format": "symgame", "version": 2, "holds": "table"}
_COUNTS = "positions", "nodes", "words", "integers", "stalling", "text"
_LONGEST_HEADER = 1_000
_CHUNK = 2**24  # bytes between two chances to show progress or to be interrupted
_SPOT_CHECK = 500, 30_000  # at most so many positions, and about so many edges
_INTEGER, _FLOAT = np.dtype("<i8"), np.dtype("<f8")


class _PhasesByName(dict[Any, int]):
    """Finds a phase by what a file says of it."""

    def get(self, phase: Any, default: Any = None) -> Any:
        found = self._stored.find(_described(phase))
        return default if found is None else found

    @cached_property
    def _stored(self) -> StoredDict:
        return StoredDict((as_stored(_described(phase)), digit) for phase, digit in self.items())


def _described(phase: Phase | tuple[Any, ...]) -> tuple[Any, ...]:
    if isinstance(phase, tuple):
        return (*phase,)
    return phase.rule.name, phase.rule.parameters, tuple(phase.rule.defaults), (*phase.values,)


def _encoded(things: list[Any]) -> list[Any]:
    """Return things as JSON data, from which each will be known again."""
    data = [encode(thing) for thing in things]
    read = {as_stored(decode(item)): rank for rank, item in enumerate(from_json(to_json(data)))}
    for rank, thing in enumerate(things):
        if as_stored(thing) not in read:
            raise FormatError(
                f"{show(thing)} would not be known again once it was saved.",
                "Make its class a frozen dataclass or an enum, with the usual equality.",
            )
        if read[as_stored(thing)] != rank:
            raise refuse_twins(thing)
    return data


def write_table(
    path: FilePath, start: Any, table: PositionTable, options: Options, rules: str | None = None
) -> None:
    """Write the table of the game that begins at `start`.

    `rules` is their fingerprint from when they were solved: a global may have changed since.
    """
    index, components, rows = table.in_order()
    about = {
        "start": encode(start),
        "phases": _encoded(list(map(_described, index.phases))),
        "columns": [[len(x.integers), _encoded(list(x.others))] for x in index.columns],
    } | ({"rules": rules} if rules else {})
    text = f"{to_json(about)}\n".encode()
    integers = np.concatenate([np.zeros(0, _INTEGER), *(x.integers for x in index.columns)])
    stalling = np.array(sorted(components.items()), _INTEGER)
    counts = len(table), table.nodes, len(index.keys), len(integers), len(stalling), len(text)
    header = f"{to_json(_HEADER | dict(zip(_COUNTS, counts, strict=True)))}\n".encode()
    arrays = [np.ascontiguousarray(x, _INTEGER) for x in (integers, index.keys, stalling)]
    size = sum(array.nbytes for array in (*arrays, table.rows))

    def chunks() -> Iterator[Any]:
        digest = hashlib.sha256(header + text)
        yield header + text
        with options.bar("saving", size, "bytes") as bar:
            parts = chain(arrays, (np.ascontiguousarray(part, _FLOAT) for part in rows))
            for chunk in chain.from_iterable(map(_chunks, parts)):
                digest.update(chunk)
                yield chunk
                bar.advance(len(chunk))
        yield digest.digest()

    write_bytes(path, chunks())


def _chunks(array: NDArray[Any]) -> Iterator[memoryview]:
    whole = array.reshape(-1).view(np.uint8).data
    return (whole[low : low + _CHUNK] for low in range(0, len(whole), _CHUNK))


def is_table(path: FilePath) -> bool:
    """Tell whether a file says that it is a table. A pipe, which can be read once, never does."""
    if not os.path.isfile(name := file_name(path)):
        return False
    with open(name, "rb") as file:
        start = file.read(_LONGEST_HEADER).replace(b"\0", b"").lstrip().partition(b"\n")[0]
    return b'"holds":"table"' in start.replace(b" ", b"")


def read_table(path: FilePath, model: RulesModel, options: Options) -> TableAnswers:
    """Return the solution that a table gives some rules, unless it is a table of others."""
    name = file_name(path)
    try:
        with open(name, "rb") as file:
            start, table, rules = _read(file, options)
    except FormatError as error:
        raise FormatError(f"{name}: {error.problem}", error.advice) from None
    except RecursionError:
        raise FormatError(f"{name}: A position is nested too deeply.") from None
    advice = "Load it beside the rules, settings and start that it was solved for."
    if (
        not is_same_state(start, model.state(model.start))
        or table.positions.find(model.start) is None
    ):
        given = model.describe(model.start)
        raise FormatError(f"{name} is a table of {show(start, 400)}, not of {given}.", advice)
    answers = TableAnswers(model, table, options)
    try:
        if rules is not None and rules == answers.fingerprint:
            spot_check(answers.claim(), *_SPOT_CHECK)
        else:
            _check_every_position(answers, model, options)
    except TooLargeError:
        raise
    except SymgameError as error:
        problem = error.problem.removeprefix("The proof fails: ")
        raise FormatError(f"{name} is a table of other rules: {problem}", advice) from None
    model.seal()
    return answers


def _check_every_position(answers: TableAnswers, model: Model, options: Options) -> None:
    """Refuse a table unless all its values are those of some rules."""
    table = answers.table
    with options.bar("checking the table", len(table), "positions") as bar, sparing_collector():
        if check_table(answers.claim(), bar.advance):
            return
    # Where play can stall, wrong values too can agree with those that they lead to.
    unlimited = Options.read(None, options.progress)
    solver = DepthFirstSolver(call_source(model, unlimited.max_states), unlimited)
    try:
        fresh = solver.run()
        assert fresh is not None
        index, _, rows = fresh.in_order()
    finally:
        solver.release()
    again = np.concatenate(list(rows))
    for position in reached_positions(answers.claim()):
        new, old = index.find(position), table.positions.find(position)
        assert new is not None and old is not None
        (value, error), (kept, kept_error) = again[new].tolist(), table.rows[old].tolist()
        if value != kept and not abs(value - kept) <= error + kept_error:
            raise SymgameError(f"{model.describe(position)} is not within its bounds.")


def _damaged(what: str) -> FormatError:
    return FormatError(
        f"The table is damaged: {what}.",
        "It is a binary file, so copy it as it is and do not edit it. Or solve and save it again.",
    )


def _read_counts(line: bytes) -> list[int]:
    try:
        header = from_json(line.decode())
    except (FormatError, UnicodeDecodeError):
        raise _damaged("its header is cut short or changed") from None
    if isinstance(header, dict) and type(version := header.get("version")) is int and version > 2:
        raise FormatError(
            f"The file has format version {version}, and this symgame reads up to version 2.",
            "Upgrade symgame to read it.",
        )
    counts = [header.get(key) for key in _COUNTS] if isinstance(header, dict) else [None]
    sizes = [count for count in counts if type(count) is int and count >= 0]
    if len(sizes) < len(_COUNTS) or not sizes[0] * sizes[2]:
        raise _damaged("its header does not say how large it is")
    return sizes


def _read(file: BinaryIO, options: Options) -> tuple[Any, PositionTable, Any]:
    header = file.readline(_LONGEST_HEADER)
    positions, nodes, words, integers, stalling, length = _read_counts(header)
    size = 8 * (integers + words * positions + 2 * stalling + 2 * positions)
    expected, found = len(header) + length + size + 32, os.fstat(file.fileno()).st_size
    if found < expected:
        raise FormatError(
            f"The table has {found:,} of its {expected:,} bytes.", "It has been cut short."
        )
    if found > expected:
        raise _damaged(f"it has {found:,} bytes, where its header says {expected:,}")
    memory.require(size, f"the header of a table of {positions:,} positions")
    text = file.read(length)
    digest = hashlib.sha256(header + text)
    arrays = [np.empty(shape, _INTEGER) for shape in (integers, (words, positions), (stalling, 2))]
    rows = np.empty((positions, 2), _FLOAT)
    with options.bar("loading", size, "bytes") as bar:
        for chunk in chain.from_iterable(map(_chunks, (*arrays, rows))):
            bar.advance(file.readinto(chunk))  # type: ignore[attr-defined]
            digest.update(chunk)
    if file.read() != digest.digest():
        raise _damaged("it does not match its checksum")
    if np.isnan(rows[:, 0]).any() or not ((rows[:, 1] > 0) & (rows[:, 1] < np.inf)).all():
        raise _damaged("a position has no bounds")
    about = from_json(text.decode(errors="replace"))
    start, index = _read_index(about, *arrays[:2])
    return start, PositionTable(index, rows, dict(arrays[2].tolist()), nodes), about.get("rules")


def _read_index(about: Any, integers: Any, keys: Any) -> tuple[Any, PositionIndex]:
    match about:
        case {"start": start, "phases": list(phases), "columns": list(described)}:
            columns = []
            for column in described:
                match column:
                    case [int(count), list(others)] if 0 <= count <= len(integers):
                        columns.append(ArgumentValues(integers[:count], list(map(decode, others))))
                        integers = integers[count:]
            named = _PhasesByName(
                {typed(decode(phase)): digit for digit, phase in enumerate(phases)}
            )
            words = word_of_each_digit(len(named), columns)[-1] + 1
            if (len(columns), len(integers), words) == (len(described), 0, len(keys)):
                return decode(start), PositionIndex(named, columns, keys)
    raise _damaged("it does not describe its positions")
