"""Noticing that something which the user's code reads has changed, and changing it back.

Results are kept, so such a change matters, and in a notebook it happens all day.
"""

from __future__ import annotations

import dis
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import lru_cache
from operator import is_
from types import CellType, CodeType
from typing import Any, NamedTuple, TypeAlias

from symgame.distributions.distribution import Distribution
from symgame.rules.fingerprint import fingerprint
from symgame.rules.positions import Rule
from symgame.rules.reach import (
    ABSENT,
    Labelled,
    Variables,
    contents_of,
    is_generator,
    is_users_function,
    within_reach,
)
from symgame.runtime.late import is_graph
from symgame.runtime.source import codes_in

# The methods by which a built-in container changes.
MUTATORS = frozenset(
    """add append appendleft clear difference_update discard extend extendleft insert
    intersection_update move_to_end pop popitem popleft remove reverse rotate setdefault sort
    subtract symmetric_difference_update update""".split()  # noqa: SIM905
)
ITEM_STORES = frozenset(["STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE"])
_SCALARS = frozenset([int, bool, float, str, bytes, type(None), Fraction, range])

# The fingerprints of functions and of variables' values, by module or class, and by name.
Fingerprints: TypeAlias = dict[tuple[str, str], set[str | None]]


class _Entries(NamedTuple):
    """Some entries of a dict, which may gain others and lose these, as a memo does."""

    table: dict[Any, Any]
    entries: dict[Any, Any]


class Snapshot:
    """The contents, at one moment, of all that some roots reach.

    >>> prizes = [1]
    >>> before = Snapshot({"prizes": prizes})
    >>> before.has_changed(), prizes.append(2), before.has_changed(), before.put_back(), prizes
    (False, None, True, None, [1])
    """

    def __init__(self, *roots: Any) -> None:
        self._roots = roots
        self._contents: list[tuple[Any, list[Any]]] = []  # of each thing that can change
        self._has_memos = self._was_changed = False
        things = list(within_reach(roots, read=self._watch))
        self.rules = {x for x in things if type(x) is Rule}
        self.functions = list(filter(is_users_function, things))  # methods included
        self.generators = list(filter(is_generator, things))
        for holder, _ in self._contents:
            if type(holder) is Labelled:  # a new name matters if the code, or networkx, spells it
                codes = [x for function in self.functions for x in codes_in(function.__code__)]
                holder.names.update(["weight"], *(code.co_consts for code in codes))
                # A DataFrame's own methods, such as `loc` or `idxmax`, can read every column.
                used = {name for code in codes for name in code.co_names} - {"at", "index"}
                if not is_graph(holder.data) and not used.isdisjoint(dir(type(holder.data))):
                    holder.names.add(...)

    def _watch(self, holder: Any) -> list[Any]:
        self._contents.append((holder, now := contents_of(holder)))
        return now

    def has_changed(self) -> bool:
        """Tell whether anything differs now."""
        return self._was_changed or not all(_is_same(*pair) for pair in self._contents)

    def ignore_changes(self) -> None:
        """Stop watching what differs now: the code has just run, so that is a memo or a log.

        A dict that has only grown, as a `defaultdict` does when read, must keep its old entries.
        """
        kept = []
        for holder, before in self._contents:
            if not _is_same(holder, before):
                self._has_memos = True
                if not isinstance(holder, dict):
                    continue
                entries = _entries(before)
                holder, before = _Entries(holder, entries), [*entries.values()]
                if not _is_same(holder, before):
                    continue
            kept.append((holder, before))
        self._contents = kept

    def put_back(self) -> None:
        """Restore the variables and the built-in containers."""
        for holder, before in self._contents:
            now = contents_of(holder) if type(holder) in _RESTORED else before
            if len(now) != len(before) or not all(map(is_, now, before)):
                _restore(holder, before)

    def __getstate__(self) -> tuple[Any, ...]:
        """Functions may be pickled by name, so a copy must see whether it finds the same ones."""
        has_memos = self._has_memos or bool(self._written())
        return self._roots, has_memos, self.has_changed(), self._fingerprints(has_memos)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        roots, has_memos, was_changed, theirs = state
        vars(self).update(vars(copy := Snapshot(*roots)))
        ours = copy._fingerprints(has_memos)
        self._was_changed = was_changed or any(ours[x] != theirs[x] for x in ours.keys() & theirs)
        if has_memos:  # which a copy cannot tell from other containers
            self._has_memos = True
            self._contents = [(x, contents_of(x)) for x in self._constants()]

    def _written(self) -> set[str]:
        return {name for function in self.functions for name in _written_by(function.__code__)}

    def _constants(self) -> Iterator[Variables]:
        """Yield the variables that the code itself does not write to."""
        written = self._written()
        for holder, _ in self._contents:
            if type(holder) is Variables:
                yield holder._replace(names=tuple(x for x in holder.names if x not in written))

    def _fingerprints(self, has_memos: bool) -> Fingerprints:
        found: Fingerprints = defaultdict(set)
        for function in self.functions:
            code = function.__code__
            found[function.__module__, f"{code.co_qualname}()"].add(fingerprint(code))
        values = {
            (variables.home, name, id(value)): value
            for variables in self._constants()
            for name, value in zip(variables.names, contents_of(variables), strict=True)
        }
        for (home, name, _), value in values.items():
            with suppress(RecursionError):  # it holds itself
                if _is_data(value, may_change=not has_memos):
                    # A dict that is made from a set has another order in each process.
                    is_dict = isinstance(value, dict)
                    data = [sorted(value.items(), key=repr), dict] if is_dict else value
                    found[home, name].add(fingerprint(data))
        return dict(found)


@contextmanager
def putting_back(*roots: Any) -> Iterator[None]:
    """Restore what some rules reach, after runs that may be stopped at any line.

    Rules may take a card from a global deck, and return it before they end.
    """
    snapshot = Snapshot(*roots)
    try:
        yield
    finally:
        snapshot.put_back()


def _is_same(holder: Any, before: list[Any]) -> bool:
    try:
        if type(holder) is _Entries:
            return [*map(holder.table.get, holder.entries, before)] == before
        return contents_of(holder) == before  # which is quick where the items are the very same
    except Exception:  # arrays, say, which are then not the very same
        return False


def _entries(contents: list[Any]) -> dict[Any, Any]:
    return dict(zip(contents, contents[len(contents) // 2 :], strict=False))


_RESTORED = frozenset([list, deque, set, dict, Counter, defaultdict, CellType, Variables])


def _restore(holder: Any, contents: list[Any]) -> None:
    if type(holder) is Variables:
        for name, value in zip(holder.names, contents, strict=True):
            if value is not ABSENT and type(holder.space) is dict:  # a class's cannot be written
                holder.space[name] = value
    elif type(holder) is CellType:
        for value in contents:
            holder.cell_contents = value
    else:
        holder.clear()
        if isinstance(holder, dict):
            dict.update(holder, _entries(contents))
        else:
            (holder.update if type(holder) is set else holder.extend)(contents)


def _is_data(value: Any, may_change: bool) -> bool:
    """Tell whether a value is made only of numbers, text and containers."""
    kind = type(value)
    if kind in (tuple, frozenset) or (may_change and kind in (list, set, dict, Counter)):
        return all(_is_data(x, may_change) for x in contents_of(value))
    if kind is Distribution and not (value._pool or value._gaps):
        return _is_data((*value._weights, *value._weights.values()), may_change)
    return kind in _SCALARS


@lru_cache(maxsize=1024)
def _written_by(code: CodeType) -> frozenset[str]:
    """Return the outer variables and the attributes that some code sets, or changes in place.

    In the source, `a.b[i] = x` and `a.b.append(x)` start where the names `a` and `b` are read.
    """
    written: set[str] = set()
    for each in codes_in(code) if code.co_name not in ("__init__", "__post_init__") else ():
        read: dict[Any, set[str]] = defaultdict(set)  # by where in the source
        for step in dis.get_instructions(each):
            names, name = read[step.positions and step.positions[::2]], step.argval
            is_outer = "DEREF" in step.opname and name in code.co_freevars
            if step.opname in ITEM_STORES or (step.opcode in dis.hasname and name in MUTATORS):
                written |= names
            elif is_outer or step.opname.endswith(("_GLOBAL", "_ATTR")):
                (names if step.opname.startswith("LOAD") else written).add(name)
    return frozenset(written)
