"""Pickling a solution whole, so that the copy need not solve again.

A solution holds things that `pickle` refuses, such as closures, locks and memoryviews,
so its state is packed into bytes by a subclass of cloudpickle's pickler. What
`__main__` defines is left to the caller's own pickler, which sends it by name (`pickle`) or by
value (cloudpickle). A solution and a position sent together thus agree on their classes.
No pickler but symgame's own is changed.
"""

from __future__ import annotations

import ctypes
import functools
import inspect
import io
import pickle
import pkgutil
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from types import FunctionType
from typing import Any, Self, TypeAlias

import cloudpickle
import flint

from symgame.errors import FormatError
from symgame.models.phases import Phase
from symgame.numbers.reading import show
from symgame.rules.fingerprint import fingerprint
from symgame.rules.offers import SpecInterner
from symgame.rules.positions import Rule
from symgame.rules.reach import is_library, within_reach

# Some bytes, and the objects that they refer to without holding them.
Packed: TypeAlias = tuple[bytes, list[Any]]

_CACHED = type(functools.cache(len))
_C_FUNCTION = ctypes.CFUNCTYPE(None).__mro__[1]
_LOCK = type(threading.RLock())


class Picklable:
    """Makes `pickle` and `copy` work on a class with a `lock`; cached properties are dropped."""

    lock: Any

    def __getstate__(self) -> Packed:
        return self._pack(_is_for_the_caller)

    def __setstate__(self, state: Packed) -> None:
        vars(self).update(_unpack(*state))

    def __copy__(self) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        copy = object.__new__(type(self))
        copy.__setstate__(self._pack(_is_shared_by_copies))
        return copy

    def _pack(self, leaves_out: Callable[[Any], bool]) -> Packed:
        with self.lock:
            return _pack(_without_caches(self), leaves_out)


@functools.cache
def _cached_properties(kind: type) -> frozenset[str]:
    members = inspect.getmembers_static(kind)
    return frozenset(name for name, x in members if isinstance(x, functools.cached_property))


def _without_caches(thing: object) -> dict[str, Any]:
    """Return an object's attributes less its cached properties, some of which hold addresses."""
    cached = _cached_properties(type(thing))  # type: ignore[arg-type]
    return {name: value for name, value in vars(thing).items() if name not in cached}


def _is_ours(thing: Any) -> bool:
    return str(thing.__module__).startswith("symgame.")


def _is_named(thing: Any) -> bool:
    """Tell whether a function or a class can be found by its name, as `pickle` finds it."""
    found: Any = sys.modules.get(getattr(thing, "__module__", ""))
    for name in getattr(thing, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    return found is thing and thing is not None


def _is_for_the_caller(thing: Any) -> bool:
    if isinstance(thing, Rule):
        return _is_for_the_caller(thing.decorated)
    if isinstance(thing, (FunctionType, type, _CACHED)):
        return thing.__module__ == "__main__" and _is_named(thing)
    return isinstance(thing, Picklable)


def _is_shared_by_copies(thing: Any) -> bool:
    if isinstance(thing, FunctionType):  # symgame's own closures hold parts of the solution
        return not _is_ours(thing)
    return isinstance(thing, type | Rule | Picklable) or type(thing) is object


def _pack(thing: Any, leaves_out: Callable[[Any], bool]) -> Packed:
    file = io.BytesIO()
    packer = _Packer(file, leaves_out)
    packer.dump(thing)
    packer.refuse_strangers()
    return file.getvalue(), packer.left_out


def _unpack(content: bytes, left_out: list[Any]) -> Any:
    class Unpacker(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            found = super().find_class(module, name)
            return left_out.__getitem__ if found is _left_out else found

    return Unpacker(io.BytesIO(content)).load()


def _left_out(index: int) -> Any:
    """Stands in the bytes for a look-up in the list that travels beside them."""


class _LeftOut(list[Any]):
    """What a packed state refers to without holding it."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Send a notebook's definitions by value too, for a process that lacks them."""
        own = {index: x for index, x in enumerate(self) if not isinstance(x, Picklable)}
        if own and not hasattr(sys.modules["__main__"], "__file__"):
            others = {index: x for index, x in enumerate(self) if index not in own}
            with suppress(pickle.PicklingError, TypeError):  # by name may still do
                return _by_name_or_value, (pickle.dumps(own), _marks(own), by_value(own), others)
        return list, (list(self),)


def _marks(own: dict[int, Any]) -> tuple[list[bytes], str | None]:
    """Return two things, either of which shows definitions to be the ones that were sent."""
    return [x._identity for x in own.values() if isinstance(x, Rule)], fingerprint([*own.values()])


def _by_name_or_value(named: bytes, marks: Any, copied: bytes, others: dict[int, Any]) -> list[Any]:
    try:
        found = pickle.loads(named)
        rules, digest = _marks(found)
        is_same = rules == marks[0] or (digest is not None and digest == marks[1])
    except AttributeError:
        is_same = False
    found = (found if is_same else pickle.loads(copied)) | others
    return [found[index] for index in range(len(found))]


def by_value(thing: Any) -> bytes:
    """Pickle as cloudpickle does, which would send a notebook's cached functions by name."""
    _ByValue(file := io.BytesIO()).dump(thing)
    return file.getvalue()


class _ByValue(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: Any) -> Any:
        if type(thing) is _LeftOut:  # in this very pickle, so that all agree on their classes
            return list, (list(thing),)
        if type(thing) is _CACHED and (thing.__module__ == "__main__" or not _is_named(thing)):
            state = {name: x for name, x in vars(thing).items() if name != "cache_parameters"}
            return _cached, (thing.__wrapped__, thing.cache_parameters()), state
        return super().reducer_override(thing)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class _Packer(_ByValue):
    def __init__(self, file: io.BytesIO, leaves_out: Callable[[Any], bool]) -> None:
        super().__init__(file)
        self._leaves_out = leaves_out
        self.left_out = _LeftOut()
        self._rule_modules: set[str] = set()  # of the rules that may go by name
        self._named: list[Any] = []  # the user's functions that are not copied along
        self._copied: dict[int, Any] = {}  # objects that compare by identity

    def reducer_override(self, thing: Any) -> Any:
        kind: type = type(thing)
        if kind is Rule and _is_named(thing.decorated):
            self._rule_modules.add(thing.decorated.__module__)
        function = thing.decorated if kind is Rule else thing
        if type(function) is FunctionType and _is_named(function) and not _is_ours(function):
            self._named.append(function)
        is_unique = self._is_unique(thing)
        if self._leaves_out(thing) or (is_unique and self._leaves_out is _is_shared_by_copies):
            self.left_out.append(thing)
            return _left_out, (len(self.left_out) - 1,)
        if is_unique and (name := self._global_name(thing)):
            return pkgutil.resolve_name, (name,)
        if _has_only_identity(thing) and (kind is object or not is_library(kind.__module__)):
            self._copied[id(thing)] = thing
        if kind in _REDUCERS:
            return _REDUCERS[kind](thing)
        if isinstance(thing, _C_FUNCTION):  # a compiled kernel; without it the plain one runs
            return type(None), ()
        if _has_only_default_pickling(kind) and _cached_properties(kind):
            return object.__new__, (kind,), _without_caches(thing)
        return super().reducer_override(thing)

    def _is_unique(self, thing: Any) -> bool:
        """Tell whether the rules or symgame could fail to know a copy of it, as of a sentinel."""
        kind: Any = type(thing)
        if not _has_only_identity(thing):
            return False
        is_users = kind.__module__ in self._rule_modules and not _is_ours(kind)
        return kind is object or is_users

    def _global_name(self, thing: Any) -> str | None:
        """Return `module:name` for a global of symgame or of importable rules."""
        ours = [module for module in list(sys.modules) if module.startswith("symgame.")]
        names = [
            f"{module}:{name}"
            for module in (*ours, *self._rule_modules)
            for name, value in vars(sys.modules[module]).items()
            if value is thing
        ]
        return names[0] if names and not names[0].startswith("__main__:") else None

    def refuse_strangers(self) -> None:
        """Refuse to copy an object whose original the user's functions would go on to use."""
        if not self._copied:
            return
        for thing in within_reach(self._named, stop=lambda x: isinstance(x, Picklable)):
            if id(thing) in self._copied:
                raise FormatError(
                    f"{show(thing)} compares by identity, so the rules would not know its copy.",
                    "Make it a member of an Enum, or a frozen dataclass.",
                )


def _has_only_identity(thing: Any) -> bool:
    kind: Any = type(thing)
    return kind.__eq__ is object.__eq__ and not callable(thing) and not isinstance(thing, Enum)


@functools.lru_cache
def _has_only_default_pickling(kind: type) -> bool:
    """Tell whether a class is symgame's own, and is pickled as just its `__dict__`."""
    hooks = {"__reduce__", "__reduce_ex__", "__getstate__", "__slots__"}
    own = [base for base in kind.__mro__ if _is_ours(base)]
    plain = all(base in own or base.__module__ in ("abc", "typing") for base in kind.__mro__[:-1])
    return bool(own) and plain and not any(hooks & vars(base).keys() for base in own)


def _reduce_phase(phase: Phase) -> tuple[Any, ...]:
    # `run` is a nameless copy of the rules, which would take their module's globals along.
    state = {name: value for name, value in vars(phase).items() if name not in ("run", "hand_in")}
    return (
        Phase,
        (phase.rule, phase.values, phase.inherited, phase.interner, phase.first_state),
        state,
    )


def _reduce_interner(interner: SpecInterner) -> tuple[Any, ...]:
    # In the copy, the same `id` could be that of another distribution.
    return object.__new__, (SpecInterner,), vars(interner) | {"_by_identity": {}}


def _reduce_view(view: memoryview) -> tuple[Any, ...]:
    assert memoryview(view.obj).shape == view.shape, "only a view of a whole array is rebuilt"
    return memoryview, (view.obj,)


def _ring(names: tuple[str, ...], ordering: Any) -> Any:
    return flint.fmpq_mpoly_ctx.get(names, ordering)


def _polynomial(ring: Any, terms: dict[Any, Any]) -> Any:
    return ring.from_dict(terms)


_REDUCERS: dict[type, Callable[[Any], Any]] = {
    Phase: _reduce_phase,
    SpecInterner: _reduce_interner,
    memoryview: _reduce_view,
    _LOCK: lambda _: (threading.RLock, ()),
    flint.fmpz_poly: lambda x: (flint.fmpz_poly, (x.coeffs(),)),
    flint.fmpq_poly: lambda x: (flint.fmpq_poly, (x.coeffs(),)),
    flint.fmpq_mpoly: lambda x: (_polynomial, (x.context(), x.to_dict())),
    flint.fmpq_mpoly_ctx: lambda x: (_ring, (x.names(), x.ordering())),
}
