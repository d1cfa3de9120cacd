"""Kernels as machine code: numba compiles them once, and later processes load them without it.

Starting numba takes most of a second even when its own cache is full, which is longer than many
large games take. Loading the same code with llvmlite alone takes a twentieth of that.
"""

from __future__ import annotations

import ctypes
import inspect
import platform
import re
import sysconfig
from collections.abc import Callable
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any, TypeAlias

from platformdirs import user_cache_path

from symgame.solvers import kernels
from symgame.values.keeping import keep, recall, tag

Kernel: TypeAlias = Callable[..., int]
# For each argument, the names of its arrays' types; an integer has none.
Signature: TypeAlias = tuple[tuple[str, ...], ...]

_ENTRY = "kernel"
# What numba's code calls in order to raise or to free, neither of which a kernel ever does.
_RUNTIME = re.compile("numba_|NRT_|_?Py")

_loaded: dict[tuple[Kernel, Signature], Kernel] = {}


def machine_code(kernel: Kernel, signature: Signature, may_compile: bool) -> Kernel | None:
    """Return a compiled kernel, if any. For each tuple of arrays it takes their two `tables`."""
    if (kernel, signature) not in _loaded:
        key = f"{signature} {sysconfig.get_platform()} {platform.machine()}".encode() + _sources()
        name = f"{kernel.__name__}-{tag(key)}.code"
        # Never in $SYMGAME_CACHE, which may be shared with people whose code must not run.
        own = Path(cache_from_source(kernels.__file__)).with_name(name)
        paths = own, user_cache_path("symgame", appauthor=False) / name
        code = next(filter(None, (recall(path, key) for path in paths)), None)
        if code is None:
            if not may_compile or _is_switched_off():
                return None
            code = _compile(kernel, signature)
            any(keep(path, key, code) for path in paths)
        _loaded[kernel, signature] = _load(code, signature)
    return _loaded[kernel, signature]


def tables(arrays: tuple[Any, ...]) -> tuple[Any, Any]:
    """Return the addresses and the lengths of some arrays."""
    assert all(array.flags.c_contiguous for array in arrays)
    table = ctypes.c_size_t * len(arrays)
    return table(*[array.ctypes.data for array in arrays]), table(*map(len, arrays))


@cache
def _sources() -> bytes:
    return Path(kernels.__file__).read_bytes() + Path(__file__).read_bytes()


def _is_switched_off() -> bool:
    """Tell whether `NUMBA_DISABLE_JIT` is set, as it often is to measure coverage."""
    from numba import config

    return bool(vars(config)["DISABLE_JIT"])


def _target() -> Any:
    from llvmlite import binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # No particular processor, so that machines can share a cache.
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)


def _load(code: bytes, signature: Signature) -> Kernel:
    from llvmlite import binding as llvm

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    pointers, number = [ctypes.c_void_p] * 2, [ctypes.c_int64]
    kinds = [kind for names in signature for kind in (pointers if names else number)]
    function = ctypes.CFUNCTYPE(ctypes.c_int64, *kinds)(engine.get_function_address(_ENTRY))
    function.owner = engine, code  # type: ignore[attr-defined]
    return function


def _compile(kernel: Kernel, signature: Signature) -> bytes:
    from llvmlite import binding as llvm

    callback = _callback(kernel, signature)
    module = llvm.parse_assembly(callback.inspect_llvm())
    module.get_function(callback.native_name).name = _ENTRY
    stubs = [f'target triple = "{module.triple}"', "declare void @llvm.trap()"]
    for value in (*module.functions, *module.global_variables):
        if value.is_declaration and _RUNTIME.match(value.name):
            trap = f"define void @{value.name}() {{ call void @llvm.trap() unreachable }}"
            stubs.append(trap if value.is_function else f"@{value.name} = global i8 0")
    module.link_in(llvm.parse_assembly("\n".join(stubs)))
    return bytes(_target().emit_object(module))


def _callback(kernel: Kernel, signature: Signature) -> Any:
    """Return a C function that rebuilds the arrays from their tables, and calls the kernel."""
    import numba
    import numpy as np
    from numba import types

    _register()
    parameters, kinds, arguments = [], [], []
    for i, names in enumerate(signature):
        if names:
            parameters += [f"at{i}", f"size{i}"]
            kinds += [types.CPointer(types.voidptr), types.CPointer(types.intp)]
            arrays = (f"carray(at{i}[{j}], size{i}[{j}], np.{x})," for j, x in enumerate(names))
            arguments.append(f"({' '.join(arrays)})")
        else:
            parameters.append(f"number{i}")
            kinds.append(types.int64)
            arguments.append(f"number{i}")
    scope = {"kernel": kernel, "carray": numba.carray, "np": np}
    entry = eval(f"lambda {', '.join(parameters)}: kernel({', '.join(arguments)})", scope)
    return numba.cfunc(types.int64(*kinds), error_model="numpy")(entry)


@cache
def _register() -> None:
    from numba.extending import register_jitable

    for _, function in inspect.getmembers(kernels, inspect.isfunction):
        register_jitable(_nrt=False, error_model="numpy")(function)
