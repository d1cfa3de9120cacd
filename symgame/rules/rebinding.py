"""A private copy of some rules and their helpers, in which `max` and `min` take calls.

If rules can reach one of those two names, each of the user's functions that they can reach is
copied, with a copy of its module's globals. So nothing is written to the user's modules.
"""

from __future__ import annotations

import builtins
import copy
import inspect
from functools import partial
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

from symgame.rules.extremes import STAND_INS
from symgame.rules.positions import Rule
from symgame.rules.reach import contents_of, global_steps, is_users_function, names_in, within_reach
from symgame.runtime.tracebacks import is_installed

_MOST_ITEMS = 100  # in a table of helpers; a longer container is taken for data
_DATA = frozenset([int, str, bool, float, type(None)])


class _StandIn(partial[Any]):
    """`max` or `min` for calls, which passes for the original."""

    _original: Any

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._original

    def __hash__(self) -> int:
        return hash(self._original)

    def __repr__(self) -> str:
        return repr(self._original)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (builtins, self._original.__name__)


def stand_in(original: Any, function: Any) -> _StandIn:
    """Return a function as what passes for another, such as `max`."""
    made, name = _StandIn(function), original.__name__
    vars(made).update(_original=original, __name__=name, __qualname__=name)
    return made


_STAND_INS = {name: stand_in(getattr(builtins, name), x) for name, x in STAND_INS.items()}


class Rebinding:
    """Makes the copies for one function's rules, which start with some arguments."""

    also_copied: tuple[str, ...] = ()  # libraries whose modules are copied as the user's are

    def __init__(self, rules: Any, arguments: tuple[Any, ...]) -> None:
        self._home = getattr(inspect.unwrap(rules), "__globals__", None)
        self._modules: dict[int, ModuleType] = {}  # by the `id` of the original's globals
        # By `id`, with the original, which is kept so that its `id` is not used again.
        self._copies: dict[int, tuple[Any, Any]] = {}
        self.is_needed = False
        # Whether the rules use `max` or a copied function as a value, and do not just call it. Then
        # their arguments and outcomes must hold the copies too, or `keep is max` would be false.
        self.is_passed_around = False
        self.is_passed_around |= self.copy(arguments) is not arguments
        self.rules = self.copy(rules)
        # With two copies of a global that is set, the rules would not do what Python does. As they
        # are, they do; only a `max` of calls is then refused.
        self.is_needed = self.is_needed and not self._splits_a_global(rules, arguments)

    def _splits_a_global(self, *roots: Any) -> bool:
        """Tell whether a global is set, and is used both by a copy and by, say, a method."""
        things = list(within_reach(roots))
        own = {x.function for x in things if type(x) is Rule}  # these are copied when they are run
        copied, others, changed = (set[tuple[int, str]]() for _ in range(3))
        for function in filter(is_users_function, things):
            is_copied = id(function) in self._copies or function in own
            for step in global_steps(function.__code__):
                name = id(function.__globals__), step.argval
                (copied if is_copied else others).add(name)
                if step.opname != "LOAD_GLOBAL":
                    changed.add(name)
        return bool(copied & others & changed)

    def _is_users(self, space: dict[str, Any]) -> bool:
        name, origin = space.get("__name__"), str(getattr(space.get("__spec__"), "origin", None))
        is_others = (
            str(name).partition(".")[0] == "symgame" or is_installed(origin) or "__rule" in space
        )
        return space is self._home or name in self.also_copied or not is_others

    def _module(self, space: dict[str, Any]) -> ModuleType:
        if id(space) not in self._modules:
            module = self._modules[id(space)] = ModuleType(str(space.get("__name__")))
            vars(module).update(space)
        return self._modules[id(space)]

    def copy(self, value: Any) -> Any:
        """Return a value as the copied rules see it: itself, unless it holds such functions."""
        kind = type(value)
        if kind in _DATA:
            return value
        if isinstance(value, tuple):
            items = self._changed(value)
            return value if items is None else getattr(value, "_make", tuple)(items)
        if known := self._copies.get(id(value)):
            return known[1]
        if value is builtins.max or value is builtins.min:
            self.is_needed = True
            return _STAND_INS[value.__name__]
        if kind is FunctionType:
            is_users = self._is_users(value.__globals__) and not hasattr(value, "_rule")
            is_wrapper = hasattr(value, "__wrapped__") and value.__closure__  # from a decorator
            is_copied = is_users or (is_wrapper and not hasattr(value, "_chance"))
            return self._function(value) if is_copied else value
        if _is_frozen_record(kind):
            return self._record(value)
        if not callable(value) and not isinstance(value, list | dict):
            return value
        self._copies[id(value)] = value, value  # for the while, as it may hold itself
        self._copies[id(value)] = value, self._holder(value)
        return self._copies[id(value)][1]

    def _changed(self, items: Any) -> list[Any] | None:
        """Return the copies of some items, or `None` if each is its own."""
        if len(items) > _MOST_ITEMS or _DATA.issuperset(map(type, items)):
            return None
        copies = [*map(self.copy, items)]
        return None if all(a is b for a, b in zip(copies, items, strict=True)) else copies

    def _record(self, record: Any) -> Any:
        if (fields := self._changed([*vars(record).values()])) is None:
            return record
        made = copy.copy(record)
        vars(made).update(zip(vars(record), fields, strict=True))
        return made

    def _holder(self, value: Any) -> Any:
        if isinstance(value, list) and (items := self._changed(value)):
            return type(value)(items)
        if isinstance(value, dict) and (items := self._changed([*value.values()])):
            made = copy.copy(value)
            dict.update(made, zip(value, items, strict=True))
            return made
        if type(value) is MethodType and (items := self._changed([value.__func__])):
            return MethodType(items[0], value.__self__)
        if type(value) is partial and (items := self._changed([value.func, value.args])):
            return partial(items[0], *items[1], **value.keywords)
        wrapped = getattr(value, "__wrapped__", None) if hasattr(value, "cache_info") else None
        # A helper that makes calls loses its cache: each run must make, and number, its own `max`.
        return (
            self.copy(wrapped) if inspect.isfunction(wrapped) and _calls_rules(wrapped) else value
        )

    def _function(self, function: FunctionType) -> FunctionType:
        cells = function.__closure__ or ()
        closure = tuple(CellType() if _may_hold_functions(cell) else cell for cell in cells)
        own = vars(self._module(function.__globals__))
        made = FunctionType(function.__code__, own, function.__name__, closure=closure)
        self._copies[id(function)] = function, made
        vars(made).update(vars(function), _original=function)
        made.__defaults__ = self.copy(function.__defaults__)
        made.__kwdefaults__ = self.copy(function.__kwdefaults__)
        for cell, twin in zip(cells, closure, strict=True):
            if twin is not cell:
                twin.cell_contents = self.copy(cell.cell_contents)
        names, steps = frozenset(names_in(function.__code__)), global_steps(function.__code__)
        # The lowest bit of a load's argument is set if the value is only called.
        as_values = {x.argval for x in steps if x.opname == "LOAD_GLOBAL" and not (x.arg or 0) & 1}
        self._fill(function.__globals__, names, set())
        for name in names & STAND_INS.keys() - function.__globals__.keys():
            own[name] = self.copy(getattr(builtins, name))
        given = (function.__defaults__, function.__kwdefaults__)
        self.is_passed_around |= (
            any(own.get(name) is not function.__globals__.get(name) for name in as_values)
            or any(
                a is not b
                for a, b in zip((made.__defaults__, made.__kwdefaults__), given, strict=True)
            )
            or any(_is_copy(twin, cell) for cell, twin in zip(cells, closure, strict=True))
        )
        return made

    def _fill(self, space: dict[str, Any], names: frozenset[str], filled: set[int]) -> ModuleType:
        """Copy the globals that have some names; and likewise in the user's modules among them."""
        module = self._module(space)
        filled.add(id(space))
        for name in names & space.keys():
            value = space[name]
            if type(value) is not ModuleType:
                vars(module)[name] = self.copy(value)
            elif id(inside := vars(value)) not in filled and self._is_users(inside):
                vars(module)[name] = self._fill(inside, names, filled)
        return module


def _is_frozen_record(kind: Any) -> bool:
    """Tell whether a copy of an instance would be as good as the instance."""
    settings = getattr(kind, "__dataclass_params__", None)
    return bool(settings and settings.frozen and settings.eq) and not hasattr(kind, "__slots__")


def _calls_rules(function: FunctionType) -> bool:
    named = [function.__globals__.get(name) for name in names_in(function.__code__)]
    named += [x.cell_contents for x in function.__closure__ or () if _may_hold_functions(x)]
    return any(inspect.isfunction(x) and hasattr(x, "_rule") for x in named)


def _is_copy(twin: CellType, cell: CellType) -> bool:
    return twin is not cell and twin.cell_contents is not cell.cell_contents


def _may_hold_functions(cell: CellType) -> bool:
    """Tell whether a closure variable needs a copy; any other stays shared, for `nonlocal`."""
    return any(type(value) not in _DATA for value in contents_of(cell))
