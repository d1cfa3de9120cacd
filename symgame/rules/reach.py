"""What the user's code reads beyond its arguments: globals, closures, and all that those hold."""

from __future__ import annotations

import dis
import functools
import math
import random
import sys
import zlib
from array import array
from collections import ChainMap, UserDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from operator import methodcaller
from types import CellType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from symgame.distributions.distribution import Distribution
from symgame.distributions.pools import Pool
from symgame.rules.positions import Expression, Position, Rule
from symgame.runtime.late import is_graph
from symgame.runtime.source import codes_in

_MOST_THINGS = 100_000
_LIBRARIES = {"symgame", "sympy", "mpmath", "numpy", "scipy", "networkx", "pandas", "tqdm"}
_ATOMS = frozenset([int, str, float, bool, type(None), Fraction])
_MAPPINGS = (dict, MappingProxyType, ChainMap, UserDict)
_COLLECTIONS = (list, set, deque, array, bytearray)
ABSENT = object()  # the value of a variable that has none


def is_library(module: object) -> bool:
    """Tell whether a module is Python's own or a library's, and so is taken not to change."""
    package = str(module).partition(".")[0]
    return package in _LIBRARIES or (package in sys.stdlib_module_names and package != "__main__")


def is_users_function(thing: object) -> bool:
    """Tell whether something is a function that the user wrote; `@game`'s own wrapper is none."""
    space = thing.__globals__ if type(thing) is FunctionType else None
    return space is not None and not is_library(space.get("__name__")) and "__rule" not in space


def is_generator(thing: object) -> bool:
    """Tell whether something is a random generator; `purity` watches the global ones anyway."""
    module = sys.modules.get("numpy.random")
    kinds = (module.Generator, module.RandomState) if module else ()
    is_global = thing is random.random.__self__ or (module and thing is module.random.__self__)  # type: ignore[attr-defined]
    return isinstance(thing, (random.Random, *kinds)) and not is_global


class Variables(NamedTuple):
    """Some names in the globals of a module, or in the attributes of a class."""

    home: str
    space: Mapping[str, Any]
    names: tuple[str, ...]


class Labelled(NamedTuple):
    """A graph with some of its attributes, or a DataFrame with some of its columns.

    Users note a solution's answers there, under new names, and that changes no game.
    If `names` has `...`, all count, new ones too.
    """

    data: Any
    names: set[Any]


class _Slots(NamedTuple):
    instance: Any


def contents_of(holder: Any) -> list[Any]:
    """Return what something that can change holds now; of a dict, the keys and then the values."""
    if isinstance(holder, _COLLECTIONS):
        return [*holder]
    if type(holder) is Variables:
        return [holder.space.get(name, ABSENT) for name in holder.names]
    if type(holder) is CellType:
        with suppress(ValueError):  # it has no value yet
            return [holder.cell_contents]
        return []
    if isinstance(holder, _MAPPINGS):
        return [*holder, *holder.values()]
    if type(holder) is _Slots:
        return [getattr(holder.instance, name, None) for name in holder.instance.__slots__]
    if isinstance(holder, np.ndarray):
        return [*holder.flat] if holder.dtype == object else [zlib.crc32(holder.tobytes())]
    if type(holder) is Labelled:
        shape, columns = _columns(holder.data)
        names = (x for x in columns if x in holder.names or ... in holder.names)
        return [*shape, *(x for name in names for x in columns[name])]
    return [*holder]


def _columns(data: Any) -> tuple[list[Any], Mapping[Any, Iterable[Any]]]:
    """Return the shape of a graph or of pandas' data, and the contents under each name."""
    if is_graph(data):
        values, rows = methodcaller("values"), [*data._adj.values()]
        edges = chain.from_iterable(map(values, rows))
        edges = chain.from_iterable(map(values, edges)) if data.is_multigraph() else edges
        notes = [data.graph, *data._node.values(), *edges]
        shape = [*data, *map(len, rows), *chain.from_iterable(rows), len(notes)]
        names = dict.fromkeys(chain.from_iterable(notes))
        return shape, {x: map(methodcaller("get", x), notes) for x in names}
    columns = data.items() if data.ndim > 1 else [(None, data)]
    cells = {name: [name, *contents_of(column.to_numpy())] for name, column in columns}
    return contents_of(data.index.to_numpy()), cells


def _is_pandas(thing: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(thing, (pandas.DataFrame, pandas.Series))


Reader = Callable[[Any], list[Any]]


def within_reach(
    roots: Iterable[Any], stop: Callable[[Any], bool] = lambda _: False, read: Reader = contents_of
) -> Iterator[Any]:
    """Yield some objects and all that they name or hold, but nothing beyond one that `stop`s.

    Whatever can change is given to `read`. Without one, the search is cut short in bulky data.
    """
    pending = list(roots)
    met, most = set(map(id, pending)), _MOST_THINGS if read is contents_of else math.inf
    for thing in pending:  # which grows meanwhile
        yield thing
        for part in _parts(thing, read) if len(met) < most and not stop(thing) else ():
            if type(part) not in _ATOMS and id(part) not in met:
                met.add(id(part))
                pending.append(part)


def _parts(thing: Any, read: Reader) -> Iterable[Any]:
    kind = type(thing)
    if kind is tuple or kind is frozenset:
        return thing  # type: ignore[no-any-return]
    if kind is FunctionType:
        return _function_parts(thing, read)
    if kind is defaultdict:
        return *read(thing), thing.default_factory
    if isinstance(thing, _MAPPINGS + _COLLECTIONS):
        return read(thing)
    if isinstance(thing, Expression):
        return *thing._operands(), thing._rule if isinstance(thing, Position) else None
    if isinstance(thing, tuple | frozenset):
        return *thing, kind
    if isinstance(thing, np.ndarray) and kind is not np.memmap:
        return read(thing)
    if is_graph(thing) or _is_pandas(thing):
        return read(Labelled(thing, {*_columns(thing)[1]}))
    if kind is Rule:
        return thing.function, *thing.defaults.values()
    if isinstance(thing, type):
        if is_library(thing.__module__):
            return ()
        names = tuple(name for name in vars(thing) if name[-2:] != "__")
        read(Variables(thing.__qualname__, vars(thing), names))
        return *thing.__bases__, *vars(thing).values()
    if kind is functools.partial:
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, Distribution | Pool):
        # It never changes, but it fills caches of its own, which would look like a change.
        return vars(thing).values() if read is contents_of else ()
    if kind.__name__ == "SimpleNamespace" or not (
        is_library(kind.__module__) or is_generator(thing)
    ):
        slots = read(_Slots(thing)) if getattr(kind, "__slots__", ()) else ()
        return kind, *slots, getattr(thing, "__dict__", None)
    if callable(thing) or kind in (MethodType, classmethod, property):
        return [getattr(thing, x, None) for x in ("__wrapped__", "__func__", "__self__", "fget")]
    return ()


def _function_parts(function: FunctionType, read: Reader) -> Iterator[Any]:
    yield from (vars(function).get(name) for name in ("_rule", "__wrapped__"))
    yield from (function.__defaults__, function.__kwdefaults__)
    if not is_users_function(function):
        return
    for cell in function.__closure__ or ():
        yield from read(cell)
    steps, space = global_steps(function.__code__), function.__globals__
    names = tuple({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})
    yield from (held := read(Variables(str(space.get("__name__")), space, names)))
    modules = [x for x in held if isinstance(x, ModuleType)]
    for module in modules:  # which grows, by those of a package
        if not is_library(module.__name__):
            names = names_in(function.__code__)
            yield from (held := read(Variables(module.__name__, vars(module), names)))
            modules += [x for x in held if isinstance(x, ModuleType) and x not in modules]


@functools.lru_cache(maxsize=1024)
def names_in(code: CodeType) -> tuple[str, ...]:
    """Return the names of the globals and the attributes that some code uses."""
    return tuple({name for each in codes_in(code) for name in each.co_names})


@functools.lru_cache(maxsize=1024)
def global_steps(code: CodeType) -> tuple[dis.Instruction, ...]:
    """Return the instructions by which some code reads, sets or deletes a global."""
    steps = (step for each in codes_in(code) for step in dis.get_instructions(each))
    return tuple(step for step in steps if step.opname.endswith("_GLOBAL"))
