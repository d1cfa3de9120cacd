"""What the user's code reads beyond its arguments: globals, closures, and all that those hold.

Results are kept, so it matters when any of that changes, as it does all day in a notebook.
"""

from __future__ import annotations

import dis
import functools
import random
import sys
from collections import ChainMap, UserDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from itertools import islice
from types import CellType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from symgame.distributions.distribution import Distribution
from symgame.distributions.pools import Pool
from symgame.rules.positions import Expression, Position, Rule
from symgame.runtime.source import codes_in

_MOST_THINGS = 100_000
_NEAREST, _SMALL = 50, 256  # things, and items of each, that are no bulk
_LIBRARIES = {*sys.stdlib_module_names, "symgame", "sympy", "numpy", "scipy", "networkx", "pandas"}
_ATOMS = frozenset([int, str, float, bool, type(None)])
_ABSENT = object()

# What gives the present contents of something that can change.
Reader = Callable[[], Any]
Watch = Callable[[Reader], Any]


def is_library(module: object) -> bool:
    """Tell whether a module is Python's own or a library's, and so is taken not to change."""
    return module != "__main__" and str(module).partition(".")[0] in _LIBRARIES


class Snapshot:
    """The contents, at one moment, of all that some roots reach. A pickled copy is empty.

    >>> prizes = [1]
    >>> before = Snapshot({"prizes": prizes})
    >>> before.has_changed(), prizes.append(2), before.has_changed()
    (False, None, True)
    """

    def __init__(self, *roots: Any) -> None:
        self._contents: list[tuple[Reader, Any]] = []
        things = list(within_reach(roots, watch=self._watch))
        self.rules = {x for x in things if type(x) is Rule}
        self.functions = list(filter(is_users_function, things))  # methods included
        self.generators = list(filter(_is_generator, things))

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot, ()

    def has_changed(self) -> bool:
        """Tell whether anything differs now."""
        return not all(_is_same(read(), before) for read, before in self._contents)

    def ignore_changes(self) -> None:
        """Stop watching what differs now: the code has just run, so that is a memo or a log."""
        self._contents = [(read, old) for read, old in self._contents if _is_same(read(), old)]

    def ignore_bulk(self) -> None:
        """Watch only the nearest small things, so that a look takes next to no time."""
        small = (x for x in self._contents if isinstance(x[1], Sized) and len(x[1]) <= _SMALL)
        self._contents = list(islice(small, _NEAREST))

    def _watch(self, read: Reader) -> Any:
        self._contents.append((read, now := read()))
        return now


def _read(read: Reader) -> Any:
    return read()


def within_reach(
    roots: Iterable[Any], stop: Callable[[Any], bool] = lambda _: False, watch: Watch = _read
) -> Iterator[Any]:
    """Yield some objects and all that they name or hold, but nothing beyond one that `stop`s.

    Whatever can change is read through `watch`.
    """
    pending = list(roots)
    met = set(map(id, pending))
    for thing in pending:  # which grows meanwhile
        yield thing
        for part in _parts(thing, watch) if len(met) < _MOST_THINGS and not stop(thing) else ():
            if type(part) not in _ATOMS and id(part) not in met:
                met.add(id(part))
                pending.append(part)


def _parts(thing: Any, watch: Watch) -> Iterator[Any]:
    kind = type(thing)
    if kind is FunctionType:
        yield from _function_parts(thing, watch)
    elif isinstance(thing, tuple | frozenset):
        yield from (*thing, kind)
    elif isinstance(thing, dict | MappingProxyType | ChainMap | UserDict):
        yield from watch(lambda: [*thing, *thing.values()])
        yield thing.default_factory if isinstance(thing, defaultdict) else None
    elif isinstance(thing, list | set | deque):
        yield from watch(functools.partial(list, thing))
    elif kind is np.ndarray:
        watch(thing.tobytes if thing.size < _MOST_THINGS else thing.sum)
        yield from thing.flat if thing.dtype == object else ()
    elif isinstance(thing, Expression):
        yield from (*thing._operands(), thing._rule if isinstance(thing, Position) else None)
    elif kind is Rule:
        yield from (thing.function, *thing.defaults.values())
    elif _is_generator(thing):
        return
    elif isinstance(thing, type):
        if not is_library(thing.__module__):
            yield from thing.__bases__
            yield from watch(lambda: [x for n, x in vars(thing).items() if n[-2:] != "__"])
            yield from vars(thing).values()
    elif kind is functools.partial:
        yield from (thing.func, thing.args, thing.keywords)
    elif isinstance(thing, Distribution | Pool):
        # It never changes, but it fills caches of its own, which would look like a change.
        yield from vars(thing).values() if watch is _read else ()
    elif kind.__name__ == "SimpleNamespace" or not is_library(kind.__module__):
        slots = getattr(kind, "__slots__", ())
        yield from (kind, *watch(lambda: [getattr(thing, x, None) for x in slots]))
        yield getattr(thing, "__dict__", None)
    elif callable(thing) or kind in (MethodType, classmethod, property):
        for name in ("__wrapped__", "__func__", "__self__", "fget"):
            yield getattr(thing, name, None)


def _function_parts(function: FunctionType, watch: Watch) -> Iterator[Any]:
    yield from (vars(function).get(name) for name in ("_rule", "__wrapped__"))
    yield from (function.__defaults__, function.__kwdefaults__)
    if not is_users_function(function):
        return
    for cell in function.__closure__ or ():
        yield from watch(functools.partial(contents_of, cell))
    steps = global_steps(function.__code__)
    names = tuple({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})
    held = watch(functools.partial(_values_of, function.__globals__, names))
    yield from held
    modules = [x for x in held if isinstance(x, ModuleType)]
    for module in modules:  # which grows, by those of a package
        if not is_library(module.__name__):
            names = names_in(function.__code__)
            yield from (held := watch(functools.partial(_values_of, vars(module), names)))
            modules += [x for x in held if isinstance(x, ModuleType) and x not in modules]


def is_users_function(thing: Any) -> bool:
    """Tell whether something is a function that the user wrote; `@game`'s own wrapper is none."""
    space = thing.__globals__ if type(thing) is FunctionType else None
    return space is not None and not is_library(space.get("__name__")) and "__rule" not in space


def _is_generator(thing: Any) -> bool:
    """Tell whether something is a random generator; `purity` watches the global ones anyway."""
    module = sys.modules.get("numpy.random")
    kinds = (module.Generator, module.RandomState) if module else ()
    is_global = thing is random.random.__self__ or (module and thing is module.random.__self__)  # type: ignore[attr-defined]
    return isinstance(thing, (random.Random, *kinds)) and not is_global


def contents_of(cell: CellType) -> list[Any]:
    """Return a closure variable's value in a list, which is empty if it has none yet."""
    with suppress(ValueError):
        return [cell.cell_contents]
    return []


def _values_of(space: Mapping[str, Any], names: tuple[str, ...]) -> list[Any]:
    return [space.get(name, _ABSENT) for name in names]


def _is_same(now: Any, before: Any) -> bool:
    try:
        return bool(now == before)  # which is quick where the items are the very same
    except Exception:  # arrays, say, which are then not the very same
        return False


@functools.lru_cache(maxsize=1024)
def names_in(code: CodeType) -> tuple[str, ...]:
    """Return the names of the globals and the attributes that some code uses."""
    return tuple({name for each in codes_in(code) for name in each.co_names})


@functools.lru_cache(maxsize=1024)
def global_steps(code: CodeType) -> tuple[dis.Instruction, ...]:
    """Return the instructions by which some code reads, sets or deletes a global."""
    steps = (step for each in codes_in(code) for step in dis.get_instructions(each))
    return tuple(step for step in steps if step.opname.endswith("_GLOBAL"))
