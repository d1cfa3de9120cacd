"""A set of positions as sorted keys, which can be pickled or saved, and searched in place.

A position's digits are its phase and, for each argument, the rank of its value among those that
the column takes. They are packed by mixed radix into as few 64-bit words as will hold them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from symgame.exploring.calls import Arguments, CallSource
from symgame.models.model import Node
from symgame.models.phases import RulesNode
from symgame.numbers.lookalikes import StoredDict, as_stored, typed
from symgame.runtime import memory

_CHUNK = 250_000  # positions read from a source at a time
_WORD = 2**63


def _as_integer(value: Any) -> int | None:
    """Return the short integer that a value equals, as `True` and `1.0` do."""
    if type(value) is not int and typed((value,)) != (value,):  # as an `IntEnum` is no integer
        return None
    near = hash(value)  # equal values hash alike, and a short integer to itself, except -1
    return near if value == near else -1 if value == -1 else None


@dataclass(frozen=True, eq=False)
class ArgumentValues:
    """The values of one argument: sorted integers, and then all the others."""

    integers: NDArray[np.int64]
    others: Sequence[Any]

    def __len__(self) -> int:
        return len(self.integers) + len(self.others)

    @cached_property
    def _ranks(self) -> StoredDict:
        ranks = enumerate(self.others, len(self.integers))
        return StoredDict((as_stored(value), rank) for rank, value in ranks)

    def rank(self, value: Any) -> int | None:
        """Return a value's digit, if the column has it."""
        if (integer := _as_integer(value)) is None:
            found: int | None = self._ranks.find(value)
            # The first tables held each member of an `IntEnum` as its integer.
            is_member = found is None and isinstance(value, IntEnum) and not self.others
            return self.rank(int(value)) if is_member else found
        rank = int(self.integers.searchsorted(integer))
        return rank if rank < len(self.integers) and self.integers[rank] == integer else None


@dataclass(frozen=True, eq=False)
class PositionIndex:
    """`keys` has a row for each word and a column for each position, in lexical order."""

    phases: Mapping[Any, int]
    columns: Sequence[ArgumentValues]
    keys: NDArray[np.int64]

    @classmethod
    def of(cls, source: CallSource, count: int) -> tuple[PositionIndex, NDArray[Any]]:
        """Return the index of a source's positions, and their numbers in its order."""
        codes: list[NDArray[np.int64]] = []  # those that each column takes
        for _, chunk in _chunks(source, count):
            codes += [np.zeros(1, np.int64)] * (chunk.codes.shape[1] - len(codes))
            for i, taken in enumerate(chunk.codes.T):
                codes[i] = np.union1d(codes[i], taken)
        read = [_read_column(taken, chunk.decode) for taken in codes]
        phases = {phase: digit for digit, phase in enumerate(chunk.phases)}
        columns = [column for column, _ in read]
        words = word_of_each_digit(len(phases), columns)
        memory.require(16 * (words[-1] + 1) * count, f"{count:,} positions")
        keys = np.zeros((words[-1] + 1, count), np.int64)
        for rows, chunk in _chunks(source, count):
            keys[0, rows] = chunk.phase
            for i, (column, digits) in enumerate(read):
                taken = chunk.codes[:, i] if i < chunk.codes.shape[1] else 0
                keys[words[i + 1], rows] *= len(column)
                keys[words[i + 1], rows] += digits[codes[i].searchsorted(taken)]
        if len(keys) == 1:
            order = np.argsort(keys[0])
            keys.sort()  # in place, as memory may be short
        else:
            order = np.lexsort(keys[::-1])
            for word in keys:
                word[:] = word[order]
        return cls(phases, columns, keys), order

    @cached_property
    def _words(self) -> list[int]:
        return word_of_each_digit(len(self.phases), self.columns)

    def find(self, node: Node) -> int | None:
        """Return the rank of the position at a node, if it is here."""
        node = cast(RulesNode, node)
        phase, state = self.phases.get(node[0]), node[1]
        if phase is None or len(state) > len(self.columns):
            return None
        key = [phase] + [0] * self._words[-1]
        for i, column in enumerate(self.columns):
            if (digit := column.rank(state[i] if i < len(state) else 0)) is None:
                return None
            key[self._words[i + 1]] = key[self._words[i + 1]] * len(column) + digit
        low, high = 0, self.keys.shape[1]
        for word, row in zip(key, self.keys, strict=True):
            span = row[low:high]
            low, high = low + span.searchsorted(word), low + span.searchsorted(word, "right")
        return int(low) if low < high else None


def word_of_each_digit(phases: int, columns: Sequence[ArgumentValues]) -> list[int]:
    """Return the word of a key that holds the phase, and that which holds each column."""
    words, room = [0], phases
    for column in columns:
        is_full = room * len(column) > _WORD
        words.append(words[-1] + is_full)
        room = len(column) * (1 if is_full else room)
    return words


def _chunks(source: CallSource, count: int) -> Iterator[tuple[slice, Arguments]]:
    for low in range(0, count, _CHUNK):
        high = min(count, low + _CHUNK)
        yield slice(low, high), source.arguments(low, high)


def _read_column(
    codes: NDArray[np.int64], decode: Callable[[int], Any]
) -> tuple[ArgumentValues, NDArray[Any]]:
    """Return the column that has some codes, and the digit of each. Equal values share one."""
    is_plain = (codes % 2 == 0) & (abs(codes) < 2**61)
    rest = [decode(code) if code % 2 else code // 2 for code in codes[~is_plain].tolist()]
    alike = np.array([x for x in map(_as_integer, rest) if x is not None], np.int64)
    others = {as_stored(x): x for x in rest if _as_integer(x) is None}
    column = ArgumentValues(np.union1d(codes[is_plain] // 2, alike), list(others.values()))
    digits = column.integers.searchsorted(codes // 2)
    digits[~is_plain] = np.array([column.rank(value) for value in rest], np.int64)
    return column, digits
