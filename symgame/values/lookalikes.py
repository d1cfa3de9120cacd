"""Values that Python takes for equal though rules can tell them apart, such as `1` and `True`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from symgame.errors import RulesError
from symgame.values.numbers import canonical, show


def types_in(values: Sequence[Any]) -> tuple[type, ...]:
    """Return the types of some values, and of all that is inside their tuples."""
    kinds = tuple(map(type, values))
    for kind in kinds:
        if kind is not int and kind is not str and issubclass(kind, tuple):
            return kinds + types_in([x for item in values if isinstance(item, tuple) for x in item])
    return kinds


def refuse_lookalikes(values: Sequence[Any]) -> None:
    """Refuse named tuples of two classes that Python takes for equal, since one would be lost."""
    if sum(issubclass(kind, tuple) for kind in set(types_in(values)) - {tuple}) < 2:
        return
    firsts: dict[Any, Any] = {}
    for value in map(canonical, values):
        first = firsts.setdefault(value, value)
        if first is not value and _differ_in_class(first, value):
            raise RulesError(
                f"{show(first)} and {show(value)} are equal as tuples, so they would count as one.",
                "Use frozen dataclasses, or give each class a field that tells it apart.",
            )


def _differ_in_class(first: Any, second: Any) -> bool:
    return isinstance(first, tuple) and (
        len({type(first), type(second)} - {tuple}) > 1 or any(map(_differ_in_class, first, second))
    )
