"""Compiling the body of a function: of the rules, or of a helper that is inlined."""

from __future__ import annotations

import ast
import copy
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from symgame.compiler import ownership
from symgame.compiler.changes import augmented, delete_item, is_change, method_call, set_item
from symgame.compiler.expressions import (
    bind,
    branch,
    is_generator,
    iterable,
    listed,
    meaning_of,
    sequence,
    value,
)
from symgame.compiler.ownership import disown, held, newness
from symgame.compiler.patterns import as_ifs
from symgame.compiler.program import Instruction
from symgame.compiler.scopes import (
    Closure,
    Meaning,
    Owners,
    Scope,
    defaults_of,
    helper_of,
    mentioned,
    own_nodes,
)
from symgame.compiler.source import Unsupported
from symgame.compiler.vm import layout as L
from symgame.rules.asking import roll
from symgame.runtime.source import Definition


def _assigned(node: ast.AST) -> Counter[str]:
    """Count the bindings of each name in some code."""
    found: Counter[str] = Counter()
    for inner in own_nodes(node):
        if isinstance(inner, ast.Name) and not isinstance(inner.ctx, ast.Load):
            found[inner.id] += 1
        elif name := getattr(inner, "name", None) or getattr(inner, "rest", None):
            found[name] += 1
    return found


def parameters_of(definition: Definition) -> tuple[list[str], list[str]]:
    """Return the names of a function's positional parameters, and of its keyword-only ones."""
    return [x.arg for x in definition.args.args], [x.arg for x in definition.args.kwonlyargs]


def inlined(
    definition: Definition,
    outer: Scope,
    arguments: Mapping[str, Meaning],
    caller: Scope,
    lent: Owners | None = None,
) -> int:
    """Compile a helper's body in the place of a call of it, and return its result."""
    if len(arguments) != sum(map(len, parameters_of(definition))):
        raise Unsupported("leaves out an argument")
    where, outer.callers = caller.code.where, caller.callers
    try:
        return function_body(definition, outer, arguments, lent or {}, is_helper=True)
    finally:
        caller.code.where = where


def function_body(
    definition: Definition,
    outer: Scope,
    arguments: Mapping[str, Any],
    lent: Owners,
    is_helper: bool,
) -> int:
    """Compile a function whose parameters have some meanings. Return a helper's result.

    The parameters that are `lent` are the caller's own variables, which it may change in place.
    """
    scope, code = outer.child(), outer.code
    code.where = scope.function.__code__.co_filename, definition.lineno
    scope.callers, scope.loop = (*outer.callers, definition), None
    scope.exit = (Instruction(), code.program.register()) if is_helper else None
    assigned = _assigned(definition)
    walruses = [x for x in ast.walk(definition) if isinstance(x, ast.NamedExpr)]
    scope.has_walrus = any(x in walruses for x in own_nodes(definition))
    _check_walruses(definition, walruses)
    changed = {name for name, _ in ownership.changes_in(definition, scope)}
    for name, meaning in arguments.items():
        if name not in lent and (name in assigned or (name in changed and type(meaning) is int)):
            if isinstance(meaning, Closure):
                raise Unsupported(f"assigns to the function {name}")
            meaning = code.move(meaning if type(meaning) is int else code.constant(meaning.value))
        scope.names[name] = meaning
    for name in assigned.keys() - arguments.keys():
        scope.names[name] = code.move(code.program.holding(L.UNBOUND))
    scope.bound = scope.bound - assigned.keys() | arguments.keys()
    if any(isinstance(x, ast.Nonlocal | ast.Global) for x in ast.walk(definition)):
        raise Unsupported("has `nonlocal` or `global`")
    ownership.find_owners(definition, scope)
    scope.owners |= lent
    mark = code.emit(L.BEGIN) if is_generator(definition) else None
    if mark and not is_helper:
        raise Unsupported("yields")
    body = definition.body if isinstance(definition.body, list) else [ast.Return(definition.body)]
    for statement in [*body, ast.Return(None)]:
        name, closure = _local_function(statement)
        if closure and assigned[name] == 1 and name not in arguments:
            scope.names[name] = Closure(closure, inner := scope.child())
            inner.names[name] = scope.names[name]
        elif _block([statement], scope):
            break
    if scope.exit is None:
        return 0
    code.place(scope.exit[0])
    return code.emit(L.COLLECT, mark) if mark else scope.exit[1]


def _check_walruses(definition: Definition, walruses: list[ast.NamedExpr]) -> None:
    """Refuse a `:=` in a comprehension, unless its variable is used only in that."""
    for walrus in set(walruses) - set(own_nodes(definition)):
        users = [x for x in own_nodes(definition) if walrus.target.id in mentioned(x)]
        leaves = [x for x in users if not any(y in users for y in ast.iter_child_nodes(x))]
        if len(leaves) > 1 or walrus.target.id in {x.arg for x in definition.args.args}:
            raise Unsupported("assigns with := inside a comprehension")


def _local_function(statement: ast.stmt) -> tuple[str, Definition | None]:
    match statement:
        case ast.FunctionDef(name, decorator_list=[]) as found:
            pass
        case ast.Assign([ast.Name(name)], ast.Lambda() as found):
            if name in mentioned(found):
                return "", None
        case _:
            return "", None
    defaults = filter(None, (*found.args.defaults, *found.args.kw_defaults))
    return name, found if all(isinstance(x, ast.Constant) for x in defaults) else None


def _block(statements: Sequence[ast.stmt], scope: Scope) -> bool:
    """Compile statements, and tell whether control never gets past them."""
    code = scope.code
    for statement in statements:
        code.where = code.where[0], getattr(statement, "lineno", code.where[1])
        count = len(code.steps)
        try:
            if _statement(statement, scope):
                return True
        except Unsupported as refusal:  # which matters only if play gets here
            del code.steps[count:]
            code.stop(refusal.reason)
            return True
    return False


def _statement(node: ast.stmt, scope: Scope) -> bool:
    code, node = scope.code, _after_changes(node, scope)
    match node:
        case ast.Return(result):
            register = value(result or ast.Constant(None), scope)
            if scope.exit is None:
                if (count := code.rules.machine.extremes) is not None:
                    code.emit(L.CHECK, count)  # so it is live wherever a `max` may yet be compiled
                repeats = code.emit(L.REPEATS, register, reason="adds calls that look alike")
                read = code.apply(L.LOOKUP, code.rules.operand, register, repeats, takes_calls=True)
                code.emit(L.RETURN, code.move(read))
            else:
                code.move(register, scope.exit[1])
                code.jump(scope.exit[0])
            return True
        case ast.Break() | ast.Continue() if scope.loop:
            code.jump(scope.loop[isinstance(node, ast.Break)])
            return True
        case ast.If(test, body, orelse):
            otherwise, end, before = Instruction(), Instruction(), {*scope.bound}
            branch(test, False, otherwise, scope)
            first_ends = _block(body, scope)
            code.jump(end)
            code.place(otherwise)
            first, scope.bound = scope.bound, before
            second_ends = _block(orelse, scope)
            code.place(end)
            if not first_ends:
                scope.bound = first if second_ends else first & scope.bound
            return first_ends and second_ends
        case ast.For() | ast.While():
            _loop(node, scope)
        case ast.Match(subject, cases):
            return _block(as_ifs(subject, cases, scope), scope)
        case ast.Assign(targets, source):
            _assignment(targets, source, scope)
        case ast.AnnAssign(target, _, source):
            if source:
                _assignment([target], source, scope)
        case ast.AugAssign():
            augmented(node, scope)
        case ast.Delete([ast.Subscript(container, key)]) if not isinstance(key, ast.Slice):
            delete_item(container, key, scope)
        case ast.Assert(test):
            if __debug__:
                _block([ast.If(test, [], [ast.Raise()])], scope)
        case ast.Expr(ast.Yield(ast.expr() as item)):
            register = value(item, scope)
            disown(held(item, scope), register, scope)
            code.emit(L.PUSH, register)
        case ast.Expr(ast.Call() as call) if is_change(call, scope):
            method_call(call, False, scope)
        case ast.Expr(source):
            if not isinstance(source, ast.Constant):
                value(source, scope)
        case ast.Pass():
            pass
        case _:
            raise Unsupported(f"has a `{ast.unparse(node).split()[0].rstrip(':')}` statement")
    return False


@contextmanager
def each(items: int, scope: Scope, end: Instruction) -> Iterator[tuple[int, Instruction]]:
    """Compile a loop over a record. Yield each item's register, and the label of the next."""
    code = scope.code
    index, again = code.move(code.constant(0)), code.place(Instruction())
    yield code.emit(L.STEP, items, index, target=end), again
    code.jump(again)


def _loop(node: ast.For | ast.While, scope: Scope) -> None:
    code, outer, before = scope.code, scope.loop, {*scope.bound}
    exhausted, end = Instruction(), Instruction()
    try:
        if isinstance(node, ast.While):
            scope.loop = code.place(Instruction()), end
            branch(node.test, False, exhausted, scope)
            again = scope.loop[0]
            _block(node.body, scope)
            code.jump(again)
        else:
            with each(_loop_items(node, scope), scope, exhausted) as (item, again):
                scope.loop = again, end
                disown(held(node.iter, scope, only_items=True), item, scope)
                assign(node.target, item, scope)
                _block(node.body, scope)
    finally:
        scope.loop, scope.bound = outer, {*before}
    code.place(exhausted)
    _block(node.orelse, scope)
    code.place(end)
    scope.bound = before


def _loop_items(node: ast.For, scope: Scope) -> int:
    """Compile the items of a loop. They are listed first, so the body must not bear on them."""
    read = mentioned(node.iter)
    late = [x for x in ast.walk(node.iter) if isinstance(x, ast.GeneratorExp | ast.Lambda)]
    late_names = set().union(*map(mentioned, late))
    for closure in (scope.names.get(name) for name in read):
        if isinstance(closure, Closure):
            late_names |= scope.names.keys()
    rebound = _assigned(ast.Module(node.body, [])).keys() | mentioned(node.target)
    names = (x for y in late for x in ast.walk(y) if isinstance(x, ast.Name))
    own = {x.id for x in names if isinstance(x.ctx, ast.Store)}
    if rebound & (late_names - own) or any(
        type(scope.names.get(x)) is int for x in rebound & own - mentioned(node.target)
    ):
        raise Unsupported("loops over a generator whose variables it changes")
    items = sequence(node.iter, scope)
    callee = scope.static(node.iter.func) if isinstance(node.iter, ast.Call) else None
    if not newness(node.iter, scope) and not any(callee is x for x in (range, tuple, roll)):
        changed = Counter(name for name, _ in ownership.changes_in(node, scope))
        disown(read & (changed - _changes_at_hand(node, callee)).keys(), None, scope)
    return items


def _changes_at_hand(node: ast.For, callee: object) -> Counter[str]:
    """Count the `a[i] = ...` of a `for i, x in enumerate(a)`, which bear on no later item."""
    match node.target, node.iter:
        case ast.Tuple([ast.Name(index), ast.Name()]), ast.Call(_, [ast.Name(name)], []) if (
            callee is enumerate
        ):
            pass
        case ast.Tuple([ast.Name(index), ast.Name()]), ast.Call(
            ast.Attribute(ast.Name(name), "items"), [], []
        ):
            pass
        case _:
            return Counter()
    stores = (
        x for x in own_nodes(node) if isinstance(x, ast.Subscript) and type(x.ctx) is ast.Store
    )
    bindings = _assigned(node)
    is_steady = bindings[index] == 1 and not bindings[name]
    return Counter(name for x in stores if is_steady and ast.unparse(x) == f"{name}[{index}]")


def _assignment(targets: Sequence[ast.expr], source: ast.expr, scope: Scope) -> None:
    code = scope.code
    pairs = ownership.pairs_of(targets[0], source) if len(targets) == 1 else [(targets[0], source)]
    registers = []
    for target, part in pairs:
        is_unpacked = len(targets) == 1 and isinstance(target, ast.Tuple | ast.List)
        registers.append((iterable if is_unpacked else value)(part, scope))
        if len(pairs) > 1 or len(targets) > 1:
            registers[-1] = code.move(registers[-1])
    leaks = [held(part, scope) for _, part in pairs]
    for names, register in zip(leaks, registers, strict=True):
        disown(names, register, scope)
    for (target, part), register in zip(pairs, registers, strict=True):
        assign(target, register, scope, newness(part, scope) if len(targets) == 1 else 0)
    for target in targets[1:]:
        assign(target, registers[0], scope)


def _unpacked(items: Any, before: int, after: int) -> tuple[Any, ...]:
    """Return what `a, *b, c = items` assigns; `after` is -1 if no name has a star."""
    items = listed(items)
    if len(items) < before + after or (after < 0 and len(items) != before):
        raise ValueError("the wrong number of items")
    end = len(items) - after
    return tuple(items) if after < 0 else (*items[:before], items[before:end], *items[end:])


def assign(target: ast.expr, register: int, scope: Scope, new_levels: int = 0) -> None:
    """Compile giving a register's value to a target."""
    code = scope.code
    match target:
        case ast.Name(name) if type(variable := scope.names.get(name)) is int:
            code.move(register, variable)
            scope.bound.add(name)
            if name in scope.owners:
                flag, depth = scope.owners[name]
                code.move(code.constant(int(new_levels >= depth)), flag)
        case ast.Tuple(parts) | ast.List(parts):
            star = next((i for i, x in enumerate(parts) if isinstance(x, ast.Starred)), None)
            if star is None:
                items = code.apply(L.ITEMS, listed, register)
                count = code.apply(L.LEN, len, items)
                code.require_same(
                    count, code.constant(len(parts)), "unpacks the wrong number of items"
                )
            else:
                counts = code.constant(star), code.constant(len(parts) - star - 1)
                items = code.apply(L.LOOKUP, _unpacked, register, *counts)
            for i, part in enumerate(parts):
                inner = part.value if isinstance(part, ast.Starred) else part
                assign(inner, code.emit(L.FIELD, items, code.constant(i)), scope)
        case ast.Subscript(container, key) if not isinstance(key, ast.Slice):
            set_item(container, key, register, scope)
        case _:
            raise Unsupported(f"assigns to {ast.unparse(target)}")


def _after_changes(node: Any, scope: Scope) -> Any:
    """Compile any `a.pop()` or `change(a)` with which a statement begins; return what is left."""
    field = "test" if isinstance(node, ast.If) else "value"
    if not scope.owners or not isinstance(whole := getattr(node, field, None), ast.expr):
        return node
    before = mentioned(node.target) if isinstance(node, ast.AugAssign) else set()
    # What Python evaluates before the change must give the same after it.
    earlier = ast.walk(node.target) if isinstance(node, ast.AugAssign) else ()
    if any(isinstance(x, ast.Call | ast.NamedExpr) for x in earlier):
        return node

    def rest(part: Any) -> Any:
        touched = mentioned(part) & scope.owners.keys() | _assigned(part).keys()
        if isinstance(part, ast.Call) and not before & touched:
            is_used = part is not whole or not isinstance(node, ast.Expr)
            if loans := ownership.loans(part, scope).keys() & scope.owners.keys():
                return _named(part, _lend(part, loans, scope), scope)
            if is_used and is_change(part, scope):
                return _named(part, method_call(part, True, scope), scope)
        match part:
            case ast.BinOp(left):
                name = "right" if _is_simple(left) else "left"
                before.update(mentioned(left) if name == "right" else ())
            case ast.Compare():
                name = "left"
            case ast.UnaryOp():
                name = "operand"
            case ast.Call(function, [first, *others]) if _is_simple(function):
                before.update(mentioned(function))
                return ast.Call(function, [rest(first), *others], part.keywords)
            case _:
                return part
        return _with(part, name, rest(getattr(part, name)))

    return _with(node, field, rest(whole))


def _is_simple(node: ast.expr) -> bool:
    return isinstance(
        node.value if isinstance(node, ast.Attribute) else node, ast.Name | ast.Constant
    )


def _with(node: Any, field: str, part: ast.expr) -> Any:
    setattr(made := copy.copy(node), field, part)
    return made


def _named(call: ast.Call, result: int, scope: Scope) -> ast.Name:
    disown(held(call, scope), result, scope)
    return scope.name(result)


def _lend(call: ast.Call, variables: set[str], scope: Scope) -> int:
    """Compile a helper's body so that it changes some of the caller's variables."""
    definition, outer = helper_of(call.func, scope)
    given = bind(call, *parameters_of(definition))
    arguments = defaults_of(outer.function) | {x: meaning_of(y, scope) for x, y in given.items()}
    lent = {x: y.id for x, y in given.items() if isinstance(y, ast.Name) and y.id in variables}
    arguments |= {x: scope.names[y] for x, y in lent.items()}  # the variables, and no copies
    for name in given.keys() - lent.keys():
        register = meaning if isinstance(meaning := arguments[name], int) else None
        disown(held(given[name], scope), register, scope)
    is_rebound = not variables.isdisjoint(_assigned(call))
    if is_rebound or len(lent) > len(variables) or definition in scope.callers:
        raise Unsupported("passes a container that is then changed")
    return inlined(
        definition, outer, arguments, scope, {x: scope.owners[y] for x, y in lent.items()}
    )
