"""A kernel's machine code: compiled once by LLVM, cached on disk, and loaded by later processes."""

from __future__ import annotations

import ctypes
import pickle
import sys
from collections.abc import Callable, Iterator
from importlib.util import cache_from_source
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

from symgame.runtime import disk_cache

if TYPE_CHECKING:
    from symgame.native.translator import Layout

Kernel: TypeAlias = Callable[..., Any]

_ENTRY = "kernel"
_COMPILER = "assembly", "machine_code", "operations", "translator", "values"
_loaded: dict[tuple[Kernel, Layout], Kernel] = {}


def machine_code(kernel: Kernel, layout: Layout) -> Kernel:
    """Return a kernel as the C function that `translator.translate` describes."""
    if (kernel, layout) not in _loaded:
        import llvmlite
        from llvmlite import binding as llvm

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        triple, cpu = llvm.get_process_triple(), llvm.get_host_cpu_name()
        features = llvm.get_host_cpu_features().flatten()
        target = llvm.Target.from_triple(triple).create_target_machine(cpu, features, jit=True)

        versions = llvmlite.__version__, llvm.llvm_version_info, sys.implementation.cache_tag
        key = repr([layout, triple, cpu, features, versions]).encode()
        key += b"".join(_fingerprint(kernel, []))
        key += b"".join(Path(__file__).with_name(f"{x}.py").read_bytes() for x in _COMPILER)
        paths = [folder / f"{kernel.__name__}-{disk_cache.tag(key)}.code" for folder in _folders()]
        code = next(filter(None, (disk_cache.read(path, key) for path in paths)), None)
        if code is None:
            code = _compile(kernel, layout, target)
            any(disk_cache.write(path, key, code) for path in paths)
        _loaded[kernel, layout] = _load(code, target)
    return _loaded[kernel, layout]


def _compile(kernel: Any, layout: Layout, target: Any) -> bytes:
    from llvmlite import binding as llvm

    from symgame.native.translator import translate
    from symgame.native.values import VECTOR

    assembly = translate(kernel, layout, _ENTRY)
    module = llvm.parse_assembly(assembly)
    module.triple, module.data_layout = target.triple, str(target.target_data)
    module.verify()
    # Except in kernels with lanes, loops go round only a few times, and are best left as they are.
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_unrolling = tuning.loop_vectorization = VECTOR in assembly
    passes = llvm.create_pass_builder(target, tuning)
    passes.getModulePassManager().run(module, passes)
    return bytes(target.emit_object(module))


def _folders() -> list[Path]:
    # Never $SYMGAME_CACHE, which may be shared with people whose code must not run.
    return [Path(cache_from_source(__file__)).parent, disk_cache.user_folder()]


def _fingerprint(value: Any, functions: list[FunctionType]) -> Iterator[bytes]:
    """Yield all that a function's machine code depends on, and list the functions that it reaches.

    Global constants become part of the code, so their values count, wherever they come from.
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
        yield repr([_instructions(code), vars(value).get("inlining")]).encode()
        reached = [cell.cell_contents for cell in value.__closure__ or ()]
        reached += [value.__globals__[x] for x in code.co_names if x in value.__globals__]
        for item in reached:
            if not isinstance(item, ModuleType):
                yield from _fingerprint(item, functions)
            elif item.__name__ != "numpy":  # which only the plain Python of `lanes` uses
                members = (vars(item)[x] for x in code.co_names if x in vars(item))
                reached += [x for x in members if not isinstance(x, ModuleType)]


def _instructions(code: CodeType) -> Any:
    if any(isinstance(constant, CodeType) for constant in code.co_consts):
        raise TypeError(f"The kernel {code.co_name} has a nested function or a comprehension.")
    return code.co_code, code.co_consts, code.co_names, code.co_varnames


def _load(code: bytes, target: Any) -> Kernel:
    from llvmlite import binding as llvm

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    if not (address := engine.get_function_address(_ENTRY)):
        raise OSError("The machine code has no entry point.")
    function = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64)(address)
    function.owner = engine, code  # type: ignore[attr-defined]
    return function
