"""A kernel's machine code: compiled once, cached on disk, and loaded without numba.

Starting numba takes most of a second even when its own cache is full, which is longer than many
large games take. Loading the same code with llvmlite alone takes a twentieth of that.
"""

from __future__ import annotations

import ctypes
import pickle
import sys
from collections.abc import Callable, Iterator
from importlib.util import cache_from_source
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeAlias

from symgame.runtime import disk_cache

Kernel: TypeAlias = Callable[..., Any]
# The type of an argument: `None` for an integer, `(scalar type, axes)` for an array, and
# `(field names, layouts)` for a tuple, with no names if it is a plain one.
Layout: TypeAlias = tuple[Any, Any] | None
# Of a kernel that is itself the C function `int64 f(void *, int64)`, and takes two integers.
DIRECT: Layout = "direct", ()

_ENTRY = "kernel"
_COMPILER = [Path(__file__).with_name(name) for name in ("compiler.py", "simd.py")]

_loaded: dict[tuple[Kernel, Layout], Kernel] = {}
_compiled_from: dict[FunctionType, bytes] = {}


def machine_code(kernel: Kernel, layout: Layout, may_compile: bool) -> Kernel | None:
    """Return a kernel as a function of its arguments' words, or `None` if it is not compiled."""
    if (kernel, layout) not in _loaded:
        from llvmlite import binding as llvm

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        triple, cpu = llvm.get_process_triple(), llvm.get_host_cpu_name()
        features = llvm.get_host_cpu_features().flatten()
        target = llvm.Target.from_triple(triple).create_target_machine(cpu, features, jit=True)

        functions: list[FunctionType] = []
        key = repr([layout, triple, cpu, features, sys.implementation.cache_tag]).encode()
        key += b"".join(_fingerprint(kernel, functions))
        key += b"".join(path.read_bytes() for path in _COMPILER)
        paths = [folder / f"{kernel.__name__}-{disk_cache.tag(key)}.code" for folder in _folders()]
        code = next(filter(None, (disk_cache.read(path, key) for path in paths)), None)
        if code is None:
            if not may_compile:
                return None
            from symgame.native.compiler import compile_kernel

            _require_unchanged(functions)
            code = bytes(target.emit_object(compile_kernel(functions, layout, _ENTRY)))
            any(disk_cache.write(path, key, code) for path in paths)
        _loaded[kernel, layout] = _load(code, target, layout == DIRECT)
    return _loaded[kernel, layout]


def _folders() -> list[Path]:
    # Never $SYMGAME_CACHE, which may be shared with people whose code must not run.
    return [Path(cache_from_source(__file__)).parent, disk_cache.user_folder()]


def _fingerprint(value: Any, functions: list[FunctionType]) -> Iterator[bytes]:
    """Yield all that a function's machine code depends on, and list the functions that it reaches.

    numba freezes global constants into the code, so their values count, wherever they come from.
    """
    if not isinstance(value, FunctionType):
        yield pickle.dumps(value)
        return
    is_new = value not in functions
    if is_new:
        functions.append(value)
    yield pickle.dumps(functions.index(value))
    if is_new:
        value = vars(value).get("to_compile", value)
        code = value.__code__
        yield repr([_instructions(code), value.__defaults__]).encode()
        reached = [cell.cell_contents for cell in value.__closure__ or ()]
        reached += [value.__globals__[x] for x in code.co_names if x in value.__globals__]
        for item in reached:
            if not isinstance(item, ModuleType):
                yield from _fingerprint(item, functions)
            elif item.__name__ != "numpy":  # whose functions numba has its own versions of
                members = (vars(item)[x] for x in code.co_names if x in vars(item))
                reached += [x for x in members if not isinstance(x, ModuleType)]


def _require_unchanged(functions: list[FunctionType]) -> None:
    """Refuse a patched function: numba would reuse its old code, which would then be cached."""
    for function in functions:
        fingerprint = b"".join(_fingerprint(function, []))
        if _compiled_from.setdefault(function, fingerprint) != fingerprint:
            raise RuntimeError(f"{function.__name__} has changed since it was compiled")


def _instructions(code: CodeType) -> Any:
    if any(isinstance(constant, CodeType) for constant in code.co_consts):
        raise TypeError(f"The kernel {code.co_name} has a nested function or a comprehension.")
    return code.co_code, code.co_consts, code.co_names, code.co_varnames


def _load(code: bytes, target: Any, is_direct: bool) -> Kernel:
    from llvmlite import binding as llvm

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    if not (address := engine.get_function_address(_ENTRY)):
        raise OSError("The machine code has no entry point.")
    second = ctypes.c_int64 if is_direct else ctypes.c_void_p
    function = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, second)(address)
    function.owner = engine, code  # type: ignore[attr-defined]

    def call(words: Any) -> int:
        table = (ctypes.c_ssize_t * len(words))(*words) if type(words) is list else words
        return int(function(table, table))

    return function if is_direct else call
