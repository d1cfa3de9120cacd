"""Named tuples and frozen dataclasses. Traced code gets a mirror of each class, whose methods are
sandboxed like any other function.
"""

from __future__ import annotations

import dataclasses
import inspect
from collections import namedtuple
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from enum import Enum
from fractions import Fraction
from types import FunctionType, MemberDescriptorType
from typing import Any

from symgame.graphs.tracing.standins import Untraceable, give_up

PLAIN_TYPES = frozenset({int, bool, float, str, Fraction, type(None)})

_FIELD_READERS = type(vars(namedtuple("Record", "field"))["field"]), MemberDescriptorType
_PRINTERS = ("__repr__", "__str__", "__format__")
_HARMLESS = ("__annotate", *_PRINTERS)


def is_mirror(kind: type) -> bool:
    """Tell whether a class stands for a record's in traced code."""
    return "_mirrored" in vars(kind)


def real_class(value: object) -> Any:
    """Return the type of a value, or the one that it mirrors."""
    return vars(type(value)).get("_mirrored", type(value))


def has_fields(value: object) -> bool:
    """Tell whether a value is a tuple of any kind, or a dataclass's instance that is no enum."""
    return isinstance(value, tuple) or (
        hasattr(type(value), "__dataclass_fields__") and not isinstance(value, Enum)
    )


def fields_of(value: Any) -> tuple[Any, ...]:
    """Return what a tuple or a dataclass holds."""
    if isinstance(value, tuple):
        return value
    return tuple([getattr(value, field.name) for field in dataclasses.fields(value)])


def assemble(kind: Any, items: Iterable[Any]) -> Any:
    """Return the tuple or the dataclass that holds some items."""
    if issubclass(kind, tuple):
        return tuple.__new__(kind, items)
    record = object.__new__(kind)
    for field, item in zip(dataclasses.fields(kind), items, strict=True):
        object.__setattr__(record, field.name, item)
    return record


def is_record(kind: type) -> bool:
    """Tell whether a class is made, compared and hashed by its fields alone."""
    return _additions(kind) is not None


def _additions(kind: Any) -> dict[str, Any] | None:
    """Return what a record's author added to its fields, or `None` if the class is no record."""
    is_tuple, has_metaclass = issubclass(kind, tuple), type(kind) is not type
    if has_metaclass or (is_tuple and hasattr(kind, "__dataclass_fields__")):
        return None
    if is_tuple and hasattr(kind, "_field_defaults"):
        defaults = dict.fromkeys(kind._fields, dataclasses.MISSING)
    elif _is_plain_dataclass(kind):
        defaults = {field.name: field.default for field in dataclasses.fields(kind)}
    else:
        return None
    bases = [base for base in reversed(kind.__mro__) if base not in (tuple, object)]
    added = {}
    for name, member in {k: v for base in bases for k, v in vars(base).items()}.items():
        function = getattr(member, "__func__", member)
        if name in defaults:
            if member is not defaults[name] and not isinstance(member, _FIELD_READERS):
                return None
        elif not name.startswith("_"):
            added[name] = member
        elif callable(function) and not (_is_generated(function) or name.startswith(_HARMLESS)):
            return None
    return added


def _is_plain_dataclass(kind: Any) -> bool:
    options = getattr(kind, "__dataclass_params__", None)
    if options is None or not (options.frozen and options.eq and options.init):
        return False
    fields = dataclasses.fields(kind)
    plain = all(field.init and field.compare and field.hash is None for field in fields)
    return plain and inspect.signature(kind).parameters.keys() == {field.name for field in fields}


def _is_generated(function: Any) -> bool:
    if type(function) is not FunctionType:
        return False
    module = function.__globals__.get("__name__", "")
    return (
        module in ("collections", "dataclasses")
        or module.startswith("namedtuple_")
        or function.__code__.co_qualname.startswith("__create_fn__.")
    )


class Mirrors:
    """One sandbox's mirrors. `admit` takes a value into traced code, and `pin` takes it out."""

    def __init__(self, admit: Callable[[Any], Any], pin: Callable[[Any], Any]) -> None:
        self._admit = admit
        self._pin = pin
        self._made: dict[type, type] = {}
        self.members: dict[int, Any] = {}  # of enums, by identity: each sealed once, for `is`

    def of(self, kind: type) -> type:
        """Return the mirror of a record's class."""
        if kind not in self._made:
            added = _additions(kind)
            if added is None:
                raise Untraceable(f"a {kind.__name__} enters the rules")
            mirror = self._made[kind] = self._bare(kind)
            for name, member in added.items():
                setattr(mirror, name, self._member(member))
        return self._made[kind]

    def _bare(self, kind: Any) -> type:
        members: dict[str, Any] = {"_mirrored": kind, "__doc__": kind.__name__}
        for name in _PRINTERS:
            members[name] = lambda record, *how, name=name: getattr(self._pin(record), name)(*how)
        if issubclass(kind, tuple):
            defaults = map(self._admit, kind.__new__.__defaults__ or ())
            fields = namedtuple("Record", kind._fields, defaults=defaults)  # type: ignore[misc]
            return type(kind.__name__, (fields,), members)
        listed = [(field.name, Any, self._field(field)) for field in dataclasses.fields(kind)]
        order = kind.__dataclass_params__.order
        return dataclasses.make_dataclass(
            kind.__name__, listed, namespace=members, frozen=True, order=order
        )

    def _field(self, field: Any) -> Any:
        if field.default is not dataclasses.MISSING:
            return dataclasses.field(default=self._admit(field.default), kw_only=field.kw_only)
        if field.default_factory is not dataclasses.MISSING:
            return dataclasses.field(default_factory=give_up, kw_only=field.kw_only)
        return dataclasses.field(kw_only=field.kw_only)

    def _member(self, member: Any) -> Any:
        if type(member) is property:
            return property(self._member(member.fget))
        if type(member) is staticmethod or type(member) is classmethod:
            return type(member)(self._member(member.__func__))
        try:
            admitted = self._admit(member)
        except Untraceable:
            return _Unreadable()
        if type(member) is FunctionType:
            return lambda *given, **named: admitted(*given, **named)  # which Python binds
        return _Unreadable() if hasattr(type(member), "__get__") else admitted


class _Unreadable:
    """A member that stops only a run that uses it."""

    __get__ = __call__ = give_up


# Sealing meets records far from the sandbox that they belong to.
mirrors: ContextVar[Mirrors] = ContextVar("mirrors")
