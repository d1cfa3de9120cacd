"""Lists, sets and dicts as values that cannot change, so that they can be part of a key."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, NoReturn

from symgame.errors import OperationError
from symgame.numbers.reading import canonical, show


def _refuse_change(advice: str) -> Callable[..., Any]:
    def refuse(self: object, *_: Any, **__: Any) -> NoReturn:
        raise OperationError(f"{show(self)} is frozen, so it cannot be changed.", advice)

    return refuse


class FrozenList(list[Any]):
    """A list that can only be read. It also passes for the tuple of its items."""

    @cached_property
    def _hash(self) -> int:
        return hash(tuple(self))

    def __hash__(self) -> int:  # type: ignore[override]
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)

    def __repr__(self) -> str:
        return f"[{', '.join(map(show, self))}]"

    def __eq__(self, other: object) -> bool:
        return tuple(self) == other if isinstance(other, tuple) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    # What is cut or joined from frozen lists may be the argument of a call, so it is frozen too.
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return FrozenList(found) if type(index) is slice else found

    def __add__(self, other: Any) -> Any:
        if isinstance(other, tuple):
            return (*self, *other)
        return FrozenList([*self, *other]) if type(other) is FrozenList else super().__add__(other)

    def __radd__(self, other: Any) -> Any:
        return (*other, *self) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, count: Any) -> FrozenList:
        return FrozenList(super().__mul__(count))

    __rmul__ = __mul__
    __setitem__ = __delitem__ = __iadd__ = __imul__ = append = extend = insert = _refuse_change(
        "Change a copy, made with list(...)."
    )
    clear = pop = remove = reverse = sort = append


class FrozenDict(dict[Any, Any]):
    """A dict that can only be read. `copy()` and `|` give plain dicts."""

    default_factory: Callable[[], Any] | None = None  # as in a `defaultdict`, but nothing is added

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.items()))

    def __hash__(self) -> int:  # type: ignore[override]
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),), {"default_factory": self.default_factory}

    def __repr__(self) -> str:
        return f"{{{', '.join(f'{show(key)}: {show(x)}' for key, x in self.items())}}}"

    def __missing__(self, key: Any) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        return freeze(self.default_factory())

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = _refuse_change(
        "Make a new one, as in d | {key: value}."
    )
    setdefault = update = pop


class FrozenCounter(FrozenDict, Counter[Any]):
    """A `Counter` that can only be read. `copy()` and its operators give plain counters."""

    def __init__(self, counts: Mapping[Any, Any]) -> None:
        dict.__init__(self, counts)

    def __missing__(self, key: Any) -> int:
        return 0

    def copy(self) -> Any:
        return Counter(dict(self))


def freeze(value: Any) -> Any:
    """Return what `canonical` does, with lists, sets and dicts frozen at any depth.

    >>> freeze([{1}, {"rain": [0.5]}])
    [frozenset({1}), {'rain': [1/2]}]
    """
    if type(value) is FrozenList and "_hash" in vars(value):  # it has been frozen, and is a key
        return value
    if type(value) is tuple or isinstance(value, list):
        items = [item if type(item) is int else freeze(item) for item in value]
        return tuple(items) if type(value) is tuple else FrozenList(items)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(freeze, value))
    if isinstance(value, set):
        return canonical(frozenset(value))
    if isinstance(value, Mapping) and not is_hashable(value):
        kind = FrozenCounter if isinstance(value, Counter) else FrozenDict
        made = kind({canonical(key): freeze(item) for key, item in value.items()})
        if isinstance(value, defaultdict):
            made.default_factory = value.default_factory
        return made
    return canonical(value)


def spelling_of(value: Any) -> Hashable:
    """Return what rules can tell of a frozen value and `==` cannot, such as a dict's order."""
    if isinstance(value, FrozenDict):
        return type(value), value.default_factory, *value, spelling_of((*value.values(),))
    if isinstance(value, tuple | FrozenList):
        return type(value), *map(spelling_of, value)
    return None


def is_hashable(value: object) -> bool:
    """Tell whether a value, and all that is in it, can be part of a key."""
    try:
        hash(value)
    except TypeError:
        return False
    return True
