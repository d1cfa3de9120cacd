"""What a file gives back for a user's positions, records and enums.

Loading imports nothing, so these are not the user's classes. Each has the original's name and
fields, equals the original, and hashes as Python's own dataclasses and enums do.
"""

from __future__ import annotations

import dataclasses
from enum import Enum
from functools import lru_cache
from typing import Any, NoReturn, Self

from symgame.errors import RulesError
from symgame.rules.positions import OPEN, Position, Rule
from symgame.values.numbers import show


class SavedPosition(Position):
    """A position with no rules behind it, known by its function's name and its arguments."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Position):
            return NotImplemented
        if self._rule is other._rule:
            return self._state == other._state and self._settings == other._settings
        return self._rule.name == other._rule.name and self._arguments() == other._arguments()

    __hash__ = Position.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        rule = self._rule
        state = dict(zip(rule.parameters, self._state, strict=True))
        return saved_position, (
            rule.name,
            state,
            dict(zip(rule.defaults, self._settings, strict=True)),
        )


def saved_position(name: str, state: dict[str, Any], settings: dict[str, Any]) -> SavedPosition:
    """Return the replica of a call."""
    rule = _rule(name, tuple(state), tuple(settings))
    return SavedPosition(rule, tuple(state.values()), tuple(settings.values()))


@lru_cache(maxsize=1024)
def _rule(name: str, parameters: tuple[str, ...], settings: tuple[str, ...]) -> Rule:
    def missing(*_: object, **__: object) -> NoReturn:
        raise RulesError(
            f"This position was loaded from a file, which does not hold the rules of {name}.",
            f"Call {name} itself, or solve the loaded graph.",
        )

    return Rule(name, missing, parameters, dict.fromkeys(settings, OPEN), 0)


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

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._record

    def __repr__(self) -> str:
        name, fields = self._record
        return f"{name}({', '.join(f'{key}={value!r}' for key, value in fields.items())})"


class SavedTuple(_Fields, tuple[Any, ...]):
    """A named tuple."""

    def __new__(cls, name: str, fields: dict[str, Any]) -> Self:
        self = super().__new__(cls, fields.values())
        self._record = name, fields
        return self


class SavedRecord(_Fields):
    """A dataclass."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self._record = name, fields

    def __eq__(self, other: object) -> bool:
        return not isinstance(other, tuple) and self._record == record_of(other)

    def __hash__(self) -> int:
        return hash(tuple(self._record[1].values()))


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class SavedMember:
    """A member of an enum. If `plain`, it also equals its value, as an `IntEnum` does."""

    enum: str
    name: str | None
    value: Any
    plain: bool

    def __eq__(self, other: object) -> bool:
        if isinstance(other, SavedMember) and not self.plain:
            return (self.enum, self.name) == (other.enum, other.name)
        if isinstance(other, Enum) and not self.plain:
            return (self.enum, self.name) == (type(other).__name__, other.name)
        return self.plain and self.value == other

    def __hash__(self) -> int:
        return hash(self.value if self.plain else self.name)

    def __str__(self) -> str:
        return f"{self.enum}.{self.name}"

    def __repr__(self) -> str:
        return f"<{self}: {show(self.value)}>"
