"""Compiling a kernel with numba into an LLVM module that needs neither numba nor Python."""

from __future__ import annotations

import re
from collections import namedtuple
from functools import cache
from itertools import count
from types import FunctionType
from typing import Any

import numba
from llvmlite import binding as llvm
from numba import types
from numba.extending import overload

from symgame.native.machine_code import DIRECT
from symgame.native.simd import INSTRUCTIONS

# What numba's code calls in order to raise or to free, neither of which a kernel ever does.
_RUNTIME = re.compile("numba_|NRT_|_?Py")


@cache
def _register(function: FunctionType) -> None:
    """Let compiled code call a function, without numba's memory management."""
    body = vars(function).get("to_compile", function)
    options = {"_nrt": False, "error_model": "numpy", "forceinline": "is_inlined" in vars(body)}
    overload(function, jit_options=options, strict=False)(lambda *args, **kwargs: body)


def compile_kernel(functions: list[FunctionType], layout: Any, entry: str) -> Any:
    """Return a module whose C function `entry` calls the first of some functions.

    It takes the table of its arguments' words twice: as addresses, and as integers.
    """
    if vars(numba.config)["DISABLE_JIT"]:
        raise RuntimeError("numba's DISABLE_JIT is set")
    for function in functions:
        if function not in INSTRUCTIONS:
            _register(function)
    signature = types.int64(types.CPointer(types.voidptr), types.CPointer(types.intp))
    if layout == DIRECT:
        signature = types.int64(types.intp, types.int64)
    callback = numba.cfunc(signature, error_model="numpy")(_caller(functions[0], layout))
    module = llvm.parse_assembly(callback.inspect_llvm())
    module.get_function(callback.native_name).name = entry
    stubs = [f'target triple = "{module.triple}"', "declare void @llvm.trap()"]
    for value in (*module.functions, *module.global_variables):
        if value.is_declaration and _RUNTIME.match(value.name):
            trap = f"define void @{value.name}() {{ call void @llvm.trap() unreachable }}"
            stubs.append(trap if value.is_function else f"@{value.name} = global i8 0")
    module.link_in(llvm.parse_assembly("\n".join(stubs)))
    return module


def _caller(kernel: FunctionType, layout: Any) -> Any:
    """Return a function that rebuilds a kernel's arguments from their words, and calls it."""
    scope: dict[str, Any] = {"kernel": kernel, "carray": numba.carray}
    if layout == DIRECT:
        return lambda first, second: kernel(first, second)
    word = count()

    def named(value: Any) -> str:
        scope[name := f"type{len(scope)}"] = value
        return name

    def source(layout: Any) -> str:
        match layout:
            case None:
                return f"integers[{next(word)}]"
            case scalar, int(axes):
                address = f"addresses[{next(word)}]"
                return f"carray({address}, {source(((), (None,) * axes))}, {named(scalar)})"
        fields, parts = layout
        maker = named(namedtuple("Arrays", fields)) if fields else ""
        return f"{maker}({''.join(f'{source(part)}, ' for part in parts)})"

    return eval(f"lambda addresses, integers: kernel{source(layout)} or 0", scope)
