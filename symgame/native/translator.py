"""Translating a kernel's syntax tree to LLVM's assembly, and refusing all that is not listed here.

    statements   =, +=, if, while, for over a range or an array, break, continue, return, calls
    expressions  numbers, arithmetic, comparisons, and, or, not, if-else, tuples, fields, items,
                 slices of one axis, `shape`, and calls by position of kernels and of `BUILT_IN`

A function is translated once for each list of its arguments' types. A variable keeps one type, and
so does a result. Globals are constants, read now. There is no recursion.
"""

from __future__ import annotations

import ast
import builtins
import inspect
from collections import ChainMap
from collections.abc import Sequence
from functools import cache
from itertools import count
from types import FunctionType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from symgame.native import operations
from symgame.native.assembly import Assembly
from symgame.native.values import (
    INTEGER,
    NONE,
    POINTER,
    VECTOR,
    Array,
    Range,
    Scalar,
    Tuple,
    Untranslatable,
    Value,
    literal,
    mapped,
    require,
    scalars,
    type_of,
)
from symgame.runtime.source import find_definition

# The type of an argument: `None` for an integer, `(scalar type, axes)` for an array, and
# `(field names, layouts)` for a tuple, with no names if it is a plain one.
Layout: TypeAlias = tuple[Any, Any] | None

_RESULT, _EXIT = "%result", "%exit"
_NOT_CONSTANT = object()


def translate(kernel: FunctionType, layout: Layout, entry: str) -> str:
    """Return a module whose C function `int64 entry(int64, int64)` calls a kernel.

    With a `layout` of its arguments, the first integer is the address of their words. With none,
    the kernel gets the two integers themselves.
    """
    module = _Module()
    code = Assembly(module.declarations)
    given = Scalar(INTEGER, "%first"), Scalar(INTEGER, "%second")
    arguments: Sequence[Value] = given
    if layout is not None:
        table, index = code.make(POINTER, f"inttoptr {given[0]} to ptr"), count()

        def word(scalar: Scalar) -> Scalar:
            address = code.make(POINTER, f"getelementptr i64, {table}, i64 {next(index)}")
            return code.make(scalar.type, f"load {scalar.type}, {address}")

        arguments = [mapped(_type_from(part), word) for part in layout[1]]
    result = module.call(code, kernel, arguments)
    code.do(f"ret {literal(0) if result == NONE else require(result, INTEGER)}")
    main = code.text(f"define i64 @{entry}({given[0]}, {given[1]}) nounwind")
    return "\n".join([*module.declarations, *module.definitions, main])


def _type_from(layout: Layout) -> Value:
    if layout is None:
        return Scalar(INTEGER)
    head, rest = layout
    if isinstance(rest, int):
        return Array((Scalar(POINTER), *[Scalar(INTEGER)] * rest), np.dtype(head).name)
    return Tuple(tuple(map(_type_from, rest)), head)


def _structure(value: Value) -> str:
    """Return the type in which a function returns a value's scalars."""
    return f"{{{', '.join(scalar.type for scalar in scalars(value))}}}"


class _Module:
    """The functions that have been translated."""

    def __init__(self) -> None:
        self.declarations: dict[str, None] = {}
        self.definitions: list[str] = []
        self._callers: list[FunctionType] = []
        self._define = cache(self._translate)

    def call(self, code: Assembly, function: FunctionType, arguments: Sequence[Value]) -> Value:
        given, function = Tuple(tuple(arguments)), vars(function).get("to_compile", function)
        name, result = self._define(function, type_of(given))
        type, operands, index = _structure(result), ", ".join(map(str, scalars(given))), count()
        whole = code.make(type, f"call {type} {name}({operands})")
        return mapped(result, lambda x: code.make(x.type, f"extractvalue {whole}, {next(index)}"))

    def _translate(self, function: FunctionType, types: Value) -> tuple[str, Value]:
        """Define a function, and return its name and the type of its result."""
        if function in self._callers:
            raise Untranslatable("is recursive")
        code = Assembly(self.declarations)
        given = mapped(types, lambda x: Scalar(x.type, code.new_name()))
        self._callers.append(function)
        result = _Function(self, code, function).translate(given)
        self._callers.pop()
        whole = Scalar(_structure(result), "poison")
        for index, scalar in enumerate(scalars(result)):
            whole = code.make(whole.type, f"insertvalue {whole}, {scalar}, {index}")
        code.do(f"ret {whole}")
        name = f'@"{function.__name__}.{len(self.definitions)}"'
        heading = f"define internal {whole.type} {name}({', '.join(map(str, scalars(given)))})"
        inlining = vars(function).get("inlining", "")
        self.definitions.append(code.text(f"{heading} nounwind {inlining}"))
        return name, type_of(result)


class _Function:
    """Writes the body of one function."""

    def __init__(self, module: _Module, code: Assembly, function: FunctionType) -> None:
        self.module, self.code, self.function = module, code, function
        cells = (cell.cell_contents for cell in function.__closure__ or ())
        closure = dict(zip(function.__code__.co_freevars, cells, strict=True))
        self.constants = ChainMap(closure, function.__globals__, vars(builtins))
        self.fixed: dict[str, Value] = {}  # the arguments that are never assigned to
        self.loops: list[tuple[str, str]] = []  # where `continue` and `break` lead

    def translate(self, given: Value) -> Value:
        """Write the body for a tuple of arguments, and return the result."""
        definition, code = find_definition(self.function), self.code
        if not isinstance(definition, ast.FunctionDef):
            raise Untranslatable(f"calls {self.function.__name__}, whose def cannot be read")
        names = [argument.arg for argument in definition.args.args]
        if names != [*inspect.signature(self.function, follow_wrapped=False).parameters]:
            raise Untranslatable(f"calls {definition.name}, whose parameters are not plain")
        nodes = (x for x in ast.walk(definition) if isinstance(x, ast.Name))
        assigned = {x.id for x in nodes if isinstance(x.ctx, ast.Store)}
        for name, value in zip(names, _unpacked(given, len(names)), strict=True):
            if name in assigned:
                code.write(name, value)
            else:
                self.fixed[name] = value
        self.block(definition.body)
        if code.is_reachable:
            code.write(_RESULT, NONE)
        code.begin(_EXIT)
        return code.read(_RESULT)

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            try:
                self.statement(statement)
            except Untranslatable as error:
                if not str(error).startswith("line "):
                    error.args = (f"line {statement.lineno} of {self.function.__name__} {error}",)
                raise

    def statement(self, node: ast.stmt) -> None:
        code = self.code
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(ast.Call() as call):
                self.value(call)
            case ast.Assign(targets, source):
                value = self.value(source)
                for target in targets:
                    self.assign(target, value)
            case ast.AugAssign(ast.Name(name) as target, operator, source):
                result = operations.binary(code, type(operator), *self.values(target, source))
                if result.type == VECTOR:
                    raise Untranslatable("changes lanes in place, as Python would their aliases")
                code.write(name, result)
            case ast.AugAssign(ast.Subscript(owner, index), operator, source):
                place = self.place(self.value(owner), index)
                old = operations.load(code, *place)
                new = operations.binary(code, type(operator), old, self.value(source))
                operations.store(code, *place, new)
            case ast.If(test, body, otherwise):
                yes, no, after = code.new_name(), code.new_name(), code.new_name()
                self.branch(test, yes, no)
                for block, statements in (yes, body), (no, otherwise):
                    code.begin(block)
                    self.block(statements)
                    code.jump(after)
                code.begin(after)
            case ast.While(test, body, []):
                head, inside, after = code.new_name(), code.new_name(), code.new_name()
                code.begin(head)
                self.branch(test, inside, after)
                code.begin(inside)
                self.loop(body, head, after)
            case ast.For(target, source, body, []):
                self.for_each(target, self.value(source), body)
            case ast.Continue() | ast.Break():
                code.jump(self.loops[-1][isinstance(node, ast.Break)])
            case ast.Return(returned):
                code.write(_RESULT, NONE if returned is None else self.value(returned))
                code.jump(_EXIT)
            case _:
                raise Untranslatable(f"has an unknown statement, {type(node).__name__}")

    def loop(self, body: list[ast.stmt], head: str, after: str) -> None:
        self.loops.append((head, after))
        self.block(body)
        self.loops.pop()
        self.code.jump(head)
        self.code.begin(after)

    def for_each(self, target: ast.expr, source: Value, body: list[ast.stmt]) -> None:
        code = self.code
        counter, head, inside, after = (code.new_name() for _ in range(4))
        if isinstance(source, Range):
            (start, stop), step = source.parts, source.step
        else:
            start, stop, step = literal(0), operations.length_of(code, source), 1
        code.write(counter, start)
        code.begin(head)
        item = code.read(counter)
        goes_on = operations.compare(code, ast.Lt if step > 0 else ast.Gt, item, stop)
        code.branch(goes_on, inside, after)
        code.begin(inside)
        code.write(counter, operations.binary(code, ast.Add, item, literal(step)))
        if isinstance(source, Array):
            item = operations.load(code, source, operations.address_of(code, source, [item]))
        self.assign(target, item)
        self.loop(body, head, after)

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name("_"):  # which may take any type, and is never read
                pass
            case ast.Name(name):
                self.code.write(name, value)
            case ast.Tuple(targets):
                for each, part in zip(targets, _unpacked(value, len(targets)), strict=True):
                    self.assign(each, part)
            case ast.Subscript(owner, index):
                operations.store(self.code, *self.place(self.value(owner), index), value)
            case _:
                raise Untranslatable(f"assigns to {ast.unparse(target)}")

    def place(self, array: Value, index: ast.expr) -> tuple[Array, Scalar]:
        """Return an array, and the address of one of its items."""
        if not isinstance(array, Array):
            raise Untranslatable("takes an item of what is no array")
        indices = self.values(*index.elts if isinstance(index, ast.Tuple) else [index])
        return array, operations.address_of(self.code, array, indices)

    def branch(self, test: ast.expr, yes: str, no: str) -> None:
        """Go to one of two blocks, and evaluate no more of a test than Python would."""
        code = self.code
        match test:
            case ast.Constant(True):
                code.jump(yes)
            case ast.UnaryOp(ast.Not(), operand):
                self.branch(operand, no, yes)
            case ast.BoolOp(operator, [*firsts, last]):
                for first in firsts:
                    more = code.new_name()
                    self.branch(first, *(more, no) if type(operator) is ast.And else (yes, more))
                    code.begin(more)
                self.branch(last, yes, no)
            case ast.Compare(first, operators, others):
                left = self.value(first)
                for comparison, other in zip(operators, others, strict=True):
                    more, right = code.new_name(), self.value(other)
                    code.branch(operations.compare(code, type(comparison), left, right), more, no)
                    code.begin(more)
                    left = right
                code.jump(yes)
            case _:
                code.branch(operations.truth(code, self.value(test)), yes, no)

    def constant(self, node: ast.expr) -> Any:
        """Return the Python object that an expression always is, or `_NOT_CONSTANT`."""
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name not in self.function.__code__.co_varnames:
                return self.constants.get(name, _NOT_CONSTANT)
            case ast.Attribute(owner, name):
                if isinstance(module := self.constant(owner), ModuleType):
                    return vars(module).get(name, _NOT_CONSTANT)
            case ast.UnaryOp(_, operand):
                if isinstance(number := self.constant(operand), int | float):
                    return _evaluated(ast.UnaryOp(node.op, ast.Constant(number)))
            case ast.BinOp(left, operator, right):
                a, b = self.constant(left), self.constant(right)
                if isinstance(a, int | float) and isinstance(b, int | float):
                    return _evaluated(ast.BinOp(ast.Constant(a), operator, ast.Constant(b)))
        return _NOT_CONSTANT

    def values(self, *nodes: ast.expr) -> list[Value]:
        return [self.value(node) for node in nodes]

    def value(self, node: ast.expr) -> Value:
        code, constant = self.code, self.constant(node)
        if isinstance(constant, int | float):
            return literal(constant)
        if isinstance(constant, np.ndarray):
            return operations.constant_array(code, constant)
        match node:
            case ast.Name(name) if constant is _NOT_CONSTANT and name != "_":
                return self.fixed[name] if name in self.fixed else code.read(name)
            case ast.Tuple(items):
                return Tuple(tuple(self.values(*items)))
            case ast.Attribute(owner, name):
                return _attribute(self.value(owner), name)
            case ast.Subscript(owner, index):
                return self.item(self.value(owner), index)
            case ast.UnaryOp(sign, operand):
                return operations.unary(code, type(sign), self.value(operand))
            case ast.BinOp(left, operator, right):
                return operations.binary(code, type(operator), *self.values(left, right))
            case ast.Compare(left, [comparison], [right]):
                bit = operations.compare(code, type(comparison), *self.values(left, right))
                return operations.counted(code, bit)
            case ast.Compare():
                return self.either(node, ast.Constant(True), ast.Constant(False))
            case ast.IfExp(test, body, otherwise):
                return self.either(test, body, otherwise)
            case ast.BoolOp(connective, operands):
                return self.deciding(type(connective) is ast.And, operands)
            case ast.Call(callee, arguments, []):
                return self.call(callee, self.values(*arguments))
        raise Untranslatable(f"has an unknown expression, {ast.unparse(node)}")

    def item(self, owner: Value, index: ast.expr) -> Value:
        match owner, index:
            case Tuple(parts), _:
                known = require(self.value(index), INTEGER).known
                if known is None or not -len(parts) <= known < len(parts):
                    raise Untranslatable("needs a constant index within the tuple")
                return parts[known]
            case Array() as array, ast.Slice(start, stop, None):
                ends = (None if end is None else self.value(end) for end in (start, stop))
                return operations.sliced(self.code, array, *ends)
        return operations.load(self.code, *self.place(owner, index))

    def either(self, test: ast.expr, body: ast.expr, otherwise: ast.expr) -> Value:
        code = self.code
        result, yes, no, after = (code.new_name() for _ in range(4))
        self.branch(test, yes, no)
        for block, node in (yes, body), (no, otherwise):
            code.begin(block)
            code.write(result, self.value(node))
            code.jump(after)
        code.begin(after)
        return code.read(result)

    def deciding(self, is_and: bool, operands: list[ast.expr]) -> Value:
        """Return the operand that decides an `and` or an `or`."""
        code = self.code
        result, after = code.new_name(), code.new_name()
        for operand in operands:
            more, value = code.new_name(), self.value(operand)
            code.write(result, value)
            code.branch(operations.truth(code, value), *(more, after) if is_and else (after, more))
            code.begin(more)
        code.begin(after)
        return code.read(result)

    def call(self, callee: ast.expr, arguments: list[Value]) -> Value:
        function = self.constant(callee)
        if callable(function) and (write := operations.BUILT_IN.get(function)):
            try:
                inspect.signature(write).bind(self.code, *arguments)
            except TypeError:
                raise Untranslatable(f"has an unknown form of {ast.unparse(callee)}") from None
            return write(self.code, *arguments)
        if not isinstance(function, FunctionType):
            raise Untranslatable(f"calls {ast.unparse(callee)}, which is no kernel")
        return self.module.call(self.code, function, arguments)


def _evaluated(node: ast.expr) -> object:
    """Return what Python makes of an operator on constants, such as `2**63 - 1`."""
    return eval(compile(ast.fix_missing_locations(ast.Expression(node)), "<constant>", "eval"))


def _unpacked(value: Value, length: int) -> tuple[Value, ...]:
    if not (isinstance(value, Tuple) and len(value.parts) == length):
        raise Untranslatable(f"needs {length} values")
    return value.parts


def _attribute(owner: Value, name: str) -> Value:
    match owner:
        case Tuple(parts, fields) if name in fields:
            return parts[fields.index(name)]
        case Array((_, *shape)) if shape and name == "shape":
            return Tuple(tuple(shape))
        case Range(ends) if name in ("start", "stop"):
            return ends[name == "stop"]
    raise Untranslatable(f"has an unknown attribute, {name}")
