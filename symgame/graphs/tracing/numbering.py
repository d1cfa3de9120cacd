"""Numbering positions in the order met, a batch at a time: a hash table over packed rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from symgame.graphs.tracing.standins import MAX_VALUE, Untraceable
from symgame.graphs.tracing.tree import Integers, grown

_KEY_BITS = 62
_EMPTY = np.iinfo(np.int32).max
_SCRAMBLE = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio


class Packing:
    """Rows within some bounds as single integers: a field of bits for each column."""

    def __init__(self, low: Sequence[int], high: Sequence[int]) -> None:
        bits = [(top - bottom).bit_length() for bottom, top in zip(low, high, strict=True)]
        if sum(bits) > _KEY_BITS or max(-min(low), max(high)) >= MAX_VALUE:
            raise Untraceable("the states spread too far")
        spare = min((_KEY_BITS - sum(bits)) // len(bits), 20)
        self.fields: list[tuple[int, int, int]] = []  # the shift, the mask and the least value
        shift = 0
        for bottom, top, size in zip(low, high, bits, strict=True):
            mask = (1 << size + spare) - 1
            self.fields.append((shift, mask, bottom - (mask - (top - bottom)) // 2))
            shift += size + spare
        self._shifts, self._masks, self._least = np.array(self.fields).T
        self.weights = 1 << self._shifts

    def holds(self, low: Integers, high: Integers) -> bool:
        """Tell whether all rows within some bounds can be packed."""
        inside = (low >= self._least) & (high <= self._least + self._masks)
        return bool(inside.all() and max(-low.min(), high.max()) < MAX_VALUE)

    def pack(self, rows: Integers) -> Integers:
        """Return the keys of rows. This is linear, if sums wrap around."""
        return (rows - self._least) @ self.weights  # type: ignore[no-any-return]

    def unpack(self, keys: Integers) -> Integers:
        """Return the rows of keys, stored column by column."""
        columns: Integers = keys >> self._shifts[:, None] & self._masks[:, None]
        columns += self._least[:, None]
        return columns.T

    def key(self, row: Sequence[int]) -> int | None:
        """Return the key of one row, if it has any."""
        key = 0
        for value, (shift, mask, least) in zip(row, self.fields, strict=True):
            if not 0 <= value - least <= mask:
                return None
            key |= value - least << shift
        return key

    def row(self, key: int) -> list[int]:
        """Return the row of one key."""
        return [(key >> shift & mask) + least for shift, mask, least in self.fields]


class Numbering:
    """The key of each node's position, and the node of each position's key."""

    def __init__(self, start: list[int]) -> None:
        self.packing = Packing(start, start)
        self.keys = self.packing.pack(np.array([start]))
        self.count = self._positions = 1
        self._slots = np.zeros(1, np.int32)
        self._rebuild()

    def rows(self, nodes: Integers | slice) -> Integers:
        """Return the positions of some nodes."""
        return self.packing.unpack(self.keys[nodes])

    def forget(self, count: int) -> None:
        """Keep only the first nodes."""
        self._slots[self._slots >= count] = _EMPTY
        self.count = count
        self._rebuild()

    def cover(self, low: Integers, high: Integers) -> None:
        """Make sure that rows within some bounds have keys."""
        if not self.packing.holds(low, high):
            rows = self.rows(slice(self.count))
            low, high = np.minimum(low, rows.min(0)), np.maximum(high, rows.max(0))
            self.packing = Packing(low.tolist(), high.tolist())
            self.keys[: self.count] = self.packing.pack(rows)
            self._rebuild()

    def number(self, keys: Integers, midway: Integers) -> tuple[Integers, Integers]:
        """Return the node at the end of each edge, and the edges that are first to reach one.

        An edge that ends `midway` through a call has the key of its source, and a new node.
        """
        count, size = self.count, len(keys)
        if 3 * self._positions + 2 * size > len(self._slots):
            self._rebuild(size)
        # Until the new nodes are counted, each edge offers a number of its own.
        self.keys = grown(self.keys, count + size)
        self.keys[count : count + size] = keys
        offered = np.arange(count, count + size, dtype=np.int32)
        found, slots = self._claim(keys, offered)
        np.copyto(found, offered, where=midway)
        late = np.flatnonzero(found >= count)
        firsts = found.take(late) - count
        new = late[firsts == late]
        offered[new] = numbers = np.arange(count, count + len(new), dtype=np.int32)
        found[late] = offered.take(firsts)
        positions = np.flatnonzero(~midway.take(new))
        self._slots[slots.take(new.take(positions))] = numbers.take(positions)
        self.keys[count : count + len(new)] = keys.take(new)
        self.count += len(new)
        self._positions += len(positions)
        return found, new

    def find(self, row: Sequence[int]) -> int | None:
        """Return the node of one position."""
        key = self.packing.key(row)
        if key is None:
            return None
        slot = key * _SCRAMBLE % 2**64 >> self._shift
        while (node := self._slots.item(slot)) != _EMPTY:
            if self.keys.item(node) == key:
                return int(node)
            slot = (slot + 1) % len(self._slots)
        return None

    def _rebuild(self, room: int = 0) -> None:
        nodes = self._slots[self._slots != _EMPTY]
        self._positions = len(nodes)
        bits = max(4 * len(nodes) + 4 * room, len(self._slots) - 1).bit_length()
        self._slots, self._shift = np.full(1 << bits, _EMPTY, np.int32), 64 - bits
        self._claim(self.keys.take(nodes), nodes)

    def _claim(self, keys: Integers, offered: Integers) -> tuple[Integers, Integers]:
        """Return the number and the slot of each key; a new key gets the least number offered."""
        scrambled = keys.view(np.uint64) * np.uint64(_SCRAMBLE)
        slots = (scrambled >> np.uint64(self._shift)).view(np.int64)
        found = self._probe(slots, offered)
        # Equal keys move on together, so they always meet the same slot at once.
        lost = np.flatnonzero(self.keys.take(found) != keys)
        while len(lost):
            slots[lost] = further = slots.take(lost) + 1 & len(self._slots) - 1
            found[lost] = there = self._probe(further, offered.take(lost))
            lost = lost[self.keys.take(there) != keys.take(lost)]
        return found, slots

    def _probe(self, slots: Integers, offered: Integers) -> Integers:
        found = self._slots.take(slots)
        if len(empty := np.flatnonzero(found == _EMPTY)):
            free = slots.take(empty)
            np.minimum.at(self._slots, free, offered.take(empty))
            found[empty] = self._slots.take(free)
        return found
