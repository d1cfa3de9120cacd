"""Teaching numba `foreign`, and `lanes`: LLVM vectors, which stay in SIMD registers anywhere."""

from __future__ import annotations

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from symgame.native import foreign, lanes

_VECTOR = ir.VectorType(ir.DoubleType(), lanes.LANES)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_LANES = _Lanes(name=f"lanes{lanes.LANES}")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(code: Any, array: Any, start: Any) -> Any:
    return code.bitcast(code.gep(array.data, [start]), _VECTOR.as_pointer())


def _every(code: Any, number: Any) -> Any:
    vector = _VECTOR(None)
    for lane in range(lanes.LANES):
        vector = code.insert_element(vector, number, ir.IntType(32)(lane))
    return vector


def _call(code: Any, address: Any, context: Any, argument: Any) -> Any:
    pointer = ir.IntType(8).as_pointer()
    kind = ir.FunctionType(argument.type, [pointer, argument.type])
    function = code.inttoptr(address, kind.as_pointer())
    return code.call(function, [code.inttoptr(context, pointer), argument])


def _prefetch(code: Any, address: Any) -> Any:
    word, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
    function = code.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    code.call(function, [code.inttoptr(address, pointer), word(0), word(3), word(1)])
    return address


def _pointer_to(kind: Any) -> tuple[Any, Any]:
    pointer = ir.IntType(kind.bitwidth).as_pointer()
    return types.CPointer(kind)(types.int64), lambda code, address: code.inttoptr(address, pointer)


_FLOATS = types.float64[::1]
_BINARY = _LANES(_LANES, _LANES)
# For each function, its signature and what emits its instructions.
INSTRUCTIONS: dict[Any, tuple[Any, Any]] = {
    lanes.load: (
        _LANES(_FLOATS, types.intp),
        lambda code, array, start: code.load(_address(code, array, start), align=8),
    ),
    lanes.store: (
        types.void(_FLOATS, types.intp, _LANES),
        lambda code, array, start, value: code.store(value, _address(code, array, start), align=8),
    ),
    lanes.every: (_LANES(types.float64), _every),
    lanes.larger: (_BINARY, lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b)),
    lanes.at_least: (
        _BINARY,
        lambda code, a, b: code.uitofp(code.fcmp_ordered(">=", a, b), _VECTOR),
    ),
    foreign.call_function: (types.int64(types.intp, types.intp, types.int64), _call),
    foreign.unsigned: (types.uintp(types.intp), lambda code, index: index),
    foreign.wrapping_product: (types.int64(types.int64, types.int64), ir.IRBuilder.mul),
    foreign.prefetch: (types.int64(types.int64), _prefetch),
    foreign.int64s: _pointer_to(types.int64),
    foreign.int32s: _pointer_to(types.int32),
    operator.add: (_BINARY, ir.IRBuilder.fadd),
    operator.sub: (_BINARY, ir.IRBuilder.fsub),
    operator.mul: (_BINARY, ir.IRBuilder.fmul),
    operator.truediv: (_BINARY, ir.IRBuilder.fdiv),
}


def _define(function: Any, signature: Any, emit: Any) -> None:
    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: Any, named: Any) -> Any:
            fits = not named and len(given) == len(signature.args)
            fits = fits and all(map(self.context.can_convert, given, signature.args))
            return signature if fits else None

    def lower(context: Any, code: Any, _: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, code, value) if kind == _FLOATS else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        result = emit(code, *arguments)
        return context.get_dummy_value() if signature.return_type == types.void else result

    infer_global(function)(Typing)
    lower_builtin(function, *signature.args)(lower)


for _function, _instruction in INSTRUCTIONS.items():
    _define(_function, *_instruction)
