"""Compiling changes in place, such as `a[i] = x`, `a.append(x)` and `a += b`.

Each makes a new value and assigns it to the variable; `ownership.py` says when that is right.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from symgame.compiler import sets
from symgame.compiler.expressions import (
    BINARY,
    LINEAR,
    is_lazy,
    item_of,
    iterable,
    value,
)
from symgame.compiler.ownership import disown, guard, held, path_of
from symgame.compiler.scopes import (
    Scope,
    mentioned,
)
from symgame.compiler.source import Unsupported
from symgame.compiler.vm import layout as L
from symgame.rules.snapshot import MUTATORS

_METHODS = {"append": L.APPEND, "add": L.INCLUDE, "remove": L.REMOVE, "discard": L.DISCARD}


def set_item(container: ast.expr, key: ast.expr, register: int, scope: Scope) -> None:
    """Compile giving a register's value to `container[key]`."""
    with _changing(container, scope) as box:
        _call_on(box, L.PUT, operator.setitem, [value(key, scope), register], scope)
    _stored(container, [register], scope)


def delete_item(container: ast.expr, key: ast.expr, scope: Scope) -> None:
    """Compile `del container[key]`."""
    with _changing(container, scope) as box:
        _call_on(box, L.LOOKUP, operator.delitem, [value(key, scope)], scope)


@contextmanager
def _changing(container: ast.expr, scope: Scope) -> Iterator[int]:
    """Compile a change to `a[i][j]`, which the caller makes to the register that is yielded."""
    code, (name, keys) = scope.code, path_of(container)
    variable = scope.names.get(name)
    if name not in scope.owners or not isinstance(variable, int):
        raise Unsupported(f"changes {ast.unparse(container)}, which may have another name")
    boxes, registers = [value(ast.Name(name, ast.Load()), scope)], []
    for key in keys:
        registers.append(value(key, scope))
        boxes.append(item_of(boxes[-1], registers[-1], scope))
    boxes = [code.move(box) for box in boxes]
    yield boxes[-1]
    for depth in range(len(keys), 0, -1):
        _call_on(
            boxes[depth - 1], L.PUT, operator.setitem, [registers[depth - 1], boxes[depth]], scope
        )
    guard(name, len(keys) + 1, boxes[0], scope)
    code.move(boxes[0], variable)


def _call_on(
    box: int,
    opcode: int,
    change: Callable[..., Any],
    more: list[int],
    scope: Scope,
    takes_sets: Callable[..., bool] | None = sets.always,
) -> None:
    def compute(changed: Any, *arguments: Any) -> Any:
        change(changed, *arguments)
        return changed

    code = scope.code
    code.move(code.apply(opcode, compute, box, *more, changes=True, takes_sets=takes_sets), box)


def _stored(container: ast.expr, registers: Sequence[int], scope: Scope) -> None:
    """Note that some values are now inside a variable, whose inner levels may so be shared."""
    name = path_of(container)[0]
    for register in registers if scope.owners[name][1] > 1 else ():
        disown({name}, register, scope)


def is_change(call: ast.Call, scope: Scope) -> bool:
    """Tell whether a call is of a method that changes one of the variables with a flag."""
    match call:
        case ast.Call(ast.Attribute(container, method), arguments, []) if method in MUTATORS:
            is_plain = not any(isinstance(x, ast.Starred | ast.Lambda) for x in arguments)
            return is_plain and path_of(container)[0] in scope.owners
    return False


def method_call(call: Any, is_used: bool, scope: Scope) -> int:
    """Compile a call such as `a.append(x)` or `a.pop()`, and return its result if that is used."""
    code, name, result = scope.code, call.func.attr, 0
    takes_all = name in ("extend", "update")
    changed = path_of(call.func.value)[0]
    if any(is_lazy(x, scope) and changed in mentioned(x) for x in call.args):
        raise Unsupported(f"changes {changed} while a generator reads it")
    with _changing(call.func.value, scope) as box:
        more = [(iterable if takes_all else value)(x, scope) for x in call.args]
        for node, register in zip(call.args, more, strict=True):
            disown(held(node, scope, only_items=takes_all), register, scope)
        if is_used:
            both = code.apply(
                L.LOOKUP, lambda x, *a: (x, getattr(x, name)(*a)), box, *more, changes=True
            )
            code.move(code.emit(L.FIELD, both, code.constant(0)), box)
            result = code.emit(L.FIELD, both, code.constant(1))
        else:
            opcode = _METHODS.get(name, L.LOOKUP) if len(more) == 1 else L.LOOKUP
            takes_sets = None if name == "pop" else sets.into_set
            _call_on(box, opcode, lambda x, *a: getattr(x, name)(*a), more, scope, takes_sets)
    _stored(call.func.value, more, scope)
    return result


def augmented(node: ast.AugAssign, scope: Scope) -> None:
    """Compile an assignment such as `a += b`."""
    code, target = scope.code, node.target
    opcode, name = BINARY[type(node.op)]
    variable, keys = path_of(target)

    def combined(old: int) -> int:
        other = value(node.value, scope)
        disown(held(node.value, scope, only_items=True), other, scope)
        is_count = isinstance(node.op, ast.Add | ast.Sub) and type(scope.static(node.value)) is int
        if not is_count:
            guard(variable, len(keys) + 1, old, scope)
        takes = {"takes_calls": isinstance(node.op, LINEAR), "takes_sets": sets.into_set}
        compute = getattr(operator, f"__i{name}__")
        new = code.apply(opcode, compute, old, other, changes=True, **takes)
        if variable in scope.owners:  # `rows *= 2` holds each row twice
            _stored(target, [old if isinstance(node.op, ast.Mult) else other], scope)
        return new

    if isinstance(target, ast.Name) and isinstance(register := scope.names.get(variable), int):
        code.move(combined(value(ast.Name(variable, ast.Load()), scope)), register)
    elif isinstance(target, ast.Subscript) and variable:
        with _changing(target.value, scope) as box:
            key = value(target.slice, scope)
            new = combined(item_of(box, key, scope))
            _call_on(box, L.PUT, operator.setitem, [key, new], scope)
    else:
        raise Unsupported(f"assigns to {ast.unparse(target)}")
