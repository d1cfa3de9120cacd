"""Several floats that compiled code treats as one, so that it solves that many turns at once.

numba vectorises only long loops, and a turn is thousands of short steps. A value of this type is
an LLVM vector, which stays in SIMD registers on any processor. It has `+`, `-`, `*` and `/`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, models, overload, register_model

LANES = 8

Function = TypeVar("Function", bound=Callable[..., Any])
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def compiled(function: Function) -> Function:
    """Compile a function on first use, to run without the GIL, and keep its code on disk."""
    try:
        return cast(Function, njit(nogil=True, cache=True)(function))
    except RuntimeError:  # No folder can be written to.
        return cast(Function, njit(nogil=True)(function))


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name=f"lanes{LANES}")


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, _VECTOR)


register_model(_Lanes)(_Model)
_LANES = _Lanes()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    place = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [place]), _VECTOR.as_pointer())


def _load(_: Any, array: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(array, place), emit


def _store(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, place, _LANES), emit


def _every(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _VECTOR(None)
        for lane in range(LANES):
            vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(lane))
        return vector

    return _LANES(types.float64), emit


def _lanewise(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return instruction(builder, *arguments)

        return _LANES(_LANES, _LANES), emit

    return intrinsic(typed)


def _define(symbol: Any, instruction: Callable[[Any, Any, Any], Any]) -> None:
    apply = _lanewise(instruction)

    def resolve(left, right):  # type: ignore[no-untyped-def]  # numba wants matching signatures
        return (lambda left, right: apply(left, right)) if left == right == _LANES else None

    overload(symbol)(resolve)


# load(array, place) and store(array, place, lanes) take a flat, contiguous float64 array.
load = intrinsic(_load)
store = intrinsic(_store)
# every(number) has that number in every lane.
every = intrinsic(_every)
larger = _lanewise(lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b))
# at_least(a, b) is 1.0 in the lanes where a >= b, and 0.0 in the others.
at_least = _lanewise(lambda code, a, b: code.uitofp(code.fcmp_ordered(">=", a, b), _VECTOR))
_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
