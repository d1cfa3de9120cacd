"""Values that make bad keys: equal though rules can tell them apart, changeable, or never equal."""

from __future__ import annotations

import dataclasses
import inspect
import math
from collections.abc import Collection, Hashable, Iterator, Sequence
from enum import Enum
from fractions import Fraction
from functools import cache
from typing import Any

from symgame.errors import RulesError
from symgame.numbers.floats import ExactFloat
from symgame.numbers.reading import as_number, canonical, find_floats, show, whole

_ATOMS = frozenset([int, str, bool, type(None), Fraction, ExactFloat])
_LETTERS = {int: "i", Fraction: "i", bool: "b", float: "f", ExactFloat: "e"}


class TypedTuple(tuple[Any, ...]):
    """Arguments that hold named tuples or enums, and equal only those of the same classes."""

    classes: Hashable

    def __eq__(self, other: object) -> bool:
        is_alike = type(other) is TypedTuple and self.classes == other.classes
        return is_alike and tuple.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__


def typed(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return the arguments of a call as a key that keeps apart what only Python's `==` would merge.

    >>> from collections import namedtuple
    >>> gain, loss = namedtuple("Gain", "size")(3), namedtuple("Loss", "size")(3)
    >>> gain == loss, typed((gain,)) == typed((loss,)), typed((gain,)) == typed((gain,))
    (True, False, True)
    """
    if type(arguments) is TypedTuple or not (classes := _classes(arguments)):
        return arguments
    made = TypedTuple(arguments)
    made.classes = classes
    return made


def _classes(value: Any) -> Hashable:
    """Return the names of the classes in a value that `==` ignores, by place; `None` if none."""
    kind: Any = type(value)
    name = None
    if isinstance(value, (tuple, list)):
        name = kind.__name__ if kind is not tuple and isinstance(value, tuple) else None
    elif isinstance(value, (frozenset, dict)):
        members = value.items() if isinstance(value, dict) else value
        found = ((x, _classes(x)) for x in members if type(x) not in _ATOMS)
        return frozenset(pair for pair in found if pair[1]) or None
    elif isinstance(value, Enum):
        return kind.__name__ if isinstance(value, int | str | float) else None
    elif fields := _compared_fields(kind):
        value = [getattr(value, field, None) for field in fields]
    else:
        return getattr(value, "_plain_enum", None)  # of a member that was loaded from a file
    if _ATOMS.issuperset(map(type, value)):
        return name
    inside = [None if type(x) in _ATOMS else _classes(x) for x in value]
    return (name, *inside) if any(inside) else name


@cache
def _compared_fields(kind: type) -> list[str]:
    is_record = dataclasses.is_dataclass(kind) and kind.__eq__ is not object.__eq__
    return [field.name for field in dataclasses.fields(kind) if field.compare] if is_record else []


def number_types(value: Any) -> str:
    """Return a key that differs between equal values whose numbers are not of the same types.

    It has a letter for each number, less repeats at the end; and none if all are plain rationals.

    >>> number_types((0, 1, 5)), number_types((0, True, 5)), number_types((False, True))
    ('', 'ibi', 'b')
    """
    letters = _letters(value)
    return letters.rstrip(letters[-1]) + letters[-1] if letters.strip("i") else ""


def _letters(value: Any) -> str:
    kind: Any = type(value)
    if fields := _compared_fields(kind):
        value = [getattr(value, field, None) for field in fields]
    elif isinstance(value, frozenset):
        value = sorted(value, key=hash)  # equal sets may differ in order
    elif isinstance(value, dict):
        value = [*value.items()]
    return (
        "".join(map(_letters, value)) if isinstance(value, tuple | list) else _LETTERS.get(kind, "")
    )


def loosely(value: Any) -> Any:
    """Return a key under which a look-up finds a value however it is spelt: `0.1` or `1/10`."""
    if type(value) is ExactFloat:
        return whole(Fraction(value))
    if type(value) is float and math.isinf(value):
        return as_number(value)
    if isinstance(value, tuple | list):
        return tuple(map(loosely, value))
    if isinstance(value, frozenset):
        return frozenset(map(loosely, value))
    if isinstance(value, dict):
        return dict, loosely(frozenset(value.items()))
    return value._loosely() if hasattr(type(value), "_loosely") else value


def as_stored(value: Any) -> tuple[Any, Hashable, int]:
    """Return a key that a value has both before it is saved and after it is loaded."""
    floats = sum(type(x) is ExactFloat for x in find_floats([value]))
    return loosely(value), _classes((value,)), floats


class StoredDict(dict[Any, Any]):
    """A dict by `as_stored` keys, in which 0.1 also finds the 1/10 that older files have for it."""

    def find(self, value: Any) -> Any:
        """Return what is kept for a value, or `None`."""
        plain, classes, _ = key = as_stored(value)
        return next((self[x] for x in (key, (plain, classes, 0)) if x in self), None)


def types_in(values: Sequence[Any]) -> tuple[type, ...]:
    """Return the types of some values, and of all that is inside their tuples."""
    kinds = tuple(map(type, values))
    for kind in kinds:
        if kind is not int and kind is not str and issubclass(kind, tuple):
            return kinds + types_in([x for item in values if isinstance(item, tuple) for x in item])
    return kinds


def unlike_numbers(values: Sequence[Any]) -> tuple[Any, Any] | None:
    """Return two values that are equal, though their numbers differ as `True` and 1 do.

    Records and sets are slow to look into, so in a long list only tuples are.
    """
    firsts, kinds = [*map(dict[Any, Any]().setdefault, values, values)], types_in(values)
    if ({*kinds} - _ATOMS <= {tuple} or len(values) > 100) and types_in(firsts) == kinds:
        return None
    pairs = zip(firsts, values, strict=True)
    return next(((a, b) for a, b in pairs if number_types(a) != number_types(b)), None)


def refuse_lookalikes(values: Sequence[Any]) -> None:
    """Refuse values that Python takes for equal though they are not alike, as one would be lost."""
    kinds = set(types_in(values)) - {tuple}
    has_twins = sum(issubclass(kind, tuple | Enum) for kind in kinds) > 1
    if not has_twins and not any(map(_ignored_fields, kinds)):
        return
    firsts: dict[Any, Any] = {}
    for value in map(canonical, values):
        first = firsts.setdefault(value, value)
        if first is not value and _are_unlike(first, value):
            raise RulesError(
                f"{show(first)} and {show(value)} are equal as tuples, numbers or records, "
                "so they would count as one.",
                "Use plain Enums, or frozen dataclasses that compare all their fields.",
            )


@cache
def _ignored_fields(kind: type) -> list[str]:
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return [field.name for field in fields if not field.compare]


def _are_unlike(first: Any, second: Any) -> bool:
    if isinstance(first, Enum) and isinstance(second, Enum):
        return first is not second
    if isinstance(first, tuple):
        is_mixed = len({type(first), type(second)} - {tuple}) > 1
        return is_mixed or any(map(_are_unlike, first, second))
    kind: Any = type(first)
    fields = _ignored_fields(kind)
    return any(getattr(first, x, None) != getattr(second, x, None) for x in fields)


def parts_of(value: Any) -> Iterator[Any]:
    """Yield a value, and all that is inside its tuples, frozensets and dataclasses."""
    yield value
    if hasattr(type(value), "__dataclass_fields__"):
        value = tuple(getattr(value, field.name, None) for field in dataclasses.fields(value))
    if isinstance(value, tuple | frozenset):
        for item in value:
            yield from (item,) if type(item) in _ATOMS else parts_of(item)


def how_to_freeze(value: Any) -> str:
    """Return advice for a value that cannot be hashed."""
    for kind in map(type, parts_of(value)):
        if kind.__hash__ is None and not issubclass(kind, Collection):
            return f"Make {kind.__name__} a frozen dataclass: @dataclass(frozen=True)."
    return "Use a tuple for a list, a frozenset for a set, and a tuple of pairs for a dict."


def compared_by_identity(first: Any, second: Any) -> type | None:
    """Return the class that makes two results of one computation differ, as it has no `__eq__`."""
    for one, other in zip(parts_of(first), parts_of(second), strict=False):
        kind, equals = type(one), inspect.getattr_static(type(one), "__eq__")
        if one is not other and kind is type(other) and equals is object.__eq__:
            return None if isinstance(one, Enum) or inspect.isroutine(one) else kind
    return None
