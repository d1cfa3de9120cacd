"""Which variables may change in place.

Compiled code takes `a.append(3)` as `a = a + [3]`. That is right only while `a` alone holds its
list. So such a variable has a flag, which is set when it gets a new object and cleared when that
may have gone anywhere else. A change without the flag is left to replay.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator

from symgame.compiler.scopes import COMPREHENSIONS, Scope, helper_of, mentioned, own_nodes
from symgame.compiler.source import Unsupported
from symgame.compiler.vm import layout as L
from symgame.rules.dice import subsets
from symgame.rules.snapshot import MUTATORS
from symgame.runtime.source import Definition

_COPIERS = list, dict, set, sorted, Counter, subsets
# None of these returns its only argument, nor anything that holds it.
_READERS = *_COPIERS, tuple, frozenset, len, sum, min, max, enumerate, reversed


def path_of(node: ast.expr) -> tuple[str, list[ast.expr]]:
    """Return the variable and the keys of `a[i][j]`; the name is empty for anything else."""
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
        name, keys = path_of(node.value)
        return name, [*keys, node.slice]
    return node.id if isinstance(node, ast.Name) else "", []


def changes_in(node: ast.AST, scope: Scope) -> Iterator[tuple[str, int]]:
    """Yield each variable that some code may change in place, with how many levels down."""
    for inner in own_nodes(node):
        match inner:
            case ast.Subscript(changed, _, ast.Store() | ast.Del()) | ast.AugAssign(
                ast.Name() as changed
            ):
                pass
            case ast.Call(ast.Attribute(changed, method)) if method in MUTATORS:
                pass
            case ast.Call():
                yield from loans(inner, scope).items()
                continue
            case _:
                continue
        name, keys = path_of(changed)
        yield name, len(keys) + 1


def _helper(call: ast.Call, scope: Scope) -> tuple[Definition, Scope] | None:
    """Return the helper that is called, unless that is recursive or has an unusual form."""
    try:
        definition, outer = helper_of(call.func, scope)
    except Unsupported:
        return None
    given, outer.callers = definition.args, (*scope.callers, definition)
    is_odd = any(
        isinstance(x, ast.Yield | ast.YieldFrom | ast.Nonlocal) for x in ast.walk(definition)
    )
    if is_odd or given.vararg or given.kwarg or given.posonlyargs or definition in scope.callers:
        return None
    return definition, outer


def _inside(definition: Definition, outer: Scope) -> Scope:
    """Return a scope in which a function's own names hide the outer ones."""
    scope, code = outer.child(), outer.function.__code__
    scope.names |= dict.fromkeys((*code.co_varnames, *code.co_cellvars), 0)
    return scope


def loans(call: ast.Call, scope: Scope) -> dict[str, int]:
    """Return the variables that a helper is given and changes, with how many levels down."""
    if not (helper := _helper(call, scope)) or ast.Starred in map(type, call.args):
        return {}
    definition, found = helper[0], {}
    given = dict(zip((x.arg for x in definition.args.args), call.args, strict=False))
    # A parameter that is bound again, or that a closure sees, is more than another name.
    for node in ast.walk(definition):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            given.pop(node.id, None)
    for name in {*_captured(definition), *(getattr(x, "name", "") for x in own_nodes(definition))}:
        given.pop(name, None)
    for name, depth in sorted(changes_in(definition, _inside(*helper))) if given else ():
        if isinstance(argument := given.get(name), ast.Name):
            found[argument.id] = depth
    return found


def _captured(definition: Definition) -> set[str]:
    closures = (
        x
        for x in own_nodes(definition)
        if isinstance(x, ast.FunctionDef) or isinstance(getattr(x, "value", None), ast.Lambda)
    )
    return set().union(*map(mentioned, closures))


def _returns_new(call: ast.Call, scope: Scope) -> bool:
    """Tell whether a helper returns only what it has made, and has stored nowhere."""
    if not (helper := _helper(call, scope)):
        return False
    definition, scope = helper[0], _inside(*helper)
    if isinstance(definition, ast.Lambda):
        return newness(definition.body, scope) > 0
    made, nodes = set[ast.AST](), [*own_nodes(definition)]
    for node in nodes:
        match node:
            case ast.Assign([target], source) if newness(source, scope):
                made.add(target)
            case ast.AugAssign(target):
                made.add(target)
    bound = (x for x in ast.walk(definition) if isinstance(x, ast.Name) and x not in made)
    doubtful = {x.id for x in bound if not isinstance(x.ctx, ast.Load)}
    doubtful |= {getattr(x, "name", "") for x in nodes}
    fresh = {x.id for x in made if isinstance(x, ast.Name)} - doubtful
    given = {x.arg for x in (*definition.args.args, *definition.args.kwonlyargs)}
    for statement in definition.body:  # a parameter is first replaced, as by `a = list(a)`
        if any(isinstance(x, ast.Return) for x in ast.walk(statement)):
            break
        if isinstance(statement, ast.Assign):
            given -= {x.id for x in statement.targets if isinstance(x, ast.Name)}
    results = (x.value or ast.Constant(None) for x in nodes if isinstance(x, ast.Return))
    return all(newness(x, scope) or getattr(x, "id", "") in fresh - given for x in results)


def pairs_of(target: ast.expr, value: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
    """Split `a, b = x, y` into its two assignments."""
    if isinstance(target, ast.Tuple | ast.List) and isinstance(value, ast.Tuple):
        is_plain = not any(isinstance(x, ast.Starred) for x in (*target.elts, *value.elts))
        if is_plain and len(target.elts) == len(value.elts):
            return list(zip(target.elts, value.elts, strict=True))
    return [(target, value)]


def _is_one_of(node: ast.expr, functions: tuple[object, ...], scope: Scope) -> bool:
    return any(scope.static(node) is function for function in functions)


def newness(node: ast.expr, scope: Scope) -> int:
    """Return how many levels of an expression's value are surely new objects, or frozen ones."""
    match node:
        case ast.List(items) | ast.Dict(values=items) if all(getattr(node, "keys", ())):
            return 1 + min((newness(item, scope) for item in items), default=1)
        case ast.ListComp(item) | ast.DictComp(value=item):
            return 1 + newness(item, scope)
        case ast.IfExp(_, first, second):
            return min(newness(first, scope), newness(second, scope))
        case ast.Dict() | ast.Set() | ast.SetComp() | ast.BinOp() | ast.Subscript(_, ast.Slice()):
            return 1
        case ast.Call(ast.Attribute(_, "copy"), []) if not node.keywords:
            return int(_is_variable(node.func.value, scope))  # type: ignore[attr-defined]
        case ast.Call(function):
            return int(_is_one_of(function, _COPIERS, scope) or _returns_new(node, scope))
    return 0


def _is_variable(node: ast.expr, scope: Scope) -> bool:
    """Tell whether a receiver is no module, whose `copy` could be any function."""
    return isinstance(node, ast.Name) and type(scope.names.get(node.id)) is int


def find_owners(definition: Definition, scope: Scope) -> None:
    """Give a flag to each variable that changes in place, and that ever gets a new object."""
    depths: dict[str, int] = {}
    for name, depth in changes_in(definition, scope):
        depths[name] = max(depth, depths.get(name, 0))
    renewed, captured = set(), _captured(definition)
    for node in own_nodes(definition):
        match node:
            case ast.Assign([target], value) | ast.AnnAssign(target, value=ast.expr() as value):
                pairs = pairs_of(target, value)
                renewed |= {x.id for x, y in pairs if isinstance(x, ast.Name) and newness(y, scope)}
    code = scope.code
    names = sorted(depths.keys() & renewed - captured)
    scope.owners = {name: (code.move(code.constant(0)), depths[name]) for name in names}


def held(node: ast.AST, scope: Scope, only_items: bool = False) -> set[str]:
    """Return the variables whose objects may be in an expression's value, or in its items."""
    read: list[ast.AST] = []
    match node:
        case ast.Name(name):
            return set() if only_items and scope.owners.get(name, (0, 1))[1] == 1 else {name}
        case ast.Compare() | ast.JoinedStr():
            return set()
        case ast.Subscript(value) | ast.Starred(value) | ast.comprehension(iter=value):
            read = [value]
        case ast.Attribute(value):  # a container's methods never return the container
            read = [value]
        case ast.BinOp(left, _, right):
            read = [left, right]
        case ast.Call(function, [argument]) if _is_one_of(function, _READERS, scope):
            read = [argument]
        case ast.Call(function, arguments) if scope.static(function) is zip:
            read = [*arguments]
    if isinstance(node, (ast.Lambda, *COMPREHENSIONS)) and _shadows_a_reader(node, scope):
        return mentioned(node)
    found = (held(x, scope, any(x is y for y in read)) for x in ast.iter_child_nodes(node))
    return set().union(*found)


def _shadows_a_reader(node: ast.AST, scope: Scope) -> bool:
    for x in ast.walk(node):
        is_set = isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)
        name = x.arg if isinstance(x, ast.arg) else x.id if is_set else ""  # type: ignore[attr-defined]
        if name and _is_one_of(ast.Name(name, ast.Load()), _READERS, scope):
            return True
    return False


def disown(names: set[str], value: int | None, scope: Scope) -> None:
    """Clear the flags of some variables, unless the register `value` holds a frozen value."""
    code = scope.code
    for name in sorted(names & scope.owners.keys()):
        flag = scope.owners[name][0]
        code.move(code.constant(0) if value is None else code.emit(L.DISOWN, value, flag), flag)


def guard(name: str, depth: int, value: int, scope: Scope) -> None:
    """Stop unless a value, so many levels into a variable, is frozen or may be changed."""
    flag, owned = scope.owners.get(name, (0, 0))
    flag = flag if depth <= owned else scope.code.constant(0)
    scope.code.emit(L.GUARD, value, flag, reason=f"changes {name}, which may have another name")
