"""What a file gives back for a user's positions, records and enums.

Loading imports nothing, so these are not the user's classes. Each has the original's name and
fields, equals the original, and hashes as Python's own dataclasses and enums do.
"""

from __future__ import annotations

import copy
import dataclasses
from enum import Enum
from functools import lru_cache
from typing import Any, NoReturn, Self

from symgame.errors import RulesError
from symgame.models.horizon import Horizon
from symgame.models.transformed import AugmentedPosition, Transform
from symgame.models.utility import Utility
from symgame.numbers.lookalikes import typed
from symgame.numbers.reading import show
from symgame.rules.positions import OPEN, Position, Rule


class SavedPosition(Position):
    """A position with no rules behind it, known by its function's name and its arguments."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Position):
            return NotImplemented
        if self._rule is other._rule:
            return self._state == other._state and self._settings == other._settings
        mine, others = self._arguments(), other._arguments()
        if self._rule.name != other._rule.name or mine.keys() != others.keys():
            return False
        return typed((*mine.values(),)) == typed((*map(others.get, mine),))

    __hash__ = Position.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return saved_position, (*call_of(self), self._rule.players)


def call_of(position: Position) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """Return a position's function name, state and settings, as `saved_position` takes them."""
    rule = position._rule
    state = dict(zip(rule.parameters, position._state, strict=True))
    return rule.name, state, dict(zip(rule.defaults, position._settings, strict=True))


def saved_position(
    name: str, state: dict[str, Any], settings: dict[str, Any], players: int | None = None
) -> SavedPosition:
    """Return a position that equals the call that was saved."""
    rule = _rule(name, tuple(state), tuple(settings), players)
    return SavedPosition(rule, typed((*state.values(),)), typed((*settings.values(),)))


@lru_cache(maxsize=1024)
def _rule(
    name: str, parameters: tuple[str, ...], settings: tuple[str, ...], players: int | None
) -> Rule:
    def missing(*_: object, **__: object) -> NoReturn:
        raise RulesError(
            f"This position was loaded from a file, which does not hold the rules of {name}.",
            f"Call {name} itself, or solve the loaded graph.",
        )

    return Rule(name, missing, parameters, dict.fromkeys(settings, OPEN), 0, players)


class _SavedTransform:
    """A transform that tells what its positions keep, but has no game to transform."""

    name: str

    def model(self, start: AugmentedPosition, exact: bool) -> NoReturn:
        raise RulesError(
            "This position was loaded from a file, which does not hold its rules.",
            f"Call {self.name} itself, or solve the loaded graph.",
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Transform) and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)


class SavedHorizon(_SavedTransform, Horizon):
    """What `with_horizon` did."""


class SavedUtility(_SavedTransform, Utility):
    """What `with_utility` did; look-ups need its cap."""


def record_of(value: object) -> tuple[str, dict[str, Any]] | None:
    """Return the name and the fields of a dataclass or a named tuple."""
    if isinstance(value, _Fields):
        return value._record
    name = type(value).__name__
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return name, dict(zip(value._fields, value, strict=True))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return name, {
            x.name: getattr(value, x.name) for x in dataclasses.fields(value) if x.compare
        }
    return None


class _Fields:
    _record: tuple[str, dict[str, Any]]

    def __getattribute__(self, name: str) -> Any:
        # Fields come first: a named tuple may have one called `count` or `index`.
        if not name.startswith("__") and name != "_record" and name in self._record[1]:
            return self._record[1][name]
        return super().__getattribute__(name)

    def __repr__(self) -> str:
        name, fields = self._record
        return f"{name}({', '.join(f'{key}={value!r}' for key, value in fields.items())})"


class SavedTuple(_Fields, tuple[Any, ...]):
    """A named tuple."""

    def __new__(cls, name: str, fields: dict[str, Any]) -> Self:
        self: Self = super().__new__(_tuple_class(name), fields.values())
        self._record = name, fields
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return SavedTuple, self._record


@lru_cache(maxsize=1024)
def _tuple_class(name: str) -> Any:
    """Return a class with the original's name, by which positions tell named tuples apart."""
    return type(name, (SavedTuple,), {})


class _SavedRecord(_Fields):
    def __eq__(self, other: object) -> bool:
        return not isinstance(other, tuple) and self._record == record_of(other)

    def __hash__(self) -> int:
        return hash(tuple(self._record[1].values()))

    def __reduce__(self) -> tuple[Any, ...]:
        return saved_record, self._record


def saved_record(name: str, fields: dict[str, Any]) -> Any:
    """Return a record that equals the dataclass that was saved."""
    record = _record_class(name, tuple(fields))()
    record._record = name, fields
    return record


@dataclasses.dataclass
class _Template:
    field: object


@lru_cache(maxsize=1024)
def _record_class(name: str, names: tuple[str, ...]) -> type:
    # `make_dataclass` would compile code from the names in the file.
    fields = {key: copy.copy(dataclasses.fields(_Template)[0]) for key in names}
    for key, field in fields.items():
        field.name = key
    return type(name, (_SavedRecord,), {"__dataclass_fields__": fields})


class SavedMember:
    """A member of an enum. If `plain`, it also equals its value, as an `IntEnum` does."""

    def __init__(self, enum: str, name: str | None, value: Any, plain: bool) -> None:
        self.enum, self.name, self.value, self.plain = enum, name, value, plain
        self._plain_enum = enum if plain else None

    def __eq__(self, other: object) -> bool:
        if isinstance(other, SavedMember) and not self.plain:
            return (self.enum, self.name) == (other.enum, other.name)
        if isinstance(other, Enum) and not self.plain:
            return (self.enum, self.name) == (type(other).__name__, other.name)
        return self.plain and bool(self.value == other)

    def __hash__(self) -> int:
        return hash(self.value if self.plain else self.name)

    def __str__(self) -> str:
        return str(self.value) if self.plain else f"{self.enum}.{self.name}"

    def __repr__(self) -> str:
        return f"<{self.enum}.{self.name}: {show(self.value)}>"
