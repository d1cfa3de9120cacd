"""Python's operators and built-in functions, and those of `foreign` and `lanes`, as instructions.

Each gives Python's result, provided that Python raises nothing and that integers fit 64 bits. An
integer that meets a float is rounded to one first, which changes nothing below 2**53.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np

from symgame.native import foreign, lanes
from symgame.native.assembly import Assembly
from symgame.native.values import (
    BIT,
    FLOAT,
    INTEGER,
    NONE,
    POINTER,
    VECTOR,
    Array,
    Range,
    Scalar,
    Untranslatable,
    Value,
    literal,
    require,
)

_ZERO = literal(0)
# `nsw` promises LLVM that there is no overflow.
_ON_INTEGERS: dict[type, str] = {
    ast.Add: "add nsw",
    ast.Sub: "sub nsw",
    ast.Mult: "mul nsw",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
}
_ON_FLOATS: dict[type, str] = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}
# For integers, and for floats, of which `nan` passes only `!=`.
_COMPARISONS: dict[type, tuple[str, str]] = {
    ast.Lt: ("slt", "olt"),
    ast.LtE: ("sle", "ole"),
    ast.Gt: ("sgt", "ogt"),
    ast.GtE: ("sge", "oge"),
    ast.Eq: ("eq", "oeq"),
    ast.NotEq: ("ne", "une"),
}
# The type of an array's items in memory, and the instruction that widens one.
_ITEMS = {
    "bool": ("i8", "zext"),
    **{f"uint{bits}": (f"i{bits}", "zext") for bits in (8, 16, 32)},
    **{f"int{bits}": (f"i{bits}", "sext") for bits in (8, 16, 32)},
    "int64": (INTEGER, ""),
    "float64": (FLOAT, ""),
}


def _apply(code: Assembly, instruction: str, a: Scalar, b: Scalar) -> Scalar:
    return code.make(a.type, f"{instruction} {a}, {b.name}")


def _convert(code: Assembly, instruction: str, value: Scalar, type: str) -> Scalar:
    return code.make(type, f"{instruction} {value} to {type}")


def _select(code: Assembly, bit: Scalar, yes: Scalar, no: Scalar) -> Scalar:
    return code.make(yes.type, f"select {bit}, {yes}, {no}")


def _float(code: Assembly, value: Value) -> Scalar:
    number = require(value, INTEGER, FLOAT)
    return number if number.type == FLOAT else _convert(code, "sitofp", number, FLOAT)


def _int(code: Assembly, value: Value) -> Scalar:
    number = require(value, INTEGER, FLOAT)
    return number if number.type == INTEGER else _convert(code, "fptosi", number, INTEGER)


def compare(code: Assembly, operator: type, left: Value, right: Value) -> Scalar:
    """Return the bit that a comparison of two numbers gives."""
    if operator not in _COMPARISONS:
        raise Untranslatable(f"has the comparison {operator.__name__}")
    a, b = require(left, INTEGER, FLOAT), require(right, INTEGER, FLOAT)
    of_integers, of_floats = _COMPARISONS[operator]
    if a.type == b.type == INTEGER:
        return code.make(BIT, f"icmp {of_integers} {a}, {b.name}")
    return code.make(BIT, f"fcmp {of_floats} {_float(code, a)}, {_float(code, b).name}")


def truth(code: Assembly, value: Value) -> Scalar:
    """Return the bit that says whether a number is true."""
    return compare(code, ast.NotEq, value, _ZERO)


def counted(code: Assembly, bit: Scalar) -> Scalar:
    """Return a bit as 0 or 1."""
    return _convert(code, "zext", bit, INTEGER)


def unary(code: Assembly, operator: type, value: Value) -> Scalar:
    """Apply `+`, `-`, `~` or `not`."""
    number = require(value, INTEGER, FLOAT)
    if operator is ast.Not:
        return counted(code, compare(code, ast.Eq, number, _ZERO))
    if operator is ast.Invert:
        return binary(code, ast.BitXor, number, literal(-1))
    if operator is ast.USub and number.type == FLOAT:
        return code.make(FLOAT, f"fneg {number}")
    return binary(code, ast.Sub, _ZERO, number) if operator is ast.USub else number


def binary(code: Assembly, operator: type, left: Value, right: Value) -> Scalar:
    """Apply an operator to two numbers, or to two sets of lanes."""
    a, b = (require(x, INTEGER, FLOAT, VECTOR) for x in (left, right))
    if a.type == b.type == INTEGER:
        if operator in _ON_INTEGERS:
            return _apply(code, _ON_INTEGERS[operator], a, b)
        if operator in (ast.FloorDiv, ast.Mod):
            return _divmod(code, a, b)[operator is ast.Mod]
        if operator in (ast.LShift, ast.RShift):
            # LLVM leaves a shift by 64 or more undefined.
            places = code.intrinsic(INTEGER, "llvm.umin.i64", b, literal(63))
            return _apply(code, "shl" if operator is ast.LShift else "ashr", a, places)
    if operator not in _ON_FLOATS:
        raise Untranslatable(f"has the operator {operator.__name__} on {a.type} and {b.type}")
    if not a.type == b.type == VECTOR:
        a, b = _float(code, a), _float(code, b)
    return _apply(code, _ON_FLOATS[operator], a, b)


def _divmod(code: Assembly, a: Scalar, b: Scalar) -> tuple[Scalar, Scalar]:
    """Divide as Python does, rounding down, whereas the processor rounds towards 0."""
    if (divisor := b.known) and divisor > 0 and divisor.bit_count() == 1:
        places, mask = literal(divisor.bit_length() - 1), literal(divisor - 1)
        return _apply(code, "ashr", a, places), _apply(code, "and", a, mask)
    quotient, rest = _apply(code, "sdiv", a, b), _apply(code, "srem", a, b)
    signs_differ = compare(code, ast.Lt, _apply(code, "xor", rest, b), _ZERO)
    is_high = _apply(code, "and", truth(code, rest), signs_differ)
    quotient = _apply(code, "sub", quotient, counted(code, is_high))
    return quotient, _select(code, is_high, _apply(code, "add", rest, b), rest)


def _items(array: Array) -> tuple[str, str]:
    if array.dtype not in _ITEMS:
        raise Untranslatable(f"uses an array of {array.dtype}")
    return _ITEMS[array.dtype]


def _offset(code: Assembly, array: Array, offset: Scalar) -> Scalar:
    return code.make(POINTER, f"getelementptr {_items(array)[0]}, {array.parts[0]}, {offset}")


def _from_the_end(code: Assembly, index: Value, length: Scalar) -> Scalar:
    index = require(index, INTEGER)
    is_negative = compare(code, ast.Lt, index, _ZERO)
    return binary(code, ast.Add, index, _select(code, is_negative, length, _ZERO))


def address_of(code: Assembly, array: Array, indices: Sequence[Value]) -> Scalar:
    """Return the address of an item. A negative index counts from the end, if there is one."""
    shape = array.parts[1:]
    if len(indices) != max(1, len(shape)):
        raise Untranslatable("needs one index for each axis")
    if not shape:
        return _offset(code, array, require(indices[0], INTEGER))
    offset = _from_the_end(code, indices[0], shape[0])
    for index, length in zip(indices[1:], shape[1:], strict=True):
        row = binary(code, ast.Mult, offset, length)
        offset = binary(code, ast.Add, row, _from_the_end(code, index, length))
    return _offset(code, array, offset)


def load(code: Assembly, array: Array, address: Scalar) -> Scalar:
    """Return an array's item as an integer or a float."""
    type, widening = _items(array)
    item = code.make(type, f"load {type}, {address}")
    return _convert(code, widening, item, INTEGER) if widening else item


def store(code: Assembly, array: Array, address: Scalar, value: Value) -> None:
    """Write a number to an array."""
    type, widening = _items(array)
    if array.dtype == "bool":
        value = counted(code, truth(code, value))
    item = _float(code, value) if type == FLOAT else require(value, INTEGER)
    code.do(f"store {_convert(code, 'trunc', item, type) if widening else item}, {address}")


def length_of(code: Assembly, array: Value) -> Scalar:
    """Return the length of an array's first axis."""
    if not isinstance(array, Array) or len(array.parts) < 2:
        raise Untranslatable("needs an array that has a length")
    return array.parts[1]


def sliced(code: Assembly, array: Array, start: Value | None, stop: Value | None) -> Array:
    """Return a part of an array that has one axis."""
    if len(array.parts) != 2:
        raise Untranslatable("slices what is no array of one axis")
    length = array.parts[1]

    def clamped(index: Value, least: Scalar) -> Scalar:
        index = _extreme(ast.Lt, code, _from_the_end(code, index, length), length)
        return _extreme(ast.Gt, code, index, least)

    begin = _ZERO if start is None else clamped(start, _ZERO)
    end = length if stop is None else clamped(stop, begin)
    return Array((_offset(code, array, begin), binary(code, ast.Sub, end, begin)), array.dtype)


def constant_array(code: Assembly, array: np.ndarray) -> Array:
    """Return a copy of a global array, which becomes part of the machine code."""
    name = f"@array{id(array)}"
    if not (array.dtype.isnative and array.size and array.ndim):
        raise Untranslatable("reads a global array that is empty, or in another byte order")
    content = array.tobytes().hex("\\")
    definition = f'{name} = private constant [{array.nbytes} x i8] c"\\{content}", align 64'
    code.declarations[definition] = None
    return Array((Scalar(POINTER, name), *map(literal, array.shape)), array.dtype.name)


def _extreme(beats: type, code: Assembly, first: Value, second: Value, *others: Value) -> Scalar:
    """Do as `max` or `min` does: keep the first, unless a later one beats it."""

    def better(best: Scalar, value: Value) -> Scalar:
        other = require(value, best.type)
        return _select(code, compare(code, beats, other, best), other, best)

    return reduce(better, (second, *others), require(first, INTEGER, FLOAT))


def _abs(code: Assembly, value: Value) -> Scalar:
    number = require(value, INTEGER, FLOAT)
    if number.type == FLOAT:
        return code.intrinsic(FLOAT, "llvm.fabs.f64", number)
    return code.intrinsic(INTEGER, "llvm.abs.i64", number, Scalar(BIT, "false"))


def _range(
    code: Assembly, first: Value, stop: Value | None = None, by: Value | None = None
) -> Range:
    step = 1 if by is None else require(by, INTEGER).known
    if not step:
        raise Untranslatable("has a range whose step is no constant")
    ends = (_ZERO, first) if stop is None else (first, stop)
    return Range(tuple(require(end, INTEGER) for end in ends), step)


def _pointer(code: Assembly, address: Value) -> Scalar:
    return _convert(code, "inttoptr", require(address, INTEGER), POINTER)


def _call_function(code: Assembly, address: Value, context: Value, argument: Value) -> Scalar:
    arguments = f"{_pointer(code, context)}, {require(argument, INTEGER)}"
    return code.make(INTEGER, f"call i64 {_pointer(code, address).name}({arguments})")


def _unsigned(code: Assembly, index: Value) -> Value:
    code.intrinsic("void", "llvm.assume", compare(code, ast.GtE, index, _ZERO))
    return index


def _prefetch(code: Assembly, address: Scalar) -> Value:
    to_read, to_keep, as_data = (Scalar("i32", flag) for flag in "031")
    code.intrinsic("void", "llvm.prefetch.p0", address, to_read, to_keep, as_data)
    return NONE


def _prefetch_item(code: Assembly, array: Value, index: Value) -> Value:
    if not isinstance(array, Array):
        raise Untranslatable("needs an array")
    offset = reduce(partial(binary, code, ast.Mult), array.parts[2:], require(index, INTEGER))
    return _prefetch(code, _offset(code, array, offset))


def _lanes_at(code: Assembly, array: Value, start: Value) -> str:
    if not (isinstance(array, Array) and array.dtype == "float64" and len(array.parts) == 2):
        raise Untranslatable("needs a flat array of floats")
    return f"{_offset(code, array, require(start, INTEGER))}, align 8"


def _store_lanes(code: Assembly, array: Value, start: Value, value: Value) -> Value:
    code.do(f"store {require(value, VECTOR)}, {_lanes_at(code, array, start)}")
    return NONE


def _every(code: Assembly, number: Value) -> Scalar:
    one = code.make(VECTOR, f"insertelement {VECTOR} poison, {_float(code, number)}, i32 0")
    picks = f"<{lanes.LANES} x i32> zeroinitializer"
    return code.make(VECTOR, f"shufflevector {one}, {VECTOR} poison, {picks}")


def _compare_lanes(code: Assembly, test: str, a: Value, b: Value) -> Scalar:
    instruction = f"fcmp {test} {require(a, VECTOR)}, {require(b, VECTOR).name}"
    return code.make(f"<{lanes.LANES} x {BIT}>", instruction)


# For each function, what writes its instructions, given the assembly and the arguments.
BUILT_IN: dict[object, Callable[..., Value]] = {
    abs: _abs,
    float: _float,
    int: _int,
    len: length_of,
    max: partial(_extreme, ast.Gt),
    min: partial(_extreme, ast.Lt),
    range: _range,
    math.sqrt: lambda code, x: code.intrinsic(FLOAT, "llvm.sqrt.f64", _float(code, x)),
    foreign.call_function: _call_function,
    foreign.int32s: lambda code, address: Array((_pointer(code, address),), "int32"),
    foreign.int64s: lambda code, address: Array((_pointer(code, address),), "int64"),
    foreign.prefetch: lambda code, address: _prefetch(code, _pointer(code, address)),
    foreign.prefetch_item: _prefetch_item,
    foreign.unsigned: _unsigned,
    foreign.wrapping_product: lambda code, a, b: _apply(
        code, "mul", require(a, INTEGER), require(b, INTEGER)
    ),
    lanes.at_least: lambda code, a, b: _convert(
        code, "uitofp", _compare_lanes(code, "oge", a, b), VECTOR
    ),
    lanes.every: _every,
    lanes.larger: lambda code, a, b: _select(code, _compare_lanes(code, "ogt", a, b), a, b),
    lanes.load: lambda code, array, start: code.make(
        VECTOR, f"load {VECTOR}, {_lanes_at(code, array, start)}"
    ),
    lanes.store: _store_lanes,
}
