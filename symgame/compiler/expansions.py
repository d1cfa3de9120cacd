"""Compiling an expression into instructions, where memoising it will not do.

By default Python evaluates an expression once for each set of operands, and a memo table keeps the
results. That fails if the operands seldom repeat, or if the expression rolls or calls a game. Its
outermost level is then compiled, and each part gets a memo table of its own. Code that depends on
what a variable holds is specialised to what it holds now, behind a run-time guard.
"""

from __future__ import annotations

import ast
import dataclasses
import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from types import FunctionType, MethodType
from typing import Any

from symgame.compiler import sets
from symgame.compiler.codes import fields_of
from symgame.compiler.expressions import (
    apply_extreme,
    bind,
    branch,
    build,
    drained,
    extreme_of,
    is_generator,
    is_lazy,
    is_spelt_out,
    iterable,
    listed,
    meaning_of,
    sequence,
    through,
    value,
)
from symgame.compiler.program import Instruction
from symgame.compiler.scopes import (
    MISSING,
    Closure,
    Constant,
    Meaning,
    Scope,
    defaults_of,
    helper_of,
)
from symgame.compiler.source import Unsupported
from symgame.compiler.statements import assign, each, inlined, parameters_of
from symgame.compiler.vetting import (
    FIELD_GETTER,
    is_generated,
    is_library,
)
from symgame.compiler.vm import layout as L

_KINDS = {tuple: L.TUPLE, list: L.LIST, set: L.SET, dict: L.DICT, Counter: L.COUNTER}
_METHODS = {("count", 1): L.TALLY, ("index", 1): L.INDEX}
_VIEWS = {"items": L.PAIRS, "values": L.VALUES, "keys": L.ITEMS}
_WHOLE = "keeps missing its table, and cannot be split"


def expand(node: ast.expr, scope: Scope) -> int:
    """Compile the outermost level of an expression, or raise `Unsupported`."""
    match node:
        case ast.ListComp(item) | ast.SetComp(item):
            items = _collect(item, node.generators, scope)
            return items if isinstance(node, ast.ListComp) else _convert(set, items, scope)
        case ast.DictComp(key, item, clauses):
            return _convert(
                dict, _collect(ast.Tuple([key, item], ast.Load()), clauses, scope), scope
            )
        case ast.Tuple(parts) | ast.List(parts):
            items = _display(parts, scope)
            return items if isinstance(node, ast.List) else _convert(tuple, items, scope)
        case ast.Set(parts) if ast.Starred not in map(type, parts):
            return _convert(set, _display(parts, scope), scope)
        case ast.Dict(keys, values) if all(keys):
            pairs = [ast.Tuple([k, v], ast.Load()) for k, v in zip(keys, values, strict=True) if k]
            return _convert(dict, _display(pairs, scope), scope)
        case ast.Attribute(ast.Name() as owner, name):
            return _specialised(node, owner, lambda x: _attribute(owner, x, name, scope), scope)
        case ast.Call(function, [inner]) if scope.static(function) in (listed, drained):
            return _items(inner, scope.static(function), scope)
        case ast.Call():
            return _call(node, scope)
    raise Unsupported(_WHOLE)


@contextmanager
def _clauses(clauses: Sequence[ast.comprehension], outer: Scope) -> Iterator[Scope]:
    """Compile the loops and tests of a comprehension around what the caller compiles."""
    code, scope = outer.code, outer.child()
    first = sequence(clauses[0].iter, outer)
    scope.owners = {}
    for node in (x for clause in clauses for x in ast.walk(clause)):
        is_bound = isinstance(node, ast.NamedExpr | ast.comprehension)
        for name in ast.walk(node.target) if is_bound and _is_own(node, clauses) else ():  # type: ignore[attr-defined]
            if isinstance(name, ast.Name):
                scope.names[name.id] = code.move(code.program.holding(L.UNBOUND))
                scope.bound.discard(name.id)
                scope.has_walrus |= isinstance(node, ast.NamedExpr)
    again = end = Instruction()
    with ExitStack() as loops:
        for clause in clauses:
            items = first if clause is clauses[0] else sequence(clause.iter, scope)
            item, again = loops.enter_context(each(items, scope, again))
            assign(clause.target, item, scope)
            for test in clause.ifs:
                branch(test, False, again, scope)
        yield scope
    code.place(end)


def _is_own(node: ast.AST, clauses: Sequence[ast.comprehension]) -> bool:
    return isinstance(node, ast.NamedExpr) or node in clauses


def _collect(item: ast.expr, clauses: Sequence[ast.comprehension], outer: Scope) -> int:
    mark = outer.code.emit(L.BEGIN)
    with _clauses(clauses, outer) as scope:
        scope.code.emit(L.PUSH, value(item, scope))
    return outer.code.emit(L.COLLECT, mark)


def _display(parts: Sequence[ast.expr], scope: Scope) -> int:
    code = scope.code
    mark = code.emit(L.BEGIN)
    for part in parts:
        if isinstance(part, ast.Starred):
            items, end = code.apply(L.ITEMS, listed, iterable(part.value, scope)), Instruction()
            with each(items, scope, end) as (item, _):
                code.emit(L.PUSH, item)
            code.place(end)
        else:
            code.emit(L.PUSH, value(part, scope))
    return code.emit(L.COLLECT, mark)


def _convert(kind: Any, register: int, scope: Scope) -> int:
    operands = register, scope.code.constant(_KINDS[kind])
    takes_sets = sets.always if kind is set else None
    return scope.code.apply(L.CONVERT, lambda x, _: kind(x), *operands, takes_sets=takes_sets)


def _over(items: ast.expr, function: ast.expr, scope: Scope) -> int:
    """Compile `[function(x) for x in items]`."""
    function, name = scope.name(meaning_of(function, scope)), scope.name(Constant(None))
    clause = ast.comprehension(ast.Name(name.id, ast.Store()), items, [], 0)
    return _collect(ast.Call(function, [name], []), [clause], scope)


def _specialised(
    node: ast.expr,
    variable: ast.Name,
    compile_for: Callable[[Any], int],
    scope: Scope,
    by: int = L.KIND_OF,
) -> int:
    """Compile an expression for the kind, or the length, that a variable has now; an atom is
    its own kind. Anything else goes on to another memo table.
    """
    code, codes = scope.code, scope.code.program.codes
    register = scope.names.get(variable.id)
    if not isinstance(register, int):
        return compile_for(scope.static(variable))
    held = code.program.peek(register)
    kind = codes.word(held, L.KIND) if held & 1 else L.ATOM
    if not held & 1 or not codes.flags(held) & L.KNOWN or kind % L.FORMS == L.FROZEN_SET:
        raise Unsupported(_WHOLE)
    found, wanted = register, code.program.holding(held)
    if kind != L.ATOM:
        found = code.apply(by, len, register)
        wanted = code.constant(kind if by == L.KIND_OF else len(codes.decode(held)))
    other, end = Instruction(), Instruction()
    code.emit(L.JUMP_UNLESS, code.emit(L.IS, found, wanted), target=other)
    result = code.move(compile_for(codes.decode(held)))
    code.jump(end)
    code.place(other)
    code.move(scope.memoised(node), result)
    code.place(end)
    return result


def _field(record: int, kind: type, name: str, scope: Scope) -> int:
    fields, member = fields_of(kind) or (), inspect.getattr_static(kind, name, None)
    is_stored = isinstance(member, FIELD_GETTER) or (
        not issubclass(kind, tuple) and not isinstance(member, property)
    )
    if name not in fields or not is_stored:
        raise Unsupported(_WHOLE)
    return scope.code.emit(L.FIELD, record, scope.code.constant(fields.index(name)))


def _attribute(owner: ast.Name, example: Any, name: str, scope: Scope) -> int:
    member = inspect.getattr_static(type(example), name, None)
    if type(member) is property:
        return _inline(member.fget, ast.Call(owner, [owner], []), scope)
    return _field(value(owner, scope), type(example), name, scope)


def _items(node: ast.expr, lister: Any, scope: Scope) -> int:
    """Compile `listed(node)` or `drained(node)`."""
    code = scope.code
    callee = scope.static(node.func) if isinstance(node, ast.Call) else MISSING
    whole = ast.Call(scope.name(Constant(lister)), [node], [])

    def forbid_early_asks() -> None:
        # A loop takes each item only when it needs it, so a roll in one would come too early.
        if code.parent is not None:
            code.parent.may_ask &= lister is drained

    match node:
        case ast.GeneratorExp(item, clauses):
            forbid_early_asks()
            return _collect(item, clauses, scope)
        case ast.Call(ast.Attribute(ast.Name() as owner, name), [], []) if name in _VIEWS:

            def view(example: Any) -> int:
                if type(example) not in (dict, Counter):
                    raise Unsupported(_WHOLE)
                return code.apply(
                    _VIEWS[name], lambda x: [*getattr(x, name)()], value(owner, scope)
                )

            return _specialised(whole, owner, view, scope)
        case ast.Call(_, [function, items], []) if callee is map and is_spelt_out(node):
            forbid_early_asks()
            return _over(items, function, scope)
        case ast.Call(
            _, [left, right], ([] | [ast.keyword("strict", ast.Constant(True | False))]) as strict
        ) if callee is zip and is_spelt_out(node):
            both = sequence(left, scope), sequence(right, scope)
            if strict and scope.static(strict[0].value):
                lengths = [code.apply(L.LEN, len, x) for x in both]
                code.require_same(lengths[0], lengths[1], "zips items of unequal lengths")
            return code.apply(L.ZIP, lambda a, b: [*zip(a, b, strict=False)], *both)
        case ast.Call(_, parts, []) if callee is zip and not any(
            is_lazy(getattr(x, "value", x) if type(x) is ast.Starred else x, scope) for x in parts
        ):
            return _inline(_zipped, ast.Call(node, [ast.List(parts, ast.Load())], []), scope)
        case ast.Call() if callee is enumerate and node.args and is_spelt_out(node):
            given = bind(node, ["iterable", "start"])
            both = sequence(node.args[0], scope), value(given.get("start", ast.Constant(0)), scope)
            return code.apply(L.ENUMERATE, lambda a, b: [*enumerate(a, b)], *both)
        case ast.Call(_, [items], []) if callee is reversed and is_spelt_out(node):
            return code.apply(L.REVERSE, lambda x: [*reversed(x)], value(items, scope))
        case ast.Call(function) if is_lazy(node, scope):
            if closure := scope.closure(function) or (type(callee) is FunctionType and callee):
                forbid_early_asks()
                return _inline(closure, node, scope, yields=True)
            return _split(node, scope, lister=lister)
    return code.apply(L.ITEMS, listed, value(node, scope))


def _zipped(rows: list[Any]) -> list[Any]:
    """Do as `zip(*rows)` does, in words that compile."""
    rows = [list(row) for row in rows]
    return [tuple([row[i] for row in rows]) for i in range(min(map(len, rows)) if rows else 0)]


def _split(call: ast.Call, scope: Scope, takes_all: bool = False, lister: Any = None) -> int:
    """Compile the arguments of a call, then the call itself, or `lister` of it, as a memo table."""
    code, count = scope.code, len(scope.code.steps)
    is_early = False  # whether a generator has been passed, whose items Python computes later

    def named(node: ast.expr) -> ast.expr:
        nonlocal is_early
        if isinstance(node, ast.Starred):
            return ast.Starred(named(node.value), ast.Load())
        if isinstance(node, ast.Name | ast.Lambda) or scope.static(node) is not MISSING:
            return node
        with code.without_asks(is_early):
            if is_lazy(node, scope):
                is_early = True
                return scope.name(iterable(node, scope)) if takes_all else node
            return scope.name(value(node, scope))

    function = call.func
    if isinstance(function, ast.Attribute) and scope.static(function) is MISSING:
        function = ast.Attribute(named(function.value), function.attr, ast.Load())
    else:
        function = named(function)
    arguments = [*map(named, call.args)]
    keywords = [ast.keyword(x.arg, named(x.value)) for x in call.keywords]
    if len(code.steps) == count:
        raise Unsupported(_WHOLE)
    left = ast.Call(function, arguments, keywords)
    with code.without_asks(is_early):
        return through(lister, left, scope) if lister else scope.memoised(left)


def _call(call: ast.Call, scope: Scope) -> int:
    code, function, callee = scope.code, call.func, scope.static(call.func)
    count = len(code.steps)
    try:
        if not is_spelt_out(call):
            return _unstarred(call, scope)
        if closure := scope.closure(function):
            return _inline(closure, call, scope)
        if isinstance(function, ast.Name) and callee is MISSING:

            def call_of(example: Any) -> int:
                if not isinstance(example, FunctionType | type):
                    raise Unsupported(_WHOLE)
                return value(
                    ast.Call(scope.name(Constant(example)), call.args, call.keywords), scope
                )

            return _specialised(call, function, call_of, scope)
        match function:
            case ast.Attribute(ast.Name() as owner) if callee is MISSING:
                return _specialised(call, owner, lambda x: _method(call, owner, x, scope), scope)
        if callee is dataclasses.replace and len(call.args) == 1:
            if isinstance(record := call.args[0], ast.Name):
                return _specialised(
                    call, record, lambda x: _replaced(call, record, x, scope), scope
                )
        elif is_library(callee):
            return _built_in(callee, call, scope)
        elif isinstance(callee, type):
            return _record(callee, call, scope)
        elif isinstance(callee, MethodType):
            arguments = [scope.name(Constant(callee.__self__)), *call.args]
            return _inline(callee.__func__, ast.Call(function, arguments, call.keywords), scope)
        else:
            return _inline(callee, call, scope)
    except Unsupported:
        del code.steps[count:]
    takes_all = callee in (frozenset, sum, min, max) if is_library(callee) else False
    return _split(call, scope, takes_all and len(call.args) == 1)


def _unstarred(call: ast.Call, scope: Scope) -> int:
    """Compile `f(*items)` for as many items as there are now."""
    for i, argument in enumerate(call.args):
        if isinstance(argument, ast.Starred) and isinstance(items := argument.value, ast.Name):

            def spelt_out(example: Any, i: int = i, items: ast.Name = items) -> int:
                if not isinstance(example, tuple | list):
                    raise Unsupported(_WHOLE)
                record = scope.code.apply(L.ITEMS, listed, value(items, scope))
                indices = map(scope.code.constant, range(len(example)))
                names = [scope.name(scope.code.emit(L.FIELD, record, n)) for n in indices]
                arguments = [*call.args[:i], *names, *call.args[i + 1 :]]
                return value(ast.Call(call.func, arguments, call.keywords), scope)

            return _specialised(call, items, spelt_out, scope, by=L.LEN)
    raise Unsupported(_WHOLE)


def _built_in(callee: Any, call: ast.Call, scope: Scope) -> int:
    code, arguments = scope.code, call.args
    named = {keyword.arg: keyword.value for keyword in call.keywords}
    if (callee is max or callee is min) and len(arguments) > 1 and "default" not in named:
        arguments = [ast.Tuple(arguments, ast.Load())]
    if callee is next and 0 < len(arguments) < 3 and not named:
        with code.without_asks():  # Python first evaluates what the generator loops over
            default = [value(x, scope) for x in arguments[1:]]
        return _first(arguments[0], callee, default, scope)
    if len(arguments) != 1:
        raise Unsupported(_WHOLE)
    if (callee is max or callee is min) and named.keys() <= {"default"}:
        items, extreme = iterable(arguments[0], scope), extreme_of(call.func, scope)
        takes = {"takes_sets": sets.have_no_ties}
        if named:
            with code.without_asks(is_lazy(arguments[0], scope)):
                given = items, value(named["default"], scope)
            return apply_extreme(
                L.LOOKUP, lambda x, y: extreme(x, default=y), given, scope, **takes
            )
        opcode = L.MAX if callee is max else L.MIN
        return apply_extreme(opcode, lambda x, _: extreme(x), [items, items], scope, **takes)
    if callee is sorted and named.keys() <= {"key", "reverse"}:
        return _ranked(L.SORT, _sorted, arguments[0], named, scope)
    if (callee is max or callee is min) and named.keys() <= {"key"}:
        pick = lambda x, keys, _: [*x][callee(range(len(x)), key=[*keys].__getitem__)]  # noqa: E731
        return _ranked(L.MAX if callee is max else L.MIN, pick, arguments[0], named, scope)
    if named:
        raise Unsupported(_WHOLE)
    if callee in _KINDS:
        return _convert(callee, iterable(arguments[0], scope), scope)
    if callee is sum:
        items = iterable(arguments[0], scope)
        return code.apply(L.SUM, sum, items, takes_calls=True, takes_sets=sets.are_exact)
    if callee is any or callee is all:
        return _first(arguments[0], callee, [code.constant(callee is all)], scope)
    if callee is len or callee is abs:
        return code.apply(L.LEN if callee is len else L.ABS, callee, value(arguments[0], scope))
    raise Unsupported(_WHOLE)


def _ranked(
    opcode: int, pick: Any, node: ast.expr, named: Mapping[Any, ast.expr], scope: Scope
) -> int:
    """Compile `sorted`, `max` or `min`: all the items first, and then all their keys."""
    code, end = scope.code, Instruction()
    items = keys = given = iterable(node, scope)
    # Python evaluates the keywords before a generator's items, and `max` each key with its item.
    with code.without_asks():
        descending = value(named.get("reverse", ast.Constant(False)), scope)
        key = scope.name(meaning_of(named["key"], scope)) if "key" in named else None
    if key is None:
        return code.apply(opcode, pick, items, keys, descending, takes_sets=sets.have_no_ties)
    items = code.apply(L.ITEMS, listed, given, takes_sets=sets.always)
    with code.without_asks(not isinstance(node, ast.List | ast.Tuple | ast.ListComp)):
        keys = _over(scope.name(items), key, scope)
    is_set = code.emit(L.IS, code.emit(L.KIND_OF, given), code.constant(L.SET))
    code.emit(L.JUMP_UNLESS, is_set, target=end)
    code.apply(L.LOOKUP, sets.require_no_ties, keys)
    code.place(end)
    return code.apply(opcode, pick, items, keys, descending)


def _sorted(items: Any, keys: Any, descending: Any) -> list[Any]:
    pairs = sorted(zip(keys, items, strict=True), key=lambda pair: pair[0], reverse=descending)
    return [item for _, item in pairs]


def _first(node: ast.expr, callee: Any, default: list[int], scope: Scope) -> int:
    """Compile `any`, `all` or `next`, each of which stops at the first item that decides it."""
    code, end = scope.code, Instruction()
    if not isinstance(node, ast.GeneratorExp):
        if callee is next:
            raise Unsupported(_WHOLE)
        name = scope.name(Constant(None))
        node = ast.GeneratorExp(
            name, [ast.comprehension(ast.Name(name.id, ast.Store()), node, [], 0)]
        )
    result = code.move(code.constant(callee is any))
    with _clauses(node.generators, scope) as inner:
        if callee is next:
            code.move(value(node.elt, inner), result)
            code.jump(end)
        else:
            branch(node.elt, callee is any, end, inner)
    if default:
        code.move(default[0], result)
    else:
        code.stop("finds no next item")
    code.place(end)
    return result


def _method(call: Any, owner: ast.Name, example: Any, scope: Scope) -> int:
    code, name, kind = scope.code, call.func.attr, type(example)
    member = inspect.getattr_static(kind, name, None)
    if name == "_replace" and is_generated(member) and not call.args:
        return _replaced(call, owner, example, scope)
    if kind not in _KINDS:
        if name in getattr(example, "__dict__", ()):
            raise Unsupported(_WHOLE)
        return _inline(member, ast.Call(owner, [owner, *call.args], call.keywords), scope)
    count = -1 if call.keywords else len(call.args)
    if kind in (tuple, list) and (name, count) in _METHODS:
        opcode, arguments = _METHODS[name, count], call.args
    elif kind in (dict, Counter) and name == "get" and count in (1, 2):
        opcode, arguments = L.GET, [*call.args, ast.Constant(None)][:2]
    elif kind in (list, dict) and (name, count) == ("copy", 0):
        return value(owner, scope)
    elif kind is set and name in sets.QUERIES and count >= 0:
        opcode, arguments = L.LOOKUP, call.args
    else:
        raise Unsupported(_WHOLE)
    operands = (value(x, scope) for x in (owner, *arguments))
    return code.apply(opcode, member, *operands, takes_sets=sets.always)


def _constructor(kind: Any) -> inspect.Signature:
    """Return the signature of a record class that does no more than store its arguments."""
    fields = fields_of(kind)
    maker = kind.__new__ if issubclass(kind, tuple) else kind.__init__
    if fields is None or not is_generated(maker) or hasattr(kind, "__post_init__"):
        raise Unsupported(_WHOLE)
    parameters = list(inspect.signature(maker).parameters.values())[1:]
    if {x.name for x in parameters} != {*fields}:
        raise Unsupported(_WHOLE)
    return inspect.Signature(parameters)


def _record(kind: Any, call: ast.Call, scope: Scope) -> int:
    parameters = _constructor(kind).parameters
    positional = [name for name, x in parameters.items() if x.kind is not x.KEYWORD_ONLY]
    given = {x: value(y, scope) for x, y in bind(call, positional, [*parameters]).items()}
    for name in parameters.keys() - given.keys():  # a missing one, or a factory, has no code
        if parameters[name].default is inspect.Parameter.empty:
            raise Unsupported(_WHOLE)
        given[name] = scope.code.constant(parameters[name].default)
    return build(
        scope.code.program.codes.kind(kind), [given[x] for x in fields_of(kind) or ()], scope
    )


def _replaced(call: ast.Call, record: ast.Name, example: Any, scope: Scope) -> int:
    kind: Any = type(example)
    names = [*_constructor(kind).parameters]
    if issubclass(kind, tuple) == bool(call.args):
        raise Unsupported(_WHOLE)
    given = bind(ast.Call(call.func, [], call.keywords), [], names)
    new = {name: value(node, scope) for name, node in given.items()}
    old = value(record, scope)
    items = [new[x] if x in new else _field(old, kind, x, scope) for x in fields_of(kind) or ()]
    return build(scope.code.program.codes.kind(kind), items, scope)


def _inline(function: Any, call: ast.Call, scope: Scope, yields: bool = False) -> int:
    """Compile a call of a helper as its body."""
    code = scope.code
    if isinstance(function, Closure):
        definition, outer = function.definition, function.scope.child(code)
        last = zip(definition.args.args[::-1], definition.args.defaults[::-1], strict=False)
        arguments: dict[str, Meaning] = {x.arg: Constant(outer.static(y)) for x, y in last}
        if not all(isinstance(x, ast.Constant) for x in definition.args.defaults):
            raise Unsupported(_WHOLE)
    else:
        definition, outer = helper_of(scope.name(Constant(function)), scope)
        arguments = defaults_of(function)
    parameters = definition.args
    is_recursive = definition in scope.callers and not (code.parent and code.parent.has_effects)
    if parameters.vararg or parameters.kwarg or parameters.posonlyargs or is_recursive:
        raise Unsupported(_WHOLE)
    if is_generator(definition) != yields or any(is_lazy(x, scope) for x in call.args):
        raise Unsupported(_WHOLE)
    given = bind(call, *parameters_of(definition))
    arguments |= {name: meaning_of(node, scope) for name, node in given.items()}
    return inlined(definition, outer, arguments, scope)
