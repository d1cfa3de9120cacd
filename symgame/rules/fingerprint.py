"""A digest of all the code and constants that some rules reach, the same in every process.

Rules with equal fingerprints are the same game. The converse need not hold. Rules that reach
anything that cannot be read whole, such as a file or a module passed on, have no fingerprint.
"""

from __future__ import annotations

import dis
import functools
import hashlib
import sys
import types
from collections.abc import Iterator, Mapping
from numbers import Rational
from typing import Any

from symgame.distributions.distribution import Distribution
from symgame.rules.positions import Rule

# What these do is settled by their arguments, so their functions and classes are known by name.
_KNOWN_BY_NAME = """_abc _bisect _collections _functools _heapq _operator abc array bisect builtins
    cmath collections copy copyreg dataclasses decimal enum fractions functools gmpy2 heapq
    itertools math numbers numpy operator reprlib statistics sympy types typing symgame.errors
    symgame.models.chance symgame.rules symgame.numbers symgame.distributions
    symgame.runtime symgame.tables""".split()  # noqa: SIM905
# Except by these names, which lead to files, to chance, or to variables that no code names.
_WAYS_OUT = frozenset(
    """__annotations__ __builtins__ __dataclass_fields__ __globals__ __import__ __subclasses__
    DataSource eval exec fields fromfile fromregex genfromtxt get_type_hints getcontext globals id
    input load loadtxt memmap open open_memmap random""".split()  # noqa: SIM905
)
# Python's own notes on a class. They differ between processes, or repeat its methods.
_NOTES = frozenset(
    """__annotate_func__ __annotations__ __annotations_cache__ __dataclass_fields__
    __dataclass_params__ __firstlineno__ __module__ __orig_bases__ __parameters__
    __slotnames__ _abc_impl _value2member_map_""".split()  # noqa: SIM905
)
_PICKLING = ("__reduce_ex__", "__reduce__", "__getstate__", "__getnewargs__", "__getnewargs_ex__")
_FIELDS = {
    types.CodeType: "co_code co_consts co_names co_varnames co_freevars co_cellvars co_argcount "
    "co_posonlyargcount co_kwonlyargcount co_flags co_exceptiontable",
    types.MethodType: "__func__ __self__",
    types.MethodWrapperType: "__name__ __self__",
    staticmethod: "__func__",
    classmethod: "__func__",
    property: "fget fset fdel",
    functools.cached_property: "func",
    functools._lru_cache_wrapper: "__dict__",
    Rule: "name function parameters defaults endless",
}
_DESCRIPTORS = (
    *(types.MemberDescriptorType, types.GetSetDescriptorType, types.WrapperDescriptorType),
    *(types.MethodDescriptorType, types.ClassMethodDescriptorType),
)
_MOST_PARTS = 2_000_000  # which take a few seconds
_UNSET = types.SimpleNamespace()


class _Unknown(Exception):
    pass


def fingerprint(start: object) -> str | None:
    """Return the fingerprint of the game at a position, or `None` if it has none.

    >>> from symgame.games import pig
    >>> fingerprint(pig(goal=5)) == fingerprint(pig(goal=5)) != fingerprint(pig(goal=6))
    True
    """
    release = sys.implementation.cache_tag, sys.modules["symgame"].__version__
    digest = hashlib.sha256()
    met: dict[int, tuple[int, Any]] = {}  # it holds each thing, so that no `id` is used again
    pending: list[Any] = [start, release]
    try:
        for _ in range(_MOST_PARTS):
            if not pending:
                return digest.hexdigest()
            thing = pending.pop()
            if type(thing) in (str, bytes, int, float, complex, bool) or thing is None:
                text = hex(thing) if type(thing) is int else ascii(thing)
            elif id(thing) in met:
                text = f"@{met[id(thing)][0]}"
            else:
                # Equal constants may be one object in one process, and two in another.
                if type(thing) not in (tuple, frozenset) and not isinstance(thing, Rational):
                    met[id(thing)] = len(met), thing
                pending += (parts := _parts(thing))
                text = f"{type(thing).__name__}({len(parts)})"
            digest.update(f"{text}\n".encode())
    except Exception:  # an object of the user's may raise anything when it is looked into
        return None
    return None


def _is_known_by_name(module: object, name: str = "") -> bool:
    """Tell whether a module's code may be known by name. Refuse any other of Python's own."""
    path = str(module).split(".")
    if any(".".join(path[:end]) in _KNOWN_BY_NAME for end in (1, 2, 3)):
        if _WAYS_OUT.isdisjoint([*path, name]):
            return True
    elif path[0] not in sys.stdlib_module_names:
        return False
    raise _Unknown


def _parts(thing: Any) -> list[Any]:
    """Return all that a thing is made of."""
    kind = type(thing)
    if kind in (tuple, list):
        return [*thing]
    if kind in (set, frozenset):
        return sorted(thing, key=repr)
    if kind in (dict, types.MappingProxyType):
        return [*thing.items()]
    if kind is Distribution and not thing._gaps:  # without what it has cached
        return [*thing.items(), thing.tail]
    if kind in _FIELDS:
        return [getattr(thing, name) for name in _FIELDS[kind].split()]
    if kind is types.FunctionType:
        return _function_parts(thing)
    if kind is types.BuiltinFunctionType:
        owner = thing.__self__
        if owner is not None and not isinstance(owner, types.ModuleType):
            return [thing.__name__, owner]
        if _is_known_by_name(thing.__module__, thing.__name__):
            return [thing.__module__, thing.__name__]
        raise _Unknown
    if kind in _DESCRIPTORS:
        is_slot = kind is types.MemberDescriptorType or thing.__name__ in (
            "__dict__",
            "__weakref__",
        )
        if is_slot or _is_known_by_name(thing.__objclass__.__module__):
            return [thing.__name__, thing.__objclass__]
        raise _Unknown
    return _class_parts(thing) if isinstance(thing, type) else _instance_parts(thing)


def _class_parts(kind: type) -> list[Any]:
    # A class that a library makes for the user, as `make_dataclass` does, may bear its name.
    is_built_in = not kind.__flags__ & 1 << 9
    is_named = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
    is_known = _is_known_by_name(kind.__module__, kind.__name__)
    if is_known and (is_built_in or is_named or kind.__module__ == "collections"):
        return [kind.__module__, kind.__qualname__]
    members = {name: member for name, member in vars(kind).items() if name not in _NOTES}
    return [kind.__name__, type(kind), kind.__bases__, members]


def _instance_parts(thing: Any) -> list[Any]:
    """Return what pickle would store. Where the user's code says what, it may leave some out."""
    kind = type(thing)
    if kind is object:
        return []
    for hook in (getattr(kind, name, None) for name in _PICKLING):
        if isinstance(hook, types.FunctionType) and not _is_known_by_name(
            hook.__globals__["__name__"]
        ):
            raise _Unknown
    reduced = thing.__reduce_ex__(4)  # which modules, files and generators refuse
    if isinstance(reduced, str):
        if not _is_known_by_name(getattr(thing, "__module__", kind.__module__), reduced):
            raise _Unknown
        return [kind, reduced]
    items = [list(part) if isinstance(part, Iterator) else part for part in reduced[3:]]
    own = None if _is_known_by_name(kind.__module__) else getattr(thing, "__dict__", None)
    return [kind, *reduced[:3], *items, own]


def _function_parts(function: Any) -> list[Any]:
    code, rule = function.__code__, vars(function).get("_rule")
    given = [function.__name__, function.__defaults__, function.__kwdefaults__]
    if isinstance(rule, Rule) and rule.decorated is function:
        own = {name: x for name, x in vars(function).items() if name != "__wrapped__"}
        return [*given, own]
    home = function.__module__
    is_named = getattr(sys.modules.get(home), function.__name__, None) is function
    if is_named and _is_known_by_name(home, function.__name__):
        return [home, function.__name__]
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    outer = {name: cell.cell_contents for name, cell in cells.items()}
    home = function.__globals__.get("__name__")
    if _is_known_by_name(home, code.co_name) and not code.co_filename.startswith("<string"):
        if hasattr(function, "__wrapped__") and home in ("dataclasses", "reprlib"):
            return [function.__wrapped__]  # the guard round a generated `__repr__`
        return [home, code.co_qualname, *given, outer, vars(function)]
    names = {**function.__builtins__, **function.__globals__}
    return [code, *given, vars(function), *_read_by(code, names, outer)]


def _read_by(
    code: types.CodeType, names: Mapping[str, Any], outer: Mapping[str, Any]
) -> Iterator[Any]:
    """Yield the outer values that some code reads; of a module, the attributes that it reads."""
    last = _UNSET
    for step in dis.get_instructions(code):
        name, reads = step.argval, step.opname in ("LOAD_ATTR", "LOAD_METHOD")
        if step.opname == "EXTENDED_ARG":
            continue
        if step.opname.startswith("IMPORT") or (reads and name[0] == "_" and name in _WAYS_OUT):
            raise _Unknown
        if reads and isinstance(last, types.ModuleType) and not step.is_jump_target:
            last = getattr(last, name)
            continue
        if last is not _UNSET:
            yield last
        last = _UNSET
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):
            last = names.get(name, _UNSET)
        elif step.opname.startswith("LOAD") and step.opname.endswith("DEREF"):
            last = outer.get(name, _UNSET)
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _read_by(inner, names, outer)
