"""Proving that code depends on nothing but its operands, so that its answers can be remembered.

All that the rules can reach is inspected: functions by their bytecode, and classes and constants by
their contents. Whatever is not known to be harmless is refused. A list, dict or set that is a
constant is watched, since only running the code can tell whether it changes.
"""

from __future__ import annotations

import bisect
import builtins
import collections
import copy
import dataclasses
import dis
import enum
import functools
import heapq
import itertools
import math
import numbers
import operator
import os
import statistics
import sys
import types
import typing
from collections.abc import Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, cast

import gmpy2
import sympy

from symgame.compiler.source import Line, Unsupported
from symgame.distributions.distribution import Distribution
from symgame.errors import RulesError
from symgame.models.chance import chance
from symgame.numbers.frozen import FrozenDict, FrozenList
from symgame.rules import asking, dice, turns
from symgame.rules.positions import OPEN, Expression, Rule
from symgame.rules.reach import contents_of
from symgame.rules.snapshot import ITEM_STORES, MUTATORS

_LIBRARY = {
    builtins: """abs all any bin bool bytes callable chr complex dict divmod enumerate filter float
        format frozenset getattr hasattr hash hex int isinstance issubclass iter len list map max
        min next oct ord pow range repr reversed round set slice sorted str sum tuple type zip
        ArithmeticError AssertionError AttributeError Exception IndexError KeyError LookupError
        NotImplementedError RuntimeError StopIteration TypeError ValueError ZeroDivisionError""",
    operator: """add and_ concat contains countOf eq floordiv ge getitem gt index invert itemgetter
        le lshift lt mod mul ne neg not_ or_ pow rshift sub truediv truth xor attrgetter""",
    bisect: "bisect bisect_left bisect_right",
    collections: "Counter OrderedDict defaultdict deque",
    copy: "copy deepcopy",
    dataclasses: "asdict astuple replace",
    functools: "cmp_to_key partial reduce",
    heapq: "merge nlargest nsmallest",
    numbers: "Integral Number Rational Real",
    statistics: "fmean mean median mode",
    gmpy2: "mpq mpz",
    sympy: "Abs Integer Max Min Rational S Symbol binomial exp factorial log sqrt symbols",
    asking: "assume choose flip roll",
    turns: "next_player",
    dice: "binomial dice die draw highest lowest pool subsets tally weighted",
    **{m: " ".join(x for x in vars(m) if x[0] != "_") for m in (math, itertools)},
}
_HARMLESS = {id(getattr(m, name)) for m, names in _LIBRARY.items() for name in names.split()}
_HARMLESS |= set(map(id, (Decimal, Distribution, Fraction, OPEN, RulesError, object)))
_CHANGERS = {id(x) for x in (getattr, copy.copy, operator.attrgetter, collections.defaultdict)}
SCALARS = (int, float, str, bytes, range, Fraction, Decimal, sympy.Basic, gmpy2.mpq, gmpy2.mpz)
_LIBRARY_MODULES = ("builtins", "enum", "typing", "abc", "collections", "dataclasses", "reprlib")
_NUMBER_MODULES = ("builtins", "fractions", "decimal", "sympy", "gmpy2", "symgame")

_EFFECTS = {
    "STORE_GLOBAL": "changes a global",
    "DELETE_GLOBAL": "changes a global",
    "STORE_ATTR": "changes an attribute",
    "DELETE_ATTR": "changes an attribute",
    "IMPORT_NAME": "imports a module",
    "LOAD_BUILD_CLASS": "defines a class",
}
_PRYING = ("__", "gi_", "f_", "tb_", "cache_")
_OPEN_DUNDERS = ("__class__", "__contains__", "__getitem__", "__members__", "__name__")
_WORDING = ("__str__", "__repr__", "__format__")
_SPECIAL = (*_WORDING, "__post_init__", "__iter__", "__contains__", "__call__")
_SPECIAL += ("__lt__", "__le__", "__gt__", "__ge__")  # type: ignore[assignment]
_SLOTS = (types.MemberDescriptorType, types.GetSetDescriptorType)
FIELD_GETTER: type = type(vars(collections.namedtuple("Pair", "first"))["first"])
_HEAP_TYPE = 1 << 9
_CHANCE_CODE = chance(print).__code__
_ITEMS_PER_LOOK = 200
_MISSING = object()
_STANDARD = os.path.dirname(os.__file__)


def is_singleton(value: object) -> bool:
    """Tell whether a value is the only object that could pass for it."""
    return value is None or isinstance(value, bool | enum.Enum | type)


def rule_of(value: object) -> Rule | None:
    """Return the rule of a `@game` function."""
    rule = vars(value).get("_rule") if type(value) is types.FunctionType else None
    return rule if isinstance(rule, Rule) and rule.decorated is value else None


def is_chance(value: object) -> bool:
    """Tell whether a value is a `@chance` function."""
    return type(value) is types.FunctionType and value.__code__ is _CHANCE_CODE


def is_library(value: object) -> bool:
    """Tell whether a function or a class is trusted as it is, and so is never inlined."""
    return id(value) in _HARMLESS


def is_generated(function: Any) -> bool:
    """Tell whether a method was written by `dataclass`, `namedtuple` or `Enum`."""
    function = getattr(function, "__func__", function)
    if not isinstance(function, types.FunctionType):
        return isinstance(function, types.WrapperDescriptorType | types.MethodDescriptorType)
    home = function.__globals__.get("__name__", "")
    made = function.__code__.co_qualname.startswith("__create_fn__.")
    return made or home in _LIBRARY_MODULES or home.startswith("namedtuple_")


def is_helper(value: object) -> bool:
    """Tell whether a value is a plain function of the user's."""
    if type(value) is not types.FunctionType or rule_of(value):
        return False
    return not (is_library(value) or is_generated(value) or is_chance(value))


def cells_of(function: types.FunctionType) -> dict[str, Any]:
    """Return the outer variables of a function."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells}


def _is_installed(value: object) -> bool:
    """Tell whether a value is a function of Python's or of symgame's core that is not trusted."""
    if not isinstance(value, types.FunctionType) or is_library(value) or rule_of(value):
        return False
    home = str(value.__globals__.get("__name__"))
    is_standard = value.__code__.co_filename.startswith((_STANDARD, "<frozen"))
    is_standard = is_standard and home.split(".")[0] in sys.stdlib_module_names
    return is_standard or home.startswith("symgame.rules")


def may_change(code: types.CodeType) -> bool:
    """Tell whether some code has an instruction that could change a container."""
    for step in dis.get_instructions(code):
        if step.opname in ITEM_STORES:
            return True
        if step.opname == "BINARY_OP" and step.argrepr.endswith("="):
            return True
    inner = (x for x in code.co_consts if isinstance(x, types.CodeType))
    return not MUTATORS.isdisjoint(code.co_names) or any(map(may_change, inner))


class Vetting:
    """All that has been found harmless so far."""

    def __init__(self) -> None:
        self.helpers_may_change = False  # whether a call could change some container
        self._credit = 0
        self._admitted: dict[int, Any] = {}
        self._watched: dict[int, tuple[Any, list[Any]]] = {}

    def is_admitted(self, value: object) -> bool:
        """Tell whether this very object has been admitted."""
        return id(value) in self._admitted

    def admitted(self) -> list[Any]:
        """Return all that has been admitted."""
        return [*self._admitted.values()]

    def watch(self, container: Any) -> None:
        """Note what a list, a dict or a set holds, for `has_changed`."""
        self._watched.setdefault(id(container), (container, contents_of(container)))

    def is_watched(self, value: object) -> bool:
        """Tell whether an object is a container that the rules hold as a constant."""
        return id(value) in self._watched

    def has_changed(self, is_urgent: bool = True) -> bool:
        """Tell whether some watched container is no longer as it was.

        Unless that `is_urgent`, long ones are looked at only now and then.
        """
        self._credit += _ITEMS_PER_LOOK
        if self._credit < 0 and not is_urgent:
            return False
        self._credit = 0
        for container, before in self._watched.values():
            self._credit -= _ITEMS_PER_LOOK // 10 + len(before)
            now = contents_of(container)
            if len(now) != len(before) or not all(map(operator.is_, now, before)):
                return True
        return False

    def admit(self, value: object) -> None:
        """Raise `Unsupported` unless a value, and all that it reaches, is harmless."""
        pending, found = [_Reference(value, ("", 0))], dict[int, Any]()
        while pending:
            value, where = pending.pop()
            if type(value) is int or id(value) in found or self.is_admitted(value):
                continue
            found[id(value)] = value
            try:
                if where[0] and _is_installed(value):
                    raise Unsupported(f"uses {getattr(value, '__name__', 'a library')}")
                pending += (
                    x if type(x) is _Reference else _Reference(x, where) for x in self._parts(value)
                )
            except Unsupported as refusal:
                raise refusal.at(where) from None
        self._admitted |= found

    def _parts(self, value: Any) -> list[Any]:
        kind = type(value)
        self.helpers_may_change |= id(value) in _CHANGERS or kind is collections.defaultdict
        if value is None or value is Ellipsis or is_library(value):
            return []
        if isinstance(value, SCALARS) and kind.__module__.split(".")[0] in _NUMBER_MODULES:
            return []
        if kind in (list, set, dict, collections.Counter, collections.defaultdict):
            self.watch(value)
            return [*contents_of(value), getattr(value, "default_factory", None)]
        if kind is Distribution and (pool := value._pool):
            return [*pool.dice, *pool.deck]
        if kind in (tuple, frozenset, Distribution, FrozenList):
            return [*value]
        if isinstance(value, FrozenDict):
            return [*contents_of(value), value.default_factory]
        if kind is types.MappingProxyType:
            return [*value, *value.values()]
        if rule := rule_of(value):
            defaults = [*value.__defaults__, *rule.defaults.values()]
            return [*defaults, *_function_parts(rule.function)]
        if is_chance(value):
            return [vars(value)["_chance"].function]
        if kind is types.FunctionType or kind is _Initialiser:
            function = value.function if kind is _Initialiser else value
            self.helpers_may_change |= may_change(function.__code__)
            given = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
            given += vars(function).values()
            return [*given, *_function_parts(function, is_initialiser=kind is _Initialiser)]
        if kind is functools.partial:
            return [value.func, *value.args, *value.keywords.values()]
        if kind is functools._lru_cache_wrapper:
            return [value.__wrapped__]
        if kind in (staticmethod, classmethod):
            return [value.__func__]
        if kind in (property, functools.cached_property):
            return [value.fget if kind is property else value.func]
        if kind is types.MethodType:
            return [value.__func__, value.__self__]
        if isinstance(value, type):
            return list(_class_parts(value))
        if isinstance(value, Expression):  # a position, as a constant
            position = value._parts()[1]
            return [position._rule.decorated, *position._state, *position._settings]
        fields = dict(getattr(value, "__dict__", {}))
        if dataclasses.is_dataclass(value):
            fields |= {x.name: getattr(value, x.name) for x in dataclasses.fields(value)}
        if isinstance(value, enum.Enum):
            return [kind, value.value, *(x for name, x in fields.items() if name[-1] != "_")]
        if kind is types.SimpleNamespace:
            return [*fields.values()]
        if dataclasses.is_dataclass(value) or isinstance(value, tuple):
            return [kind, *fields.values(), *(value if isinstance(value, tuple) else ())]
        if _is_plain_class(kind):
            return [kind, *fields.values()]
        raise Unsupported(f"uses {getattr(value, '__name__', 'a ' + kind.__name__)}")


def _function_parts(function: Any, is_initialiser: bool = False) -> Iterator[_Reference]:
    if type(function) is not types.FunctionType:
        raise Unsupported("is not a plain function")
    names = collections.ChainMap(function.__globals__, cast(Any, function).__builtins__)
    new = function.__code__.co_varnames[0] if is_initialiser else ""
    return _reached(function.__code__, names, cells_of(function), new)


class _Initialiser(NamedTuple):
    """An `__init__`, which may set the attributes of its new object."""

    function: Any


class _Reference(NamedTuple):
    """A value that some line reads."""

    value: Any
    where: Line


def _is_plain_class(kind: type) -> bool:
    """Tell whether a class is written in Python, with all that an instance holds in its dict."""
    bases = kind.__mro__[:-1]
    is_written = all(x.__flags__ & _HEAP_TYPE and "__slots__" not in vars(x) for x in bases)
    return is_written and "__dict__" in dir(kind) and not kind.__module__.startswith("symgame.")


def _class_parts(kind: type) -> Iterator[Any]:
    if type(kind) not in (type, enum.EnumType) or kind.__module__ in _LIBRARY_MODULES:
        raise Unsupported(f"uses {kind.__name__}")
    is_enum = issubclass(kind, enum.Enum)
    if is_enum and issubclass(kind, tuple | frozenset):
        raise Unsupported(f"uses {kind.__name__}, whose members are containers")
    special = _WORDING if issubclass(kind, tuple | int | str) else _SPECIAL
    for base in kind.__mro__:
        if base.__module__ in _LIBRARY_MODULES or base is typing.Generic:
            if base.__module__ == "builtins" and base not in (object, tuple, int, str):
                raise Unsupported(f"uses {kind.__name__}, a kind of {base.__name__}")
            continue
        for name, value in vars(base).items():
            is_special = name[0] == name[-1] == "_"
            if isinstance(value, (*_SLOTS, FIELD_GETTER)) or is_generated(value):
                continue
            if is_enum and (name in ("__new__", "__new_member__", "__init__") or name[-2:] != "__"):
                if not is_special and not isinstance(value, enum.property):
                    yield value
            elif (not is_special and name != "copy") or name in special:
                yield value
            elif (
                name == "__init__" and _is_plain_class(kind) and not dataclasses.is_dataclass(kind)
            ):
                yield _Reference(_Initialiser(value), ("", 0))
            elif hasattr(value, "__get__") and not name.startswith("__annotate"):
                raise Unsupported(f"uses {kind.__name__}, which defines {name}")
    if is_enum:
        yield from kind.__members__.values()  # type: ignore[attr-defined]
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        given = field.default, field.default_factory
        yield from (x for x in given if x is not dataclasses.MISSING)
    yield from getattr(kind, "_field_defaults", {}).values()


def _reached(
    code: types.CodeType, names: Mapping[str, Any], cells: Mapping[str, Any], new: str = ""
) -> Iterator[_Reference]:
    """Yield the outer values that some code reads, each with its line, and refuse any effect.

    The attributes of the variable `new` may be set.
    """
    on_top = None  # the variable that the last instruction loaded
    last: Any = _MISSING  # what the last instruction loaded, if that is known
    where = code.co_filename, code.co_firstlineno
    own = {name: x for name, x in cells.items() if name not in code.co_cellvars}
    for step in dis.get_instructions(code):
        if step.opname == "EXTENDED_ARG" and not step.is_jump_target:
            continue
        name, reads = step.argval, step.opname in ("LOAD_ATTR", "LOAD_METHOD")
        if isinstance(last, types.ModuleType) and (step.is_jump_target or not reads):
            raise Unsupported(f"passes on the module {last.__name__}", where)
        where = code.co_filename, (step.positions and step.positions.lineno) or where[1]
        before, last = _MISSING if step.is_jump_target else last, _MISSING
        variables = name if type(name) is tuple and "FAST" in step.opname else (name,)
        sets_new = step.opname == "STORE_ATTR" and on_top == new and not step.is_jump_target
        on_top = variables[-1] if step.opname.startswith("LOAD_FAST") else None
        if step.opname.startswith("STORE_FAST") and new in variables:
            raise Unsupported(f"assigns to {new}", where)
        if step.opname in _EFFECTS and not sets_new:
            raise Unsupported(_EFFECTS[step.opname], where)
        if step.opname in ("STORE_DEREF", "DELETE_DEREF") and name in own:
            raise Unsupported("changes an outer variable", where)
        if step.opname == "IS_OP" and not is_singleton(before):
            raise Unsupported("uses `is` where `==` would do", where)
        if reads and name.startswith(_PRYING) and name not in _OPEN_DUNDERS:
            raise Unsupported(f"reads {name}", where)
        if step.opname == "LOAD_CONST" or step.opname == "LOAD_COMMON_CONSTANT":
            last = name if step.opname == "LOAD_CONST" else object
            if isinstance(name, types.CodeType):
                yield from _reached(name, names, {x: own[x] for x in name.co_freevars if x in own})
            continue
        if step.opname == "LOAD_GLOBAL":
            last = names.get(name, _MISSING)
        elif step.opname == "LOAD_DEREF" and name in cells:
            last = cells[name]
        elif reads and isinstance(before, types.ModuleType | enum.EnumType):
            last = getattr(before, name, _MISSING)
            if isinstance(before, enum.EnumType):
                continue
        if last is not _MISSING and not isinstance(last, types.ModuleType):
            yield _Reference(last, where)
            last = last if step.opname != "LOAD_DEREF" or name in own else _MISSING
